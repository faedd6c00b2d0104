"""Laplace's approximation and Gauss-Hermite quadrature."""

import math

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs

t, u, x = sp.symbols("t u x")
a, b, n = sp.symbols("a b n", positive=True)
R, oo = sp.Rational, sp.oo
CAUCHY_MEAN = 1.75161400407514002  # of t given x = 5/2, with x ~ N(t, 1) and a standard Cauchy prior


@pytest.fixture(scope="module")
def posterior():
    return bs.posterior(bs.Normal(x, t, sd=1), bs.Cauchy(t, location=0, scale=1), data=2.5)


def textbook_expansion(g, h, top):
    g0, g1, g2 = (sp.diff(g, t, k).subs(t, top) for k in range(3))
    h0, _, h2, h3, h4 = (sp.diff(h, t, k).subs(t, top) for k in range(5))
    v = 1 / h2
    correction = v * g2 - v**2 * g1 * h3 + 5 * g0 * h3**2 * v**3 / 12 - g0 * h4 * v**2 / 4
    return sp.sqrt(2 * sp.pi * v / n) * sp.exp(-n * h0) * (g0 + correction / (2 * n))


def test_the_second_order_formula_for_an_integral_and_a_ratio():
    g, h = sp.exp(t) / (1 + t), 3 * t - 2 * sp.log(t)
    law = bs.density(sp.exp(-n * h), (t, 0, oo))
    above, below = (textbook_expansion(f, h, R(2, 3)) for f in (g, sp.S.One))
    integral, ratio = (bs.laplace_approximation(g, law, order=2, normalised=flag) for flag in (False, True))
    for found, truth in ((integral, above), (ratio, above / below)):
        assert found.closed_form
        assert abs((found.expr / truth).subs(n, 7).n(30) - 1) < 1e-25


def test_stirlings_series_and_its_next_term():
    found = bs.laplace_approximation(1, bs.density(t**n * sp.exp(-t), (t, 0, oo)), order=3, normalised=False)
    leading = sp.sqrt(2 * sp.pi * n) * (n / sp.E) ** n
    assert sp.simplify(found.expr / leading - (1 + 1 / (12 * n) + 1 / (288 * n**2))) == 0
    assert float((found.error / leading).subs(n, 5)) == pytest.approx(139 / 51840 / 125)
    assert found.subs({n: 5}).error == pytest.approx(abs(120 - float(found.expr.subs(n, 5))), rel=1e-6)


def test_a_symbolic_approximation_needs_a_mode_inside():
    found = bs.laplace_approximation(t, bs.Beta(t, a, b))
    assert sp.simplify(found.expr - (a - 1) / (a + b - 2)) == 0
    assert found.conditions.subs({a: 2, b: R(1, 2)}) is sp.false
    with pytest.raises(bs.UndefinedError, match="at an end"):
        found.evalf(subs={a: 0.5, b: 3})


def test_the_fully_exponential_form():
    found = bs.laplace_approximation(t, bs.Gamma(t, a, rate=b), fully_exponential=True)
    assert float(found.evalf(subs={a: 10, b: 2})) == pytest.approx(5 * (10 / 9) ** 9.5 / math.e)


def test_numeric_modes(posterior):
    top = max(root.real for root in np.roots([1, -2.5, 3, -2.5]) if abs(root.imag) < 1e-9)
    h = (t - R(5, 2)) ** 2 / 2 + sp.log(1 + t**2)
    second = (textbook_expansion(t, h, top) / textbook_expansion(sp.S.One, h, top)).subs(n, 1)
    for order, truth in ((1, top), (2, float(second))):
        found = bs.laplace_approximation(t, posterior, order=order)
        assert found.value == pytest.approx(truth, rel=1e-12)
        assert found.error == pytest.approx(abs(truth - CAUCHY_MEAN))


def test_two_variables():
    law = bs.density(sp.exp(-n * (t**2 + t * u + u**2)), (t, -oo, oo), (u, -oo, oo))
    assert bs.laplace_approximation(t * u, law, order=2).expr == -1 / (3 * n)
    assert bs.gauss_hermite(t * u, law, nodes=2, subs={n: 2}).value == pytest.approx(-1 / 6)
    joint = bs.Gamma(t, n, rate=1) * bs.Normal(u, t, precision=t)
    errors = [
        abs(bs.laplace_approximation(u**2, joint, order=2, subs={n: k}).value / (k * k + k) - 1) for k in (50, 500)
    ]
    assert errors[1] < errors[0] / 80


@pytest.mark.parametrize("law", [bs.Laplace(t, 0, 1), bs.density(sp.exp(-(t**4)), (t, -oo, oo)), bs.Uniform(t, 0, 1)])
def test_a_peak_that_is_not_round_is_refused(law):
    with pytest.raises(bs.UndefinedError):
        bs.laplace_approximation(t**2, law)


def test_gauss_hermite_is_exact_for_polynomials_up_to_its_degree():
    law = bs.Normal(t, 1000, sd=0.01)
    assert bs.gauss_hermite((t - 1000) ** 4, law, nodes=3).value == pytest.approx(3e-8, rel=1e-8)
    beyond = bs.gauss_hermite((t - 1000) ** 6, law, nodes=3)
    assert (beyond.value, beyond.error) == pytest.approx((9e-12, 6e-12), rel=1e-8, abs=0)


def test_gauss_hermite_converges_and_knows_its_error(posterior):
    found = [bs.gauss_hermite(t, posterior, nodes=nodes) for nodes in (5, 20, 150)]
    assert all(abs(each.value - CAUCHY_MEAN) <= each.error for each in found)
    assert found[0].error > found[1].error > 1e-9 > found[2].error
    assert bs.gauss_hermite(1, bs.density(t**5 * sp.exp(-t), (t, 0, oo)), normalised=False).value == pytest.approx(120)


def test_the_error_is_infinite_where_there_is_no_expectation():
    assert bs.gauss_hermite(t, bs.Cauchy(t, location=0, scale=1)).error == math.inf
