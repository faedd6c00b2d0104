"""Roots and minimisers against answers that are known in closed form."""

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.special import ArgMin

POISSON = "exp(-3)*3**k/factorial(k)"


@pytest.mark.parametrize(
    ("g", "limits", "truth"),
    [
        ("t**3-2", "-oo, oo", "cbrt(2)"),
        ("t**3+10**90", "-oo, oo", "-10**30"),
        ("t**3", "-oo, oo", "0"),
        ("t+1", "0, oo", "0"),
        ("t-3", "0, 1", "1"),
        ("t-1/3", "1/3, 1", "one/3"),
        ("log(t)+5000", "0, 1", "exp(-5000)"),
        ("Sum(Piecewise((1, k<=t), (0, True))*binomial(5, k)/32, (k, 0, 5))-1/2", "-oo, oo", "2"),
        (f"Sum(Piecewise((1, k<t), (0, True))*{POISSON}, (k, 0, oo))-0.01", "-oo, oo", "0"),
        (f"Sum(sign(t-sqrt(k))*{POISSON}, (k, 0, oo))", "0, oo", "sqrt(3)"),
        ("Integral(sign(t-x)*exp(-(x-3)**4), (x, -oo, oo))", "-oo, oo", "3"),
        ("Integral(Piecewise((-19, x>t), (1, True))*exp(-x), (x, 0, oo))", "-oo, oo", "log(20)"),
        ("Integral(exp(-x), (x, 0, t))-1+10**-40", "0, oo", "40*log(10)"),
        ("Integral(x**-0.999/1000, (x, 0, t))-1/2", "0, 1", "one/2**1000"),
    ],
)
def test_roots(check, g, limits, truth):
    check(f"Root({g}, (t, {limits}))", truth)


def test_an_integer_jump_is_exact(check):
    """The median of a Poisson law with an integer mean is that mean."""
    check("Root(Sum(exp(-a)*a**k/factorial(k), (k, 0, t))-1/2, (t, 0, oo)) - a", "0", a=10**6)


def test_a_root_inside_an_integral(check):
    check("Integral(Root(t**3-x, (t, 0, oo)), (x, 0, 1))", "0.75")


@pytest.mark.parametrize(
    ("objective", "limits", "truth"),
    [
        ("t**2", "-oo, oo", "0"),
        ("Abs(t)+t/2", "-oo, oo", "0"),
        ("(t-pi)**4", "-oo, oo", "pi"),
        ("Abs(t-pi)+t**2/100", "-oo, oo", "pi"),
        ("t", "2, 5", "2"),
        ("10**20*t-log(t)", "0, oo", "one/10**20"),
        ("-t**3000*(1-t)**7000", "0, 1", "one*3/10"),
        ("-exp(-t**2)-1.001*exp(-10**6*(t-500)**2)", "-oo, oo", "500"),
        ("(t**2-1)**2+(t-1)**2/10**15", "-oo, oo", "1"),
        ("cos(t)+(t-9*pi)**2/1000", "0, 100", "9*pi"),
        ("Integral(Piecewise((19*(x-t), x>t), (t-x, True))*exp(-x), (x, 0, oo))", "-oo, oo", "log(20)"),
        ("Integral(-exp(-(x-t)**2)*(exp(-x**2)+2*exp(-(x-40)**2)), (x, -oo, oo))", "-oo, oo", "40"),
        (f"Sum(Abs(t-k)*{POISSON}, (k, 0, oo))", "0, oo", "3"),
    ],
)
def test_minimisers(check, objective, limits, truth):
    check(f"ArgMin({objective}, [(t, {limits})])", truth)


@pytest.mark.parametrize(
    ("argmin", "truth"),
    [
        ("ArgMin(100*(y-x**2)**2+(2-x)**2, [(x, -oo, oo), (y, -oo, oo)], 1)", "4"),
        ("ArgMin((x+1)**2+(y-x-pi)**2, [(x, 0, oo), (y, -oo, oo)], 1)", "pi"),
        ("ArgMin(Abs(x-y)+(x-1)**2+(y-1.5)**2, [(x, -oo, oo), (y, -oo, oo)], 1)", "1.25"),
        ("ArgMin(x**2+(y-1)**2+x*(y-1), [(x, -oo, oo), (y, -oo, oo)], 0)", "0"),
        ("ArgMin((x-1)**2+(y-x-2)**2+(z-y)**2, [(x, -5, 5), (y, -5, 5), (z, -oo, 0)], 1)", "1"),
        ("ArgMin(Integral((y-x+20*Max(0, x-t, t-y))*exp(-t), (t, 0, oo)), [(x, 0, 1), (y, 1, oo)], 1)", "log(20)"),
    ],
)
def test_minimisers_in_several_variables(check, argmin, truth):
    check(argmin, truth, 15)


def test_an_irrational_parameter(check):
    check("ArgMin((t-a)**2+Abs(t), [(t, -oo, oo)])", "a-0.5", a="pi")


@pytest.mark.parametrize(
    ("search", "cause"),
    [
        ("Root(-exp(-t), (t, 0, oo))", "no root"),
        ("ArgMin((t**2-1)**2, [(t, -oo, oo)])", "not unique"),
        ("ArgMin(Abs(t)+Abs(t-1), [(t, -oo, oo)])", "not unique"),
        ("ArgMin((x-y)**2, [(x, -1, 1), (y, -1, 1)])", "not unique"),
        ("ArgMin(1+exp(-t**2), [(t, -oo, oo)])", "no minimum"),
        ("ArgMin(t**3-t, [(t, -oo, oo)])", "no minimum"),
        ("ArgMin(log(t), [(t, 0, 1)])", "no minimum"),
    ],
)
def test_failures_say_why(parse, search, cause):
    with pytest.raises(NumericalError, match=cause):
        evaluate(parse(search), 15)


@pytest.mark.parametrize("size", [300, 3000, 10**5])
def test_quantiles_of_laws_with_a_large_shape(size):
    value = sp.Symbol("value")
    assert float(bs.Poisson(value, size).quantile(0.975).evalf()) == stats.poisson.ppf(0.975, size)
    assert float(bs.Gamma(value, size, rate=100).quantile(0.025).evalf()) == pytest.approx(
        stats.gamma.ppf(0.025, size) / 100
    )


def test_no_minimum_is_given_above_a_value_that_the_scan_saw():
    d = sp.Symbol("d")
    falls_to_a_pole = (1 + (d + 4) ** 2) * sp.exp(1000 / (d + sp.Rational(2, 3)) + (d**2 - 4) ** 2)
    with pytest.raises(bs.NumericalError, match="lower near"):
        evaluate(ArgMin(falls_to_a_pole, [(d, -20, 2)], 0), 9)
