"""Means over plates with lags, against the explicit chain."""

import pytest
import sympy as sp

import bayes_sym as bs

t, s, n = sp.symbols("t s n")
i, X = sp.Symbol("i", integer=True), sp.IndexedBase("x")
CHAINS = {
    "autoregression": lambda now, before: bs.Normal(now, 1 + t * before, sd=2),
    "branching": lambda now, before: bs.Poisson(now, 1 + t * before),
}


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("slope", [sp.Rational(1, 2), 1])
@pytest.mark.parametrize("name", CHAINS)
def test_moments_of_a_chain(name, slope, size):
    chain = bs.plate(CHAINS[name](X[i], X[i - 1]), (i, 1, n))
    mean, square, cross = 3, 9, 0
    for _ in range(size):
        centre, centre_squared = 1 + slope * mean, 1 + 2 * slope * mean + slope**2 * square
        cross += mean + slope * square
        mean, square = centre, centre_squared + (4 if name == "autoregression" else centre)
    point = {n: size, t: slope, X[0]: 3}
    assert float(bs.expectation(X[n] ** 2, chain).evalf(subs=point)) == pytest.approx(square)
    assert float(bs.expectation(chain.sum(X[i] * X[i - 1]), chain).evalf(subs=point)) == pytest.approx(cross)


def test_the_information_in_an_autoregression():
    chain = bs.plate(bs.Normal(X[i], t * X[i - 1], sd=s), (i, 1, n))
    assert bs.fisher_information(chain, s).expr == 2 * n / s**2
    assert float(bs.fisher_information(chain, t).evalf(subs={n: 2, t: 0.5, s: 1, X[0]: 1})) == pytest.approx(2.25)


@pytest.mark.parametrize(("stays", "chance"), [(1, sp.Rational(7, 8)), (0, sp.Rational(3, 8))])
def test_a_state_whose_next_step_is_certain(stays, chance):
    state, step = sp.IndexedBase("state"), sp.Symbol("step", integer=True)
    law = bs.Bernoulli(state[step], sp.Piecewise((stays, sp.Eq(state[step - 1], 1)), (sp.S.Half, True)))
    assert bs.expectation(state[3], bs.plate(law, (step, 1, 3))).subs({state[0]: 0}).expr == chance


def chain_of(law):
    return bs.plate(law, (i, 1, n))


@pytest.mark.parametrize("slope", [sp.Rational(1, 2), 1, -1, 0])
def test_products_of_two_entries_or_sums(slope):
    chain, size = chain_of(bs.Normal(X[i], t * X[i - 1], sd=1)), 12
    noise = sp.Matrix(size, size, lambda row, col: sp.S(slope) ** (row - col) if col <= row else 0)
    mean = 3 * slope * noise[:, 0]
    products, point = noise * noise.T + mean * mean.T, {n: size, t: slope, X[0]: 3}
    assert bs.expectation(X[n] * X[n - 1], chain).subs(point).expr == products[-1, -2]
    assert bs.expectation(X[2] * chain.sum(X[i]), chain).subs(point).expr == sum(products[1, :])


def test_the_risk_of_the_mean_step_of_a_random_walk():
    walk = chain_of(bs.Normal(X[i], t + X[i - 1], sd=s))
    assert bs.risk(walk, (X[n] - X[0]) / n, bs.losses.quadratic(t)).expr == s**2 / n


def test_a_markov_chain_of_two_states():
    chain = chain_of(bs.Bernoulli(X[i], sp.Piecewise((t, sp.Eq(X[i - 1], 1)), (s, True))))
    steps, point = sp.Matrix([[8, 2], [1, 9]]) / 10, {t: sp.Rational(9, 10), s: sp.Rational(1, 5), X[0]: 0}
    assert bs.expectation(X[n], chain).subs({n: 20, **point}).expr == (steps**20)[0, 1]
    assert float(bs.expectation(X[n], chain).evalf(subs={**point, n: 2, X[0]: 5})) == pytest.approx(0.34)


def test_a_chain_of_positive_states_needs_only_a_positive_start():
    found = bs.expectation(X[n], chain_of(bs.Exponential(X[i], rate=t / X[i - 1])))
    assert (found.expr, found.conditions) == (X[0] / t**n, X[0] > 0)


