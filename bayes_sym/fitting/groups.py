"""Maximising over a vector of parameters, one for each item of a plate, by maximising over one item."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    Generic,
    Says,
    Span,
    at_index,
    entry_of,
    facts_at_index,
    for_every,
    is_itemwise,
    shown_index,
    tag_of,
    tags,
)
from bayes_sym.algebra.powers import exp, log
from bayes_sym.algebra.sample_facts import for_all, relations
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistics import SUM, Statistic, flattened, statistics_in, summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.fitting.shares import BoundedShares
from bayes_sym.fitting.surfaces import coordinate
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at
from bayes_sym.summaries.heights import Subject


def by_groups(surface: Law, subject: Subject) -> tuple[dict[Symbol, Expr], Law, Facts]:
    """Definitions of the highest point, with each vector as its entry at any index; the steps' law; and the facts."""
    [part, *others], vectors = surface.parts, surface.vectors
    if others or part.points or tags(part.constraints, Says.ATOM):
        raise ModelError(f"a {subject.answer} over a vector needs one density for it, without atoms")
    scalars = tuple(axis for axis in part.axes if axis.variable not in vectors)
    index = symbol(shown_index(vectors[0], part.inside(surface.stated).conditions))
    surface = replace(surface, stated=_without_entries(surface.stated, part, vectors, index))
    whole = part.inside(surface.stated)
    entries: dict[Symbol, Symbol] = {vector: entry_of(vector, index.expr) for vector in vectors}
    outer = tuple(c for c in part.constraints if c.expr.free.isdisjoint(vectors))
    with facts.under(facts_at_index(whole, index.expr)):
        rest, term, span = _separated(part.weight, vectors, index)
        mine = [c for c in part.constraints if c not in outer and tag_of(c) is None]
        region = tuple(Condition(at_index(c.expr, index.expr), c.signs) for c in mine if is_itemwise(c))
    known = facts_at_index(Part(ONE, scalars, outer).inside(surface.stated), index.expr)
    axes = tuple(Axis(entries[axis.variable], axis.discrete) for axis in part.axes if axis not in scalars)
    item = Law(tuple(entries.values()), (Part(exp(term), axes, region),), known, Mass.AS_WRITTEN)
    if ties := [condition for condition in mine if not is_itemwise(condition)]:
        best: dict[Symbol, Expr] = {vectors[0]: _share(item, ties, index, span, subject)}
    else:
        best = {vector: coordinate(item, entry, subject) for vector, entry in entries.items()}
    line = Line("item", f"Each item has its own factor of the {subject.noun}", exp(term), None, item.given)
    surface = replace(surface, preface=(*surface.preface, line))
    if not scalars:
        return best, surface, known
    outcome = derive(list(best.values()), known)
    if outcome.conditions or any(map(is_open, outcome.values)):
        raise ModelError(f"the {subject.answer} over {vectors[0].name} has no plain formula: fix the other parameters")
    with facts.under(outcome.known):
        weight = rest * exp(
            summed(substitute(term, dict(zip(entries.values(), outcome.values, strict=True))), index, span)
        )
        weight = weight.split(*(axis.variable for axis in scalars))[1]  # the rest may hold 0 log 0
        stated = surface.stated.given(*relations(weight.free))
    profile = Law(tuple(axis.variable for axis in scalars), (Part(weight, scalars, outer),), stated, Mass.AS_WRITTEN)
    found = {variable: coordinate(profile, variable, subject) for variable in profile.variables}
    with facts.under(known := facts_at_index(stated, index.expr)):
        found |= {vector: substitute(value, found) for vector, value in zip(vectors, outcome.values, strict=True)}
    return found, replace(surface, preface=(*surface.preface, *outcome.lines)), known


def _without_entries(known: Facts, part: Part, vectors: Sequence[Generic], index: Symbol) -> Facts:
    """The facts without those about the entry at any index, since the range of the whole vector has them."""
    symbols = part.free.union(*(condition.expr.free for condition in known.conditions))
    places = {s: place for s in symbols for vector in vectors if (place := vector.position_of(s)) is not None}
    if single := sorted(str(s.source) for s, place in places.items() if place is not index.expr):
        raise ModelError(f"a fact or a weight on {single[0]} alone needs scalar parameters, not a plate")
    return known.without(*places)


def _separated(weight: Expr, vectors: Sequence[Symbol], index: Symbol) -> tuple[Expr, Expr, Span]:
    """A weight as a factor without the vectors, and the exponential of a sum over a span: its term, and the span."""
    rest, moving = weight.split(*vectors)
    logarithm, terms, spans = flattened(log(moving)), [], set[Span]()
    for whole in (each for each in statistics_in(logarithm.free) if not each.free.isdisjoint(vectors)):
        line = polynomial.linear(logarithm, whole)
        if line is None or whole.kind is not SUM or not line[1].free.isdisjoint(vectors):
            break
        logarithm = line[0]
        terms.append(line[1] * whole.at(index.expr))
        spans.add(whole.span)
    if len(spans) != 1 or not logarithm.free.isdisjoint(vectors):
        raise ModelError("the parameters of different items are tied together, so they cannot be fitted one by one")
    return rest * exp(logarithm), add(terms), spans.pop()


def _share(item: Law, ties: list[Condition], index: Symbol, span: Span, subject: Subject) -> Expr:
    """On a simplex, by Gibbs' inequality, each share of a product of powers is in proportion to its power."""
    [part], share = item.parts, item.variables[0]
    kernel = part.weight.split(share)[1]
    totals = [whole for whole in ties[0].expr.free if isinstance(whole, Statistic)]
    is_simplex = len(ties) == len(totals) == len(item.variables) == 1 and ties[0].signs == NIL
    if not is_simplex or totals[0].at(index.expr) is not share.expr or kernel.factors.keys() != {share}:
        raise ModelError("the parameters of different items are tied together, so they cannot be fitted one by one")
    intercept, slope = polynomial.linear(ties[0].expr, totals[0]) or (-ONE, ONE)
    with facts.under(item.stated):
        [(_, lo, hi)], others = project(part.axes, part.constraints)
        if any(share in c.expr.free for c in others) or lo is None or not facts.is_nonnegative(lo):
            raise ModelError("a fact about every share must be a lower or an upper bound: or write them as scalars")
        power, whole = kernel.factors[share], -intercept / slope
        total = summed(power, index, span)
        found = _Share(whole * power / total, facts.positive(total), facts.nonnegative(power), subject)
        if not facts.decide(found.each):
            found = replace(found, each=for_all(Condition(for_every(power, index), found.each.signs), span))
        free = found.formula.free | found.each.expr.free
        if lo is not ZERO or (hi is not None and not facts.is_nonnegative(hi - whole)):
            found = replace(found, bounded=BoundedShares.of(power, lo, hi or whole, whole, index, span))
            free |= found.bounded.free if found.bounded else set()
    return deferred(found, free)


@dataclass(frozen=True)
class _Share:
    """A formula that is the maximum where the powers have a positive `total`, and `each` is at least 0."""

    formula: Expr
    total: Condition
    each: Condition
    subject: Subject
    bounded: BoundedShares | None = None

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        return substitute(self.formula, values)

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        needs = [at(condition, values) for condition in (self.each, self.total)]
        if any(facts.decide(need) is False for need in needs):
            raise self.subject.missing("is unbounded or level on a face of the simplex", single=True)
        trace.require(*needs)
        if self.bounded and (share := self.bounded.at(values, self.subject)) is not None:
            return share
        trace.note(
            "mode", "By Gibbs' inequality, shares of a fixed sum are best in proportion to their powers", None, None
        )
        return self.definition(values)
