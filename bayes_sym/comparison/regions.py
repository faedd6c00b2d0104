"""Where a formula is positive, solved for a parameter."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol, monomial, product
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.comparison.inequalities import FAILURES, MOST_PIECES, is_shown, is_unwieldy, signs_of
from bayes_sym.comparison.ranges import beyond, scalars_in, span
from bayes_sym.engine.regions import Axis, Limits, between
from bayes_sym.engine.totals import is_open


def where_positive(expr: Expr, parameters: Sequence[Symbol]) -> Any:
    """A SymPy Boolean that holds, under the current facts, exactly where the formula is positive."""
    pieces = [] if is_open(expr) or is_unwieldy(expr) else smooth_pieces(expr)
    if not 0 < len(pieces) <= MOST_PIECES:
        return sp.Gt(textbook(expr), 0, evaluate=False)
    if (settled := _settled(expr)) is not None:
        return settled
    given, regions = facts.current(), []
    for known, piece in pieces:
        with facts.under(known):
            inside = _on_piece(piece, parameters)
        regions.append(sp.And(statement(beyond(known, given)), inside))
    return _joined(regions)


def _joined(regions: list[Any]) -> Any:
    """The union, with intervals of one symbol that touch made one."""
    variables = sp.Tuple(*regions).free_symbols
    intervals = [r for r in regions if r.free_symbols and all(_is_bound(each) for each in r.atoms(sp.Rel))]
    if len(variables) != 1 or len(intervals) < 2:
        return sp.Or(*regions)
    [variable] = variables
    union = sp.Union(*(region.as_set() for region in intervals)).as_relational(variable)
    finite = union.xreplace({each: sp.true for each in union.atoms(sp.Rel) if each.has(sp.oo, -sp.oo)})
    return sp.Or(finite, *(region for region in regions if region not in intervals))


def _is_bound(relation: Any) -> bool:
    return bool(relation.lhs.is_Symbol and relation.rhs.is_number)


def _settled(expr: Expr) -> Any:
    signs = signs_of(expr, strict=True)
    return sp.true if signs == POSITIVE else None if signs & POSITIVE else sp.false


def _on_piece(expr: Expr, parameters: Sequence[Symbol]) -> Any:
    if (settled := _settled(expr)) is not None:
        return settled
    factors = [monomial(1, {base: power}) for base, power in expr.factors.items()]
    signs = {factor: signs_of(factor) for factor in factors}
    flips = sum(found == NEGATIVE for found in signs.values()) + (expr.coefficient < 0)
    core = product(factor for factor in factors if signs[factor] not in (POSITIVE, NEGATIVE)) * (-1) ** flips
    for variable in [s for s in scalars_in(core) if not s.free.isdisjoint(parameters)] or scalars_in(core):
        limits = span(variable)._replace(axis=Axis(variable))
        for tried in (limits, Limits(limits.axis, None, None)):
            with suppress(*FAILURES):
                return _intervals(core, tried)
    forms = (statement([facts.positive(core)]), sp.Gt(textbook(expr), 0, evaluate=False))
    return min(forms, key=lambda form: len(str(form)))


def _intervals(expr: Expr, limits: Limits) -> Any:
    """The stretches between roots on which a smooth function is positive."""
    axis, lo, hi = limits
    variable, outside = axis.variable, facts.current().without(axis.variable)
    with facts.under(outside.given(*axis.within(lo, hi))):
        if not is_smooth(expr, variable):
            raise UnsolvedError
    with facts.under(outside):
        roots = []
        for value, needs in solve(expr, variable):
            gaps = [signs_of((value - end) * side) for end, side in ((lo, 1), (hi, -1)) if end is not None]
            is_general = is_smooth(value, *value.free) and all(map(is_shown, needs))
            if not is_general or any(gap not in (POSITIVE, NEGATIVE, NIL) for gap in gaps):
                raise UnsolvedError
            roots += [value] if NEGATIVE not in gaps else []
        stretches = list(pairwise([lo, *sorted(set(roots) - {lo, hi}, key=cmp_to_key(_order)), hi]))
        above = [_order(substitute(expr, {variable: between(Limits(axis, *s))}), None) > 0 for s in stretches]
    closed = [end for end in (lo, hi) if end and not facts.decide(facts.nonzero(variable.expr - end))]
    cuts = [[None if end in (lo, hi) and not (end in roots and end in closed) else end for end in s] for s in stretches]
    if above == [True, False, True] and cuts[0][0] is None and cuts[2][1] is None:
        return _within(variable, cuts[1][0], cuts[1][1], outside=True)
    return sp.Or(*(_within(variable, cut[0], cut[1]) for cut, wanted in zip(cuts, above, strict=True) if wanted))


def _order(first: Expr, second: Expr | None) -> int:
    signs = signs_of(first - second if second else first)
    if signs not in (POSITIVE, NEGATIVE):
        raise UnsolvedError
    return 1 if signs == POSITIVE else -1


def _within(variable: Symbol, lo: Expr | None, hi: Expr | None, outside: bool = False) -> Any:
    """That a variable is between two ends, or outside them. Ends with a rational centre make one inequality."""
    value, (less, greater) = variable.source, (sp.Gt, sp.Lt) if outside else (sp.Lt, sp.Gt)
    if lo and hi and (lo.number is None or lo is -hi) and len((centre := (lo + hi) / 2).key) < len(lo.key) + 2:
        distance = sp.Abs(sp.Add(value, -textbook(centre)), evaluate=False)
        return less(distance, textbook((hi - lo) / 2), evaluate=False)
    sides = [kind(value, textbook(end), evaluate=False) for kind, end in ((greater, lo), (less, hi)) if end]
    return sp.Or(*sides) if outside else sp.And(*sides)
