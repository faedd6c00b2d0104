import math

import pytest
import sympy as sp
from scipy import optimize

import bayes_sym as bs


def test_the_zero_truncated_poisson():
    x, t = sp.symbols("x t")
    model = bs.mass(t**x / (sp.factorial(x) * (sp.exp(t) - 1)), (x, 1, sp.oo))
    truth = optimize.brentq(lambda rate: rate / (1 - math.exp(-rate)) - 3, 1, 5)
    assert float(bs.mle(model, t, data=[1, 3, 2, 7, 1, 4])) == pytest.approx(truth)
