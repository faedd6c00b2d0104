"""Plates in which each item is bounded by, or fixed at, a statistic of a whole vector."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

t, m = sp.symbols("t m")
v, n, i = sp.Symbol("v", positive=True), sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, U, Z = sp.IndexedBase("x"), sp.IndexedBase("u"), sp.IndexedBase("z", positive=True)
MEAN = sp.Sum(Z[i], (i, 1, n)) / n


def each(law):
    return bs.plate(law, (i, 1, n))


GROUPS = each(bs.Normal(X[i], U[i], sd=1))


def test_a_prior_bounded_by_a_statistic():
    found = bs.bayes_estimator(GROUPS, each(bs.Uniform(U[i], 0, MEAN))).evalf(subs={X: [1, 2], Z: [1, 2]})
    assert list(found) == pytest.approx([stats.truncnorm(-seen, 1.5 - seen, seen).mean() for seen in (1, 2)])


def test_observations_bounded_by_a_statistic():
    sample = each(bs.Uniform(X[i], 0, t * MEAN))
    assert bs.verify(bs.mle(sample, t), sample.max() / MEAN)
    assert bs.verify(bs.expectation(sample.max(), sample), t * MEAN * n / (n + 1))


def test_empirical_bayes_pools_groups_that_vary_too_little():
    prior = bs.empirical_bayes(GROUPS, each(bs.Normal(U[i], m, variance=v)), solve_for=[m, v])
    estimator = bs.bayes_estimator(GROUPS, prior)
    assert estimator.conditions is sp.true
    assert estimator.expr.args[-1].expr == GROUPS.mean()


def test_data_bound_each_items_own_parameter():
    model, prior = each(bs.Uniform(X[i], 0, U[i])), each(bs.Gamma(U[i], 2, rate=1))
    belief = bs.posterior(model, prior, data=[1.25, 0.5])
    assert bs.expectation(U[1], belief).evalf() == pytest.approx(2.25)  # the excess is exponential


def test_items_whose_mass_has_cases():
    model = each(bs.Uniform(X[i], 0, U[i]))
    assert bs.verify(bs.bayes_estimator(model, each(bs.Pareto(U[i], shape=2, scale=v))), 3 * sp.Max(v, X[i]) / 2)
    bounded = bs.expectation(U[1], bs.posterior(model, each(bs.Uniform(U[i], 0, 2))))
    assert bounded.evalf(subs={X: [1, 1.5, 1, 1, 1]}) == pytest.approx(1 / float(sp.log(2)))
    for data in ([3, 1], [1, 3]):
        with pytest.raises(bs.UndefinedError, match="impossible"):
            bounded.evalf(subs={X: data})


@pytest.mark.parametrize("atoms", [{Z[i] / MEAN: 1}, {Z[i]: 0.25, 0.2: 0.75}])
def test_an_atom_keeps_its_weight_wherever_it_lies(atoms):
    prior = each(bs.mixture((0.25, bs.atoms(U[i], atoms)), (0.75, bs.Uniform(U[i], 0, 3))))
    at_atoms = sum(weight * sp.S(place).subs(MEAN * n, 4).subs({n: 2, Z[i]: 1}) for place, weight in atoms.items())
    assert bs.expectation(U[1], prior).evalf(subs={Z: [1, 3]}) == pytest.approx(float(at_atoms / 4 + 1.125))


def test_one_item_of_a_sample_with_covariates():
    chance = bs.probability(X[1] < 2, each(bs.Uniform(X[i], 0, t + Z[i])))
    assert chance.evalf(subs={t: 3, Z: [1, 2]}) == pytest.approx(0.5)


def test_cases_in_the_index_at_size_one():
    model = bs.plate(bs.Normal(X[i], sp.Piecewise((t, i <= 1), (t + 1, True)), sd=1), (i, 1, 1))
    assert bs.posterior(model, bs.Normal(t, 0, sd=1), data=[3]).mean().expr == sp.Rational(3, 2)


def test_cases_within_cases_beside_a_sum_that_has_cases():
    model = each(bs.Geometric(X[i], sp.Piecewise((t, Z[i] > 1), (t / 2, True))))
    best = bs.map_estimator(model, bs.atoms(t, {1 / (2 + MEAN): 0.25, 0.2: 0.75}))
    assert best.expr.has(sp.Piecewise)
    assert best.evalf(subs={X: [0], Z: [2]}) == pytest.approx(0.2)  # 0.75 * 0.2 > 0.25 * 0.25


def test_a_trend_in_the_index_bounds_the_parameters():
    belief = bs.posterior(each(bs.Poisson(X[i], t - (i - 2) ** 2)), bs.Uniform(t, 0, 10))
    assert belief.mean().evalf(subs={X: [0] * 4}) == pytest.approx(stats.truncexpon(24, 4, 0.25).mean())
    assert list(bs.mle(each(bs.Poisson(X[i], t + m * i)), t, m, data=[5, 3, 0, 0]).evalf(6)) == pytest.approx(
        [16 / 3, -4 / 3], rel=1e-5
    )
    powers = bs.posterior(each(bs.Geometric(X[i], t**i)), bs.Beta(t, 2, 3))
    assert powers.mean().evalf(subs={X: [0, 0]}) == pytest.approx(5 / 8)


def test_impossible_data_under_a_plate_of_atoms():
    belief = bs.posterior(each(bs.Uniform(X[i], 0, U[i])), each(bs.atoms(U[i], {0.5: 1, 0.2: 3})))
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.expectation(U[1], belief).evalf(subs={X: [1, 0.1]})


def test_an_extreme_has_an_atom_where_a_weight_is_zero():
    sample, weights = each(bs.Normal(X[i], 0, sd=1)), sp.IndexedBase("w")
    chance = bs.probability(sample.max(weights[i] * X[i]) <= 1, sample * each(bs.Normal(U[i], weights[i], sd=1)))
    assert chance.evalf(subs={weights: [0, 1]}) == pytest.approx(stats.norm.cdf(1))


def test_a_variance_that_is_a_sum_with_a_covariate():
    free = sp.IndexedBase("w")
    belief = bs.posterior(each(bs.Normal(X[i], 0, variance=t + free[i])), bs.Exponential(t, rate=1))

    def moment(power):
        return integrate.quad(lambda s: s**power * np.exp(-s) * stats.norm.pdf(1, 0, np.sqrt(s + 2)), 0, np.inf)[0]

    assert belief.mean().evalf(subs={X: [1], free: [2]}) == pytest.approx(moment(1) / moment(0))


def test_a_spike_on_the_edge_of_the_parameters_range():
    prior = each(bs.mixture((0.5, bs.atoms(U[i], {0: 1})), (0.5, bs.Exponential(U[i], rate=1))))
    found = bs.bayes_estimator(each(bs.Poisson(X[i], U[i])), prior, data=[0, 3])
    assert list(found.evalf()) == pytest.approx([1 / 6, 2])


def test_extremes_of_steps():
    sample = each(bs.Uniform(X[i], 0, 1))
    assert bs.expectation(sample.max(sp.floor(3 * X[i])), sample).evalf(subs={n: 4}) == pytest.approx(2 - 17 / 81)
    assert bs.probability(sample.min(sp.ceiling(3 * X[i])) >= 2, sample).evalf(subs={n: 4}) == pytest.approx(16 / 81)


def test_an_extreme_whose_law_has_a_case_with_no_formula():
    free = sp.IndexedBase("w")
    sample = each(bs.Laplace(X[i], free[i], 1))
    chance = bs.probability(sample.max(X[i] / free[i]) <= 2, sample).evalf(subs={free: [1, -2]})
    assert chance == pytest.approx((1 - np.exp(-1) / 2) * (1 - np.exp(-2) / 2))


def test_alternating_signs():
    sample = each(bs.Uniform(X[i], -i, i))
    assert bs.probability(sample.sum((-1) ** i * X[i]) > 1, sample).evalf(subs={n: 2}) == pytest.approx(0.25)
