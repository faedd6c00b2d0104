"""Fisher information and Jeffreys priors."""

import pytest
import sympy as sp
from sympy import EulerGamma, Matrix, diag, exp, oo, pi, sin, sqrt

import bayes_sym as bs

x, y, t, p, m, w = sp.symbols("x y t p m w")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
CELLS, CHANCES = sp.symbols("x1:4"), sp.symbols("p1:4")


@pytest.mark.parametrize(
    ("model", "parameters", "truth"),
    [
        (bs.Binomial(x, n, p), [p], n / (p * (1 - p))),
        (bs.atoms(x, {0: 1 - p, 1: p}), [p], 1 / (p * (1 - p))),
        (bs.Normal(x, m, sd=t), [m, t], diag(1, 2) / t**2),
        (bs.Normal(x, t, variance=t**2), [t], 3 / t**2),
        (bs.Laplace(x, m, t), [m, t], diag(1, 1) / t**2),
        (bs.Student(x, a, m, t), [m, t], diag(a + 1, 2 * a) / ((a + 3) * t**2)),
        (bs.Gamma(x, a, rate=t), [a, t], Matrix([[sp.trigamma(a), -1 / t], [-1 / t, a / t**2]])),
        (bs.Weibull(x, shape=a, scale=b), [a], ((1 - EulerGamma) ** 2 + pi**2 / 6) / a**2),
        (bs.Pareto(x, shape=t, scale=b), [t], 1 / t**2),
        (bs.Poisson(x, t).truncate(1, oo), [t], (1 - exp(-t) - t * exp(-t)) / (t * (1 - exp(-t)) ** 2)),
        (bs.density((x - t) ** 2 * exp(t - x) / 2, (x, t, oo)), [t], 1),
        (bs.Normal(x, t, sd=1) * bs.Normal(y, x * t, sd=1), [t], 2 + t**2),
        (
            bs.mixture((w, bs.atoms(x, {0: 1})), (1 - w, bs.Exponential(x, rate=t))),
            [w, t],
            diag(1 / (w * (1 - w)), (1 - w) / t**2),
        ),
    ],
)
def test_information(same_value, model, parameters, truth):
    same_value(bs.fisher_information(model, *parameters), truth)


@pytest.mark.parametrize(
    ("model", "parameters", "truth", "proper"),
    [
        (bs.Binomial(x, n, p), [p], 1 / (pi * sqrt(p * (1 - p))), True),
        (bs.Binomial(x, n, sin(t) ** 2), [(t, 0, pi / 2)], 2 / pi, True),
        (bs.Binomial(x, n, 1 / (1 + exp(-t))), [t], 1 / (2 * pi * sp.cosh(t / 2)), True),
        (bs.NegativeBinomial(x, a, p), [p], 1 / (p * sqrt(1 - p)), False),
        (bs.Normal(x, m, sd=t), [m, t], 1 / t**2, False),
        (bs.Normal(x, m**2, sd=1), [m], abs(m), False),
    ],
)
def test_jeffreys_priors(same_value, model, parameters, truth, proper):
    prior = bs.jeffreys_prior(model, *parameters)
    assert prior.proper is proper
    same_value(prior, truth)


def test_jeffreys_prior_on_a_simplex():
    prior = bs.jeffreys_prior(bs.Multinomial(CELLS, n, CHANCES), *CHANCES[:2])
    assert (prior.family, prior.parameters) == ("Dirichlet", {"a": [sp.S.Half] * 3})


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (bs.Beta(x, a, b), [a, b]),
        (bs.VonMises(x, m, a), [(m, -pi, pi), a]),
        (bs.Normal(x, sin(t), variance=1 + t**2), [(t, 0, 1)]),
    ],
)
def test_a_prior_whose_mass_has_no_closed_form_is_a_kernel(model, parameters):
    prior = bs.jeffreys_prior(model, *parameters)
    assert " ∝ " in str(prior)
    assert bs.verify(prior, 3 * prior.expr)
