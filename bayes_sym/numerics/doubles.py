"""Arrays of doubles with an unlimited exponent and a running bound on their relative error."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy as sp
from scipy import special as sc

from bayes_sym import special

Array: TypeAlias = Any

EPSILON = 2.0**-53
LIBRARY_ERROR = 2e-13  # allowed to SciPy's special functions
NUDGE = 2.0**-36  # the relative step that measures a function's sensitivity
SAFE = 1e-200  # below this, a function's value may have lost digits to underflow on the way


class Wide(NamedTuple):
    """The number mantissa * 2**shift. A truth value is 0 or 1, with an infinite error where it is in doubt."""

    mantissa: Array
    shift: Array
    error: Array

    def double(self) -> Array:
        return np.ldexp(self.mantissa, np.clip(self.shift, -5000, 5000).astype(np.int32))

    def log(self) -> Array:
        near_one = np.abs(self.shift) < 900
        return np.where(near_one, np.log(self.double()), np.log(self.mantissa) + self.shift * np.log(2))


def wide(value: Array, error: Array = 0.0, shift: Array = 0.0) -> Wide:
    mantissa, more = np.frexp(value)
    return Wide(mantissa, np.where(mantissa == 0, -1e300, shift + more), error)


def _from_log(logarithm: Array, error: Array, sign: Array = 1.0) -> Wide:
    shift = np.where(np.abs(logarithm) < 700, 0.0, np.rint(logarithm / np.log(2)))
    error = error + 2 * EPSILON * (1 + np.abs(shift))
    bound = np.where(error < 0.1, error, np.inf)  # beyond that, even the size of the value is unknown
    return wide(sign * np.exp(logarithm - shift * np.log(2)), bound, shift)


def _rounding(result: Wide, a: Wide, b: Wide) -> Wide:
    """Add the error of one operation, which is none on small integers."""
    exact = (result.error == 0) & (result.shift < 53)
    if np.any(exact):
        exact = exact & (a.double() % 1 == 0) & (b.double() % 1 == 0)
    return result._replace(error=np.where(exact, 0.0, result.error + EPSILON))


def _add(a: Wide, b: Wide) -> Wide:
    shift = np.maximum(a.shift, b.shift)
    x, y = (term._replace(shift=term.shift - shift).double() for term in (a, b))
    spread = np.abs(x) * a.error + np.abs(y) * b.error
    return _rounding(wide(x + y, np.where(spread == 0, 0.0, spread / np.abs(x + y)), shift), a, b)


def _multiply(a: Wide, b: Wide) -> Wide:
    return _rounding(wide(a.mantissa * b.mantissa, a.error + b.error, a.shift + b.shift), a, b)


def _negate(a: Wide) -> Wide:
    return a._replace(mantissa=-a.mantissa)


def _power(base: Wide, index: Wide) -> Wide:
    n = index.double()
    if np.ndim(n) == 0 and index.error == 0 and n % 1 == 0 and abs(n) < 500:
        return wide(base.mantissa**n, abs(n) * base.error + EPSILON, base.shift * n)
    logarithm = n * base._replace(mantissa=np.abs(base.mantissa)).log()
    sign = np.where(base.mantissa > 0, 1.0, np.where(index.error == 0, (-1.0) ** n, np.nan))
    result = _from_log(logarithm, np.abs(n) * base.error + np.abs(logarithm) * (index.error + 2 * EPSILON), sign)
    return _select((base.mantissa == 0) & (n >= 0), wide(0.0**n, base.error * 0), result)


def _select(condition: Array, a: Wide, b: Wide) -> Wide:
    return Wide(*(np.where(condition, x, y) for x, y in zip(a, b, strict=True)))


def _log(a: Wide) -> Wide:
    value = a.log()
    return wide(value, np.where(a.error == 0, 0.0, a.error / np.abs(value)) + 2 * EPSILON)


def _exp(a: Wide) -> Wide:
    return _from_log(a.double(), np.abs(a.double()) * a.error)


def _propagated(function: Callable[..., Array], args: tuple[Wide, ...]) -> tuple[Array, Array]:
    """A function's values, and the absolute error that its arguments' errors cause."""
    points = [arg.double() for arg in args]
    value = function(*points)
    spread: Array = 0.0
    for place, arg in enumerate(args):
        spread = spread + np.where((arg.mantissa != 0) & (np.abs(arg.shift) > 1000), np.inf, 0.0)
        if np.any(arg.error != 0):
            step = np.maximum(arg.error, NUDGE)
            nudged = function(*points[:place], points[place] * (1 + step), *points[place + 1 :])
            spread = spread + np.where(arg.error == 0, 0.0, np.abs(nudged - value) * arg.error / step)
    return value, spread


def _plain(function: Callable[..., Array], error: float = LIBRARY_ERROR) -> Callable[..., Wide]:
    def apply(*args: Wide) -> Wide:
        value, spread = _propagated(function, args)
        return wide(value, np.where(np.abs(value) > SAFE, spread / np.abs(value) + error, np.inf))

    return apply


def _logarithmic(logarithm: Callable[..., Array], error: float = LIBRARY_ERROR) -> Callable[..., Wide]:
    """A positive function, from its logarithm."""

    def apply(*args: Wide) -> Wide:
        value, spread = _propagated(logarithm, args)
        return _from_log(value, spread + error + 2 * EPSILON * np.abs(value))

    return apply


def _stepped(function: Callable[..., Array]) -> Callable[..., Wide]:
    def apply(a: Wide, *rest: Wide) -> Wide:
        x, others = np.where(a.shift < -1000, a.mantissa * SAFE, a.double()), [arg.double() for arg in rest]
        steady = function(x * (1 - 4 * a.error), *others) == function(x * (1 + 4 * a.error), *others)
        return wide(function(x, *others), np.where(steady & (a.error < 0.1), 0.0, np.inf))

    return apply


def _safe_log(value: Array) -> Array:
    return np.log(np.where(value > SAFE, value, np.nan))


def _where(holds: Callable[..., Array], function: Callable[..., Array]) -> Callable[..., Array]:
    """One of SciPy's functions, with no value where it loses digits without saying so."""
    return lambda *args: np.where(holds(*args), function(*args), np.nan)


