"""Faults that random problems brought to light, each with its right value."""

import math
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import bayes_sym as bs

x, y, t, m = sp.symbols("x y t m")
a, b = sp.symbols("a b", positive=True)
k = sp.Symbol("k", positive=True, integer=True)


def quad(function, *points):
    return sum(integrate.quad(function, *ends, epsabs=0)[0] for ends in pairwise(points))


def test_data_that_only_a_constant_factor_rules_out():
    """Two of k successes were drawn, and C(k, 2) cancels from the posterior."""
    belief = bs.posterior(bs.Hypergeometric(x, k + t + 5, k, t + 1), bs.Geometric(t, sp.S.Half))
    mean = bs.expectation(t, belief)
    assert not mean.conditions.subs({k: 1, x: 2})
    with pytest.raises(bs.UndefinedError, match="impossible"):
        mean.evalf(subs={k: 1, x: 2})


def test_data_that_every_component_of_a_mixture_rules_out():
    prior = bs.mixture((sp.S.Half, bs.Bernoulli(t, 1 / (1 + a))), (sp.S.Half, bs.BetaBinomial(t, 1, a, 2)))
    certain = bs.probability(t > -1, bs.posterior(bs.DiscreteUniform(x, 0, t + 1), prior))
    assert certain.evalf(subs={a: 2, x: 2}) - 1 == 0
    with pytest.raises(bs.UndefinedError, match="impossible"):
        certain.evalf(subs={a: 2, x: 3})


def test_a_periodic_likelihood_does_not_hide_an_improper_posterior():
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.posterior(bs.VonMises(x, t**2, 2), bs.density(1 / (1 + t), (t, 0, sp.oo)), data=1)


@pytest.mark.parametrize("shape", [1, 3])
def test_a_regime_that_a_rule_cannot_close_stays_an_integral(shape):
    estimator, at = bs.bayes_estimator(bs.Laplace(x, t, 1), bs.InverseGaussian(t, a, b)), {a: 1, b: shape, x: 1}

    def moment(power):
        return quad(lambda u: u**power * math.exp(-abs(1 - u)) * stats.invgauss.pdf(u, 1 / shape, 0, shape), 0, 1, 80)

    assert estimator.conditions.subs(at)
    assert float(estimator.expr.subs(at).evalf(10)) == pytest.approx(moment(1) / moment(0))


def test_a_rate_that_may_be_zero_puts_no_condition_on_the_power():
    law = bs.density(t**-a * sp.exp(-(m**2) * t), (t, 1, 2))
    mean, at = law.mean(), {a: 4, m: 1}
    truth = quad(lambda u: u**-3 * math.exp(-u), 1, 2) / quad(lambda u: u**-4 * math.exp(-u), 1, 2)
    assert mean.conditions.subs(at)
    assert float(mean.expr.subs(at)) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("kernel", "lo", "hi"),
    [(t ** sp.Rational(4001, 2) * sp.exp(-1000 * t - 1 / t), 1, 3), (t**-2000 * sp.exp(t), 1, 2)],
)
def test_a_huge_power_starts_no_recurrence(kernel, lo, hi):
    log_kernel = sp.lambdify(t, sp.expand_log(sp.log(kernel), force=True))
    points = [lo, lo + 0.01, 1.8, 1.99, hi]
    top = max(map(log_kernel, points))
    mass, moment = (quad(lambda u, j=j: u**j * math.exp(log_kernel(u) - top), *points) for j in (0, 1))
    assert float(bs.density(kernel, (t, lo, hi)).mean()) == pytest.approx(moment / mass)


@pytest.mark.parametrize("count", [28, 100_000])
def test_a_high_power_of_a_count(count):
    mean = bs.bayes_estimator(bs.Poisson(x, t + 1), bs.Geometric(t, sp.S.Half), data=count)
    counts = np.arange(100_000)
    weights = special.softmax(stats.poisson.logpmf(count, counts + 1) - counts * math.log(2))
    assert float(mean) == pytest.approx(weights @ counts)


