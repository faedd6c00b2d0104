"""Where a test accepts: a statistic between two thresholds or beyond them. Formulas for those, by undoing functions."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import either, indicator, kinks, maximum
from bayes_sym.algebra.powers import NotRealError, absolute, exp, is_log, log, sqrt, up_to_sign
from bayes_sym.algebra.signs import ANY, NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.comparison.ranges import span
from bayes_sym.engine.deferred import Search
from bayes_sym.engine.totals import is_open
from bayes_sym.vectors.squares import products_in

DEEPEST = 6
LARGEST_PLAIN = 12  # of whole thresholds that are used as they are


class Region(NamedTuple):
    """The test accepts where lo < `statistic` < hi, or if `outside`, below lo and above hi. None is no threshold."""

    statistic: Expr
    lo: Expr | None = None
    hi: Expr | None = None
    outside: bool = False
    reason: str = ""

    @property
    def condition(self) -> Condition:
        if self.hi and not self.lo and not self.outside and (inner := up_to_sign(self.statistic)) is not self.statistic:
            # Where a radius that is clipped at 0 is 0, nothing is accepted; elsewhere it has no kink.
            room = [test for kink in polynomial.calls_in(self.hi, sp.Max) for test in map(facts.positive, kink.args)]
            room = [test for test in room if test.expr is not ZERO and refine_given(self.hi, ~test) is ZERO]
            with facts.assuming(*room):
                within = Region(inner, -refine(self.hi), refine(self.hi)).condition
            return facts.positive(indicator([*room, within]))
        gaps = [(self.statistic - end) * side for end, side in ((self.lo, 1), (self.hi, -1)) if end]
        if not self.outside:
            return facts.positive(indicator(map(facts.positive, gaps)))
        beyond = [facts.positive(-gap) for gap in gaps]
        return either(*beyond) if len(beyond) == 2 else beyond[0] if beyond else facts.positive(0)

    def acceptance(self) -> Any:
        return self._written((sp.Lt, sp.Gt) if self.outside else (sp.Gt, sp.Lt), self.outside)

    def rejection(self) -> Any:
        return self._written((sp.Ge, sp.Le) if self.outside else (sp.Le, sp.Ge), not self.outside)

    def _written(self, kinds: tuple[Any, Any], is_union: bool) -> Any:
        ends = zip(kinds, (self.lo, self.hi), strict=True)
        sides = [kind(textbook(self.statistic), textbook(end), evaluate=False) for kind, end in ends if end]
        return sides[0] if len(sides) == 1 else (sp.Or if is_union else sp.And)(*sides)

    def named(self) -> tuple[Region, dict[Symbol, Expr], list[Condition]]:
        """The region with symbols for its awkward thresholds, their values, and what the facts say of them."""
        ends = [end for end in (self.lo, self.hi) if end]
        if not any(kinks(end) or is_open(end) or abs(end.integer or 0) > LARGEST_PLAIN for end in ends):
            return self, {}, []
        kind = {"integer": True} if facts.is_integer(self.statistic) and all(map(_is_whole, ends)) else {"real": True}
        names = [dummy("c" if len(ends) == 1 else f"c_{k + 1}", **kind) for k in range(len(ends))]
        values = dict(zip(names, ends, strict=True))
        limits = span(base)[1:] if isinstance(base := self.statistic.base, Symbol) else ()
        gaps = [name.expr - mark for name in names for mark in (ZERO, names[0].expr, *limits) if mark]
        bounds = [Condition(gap, facts.sign(substitute(gap, values))) for gap in gaps if gap is not ZERO]
        lo, hi = self.lo and names[0].expr, self.hi and names[-1].expr
        return self._replace(lo=lo, hi=hi), values, [bound for bound in bounds if bound.signs != ANY]

    def whole(self) -> Region:
        """The same region, with integers for the numeric thresholds of an integer."""
        if not facts.is_integer(self.statistic) or any(end and end.free for end in (self.lo, self.hi)):
            return self
        down, up = (functions.ceiling, functions.floor) if self.outside else (functions.floor, functions.ceiling)
        return self._replace(lo=self.lo and down(self.lo), hi=self.hi and up(self.hi))


def _is_whole(threshold: Expr) -> bool:
    """A search among integers gives one."""
    return facts.is_integer(threshold) or isinstance(getattr(threshold.unit.base, "head", None), Search)


def constant(accepts: bool) -> Region:
    return Region(ZERO, outside=not accepts, reason="The data cannot change the decision")


def by_formula(gap: Expr, observed: Sequence[Symbol]) -> Region | None:
    """Where `gap` is positive, if undoing monotone functions leaves a quadratic or a statistic of several variables."""
    with suppress(PoleError, NotRealError):
        for _ in range(DEEPEST):
            if (holds := facts.decide(facts.positive(gap))) is not None:
                return constant(holds)
            gap, signs = facts.current().reduced(facts.positive(gap))
            if signs not in (POSITIVE, NEGATIVE):
                return None
            gap = gap if signs == POSITIVE else -gap
            terms = dict(polynomial.expand_in(gap, *observed))
            if found := _solved(terms):
                return found.whole()._replace(reason="Undoing monotone functions solves the inequality")
            if (simpler := _undone(terms)) is None:
                return None
            gap = simpler
    return None


def _side(value: Expr) -> int:
    return {POSITIVE: 1, NEGATIVE: -1}.get(facts.sign(value), 0)


def _is_polynomial(key: Expr) -> bool:
    products = products_in(key)  # of vectors, such as y'y
    return all(
        (isinstance(base, Symbol) or base in products) and (power.integer or 0) > 0
        for base, power in key.factors.items()
    )


def _beyond(statistic: Expr, threshold: Expr, side: int) -> Region:
    return Region(statistic, lo=threshold) if side > 0 else Region(statistic, hi=threshold)


def _solved(terms: dict[Expr, Expr]) -> Region | None:
    fixed, moving = terms.get(ONE, ZERO), {key: value for key, value in terms.items() if key is not ONE}
    if not moving or not all(map(_is_polynomial, moving)):
        return None
    for value in dict.fromkeys(base.expr for key in moving for base in key.factors):
        if value * value in moving and moving.keys() <= {value, value * value}:
            curvature = moving[value * value]
            centre = -moving.get(value, ZERO) / (2 * curvature)
            square = centre * centre - fixed / curvature
            if not (side := _side(curvature)):
                break
            if side > 0 and not facts.is_nonnegative(square):  # the centre itself may be accepted
                return Region((value - centre) ** 2, lo=square)
            radius = sqrt(maximum(square, ZERO))
            if facts.is_integer(value) and not (centre.free or radius.free):
                return Region(value, centre - radius, centre + radius, outside=side > 0)
            return _beyond(absolute(value - centre), radius, side)
    if len(moving) > 1 and len({base for key in moving for base in key.factors}) == 1:
        return None
    scale = next((value for value in moving.values() if _side(value)), ONE)
    return _beyond(add(key * value for key, value in moving.items()) / scale, -fixed / scale, _side(scale))


def _undone(terms: dict[Expr, Expr]) -> Expr | None:
    """An expression with the same sign as a sum, and one function fewer around the data."""
    fixed, moving = terms.get(ONE, ZERO), {key: value for key, value in terms.items() if key is not ONE}
    if moving and all(key.base and is_log(key.base) for key in moving):
        scale = next(iter(moving.values()))
        if _side(scale) and all((value / scale).number for value in moving.values()):
            inside = exp(add(key * (value / scale) for key, value in moving.items()))
            top, bottom = polynomial.fraction(inside)
            gap = top - bottom * exp(-fixed / scale)
            return gap * _side(scale) if facts.is_positive(bottom) else None
    if len(moving) == 1:
        [(key, scale)] = moving.items()
        if isinstance(call := key.base, Call) and call.head is sp.erf and _side(scale):
            level = -fixed / scale
            if facts.is_positive(1 - level) and facts.is_positive(1 + level):
                return (call.args[0] - functions.call(sp.erfinv, level)) * _side(scale)
    if len(terms) == 2:
        return ratio_undone(*(key * value for key, value in terms.items()))
    return None


def ratio_undone(first: Expr, second: Expr) -> Expr | None:
    """An expression with the sign of a sum of two terms that have opposite signs: the logarithm of their ratio."""
    side = _side(first)
    return log(-first / second) * side if side and _side(second) == -side else None
