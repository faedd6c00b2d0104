import operator
import pickle
from functools import reduce

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

X, T, D = map(sp.IndexedBase, "xtd")
i, j = sp.symbols("i j", integer=True)
p = sp.Symbol("p", positive=True, integer=True)
a, b, s = sp.symbols("a b s", positive=True)


def problem(size, sd=1):
    model = bs.plate(bs.Normal(X[i], T[i], sd=sd), (i, 1, size))
    return model, bs.Loss(sp.Sum((D[i] - T[i]) ** 2, (i, 1, size)), D[i]), sp.Sum(X[j] ** 2, (j, 1, size))


def times(factor):
    return {D[i]: factor * X[i]}


MODEL, LOSS, Q = problem(p)
JAMES_STEIN, POSITIVE_PART = times(1 - (p - 2) / Q), times(sp.Max(0, 1 - (p - 2) / Q))
AVERAGE = MODEL.mean(X[i])
LINDLEY = {D[i]: AVERAGE + (1 - (p - 3) / MODEL.sum((X[i] - AVERAGE) ** 2)) * (X[i] - AVERAGE)}


def test_the_james_stein_risk():
    risk = pickle.loads(pickle.dumps(bs.risk(MODEL, JAMES_STEIN, LOSS)))
    assert risk.conditions == (p > 2)
    assert "E[p - (p - 2)^2/Q]" in risk.explain()
    assert [risk.evalf(subs={T: [0] * size}) for size in (1, 2, 3, 8)] == [sp.oo, 2.0, 2.0, 2.0]
    counts = np.arange(200)
    expected = 5 - 9 * (stats.poisson.pmf(counts, 7 / 2) / (3 + 2 * counts)).sum()
    assert float(risk.evalf(subs={T: [1, 2, 0, 1, -1]})) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("rule", "on_draws"),
    [
        (POSITIVE_PART, lambda x, q: np.maximum(0, 1 - 3 / q) * x),
        (times(1 - 2 / (Q + 1)), lambda x, q: (1 - 2 / (q + 1)) * x),
        (times(1 - 1 / sp.sqrt(Q)), lambda x, q: (1 - q**-0.5) * x),
        (times(sp.Piecewise((0, Q < 7), (1, True))), lambda x, q: (q >= 7) * x),
        (LINDLEY, lambda x, q: x - 2 * (x - x.mean(0)) / (5 * x.var(0))),
    ],
)
def test_other_shrinkage_rules_by_simulation(rule, on_draws):
    means = np.array([[1.0], [2], [0], [-1], [0.5]])
    draws = means + np.random.default_rng(1).standard_normal((5, 200_000))
    losses = ((on_draws(draws, (draws**2).sum(0)) - means) ** 2).sum(0)
    found = bs.risk(MODEL, rule, LOSS, assume=p > 3).evalf(6, subs={T: list(means[:, 0])})
    assert float(found) == pytest.approx(losses.mean(), abs=4 * stats.sem(losses))


def test_another_variance_scales_the_risk():
    model, loss, _ = problem(p, sd=s)
    scaled = bs.risk(model, times(1 - (p - 2) * s**2 / Q), loss).evalf(subs={s: 2, T: [2, 4, 6]})
    assert float(scaled) == pytest.approx(4 * float(bs.risk(MODEL, JAMES_STEIN, LOSS).evalf(subs={T: [1, 2, 3]})))


@pytest.mark.parametrize(
    ("better", "worse", "assume"),
    [
        (JAMES_STEIN, times(1), [p >= 3]),
        (POSITIVE_PART, times(1), [p >= 3]),
        (POSITIVE_PART, JAMES_STEIN, [p >= 3]),
        (LINDLEY, times(1), [p >= 4]),
        (times(1 - a / (Q + b)), times(1), [p >= 3, a <= 2 * (p - 2)]),
        (times(1), times(2), []),
    ],
)
def test_dominance_in_any_dimension(better, worse, assume):
    verdict = bs.dominates(MODEL, better, worse, LOSS, assume)
    assert (verdict.status, verdict.conditions) == ("proved", True)
    assert bs.dominates(MODEL, worse, better, LOSS, assume).status == "refuted"


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_james_stein_needs_three_dimensions(size):
    model, loss, length = problem(size)
    verdict = bs.dominates(model, times(1 - (size - 2) / length), times(1), loss)
    assert verdict.status == ("proved" if size > 2 else "refuted")


def test_shrinking_too_much_or_in_too_few_dimensions():
    assert bs.dominates(MODEL, JAMES_STEIN, times(1), LOSS).witness.point[p] == 1
    assert bs.dominates(MODEL, times(1 - 3 * (p - 2) / Q), times(1), LOSS, p >= 3).status == "refuted"
    model, loss, length = problem(2)
    assert bs.risk(model, times(1 - 1 / length), loss).expr is sp.oo
    assert bs.dominates(model, times(1 - 1 / (1 + length)), times(1), loss).status == "refuted"


@pytest.mark.parametrize("size", [2, 3, 5])
def test_an_explicit_product_agrees_with_the_plate(size):
    xs, ts = sp.symbols(f"x:{size}"), sp.symbols(f"t:{size}")
    model = reduce(operator.mul, (bs.Normal(x, t, sd=1) for x, t in zip(xs, ts, strict=True)))
    rule = [(1 - 1 / (1 + sum(y**2 for y in xs))) * x for x in xs]
    explicit = bs.risk(model, rule, bs.losses.quadratic(ts)).evalf(10, dict(zip(ts, range(size), strict=True)))
    plate = bs.risk(MODEL, times(1 - 1 / (1 + Q)), LOSS).evalf(10, {T: list(range(size))})
    assert float(explicit) == pytest.approx(float(plate))
    flat = bs.admissible(model, bs.density(1, *((t, -sp.oo, sp.oo) for t in ts)))
    assert flat.status == ("refuted" if size > 2 else "undecided")


def test_a_fact_about_the_means_holds_of_each():
    assert bs.dominates(MODEL, times(1), {D[i]: X[i] / 2 - 1}, LOSS).status == "refuted"
    assert bs.dominates(MODEL, times(1), {D[i]: X[i] / 2 - 1}, LOSS, assume=T[i] >= 0).status == "proved"
    assert bs.dominates(MODEL, {D[i]: sp.Max(X[i], 0)}, times(1), LOSS, assume=T[i] >= 0).status != "refuted"
    assert bs.dominates(MODEL, times(1), {D[i]: X[i] / 2 - 1}, LOSS, assume=T[1] >= 0).status != "proved"


def test_covariates_are_constants():
    regression = bs.plate(bs.Normal(X[i], a * T[i], sd=1), (i, 1, p))
    least_squares = regression.sum(T[i] * X[i]) / regression.sum(T[i] ** 2)
    ratio = regression.sum(X[i]) / regression.sum(T[i])
    verdict = bs.dominates(regression, least_squares, ratio, bs.losses.quadratic(a))
    holds = verdict.conditions.subs(p, 2).doit()
    assert verdict.status == "proved"
    assert [bool(holds.subs({T[1]: 1, T[2]: second})) for second in (1, 2)] == [False, True]


def test_admissibility_of_vectors():
    assert bs.admissible(MODEL, bs.plate(bs.Normal(T[i], 0, variance=a), (i, 1, p)), LOSS)
    flat = bs.admissible(MODEL, bs.plate(bs.density(1, (T[i], -sp.oo, sp.oo)), (i, 1, p)), LOSS)
    assert (flat.status, flat.conditions) == ("refuted", p > 2)
    assert bs.admissible(MODEL, JAMES_STEIN, LOSS, assume=p >= 3).status == "refuted"