@pytest.mark.parametrize("data", [9999, None])
def test_a_formula_that_cancels_over_thousands_of_digits_is_not_zero(data):
    evidence = bs.marginal(bs.Poisson(x, t), bs.Beta(t, 3, 4), data=data).evalf(subs={} if data else {x: 9999})
    integral = quad(lambda u: u**9999 * math.exp(-u) * stats.beta.pdf(u, 3, 4), 0, 0.99, 1)
    assert float(sp.log(evidence)) == pytest.approx(math.log(integral) - math.lgamma(10_000), abs=1e-8)


@pytest.mark.parametrize(("edge", "truth"), [(-1, 1), (0, 1), (1, 1), (8, 1 / 8)])
def test_cases_are_joined_only_where_the_formula_keeps_its_value(edge, truth):
    tail = bs.probability(t > m, bs.Pareto(t, shape=a, scale=b))
    assert float(tail.expr.subs({a: sp.Rational(3, 2), b: 2, m: edge})) == pytest.approx(truth)


def test_data_that_only_one_value_of_the_parameter_allows():
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.posterior(bs.Pareto(x, shape=2, scale=1 + t**2), bs.Normal(t, 0, sd=1), data=1)


def test_a_mass_that_cancels_must_still_be_finite():
    belief = bs.posterior(bs.Weibull(x, shape=1 / t, scale=b), bs.Gamma(t, a, rate=1), data=1)
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.probability(t > -1, belief).evalf(subs={a: 1, b: 1})


def test_a_value_lost_to_cancellation_is_not_taken_for_a_root():
    shape, edge = 500_000, 37_000
    prior = bs.density(t**-shape, (t, 0, sp.oo)).truncate(m, sp.oo)
    median = bs.bayes_estimator(bs.Exponential(x, rate=1 / t), prior, bs.Loss(abs(y - t), y), data=sp.Rational(2, 3))
    found = median.evalf(12, subs={m: edge})  # exp(-x/t) hardly varies here, so the posterior is Pareto
    assert float(found) == pytest.approx(edge * 2 ** (1 / shape), rel=1e-11)


standard = bs.Normal(x, 0, sd=1)
half = sp.S.Half


@pytest.mark.parametrize(
    "ask",
    [
        lambda: bs.expectation(sp.sqrt(x * y), standard * bs.Normal(y, 0, sd=1)),
        lambda: bs.expectation(sp.log(x * y), standard * bs.Normal(y, 1, sd=1)),
        lambda: bs.expectation(x**2 * sp.sqrt(t * m), standard).evalf(subs={t: 1, m: -1}),
        lambda: bs.risk(bs.Normal(x, t, sd=1), x, bs.Loss(sp.log(y / t) ** 2, y)).evalf(subs={t: 1}),
        lambda: bs.probability(sp.sqrt(x) < 1, standard),
        lambda: bs.expectation(sp.log(x), bs.atoms(x, {-1: 1, 2: 1})),
        lambda: bs.expectation(1 / (2 * x - 1), bs.atoms(x, {half: 1, 2: 1})),
        lambda: bs.mle(bs.atoms(x, {0: t, 1: 1 - t}), t).evalf(subs={x: 2}),
        lambda: bs.Hypergeometric(t, 300 + k, k, 100).truncate(3, 3).mean().evalf(subs={k: 1}),
    ],
)
def test_what_has_no_real_value_gets_no_number(ask):
    with pytest.raises(bs.UndefinedError):
        ask()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: bs.density(sp.sqrt(1 - x**2), (x, -2, 2)),
        lambda: bs.density(x**2 - sp.Rational(1, 10**4), (x, -1, 1)),
        lambda: bs.density(1 + t * x**2, (x, -1, 1)).variance().evalf(subs={t: -2}),
        lambda: bs.density(1 + t * sp.cos(x), (x, 0, 2 * sp.pi)).variance().evalf(subs={t: 3}),
        lambda: bs.posterior(bs.density(sp.exp(-x / t) / t, (x, 0, sp.oo)), bs.atoms(t, {0: 1, 2: 1})),
        lambda: bs.marginal(bs.density(sp.exp(-x / t) / t, (x, 0, sp.oo)), bs.atoms(t, {-1: 1, 2: 1})),
        lambda: bs.posterior(bs.Binomial(x, 5, t), bs.atoms(t, {20: 1, 0.5: 1})),
    ],
)
def test_what_is_no_density_is_refused(ask):
    with pytest.raises(bs.ModelError):
        ask()


