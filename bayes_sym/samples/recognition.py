"""The family of a law of vectors: that of each item, or a family on a simplex."""

from __future__ import annotations

from typing import cast

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import factorial
from bayes_sym.algebra.indexed import ITEM, Says, Span, entry_of, facts_at_index, items_in, reindexed, shown_index, tags
from bayes_sym.algebra.statistics import flattened, summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.plates.closing import Pin
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.plates.regions import items_of, vectors_like
from bayes_sym.engine.trace import NoRuleError
from bayes_sym.laws.families.simplex import DIRICHLET, MULTINOMIAL
from bayes_sym.laws.family import Member
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part


def recognise(law: Law, kernel: Expr) -> Member | None:
    [part, *others] = law.parts
    if others or vectors_like(law.vectors[0], part.axes, part.constraints) != part.axes:
        return None
    if any(marker.position_of(s) is not None for marker in law.vectors for s in law.outcome.values[0].free):
        return None  # one item has a factor of its own
    try:
        items, ties = items_of(part.axes, part.constraints)
        items, rest = items.absorbing(flattened(kernel))
    except NoRuleError:
        return None
    if items.atoms or not rest.free.isdisjoint(law.variables):
        return None
    index = symbol(shown_index(law.vectors[0], part.constraints)).expr
    known = facts_at_index(facts.current().without(*law.variables), index)
    axes = tuple(axis._replace(variable=entry_of(axis.variable, index)) for axis in part.axes)
    with facts.under(known.with_axes(axes)):
        region = tuple(Condition(reindexed(c.expr, ITEM, index), c.signs) for c in items.region)
        facts.learn(*region)
        item = Part(reindexed(items.kernel, ITEM, index).split(*(a.variable for a in axes))[1], axes, region)
        if ties is not ONE:
            return _listed(_on_simplex(items, item, ties, index), index, items.span)
    scalar = Law(tuple(axis.variable for axis in axes), (item,), known, mass=law.mass.AS_WRITTEN)
    return _listed(scalar.recognised, index, items.span)


def _listed(member: Member | None, index: Expr, span: Span) -> Member | None:
    """Parameters that differ between items, as lists, once the items have data."""
    if member is None or not tags(facts.current().conditions, Says.DATA) or span.size.integer is None:
        return member
    running = cast(Symbol, index.base)
    places = [span.lo + k for k in range(span.size.integer)]
    values = (tuple(reindexed(v, running, k) for k in places) if items_in(v, running) else v for v in member.values)
    return Member(member.family, tuple(values))


def _on_simplex(items: Items, item: Part, ties: Expr, index: Expr) -> Member | None:
    [(entry, discrete), *others] = item.axes
    if others or not isinstance(getattr(ties.base, "head", None), Pin):
        return None
    if any(c.expr is not entry.expr for c in item.constraints):
        return None
    with facts.under(facts.NO_FACTS):
        whole = summed(entry.expr, index.base, items.span) - ties.base.args[0]  # type: ignore[arg-type,union-attr]
    if not discrete:
        power = item.weight.factors.get(entry, ONE - 1)
        return Member(DIRICHLET, (power + 1,)) if whole is ONE and item.weight is entry.expr**power else None
    odds = substitute(powers := item.weight * factorial(entry.expr), {entry: 1})
    if powers is not odds**entry.expr or not whole.free.isdisjoint(items.markers):
        return None
    return Member(MULTINOMIAL, (whole, odds / summed(odds, index.base, items.span)))  # type: ignore[arg-type]
