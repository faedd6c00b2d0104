"""A range of decisions that loses need not have a minimum of its own. The posterior is Beta(2, 1), of variance 1/18."""

import pytest
import sympy as sp

import bayes_sym as bs

x, t, d = sp.symbols("x t d")
a = sp.Symbol("a", positive=True)
TWO_VALLEYS = (d - 4) ** 2 * (d - 6) ** 2


def best(loss, **options):
    return bs.bayes_estimator(bs.Bernoulli(x, t), bs.Uniform(t, 0, 1), bs.Loss(loss, d), data=1, **options)


def capped(level, beyond):
    return sp.Piecewise(((d - t) ** 2 + level, d <= 2), (beyond, True))


@pytest.mark.parametrize("excess", [20 / d, 99 * sp.exp(-d * t), 99 * sp.exp(-d) + sp.exp(-(d**2)), TWO_VALLEYS])
def test_the_lower_side_of_a_jump_decides(excess):
    assert float(best(capped(0, 5 + excess))) == pytest.approx(2 / 3)
    with pytest.raises(bs.UndefinedError, match=r"no minimum|no single best"):
        best(capped(6, 5 + excess)).evalf()


def test_a_slow_fall_is_compared_by_its_limit():
    assert best(capped(0, sp.Rational(1, 17) + 100 / sp.log(d))).expr == sp.Rational(2, 3)
    with pytest.raises(bs.UndefinedError, match="no minimum"):
        best(capped(0, sp.Rational(1, 19) + 100 / sp.log(d))).evalf()


def test_in_symbols_the_limit_gives_a_condition():
    found = best(capped(a, 5 + 2 * (a + 10) / d))
    assert found.expr == sp.Rational(2, 3)
    assert found.conditions.as_set() == sp.Interval(-sp.oo, 5 - sp.Rational(1, 18))


def test_a_single_decision_beats_a_fall_that_it_equals():
    assert best(sp.Piecewise((sp.Rational(5, 3), sp.Eq(d, 0)), (t + 1 + sp.exp(-d), True))).expr == 0
    with pytest.raises(bs.UndefinedError, match="no minimum"):
        best(sp.Piecewise((2, sp.Eq(d, 0)), (t + 1 + sp.exp(-d), True)))


def test_steep_valleys_are_not_tied():
    loss = (t + 1) * sp.exp(abs(d + sp.Rational(5, 2)) / 10 + (d**2 - 500000) ** 2)
    assert float(best(loss, assume=[d <= 20000])) == pytest.approx(-(500000**0.5))


def test_a_jump_that_the_slope_does_not_show():
    with pytest.raises(bs.UndefinedError, match="no single best"):
        best(t - sp.atan(1 / d), assume=[d >= -2, d <= 4]).evalf()