def test_a_root_of_two_negative_factors_is_real():
    assert bs.expectation(x**2 * sp.sqrt(t * m), standard).evalf(subs={t: -1, m: -4}) == 2.0
    cube_root = bs.expectation(sp.real_root(x, 3), bs.Normal(x, 1, sd=1))
    assert float(cube_root) == pytest.approx(quad(lambda u: np.cbrt(u) * stats.norm.pdf(u, 1), -12, 0, 14))


def test_a_scale_loss_under_a_prior_with_an_atom():
    prior = bs.mixture((half, bs.Beta(t, 2, 3)), (half, bs.atoms(t, {half: 1})))
    estimator = bs.bayes_estimator(bs.Bernoulli(x, t), prior, bs.Loss(y / t - sp.log(y / t) - 1, y), data=1)
    assert estimator.expr == (sp.Rational(2, 5) + half) / 2  # E[t]/E[t/t] under the prior


@pytest.mark.parametrize(("power", "chance"), [(2, 2 * stats.norm.sf(1)), (3, stats.norm.sf(1))])
def test_a_whole_power_may_be_even(power, chance):
    assert float(bs.probability(x**k > 1, standard).evalf(subs={k: power})) == pytest.approx(chance)


def test_a_square_below_a_bound_of_either_sign():
    chance = bs.probability(x**2 < m, standard)
    assert chance.closed_form
    assert [float(chance.evalf(subs={m: at})) for at in (-1, 2)] == pytest.approx(stats.chi2.cdf([-1, 2], 1))


def test_zero_log_zero_is_zero_and_a_pole_at_an_atom_is_an_infinite_risk():
    divergence = bs.Loss(y * sp.log(y / t) + (1 - y) * sp.log((1 - y) / (1 - t)), y)
    shares = np.arange(6) / 5
    expected = stats.binom.pmf(range(6), 5, 0.3) @ (special.rel_entr(shares, 0.3) + special.rel_entr(1 - shares, 0.7))
    risk = bs.risk(bs.Binomial(x, k, t), x / k, divergence)
    assert float(risk.evalf(subs={k: 5, t: 0.3})) == pytest.approx(expected)
    assert bs.expectation(x * sp.log(x), bs.atoms(x, {0: 1, 2: 1})).expr == sp.log(2)
    inflated = bs.mixture((half, bs.atoms(x, {0: 1})), (half, bs.Gamma(x, 3, rate=t)))
    assert bs.risk(inflated, 1 / x, bs.losses.quadratic(t)).expr == sp.oo


def test_a_median_under_a_sharp_marginal_prior():
    prior = bs.Dirichlet([t, y, m], [1, 10**6, half]).marginal(t)
    median = bs.bayes_estimator(bs.Bernoulli(x, t), prior, bs.losses.absolute(t), data=1)
    assert float(median) == pytest.approx(stats.beta.median(2, 10**6 + 0.5))


def test_an_equation_does_not_hold_at_its_pole():
    belief = bs.posterior(bs.atoms(x, {1 / t: 1}), bs.atoms(t, {y: a, m: b}), data=2)
    assert belief.mean().evalf(subs={y: half, m: 3, a: 1, b: 1}) == 0.5
    assert belief.conditions.subs({y: 0, m: 0}) is sp.false


def test_a_robust_estimate_from_many_floats_is_their_mean_by_symmetry():
    data = np.random.default_rng(1).normal(3, 2, 56)
    prior = bs.density(1 / a, (m, -sp.oo, sp.oo), (a, 0, sp.oo))
    estimator = bs.bayes_estimator(bs.Normal(x, m, variance=a), prior, bs.losses.huber(m, 1), data=data)
    assert float(estimator) == pytest.approx(data.mean(), rel=1e-13)


