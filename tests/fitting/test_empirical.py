"""Empirical Bayes, against marginal likelihoods from SciPy."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import bayes_sym as bs

x, t, m, w = sp.symbols("x t m w")
a, b, v = sp.symbols("a b v", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, T = sp.IndexedBase("x"), sp.IndexedBase("t")
NORMAL = bs.Normal(x, t, sd=1)


def plate(law):
    return bs.plate(law, (i, 1, n))


def column(result, **options):
    return np.array(result.evalf(**options), float).ravel()


def test_a_fitted_variance_may_be_a_point_mass():
    prior = pickle.loads(pickle.dumps(bs.empirical_bayes(NORMAL, bs.Normal(t, 0, variance=v), solve_for=[v])))
    assert [prior.solution[v].subs(x, value) for value in (sp.S.Half, 3)] == [0, 8]
    assert prior.subs(x, 0.5).weights == {0: 1}
    assert prior.subs(x, 3).parameters == {"mean": 0, "variance": 8}
    estimator = bs.bayes_estimator(NORMAL, prior)
    assert estimator.lambdify(x)([-2, 0, 0.5, 4]).tolist() == [-1.5, 0, 0, 3.75]
    assert bs.probability(t > 0, bs.posterior(NORMAL, prior)).evalf(subs={x: 0.5}) == 0
    risk = bs.risk(NORMAL, estimator, bs.losses.quadratic(t))
    error = lambda u: ((u - 1 / u if abs(u) > 1 else 0) - 1) ** 2 * stats.norm.pdf(u, 1)  # noqa: E731
    assert float(risk.subs(t, 1)) == pytest.approx(integrate.quad(error, -12, 12, points=[-1, 1])[0])


def test_a_prior_that_depends_on_the_data_has_no_bayes_risk():
    with pytest.raises(bs.ModelError, match="depends on x"):
        bs.bayes_risk(NORMAL, bs.empirical_bayes(NORMAL, bs.Normal(t, m, sd=1), [m]))


@pytest.mark.parametrize("data", [[2.5], [1, -3], [1, 5, -2, 4, 0], [0.1, -0.2, 0.5, 0, 0.3]])
def test_normal_means_are_shrunk(data):
    model = plate(bs.Normal(X[i], T[i], sd=1))
    estimator = bs.bayes_estimator(model, bs.empirical_bayes(model, plate(bs.Normal(T[i], 0, variance=v)), [v]))
    values = np.array(data)
    assert column(estimator, subs={X: data}) == pytest.approx(max(0, 1 - 1 / np.mean(values**2)) * values)


@pytest.mark.parametrize(
    ("model", "prior", "marginal"),
    [
        (bs.Poisson(X[i], T[i]), bs.Gamma(T[i], a, rate=b), lambda a, b: stats.nbinom(a, b / (1 + b))),
        (bs.Binomial(X[i], 12, T[i]), bs.Beta(T[i], a, b), lambda a, b: stats.betabinom(12, a, b)),
    ],
)
def test_counts_with_one_parameter_each(model, prior, marginal):
    data = [0, 7, 1, 11, 5]
    fitted = bs.empirical_bayes(plate(model), plate(prior), [a, b], data=data)
    search = optimize.minimize(lambda u: -marginal(*np.exp(u)).logpmf(data).sum(), [0, 0], tol=1e-12)
    found = [float(fitted.solution[each]) for each in (a, b)]
    assert found == pytest.approx(np.exp(search.x), rel=1e-4)
    means = column(bs.bayes_estimator(plate(model), fitted, data=data))
    truth = bs.bayes_estimator(model, prior).lambdify(X[i], a, b)(data, *found)
    assert means == pytest.approx(truth)


def test_counts_that_vary_too_little_have_no_best_gamma_prior():
    with pytest.raises(bs.UndefinedError, match="keeps rising"):
        bs.empirical_bayes(plate(bs.Poisson(X[i], T[i])), plate(bs.Gamma(T[i], a, rate=b)), [a, b], data=[4, 5, 5])


def test_the_weight_of_a_mixture_may_reach_an_end():
    prior = bs.mixture((w, bs.atoms(t, {0: 1})), (1 - w, bs.Normal(t, 0, sd=2)))
    assert bs.empirical_bayes(NORMAL, prior, [w], data=3).family == "Normal"
    assert bs.empirical_bayes(NORMAL, prior, [w], data=0.1).weights == {0: 1}


def test_a_range_restricts_a_hyperparameter():
    assert bs.empirical_bayes(NORMAL, bs.Normal(t, 0, variance=v), [(v, 1, 4)], data=0.5).solution == {v: 1}


@pytest.mark.parametrize("solve_for", [[], [t], [m]])
def test_solve_for_must_name_hyperparameters(solve_for):
    with pytest.raises(bs.ModelError, match="solve_for"):
        bs.empirical_bayes(NORMAL, bs.Normal(t, 0, variance=v), solve_for)


def test_a_laplace_prior_shrinks_to_a_point_for_a_small_observation():
    assert bs.empirical_bayes(NORMAL, bs.Laplace(t, 0, b), solve_for=[b], data=0.5).weights == {0: 1}


def test_each_item_has_its_estimate_when_the_fit_has_no_formula():
    counts, data = plate(bs.Poisson(X[i], 3 * T[i])), np.array([0, 1, 0, 2, 5, 0])
    prior = bs.empirical_bayes(counts, plate(bs.Gamma(T[i], sp.exp(m), rate=b)), [m, (b, 0, 3)], data=data)
    best = optimize.minimize_scalar(lambda k: -stats.nbinom.logpmf(data, k, k / (k + data.mean())).sum(), (0.1, 1)).x
    expected = (best + data) / (3 * best / data.mean() + 3)
    assert column(bs.bayes_estimator(counts, prior, data=data)) == pytest.approx(expected)


def test_an_edge_without_a_limit_that_only_some_constants_reach_is_left_out():
    prior = bs.empirical_bayes(bs.Normal(x, m, precision=t), bs.Gamma(t, 1, rate=w), [(w, 0, 2)], data=0)
    assert (prior.mean().subs(m, 1).expr, prior.mean().subs(m, 3).expr) == (1, sp.S.Half)
    with pytest.raises(bs.ModelError, match="out of range"):
        prior.mean().subs(m, 0)


def test_a_prior_given_by_its_mean_shrinks_to_a_point_at_zero():
    prior = bs.empirical_bayes(bs.Poisson(x, t), bs.Gamma(t, m, rate=m / w), [(w, 0, sp.oo)], data=0)
    assert prior.weights == {0: 1}


def test_a_pair_of_zero_counts_does_not_hinder_a_common_ratio():
    Y = sp.IndexedBase("y")
    pairs = plate(bs.Poisson(X[i], T[i]) * bs.Poisson(Y[i], w * T[i]))
    assert list(bs.mle(pairs, T[i], w, data={X: [0, 3], Y: [0, 2]}).expr) == [0, 3, sp.Rational(2, 3)]


def test_a_peak_that_is_found_twice_is_no_tie():
    data, laws = [3, 0, 2, 0, 0, 3], (bs.Binomial(X[i], 6, T[i]), bs.Beta(T[i], m, w))
    prior = bs.empirical_bayes(*(bs.plate(law, (i, 1, 6)) for law in laws), [m, w], data=data)
    best = optimize.minimize(lambda at: -stats.betabinom.logpmf(data, 6, *np.exp(at)).sum(), [0, 0], tol=1e-9)
    assert column(prior.best) == pytest.approx(np.exp(best.x), rel=1e-5)
