import warnings
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.approximations.generators import GENERATORS
from bayes_sym.laws.families import FAMILIES

t, u, v, x, k = sp.symbols("t u v x k")
a = sp.Symbol("a", positive=True)
oo = sp.oo
CAUCHY_MEAN = 1.75161400407514002
CAUCHY = bs.Cauchy(t, location=0, scale=1)
SAMPLERS = [bs.monte_carlo, bs.importance_sampling, bs.metropolis]


@pytest.fixture(scope="module")
def posterior():
    return bs.posterior(bs.Normal(x, t, sd=1), CAUCHY, data=2.5)


def covers(estimate, truth):
    return abs(estimate.value - truth) < 4 * estimate.error < 0.2 * abs(truth)


@pytest.mark.parametrize("name", sorted(GENERATORS.keys() & FAMILIES.keys()))
def test_each_generator_matches_its_family(name):
    special = {"Hypergeometric": (20, 8, 6), "Uniform": (1, 4), "DiscreteUniform": (1, 9)}
    usual = iter((3, 2, 1.5))
    law = FAMILIES[name](
        t, *special.get(name, [0.3 if each == "p" else next(usual) for each in FAMILIES[name].parameters])
    )
    draws = law.sample(20_000, seed=1)
    for cut in np.quantile(draws, [0.15, 0.6]).round(2):
        assert np.mean(draws <= cut) == pytest.approx(float(law.cdf(cut)), abs=0.015)


@pytest.mark.parametrize(
    ("law", "cdf"),
    [
        (bs.density(sp.exp(-(t**4)), (t, -oo, oo)), stats.gennorm(4).cdf),
        (bs.Normal(t, 0, sd=1).truncate(40, oo), stats.truncnorm(40, np.inf).cdf),
        (bs.density(1 / (1 + t**3) ** 1.2 * t**2, (t, 0, oo)), stats.burr12(3, 0.2).cdf),
        (
            bs.density(sp.Piecewise((1, t < 1), (0, t < 2), (3, True)), (t, 0, 3)),
            lambda y: np.interp(y, range(4), [0, 0.25, 0.25, 1]),
        ),
        (
            bs.density(sp.exp(-(t**2) / 2) + 3 * sp.exp(-((t - 60) ** 2) / 2), (t, -oo, oo)),
            lambda y: (stats.norm.cdf(y) + 3 * stats.norm.cdf(y, 60)) / 4,
        ),
    ],
)
def test_draws_from_laws_of_no_family(law, cdf):
    assert stats.kstest(law.sample(20_000, seed=2), cdf).pvalue > 1e-3


def test_draws_are_seeded_and_shaped():
    law = bs.Beta(t, a, 3) * bs.Binomial(x, 10, t)
    draws = law.sample(50_000, seed=3, subs={a: 2})
    assert np.array_equal(draws, law.sample(50_000, seed=3, subs={a: 2}))
    assert np.cov(draws.T) == pytest.approx(np.array([[0.04, 0.4], [0.4, 6]]), rel=0.03)
    assert bs.Multinomial([t, u, v], 10, [0.2, 0.3, 0.5]).sample(4, seed=0).sum(axis=1).tolist() == [10] * 4
    assert np.mean(bs.mass(1 / k**3, (k, 1, oo)).sample(20_000, seed=0) == 2) == pytest.approx(0.104, abs=0.007)
    assert np.mean(bs.atoms(t, {1: 0.25, 2.5: 0.75}).sample(20_000, seed=0)) == pytest.approx(2.125, abs=0.02)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_default_arguments(sampler, posterior):
    assert covers(sampler(t, posterior, seed=0), CAUCHY_MEAN)
    assert covers(sampler(t * v, bs.Dirichlet([t, u, v], [2, 3, 4]), seed=0), 8 / 90)
    assert covers(sampler(k**2, bs.Poisson(k, 4), seed=0), 20)
    assert covers(
        sampler(t > 0, bs.mixture((0.7, bs.Normal(t, -9, sd=1)), (0.3, bs.Normal(t, 9, sd=0.2))), seed=0), 0.3
    )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_six_dimensions_without_a_closed_form(sampler):
    z = sp.symbols("z:6")
    steps = [z[0], *(after - before for before, after in pairwise(z))]
    law = bs.density(sp.exp(-sum(step**4 for step in steps)), *((each, -oo, oo) for each in z))
    assert covers(
        sampler(z[-1] ** 2, law, size=3000 if sampler is bs.metropolis else 20_000, seed=0), 6 * stats.gennorm(4).var()
    )


