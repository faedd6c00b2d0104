"""Integrals against their closed forms, which mpmath computes."""

import random

import mpmath
import pytest
import sympy as sp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.special import Root

# An integrand, its limits, its closed form, and for each parameter the range of its decimal exponent.
FAMILIES = [
    ("t**(a-1)*(1-t)**(b-1)", "0, 1", "beta(a, b)", {"a": (-4, 8), "b": (-4, 8)}),
    ("t**(a-1)*exp(-b*t)", "0, oo", "gamma(a)/b**a", {"a": (-4, 9), "b": (-30, 30)}),
    ("t**(-a-1)*exp(-b/t)", "0, oo", "gamma(a)/b**a", {"a": (-3, 7), "b": (-30, 30)}),
    ("t**(a-1)/(1+t/x)**(a+b)", "0, oo", "beta(a, b)*x**a", {"a": (-3, 6), "b": (-3, 6), "x": (-20, 20)}),
    ("exp(t)**a/(1+exp(t))**(a+b)", "-oo, oo", "beta(a, b)", {"a": (-3, 6), "b": (-3, 6)}),
    ("exp(a*t-b*exp(t))", "-oo, oo", "gamma(a)/b**a", {"a": (-3, 7), "b": (-20, 20)}),
    ("exp(-a*t**2+b*t)", "-oo, oo", "sqrt(pi/a)*exp(b*b/4/a)", {"a": (-8, 12), "b": (-6, 6)}),
    ("exp(-((t-x)/a)**2)", "y, oo", "a*sqrt(pi)/2*erfc((y-x)/a)", {"a": (-3, 5), "x": (-3, 6), "y": (-3, 6)}),
    ("exp(-((log(t)-x)/a)**2)", "0, oo", "a*sqrt(pi)*exp(x+a*a/4)", {"a": (-7, 2), "x": (-2, 3)}),
    ("(1+((t+x)/b)**2)**(-a-1/2)", "-oo, oo", "b*beta(a, 0.5)", {"a": (-2, 7), "b": (-9, 9), "x": (-3, 12)}),
    ("1/((a**2+t**2)*(b**2+(t-x)**2))", "-oo, oo", "pi*(a+b)/(a*b*((a+b)**2+x*x))", dict.fromkeys("abx", (-9, 9))),
    ("Abs(t-x)**(a-1)*exp(-Abs(t-x)/b)", "-oo, oo", "2*gamma(a)*b**a", {"a": (-3, 5), "b": (-9, 9), "x": (-5, 9)}),
    ("exp(-(t/b)**a)", "0, oo", "b*gamma(1+1/a)", {"a": (-2, 4), "b": (-20, 20)}),
    ("exp(-a*t-b/t)/sqrt(t)", "0, oo", "sqrt(pi/a)*exp(-2*sqrt(a*b))", {"a": (-15, 15), "b": (-15, 15)}),
    ("exp(a*cos(t-x))", "-pi, pi", "2*pi*besseli(0, a)", {"a": (-2, 9), "x": (-2, 1)}),
    (
        "exp(-t/a)/a + y*t**x*exp(-t/b)/b**(x+1)/gamma(x+1)",
        "0, oo",
        "1+y",
        {"a": (-30, 30), "b": (-30, 30), "x": (-1, 6), "y": (-15, 3)},
    ),
    (
        "1/(1+t**2) + y*(t-x)**2*exp(-((t-x)/a)**2)/a**3",
        "-oo, oo",
        "pi+y*sqrt(pi)/2",
        {"a": (-12, 12), "x": (-5, 9), "y": (-15, 3)},
    ),
    ("exp(-t**2)*(1+erf(a*t-x))", "-oo, oo", "sqrt(pi)*erfc(x/sqrt(1+a*a))", {"a": (-3, 6), "x": (-2, 5)}),
    ("Max(t-x, 0)*exp(-t/a)", "0, oo", "a*a*exp(-x/a)", {"a": (-6, 9), "x": (-9, 6)}),
    ("t**(a-1)*log(t)**2", "0, 1", "2/a**3", {"a": (-4, 8)}),
    ("1/(t*log(t)**(1+a))", "2, oo", "log(2)**-a/a", {"a": (0, 2)}),
    ("1/(1+exp((t-x)/a))", "0, oo", "a*log1p(exp(x/a))", {"a": (-9, 9), "x": (-9, 9)}),
]


def draw(generator, lo, hi):
    return f"{generator.randint(101, 999)}*10**({generator.randint(lo, hi - 1) - 2})"


