"""Numbers, substitutions, arithmetic, pickles and threads."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, p, m = sp.symbols("x t p m")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R = sp.Rational
PROBLEM = bs.Binomial(x, n, p), bs.Beta(p, a, b)
MEAN = (a + x) / (a + b + n)


@pytest.fixture
def estimator():
    return bs.bayes_estimator(*PROBLEM)


def test_every_digit_is_right(estimator):
    at = {a: sp.sqrt(2), b: sp.pi, n: 10**12, x: 10**11}
    assert abs(estimator.evalf(50, subs=at) / MEAN.subs(at) - 1).evalf(60) < 1e-49


def test_floats_are_the_numbers_that_they_stand_for(estimator):
    assert estimator.subs({a: 1 - 0.95, b: 1 / 3, n: 3.0, x: np.int64(2)}).expr == R(123, 203)
    long = estimator.subs({a: 0.12345678901234568, b: 1, n: 3, x: 2})
    assert long.expr.is_Float
    assert float(long) == pytest.approx(2.12345678901234568 / 4.12345678901234568, rel=1e-15)


def test_substitution_is_simultaneous_and_takes_names(estimator):
    assert estimator.subs({a: b, b: a}).expr == (b + x) / (a + b + n)
    assert estimator.subs({"x": n}).expr == (a + n) / (a + b + n)


def test_values_where_the_conditions_fail_are_derived_afresh():
    u, v = sp.symbols("u v")
    estimator = bs.bayes_estimator(PROBLEM[0], bs.density(p ** (u - 1) * (1 - p) ** (v - 1), (p, 0, 1)))
    assert float(estimator.evalf(subs={u: 0, v: 0, n: 10, x: 3})) == pytest.approx(0.3)
    with pytest.raises(bs.UndefinedError, match="improper"):
        estimator.evalf(subs={u: 0, v: 0, n: 10, x: 0})


@pytest.mark.parametrize("place", [0, 0.3, 1, 1.5, -1])
def test_a_density_inside_at_and_beyond_its_ends(place):
    found = bs.posterior(*PROBLEM).evalf(subs={p: place, a: 1, b: 1, n: 3, x: 0})
    assert float(found) == pytest.approx(stats.beta.pdf(place, 1, 4))


def test_a_density_after_a_billion_trials():
    found = bs.posterior(*PROBLEM).evalf(subs={p: 0.3, a: 1, b: 1, n: 10**9, x: 3 * 10**8})
    assert float(found) == pytest.approx(stats.beta.pdf(0.3, 3e8 + 1, 7e8 + 1))


@pytest.mark.parametrize(
    "operation",
    [
        lambda r: 1 - r,
        lambda r: r**2 / (r + 1),
        lambda r: 2**-r,
        lambda r: x * r * 0.5,
        lambda r: sum([r, r]),
        lambda r: r + np.float64(2),
        lambda r: np.float64(2) * r,
    ],
)
def test_arithmetic(same_value, estimator, operation):
    result = operation(estimator)
    assert isinstance(result.expr, sp.Expr)
    assert not result.expr.is_Matrix
    same_value(result, operation(MEAN))


def test_sympy_takes_a_result_as_its_formula(estimator):
    assert sp.diff(estimator, x) == 1 / (a + b + n)
    assert sp.exp(estimator) == sp.exp(MEAN)


@pytest.mark.parametrize("operation", [lambda r: r - r, lambda r: 0 * r, lambda r: r * (a - 1), lambda r: 1 / r])
def test_conditions_survive_cancellation(operation):
    result = operation(bs.InverseGamma(t, a, scale=b).mean())
    assert [bool(result.conditions.subs(a, value)) for value in (1, 2)] == [False, True]
    with pytest.raises(bs.UndefinedError, match="does not exist"):
        result.evalf(subs={a: 0.5, b: 1})


def test_conditions_can_be_evaluated_at_any_point():
    mean = bs.expectation(m**x, bs.mass(1 / ((x + 1) * (x + 2)), (x, 0, sp.oo)))
    assert [bool(mean.conditions.subs(m, value)) for value in (-2, -0.5, 0.5, 2)] == [False, True, True, False]
    assert mean.conditions.subs(m, 0) in (sp.true, sp.false)
    assert [float(mean.evalf(subs={m: value})) for value in (0, 1)] == [0.5, 1]


QUESTIONS = [
    lambda: bs.posterior(*PROBLEM),
    lambda: bs.marginal(*PROBLEM),
    lambda: bs.bayes_estimator(*PROBLEM, bs.losses.absolute(p)),
    lambda: bs.bayes_risk(*PROBLEM),
    lambda: bs.minimax(*PROBLEM, solve_for=[a, b]),
    lambda: bs.fisher_information(bs.Gamma(x, a, rate=b), a, b),
    lambda: bs.posterior(bs.Normal(x, t, sd=1), bs.Logistic(t, 0, b)).mean(),
]
AT = {a: 2, b: 3, n: 5, x: 1, p: R(1, 4)}


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("shown_first", [False, True])
def test_pickling(question, shown_first):
    result = question()
    _ = shown_first and result.explain()
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.explain("latex")) == (repr(result), result.explain("latex"))
    assert copy.evalf(8, subs=AT) == result.evalf(8, subs=AT)


def test_threads_agree_with_one_thread():
    def answer(question):
        result = question()
        return repr(result), result.evalf(8, subs=AT)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, QUESTIONS * 2)) == list(map(answer, QUESTIONS)) * 2
