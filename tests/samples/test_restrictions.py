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


def test_a_weight_on_one_observation_is_not_on_each():
    x = sp.Symbol("x")
    sample = bs.iid(bs.Exponential(x, rate=1), k)
    assert bs.expectation(sample.sum(), sample.weight(sample[1])).expr == k + 1
    assert bs.expectation(sample.sum(), sample, assume=[x > 1]).expr == 2 * k
    assert sample.transform(t, sample[1] + sample[2]).parameters == {"shape": 2, "rate": 1}


def test_a_restricted_prior_is_normalised_again():
    x, m = sp.symbols("x m")
    model, loss = bs.Normal(x, t, sd=1), bs.losses.quadratic(t)
    risk = bs.bayes_risk(model, bs.Normal(t, 0, sd=1), loss, x / 2, assume=[t > 1])
    assert float(risk.evalf()) == pytest.approx((1 + stats.truncnorm(1, np.inf).moment(2)) / 4)
    fitted = bs.empirical_bayes(model, bs.Normal(t, m, sd=1), [m], data=2, assume=[t > 0]).solution[m]
    grid = np.linspace(0, 3, 3001)
    heights = stats.norm.logpdf(2, grid, 2**0.5) + stats.norm.logcdf((2 + grid) / 2**0.5) - stats.norm.logcdf(grid)
    assert float(fitted) == pytest.approx(grid[heights.argmax()], abs=1e-3)
    assert bs.maxent_prior((t, -sp.oo, sp.oo), {t: 1}, assume=[t > 0]).family == "Exponential"


def test_a_fact_restricts_the_mode_of_each_item():
    assert list(bs.map_estimator(MODEL, PRIOR, assume=[M[i] > 0], data=[2, -2]).expr) == [1, 0]


def test_a_fact_about_one_entry_restricts_the_prior():
    right = stats.truncnorm(-(0.5**0.5), np.inf, 0.5, 0.5**0.5).mean()
    found = bs.posterior(MODEL, PRIOR, data=[1, 2], assume=[M[1] > 0]).mean()
    assert np.array(found.evalf(), float).ravel() == pytest.approx([right, 1])
    assert bs.marginal(MODEL, PRIOR, assume=[M[1] > 0]).family is None
    with pytest.raises(bs.ModelError, match="scalar parameters"):
        bs.map_estimator(MODEL, PRIOR, data=[-2, -2], assume=[M[1] > 0])


def test_the_marginal_under_a_restricted_prior_is_a_law():
    x = sp.Symbol("x")
    found = bs.marginal(bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1), data=1, assume=[t > 0])
    assert float(found.evalf()) == pytest.approx(stats.skewnorm(1, scale=2**0.5).pdf(1))


def test_an_entry_is_no_constant_beside_a_statistic_in_the_loss():
    tilted = bs.bayes_estimator(MODEL, PRIOR, bs.Loss((t - M[1]) ** 2 * sp.exp(TOTAL), t))
    assert tilted.subs({Y: [1, 2]}).expr == 1  # the mean 1/2 plus the variance 1/2


def test_entries_that_are_not_alike_have_no_common_estimator():
    with pytest.raises(bs.ModelError, match=r"m\[1\] is unlike the other entries"):
        bs.bayes_risk(MODEL, PRIOR, assume=[M[1] > 0])


def test_the_last_count_of_each_multinomial_row_is_checked():
    counts, chances, trials = sp.symbols("u v w"), sp.symbols("p q r"), sp.Symbol("N", integer=True)
    prior = bs.Dirichlet(chances, [1, 1, 1])
    for size in (4, trials):
        model = bs.iid(bs.Multinomial(counts, size, chances), 2)
        for data in ([(1, 0, 3), (2, 1, 1)], dict(zip(counts, ([1, 2], [0, 1], [3, 1]), strict=True))):
            assert bs.posterior(model, prior, data=data).mean().expr == sp.Matrix([4, 2, 5]) / 11
        with pytest.raises(bs.UndefinedError, match="position 1"):
            bs.posterior(model, prior, data=[(1, 0, 3), (2, 1, 2)])
