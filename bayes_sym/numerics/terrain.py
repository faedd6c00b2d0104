"""A function of several variables, prepared for bounds over boxes in coordinates that have no limits."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from flint import arb

from bayes_sym.numerics import spans
from bayes_sym.numerics.balancing import Balance, LogSum, log_of, logs_of_terms
from bayes_sym.numerics.balls import ball
from bayes_sym.numerics.doubles import OPERATIONS, wide
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env
from bayes_sym.numerics.precision import aiming_at
from bayes_sym.numerics.rows import Array
from bayes_sym.numerics.spans import NIL, Jet, Span
from bayes_sym.special import DataSum

Limit: TypeAlias = tuple[sp.Symbol, sp.Expr, sp.Expr]  # its ends may hold the variables of earlier limits

LINE, LOGARITHM, LOGIT = 2.0**128, 96.0, 32.0  # how far each kind of coordinate is followed
MOST_ROWS = (20_000, 600, 300)  # by the dimension; more are thinned
CELLS = 60_000  # boxes times rows, in one array

Logistic = sp.Function("Logistic")


class _UnboundedError(Exception):
    """The expression has a part for which there are no bounds."""


class Terrain:
    """The `height`, with each range stretched onto the line by a logarithm or a logit.

    With the `jacobian` it is a log density, and stays one. Terms for which there are no bounds are left out.
    If it must be `whole`, no rows are thinned, and staircases have bounds.
    """

    def __init__(self, height: sp.Expr, limits: Sequence[Limit], env: Env, jacobian: bool, whole: bool = False) -> None:
        self.env, self.size, self.whole = env, len(limits), whole
        self.coordinates = [sp.Dummy() for _ in limits]
        self.columns: dict[sp.Symbol, Array] = {}
        self.weights: dict[sp.Symbol, Array] = {}  # of the rows of a sum, under its first column
        self.rows, self.thinning = 1, 1.0  # how many are used, and how many each of those stands for
        self.blur = 0.0  # of the height, by thinning
        self.places: dict[sp.Symbol, sp.Expr] = {}
        self.positive: set[sp.Symbol] = set()
        self.steps: list[tuple[Callable[..., Jet] | None, tuple[int, ...]]] = [(None, ())] * self.size
        self.known: dict[Any, int] = {w: k for k, w in enumerate(self.coordinates)}
        self.radii: Array | None = None
        self.reach: list[Span] = []
        slopes = [self._stretch(w, *limit) for w, limit in zip(self.coordinates, limits, strict=True)]
        self.outputs = [self._step(variable) for variable in self.places]
        height = height.xreplace(
            {total: self._tabled(total) for total in height.atoms(DataSum) if not self._is_constant(total)}
        )
        terms = sp.Add.make_args(Balance(self.places, self._number, self._is_positive).of(height))
        bounded = list(filter(self._has_bounds, terms))
        self.is_exact = len(bounded) == len(terms) and self.thinning == 1
        self.top = self._step(sp.Add(*bounded, *slopes * jacobian))

    def _has_bounds(self, term: sp.Expr) -> bool:
        try:
            self._step(term)
        except _UnboundedError:
            return False
        return True

    def _stretch(self, w: sp.Dummy, variable: sp.Symbol, lo: sp.Expr, hi: sp.Expr) -> sp.Expr:
        """Place a variable, and give the logarithm of its slope."""
        first, last = (self._number(end) if self._is_constant(end) else math.nan for end in (lo, hi))
        if first > last:
            lo, hi, first, last = hi, lo, last, first
        if first >= 0:
            self.positive.add(variable)
        if math.isinf(first) and math.isinf(last):
            place, slope, reach = w, sp.S.Zero, Span(-LINE, LINE)
        elif math.isinf(first) or math.isinf(last):
            place, end = (lo + sp.exp(w), first) if math.isinf(last) else (hi - sp.exp(w), last)
            slope, reach = w, Span(math.log(abs(end)) - LOGIT if abs(end) > 0 else -LOGARITHM, LOGARITHM)
        else:
            place, slope = lo + (hi - lo) * Logistic(w), log_of(hi - lo) - LogSum(0, w) - LogSum(0, -w)
            reach = Span(-LOGARITHM if first == 0 else -LOGIT, LOGIT)
        self.places[variable] = place
        self.reach.append(reach)
        return slope

    def _is_constant(self, expr: sp.Basic) -> bool:
        return all(map(expr.free_symbols.isdisjoint, (self.coordinates, self.places, self.columns)))

    def _number(self, expr: sp.Expr) -> float:
        with aiming_at(60):
            value = ball(lower(expr).value(self.env))
        return float(value) if type(value) is arb else math.nan

    def _is_positive(self, expr: Any) -> bool:
        if self._is_constant(expr):
            return self._number(expr) > 0
        if expr.is_Pow:
            return not expr.exp.is_Integer or expr.exp.is_even or self._is_positive(expr.base)
        if expr.is_Add or expr.is_Mul:
            return all(map(self._is_positive, expr.args))
        return expr in self.positive or isinstance(expr, sp.exp | sp.Abs | sp.cosh | sp.gamma)

    def _tabled(self, total: DataSum) -> DataSum:
        """The sum in symbols of its own, each of which stands for an array."""
        rows, counts = total.rows.tally
        stride = 1 if self.whole else -(-rows.size // MOST_ROWS[min(self.size, 3) - 1])
        chosen = rows.columns[0].numerators.argsort()[stride // 2 :: stride]
        names = [sp.Dummy() for _ in rows.columns]
        for name, column in zip(names, rows.columns, strict=True):
            self.columns[name] = column.numerators[chosen].astype(float) / float(column.denominator)
            self.positive.update([name] * bool(self.columns[name].min() >= 0))
        weights = np.ones(len(chosen)) if counts is None else counts[chosen]
        self.weights[names[0]] = weights * (total.rows.size / weights.sum())
        self.rows, self.thinning = max(self.rows, len(chosen)), max(self.thinning, stride)
        self.blur += total.rows.size / math.sqrt(len(chosen)) * (stride > 1)
        return DataSum(total.function.xreplace(dict(zip(total.bound_symbols, names, strict=True))), names, total.rows)

    def _step(self, expr: Any) -> int:
        if expr not in self.known:
            made = self._made(expr)
            if isinstance(made, sp.Basic):
                self.known[expr] = self._step(made)
            else:
                self.steps.append((made[0], tuple(map(self._step, made[1]))))
                self.known[expr] = len(self.steps) - 1
        return self.known[expr]

    def _made(self, expr: Any) -> sp.Basic | tuple[Callable[..., Jet], Sequence[sp.Basic]]:
        """An expression with the same value, or an operation and its arguments."""
        head, args = type(expr), expr.args
        if expr in self.places:
            return self.places[expr]
        if expr in self.columns:
            return partial(spans.constant, self.columns[expr][None]), ()
        if self._is_constant(expr) and not expr.has(LogSum):
            return partial(spans.constant, np.float64(self._number(expr))), ()
        if head in (sp.Add, LogSum):
            return lambda *terms: (spans.add if head is sp.Add else spans.log_sum)(self.radii, *terms), args
        if head is DataSum:
            return partial(_total, self.weights[expr.bound_symbols[0]]), [expr.function]
        if head is sp.Pow and self._is_constant(args[1]):
            return partial(spans.power, self._number(args[1])), args[:1]
        if head is sp.Pow:
            return spans.exp, [log_of(expr)]
        if head is sp.log:
            return self._logarithm(args[0])
        if head in (sp.Max, sp.Min):
            a, b = args[0], head(*args[1:], evaluate=False)
            return partial(spans.select, False), [a - b if head is sp.Max else b - a, a, b]
        if head is sp.Piecewise:
            return _branches(expr, sp.Id)
        if head in _STAIRCASES and self.whole:
            return partial(spans.staircase, _STAIRCASES[head]), args[:1]
        if head in _OPERATIONS:
            return _OPERATIONS[head], args
        return _special(head, logarithm=False), args

    def _logarithm(self, expr: Any) -> sp.Basic | tuple[Callable[..., Jet], Sequence[sp.Basic]]:
        if expr.is_Mul or expr.is_Pow or isinstance(expr, sp.exp | sp.Abs):
            return log_of(expr)
        if isinstance(place := self.places.get(expr), sp.exp):
            return place.args[0]
        if len(logs := logs_of_terms(expr, self._is_positive)) > 1:
            return LogSum(*logs)
        if isinstance(expr, sp.Piecewise):
            return _branches(expr, lambda value: -sp.oo if value == 0 else log_of(value))
        is_special = expr.is_Function and type(expr) not in (*_OPERATIONS, *_STAIRCASES, sp.log, sp.Max, sp.Min)
        return (_special(type(expr), logarithm=True), expr.args) if is_special else (spans.log, [expr])

    def _run(self, lo: Array, hi: Array, last: int, slopes: bool) -> list[Jet]:
        self.radii = None if lo is hi else ((hi - lo) / 2).T[:, :, None]
        found = []
        for k, unit in enumerate(np.eye(self.size)):
            span = spans.point(lo[:, k, None]) if lo is hi else Span(lo[:, k, None], hi[:, k, None])
            found.append(Jet(span, (span.lo + span.hi) / 2, spans.point(unit[:, None, None]) if slopes else NIL))
        for operation, args in self.steps[self.size : last + 1]:
            assert operation is not None
            found.append(operation(*(found[k] for k in args)))
        return found

    def over(self, lo: Array, hi: Array, slopes: bool = True) -> Jet:
        """The height over boxes, whose corners are the rows of two arrays. Its slope has a row for each box too."""
        parts = []
        for start in range(0, len(lo), count := max(1, CELLS // self.rows)):
            some = lo[start : start + count]
            corners = some, some if lo is hi else hi[start : start + count]
            value, centre, slope = self._run(*corners, self.top, slopes)[self.top]
            heights = [np.broadcast_to(x, (len(some), 1))[:, 0] for x in (*value, centre)]
            parts.append([*heights, *(np.broadcast_to(x, (self.size, len(some), 1))[..., 0].T for x in slope)])
        least, most, centre, *slopes_at = map(np.concatenate, zip(*parts, strict=True))
        return Jet(Span(least, most).widened(), np.where(centre < np.inf, centre, -np.inf), Span(*slopes_at).widened())

    def variables_at(self, w: Array) -> Array:
        found = self._run(w, w, max(self.outputs), slopes=False)
        return np.hstack([found[k].centre for k in self.outputs])


def _branches(piecewise: sp.Piecewise, outer: Callable[[Any], Any]) -> Any:
    (value, condition), *rest = piecewise.args
    if condition is sp.true or not rest:
        return outer(value)
    otherwise = outer(rest[0][0] if len(rest) == 1 else sp.Piecewise(*rest, evaluate=False))
    return partial(spans.select, True), [_margin(condition), outer(value), otherwise]


def _margin(condition: Any) -> sp.Expr:
    """What is positive where a condition holds, but for a set without volume."""
    if isinstance(condition, sp.And | sp.Or):
        return (sp.Min if isinstance(condition, sp.And) else sp.Max)(*map(_margin, condition.args), evaluate=False)
    if not hasattr(condition, "gts"):
        raise _UnboundedError
    return condition.gts - condition.lts


def _total(weights: Array, term: Jet) -> Jet:
    def summed(x: Array) -> Array:
        return (x * weights).sum(axis=-1, keepdims=True)

    slope = NIL if term.slope is NIL else term.slope.through(summed)
    return Jet(term.value.through(summed), summed(term.centre), slope)


def _special(head: Any, logarithm: bool) -> Callable[..., Jet]:
    if head not in OPERATIONS or head in (*_STAIRCASES, sp.tan):
        raise _UnboundedError

    def function(*args: Array) -> Array:
        found = OPERATIONS[head](*map(wide, args))
        return found._replace(mantissa=np.abs(found.mantissa)).log() if logarithm else found.double()

    return partial(spans.sampled, function)


_STAIRCASES: Mapping[Any, Callable[[Array], Array]] = {
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.sign: np.sign,
    sp.Heaviside: lambda x: np.heaviside(x, 0.5),
}
_OPERATIONS: Mapping[Any, Callable[..., Jet]] = {
    sp.Mul: spans.multiply,
    sp.exp: spans.exp,
    sp.Abs: spans.absolute,
    sp.sin: partial(spans.sine, 0.0),
    sp.cos: partial(spans.sine, np.pi / 2),
    Logistic: spans.logistic,
}
