"""Monte Carlo on statistics of large samples, against their known means."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, y, t = sp.symbols("x y t")
n = sp.Symbol("n", positive=True, integer=True)
i, j = sp.symbols("i j", integer=True)
X, Y, Z = map(sp.IndexedBase, "xyz")
WAITS, FLAT = bs.iid(bs.Exponential(x, rate=1), n), bs.iid(bs.Uniform(x, 0, 1), n)
NORMAL, PAIRS = bs.iid(bs.Normal(x, t, sd=1), n), bs.iid(bs.Normal(x, 0, sd=1) * bs.Normal(y, x, sd=1), n)
STOPPED, STAGGERED = WAITS.censor(time=0.07), WAITS.censor(time=Z)
LINE, COINS = bs.plate(bs.Normal(Y[i], t * Z[i], sd=1), (i, 1, n)), bs.iid(bs.Bernoulli(x, 0.3), n)
GRID = np.arange(1, 101) / 100

CASES = {
    "median": (WAITS.median(), WAITS, {n: 10}, sum(1 / k for k in range(6, 11)) + 1 / 10),
    "failures": (STOPPED.failures, STOPPED, {n: 100}, -100 * math.expm1(-0.07)),
    "own times": (STAGGERED.failures, STAGGERED, {n: 10, Z: GRID[6::10]}, -np.expm1(-GRID[6::10]).sum()),
    "event": (FLAT.mean() > 0.55, FLAT, {n: 100}, stats.irwinhall(100).sf(55)),
    "tie": (COINS.mean() >= 0.3, COINS, {"n": 100}, stats.binom.sf(29, 100, 0.3)),
    "range": (FLAT.max() - FLAT.min(), FLAT, {n: 300}, 299 / 301),
    "far spread": (NORMAL.sum((x - NORMAL.mean()) ** 2), NORMAL, {n: 100, t: 10**9}, 99),
    "all pairs": (sp.Sum(abs(X[i] - X[j]), (i, 1, n), (j, 1, n)), FLAT, {n: 20}, 20 * 19 / 3),
    "lags": (sp.Sum(X[i] * X[i - 1], (i, 2, n)) + X[n], FLAT, {n: 101}, 25.5),
    "covariates": (LINE.sum(Y[i] * Z[i]), LINE, {n: 100, t: 2, Z: GRID}, 2 * GRID @ GRID),
    "two variables": (PAIRS.mean(x * y), PAIRS, {n: 60}, 1),
}


@pytest.mark.parametrize("name", CASES)
def test_means(name):
    function, law, values, truth = CASES[name]
    estimate = bs.monte_carlo(function, law, size=20_000, seed=1, subs=values)
    assert abs(estimate.value - truth) < 4 * estimate.error < 0.2 * truth


def test_refusals():
    with pytest.raises(bs.ModelError, match="needs values for t"):
        bs.monte_carlo(NORMAL.mean(), NORMAL, subs={n: 100})
    with pytest.raises(bs.ModelError, match="beyond the 10 observations"):
        bs.monte_carlo(X[11], FLAT, subs={n: 10})
    with pytest.raises(bs.ModelError, match="at most"):
        bs.monte_carlo(FLAT.mean(), FLAT, subs={n: 10**9})
    with pytest.raises(bs.NumericalError, match="no finite value"):
        bs.monte_carlo(WAITS.sum(sp.log(x - 1)) > 0, WAITS, subs={n: 10})
