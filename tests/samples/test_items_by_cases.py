"""Samples of a law whose parts come and go with its parameters."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, y, z, t = sp.symbols("x y z t")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)


def moment_of_sum(item, order, values):
    sample = bs.iid(item, 3)
    return float(bs.expectation(sample.sum() ** order, sample).evalf(subs=values))


@pytest.mark.parametrize(("end", "mean"), [(1.5, 1), (2.5, 1.5), (3, 2)])
def test_atoms_truncated_at_a_symbol(end, mean):
    item = bs.atoms(x, {1: 1, 2: 1, 3: 1}).truncate(hi=a)
    assert moment_of_sum(item, 1, {a: end}) == pytest.approx(3 * mean)


def test_a_risk_and_a_posterior_keep_the_truncation():
    sample = bs.iid(bs.atoms(x, {1: t, 2: 1, 3: 1}).truncate(hi=a), 2)
    risk = bs.risk(sample, sample.mean(), bs.losses.quadratic(t))
    assert float(risk.evalf(subs={a: 2.5, t: 1})) == pytest.approx(np.mean(np.array([0, 0.5, 0.5, 1]) ** 2))
    posterior = bs.posterior(sample, bs.atoms(t, {1: 1, 2: 1}), data=[1, 2])
    assert float(posterior.mean().evalf(subs={a: 2.5})) == pytest.approx(np.average([1, 2], weights=[1 / 4, 2 / 9]))


def test_a_case_that_the_support_rules_out_need_not_be_real():
    item = bs.Gamma(x, a, rate=b).truncate(0.2, b).transform(x, abs(x - sp.S.Half))
    truth = stats.gamma(2.5, scale=1 / 1.5).expect(lambda v: abs(v - 0.5), lb=0.2, ub=1.5, conditional=True)
    assert moment_of_sum(item, 1, {a: 2.5, b: 1.5}) == pytest.approx(3 * truth)


@pytest.mark.parametrize("other", [bs.Bernoulli(x, 0.25), bs.atoms(x, {0: 3, 1: 1})])
@pytest.mark.parametrize("draws", [1, 4, 7])
def test_a_component_that_is_zero_on_some_of_its_range(other, draws):
    values = np.arange(8)
    masses = 0.3 * stats.hypergeom.pmf(values, 7, 5, draws) + 0.7 * stats.bernoulli.pmf(values, 0.25)
    item = bs.mixture((0.3, bs.Hypergeometric(x, 7, 5, n)), (0.7, other))
    assert moment_of_sum(item, 2, {n: draws}) == pytest.approx(3 * masses @ values**2 + 6 * (masses @ values) ** 2)


def test_a_multinomial_sample_shows_every_count():
    assert str(bs.iid(bs.Multinomial([x, y, z], 5, [0.2, 0.3, 0.5]), 3)).startswith("x_i, y_i, z_i ~ Multinomial")
