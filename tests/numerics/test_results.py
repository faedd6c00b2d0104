"""The numerics behind a result: evalf, lambdify and check."""

import random

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.algebra import facts
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.numerics import evaluate

t, x, p, m = sp.symbols("t x p m")
a, b, s = sp.symbols("a b s", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R = sp.Rational


def close(found, truth, digits=20):
    return abs(sp.Float(found, 60) - sp.Float(truth, 60)) <= abs(sp.Float(truth, 60)) / 10**digits


def far_mixture():
    return bs.mixture((R(1, 3), bs.Normal(t, 0, sd=1)), (R(2, 3), bs.Normal(t, m, sd=s)))


# Each question has a closed form. The range of a symbol is in powers of ten.
QUESTIONS = {
    "beta moment": (lambda: bs.expectation(t**s, bs.density(t ** (a - 1) * (1 - t) ** (b - 1), (t, 0, 1))), -2, 7),
    "gamma logarithm": (lambda: bs.expectation(sp.log(t), bs.density(t**a * sp.exp(-b * t), (t, 0, sp.oo))), -6, 8),
    "gamma transform": (lambda: bs.expectation(sp.exp(-s * t), bs.Gamma(t, a, rate=b)), -2, 6),
    "normal tail": (lambda: bs.probability(t > a, bs.Normal(t, m, sd=s)), -3, 4),
    "folded normal": (lambda: bs.expectation(abs(t), bs.Normal(t, m, sd=s)), -9, 12),
    "normal marginal": (lambda: bs.marginal(bs.Normal(x, t, sd=s), bs.Normal(t, m, sd=a)), -4, 6),
    "inverse Gaussian": (lambda: bs.density(t**s * sp.exp(-a * t - b / t), (t, 0, sp.oo)).mean(), -3, 3),
    "beta prime": (lambda: bs.expectation(t / (b + t), bs.BetaPrime(t, a, s, b)), -1, 5),
    "mixture": (lambda: bs.expectation(t**2, far_mixture()), -10, 20),
    "Poisson moment": (lambda: bs.expectation(x**2, bs.Poisson(x, a)), -8, 8),
    "negative binomial": (lambda: bs.NegativeBinomial(x, a, 1 / (1 + b)).mean(), -3, 4),
    "Poisson-gamma": (lambda: bs.bayes_estimator(bs.Poisson(n, t), bs.Gamma(t, a, rate=b)), 0, 7),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_definitions_agree_with_closed_forms_at_extreme_parameters(name):
    question, lowest, highest = QUESTIONS[name]
    result, rng = question(), random.Random(name)
    assert result.closed_form
    with facts.under(result.given):
        definition = to_sympy(result.definitions[0])
    for _ in range(6):
        symbols = sorted(definition.free_symbols, key=str)
        point = {each: rng.randint(1, 9) * R(10) ** rng.randint(lowest, highest) for each in symbols}
        assert close(evaluate(definition, 21, point), result.evalf(21, point)), point


@pytest.mark.parametrize("centre", [10**3, 10**9, 10**20, 10**40])
def test_each_component_of_a_mixture_is_found_without_a_closed_form(centre):
    found = bs.expectation(sp.tanh(t) ** 3, far_mixture()).evalf(20, {m: centre, s: R(1, 1000)})
    assert close(found, R(2, 3), 19)
    whole = sp.Integral(sp.tanh(t) * (sp.exp(-(t**2)) + sp.exp(-((t - centre) ** 2))), (t, -sp.oo, sp.oo))
    assert close(evaluate(whole, 20), sp.sqrt(sp.pi).n(40), 19)


@pytest.mark.parametrize("width", [R(1, 5 * 10**11), sp.pi / 10**12])
def test_a_wide_component_beside_one_whose_exponent_cancels(width):
    mean = bs.expectation(
        t**2, bs.density(sp.exp(-((t + a) ** 2) / b) + sp.exp(-((t - m) ** 2) / s), (t, -sp.oo, sp.oo))
    )
    point = {a: 10, b: 9 * 10**14, m: 7 * 10**18, s: width}
    with facts.under(mean.given):
        assert close(evaluate(to_sympy(mean.definitions[0]), 21, point), mean.evalf(21, point))


def test_irrational_parameters_far_from_the_origin():
    with mpmath.workdps(60):
        tail = mpmath.ncdf(mpmath.pi - 700_000)
    assert close(bs.probability(t > a, bs.Normal(t, m, sd=1)).evalf(21, {a: 700_000, m: sp.pi}), tail)
    narrow = sp.Integral(s / (s**2 + m**2 - 2 * m * t + t**2), (t, -sp.oo, sp.oo))
    assert close(evaluate(narrow, 21, {m: 10**25 * sp.pi, s: sp.pi / 10**17}), sp.pi.n(30))


def test_incomplete_beta_between_two_points_at_a_pole_of_its_halves():
    assert close(evaluate(sp.betainc(a, b, R(1, 5), R(1, 2)), 21, {a: 0, b: 2}), (sp.log(R(5, 2)) - R(3, 10)).n(30))


def test_linex_estimate_of_reliability_by_quadrature():
    lifetimes = bs.Gamma(x, 5, rate=t)
    estimator = bs.bayes_estimator(lifetimes, bs.Gamma(t, R(5, 2), rate=2), bs.losses.linex(sp.exp(-t), 2), data=10)
    series = sum(R(-2) ** k / sp.factorial(k) * sp.Float(1 + R(k, 12), 50) ** R(-15, 2) for k in range(60))
    assert close(estimator.evalf(25), -sp.log(series) / 2, 24)
    assert close(estimator.evalf(), "0.534877910635", 11)
    assert bs.risk(lifetimes, 5 / x, bs.losses.linex(t, 2)).evalf(subs={t: 1}) is sp.oo


def test_closed_forms_at_ten_million_and_in_far_tails():
    marginal = bs.marginal(bs.Binomial(x, n, p), bs.Beta(p, a, b))
    with mpmath.workdps(60):
        size, half = mpmath.mpf(10**7), mpmath.mpf(1) / 2
        mass = (
            mpmath.binomial(size, 3 * size / 10) * mpmath.beta(3 * size / 10 + half, 7 * size / 10 + half) / mpmath.pi
        )
        tails = mpmath.ncdf(-1000), mpmath.betainc(50, 50, 0, mpmath.mpf(1) / 10, regularized=True)
    assert close(marginal.evalf(25, {n: 10**7, x: 3 * 10**6, a: 0.5, b: 0.5}), mass)
    assert close(bs.probability(t > 1000, bs.Normal(t, 0, sd=1)).evalf(25), tails[0])
    assert close(bs.probability(p > 0.9, bs.Beta(p, 50, 50)).evalf(25), tails[1])
    assert marginal.lambdify(x, n, a, b)(3e6, 1e7, 0.5, 0.5) == pytest.approx(float(mass), rel=1e-10)


def test_the_precision_of_mpmath_is_left_alone():
    law = bs.density(sp.exp(-(t**4) - sp.sin(t)), (t, -sp.oo, sp.oo))
    with mpmath.workdps(7):
        law.mean().evalf(30)
        bs.credible_set(law, 0.9).evalf()
        bs.Beta(p, a, b).mean().check()
        assert mpmath.mp.dps == 7


def test_a_law_is_zero_outside_its_support():
    points = np.array([-1, 0, 0.25, 0.5, 1, 2, 3, 4])
    assert bs.Beta(p, a, b).lambdify(p, a, b)(points, 1, 3) == pytest.approx(stats.beta(1, 3).pdf(points))
    assert bs.Binomial(x, n, p).lambdify(x, n, p)(points, 3, 0.2) == pytest.approx(stats.binom(3, 0.2).pmf(points))
    assert bs.atoms(t, {0.1: 0.25, 2: 0.75}).lambdify(t)([0.1, 1, 2]).tolist() == [0.25, 0, 0.75]


def test_a_formula_is_not_continued_beyond_its_conditions():
    mean = bs.Pareto(t, shape=a, scale=b).mean().lambdify(a, b)
    with pytest.warns(RuntimeWarning, match="nan in the result"):
        np.testing.assert_allclose(mean([0.5, 1, 2, -1], 3), [np.nan, np.nan, 6, np.nan])


def test_the_true_value_is_given_where_the_formula_has_none():
    risk = bs.risk(bs.Gamma(x, a, rate=t), 1 / x, bs.losses.quadratic(t))
    assert risk.lambdify(a, t)([1, 3], 1).tolist() == [np.inf, pytest.approx(0.5)]
    transform = bs.expectation(sp.exp(m * t), bs.Uniform(t, 0, 1)).lambdify(m)
    assert transform([0, 1e-20, 1]) == pytest.approx([1, 1, np.e - 1], rel=1e-12)


def test_a_matrix_adds_two_axes():
    information = bs.fisher_information(bs.Normal(x, m, sd=s), m, s).lambdify(m, s)
    assert information(np.zeros((3, 1)), [1, 2]).shape == (3, 2, 2, 2)
    assert information(0, 2).tolist() == [[0.25, 0], [0, 0.5]]


def test_lambdify_names_the_symbols_that_it_lacks():
    with pytest.raises(bs.ModelError, match="needs b"):
        bs.Beta(p, a, b).mean().lambdify(a)


@pytest.mark.parametrize(
    "question",
    [
        lambda: bs.bayes_estimator(bs.Binomial(x, n, p), bs.Beta(p, a, b)),
        lambda: bs.posterior(bs.Poisson(x, t), bs.Gamma(t, a, rate=b)),
        lambda: bs.jeffreys_prior(bs.Poisson(x, t), t),
        lambda: bs.fisher_information(bs.Normal(x, m, sd=s), m, s),
        lambda: bs.Pareto(t, shape=a, scale=b).mean(),
        lambda: bs.Beta(p, 2, 3).mean(),
    ],
)
def test_check_supports_right_formulas(question):
    assert question().check().status == "supported"


@pytest.mark.parametrize("wrong", [a / (a + b + 1), a / (a + b) * (1 + R(1, 10**10)), sp.Min(a, 5) / (a + b), sp.oo])
def test_check_refutes_wrong_formulas(wrong):
    mean = bs.Beta(p, a, b).mean()
    mean.expr = wrong
    verdict = mean.check()
    assert verdict.status == "refuted"
    assert close(verdict.witness.derived, (a / (a + b)).subs(verdict.witness.point).n(30), 13)
