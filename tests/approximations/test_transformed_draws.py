"""Draws from transformed laws of no family, against SciPy's laws."""

import numpy as np
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.approximations.interpolation import interpolated

t = sp.Symbol("t")


def test_a_reflected_mixture_of_counts():
    law = bs.mixture((0.3, bs.Poisson(t, 2)), (0.7, bs.Bernoulli(t, 0.25))).transform(t, 2 - t)
    counts = np.arange(5)
    masses = 0.3 * stats.poisson.pmf(counts, 2) + 0.7 * stats.bernoulli.pmf(counts, 0.25)
    assert np.allclose(np.bincount(2 - law.sample(20_000, seed=1))[:5] / 20_000, masses, atol=0.01)
    assert float(law.quantile(0.9).evalf()) == 2


def test_a_folded_gamma():
    draws = bs.Gamma(t, 25 / 9, rate=10 / 9).transform(t, abs(t - sp.S.Half)).sample(20_000, seed=1)
    cdf = stats.gamma(25 / 9, scale=0.9).cdf
    assert stats.kstest(draws, lambda v: cdf(0.5 + v) - cdf(0.5 - v)).pvalue > 0.01


def test_interpolation_takes_few_calls_and_keeps_a_jump():
    calls = []

    def function(points):
        calls.append(points)
        return np.sin(points) - (points > 1.3)

    places, near = np.linspace(0, 4.5, 2000), interpolated(function, 4.5)
    assert np.allclose([near(place) for place in places], function(places), rtol=0, atol=1e-11)
    assert len(calls) < 50
