"""Laws from and to `sympy.stats`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.tidy import textbook
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.constructors import atoms, density, mass
from bayes_sym.laws.families import FAMILIES
from bayes_sym.laws.family import Spelt
from bayes_sym.laws.law import Law
from bayes_sym.summaries.support import hull, is_continuous, is_countable

Conversion = Callable[..., Sequence[Any]]


def same(*values: Any) -> Sequence[Any]:
    return values


def _with_sd(mean: Any, variance: Any) -> Sequence[Any]:
    return mean, sp.sqrt(variance)


def _with_variance(mean: Any, sd: Any) -> Sequence[Any]:
    return mean, sd**2


def _inverted(shape: Any, rate_or_scale: Any) -> Sequence[Any]:
    return shape, 1 / rate_or_scale


def _swapped(first: Any, second: Any) -> Sequence[Any]:
    return second, first


class _Stats(NamedTuple):
    """A family in `sympy.stats`: its name there, its arguments from our parameters, and the reverse."""

    name: str
    arguments: Conversion = same
    parameters: Conversion = same


_STATS = {
    **{name: _Stats(name) for name in ("Beta", "Cauchy", "Exponential", "Laplace", "Logistic", "Lomax")},
    **{name: _Stats(name) for name in ("Poisson", "Rayleigh", "Uniform", "BetaBinomial", "Hypergeometric")},
    "Normal": _Stats("Normal", _with_sd, _with_variance),
    "LogNormal": _Stats("LogNormal", _with_sd, _with_variance),
    "Gamma": _Stats("Gamma", _inverted, _inverted),
    "InverseGamma": _Stats("GammaInverse"),
    "InverseGaussian": _Stats("GaussianInverse"),
    "ChiSquare": _Stats("ChiSquared"),
    "Pareto": _Stats("Pareto", _swapped, _swapped),
    "Weibull": _Stats("Weibull", _swapped, _swapped),
    # These also take the values of a success and a failure.
    "Bernoulli": _Stats("Bernoulli", same, lambda p, *outcomes: (p,) if outcomes == (1, 0) else ()),
    "Binomial": _Stats("Binomial", same, lambda n, p, *outcomes: (n, p) if outcomes == (1, 0) else ()),
}

# The supports that `sympy.stats` gives as (0, ∞) whatever the parameters.
_SUPPORTS: dict[str, Conversion] = {
    "DavisDistribution": lambda scale, shape, location: (location, sp.oo),
    "FrechetDistribution": lambda shape, scale, location: (location, sp.oo),
    "KumaraswamyDistribution": lambda *shapes: (0, 1),
}


def from_stats(random: Any, variable: sp.Symbol | None = None) -> Law:
    """The law of a `sympy.stats` variable, in its own symbol or in `variable`.

    A random parameter becomes its symbol, so a compound variable gives the model, and the parameter gives the prior.
    """
    from sympy.stats.rv import RandomSymbol

    if not isinstance(random, RandomSymbol) or not hasattr(random.pspace, "distribution"):
        raise ModelError(f"from_stats takes one sympy.stats variable, such as Normal('x', 0, 1), not {random!r}")
    symbol, distribution = random.symbol if variable is None else variable, random.pspace.distribution
    if type(distribution).__name__ == "CompoundDistribution":
        distribution = distribution.args[0]
    distribution = distribution.xreplace({each: each.symbol for each in distribution.atoms(RandomSymbol)})
    for family, known in _STATS.items():
        if type(distribution).__name__ == known.name + "Distribution":
            if parameters := known.parameters(*distribution.args):
                spread = [Spelt("sd", distribution.args[1])] if known.parameters is _with_variance else parameters[-1:]
                return FAMILIES[family](symbol, *parameters[:-1], *spread)
    return _from_density(distribution, symbol)


def _from_density(distribution: Any, symbol: sp.Symbol) -> Law:
    region = getattr(distribution, "set", None)
    if ends := _SUPPORTS.get(type(distribution).__name__):
        return density(distribution.pdf(symbol), (symbol, *ends(*distribution.args)))
    if isinstance(region, sp.Interval):
        return density(distribution.pdf(symbol), (symbol, region.start, region.end))
    if region is sp.S.Reals:
        return density(distribution.pdf(symbol), (symbol, -sp.oo, sp.oo))
    if region in (sp.S.Naturals, sp.S.Naturals0, sp.S.Integers):
        return mass(distribution.pdf(symbol), (symbol, region.inf, region.sup))
    if isinstance(weights := getattr(distribution, "dict", None), dict | sp.Dict):
        return atoms(symbol, dict(weights))
    raise ModelError(f"{type(distribution).__name__} is not a law of one variable on an interval or on the integers")


def require_proper(law: Law) -> None:
    if law.properness is False:
        raise UndefinedError("the law is improper, so it is no distribution")


def range_of(law: Law, library: str) -> tuple[sp.Expr, sp.Expr]:
    law.only_variable(library)
    if not (is_continuous(law) or is_countable(law)):
        raise ModelError(f"{library} has no law with both atoms and a density")
    with facts.under(law.stated):
        _, lo, hi = hull(law)
        return -sp.oo if lo is None else textbook(lo), sp.oo if hi is None else textbook(hi)


def _bound_apart(expr: sp.Expr) -> sp.Expr:
    """`sympy.stats` puts a value in for every occurrence of its symbol, even as a variable of integration."""

    def apart(binder: sp.Expr) -> sp.Expr:
        names = {old: sp.Dummy(old.name, **old.assumptions0) for old in binder.bound_symbols}
        return binder.xreplace(names) if binder.free_symbols.isdisjoint(names) else binder.as_dummy()

    return expr.replace(lambda part: hasattr(part, "bound_symbols"), apart)


def to_stats(law: Law) -> Any:
    """The law as a `sympy.stats` variable named after its own."""
    from sympy import stats

    require_proper(law)
    (lo, hi), symbol = range_of(law, "sympy.stats"), law.variables[0].source
    if known := _STATS.get(law.family or ""):
        with suppress(ValueError):  # its chi-square, for one, needs a whole number
            return getattr(stats, known.name)(symbol, *known.arguments(*map(_bound_apart, law.parameters.values())))
    if is_continuous(law):
        return stats.ContinuousRV(symbol, _bound_apart(law.expr), sp.Interval(lo, hi))
    if not any(part.axes for part in law.parts):
        return stats.FiniteRV(symbol, law.weights)
    if lo.is_Integer and hi.is_Integer:
        return stats.FiniteRV(symbol, {k: law.subs({symbol: k}).expr for k in range(lo, hi + 1)})
    named = {(0, sp.oo): sp.S.Naturals0, (1, sp.oo): sp.S.Naturals, (-sp.oo, sp.oo): sp.S.Integers}
    return stats.DiscreteRV(symbol, _bound_apart(law.expr), named.get((lo, hi)) or sp.Range(lo, hi + 1))
