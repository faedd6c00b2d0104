"""Random integrals and sums with parameters of either sign, against quadrature of their definitions."""

import pytest
import sympy as sp
from sympy import Abs, atan, binomial, cos, erf, erfc, exp, factorial, gamma, log, oo, sin, sqrt

import bayes_sym as bs
from bayes_sym import numerics
from bayes_sym.algebra.facts import NO_FACTS
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.numerics.precision import Divergent, time_limit

t, u, m = sp.symbols("t u m", real=True)
a, b = sp.symbols("a b", positive=True)
k, n = sp.Symbol("k", integer=True), sp.Symbol("n", integer=True, nonnegative=True)
R = sp.Rational

ON_THE_LINE = [t, t**2, t - m, exp(m * t), exp(-a * t**2), exp(-((t - m) ** 2)), exp(-a * Abs(t - m)), Abs(t) ** m]
ON_THE_LINE += [1 / (a + t**2), (1 + t**2) ** -a, 1 / (1 + exp(-t)), erf(m * t), sp.Max(t, m), exp(-exp(t)), atan(t)]
ON_THE_HALF_LINE = [t**m, t ** (a - 1), 1 / t, sqrt(t), exp(-b * t), exp(-t), exp(-a / t), (b + t) ** m, 1 / (a + t)]
ON_THE_HALF_LINE += [log(t), log(1 + t), 1 - exp(-a * t), exp(-(t**a)), erfc(sqrt(t)), 1 / (t - m), log(t) ** 2]
ON_THE_UNIT = [(1 - t) ** (b - 1), (1 - t) ** m, log(1 - t), 1 - t**a, 1 / (1 - t), cos(m * t), sin(sp.pi * t)]
RANGES = [
    *[((-oo, oo), ON_THE_LINE)] * 2,
    *[(ends, ON_THE_LINE) for ends in ((m, oo), (-oo, m), (-1, a))],
    *[(ends, ON_THE_HALF_LINE * 2 + ON_THE_LINE) for ends in ((0, oo), (0, oo), (0, oo), (a, oo), (0, b), (1, 1 + a))],
    *[(ends, ON_THE_UNIT * 3 + ON_THE_HALF_LINE) for ends in ((0, 1), (0, 1), (0, R(1, 2)), (R(1, 3), 1))],
]
TERMS = [k, k**2, k - m, a**k, m**k, 2**-k, 1 / factorial(k), 1 / (k + a), 1 / (k + 1), (k + 1) ** m, Abs(k - m)]
TERMS += [gamma(k + a) / factorial(k), 1 / gamma(k + b), exp(-b * k), sp.Min(k, 2), 1 / ((k + 1) * (k + 2))]
FINITE_TERMS = [binomial(n, k), binomial(n, k), gamma(n - k + b) / factorial(n - k), n - k, 1 / (n - k + 1)]
JOINT = [t, u, t * u, t - u, Abs(t - u), exp(-a * t), exp(-b * u), exp(-t * u), t**m, u ** (a - 1), sp.Max(t, u)]
JOINT += [exp(-t - u), exp(-t - u), 1 / (t + u), sp.Heaviside(t + u - a)]
REGIONS = [((0, 1), (0, 1)), ((0, u), (0, 1)), ((0, 1 - u), (0, 1)), ((0, u), (0, oo)), ((u, oo), (0, b))]


def product(dice, factors):
    return sp.Mul(*dice.sample(factors, dice.choice((2, 2, 3))))


def point(dice):
    """Whole values and coincidences are common, because generic formulas fail there."""
    q = dice.choice((1, 1, 2, 3))
    values = {a: R(dice.randint(1, 3 * q), q), b: R(dice.randint(1, 3 * q), q), m: R(dice.randint(-3 * q, 3 * q), q)}
    return {**values, n: sp.S(dice.randint(0, 6))}


def number(expr, at):
    """The value, `Divergent`, or None if numerics cannot tell."""
    try:
        with time_limit(0.5):
            return float(numerics.evaluate(expr, 9, at))
    except bs.NumericalError as error:
        return Divergent if isinstance(error, Divergent) else None


def check(total, dice):
    points = [point(dice) for _ in range(3)]
    try:
        result = bs.Result([from_sympy(total)], NO_FACTS).derived()
    except bs.UndefinedError as error:
        found = [at for at in points if isinstance(number(total, at), float) and number(total, at)]
        assert all(at[m].q == 1 for at in found), f"{total} at {found}: {error}"  # noqa: PT017
        return
    for at in points if result.closed_form else ():
        if (truth := number(total, at)) is None:
            continue
        if result.conditions.subs(at):
            assert truth is not Divergent, f"{total} diverges at {at}, and is not {result}"
            found = number(result.expr, at)
            found = complex(result.expr.subs(at).evalf(20)) if found is None else found
            assert found == pytest.approx(truth, rel=1e-7), f"{total} at {at} is not {result}"
        elif truth is Divergent:
            with pytest.raises(bs.BayesSymError):
                result.evalf(9, subs=at)
        elif truth:  # an odd integrand counts as 0 even if it diverges
            assert float(result.evalf(9, subs=at)) == pytest.approx(truth, rel=1e-7), f"{total} at {at}"


def integral(dice):
    ends, factors = dice.choice(RANGES)
    return sp.Integral(product(dice, factors), (t, *ends))


def series(dice):
    ends = dice.choice([(0, oo), (0, oo), (1, oo), (n, oo), (0, n), (0, n), (1, n + 1)])
    return sp.Sum(product(dice, TERMS + FINITE_TERMS * 2 * (ends == (0, n))), (k, *ends))


def double_integral(dice):
    inner, outer = dice.choice(REGIONS)
    return sp.Integral(product(dice, JOINT), (t, *inner), (u, *outer))


@pytest.mark.parametrize("make", [integral, series, double_integral])
def test_a_formula_is_right_where_its_conditions_hold(dice, make):
    for _ in range(4 if make is integral else 1):
        check(make(dice), dice)
