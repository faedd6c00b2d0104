import pickle

import pytest
import sympy as sp

import bayes_sym as bs

x, t, p, d = sp.symbols("x t p d")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
NORMAL, BINOMIAL, POISSON = bs.Normal(x, t, sd=1), bs.Binomial(x, n, p), bs.Poisson(x, t)
SAMPLE = bs.iid(NORMAL, n)
STANDARD, FLAT = bs.Normal(t, 0, sd=1), bs.density(1, (t, -sp.oo, sp.oo))
quadratic = bs.losses.quadratic
TEST = bs.Loss(sp.Piecewise((1 - d, t <= 0), (d, True)), d)
QUARTERS = bs.atoms(p, {0.25: 1, 0.75: 3})


def power(exponent):
    return bs.density(t**exponent, (t, 0, sp.oo))


@pytest.mark.parametrize(
    ("model", "prior", "loss", "assume", "theorem"),
    [
        (BINOMIAL, bs.Beta(p, a, b), None, [], "strictly convex"),
        (BINOMIAL, bs.atoms(p, {0.5: 1}), None, [], "strictly convex"),
        (BINOMIAL, bs.Uniform(p, 0, 1), bs.losses.weighted(p, 1 / (p * (1 - p))), [], "strictly convex"),
        (NORMAL, bs.Cauchy(t, location=0, scale=1), None, [], "strictly convex"),
        (NORMAL, STANDARD, bs.Loss((d - t) ** 4, d), [], "strictly convex"),
        (POISSON, bs.Gamma(t, a, rate=b), bs.Loss(sp.log(d / t) ** 2, d), [], "strictly convex"),
        (bs.iid(bs.Uniform(x, 0, t), n), bs.Pareto(t, shape=3, scale=b), None, [], "strictly convex"),
        (bs.Uniform(x, 0, t), bs.Uniform(t, 0, 1), None, [t < 1], "strictly convex"),
        (NORMAL, STANDARD, bs.losses.huber(t, 1), [], "unique Bayes"),
        (NORMAL, bs.atoms(t, {0: 1, 1: 2}), bs.losses.zero_one(t), [], "unique Bayes"),
        (NORMAL, STANDARD, TEST, [d >= 0, d <= 1], "positive prior"),
        (bs.Bernoulli(x, p), QUARTERS, bs.losses.zero_one(p), [sp.Eq(p, 0.25) | sp.Eq(p, 0.75)], "positive prior"),
        (SAMPLE, FLAT, None, [], "Karlin"),
        (bs.Gamma(x, a, scale=t), power(-3), None, [], "Karlin"),
        (POISSON, x, quadratic(t), [], "Karlin"),
        (BINOMIAL, x / n, quadratic(p), [], "Karlin"),
        (NORMAL, 3, quadratic(t), [], "strictly convex"),
    ],
)
def test_each_theorem(model, prior, loss, assume, theorem):
    verdict = bs.admissible(model, prior, loss, assume)
    assert (verdict.status, verdict.conditions) == ("proved", True)
    assert theorem in verdict.theorem


@pytest.mark.parametrize(
    ("model", "prior", "loss", "assume", "rival"),
    [
        (NORMAL, bs.density(sp.exp(t), (t, -sp.oo, sp.oo)), None, [], x),
        (NORMAL, bs.density(sp.exp(t**2 / 4), (t, -sp.oo, sp.oo)), None, [], x),
        (POISSON, power(0), None, [], x),
        (bs.Gamma(x, 4, scale=t), power(-1), None, [], x / 5),
        (bs.Gamma(x, 4, scale=t), power(-4), None, [], x / 5),
        (bs.Gamma(x, 4, rate=t), power(-1), None, [], 2 / x),
        (bs.Uniform(x, 0, t), power(-2), None, [], 3 * x / 2),
        (NORMAL, x, quadratic(t), [t > 0], sp.Max(0, x)),
        (NORMAL, 1 / x, quadratic(t), [], 0),
        (NORMAL, bs.Normal(d, x, sd=1), bs.Loss((d - t) ** 2, d), [], x),
        (SAMPLE, SAMPLE[1], quadratic(t), [n > 1], SAMPLE.mean(x)),
    ],
)
def test_a_dominated_rule_is_not_called_admissible(model, prior, loss, assume, rival):
    verdict = bs.admissible(model, prior, loss, assume)
    assert verdict.status == "refuted"
    assert bs.verify(verdict.dominated_by, rival).status == "proved"
    assert verdict.witness.first < verdict.witness.second
    assert not verdict.minimax


@pytest.mark.parametrize(
    ("model", "prior", "loss", "reason"),
    [
        (NORMAL, FLAT, bs.losses.absolute(t), "finite"),
        (bs.Uniform(x, 0, t), bs.Uniform(t, 0, 1), None, "cover"),
        (BINOMIAL, bs.atoms(p, {0: 1, 1: 1}), None, "cover"),
        (bs.Bernoulli(x, p), QUARTERS, bs.losses.zero_one(p), "unique"),
    ],
)
def test_a_hypothesis_that_cannot_be_checked(model, prior, loss, reason):
    verdict = bs.admissible(model, prior, loss)
    assert verdict.status == "undecided"
    assert reason in verdict.reason


def test_a_bayes_risk_that_is_finite_only_sometimes():
    assert bs.admissible(POISSON, bs.Gamma(t, a, rate=b), bs.losses.stein(t)).conditions == (a > 1)


