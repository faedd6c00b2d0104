import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import bayes_sym as bs

x, y, m, p, s, t = sp.symbols("x y m p s t")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
UNIT, FLAT, SCALE = bs.Normal(x, t, sd=1), bs.density(1, (t, -sp.oo, sp.oo)), bs.density(1 / s, (s, 0, sp.oo))


def spiked(value, slab):
    return bs.mixture((0.5, bs.atoms(t, {value: 1})), (0.5, slab))


def quad(function, lo, hi):
    return integrate.quad(function, lo, hi, epsabs=0, epsrel=1e-11)[0]


def close(value):
    return pytest.approx(value, rel=1e-8)


def thresholds(test):
    return [float(each) for each in test.thresholds]


CONTINUOUS = [
    (UNIT, bs.Normal(t, 1, sd=2), t <= 0),
    (UNIT, bs.Normal(t, 0, sd=3), abs(t) < 1),
    (UNIT, bs.Normal(t, 0, sd=3), (t < -1) | (t > 2)),
    (UNIT, spiked(0, bs.Normal(t, 1, sd=2)), sp.Eq(t, 0)),
    (UNIT, spiked(0, bs.Normal(t, 0, sd=1)), sp.Ne(t, 0)),
    (bs.Exponential(x, rate=t), bs.Gamma(t, 2, rate=1), t >= 1),
    (bs.Exponential(x, rate=t), spiked(1, bs.Gamma(t, 2, rate=1)), sp.Eq(t, 1)),
    (bs.Uniform(x, 0, t), bs.Pareto(t, shape=2, scale=1), t > 2),
    (bs.Cauchy(x, location=t, scale=1), bs.atoms(t, {0: 1, 2: 1}), sp.Eq(t, 0)),
    (bs.Laplace(x, location=t, scale=1), bs.Laplace(t, location=1, scale=2), t <= 0),
]
DISCRETE = [
    (bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), t <= 3),
    (bs.Poisson(x, t), spiked(5, bs.Gamma(t, 2, rate=0.5)), sp.Eq(t, 5)),
    (bs.Poisson(x, t), bs.atoms(t, {1: 1, 4: 1, 8: 1}), sp.Ne(t, 4)),
    (bs.Binomial(x, 12, t), bs.Beta(t, 1, 1), t > 0.5),
    (bs.Binomial(x, 12, t), spiked(0.25, bs.Beta(t, 2, 2)), sp.Eq(t, 0.25)),
    (bs.mass(t * (1 - t) ** x, (x, 0, sp.oo)), bs.Beta(t, 2, 3), t < 0.3),
]


@pytest.mark.parametrize(("model", "prior", "null"), CONTINUOUS + DISCRETE)
def test_the_region_is_where_the_null_is_probable_enough(model, prior, null):
    check_region(model, prior, null, 3, 2)


def test_regions_under_random_losses(dice):
    for problem in dice.sample(CONTINUOUS + DISCRETE, 3):
        check_region(*problem, *dice.choice([(1, 1), (1, 2), (3, 1), (19, 1), (1, 9)]))


def check_region(model, prior, null, a0, a1):
    test, chance = bs.bayes_test(model, prior, null, a0, a1), bs.probability(null, bs.posterior(model, prior))
    assert test.statistic.expr.count_ops() < 5
    is_discrete = (model, prior, null) in DISCRETE
    points = range(13) if is_discrete else [sp.Rational(k, 7) for k in range(-40, 60, 9)]
    for value in (value for value in points if model.support.subs({x: value, t: 100})):
        accepts = bool(chance.evalf(30, {x: value}) - sp.Rational(a1, a0 + a1) > 1e-25)
        assert test.expr.subs(x, value) == test.evalf(subs={x: value}) == test.subs({x: value}).expr == int(accepts)
        assert bool(test.rejection_region.subs(x, value)) != accepts


def test_a_numeric_threshold_and_its_errors():
    def mass(value, lo, hi):
        return quad(lambda v: np.exp(-((value - v) ** 2) / 2) / (1 + v**2), lo, hi)

    cut = optimize.brentq(lambda value: 3 * mass(value, -40, 0) - mass(value, 0, 40), 0, 3, xtol=1e-13)
    test = pickle.loads(pickle.dumps(bs.bayes_test(UNIT, bs.Cauchy(t, location=0, scale=1), t <= 0, a0=3)))
    assert thresholds(test) == close([cut])
    assert test.type_I.evalf(subs={t: -1}) == test.power.evalf(subs={t: -1}) == close(stats.norm.sf(cut + 1))
    assert test.type_II.evalf(subs={t: 2}) == close(stats.norm.cdf(cut - 2))
    assert float(test.average_type_I) == close(quad(lambda v: 2 * stats.norm.sf(cut - v) * stats.cauchy.pdf(v), -40, 0))
    loss = bs.losses.zero_one(sp.Piecewise((1, t <= 0), (0, True)))
    assert bs.risk(UNIT, test, loss).evalf(subs={t: 2}) == close(stats.norm.cdf(cut - 2))
    with pytest.raises(bs.ModelError, match="out of range"):
        test.type_I.evalf(subs={t: 1})


