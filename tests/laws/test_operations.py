"""Expectations and probabilities under truncated, weighted, mixed and joint laws."""

import mpmath
import pytest
import sympy as sp
from scipy import stats
from sympy import Eq, Max, erf, erfc, exp, log, oo, pi, sin, sqrt

import bayes_sym as bs

x, y, t, p, m, w = sp.symbols("x y t p m w")
a, b, c = sp.symbols("a b c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R, HALF = sp.Rational, sp.S.Half
NORMAL, UNIT, WAIT = bs.Normal(t, 0, sd=1), bs.Uniform(t, 0, 1), bs.Exponential(t, rate=1)
GAMMA, CAUCHY = bs.Gamma(t, a, rate=b), bs.Cauchy(t, location=0, scale=1)
MIXED = bs.mixture((0.5, bs.Poisson(t, 2)), (0.5, WAIT))
CHANCES = sp.symbols("p1:4")


def quad(function, *ends):
    return float(mpmath.quad(sp.lambdify(t, function, "mpmath"), list(map(float, ends))))


@pytest.mark.parametrize(
    ("derive", "truth"),
    [
        (lambda: NORMAL.truncate(0, oo).mean(), sqrt(2 / pi)),
        (lambda: NORMAL.truncate(40, oo).mean(), sqrt(2 / pi) * exp(-800) / erfc(40 / sqrt(2))),
        (lambda: NORMAL.truncate(m, c).variance(), stats.truncnorm.var(-2 / 3, 3 / 4)),
        (lambda: bs.Beta(t, 1, 2).truncate(m, 3).mean(), R(1, 3)),
        (lambda: bs.Poisson(x, t).truncate(1, oo).mean(), t / (1 - exp(-t))),
        (lambda: bs.Poisson(x, 2).truncate(1.5, 3.5).mean(), R(12, 5)),
        (lambda: bs.density(1, (t, -oo, oo)).truncate(0, c).mean(), c / 2),
        (lambda: GAMMA.weight(t**m).mean(), (a + m) / b),
        (lambda: GAMMA.weight(exp(m * t)).mean(), a / (b - m)),
        (lambda: bs.atoms(t, {1: 1, 2: 1}).weight(t).mean(), R(5, 3)),
        (lambda: bs.atoms(t, {a: w, m: 1 - w}).variance(), w * (1 - w) * (a - m) ** 2),
        (lambda: bs.atoms(t, {a: 1, m: 1}).cdf(0), HALF),
        (lambda: bs.mixture((1, bs.density(t, (t, 0, 1))), (2, bs.density(5, (t, 0, 1)))).mean(), R(5, 9)),
        (lambda: MIXED.cdf(1), (3 * exp(-2) + 1 - exp(-1)) / 2),
        (MIXED.variance, R(7, 4)),
        (lambda: (bs.density(x, (x, 0, t)) * UNIT).mean(), [R(1, 3), HALF]),
        (lambda: (bs.Poisson(m, a) * bs.Binomial(x, m, p)).marginal(x).variance(), a * p),
        (lambda: bs.Binomial(x, n, p).cdf(c + 1), stats.binom.cdf(1, 7, 2 / 7)),
        (lambda: bs.Poisson(x, 10**6).cdf(10**6), stats.poisson.cdf(10**6, 10**6)),
        (lambda: bs.Hypergeometric(x, 20, 15, 10).variance(), stats.hypergeom.var(20, 15, 10)),
    ],
)
def test_derived_laws(same_value, derive, truth):
    same_value(derive(), truth)


@pytest.mark.parametrize(
    ("event", "law", "truth"),
    [
        ((t < 1) | (t > 2), WAIT, 1 - exp(-1) + exp(-2)),
        (t**2 < t + 2, NORMAL, stats.norm.cdf(2) - stats.norm.cdf(-1)),
        (Eq(t, 1), MIXED, exp(-2)),
        (sp.Ne(t, 0), bs.atoms(t, {0: 1, 1: 3}), R(3, 4)),
        (Eq(sp.Mod(x, 2), 0), bs.Poisson(x, t), (1 + exp(-2 * t)) / 2),
        (x > y, bs.Poisson(x, 1) * bs.Poisson(y, 1), stats.skellam.sf(0, 1, 1)),
        (x**2 + y**2 < 1, bs.Uniform(x, -1, 1) * bs.Uniform(y, -1, 1), pi / 4),
        (CHANCES[0] > CHANCES[1], bs.Dirichlet(CHANCES, [2, 3, 4]), R(5, 16)),
    ],
)
def test_probabilities(same_value, event, law, truth):
    same_value(bs.probability(event, law), truth)


@pytest.mark.parametrize(
    ("function", "law", "truth"),
    [
        (log(CHANCES[2]), bs.Dirichlet(CHANCES, [a, b, c]), sp.digamma(c) - sp.digamma(a + b + c)),
        (sin(t), bs.Cauchy(t, location=1, scale=1), sin(1) * exp(-1)),
        ((t**a - t**b) / (1 - t), UNIT, sp.digamma(b + 1) - sp.digamma(a + 1)),
        (sin(m * t) / t, WAIT, sp.atan(m)),
        (log(t) * sin(pi * t), UNIT, quad(log(t) * sin(pi * t), 0, 1)),
        (t**2 * (1 - t) ** 2 * log(t) / (w + t), UNIT, quad(t**2 * (1 - t) ** 2 * log(t) / (R(1, 3) + t), 0, 1)),
        (t**w / (t - w), bs.Uniform(t, 1, 2), quad(t ** R(1, 3) / (t - R(1, 3)), 1, 2)),
        (t * abs(t) ** (3 * m) * erf(m * t), CAUCHY, quad(-2 / pi * erf(2 * t / 3) / (t * (1 + t**2)), 0, 1, oo)),
        (Max(t - c, 0), WAIT, exp(-c)),
    ],
)
def test_expectations(same_value, function, law, truth):
    same_value(bs.expectation(function, law), truth)


def test_parameters_at_the_ends_of_their_ranges():
    assert float(bs.Binomial(x, n, p).mean().evalf(subs={n: 4, p: 1})) == 4
    assert float(bs.Binomial(x, n, p).cdf(2).evalf(subs={n: 4, p: 0})) == 1
    assert bs.Binomial(x, n, p).variance().subs({p: 0}).expr == 0
    assert bs.Poisson(x, t).mean().evalf(subs={t: 0}) == 0
    assert bs.Geometric(x, p).mean().evalf(subs={p: 1}) == 0


def test_properness():
    power = bs.density(t**m, (t, 0, 1))
    assert [bool(power.proper.subs(m, value)) for value in (-1, -HALF)] == [False, True]
    assert power.subs({m: -2}).proper is False
    assert power.subs({m: -2}).expr == t**-2


def test_tails_of_counts_read_as_one_incomplete_beta_function():
    k = sp.Symbol("k", positive=True, integer=True)
    below = bs.Binomial(x, n, p).cdf(k)
    assert str(below) == "{1 if k ≥ n; B_(1 - p)(n - k, k + 1)/B(n - k, k + 1) otherwise}"
    assert float(below.expr.subs({n: 9, k: 3, p: HALF / 2})) == pytest.approx(stats.binom(9, 0.25).cdf(3))
    assert str(bs.NegativeBinomial(x, a, p).cdf(k)) == "B_p(a, k + 1)/B(a, k + 1)"
