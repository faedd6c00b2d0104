"""A question in symbols, with values put in later, says what the question in those values says."""

import math
from itertools import islice

import numpy as np
import pytest
import sympy as sp
from hunt.findings import FAULTS
from hunt.judge import findings
from hunt.questions import drawn
from scipy import integrate, stats
from sympy import Abs, Eq, Min, Piecewise, S, exp, oo, pi, sqrt

import bayes_sym as bs
from bayes_sym.engine import search

x, y, t, d, m, c, p, q = sp.symbols("x y t d m c p q")
a, b = sp.symbols("a b", positive=True)
QUADRATIC = bs.losses.quadratic(t)


def test_random_questions(dice, monkeypatch):
    monkeypatch.setattr(search, "SECONDS_TO_WASTE", 0.05)
    monkeypatch.setattr(bs.settings, "sympy_seconds", 0)
    quick = (q for q in iter(lambda: drawn(f"orders{dice.random()}"), None) if len(q.text) < 90 and len(q.at) == 1)
    last = {str(question): [*findings(question)][-1] for question in islice(quick, 20)}
    assert {question: found for question, found in last.items() if found.status in FAULTS} == {}
    assert sum(found.status.startswith("right") for found in last.values()) > 0.7 * len(last)


@pytest.mark.parametrize("centre", [-2, -0.5, 0, 2.5])
def test_a_zero_of_a_reciprocal_factorial_does_not_hide_the_other_terms(centre):
    mean = bs.Poisson(t, a).transform(y, Abs(t - m)).mean()
    truth = sum(abs(k - centre) * stats.poisson.pmf(k, 2) for k in range(60))
    assert float(mean.evalf(subs={a: 2, m: centre})) == pytest.approx(truth)
    assert float(mean.expr.subs({a: 2, m: S(centre)})) == pytest.approx(truth)


@pytest.mark.parametrize("pole", [-1, 2.5])
def test_a_part_that_is_empty_does_not_diverge(pole):
    mean = bs.Uniform(t, 0, 1).transform(y, 1 / (t - m)).mean()
    assert float(mean.evalf(subs={m: pole})) == pytest.approx(math.log(1 - 1 / pole))
    with pytest.raises(bs.UndefinedError):
        mean.evalf(subs={m: 0.5})


def test_a_term_without_mass_is_no_pole():
    sure = bs.Bernoulli(x, 1) * bs.Bernoulli(y, Piecewise((1, Eq(x, 1)), (t, True)))
    assert bs.expectation(1 / y, sure).expr == 1


def test_an_error_names_the_values_that_escape_it():
    with pytest.raises(bs.UndefinedError, match="does not exist unless m = 0"):
        bs.expectation(m * t**3, bs.Pareto(t, shape=3, scale=1))


def test_an_infinite_risk_keeps_its_conditions():
    risk = bs.risk(bs.Cauchy(x, t, 1), x, bs.Loss(m**2 * (d - t) ** 2, d))
    assert (risk.expr, risk.conditions, risk.evalf(subs={m: 0, t: 1})) == (oo, sp.Ne(m, 0), 0)
    bayes_risk = bs.bayes_risk(bs.Exponential(x, rate=a - t), bs.density(1, (t, m, oo)), QUADRATIC, x)
    assert (bayes_risk.expr, bayes_risk.conditions) == (oo, a > m)


def test_the_sign_of_a_tail_tells_an_infinite_risk_from_none():
    risk = bs.risk(bs.Cauchy(x, t, 1), x, bs.Loss(m * (d - t) ** 2 + d**2, d))
    assert risk.evalf(subs={m: -0.5, t: 0}) == oo
    with pytest.raises(bs.UndefinedError, match="not bounded below"):
        risk.evalf(subs={m: -2, t: 0})


def negative_if_m_is(variable):
    return bs.density(exp(-(variable**2) / 2 / (t * m) ** 2) / sqrt(2 * pi) / (t * m), (variable, -oo, oo))


