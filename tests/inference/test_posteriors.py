"""Posteriors, marginals and predictives, at symbols and at data."""

import numpy as np
import pytest
import sympy as sp
from scipy import special
from sympy import Eq, exp, log, oo, sqrt

import bayes_sym as bs

x, y, t, p, m, v, w = sp.symbols("x y t p m v w")
a, b, c = sp.symbols("a b c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R, HALF = sp.Rational, sp.S.Half
TRIALS, COUNT, NORMAL = bs.Binomial(x, 10, p), bs.Poisson(x, t), bs.Normal(x, t, sd=1)
BETA, GAMMA, FLAT = bs.Beta(p, a, b), bs.Gamma(t, a, rate=b), bs.density(1, (t, -oo, oo))
CELLS, CHANCES = sp.symbols("x1:4"), sp.symbols("p1:4")
MULTINOMIAL, DIRICHLET = bs.Multinomial(CELLS, n, CHANCES), bs.Dirichlet(CHANCES, [a, b, c])
TWO_UNKNOWNS = bs.Normal(x, m, variance=v), bs.density(1 / v, (v, 0, oo), (m, -oo, oo))
PAIR = NORMAL * bs.Normal(y, t, sd=2)
INFLATED = bs.mixture((w, bs.atoms(x, {0: 1})), (1 - w, bs.Exponential(x, rate=2)))


def assert_is(law, family, *parameters):
    assert law.family == family
    found, truth = (sp.Matrix(sp.flatten(values)) for values in (law.parameters.values(), parameters))
    assert sp.simplify(found - truth).is_zero_matrix


@pytest.mark.parametrize(
    ("model", "prior", "data", "truth"),
    [
        (TRIALS, BETA, None, ("Beta", a + x, b + 10 - x)),
        (TRIALS, BETA, 3, ("Beta", a + 3, b + 7)),
        (TRIALS, BETA, [3, 4, 10], ("Beta", a + 17, b + 13)),
        (TRIALS, BETA, np.array([3.0, 4.0, 10.0]), ("Beta", a + 17, b + 13)),
        (TRIALS, BETA, {x: [2, 3]}, ("Beta", a + 5, b + 15)),
        (TRIALS, BETA, [], ("Beta", a, b)),
        (TRIALS, BETA, [y, m], ("Beta", a + y + m, b + 20 - y - m)),
        (bs.Bernoulli(x, p), BETA, np.array([True, False, True]), ("Beta", a + 2, b + 1)),
        (COUNT, GAMMA, np.arange(20_000) % 5, ("Gamma", a + 40_000, b + 20_000)),
        (bs.Exponential(x, rate=t), GAMMA, [0, 1.5], ("Gamma", a + 2, b + R(3, 2))),
        (NORMAL, bs.Normal(t, 0, sd=2), [0.1, 0.25, -1.3], ("Normal", R(-19, 65), R(4, 13))),
        (bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b), [1, 3, 2], ("Pareto", a + 3, sp.Max(3, b))),
        (bs.Uniform(x, t - 1, t + 1), FLAT, [0.3, 1.1, 0.5], ("Uniform", R(1, 10), R(13, 10))),
        (PAIR, FLAT, {x: 1}, ("Normal", (y + 4) / 5, R(4, 5))),
        (PAIR, FLAT, [1, 3], ("Normal", R(7, 5), R(4, 5))),
        (PAIR, FLAT, [[1, 3], [2, 2]], ("Normal", R(17, 10), R(2, 5))),
        (INFLATED, bs.Beta(w, 1, 1), [0, 3, 0], ("Beta", 3, 2)),
        (MULTINOMIAL, DIRICHLET, [1, 2, 3], ("Dirichlet", a + 1, b + 2, c + 3)),
        (MULTINOMIAL.subs({n: 6}), DIRICHLET, [[1, 2, 3], [0, 0, 6]], ("Dirichlet", a + 1, b + 2, c + 9)),
        (bs.Multinomial(CELLS, 6, [p**2, 2 * p * (1 - p), (1 - p) ** 2]), BETA, [1, 2, 3], ("Beta", a + 4, b + 8)),
    ],
)
def test_posteriors(model, prior, data, truth):
    assert_is(bs.posterior(model, prior, data), *truth)


def test_a_conjugate_update_has_no_conditions():
    assert bs.posterior(MULTINOMIAL, DIRICHLET).mean().conditions is sp.true
    assert bs.posterior(bs.Binomial(x, n, p), BETA).mean().conditions is sp.true


def test_marginal_posteriors():
    both = bs.posterior(*TWO_UNKNOWNS, data=[1, 2, 4])
    assert_is(both.marginal(m), "Student", 2, R(7, 3), sqrt(7) / 3)
    assert_is(both.marginal(v), "InverseGamma", 1, R(7, 3))
    hierarchy = bs.Normal(t, m, sd=1) * bs.density(1, (m, -oo, oo))
    assert_is(bs.posterior(NORMAL, hierarchy).marginal(m), "Normal", x, 2)
    assert_is(
        bs.posterior(MULTINOMIAL.subs({n: 6}), DIRICHLET, [1, 2, 3]).marginal(CHANCES[2]), "Beta", c + 3, a + b + 3
    )


