"""The range that a picture covers: the user's, or where a law has its mass."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.summaries.support import hull, is_countable
from bayes_sym.surfaces.columns import symbol_in

FINE, COARSE = 401, 81  # points, for a closed form and for what needs quadrature
_TAIL = sp.Rational(1, 1000)
_MOST_SPREADS = 5  # how many interquartile ranges of a heavy tail are shown


class Window(NamedTuple):
    symbol: Symbol
    lo: float
    hi: float

    def grid(self, whole: bool, fine: bool) -> Any:
        """Points just inside the ends, where there may be poles; or, if `whole`, integers."""
        count = FINE if fine else COARSE
        if whole:
            return np.unique(np.linspace(math.ceil(self.lo), math.floor(self.hi), count).round())
        inset = (self.hi - self.lo) / 10**5
        return np.linspace(self.lo + inset, self.hi - inset, count)

    def within(self, result: Result) -> Window:
        """Its part in the range that a result gives the symbol."""
        lo, hi = _ends(result, self.symbol)
        return self._replace(lo=max(lo, self.lo), hi=min(hi, self.hi)) if lo < self.hi and self.lo < hi else self

    def widened(self, prior: Result) -> Window:
        """With room to see the prior and the likelihood beside a posterior."""
        lo, hi = _ends(prior, self.symbol)
        room = (self.hi - self.lo) / 2
        if hi - lo <= 8 * room or not room:
            return Window(self.symbol, lo, hi)
        return Window(self.symbol, max(lo, self.lo - room), min(hi, self.hi + room))


def window_of(limits: Any, symbols: frozenset[Symbol]) -> Window:
    if not isinstance(limits, tuple | list | sp.Tuple) or len(limits) != 3:
        raise ModelError(f"a range is (symbol, lowest, highest), not {limits!r}")
    lo, hi = (inputs.sympy_of(end, "a limit") for end in limits[1:])
    if not (lo.is_number and hi.is_number and lo.is_real and hi.is_real and lo < hi):
        raise ModelError(f"the range of a plot is two finite numbers, the lower first, not {lo} and {hi}")
    return Window(symbol_in(limits[0], symbols), float(lo), float(hi))


def _ends(result: Result, symbol: Symbol) -> tuple[float, float]:
    """The range that the facts give a symbol."""
    if isinstance(result, Law) and result.variables == (symbol,):
        with facts.under(result.stated):
            _, lo, hi = hull(result)
    else:
        own = [condition for condition in result.given.conditions if condition.expr.free == {symbol}]
        own += [Condition(symbol.expr, symbol.signs)] * (symbol.signs != ANY)
        with facts.under(facts.NO_FACTS):
            axis = Axis(symbol, result.given.is_integer(symbol.expr))
            _, lo, hi = project([axis], own)[0][0]
    return -math.inf if lo is None else float(to_sympy(lo)), math.inf if hi is None else float(to_sympy(hi))


def natural_window(result: Result, symbol: Symbol) -> Window | None:
    """Where a proper law has its mass; otherwise the symbol's whole range, if that is finite."""
    lo, hi = _ends(result, symbol)
    if isinstance(result, Law) and result.variables == (symbol,) and result.properness is True:
        if not any(part.axes for part in result.parts):
            return Window(symbol, lo - 0.5 * (lo == hi), hi + 0.5 * (lo == hi))
        levels = (_TAIL, sp.Rational(1, 4), sp.Rational(3, 4), 1 - _TAIL)
        first, lower, upper, last = (float(result.quantile(level).evalf(10)) for level in levels)
        reach = _MOST_SPREADS * max(upper - lower, is_countable(result)) or math.inf
        first, last = max(first, lower - reach), min(last, upper + reach)
        near = max((last - first) / 2, is_countable(result))
        lo, hi = lo if first - lo <= near else first, hi if hi - last <= near else last
        lo, hi = (lo, hi) if lo < hi else (lo - 1, hi + 1)
    return Window(symbol, lo, hi) if math.isfinite(hi - lo) else None
