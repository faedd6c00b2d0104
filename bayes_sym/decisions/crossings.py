"""Where a nondecreasing function with kinks or jumps reaches zero, piece by piece."""

from __future__ import annotations

from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.expr import ONE, Expr, PoleError
from bayes_sym.algebra.facts import nonnegative, positive
from bayes_sym.algebra.piecewise import kinks, tests, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.regions import Limits
from bayes_sym.engine.totals import is_open

MOST_CUTS = 8


def root_by_pieces(rising: Expr, limits: Limits) -> Expr | None:
    """The least value at which the function is at least 0, or else the upper limit, if each piece can be inverted."""
    if is_open(rising):
        return None
    outside = facts.current().without(limits.axis.variable)
    with suppress(UnsolvedError, UnknownOrderError, PoleError, NotRealError), facts.under(outside):
        ends = [limits.lo, *_cuts(rising, limits), limits.hi]
        return _first(rising, [Limits(limits.axis, *pair) for pair in pairwise(ends)])
    return None


def _order(first: Expr, second: Expr) -> int:
    if not facts.has_one_sign(first - second):
        raise UnsolvedError
    return 1 if facts.is_nonnegative(first - second) else -1


def _cuts(function: Expr, limits: Limits) -> list[Expr]:
    """The kinks inside the range, in order."""
    (v, _), lo, hi = limits
    lines = [polynomial.linear(test.expr, v) for kink in kinks(function, v) for test in tests(kink)]
    cuts = dict.fromkeys(-intercept / slope for intercept, slope in filter(None, lines))
    if len(cuts) > MOST_CUTS:
        raise UnsolvedError
    inner = (cut for cut in cuts if (lo is None or _order(lo, cut) < 0) and (hi is None or _order(cut, hi) < 0))
    return sorted(inner, key=cmp_to_key(_order))


def _first(rising: Expr, stretches: list[Limits]) -> Expr:
    (axis, lo, hi), *later = stretches
    with facts.assuming(*axis.within(lo, hi)):
        if not is_smooth(piece := refine(rising), axis.variable):
            raise UnsolvedError
        start, end = (limit(piece, axis.variable, place) for place in (Place(lo, 1), Place(hi, -1)))
    start, end = start or -ONE, end or ONE  # of an infinite limit only the sign matters
    if lo is None and not facts.is_negative(start):
        raise UnsolvedError
    if hi is None and not facts.is_positive(end):
        raise UnsolvedError
    if lo is not None and facts.is_nonnegative(start):
        return lo
    with facts.assuming(positive(-start)):
        if hi is not None and (start is end or facts.is_negative(end)):
            found = _first(rising, later) if later else hi
        else:
            with facts.assuming(nonnegative(end)):
                found = _only_zero(piece, stretches[0])
            if hi is not None and not facts.is_nonnegative(end):
                with facts.assuming(positive(-end)):
                    beyond = _first(rising, later) if later else hi
                found = when(nonnegative(end), found, beyond)
    return found if lo is None else when(nonnegative(start), lo, found)


def _only_zero(piece: Expr, limits: Limits) -> Expr:
    """The zero of a function that changes its sign in a range: the one root that is not shown to lie outside."""
    (v, _), lo, hi = limits
    with facts.assuming(*limits.axis.within(lo, hi)):
        solutions = solve(piece, v)
    roots = [
        value
        for value, _ in solutions
        if not (lo and facts.is_nonnegative(lo - value)) and not (hi and facts.is_positive(value - hi))
    ]
    if len(roots) != 1:
        raise UnsolvedError
    return roots[0]
