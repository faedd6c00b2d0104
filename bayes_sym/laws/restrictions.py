"""A law under the user's facts about its own variables, or about entries of its vectors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import for_every, items_in, mentions, shown_index
from bayes_sym.algebra.piecewise import conjuncts, indicator
from bayes_sym.algebra.sample_facts import on_extremes
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistics import KINDS
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law, Mass, live
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part, loosened, without_edges
from bayes_sym.results import inputs
from bayes_sym.results.filling import name_of
from bayes_sym.results.setting import closure


def of_item(function: Any, entries: Mapping[sp.Expr, sp.Expr]) -> Any:
    """An expression with the entries x[i] for a sample's variables x, which also name the vectors in x[1] and Σx[i]."""
    if not isinstance(function, sp.Basic):
        return function
    return function.xreplace({**entries, **{each: each for each in function.atoms(sp.Indexed, *KINDS)}})


def cut_at_entries(law: Law, assume: Any) -> tuple[Law, list[Any]]:
    """The law where the facts about single entries hold, and the other facts. One about m[i] is about every item."""
    kept, cuts = [], []
    for fact in inputs.listed_facts(assume):
        if not law.vectors or fact is True:
            kept += [*_on_edges(fact, law), fact]  # in this order, or the edges would pass for known
            continue
        index = symbol(shown_index(law.vectors[0], law.parts[0].constraints))
        with facts.under(law.stated):
            condition = inputs.event(of_item(fact, getattr(law, "entries", {})), "a fact")
            if not mentions(condition.expr, law.vectors) or not condition.expr.free.isdisjoint(law.vectors):
                kept += [*without_edges(conjuncts(condition), law.parts), fact]
            elif items_in(condition.expr, index):
                every = Condition(for_every(condition.expr, index), condition.signs)
                kept += [*without_edges(conjuncts(every), law.parts), every]
            else:
                cuts += conjuncts(condition)
    if any(cut.signs == NIL for cut in cuts) and not all(axis.discrete for axis in law.parts[0].axes):
        raise ModelError("an equation between entries has no probability: write the law with fewer parameters")
    if not cuts:
        return law, kept
    with facts.under(law.stated):
        parts = tuple(part.scaled(indicator(cuts)) for part in law.parts)
    return _of_parts(law, parts, law.stated), kept


def _on_edges(fact: Any, law: Law) -> list[Condition]:
    """The edges that a fact about a law of scalars leaves out."""
    if not (isinstance(fact, Condition) or mentions_any(fact, law.variables)):
        return []
    with facts.under(law.stated):
        return without_edges(conjuncts(inputs.event(fact, "a fact")), law.parts)


def mentions_any(given: Any, symbols: Iterable[Symbol]) -> bool:
    """Whether something that the user wrote has one of these symbols, or an entry of one of these vectors."""
    names = {name_of(symbol.source) for symbol in symbols}
    return any(name_of(each) in names for each in getattr(given, "free_symbols", ()))


def restricted_prior(prior: Law, assume: Any, model: Law | None = None) -> tuple[Law, list[Any]]:
    """The prior where the model is defined and the facts hold that are not about its data; and the facts to state."""
    prior, kept = cut_at_entries(prior, assume)
    data = model.variables if model else ()
    known = inputs.with_assumptions(_within_ranges(prior, model) if model else prior.stated, kept)
    with facts.under(prior.given):
        cuts = [c for c in about(known, prior.variables) if not facts.decide(c) and not mentions(c.expr, data)]
    if not cuts:
        return prior, kept
    with facts.under(stated := known.without(*prior.variables, *data)):
        return _of_parts(prior, [part.times(ONE, loosened(cuts, part)) for part in prior.parts], stated), kept


def _within_ranges(prior: Law, model: Law) -> Facts:
    """The prior's facts, with the bounds on the model's parameters that it may pass, and what those are stated in."""
    setting = prior.stated.merged(model.stated.without(*prior.variables, *model.variables))
    with facts.under(prior.given.merged(setting)):
        bounds = (c for c in about(model.stated, prior.variables) if not mentions(c.expr, model.variables))
        passed = [c for c in bounds if not facts.decide(closure(c))]
        if not prior.vectors:
            passed = list(on_extremes(passed, model.given.conditions))
    return setting.given(*passed) if passed else prior.stated


def _of_parts(law: Law, parts: Sequence[Part], stated: Facts) -> Law:
    """What is left of a law. It is normalised afresh if it is proper, and is otherwise as it was written."""
    with facts.under(stated):
        left = live([part.scaled(law.scale) for part in parts], "the facts leave the law no mass")
    return Law(law.variables, left, stated, Mass.RAW, observed=law.observed)
