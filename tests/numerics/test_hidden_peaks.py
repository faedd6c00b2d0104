"""Peaks that are narrow, far away or many, against Gauss-Legendre sums on boxes around the known ones."""

from itertools import pairwise, product

import numpy as np
import pytest
import sympy as sp
from scipy import special

import bayes_sym as bs
from bayes_sym.numerics import evaluate, sieve
from bayes_sym.numerics.balancing import log_of
from bayes_sym.numerics.terrain import Terrain

x, y, z, a, b, t, d = sp.symbols("x y z a b t d")
R, oo = sp.Rational, sp.oo
PLANE = [(a, -oo, oo), (b, -oo, oo)]


def mean(function, log_density, *cuts, nodes=20):
    u, w = np.polynomial.legendre.leggauss(nodes)
    axes = [np.concatenate([(lo + hi + u * (hi - lo)) / 2 for lo, hi in pairwise(each)]) for each in cuts]
    weights = [np.log(np.outer(np.diff(each), w)).ravel() for each in cuts]
    points = np.meshgrid(*axes)
    return np.sum(special.softmax(log_density(*points) + sum(np.meshgrid(*weights))) * function(*points))


def around(centres, width):
    return sorted(
        {c + width * step for c, step in product(centres, [0, *4.0 ** np.arange(5), *-(4.0 ** np.arange(5))])}
    )


@pytest.mark.parametrize(
    "height",
    [
        a * b**2 - (a - b) ** 4 + a / (1 + b**2),
        log_of(sp.exp(-(a**2)) + 3 * b**2 * sp.exp(a * b) + 1) - a**2,
        sp.sin(3 * a * b) + sp.cos(a) * b**-3 + b**a,
        -sp.Abs(a - b) + sp.Max(a, b**2, 1) - sp.Min(a, b) + sp.sqrt(b),
        sp.Piecewise((a * b, (a > b) & (a < 2)), (a, True)),
        sp.atan(a * b) + sp.erf(a) + sp.log(sp.erfc(a - b)) + sp.loggamma(b + 2),
    ],
)
def test_bounds_hold_the_values_and_the_slopes(height):
    rng, terrain = np.random.default_rng(0), Terrain(height, [(a, -oo, oo), (b, sp.S.Zero, sp.S(3))], {}, False)
    lo = rng.uniform(-4, 2, (2000, 2))
    hi = lo + 10 ** rng.uniform(-3, 0.5, lo.shape)
    inside = rng.uniform(lo, hi)
    with np.errstate(all="ignore"):
        box, there = terrain.over(lo, hi), terrain.over(inside, inside)
        change = [terrain.over(moved, moved).centre for moved in (inside + 1e-7, inside - 1e-7)]
    assert np.ptp(there.centre - sp.lambdify((a, b), height)(*terrain.variables_at(inside).T)) < 1e-6
    assert there.slope.lo.sum(axis=1) == pytest.approx((change[0] - change[1]) / 2e-7, rel=1e-4, abs=1e-4)
    for span, value in ((box.value, there.centre), (box.slope, there.slope.lo)):
        slack = 1e-5 * (1 + np.abs(value))
        assert np.all((span.lo - slack <= value) & (value <= span.hi + slack))


def test_the_sieve_finds_every_peak_and_knows_it():
    bumps = [(0, 0, 1), (10**6, -3, R(1, 1000)), (R(1, 2), R(1, 2), R(1, 10**5)), (-(10**9), 10**9, 10**7)]
    density = sum(sp.exp(-((a - p) ** 2 + (b - q) ** 2) / (2 * s**2)) / s**2 for p, q, s in bumps)
    found, are_all = sieve.summits(log_of(density), PLANE, {}, 30, jacobian=True)
    assert are_all
    for peak, (p, q, s) in zip(found, sorted(bumps, key=lambda bump: bump[2]), strict=True):
        assert peak.point == pytest.approx([float(p), float(q)], abs=float(s) / 10)
        assert peak.widths == pytest.approx([float(s)] * 2, rel=0.1)


