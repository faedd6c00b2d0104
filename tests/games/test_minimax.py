"""Minimax rules by each theorem, and verdicts on rules that are called minimax."""

import pickle

import pytest
import sympy as sp
from sympy import Rational as R
from sympy import oo, sqrt

import bayes_sym as bs
from bayes_sym import losses

x, y, t, u, d, w = sp.symbols("x y t u d w")
a, b, c, s, v = sp.symbols("a b c s v", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, T, D, A = map(sp.IndexedBase, "XTDA")

NORMAL, TRIAL, TRIALS, COUNT = bs.Normal(x, t, sd=1), bs.Bernoulli(x, t), bs.Binomial(x, n, t), bs.Poisson(x, t)
SQUARED, RELATIVE = bs.Loss((t - d) ** 2, d), losses.weighted(t, 1 / t**2)
WIDE, SCALE = bs.Normal(t, 0, sd=b), bs.Gamma(x, v, scale=t)
MEANS = bs.plate(bs.Normal(X[i], T[i], sd=1), (i, 1, k))
SPREAD = bs.plate(bs.Normal(T[i], 0, variance=b), (i, 1, k))
SUMMED = bs.Loss(sp.Sum((D[i] - T[i]) ** 2, (i, 1, k)), D[i])
THREE_POINTS = bs.atoms(t, {0: R(1, 4), R(1, 2): R(1, 2), 1: R(1, 4)})


def ends(bound):
    return bs.atoms(t, {-bound: R(1, 2), bound: R(1, 2)})


@pytest.mark.parametrize(
    ("model", "prior", "loss", "limit", "estimator", "risk"),
    [
        (NORMAL, WIDE, SQUARED, (b, oo), x, 1),
        (NORMAL, bs.density(sp.exp(-b * t**2), (t, -oo, oo)), SQUARED, (b, 0), x, 1),
        (NORMAL, WIDE, losses.linex(t, c), (b, oo), x - c / 2, c**2 / 2),
        (NORMAL, WIDE, losses.absolute(t), {b: oo}, x, sqrt(2 / sp.pi)),
        (COUNT, bs.Gamma(t, 1, rate=b), losses.weighted(t, 1 / t), (b, 0), x, 1),
        (SCALE, bs.InverseGamma(t, a, scale=b), RELATIVE, [(a, 0), (b, 0)], x / (v + 1), 1 / (v + 1)),
        (bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b), RELATIVE, [(b, 0), (a, 0)], 3 * x / 2, R(1, 4)),
        (NORMAL * bs.Normal(y, u, sd=2), WIDE * bs.Normal(u, 0, sd=b), None, (b, oo), [x, y], 5),
        (MEANS, SPREAD, SUMMED, (b, oo), X[i], k),
    ],
)
def test_by_a_limit(model, prior, loss, limit, estimator, risk):
    best = bs.minimax(model, prior, loss, limit=limit)
    assert bs.verify(best.estimator, estimator)
    assert bs.verify(best.risk, risk)
    assert best.whole
    assert best.verdict.status == "proved"
    assert "limit of Bayes risks" in best.theorem


def test_solving_and_a_limit_together():
    best = bs.minimax(COUNT, bs.Gamma(t, a, rate=b), losses.weighted(t, 1 / t), solve_for=[a], limit=(b, 0))
    assert (best.solution, best.expr) == ({a: 1, b: 0}, x)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_samples_agree_with_their_explicit_products(size):
    sample = bs.iid(bs.Normal(x, t, sd=s), n)
    explicit = bs.iid(bs.Normal(x, t, sd=s), size).written_out()
    risks = [bs.minimax(model, WIDE, SQUARED, limit=(b, oo)).risk.expr for model in (sample, explicit)]
    assert risks[0].subs(n, size) == risks[1] == s**2 / size
    solution = bs.minimax(bs.iid(TRIAL, n), bs.Beta(t, a, b), solve_for=[a, b]).solution
    assert solution[a].subs(n, size) == solution[b].subs(n, size) == sqrt(size) / 2


@pytest.mark.parametrize("unknown", [a, A])
def test_a_multinomial_of_any_size(unknown):
    best = bs.minimax(bs.Multinomial(X, n, T, size=k), bs.Dirichlet(T, unknown, size=k), solve_for=[unknown])
    assert best.solution == {unknown: sqrt(n) / k}
    assert bs.verify(best.risk, (1 - 1 / k) / (1 + sqrt(n)) ** 2)


def test_a_sample_of_counts_goes_through_its_sufficient_statistic():
    sample = bs.iid(COUNT, n)
    best = bs.minimax(sample, bs.Gamma(t, a, rate=b), losses.weighted(t, 1 / t), solve_for=[a], limit=(b, 0))
    assert bs.verify(best, sample.mean(x))
    assert best.risk.expr == 1 / n


def test_matrix_symbols():
    data, mean = sp.MatrixSymbol("y", k, 1), sp.MatrixSymbol("m", k, 1)
    model = bs.MultivariateNormal(data, mean, covariance=sp.Identity(k))
    prior = bs.MultivariateNormal(mean, sp.ZeroMatrix(k, 1), covariance=b * sp.Identity(k))
    best = bs.minimax(model, prior, limit=(b, oo))
    assert (best.expr, best.risk.expr) == (data, k)


