"""Tails whose decay hangs on several signs, against Stirling's formula and the comparison test."""

import itertools

import pytest
import sympy as sp
from sympy import exp, factorial, gamma, oo

import bayes_sym as bs

x, t, s, r, c = sp.symbols("x t s r c")
a = sp.Symbol("a", positive=True)
i = sp.Symbol("i", integer=True)
HALF = sp.S.Half


def tail(kernel):
    return bs.density(kernel, (t, 1, oo)).proper


# In each the truth is a lexicographic comparison: the fastest term whose weight is not 0 decides.
CASES = {
    "gamma": (lambda: tail(gamma(t) ** -r * exp(c * t)), lambda r, c, a: (-r, c) < (0, 0)),
    "counts": (lambda: bs.mass(a**i / factorial(i) ** r, (i, 0, oo)).proper, lambda r, c, a: (-r, a) < (0, 1)),
    "tower": (lambda: tail(t ** (r * t) * exp(c * t) / t**a), lambda r, c, a: (r, c, -a) < (0, 0, -1)),
    "gamma tower": (lambda: tail(gamma(t) ** (r * t)), lambda r, c, a: r < 0),
    "exponential of gamma": (lambda: tail(exp(r * gamma(t))), lambda r, c, a: r < 0),
    "ripple": (lambda: tail((2 + sp.sin(t)) * t**r), lambda r, c, a: r < -1),
    "finite end": (
        lambda: bs.density(gamma(1 / t) ** r * exp(c / t) / t, (t, 0, 1)).proper,
        lambda r, c, a: (r, c) < (0, 0),
    ),
    "factorial moment": (
        lambda: bs.expectation(factorial(i) ** r, bs.Poisson(i, a)).conditions,
        lambda r, c, a: (r, a) < (1, 1),
    ),
    "stretched moment": (
        lambda: bs.expectation(exp(r * t**a), bs.Exponential(t, rate=1)).conditions,
        lambda r, c, a: r <= 0 or (a, r) < (1, 1),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_conditions(name, monkeypatch):
    monkeypatch.setattr(bs.settings, "sympy_seconds", 0)
    question, truth = CASES[name]
    condition = sp.sympify(question())
    for point in itertools.product((-2, -HALF, 0, HALF, 1, 2), (-1, 0, 1), (HALF, 1, 2)):
        assert bool(condition.subs(dict(zip((r, c, a), point, strict=True)))) == bool(truth(*point)), point


def test_the_conjugate_prior_of_a_gamma_shape():
    condition = bs.exponential_family(bs.Gamma(x, t, rate=1), t).conjugate_prior().proper
    tilt, weight = sorted(condition.free_symbols, key=str)
    for point in itertools.product((-HALF, 0, 1), (-1, 0, 1)):
        assert bool(condition.subs({weight: point[0], tilt: point[1]})) == bool((-point[0], point[1]) < (0, 0))


def test_a_posterior_that_is_proper_for_some_priors():
    condition = bs.posterior(bs.iid(bs.Gamma(x, t, rate=1), 3), bs.density(gamma(t) ** r, (t, 1, oo))).proper
    assert (condition.subs(r, 2), condition.subs(r, 4)) == (True, False)


def test_a_tail_that_cannot_be_told_is_not_called_proper():
    plane = bs.density(gamma(t) ** r * exp(-s * t - s) / (1 + s + t**3 * s**3), (t, 1, oo), (s, 0, oo))
    for law in (plane, bs.density(sp.log(t) ** (r * sp.log(t)), (t, 3, oo))):
        with pytest.raises(bs.NumericalError, match="could not be decided"):
            _ = law.proper
    assert bs.density(exp(r * s**3 * t**3) / (1 + s**3 + t**4), (s, 0, 1), (t, 0, 1)).proper is True


def test_a_long_beta_probability_with_a_symbolic_shape():
    share, end, shape = *sp.symbols("p y"), sp.Symbol("a", positive=True)
    value = bs.Beta(share, shape, 20).cdf(end).expr.subs({shape: 2, end: sp.Rational(1, 20)})
    assert float(value) == pytest.approx(1 - 0.95**21 - 21 * 0.05 * 0.95**20)
