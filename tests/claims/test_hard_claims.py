"""Claims that are wrong only at a jump or on large samples, or whose truth turns on their conditions."""

import pickle

import pytest
import sympy as sp

import bayes_sym as bs

x, t, c, p = sp.symbols("x t c p")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
i, j = sp.symbols("i j", integer=True)
X, LOSS = sp.IndexedBase("x"), bs.losses.quadratic(t)
NORMAL = bs.Normal(x, t, sd=1)
SAMPLE = bs.iid(NORMAL, n)
TENTH = sp.floor(n / 10)


@pytest.fixture(scope="module")
def average():
    return bs.bayes_estimator(SAMPLE, bs.density(1, (t, -sp.oo, sp.oo)))


@pytest.mark.parametrize(
    ("question", "assume", "truth"),
    [
        (lambda: bs.dominates(NORMAL, x, x + c, LOSS), sp.Eq(c, 0), False),
        (lambda: bs.dominates(NORMAL, x, x + c, LOSS), c > 0, True),
        (lambda: bs.dominates(NORMAL, x, a * x, LOSS), a > 1, True),
        (lambda: bs.is_minimax(NORMAL, x + c, LOSS), sp.Eq(c, 0), True),
        (lambda: bs.admissible(bs.Gamma(x, a, scale=t), b * x, LOSS), sp.Eq(b, 1 / (a + 1)), True),
        (lambda: bs.admissible(NORMAL, x, LOSS), t > 0, False),
    ],
)
def test_a_verdict_is_sought_again_under_the_conditions(question, assume, truth):
    verdict = bs.verify(question(), truth, assume=assume)
    assert (verdict.status, verdict.conditions) == ("proved", sp.true)
    assert bs.verify(question(), not truth, assume=assume).status == "refuted"


def test_conditions_that_a_verdict_does_not_cover():
    dominance = pickle.loads(pickle.dumps(bs.dominates(NORMAL, x, x + c, LOSS)))
    assert bs.verify(dominance, True, assume=c >= 0).status == "refuted"
    assert bs.verify(bs.admissible(NORMAL, x, LOSS).minimax, True, assume=t > 0).status == "undecided"


def test_keywords_reach_decimals_laws_and_conditions():
    mean = bs.Pareto(x, shape=a, scale=1).mean()
    assert bs.verify(mean, 1.333, assume=sp.Eq(a, 4))
    assert not bs.verify(mean, 1.334, assume=sp.Eq(a, 4))
    assert bs.verify(mean, a / (a - 1), where={c: a - 1}, assume=c > 0).conditions is sp.true
    assert bs.verify(bs.Beta(p, a + 1, b), bs.Beta(p, c, b), where={c: a + 1})


def test_a_statement_takes_its_ranges_from_the_conditions():
    region = bs.bayes_test(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), t <= 3).rejection_region
    whole = sp.Contains(x, sp.Integers)
    assert "Contains(x, Integers)" in bs.verify(region, x > 4).reason
    assert bs.verify(region, x > 4, assume=whole).status == "proved"
    assert bs.verify(region, x > 3.5, assume=whole).witness.point == {x: 4}


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        (sp.Sum(X[i], (i, 1, sp.Min(n, 5))) / sp.Min(n, 5), "refuted"),
        (sp.Sum(X[i], (i, TENTH + 1, n - TENTH)) / (n - 2 * TENTH), "refuted"),
        (sp.Sum(SAMPLE.order(i), (i, TENTH + 1, n - TENTH)) / (n - 2 * TENTH), "refuted"),
        (sp.Sum(X[i] * (1 + sp.floor(i / 20)), (i, 1, n)) / n, "refuted"),
        (sp.Sum(X[i] * sp.Piecewise((1, n < 20 + a), (2, True)), (i, 1, n)) / n, "refuted"),
        (sp.Sum(X[i], (i, 1, sp.Min(n, 10**7))) / sp.Min(n, 10**7), "undecided"),
        ((sp.Sum(X[i], (i, 1, sp.Min(n, 5))) + sp.Sum(X[i], (i, sp.Min(n, 5) + 1, n))) / n, "supported"),
        (sp.Sum(SAMPLE.order(i), (i, 1, n)) / n, "proved"),
        (sp.Sum(SAMPLE.order(j), (j, 1, n)) / n, "proved"),
        (sp.Sum(SAMPLE.order(n + 1 - i), (i, 1, n)) / n, "supported"),
        (sp.Sum(2 * i * SAMPLE.order(i), (i, 1, n)) / n / (n + 1), "refuted"),
    ],
)
def test_claims_about_the_average(average, claim, status):
    assert bs.verify(average, claim).status == status


def test_ties_do_not_hide_a_wrong_rank():
    assert bs.verify(SAMPLE.max(), SAMPLE.order(sp.Min(n, 6))).status == "refuted"
    assert bs.verify(SAMPLE.median(), (SAMPLE.order(sp.ceiling(n / 2)) + SAMPLE.order(sp.floor(n / 2) + 1)) / 2)


