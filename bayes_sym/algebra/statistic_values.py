"""What becomes of entries and statistics when a size, an index or a vector gets a value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from bayes_sym.algebra import facts
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import (
    Expr,
    Symbol,
    symbol,
)
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Says,
    Span,
    at_index,
    entry_of,
    markers_in,
    mentions,
    tags,
)
from bayes_sym.algebra.statistics import ORDERED, Statistic, replacements
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy


def completed(values: Mapping[Symbol, Expr], symbols: Iterable[Symbol]) -> dict[Symbol, Expr]:
    """Values, with what they and the facts' data mean for the entries and statistics among some symbols."""
    symbols, indices = list(symbols), {s.source: to_sympy(v) for s, v in values.items() if s.source.is_symbol}
    markers = [call.args[0].base for call in tags(facts.current().conditions, Says.DATA)]

    def entry(each: Symbol) -> Expr:
        moved = symbol(each.source.base[tuple(k.xreplace(indices) for k in each.source.indices)])
        places = ((m, m.position_of(moved)) for m in (*markers, *values) if isinstance(m, Generic))
        return next((at_index(values.get(m, m.expr), place) for m, place in places if place is not None), moved.expr)

    def again(each: Statistic) -> Expr | None:
        span = Span(*(substitute(end, values) for end in each.span))
        numbers = {s: values[s] for s in each.params if each.kind is ORDERED and s in values and not values[s].free}
        if formulas := {
            entry_of(m, ITEM.expr): at_index(values[m], ITEM.expr) for m in markers_in(each.free) if m in values
        }:
            return None if each in values else each.again(span, formulas | numbers)
        return (
            each.again(span, numbers)
            if each not in values and (span != each.span or not each.free.isdisjoint(markers))
            else None
        )

    entries = {s: entry(s) for s in symbols if s.source.is_Indexed and not isinstance(s, Compound) and s not in values}
    found = {**replacements(symbols, again), **{s: value for s, value in entries.items() if value is not s.expr}}
    return {**found, **{s: substitute(value, found) for s, value in values.items()}}


def written_out(expr: Expr, entries: Sequence[Symbol]) -> Expr:
    """The expression with each statistic of known size that covers one of some entries written in its items."""

    def in_items(each: Statistic) -> Expr | None:
        size = each.span.size.integer
        if size is None or not mentions(each.expr, entries):
            return None
        return each.joined([each.at(each.span.lo + k) for k in range(size)])

    return substitute(expr, replacements(expr.free, in_items))
