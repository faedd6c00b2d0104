"""A prior that reaches past the values at which the model is a law, however the model is spelt."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, y, t, v, w = sp.symbols("x y t v w")
oo = sp.oo
PRIOR, NORMAL = bs.Normal(t, 1, sd=1), stats.norm(1)

# A raw model, SciPy's likelihood at x = 2, and the range on which there is one.
MODELS = [
    (bs.density(t * sp.exp(-t * x), (x, 0, oo)), lambda u: stats.expon.pdf(2, scale=1 / u), (0, np.inf)),
    (bs.density(t**2 * x * sp.exp(-t * x), (x, 0, oo)), lambda u: stats.gamma.pdf(2, 2, scale=1 / u), (0, np.inf)),
    (bs.density(x ** (t - 1) * sp.exp(-x) / sp.gamma(t), (x, 0, oo)), lambda u: stats.gamma.pdf(2, u), (0, np.inf)),
    (bs.density((t - 1) * x**-t, (x, 1, oo)), lambda u: stats.pareto.pdf(2, u - 1), (1, np.inf)),
    (
        bs.density(sp.exp(-(x**2) / 2 / t) / sp.sqrt(2 * sp.pi * t), (x, -oo, oo)),
        lambda u: stats.norm.pdf(2, 0, u**0.5),
        (0, np.inf),
    ),
    (bs.mass(t**x * sp.exp(-t) / sp.factorial(x), (x, 0, oo)), lambda u: stats.poisson.pmf(2, u), (0, np.inf)),
    (bs.Poisson(x, t), lambda u: stats.poisson.pmf(2, u), (0, np.inf)),
    (bs.mass(t**x * (1 - t), (x, 0, oo)), lambda u: stats.nbinom.pmf(2, 1, 1 - u), (0, 1)),
    (bs.mass((x + 1) * t**x * (1 - t) ** 2, (x, 0, oo)), lambda u: stats.nbinom.pmf(2, 2, 1 - u), (0, 1)),
    (bs.mass(sp.binomial(4, x) * t**x * (1 - t) ** (4 - x), (x, 0, 4)), lambda u: stats.binom.pmf(2, 4, u), (0, 1)),
]


def mean(function, ends, prior=NORMAL):
    return integrate.quad(lambda u: function(u) * prior.pdf(u), *ends)[0] / np.diff(prior.cdf(ends))[0]


@pytest.mark.parametrize(("model", "likelihood", "ends"), MODELS)
def test_the_prior_is_restricted_to_the_model(model, likelihood, ends):
    evidence = mean(likelihood, ends)
    assert float(bs.marginal(model, PRIOR, data=2).evalf(8)) == pytest.approx(evidence)
    estimate = bs.bayes_estimator(model, PRIOR).evalf(8, {x: 2})
    assert float(estimate) == pytest.approx(mean(lambda u: u * likelihood(u), ends) / evidence)


@pytest.mark.parametrize("lifetime", [bs.Exponential(y, rate=t), bs.density(t * sp.exp(-t * y), (y, 0, oo))])
def test_so_is_a_belief_to_a_future_or_a_conditional_model(lifetime):
    belief, positive = stats.norm(1, 0.5**0.5), (0, np.inf)
    density = bs.predictive(bs.Normal(x, t, sd=1), PRIOR, lifetime).evalf(8, {x: 1, y: 1})
    assert float(density) == pytest.approx(mean(lambda u: u * np.exp(-u), positive, belief))
    assert float(bs.expectation(t, PRIOR * lifetime).evalf(8)) == pytest.approx(mean(lambda u: u, positive))


def test_a_bayes_risk_is_a_mean_under_the_restricted_prior():
    risk = bs.bayes_risk(bs.Poisson(x, t), PRIOR, estimator=x)
    assert float(risk.evalf(8)) == pytest.approx(mean(lambda u: u, (0, np.inf)))


def test_an_atom_on_the_bound_stays():
    poisson = bs.mass(t**x * sp.exp(-t) / sp.factorial(x), (x, 0, oo))
    assert bs.bayes_estimator(poisson, bs.atoms(t, {0: 1, 1: 1}), data=0).expr == 1 / (1 + sp.E)


def test_a_search_stays_where_the_mass_is_finite():
    assert bs.mle(MODELS[1][0], t, data=[2, 3]).expr == sp.Rational(4, 5)


@pytest.mark.parametrize(
    ("law", "values"),
    [
        (bs.mass(v**x, (x, 0, 4)), {v: -0.5}),
        (bs.density(sp.exp(-x * sp.sqrt(v * w)), (x, 0, oo)), {v: -1, w: 2}),
        (bs.Exponential(x, rate=sp.sqrt(v * w)), {v: -1, w: 2}),
    ],
)
def test_values_at_which_a_formula_is_no_law(law, values):
    with pytest.raises(bs.ModelError, match="out of range"):
        law.mean().evalf(5, values)