def _incomplete_gamma(share: Callable[..., Array]) -> Callable[[Wide, Wide], Wide]:
    """SciPy's series stops after 2000 terms, which is too soon for a great shape."""
    return lambda a, x: _multiply(_gamma(a), _plain(_where(lambda a, _: a < 2e4, share), 2e-12)(a, x))


def _reflects_well(order: Array, _: Array) -> Array:
    """A negative order takes the sine of a multiple of pi."""
    return (order > -0.5) | (order % 1 == 0) | (np.abs(order - np.rint(order)) > 0.1)


def _gamma(a: Wide) -> Wide:
    return _select(a.double() < 170, _plain(sc.gamma, 1e-14)(a), _logarithmic(sc.gammaln, 0.0)(a))


def _log_gamma(a: Wide) -> Wide:
    """Near its zeros at 1 and 2, only its absolute error is small."""
    found = _plain(_where(lambda x: x > 0, sc.gammaln), 1e-14)(a)
    return found._replace(error=found.error + 8 * EPSILON / np.abs(found.double()))


def _product(*factors: Wide) -> Wide:
    return reduce(_multiply, factors)


def _over_gamma(a: Wide) -> Wide:
    return _power(_gamma(a), wide(-1.0))


def _beta(a: Wide, b: Wide | None = None) -> Wide:
    b = b or a
    return _product(_gamma(a), _gamma(b), _over_gamma(_add(a, b)))


def _next(a: Wide) -> Wide:
    return _add(a, wide(1.0))


def _regularised_beta(a: Wide, b: Wide, lo: Wide, hi: Wide) -> Wide:
    def between(tail: Callable[..., Array], empty: float, near: Wide, far: Wide) -> Wide:
        removed = _select((near.double() == empty) & (near.error == 0), wide(0.0), _beta_tail(tail, a, b, near))
        return _add(_beta_tail(tail, a, b, far), _negate(removed))

    below, above = between(sc.betainc, 0.0, lo, hi), between(sc.betaincc, 1.0, hi, lo)
    return _select(above.error < below.error, above, below)


def _beta_tail(tail: Callable[..., Array], a: Wide, b: Wide, x: Wide) -> Wide:
    """SciPy's error grows with the parameters, and for the arcsine law it takes the arcsine of a number near 1."""
    found, first, second, spread = _plain(tail)(a, b, x), a.double(), b.double(), x.double() * (1 - x.double())
    steepness = np.where((first == 0.5) & (second == 0.5) & (spread > 0), spread**-0.5, 0.0)
    return found._replace(error=found.error + EPSILON * (first + second + steepness))


def _polygamma(order: Array, x: Array) -> Array:
    """SciPy multiplies a zeta function, which may have underflowed, by a factorial."""
    return np.where((x > 0) & (order % 1 == 0) & (x**-order > SAFE), sc.polygamma(order, x), np.nan)


