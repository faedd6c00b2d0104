"""Laws as frozen SciPy distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import sympy as sp
from scipy import stats

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import symbol
from bayes_sym.algebra.indexed import at_index, for_every, shown_index, span_of
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.lattices import listed
from bayes_sym.laws.law import Law
from bayes_sym.laws.properties import expectation, probability
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.summaries.support import is_continuous, is_countable
from bayes_sym.surfaces.interop import Conversion, range_of, require_proper, same
from bayes_sym.surfaces.tracing import heights_of
from bayes_sym.vectors.frozen import frozen


def _with_trials(trials: float, *others: Any) -> tuple[Any, ...]:
    """SciPy's draws need an int for a count. Other parameters stay floats, since its moments overflow on ints."""
    return int(trials), *others


# The name in `scipy.stats`, and its positional arguments: the shapes, then the location and the scale.
_SCIPY: dict[str, tuple[str, Conversion]] = {
    "Bernoulli": ("bernoulli", same),
    "Beta": ("beta", same),
    "BetaBinomial": ("betabinom", _with_trials),
    "BetaPrime": ("betaprime", lambda a, b, scale: (a, b, 0, scale)),
    "Binomial": ("binom", _with_trials),
    "Cauchy": ("cauchy", same),
    "ChiSquare": ("chi2", same),
    "Dirichlet": ("dirichlet", same),
    "DiscreteUniform": ("randint", lambda lo, hi: (lo, hi + 1)),
    "Exponential": ("expon", lambda rate: (0, 1 / rate)),
    "Gamma": ("gamma", lambda shape, rate: (shape, 0, 1 / rate)),
    "Geometric": ("geom", lambda p: (p, -1)),
    "Gumbel": ("gumbel_r", same),
    "Hypergeometric": ("hypergeom", lambda *counts: tuple(map(int, counts))),
    "InverseGamma": ("invgamma", lambda shape, scale: (shape, 0, scale)),
    "InverseGaussian": ("invgauss", lambda mean, shape: (mean / shape, 0, shape)),
    "Laplace": ("laplace", same),
    "Logistic": ("logistic", same),
    "LogNormal": ("lognorm", lambda mean, variance: (math.sqrt(variance), 0, math.exp(mean))),
    "Lomax": ("lomax", lambda shape, scale: (shape, 0, scale)),
    "Multinomial": ("multinomial", _with_trials),
    "NegativeBinomial": ("nbinom", same),
    "Normal": ("norm", lambda mean, variance: (mean, math.sqrt(variance))),
    "Pareto": ("pareto", lambda shape, scale: (shape, 0, scale)),
    "Poisson": ("poisson", same),
    "Rayleigh": ("rayleigh", lambda scale: (0, scale)),
    "Student": ("t", same),
    "Uniform": ("uniform", lambda lo, hi: (lo, hi - lo)),
    "Weibull": ("weibull_min", lambda shape, scale: (shape, 0, scale)),
}
_OF_VECTORS = ("Dirichlet", "Multinomial")
_TINY = 1e-300
MOST_LISTED = 10_001  # points of a grid


def to_scipy(law: Law, subs: Any = None) -> Any:
    """A frozen SciPy distribution: SciPy's own for a named family, and otherwise one that asks the law."""
    if law.has_columns or (len(law.variables) > 1 and (law.family or "").startswith("Multivariate")):
        return frozen(law, subs)
    law, subs = law.with_data(subs)
    law = law.with_parameters(
        {s: v for s, v in inputs.substitutions(subs, law.symbols).items() if s in law.symbols.difference(law.variables)}
    ).derived()
    if law.vectors and (len(law.variables) > 1 or law.family not in _OF_VECTORS):
        raise ModelError("SciPy has no law of a sample or a plate: convert the law of one item, or take a .marginal")
    if law.unknowns:
        plain = law.unknowns.difference(statistics_in(law.unknowns))
        names = ", ".join(sorted(str(getattr(each.source, "base", each.source)) for each in plain))
        raise ModelError(f"a SciPy distribution needs values for {names}: pass them in subs")
    require_proper(law)
    if law.family in _SCIPY:
        name, arguments = _SCIPY[law.family]
        return getattr(stats, name)(*arguments(*_parameters(law)))
    if law.is_indexed and is_countable(law):  # SciPy takes values that are not whole only as a list
        with facts.under(law.stated):
            pieces = (listed(part, list(part.axes), MOST_LISTED) or [part] for part in law.parts)
            law = replace(law, parts=tuple(chain.from_iterable(pieces)))
    lo, hi = map(float, range_of(law, "SciPy"))
    if not any(part.axes for part in law.parts):
        return stats.rv_discrete(values=np.array(list(law.weights.items()), float).T)()
    base = stats.rv_continuous if is_continuous(law) else stats.rv_discrete
    return type("Derived", (base,), _methods(law))(a=lo, b=hi, name="derived")()


