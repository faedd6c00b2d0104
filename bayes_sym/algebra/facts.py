"""What is known about signs and integers, and the facts that hold in the current block of code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextvars import ContextVar, Token
from functools import cached_property, lru_cache
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import linear_facts, polynomial, reasoner
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import (
    CACHE_SIZE,
    ONE,
    Base,
    Call,
    Expr,
    Operand,
    Oriented,
    Prime,
    Symbol,
    lift,
    monomial,
    settle,
)
from bayes_sym.algebra.signs import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    flipped,
    of_number,
    times,
)

Symbols = frozenset[Symbol]


class Condition(NamedTuple):
    """The statement that the sign of `expr` is one of `signs`."""

    expr: Expr
    signs: int

    def __invert__(self) -> Condition:
        return Condition(self.expr, ANY ^ self.signs)


def positive(value: Operand) -> Condition:
    return Condition(lift(value), POSITIVE)


def nonnegative(value: Operand) -> Condition:
    return Condition(lift(value), NONNEGATIVE)


def zero(value: Operand) -> Condition:
    return Condition(lift(value), NIL)


def nonzero(value: Operand) -> Condition:
    return Condition(lift(value), NONZERO)


class Facts:
    """An immutable set of conditions and integer symbols, with what has been deduced from them.

    A `ranged` symbol is a variable of integration: its range gives its sign, whatever SymPy assumes of it.
    Only those are listed that have assumptions, or a number in their name, as the entry beta_1 of a vector has.
    """

    def __init__(self, conditions: tuple[Condition, ...], integers: Symbols, ranged: Symbols) -> None:
        self.conditions, self.integers, self.ranged = conditions, integers, ranged
        self.stated: dict[Expr, int] = {}  # the signs given for bases, and for products that would not come apart
        self.deduced: dict[Base, int] = {}
        self.implied: dict[Base, int] = {}  # the signs of statistics, from those of their terms
        self.bounds: dict[tuple[Base, bool], list[reasoner.Bound]] = {}

    def given(self, *conditions: Condition) -> Facts:
        facts = self
        for condition in conditions:
            facts = _given(facts, condition)
        return facts

    def with_integers(self, symbols: Iterable[Symbol]) -> Facts:
        integers = self.integers.union(s for s in symbols if not s.integer)
        return self if integers == self.integers else _rebuilt(self.conditions, integers, self.ranged)

    def with_axes(self, axes: Iterable[tuple[Symbol, bool]]) -> Facts:
        """The facts for variables of integration, each with whether it is discrete."""
        integers, ranged = self.integers, self.ranged
        for variable, discrete in axes:
            integers |= {variable} if discrete and not variable.integer else set()
            ranged |= {variable} if variable.signs != ANY or variable.key[-1].isdigit() else set()
        unchanged = integers == self.integers and ranged == self.ranged
        return self if unchanged else _rebuilt(self.conditions, integers, ranged)

    def without(self, *symbols: Symbol) -> Facts:
        """The facts that say nothing of these symbols."""
        kept = tuple(condition for condition in self.conditions if condition.expr.free.isdisjoint(symbols))
        if len(kept) == len(self.conditions) and self.integers.isdisjoint(symbols) and self.ranged.isdisjoint(symbols):
            return self
        return _rebuilt(kept, self.integers.difference(symbols), self.ranged.difference(symbols))

    def merged(self, other: Facts) -> Facts:
        if self is NO_FACTS:
            return other
        return _rebuilt(self.conditions, self.integers | other.integers, self.ranged | other.ranged).given(
            *other.conditions
        )

    @cached_property
    def linear_rows(self) -> tuple[list[linear_facts.Row], Symbols]:
        return linear_facts.rows_of(self)

    def own_signs(self, base: Base) -> int:
        """The signs that a base was given, here or by SymPy's assumptions."""
        assumed = base.signs if isinstance(base, Symbol) and base not in self.ranged else ANY
        if isinstance(base, Compound) and base not in self.ranged:
            if (assumed := self.implied.get(base, 0)) == 0:
                self.implied[base] = assumed = base.sign(self)
        return assumed & self.stated.get(base.expr, ANY) if self.stated else assumed

    def sign(self, expr: Expr) -> int:
        return reasoner.Prover(self).sign(expr) if expr.factors else of_number(expr.coefficient.numerator)

    def is_integer(self, expr: Expr) -> bool:
        if not expr.factors or not isinstance(expr.coefficient, int):
            return expr.integer is not None
        return all(
            self._integer_base(base) and self.is_integer(power) and not self.sign(power) & NEGATIVE
            for base, power in expr.factors.items()
        )

    def _integer_base(self, base: Base) -> bool:
        if isinstance(base, Symbol):
            return base.integer or base in self.integers or (isinstance(base, Compound) and base.is_integer(self))
        if isinstance(base, Call):
            return base.head in (sp.floor, sp.ceiling) or (
                (base.head in (sp.Max, sp.Min) and all(map(self.is_integer, base.args)))
                or (hasattr(base.head, "signs") and all(map(self.is_integer, base.args[1:])))
            )
        return isinstance(base, Prime) or all(map(self.is_integer, polynomial.children(base)))

    def reduced(self, condition: Condition) -> Condition:
        """The same statement, without the factors whose sign is known."""
        expr, signs = condition
        flip, unknown = expr.coefficient < 0, dict[Base, Expr]()
        for base, power in expr.factors.items():
            alone = len(expr.factors) == 1 and power.integer is not None
            found = ANY if alone else self.sign(monomial(1, {base: power}))
            flip ^= found == NEGATIVE
            if found not in (POSITIVE, NEGATIVE) and not (signs == NIL and (power.number or 0) < 0):
                odd = power.integer is not None and (power.integer % 2 or signs in (NIL, NONZERO))
                unknown[base] = ONE if odd else power
        if not expr.coefficient:
            return condition
        signs = flipped(signs) if flip else signs
        if unknown and signs not in (NEGATIVE, NONNEGATIVE) and all(map(_hides_sign, unknown.values())):
            bases = settle(1, dict.fromkeys(unknown, ONE)).unit
            return Condition(bases, NONZERO if signs & POSITIVE else NIL)
        return Condition(monomial(1, unknown), signs)

    def signed(self, expr: Expr) -> Expr:
        """A shorter expression with the same sign. It has zeros in place of poles."""
        short, signs = self.reduced(positive(expr))
        return short * short if signs == NONZERO else short if signs == POSITIVE else -short

    def _state(self, condition: Condition) -> None:
        expr, signs = self.reduced(condition)
        self.stated[expr] = self.stated.get(expr, ANY) & signs
        if not signs & NIL:
            for base, power in expr.factors.items():
                inner = base.inner if isinstance(base, Oriented) else base
                if power.number is not None or self.sign(power) == POSITIVE:
                    self.stated[inner.expr] = self.stated.get(inner.expr, ANY) & NONZERO
        self.deduced = {base: found for base, found in self.deduced.items() if found in _STRICT}
        self.bounds, self.implied = {}, {}
        vars(self).pop("linear_rows", None)

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuilt, (self.conditions, self.integers, self.ranged)


