"""The contract of every named family, against SciPy."""

import math
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.laws.families import FAMILIES

x, a, b, c = sp.symbols("x a b c")
R = sp.Rational


class Case(NamedTuple):
    """A law in the parameters a, b and c, their values, and SciPy's law at those."""

    law: Any
    values: tuple
    truth: Any

    @property
    def at(self):
        return dict(zip((a, b, c), map(sp.nsimplify, self.values), strict=False))


CASES = [
    Case(bs.Bernoulli(x, a), (0.3,), stats.bernoulli(0.3)),
    Case(bs.Binomial(x, a, b), (9, 0.7), stats.binom(9, 0.7)),
    Case(bs.Geometric(x, a), (0.3,), stats.geom(0.3, loc=-1)),
    Case(bs.NegativeBinomial(x, a, b), (3.5, 0.4), stats.nbinom(3.5, 0.4)),
    Case(bs.Poisson(x, a), (3.5,), stats.poisson(3.5)),
    Case(bs.Hypergeometric(x, a, b, c), (20, 8, 6), stats.hypergeom(20, 8, 6)),
    Case(bs.BetaBinomial(x, a, b, c), (9, 2.5, 1.5), stats.betabinom(9, 2.5, 1.5)),
    Case(bs.DiscreteUniform(x, a, b), (-2, 6), stats.randint(-2, 7)),
    Case(bs.Uniform(x, a, b), (-0.5, 2), stats.uniform(-0.5, 2.5)),
    Case(bs.Normal(x, a, sd=b), (-1, 1.5), stats.norm(-1, 1.5)),
    Case(bs.Normal(x, a, variance=b), (-1, 2.25), stats.norm(-1, 1.5)),
    Case(bs.Normal(x, a, precision=b), (3, 4), stats.norm(3, 0.5)),
    Case(bs.LogNormal(x, a, sd=b), (-0.5, 0.75), stats.lognorm(0.75, scale=math.exp(-0.5))),
    Case(bs.Exponential(x, rate=a), (2.5,), stats.expon(scale=0.4)),
    Case(bs.Exponential(x, scale=a), (2.5,), stats.expon(scale=2.5)),
    Case(bs.Gamma(x, a, rate=b), (0.7, 2.5), stats.gamma(0.7, scale=0.4)),
    Case(bs.Gamma(x, a, scale=b), (3.2, 2.5), stats.gamma(3.2, scale=2.5)),
    Case(bs.InverseGamma(x, a, scale=b), (3.5, 2), stats.invgamma(3.5, scale=2)),
    Case(bs.ChiSquare(x, a), (5,), stats.chi2(5)),
    Case(bs.Beta(x, a, b), (0.6, 2.5), stats.beta(0.6, 2.5)),
    Case(bs.BetaPrime(x, a, b, c), (1.5, 3.5, 2), stats.betaprime(1.5, 3.5, scale=2)),
    Case(bs.Pareto(x, shape=a, scale=b), (3.5, 2), stats.pareto(3.5, scale=2)),
    Case(bs.Pareto(x, shape=a, scale=b), (1.5, 2), stats.pareto(1.5, scale=2)),
    Case(bs.Lomax(x, a, b), (3.5, 2), stats.lomax(3.5, scale=2)),
    Case(bs.Student(x, a, b, c), (4.5, -1, 2), stats.t(4.5, -1, 2)),
    Case(bs.Cauchy(x, location=a, scale=b), (-1, 2), stats.cauchy(-1, 2)),
    Case(bs.Laplace(x, a, b), (-1, 2), stats.laplace(-1, 2)),
    Case(bs.Logistic(x, a, b), (-1, 2), stats.logistic(-1, 2)),
    Case(bs.Weibull(x, shape=a, scale=b), (1.7, 2), stats.weibull_min(1.7, scale=2)),
    Case(bs.Rayleigh(x, a), (1.5,), stats.rayleigh(scale=1.5)),
    Case(bs.Gumbel(x, a, b), (-1, 2), stats.gumbel_r(-1, 2)),
    Case(bs.InverseGaussian(x, a, b), (1.5, 2), stats.invgauss(0.75, scale=2)),
    Case(bs.VonMises(x, a, b), (0, 1.5), stats.vonmises_line(1.5)),
]
EVERY_CASE = pytest.mark.parametrize("case", CASES, ids=lambda case: case.law.family)


def is_discrete(case):
    return hasattr(case.truth, "pmf")


def places(case):
    found = [case.truth.ppf(q) for q in (0.1, 0.45, 0.9)]
    return [R(int(value)) if is_discrete(case) else R(f"{value:.3f}") for value in found]


def typed(law, case):
    """The same law from its raw density, unnormalised."""
    ends = {"-oo": -sp.oo, "oo": sp.oo}
    for relation in sp.And.make_args(law.support):
        if relation is not sp.true:
            [end] = sp.solve(relation.lhs - relation.rhs, x)
            ends["-oo" if (relation.gts - relation.lts).diff(x) > 0 else "oo"] = end
    return (bs.mass if is_discrete(case) else bs.density)(3 * law.expr, (x, *ends.values()))


def test_every_family_has_a_case():
    assert {case.law.family for case in CASES} == set(FAMILIES)


