"""Comparing rules that are written in matrix symbols."""

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

k = sp.Symbol("k", positive=True, integer=True)
c, v = sp.Symbol("c"), sp.Symbol("v", positive=True)
x, t, d, m = (sp.MatrixSymbol(name, k, 1) for name in "xtdm")
S, V = (sp.MatrixSymbol(name, k, k) for name in "SV")
MODEL = bs.MultivariateNormal(x, t, covariance=sp.Identity(k))
LOSS, Q = bs.Loss((t - d).T * (t - d), d), (x.T * x)[0, 0]
JAMES_STEIN = (1 - (k - 2) / Q) * x


def test_the_risk_of_shrinking_towards_a_point():
    model = bs.MultivariateNormal(x, t, covariance=v * sp.Identity(k))
    rule = m + (1 - v * (k - 2) / sp.Trace((x - m).T * (x - m))) * (x - m)
    risk = bs.risk(model, rule, LOSS, assume=[k > 2]).evalf(subs={t: [3, 5, 1, 3], m: [1, 1, 1, 1], v: 4})
    assert float(risk) == pytest.approx(4 * (4 - 4 * stats.ncx2(4, 6).expect(lambda q: 1 / q)))


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (JAMES_STEIN, x, "proved"),
        (sp.Max(0, 1 - (k - 2) / Q) * x, JAMES_STEIN, "proved"),
        (x, 2 * x, "proved"),
        (x, JAMES_STEIN, "refuted"),
        ((1 - 3 * (k - 2) / Q) * x, x, "refuted"),
        (x / 2, x, "refuted"),
        (x, x / 2, "refuted"),
        (x, x, "refuted"),
    ],
)
def test_dominance(first, second, status):
    verdict = bs.dominates(MODEL, first, second, LOSS, assume=[k > 2])
    assert verdict.status == status
    assert verdict.explain()


def test_a_size_that_is_a_number():
    y, mean, guess = (sp.MatrixSymbol(name, 4, 1) for name in "ytd")
    model, loss = (
        bs.MultivariateNormal(y, mean, covariance=sp.eye(4)),
        bs.Loss((mean - guess).T * (mean - guess), guess),
    )
    assert bs.dominates(model, (1 - 2 / (y.T * y)[0, 0]) * y, y, loss).status == "proved"
    assert not bs.dominates(model, (1 - 5 / (y.T * y)[0, 0]) * y, y, loss)


def test_admissibility():
    model, prior = bs.MultivariateNormal(x, t, covariance=S), bs.MultivariateNormal(t, m, covariance=V)
    assert bs.admissible(model, prior, LOSS).status == "proved"
    flat = bs.admissible(MODEL, bs.density(1, (t, -sp.oo, sp.oo)), LOSS, assume=[k > 2])
    assert flat.status == "refuted"
    assert (flat.witness.first, flat.witness.second) == (2, flat.witness.point[k])


def test_the_best_shrinkage_is_minimax():
    best = bs.best_in_class(MODEL, (1 - c / Q) * x, LOSS, solve_for=[c], assume=[k > 2])
    assert best.solution == {c: k - 2}
    assert best.subs({k: 5}).solution == {c: 3}
    assert bs.is_minimax(MODEL, best.estimator, LOSS, assume=[k > 2]).status == "proved"


def test_the_positive_part_of_an_estimate_from_a_sample():
    y, mean, n = *sp.symbols("y mu"), k
    sample = bs.iid(bs.Normal(y, mean, sd=1), n)
    unbiased, loss = sample.mean(y) ** 2 - 1 / n, bs.losses.quadratic(mean**2)
    assert bs.dominates(sample, sp.Max(0, unbiased), unbiased, loss).status == "proved"
    assert not bs.dominates(sample, sp.Max(-2, unbiased), unbiased, loss)
