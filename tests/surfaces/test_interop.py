import math

import pytest
import scipy
import sympy as sp
from sympy import stats

import bayes_sym as bs
from bayes_sym.laws.families import FAMILIES
from bayes_sym.surfaces import scipy_laws

x, p = sp.symbols("x p")
a = sp.Symbol("a", positive=True)
R = sp.Rational
VALUES = {
    "real": [R(1, 3), R(7, 2)],
    "positive": [R(3, 2), R(5, 7), 3],
    "mean": [R(5, 2)],
    "probability": [R(2, 7)] * 2,
}
VALUES |= {"count": [9, 5, 4], "integer": [0, 6], "chance": [R(2, 7)] * 2}
SCALARS = [name for name, family in FAMILIES.items() if name in scipy_laws._SCIPY or name == "VonMises"]


def member(name):
    family = FAMILIES[name]
    return family(x, *(VALUES[kind][index] for index, kind in enumerate(family.parameters.values())))


def point(name):
    return 1 if FAMILIES[name].discrete else R(6, 7)


@pytest.mark.parametrize("name", SCALARS)
def test_scipy_has_the_same_density(name):
    frozen = member(name).to_scipy()
    density = frozen.pmf if FAMILIES[name].discrete else frozen.pdf
    assert density(float(point(name))) == pytest.approx(float(member(name).evalf(subs={x: point(name)})))


@pytest.mark.parametrize("name", SCALARS)
def test_sympy_stats_has_the_same_density_and_comes_back(name):
    law, at = member(name), point(name)
    random = law.to_stats()
    expected = pytest.approx(float(law.evalf(subs={x: at})))
    density = stats.density(random)
    assert float(density.dict[at] if hasattr(density, "dict") else density(sp.S(at))) == expected
    assert float(bs.from_stats(random, x).evalf(subs={x: at})) == expected


def test_a_compound_variable_gives_the_model():
    chance = stats.Beta("p", 2, 5)
    model, prior = bs.from_stats(stats.Bernoulli("x", chance)), bs.from_stats(chance)
    assert bs.bayes_estimator(model, prior, data=1).expr == R(3, 8)


def test_variables_with_other_conventions_keep_them():
    assert bs.from_stats(stats.Geometric("k", R(1, 4))).mean().expr == 4
    assert bs.from_stats(stats.Die("k", 6)).mean().expr == R(7, 2)
    assert bs.from_stats(stats.Bernoulli("k", R(1, 4), 5, 1)).mean().expr == 2
    assert bs.from_stats(stats.Normal("y", 0, a)).parameters["variance"] == a**2


def test_scipy_for_laws_without_a_family():
    assert bs.density(1 + x**2, (x, 0, a)).to_scipy({a: 1}).cdf(0.5) == pytest.approx(13 / 32)
    assert bs.mass(x**2, (x, 1, 3)).to_scipy().mean() == pytest.approx(18 / 7)
    assert bs.atoms(x, {0.5: 1, 2: 3}).to_scipy().mean() == 1.625
    assert bs.Dirichlet([x, p], [1, 3]).to_scipy().mean() == pytest.approx([0.25, 0.75])


def test_refusals():
    with pytest.raises(bs.ModelError, match="needs values for a"):
        bs.Beta(p, a, 1).to_scipy()
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.density(1, (x, 0, sp.oo)).to_scipy()
    with pytest.raises(bs.ModelError, match="atoms and a density"):
        bs.mixture((0.5, bs.Beta(p, 1, 2)), (0.5, bs.atoms(p, {0: 1}))).to_stats()
    with pytest.raises(bs.ModelError, match="takes one"):
        bs.from_stats(stats.Normal("y", 0, 1) + 1)


def test_scipy_finds_narrow_and_distant_mass():
    narrow = bs.posterior(bs.Binomial(x, 10**6, p), bs.Uniform(p, 0, R(1, 2)), data=41000).to_scipy()
    truth = scipy.stats.beta(41001.0, 959001.0)
    assert narrow.ppf([0.1, 0.9]) == pytest.approx(truth.ppf([0.1, 0.9]), rel=1e-9)
    assert narrow.cdf([0.041, 0.3]) == pytest.approx(truth.cdf([0.041, 0.3]), rel=1e-8)
    assert narrow.stats("mvsk") == pytest.approx(truth.stats("mvsk"), rel=1e-5)
    apart = bs.mixture((0.5, bs.Normal(x, 0, sd=1)), (0.5, bs.Normal(x, 100, sd=1))).to_scipy()
    assert apart.cdf([50, 150]) == pytest.approx([0.5, 1])
    assert apart.sf(110) == pytest.approx(scipy.stats.norm.sf(10) / 2, rel=1e-9)
    assert apart.moment(2) == pytest.approx(5001)
    far = bs.Normal(x, 100, sd=1).truncate(0, sp.oo).to_scipy()
    assert far.isf(1e-30) == pytest.approx(100 + scipy.stats.norm.isf(1e-30))
    assert far.entropy() == pytest.approx(scipy.stats.norm.entropy())
    assert far.rvs((20, 20), random_state=1).mean() == pytest.approx(100, abs=0.2)
    assert far.rvs(random_state=1) == far.rvs(random_state=1)


