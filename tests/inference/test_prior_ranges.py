"""A prior that passes the model's bounds, or that holds covariates: the same answer however the question is put."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, m, z, d = sp.symbols("x t m z d")
a = sp.Symbol("a", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, U, Z = sp.IndexedBase("x"), sp.IndexedBase("u"), sp.IndexedBase("z", positive=True)
EXPOSED = {x: [1, 0], Z: [2, 1]}


def each(law):
    return bs.plate(law, (i, 1, n))


def test_a_plate_of_priors_is_normalised_on_the_range():
    model, prior, positive = each(bs.Poisson(X[i], U[i])), each(bs.Normal(U[i], 1, sd=1)), stats.truncnorm(-1, 40, 1)
    chance = positive.expect(lambda rate: stats.poisson.pmf(1, rate))
    assert float(bs.marginal(model, prior, data=[1, 1]).evalf()) == pytest.approx(chance**2)
    risk = bs.bayes_risk(model, prior, bs.Loss((d - U[1]) ** 2, d), X[1])
    assert float(risk.evalf(subs={n: 3})) == pytest.approx(positive.mean())


@pytest.mark.parametrize(
    ("model", "prior", "values", "right"),
    [
        (bs.Binomial(x, 3, a * t), bs.Uniform(t, 0, 2), {x: 1, a: 2}, 1 / 4),
        (each(bs.Binomial(X[i], 3, U[i] * Z[i])), each(bs.Uniform(U[i], 0, 2)), EXPOSED, 1 / 16),
        (each(bs.Bernoulli(X[i], t * Z[i])), bs.Uniform(t, 0, 1), EXPOSED, 1 / 3),
    ],
)
def test_a_range_may_move_with_other_symbols(model, prior, values, right):
    assert float(bs.marginal(model, prior).evalf(subs=values)) == pytest.approx(right)


def test_a_range_that_may_be_empty_is_a_condition():
    assert bs.marginal(bs.Poisson(x, t * z), bs.Gamma(t, a, rate=1)).conditions == (z > 0)


@pytest.mark.parametrize(("rate", "right"), [(sp.Sum(Z[i], (i, 1, n)) / n, 3 / 4.5), (Z[1], 3 / 5)])
def test_a_prior_takes_its_covariates_from_the_data(rate, right):
    belief = bs.posterior(each(bs.Poisson(X[i], t * Z[i])), bs.Gamma(t, 2, rate=rate), data=EXPOSED)
    assert float(belief.mean().evalf()) == pytest.approx(right)


def test_covariates_that_only_the_prior_has():
    model, prior = each(bs.Poisson(X[i], U[i])), each(bs.Gamma(U[i], 2, rate=Z[i]))
    right = stats.nbinom.pmf([1, 0], 2, [2 / 3, 1 / 2]).prod()
    assert float(bs.marginal(model, prior, data=EXPOSED).evalf()) == pytest.approx(right)
    assert list(bs.posterior(model, prior, data={x: [1, 3], Z: [2, 1]}).mean().expr) == [1, sp.Rational(5, 2)]


def test_a_pole_of_the_evidence_is_a_condition_though_it_cancels():
    model, prior = bs.Gumbel(x, m, t), bs.density(1 / t, (t, 0, sp.oo))
    assert bs.posterior(model, prior, data=2).conditions == sp.Ne(m, 2)
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.bayes_estimator(model, prior, bs.losses.absolute(t), data=2).evalf(subs={m: 2})


def power_law(variable, shape):
    return bs.density(shape * variable ** (shape - 1), (variable, 0, 1))


@pytest.mark.parametrize(
    ("model", "prior", "values"),
    [
        (power_law(x, t + m), bs.Uniform(t, -2, 1), {x: 0.5, m: 1}),
        (power_law(x, a - t), bs.Uniform(t, -1, 3), {x: 0.5, a: 1}),
        (each(power_law(X[i], t + Z[i])), bs.Uniform(t, -2, 1), {x: [0.5], Z: [1]}),
        (each(power_law(X[i], U[i])), each(bs.Uniform(U[i], -1, 2)), {x: [0.5]}),
    ],
)
def test_a_raw_density_has_the_bounds_of_its_family(model, prior, values):
    right = stats.uniform(0, 2).expect(lambda shape: stats.beta.pdf(0.5, shape, 1))
    assert float(bs.marginal(model, prior).evalf(subs=values)) == pytest.approx(right)


def test_the_greatest_likelihood_of_a_raw_density_with_a_moving_bound():
    assert float(bs.mle(power_law(x, a - t), t, data=0.5).evalf(subs={a: 2})) == pytest.approx(2 - 1 / np.log(2))


def test_a_quadratic_bound_cuts_a_count():
    model = bs.mass((a * t**2) ** x * (1 - a * t**2), (x, 0, sp.oo))
    mean = bs.posterior(model, bs.DiscreteUniform(t, 0, 3), data=0).mean()
    assert float(mean.evalf(subs={a: 0.2})) == pytest.approx((0.8 + 2 * 0.2) / (1 + 0.8 + 0.2))


def test_values_that_put_an_atom_or_the_data_out_of_range():
    chance = bs.marginal(bs.Binomial(x, 3, a * t), bs.atoms(t, {0.25: 0.5, 0.75: 0.5}), data=3)
    assert float(chance.evalf(subs={a: 1})) == pytest.approx(stats.binom.pmf(3, 3, [0.25, 0.75]).mean())
    with pytest.raises(bs.ModelError, match="out of range"):
        chance.evalf(subs={a: 2})
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.probability(t < 1, bs.posterior(bs.Bernoulli(x, a * t), bs.DiscreteUniform(t, 0, 3), data=1)).subs(a, 2)


def test_a_ratio_that_is_a_product_of_two_negative_symbols():
    chance = bs.marginal(bs.mass((t * m) ** x * (1 - t * m), (x, 0, sp.oo)), bs.Uniform(t, -9, 9), data=0)
    assert float(chance.evalf(subs={m: -0.5})) == pytest.approx(1 / 2)


def test_a_square_in_the_rate_is_not_zero():
    least = bs.bayes_risk(bs.Poisson(x, m**2 * t), bs.Gamma(t, 1, rate=a), bs.Loss((d - t) ** 2 / t, d))
    assert (least.expr, least.conditions) == (1 / (a + m**2), sp.true)
    with pytest.raises(bs.ModelError, match="needs m ≠ 0"):
        least.evalf(subs={m: 0, a: 1})


@pytest.mark.parametrize("size", [abs(m), sp.Max(m, 0)])
def test_nor_is_any_other_factor_of_one_sign(size):
    least = bs.bayes_risk(bs.Poisson(x, size * t), bs.Gamma(t, 1, rate=1), bs.Loss((d - t) ** 2 / t, d))
    assert float(least.expr.subs(m, 3)) == pytest.approx(1 / 4)


def test_a_marginal_over_a_count_takes_the_ends_of_the_support():
    model, prior = bs.Uniform(x, 0, t + 1), bs.DiscreteUniform(t, 0, 5)
    right = stats.uniform.pdf(2, 0, np.arange(1, 7)).mean()
    assert float(bs.marginal(model, prior).evalf(subs={x: 2})) == pytest.approx(right)


def test_a_case_with_an_empty_range_is_no_negative_density():
    belief = bs.posterior(bs.Normal(x, t, sd=1), bs.density(1 / (2 * a), (t, 3 - a, 3 + a)).truncate(m, sp.oo))
    found = belief.quantile(d).evalf(subs={a: 3, m: 1, x: 2, d: 0.25})
    assert float(found) == pytest.approx(stats.truncnorm.ppf(0.25, -1, 4, 2))