@pytest.mark.parametrize(
    "proposal",
    [
        bs.Normal(u, t, sd=1),
        bs.LogNormal(u, sp.log(t), sd=1),
        bs.Exponential(u, rate=1 / t),
        bs.density(sp.exp(-((u / t) ** 2) - t / u), (u, 0, oo)),
        bs.Exponential(t, rate=0.5),
    ],
)
def test_hastings_correction(proposal):
    found = bs.metropolis(t, bs.density(t**2 * sp.exp(-2 * t), (t, 0, oo)), proposal, size=1000, seed=0)
    assert covers(found, 1.5)
    assert found.rhat < 1.05
    assert found.draws[t].shape == (16, 1000)


@pytest.mark.parametrize(
    ("run", "seeds"),
    [
        (lambda law, seed: bs.monte_carlo(t, bs.Gamma(t, CAUCHY_MEAN, rate=1), size=1000, seed=seed), 300),
        (lambda law, seed: bs.importance_sampling(t, law, CAUCHY, size=2000, seed=seed), 300),
        (lambda law, seed: bs.importance_sampling(t, law, size=1000, seed=seed), 60),
        (lambda law, seed: bs.metropolis(t, law, size=100, warmup=50, seed=seed), 50),
        (
            lambda law, seed: bs.metropolis(t, law, bs.Normal(u, t, sd=0.7), size=200, chains=32, warmup=0, seed=seed),
            50,
        ),
    ],
)
def test_errors_cover_the_truth_at_their_nominal_rate(run, seeds, posterior):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        scores = [
            (found.value - CAUCHY_MEAN) / found.error for found in (run(posterior, seed) for seed in range(seeds))
        ]
    for width in (1, 1.96):
        assert stats.binomtest(int(np.sum(np.abs(scores) < width)), seeds, 2 * stats.norm.cdf(width) - 1).pvalue > 1e-3


def test_the_effective_sample_size_of_normal_weights():
    found = bs.importance_sampling(t**2, bs.Normal(t, 0, sd=1), bs.Normal(t, 0, sd=2), seed=0)
    assert found.ess / 100_000 == pytest.approx(7**0.5 / 4, rel=0.02)


def test_warnings(posterior):
    with pytest.warns(RuntimeWarning, match="weights look heavy-tailed"):
        bs.importance_sampling(t, posterior, bs.Normal(t, 2, sd=0.3), seed=0)
    with pytest.warns(RuntimeWarning, match="heavy-tailed"):
        bs.monte_carlo(t, CAUCHY, seed=0)
    with pytest.warns(RuntimeWarning, match="rare event"):
        bs.monte_carlo(t > 6, bs.Normal(t, 0, sd=1), seed=0)
    with pytest.warns(RuntimeWarning, match="not mixed"):
        bs.metropolis(t, posterior, bs.Normal(u, t, sd=0.001), size=200, seed=0)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_refusals(sampler):
    with pytest.raises(bs.ModelError, match="values for a"):
        sampler(t, bs.Beta(t, a, 2))
    with pytest.raises(bs.UndefinedError, match="improper"):
        sampler(t, bs.density(1 / t, (t, 1, oo)))
    with pytest.raises(bs.NumericalError, match="no finite value"):
        sampler(sp.log(t), bs.Normal(t, 0, sd=1), size=200, seed=0)
    with pytest.raises(bs.ModelError, match="size"):
        sampler(t, bs.Beta(t, 2, 2), size=1e3)


def test_a_proposal_must_cover_the_law(posterior):
    with pytest.raises(bs.ModelError, match="cover"):
        bs.importance_sampling(t, posterior, bs.Exponential(t, rate=1))