def test_what_a_solution_needs_of_the_constants_is_a_condition():
    best = bs.minimax(bs.Hypergeometric(x, k, t, n), bs.BetaBinomial(t, k, a, b), solve_for=[a, b])
    assert best.conditions.subs({k: 20, n: 5})
    assert best.conditions.subs({k: 5, n: 5}) is sp.false
    assert best.risk.evalf(subs={k: 20, n: 5}) == pytest.approx((10 - 10 / (1 + (15 / 95) ** 0.5)) ** 2)


def test_a_risk_that_is_greatest_at_the_atoms():
    best = bs.minimax(TRIAL, bs.atoms(t, {0: w, R(1, 4): 1 - w}), solve_for=[w], over=(t, 0, R(1, 4)))
    assert best.verdict.status == "proved"
    assert float(best.risk) == pytest.approx(bs.least_favorable(TRIAL, (t, 0, R(1, 4))).upper)
    assert "minimax for 0 ≤ t ≤ 1/4" in repr(best)


def test_among_tied_bayes_rules_the_minimax_one_is_found():
    best = bs.minimax(TRIAL, THREE_POINTS, losses.absolute(t))
    assert ([best.subs({x: value}).expr for value in (0, 1)], best.risk.expr) == ([R(1, 4), R(3, 4)], R(1, 4))


def test_a_risk_that_is_bounded_only_numerically_is_supported():
    best = bs.minimax(NORMAL, ends(1), over=(t, -1, 1))
    assert (best.expr, best.verdict.status, best.whole) == (sp.tanh(x), "supported", False)


