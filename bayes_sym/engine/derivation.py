"""From definitions to an outcome: formulas by cases, their conditions, and the steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from bayes_sym.algebra import facts, gram, linear_facts, polynomial
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, DoubtfulPoleError, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import conjuncts, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sample_facts import facts_at_entries
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Values, by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.meaning import describe
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regimes import by_regime
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line, NoRuleError, Trace
from bayes_sym.engine.vanishing import unless_cancelled
from bayes_sym.errors import ModelError, UndefinedError

EFFORT = 30  # the dead ends that the search for one integral may meet
MOST_SPECIAL_CASES = 3


@dataclass(frozen=True)
class Outcome:
    """The values of some definitions, which hold under `conditions`. `known` are the facts with those."""

    values: tuple[Expr, ...]
    conditions: tuple[Condition, ...]
    lines: tuple[Line, ...]
    known: Facts
    gave_up: bool = False  # whether a search stopped while it still had moves to try


def derive(definitions: Sequence[Expr], given: Facts, use_rules: bool = True, effort: int = EFFORT) -> Outcome:
    """Work out definitions. It raises `UndefinedError` if one of them never exists."""
    given = facts_at_entries(given, definitions)
    return _derive(definitions, given, effort if use_rules else -1, special_cases=MOST_SPECIAL_CASES)


def _derive(definitions: Sequence[Expr], given: Facts, effort: int, special_cases: int) -> Outcome:
    with facts.under(given), trace.tracing(Trace(effort=effort)) as log:
        try:
            values = [by_regime(_worked_out(definition)) for definition in _by_equations(definitions, given)]
        except DivergentError as error:
            raise UndefinedError(f"the integral diverges: {describe(error)}") from None
        except DoubtfulPoleError as error:
            raise ModelError(f"at the edge of its range the formula holds {error}: put that value in the law") from None
        except (PoleError, NotRealError) as error:
            raise UndefinedError(f"the formula has no value there: {error}") from None
        known, conditions = facts.current(), log.requirements
        facts.restore(given.given(*conditions))
        if log.masses and not any(map(is_open, values)):
            conditions += unless_cancelled(log.masses, values)
        for proviso in dict.fromkeys([*log.provisos, *chain.from_iterable(map(_linear_denominators, values))]):
            fails = _is_singular(values, proviso)
            if not (fails or (proviso in log.provisos and _is_singular(log.premises, proviso))):
                continue
            special = _on_hyperplane(definitions, given, proviso, EFFORT if effort > 0 else effort, special_cases - 1)
            if special is None:
                # A denominator of one branch alone is no condition on the others.
                is_shared = proviso in log.provisos or any(proviso.base in value.factors for value in values)
                conditions += [facts.nonzero(proviso)] * is_shared
                continue
            conditions += [_where(proviso, condition) for condition in special.conditions]
            if fails:
                values = [when(facts.zero(proviso), *pair) for pair in zip(special.values, values, strict=True)]
    kept = _unless_of_all_data(simplified(conditions, given), given)
    if any(condition.expr is ZERO for condition in kept):  # the formula holds nowhere
        return Outcome(tuple(definitions), (), (), given, log.gave_up)
    return Outcome(tuple(values), kept, tuple(log.lines), known, log.gave_up)


def _by_equations(definitions: Sequence[Expr], given: Facts) -> Sequence[Expr]:
    """Use each given equation to be rid of a symbol, unless one of its symbols is absent already."""
    for equation, signs in given.conditions:
        present = frozenset[Symbol]().union(*(definition.free for definition in definitions))
        if signs == NIL and equation.free <= present and (found := linear_solution(equation)):
            definitions = [substitute(definition, dict([found])) for definition in definitions]
    return definitions


def _worked_out(definition: Expr) -> Expr:
    try:
        value = by_cases(lambda values: evaluate(substitute(definition, values)))
    except NoRuleError:
        return definition
    trace.relearn()
    return cancel_gammas(value)


@lru_cache(CACHE_SIZE)
def _linear_denominators(value: Expr) -> tuple[Expr, ...]:
    """Whatever the rules divided by on the way, a formula must not be left without a value where these vanish."""
    found: list[Expr] = []
    for base, power in value.factors.items():
        if power.coefficient < 0 and not power.free and base.free and linear_facts.form_of(base):
            found.append(base.expr)
        inner = polynomial.children(base) if base.delicate and not base.binds else ()
        found += (each for part in (power, *inner) if part.free for each in _linear_denominators(part))
    return tuple(dict.fromkeys(found))


def _where(proviso: Expr, condition: Condition) -> Condition:
    return facts.positive(when(facts.zero(proviso), when(condition, ONE), ONE))


def _is_singular(values: Iterable[Expr], proviso: Expr) -> bool:
    """Whether a formula fails where the proviso is zero. If it is continuous there, it still holds."""
    if facts.decide(facts.nonzero(proviso)):
        return False
    if (root := linear_solution(proviso)) is None:
        return any(_mentions(value, proviso) for value in values)
    try:
        with facts.under(_pinned(facts.current(), {root[0]: root[1]})):
            for value in values:
                substitute(value, {root[0]: root[1]})
    except (PoleError, NotRealError):
        return True
    return False


def _mentions(value: Expr, proviso: Expr) -> bool:
    inner = [child for base in value.factors for child in polynomial.children(base)]
    return proviso.base in value.factors or any(_mentions(child, proviso) for child in inner)


def _pinned(known: Facts, values: Values) -> Facts:
    """The facts when a symbol is replaced, with what its own assumptions then say."""
    with facts.under(known):
        conditions = [Condition(substitute(c.expr, values), c.signs) for c in known.conditions]
    conditions += [Condition(value, symbol.signs) for symbol, value in values.items()]
    return known.without(*values).given(*conditions)


def _on_hyperplane(definitions: Sequence[Expr], given: Facts, proviso: Expr, effort: int, room: int) -> Outcome | None:
    if room < 0 or (root := linear_solution(proviso)) is None:
        return None
    if any(getattr(s, "is_matrix", False) and s.source.has(root[0].source) for d in definitions for s in d.free):
        return None  # a matrix has one shape throughout a formula
    values = {root[0]: root[1]}
    try:
        with facts.under(known := _pinned(given, values)):
            special = _derive([substitute(definition, values) for definition in definitions], known, effort, room)
    except (UndefinedError, ModelError, PoleError, NotRealError):
        return None
    return None if any(map(is_open, special.values)) else special


def simplified(conditions: Sequence[Condition], given: Facts, again: bool = True) -> tuple[Condition, ...]:
    """The same conditions, without those that the facts or the others imply."""
    with facts.under(given):
        kept = list(dict.fromkeys(part for condition in conditions for part in conjuncts(condition)))
    before = set(kept)
    for condition in list(reversed(kept)):
        position = kept.index(condition)
        # A case that cannot arise may have no value under the other conditions.
        with facts.under(given.given(*kept[:position], *kept[position + 1 :])), suppress(PoleError, NotRealError):
            kept[position : position + 1] = conjuncts(Condition(refine(condition.expr), condition.signs))
    is_settled = len(kept) < 2 or before.issuperset(kept) or not again  # one that got simpler may imply another
    return tuple(dict.fromkeys(kept)) if is_settled else simplified(kept, given, again=False)


def _unless_of_all_data(conditions: tuple[Condition, ...], given: Facts) -> tuple[Condition, ...]:
    kept = list(conditions)
    with facts.under(given):
        for condition in conditions:
            if gram.follows(condition, [other for other in kept if other is not condition]):
                kept.remove(condition)
    return tuple(kept)
