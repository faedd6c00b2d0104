"""The law of a function, against SciPy's families and against averages under the original law."""

import pickle
import random

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, x1, x2, y, z, p, m = sp.symbols("x x1 x2 y z p m")
a, b, c = sp.symbols("a b c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)


def normal(v):
    return bs.Normal(v, 0, sd=1)


def unit(v):
    return bs.Uniform(v, 0, 1)


GAMMAS = bs.Gamma(x1, 2, rate=1) * bs.Gamma(x2, 3, rate=1)
KNOWN = [
    (normal(x), x**2, "ChiSquare", stats.chi2(1)),
    (normal(x), abs(x), None, stats.halfnorm()),
    (normal(x), sp.exp(x), "LogNormal", stats.lognorm(1)),
    (normal(x), 1 - 2 * x, "Normal", stats.norm(1, 2)),
    (bs.Normal(x, 2, sd=1), x**2, None, stats.ncx2(1, 4)),
    (bs.Gamma(x, 3, rate=2), 1 / x, "InverseGamma", stats.invgamma(3, scale=2)),
    (bs.density(x * (1 - x) ** 2, (x, 0, 1)), x / (1 - x), "BetaPrime", stats.betaprime(2, 3)),
    (unit(x), sp.log(x / (1 - x)), "Logistic", stats.logistic()),
    (unit(x), sp.sin(sp.pi * x) ** 2, "Beta", stats.beta(0.5, 0.5)),
    (bs.Uniform(x, -sp.pi / 2, sp.pi / 2), sp.tan(x), "Cauchy", stats.cauchy()),
    (GAMMAS, x1 + x2, "Gamma", stats.gamma(5)),
    (GAMMAS, x1 / (x1 + x2), "Beta", stats.beta(2, 3)),
    (normal(x1) * normal(x2), x1 / x2, "Cauchy", stats.cauchy()),
    (normal(x1) * normal(x2), sp.sqrt(x1**2 + x2**2), "Rayleigh", stats.rayleigh()),
    (normal(x1) * bs.ChiSquare(x2, 4), x1 / sp.sqrt(x2 / 4), "Student", stats.t(4)),
    (unit(x1) * unit(x2), sp.Max(x1, x2), "Beta", stats.beta(2, 1)),
    (unit(x1) * unit(x2), x1 + x2, None, stats.triang(0.5, scale=2)),
]


@pytest.mark.parametrize(("law", "function", "family", "truth"), KNOWN, ids=lambda v: str(v)[:20])
def test_a_density_is_scipys(law, function, family, truth):
    found = law.transform(y, function)
    assert found.family == family
    for value in (-0.7, 0.3, 0.9, 1.6, 2.5):
        assert float(found.evalf(subs={y: value})) == pytest.approx(truth.pdf(value), rel=1e-10, abs=1e-300)


def test_random_functions_keep_probabilities():
    rng = random.Random(3)
    shapes = [lambda u: u**2, abs, sp.exp, lambda u: sp.Min(u, 1), lambda u: u**3, lambda u: sp.Max(u, 0) ** 2]
    for _ in range(14):
        lo, width, shift = rng.randint(-3, 1), rng.randint(1, 4), rng.randint(-2, 2)
        function = rng.choice([-2, 1, 3]) * rng.choice(shapes)(x + shift) + rng.randint(-1, 1)
        density = x - lo + 1
        law = bs.density(density, (x, lo, lo + width)).transform(y, function)
        f, g = sp.lambdify(x, density), sp.lambdify(x, function, "math")
        kinks = range(lo, lo + width + 1)
        mass = integrate.quad(f, lo, lo + width)[0]
        truth = integrate.quad(lambda v: f(v) * g(v) ** 2, lo, lo + width, points=kinks)[0] / mass  # noqa: B023
        assert float(bs.expectation(y**2, law)) == pytest.approx(truth, rel=1e-9), function


def test_an_inverse_without_a_formula_is_a_root():
    law = normal(x).transform(y, x + x**3)
    assert float(law.evalf(subs={y: 2})) == pytest.approx(stats.norm.pdf(1) / 4, rel=1e-12)


def test_a_constant_stretch_is_an_atom():
    law = bs.Exponential(x, rate=b).transform(y, sp.Min(x, c))
    assert law.weights == {c: sp.exp(-b * c)}
    assert sp.simplify(law.mean().expr - (1 - sp.exp(-b * c)) / b) == 0
    assert normal(x).transform(y, sp.sign(x)).weights == {1: sp.S.Half, -1: sp.S.Half}
    product = (bs.Poisson(x1, 2) * normal(x2)).transform(y, x1 * x2)
    assert float(bs.probability(sp.Eq(y, 0), product)) == pytest.approx(stats.poisson(2).pmf(0))


def test_counts():
    assert (bs.Poisson(x1, a) * bs.Poisson(x2, b)).transform(y, x1 + x2).parameters == {"mean": a + b}
    assert bs.Exponential(x, rate=b).transform(y, sp.floor(x)).family == "Geometric"
    folded = bs.Binomial(x, 4, 0.25).transform(y, (x - 2) ** 2).weights
    pmf = stats.binom(4, 0.25).pmf
    assert {k: float(w) for k, w in folded.items()} == pytest.approx(
        {0: pmf(2), 1: pmf(1) + pmf(3), 4: pmf(0) + pmf(4)}
    )
    assert float(bs.Poisson(x, 2).transform(y, sp.Min(x, 3)).weights[3]) == pytest.approx(stats.poisson(2).sf(2))


def test_a_proportion_keeps_its_count_as_an_index():
    law = pickle.loads(pickle.dumps(bs.Binomial(x, n, p).transform(y, x / n)))
    assert law.variance().expr == p * (1 - p) / n
    assert float(law.evalf(subs={y: 0.4, n: 5, p: 0.3})) == pytest.approx(stats.binom(5, 0.3).pmf(2))
    assert law.evalf(subs={y: 0.5, n: 5, p: 0.3}) == 0
    assert float(law.cdf(0.5).evalf(subs={n: 5, p: 0.3})) == pytest.approx(stats.binom(5, 0.3).cdf(2))


def test_joint_changes():
    both = GAMMAS.transform([y, z], [x1 + x2, x1 / (x1 + x2)])
    truth = stats.gamma(5).pdf(2) * stats.beta(2, 3).pdf(0.3)
    assert float(both.evalf(subs={y: 2, z: 0.3})) == pytest.approx(truth)
    polar = (normal(x1) * normal(x2)).transform([y, z], [sp.sqrt(x1**2 + x2**2), sp.atan2(x2, x1)])
    assert polar.expr == y * sp.exp(-(y**2) / 2) / (2 * sp.pi)
    assert (unit(x1) * unit(x2)).transform([y, z], [sp.Min(x1, x2), sp.Max(x1, x2)]).expr == 2


def test_the_old_symbol_may_be_used_again_and_an_improper_law_stays_so():
    assert bs.Normal(x, m, sd=a).transform(x, (x - m) / a).parameters["mean"] == 0
    flat = bs.density(1, (x, -sp.oo, sp.oo)).transform(y, sp.exp(x))
    assert (flat.expr, flat.proper) == (1 / y, False)


def test_the_steps_show_the_inverse():
    text = bs.Gamma(x, a, rate=b).transform(y, 1 / x).explain()
    assert "x = 1/y" in text
    assert "Jacobian" in text


@pytest.mark.parametrize(
    ("variable", "function", "words"),
    [
        (y, sp.log(x), "not real"),
        (m, x, "parameter already"),
        ([y, z], [x], "one function for each"),
        (a, x, "assumptions of its symbol"),
        (n, sp.exp(x), "integer symbol"),
        (y, x * sp.sin(x), "could not be inverted"),
    ],
)
def test_refusals(variable, function, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.Normal(x, m, sd=1).transform(variable, function)


def test_a_kink_is_recognised_in_any_spelling():
    difference = (bs.Exponential(x1, rate=a) * bs.Exponential(x2, rate=a)).transform(y, x1 - x2)
    assert (difference.family, difference.parameters) == ("Laplace", {"location": 0, "scale": 1 / a})
    assert bs.density(sp.Piecewise((2 * sp.exp(x), x < 0), (sp.exp(-x), True)), (x, -sp.oo, sp.oo)).family is None


@pytest.mark.parametrize("level", [0.1, 0.5, 0.8])
def test_a_cdf_with_kinks_or_jumps_is_inverted_by_pieces(level):
    triangle = bs.density(1 - abs(x), (x, -1, 1)).quantile(p)
    stopped = bs.Exponential(x, rate=1).transform(y, sp.Min(x, 1)).quantile(p)
    assert triangle.closed_form
    assert stopped.closed_form
    assert float(triangle.evalf(subs={p: level})) == pytest.approx(stats.triang(0.5, -1, 2).ppf(level))
    assert float(stopped.evalf(subs={p: level})) == pytest.approx(min(1, stats.expon.ppf(level)))


def test_a_long_density_in_extremes_is_written_by_cases():
    difference = (bs.Beta(x1, 2, 3) * bs.Beta(x2, 3, 2)).transform(y, x2 - x1)
    assert not difference.expr.has(sp.Max, sp.Min)
    for gap in (-0.6, 0.3):
        right = integrate.quad(lambda u, g=gap: stats.beta.pdf(u, 2, 3) * stats.beta.pdf(u + g, 3, 2), 0, 1)[0]
        assert float(difference.expr.subs(y, gap)) == pytest.approx(right)


def test_a_density_without_a_formula_is_integrated_in_the_old_variables():
    cubic = bs.Normal(x, m, sd=1).transform(y, x**3 - x)
    assert sp.expand(cubic.mean().expr) == m**3 + 2 * m
    centred = cubic.subs({m: 0})
    low, middle, high = sorted(np.roots([1, 0, -1, -0.1]).real)
    right = stats.norm.cdf(low) + stats.norm.cdf(high) - stats.norm.cdf(middle)
    assert float(centred.cdf(0.1).evalf()) == pytest.approx(right)
    assert float(centred.quantile(right).evalf(8)) == pytest.approx(0.1)
    start = max(np.roots([1, 0, -1, -1]).real)
    tail = stats.norm.expect(lambda u: u**3 - u, lb=start, conditional=True)
    assert float(centred.truncate(1, sp.oo).mean().evalf(8)) == pytest.approx(tail)


def test_the_cdf_of_a_square_plus_a_squared_count():
    law = (normal(x1) * bs.Poisson(x2, 2)).transform(y, x1**2 + x2**2)
    right = sum(stats.poisson.pmf(count, 2) * stats.chi2.cdf(5 - count**2, 1) for count in range(3))
    assert float(law.cdf(5).evalf()) == pytest.approx(right)


def test_a_sum_over_negative_orders_of_a_bessel_function():
    difference = (bs.Poisson(x1, 3) * bs.Poisson(x2, 2)).transform(y, x1 - x2)
    assert float(difference.cdf(1).evalf()) == pytest.approx(stats.skellam(3, 2).cdf(1))


def test_a_quartic_that_is_even_about_a_centre_is_inverted():
    law = normal(x).transform(y, (x + 1) ** 4 - 2 * (x + 1) ** 2)
    assert law.closed_form
    assert float(law.evalf(subs={y: 8})) == pytest.approx((stats.norm.pdf(1) + stats.norm.pdf(-3)) / 24)


def test_a_boundary_on_which_counts_put_mass_is_kept():
    law = bs.Bernoulli(x1, 0.5) * bs.Bernoulli(x2, 0.5) * bs.Exponential(x, rate=1) * bs.Exponential(z, rate=1)
    flag = law.transform(y, sp.Piecewise((1, x1 * x + x2 * z > 0), (0, True)))
    assert flag.mean().expr == sp.Rational(3, 4)


def test_a_branch_that_some_values_leave_empty():
    shift = sp.Symbol("shift")
    square = bs.LogNormal(x, 0, sd=1).transform(y, (x - shift) ** 2)
    assert float(square.cdf(4).evalf(subs={shift: 0})) == pytest.approx(stats.lognorm(1).cdf(2))
    assert float(square.subs({shift: -1}).cdf(4).evalf()) == pytest.approx(1 / 2)


def test_a_power_of_either_sign_is_no_weibull_law():
    real, positive = sp.Symbol("k"), sp.Symbol("k", positive=True)
    assert [bs.Exponential(x, rate=1).transform(y, x**k).family for k in (real, positive)] == [None, "Weibull"]


def test_a_slope_inside_the_function_must_not_vanish():
    slope = sp.Symbol("k")
    mean = bs.Exponential(x, rate=1).transform(y, sp.exp(slope * x)).mean()
    assert mean.conditions == (slope < 1)
    with pytest.raises(bs.ModelError, match="needs k ≠ 0"):
        mean.evalf(subs={slope: 0})


def test_a_component_that_shrinks_to_a_point_is_not_dropped():
    width = sp.Symbol("width")
    spread = bs.mixture((0.5, bs.Uniform(x, 1, 1 + width)), (0.5, bs.Uniform(x, 0, 1))).variance()
    with pytest.raises(bs.BayesSymError):
        spread.evalf(subs={width: 0})
