"""NumPy functions against ball arithmetic, which shares no code with their doubles."""

import subprocess
import sys

import mpmath
import numpy as np
import pytest
import sympy as sp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate, vectorise, vectorised

IN_DOUBLES = [
    "gamma(a)/gamma(a+1/2)*x",
    "besseli(1, x)/besseli(0, x)+besselk(3/2, a)/besselk(1/2, a)",
    "exp(a)*erfc(sqrt(a))*log(1+exp(x))",
    "exp(x)/(1+exp(x))**2*cosh(x)*a**2",
    "binomial(a+x, a)/2**(a+x)",
    "beta(a, x)*2**(a+x)",
    "Piecewise((a, (x>3) & (a<50)), (Max(a, x), (x<1) | (a>700)), (Min(a, x)*floor(x), True))",
]
OTHERS = [
    "lowergamma(a, x)/gamma(a)",
    "uppergamma(a, x)/gamma(a)",
    "betainc_regularized(a, x, 0, 1/3)",
    "betainc(a, x, 1/3, 1)",
    "1-erf(x)+sign(a-x)*erfi(1/(1+a))*erfinv(1/(1+x))*erfcinv(exp(-a))",
    "besseli(a, x)*besselk(a, x)",
    "rf(a, x)/factorial(x)/a**x*loggamma(a)*polygamma(1, x)*polygamma(0, a)",
    "exp(1/(1+x)**4)-1-1/(1+x)**4+0*a",
    "hyper([a], [a+1], -x)*hyperu(a, 2, x)*gamma(a)",
    "pcfd(-a/100, x/100)*owens_t(x/100, a)*LambertW(x)*expint(2, x/100)*harmonic(a)",
    "zeta(1+a/100, x)*atan2(a, -x)*sin(a*x)*tanh(a-x)*(-2)**floor(a)",
    "Integral(exp(-a*t)/(x+t), (t, 0, oo))*Root(t**3-a, (t, 0, oo))",
]


def grid():
    generator = np.random.default_rng(0)
    return np.append(10 ** generator.uniform(-2, 2.9, 6), 800)[:, None], np.append(
        10 ** generator.uniform(-2, 2.9, 5), 800
    )


@pytest.mark.parametrize("text", IN_DOUBLES + OTHERS)
def test_values_broadcast_and_are_accurate(parse, text):
    expr, symbols, arrays = parse(text), parse("a, x"), grid()
    exactly = np.vectorize(
        lambda *point: float(evaluate(expr, 17, dict(zip(symbols, point, strict=True)))), otypes=[float]
    )
    with np.errstate(all="ignore"):
        expected = exactly(*arrays)
    np.testing.assert_allclose(vectorise(expr, symbols)(*arrays), expected, rtol=2e-11, atol=1e-320)


@pytest.mark.parametrize("text", IN_DOUBLES)
def test_large_arguments_stay_in_doubles(parse, text, monkeypatch):
    monkeypatch.setattr(vectorised, "_at_point", lambda *_: np.nan)
    assert np.isfinite(vectorise(parse(text), parse("a, x"))(*grid())).all()


def test_scalars_and_constants(parse):
    assert vectorise(sp.pi, [parse("x")])([1, 2]).tolist() == [np.pi, np.pi]
    assert vectorise(parse("x+1"), [parse("x")])(2) == 3
    assert vectorise(parse("Sum(1/2**k, (k, 0, oo))"), [])() == 2


def test_an_undefined_point_is_nan_with_a_warning(parse):
    with pytest.warns(RuntimeWarning, match="no finite value"):
        found = vectorise(parse("1/x"), [parse("x")])([0, 2])
    np.testing.assert_equal(found, [np.nan, 0.5])


def test_a_symbol_without_an_argument(parse):
    with pytest.raises(NumericalError, match="y"):
        vectorise(parse("x+y"), [parse("x")])


def test_numpy_is_not_imported_with_the_layer():
    code = "import sys, bayes_sym.numerics; assert not {'numpy', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def _log_lower_gamma(a, x):
    return a * mpmath.log(x) - x + mpmath.log(mpmath.hyp1f1(1, a + 1, x, maxterms=10**6) / a)


@pytest.mark.parametrize(
    ("text", "truth", "point"),
    [
        ("log(lowergamma(a, x))", _log_lower_gamma, (1.2e7, 1.1984e7)),
        ("besseli(a, x)", mpmath.besseli, (-20.9999999999344, 0.3)),
        ("a*loggamma(x)", lambda a, x: a * mpmath.loggamma(x), (1.0, 0.999999999997)),
        ("a*zeta(x)", lambda a, x: a * mpmath.zeta(x), (1.0, -33.999999999994)),
        ("betainc_regularized(a, 35, 0, x)", lambda a, x: mpmath.betainc(a, 35, 0, x, True), (759, 0.383)),
        ("betainc_regularized(3, a, 0, x)", lambda a, x: mpmath.betainc(3, a, 0, x, True), (1.5e9, 2.25e-9)),
        ("betainc_regularized(a, a, 0, x)", lambda a, x: mpmath.betainc(a, a, 0, x, True), (0.5, 1 - 3e-15)),
        ("polygamma(a, x)", lambda a, x: mpmath.polygamma(int(a), x), (44, 14737229.0)),
    ],
)
def test_where_scipy_loses_digits(parse, text, truth, point):
    with mpmath.workdps(40):
        expected = float(truth(*map(mpmath.mpf, point)))
    assert vectorise(parse(text), parse("[a, x]"))(*point) == pytest.approx(expected, rel=2e-11, abs=0)
