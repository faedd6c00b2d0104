"""Facts and nulls about the entries or the statistics of a law's own vectors, against normal moments."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

t = sp.Symbol("t")
k = sp.Symbol("k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
Y, M = map(sp.IndexedBase, "ym")
MODEL, PRIOR = bs.plate(bs.Normal(Y[i], M[i], sd=1), (i, 1, k)), bs.plate(bs.Normal(M[i], 0, sd=1), (i, 1, k))
TOTAL, HALF_NORMAL = sp.Sum(M[i], (i, 1, k)), stats.halfnorm.mean()


@pytest.mark.parametrize(
    ("function", "fact", "right"),
    [
        (TOTAL, TOTAL > 0, 2 * HALF_NORMAL),
        (M[1], TOTAL > 0, HALF_NORMAL / 2),
        (M[1], M[1] > 0, HALF_NORMAL),
        (M[1], M[1] > M[2], HALF_NORMAL / 2**0.5),
        (TOTAL, M[i] > 0, 4 * HALF_NORMAL),
    ],
)
def test_a_fact_restricts_the_law(function, fact, right):
    assert float(bs.expectation(function, PRIOR, assume=[fact]).evalf(subs={k: 4})) == pytest.approx(right)


@pytest.mark.parametrize(("null", "right"), [(TOTAL <= 0, -1.5), (M[1] <= 0, -(0.5**0.5))])
def test_a_null_about_a_vector(null, right):
    test = bs.bayes_test(MODEL, PRIOR, null, data=[1, 2])
    assert float(test.probability.evalf()) == pytest.approx(stats.norm.cdf(right))


def test_a_fact_restricts_the_fit_of_each_item():
    assert list(bs.mle(MODEL, M[i], assume=[M[i] >= 0], data=[2, -1]).expr) == [2, 0]
    with pytest.raises(bs.ModelError, match="scalar parameters"):
        bs.mle(MODEL, M[i], assume=[M[1] <= M[2]], data=[2, 1])


def test_a_credible_set_for_one_item_at_data():
    pooled = bs.plate(bs.Normal(M[i], t, sd=1), (i, 1, k)) * bs.density(1, (t, -sp.oo, sp.oo))
    found = bs.credible_set(bs.posterior(MODEL, pooled, data=[1, 2, 6]).marginal(M[1]), 0.95).evalf()
    assert np.array(found.args[:2], float) == pytest.approx(stats.norm(2, (2 / 3) ** 0.5).interval(0.95))
