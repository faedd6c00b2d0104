import pytest
import sympy as sp
from sympy import stats

import bayes_sym as bs
from bayes_sym.laws.families import FAMILIES
from bayes_sym.surfaces import interop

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
SCALARS = [name for name, family in FAMILIES.items() if name in interop._SCIPY or name == "VonMises"]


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
