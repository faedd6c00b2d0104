"""Risks, Bayes risks, posterior losses and minimax rules."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats
from sympy import Max, exp, log, oo, pi, sqrt

import bayes_sym as bs
from bayes_sym import losses

x, t, p, d, m, w = sp.symbols("x t p d m w")
a, b, c = sp.symbols("a b c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R = sp.Rational
TRIALS, COUNT, NORMAL = bs.Binomial(x, n, p), bs.Poisson(x, t), bs.Normal(x, t, sd=1)
CAUCHY, FLAT = bs.Cauchy(x, location=t, scale=1), bs.density(1, (t, -oo, oo))
BETA, GAMMA = bs.Beta(p, a, b), bs.Gamma(t, a, rate=b)
SQUARED = bs.Loss((d - t) ** 2, d)
CELLS, CHANCES = sp.symbols("x1:4"), sp.symbols("p1:4")


def phi(z):
    return sp.erfc(-z / sqrt(2)) / 2


@pytest.mark.parametrize(
    ("model", "estimator", "loss", "truth"),
    [
        (
            TRIALS,
            (a + x) / (a + b + n),
            losses.quadratic(p),
            (n * p * (1 - p) + (a - (a + b) * p) ** 2) / (a + b + n) ** 2,
        ),
        (TRIALS, x / n, losses.absolute(p), stats.binom(7, 2 / 7).expect(lambda k: abs(k - 2) / 7)),
        (TRIALS, x / n, losses.zero_one(p), 1 - stats.binom.pmf(2, 7, 2 / 7)),
        (COUNT, x, losses.linex(t, m), exp(t * (exp(m) - m - 1)) - 1),
        (NORMAL, {d: x}, SQUARED, 1),
        (NORMAL, x, losses.absolute(t), sqrt(2 / pi)),
        (NORMAL, x, losses.zero_one(t, c), 2 * phi(-c)),
        (NORMAL, x, losses.zero_one(t), 1),
        (NORMAL, Max(x, 0), SQUARED, 1 + (t**2 - 1) * phi(-t) - t * exp(-(t**2) / 2) / sqrt(2 * pi)),
        (bs.Student(x, a, t, 1), x, SQUARED, a / (a - 2)),
        (NORMAL, bs.Normal(d, x, sd=c), SQUARED, 1 + c**2),
        (NORMAL, bs.atoms(d, {x: w, 0: 1 - w}), SQUARED, w + (1 - w) * t**2),
        (NORMAL, bs.density(1, (d, x - 1, x + 1)), SQUARED, R(4, 3)),
        (TRIALS, bs.Bernoulli(d, x / n), bs.Loss((d - p) ** 2, d), p * (1 - p)),
    ],
)
def test_risks(same_value, model, estimator, loss, truth):
    same_value(bs.risk(model, estimator, loss), truth)


def test_the_risk_of_an_estimator_that_has_conditions():
    risk = bs.risk(COUNT, bs.bayes_estimator(COUNT, GAMMA, losses.stein(t)), losses.stein(t))
    truth = stats.poisson(2).expect(lambda k: (k + 2) / 4 - np.log((k + 2) / 4) - 1)
    assert float(risk.evalf(subs={a: 3, b: 1, t: 2})) == pytest.approx(truth)


@pytest.mark.parametrize("end", [0, 1])
def test_a_risk_at_the_end_of_the_range(end):
    assert bs.risk(TRIALS, x / n, losses.quadratic(p)).evalf(subs={n: 4, p: end}) == 0
    assert float(bs.risk(TRIALS, (x + 1) / 6, losses.absolute(p)).evalf(subs={n: 4, p: end})) == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    "derive",
    [
        lambda: bs.risk(CAUCHY, x, SQUARED),
        lambda: bs.risk(NORMAL, 1 / x, SQUARED),
        lambda: bs.risk(COUNT, 1 / x, losses.quadratic(1 / t)),
        lambda: bs.risk(NORMAL, exp(x**2 / 4), SQUARED),
        lambda: bs.risk(COUNT, x, losses.stein(t)),
        lambda: bs.risk(TRIALS, x / n, losses.stein(p)),
        lambda: bs.risk(NORMAL, bs.Cauchy(d, location=x, scale=1), SQUARED),
        lambda: bs.risk(bs.Student(x, a, t, 1), x, SQUARED).subs({a: 2}),
        lambda: bs.bayes_risk(NORMAL, FLAT),
        lambda: bs.bayes_risk(NORMAL, bs.Cauchy(t, location=0, scale=1), estimator=x / 2),
        lambda: bs.posterior_loss(CAUCHY, FLAT, estimator=x),
    ],
)
def test_infinite_risks(derive):
    assert derive().expr is oo


def test_what_is_infinite_both_ways_does_not_exist():
    with pytest.raises(bs.UndefinedError):
        bs.risk(CAUCHY, x, bs.Loss(d - t, d))
    with pytest.raises(bs.UndefinedError):
        bs.risk(CAUCHY, x, SQUARED) - bs.risk(CAUCHY, x, SQUARED)


def test_bayes_risks(same_value):
    same_value(bs.bayes_risk(TRIALS, BETA), a * b / ((a + b) * (a + b + 1) * (a + b + n)))
    same_value(bs.bayes_risk(NORMAL, bs.Normal(t, 0, sd=c), losses.absolute(t)), sqrt(2 / pi / (1 + c**-2)))
    same_value(bs.bayes_risk(NORMAL, bs.atoms(t, {-1: 1, 1: 1}), losses.zero_one(t)), phi(-1))
    same_value(bs.bayes_risk(NORMAL, bs.Cauchy(t, location=0, scale=1), estimator=c * x), 1, c=1)
    same_value(bs.bayes_risk(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b)), R(1, 3), a=3, b=1)


def test_posterior_losses(same_value):
    same_value(bs.posterior_loss(COUNT, GAMMA, losses.stein(t)), sp.digamma(a + x) - log(a + x - 1))
    same_value(bs.posterior_loss(COUNT, GAMMA, estimator=x, data=3), (a + 3 + (a - 3 * b) ** 2) / (b + 1) ** 2)


RAW = (
    bs.mass(sp.binomial(n, x) * p**x * (1 - p) ** (n - x), (x, 0, n)),
    bs.density(p ** (a - 1) * (1 - p) ** (b - 1), (p, 0, 1)),
)
SHRUNK = 1 / (1 + sqrt(n)) ** 2


@pytest.mark.parametrize(
    ("model", "prior", "loss", "solution", "risk"),
    [
        (TRIALS, BETA, None, {a: sqrt(n) / 2, b: sqrt(n) / 2}, SHRUNK / 4),
        (*RAW, bs.Loss((p - d) ** 2, d), {a: sqrt(n) / 2, b: sqrt(n) / 2}, SHRUNK / 4),
        (TRIALS.subs({n: 10**6}), BETA, None, {a: 500, b: 500}, R(1, 2002**2)),
        (TRIALS, BETA, losses.weighted(p, 1 / (p * (1 - p))), {a: 1, b: 1}, 1 / n),
        (bs.Multinomial(CELLS, n, CHANCES), bs.Dirichlet(CHANCES, [a, a, a]), None, {a: sqrt(n) / 3}, 2 * SHRUNK / 3),
        (NORMAL, bs.atoms(t, {-1: w, 1: 1 - w}), losses.zero_one(t), {w: R(1, 2)}, phi(-1)),
        (bs.Bernoulli(x, p), bs.atoms(p, {R(1, 4): w, R(3, 4): 1 - w}), None, {w: R(1, 2)}, R(3, 64)),
    ],
)
def test_minimax(same_value, model, prior, loss, solution, risk):
    best = bs.minimax(model, prior, loss, solve_for=list(solution))
    assert best.solution == solution
    assert best.prior.proper is True
    assert "minimax" in best.explain()
    same_value(best.risk, risk)


def test_minimax_without_replacement(same_value):
    best = bs.minimax(bs.Hypergeometric(x, 20, m, 5), bs.BetaBinomial(m, 20, a, b), solve_for=[a, b])
    same_value(best.risk, (10 - 10 / (1 + sqrt(R(15, 5 * 19)))) ** 2, m=3)


@pytest.mark.parametrize(
    ("model", "prior", "unknowns"),
    [(TRIALS, BETA, [a]), (COUNT, GAMMA, [a, b]), (NORMAL, bs.Normal(t, m, sd=c), [m, c]), (NORMAL, FLAT, [])],
)
def test_where_no_proper_prior_has_constant_risk(model, prior, unknowns):
    with pytest.raises(bs.UndefinedError, match="no proper prior"):
        bs.minimax(model, prior, solve_for=unknowns)