def test_the_minimax_consequences():
    verdict = pickle.loads(pickle.dumps(bs.admissible(NORMAL, FLAT)))
    assert verdict.minimax.theorem == "admissible with constant risk"
    assert "strictly convex" in verdict.unique_minimax.explain()
    assert bs.admissible(NORMAL, STANDARD).minimax.status == "undecided"
    solved = bs.minimax(BINOMIAL, bs.Beta(p, a, b), solve_for=[a, b])
    assert "A unique minimax estimator is admissible" in bs.admissible(BINOMIAL, solved).explain()


def test_linear_rules_against_the_known_classification(dice):
    """a x + b is admissible for a normal mean if 0 <= a < 1, or a = 1 and b = 0; a Poisson mean needs b >= 0 too."""
    for _ in range(4):
        slope, level = sp.Rational(dice.randint(-1, 4), 3), sp.Rational(dice.randint(-1, 2), 2)
        normal = 0 <= slope < 1 or (slope, level) == (1, 0)
        assert bs.admissible(NORMAL, slope * x + level, quadratic(t)).status == ("proved" if normal else "refuted")
        status = bs.admissible(POISSON, slope * x + level, quadratic(t)).status
        assert status != ("refuted" if normal and level >= 0 else "proved")


def test_a_rule_is_cut_to_the_least_value_of_its_estimand():
    verdict = bs.admissible(bs.Normal(x, t, sd=1), x**2 - 1, bs.losses.quadratic(t**2))
    assert verdict.dominated_by.expr == sp.Max(0, x**2 - 1)


@pytest.mark.parametrize(
    ("model", "rule", "estimand", "assume"),
    [
        *((bs.Normal(x, mean, sd=1), x, mean, []) for mean in (t**2, sp.cosh(t), t**4 - t**2)),
        (bs.Normal(x, t + 1 / t, sd=1), x, t + 1 / t, [t > 0]),
        (bs.Poisson(x, 1 + t**2), x, 1 + t**2, []),
        (bs.Binomial(x, 5, 1 / (2 + t**2)), x / 5, 1 / (2 + t**2), []),
        (bs.Normal(x, 0, variance=1 + t**2), x**2 / 3 - 1, t**2, []),
    ],
)
def test_a_rule_that_leaves_the_range_of_a_folded_parameter_is_not_admissible(model, rule, estimand, assume):
    assert bs.admissible(model, rule, quadratic(estimand), assume=assume).status != "proved"


def test_karlin_needs_a_model_that_moves_with_the_parameter():
    c = sp.Symbol("c")
    verdict = bs.admissible(bs.Normal(x, c * t, sd=1), x, quadratic(c * t), parameters=[t])
    assert verdict.status == "proved"
    assert verdict.conditions == sp.Ne(c, 0)
    for mean in (a * t, -t, t**3 + t, sp.sinh(t)):
        verdict = bs.admissible(bs.Normal(x, mean, sd=1), x, quadratic(mean), parameters=[t])
        assert verdict.status == "proved"
        assert verdict.conditions is sp.true


def test_parameters_that_bound_each_other():
    y, s = sp.symbols("y s")
    assert bs.admissible(bs.Uniform(x, s, t), x, quadratic((s + t) / 2)).status != "refuted"
    ordered = bs.admissible(NORMAL * bs.Normal(y, s, sd=1), [x, y], quadratic([t, s]), assume=[t >= s])
    assert ordered.status != "proved"  # the projection on the half plane is better


POSITIVE, WHOLE = sp.Symbol("t", positive=True), sp.Symbol("t", integer=True)


@pytest.mark.parametrize("rule", [-1, bs.atoms(POSITIVE, {-1: 1})])
def test_a_prior_outside_its_symbols_sign_proves_nothing(rule):
    verdict = bs.admissible(bs.Normal(x, POSITIVE, sd=1), rule, quadratic(POSITIVE))
    assert (verdict.status, verdict.dominated_by.expr) == ("refuted", 0)


@pytest.mark.parametrize("rule", [sp.S.Half, p, bs.atoms(WHOLE, {sp.S.Half: 1})])
def test_a_prior_between_the_integers_proves_nothing(rule):
    assert bs.admissible(bs.Normal(x, WHOLE, sd=1), rule, quadratic(WHOLE)).status == "undecided"


@pytest.mark.parametrize(
    ("mean", "rule", "conditions"),
    [
        (POSITIVE, p, p >= 0),
        (POSITIVE, bs.atoms(POSITIVE, {p: 1}), p >= 0),
        (POSITIVE, bs.Uniform(POSITIVE, p, p + 1), p >= 0),
        (t**2, p, p >= 0),
        (sp.exp(t), p, p > 0),
    ],
)
def test_a_constant_must_be_a_value_that_the_estimand_can_take(mean, rule, conditions):
    verdict = bs.admissible(bs.Normal(x, mean, sd=1), rule, quadratic(mean))
    assert (verdict.status, verdict.conditions) == ("proved", conditions)


def test_a_bayes_estimator_may_not_use_a_named_parameter():
    with pytest.raises(bs.ModelError, match="mentions the parameter a"):
        bs.admissible(bs.Normal(x, t, variance=a), STANDARD, quadratic(t), parameters=[t, a])
