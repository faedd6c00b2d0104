"""Windows over counts, and decisions that form no interval, against brute force."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, k, d = sp.symbols("x t k d")
a, c = sp.symbols("a c", positive=True)
e = sp.Symbol("e", integer=True)
MODEL, PRIOR = bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1)


@pytest.mark.parametrize("tolerance", [0.25, 0.5, 1, 1.75])
@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_window_holds_as_much_as_any(tolerance, is_mixed):
    prior = bs.mixture((0.5, bs.Poisson(k, 4)), (0.5, bs.Poisson(k, 11))) if is_mixed else bs.Poisson(k, 9)
    values = np.arange(60)
    mass = stats.poisson.pmf(values, 4) + stats.poisson.pmf(values, 11) if is_mixed else stats.poisson.pmf(values, 9)
    mass *= stats.binom.pmf(3, values, 0.5)
    best = float(bs.bayes_estimator(bs.Binomial(x, k, 0.5), prior, bs.losses.zero_one(k, tolerance), data=3))
    held = [mass[abs(values - centre) <= tolerance].sum() for centre in (best, *np.arange(0, 30, 0.125))]
    assert held[0] == pytest.approx(max(held))


def test_a_window_in_symbols():
    best = bs.bayes_estimator(bs.Binomial(x, k, 0.5), bs.Poisson(k, a), bs.losses.zero_one(k, c))
    assert [float(best.evalf(subs={x: 3, a: 9, c: value})) for value in (1, 1.5)] == [7, 7.5]


def test_a_window_weighs_an_atom_against_a_peak():
    prior = bs.mixture((0.5, bs.atoms(t, {0: 1})), (0.5, bs.Normal(t, 0, sd=2)))
    found = [float(bs.bayes_estimator(MODEL, prior, bs.losses.zero_one(t, 0.1), data=value)) for value in (2, 3)]
    assert found == pytest.approx([0.1, 2.4])


@pytest.mark.parametrize("allowed", [abs(d) >= 1, sp.Eq(d, 0) | (d >= 2), (d <= 0) | ((d >= 1) & (d <= 2)), d**2 <= 4])
def test_decisions_from_several_intervals(allowed):
    best = bs.bayes_estimator(MODEL, PRIOR, bs.Loss((d - t) ** 2, d), assume=[allowed])
    grid = np.arange(-80, 81) / 20
    grid = grid[sp.lambdify(d, allowed)(grid)]
    for value in (-5, -0.7, 0.3, 1.3, 2.6, 7):
        assert float(best.evalf(subs={x: value})) == pytest.approx(grid[abs(grid - value / 2).argmin()])


def test_the_likeliest_value_of_half_a_count():
    halves = np.arange(30) / 2
    truth = halves[(stats.poisson.pmf(2 * halves, 3) * stats.norm.pdf(1, halves)).argmax()]
    assert (
        float(bs.bayes_estimator(MODEL, bs.Poisson(k, 3).transform(t, k / 2), bs.losses.zero_one(t), data=1)) == truth
    )


def test_a_whole_number_that_is_left_out():
    loss = bs.Loss(sp.exp(3 * (e - t)) - 3 * (e - t), e)
    assert bs.bayes_estimator(MODEL, PRIOR, loss, data=7.7, assume=[sp.Ne(e, 3)]).expr == 2


def test_an_end_that_is_not_allowed():
    with pytest.raises(bs.UndefinedError, match="not allowed"):
        bs.bayes_estimator(MODEL, PRIOR, bs.Loss((d - t) ** 2, d), data=1, assume=[abs(d) > 1])
