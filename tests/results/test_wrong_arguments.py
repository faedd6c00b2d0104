"""An argument of the wrong kind raises the package's own error; and what is easily taken amiss is not."""

import pickle

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym import losses

x, t, d = sp.symbols("x t d")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
MODEL, PRIOR = bs.Poisson(x, t), bs.Gamma(t, 2, rate=1)
ESTIMATOR, SAMPLE = bs.bayes_estimator(MODEL, PRIOR), bs.iid(MODEL, 5)

TAKE_A_SCALAR = [
    losses.absolute,
    losses.stein,
    lambda value: losses.two_slope(t, value, 1),
    lambda value: losses.linex(t, value),
    lambda value: losses.huber(t, value),
    lambda value: losses.zero_one(t, value),
    lambda value: losses.weighted(t, value),
    lambda value: bs.Loss((t - d) ** 2, value),
    lambda value: (MODEL * PRIOR).marginal(value),
    lambda value: bs.from_tex(value, "eq:risk"),
    lambda value: ESTIMATOR.subs(value, 1),
    lambda value: ESTIMATOR.lambdify(value),
    PRIOR.cdf,
    SAMPLE.sum,
    SAMPLE.__getitem__,
]


@pytest.mark.parametrize("call", TAKE_A_SCALAR)
def test_what_is_no_scalar(call):
    for value in ("t + 1", float("nan"), [], {"t": 1}, t > 1, abs, 1j):
        with pytest.raises(bs.ModelError):
            call(value)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SAMPLE[0], "numbered from 1 to 5"),
        (lambda: SAMPLE[6], "numbered from 1 to 5"),
        (lambda: losses.quadratic([]), "empty"),
        (lambda: bs.Normal(x, (t, 1), sd=1), "not a scalar"),
        (lambda: bs.map_estimator(None, PRIOR, data=[1]), "must be a law"),
        (lambda: bs.credible_set(PRIOR, 0.9, stats.norm.ppf([0.1, 0.9])), '"hpd" or "equal_tailed"'),
        (lambda: bs.Dirichlet(sp.IndexedBase("p"), sp.IndexedBase("a")), "size="),
        (lambda: ESTIMATOR.lambdify(x)("three"), "must be numbers"),
        (lambda: bs.expectation("t", PRIOR), "text is never evaluated"),
        (lambda: bs.table(ESTIMATOR, {x: [1]}, subs=2), "a dict from symbols"),
        (lambda: bs.table(ESTIMATOR, {x: range(10**12)}), "at most 100,000 rows"),
        (lambda: ESTIMATOR.plot((x, 0, 3), ax="left"), "matplotlib Axes"),
    ],
)
def test_the_cause_is_named(call, cause):
    with pytest.raises(bs.ModelError, match=cause):
        call()


def test_a_cdf_at_a_function_of_its_own_variable():
    assert float(PRIOR.cdf(2 * t + 1).evalf(subs={t: 0.25})) == pytest.approx(stats.gamma(2).cdf(1.5))


def test_a_numerical_root_equals_itself_after_pickling():
    estimate = bs.mle(bs.Gamma(x, a, rate=b), a, b, data=[1.2, 5, 2, 3.3]).expr
    assert pickle.loads(pickle.dumps(estimate)) == estimate


def test_a_long_number_shows_its_size():
    better = bs.probability(x > t, bs.Beta(t, 4313, 116034) * bs.Beta(x, 4490, 115384))
    assert repr(better).endswith(" ≈ 0.982589")  # by quadrature
    assert repr(bs.Normal(x, sp.Rational(10**15 + 1, 3 * 10**15), sd=1)).endswith(" ≈ Normal(0.333333, variance=1)")
    assert repr(PRIOR.cdf(1)) == "1 - 2 e^(-1)"
    assert f"Gamma(1{'0' * 4999}2," in repr(bs.posterior(MODEL, PRIOR, data=10**5000))


def test_a_series_subtracts_its_negative_terms():
    assert repr(bs.Gamma(t, a + x, rate=b + 1).mean().asymptotic(b, 2)) == "(a + x)/b - (a + x)/b^2"


def test_an_entry_of_a_vector_of_symbolic_size():
    y, m = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("m", n, 1)
    mean = bs.MultivariateNormal(y, m, covariance=sp.Identity(n)).mean()
    assert mean[1].evalf(subs={m: [3, 5]}) == 5.0
    for index in (-1, 0.5, n):
        with pytest.raises(IndexError):
            mean[index]


def test_results_compare():
    median, tail = PRIOR.quantile(0.5), bs.probability(t > 1, PRIOR)
    assert (median > 1.678, median < 1.679, 0.7 < tail <= 0.7, max(tail, median) is median) == (True, True, False, True)
    assert PRIOR.mean() >= 2
    assert tail < sp.oo
    assert (ESTIMATOR > 3) == (ESTIMATOR.expr > 3)


def test_a_rounded_number_has_no_digit_that_was_not_asked_for():
    assert bs.table({"mean": 1163.7 * x}, {x: [1]}, digits=4).text().split()[-1] == "1164"