def _relation(test: Callable[[Array, float], Array]) -> Callable[[Wide, Wide], Wide]:
    def holds(a: Wide, b: Wide) -> Wide:
        gap = _add(a, _negate(b))
        certain = (gap.error < 0.25) & ~np.isnan(gap.mantissa)
        return wide(1.0 * test(gap.mantissa, 0.0), np.where(certain, 0.0, np.inf))

    return holds


def _larger(a: Wide, b: Wide) -> Wide:
    first = _relation(np.greater)(a, b)
    chosen = _select(first.mantissa > 0, a, b)
    return chosen._replace(error=np.where(first.error == 0, chosen.error, a.error + b.error + 0 * a.mantissa))


def _piecewise(*parts: Wide) -> Wide:
    result = wide(np.nan)
    for value, condition in zip(parts[-2::-2], parts[::-2], strict=True):
        result = _select(condition.mantissa > 0, value, result)
        result = result._replace(error=result.error + condition.error)
    return result


def _not(a: Wide) -> Wide:
    return wide(1 - a.double(), a.error)


_ELEMENTARY = {sp.atan: np.arctan, sp.asin: np.arcsin, sp.acos: np.arccos, sp.atan2: np.arctan2}
_ELEMENTARY |= {sp.asinh: np.arcsinh, sp.acosh: np.arccosh, sp.atanh: np.arctanh, sp.erf: sc.erf}
_ELEMENTARY |= {getattr(sp, name): getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "tanh")}
_RELATIONS = {sp.Eq: np.equal, sp.Ne: np.not_equal, sp.Lt: np.less, sp.Le: np.less_equal}
_RELATIONS |= {sp.Gt: np.greater, sp.Ge: np.greater_equal}

# Functions that SciPy gets wrong without warning in parts of their domain, such as 2F1 and U, are left out.
OPERATIONS: dict[Any, Callable[..., Wide]] = {
    **{head: _plain(function, 4 * EPSILON) for head, function in _ELEMENTARY.items()},
    **{head: _relation(test) for head, test in _RELATIONS.items()},
    sp.Add: lambda *terms: reduce(_add, terms),
    sp.Mul: _product,
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: _log,
    sp.cosh: lambda a: _multiply(_add(_exp(a), _exp(_negate(a))), wide(0.5)),
    sp.Abs: lambda a: a._replace(mantissa=np.abs(a.mantissa)),
    sp.sign: _stepped(np.sign),
    sp.floor: _stepped(np.floor),
    sp.ceiling: _stepped(np.ceil),
    sp.Heaviside: _stepped(np.heaviside),
    sp.Max: lambda *args: reduce(_larger, args),
    sp.Min: lambda *args: _negate(reduce(_larger, map(_negate, args))),
    sp.Piecewise: _piecewise,
    sp.And: _product,
    sp.Or: lambda *truths: _not(_product(*map(_not, truths))),
    sp.Not: _not,
    sp.gamma: _gamma,
    sp.factorial: lambda n: _gamma(_next(n)),
    sp.beta: _beta,
    sp.binomial: lambda n, k: _product(
        _gamma(_next(n)), _over_gamma(_next(k)), _over_gamma(_next(_add(n, _negate(k))))
    ),
    sp.RisingFactorial: lambda a, k: _multiply(_gamma(_add(a, k)), _over_gamma(a)),
    sp.loggamma: _log_gamma,
    sp.polygamma: _plain(_polygamma, 1e-14),
    sp.erfc: _logarithmic(lambda x: np.log(2) + sc.log_ndtr(-np.sqrt(2) * x), 1e-15),
    sp.erfi: _plain(sc.erfi),
    sp.erfinv: _plain(sc.erfinv),
    sp.erfcinv: _plain(sc.erfcinv),
    sp.lowergamma: _incomplete_gamma(sc.gammainc),
    sp.uppergamma: _incomplete_gamma(sc.gammaincc),
    sp.betainc_regularized: _regularised_beta,
    sp.betainc: lambda a, b, lo, hi: _multiply(_beta(a, b), _regularised_beta(a, b, lo, hi)),
    sp.besseli: _logarithmic(lambda v, x: _safe_log(_where(_reflects_well, sc.ive)(v, x)) + np.abs(x)),
    sp.besselk: _logarithmic(lambda v, x: _safe_log(sc.kve(v, x)) - x),
    sp.zeta: _plain(_where(lambda s, *_: s > -1, sc.zeta)),
    special.owens_t: _plain(_where(lambda h, _: np.abs(h) < 4, sc.owens_t)),
}