def test_jumps():
    cdf = bs.Geometric(x, p).cdf(c / 7)
    for least in (0, 100):
        assert bs.verify(cdf, 1 - (1 - p) ** sp.ceiling(c / 7), assume=c > least).witness.point[c] % 7 == 0
    assert bs.verify(bs.Binomial(x, n, p).mean(), n * p + sp.floor(n / 10**7)).status == "refuted"
    assert bs.verify(sp.floor(c), sp.floor(c / 2) + sp.floor((c + 1) / 2))
    assert bs.verify(bs.Uniform(x, 0, 3), (sp.ceiling(x) - sp.floor(x)) / 3)
    assert bs.verify(bs.Poisson(x, t).mode(), sp.ceiling(t) - 1).status == "proved"


def test_a_float_counts_to_its_own_precision():
    chance = bs.Normal(x, 0, sd=1).cdf(1)
    assert all(bs.verify(chance, chance.evalf(digits)) for digits in range(1, 40))
    assert not bs.verify(chance, sp.Float("0.8414", 4))
    assert bs.verify(chance * x, chance.evalf(4) * x)
    assert not bs.verify(chance * x, sp.Float("0.851", 4) * x)


def test_a_binomial_coefficient_is_zero_below_its_range():
    nothing = sp.binomial(n, 50) * sp.sin(sp.pi * n / 2) * sp.cos(sp.pi * n / 2)
    assert bs.verify(bs.Binomial(x, n, p).mean(), n * p + nothing)


@pytest.mark.parametrize("of_sample", [False, True])
def test_a_value_where_there_is_none(of_sample):
    mean, formula, exists = bs.Pareto(x, shape=a, scale=1).mean(), a / (a - 1), a - 1
    if of_sample:
        mean = bs.posterior(bs.iid(bs.Exponential(x, scale=t), n), bs.density(t**-a, (t, 0, sp.oo))).mean()
        formula, exists = SAMPLE.sum() / (n + a - 2), n + a - 2
    assert bs.verify(mean, sp.Piecewise((formula, exists > 0), (0, True))).status == "refuted"
    assert bs.verify(mean, formula, assume=2 * exists > -1).status == "refuted"
    assert bs.verify(mean, sp.Piecewise((formula, exists > 0)))
    assert bs.verify(mean, sp.Piecewise((formula, exists > 0), (sp.oo, True)))
    assert bs.verify(mean, sp.Piecewise((formula, exists > 1), (sp.expand(formula + 1) - 1, True)))


def test_infinity_is_not_the_value_of_a_mean_that_falls_without_bound():
    def with_infinity(formula, edge=1):
        return sp.Piecewise((formula, a > edge), (sp.oo, True))

    student, pareto = bs.Student(x, a), bs.Pareto(x, shape=a, scale=1)
    verdict = bs.verify(student.mean(), with_infinity(0))
    assert (verdict.status, verdict.witness.derived, verdict.witness.claimed) == ("refuted", None, sp.oo)
    assert bs.verify(bs.expectation(-x, pareto), with_infinity(-a / (a - 1))).status == "refuted"
    assert bs.verify(bs.expectation(3 - 2 * x, pareto), with_infinity(3 - 2 * a / (a - 1))).status == "refuted"
    assert bs.verify(bs.expectation(x - 3, pareto), with_infinity(a / (a - 1) - 3))
    assert bs.verify(bs.expectation(x**2, student), with_infinity(a / (a - 2), 2))
    assert bs.verify(student.variance(), with_infinity(a / (a - 2), 2))


def test_an_incomplete_beta_integral_keeps_both_of_its_ends():
    prior = bs.density(1 / (p * (1 - p)), (p, sp.Rational(1, 10), sp.Rational(9, 10)))
    estimator = bs.bayes_estimator(bs.Binomial(x, n, p), prior)
    assert bs.verify(estimator, estimator.latex()).status == "proved"
    assert bs.verify(estimator.subs({n: 1, x: 0}), r"B_{1/10, 9/10}(1, 1)/B_{1/10, 9/10}(0, 1)")
    assert bs.verify(estimator.subs({n: 1, x: 0}), sp.Rational(4, 5) / sp.log(9))
    assert not bs.verify(estimator, estimator.latex().replace("9/10", "4/5"))


def test_a_pole_at_the_one_point_that_the_conditions_leave_out():
    estimator = bs.bayes_estimator(bs.Normal(x, 0, variance=t), bs.Gamma(t, a, rate=b))
    verdict = bs.verify(estimator, estimator.latex())
    assert verdict.status == "proved"
    assert verdict.conditions == sp.Ne(x, 0)
    assert not bs.verify(estimator, sp.Piecewise((1, sp.Eq(x, 0)), (estimator.expr, True)))
