"""Putting values in for symbols, and checking them against what was given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, Call, Expr, PoleError, Sum, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import condition_of, is_statement, when
from bayes_sym.algebra.powers import NotRealError, value_of
from bayes_sym.algebra.signs import NIL, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.results.inputs import shown

Values = Mapping[Symbol, Expr]


def at(condition: Condition, values: Values) -> Condition:
    """The condition with values put in. Where it has no value, it fails."""
    try:
        return Condition(substitute(condition.expr, values), condition.signs)
    except (PoleError, NotRealError):
        return facts.positive(0)


def closure(condition: Condition) -> Condition:
    """The condition with its boundary. An inequation has none, and nor has a statement, whose 0 is false."""
    return (
        condition
        if condition.signs == NONZERO or is_statement(condition.expr)
        else Condition(condition.expr, condition.signs | NIL)
    )


def closure_at(condition: Condition, values: Values) -> Condition:
    """That values meet a condition or lie on its boundary. That of an "or" is the boundary of its tests."""
    if condition.signs == POSITIVE and is_statement(condition.expr):
        return at(facts.positive(_with_edges(condition.expr)), values)
    return closure(at(condition, values))


def _with_edges(statement: Expr) -> Expr:
    if not isinstance(choice := statement.base, Call):
        return statement
    test, (then, otherwise) = condition_of(choice), map(_with_edges, choice.args[1:])
    return when(facts.positive(when(closure(test), then)), ONE, when(closure(~test), otherwise))


def interior(condition: Condition) -> Condition:
    """The condition without its boundary. An equation stays."""
    return Condition(condition.expr, condition.signs & NONZERO or NIL)


def powers_a_negative(formulas: Iterable[Expr], values: Values) -> bool:
    """Whether values put a negative number under a power of them. A derivation takes such a base to be positive."""
    bases = (need for formula in formulas for need in _bases_under(formula, frozenset(values)))
    return any(facts.decide(at(closure(need), values)) is False for need in bases)


@lru_cache(CACHE_SIZE)
def _bases_under(formula: Expr, symbols: frozenset[Symbol]) -> tuple[Condition, ...]:
    found: list[Condition] = []
    for base, power in formula.factors.items():
        if base.free and not power.free.isdisjoint(symbols) and not all(each.integer for each in power.free):
            found.append(facts.positive(value_of(base)))
        if isinstance(base, Sum) and not base.free.isdisjoint(symbols):
            found += (need for term in base.terms for need in _bases_under(term, symbols))
    return tuple(dict.fromkeys(found))


def described(values: Values, symbols: Iterable[Symbol]) -> str:
    from bayes_sym.notation import text

    chosen = sorted((s for s in symbols if s in values and not getattr(s, "params", ())), key=lambda symbol: symbol.key)
    shown = {s: "[…]" if s.source.is_Matrix else text(textbook(values[s])) for s in chosen}
    return ", ".join(f"{text(symbol.source)} = {value}" for symbol, value in shown.items())


def facts_at(given: Facts, values: Values, observed: frozenset[Symbol]) -> tuple[Facts, bool]:
    """The facts once values are put in, and whether one of them lies on the boundary of its range.

    Values outside their ranges are impossible data if they are `observed`, and otherwise a mistake.
    """
    known, on_boundary = given.without(*values), False
    touched = [c for c in given.conditions if not c.expr.free.isdisjoint(values)]
    touched += [Condition(symbol.expr, symbol.signs) for symbol in values if not getattr(symbol, "params", ())]
    for condition in touched:
        with facts.under(known):
            there = at(condition, values)
            holds = facts.decide(there)
            if holds is False and facts.decide(closure_at(condition, values)) is False:
                stated = next(c for c in touched if c.expr is condition.expr and facts.decide(at(c, values)) is False)
                _refuse(condition.expr.free, values, observed, _stated(stated))
        on_boundary |= holds is False
        keeps_edge_out = condition.signs == NONZERO and there.expr.free  # a strict bound alone lets its edge in
        known = known.given(there) if holds is None or keeps_edge_out else known
    for symbol, value in values.items():
        if given.is_integer(symbol.expr) and value.number is not None and value.integer is None:
            _refuse(frozenset([symbol]), values, observed, "an integer")
    integers = (
        value.base for s, value in values.items() if given.is_integer(s.expr) and isinstance(value.base, Symbol)
    )
    return known.with_integers(integers), on_boundary


def _stated(condition: Condition) -> str:
    if isinstance(base := condition.expr.base, Symbol) and base.signs == condition.signs:
        return f"{base.source} {('<', '=', '<=', '>', '!=', '>=')[condition.signs - 1]} 0"
    return shown(condition)


def _refuse(symbols: frozenset[Symbol], values: Values, observed: frozenset[Symbol], needed: str) -> None:
    if symbols & observed & values.keys():
        raise ImpossibleError(f"the data are impossible: at {described(values, symbols)} the model needs {needed}")
    raise ModelError(f"{described(values, symbols)} is out of range: the question needs {needed}")