two_atoms = bs.atoms(t, {S(1) / 4: S.Half, b / 4: S.Half})
WITHOUT_AN_ANSWER = {
    "impossible data": (lambda: bs.posterior(bs.Geometric(x, t + m), bs.DiscreteUniform(t, 0, 3), data=1).mean(), 1),
    "a weight of zero": (lambda: bs.Poisson(t, 2).weight(Abs(m * t)).mean(), 0),
    "a weight of zero in one case": (lambda: bs.Poisson(t, 2).weight(Abs(Min(m * t, 1))).mean(), 0),
    "a negative density": (lambda: bs.bayes_test(negative_if_m_is(x), bs.Uniform(t, 1, 2), t <= 1.5, data=1), -1),
    "its predictive": (lambda: bs.predictive(negative_if_m_is(x), bs.Beta(t, 2, 2), negative_if_m_is(y), 1).mean(), -1),
    "its mode": (lambda: bs.map_estimator(negative_if_m_is(x), bs.Uniform(t, 0, 2), data=1), -1),
    "its marginal": (lambda: bs.expectation(x, bs.marginal(negative_if_m_is(x), bs.Beta(t, 2, 2))), -1),
    "no width": (lambda: bs.bayes_risk(bs.Uniform(x, 0, t * m), bs.DiscreteUniform(t, 0, 3), QUADRATIC, x), 0),
    "no gamble": (lambda: bs.expected_utility(bs.density(t**m, (t, 1, oo)), exp(2 * t)), 1),
    "no room for the prior": (lambda: bs.marginal(bs.Normal(x, 1, variance=t * m), bs.Beta(t, 2, 2), data=2), -1),
    "no chance": (lambda: bs.bayes_risk(bs.Geometric(x, t * m), bs.Uniform(t, 0, 2), QUADRATIC, x), 0),
    "a zero density over no evidence": (
        lambda: bs.predictive(bs.Uniform(x, 0, t + m), two_atoms, bs.Uniform(y, 0, t + m), data=1).subs({y: 1, b: 2}),
        0,
    ),
    "a datum below the scale": (lambda: bs.mle(bs.iid(bs.Pareto(x, shape=t, scale=1 + m**2), 2), t, data=[1, 2]), 0.3),
    "a singular covariance": (
        lambda: bs.MultivariateNormal([p, q], 0, covariance=sp.Matrix([[1, m], [m, 1]])).mean(),
        1,
    ),
}


@pytest.mark.parametrize("name", WITHOUT_AN_ANSWER)
def test_what_cancels_must_still_exist(name):
    question, value = WITHOUT_AN_ANSWER[name]
    answer = question()
    with pytest.raises((bs.UndefinedError, bs.ModelError)):
        answer.evalf(subs={m: value})


def test_a_model_that_is_negative_throughout_the_prior_is_refused():
    with pytest.raises(bs.ModelError, match="not positive at any value"):
        bs.marginal(bs.density((t - 1) * exp(-(t - 1) * x), (x, 0, oo)), bs.Uniform(t, -1, S.Half), data=1)


def test_a_marginal_has_conditions_apart_from_its_support():
    law = bs.marginal(bs.Exponential(x, rate=m - t), bs.Uniform(t, 0, 2))
    assert (law.support, law.conditions, law.subs({x: 1}).conditions) == (x > 0, m > 0, m > 0)


def test_a_rate_with_a_negative_factor_is_out_of_range():
    with pytest.raises(bs.ModelError, match="needs m > 0"):
        bs.mle(bs.Exponential(x, rate=t * m), t, data=2).evalf(subs={m: -1})


def test_an_atom_that_the_data_rule_out_is_no_mode():
    prior = bs.mixture((S.Half, bs.atoms(t, {S(1) / 3: 1})), (S.Half, bs.Uniform(t, 0, 2)))
    mode = bs.map_estimator(bs.Geometric(x, t / a), prior, data=2)
    assert float(mode.evalf(subs={a: S(1) / 3})) == pytest.approx(1 / 9)  # where p (1 - p)² is greatest
    assert float(mode.evalf(subs={a: 1})) == pytest.approx(1 / 3)


def test_the_lower_branch_of_lamberts_function_can_be_compared():
    quantile = bs.Gamma(t, 2, rate=1).quantile(1 / (1 + a)).expr
    assert quantile.has(sp.LambertW)
    assert (quantile > 1).subs(a, 1) is sp.true
    assert float(quantile.subs(a, 1)) == pytest.approx(stats.gamma.median(2))


def test_a_law_is_truncated_by_a_fact_about_its_variable():
    law, truth = bs.Beta(q, 2, 2, assume=[q > S.Half]), stats.beta(2, 2)
    assert float(law.evalf(subs={q: 0.75})) == pytest.approx(2 * truth.pdf(0.75))
    assert law.to_scipy().mean() == pytest.approx(truth.expect(lb=0.5, conditional=True))
    assert law.family is None
    assert law.transform(y, 2 * q).mean().expr == 2 * law.mean().expr
    items = bs.iid(bs.Normal(x, 0, sd=1), 3, assume=[x > 0])
    assert bs.expectation(items.mean(), items).expr == sqrt(2 / pi)


