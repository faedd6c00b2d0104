"""The points of a curve: enough of them to show narrow peaks, and how high it goes apart from its poles."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import density_of
from bayes_sym.numerics.levels import stretches
from bayes_sym.results.result import Result
from bayes_sym.surfaces.windows import Window

_STEP = 1 / 40  # of a curve's height, the most between neighbouring points
_NEAR = 1 / 50  # of the range, around a pole
_HALVINGS, _MOST_POINTS = 30, 4000


class Trace(NamedTuple):
    grid: Any
    heights: Any
    top: float


def heights_of(result: Result, symbols: Sequence[Symbol]) -> Callable[..., Any]:
    """The result as a function of arrays. Where there is no finite value it gives nan, so a curve has a gap."""
    function = result.lambdify(*(symbol.source for symbol in symbols))

    def heights(*grids: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "nan in the result", RuntimeWarning)
            found = np.asarray(function(*grids), float)
        return np.where(np.isfinite(found), found, np.nan)

    return heights


def traced(result: Result, window: Window, is_log: bool = False, without: Sequence[float] = ()) -> Trace:
    """The curve of a result, except at some points. That of a logarithm is its exponential, up to a factor."""
    whole, at = result.given.is_integer(window.symbol.expr), heights_of(result, [window.symbol])
    shape = _shape(result)
    grid, poles = window.grid(whole, fine=result.closed_form), []
    if shape is not None:
        ends = (window.lo, window.hi)
        turns = _turns(sp.exp(shape, evaluate=False) if is_log else shape, window)
        poles = [] if whole else [x for x in (*ends, *turns) if _is_pole(at, x, window, is_log)]
        marks = np.union1d(ends, turns)  # a narrow plateau lies between two, and a narrow peak may be at an end
        insides = [end + (other - end) / 10**9 for end, other in (ends, ends[::-1]) if end not in poles]
        extra = np.setdiff1d([*turns, *(marks[1:] + marks[:-1]) / 2, *insides], poles)
        grid = np.union1d(grid, np.clip([np.floor(extra), np.ceil(extra)], grid[0], grid[-1]) if whole else extra)
    grid = grid if whole else np.setdiff1d(grid, without)
    values = at(grid)
    if shape is None and not whole and np.isfinite(values).any():  # a closer look would cost quadrature
        poles = [grid[end] for end in (0, -1) if values[end] == np.nanmax(values)]
    for halvings in range(_HALVINGS + 1):
        heights = np.nan_to_num(np.exp(values - np.fmax.reduce(values))) if is_log else values
        is_far = abs(grid[:, None] - poles).min(axis=1, initial=np.inf) > _NEAR * (window.hi - window.lo)
        far = heights[is_far & np.isfinite(heights)]
        is_steep = (abs(np.diff(heights)) > _STEP * abs(far).max(initial=0)) & is_far[1:] & is_far[:-1]
        middles = (grid[1:] + grid[:-1])[is_steep] / 2
        middles = np.setdiff1d(middles.round() if whole else middles, [*grid, *without])
        if shape is None or not len(middles) or halvings == _HALVINGS or len(grid) > _MOST_POINTS:
            break
        grid, order = np.unique(np.append(grid, middles), return_index=True)
        values = np.append(values, at(middles))[order]
    top, inner = heights[np.isfinite(heights)].max(initial=-np.inf), far.max(initial=0)
    return Trace(grid, heights, float(min(top, 2 * inner) if inner > 0 else top))


def _shape(result: Result) -> sp.Expr | None:
    """A closed formula for the result, up to a law's normalising constant."""
    if result.closed_form:
        return result.expr
    if isinstance(result, Law) and not any(is_open(part.weight) for part in result.parts):
        with facts.under(result.given):
            return to_sympy(density_of(result.parts))
    return None


def _turns(expr: sp.Expr, window: Window) -> list[float]:
    """Where a formula changes its case, and where its size stops rising or falling, if the numerics can tell."""
    x = window.symbol.source
    if expr.free_symbols != {x} or window.lo >= window.hi:
        return []
    gaps = (test.lhs - test.rhs for test in expr.atoms(Relational) if test.free_symbols == {x})
    places = [-gap.subs(x, 0) / gap.diff(x) for gap in gaps if gap.is_polynomial(x) and sp.degree(gap, x) == 1]
    with suppress(BayesSymError):
        found = stretches(sp.Abs(expr, evaluate=False), x, sp.Rational(window.lo), sp.Rational(window.hi), 17)
        places += [stretch.lo for stretch in found]
    return [place for place in map(float, places) if window.lo < place < window.hi]


def _is_pole(at: Callable[..., Any], place: float, window: Window, is_log: bool) -> bool:
    """Whether the curve still grows when it is all but at a place."""
    step = max((window.hi - window.lo) / 10**13, 4 * np.spacing(abs(place)))
    sides = [side for side, end in ((-1, window.lo), (1, window.hi)) if place != end]
    nearer, near = (at(place + step * k * np.array(sides)) for k in (1, 100))
    return bool((nearer > near + 0.05 if is_log else abs(nearer) > 1.05 * abs(near)).any())
