"""Closed forms against mpmath, and the promises that `evaluate` and `sign` make."""

from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest
import sympy as sp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate, evaluation, sign


@pytest.mark.parametrize(
    ("text", "truth", "values"),
    [
        ("betainc_regularized(a, a, x, 1)", "betainc(a, a, 0, 1-x, True)", {"a": 50, "x": "0.9"}),
        ("1-betainc_regularized(a, 1, 0, x)", "-expm1(a*log(x))", {"a": 50, "x": "1-10**-40"}),
        ("1-betainc_regularized(1, b, 0, x)", "(1-x)**b", {"b": 10**7, "x": "0.9"}),
        ("betainc_regularized(a, a, 0, x)", "0.5", {"a": 10**7, "x": "0.5"}),
        ("betainc(a, b, 0, x)", "betainc(a, b, 0, x)", {"a": 2, "b": "-1.5", "x": "0.5"}),
        ("lowergamma(a, x)", "gammainc(a, 0, x)", {"a": 200, "x": "0.5"}),
        ("lowergamma(a, x)", "x**a*exp(-x)/a*hyp1f1(1, a+1, x)", {"a": 10**7, "x": 7 * 10**6}),
        ("1-uppergamma(a, x)/gamma(a)", "x**a*exp(-x)/gamma(a+1)*hyp1f1(1, a+1, x)", {"a": 10**6, "x": 10**5}),
        ("(lowergamma(a, x)+2*uppergamma(a, x)-gamma(a))/uppergamma(a, x)", "1", {"a": 10**7, "x": 10**7 - 5}),
        ("uppergamma(a, x)", "gammainc(a, x)", {"a": -2, "x": 3}),
        ("gamma(a)/gamma(a+1/2)", "gamma(a)/gamma(a+0.5)", {"a": 10**15}),
        ("1/gamma(a)", "0", {"a": -3}),
        ("1-erf(x)", "erfc(x)", {"x": 1000}),
        ("a/2+a*erf(x)/2", "a*erfc(-x)/2", {"a": 3, "x": -1000}),
        ("1-tanh(x)", "2/(exp(2*x)+1)", {"x": 1000}),
        ("log(1+exp(x))", "exp(x)", {"x": -(10**7)}),
        ("log(1+exp(x))-x", "exp(-x)", {"x": 5000}),
        ("sin(x)**2+cos(x)**2-1", "0", {"x": 3}),
        ("gamma(x+1)-x*gamma(x)", "0", {"x": "10**7+1/3"}),
        ("floor(log(x)/log(10))", "3", {"x": 1000}),
        ("Piecewise((1, Eq(sqrt(x)*sqrt(y), 4)), (2, True))", "1", {"x": 2, "y": 8}),
        ("Piecewise((1/x, Ne(x, 0) & ~(y>1)), (2, True))", "2", {"x": 0, "y": 0}),
        ("Piecewise((Integral(1/t, (t, 0, 1)), x>0), (2, True))", "2", {"x": 0}),
        ("Max(x, y, 1)*Min(x, y)*sign(y-x)*ceiling(x)", "-4*x*y", {"x": "pi", "y": "E"}),
        ("hyperu(a, b, x)", "hyperu(a, b, x)", {"a": "7/3", "b": 2, "x": "0.5"}),
        *(("pcfd(a, x)", "pcfd(a, x)", {"a": a, "x": x}) for a, x in (("2.5", -3), (-3, 1000), (-3, -1000), (-900, 3))),
        ("owens_t(x, a)", "ncdf(x)*ncdf(-x)/2", {"x": 30, "a": 1}),
        ("zeta_derivative(k, a, x)", "zeta(a, x, 12)", {"k": 12, "a": "1.5", "x": 2}),
        ("appellf1(a, 2, 3, 4, x, y)", "appellf1(a, 2, 3, 4, x, y)", {"a": "1.5", "x": "0.5", "y": "-0.25"}),
        *(("hyper([1, 1/2, 2], [3, 9/4], x)", "hyper([1, 0.5, 2], [3, 2.25], x)", {"x": x}) for x in (1, -7, "0.5")),
        ("hyper([a, 1], [2], x)", "((1-x)**(1-a)-1)/(x*(a-1))", {"a": -(10**7), "x": "1/3"}),
        *(("hyper([a], [b], x)", "hyp1f1(a, b, x)", {"a": 1, "b": "1001.5", "x": x}) for x in (750, -750, 3000)),
        ("polylog(a, x)", "polylog(a, x).real", {"a": 3, "x": -50}),
        ("lerchphi(x, a, b)", "lerchphi(x, a, b)", {"x": "0.5", "a": 2, "b": 3}),
        ("LambertW(x, -1)-LambertW(x)", "(lambertw(x, -1)-lambertw(x)).real", {"x": "-0.25"}),
        ("expint(a, x)/Ei(-x)", "expint(a, x)/ei(-x)", {"a": "2.5", "x": 800}),
        ("erfcinv(erfc(x))*erfinv(erf(y))*erfi(y)", "x*y*erfi(y)", {"x": 30, "y": 2}),
        ("besseli(a, x)*besselk(a, x)*besselj(a, x)", "besseli(a, x)*besselk(a, x)*besselj(a, x)", {"a": 3, "x": 800}),
        ("im(polygamma(0, x+I))*re(exp(x*I))", "digamma(x+1j).imag*cos(x)", {"x": 2}),
        *(("binomial(a, b)", "binomial(a, b)", {"a": a, "b": b}) for a, b in ((-3, 101), (50, 100), (10**7, 10**6))),
        ("rf(a, b)*beta(b, b)*loggamma(b)", "rf(a, b)*beta(b, b)*loggamma(b)", {"a": -100, "b": 50}),
        ("harmonic(a, b)*zeta(b, a)", "(zeta(b)-zeta(b, a+1))*zeta(b, a)", {"a": "10**7+1/2", "b": 2}),
        ("polygamma(k, x)*atan2(k, x)", "polygamma(3, x)*atan2(k, x)", {"k": 3, "x": "-0.5"}),
    ],
)
def test_values(check, text, truth, values):
    check(text, truth, **values)