def test_a_robust_regression_with_a_second_line():
    rng = np.random.default_rng(0)
    inputs = np.round(rng.uniform(0, 10, 40), 2)
    outputs = np.round(np.where(np.arange(40) % 2, 1 + 2 * inputs, 300 - 37 * inputs) + rng.normal(0, 0.1, 40), 2)
    model = bs.Cauchy(y, location=a + b * z, scale=R(1, 10)) * bs.Uniform(z, 0, 10)
    law = bs.posterior(model, bs.Normal(a, 0, sd=1000) * bs.Normal(b, 0, sd=1000), data={y: outputs, z: inputs})

    def log_density(p, q):
        return -(p**2 + q**2) / 2e6 - sum(
            np.log1p(100 * (v - p - q * u) ** 2) for u, v in zip(inputs, outputs, strict=True)
        )

    expected = mean(lambda _, q: q * (q < 10), log_density, around([1, 300], 0.05), around([2, -37], 0.01))
    assert float(bs.expectation(sp.Piecewise((b, b < 10), (0, True)), law).evalf(8)) == pytest.approx(
        expected, rel=3e-8
    )


@pytest.mark.parametrize(("place", "width", "mass"), [(17, 1, R(1, 10**4)), (2, R(1, 10**4), R(1, 10**9)), (400, 1, 2)])
def test_a_second_peak_is_counted_once(place, width, mass):
    second = mass * sp.exp(-((a - place) ** 2 + (b - place + a - place) ** 2) / (2 * width**2)) / width**2
    density = sp.exp(-(a**2 + (a - b) ** 2) / 2) + second
    hidden = sp.exp(sp.log(density, evaluate=False), evaluate=False)  # so that its terms are not integrated apart
    for integrand in (density, hidden) if width == 1 else (density,):
        found = evaluate(sp.Integral(integrand, *PLANE), 12)
        assert float(found) == pytest.approx(float(2 * sp.pi * (1 + mass)), rel=1e-11)


def test_heavy_tails_beside_a_far_peak_whose_terms_cancel():
    far = sp.exp(sp.expand(-(10**6) * (a + 31) ** 2 - 10**6 * (a + b + 40_000) ** 2)) * 10**6
    assert float(evaluate(sp.Integral((1 + a**2 + b**2) ** -5 + far, *PLANE), 6)) == pytest.approx(
        1.25 * np.pi, rel=1e-5
    )


def test_a_sampler_visits_a_far_peak():
    far = sp.exp(-100 * (a - 370) ** 2 - 100 * (a + b - 160) ** 2) * 300
    law = bs.density(sp.exp(-(a**2) - b**2) + far, *PLANE)
    assert bs.metropolis(a > 100, law, size=300, seed=1).value == pytest.approx(0.75, abs=0.05)


def test_the_frequency_of_a_wave():
    times = np.round(np.random.default_rng(0).uniform(0, 100, 7), 1)
    heights = np.round(np.sin(2.345 * times), 1)
    model = bs.Normal(y, sp.sin(t * z), sd=R(1, 5)) * bs.Uniform(z, 0, 100)
    law = bs.posterior(model, bs.Uniform(t, 0, 4), data={y: heights, z: times})

    def log_density(w):
        return -12.5 * sum((v - np.sin(w * u)) ** 2 for u, v in zip(times, heights, strict=True))

    assert float(law.mean().evalf(8)) == pytest.approx(
        mean(lambda w: w, log_density, np.linspace(0, 4, 1000)), rel=1e-7
    )


def test_a_few_readings_that_agree_among_many_that_do_not():
    rng = np.random.default_rng(5)
    readings = np.round(np.r_[rng.uniform(-1000, 1000, 200), rng.normal(417.3, 0.01, 4)], 4)
    model = bs.mixture((R(1, 50), bs.Normal(x, t, sd=R(1, 100))), (R(49, 50), bs.Normal(x, 0, sd=600)))
    assert float(bs.mle(model, t, data=readings).evalf(7)) == pytest.approx(readings[-4:].mean(), abs=1e-3)


def test_the_best_whole_number_is_not_beside_the_best_real_one():
    k = sp.Symbol("k", integer=True)
    assert bs.mle(bs.Cauchy(x, location=k, scale=R(1, 10)), k, data=[10.5, 10.5, 10.5, 10.51, 40, 40, 40.05]).expr == 40


def test_a_narrow_valley_away_from_the_mass():
    belief = R(3, 5) * sp.exp(-(t**2) / 50) / 5 + 4 * sp.exp(-50 * (t - 123) ** 2)
    risk = sp.Integral(-sp.exp(-((d - 2 * t) ** 2)) * belief, (t, -oo, oo))
    assert float(evaluate(bs.special.ArgMin(risk, [(d, -oo, oo)]), 5)) == pytest.approx(246)