@pytest.mark.parametrize("size", [10, 100, 10**6])
def test_a_binomial_point_null(size):
    test = bs.bayes_test(bs.Binomial(x, size, t), spiked(0.5, bs.Beta(t, 1, 1)), sp.Eq(t, 0.5))
    accepted = np.flatnonzero(stats.binom.pmf(np.arange(size + 1), size, 0.5) * (size + 1) > 1)
    assert thresholds(test) == [accepted[0] - 1, accepted[-1] + 1]
    assert float(test.type_I) == float(test.average_type_I) == close(2 * stats.binom.sf(accepted[-1], size, 0.5))
    assert float(test.average_type_II) == close(len(accepted) / (size + 1))


def test_the_bayes_risk_is_made_of_the_average_errors():
    model, prior, d = bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), sp.Symbol("d")
    test, weight = bs.bayes_test(model, prior, t <= 3, 2, 5), stats.gamma.cdf(3, 2)
    loss = bs.Loss(sp.Piecewise((2 * (1 - d), t <= 3), (5 * d, True)), d)
    errors = 2 * weight * float(test.average_type_I) + 5 * (1 - weight) * float(test.average_type_II)
    assert float(bs.bayes_risk(model, prior, loss, test)) == close(errors)
    odds = stats.gamma.cdf(3, 6, scale=0.5) / stats.gamma.sf(3, 6, scale=0.5)
    assert test.bayes_factor.evalf(subs={x: 4}) == close(odds * (1 - weight) / weight)


def test_a_tie_rejects():
    test = bs.bayes_test(bs.Binomial(x, 10, p), bs.Beta(p, 1, 1), p <= 0.5, data=5)
    assert (test.expr, test.probability.expr) == (0, sp.S.Half)


def test_a_symbolic_threshold_agrees_with_the_test_solved_afresh():
    for null in (p <= 0.5, p >= 0.5):
        test = bs.bayes_test(bs.Binomial(x, n, p), bs.Beta(p, a, b), null)
        values = {n: 20, a: 1, b: 4}
        assert test.thresholds[0].evalf(subs=values) == close(thresholds(test.subs(values))[0])
        assert test.power.evalf(subs={**values, p: 0.4}) == close(test.subs(values).power.evalf(subs={p: 0.4}))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_sample_agrees_with_the_product(size):
    model, prior, data = bs.Exponential(x, rate=t), bs.Gamma(t, 2, rate=1), [0.5, 2, 1.25, 3, 0.1][:size]
    test, seen = bs.bayes_test(bs.iid(model, n), prior, t <= 1), bs.bayes_test(model, prior, t <= 1, data=data)
    written = bs.bayes_test(bs.iid(model, size).written_out(), prior, t <= 1, data=data)
    assert test.subs({x: data}).expr == seen.expr == written.expr
    assert test.probability.evalf(subs={x: data}) == close(written.probability.evalf())
    cut = stats.gamma.ppf(0.5, size + 2) - 1
    assert thresholds(test.subs({n: size})) == close([cut])
    assert seen.power.evalf(subs={t: 2}) == close(stats.gamma.cdf(cut, size, scale=0.5))


def test_students_test_and_the_variance_test():
    sample = bs.iid(bs.Normal(x, t, sd=s), 8)
    student, variance = (bs.bayes_test(sample, SCALE * FLAT, null, a0=19) for null in (t <= 0, s <= 1))
    assert thresholds(student) + thresholds(variance) == close([stats.t.isf(0.05, 7), stats.chi2.isf(0.05, 7)])
    data = [1, 2, 0, 4, 1, 1, -2, 3]
    assert student.statistic.evalf(subs={x: data}) == close(stats.ttest_1samp(data, 0).statistic)
    assert variance.type_I.evalf(subs={s: 1, t: 0}) == close(0.05)


