"""One item of a law in which another vector is integrated out, and joint laws of plates that have atoms."""

import pytest
import sympy as sp

import bayes_sym as bs

x, u, r = sp.symbols("x u r")
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, Y, U, T, D = map(sp.IndexedBase, "xyutd")
HALF = sp.S.Half


def each(law):
    return bs.plate(law, (i, 1, n))


def spike_and_slab(variable):
    return bs.mixture((HALF, bs.atoms(variable, {0: 1})), (HALF, bs.Normal(variable, 0, variance=3)))


GROUPS, PRIOR = each(bs.Normal(X[i], U[i], sd=1)), each(bs.Normal(U[i], 0, variance=3))
LOSS = bs.Loss(sp.Sum((D[i] - U[i]) ** 2, (i, 1, n)), D[i])


def test_one_entry_of_a_marginal_law():
    assert bs.expectation(X[1] ** 2, bs.marginal(GROUPS, PRIOR)).expr == 4
    assert bs.marginal(each(bs.Poisson(X[i], U[i])), each(bs.Gamma(U[i], 2, rate=1))).mean().expr == 2


def test_one_entry_of_a_predictive_law():
    future = bs.predictive(GROUPS, PRIOR, each(bs.Normal(Y[i], U[i], sd=1)))
    assert bs.expectation(Y[i], future).expr == 3 * X[i] / 4
    assert future.marginal(Y[i]).variance().expr == sp.Rational(7, 4)


def test_a_prior_that_is_a_marginal_law():
    levels = each(bs.Normal(U[i], T[i], sd=1)) * each(bs.Normal(T[i], 0, variance=2))
    assert bs.bayes_estimator(GROUPS, levels.marginal(U), LOSS).expr == 3 * X[i] / 4


def test_a_joint_law_with_atoms():
    joint = each(bs.Poisson(X[i], U[i])) * each(bs.atoms(U[i], {1: HALF, 2: HALF}))
    assert bs.expectation(sp.Sum(X[i] * U[i], (i, 1, n)), joint).expr == 5 * n / 2
    assert bs.expectation(X[1] * U[1], joint).expr == sp.Rational(5, 2)


def test_the_bayes_risk_of_spikes_and_slabs_adds_over_the_items():
    one = bs.bayes_risk(bs.Normal(x, u, sd=1), spike_and_slab(u), bs.losses.quadratic(u)).evalf(6)
    assert bs.bayes_risk(GROUPS, each(spike_and_slab(U[i])), LOSS).evalf(6, subs={n: 2}) == pytest.approx(2 * one, 1e-5)


def test_data_leave_no_bound_on_themselves_in_an_estimator():
    model, prior = each(bs.DiscreteUniform(X[i], 0, U[i])), each(bs.DiscreteUniform(U[i], 0, 2))
    assert list(bs.bayes_estimator(model, prior, LOSS, data=[0, 2]).expr) == [sp.Rational(7, 11), 2]


def test_an_item_of_a_chain_is_not_taken_apart():
    with pytest.raises(bs.ModelError, match="chain"):
        each(bs.Normal(X[i], r * X[i - 1], sd=1)).marginal(X[n])


def test_a_null_that_every_item_is_at_its_spike():
    test = bs.bayes_test(GROUPS, each(spike_and_slab(U[i])), sp.Eq(sp.Sum(U[i] ** 2, (i, 1, n)), 0), data=[0, 0])
    assert test.probability.evalf(6) == pytest.approx(4 / 9, 1e-5)  # at 0 the spike's density is twice the slab's


def test_zero_inflated_gamma_rates():
    prior = each(bs.mixture((HALF, bs.atoms(U[i], {0: 1})), (HALF, bs.Gamma(U[i], 2, rate=1))))
    found = bs.bayes_estimator(each(bs.Poisson(X[i], U[i])), prior, data=[0, 3])
    assert list(found.evalf()) == pytest.approx([1 / 5, 5 / 2])  # at 0 the slab has the weight 1/4, and the mean 1


def test_the_mean_of_a_marginal_law_whose_items_need_not_be_zero():
    law = bs.marginal(each(bs.Pareto(X[i], shape=3, scale=U[i] ** 2)), each(bs.Gamma(U[i], 2, rate=2)))
    assert bs.expectation(sp.Sum(X[i], (i, 1, n)), law).evalf(6, subs={n: 1}) == pytest.approx(9 / 4, 1e-5)


def test_a_slab_whose_rate_is_a_covariate():
    prior = each(bs.mixture((HALF, bs.atoms(U[i], {0: 1})), (HALF, bs.Gamma(U[i], 2, rate=Y[i]))))
    mean = bs.expectation(U[2], bs.posterior(each(bs.Poisson(X[i], U[i])), prior))
    assert mean.evalf(subs={X: [0, 4], Y: [1, 3]}) == pytest.approx(6 / 4)


def test_atoms_that_meet_at_an_index_are_refused():
    with pytest.raises(bs.ModelError, match="i = 3"):
        each(bs.atoms(U[i], {1 / (2 + i): 1, sp.Rational(1, 5): 3}))


def test_a_tail_whose_first_term_is_a_sum_that_cancels():
    weights = sp.IndexedBase("z", positive=True)
    scale = U[i] * n / sp.Sum(weights[i], (i, 1, n))
    belief = bs.posterior(each(bs.Laplace(X[i], 2, scale)), prior := each(bs.InverseGamma(U[i], 3, scale=i)))
    mean = bs.expectation(prior.max(), belief).evalf(6, subs={X: [5], weights: [1]})
    assert mean == pytest.approx(4 / 3, 1e-5)  # the posterior is InverseGamma(4, scale=4)


def test_a_small_marginal_plate_puts_no_condition_on_its_own_items():
    chance = sp.Piecewise((U[i], Y[i] > 1), (U[i] / 2, True))
    law = bs.marginal(bs.plate(bs.Bernoulli(X[i], chance), (i, 1, 2)), bs.plate(bs.Beta(U[i], 2, 3), (i, 1, 2)))
    spread = bs.expectation(bs.special.Greatest((X[i] - sp.Sum(X[n], (n, 1, 2)) / 2) ** 2, (i, 1, 2)), law)
    assert float(spread.evalf(subs={Y: [2, 0.5]})) == pytest.approx((0.4 * 0.8 + 0.6 * 0.2) / 4)
