"""Finite games, and priors that share their moments."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import special
from sympy import Rational as R

import bayes_sym as bs

x, p = sp.symbols("x p")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)


def test_randomising_lowers_the_greatest_loss():
    game = pickle.loads(
        pickle.dumps(bs.finite_game({"rain": {"coat": 0, "none %": 3}, "dry": {"coat": 1, "none %": 0}}))
    )
    assert (game.pure, game.value, game.expr) == (1, R(3, 4), R(3, 4))
    assert (game.rule, game.prior) == ({"coat": R(3, 4), "none %": R(1, 4)}, {"rain": R(1, 4), "dry": R(3, 4)})
    assert r"\text{none \%}" in game.explain("latex")


def test_random_games_have_an_exact_saddle_point(dice):
    reach = dice.choice([1, 9])  # small entries tie, which makes the programme degenerate
    table = sp.Matrix(
        dice.randint(1, 12), dice.randint(1, 12), lambda *_: R(dice.randint(-reach, reach), dice.randint(1, 2))
    )
    game = bs.finite_game(table)
    rule, prior = (sp.Matrix(list(each.values())) for each in (game.rule, game.prior))
    assert max(table * rule) == game.value == min(prior.T * table)
    assert sum(rule) == sum(prior) == 1
    assert min(*rule, *prior) >= 0
    assert game.pure == min(max(table.col(j)) for j in range(table.cols))


@pytest.mark.parametrize("size", [5, 150])
def test_games_in_doubles(size):
    table = np.random.default_rng(0).normal(size=(size, size))
    game = bs.finite_game(table)
    rule, prior = (np.array(list(each.values()), float) for each in (game.rule, game.prior))
    assert [(table @ rule).max(), (prior @ table).min()] == pytest.approx([float(game)] * 2)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([], "at least one"),
        ([[1, 2], [3]], "same decisions"),
        ([[a]], "give values to a"),
        ([1], "a row"),
        ([["1"]], "must be"),
    ],
)
def test_bad_games(table, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.finite_game(table)


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (bs.Binomial(x, 3, p), None),
        (bs.atoms(x, {0: p**2, 1: 2 * p * (1 - p), 2: (1 - p) ** 2}), bs.losses.weighted(p**2, 1 + p**2)),
    ],
)
def test_the_estimator_in_moments_is_the_bayes_estimator(model, loss):
    rule, prior = bs.estimator_in_moments(model, p, loss), bs.density(1 + p**3, (p, 0, 1))
    values = {moment: bs.expectation(p ** int(moment.name[1:]), prior).expr for moment in rule.moments}
    for seen in range(3):
        assert rule.subs({**values, x: seen}).expr == bs.bayes_estimator(model, prior, loss, data=seen).expr


@pytest.mark.parametrize(("model", "size"), [(bs.Binomial(x, n, p), {n: 4}), (bs.Geometric(x, p), {})])
def test_the_estimator_in_moments_for_a_symbolic_degree(model, size):
    formula = bs.estimator_in_moments(model, p).subs({**size, x: 2}).expr
    uniform = formula.replace(sp.Function("m"), lambda order: 1 / (order + 1)).doit()
    assert uniform == bs.bayes_estimator(model, bs.Uniform(p, 0, 1), data=2).subs(size).expr


def test_only_a_polynomial_likelihood_and_a_quadratic_loss_have_moments():
    with pytest.raises(bs.ModelError, match="not a polynomial"):
        bs.estimator_in_moments(bs.Poisson(x, p), p)
    with pytest.raises(bs.ModelError, match="quadratic"):
        bs.estimator_in_moments(bs.Bernoulli(x, p), p, bs.losses.absolute(p))


def test_finite_priors_are_gauss_jacobi_rules(dice):
    first, second, count = R(dice.randint(1, 9), 2), R(dice.randint(1, 9), 2), dice.randint(1, 14)
    nodes, weights = special.roots_jacobi(count, float(second - 1), float(first - 1))
    found = bs.finite_prior(bs.Beta(p, first, second), 2 * count - 1).weights
    assert [float(atom) for atom in found] == pytest.approx((1 + nodes) / 2)
    assert [float(weight) for weight in found.values()] == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize(
    ("prior", "count"), [(bs.Beta(p, a, b), 3), (bs.Normal(p, a, sd=b), 5), (bs.Binomial(p, 2, a), 9)]
)
def test_symbolic_finite_priors(prior, count):
    powers = sp.Matrix([p**order for order in range(1, count + 1)])
    point = {a: R(1, 3), b: R(5, 2)}
    truth = bs.expectation(powers, prior).evalf(subs=point)
    assert list(bs.expectation(powers, bs.finite_prior(prior, count)).evalf(subs=point)) == pytest.approx(list(truth))


def test_a_prior_without_the_moments_has_no_twin():
    with pytest.raises(bs.UndefinedError):
        bs.finite_prior(bs.Cauchy(p, location=0, scale=1), 2)
    with pytest.raises(bs.ModelError, match="no closed form"):
        bs.finite_prior(bs.Beta(p, a, b), 12)


@pytest.mark.parametrize(
    ("prior", "moments", "lo", "hi"),
    [
        (bs.Student(p, 3), [0, 3], -np.inf, np.inf),
        (bs.Student(p, 5), [0, 5 / 3, 0, 25], -np.inf, np.inf),
        (bs.InverseGamma(p, 3, scale=1), [1 / 2, 1 / 2], 0, np.inf),
        (bs.InverseGamma(p, 7, scale=1), [1 / 6, 1 / 30, 1 / 120, 1 / 360, 1 / 720, 1 / 720], 0, np.inf),
        (bs.density(p**-4, (p, -sp.oo, -1)), [-3 / 2, 3], -np.inf, -1),
        (bs.mass(p**-4, (p, 1, sp.oo)), [special.zeta(j) / special.zeta(4) for j in (3, 2)], 1, np.inf),
    ],
)
def test_a_finite_prior_needs_only_the_moments_that_it_matches(prior, moments, lo, hi):
    found = {float(atom): float(weight) for atom, weight in bs.finite_prior(prior, len(moments)).weights.items()}
    assert all(lo < atom < hi and weight > 0 for atom, weight in found.items())
    powers = range(len(moments) + 1)
    assert [sum(w * atom**j for atom, w in found.items()) for j in powers] == pytest.approx([1, *moments])
    with pytest.raises(bs.UndefinedError):
        bs.finite_prior(prior, len(moments) + 1)
