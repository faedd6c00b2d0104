"""Laws such as that of k/n, against sums over their values."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, y, t = sp.symbols("x y t")
k = sp.Symbol("k", integer=True)
NORMAL, BINOMIAL = bs.Normal(x, t, sd=1), bs.Binomial(x, 10, t)
HALVES, VALUES, MASSES = bs.Poisson(k, 3).transform(t, k / 2), np.arange(80) / 2, stats.poisson.pmf(np.arange(80), 3)
GRID, POINTS = bs.DiscreteUniform(k, 0, 1000).transform(t, k / 1000), np.arange(1001) / 1000
CHANCES = stats.binom.pmf(7, 10, POINTS)


def close(found, truth):
    return np.allclose(np.array(found.evalf() if hasattr(found, "evalf") else found, float).ravel(), truth)


def test_a_posterior_on_a_grid_is_not_the_law_of_the_count():
    posterior, masses = bs.posterior(BINOMIAL, GRID, data=7), CHANCES / CHANCES.sum()
    assert posterior.family is None
    assert "DiscreteUniform" not in str(posterior)
    assert close(posterior.mean(), POINTS @ masses)
    assert close(posterior.lambdify(t)([0.57, 0.5705, 2]), [masses[570], 0, 0])
    assert close(posterior.mode(), POINTS[masses.argmax()])
    assert close(posterior.quantile(0.3), POINTS[np.searchsorted(masses.cumsum(), 0.3)])
    namespace = {}
    exec(posterior.code("python"), namespace)
    assert close(namespace["f"]([*POINTS, 0.5705]), [*masses, 0])


def test_a_falling_function_has_the_least_mode_and_quantile():
    law = HALVES.transform(t, -t)
    assert close(law.mode(), -1.5)
    assert close(law.quantile(0.3), -VALUES[::-1][np.searchsorted(MASSES[::-1].cumsum(), 0.3)])


def test_truncation_keeps_its_ends():
    assert close(HALVES.truncate(lo=1).mean(), np.average(VALUES[2:], weights=MASSES[2:]))
    assert close(HALVES.truncate(1, 2).mean(), np.average(VALUES[2:5], weights=MASSES[2:5]))


def test_bayes_factors_and_tests():
    point = (NORMAL, bs.atoms(t, {1: 1}))
    truth = np.average(stats.norm.pdf(1, VALUES[2:]), weights=MASSES[2:]) / stats.norm.pdf(0)
    assert close(bs.bayes_factor((NORMAL, HALVES.truncate(lo=0.75)), point, data=1), truth)
    assert close(bs.bayes_factor((NORMAL, HALVES), point, data=1, assume=[t >= 1]), truth)
    assert close(bs.bayes_factor((BINOMIAL, GRID), (BINOMIAL, bs.Beta(t, 1, 1)), data=7), CHANCES.mean() * 11)
    assert close(bs.bayes_test(BINOMIAL, GRID, sp.Eq(t, 0.5), data=7).probability, CHANCES[500] / CHANCES.sum())


def test_the_power_of_a_test():
    odds = [(mass := stats.binom.pmf(seen, 10, POINTS))[POINTS <= 0.4].sum() / mass.sum() for seen in range(11)]
    truth = stats.binom.pmf(np.arange(11), 10, 0.3) @ (np.array(odds) < 0.5)
    assert close(bs.bayes_test(BINOMIAL, GRID, t <= 0.4).power.subs(t, 0.3), truth)


def test_the_count_leaves_its_symbol_free():
    assert close(bs.expectation(k * t, HALVES).subs(k, 7), 7 * 1.5)
    assert close(bs.expectation(t * y, HALVES * HALVES.transform(y, t)), 1.5**2)
    assert close(bs.posterior(bs.Binomial(k, 10, t), GRID).mean().subs(k, 7), np.average(POINTS, weights=CHANCES))


def test_joint_laws_and_mixtures():
    both = HALVES * NORMAL
    assert close(both.lambdify(t, x)([0.5, 0.6], 1), [MASSES[1] * stats.norm.pdf(0.5), 0])
    assert close(both.marginal(t).lambdify(t)([0.5, 0.6]), [MASSES[1], 0])
    posterior = bs.posterior(bs.Normal(y, x, sd=1), both, data=1)
    assert close(posterior.mean()[0], np.average(VALUES, weights=MASSES * stats.norm.pdf(1, VALUES, 2**0.5)))
    mixed = bs.mixture((0.5, HALVES), (0.5, bs.Uniform(t, 0, 4)))
    assert close(mixed.lambdify(t)([0.5, 0.6, 4.5, 4.6]), [MASSES[1] / 2, 1 / 8, MASSES[9] / 2, 0])


def test_a_shift_by_a_fraction_is_no_count():
    sample = bs.iid(bs.Poisson(x, 1), 3)
    shifted = bs.Poisson(k, 3).transform(y, k + sp.S.Half)
    for law in (sample.law_of(sample.sum() + sp.S.Half, y), (shifted * bs.Normal(x, y, sd=1)).marginal(y)):
        assert close(law.mean(), 3.5)
        assert close(law.lambdify(y)([1, 1.5]), [0, MASSES[1]])


@pytest.mark.parametrize(
    "question",
    [
        lambda _: HALVES.to_scipy(),  # it has no end
        lambda law: law.to_stats(),
        lambda law: bs.iid(law, 3),
        lambda law: bs.credible_set(law, 0.9, "equal_tailed"),
        lambda law: bs.bayes_factor(law, law.weight(t), data=0.5),
    ],
)
def test_what_is_out_of_reach_is_refused(question):
    with pytest.raises(bs.ModelError, match="function of a count"):
        question(HALVES.truncate(hi=3))