def test_a_fact_about_a_laws_own_variable_restricts_every_summary():
    law, truth = bs.Normal(t, -1, sd=1, assume=[t > 0]), stats.truncnorm(1, np.inf, loc=-1)
    found = [law.mean(), law.variance(), law.cdf(1), law.quantile(half), law.mode()]
    assert list(map(float, found)) == pytest.approx([truth.mean(), truth.var(), truth.cdf(1), truth.median(), 0])


def test_an_estimator_is_never_an_entry_of_the_parameter():
    i, seen, means = sp.Symbol("i", integer=True), sp.IndexedBase("x"), sp.IndexedBase("m")
    model, prior = (bs.plate(bs.Normal(*pair, sd=1), (i, 1, k)) for pair in ((seen[i], means[i]), (means[i], 0)))
    loss = sp.Piecewise((0, sp.Eq(y, means[1])), (1, True)) * sp.exp(sp.Sum(means[i], (i, 1, k)))
    with pytest.raises(bs.UndefinedError, match="every decision has the same expected loss"):
        bs.bayes_estimator(model, prior, bs.Loss(loss, y))


def test_an_improper_prior_cut_at_a_bound_that_may_leave_it_empty():
    evidence = bs.marginal(bs.Normal(x, 0, sd=t), bs.density(1 / t, (t, 0, sp.oo)).truncate(-sp.oo, m))
    assert float(evidence.evalf(subs={x: -3, m: 2})) == pytest.approx(quad(lambda s: stats.norm.pdf(3, 0, s) / s, 0, 2))
    assert not evidence.expr.has(x**-2)


def test_a_formula_has_a_value_where_an_inner_denominator_vanishes():
    belief = bs.posterior(bs.Uniform(x, 1 - t, 1 + t), bs.InverseGamma(t, 2, scale=3))
    formula = bs.probability(t > half, belief).expr
    assert float(formula.subs(x, 1)) == pytest.approx(stats.invgamma.sf(0.5, 3, scale=3))


def test_a_quantile_is_found_although_an_impossible_stretch_divides_by_zero():
    j = sp.Symbol("j", integer=True)
    model = bs.Hypergeometric(x, j + t + 1 + k, t + 1, k)
    median = bs.bayes_estimator(model, bs.Geometric(t, a).truncate(-sp.oo, m), bs.losses.absolute(t))
    assert median.evalf(subs={j: 3, k: 2, a: 0.2, m: 1, x: 0}) == 0  # the chances are 7/11 and 4/11


@pytest.mark.parametrize("c", [2, 3, 6, sp.Rational(5, 2), sp.Rational(7, 3)])
def test_a_binomial_that_factors_is_no_harder_than_one_with_a_symbolic_power(c):
    burr = bs.density(x ** (c - 1) * (1 + x**c) ** (-b - 1), (x, 0, sp.oo))
    kumaraswamy = bs.density(x ** (c - 1) * (1 - x**c) ** (b - 1), (x, 0, 1))
    exponentiated = bs.density(sp.exp(-c * x) * (1 - sp.exp(-c * x)) ** (b - 1), (x, 0, sp.oo))
    for result, truth in [
        (burr.mean(), stats.burr12(float(c), 1.5).mean()),
        (burr.quantile(0.3), stats.burr12(float(c), 1.5).ppf(0.3)),
        (bs.expectation(sp.log(1 - x**c), kumaraswamy), -1 / 1.5),
        (exponentiated.mean(), stats.exponweib(1.5, 1, scale=1 / float(c)).mean()),
    ]:
        assert result.closed_form
        assert float(result.expr.subs(b, 1.5)) == pytest.approx(truth)


def test_a_binomial_is_left_alone_where_its_substitution_tangles_the_rest():
    assert "SymPy" not in (mean := bs.expectation(sp.asin(x), bs.density(1 / sp.sqrt(1 - x**2), (x, 0, 1)))).explain()
    assert mean.expr == sp.pi / 4


def test_an_equation_whose_terms_are_grouped_with_a_coefficient():
    model, prior = bs.Gamma(x, 4, scale=t), bs.InverseGamma(t, sp.Rational(3, 2), scale=2)
    error = 3 * (y / t - 1) / 4
    best = bs.bayes_estimator(model, prior, bs.Loss(sp.exp(error) - error - 1, y))
    assert float(best.expr.subs(x, 1)) == pytest.approx(4 * (1 - math.exp(-3 / 26)))


