"""Posteriors without a closed form on many rows, against sums over a fine grid."""

import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import special, stats

import bayes_sym as bs

x, y, z, t, s = sp.symbols("x y z t s")
LINE, POSITIVE, HALF = (x, -sp.oo, sp.oo), (x, 0, sp.oo), sp.Rational(1, 2)
CAUCHY, LAPLACE = bs.Cauchy(x, location=t, scale=1), bs.density(sp.exp(-abs(x - t)) / 2, LINE)
MIXTURE = bs.mixture((HALF, bs.Normal(x, 0, sd=1)), (HALF, bs.Normal(x, t, sd=1)))
WEIBULL = t / s * (x / s) ** (t - 1) * sp.exp(-((x / s) ** t))
FLAT, PRIOR = bs.density(1, (t, -sp.oo, sp.oo)), bs.Exponential(t, rate=1)
N = 600
rng = np.random.default_rng(0)
covariate, mixed = rng.normal(size=N), rng.normal(size=N) + 3 * (rng.random(N) < 0.5)

CASES = {
    "cauchy": (CAUCHY, 2 + rng.standard_cauchy(N), lambda d, u: -np.log1p((d - u) ** 2)),
    "logistic": (
        bs.density(sp.exp(t - x) / (1 + sp.exp(t - x)) ** 2, LINE),
        rng.logistic(2, 1, N),
        stats.logistic.logpdf,
    ),
    "weibull": (bs.density(WEIBULL.subs(s, 1), POSITIVE), rng.weibull(2, N), stats.weibull_min.logpdf),
    "gamma": (bs.Gamma(x, t, rate=1), rng.gamma(2, 1, N), stats.gamma.logpdf),
    "mixture": (MIXTURE, mixed, lambda d, u: np.logaddexp(-(d**2) / 2, -((d - u) ** 2) / 2)),
    "inflated": (
        bs.mixture((HALF, bs.atoms(x, {0: 1})), (HALF, bs.Gamma(x, t, rate=1))),
        rng.gamma(2, 1, N) * (rng.random(N) < 0.5),
        lambda d, u: stats.gamma.logpdf(d[d > 0], u),
    ),
    "regression": (
        bs.Normal(z, 0, sd=1) * bs.Bernoulli(y, 1 / (1 + sp.exp(-t * z))),
        pd.DataFrame({"z": covariate, "y": rng.random(N) < special.expit(2 * covariate)}),
        lambda d, u: d.y.to_numpy() * u * covariate - np.logaddexp(0, u * covariate),
    ),
}


def normalised(logs):
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


@pytest.mark.parametrize("name", CASES)
def test_means(name):
    model, data, log_density = CASES[name]
    grid = np.linspace(0.5, 4.5, 201)
    weights = normalised(log_density(data, grid[:, None]).sum(axis=1) - grid)
    assert float(bs.posterior(model, PRIOR, data=data).mean()) == pytest.approx(weights @ grid, rel=1e-11)


def test_thirty_digits_far_from_the_origin():
    data = 1e9 + np.random.default_rng(1).standard_cauchy(200)
    with mpmath.workdps(45):
        offsets, grid = [mpmath.mpf(value) - 10**9 for value in data], [mpmath.mpf(k) / 25 for k in range(-60, 61)]
        weights = [1 / mpmath.fprod(1 + (d - u) ** 2 for d in offsets) for u in grid]
        expected = sp.Float(mpmath.fdot(weights, grid) / mpmath.fsum(weights), 45)
    assert abs((bs.posterior(CAUCHY, FLAT, data=data).mean().evalf(36) - 10**9) - expected) < 1e-26


@pytest.mark.parametrize("model", [LAPLACE, bs.density(sp.exp(-abs(sp.log(x) - t)) / (2 * x), POSITIVE)])
def test_a_kink_at_every_row(model):
    data = np.exp(np.random.default_rng(2).laplace(1, 1, 301))
    data = np.log(data) if model is LAPLACE else data
    with mpmath.workdps(40):
        ends = sorted(mpmath.mpf(d) if model is LAPLACE else mpmath.log(d) for d in data)
        heights = [mpmath.exp(-mpmath.fsum(abs(d - u) for d in ends)) for u in ends]
        slopes = [301 - 2 * k for k in range(302)]  # of the log density, on each stretch
        mass = first = 0
        for u, height, before, after in zip(ends, heights, slopes, slopes[1:], strict=False):
            jump, bend = (mpmath.mpf(before) ** -k - mpmath.mpf(after) ** -k for k in (1, 2))
            mass, first = mass + height * jump, first + height * (u * jump - bend)
        expected = sp.Float(first / mass, 40)
    assert abs(bs.posterior(model, FLAT, data=data).mean().evalf(20) - expected) < 1e-19


def test_quantiles_and_estimators_share_one_posterior():
    law, grid = bs.posterior(MIXTURE, PRIOR, data=mixed), np.linspace(2, 4, 4001)
    weights = normalised(CASES["mixture"][2](mixed, grid[:, None]).sum(axis=1) - grid)
    assert float(law.mode()) == pytest.approx(grid[weights.argmax()], abs=1e-3)
    assert np.interp(float(law.quantile(0.9)), grid, weights.cumsum() - weights / 2) == pytest.approx(0.9, abs=1e-5)
    linex = bs.bayes_estimator(MIXTURE, PRIOR, bs.losses.linex(t, 1), data=mixed)
    assert float(linex) == pytest.approx(-np.log(weights @ np.exp(-grid)), rel=1e-11)
    assert law.lambdify(t)(grid[::400]) == pytest.approx(weights[::400] * 2000, rel=1e-8)
    assert pickle.loads(pickle.dumps(law)).mean().evalf() == law.mean().evalf()
    assert "Σ" in repr(law)
    assert len(law.mean().explain()) < 1500


def test_two_narrow_peaks_far_apart():
    data = np.random.default_rng(3).normal([-2, 5], 0.01, (30, 2)).ravel()
    grid = np.add.outer([-2, 5], np.linspace(-0.05, 0.05, 501)).ravel()
    weights = normalised(-np.log(1e-4 + (data - grid[:, None]) ** 2).sum(axis=1))
    law = bs.posterior(bs.Cauchy(x, location=t, scale=0.01), FLAT, data=data)
    assert float(law.mean()) == pytest.approx(weights @ grid, rel=1e-9)


def test_two_parameters():
    data = 2 * np.random.default_rng(4).weibull(1.7, 300)
    shape, scale = np.meshgrid(np.linspace(1, 2.6, 61), np.linspace(1.3, 2.9, 61))
    logs = stats.weibull_min.logpdf(data[:, None, None], shape, scale=scale).sum(axis=0)
    weights = normalised(logs - shape - scale)
    law = bs.posterior(bs.density(WEIBULL, POSITIVE), PRIOR * bs.Exponential(s, rate=1), data=data)
    expected = [(weights * shape).sum(), (weights * scale).sum()]
    assert list(map(float, law.mean().evalf())) == pytest.approx(expected, rel=1e-10)


def test_an_improper_posterior_is_refused_however_sharp_its_peak():
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.posterior(MIXTURE, FLAT, data=mixed)


def test_sympy_leaves_the_cases_inside_a_sum():
    model = bs.density(sp.exp(-sp.Piecewise((x - t, x > t), (3 * (t - x), True))), LINE)
    formula = bs.posterior(model, FLAT, data=covariate).expr
    assert sp.piecewise_fold(formula).free_symbols == {t}