_STRICT = (POSITIVE, NEGATIVE)


def _hides_sign(power: Expr) -> bool:
    """Whether it is a square or a root, which is positive unless its base is zero."""
    return power.number is not None and (power.integer is None or power.integer % 2 == 0)


@lru_cache(CACHE_SIZE)
def _given(facts: Facts, condition: Condition) -> Facts:
    if condition in facts.conditions:
        return facts
    more = Facts((*facts.conditions, condition), facts.integers, facts.ranged)
    more.stated, more.deduced = dict(facts.stated), dict(facts.deduced) if facts is not NO_FACTS else {}
    more._state(condition)
    for expr, signs in facts.stated.items():
        if len(expr.factors) > 1 and len(expr.key) < reasoner.LONGEST // 4:
            more._state(Condition(expr, signs))
    return more


@lru_cache(CACHE_SIZE)
def _rebuilt(conditions: tuple[Condition, ...], integers: Symbols, ranged: Symbols) -> Facts:
    if conditions:
        return _rebuilt((), integers, ranged).given(*conditions)
    return Facts((), integers, ranged) if integers or ranged else NO_FACTS


NO_FACTS = Facts((), frozenset(), frozenset())
_current = ContextVar("facts", default=NO_FACTS)
current = _current.get


class under:
    """A block in which exactly these facts hold."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def __enter__(self) -> None:
        self.token: Token[Facts] = _current.set(self.facts)

    def __exit__(self, *_: object) -> None:
        _current.reset(self.token)


def assuming(*conditions: Condition) -> under:
    """A block in which these conditions hold too."""
    return under(current().given(*conditions))


def learn(*conditions: Condition) -> None:
    """Let these conditions hold until the innermost block ends."""
    _current.set(current().given(*conditions))


def sign(expr: Expr) -> int:
    return current().sign(expr)


def base_sign(base: Base) -> int:
    known = current()
    return known.deduced.get(base) or reasoner.Prover(known).base_sign(base)


def is_integer(expr: Expr) -> bool:
    return current().is_integer(expr)


def decide(condition: Condition) -> bool | None:
    """Whether the condition holds, or None if the facts do not say."""
    signs = sign(condition.expr)
    if not signs & ~condition.signs:
        return True
    return None if signs & condition.signs else False


def exclude_each_other(conditions: Sequence[Condition]) -> bool:
    """Whether one of them is shown to fail where the others hold."""
    for place, condition in enumerate(conditions):
        with assuming(*conditions[:place], *conditions[place + 1 :]):
            if decide(condition) is False:
                return True
    return False


def is_positive(value: Expr) -> bool:
    return sign(value) == POSITIVE


def is_negative(value: Expr) -> bool:
    return sign(value) == NEGATIVE


def is_nonnegative(value: Expr) -> bool:
    return not sign(value) & NEGATIVE


def is_bit(symbol: Symbol) -> bool:
    """Whether a symbol can only be 0 or 1."""
    return is_integer(symbol.expr) and is_nonnegative(1 - symbol.expr) and is_nonnegative(symbol.expr)


def has_one_sign(value: Expr) -> bool:
    return times(sign(value), sign(value)) & NEGATIVE == 0


def restore(known: Facts) -> None:
    """Forget what was learnt since these were the facts."""
    _current.set(known)
