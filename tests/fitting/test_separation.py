"""A logistic regression whose classes a line separates has no maximum."""

import pytest
import sympy as sp

import bayes_sym as bs


def test_a_search_that_runs_far_out_finds_no_maximum():
    (m, t), i, Y, Z = sp.symbols("m t"), sp.Symbol("i", integer=True), sp.IndexedBase("y"), sp.IndexedBase("z")
    model = bs.plate(bs.Bernoulli(Y[i], 1 / (1 + sp.exp(-m - t * Z[i]))), (i, 1, 7))
    with pytest.raises(bs.UndefinedError, match="keeps rising"):
        bs.mle(model, m, t, data={Y: [0, 1, 0, 1, 0, 1, 1], Z: [0.5, 1, -1, 2, 0, 1.5, 1]})
