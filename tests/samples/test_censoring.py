"""Units that are censored where the lifetime has no density."""

import math

import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, m = sp.symbols("x m")
a, n = sp.Symbol("a", positive=True), sp.Symbol("n", positive=True, integer=True)
e, c = sp.IndexedBase("e"), sp.IndexedBase("c")
DATA = {x: [1, 3, 4, 8], e: [0, 1, 1, 0]}
SHIFTED = bs.iid(bs.density(sp.exp(m - x), (x, m, sp.oo)), n)
PARETO = bs.iid(bs.Pareto(x, shape=a, scale=2), n)


def test_a_censored_unit_does_not_bound_a_threshold():
    seen = SHIFTED.censor(observed=e)
    assert bs.mle(seen, m, data=DATA).expr == 3
    belief = bs.posterior(seen, bs.Uniform(m, 0, 5), data={x: [1, 3], e: [0, 1]})
    assert float(belief.cdf(1)) == pytest.approx(1 / (1 + 2 * math.e**2))


def test_a_unit_surely_lasts_until_the_support_starts():
    assert float(bs.mle(PARETO.censor(observed=e), a, data=DATA)) == pytest.approx(2 / math.log(12))
    by_times = bs.mle(PARETO.censor(time=c), a, data={x: DATA[x], c: [1, 9, 9, 8]})
    assert float(by_times) == pytest.approx(2 / math.log(12))
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.mle(PARETO.censor(observed=e), a, data={x: [1, 3], e: [1, 1]})


def test_a_density_may_vanish_by_its_cases():
    life = bs.density(sp.Piecewise((a * sp.exp(-a * (x - 2)), x > 2), (0, True)), (x, 0, sp.oo))
    seen = bs.iid(life, n).censor(observed=e)
    assert float(bs.mle(seen, a, data=DATA)) == pytest.approx(2 / 9)
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.mle(seen, a, data={x: [1, 3], e: [1, 1]})


def test_a_failure_at_the_start_of_the_support_has_its_density():
    seen = PARETO.censor(observed=e)
    assert float(bs.mle(seen, a, data={x: [2, 2, 4], e: [1, 0, 1]})) == pytest.approx(2 / math.log(2))


def test_a_density_need_have_no_logarithm_before_its_threshold():
    seen = bs.iid(bs.density(2 * (x - m) * sp.exp(-((x - m) ** 2)), (x, m, sp.oo)), n).censor(observed=e)
    belief = bs.posterior(seen, bs.Uniform(m, 0, 5), data={x: [1, 3], e: [0, 1]})
    below, _ = integrate.quad(lambda v: 2 * (3 - v) * math.exp(-((3 - v) ** 2) - (1 - v) ** 2), 0, 1)
    assert float(belief.cdf(1)) == pytest.approx(below / (below + 1 - math.exp(-4)))
    with pytest.raises(bs.ModelError, match="out of range"):
        seen.evalf(subs={x: [2, 4], e: [1, 1], m: 2})


def test_a_symbolic_censoring_time_that_may_equal_the_data():
    u, start, end = sp.Symbol("u"), sp.Symbol("m"), sp.Symbol("c", positive=True)
    test = bs.iid(bs.density(sp.exp(start - u), (u, start, sp.oo)), 2).censor(time=end)
    belief = bs.posterior(test, bs.Uniform(start, 0, 5), data=[2, 2])
    assert float(belief.evalf(subs={start: 3, end: 2})) == pytest.approx(float(2 / (7 - sp.exp(-4))))
    assert float(belief.evalf(subs={start: 1, end: 3})) == pytest.approx(float(2 * sp.exp(2) / (sp.exp(4) - 1)))


def test_the_count_of_failures_stays_bound_inside_a_condition():
    rate, decision = sp.symbols("rate decision")
    lives = bs.iid(bs.Exponential(x, rate=rate), n).censor(time=2)
    miss = sp.Piecewise((1, sp.Ne(decision, sp.Piecewise((1, rate > 1), (0, True)))), (0, True))
    rule = bs.bayes_estimator(lives, bs.Gamma(rate, 1, rate=1), bs.Loss(miss, decision))
    entry = sp.IndexedBase(x)
    for times, failures in (([0.1, 0.2, 0.3], 3), ([0.1, 2, 2], 1), ([0.1, 0.1, 2], 2), ([0.1, 0.1, 1.9], 3)):
        value = rule.expr.subs(n, 3).doit().subs({entry[k + 1]: time for k, time in enumerate(times)})
        assert value == int(stats.gamma.sf(1, 1 + failures, scale=1 / (1 + sum(times))) >= 0.5)


def test_whole_lifetimes_are_censored_at_a_whole_time():
    with pytest.raises(bs.ModelError, match="whole numbers"):
        bs.iid(bs.Geometric(x, m), n).censor(time=1.5)


def test_a_bound_hidden_by_censoring_is_not_said_to_leave_no_statistic():
    with pytest.raises(bs.ModelError, match="factorisation"):
        bs.sufficient_statistic(bs.iid(bs.Uniform(x, 0, m), n).censor(time=2), m)
