"""A claim's own conditions, against those that the result needs."""

import pytest
import sympy as sp

import bayes_sym as bs

x = sp.Symbol("x")
t, a, b, c = sp.symbols("t a b c", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)
ONE = bs.Exponential(x, rate=t)
SAMPLE = bs.iid(ONE, n)
CENSORED = SAMPLE.censor(failures=r)


def entropy_estimator(model):
    return bs.bayes_estimator(model, bs.Gamma(t, a, rate=b), bs.losses.entropy(t, c))


def risk_of_mle(model):
    return bs.risk(model, bs.mle(model, t), bs.losses.quadratic(t))


def variance_estimator():
    model = bs.MultivariateNormal(sp.MatrixSymbol("y", n, 1), sp.ZeroMatrix(n, 1), covariance=t * sp.Identity(n))
    return bs.bayes_estimator(model, bs.InverseGamma(t, a, scale=b))


@pytest.mark.parametrize(
    ("question", "right", "too_wide"),
    [
        (
            lambda: entropy_estimator(ONE),
            [a + 1 > c, a > c, (a + 1) ** 2 > c**2],
            [a + 2 > c, a + 1 >= c, 2 * a > c, a + b + 1 > c, (a + 1) ** 2 + sp.Rational(1, 10**6) > c**2],
        ),
        (lambda: entropy_estimator(SAMPLE), [a + n > c], [a + n + 1 > c]),
        (lambda: entropy_estimator(CENSORED), [a + r > c], [a + n > c]),
        (lambda: risk_of_mle(SAMPLE), [n > 2, n > 3], [n > 1, n >= 2]),
        (lambda: risk_of_mle(CENSORED), [r > 2], [r > 1, n > 2]),
        (variance_estimator, [n + 2 * a > 2], [n + 4 * a > 2]),
    ],
)
def test_a_condition_that_is_too_wide_is_refuted_in_the_gap(question, right, too_wide):
    result = question()
    for condition in right:
        assert bs.verify(result, result.expr, assume=condition).status == "proved", condition
    for condition in too_wide:
        verdict = bs.verify(result, result.expr, assume=condition)
        assert verdict.status == "refuted", condition
        assert condition.subs(verdict.witness.point)
        assert not result.conditions.subs(verdict.witness.point)


def test_a_condition_about_something_else_leaves_an_omission():
    estimator = entropy_estimator(ONE)
    verdict = bs.verify(estimator, estimator.expr, assume=b > 1)
    assert (verdict.status, verdict.omission()) == ("proved", "the claim omits the condition a + 1 > c")


@pytest.mark.parametrize("condition", ["n > 2", r"n \ge 3", "n > 3", "n > 5", "n > 10", "n^2 > 9"])
def test_a_wrong_formula_is_refuted_at_a_size_that_its_condition_allows(condition):
    verdict = bs.verify(risk_of_mle(SAMPLE), rf"\frac{{t^2}}{{n}}, \quad {condition}")
    assert verdict.status == "refuted"
    assert verdict.witness.point[n] > 2
