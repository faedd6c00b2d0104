"""Expressions by cases: choices, maxima and minima, and Boolean formulas as choices between 1 and 0."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import cast

import sympy as sp

from bayes_sym.algebra import facts, polynomial, powers
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Oriented, Symbol, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE


@dataclass(frozen=True)
class Choice:
    """The head of (test, then, otherwise): `then` where the sign of `test` is one of `signs`."""

    signs: int


def when(condition: Condition, then: Expr, otherwise: Expr = ZERO) -> Expr:
    if then is otherwise:
        return then
    if (holds := facts.decide(condition)) is not None:
        return then if holds else otherwise
    test, signs = facts.current().reduced(condition)
    if isinstance(test.base, Call) and isinstance(test.base.head, Choice):
        inner, (first, second) = condition_of(test.base), test.base.args[1:]
        return when(
            inner, when(Condition(first, signs), then, otherwise), when(Condition(second, signs), then, otherwise)
        )
    if signs not in (POSITIVE, NEGATIVE, NIL):
        signs, then, otherwise = ANY ^ signs, otherwise, then
    return call_base(Choice(signs), (test, then, otherwise)).expr


def on_each_side(condition: Condition, then: Callable[[], Expr], otherwise: Callable[[], Expr]) -> Expr:
    """A choice between two values, each worked out with its side of the condition as a fact."""
    with facts.assuming(condition):
        first = then()
    with facts.assuming(~condition):
        second = otherwise()
    return when(condition, first, second)


def condition_of(choice: Call) -> Condition:
    return Condition(choice.args[0], choice.head.signs)


def indicator(conditions: Iterable[Condition]) -> Expr:
    """1 where all the conditions hold, and 0 elsewhere."""
    inside = ONE
    for condition in reversed(list(conditions)):
        inside = when(condition, inside)
    return inside


def is_statement(expr: Expr) -> bool:
    """Whether it is a choice between 1 and 0."""
    is_choice = isinstance(base := expr.base, Call) and isinstance(base.head, Choice)
    return is_choice and all(side in (ZERO, ONE) or is_statement(side) for side in cast(Call, base).args[1:])


def as_check(condition: Condition) -> Condition:
    """A fact that refuses the values which break a condition, and from which nothing is proved."""
    return facts.positive(when(condition, ONE, -ONE))


def is_check(condition: Condition) -> bool:
    base = condition.expr.base
    return isinstance(base, Call) and isinstance(base.head, Choice) and set(base.args[1:]) == {ONE, -ONE}


def either(first: Condition, second: Condition) -> Condition:
    return facts.positive(when(first, ONE, when(second, ONE)))


def conjuncts(condition: Condition) -> list[Condition]:
    """Conditions that together say the same, each as simple as it can be. None is known to hold."""
    base = when(condition, ONE).base
    if not isinstance(base, Call):
        return [] if facts.decide(condition) else [Condition(ZERO, POSITIVE)]
    test, (then, otherwise) = condition_of(base), base.args[1:]
    if ZERO not in (then, otherwise):
        free, rest = (test, otherwise) if then is ONE else (~test, then)
        if ONE in (then, otherwise) and len(parts := conjuncts(facts.positive(rest))) == 1:
            with facts.assuming(free):
                if facts.decide(parts[0]):  # c ≤ 0 or c < 1
                    return parts
        return [facts.positive(base.expr)]
    test, rest = (test, then) if otherwise is ZERO else (~test, otherwise)
    return [*_unfolded(test), *conjuncts(facts.positive(rest))]


def _unfolded(condition: Condition) -> list[Condition]:
    """|u| < c, max(u, v) < c and u (u - 1) < 0 are two conditions each; log(u) > 0 is u > 1."""
    logs = {unit.base: count for unit, count in polynomial.parts(condition.expr).items()}
    if all(isinstance(base, Call) and base.head is sp.log for base in logs) and len(condition.expr.factors) == 1:
        return conjuncts(Condition(powers.exp(condition.expr) - 1, condition.signs))
    bases = [base.expr for base, power in condition.expr.factors.items() if power is ONE]
    if len(bases) == len(condition.expr.factors) == 2 and condition.signs & NONZERO == NEGATIVE:
        slopes = [next(iter(polynomial.parts(base).values())) for base in bases]
        if gap := (bases[0] / slopes[0] - bases[1] / slopes[1]).number:
            high, low = bases if gap > 0 else bases[::-1]
            return [Condition(-high, condition.signs), Condition(low, condition.signs)]
    for kink in kinks(condition.expr):
        found = polynomial.powers_of(condition.expr, kink)
        if condition.signs in (NIL, NONZERO) or not found.keys() <= {0, 1} or found.get(1, ZERO).number in (None, 0):
            continue
        below = (found[1].coefficient > 0) == bool(condition.signs & NEGATIVE)
        if isinstance(kink, Oriented) and below:
            values: tuple[Expr, ...] = (kink.inner.expr, -kink.inner.expr)
        elif isinstance(kink, Call) and kink.head is (sp.Max if below else sp.Min):
            values = kink.args
        else:
            continue
        return [c for v in values for c in conjuncts(Condition(found.get(0, ZERO) + found[1] * v, condition.signs))]
    return [condition]


def _extreme(head: type, values: Iterable[Expr]) -> Expr:
    direction = 1 if head is sp.Max else -1
    flat = [v for x in values for v in (x.base.args if isinstance(x.base, Call) and x.base.head is head else [x])]
    kept: list[Expr] = []
    for value in dict.fromkeys(flat):
        if not any(facts.is_nonnegative((other - value) * direction) for other in kept):
            kept = [other for other in kept if not facts.is_nonnegative((value - other) * direction)] + [value]
    return kept[0] if len(kept) == 1 else call_base(head, tuple(sorted(kept, key=lambda value: value.key))).expr


def maximum(*values: Expr) -> Expr:
    return _extreme(sp.Max, values)


def minimum(*values: Expr) -> Expr:
    return _extreme(sp.Min, values)


def kinks(expr: Expr, *variables: Symbol) -> list[Call | Oriented]:
    """The choices, extremes and absolute values whose test has one of the variables, inner ones first."""
    return [
        base
        for base in polynomial.bases_in(expr)
        if (base.absolute if isinstance(base, Oriented) else base.head in (sp.Max, sp.Min) or type(base.head) is Choice)
        and (not variables or any(not test.expr.free.isdisjoint(variables) for test in tests(base)))
    ]


def floors(expr: Expr, *variables: Symbol) -> list[Call]:
    """The floors that hold one of the variables, inner ones first. Ceilings and remainders are floors too."""
    return [
        call for call in polynomial.calls_in(expr, sp.floor) if not variables or not call.free.isdisjoint(variables)
    ]


def tests(kink: Call | Oriented) -> list[Condition]:
    """The conditions that, once decided, remove a kink."""
    if isinstance(kink, Oriented):
        return [Condition(kink.inner.expr, NONNEGATIVE)]
    if isinstance(kink.head, Choice):
        return [condition_of(kink)]
    return [Condition(a - b, NONNEGATIVE) for i, a in enumerate(kink.args) for b in kink.args[:i]]


def first_test(condition: Condition, choices_only: bool = False) -> Condition:
    """The condition, or an open test in it that comes first. A branch's tests may mean nothing outside that branch."""
    outer_first = reversed(polynomial.calls_in(condition.expr, Choice) if choices_only else kinks(condition.expr))
    inner = next((test for kink in outer_first for test in tests(kink) if facts.decide(test) is None), None)
    return condition if inner is None else first_test(inner, choices_only)


def in_turn(conditions: Iterable[Condition], shortest_first: bool = False) -> list[Condition]:
    """The conditions, each simplified by those before it: 1/t > x is 1 > t x, where t > 0."""
    found: list[Condition] = []
    for condition in sorted(conditions, key=lambda c: len(c.expr.key)) if shortest_first else conditions:
        with facts.assuming(*found):
            found += conjuncts(condition)
    return found
