"""Plates whose parameter goes by cases or is bounded through a covariate, against NumPy and SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import bayes_sym as bs

t, g, p, q = sp.symbols("t g p q")
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Z, M = map(sp.IndexedBase, "xzm")
CHANGE = bs.plate(bs.Poisson(X[i], sp.Piecewise((t, i <= k), (g, True))), (i, 1, n))
COUNTS = np.array([4, 5, 4, 1, 0, 1] * 3 + [0, 1, 0] * 6)


def plate(law):
    return bs.plate(law, (i, 1, n))


def numbers(result):
    return np.array(result.evalf(), float).ravel()


def test_a_chain_of_two_states_is_conjugate():
    chain = plate(bs.Bernoulli(X[i], sp.Piecewise((p, sp.Eq(X[i - 1], 1)), (q, True))))
    stay = bs.posterior(chain, bs.Beta(p, 1, 1) * bs.Beta(q, 1, 1)).marginal(p)
    assert stay.family == "Beta"
    assert stay.mean().subs({X: [0, 1, 1, 0, 1, 1, 1]}).expr == sp.Rational(4, 6)


def test_a_change_point_is_fitted():
    def height(cut):
        return sum(stats.poisson.logpmf(side, side.mean()).sum() for side in np.split(COUNTS, [cut]))

    cut = max(range(1, 30), key=height)
    found = bs.mle(CHANGE, t, g, (k, 1, 29), data=COUNTS)
    assert numbers(found) == pytest.approx([COUNTS[:cut].mean(), COUNTS[cut:].mean(), cut])


def test_a_change_point_has_no_condition_on_itself():
    prior = bs.Gamma(t, 2, rate=1) * bs.Gamma(g, 2, rate=1) * bs.DiscreteUniform(k, 1, n - 1)
    assert bs.posterior(CHANGE, prior, data=COUNTS).marginal(k).conditions is sp.true


def test_data_fill_the_range_that_covariates_leave_to_a_parameter():
    counts, doses = np.array([2, 3, 6, 7]), np.array([-1, 0, 1, 2])
    best = optimize.fsolve(lambda b: [(counts / (b[0] + b[1] * doses) - 1) @ doses**j for j in (0, 1)], [3, 1])
    found = bs.mle(plate(bs.Poisson(X[i], t + g * Z[i])), t, g, data={X: counts, Z: doses})
    assert numbers(found) == pytest.approx(best)
    chain = plate(bs.Bernoulli(X[i], p * X[i - 1] + q * (1 - X[i - 1])))
    assert numbers(bs.mle(chain, p, q, data=[0, 1, 1, 0, 1, 1, 1, 0, 0])) == pytest.approx([3 / 5, 2 / 3])


def test_each_item_and_the_hyperparameter_are_estimated_together():
    counts = np.array([1, 4])

    def mean(function):
        return integrate.quad(lambda r: function(r) * np.exp(-r) * np.prod(r**2 / (r + 1) ** (counts + 2)), 0, 99)[0]

    right = [mean(lambda r, c=c: (c + 2) / (r + 1)) for c in counts] + [mean(lambda r: r)]
    prior = plate(bs.Gamma(M[i], 2, rate=t)) * bs.Exponential(t, rate=1)
    found = bs.bayes_estimator(plate(bs.Poisson(X[i], M[i])), prior, data=counts)
    assert numbers(found) == pytest.approx(np.array(right) / mean(lambda r: 1))


def test_a_point_mass_on_a_simplex():
    equal = bs.plate(bs.atoms(M[i], {1 / k: 1}), (i, 1, k))
    law = bs.marginal(bs.Multinomial(X, n, M, size=k), equal)
    assert float(law.evalf(subs={X: [3, 1, 2]})) == pytest.approx(stats.multinomial.pmf([3, 1, 2], 6, [1 / 3] * 3))


def test_a_hierarchical_mean_closes_although_its_marginal_density_does_not():
    means = plate(bs.Normal(M[i], 0, variance=t)) * bs.density(1, (t, 0, sp.oo))
    found = bs.bayes_estimator(plate(bs.Normal(X[i], M[i], sd=1)), means, bs.losses.quadratic(M[1]))
    data = np.array([1, -2, 0.5, 3, 2])
    masses = [integrate.quad(lambda u, j=j: u ** (j + 0.5) * np.exp(-u * data @ data / 2), 0, 1)[0] for j in (0, 1)]
    assert found.closed_form
    assert float(found.evalf(subs={X: data})) == pytest.approx(1 - masses[1] / masses[0])


def test_an_entry_cannot_be_picked_by_another():
    with pytest.raises(bs.ModelError, match="picks an entry by another"):
        plate(bs.Normal(X[i], M[Z[i]], sd=1))


def test_two_samples_take_a_list_each():
    x, y = sp.symbols("x y")
    model = bs.iid(bs.Normal(x, t, variance=p), n) * bs.iid(bs.Normal(y, g, variance=p), k)
    flat = bs.density(1 / p, (t, -sp.oo, sp.oo), (g, -sp.oo, sp.oo), (p, 0, sp.oo))
    first, second = [1, 2, 4, 3], [5, 9, 6]
    test = bs.bayes_test(model, flat, t >= g, data={x: first, y: second})
    assert float(test.probability.evalf()) == pytest.approx(stats.ttest_ind(first, second).pvalue / 2)
    with pytest.raises(bs.ModelError, match="as a dict"):
        bs.posterior(model, flat, data=first)


def test_a_hyperparameter_at_data_can_be_approximated():
    prior = plate(bs.Gamma(M[i], 2, rate=t)) * bs.Exponential(t, rate=1)
    law = bs.posterior(plate(bs.Poisson(X[i], M[i])), prior, data=[1, 2, 6]).marginal(t)
    assert float(bs.gauss_hermite(t, law)) == pytest.approx(float(law.mean()))


def test_a_case_of_one_item_stays_inside_its_sum():
    precision = sp.Piecewise((t, Z[i] > sp.Sum(Z[i], (i, 1, n)) / n), (2 * t, True))
    sample = plate(bs.LogNormal(X[i], 2, precision=precision))
    chance = bs.probability(sample.max((-1) ** i * X[i]) < 1, sample)
    assert i not in chance.expr.free_symbols
    assert float(chance.evalf(subs={n: 2, t: 1, Z: [1, 2]})) == pytest.approx(stats.norm.cdf(-2))
