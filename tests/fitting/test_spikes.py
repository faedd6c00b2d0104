"""Likelihoods that are unbounded at one observation, although they have a local peak."""

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, stats

import bayes_sym as bs

x, t, m = sp.symbols("x t m")
a, b = sp.symbols("a b", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)
E, oo = sp.IndexedBase("e"), sp.oo
DATA = [3.1, 4, 4.5, 6, 9, 5.2, 4.9, 7, 5.5, 6.2]
WEIBULL = bs.density(a / b * ((x - t) / b) ** (a - 1) * sp.exp(-(((x - t) / b) ** a)), (x, t, oo))
GAMMA = bs.density((x - t) ** (a - 1) * sp.exp((t - x) / b) / b**a / sp.gamma(a), (x, t, oo))
LOGNORMAL = bs.density(
    sp.exp(-((sp.log(x - t) - m) ** 2) / (2 * b**2)) / (sp.sqrt(2 * sp.pi) * b * (x - t)), (x, t, oo)
)
BOUNDED_PARETO = bs.density((1 - a * x / b) ** (1 / a - 1) / b, (x, 0, b / a))
LIFETIMES = bs.iid(WEIBULL, n)


@pytest.mark.parametrize(
    ("model", "params", "data", "where"),
    [
        (WEIBULL, (t, a, b), DATA, "a < 1"),
        (WEIBULL, ((t, 0, 3.1), a, b), DATA, "a < 1"),
        (GAMMA, (t, a, b), DATA * 200, "a < 1"),
        (LOGNORMAL, (t, m, b), DATA, "b → ∞"),
        (BOUNDED_PARETO, (a, b), DATA, "a > 1"),
        (bs.Student(x, a, m, b), (a, m, b), DATA, "a < 1/9"),
        (LIFETIMES, ((t, 0, oo), a, b), None, "a < 1"),
        (LIFETIMES.censor(failures=r), (t, a, b), None, "a < 1"),
        (LIFETIMES.censor(time=7), (t, a, b), [min(each, 7) for each in DATA], "a < 1"),
        (LIFETIMES.censor(observed=E), ((t, 0, 4.2), a, b), {x: DATA, E: [0] + [1] * 9}, "a < 1"),
    ],
)
def test_a_spike_is_refused(model, params, data, where):
    with pytest.raises(bs.UndefinedError, match=f"unbounded.*{where}"):
        bs.mle(model, *params, data=data)


def test_the_posterior_has_the_spike_too():
    prior = bs.Uniform(t, 0, 5) * bs.Exponential(a, rate=1) * bs.Exponential(b, rate=1)
    with pytest.raises(bs.UndefinedError, match="unbounded"):
        bs.map_estimator(WEIBULL, prior, data=DATA)


@pytest.mark.parametrize("params", [(t, (a, 1, oo), b), ((t, 0, 2.9), a, b)])
def test_ranges_that_leave_the_spike_out_give_the_peak(params):
    def depth(point):
        return -stats.weibull_min.logpdf(DATA, point[1], point[0], point[2]).sum()

    peak = optimize.minimize(depth, [2.5, 2, 3], method="Nelder-Mead", tol=1e-10).x
    assert np.array(bs.mle(WEIBULL, *params, data=DATA).evalf(), float).ravel() == pytest.approx(peak, rel=1e-5)


def test_a_spike_that_only_some_data_reach_is_found_when_they_come():
    estimate = bs.mle(LIFETIMES, (t, 0, 10), a, b)
    for result in (estimate, estimate[1], 2 * estimate[0], estimate.subs({n: len(DATA)})):
        with pytest.raises(bs.UndefinedError, match=r"unbounded.*a < 1"):
            result.evalf(subs={x: DATA})


def test_an_observation_at_a_known_centre_makes_a_spike():
    X, T, i = sp.IndexedBase("x"), sp.IndexedBase("t"), sp.Symbol("i", integer=True)
    x, u, v = sp.symbols("x u v")
    data, student = [-1.5, 10, 5, 0.5, 1, 2], bs.Student(x, u, 1, v)
    with pytest.raises(bs.UndefinedError, match="unbounded as v → 0"):
        bs.mle(student, u, v, data=data)
    laws = (bs.plate(law, (i, 1, 6)) for law in (bs.Normal(X[i], 1, variance=T[i]), bs.InverseGamma(T[i], u, scale=v)))
    with pytest.raises(bs.UndefinedError, match="unbounded as v → 0"):
        bs.empirical_bayes(*laws, [u, v], data=data)
