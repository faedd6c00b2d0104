"""Modes of discrete laws with values left out, or with equal masses."""

from itertools import permutations

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

t, x = sp.symbols("t x")
a = sp.Symbol("a", positive=True)
k = sp.Symbol("k", integer=True)


@pytest.mark.parametrize("gap", [2, 3, 4])
def test_a_value_that_is_left_out_is_no_mode(gap):
    truth = np.argmax(stats.poisson.pmf(np.arange(20), 3.5) * (np.arange(20) != gap))
    assert bs.Poisson(k, 3.5, assume=[sp.Ne(k, gap)]).mode().expr == truth
    assert float(bs.Poisson(k, a, assume=[sp.Ne(k, gap)]).mode().evalf(subs={a: 3.5})) == truth


def test_a_decision_does_not_overlook_a_gap():
    prior = bs.Poisson(k, 7, assume=[sp.Ne(k, 3)])
    with pytest.raises(bs.ModelError, match="gaps"):
        bs.bayes_estimator(bs.Binomial(x, k, 0.5), prior, bs.losses.zero_one(k), data=0)


@pytest.mark.parametrize("order", list(permutations([0.5, 1, a])))
def test_of_equal_atoms_the_mode_is_the_least(order):
    mode = bs.atoms(t, dict.fromkeys(order, 1)).mode()
    assert [float(mode.evalf(subs={a: place})) for place in (0.25, 0.75, 1, 2)] == [0.25, 0.5, 1, 0.5]
    assert bs.atoms(t, {place: 1 for place in order if place is not a}).mode().expr == sp.S.Half
