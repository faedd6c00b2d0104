"""Facts that are no intervals are honoured, or refused."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, d, w = sp.symbols("x t d w")
a, b, c = sp.symbols("a b c", positive=True)
k = sp.Symbol("k", integer=True)
TRIALS, NORMAL, COIN = bs.Binomial(x, 3, t), bs.Normal(x, t, sd=1), bs.Bernoulli(x, t)
SQUARE, WHOLE = bs.Loss((t - d) ** 2, d), bs.Loss((t - k) ** 2, k)
LOW, HIGH = sp.Rational(1, 5), sp.Rational(4, 5)
GAP = (d <= LOW) | (d >= HIGH)


@pytest.mark.parametrize(
    ("loss", "fact", "value"),
    [  # each is the least loss at the parameter that is furthest from all decisions
        (SQUARE, GAP, 0.09),
        (SQUARE, abs(d) >= 3, 9),
        (SQUARE, d**3 <= sp.Rational(1, 1000), 0.81),
        (SQUARE, sp.Eq(d, LOW), 0.64),
        (SQUARE, sp.Eq(d**2, 2), 2),
        (bs.Loss(abs(t - d), d), GAP, 0.3),
        (WHOLE, sp.Ne(k, 1), 1),
        (WHOLE, abs(k) >= 5, 25),
    ],
)
def test_gaps_between_decisions(loss, fact, value):
    found = bs.least_favorable(TRIALS, (t, 0, 1), loss, assume=[fact])
    assert found.lower <= value <= found.upper
    rule = found.estimator
    taken = rule.weights if isinstance(rule, bs.Law) else [rule.subs({x: j}).expr for j in range(4)]
    assert all(fact.subs(loss.decisions[0], decision) for decision in taken)


def test_decisions_that_an_equation_lists():
    prior = bs.Normal(t, 0, sd=1)
    assert bs.bayes_estimator(NORMAL, prior, SQUARE, data=-1, assume=[sp.Eq(d**2, 2)]).expr == -sp.sqrt(2)
    with pytest.raises(bs.ModelError, match="could not be solved"):
        bs.bayes_estimator(NORMAL, prior, SQUARE, assume=[sp.Eq(sp.floor(d), d)])


def test_a_guess_that_is_ruled_out():
    guess = bs.Loss(sp.Piecewise((0, sp.Eq(d, t)), (1, True)), d)
    assert bs.least_favorable(TRIALS, (t, [LOW, sp.S.Half, HIGH]), guess, assume=[GAP]).lower == 1


def test_the_sign_is_minimax_if_no_decision_is_nearer_to_zero():
    sign = sp.Piecewise((1, x > 0), (-1, True))
    assert bs.is_minimax(NORMAL, sign, SQUARE, assume=[abs(d) >= 1], over=(t, -1, 1)).status == "supported"


def test_refusals():
    ends = (t <= LOW) | (t >= HIGH)
    with pytest.raises(bs.ModelError, match="could not be solved"):
        bs.least_favorable(TRIALS, (t, 0, 1), SQUARE, assume=[sp.Eq(sp.floor(d), d)])
    with pytest.raises(bs.ModelError, match="not shown to meet"):
        bs.least_favorable(TRIALS, (t, [LOW, sp.S.Half]), SQUARE, assume=[ends])
    with pytest.raises(bs.ModelError, match="not this loss's decision"):
        bs.least_favorable(TRIALS, (t, 0, 1), assume=[d <= LOW])
    with pytest.raises(bs.ModelError, match="no mass at t = 0"):
        bs.least_favorable(bs.Poisson(x, t, assume=[x > 0]), (t, 0, 4))
    with pytest.raises(bs.UndefinedError, match="out of range"):
        bs.minimax(TRIALS, bs.Beta(t, a, b), solve_for=[a, b], assume=[(a <= LOW) | (a >= 2)])
    with pytest.raises(bs.UndefinedError, match="cannot be levelled"):
        bs.minimax(COIN, bs.atoms(t, {0: w, 1: 1 - w}), bs.Loss((t - d) ** 2 / t, d), solve_for=[w])
    with pytest.raises(bs.ModelError, match="not whole numbers"):
        bs.finite_prior(bs.Poisson(k, 1), 3)


def test_parameters_with_a_gap_are_not_taken_for_their_hull():
    # x/2 + 1/4 has the risk 1/16, and x has at most 0.0099 here
    near = sp.Rational(1, 100)
    assert not bs.is_minimax(COIN, x / 2 + sp.Rational(1, 4), SQUARE, assume=[(t <= near) | (t >= 1 - near)])


@pytest.mark.parametrize(
    ("model", "fact", "value"),
    [(TRIALS, d <= 0.4, 0.36), (bs.Poisson(x, t), d >= 0.9, 0.81)],
)
def test_the_rule_is_defined_where_the_prior_gives_no_chance(model, fact, value):
    rule = bs.least_favorable(model, (t, 0, 1), SQUARE, assume=[fact]).estimator
    xs, ts = np.arange(4 if model is TRIALS else 15), np.linspace(0, 1, 21)[:, None]
    decisions = np.array([float(rule.evalf(subs={x: int(j)})) for j in xs])
    assert all(fact.subs(d, decision) for decision in decisions)
    chances = stats.binom.pmf(xs, 3, ts) if model is TRIALS else stats.poisson.pmf(xs, ts)
    assert (chances * (ts - decisions) ** 2).sum(axis=1).max() == pytest.approx(value)


def test_the_rule_is_defined_beyond_the_prior_where_the_support_moves():
    rule = bs.least_favorable(bs.Uniform(x, 0, t), (t, 1, 3), SQUARE, assume=[d >= 2.9]).estimator
    assert float(rule.evalf(subs={x: 0.5})) == pytest.approx(2.9)
    assert rule.evalf(subs={x: 2}) >= 2.9


def test_moments_need_a_free_decision():
    for loss, assume in ((WHOLE, ()), (bs.Loss((t - 1 - c) ** 2, c), ()), (SQUARE, [GAP])):
        with pytest.raises(bs.ModelError, match="free decision"):
            bs.estimator_in_moments(COIN, t, loss, assume=assume)
    rule = bs.estimator_in_moments(COIN, t, bs.Loss((t - c) ** 2, c))
    assert rule.subs({x: 1}).expr == rule.moments[1] / rule.moments[0]


def test_moments_of_a_count():
    rule, counts = bs.estimator_in_moments(bs.Hypergeometric(x, 6, k, 2), k), np.arange(7)
    uniform = {moment: np.mean(counts ** (order + 1)) for order, moment in enumerate(rule.moments)}
    for seen in range(3):
        mean = np.average(counts, weights=stats.hypergeom.pmf(seen, 6, counts, 2))
        assert float(rule.expr.subs({x: seen, **uniform})) == pytest.approx(mean)