def _parameters(law: Law) -> list[Any]:
    """The family's parameters as floats. The last one of a vector's law has a value for each entry."""
    values = list(law.parameters.values())
    if law.vectors and not isinstance(values[-1], list):
        span = span_of(law.vectors[0], law.parts[0].constraints)
        index = symbol(shown_index(law.vectors[0], law.parts[0].constraints))
        with facts.under(law.stated):
            each = for_every(from_sympy(values[-1]), index)
            values[-1] = [to_sympy(at_index(each, span.lo + k)) for k in range(int(span.size.coefficient))]
    return [np.array(value, float)[()] for value in values]


def _methods(law: Law) -> dict[str, Callable[..., Any]]:
    """All that SciPy would otherwise get from the density by plain quadrature, which misses narrow or distant mass."""
    x, v = law.variables[0].source, sp.Dummy("v", real=True)

    def of_arrays(question: Callable[[], Any], argument: sp.Symbol = v) -> Callable[..., Any]:
        function = cache(lambda: question().lambdify(argument))
        return lambda self, values: function()(values)

    def of_logs(question: Callable[[], Result], argument: sp.Symbol = v) -> Callable[..., Any]:
        """The logarithm has a formula of its own for where the quantity underflows."""
        plain = of_arrays(question, argument)

        @cache
        def exact() -> Callable[..., Any]:
            result = question()
            with facts.under(result.given):
                logarithm = Result([log(result.outcome.values[0])], result.given)
            return heights_of(logarithm, [symbol(argument)])

        def method(self: Any, values: Any) -> Any:
            with np.errstate(divide="ignore"):
                found = np.array(np.log(plain(self, values)))
            if (is_tiny := found < math.log(_TINY)).any():
                found[is_tiny] = np.nan_to_num(exact()(np.asarray(values)[is_tiny]), nan=-np.inf)
            return found

        return method

    @cache
    def mean_of(g: sp.Expr) -> Any:
        try:
            return expectation(g, law).evalf(30)
        except UndefinedError:
            return sp.nan

    def central(order: int) -> Any:
        return mean_of((x - sp.Rational(mean_of(x))) ** order) if mean_of(x).is_finite else sp.nan

    def shape(self: Any, moments: str = "mv") -> list[float | None]:
        answers: dict[str, Callable[[], Any]] = {
            "m": lambda: mean_of(x),
            "v": lambda: central(2),
            "s": lambda: central(3) / central(2) ** 1.5,
            "k": lambda: central(4) / central(2) ** 2 - 3,
        }
        return [float(answer()) if letter in moments else None for letter, answer in answers.items()]

    def draws(self: Any, size: Any = (), random_state: Any = None) -> Any:
        return law.sample(int(np.prod(size)), list(random_state.bytes(16))).reshape(size)

    return {
        "_pdf" if is_continuous(law) else "_pmf": of_arrays(lambda: law, x),
        "_cdf": of_arrays(lambda: law.cdf(v)),
        "_sf": of_arrays(lambda: probability(x > v, law)),
        "_logpdf" if is_continuous(law) else "_logpmf": of_logs(lambda: law, x),
        "_logcdf": of_logs(lambda: law.cdf(v)),
        "_logsf": of_logs(lambda: probability(x > v, law)),
        "_ppf": of_arrays(lambda: law.quantile(v)),
        "_isf": of_arrays(lambda: law.quantile(1 - v)),
        "_munp": lambda self, order: float(mean_of(x ** int(order))),
        "_entropy": lambda self: float(mean_of(-sp.log(law.expr))),
        "_stats": shape,
        "_rvs": draws,
    }
