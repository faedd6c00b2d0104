"""Minimax rules of location and scale problems, against Pitman's estimators."""

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym import losses

x, t = sp.symbols("x t")
a, s, v = sp.symbols("a s v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
NORMAL, BOX = bs.iid(bs.Normal(x, t, variance=v), n), bs.iid(bs.Uniform(x, t - 1, t + 1), n)
SQUARES, RELATIVE = NORMAL.sum((x - NORMAL.mean()) ** 2), losses.weighted(v, 1 / v**2)


@pytest.mark.parametrize(
    ("model", "best", "other", "loss"),
    [
        (NORMAL, SQUARES / (n + 1), SQUARES / (n - 1), RELATIVE),
        (NORMAL, SQUARES / (n - 1), SQUARES / (n + 1), losses.stein(v)),
        (BOX, (BOX.min() + BOX.max()) / 2, BOX.mean(), losses.quadratic(t)),
        (bs.Gumbel(x, t, 1), x - sp.EulerGamma, x, losses.quadratic(t)),
        (bs.Laplace(x, t, 1), x, x + 1, losses.absolute(t)),
    ],
)
def test_the_best_equivariant_rule_is_minimax_and_a_worse_one_is_not(model, best, other, loss):
    assert bs.is_minimax(model, best, loss).status == "proved"
    assert bs.is_minimax(model, other, loss).status == "refuted"


def test_a_rival_that_needs_a_constant_says_so():
    assert bs.is_minimax(NORMAL, SQUARES / (n + 1), RELATIVE).reason == "it is minimax for all t and v > 0"
    known_mean = bs.is_minimax(NORMAL, SQUARES / (n + 1), RELATIVE, over=(v, 0, sp.oo))
    assert known_mean.status == "refuted"
    assert known_mean.reason.endswith("if t is known")


def test_a_set_that_the_group_leaves_is_not_covered():
    assert bs.is_minimax(bs.Laplace(x, t, 1), x, losses.quadratic(t), over=(t, -1, 1)).status == "refuted"


def test_a_limit_of_bayes_risks_with_no_formula():
    best = bs.minimax(bs.Logistic(x, t, 1), bs.Normal(t, 0, sd=s), limit=(s, sp.oo))
    assert (best.estimator.expr, best.risk.expr) == (x, sp.pi**2 / 3)