@EVERY_CASE
def test_density_and_cdf(case):
    density = case.truth.pmf if is_discrete(case) else case.truth.pdf
    for place in places(case):
        assert float(case.law.evalf(subs={**case.at, x: place})) == pytest.approx(density(float(place)), rel=1e-9)
        assert float(case.law.expr.subs({**case.at, x: place})) == pytest.approx(density(float(place)), rel=1e-9)
    first, _, last = places(case)
    assert float(case.law.cdf(first).evalf(subs=case.at)) == pytest.approx(case.truth.cdf(float(first)), rel=1e-9)
    assert float(case.law.subs(case.at).cdf(last)) == pytest.approx(case.truth.cdf(float(last)), rel=1e-9)


@EVERY_CASE
def test_support(case):
    support = case.law.support.subs(case.at)
    assert all(support.subs(x, place) for place in places(case))
    for end, side in zip(case.truth.support(), (-1, 1), strict=True):
        if math.isinf(end):
            assert support.subs(x, side * 10**9)
            continue
        step = side * (1 if is_discrete(case) else 1e-6)
        assert support.subs(x, end if is_discrete(case) else end - step)
        assert not support.subs(x, end + step)
        assert case.law.evalf(subs={**case.at, x: end + step}) == 0


@EVERY_CASE
@pytest.mark.parametrize("moment", ["mean", "variance"])
@pytest.mark.parametrize("symbolic", [True, False])
def test_moments(case, moment, symbolic):
    law = case.law if symbolic else case.law.subs(case.at)
    truth = case.truth.mean() if moment == "mean" else case.truth.var()
    if math.isfinite(truth):
        assert float(getattr(law, moment)().evalf(subs=case.at)) == pytest.approx(truth, rel=1e-7, abs=1e-10)
    else:
        with pytest.raises(bs.UndefinedError, match="behaves like"):
            getattr(law, moment)().evalf(subs=case.at)


@EVERY_CASE
def test_the_raw_density_has_mass_one_and_is_recognised(case):
    law = case.law.subs(case.at)
    raw = typed(law, case)
    assert raw.family == law.family
    for name, value in law.parameters.items():
        assert float(raw.parameters[name]) == pytest.approx(float(value))
    point = {x: places(case)[1]}
    assert float(raw.evalf(subs=point)) == pytest.approx(float(law.evalf(subs=point)))


@EVERY_CASE
def test_the_raw_density_is_recognised_with_symbolic_parameters(case):
    kinds = {
        symbol: sp.Dummy(symbol.name, integer=(is_discrete(case) and value.is_integer) or None, positive=True)
        for symbol, value in case.at.items()
        if value > 0
    }
    law = case.law.subs(kinds)
    raw, at = typed(law, case), {kinds.get(symbol, symbol): value for symbol, value in case.at.items()}
    assert raw.family == law.family
    for name, value in law.parameters.items():
        assert float(raw.parameters[name].subs(at)) == pytest.approx(float(value.subs(at)))


@EVERY_CASE
def test_pickling(case):
    copy = pickle.loads(pickle.dumps(case.law))
    assert (copy.family, copy.parameters, copy.expr) == (case.law.family, case.law.parameters, case.law.expr)


def test_dirichlet():
    p, shapes = sp.symbols("p1:4"), [R(3, 2), R(7, 3), R(1, 2)]
    law, truth = bs.Dirichlet(p, [a, b, c]), stats.dirichlet([float(shape) for shape in shapes])
    at = dict(zip((a, b, c), shapes, strict=True))
    assert float(law.evalf(subs={**at, p[0]: 0.2, p[1]: 0.5})) == pytest.approx(truth.pdf([0.2, 0.5, 0.3]))
    assert np.array(law.mean().evalf(subs=at), float).ravel() == pytest.approx(truth.mean())
    assert np.array(law.variance().evalf(subs=at), float) == pytest.approx(truth.cov())
    raw = bs.density(law.expr.subs(at), (p[0], 0, 1), (p[1], 0, 1 - p[0]))
    assert (raw.family, raw.parameters) == ("Dirichlet", {"a": shapes})
    assert pickle.loads(pickle.dumps(law)).expr == law.expr


def test_multinomial():
    counts = sp.symbols("x1:4")
    law, truth = bs.Multinomial(counts, c, [a, b, 1 - a - b]), stats.multinomial(7, [0.2, 0.5, 0.3])
    at = {a: R(1, 5), b: R(1, 2), c: 7}
    assert float(law.evalf(subs={**at, counts[0]: 1, counts[1]: 4})) == pytest.approx(truth.pmf([1, 4, 2]))
    assert np.array(law.mean().evalf(subs=at), float).ravel() == pytest.approx(truth.mean())
    assert np.array(law.variance().evalf(subs=at), float) == pytest.approx(truth.cov())
    raw = bs.mass(law.expr.subs(at), (counts[0], 0, 7), (counts[1], 0, 7 - counts[0]))
    assert (raw.family, raw.parameters) == ("Multinomial", {"n": 7, "p": [R(1, 5), R(1, 2), R(3, 10)]})
    assert pickle.loads(pickle.dumps(law)).expr == law.expr


def test_the_page_of_families_names_each_with_its_parameters():
    page = (Path(__file__).parents[2] / "docs" / "families.md").read_text(encoding="utf-8")
    for name, family in FAMILIES.items():
        [row] = [line for line in page.splitlines() if line.startswith(f"| `{name}(")]
        assert row.endswith("| " + ", ".join(f"`{parameter}`" for parameter in family.parameters) + " |")
