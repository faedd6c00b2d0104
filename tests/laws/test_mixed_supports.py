"""A mass function keeps to the integers, whatever it is mixed with."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, t = sp.symbols("x t")
PRIOR, POISSON = bs.Gamma(t, 2, rate=1), 0.7 * stats.poisson.pmf([0, 1], 2)


def beside_poisson(law):
    return bs.mixture((0.3, law), (0.7, bs.Poisson(x, t)))


@pytest.mark.parametrize(
    ("other", "truth"),
    [
        (bs.atoms(x, {0: 1}), [0.3 + POISSON[0], 0, 0, POISSON[1]]),
        (bs.atoms(x, {0.5: 1}), [POISSON[0], 0.3, 0, POISSON[1]]),
        (bs.Uniform(x, 0, 0.6), [POISSON[0], 0.5, 0, POISSON[1]]),
    ],
)
def test_masses_between_the_integers(other, truth):
    model, places = beside_poisson(other), [0, 0.5, 0.7, 1]
    assert np.allclose([float(model.evalf(subs={x: place, t: 2})) for place in places], truth)
    assert np.allclose(model.lambdify(x, t)(places, 2), truth)
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.posterior(model, PRIOR, data=0.7)


def test_a_fraction_comes_from_the_density():
    model = beside_poisson(bs.Exponential(x, rate=t))
    assert bs.posterior(model, PRIOR, data=0.5).parameters == {"shape": 3, "rate": sp.Rational(3, 2)}
    assert bs.posterior(model, PRIOR, data=1).parameters == {"shape": 3, "rate": 2}
    risk = bs.risk(model, bs.bayes_estimator(model, PRIOR), bs.losses.quadratic(t))
    spread = integrate.quad(lambda v: (3 / (1 + v) - 1) ** 2 * np.exp(-v), 0, np.inf)[0]
    assert float(risk.evalf(subs={t: 1})) == pytest.approx(0.7 * 0.5 + 0.3 * spread)


@pytest.mark.parametrize("place", [0.5, sp.Symbol("a")])
def test_a_sample_of_counts_needs_whole_atoms(place):
    with pytest.raises(bs.ModelError, match="whole numbers"):
        bs.iid(beside_poisson(bs.atoms(x, {place: 1})), 3)
