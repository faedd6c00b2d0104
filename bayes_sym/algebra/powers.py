"""Powers, exponentials, logarithms and absolute values, distributed over factors as far as signs allow.

Expressions are real: a base under a fractional exponent, or in a logarithm, is taken to be positive.
"""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from flint import fmpz

from bayes_sym.algebra import addition, facts, polynomial
from bayes_sym.algebra.expr import (
    CACHE_SIZE,
    HALF,
    ONE,
    ZERO,
    Base,
    Call,
    DoubtfulPoleError,
    E,
    Expr,
    Oriented,
    PoleError,
    Prime,
    Rational,
    Sum,
    call_base,
    integer_power,
    monomial,
    number,
    oriented,
    prime,
    product,
    settle,
)
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE


class NotRealError(ArithmeticError):
    """A formula was evaluated where it is not real."""


def _trial_factors(value: int) -> dict[int, int]:
    """Small primes, and what is left. SymPy's search overflows a double on a very long number."""
    return sp.factorint(value, limit=1000) if value.bit_length() < 1000 else dict(fmpz(value).factor(trial_limit=168))


@lru_cache(CACHE_SIZE)
def _prime_factors(value: Rational) -> dict[Base, Expr]:
    counts = _trial_factors(value.numerator) | {p: -count for p, count in _trial_factors(value.denominator).items()}
    return {prime(int(factor)): number(int(count)) for factor, count in counts.items()}


def number_power(value: Rational, exponent: Expr) -> Expr:
    """A power of a positive rational."""
    return settle(1, {base: count * exponent for base, count in _prime_factors(value).items()})


def modulo_two(exponent: Expr) -> Expr:
    """An exponent of -1, without the even multiples of integers."""
    found = polynomial.parts(exponent)
    return addition.add(unit.scaled(q % 2 if facts.is_integer(unit) else q) for unit, q in found.items())


def _oriented_factors(expr: Expr, whole: bool) -> tuple[dict[Base, Expr], bool]:
    """Factors over which a power may be distributed, and whether a minus sign is left over.

    A `whole` power can take bases of either sign; any other needs each base to be positive.
    """
    factors = dict(_prime_factors(abs(expr.coefficient)))
    minus = expr.coefficient < 0
    unsigned: dict[Base, Expr] = {}

    def put(base: Base, exponent: Expr) -> None:
        factors[base] = factors[base] + exponent if base in factors else exponent

    for base, exponent in expr.factors.items():
        signs = facts.base_sign(base) if facts.is_integer(exponent) else POSITIVE
        if not signs & NEGATIVE or (whole and exponent.integer is None):
            put(base, exponent)
        elif exponent.integer is None:
            put(oriented(base.inner if isinstance(base, Oriented) else base, absolute=True), exponent)
        elif not signs & POSITIVE:
            put(oriented(base, absolute=False), exponent)
            minus ^= bool(exponent.coefficient % 2)
        elif exponent.coefficient % 2:
            unsigned[base] = exponent
        else:
            put(oriented(base, absolute=True), exponent)
    for base in sorted(unsigned, key=lambda base: not isinstance(base, Sum)):
        if whole or len(unsigned) == 1:
            put(oriented(base, absolute=False) if minus else base, unsigned[base])
        else:
            put(oriented(base, absolute=True), unsigned[base])
        minus = False
    return factors, minus


def power(base: Expr, exponent: Expr) -> Expr:
    if exponent.integer is not None:
        return integer_power(base, exponent.integer)
    if base is ZERO:
        return _power_of_zero(exponent)
    if MINUS_ONE in base.factors and not facts.is_integer(exponent):
        return power(absolute(base), exponent)
    factors, minus = _oriented_factors(base, whole=exponent.number is None and facts.is_integer(exponent))
    if minus:
        if exponent.number is not None:
            raise NotRealError("a negative number has no real fractional power")
        factors[MINUS_ONE] = factors.get(MINUS_ONE, ZERO) + 1
    logarithm = factors.pop(E, ZERO)
    return settle(1, {inner: count * exponent for inner, count in factors.items()}) * exp(logarithm * exponent)


