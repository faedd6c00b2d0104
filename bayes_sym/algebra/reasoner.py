"""The sign of an expression under facts: term by term, or by putting bounds in place of its variables."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import reduce
from math import lcm
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from bayes_sym.algebra import addition, linear_facts, polynomial, powers, ranges, rootless
from bayes_sym.algebra.expr import (
    ONE,
    ZERO,
    Base,
    Call,
    E,
    Expr,
    Oriented,
    Prime,
    Sum,
    Symbol,
    integer_power,
    monomial,
    product,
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
    plus,
    times,
)

if TYPE_CHECKING:
    from bayes_sym.algebra.facts import Facts

DEEPEST = 5
MOST_STEPS = 40
LONGEST = 1500  # in characters of a base's key, a long number counting as a short one
LONGEST_WITH_DIGITS = 30_000
MOST_REMEMBERED = 4000  # signs, under one set of facts


def _is_long(key: str) -> bool:
    return len(key) > LONGEST and (len(key) > LONGEST_WITH_DIGITS or len(re.sub(r"\w{40,}", "0" * 40, key)) > LONGEST)


class Bound(NamedTuple):
    value: Expr
    strict: bool


class _Search(threading.local):
    """The bases whose signs are being sought, and the work left. Building a logarithm may ask about them again."""

    def __init__(self) -> None:
        self.active: list[Base] = []
        self.steps = 0


_SEARCH = _Search()


def _cost(subject: Base | Expr) -> int:
    """The steps that one move counts for: more on a long expression."""
    return 1 + len(subject.key) // 100


_key = attrgetter("key")


def _folds(symbol: Symbol) -> bool:
    return hasattr(symbol, "sign_of_sum")


class Prover:
    """One question about a sign, with a limit on the work that it may take."""

    __slots__ = ("facts",)

    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def sign(self, expr: Expr) -> int:
        signs = of_number(expr.coefficient.numerator)
        for base, power in expr.factors.items():
            found = self.facts.deduced.get(base) or self.base_sign(base)
            if found != POSITIVE:
                signs = times(signs, self._power_sign(found, power))
        if len(expr.factors) > 1 and signs not in (POSITIVE, NEGATIVE):
            signs &= self._stated_product(expr)
        return signs

    def _power_sign(self, signs: int, power: Expr) -> int:
        if power.integer is not None and power.integer % 2:
            found = signs
        elif power.integer is None and signs & NEGATIVE and self.facts.is_integer(power):
            found = NONZERO | signs
        else:
            found = (signs & NIL) | (POSITIVE if signs != NIL or power.number is None else 0)
        return found & NONZERO or ANY if power.number is not None and power.number < 0 else found

    def _stated_product(self, expr: Expr) -> int:
        for stated, signs in self.facts.stated.items():
            if len(stated.factors) > 1 and stated.factors.keys() <= expr.factors.keys():
                rest = expr * integer_power(stated, -1)
                if all(rest.factors.get(base, ZERO).coefficient % 2 == 0 for base in stated.factors):
                    return times(signs, self.sign(rest.without(*stated.factors)))
        return ANY

    def base_sign(self, base: Base) -> int:
        signs = self.facts.deduced.get(base)
        if signs is not None:
            return signs
        if isinstance(base, Prime):
            return of_number(base.value)
        if isinstance(base, Oriented):
            inner = self.base_sign(base.inner)
            return (inner & NIL) | POSITIVE if base.absolute else flipped(inner)
        signs = self.facts.own_signs(base)
        if signs not in (POSITIVE, NEGATIVE, NIL):
            if base in _SEARCH.active:
                return signs
            if not _SEARCH.active:
                _SEARCH.steps = MOST_STEPS
            _SEARCH.active.append(base)
            try:
                signs &= self._deduce(base, signs)
            finally:
                _SEARCH.active.pop()
            if _SEARCH.active and signs not in (POSITIVE, NEGATIVE):
                return signs  # a search that was cut short may do better from the top
        if len(self.facts.deduced) > MOST_REMEMBERED:
            self.facts.deduced, self.facts.bounds, self.facts.implied = {}, {}, {}
        self.facts.deduced[base] = signs or ANY
        return signs or ANY

    def _deduce(self, base: Base, signs: int) -> int:
        if isinstance(base, Sum):
            total = NIL
            for term in base.terms:
                total = plus(total, self.sign(term))
                if total == ANY:
                    break
            signs &= self._by_like_terms(base) if total == ANY and base.free else total
            if total == ANY and _SEARCH.steps > 0 and (whole := min(filter(_folds, base.free), key=_key, default=None)):
                left = _SEARCH.steps - _cost(base)  # this is a search of its own
                signs &= whole.sign_of_sum(base, self.sign)  # type: ignore[attr-defined]
                _SEARCH.steps = left if len(_SEARCH.active) < 3 else min(left, _SEARCH.steps)
        elif isinstance(base, Call):
            signs &= ranges.call_sign(base, self.sign)
        if signs in (POSITIVE, NEGATIVE, NIL):
            return signs
        if not base.free:
            return signs & ranges.constant_sign(base)
        if not base.delicate and linear_facts.form_of(base) is not None:
            found, is_final = linear_facts.linear_sign(base, self.facts)
            signs &= found
            if is_final or signs in (POSITIVE, NEGATIVE, NIL):
                return signs
        if isinstance(base, Sum) and (ends := rootless.outer_terms(base, self.sign)):
            return signs & plus(*map(self.sign, ends))
        if len(_SEARCH.active) > DEEPEST or _SEARCH.steps < 0 or _is_long(base.key):
            return signs
        if signs & POSITIVE:
            signs &= self._from_below(base, base.expr)
        if signs & NEGATIVE:
            signs &= flipped(self._from_below(base, -base.expr))
        if isinstance(base, Sum) and base.delicate and signs & NONZERO == NONZERO:
            signs &= self._by_monotony(base)
        return signs

    def _by_like_terms(self, base: Sum) -> int:
        """The sign once terms that differ only in a constant, such as log 2 or a sum over data, are joined."""
        if all(b.free or power.free for term in base.terms for b, power in term.factors.items()):
            return ANY
        found = polynomial.collect(base.expr, lambda b, power: bool(b.free or power.free))
        is_shorter = len(found) < len(base.terms)
        return reduce(plus, (self.sign(key * value) for key, value in found.items()), NIL) if is_shorter else ANY

    def _from_below(self, base: Base, expr: Expr) -> int:
        """Show that `expr`, which is plus or minus `base`, is at least or above zero."""
        best = ANY
        for signs in self._lower_estimates(base, expr):
            if signs == POSITIVE:
                return POSITIVE
            if not signs & NEGATIVE:
                best = NONNEGATIVE
            if _SEARCH.steps < 0:
                break
        return best

    def _lower_estimates(self, base: Base, expr: Expr) -> Iterator[int]:
        terms = base.terms if isinstance(base, Sum) else (base.expr,)
        variables = {b: None for term in terms for b, p in term.factors.items() if b.free and p.integer is not None}
        if all(term.unit.base is not None or not term.free for term in terms):
            # A linear form needs a bound for each variable, so it is enough to try one of them.
            slopes = {term.unit.base: term.coefficient * expr.coefficient for term in terms}
            choices = [(b, self.bounds(b, slopes[b] < 0, base)) for b in variables]
            if not all(bounds or isinstance(b, Call) for b, bounds in choices):
                return
            if all(isinstance(b, Symbol) for b in variables):
                variables = {min(choices, key=lambda choice: len(choice[1]))[0]: None}
        rooted = {b for term in terms for b, power in term.factors.items() if power.integer is None}
        doubtful = {b for term in terms if self.sign(term.scaled(expr.coefficient)) & NEGATIVE for b in term.factors}
        for variable in sorted(variables, key=lambda b: (b in rooted, b in doubtful, len(b.free))):
            yield from self._eliminate(variable, polynomial.powers_of(expr, variable), base)
        for inner, power in {(b, p): None for term in terms for b, p in term.factors.items() if p.integer is None}:
            yield from self._eliminate_power(inner, power, expr)

    def _eliminate(self, variable: Base, found: dict[int, Expr], within: Base) -> Iterator[int]:
        if not found or min(found) < 0 or max(found) > 2 or _SEARCH.steps < 0:
            return
        c0, c1, c2 = (found.get(degree, ZERO) for degree in range(3))

        def at(bound: Bound) -> int:
            _SEARCH.steps -= _cost(within)
            return self.sign(addition.add((c0, c1 * bound.value, c2 * bound.value * bound.value)))

        def best(upper: bool, slope: int) -> int:
            signs = ANY
            for bound in self.bounds(variable, upper, within):
                moving = c1 + c2 * bound.value * 2 if c2 is not ZERO else c1
                if slope and c2 is not ZERO:
                    slope_here = self.sign(-moving if upper else moving)
                    gain = ANY if slope_here & NEGATIVE else slope
                else:
                    gain = slope
                if not gain & NEGATIVE and not (value := at(bound)) & NEGATIVE:
                    signs &= POSITIVE if value == POSITIVE or (bound.strict and gain == POSITIVE) else NONNEGATIVE
                    if signs == POSITIVE:
                        break
            return signs

        curvature = self.sign(c2)
        slope = self.sign(c1) if c2 is ZERO else ANY
        if curvature == POSITIVE:
            _SEARCH.steps -= 1
            yield self.sign(c0 * c2 * 4 - c1 * c1)
            yield best(False, POSITIVE)
            yield best(True, POSITIVE)
        elif not slope & NEGATIVE:
            yield best(False, slope)
        elif not slope & POSITIVE:
            yield best(True, flipped(slope))
        elif (
            not curvature & POSITIVE and self.bounds(variable, True, within) and not (low := best(False, 0)) & NEGATIVE
        ):
            yield low | best(True, 0)
        if c2 is ZERO and isinstance(variable, Call) and (values := ranges.alternatives(variable)):
            signs = 0
            for value in values:
                signs |= at(Bound(value, False))
            yield signs

    def _eliminate_power(self, base: Base, power: Expr, expr: Expr) -> Iterator[int]:
        """A positive power lies above 0, and on a known side of 1."""
        _SEARCH.steps -= _cost(expr)
        found = polynomial.collect(expr, lambda b, p: (b is base and p is power) or b in expr.factors)
        slope = found.get(monomial(1, {base: power}))
        if slope is None or len(found) != 2 or self.base_sign(base) != POSITIVE:
            return
        side = times(self.sign(power), POSITIVE if base is E else self.sign(powers.value_of(base) - 1))
        gain = times(side, self.sign(slope))
        if not gain & NEGATIVE:
            yield plus(gain, self.sign(slope + found[ONE]))
        elif side == NEGATIVE and not (at_zero := self.sign(found[ONE])) & NEGATIVE:
            yield plus(at_zero, self.sign(slope + found[ONE]))

    def _by_monotony(self, base: Sum) -> int:
        """Compare the two sides of a difference through an increasing function."""
        _SEARCH.steps -= _cost(base)
        logs = [(term.unit.base, int(term.coefficient)) for term in base.terms]
        if all(isinstance(call, Call) and call.head is sp.log for call, _ in logs):
            return self.sign(product(integer_power(polynomial.children(c)[0], k) for c, k in logs if c) - 1)
        sides = {self.sign(term): term for term in base.terms}
        if len(base.terms) == 2 and sides.keys() == {POSITIVE, NEGATIVE}:
            ratio = -sides[POSITIVE] * integer_power(sides[NEGATIVE], -1)
            if all(power.number is not None for power in ratio.factors.values()) and E not in ratio.factors:
                roots = lcm(*(power.coefficient.denominator for power in ratio.factors.values()))
                return self.sign(integer_power(ratio, roots) - 1) if 1 < roots < 7 else ANY
            return self.sign(ranges.logarithm(ratio, self.facts))
        for root in {b for term in base.terms for b, p in term.factors.items() if p.coefficient.denominator == 2}:
            rooted = addition.add(t for t in base.terms if t.factors.get(root, ONE).coefficient.denominator == 2)
            rest = base.expr - rooted
            if (signs := self.sign(rooted)) in (POSITIVE, NEGATIVE):
                squares = self.sign(rooted * rooted - rest * rest)
                if squares == POSITIVE or self.sign(rest) == flipped(signs):
                    return times(signs, squares)
        return ANY

    def bounds(self, base: Base, upper: bool, within: Base) -> list[Bound]:
        """The known lower, or upper, bounds of a base that stands in the sum `within`."""
        found = self.facts.bounds.get((base, upper))
        if found is None:
            found = self.facts.bounds[base, upper] = []
            found += dict.fromkeys(self._stated_bounds(base, upper))
        if isinstance(base, Call):
            return [*found, *ranges.call_bounds(base, upper, within, self.sign)]
        return found

    def _stated_bounds(self, base: Base, upper: bool) -> Iterator[Bound]:
        own = self.facts.own_signs(base) if isinstance(base, Symbol) else self.base_sign(base)
        for expr, signs in [*self.facts.stated.items(), (base.expr, own)]:
            if signs & NONZERO == NONZERO or not base.free <= expr.free or (expr.base is base and signs != own):
                continue
            found = polynomial.powers_of(expr, base) if len(expr.key) < LONGEST // 4 else {}
            if 1 not in found or not found.keys() <= {0, 1}:
                continue
            slope = self.sign(found[1])
            direction = times(slope, signs) & NONZERO
            if slope in (POSITIVE, NEGATIVE) and not direction & (POSITIVE if upper else NEGATIVE):
                value, strict = -found.get(0, ZERO) * integer_power(found[1], -1), not signs & NIL
                if self.facts.is_integer(base.expr) and value.number is not None:
                    nearest = -(-value.number // 1) - 1 if upper else value.number // 1 + 1
                    value = value if value.integer is not None and not strict else ONE.scaled(nearest)
                    strict = False
                elif strict and self.facts.is_integer(base.expr) and self.facts.is_integer(value):
                    value, strict = value + (-1 if upper else 1), False
                yield Bound(value, strict)
