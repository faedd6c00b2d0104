"""What holds of statistics because it holds of every item."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Says,
    Span,
    at_any_item,
    at_index,
    facts_at_index,
    is_itemwise,
    items_in,
    markers_in,
    tags,
)
from bayes_sym.algebra.matrices import determinant
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.products import separated
from bayes_sym.algebra.ranges import alternatives
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONZERO
from bayes_sym.algebra.statistics import (
    GREATEST,
    LEAST,
    MOST_FEATURES,
    ORDERED,
    PRODUCT,
    SUM,
    Statistic,
    aggregate,
    square_root,
    statistic,
    statistics_in,
    summed,
)


def for_all(condition: Condition, span: Span) -> Condition:
    """A condition on every item, as one on an extreme: x_i < t is max x_i < t."""
    with at_any_item(ITEM, span):
        term, signs = at_index(condition.expr, ITEM.expr), condition.signs
        if signs in (NIL, NONZERO):
            return facts.zero(summed(when(Condition(term, signs), ZERO, ONE), ITEM, span))
        terms = separated(term, items_in(term, ITEM))
        if len(terms) == 2 and ONE not in terms:  # x_i < t z_i is x_i/z_i < t
            term /= next((key for key, factor in terms.items() if factor.free and facts.is_positive(key)), ONE)
        return Condition(aggregate(GREATEST if signs & NEGATIVE else LEAST, term, ITEM, span), signs)


def on_extremes(conditions: Iterable[Condition], extents: Sequence[Condition]) -> Iterator[Condition]:
    """The conditions, with `for_all` applied to those on every item. The tags among `extents` give the spans."""
    for condition in conditions:
        own = [tag for marker in markers_in(condition.expr.free) for tag in tags(extents, Says.EXTENT, marker)]
        spans = own or tags(extents, Says.EXTENT)
        yield for_all(condition, Span(*spans[0].args[1:])) if spans and is_itemwise(condition) else condition


def facts_at_entries(known: Facts, exprs: Iterable[Expr]) -> Facts:
    """The facts, with what those about every item say of the entries that stand in some expressions."""
    stated = (each for condition in known.conditions for each in condition.expr.free if isinstance(each, Generic))
    if markers := markers_in(stated):
        found = (marker.position_of(each) for expr in exprs for each in expr.free for marker in markers)
        places = sorted(set(filter(None, found)), key=lambda index: index.key)
        for place in places:
            known = facts_at_index(known, place)
        groups = [*([place] for place in places), [place for place in places if not place.free]]
        with facts.under(known):
            known = known.given(*(c for marker in markers for group in groups for c in _below_total(marker, group)))
    return known


def _below_total(marker: Generic, places: list[Expr]) -> Iterator[Condition]:
    """Some positive entries add up to less than all of them."""
    signs = facts.sign(marker.expr)
    for call in tags(facts.current().conditions, Says.EXTENT, marker)[:1] if places and not signs & NEGATIVE else ():
        span = Span(*call.args[1:])
        if all(k.base or (facts.is_nonnegative(k - span.lo) and facts.is_nonnegative(span.hi - k)) for k in places):
            rest = summed(marker.at(ITEM.expr), ITEM, span) - add(map(marker.at, places))
            if rest.free:
                yield Condition(rest, signs if facts.is_positive(span.size - len(places)) else signs | NIL)


def relations(symbols: Iterable[Symbol]) -> list[Condition]:
    """The signs of the statistics under the current facts, and the inequalities between them."""
    known, present = facts.current(), statistics_in(symbols)
    found = [Condition(s.value, signs) for s in present if (signs := s.sign(known)) not in (ANY, s.signs)]
    found += [facts.nonnegative(s.span.size - s.value) for s in present if s.kind is SUM and _is_count(s.body)]
    present = [s for s in present if not s.params and s.kind not in (PRODUCT, ORDERED)]
    for span in dict.fromkeys(s.span for s in present):
        same = [s for s in present if s.span == span]
        found += (*_summed_facts(same, span), *_between_extremes(same, span), *_gram_minors(same, span))
    return [condition for condition in dict.fromkeys(found) if condition.expr.free]


def _is_count(body: Expr) -> bool:
    return all(isinstance(base, Call) and set(alternatives(base)) == {ZERO, ONE} for base in body.factors)


def _summed_facts(present: list[Statistic], span: Span) -> Iterator[Condition]:
    markers = {marker for each in present for marker in markers_in(each.free)}
    stated = [c for c in facts.current().conditions if is_itemwise(c) and c.signs != NONZERO]
    for condition in stated:
        if markers.issuperset(markers_in(condition.expr.free)):
            with facts.under(facts_at_index(facts.current(), ITEM.expr)):
                term = at_index(condition.expr, ITEM.expr)
                wholes = [aggregate(kind, term, ITEM, span) for kind in dict.fromkeys(s.kind for s in present)]
            yield from (Condition(w, condition.signs) for w in wholes if set(statistics_in(w.free)) <= set(present))


def _between_extremes(present: list[Statistic], span: Span) -> Iterator[Condition]:
    order = {LEAST: 0, SUM: 1, GREATEST: 2}
    for pair in combinations(sorted(present, key=lambda s: order[s.kind]), 2):
        if pair[0].body is pair[1].body:
            low, high = (s.expr / span.size if s.kind is SUM else s.expr for s in pair)
            yield facts.nonnegative((high - low) * span.size)


def _gram_minors(present: list[Statistic], span: Span) -> Iterator[Condition]:
    """Cauchy and Schwarz: the matrix of the sums of products is positive semidefinite."""
    sums = {s.body for s in present if s.kind is SUM} | {ONE}
    features = [ONE, *(root for s in present if s.kind is SUM and (root := square_root(s.body)))][:MOST_FEATURES]
    for count in range(2, len(features) + 1):
        for chosen in combinations(features, count):
            if all(f * g in sums for f, g in combinations(chosen, 2)):
                rows = [[_sum_of(f * g, span) for g in chosen] for f in chosen]
                yield facts.nonnegative(determinant(rows))


def _sum_of(body: Expr, span: Span) -> Expr:
    return span.size if body is ONE else statistic(SUM, body, span).expr
