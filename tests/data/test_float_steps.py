"""In a long column of floats, 0.7 stands for 7/10 wherever a function jumps."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs

t, i = sp.Symbol("t"), sp.Symbol("i", integer=True)
X, Z = sp.IndexedBase("x"), sp.IndexedBase("z")


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        (sp.floor(10 * Z[i]), lambda z: math.floor(10 * z)),
        (sp.ceiling(10 * Z[i]), lambda z: math.ceil(10 * z)),
        (sp.Mod(10 * Z[i], 1), lambda z: 10 * z % 1),
        (sp.Piecewise((1, Z[i] ** 2 >= 0.49), (0, True)), lambda z: z * z >= Fraction(49, 100)),
    ],
)
def test_a_float_at_a_step(formula, exact):
    column = np.r_[0.3, 0.7, 0.6, 0.1, np.random.default_rng(0).uniform(size=36)]
    model = bs.plate(bs.Poisson(X[i], t * (1 + formula)), (i, 1, 40))
    posterior = bs.posterior(model, bs.Gamma(t, 2, rate=1), data={X: [1] * 40, Z: column})
    rate = 41 + sum(exact(Fraction(str(z))) for z in column.tolist())
    assert float(posterior.mean()) == pytest.approx(float(42 / rate))
