"""Draws that doubles cannot tell apart. The truths are by symmetry, or elementary."""

import pytest
import sympy as sp
from scipy import special

import bayes_sym as bs

t, m, p, k = sp.symbols("t m p k")
T = sp.IndexedBase("t")
SAMPLERS = [bs.monte_carlo, bs.importance_sampling, bs.metropolis]
NEAR_ONE = bs.Beta(t, 10.01, 0.01)
VAGUE = bs.Gamma(t, 0.001, rate=0.001)
ATOMS = bs.atoms(t, {0.29: 0.5, 0.57: 0.5})
BOTH_ENDS = bs.Beta(t, 0.01, 0.01)


def agrees(estimate, truth):
    return abs(estimate.value - truth) <= 4 * estimate.error + 1e-12


@pytest.mark.parametrize("method", SAMPLERS)
def test_draws_on_an_edge(method):
    assert agrees(method(t > m, NEAR_ONE * bs.Beta(m, 10.01, 0.01), seed=1), 0.5)
    assert agrees(method(t + m > 1, NEAR_ONE * bs.Beta(m, 0.01, 10.01), seed=1), 0.5)
    assert agrees(method(sp.log(t), VAGUE, seed=1), special.digamma(0.001) + float(sp.log(1000)))


@pytest.mark.parametrize(
    ("function", "law", "truth"),
    [
        (sp.Eq(t, 0), lambda: bs.mixture((0.5, bs.atoms(t, {0: 1})), (0.5, VAGUE)), 0.5),
        (t > 0, lambda: VAGUE, 1),
        (t > m, lambda: bs.InverseGamma(t, 0.001, scale=1) * bs.InverseGamma(m, 0.001, scale=1), 0.5),
        (m > p, lambda: bs.Dirichlet([t, m, p], [1, 0.01, 0.01]), 0.5),
        (sp.floor(100 * t), lambda: ATOMS, 43),
        (sp.floor(29 * k / 100), lambda: bs.DiscreteUniform(k, 100, 101), 29),
        (sp.floor(100 * (T[1] + T[2])), lambda: bs.iid(ATOMS, 2), 86),
        (sp.Eq(T[1] + T[2] + T[3], 1.15), lambda: bs.iid(ATOMS, 3), 3 / 8),
    ],
)
@pytest.mark.filterwarnings("ignore:the function has one value")
def test_steps(function, law, truth):
    assert agrees(bs.monte_carlo(function, law(), seed=1), truth)


@pytest.mark.parametrize(
    "run",
    [
        lambda: bs.monte_carlo(T[1] > T[2], bs.iid(NEAR_ONE, 2), seed=1),
        lambda: bs.monte_carlo(t > m, bs.Normal(t, 10**16, sd=1) * bs.Normal(m, 10**16, sd=1), seed=1),
        lambda: bs.importance_sampling(t, BOTH_ENDS, proposal=BOTH_ENDS, seed=1),
        lambda: bs.metropolis(t, BOTH_ENDS, proposal=BOTH_ENDS, seed=1),
    ],
)
@pytest.mark.filterwarnings("ignore:the chains have not mixed")
def test_refusals(run):
    with pytest.raises(bs.NumericalError, match="round to the same doubles"):
        run()


def test_harmless_collapse():
    assert agrees(bs.monte_carlo(T[1] + T[2], bs.iid(NEAR_ONE, 2), seed=1), 2 * 10.01 / 10.02)


@pytest.mark.parametrize("method", SAMPLERS)
def test_assume(method):
    assert agrees(method(t, bs.Exponential(t, rate=1), seed=1, assume=[t > 2]), 3)