def test_scipy_on_all_the_integers_and_without_moments():
    ours, truth = bs.mass(2 ** -abs(x) / 3, (x, -sp.oo, sp.oo)).to_scipy(), scipy.stats.dlaplace(math.log(2))
    assert ours.cdf([-3, 0.5, 4]) == pytest.approx(truth.cdf([-3, 0.5, 4]))
    assert ours.interval(0.9) == truth.interval(0.9)
    assert ours.stats() == pytest.approx((0, 4))
    assert ours.rvs(500, random_state=1).var() == pytest.approx(4, rel=0.3)
    assert math.isnan(bs.density(1 / (1 + x**2), (x, 0, sp.oo)).to_scipy().mean())


def test_scipy_gets_large_parameters_as_floats():
    assert bs.Beta(p, 10**6, 10**6).to_scipy().stats("k") == pytest.approx(-6 / (2 * 10**6 + 3))
    assert bs.Multinomial([x, p], 10, [0.2, 0.8]).to_scipy().rvs(3).sum() == 30
    assert bs.DiscreteUniform(x, 1, 10**11).to_scipy().var() == pytest.approx(1e22 / 12)


@pytest.mark.parametrize("name", SCALARS)
def test_scipy_draws(name):
    frozen = member(name).to_scipy()
    assert 0.4 < (frozen.rvs(400, random_state=1) <= frozen.median()).mean() <= frozen.cdf(frozen.median()) + 0.1


def test_scipy_takes_a_normal_of_unlike_scales():
    law = bs.MultivariateNormal([x, p], [0, 0], covariance=sp.diag(10**4, R(1, 10**7)))
    assert law.to_scipy().pdf([0, 0]) == pytest.approx(1 / (2 * math.pi * math.sqrt(1e-3)))


@pytest.mark.parametrize(
    ("random", "truth"),
    [
        (stats.Frechet("y", 3, 2, -3), scipy.stats.invweibull(3, -3, 2).mean()),
        (stats.Frechet("y", 3, 2, 1), scipy.stats.invweibull(3, 1, 2).mean()),
        (stats.Kumaraswamy("y", 2, 3), 3 * scipy.special.beta(1.5, 3)),
        (stats.Davis("y", 2, 4, 1), 1 + 2 * scipy.special.zeta(3) / (3 * scipy.special.zeta(4))),
    ],
)
def test_supports_that_sympy_misstates(random, truth):
    assert float(bs.from_stats(random).mean()) == pytest.approx(truth)


def test_vectors_to_scipy():
    i, k = sp.symbols("i k", integer=True)
    m, z = map(sp.IndexedBase, "mz")
    assert list(bs.Dirichlet(m, 2, size=3).to_scipy().alpha) == [2, 2, 2]
    assert list(bs.Dirichlet(m, z, size=k).to_scipy({z: [1, 2, 3]}).alpha) == [1, 2, 3]
    assert list(bs.Multinomial(m, 4, z, size=k).to_scipy({z: [0.5, 0.25, 0.25]}).mean()) == [2, 1, 1]
    belief = bs.posterior(bs.Multinomial(z, 6, m, size=k), bs.Dirichlet(m, 1, size=k), data=[1, 2, 3])
    assert list(belief.to_scipy().alpha) == [2, 3, 4]
    for law in (bs.iid(bs.Normal(x, 0, sd=1), 3), bs.plate(bs.Normal(m[i], i, sd=1), (i, 1, 3))):
        with pytest.raises(bs.ModelError, match="sample or a plate"):
            law.to_scipy()


def test_logarithms_reach_far_into_a_tail():
    half = bs.Normal(x, 0, sd=1).truncate(lo=0).to_scipy()
    assert half.logpdf([-1, 1, 50]) == pytest.approx(scipy.stats.halfnorm.logpdf([-1, 1, 50]))
    assert half.logsf(50) == pytest.approx(scipy.stats.norm.logsf(50) + math.log(2))


def test_a_mass_on_all_integers_to_stats():
    variable = bs.mass(2 ** -abs(x), (x, -sp.oo, sp.oo)).to_stats()
    assert stats.density(variable)(-2) == sp.Rational(1, 12)


def test_a_density_with_an_open_normaliser_can_be_called():
    t = sp.Symbol("t")
    prior = bs.Beta(t, 2.5, 1.5).weight(sp.exp(-2 * t))
    random = bs.posterior(bs.Binomial(x, 3, t), prior, assume=[t > 0.1], data=1).to_stats()

    def kernel(v):
        return (v * (1 - v)) ** 2.5 * math.exp(-2 * v)

    assert float(stats.density(random)(0.5)) == pytest.approx(kernel(0.5) / scipy.integrate.quad(kernel, 0.1, 1)[0])


def test_a_long_grid_in_scipy():
    count, share = sp.symbols("k p")
    grid = bs.DiscreteUniform(count, 1, 999).transform(share, count / 1000).to_scipy()
    assert (grid.mean(), grid.pmf(0.007), grid.cdf(0.29)) == pytest.approx((0.5, 1 / 999, 290 / 999))
