"""Plates in which each item is bounded by, or fixed at, a statistic of a whole vector."""

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

t, m = sp.symbols("t m")
v, n, i = sp.Symbol("v", positive=True), sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, U, Z = sp.IndexedBase("x"), sp.IndexedBase("u"), sp.IndexedBase("z", positive=True)
MEAN = sp.Sum(Z[i], (i, 1, n)) / n


def each(law):
    return bs.plate(law, (i, 1, n))


GROUPS = each(bs.Normal(X[i], U[i], sd=1))


def test_a_prior_bounded_by_a_statistic():
    found = bs.bayes_estimator(GROUPS, each(bs.Uniform(U[i], 0, MEAN))).evalf(subs={X: [1, 2], Z: [1, 2]})
    assert list(found) == pytest.approx([stats.truncnorm(-seen, 1.5 - seen, seen).mean() for seen in (1, 2)])


def test_observations_bounded_by_a_statistic():
    sample = each(bs.Uniform(X[i], 0, t * MEAN))
    assert bs.verify(bs.mle(sample, t), sample.max() / MEAN)
    assert bs.verify(bs.expectation(sample.max(), sample), t * MEAN * n / (n + 1))


def test_empirical_bayes_pools_groups_that_vary_too_little():
    prior = bs.empirical_bayes(GROUPS, each(bs.Normal(U[i], m, variance=v)), solve_for=[m, v])
    estimator = bs.bayes_estimator(GROUPS, prior)
    assert estimator.conditions is sp.true
    assert estimator.expr.args[-1].expr == GROUPS.mean()