def test_an_order_restricts_the_hypothesis_that_has_both_parameters():
    def chance(first, second):
        return stats.binom.pmf(7, 10, first) * stats.binom.pmf(3, 10, second)

    def factor(prior, **options):
        same = (bs.Binomial(x, 10, p) * bs.Binomial(y, 10, p), bs.Beta(p, 1, 1))
        apart = (bs.Binomial(x, 10, p) * bs.Binomial(y, 10, q), bs.Beta(p, 1, 1) * prior)
        return float(bs.bayes_factor(same, apart, data={x: 7, y: 3}, **options))

    null = integrate.quad(lambda u: chance(u, u), 0, 1)[0]
    jointly = integrate.dblquad(lambda v, u: 2 * chance(u, v), 0, 1, lambda u: u, 1)[0]
    in_turn = integrate.dblquad(lambda v, u: chance(u, v) / (1 - u), 0, 1, lambda u: u, 1)[0]
    assert factor(bs.Beta(q, 1, 1), assume=[q > p]) == pytest.approx(null / jointly)
    assert factor(bs.Beta(q, 1, 1, assume=[q > p])) == pytest.approx(null / in_turn)


def test_a_layout_makes_no_pole_of_a_zero():
    greatest = bs.iid(bs.Weibull(t, shape=1 + m**2, scale=2), 3)
    assert bs.expectation(greatest.max(), greatest).expr.subs(m, 0) == 2 * sp.harmonic(3)


def test_a_limit_may_divide_by_what_makes_its_part_empty():
    mean = bs.Gamma(t, 3, rate=1).transform(y, 1 / (t - m)).mean()
    assert float(mean.evalf(subs={m: 0})) == pytest.approx(stats.invgamma.mean(3))


def test_an_atom_where_the_model_is_no_law_is_refused():
    prior = bs.mixture((S.Half, bs.atoms(t, {1: 1})), (S.Half, bs.Uniform(t, 0, 1)))
    with pytest.raises(bs.ModelError, match="atom at t = 1"):
        bs.marginal(bs.Normal(x, 0, variance=1 - t), prior, data=2)


@pytest.mark.parametrize("side", [1, -1])
def test_a_risk_with_infinities_of_both_signs_does_not_exist(side):
    tails = bs.mixture((0.5, bs.Pareto(x, shape=1, scale=1)), (0.5, bs.Pareto(y, shape=1, scale=2).transform(x, -y)))
    for model in (bs.Cauchy(x, t, 1), tails):
        with pytest.raises(bs.UndefinedError, match="not bounded below"):
            bs.risk(model, x, bs.Loss(Abs(d - t) + 3 * side * d, d))


def test_an_atom_cannot_be_sent_to_a_pole():
    with pytest.raises(bs.ModelError, match="out of range"):
        bs.Binomial(t, 3, 0.5).transform(y, 1 / (t - b)).cdf(0).evalf(subs={b: 2})


def test_an_evidence_that_cancels_altogether_is_still_not_zero():
    hypothesis = (bs.Geometric(x, t * a), bs.DiscreteUniform(t, 0, 3))
    factor = bs.bayes_factor(hypothesis, hypothesis, data=1)
    assert (factor.conditions.subs(a, S.Half), factor.conditions.subs(a, 1)) == (True, False)


def test_a_whole_power_of_a_negative_atom_is_derived_afresh():
    prior = bs.atoms(t, {c: S(1) / 3, 11: S(2) / 3})
    estimator = bs.bayes_estimator(bs.Normal(x, t, sd=1), prior, bs.losses.weighted(t, t**m), data=1)
    assert float(estimator.evalf(subs={c: -1, m: 2})) == pytest.approx(-1)  # the other atom has a weight of 1e-19
    with pytest.raises(bs.UndefinedError, match="no minimum"):
        estimator.evalf(subs={c: -1, m: 1})


def test_a_raw_model_is_no_law_where_its_mass_is_infinite():
    raw, prior = bs.density(t * exp(-t * x), (x, 0, oo)), bs.DiscreteUniform(t, 0, 3)
    truth = sum(2 / k**2 - 2 + k**2 for k in (1, 2, 3)) / 3
    assert float(bs.bayes_risk(raw, prior, QUADRATIC, x)) == pytest.approx(truth)


def test_a_branch_that_is_empty_in_one_case_need_not_be_real_there():
    level = float(bs.LogNormal(t, 1, sd=1).transform(y, (t - m) ** 2).quantile(S(1) / 3).evalf(subs={m: 2})) ** 0.5
    assert np.diff(stats.lognorm.cdf([2 - level, 2 + level], 1, scale=math.e)) == pytest.approx(1 / 3)


