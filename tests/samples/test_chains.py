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
