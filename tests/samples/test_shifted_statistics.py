"""Statistics whose range does not start at 0, or whose term is bound inside an integral."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, t, w = sp.symbols("x t w")
n, k, oo = sp.Symbol("n", positive=True, integer=True), sp.Symbol("k", integer=True), sp.oo
SCALE_FREE = bs.density(1 / t, (t, 0, oo))


@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("centre", [3, 2, -1])
def test_squares_about_any_centre(size, centre):
    sample = bs.iid(bs.Normal(x, 3, sd=1), size)
    law = stats.ncx2(size, size * (3 - centre) ** 2) if centre != 3 else stats.chi2(size)
    assert bs.probability(sample.sum((x - centre) ** 2) >= 5, sample).evalf() == pytest.approx(law.sf(5))


@pytest.mark.parametrize("size", [2, 3])
def test_sums_of_what_is_bounded_above(size):
    times, counts = bs.iid(bs.density(sp.exp(x - 3), (x, -oo, 3)), size), bs.iid(bs.mass(2**k, (k, -oo, 3)), size)
    assert bs.probability(times.sum() >= 3, times).evalf() == pytest.approx(stats.gamma(size).cdf(3 * size - 3))
    assert bs.probability(counts.sum() >= 3, counts).evalf() == pytest.approx(stats.nbinom(size, 0.5).cdf(3 * size - 3))


def test_the_least_of_squared_counts():
    sample = bs.iid(bs.Poisson(x, 3.8), n)
    assert bs.expectation(sample.min((x - 1) ** 2), sample).evalf(subs={n: 1}) == pytest.approx(3.8 + 2.8**2, rel=1e-12)


@pytest.mark.parametrize("size", [4, n])
@pytest.mark.parametrize(
    "model",
    [
        bs.Pareto(x, shape=t, scale=2),
        bs.Lomax(x, t, 3),
        bs.density(t * sp.exp(x - t * (sp.exp(x) - 1)), (x, 0, oo)),
        bs.density(t * x ** (t - 1) / 3**t, (x, 0, 3)),
    ],
)
def test_transformed_exponentials_have_the_exponentials_power(model, size):
    values = {t: 2} | ({n: 4} if size is n else {})

    def power(law, null, a0):
        return bs.bayes_test(bs.iid(law, size), SCALE_FREE, null, a0=a0).power.evalf(8, subs=values)

    assert power(model, t <= 2, 9) == pytest.approx(0.1)  # the posterior is a pivot's law
    within = (t > 1) & (t < 4)
    assert power(model, within, 1) == pytest.approx(power(bs.Exponential(x, rate=t), within, 1))


def test_an_estimator_that_is_an_integral_moves_with_the_data():
    sample = bs.iid(bs.Laplace(x, t, 1), n)
    mean = bs.expectation(bs.bayes_estimator(sample, bs.Normal(t, 0, sd=1)), sample)
    grid = np.linspace(-20, 20, 2001)
    joint = stats.norm.pdf(grid)[:, None] * stats.laplace.pdf(grid[None, :] - grid[:, None])
    expected = integrate.trapezoid(grid @ joint / joint.sum(0) * stats.laplace.pdf(grid - 1), grid)
    assert mean.evalf(6, subs={n: 1, t: 1}) == pytest.approx(expected, rel=1e-3)


def test_an_entry_against_an_alternating_sum():
    i, sample = sp.Symbol("i", integer=True), bs.iid(bs.Pareto(x, shape=3, scale=t**2), n)
    chance = bs.probability(sample[1] <= sample.sum((-1) ** i * x), sample)
    assert chance.evalf(6, subs={n: 2, t: 2}) == pytest.approx(1 / 16, 1e-5)  # P(x_2 ≥ 2 x_1) = E[(2 x_1)^-3]