def test_a_cube_in_the_exponent_is_centred():
    information = bs.fisher_information(
        bs.density(sp.exp(-(abs(x - m) ** 3)) * 3 / (2 * sp.gamma(sp.S(1) / 3)), (x, -sp.oo, sp.oo)), m
    )
    assert information.closed_form
    assert float(information) == pytest.approx(6 * special.gamma(2 / 3) / special.gamma(1 / 3))


def test_an_equation_that_is_a_shifted_power_multiplied_out():
    error = (y / t - 1) / 4
    best = bs.bayes_estimator(
        bs.Gamma(x, 6, scale=t), bs.InverseGamma(t, 9, scale=b), bs.Loss(sp.exp(error) - error, y)
    )
    assert best.closed_form
    assert float(best.expr.subs({x: 1, b: 2})) == pytest.approx(12 * (1 - math.exp(-1 / 64)))


def test_group_testing_with_a_pool_of_given_size():
    evidence = bs.marginal(bs.Binomial(x, k, 1 - (1 - t) ** 10), bs.Beta(t, 1, b))
    assert evidence.closed_form
    assert float(evidence.expr.subs({x: 2, k: 5, b: 3})) == pytest.approx(stats.betabinom(5, 1, 0.3).pmf(2))


def test_a_mixture_with_one_given_shape_needs_no_condition():
    prior = bs.density(2 * t ** (a - 1) * (1 - t) ** 8 + 5 * t**8 * (1 - t) ** (a - 1), (t, 0, 1))
    evidence = bs.marginal(bs.Binomial(x, k, t), prior)
    assert evidence.conditions is sp.true
    truth = (2 * stats.betabinom(2, 1.5, 9).pmf(2) + 5 * stats.betabinom(2, 9, 1.5).pmf(2)) / 7
    assert float(evidence.expr.subs({x: 2, k: 2, a: 1.5})) == pytest.approx(truth)


@pytest.mark.parametrize(
    "function",
    [
        *(sp.catalan(t), sp.asec(t + 1), sp.acsc(t + 1), sp.asech(t), sp.acsch(t), sp.elliptic_k(t / 2)),
        *(sp.SingularityFunction(t, sp.S.Half, 1), sp.factorial2(k) * t, sp.beta(k / 2, k / 2 + 1) * t),
    ],
    ids=str,
)
def test_functions_that_sympy_has_other_names_for(function):
    mean = bs.expectation(function, bs.Uniform(t, 0, 1)).evalf(subs={k: 3} if function.has(k) else {})
    assert float(mean) == pytest.approx(quad(lambda v: float(function.subs({k: 3, t: v})), 0, 0.5, 1))


@pytest.mark.parametrize(
    ("law", "truth"), [(bs.Normal(x, 1, sd=1), stats.norm(1)), (bs.Logistic(x, 1, 1), stats.logistic(1))]
)
def test_a_substitution_does_not_cross_its_pole(law, truth):
    assert float(law.transform(y, 1 / x).cdf(1)) == pytest.approx(truth.cdf(0) + truth.sf(1))


@pytest.mark.parametrize(
    ("event", "truth"),
    [
        (sp.Eq(sp.floor(y), 1), math.exp(-1) - math.exp(-2)),
        (sp.floor(y) <= 1, 1 - math.exp(-2)),
        (3 - 2 * sp.floor(y) > 0, 1 - math.exp(-2)),
        (sp.floor(2 * y) >= 3, math.exp(-1.5)),
        (sp.Ne(sp.ceiling(y), 1), math.exp(-1)),
        (sp.Eq(sp.floor(y), sp.floor(2 * y)), 1 - math.exp(-0.5)),
    ],
    ids=str,
)
def test_a_rounded_variable_has_atoms(event, truth):
    assert float(bs.probability(event, bs.Exponential(y, rate=1))) == pytest.approx(truth)


