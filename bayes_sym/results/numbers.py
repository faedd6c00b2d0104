"""A result at numbers: from its formula where that holds, and otherwise from its definition."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, PoleError, Symbol
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import of_number
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, NotAttainedError, NumericalError, TieError
from bayes_sym.results.setting import Values, at, facts_at, powers_a_negative

if TYPE_CHECKING:
    from bayes_sym.results.result import Result


def number_at(result: Result, values: Values, digits: int) -> Any:
    """The number. A computation may say, by `unreached`, what it means that its search finds no one point."""
    try:
        return _number_at(result, values, digits)
    except (TieError, NotAttainedError) as error:
        computation = getattr(getattr(result.definitions[0].base, "head", None), "computation", None)
        if unreached := getattr(computation, "unreached", None):
            raise unreached(error) from None
        raise


def _number_at(result: Result, values: Values, digits: int) -> Any:
    if statistics_in(values):
        return result.with_values(values).number_at({}, digits)
    given, on_boundary = facts_at(result.given, values, result.observed)
    outcome = vars(result).get("outcome") or result.first_outcome
    with facts.under(given):
        holds = all(facts.decide(at(condition, values)) for condition in outcome.conditions)
        holds = holds and not powers_a_negative(outcome.values, values)
    if holds and not on_boundary and not any(map(is_open, outcome.values)):
        with suppress(NumericalError):
            return _unless_cancelled(result, outcome, values, digits)
    there = result.afresh(values) if values else result
    outcome = there.first_outcome
    if outcome.gave_up and any(map(_has_a_plate, outcome.values)):  # which no quadrature could take over
        outcome = there.outcome
    if outcome.conditions:
        needs = (condition.expr for condition in outcome.conditions)
        _need_values(frozenset[Symbol]().union(*(expr.free for expr in (*outcome.values, *needs))))
        if not all(_holds_numerically(outcome, condition) for condition in outcome.conditions):
            raise NumericalError(f"the condition {there.conditions} could not be shown to hold")
    try:
        return _unless_cancelled(result, outcome, {}, digits)
    except NumericalError:
        if any(map(is_open, outcome.values)):
            if "outcome" in vars(result) or any(map(is_open, result.outcome.values)):
                raise
            return result.number_at(values, digits)  # the full search has found a formula
    return _numbers(result, derive(there.definitions, there.given, use_rules=False), {}, digits)


def _has_a_plate(value: Expr) -> bool:
    return any(markers_in(call.head.bound) for call in polynomial.binders_in(value))


def _holds_numerically(outcome: Outcome, condition: facts.Condition) -> bool:
    """A condition on constants that the algebra cannot decide, because an integral is left in it."""
    from bayes_sym import numerics

    with facts.under(outcome.known):
        value = numerics.evaluate(to_sympy(condition.expr), 3)
    return bool(value and of_number(value) & condition.signs)


def _unless_cancelled(result: Result, outcome: Outcome, values: Values, digits: int) -> Any:
    """The numbers. A closed form can cancel over any number of digits, so its 0 counts only if it is exact."""
    found = _numbers(result, outcome, values, digits)
    for entry, value in zip([found] if result.shape is None else found, outcome.values, strict=True):
        if entry is sp.S.Zero and value.factors and not is_open(value) and not result.has_matrices:
            with facts.under(facts.NO_FACTS), suppress(PoleError, NotRealError):
                if substitute(value, values).factors:
                    raise NumericalError("the formula's terms cancel")
    return found


def _numbers(result: Result, outcome: Outcome, values: Values, digits: int) -> Any:
    from bayes_sym import numerics

    _need_values(frozenset[Symbol]().union(*(value.free for value in outcome.values)) - values.keys())
    if any(symbol.source.is_Matrix for symbol in values):
        from bayes_sym.vectors.values import without_matrices

        outcome, values = without_matrices(outcome, values)
    exact = {symbol.source: to_sympy(value) for symbol, value in values.items()}
    with facts.under(outcome.known):
        formulas = [to_sympy(value) for value in outcome.values]
    return result.shaped([f if f in (sp.oo, -sp.oo) else numerics.evaluate(f, digits, exact) for f in formulas])


def _need_values(missing: frozenset[Symbol]) -> None:
    if missing:
        names = ", ".join(
            sorted({getattr(s, "name", None) or str(s.source) for s in missing.difference(statistics_in(missing))})
        )
        raise ModelError(f"a number needs values for {names}: pass them in subs")