@pytest.mark.parametrize(
    ("model", "prior", "statistic"),
    [
        (UNIT * bs.Normal(y, t, sd=2), bs.Cauchy(t, location=0, scale=1), 4 * x + y),
        (bs.Poisson(x, t) * bs.Poisson(y, 2 * t), bs.Gamma(t, 2, rate=1), x + y),
        (bs.Exponential(x, rate=t) * bs.Exponential(y, rate=2 * t), bs.Gamma(t, 2, rate=0.1), x + 2 * y),
    ],
)
def test_a_sufficient_statistic_of_two_observations(model, prior, statistic):
    test = bs.bayes_test(model, prior, t <= 1)
    assert test.statistic.expr == statistic
    points = [{x: sp.Rational(j), y: sp.Rational(k)} for j, k in ((1, 0), (1, 1), (4, 1), (2, 5))]
    decisions = [test.expr.subs(point) for point in points]
    assert decisions == [int(bool(test.probability.evalf(5, point) > 0.5)) for point in points]
    assert set(decisions) == {0, 1}


def test_two_means():
    test = bs.bayes_test(UNIT * bs.Normal(y, m, sd=1), FLAT * bs.density(1, (m, -sp.oo, sp.oo)), t < m, a0=19)
    assert test.statistic.expr == x - y
    assert test.power.evalf(subs={t: 3, m: 1}) == close(stats.norm.sf(stats.norm.isf(0.05) - np.sqrt(2)))


def test_a_mixture_may_have_an_improper_factor():
    model, slab, data = bs.Normal(x, t, sd=s), bs.Normal(t, 0, sd=s), [1, 3, 2]
    test = bs.bayes_test(model, SCALE * spiked(0, slab), sp.Eq(t, 0), data=data)
    factor = bs.bayes_factor((bs.Normal(x, 0, sd=s), SCALE), (model, SCALE * slab), shared=[s], data=data)
    assert test.probability.evalf() == close(factor.probability().evalf())
    assert test.bayes_factor.evalf() == close(factor.evalf())


@pytest.mark.parametrize(
    ("prior", "null", "options", "error", "words"),
    [
        (bs.Normal(t, 0, sd=1), sp.Eq(t, 0), {}, bs.ModelError, "probability 0.*mixture"),
        (FLAT, sp.Eq(t, 0), {}, bs.ModelError, "probability 0"),
        (bs.Uniform(t, 0, 1), t > 2, {}, bs.ModelError, "probability 0"),
        (bs.Uniform(t, 0, 1), t < 2, {}, bs.ModelError, "probability 1"),
        (FLAT, t == 0, {}, bs.ModelError, "Eq"),
        (FLAT, x > 0, {}, bs.ModelError, "event about t"),
        (FLAT, t > 0, {"a0": -1}, bs.ModelError, "a0"),
        (spiked(0, FLAT), sp.Eq(t, 0), {}, bs.UndefinedError, "arbitrary"),
    ],
)
def test_refusals(prior, null, options, error, words):
    with pytest.raises(error, match=words):
        bs.bayes_test(UNIT, prior, null, **options)


def test_an_improper_prior_gives_no_average():
    test = bs.bayes_test(UNIT, FLAT, t <= 0)
    for name in ("average_type_I", "bayes_factor"):
        with pytest.raises(bs.UndefinedError, match="improper"):
            getattr(test, name)


def test_the_uniform_test_has_a_formula_and_its_level():
    size, end, seen = sp.Symbol("n", positive=True, integer=True), sp.Symbol("t"), sp.Symbol("x")
    test = bs.bayes_test(bs.iid(bs.Uniform(seen, 0, end), size), bs.density(1 / end, (end, 0, sp.oo)), end <= 1, a0=19)
    assert test.type_I.closed_form
    assert float(test.type_I.evalf(subs={size: 10, end: 1})) == pytest.approx(0.05)


def test_the_statistic_for_a_spread_is_the_sum_of_squares_about_the_mean():
    test = bs.bayes_test(bs.iid(bs.Normal(x, -2, sd=t), n), bs.Gamma(t, 2, rate=1), t <= 2, a0=sp.Rational(1, 3))
    assert "when Σ(x_i + 2)^2 ≥ inf{w ≥ 0 :" in str(test)
    squares = float(test.thresholds[0].evalf(subs={n: 3}))

    def mass(end):
        return integrate.quad(lambda sd: np.exp(-sd - squares / (2 * sd**2)) / sd**2, 0, end)[0]

    assert mass(2) / mass(np.inf) == pytest.approx(3 / 4)


def test_a_posterior_probability_that_equals_its_threshold():
    model, prior = bs.Binomial(x, 6, p) * bs.Binomial(y, 6, t), bs.Beta(p, 1, 1) * bs.Beta(t, 1, 1)
    power = bs.bayes_test(model, prior, p <= t).power.evalf(subs={p: 0.5, t: 0.3})
    assert float(power) == pytest.approx(stats.binom.pmf(range(7), 6, 0.3) @ stats.binom.sf(np.arange(-1, 6), 6, 0.5))
