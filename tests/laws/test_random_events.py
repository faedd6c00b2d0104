"""Events and changes of variable with poles, steps and level stretches, against simulation."""

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs

x, t, y = sp.symbols("x t y")
HALF, DRAWS = sp.S.Half, 200_000
LAWS = [
    (lambda v: bs.Normal(v, 1, sd=2), lambda rng: rng.normal(1, 2, DRAWS)),
    (lambda v: bs.Uniform(v, -1, 3), lambda rng: rng.uniform(-1, 3, DRAWS)),
    (lambda v: bs.Exponential(v, rate=1), lambda rng: rng.exponential(1, DRAWS)),
    (lambda v: bs.Laplace(v, -1, 1), lambda rng: rng.laplace(-1, 1, DRAWS)),
    (lambda v: bs.Poisson(v, 2), lambda rng: rng.poisson(2, DRAWS)),
    (lambda v: bs.DiscreteUniform(v, -2, 3), lambda rng: rng.integers(-2, 4, DRAWS)),
]
FUNCTIONS = [1 / (x + HALF), sp.atan(1 / (x + HALF)), sp.exp(1 / (x + HALF)), x * x - x, sp.floor(x), sp.Max(x, 1)]
FUNCTIONS += [x * t, x + t, abs(x - t), sp.floor(x) + t, sp.floor(x) * t, sp.Max(x, 0) * t, sp.Min(x, t) - x]
QUESTIONS = [
    (lambda law, g, c: bs.probability(g <= c, law), np.less_equal),
    (lambda law, g, c: bs.probability(g < c, law), np.less),
    (lambda law, g, c: bs.probability(sp.Eq(g, c), law), np.equal),
    (lambda law, g, c: law.transform(y, g).cdf(c), np.less_equal),
]


@pytest.mark.parametrize("seed", range(60))
def test_against_simulation(seed):
    rng = np.random.default_rng(seed)
    choices = (LAWS, LAWS, FUNCTIONS, QUESTIONS, [-1, 0, 1, 2])
    first, second, function, (ask, holds), level = (each[rng.integers(len(each))] for each in choices)
    law = first[0](x) * second[0](t) if function.has(t) else first[0](x)
    with np.errstate(over="ignore"):
        values = sp.lambdify([x, t], function)(first[1](rng), second[1](rng))
    if function.func is sp.exp:
        values = np.maximum(values, 1e-300)  # it underflows to 0
    assert float(ask(law, function, level).evalf(4)) == pytest.approx(holds(values, level).mean(), abs=0.005)
