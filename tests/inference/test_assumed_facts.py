"""A fact in `assume=` is honoured or refused, and is never dropped."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats
from sympy import Eq, S

import bayes_sym as bs

x, y, t, d, p, q, m, s, u = sp.symbols("x y t d p q m s u")
a, b = sp.symbols("a b", positive=True)
k, n = sp.Symbol("k", integer=True), sp.Symbol("n", positive=True, integer=True)
NORMAL, STANDARD = bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1)
POISSON, GAMMA, SQUARE = bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), bs.Loss((d - t) ** 2, d)
COUNTS = bs.iid(POISSON, n)


@pytest.mark.parametrize("fact", [k < 5, k > 3, k <= 5, (k < 3) | (k > 5), abs(k - 4) > 1], ids=str)
def test_a_strict_fact_leaves_out_the_edge_of_a_discrete_prior(fact):
    kept = np.array([value for value in range(2, 60) if fact.subs(k, value)])
    weights = stats.poisson.pmf(kept, 3) * stats.binom.pmf(2, kept, 0.5)
    question = (bs.Binomial(x, k, 0.5), bs.Poisson(k, 3))
    assert float(bs.posterior(*question, data=2, assume=[fact]).mean()) == pytest.approx(
        np.average(kept, None, weights)
    )
    assert bs.map_estimator(*question, data=2, assume=[fact]).evalf() == kept[weights.argmax()] * 1.0


def test_a_strict_fact_leaves_out_a_spike():
    spiked = bs.mixture((S.Half, bs.atoms(t, {0: 1})), (S.Half, STANDARD))
    mean = stats.truncnorm.mean(-(0.5**0.5), np.inf, 0.5, 0.5**0.5)
    assert float(bs.bayes_estimator(NORMAL, spiked, data=1, assume=[t > 0])) == pytest.approx(mean)
    assert bs.bayes_factor((NORMAL, spiked), (NORMAL, STANDARD), data=1, assume=[t > 0]).expr == 1


def test_a_truncated_count_has_no_mass_at_the_edge():
    assert bs.Poisson(x, 2.5, assume=[x > 0]).lambdify(x)(np.arange(60)).sum() == pytest.approx(1)
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.posterior(bs.Poisson(x, t, assume=[x > 0]), GAMMA, data=0)


def test_a_tie_to_the_observation_holds_at_the_data():
    assert bs.bayes_estimator(POISSON, GAMMA, SQUARE, assume=[d >= x], data=8).expr == 8
    assert bs.bayes_estimator(COUNTS, GAMMA, SQUARE, assume=[d >= COUNTS.max()], data=[8, 1]).expr == 8
    mean = stats.truncnorm.mean(-np.inf, 0, 0.5, 3**-0.5)
    assert float(bs.posterior(NORMAL, STANDARD, assume=[t < x], data=[1, 0.5]).mean()) == pytest.approx(mean)
    with pytest.raises(bs.ModelError, match="ties a parameter"):
        bs.bayes_factor((NORMAL, STANDARD), (NORMAL, bs.atoms(t, {1: 1})), assume=[t > x], data=0.5)


def test_the_data_fill_the_size_in_a_loss():
    assert bs.bayes_estimator(COUNTS, GAMMA, bs.losses.quadratic(n * t), data=[8, 9]).expr == 2 * S(19) / 3


@pytest.mark.parametrize(
    "question",
    [
        lambda: bs.posterior(POISSON, GAMMA, assume=[x > 0], data=0),
        lambda: bs.posterior(COUNTS, GAMMA, assume=[Eq(n, 5)], data=[1, 3]),
        lambda: bs.mle(COUNTS, t, assume=[n > 5], data=[1, 3]),
    ],
)
def test_the_data_must_meet_the_facts(question):
    with pytest.raises(bs.BayesSymError, match="needs"):
        question()


def test_an_average_over_all_data_ignores_what_was_seen():
    assert bs.bayes_risk(bs.Binomial(x, 3, p), bs.Beta(p, 1, 1), assume=[Eq(x, 3)]).expr == 1 / S(6 * (3 + 2))
    power = bs.bayes_test(POISSON, GAMMA, t < 1, assume=[x > 0]).power
    assert float(power.evalf(subs={t: 2})) == pytest.approx(stats.poisson.sf(0, 2))


@pytest.mark.parametrize(
    "use",
    [
        lambda mean: STANDARD.cdf(mean),
        lambda mean: STANDARD.truncate(lo=mean).mean(),
        lambda mean: bs.density(1, (t, mean, 5)).mean(),
        lambda mean: bs.bayes_estimator(NORMAL, STANDARD, bs.losses.quadratic(t * mean), data=1),
        lambda mean: bs.bayes_estimator(NORMAL, STANDARD, bs.Loss((d - t * mean) ** 2, d), data=1),
    ],
)
def test_a_result_brings_its_conditions(use):
    answer = use(bs.Pareto(u, shape=a, scale=1).mean())
    assert answer.evalf(subs={a: 2}) == use(S(2)).evalf()
    with pytest.raises(bs.BayesSymError, match="a > 1"):
        answer.evalf(subs={a: 0.5})


def test_an_equation_between_parameters_makes_a_smaller_model():
    arms = bs.Binomial(x, n, p) * bs.Binomial(y, n, q)
    assert bs.fisher_information(arms, p, assume=[Eq(p, q)]).expr.equals(2 * n / (p * (1 - p)))
    assert bs.jeffreys_prior(bs.Normal(x, m, sd=s), m, assume=[Eq(s, m)]).expr == 1 / m
    with pytest.raises(bs.UndefinedError, match="has no prior probability"):
        bs.posterior(arms, bs.Beta(p, a, b), assume=[Eq(q, p)])


@pytest.mark.parametrize("unknowns", [None, [b]])
def test_an_equation_is_a_property_to_elicit(unknowns):
    prior = bs.elicit(bs.Beta(t, a, b), mean=0.3, assume=[Eq(a + b, 10)], solve_for=unknowns)
    assert prior.solution == {a: 3, b: 7}


def test_a_credible_set_takes_facts():
    assert float(bs.credible_set(STANDARD, 0.9, assume=[t > 0]).evalf().end) == pytest.approx(stats.halfnorm.ppf(0.9))


def test_the_shorter_order_of_integration_is_kept():
    def miss(count):
        centre, belief = 1 / math.tanh(2 / (count + 1)), stats.gamma(count + 2, scale=0.5)
        return belief.cdf(centre - 1) + belief.sf(centre + 1)

    truth = sum(miss(count) * stats.nbinom.pmf(count, 2, 0.5) for count in range(80))
    assert float(bs.bayes_risk(POISSON, GAMMA, bs.losses.zero_one(t, 1)).evalf(6)) == pytest.approx(truth, rel=1e-5)


@pytest.mark.parametrize("size", [None, 2, n])
def test_data_that_break_a_fact_about_each_observation(size):
    model = bs.iid(bs.Poisson(x, t), size) if size else bs.Poisson(x, t)
    for question in (bs.posterior, bs.marginal, bs.bayes_estimator):
        with pytest.raises(bs.UndefinedError, match="impossible"):
            question(model, bs.Gamma(t, 2, rate=1), data=[3, 1], assume=[x > 2])
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.mle(model, t, data=[3, 1], assume=[x > 2])
    assert bs.mle(model, t, data=[3, 5], assume=[x > 2]).expr == 4


def test_a_range_that_reaches_where_the_model_is_not_real():
    estimate = bs.mle(bs.Laplace(x, sp.log(t), 1), (t, -1, 1))
    assert [float(estimate.expr.subs(x, value)) for value in (-1, 1)] == pytest.approx([float(sp.exp(-1)), 1])
