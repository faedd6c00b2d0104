"""From definitions to an outcome: formulas by cases, their conditions, and the steps."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import sympy as sp

from bayes_sym.algebra import facts, gram, linear_facts, polynomial
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, Call, Expr, PoleError, Symbol, monomial
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, kinks, maximum, minimum, tests, when
from bayes_sym.algebra.powers import NotRealError, absolute
from bayes_sym.algebra.sample_facts import facts_at_entries
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL, NONZERO, POSITIVE
from bayes_sym.algebra.solving import linear_solution, pinned_values
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Values, by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.meaning import describe
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line, NoRuleError, Trace
from bayes_sym.errors import UndefinedError

EFFORT = 30  # the dead ends that the search for one integral may meet
MOST_LIFTED_TESTS = 6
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
            values = [_by_regime(_worked_out(definition)) for definition in _by_equations(definitions, given)]
        except DivergentError as error:
            raise UndefinedError(f"the integral diverges: {describe(error)}") from None
        except (PoleError, NotRealError) as error:
            raise UndefinedError(f"the formula has no value there: {error}") from None
        known, conditions = facts.current(), log.requirements
        facts.restore(given.given(*conditions))
        for proviso in dict.fromkeys([*log.provisos, *chain.from_iterable(map(_linear_denominators, values))]):
            if _is_singular(values, proviso):
                special = _on_hyperplane(
                    definitions, given, proviso, EFFORT if effort > 0 else effort, special_cases - 1
                )
                if special is None:
                    # A denominator of one branch alone is no condition on the others.
                    is_shared = proviso in log.provisos or any(proviso.base in value.factors for value in values)
                    conditions += [facts.nonzero(proviso)] * is_shared
                else:
                    conditions += [_where(proviso, condition) for condition in special.conditions]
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
        inner = polynomial.children(base) if base.delicate and not hasattr(getattr(base, "head", None), "bound") else ()
        found += (each for part in (power, *inner) if part.free for each in _linear_denominators(part))
    return tuple(dict.fromkeys(found))


def _where(proviso: Expr, condition: Condition) -> Condition:
    return facts.positive(when(facts.zero(proviso), when(condition, ONE), ONE))


def _is_singular(values: list[Expr], proviso: Expr) -> bool:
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
    values = {root[0]: root[1]}
    try:
        with facts.under(known := _pinned(given, values)):
            special = _derive([substitute(definition, values) for definition in definitions], known, effort, room)
    except (UndefinedError, PoleError, NotRealError):
        return None
    return None if any(map(is_open, special.values)) else special


def simplified(conditions: Sequence[Condition], given: Facts) -> tuple[Condition, ...]:
    """The same conditions, without those that the facts or the others imply."""
    with facts.under(given):
        kept = list(dict.fromkeys(part for condition in conditions for part in conjuncts(condition)))
    for condition in list(reversed(kept)):
        position = kept.index(condition)
        with facts.under(given.given(*kept[:position], *kept[position + 1 :])):
            kept[position : position + 1] = conjuncts(Condition(refine(condition.expr), condition.signs))
    return tuple(dict.fromkeys(kept))


def _unless_of_all_data(conditions: tuple[Condition, ...], given: Facts) -> tuple[Condition, ...]:
    kept = list(conditions)
    with facts.under(given):
        for condition in conditions:
            if gram.follows(condition, [other for other in kept if other is not condition]):
                kept.remove(condition)
    return tuple(kept)


def _by_regime(value: Expr) -> Expr:
    """The value with its choices outermost, and with mirror images joined by an absolute value."""
    for extreme in polynomial.calls_in(value, sp.Max)[:1] if polynomial.calls_in(value, sp.Min) else ():
        with suppress(PoleError, NotRealError):
            first, second = (refine_given(value, side) for side in (tests(extreme)[0], ~tests(extreme)[0]))
            value = first if first is second else value  # max(a, b) + min(a, b) is a + b
    choices = polynomial.calls_in(value, Choice)
    if not choices or len({choice.args[0] for choice in choices}) > MOST_LIFTED_TESTS:
        return value

    def lifted(values: Values) -> Expr:
        here = refine(substitute(value, values))
        for choice in reversed(polynomial.calls_in(here, Choice)):
            inner = [test for kink in kinks(choice.args[0]) for test in tests(kink)]
            trace.holds(next((test for test in inner if facts.decide(test) is None), condition_of(choice)))
        return cancel_gammas(here)

    log = trace.current()
    lines = len(log.lines)
    try:
        return _merged(by_cases(lifted))
    except NoRuleError:
        return value
    finally:
        del log.lines[lines:]


def _merged(value: Expr) -> Expr:
    choice = value.base
    if not (isinstance(choice, Call) and isinstance(choice.head, Choice)):
        return value
    condition, branches = condition_of(choice), []
    for side, branch in ((condition, choice.args[1]), (~condition, choice.args[2])):
        with facts.assuming(side):
            branches.append(_merged(branch))
    then, otherwise = branches
    bit = condition.expr.base
    if (
        isinstance(bit, Symbol)
        and facts.is_bit(bit)
        and condition.signs == POSITIVE
        and not (is_open(then) or is_open(otherwise))
    ):
        off, on = substitute(otherwise, {bit: ZERO}), substitute(then, {bit: ONE})
        if len((line := off + (on - off) * bit.expr).key) < len(value.key):
            return line
    if _agree(otherwise, then, condition):
        return otherwise
    if _agree(then, otherwise, ~condition):
        return then
    same = monomial(1, {base: power for base, power in then.factors.items() if otherwise.factors.get(base) is power})
    for common in dict.fromkeys((ONE, same)):
        if (joined := _mirrored(condition, then / common, otherwise / common)) is not None:
            return common * joined
    return (
        _by_extreme(condition, then, otherwise)
        or _by_extreme(~condition, otherwise, then)
        or when(condition, *branches)
    )


def _agree(general: Expr, special: Expr, side: Condition) -> bool:
    """Whether one formula also serves a side on which an equation holds."""
    with facts.assuming(side):
        cases = [pinned_values(side)]
        if not cases[0] and facts.decide(facts.zero(side.expr)):
            cases = [dict(filter(None, [linear_solution(base.expr)])) for base in side.expr.factors]
    try:
        return all(values and substitute(general, values) is substitute(special, values) for values in cases)
    except (PoleError, NotRealError):
        return False


def _by_extreme(condition: Condition, then: Expr, otherwise: Expr) -> Expr | None:
    """f(max(y, c)), if the branches are f(y) for y > c and f(c) elsewhere; likewise with a minimum."""
    for symbol in then.free - otherwise.free if condition.signs not in (NIL, NONZERO) else ():
        line = polynomial.linear(condition.expr, symbol)
        if line and line[1].number is not None and line[1] is not ZERO and (edge := -line[0] / line[1]).free:
            extreme = maximum if (line[1].number > 0) == bool(condition.signs & POSITIVE) else minimum
            with facts.assuming(~condition):
                strays = facts.sign(edge) & ~facts.sign(symbol.expr)
            if strays and (then.delicate or any(power.coefficient < 0 for power in then.factors.values())):
                continue  # the formula may need the symbol's sign, which the edge lacks
            with suppress(PoleError, NotRealError):
                if substitute(then, {symbol: edge}) is otherwise:
                    return substitute(then, {symbol: extreme(symbol.expr, edge)})
    return None


def _mirrored(condition: Condition, then: Expr, otherwise: Expr) -> Expr | None:
    """f(|g|), if the two branches are f(g) and f(-g)."""
    test = condition.expr
    for symbol in sorted(test.free, key=lambda s: s.key) if condition.signs != NIL else ():
        line = polynomial.linear(test, symbol)
        if line is None:
            continue
        try:
            with facts.assuming(~condition):
                image = substitute(then, {symbol: symbol.expr - 2 * test / line[1]})
            if image is otherwise:
                size = absolute(test) * (1 if facts.decide(Condition(ONE, condition.signs)) else -1)
                merged = substitute(then, {symbol: symbol.expr + (size - test) / line[1]})
                if facts.decide(facts.nonzero(line[1])) or line[1].unit.base not in merged.factors:
                    return merged
        except (PoleError, NotRealError):
            continue
    return None