def test_a_small_support_makes_a_small_claim():
    best = pickle.loads(pickle.dumps(bs.minimax(TRIAL, bs.atoms(t, {R(1, 4): w, R(3, 4): 1 - w}), solve_for=[w])))
    assert not best.whole
    assert best.over == sp.Eq(t, R(1, 4)) | sp.Eq(t, R(3, 4))
    assert "minimax only for" in repr(best)
    assert "not all that the model allows" in best.explain()
    assert bs.is_minimax(TRIAL, best, SQUARED).status == "refuted"


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((NORMAL, ends(1)), {}, "at t = 2 the risk is 1.35"),
        ((NORMAL, ends(1.06)), {"over": (t, -1.06, 1.06)}, "at t = 0 the risk"),
        ((TRIAL, bs.atoms(t, {R(1, 4): w, R(3, 4): 1 - w})), {"solve_for": [w], "over": (t, 0, 1)}, "above 3/64"),
        ((TRIAL, bs.atoms(t, {R(1, 2): 1})), {"assume": [t > R(1, 3)]}, "above 0"),
        ((TRIALS, bs.Beta(t, 1, 1)), {}, "does not show"),
        ((NORMAL, WIDE), {"limit": (b, 0)}, "above 0"),
        ((COUNT, bs.Gamma(t, a, rate=b)), {"limit": (b, 0)}, "no finite limit"),
        ((SCALE, bs.InverseGamma(t, w, scale=b), RELATIVE), {"limit": [(w, -1), (b, 0)]}, "fails on the way"),
        ((NORMAL, bs.density(1, (t, -oo, oo))), {}, "no proper prior"),
    ],
)
def test_a_prior_that_proves_nothing_is_refused(arguments, options, words):
    with pytest.raises(bs.UndefinedError, match=words):
        bs.minimax(*arguments, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"limit": (b, oo), "over": (t, 0, 1)}, "not shown to stay within"),
        ({"limit": b}, "a limit is"),
        ({"limit": (c, oo)}, "not a hyperparameter"),
        ({"limit": (b, oo), "solve_for": [b]}, "once"),
        ({"over": (u, 0, 1)}, "each of the prior's variables"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.minimax(NORMAL, WIDE, **options)


@pytest.mark.parametrize(
    ("model", "rule", "loss", "options", "status"),
    [
        (TRIALS, (x + sqrt(n) / 2) / (n + sqrt(n)), SQUARED, {}, "proved"),
        (TRIALS, x / n, losses.weighted(t, 1 / (t * (1 - t))), {}, "proved"),
        (NORMAL, x, SQUARED, {}, "proved"),
        (SCALE, x / (v + 1), RELATIVE, {"over": (t, 0, oo)}, "proved"),
        (TRIAL, (1 + 2 * x) / 4, losses.absolute(t), {"prior": THREE_POINTS}, "proved"),
        (TRIAL, (1 + 2 * x) / 4, losses.absolute(t), {}, "supported"),
        (TRIALS, x / n, SQUARED, {}, "refuted"),
        (TRIALS, x / n, losses.absolute(t), {}, "refuted"),
        (TRIALS, (x + 1) / (n + 2), SQUARED, {"prior": bs.Beta(t, 1, 1)}, "refuted"),
        (TRIAL, R(1, 2), SQUARED, {"prior": bs.atoms(t, {R(1, 2): 1})}, "refuted"),
        (NORMAL, x * R(999, 1000), SQUARED, {}, "refuted"),
        (NORMAL, x + R(1, 1000), SQUARED, {}, "refuted"),
        (NORMAL, x, SQUARED, {"over": (t, -3, 3)}, "refuted"),
        (NORMAL, x, SQUARED, {"assume": [t > -3, t < 3]}, "refuted"),
        (SCALE, x / v, RELATIVE, {}, "refuted"),
        (TRIAL, x / 4 + R(1, 4), losses.zero_one(t), {"over": (t, [R(1, 4), R(1, 2)])}, "refuted"),
        (MEANS, {D[i]: X[i]}, SUMMED, {}, "proved"),
        (bs.iid(NORMAL, n), sp.IndexedBase(x)[1], SQUARED, {}, "refuted"),
        (NORMAL, x, SQUARED, {"over": (t, 0, oo)}, "proved"),
        (NORMAL, sp.Max(x, 0), SQUARED, {"assume": [t >= 0]}, "proved"),
        (NORMAL, x, losses.absolute(t), {"over": (t, -oo, 3)}, "proved"),
        (NORMAL, x + 1, SQUARED, {"assume": [t >= 0]}, "refuted"),
        (NORMAL, x, SQUARED, {"assume": [d > 0]}, "undecided"),
        (bs.Gamma(x, 5, scale=t), -x, bs.Loss((d - t) ** 2 / (d * t), d), {}, "undecided"),
        (NORMAL, 7, bs.Loss(sp.Piecewise((t**2, sp.Eq(d, 0)), (1, sp.Eq(d, 1))), d), {"over": (t, 0, 2)}, "undecided"),
    ],
)
def test_verdicts(model, rule, loss, options, status):
    verdict = bs.is_minimax(model, rule, loss, **options)
    assert verdict.status == status
    assert verdict.explain("latex")
    if status == "refuted":
        risk = bs.risk(model, rule, loss).evalf(subs=verdict.witness.point)
        assert risk == pytest.approx(float(verdict.witness.derived))
        assert risk > verdict.witness.claimed


def test_a_rule_that_dominates_a_minimax_one_is_minimax():
    james_stein = {D[i]: (1 - (k - 2) / MEANS.sum(X[i] ** 2)) * X[i]}
    assert bs.is_minimax(MEANS, james_stein, SUMMED, SPREAD, limit=(b, oo), assume=[k >= 3]).status == "proved"
    assert not bs.is_minimax(MEANS, {D[i]: X[i] / 2}, SUMMED, SPREAD, limit=(b, oo))


def test_every_change_to_the_minimax_rule_is_refused(dice):
    size, change = dice.randint(1, 30), R(dice.choice([-1, 1]), 10 ** dice.randint(1, 8))
    change *= dice.choice([1, x, sp.Piecewise((1, sp.Eq(x, dice.randint(0, size))), (0, True))])
    rule = (x + sqrt(size) / 2) / (size + sqrt(size))
    assert bs.is_minimax(bs.Binomial(x, size, t), rule, SQUARED).status == "proved"
    assert not bs.is_minimax(bs.Binomial(x, size, t), rule + change, SQUARED)


def test_values_reach_every_member_of_the_answer():
    nine = bs.minimax(TRIALS, bs.Beta(t, a, b), SQUARED, solve_for=[a, b]).subs({n: 9})
    assert nine.solution == {a: R(3, 2), b: R(3, 2)}
    assert (nine.risk.expr, nine.prior.mean().expr, nine.subs({x: 3}).expr) == (R(1, 64), R(1, 2), R(3, 8))


def test_only_a_location_problem_is_as_hard_on_half_the_line():
    found = bs.minimax(bs.iid(NORMAL, n), WIDE, SQUARED, limit=(b, oo), assume=[t > 2])
    assert found.risk.expr == 1 / n
    with pytest.raises(bs.ModelError, match="not shown to stay within"):
        bs.minimax(NORMAL, WIDE, losses.weighted(t, sp.exp(-(t**2))), limit=(b, oo), over=(t, 2, oo))


@pytest.mark.parametrize(("loss", "risk"), [(losses.quadratic(u * t), 1), (losses.linex(u * t, 1), R(1, 2))])
def test_a_limit_of_bayes_risks_needs_its_leading_term(loss, risk):
    best = bs.minimax(bs.Normal(x, u * t, sd=1), WIDE, loss, limit=(b, oo))
    assert (best.risk.expr, best.conditions) == (risk, sp.Ne(u, 0))


@pytest.mark.parametrize("model", [bs.Gamma(x, 2, rate=t), bs.density(t**2 * x * sp.exp(-t * x), (x, 0, sp.oo))])
def test_no_risk_is_levelled_where_the_model_is_no_law(model):
    ends, loss = bs.atoms(t, {0: u, 2: 1 - u}), bs.Loss((d - 1 / t) ** 4, d)
    with pytest.raises(bs.ModelError, match="atom at t = 0"):
        bs.minimax(model, ends, loss, solve_for=[u], over=(t, 0, 2))
