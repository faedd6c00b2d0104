"""Hypotheses whose sizes, lags and covariates come from the data."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, u, m, q = sp.symbols("x t u m q")
v = sp.Symbol("v", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Y, Z, S, T, P, E = map(sp.IndexedBase, "xyzstpe")
A, y, beta = sp.MatrixSymbol("A", n, k), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1)

DESIGN, RESPONSE = np.c_[np.ones(5), np.arange(5)], np.array([1, 3, 2, 5, 4])
SERIES = np.array([1, 0.5, 0.8, -0.2, 0.4, 1.1])
REGRESSION = bs.MultivariateNormal(y, A * beta, covariance=v * sp.Identity(n))
FLAT = bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo))
NARROW, WIDE = (REGRESSION.subs({A: design}) for design in (DESIGN[:, :1], DESIGN))


def plate(law):
    return bs.plate(law, (i, 1, n))


def standard(variable):
    return bs.Normal(variable, 0, sd=1)


def evidence(design, values):
    """That of a regression with unit noise and standard normal coefficients."""
    return stats.multivariate_normal(cov=np.eye(len(values)) + design @ design.T).pdf(values)


@pytest.mark.parametrize(("wide", "data"), [(WIDE, RESPONSE), (REGRESSION, {y: RESPONSE, A: DESIGN})])
def test_flat_vectors_of_different_lengths_are_not_shared(wide, data):
    with pytest.raises(bs.UndefinedError, match="different lengths"):
        bs.bayes_factor((NARROW, FLAT), (wide, FLAT), shared=[v, beta], data=data)


def test_a_written_prior_is_normalised_at_each_length():
    prior = bs.density(sp.exp(-(beta.T * beta)[0] / 2), (beta, -sp.oo, sp.oo))
    factor = bs.bayes_factor((NARROW.subs({v: 1}), prior), (WIDE.subs({v: 1}), prior), data=RESPONSE)
    assert float(factor) == pytest.approx(evidence(DESIGN[:, :1], RESPONSE) / evidence(DESIGN, RESPONSE))


def test_matrix_regressions_ask_for_the_fraction():
    with pytest.raises(bs.ModelError, match="fraction=b"):
        bs.bayes_factor((NARROW, FLAT), (WIDE, FLAT), "fractional", data=RESPONSE)


def test_data_cannot_name_a_variable_of_the_prior():
    counts, rates = plate(bs.Poisson(X[i], T[i])), plate(bs.Gamma(T[i], 2, rate=1))
    cases = [(REGRESSION, FLAT, {A: DESIGN, y: RESPONSE, v: 1}), (counts, rates, {X: [3, 0], T: [1, 1]})]
    for model, prior, data in cases:
        with pytest.raises(bs.ModelError, match="which the prior is a law of"):
            bs.posterior(model, prior, data=data)
        with pytest.raises(bs.ModelError, match="which the prior is a law of"):
            bs.bayes_factor((model, prior), (model, prior), data=data)


def test_multinomials_take_their_size_from_the_data():
    model, counts = bs.Multinomial(X, n, P, size=k), [3, 0, 5, 2]
    uniform, peaked = ((model, bs.Dirichlet(P, a, size=k)) for a in (1, 2))
    assert bs.bayes_factor(uniform, peaked, data=counts).expr == sp.Rational(17, 18)
    fit = bs.bayes_factor(model.subs({P: [0.25] * 4}), uniform, data=counts)
    assert fit.expr == sp.Rational(2520, 4**10) * sp.binomial(13, 3)


def test_autoregressions_describe_the_same_observations():
    first = plate(bs.Normal(X[i], t * X[i - 1], sd=1)), standard(t)
    second = plate(bs.Normal(X[i], t * X[i - 1] + u * X[i - 2], sd=1)), standard(t) * standard(u)
    lags = np.c_[SERIES[1:-1], SERIES[:-2]]
    right = evidence(lags[:, :1], SERIES[2:]) / evidence(lags, SERIES[2:])
    assert float(bs.bayes_factor(first, second, data=SERIES)) == pytest.approx(right)
    for other in (bs.Normal(x, t, sd=1), bs.plate(bs.Normal(X[i], t, sd=1), (i, 1, k))):
        with pytest.raises(bs.ModelError, match="same observations"):
            bs.bayes_factor((other, standard(t)), first, data=SERIES)


def test_the_default_fraction_trains_every_model():
    def hypothesis(mean, *coefficients):
        prior = bs.density(1 / v, (v, 0, sp.oo), *((each, -sp.oo, sp.oo) for each in coefficients))
        return plate(bs.Normal(Y[i], mean, variance=v)), prior

    def weight(*columns):
        """The marginal over that at the fraction 3/5, up to a common factor."""
        design = np.column_stack([np.ones(5), *columns])
        return (3 - design.shape[1]) / np.linalg.lstsq(design, RESPONSE)[1][0]

    z, s = [0, 1, 2, 3, 4], [1, 0, 0, 1, 1]
    models = [hypothesis(m, m), hypothesis(m + t * Z[i], m, t), hypothesis(m + u * S[i], m, u)]
    found = bs.model_probabilities(models, method="fractional", data={Y: RESPONSE, Z: z, S: s})
    right = np.array([weight(), weight(z), weight(s)])
    assert np.array(found.evalf(), float).ravel() == pytest.approx(right / right.sum())


def test_the_same_censoring_cancels():
    whole, prior = bs.iid(bs.Exponential(x, rate=t), n), bs.Gamma(t, 2, rate=1)
    model, data = whole.censor(observed=E), {x: [1, 2], E: [1, 0]}
    assert bs.bayes_factor((model, prior), (model, bs.atoms(t, {1: 1})), data=data).expr == sp.exp(3) / 32
    with pytest.raises(bs.ModelError, match="same censor"):
        bs.bayes_factor((model, prior), (whole, prior), data=data)


def test_a_null_about_any_item_has_a_column_of_decisions():
    model, prior = plate(bs.Poisson(X[i], T[i])), plate(bs.Gamma(T[i], 2, rate=1))
    test = bs.bayes_test(model, prior, T[i] <= 2, data=[1, 5, 3])
    assert list(test.expr) == [1, 0, 0]
    assert np.array(test.probability.evalf(), float).ravel() == pytest.approx(stats.gamma([3, 7, 5], scale=0.5).cdf(2))
    assert list(bs.bayes_test(model, prior, T[i] <= 2).subs({X: [1, 5, 3]}).expr) == [1, 0, 0]
    assert list(bs.bayes_test(model, prior, T[i] <= Z[i], data={X: [1, 5, 3], Z: [1, 9, 9]}).expr) == [0, 1, 1]


@pytest.mark.parametrize(
    ("null", "constants", "bounds"),
    [(u * Z[i] <= 1.5, {}, [1.5, 0.75]), (u <= Z[2], {}, 2), (u * q <= 2, {q: 3}, 2 / 3), (u <= n, {}, 2)],
)
def test_the_data_reach_the_null(null, constants, bounds):
    model, flat = plate(bs.Normal(Y[i], u * Z[i], sd=1)), bs.density(1, (u, -sp.oo, sp.oo))
    test = bs.bayes_test(model, flat, null, data={Y: [1, 2], Z: [1, 2], **constants})
    assert np.array(test.probability.evalf(), float).ravel() == pytest.approx(stats.norm(1, 5**-0.5).cdf(bounds))