def _power_of_zero(exponent: Expr) -> Expr:
    from bayes_sym.algebra.piecewise import when

    if facts.is_negative(exponent):
        raise PoleError("zero to a negative power")
    if facts.sign(exponent) & NEGATIVE:
        raise DoubtfulPoleError(exponent)
    return when(facts.positive(exponent), ZERO, ONE)


def sqrt(value: Expr) -> Expr:
    return power(value, HALF)


def exp(exponent: Expr) -> Expr:
    """exp(a log b + c) is b^a exp(c)."""
    if exponent is ZERO:
        return ONE
    for logarithm in polynomial.calls_in(exponent, sp.log):
        found = polynomial.powers_of(exponent, logarithm)
        nested = any(logarithm in polynomial.bases_in(value if k else _unguarded(value)) for k, value in found.items())
        if 1 in found and found.keys() <= {0, 1} and not nested:
            return power(logarithm.args[0], found[1]) * exp(found.get(0, ZERO))
    return monomial(1, {E: exponent})


def _unguarded(expr: Expr) -> Expr:
    """Without the terms that are a choice, so that x log u beside them still becomes u^x, which has a value at 0."""
    choices = [term for term in polynomial.terms(expr) if any(map(_is_choice, term.factors))] if expr.delicate else []
    return expr - addition.add(choices) if choices else expr


def _is_choice(base: Base) -> bool:
    return isinstance(base, Call) and hasattr(base.head, "signs")


def log(value: Expr) -> Expr:
    if value is ZERO:
        raise PoleError("the logarithm of zero")
    factors, minus = _oriented_factors(absolute(value) if MINUS_ONE in value.factors else value, whole=False)
    if minus:
        raise NotRealError("a negative number has no real logarithm")
    return addition.add(exponent * log_of_base(base) for base, exponent in factors.items())


def log_of_base(base: Base) -> Expr:
    return ONE if base is E else call_base(sp.log, (value_of(base),)).expr


def value_of(base: Base) -> Expr:
    """A base as an expression in normal form."""
    if isinstance(base, Prime):
        return number(base.value)
    return -base.inner.expr if isinstance(base, Oriented) and not base.absolute else base.expr


def absolute(value: Expr) -> Expr:
    signs = facts.sign(value)
    if signs & (NEGATIVE | POSITIVE) != NEGATIVE | POSITIVE:
        return -value if signs & NEGATIVE else value
    pieces = [number(max(value.coefficient, -value.coefficient))]
    for base, exponent in value.without(MINUS_ONE).factors.items():
        inner = base.inner if isinstance(base, Oriented) else base
        signs = facts.base_sign(inner)
        if signs & NEGATIVE and (exponent.integer is not None or facts.is_integer(exponent)):
            pieces.append(settle(1, {oriented(inner, absolute=bool(signs & POSITIVE)): exponent}))
        else:
            pieces.append(monomial(1, {inner if not signs & NEGATIVE else base: exponent}))
    return product(pieces)


def is_absolute(base: Base | None) -> bool:
    return isinstance(base, Oriented) and base.absolute


def inside_bars(base: Base) -> Expr:
    """What an absolute value is taken of; any other base, as an expression."""
    return base.inner.expr if isinstance(base, Oriented) and base.absolute else value_of(base)


def is_log(base: Base) -> bool:
    return isinstance(base, Call) and base.head is sp.log


MINUS_ONE = prime(-1)


def up_to_sign(value: Expr) -> Expr:
    """The value without its absolute-value bars, for an even function of it."""
    bars = {b: p for b, p in value.factors.items() if isinstance(b, Oriented) and b.absolute and p.integer is not None}
    return product([value.without(*bars), *(power(base.inner.expr, exponent) for base, exponent in bars.items())])