def test_marginals_and_predictives(same_value):
    assert_is(bs.marginal(TRIALS, BETA), "BetaBinomial", 10, a, b)
    assert_is(bs.predictive(COUNT, GAMMA, bs.Poisson(y, t), [1, 2]), "NegativeBinomial", a + 3, (b + 2) / (b + 3))
    assert_is(bs.predictive(NORMAL, FLAT, bs.Normal(y, t, sd=1), [1, 2]), "Normal", R(3, 2), R(3, 2))
    same_value(bs.marginal(COUNT, GAMMA, [1, 2]), a * (a + 1) * (a + 2) * b**a / (2 * (b + 2) ** (a + 3)))
    same_value(bs.marginal(TRIALS, bs.density(5, (p, 0, 1))), R(1, 11))
    same_value(bs.marginal(NORMAL, bs.density(5, (t, -oo, oo))), 5)
    same_value(bs.marginal(bs.Binomial(x, 10**6, p), bs.Beta(p, 1, 1), 300_000), R(1, 10**6 + 1))


def test_spike_and_slab(same_value):
    prior = bs.mixture((w, bs.atoms(t, {0: 1})), (1 - w, bs.Normal(t, 0, variance=a)))
    chance = bs.probability(Eq(t, 0), bs.posterior(NORMAL, prior))
    assert chance.closed_form
    same_value(chance, 1 / (1 + (1 - w) / w * exp(a * x**2 / (2 * (a + 1))) / sqrt(a + 1)))


def test_atoms_at_the_ends_of_the_range(same_value):
    mean = bs.posterior(bs.Binomial(x, 3, p), bs.atoms(p, {0: 1, HALF: 1, 1: 1})).mean()
    for count, truth in enumerate([R(1, 18), HALF, HALF, R(17, 18)]):
        same_value(mean, truth, x=count)
    assert bs.posterior(COUNT, bs.atoms(t, {0: 1, 2: 1}), data=1).weights == {2: 1}


def test_atoms_that_move_with_the_parameter(same_value):
    model = bs.atoms(x, {t - 1: 1, t + 1: 1})
    same_value(bs.posterior(model, bs.DiscreteUniform(t, 0, 5), data=3).mean(), 3)
    with pytest.raises(bs.ModelError, match="no likelihood"):
        bs.posterior(model, bs.Normal(t, 0, sd=1), data=3)


def test_unknown_counts(same_value):
    same_value(bs.posterior(bs.Binomial(x, m, p), bs.Poisson(m, a)).mean(), x + a * (1 - p))
    same_value(bs.posterior(bs.Hypergeometric(x, 20, m, 5), bs.DiscreteUniform(m, 0, 20), 2).mean(), 2 + R(15 * 3, 7))
    serial = bs.posterior(bs.DiscreteUniform(x, 1, m), bs.mass(1 / m**2, (m, 1, oo)), [3, 7])
    same_value(serial.mean(), sp.zeta(3, 7) / sp.zeta(4, 7))


def test_a_mean_without_a_closed_form():
    mean = bs.posterior(NORMAL, bs.Cauchy(t, location=0, scale=1)).mean()
    assert float(mean.evalf(subs={x: 2.5})) == pytest.approx(1.75161400407514, rel=1e-14)


PROBLEMS = [
    (bs.Binomial(x, n, t), t ** (a - 1) * (1 - t) ** (b - 1), 1, [t / (1 - t), -log(t), t**2, log(t / (1 - t))]),
    (COUNT, t ** (a - 1) * exp(-b * t), oo, [1 / t, log(t), sqrt(t), t / (1 + t), exp(-t), 3 * t + 1]),
    (bs.Normal(x, 0, variance=t), t ** (-a - 1) * exp(-b / t), oo, [1 / t, log(t), sqrt(t), 1 / sqrt(t)]),
]
MEANS = [(a + x) / (a + b + n), (a + x) / (b + 1), (b + x**2 / 2) / (a - HALF)]
SPELLINGS = [sp.expand, sp.factor, sp.powsimp, lambda f: exp(sp.expand_log(log(f), force=True), evaluate=False)]


@pytest.mark.parametrize("index", range(len(PROBLEMS)))
def test_respelling_and_rescaling_change_nothing(dice, index):
    model, kernel, hi, _ = PROBLEMS[index]
    scale = dice.choice([3, R(1, 7), c, sp.gamma(a) * exp(c), sp.pi**b])
    prior = bs.density(dice.choice(SPELLINGS)(scale * kernel * (1 + t) ** 2) / (1 + 2 * t + t**2), (t, 0, hi))
    assert sp.cancel(bs.posterior(model, prior).mean().expr - MEANS[index]) == 0


@pytest.mark.parametrize(("index", "change"), [(i, change) for i, each in enumerate(PROBLEMS) for change in each[3]])
def test_reparametrising_changes_nothing(same_value, index, change):
    model, kernel, hi, _ = PROBLEMS[index]
    ends = [sp.limit(change, t, 0, "+"), sp.limit(change, t, hi, "-")]
    inverse = sp.solve(change - y, t)[-1]
    slope = inverse.diff(y) * (1 if ends[0] < ends[1] else -1)
    prior = bs.density(kernel.subs(t, inverse) * slope, (y, *sorted(ends)))
    mean = bs.expectation(inverse, bs.posterior(model.subs({t: inverse}), prior))
    assert mean.closed_form
    same_value(mean, MEANS[index])


def test_an_unknown_number_of_trials():
    counts, sizes = np.array([[15], [20], [21], [23], [26]]), np.arange(26, 200_000)
    prior = bs.mass(1 / m, (m, 1, oo)) * bs.Beta(p, 1, 1)
    belief = bs.posterior(bs.iid(bs.Binomial(x, m, p), n), prior, data=counts.ravel())
    weights = np.exp(np.log(special.binom(sizes, counts)).sum(0) + special.betaln(106, 5 * sizes - 104)) / sizes
    right = weights[sizes <= 100].sum() / (weights.sum() + weights[-1] * sizes[-1])  # the tail is like 1/m²
    assert float(bs.probability(m <= 100, belief).evalf()) == pytest.approx(right)
