"""Facts about entries of a law's own vectors, which restrict it as facts about scalar variables do."""

from __future__ import annotations

from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import for_every, items_in, mentions, shown_index
from bayes_sym.algebra.piecewise import conjuncts, indicator
from bayes_sym.algebra.signs import NIL
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.results import inputs


def cut_at_entries(law: Law, assume: Any) -> tuple[Law, list[Any]]:
    """The law where the facts about single entries hold, and the other facts. One about m[i] is about every item."""
    kept, cuts = [], []
    for fact in inputs.listed_facts(assume):
        if not law.vectors or fact is True:
            kept.append(fact)
            continue
        index = symbol(shown_index(law.vectors[0], law.parts[0].constraints))
        with facts.under(law.stated):
            condition = inputs.event(fact, "a fact")
            if not mentions(condition.expr, law.vectors) or not condition.expr.free.isdisjoint(law.vectors):
                kept.append(fact)
            elif items_in(condition.expr, index):
                kept.append(Condition(for_every(condition.expr, index), condition.signs))
            else:
                cuts += conjuncts(condition)
    if any(cut.signs == NIL for cut in cuts) and not all(axis.discrete for axis in law.parts[0].axes):
        raise ModelError("an equation between entries has no probability: write the law with fewer parameters")
    if not cuts:
        return law, kept
    with facts.under(law.stated):
        parts = tuple(part.scaled(indicator(cuts)) for part in law.parts)
    return Law(law.variables, parts, law.stated, Mass.RAW, observed=law.observed), kept
