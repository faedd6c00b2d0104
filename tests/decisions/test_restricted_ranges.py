"""Losses that are convex or free of poles only on the range of the decision."""

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs

x, t, d = sp.symbols("x t d")


def estimate(shape, *bounds):
    loss = bs.Loss((1 + t) * shape, d)
    return bs.bayes_estimator(bs.Bernoulli(x, t), bs.Uniform(t, 0, 1), loss, data=1, assume=bounds).evalf(9)


@pytest.mark.parametrize(
    ("shape", "lo", "hi"),
    [
        (sp.exp(2 * (d + 4) ** 2 / 3) / d**5, 0.625, 2),
        (sp.exp(4 * sp.Abs(d - 3)) / (1 - sp.exp(-d)), 0.5, 2),
        (sp.exp(5 / (2 * d)) / sp.sqrt(d), 1, 4),
        (sp.exp(3 * d / 2) / (1 - sp.exp(-d)), 0.125, 9),
        (sp.Piecewise((sp.exp(-d), d <= 200), (10, True)) * sp.exp(-sp.atan(d) / 2), 0, 0.5),
        ((d + 2) ** 4 / d**3, 0.5, 9),
    ],
)
def test_the_least_on_a_closed_range(shape, lo, hi):
    grid = np.linspace(lo, hi, 200_001)
    assert estimate(shape, d >= lo, d <= hi) == pytest.approx(grid[sp.lambdify(d, shape)(grid).argmin()], abs=1e-4)


@pytest.mark.parametrize(
    ("shape", "bounds"),
    [
        ((1 + 2 * (d - 1) ** 2) * sp.exp(3 / d), []),
        (sp.exp(1000 / d**2) / sp.sqrt(200 + d**2), [d <= 3700]),
        (sp.exp(-1000 * d / (d**2 + 1)) / sp.cbrt(2 + d), [d >= 0]),
        (sp.exp(21 * sp.sqrt(d) / 2 + 5 / d**3 - d**3), [d >= 1]),
    ],
)
def test_a_least_value_that_is_never_reached(shape, bounds):
    with pytest.raises(bs.BayesSymError, match=r"no minimum|no root"):
        estimate(shape, *bounds)


@pytest.mark.parametrize("named", [None, bs.losses.absolute])
def test_a_fact_about_d_reaches_a_loss_by_name(named):
    x, t, d = sp.symbols("x t d")
    question = bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1), named and named(t)
    assert bs.bayes_estimator(*question, assume=[d >= 0]).expr == sp.Max(0, x / 2)
    assert float(bs.posterior_loss(*question[:2], data=-2, assume=[d >= 0])) == pytest.approx(1 / 2 + 1)
    assert bs.bayes_estimator(bs.Normal(x, t + d, sd=1), *question[1:], assume=[d >= 0]).expr.equals((x - d) / 2)
