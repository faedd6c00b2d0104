"""Floors, ceilings and remainders in sums, integrals and limits."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats
from sympy import Eq, Mod, Rational, ceiling, exp, floor, frac, oo

import bayes_sym as bs
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.expr import number
from bayes_sym.results.inputs import expression

t, p = sp.symbols("t p")
k = sp.Symbol("k", integer=True)
n = sp.Symbol("n", positive=True, integer=True)
a = sp.Symbol("a", positive=True)
VALUES = {a: Rational(7, 10), p: Rational(3, 5), n: 9}
COUNTS = np.arange(300)


def closed_value(result):
    assert not result.expr.has(sp.Sum, sp.Integral)
    return float(result.expr.subs(VALUES))


@pytest.mark.parametrize(
    ("law", "truth"),
    [
        (bs.Poisson(k, a), stats.poisson(0.7)),
        (bs.Binomial(k, n, p), stats.binom(9, 0.6)),
        (bs.Geometric(k, p), stats.nbinom(1, 0.6)),
        (bs.NegativeBinomial(k, a, p), stats.nbinom(0.7, 0.6)),
    ],
)
def test_even_and_odd_counts(law, truth):
    masses = truth.pmf(COUNTS)
    assert closed_value(bs.probability(Eq(Mod(k, 2), 0), law)) == pytest.approx(masses[::2].sum())
    assert closed_value(bs.expectation(ceiling(k / 2), law)) == pytest.approx(masses @ ((COUNTS + 1) // 2))


@pytest.mark.parametrize("period", [3, 7])
def test_remainders_of_a_count(period):
    mean = bs.expectation(Mod(k + 1, period), bs.Geometric(k, p))
    assert closed_value(mean) == pytest.approx(stats.nbinom(1, 0.6).pmf(COUNTS) @ ((COUNTS + 1) % period))


@pytest.mark.parametrize(("shape", "shift", "power"), [(1, 0, 1), (1, Rational(1, 2), 2), (2, 0, 1), (3, 1, 2)])
def test_rounded_lifetimes(shape, shift, power):
    masses = np.diff(stats.gamma(shape, scale=1 / 0.7).cdf(np.arange(301) - float(shift)))
    moment = bs.expectation(floor(t + shift) ** power, bs.Gamma(t, shape, rate=a))
    assert closed_value(moment) == pytest.approx(masses @ COUNTS**power)


def test_a_fractional_part():
    chance = bs.probability(frac(t) < Rational(1, 2), bs.Exponential(t, rate=a))
    assert closed_value(chance) == pytest.approx(1 / (1 + np.exp(-0.35)))


@pytest.mark.parametrize(
    ("body", "side", "value"),
    [(floor(t), -1, 1), (floor(t), 1, 2), (ceiling(t), 1, 3), (floor(3 - t**2), 1, -2), (floor(t / 3), -1, 0)],
)
def test_a_limit_at_a_step(body, side, value):
    [variable] = (read := expression(body, "the body")).free
    assert limit(read, variable, Place(number(2), side)) is number(value)


def test_a_fractional_part_has_no_limit():
    [variable] = (read := expression(t - floor(t), "the body")).free
    with pytest.raises(UnknownOrderError):
        limit(read, variable, Place(None, -1))


def test_a_ripple_does_not_change_a_tail():
    assert bs.density(exp(-2 * frac(t)) / t, (t, 1, oo)).proper is False
    assert not bs.density(frac(t) / t**2, (t, 1, oo)).is_kernel  # its mass is 1 - Euler's constant
