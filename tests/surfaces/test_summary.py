"""The table of a law's marginals, against SciPy and least squares."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t = sp.symbols("x t")
a, v = sp.symbols("a v", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
X, y, beta = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1)
REGRESSION = bs.MultivariateNormal(y, X * beta, covariance=v * sp.Identity(n))
FLAT = bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo))


def assert_rows(table, laws):
    expected = [[law.mean(), law.std(), *law.ppf([0.025, 0.5, 0.975])] for law in laws]
    np.testing.assert_allclose(np.array([row[1:] for row in table.rows], float), expected, rtol=1e-9)


def test_a_coefficient_table():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(20), rng.normal(size=20)])
    data = design @ [1, 2] + rng.normal(size=20)
    estimates, [squares], *_ = np.linalg.lstsq(design, data, rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / 18)
    table = bs.posterior(REGRESSION, FLAT, data={X: design, y: data}).summary(names=["noise", "constant", "dose & age"])
    assert_rows(table, [stats.invgamma(9, scale=squares / 2), *map(stats.t, [18, 18], estimates, errors)])
    assert table.text().split()[:5] == ["mean", "sd", "2.5%", "50%", "97.5%"]
    assert r"dose \& age &" in table.latex()


def test_a_row_for_each_item_of_a_plate():
    i, counts, rates = sp.Symbol("i", integer=True), sp.IndexedBase("x"), sp.IndexedBase("t")
    model, prior = (
        bs.plate(law, (i, 1, n)) for law in (bs.Poisson(counts[i], rates[i]), bs.Gamma(rates[i], 2, rate=a))
    )
    table = bs.posterior(model, prior, data=[1, 5]).summary(subs={a: 1})
    assert [row[0] for row in table.rows] == [rates[1], rates[2]]
    assert_rows(table, [stats.gamma(3, scale=0.5), stats.gamma(7, scale=0.5)])


def test_formulas_and_what_does_not_exist():
    assert bs.Cauchy(x, t, 1).summary([0.5]).rows == ((x, sp.nan, sp.nan, t),)
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.density(1, (t, 0, sp.oo)).summary()


@pytest.mark.parametrize(
    ("law", "options", "cause"),
    [
        (REGRESSION, {}, "size of y, which is n"),
        (bs.Beta(t, 1, 2), {"quantiles": [95]}, "between 0 and 1"),
        (bs.Beta(t, 1, 2), {"names": ["a", "b"]}, "one name for each row: t"),
        (bs.Beta(t, 1, 2), {"subs": {t: 0.5}}, "own variables"),
    ],
)
def test_mistakes(law, options, cause):
    with pytest.raises(bs.ModelError, match=cause):
        law.summary(**options)


def test_a_logistic_regression():
    i, (Y, Z) = sp.Symbol("i", integer=True), map(sp.IndexedBase, "yz")
    doses, deaths = np.linspace(-1, 1, 8), np.array([0, 0, 1, 0, 1, 1, 1, 1])
    model = bs.plate(bs.Bernoulli(Y[i], 1 / (1 + sp.exp(-x - t * Z[i]))), (i, 1, n))
    belief = bs.posterior(model, bs.Normal(x, 0, sd=1) * bs.Normal(t, 0, sd=1), data={Y: deaths, Z: doses})
    grid = np.linspace(-6, 7, 1301)
    odds = grid[:, None, None] + grid[None, :, None] * doses
    slope = (np.exp((deaths * odds - np.logaddexp(0, odds)).sum(-1)).T @ stats.norm.pdf(grid)) * stats.norm.pdf(grid)
    slope /= slope.sum()
    mean, quantiles = slope @ grid, np.interp([0.025, 0.5, 0.975], slope.cumsum() - slope / 2, grid)
    expected = [mean, np.sqrt(slope @ (grid - mean) ** 2), *quantiles]
    np.testing.assert_allclose(np.array(belief.summary().rows[1][1:], float), expected, rtol=1e-4)


def test_digits_reach_the_spread():
    assert bs.Normal(x, 10**6, sd=0.01).summary().text().split()[-3::2] == ["999999.980", "1000000.020"]
