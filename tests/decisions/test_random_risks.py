"""Risks of random estimators under random losses, against SciPy's densities."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats
from sympy import Abs, Max, Min, Piecewise, exp

import bayes_sym as bs
from bayes_sym.numerics import evaluate

x, t, d, a, c = sp.symbols("x t d a c")
n = sp.Symbol("n", positive=True, integer=True)
R = sp.Rational

# Light tails, so that every risk is finite. SciPy's law is a function of t and n.
MODELS = [
    (bs.Binomial(x, n, t), lambda t, n: stats.binom(n, t)),
    (bs.Poisson(x, n * t), lambda t, n: stats.poisson(n * t)),
    (bs.Geometric(x, t), lambda t, n: stats.geom(t, loc=-1)),
    (bs.NegativeBinomial(x, n, t), lambda t, n: stats.nbinom(n, t)),
    (bs.DiscreteUniform(x, 1, n), lambda t, n: stats.randint(1, n + 1)),
    (bs.Normal(x, t, variance=1 / n), lambda t, n: stats.norm(t, n**-0.5)),
    (bs.Laplace(x, t, 1), lambda t, n: stats.laplace(t)),
    (bs.Logistic(x, t, 1), lambda t, n: stats.logistic(t)),
    (bs.Uniform(x, 0, t), lambda t, n: stats.uniform(0, t)),
    (bs.Uniform(x, t - 1, t + 1), lambda t, n: stats.uniform(t - 1, 2)),
    (bs.Exponential(x, scale=t), lambda t, n: stats.expon(scale=t)),
    (bs.Gamma(x, n, scale=t), lambda t, n: stats.gamma(n, scale=t)),
    (bs.Beta(x, n, t + 1), lambda t, n: stats.beta(n, t + 1)),
    (bs.Rayleigh(x, t), lambda t, n: stats.rayleigh(scale=t)),
]
ESTIMATORS = [x, x / n, c * x, c * x + a, Max(x, c), Min(x, c), Abs(x - c), x**2, Piecewise((x, x > c), (a, True))]
ESTIMATORS += [Piecewise((1, x >= c), (0, True)), Max(0, Min(x, 1))]
LOSSES = [(d - t) ** 2, (d - t) ** 2, Abs(d - t), (d - t) ** 4, Max(2 * (d - t), t - d), (d / t - 1) ** 2]
LOSSES += [Piecewise((1, Abs(d - t) > R(3, 10)), (0, True)), Min((d - t) ** 2, 2), 1 - exp(-((d - t) ** 2))]


def mean(law, function):
    if hasattr(law, "pmf"):
        values = np.arange(600.0)
        return np.sum(law.pmf(values) * function(values))
    lo, hi = law.ppf(1e-16), law.isf(1e-16)
    grid = np.linspace(lo, hi, 400_001)
    return integrate.trapezoid(law.pdf(grid) * function(grid), grid)


@pytest.mark.parametrize("turn", range(2))
def test_risks(dice, turn):
    dice.seed(dice.random() + turn)
    (model, law), estimator, loss = map(dice.choice, (MODELS, ESTIMATORS, LOSSES))
    at = {
        t: R(dice.randint(2, 6), 7),
        n: dice.randint(1, 5),
        a: R(dice.randint(-3, 3), 2),
        c: R(dice.randint(-2, 4), 2),
    }
    decide, incur = sp.lambdify(x, estimator.subs(at)), sp.lambdify(d, loss.subs(at))
    truth = pytest.approx(mean(law(float(at[t]), at[n]), lambda xs: incur(decide(xs) + 0 * xs)), rel=5e-4, abs=1e-4)
    risk = bs.risk(model, estimator, bs.Loss(loss, d))
    question = f"{model}; {estimator}; {loss}; {at}"
    assert float(risk.evalf(6, subs=at)) == truth, question
    if risk.closed_form and risk.conditions.subs(at):
        assert float(evaluate(risk.expr, 6, at)) == truth, question