def test_a_product_with_a_count_has_an_atom_at_zero():
    both, none = bs.Poisson(x, 2) * bs.Normal(t, 0, sd=1), math.exp(-2)
    assert float(bs.probability(sp.Eq(x * t, 0), both)) == pytest.approx(none)
    assert float(bs.probability(x * t >= 0, both)) == pytest.approx((1 + none) / 2)
    assert float(bs.probability(sp.exp(x * t) >= 1, both)) == pytest.approx((1 + none) / 2)
    coin = bs.Bernoulli(x, 0.5) * bs.Uniform(t, 0, 1)
    assert [coin.transform(y, g).mean().expr for g in (x * t, abs(x - t))] == [sp.Rational(1, 4), sp.S.Half]


def test_an_integrand_with_steps_is_not_taken_for_smooth():
    both = bs.Exponential(x, rate=1) * bs.Normal(t, 1, sd=2)
    levels = np.arange(60)
    truth = stats.geom(1 - math.exp(-1), -1).pmf(levels) @ stats.norm(1, 2).cdf(2 - levels)
    assert float(bs.probability(sp.floor(x) + t < 2, both)) == pytest.approx(truth)
    shifted = (bs.DiscreteUniform(x, -2, 3) * bs.Exponential(t, rate=1)).transform(y, x + t)
    assert float(shifted.cdf(1)) == pytest.approx(stats.expon.cdf(1 - np.arange(-2, 4)).mean())
    level = bs.probability(sp.floor(x) * t <= 0, bs.Uniform(x, -1, 2) * bs.Uniform(t, -1, 3))
    assert level.expr == sp.Rational(2, 3)
    assert bs.expectation(x * sp.floor(x), bs.Uniform(x, 0, 3)).expr == sp.Rational(13, 6)


@pytest.mark.parametrize(
    ("function", "edge"), [(sp.atan(1 / x), 1 / math.tan(1.25)), (sp.exp(1 / x), 1 / math.log(1.25))]
)
def test_a_function_with_a_pole_inside_is_not_monotone(function, edge):
    law, truth = bs.Logistic(x, 1, 1), stats.logistic(1).cdf(0) + stats.logistic(1).sf(edge)
    assert float(bs.probability(function <= 1.25, law)) == pytest.approx(truth)
    assert float(law.transform(y, function).cdf(1.25)) == pytest.approx(truth)


def test_a_special_case_outside_the_model_does_not_spoil_the_others():
    shape, df, weight = sp.symbols("shape df weight")
    prior = bs.mixture((weight, bs.ChiSquare(t, df)), (1 - weight, bs.atoms(t, {2.25: 1})))
    mean = bs.bayes_estimator(bs.Pareto(x, shape=shape, scale=a / t), prior, bs.losses.quadratic(t))
    mass, first = (
        quad(lambda v, j=j: v ** (j - 2) * stats.chi2.pdf(v, 2), 1 / 3, np.inf) + 2.25 ** (j - 2) for j in (0, 1)
    )
    assert float(mean.evalf(subs={a: 1, shape: 2, df: 2, weight: 0.5, x: 3})) == pytest.approx(first / mass)


def test_evidence_that_is_zero_over_zero_for_the_only_possible_data():
    belief = bs.posterior(bs.Bernoulli(x, a / (a + t)), bs.density(1 / (b + t), (t, 0, sp.oo)))
    assert float(belief.evalf(subs={a: 1, b: 2, x: 1, t: 3})) == pytest.approx(1 / (4 * 5 * math.log(2)))


@pytest.mark.parametrize("end", [-5, -0.3, 0, 0.4, 6])
@pytest.mark.parametrize("level", [0.1, 0.7, 0.99])
@pytest.mark.parametrize("kernel", [(1 + abs(t)) ** -a, sp.exp(-abs(t))])
def test_a_quantile_by_cases_is_real_in_each_case(kernel, level, end):
    edge = sp.Symbol("e", real=True)
    formula = bs.density(kernel, (t, -sp.oo, sp.oo)).truncate(-sp.oo, edge).quantile(b).expr
    found, height = float(formula.subs({a: 4, b: level, edge: end})), sp.lambdify(t, kernel.subs(a, 4))
    below, whole = (quad(height, -np.inf, min(v, 0)) + quad(height, 0, max(v, 0)) for v in (found, end))
    assert below / whole == pytest.approx(level)


