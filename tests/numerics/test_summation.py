"""Sums against their closed forms, which mpmath computes."""

import pytest

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate


@pytest.mark.parametrize(
    ("term", "limits", "truth", "values"),
    [
        ("k**-a", "1, oo", "zeta(a)", {"a": "1.001"}),
        ("1/k", "1, 10**9", "harmonic(10**9)", {}),
        ("k**2", "1, n", "n*(n+1)*(2*n+1)/6", {"n": 10**9}),
        ("1/(k*log(k)**2)", "2, oo", "mpf('2.109742801236891974479257197616')", {}),
        *(("k*x**k", "0, oo", "x/(1-x)**2", {"x": x}) for x in ("-0.5", "0.01", "0.7", "0.95", "0.999999")),
        *(("k**2*a**k/factorial(k)", "0, oo", "a*(a+1)*exp(a)", {"a": a}) for a in ("0.001", 40, 900, 10**6, 10**12)),
        ("Abs(k-a)*a**k/factorial(k)", "0, oo", "2*a**(a+1)/factorial(a)", {"a": 10**6}),
        *(
            ("k*binomial(n, k)*x**k*(1-x)**(n-k)", "0, n", "n*x", {"n": n, "x": x})
            for n, x in ((10**9, "0.3"), (10**7, "10**-7"), (10**7, "1-10**-6"), (1500, "0.5"), (5000, 0), (5000, 1))
        ),
        ("binomial(n, k)", "0, oo", "2**n", {"n": 2000}),
        ("binomial(k+a-1, k)*x**k", "0, oo", "(1-x)**-a", {"a": "0.01", "x": "0.9999"}),
        ("gamma(k+1/2)/gamma(k+a)", "0, oo", "gamma(0.5)/gamma(a-1)/(a-1.5)", {"a": "1.55"}),
        ("exp(-3*(k-10**6)**2)", "-oo, oo", "jtheta(3, 0, exp(-3))", {}),
        ("1/(1+k**2)", "-oo, oo", "pi*coth(pi)", {}),
        ("harmonic(k)/k**2", "1, oo", "2*zeta(3)", {}),
        ("Piecewise((1, Eq(k, 5000)), (0, True)) + 1/k**2", "1, oo", "1+zeta(2)", {}),
        ("(-1)**k/k", "1, oo", "-log(2)", {}),
        ("(-30)**k/factorial(k)", "0, oo", "exp(-30)", {}),
        ("floor(k/2)/k**4", "1, oo", "zeta(3)/2-pi**4/192", {}),
        ("cos(k)/2**k", "0, oo", "(4-2*cos(1))/(5-4*cos(1))", {}),
        ("k", "1, x", "6", {"x": "3.9"}),
        ("k", "3, x", "0", {"x": 1}),
    ],
)
def test_sums(check, term, limits, truth, values):
    check(f"Sum({term}, (k, {limits}))", truth, **values)


def test_nested_sums(check):
    check("Sum(k/2**n, (k, 0, n), (n, 0, oo))", "4")
    check("Sum(1/(n+k)**3, (k, 1, oo), (n, 1, oo))", "zeta(2)-zeta(3)", 12)


@pytest.mark.parametrize("term", ["1/k", "(-1)**k", "1/((k+1)*log(k+1))", "1/(k-5000)**2", "1.001**k/k**50"])
def test_divergence_gives_no_number(parse, term):
    with pytest.raises(NumericalError):
        evaluate(parse(f"Sum({term}, (k, 1, oo))"), 10)


@pytest.mark.parametrize("digits", [3, 15, 30])
def test_ratios_of_gamma_functions(check, digits):
    check("Sum(gamma(k + 1)*gamma(n - k + 1)/gamma(n + 1), (n, 4, oo))", "one/2", digits, k=3)
    check("Sum(1/binomial(n, 3), (n, 4, oo))", "one/2", digits)


def test_gamma_functions_of_falling_arguments(check):
    check("Sum(Abs(binomial(a, n)), (n, 0, oo))", "2", a="1/2")
    check("Sum(Abs(binomial(a, n)), (n, 0, oo))", "32", a=5)
    check("Sum(1/(gamma(3/2 - n)*gamma(n + 1))**2, (n, 0, oo))", "16/pi**2")