@pytest.mark.parametrize(("integrand", "limits", "truth", "ranges"), FAMILIES, ids=[f[0] for f in FAMILIES])
def test_families_at_extreme_parameters(check, integrand, limits, truth, ranges):
    generator = random.Random(integrand)
    for _ in range(12):
        values = {name: draw(generator, *exponents) for name, exponents in ranges.items()}
        check(f"Integral({integrand}, (t, {limits}))", truth, **values)


@pytest.mark.parametrize(
    ("integrand", "limits", "truth"),
    [
        ("(1-t**2)**-0.99", "-1, 1", "beta(0.5, one/100)"),
        ("sin(t)**-0.9", "0, pi", "beta(0.5, one/20)"),
        ("Abs(t**2-2)**-0.5", "0, 2", "pi/2+acosh(sqrt(2))"),
        ("Abs(exp(t)-2)**-0.9*exp(t)", "0, log(3)", "20"),
        ("(-log(t))**-0.95", "0, 1", "gamma(one/20)"),
        ("t**-1.0001", "1, oo", "10000"),
        ("1/(t**2-2000*t+10**6+1/10**12)", "-oo, oo", "pi*10**6"),
        ("exp(10000*cos(t-1))", "0, 20*pi", "20*pi*besseli(0, 10000)"),
        ("exp(-t**2)*cos(20*t)", "-oo, oo", "sqrt(pi)*exp(-100)"),
        ("exp(-t)*Abs(sin(t))", "0, oo", "coth(pi/2)/2"),
        ("floor(t)*exp(-t)", "0, oo", "1/(e-1)"),
        ("t*exp(-(t-1/10**60)**2)", "-oo, oo", "sqrt(pi)/10**60"),
        ("Abs(t-1/10**670)*exp(-t**2)", "-oo, oo", "1"),
        ("exp(-t**2/10**2000)", "-oo, oo", "sqrt(pi)*10**1000"),
        ("exp(-t)+exp(-t/10**60)/10**60", "0, oo", "2"),
        ("Max(t, t**2, 1/2)", "0, 2", "one*71/24"),
        ("Piecewise((1, (t>5) & (t<5+1/10**20)), (0, True))", "-oo, oo", "one/10**20"),
        (
            "Piecewise((1, 1000*log(t/1000)-t > -1000.001), (0, True))",
            "0, oo",
            "1000*(lambertw(-exp(-1-one/10**6))-lambertw(-exp(-1-one/10**6), -1)).real",
        ),
        ("(1-exp(-t))/t**1.5", "0, oo", "2*sqrt(pi)"),
        ("besseli(0, t)*exp(-t*1.0001)", "0, oo", "1/sqrt((1+one/10**4)**2-1)"),
        ("gamma(t+1)/gamma(t+3)", "0, oo", "log(2)"),
        ("exp(-t)", "oo, 0", "-1"),
        ("t*exp(-t**2)/(1+t**4)", "-oo, oo", "0"),
        ("sign(t-1/10**9)*(exp(-(t-9)**2)+exp(-(t+9)**2))", "-oo, oo", "sqrt(pi)*(erf(9-one/10**9)-erf(9+one/10**9))"),
        ("(t-3)*t**2*exp(-t)", "0, oo", "0"),
        ("Piecewise((1, t>10), (0, True))", "0, 1", "0"),
    ],
)
def test_awkward_integrands(check, integrand, limits, truth):
    check(f"Integral({integrand}, (t, {limits}))", truth)


@pytest.mark.parametrize(
    ("integral", "truth", "digits"),
    [
        ("Integral(Abs(x-y), (x, 0, 1), (y, -1, 2))", "one*7/3", 23),
        ("Integral(1, (x, Max(0, y-1), Min(1, y)), (y, 0, 2))", "1", 23),
        ("Integral(exp(-(x-1000)**2*10**4-(y-x)**2), (x, -oo, oo), (y, -oo, oo))", "pi/100", 12),
        (
            "Integral(x**-0.9/sqrt(y)*(1-x-y)**-0.75, (x, 0, 1-y), (y, 0, 1))",
            "beta(one/10, 0.25)*beta(0.5, one*7/20)",
            12,
        ),
        ("Integral(y**-0.75*exp(-y*(1+x**2))*sqrt(y), (x, -oo, oo), (y, 0, oo))", "sqrt(pi)*gamma(0.25)", 12),
        ("Integral(Piecewise((1, x**2+y**2<1), (0, True)), (x, -2, 2), (y, -2, 2))", "pi", 15),
        ("Integral(log(Integral(t**x, (t, 0, 1))), (x, 0, 1))", "1-2*log(2)", 20),
        ("Integral(x*y*exp(-x**2-y**2-x**2*y**2), (x, -oo, oo), (y, -oo, oo))", "0", 12),
        ("Sum(k*Integral(t**k*exp(-2*t)/factorial(k), (t, 0, oo)), (k, 0, oo))", "1", 15),
        ("Integral(1/(1+x+y+z)**3, (z, 0, 1-x-y), (y, 0, 1-x), (x, 0, 1))", "log(2)/2-one*5/16", 8),
    ],
)
def test_nested(check, integral, truth, digits):
    check(integral, truth, digits)