def test_a_quantile_with_a_branch_that_is_never_taken():
    law = bs.density(sp.exp(-1 / (2 + t) ** 2) / (2 + t) ** 3, (t, 0, a))
    found = float(law.quantile(sp.Rational(1, 3)).evalf(subs={a: 3.5}))
    below, whole = (quad(lambda v: math.exp(-1 / (2 + v) ** 2) / (2 + v) ** 3, 0, end) for end in (found, 3.5))
    assert below / whole == pytest.approx(1 / 3)


def test_a_square_is_completed_only_in_a_quadratic():
    decision, gap = sp.Symbol("d"), sp.Rational(1, 3)
    error = abs(decision - t)
    loss = bs.Loss(sp.Piecewise((error**2, error < gap), (2 * gap * error - gap**2, True)), decision)
    risk = bs.risk(bs.Lomax(x, 500000, t**2), a * x, loss, assume=[t > 0])
    assert risk.expr.free_symbols == {a, t}
    assert float(risk.evalf(subs={t: 0.05, a: 1})) == pytest.approx((1 / 20 - 1 / 400 / 499999) ** 2)


@pytest.mark.parametrize(
    ("law", "truth"),
    [(bs.Poisson(t, 1), stats.poisson(1)), (bs.Binomial(t, 3, sp.S.Half), stats.binom(3, 0.5))],
)
def test_a_power_of_a_count_needs_only_an_exponent_that_zero_allows(law, truth):
    order = sp.Symbol("m")
    moment = bs.expectation(t**order, law)
    assert moment.conditions == (order >= 0)
    assert float(moment.evalf(subs={order: 2.5})) == pytest.approx(truth.expect(lambda v: v**2.5))
    risk = bs.bayes_risk(bs.Normal(x, t, sd=1), law, bs.losses.weighted(t, t**order), x)
    assert float(risk.evalf(subs={order: 2})) == pytest.approx(truth.moment(2))


@pytest.mark.parametrize(
    ("function", "value", "truth"),
    [(sp.log(1 - t), -1.5, math.exp(-1.5)), (1 / (1 - t), 3, 2 / 3), (t / (1 - t), 3, 0.75)],
)
def test_a_transform_whose_support_becomes_infinite_at_an_edge(function, value, truth):
    y = sp.Symbol("y")
    stated = bs.Uniform(t, 0, a, assume=[a <= 1]).transform(y, function)
    assert float(stated.cdf(value).evalf(subs={a: 1})) == pytest.approx(truth)
    assert float(stated.subs(a, 1).cdf(value)) == pytest.approx(truth)
    clipped = bs.posterior(bs.Uniform(x, t - 2, t + 2), bs.Beta(t, a, 1)).transform(y, function)
    assert float(clipped.cdf(value).evalf(subs={a: 1, x: 0})) == pytest.approx(truth)


def test_a_limit_without_a_value_does_not_empty_a_law():
    law = bs.Uniform(t, 0, a, assume=[a <= 1]).transform(sp.Symbol("y"), sp.exp(t) / (1 - t) + t)
    with pytest.raises(bs.ModelError, match="division by zero"):
        law.subs(a, 1)


def test_a_decision_stays_on_the_side_of_a_pole_where_the_loss_vanishes():
    d = sp.Symbol("d")
    dose = bs.bayes_estimator(bs.Binomial(x, 4, t), bs.Uniform(t, 0, 1), bs.Loss((d - t) ** 2 / (d * (1 - d)), d))
    assert float(dose.evalf(subs={x: 4})) == pytest.approx(1 / (1 + math.sqrt(2 / 30)))
    assert float(dose.evalf(subs={x: 1})) == pytest.approx(1 / (1 + math.sqrt(20 / 6)))
    fold = bs.Loss(sp.Max(d / t, t / d) - 1, d)
    size = bs.bayes_estimator(bs.density(3 * x**2 / t**3, (x, 0, t)), bs.density(1 / t, (t, 0, sp.oo)), fold, data=1)
    assert float(size) == pytest.approx(3**0.25)