def test_a_raw_geometric_model_keeps_a_prior_atom_at_one():
    model = bs.mass((1 - t) ** x * t, (x, 0, oo))
    assert bs.marginal(model, bs.DiscreteUniform(t, 0, 3), data=0).expr == 1


def test_an_atom_that_the_data_rule_out_may_lie_at_a_pole():
    prior = bs.mixture((S.Half, bs.atoms(t, {m: 1})), (S.Half, bs.Uniform(t, 0, 2)))
    mean = bs.posterior(bs.Uniform(x, 0, t), prior, data=1).mean()
    assert float(mean.evalf(subs={m: 0})) == pytest.approx(1 / math.log(2))


def test_a_need_of_a_raw_model_does_not_cut_a_later_prior():
    steps = bs.density(t * exp(-t * x), (x, 0, oo)) * bs.density(t * exp(t * (x - y)), (y, x, oo))
    assert bs.map_estimator(steps, bs.Gamma(t, 3, rate=2)).expr == 4 / (y + 2)  # the mode of Gamma(5, y + 2)


def test_cases_that_never_meet_need_no_value():
    prior = bs.mixture((S.Half, bs.atoms(t, {m + c: 1})), (S.Half, bs.Uniform(t, 0, 2)))
    test = bs.bayes_test(bs.Uniform(x, 0, a * t), prior, a * m * t > c, a + 1, 1, data=1)
    assert test.expr.xreplace({a: S(2), c: S(2), m: S(1)}) == 1  # the odds on t > 1 exceed 1, and 1/3 is needed


def test_a_count_on_the_edge_of_a_series_is_left_out():
    model = bs.mass((t * m) ** x * (1 - t * m), (x, 0, sp.oo))
    evidence = bs.marginal(model, bs.DiscreteUniform(t, 0, 3), data=0)
    assert float(evidence.evalf(subs={m: sp.Rational(1, 2)})) == pytest.approx((1 + 1 / 2) / 2)


def test_an_end_whose_logarithm_may_not_exist():
    estimate = bs.mle(bs.Laplace(x, sp.log(t), b), (t, m, 1))
    assert float(estimate.evalf(subs={b: 1, m: S.Half, x: -S(3) / 2})) == 1 / 2


def test_a_point_left_out_is_still_a_turning_point():
    law = bs.density(1, (t, -1, 2), assume=[sp.Ne(t, 0)]).transform(y, 1 / (1 + t**2))
    assert float(law.cdf(S.Half)) == pytest.approx(1 / 3)


def test_a_formula_with_a_vast_constant_can_be_written():
    model, prior = bs.Normal(x, 200 * t + S(5) / 2, variance=S(1) / 100), bs.Laplace(t, -10000, 1)
    median = bs.bayes_estimator(model, prior, bs.losses.absolute(t), data=[1000, 2, 1])
    assert median.expr.has(sp.erfinv)
    assert float(median) == pytest.approx((1003 / 3 - 2.5) / 200 - 1 / (300 * 200**2), rel=1e-12)


def test_a_null_that_the_prior_must_leave_room_for():
    test = bs.bayes_test(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b), t <= c)
    assert test.probability.conditions == (b < c)


def test_a_formula_with_a_far_tail_can_be_written():
    loss = bs.Loss(Abs(d - Min(S.Half, t)), d)
    median = bs.bayes_estimator(bs.Normal(x, t, sd=1), bs.Uniform(t, -500000, 500001), loss, data=-1)
    assert median.expr.has(sp.erfinv)
    assert float(median) == pytest.approx(-1)


def test_a_count_of_zero_that_makes_a_line_level():
    chain, i = sp.IndexedBase("x"), sp.Symbol("i", integer=True)
    counts = bs.plate(bs.Poisson(chain[i], S(3) / 2 + t * chain[i - 1]), (i, 1, 2))
    cube = bs.expectation(chain[2] ** 3, bs.marginal(counts, bs.Gamma(t, S(5) / 2, rate=S(3) / 2)))
    slopes, first = stats.gamma(2.5, scale=2 / 3), stats.poisson(1.5)
    moments = [slopes.moment(j) * first.moment(j) for j in range(4)]
    rate = [sum(math.comb(k, j) * 1.5 ** (k - j) * moments[j] for j in range(k + 1)) for k in (1, 2, 3)]
    assert float(cube.evalf(8, subs={chain[0]: 0})) == pytest.approx(rate[0] + 3 * rate[1] + rate[2])
