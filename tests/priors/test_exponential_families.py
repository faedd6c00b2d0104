"""Exponential families, against the models' own densities and against quadrature."""

import pickle

import mpmath
import pytest
import sympy as sp
from sympy import exp, oo

import bayes_sym as bs

x, y, t, p, m, w, eta, eta1, eta2 = sp.symbols("x y t p m w eta eta1 eta2")
a, b = sp.symbols("a b", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, Z = sp.IndexedBase("x"), sp.IndexedBase("z")

FAMILIES = {
    "binomial": (bs.Binomial(x, n, p), [p], True),
    "negative binomial": (bs.NegativeBinomial(x, a, p), [p], eta < 0),
    "Bernoulli as a sum": (bs.mass(x * p + (1 - x) * (1 - p), (x, 0, 1)), [(p, 0, 1)], True),
    "variance": (bs.Normal(x, m, variance=t), [t], eta < 0),
    "Gamma": (bs.Gamma(x, a, scale=t), [a, t], (eta1 > 0) & (eta2 < 0)),
    "log-normal": (bs.LogNormal(x, m, precision=t), [m, t], eta2 < 0),
    "von Mises": (bs.VonMises(x, m, t), [m, t], True),
    "Gumbel": (bs.Gumbel(x, m, b), [m], eta < 0),
    "Laplace": (bs.Laplace(x, m, t), [t], eta < 0),
    "logarithmic": (bs.mass(p**x / x, (x, 1, oo)), [(p, 0, 1)], eta < 0),
    "zero-inflated": (bs.mixture((w, bs.atoms(x, {0: 1})), (1 - w, bs.Poisson(x, t))), [w, t], True),
    "heavy tail": (bs.density(exp(-t * x) / (1 + x**2), (x, 0, oo)), [t], eta <= 0),
}


def column(result):
    return sp.Matrix(result.expr if result.shape else [result.expr])


@pytest.mark.parametrize("name", FAMILIES)
def test_the_parts_make_up_the_density(name, same_value):
    model, parameters, space = FAMILIES[name]
    family = bs.exponential_family(model, *parameters)
    values = {"x": 1, "n": 7, "p": "2/7", "t": "6/5", "m": "-2/3", "w": "1/3", "a": "7/3", "b": "8/5"}
    truth = model.evalf(subs={s.source: sp.S(values[s.key]) for s in model.symbols})
    exponent = column(family.natural_parameter).dot(column(family.statistic))
    built = family.base_measure * sp.E ** (exponent - family.cumulant.subs(family.parametrisation))
    assert float(built.evalf(subs={s.source: sp.S(values[s.key]) for s in built.symbols})) == pytest.approx(truth)
    assert family.natural_space == space
    assert (family.regular, family.curved, family.minimal) == (name != "heavy tail", False, True)


def test_moments_of_a_random_family(dice):
    power, centre = sp.Rational(dice.randint(0, 6), 2), sp.Rational(dice.randint(1, 9), 4)
    statistic = dice.choice([x, x**2, sp.sqrt(x), x + sp.log(1 + x)])
    family = bs.exponential_family(bs.density(x**power * exp(-t * statistic), (x, 0, oo)), (t, 0, oo))
    own = family.statistic.expr
    weight = sp.lambdify(x, x**power * exp(-centre * statistic), "mpmath")
    moments = [mpmath.quad(lambda v, k=k: weight(v) * float(own.subs(x, v)) ** k, [0, 1, 30, 3000]) for k in range(3)]
    at = {eta: family.natural_parameter.expr.subs(t, centre)}
    assert float(family.mean().evalf(subs=at)) == pytest.approx(moments[1] / moments[0], rel=1e-5)
    variance = moments[2] / moments[0] - (moments[1] / moments[0]) ** 2
    assert float(family.covariance().evalf(subs=at)) == pytest.approx(variance, rel=1e-4)


def test_related_statistics_are_joined():
    genes = bs.exponential_family(bs.atoms(x, {0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2}), p)
    assert (genes.statistic.expr, genes.dimension) == (x, 1)
    assert bs.verify(bs.exponential_family(bs.Normal(x, m, variance=t), t).statistic, (x - m) ** 2)
    cells, chances = sp.symbols("x1:4"), sp.symbols("p1:4")
    assert bs.exponential_family(bs.Multinomial(cells, n, chances), *chances).dimension == 2


def test_a_curved_family_is_not_regular():
    family = bs.exponential_family(bs.Normal(x, t, sd=t), t)
    assert (family.curved, family.regular, family.dimension) == (True, False, 2)


def test_the_mean_where_its_formula_has_no_value():
    family = bs.exponential_family(bs.density(exp(t * x), (x, 0, 1)), t)
    assert family.mean().evalf(subs={eta: 0}) == 0.5


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (bs.Uniform(x, 0, t), "support"),
        (bs.iid(bs.Pareto(x, shape=a, scale=t), n), "support"),
        (bs.density(sp.Piecewise((exp(t - x), x > t), (0, True)), (x, -oo, oo)), "support"),
        (bs.Cauchy(x, t, 1), "no finite sum"),
        (bs.Laplace(x, t, 1), "no finite sum"),
        (bs.Weibull(x, shape=t, scale=1), "no finite sum"),
        (bs.NegativeBinomial(x, t, p), "no finite sum"),
    ],
)
def test_what_is_no_exponential_family(model, reason):
    with pytest.raises(bs.UndefinedError, match=reason):
        bs.exponential_family(model, t)


def test_a_term_that_separates_in_disguise_is_not_denied():
    hidden = sp.atan((x + t) / (1 - x * t))  # atan x + atan t
    with pytest.raises(bs.ModelError, match="could not be taken apart"):
        bs.exponential_family(bs.density(exp(t * hidden), (x, 0, 1)), (t, 0, 1))


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("law", [bs.Gamma(X[i], a, rate=t), bs.Poisson(X[i], t * i)])
def test_a_sample_has_the_cumulant_of_its_product(law, size):
    general = bs.exponential_family(bs.plate(law, (i, 1, n)), t).cumulant
    explicit = bs.exponential_family(bs.plate(law, (i, 1, size)).written_out(), t).cumulant
    at = {eta: -0.75, **({a: 2.5} if a in explicit.expr.free_symbols else {})}
    assert float(general.evalf(subs={**at, n: size})) == pytest.approx(float(explicit.evalf(subs=at)))


def test_names_and_display():
    family = bs.exponential_family(bs.Poisson(x, eta), eta)
    assert str(family.eta) == "eta0"
    named = pickle.loads(pickle.dumps(bs.exponential_family(bs.Poisson(x, t), t, names=[w])))
    assert named.cumulant.expr == exp(w)
    assert "regular" in repr(named)
    assert r"\psi" in named.explain("latex")
    with pytest.raises(bs.ModelError, match="already"):
        bs.exponential_family(bs.Poisson(x, t), t, names=[x])


def test_a_bivariate_normal_is_regular_where_its_curvature_is_definite():
    u, w, first, second, both = sp.symbols("u w first second both")
    pair = bs.MultivariateNormal([u, w], [0, 0], covariance=sp.Matrix([[first, both], [both, second]]))
    family = bs.exponential_family(pair, first, second, both)
    assert family.regular
    space = family.natural_space.subs(family.parametrisation)
    assert [bool(space.subs({first: 1, second: 4, both: value})) for value in (1.9, 2.1)] == [True, False]