@pytest.mark.parametrize("digits", [1, 5, 60])
def test_any_number_of_digits(check, digits):
    check("exp(x)*Integral(exp(-t**2), (t, 0, oo))", "exp(x)*sqrt(pi)/2", digits, x="1/3")


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("gamma(x)", -3, "no finite value"),
        ("sin(x)/x", 0, "no finite value"),
        ("Piecewise((1, x>0))", 0, "no finite value"),
        ("log(x)", -1, "not real"),
        ("x+y", 1, "no value was given for y"),
        ("f(x)", 1, "no numerical value"),
        ("1-tanh(x)", 10**7, "cancellation"),
        ("sin(x)**2+cos(x)**2-1+exp(-x)", 10**6, "cancellation"),
    ],
)
def test_failures_say_why(parse, text, value, cause):
    with pytest.raises(NumericalError, match=cause):
        evaluate(parse(text), 15, {parse("x"): value})


def test_a_far_tail_is_not_taken_for_zero(parse, monkeypatch):
    monkeypatch.setattr(evaluation, "MOST_BITS", (512,) * 4)
    with pytest.raises(NumericalError, match="cancellation"):
        evaluate(parse("Integral(exp(-t**2), (t, -100, 100))-sqrt(pi)"), 15)
    assert evaluate(parse("Integral(exp(-t**2), (t, -1, 1))-sqrt(pi)*erf(1)"), 15) is sp.S.Zero


def test_the_time_limit(parse, monkeypatch):
    monkeypatch.setattr(evaluation, "SECONDS", (0,) * 4)
    with pytest.raises(NumericalError, match="time limit"):
        evaluate(parse("Integral(exp(-t**3), (t, 0, oo))"), 15)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("pi-22/7", -1), ("erfc(1000)", 1), ("0", 0), ("sin(1)**2+cos(1)**2-1", None), ("x", None), ("sqrt(-2)", None)],
)
def test_sign(parse, text, expected):
    assert sign(parse(text)) == expected


def test_threads_agree_and_precisions_are_left_alone(parse):
    integral, before = parse("Integral(exp(-t**2), (t, -oo, oo))"), (mpmath.mp.prec, flint.ctx.prec)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda digits: evaluate(integral, digits), range(10, 40, 3)))
    assert (mpmath.mp.prec, flint.ctx.prec) == before
    for digits, value in zip(range(10, 40, 3), found, strict=True):
        assert abs(sp.Float(value, 60) - sp.sqrt(sp.pi).evalf(60)) < 10.0**-digits


@pytest.mark.parametrize(("a", "b", "lo", "hi"), [(0, 2, sp.S.Half, 2), (-1, 3, -2, -1), (-2, 3, 2, 3)])
def test_an_incomplete_beta_with_a_pole_at_zero_outside_its_range(a, b, lo, hi):
    u = sp.Dummy("u")
    expected = sp.integrate(sp.expand(u ** (a - 1) * (1 - u) ** (b - 1)), (u, lo, hi)).evalf(20)
    assert abs(evaluate(sp.betainc(a, b, lo, hi), 15) / expected - 1) < 1e-14


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("uppergamma(a, x) - uppergamma(a, 2*x)", "gammainc(a, 0, 2*x) - gammainc(a, 0, x)"),
        ("uppergamma(a + 1, x) - a*uppergamma(a, x)", "x**a*exp(-x)"),
        ("y*(lowergamma(x, 2*a) - gamma(x)) + gamma(x) - lowergamma(x, a)", "gammainc(x, a) - y*gammainc(x, 2*a)"),
        ("(1 + y)*erf(a) + erf(-a - 1) - y*erf(2*a)", "erfc(a + 1) + y*erfc(2*a) - (1 + y)*erfc(a)"),
        ("betainc(x + 1, a, 0, 0.5)*(a + x) - x*betainc(x, a, 0, 0.5)", "-2**(-a - x)"),
    ],
)
def test_tails_that_cancel_beyond_any_precision(check, text, truth):
    check(text, truth, a="500000.5", x="2.5", y=3)
