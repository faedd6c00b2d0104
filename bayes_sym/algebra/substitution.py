"""Substitution, and simplification under more facts: both rebuild an expression from its leaves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial, powers
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import (
    ZERO,
    Base,
    Call,
    E,
    Expr,
    Operand,
    Oriented,
    PoleError,
    Sum,
    Symbol,
    call_base,
    lift,
    product,
)
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, on_each_side
from bayes_sym.algebra.shifts import cancel_gammas, gamma_factors
from bayes_sym.algebra.signs import NEGATIVE

_Value = TypeVar("_Value")
_Replaced = TypeVar("_Replaced", bound=Base)


class Rewriter:
    """Rebuilds the parts of an expression that `touches` picks, under the current facts."""

    def __init__(self) -> None:
        self.done: dict[tuple[Base, facts.Facts], Expr] = {}

    def touches(self, node: Expr | Base) -> bool:
        return node.delicate

    def replacement(self, base: Base) -> Expr | None:
        """What a base becomes, if it is not to be rebuilt from its parts."""
        return None

    def __call__(self, expr: Expr) -> Expr:
        if not self.touches(expr):
            return expr
        changed = {b: piece for b, power in expr.factors.items() if (piece := self._power(b, power)) is not None}
        if not changed:
            return expr
        pieces = [expr.without(*changed), *changed.values()]
        if ZERO in pieces and any(map(_has_pole, pieces)):  # a + b/Γ(z) is held as (a Γ(z) + b)/Γ(z)
            return self._apart(expr)
        return product(pieces)

    def _apart(self, expr: Expr) -> Expr:
        """The value of a product in which a zero meets a pole of Γ."""
        terms = [cancel_gammas(term) for term in polynomial.terms(expr)]
        return ZERO if terms == [expr] else add(map(self, terms))

    def _power(self, base: Base, exponent: Expr) -> Expr | None:
        """The new value of a factor, or None if it stays."""
        if exponent.integer is not None and not self.touches(base):
            return None
        power = self(exponent)
        if base is E:
            return None if power is exponent else powers.exp(power)
        if isinstance(base, Call) and base.head is sp.gamma and exponent.number is not None and exponent.number < 0:
            if self.touches(base) and functions.reciprocal_gamma(self(base.args[0])) is ZERO:
                return ZERO
        old = powers.value_of(base)
        value = self._base(base) if self.touches(base) else old
        if value is old and power is exponent and (exponent.integer is not None or not self._misoriented(base)):
            return None
        return powers.power(value, power)

    def _misoriented(self, base: Base) -> bool:
        return base is powers.MINUS_ONE or facts.base_sign(base) == NEGATIVE

    def _base(self, base: Base) -> Expr:
        key = (base, facts.current())
        if key not in self.done:
            found = self.replacement(base)
            self.done[key] = self._rebuilt(base) if found is None else found
        return self.done[key]

    def _rebuilt(self, base: Base) -> Expr:
        if isinstance(base, Sum):
            terms = tuple(map(self, base.terms))
            return base.expr if terms == base.terms else add(terms)
        if isinstance(base, Oriented):
            inner = self(base.inner.expr)
            return powers.absolute(inner) if base.absolute else -inner
        if not isinstance(base, Call):
            return powers.value_of(base)
        if isinstance(base.head, Choice):
            return self.choice(Condition(self(base.args[0]), base.head.signs), *base.args[1:])
        if base.binds:
            return self.binder(base)
        args = tuple(map(self, base.args))
        stays = args == base.args and base.head not in (sp.Max, sp.Min, sp.log, sp.floor)
        return base.expr if stays else functions.call(base.head, *args)

    def choice(self, condition: Condition, then: Expr, otherwise: Expr) -> Expr:
        if (holds := facts.decide(condition)) is not None:
            return self(then if holds else otherwise)
        try:
            return on_each_side(condition, partial(self, then), partial(self, otherwise))
        except powers.NotRealError:
            if (holds := decide_by_cases(condition)) is None:
                raise
            return self(then if holds else otherwise)

    def binder(self, base: Call) -> Expr:
        return base.expr


def decide_by_cases(condition: Condition) -> bool | None:
    """Like `facts.decide`; but a side is ruled out too where a fact by cases, such as a union of ranges, fails."""
    if (holds := facts.decide(condition)) is not None:
        return holds
    by_cases = [fact for fact in facts.current().conditions if polynomial.calls_in(fact.expr, Choice)]
    for side in (condition, ~condition) if by_cases else ():
        with facts.assuming(side), suppress(PoleError, powers.NotRealError):
            if any(facts.decide(Condition(refine(fact.expr), fact.signs)) is False for fact in by_cases):
                return side is not condition
    return None


def _has_pole(expr: Expr) -> bool:
    """Whether a factor, or a term of one, is a Gamma function at a pole that the current facts tell."""
    sums = (base for base in expr.factors if isinstance(base, Sum) and base.delicate)
    gammas = (call for call, power in gamma_factors(expr).items() if power > 0)
    return any(functions.reciprocal_gamma(call.args[0]) is ZERO for call in gammas) or any(
        _has_pole(term) for each in sums for term in each.terms
    )


class _Substitution(Rewriter):
    def __init__(self, values: Mapping[Base, Expr]) -> None:
        super().__init__()
        self.values = values
        self.symbols = {base for base in values if isinstance(base, Symbol)}
        self.others = len(self.symbols) < len(values)
        if self.others:  # a plain sum can stand wherever its symbols do
            self.symbols.update(*(base.free for base in values if isinstance(base, Sum)))

    def __call__(self, expr: Expr) -> Expr:
        try:
            return super().__call__(expr)
        except PoleError:  # a + b/Γ(z) is held as (a Γ(z) + b)/Γ(z), which has a pole that its terms have not
            if any(power < 0 for power in gamma_factors(expr).values()) and len(terms := polynomial.terms(expr)) > 1:
                return add(map(super().__call__, terms))
            raise

    def touches(self, node: Expr | Base) -> bool:
        return not self.symbols.isdisjoint(node.free) or (self.others and (node.delicate or node in self.values))

    def replacement(self, base: Base) -> Expr | None:
        return self.values.get(base)

    def breaks(self, expr: Expr, signs: int) -> bool:
        try:
            return facts.decide(Condition(self(expr), signs)) is False
        except PoleError:
            return False

    def binder(self, base: Call) -> Expr:
        head, bound = base.head, base.head.bound
        values = {old: new for old, new in self.values.items() if old.free.isdisjoint(bound) and old.free <= base.free}
        captured = {v: v.renamed() for v in bound if any(v in new.free for new in values.values())}
        if captured:
            head = head.rebound(tuple(captured.get(v, v) for v in bound))
            values |= {old: new.expr for old, new in captured.items()}
        with facts.under(head.inner_facts(facts.current().without(*head.bound))):
            put = _Substitution(head.completed(values, base) if hasattr(head, "completed") else values)
            try:
                rest = tuple(map(put, base.args[1:]))
            except PoleError:  # one constraint may divide by what another keeps from being zero
                if any(map(put.breaks, base.args[1:], getattr(head, "masks", ()))):
                    return ZERO
                raise
            region = list(map(Condition, rest, getattr(head, "masks", ())))
            body = on_region(region, lambda: tuple(map(put, base.args[:1])))
            return ZERO if body is None else call_base(head, (*body, *rest)).expr


def on_region(region: Sequence[Condition], work: Callable[[], _Value]) -> _Value | None:
    """Some work on a formula inside a region; or None if the region is empty, and the formula not real.

    A pole is no such case: the density of a range that has shrunk to a point has one.
    """
    try:
        with facts.assuming(*region):
            return work()
    except powers.NotRealError:
        if facts.exclude_each_other(region):
            return None
        raise


def substitute(expr: Expr, values: Mapping[_Replaced, Operand]) -> Expr:
    """Replace symbols, or other bases, all at once. It raises `PoleError` where the result is infinite."""
    return _Substitution({base: lift(value) for base, value in values.items()})(expr) if values else expr


def refine(expr: Expr) -> Expr:
    """Resolve the absolute values, extremes and choices that the current facts decide."""
    return Rewriter()(expr) if expr.delicate else expr


def refine_given(expr: Expr, condition: Condition) -> Expr:
    with facts.assuming(condition):
        return refine(expr)
