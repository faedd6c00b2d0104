"""Facts about a class's constants and about the decision."""

import math

import pytest
import sympy as sp

import bayes_sym as bs

x, y, t, d, m, s, u, w = sp.symbols("x y t d m s u w")
c = sp.Symbol("c", positive=True)
k = sp.Symbol("k", integer=True)
NORMAL, WAIT, SQUARE = bs.Normal(x, t, sd=1), bs.Exponential(x, scale=t), bs.Loss((t - d) ** 2, d)


def test_constants_with_a_gap():
    best = bs.best_in_class(NORMAL, x + m, SQUARE, solve_for=[m], assume=[abs(m) >= 1])
    assert (abs(best.solution[m]), best.risk.expr) == (1, 2)
    with pytest.raises(bs.UndefinedError, match="no member"):
        bs.best_in_class(WAIT, c * x, SQUARE, solve_for=[c], assume=[sp.Ne(c, 0.5)])


@pytest.mark.parametrize("fact", [abs(m) >= 2, (m >= 2) | (m <= -2)])
def test_dominance_on_both_sides_of_a_gap(fact):
    verdict = bs.dominates(NORMAL, x, x + m, SQUARE, assume=[fact])
    assert (verdict.status, verdict.conditions) == ("proved", True)


def test_tied_constants():
    pair, tie = NORMAL * bs.Normal(y, t, sd=2), sp.Eq(w + u, 1)
    best = bs.best_in_class(pair, w * x + u * y, SQUARE, solve_for=[w, u], assume=[tie])
    assert best.solution == {w: sp.Rational(4, 5), u: sp.Rational(1, 5)}
    best = bs.best_in_class(pair, w * x + u * y, SQUARE, solve_for=[w, u], assume=[tie, w <= sp.S.Half])
    assert best.solution == {w: sp.S.Half, u: sp.S.Half}


@pytest.mark.parametrize("unknown", [c, m])
def test_linex_of_either_sign(unknown):
    linex = bs.Loss(sp.exp(s * (d / t - 1)) - s * (d / t - 1) - 1, d)
    best = bs.best_in_class(WAIT, unknown * x, linex, solve_for=[unknown])
    for value in (-1, 2):  # the risk e^-s/(1 - c s) - c s + s - 1 is least where (1 - c s)² = e^-s
        assert best.conditions.subs(s, value)
        assert float(best.solution[unknown].subs(s, value)) == pytest.approx((1 - math.exp(-value / 2)) / value)
    assert not best.conditions.subs(s, 0)


def test_rules_must_be_decisions():
    with pytest.raises(bs.ModelError, match="keep to an integer"):
        bs.best_in_class(NORMAL, x + m, bs.Loss((t - k) ** 2, k), solve_for=[m])
    with pytest.raises(bs.ModelError, match="keep to"):
        bs.dominates(NORMAL, x, x + 1, SQUARE, assume=[abs(d) >= 1])
    with pytest.raises(bs.ModelError, match="not this loss's decision"):
        bs.admissible(NORMAL, x, bs.losses.quadratic(t), assume=[d >= 0])
