"""Where the primitive meets a vector: its items go innermost, and any entry that is named comes out."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Span,
    at_any_item,
    mentions,
    span_of,
)
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.statistics import SUM, Statistic, replacements, summed
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.plates.entries import with_entries
from bayes_sym.engine.plates.regions import (
    MOST_WRITTEN_OUT,
    Region,
    lags_in,
    named_items,
    symbols_of,
    vectors_like,
    with_values,
)
from bayes_sym.engine.plates.whole import unreduced
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.errors import ModelError


def plate_total(body: Expr, axes: Sequence[Axis], constraints: Sequence[Condition], signed: bool) -> Expr:
    last = next(axis.variable for axis in reversed(axes) if isinstance(axis.variable, Generic))
    vectors, span = vectors_like(last, axes, constraints), span_of(last, constraints)
    markers, others = [axis.variable for axis in vectors], [axis for axis in axes if axis not in vectors]
    region = Region(body, tuple(axes), tuple(constraints))
    if not (is_chain := bool(lags_in(region._replace(axes=vectors)))):
        region = _over_whole_span(region, vectors, span)
    has_entries = is_chain or next(named_items(region, vectors), None) is not None
    inner = tuple(
        c for c in region.constraints if (mentions(c.expr, markers) if has_entries else c.expr.free & set(markers))
    )
    whole = (with_entries if has_entries else unreduced)(Region(region.body, vectors, inner))
    return total(whole, others, (c for c in region.constraints if c not in inner), signed)


def _over_whole_span(region: Region, vectors: Sequence[Axis], span: Span) -> Region:
    """A sum over some of the items is a sum over all, of a term that is zero at the others."""

    def whole(each: Statistic) -> Expr | None:
        if each.span == span or each.free.isdisjoint(axis.variable for axis in vectors):
            return None
        if each.span.size.integer is not None and each.span.size.integer <= MOST_WRITTEN_OUT:
            return each.joined(each.at(each.span.lo + k) for k in range(each.span.size.integer))
        if each.kind is not SUM or not all(map(facts.is_nonnegative, (each.span.lo - span.lo, span.hi - each.span.hi))):
            raise ModelError(
                f"{each.source} must run over the sample, from {to_sympy(span.lo)} to {to_sympy(span.hi)}, "
                "or be a sum over what is known to be part of that"
            )
        with at_any_item(ITEM, span):
            return summed(each.at(ITEM.expr) * indicator(Axis(ITEM, discrete=True).within(*each.span)), ITEM, span)

    return with_values(region, replacements(symbols_of(region), whole))