def test_draws_at_the_edges_of_numpys_generators():
    assert np.mean(bs.BetaPrime(x, 0.01, 0.01).sample(2000, seed=1) < 1) == pytest.approx(0.5, abs=0.05)
    assert bs.Geometric(x, sp.Rational(1, 10**20)).sample(2000, seed=1).mean() == pytest.approx(1e20, rel=0.1)
    for law in (bs.Poisson(x, 10**20), bs.Binomial(x, 10**20, 0.5), bs.Hypergeometric(x, 8 * 10**9, 2 * 10**9, 9)):
        with pytest.raises(bs.NumericalError, match="NumPy cannot draw"):
            law.sample(3)


def test_a_density_whose_formula_cancels_near_an_end():
    law = bs.marginal(bs.Exponential(x, rate=t), bs.Uniform(t, 0.5, 3))

    def cdf(v):
        return 1 - (np.exp(-v / 2) - np.exp(-3 * v)) / (2.5 * v)

    assert stats.kstest(law.sample(2000, seed=1), cdf).pvalue > 0.01
    assert cdf(float(bs.credible_set(law, 0.8).evalf(10).sup)) == pytest.approx(0.8)


def test_draws_from_a_polynomial_mass_with_a_negative_constant():
    law = bs.mass(k * (9 - k) * (10 - k) * (11 - k), (k, 0, 11))
    assert law.sample(4000, seed=1).mean() == pytest.approx(10 / 3, abs=0.1)


def test_draws_from_a_mass_with_a_zeta_function():
    law = bs.marginal(bs.Poisson(x, t).truncate(1, oo), bs.Gamma(t, 2.5, rate=1))
    mean = stats.gamma(2.5).expect(lambda rate: rate / -np.expm1(-rate))
    assert law.sample(4000, seed=1).mean() == pytest.approx(mean, rel=0.05)


def halves(first, second):
    return bs.mixture((0.5, bs.Uniform(t, *first)), (0.5, bs.Uniform(t, *second)))


@pytest.mark.parametrize("sampler", [bs.importance_sampling, bs.metropolis])
@pytest.mark.parametrize(
    "proposal",
    [
        halves((0, 0.5), (2, 3)),
        halves((0, 1), (1.000001, 3)),
        bs.density(sp.Piecewise((1, t < 1), (0, t < 2), (2, True)), (t, 0, 3)),
        bs.density(sp.Max(0, (t - 1) * (t - 2)), (t, 0, 3)),
        bs.density(abs(t - 1) + t - 1, (t, 0, 3)),
        bs.density(sp.floor(t), (t, 0, 3)),
    ],
)
def test_a_proposal_with_a_gap_is_refused(sampler, proposal):
    with pytest.raises(bs.ModelError, match="cover"):
        sampler(t, bs.Uniform(t, 0, 3), proposal, seed=1)


@pytest.mark.parametrize("proposal", [bs.mass((k - 2) ** 2, (k, 0, 4)), bs.mass(k, (k, 0, 4)), bs.mass(1, (k, 1, 4))])
def test_a_proposal_that_skips_a_whole_number_is_refused(proposal):
    with pytest.raises(bs.ModelError, match="cover"):
        bs.importance_sampling(k, bs.Binomial(k, 4, 0.5), proposal, seed=1)


@pytest.mark.parametrize(
    ("law", "proposal", "truth"),
    [
        (bs.Uniform(t, 0, 3), halves((0, 1), (1, 3)), 1.5),
        (bs.Uniform(t, 0, 3), halves((-1, 2), (1, 3)), 1.5),
        (halves((0, 1), (2, 3)), halves((0, 1.5), (2, 4)), 1.5),
        (bs.Normal(t, 1, sd=1), bs.density(sp.exp(-abs(t)), (t, -oo, oo)), 1),
        (bs.Binomial(t, 4, 0.5), bs.Poisson(t, 2), 2),
        (bs.Binomial(t, 4, 0.5), bs.Binomial(t, 6, 0.4), 2),
        (bs.mass(t**2, (t, 0, 2)), bs.mass(t, (t, 0, 2)), 1.8),
    ],
)
def test_a_proposal_whose_zeros_have_no_mass(law, proposal, truth):
    assert covers(bs.importance_sampling(t, law, proposal, size=5000, seed=1), truth)