def test_an_entry_past_the_end():
    assert bs.expectation(X[5], chain_of(bs.Normal(X[i], t * X[i - 1], sd=1))).conditions == (n >= 5)


def test_a_step_that_only_the_prior_makes_proper():
    joint = bs.marginal(chain_of(bs.Exponential(X[i], rate=t / X[i - 1])), bs.Gamma(t, 4, rate=1))
    assert float(bs.expectation(X[n], joint).evalf(subs={n: 1, X[0]: 3})) == pytest.approx(1)


def test_the_start_goes_into_an_integral_that_is_written_out():
    found = bs.expectation(sp.exp(-X[n]), chain_of(bs.Exponential(X[i], rate=t / X[i - 1])))
    assert float(found.evalf(subs={n: 1, t: 2, X[0]: 3})) == pytest.approx(0.4)


def test_a_lag_in_the_bounds_alone():
    walk = chain_of(bs.Uniform(X[i], X[i - 1] - t, X[i - 1] + t))
    assert bs.expectation(X[n] ** 2, walk).expr == n * t**2 / 3 + X[0] ** 2
    assert bs.expectation(walk.sum(X[i]), walk).expr == n * X[0]
    assert bs.mle(walk, t, data=[1, 2, 5]).expr == 3


def test_data_that_leave_an_absorbing_state():
    chain = chain_of(bs.Bernoulli(X[i], sp.Piecewise((1, sp.Eq(X[i - 1], 1)), (t, True))))
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.mle(chain, t).evalf(subs={X: [0, 0, 1, 0]})
    with pytest.raises(bs.ModelError, match="out of range"):
        bs.marginal(chain, bs.Uniform(t, 0, 1)).evalf(subs={X: [1, 0, 1, 0]})


def test_an_edge_that_only_seems_to_move():
    first, second = sp.symbols("first second")
    assert bs.fisher_information(bs.Poisson(first, 2 * t) * bs.Poisson(second, t * first), t).expr == 2 / t + 2


def test_means_of_means_that_exist_where_the_mean_does_not():
    chain = chain_of(bs.Normal(X[i], t * X[i - 1], sd=1))
    assert not bs.expectation(chain.sum(X[i] / X[i - 1]), chain).closed_form
    assert not bs.expectation(X[n], chain_of(bs.Normal(X[i], 0, variance=sp.exp(X[i - 1])))).closed_form


def test_a_formula_keeps_its_value_where_the_slope_is_zero():
    found = bs.expectation(X[n] ** 2, chain_of(bs.Normal(X[i], 2 + t * X[i - 1], sd=1)))
    assert found.expr.subs({t: 0, n: 3, X[0]: 1}) == 5


def test_a_threshold_on_the_start_under_a_prior():
    chain = bs.plate(bs.Normal(X[i], sp.Piecewise((t, X[i - 1] > 0), (-t, True)), sd=1), (i, 1, 1))
    assert float(bs.expectation(X[1] ** 2, chain * bs.Laplace(t, 0, 2)).evalf(subs={X[0]: -1})) == pytest.approx(9)


def test_a_risk_that_is_infinite_from_any_start():
    chain = bs.plate(bs.Exponential(X[i], rate=t * X[i - 1]), (i, 1, 2))
    assert bs.risk(chain, X[2], bs.losses.quadratic(t)).evalf(subs={X[0]: 1, t: 1}) == sp.oo


def test_an_edge_that_the_range_of_the_parameter_keeps_away():
    first, second = sp.symbols("first second")
    found = bs.fisher_information(bs.Bernoulli(first, sp.S.Half) * bs.Poisson(second, 3 + t * first), (t, 0, sp.oo))
    assert float(found.evalf(subs={t: 1})) == pytest.approx(1 / 8)


def test_the_information_in_two_steps_towards_an_absorbing_state():
    first, second = sp.symbols("first second")
    steps = bs.Bernoulli(first, t) * bs.Bernoulli(second, sp.Piecewise((1, sp.Eq(first, 1)), (t, True)))
    assert sp.cancel(bs.fisher_information(steps, t).expr - (2 - t) / (t * (1 - t))) == 0