def test_a_product_of_many_factors(check):
    """The factors make a Gamma ratio, whose integral is known."""
    count, t = 300, sp.Symbol("t")
    integrand = sp.Mul(*(1 / (t**2 + (k + sp.S.Half) ** 2) for k in range(count)))
    found = evaluate(sp.Integral(integrand, (t, -sp.oo, sp.oo)), 23)
    truth = sp.pi**2 / (2 * count - 1) * 2 * count / sp.factorial(count) / sp.factorial(count - 1) / sp.pi
    assert abs(found / truth.evalf(30) - 1) < 1e-22


@pytest.mark.parametrize(
    "integral",
    [
        "Integral(1/t, (t, 0, 1))",
        "Integral(1/t, (t, -1, 2))",
        "Integral(t/(1+t**2), (t, -oo, oo))",
        "Integral(1/(t*log(t)), (t, 2, oo))",
        "Integral(exp(-(t-100)**2)/t, (t, -oo, oo))",
        "Integral(exp(-(t-50)**2)/(exp(t)-3)**2, (t, -oo, oo))",
        "Integral(exp(t/10**6)*(1+t**2)**-500, (t, -oo, oo))",
        "Integral(exp(-t)+1/(1+t)/10**80, (t, 0, oo))",
        "Integral(sin(t), (t, 0, oo))",
        "Integral(tan(t), (t, 0, 2))",
        "Integral(exp(-(x-y)**2), (x, -oo, oo), (y, -oo, oo))",
        "Integral(exp(-(y-20)**2-x*y), (x, 0, oo), (y, 0, oo))",
        "Integral(exp(-y**2-x**2*(1-y**2/10**4)), (x, -oo, oo), (y, -oo, oo))",
    ],
)
def test_divergence_gives_no_number(parse, integral):
    with pytest.raises(NumericalError, match="diverges"):
        evaluate(parse(integral), 10)


def test_four_dimensions_name_the_samplers(parse):
    with pytest.raises(NumericalError, match="monte_carlo, importance_sampling or metropolis"):
        evaluate(parse("Integral(exp(x*y*z*t), (x, 0, 1), (y, 0, 1), (z, 0, 1), (t, 0, 1))"), 5)


@pytest.mark.parametrize("digits", [5, 15])
@pytest.mark.parametrize("far", [10**3, 10**6, 10**9])
def test_a_limit_or_a_jump_at_a_root_far_from_the_origin(far, digits):
    t, x = sp.symbols("t x")
    edge, bell = Root(t + sp.atan(t) - far, (t, 0, sp.oo)), sp.exp(-((x - far + 1) ** 2))
    cut = sp.Piecewise((bell, x > edge), (0, True), evaluate=False)
    with mpmath.workdps(50):
        start = mpmath.findroot(lambda u: u + mpmath.atan(u) - far, far)
        truth = mpmath.sqrt(mpmath.pi) / 2 * (mpmath.erf(2) - mpmath.erf(start - far + 1))
        for integral in (sp.Integral(bell, (x, edge, far + 1)), sp.Integral(cut, (x, far - 5, far + 1))):
            assert abs(mpmath.mpf(evaluate(integral, digits)) / truth - 1) < 10 ** (1 - digits) / 2


def test_a_branch_that_is_not_real_beyond_its_kink():
    u, room = sp.Symbol("u"), 1 - sp.Rational(1, 10**6)
    body = sp.Piecewise((0, u**2 > room), ((1 - sp.exp(-sp.sqrt(room - u**2))) * sp.exp(-u), True))
    right = mpmath.quad(
        lambda v: (1 - mpmath.exp(-mpmath.sqrt(abs(float(room) - v * v)))) * mpmath.exp(-v), [0, float(room) ** 0.5]
    )
    assert float(evaluate(sp.Integral(body, (u, 0, sp.oo)), 10)) == pytest.approx(float(right))
