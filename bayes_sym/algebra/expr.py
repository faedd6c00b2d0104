"""The normal form: a rational number times powers of irreducible bases.

Expressions and bases are interned, so that `is` tests equality and hashing costs nothing. Sums are
always factored, so a kernel's bases and exponents can be read off whatever its spelling was.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar

import sympy as sp

Rational: TypeAlias = int | Fraction
Operand: TypeAlias = "Expr | int | Fraction"

CACHE_SIZE = 4096
LARGEST_NUMBER_POWER = 512  # a higher power of a number stays a power
LONGEST_NUMBER_POWER = 2**16  # bits. So does a longer one, beyond the exponent:
ALWAYS_MULTIPLIED = 16

_Node = TypeVar("_Node", bound="Base")


class _Reference(weakref.ref):  # type: ignore[type-arg]
    __slots__ = ("identity",)
    identity: Hashable


# Unlike a WeakValueDictionary, this runs no Python when an entry dies, where a Ctrl-C would be swallowed.
_interned: dict[Hashable, _Reference] = {}
_dead: list[_Reference] = []
_bury = _dead.append
_lock = threading.RLock()
_NO_SYMBOLS: frozenset[Symbol] = frozenset()
_TRAITS = ("negative", "zero", "positive", "integer")
_by_key = attrgetter("key")


class PoleError(ZeroDivisionError):
    """A formula was evaluated where it is infinite."""


class DoubtfulPoleError(PoleError):
    """Zero was raised to a power that could not be shown to be at least 0."""

    def __init__(self, exponent: Expr) -> None:
        super().__init__("zero to a power that may be negative")
        self.exponent = exponent


def intern(identity: Hashable, make: Callable[..., _Node], *args: Any) -> _Node:
    """The one base with this identity."""
    reference = _interned.get(identity)
    if reference is not None and (node := reference()) is not None:
        return node
    fresh = make(*args)
    fresh.expr = Expr(1, {fresh: ONE})
    fresh.expr.base = fresh
    return _stored(identity, fresh)


def _stored(identity: Hashable, fresh: Any) -> Any:
    """The node, or the one that another thread has stored meanwhile."""
    reference = _Reference(fresh, _bury)
    reference.identity = identity
    with _lock:
        while _dead:
            gone = _dead.pop()
            if _interned.get(gone.identity) is gone:
                del _interned[gone.identity]
        if (node := _interned.setdefault(identity, reference)()) is not None:
            return node
        _interned[identity] = reference
    return fresh


class Base:
    """What stands under an exponent. `key` orders bases; `delicate` ones may simplify under more facts."""

    __slots__ = ("__weakref__", "delicate", "expr", "free", "key")
    binds = False  # whether it is an integral, a sum or a search: a call whose head has `bound` variables
    delicate: bool
    expr: Expr
    free: frozenset[Symbol]
    key: str

    def __repr__(self) -> str:
        return self.key


class Symbol(Base):
    """A real SymPy symbol, or a named constant such as pi."""

    __slots__ = ("integer", "signs", "source")

    def __init__(self, source: sp.Expr) -> None:
        self.source, self.delicate = source, False
        self.key = source.name if source.is_Symbol else str(source)
        if source.is_Dummy:
            self.key += f"#{source.dummy_index}"
        self.free = _NO_SYMBOLS if source.is_NumberSymbol or source.is_Number else frozenset((self,))
        known = source.assumptions0 if source.is_Symbol else {name: getattr(source, f"is_{name}") for name in _TRAITS}
        self.integer = bool(known.get("integer"))
        self.signs = sum(1 << i for i, name in enumerate(_TRAITS[:3]) if known.get(name) is not False)

    def renamed(self) -> Symbol:
        """A new symbol that looks the same."""
        return symbol(sp.Dummy(str(getattr(self.source, "name", self.source)), **self.source.assumptions0))

    def __reduce__(self) -> tuple[Any, ...]:
        return symbol, (self.source,)


class Prime(Base):
    """A prime (or -1, or an integer too hard to factor) under an exponent that is not a small integer."""

    __slots__ = ("value",)

    def __init__(self, value: int) -> None:
        self.value, self.key, self.free, self.delicate = value, f"<{value:x}>", _NO_SYMBOLS, value < 0

    def __reduce__(self) -> tuple[Any, ...]:
        return prime, (self.value,)


class Sum(Base):
    """An irreducible sum of monomials with coprime integer coefficients, the first of them positive."""

    __slots__ = ("terms",)

    def __init__(self, terms: tuple[Expr, ...]) -> None:
        self.terms, self.key = terms, f"({'+'.join([term.key for term in terms])})"
        self.free = _NO_SYMBOLS.union(*[term.free for term in terms])
        self.delicate = any(term.delicate for term in terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return irreducible_sum, (self.terms,)


class Call(Base):
    """A function of expressions. `head` builds its SymPy form."""

    __slots__ = ("args", "binds", "head")

    def __init__(self, head: Any, args: tuple[Expr, ...]) -> None:
        self.head, self.args, self.binds = head, args, hasattr(head, "bound")
        name = head.__name__ if isinstance(head, type) else repr(head)
        self.key = f"{name}[{','.join([arg.key for arg in args])}]"
        self.free = _NO_SYMBOLS.union(*[arg.free for arg in args])
        if self.binds and head.bound:
            self.free = free_of(self.free, head.bound)
        self.delicate = True

    def __reduce__(self) -> tuple[Any, ...]:
        return call_base, (self.head, self.args)


class Oriented(Base):
    """Minus a base, or its absolute value, under an exponent that keeps the sign from coming out."""

    __slots__ = ("absolute", "inner")

    def __init__(self, inner: Base, absolute: bool) -> None:
        self.inner, self.absolute, self.free, self.delicate = inner, absolute, inner.free, True
        self.key = inner.key + ("|" if absolute else "-")

    def __reduce__(self) -> tuple[Any, ...]:
        return oriented, (self.inner, self.absolute)


class Expr:
    """`coefficient` times the product of `base ** exponent` over `factors`."""

    __slots__ = (
        "__weakref__",
        "_key",
        "_negated",
        "_unit",
        "base",
        "coefficient",
        "delicate",
        "factors",
        "free",
        "integer",
        "number",
    )

    def __init__(self, coefficient: Rational, factors: dict[Base, Expr]) -> None:
        free, delicate = _NO_SYMBOLS, False
        for base, exponent in factors.items():
            free = free | base.free if free else base.free
            if exponent.integer is None:
                free |= exponent.free
                delicate = True
            elif base.delicate:
                delicate = True
        self.coefficient = coefficient
        self.factors = factors if len(factors) < 2 else {base: factors[base] for base in sorted(factors, key=_by_key)}
        self.free: frozenset[Symbol] = free
        self.delicate: bool = delicate
        self.number: Rational | None = None if factors else coefficient
        self.integer: int | None = coefficient if not factors and type(coefficient) is int else None
        self.base: Base | None = None  # the base, if the expression is nothing more than one
        self._key: str | None = None
        self._unit: Expr | None = None
        self._negated: Expr | None = None

    @property
    def key(self) -> str:
        """A string that orders expressions: by their factors, and then by their coefficient."""
        if self._key is None:
            powers = [
                base.key if power is ONE else f"{base.key}^{{{power.key}}}" for base, power in self.factors.items()
            ]
            top, bottom = self.coefficient.numerator, self.coefficient.denominator
            self._key = f"{'*'.join(powers) or '~'} {top:x}" + (f"/{bottom:x}" if bottom != 1 else "")
        return self._key

    @property
    def unit(self) -> Expr:
        """The expression without its coefficient."""
        if self._unit is None:
            if type(self.coefficient) is int and self.coefficient == 1:
                return self
            self._unit = monomial(1, self.factors)
        return self._unit

    def scaled(self, factor: Rational) -> Expr:
        if type(factor) is int and -1 <= factor <= 1:
            return self if factor > 0 else -self if factor else ZERO
        return monomial(_times(self.coefficient, factor), self.factors) if factor else ZERO

    def without(self, *bases: Base) -> Expr:
        if not bases:
            return self
        return monomial(self.coefficient, {base: power for base, power in self.factors.items() if base not in bases})

    def split(self, *variables: Symbol) -> tuple[Expr, Expr]:
        """The factors that are free of the variables, and the others."""
        moving = {
            base: power
            for base, power in self.factors.items()
            if not (base.free.isdisjoint(variables) and power.free.isdisjoint(variables))
        }
        if not moving:
            return self, ONE
        fixed = {base: power for base, power in self.factors.items() if base not in moving}
        return monomial(self.coefficient, fixed), monomial(1, moving)

    def __add__(self, other: Operand) -> Expr:
        return _add_two(self, other if isinstance(other, Expr) else number(other))

    def __sub__(self, other: Operand) -> Expr:
        return self + -other

    def __rsub__(self, other: Operand) -> Expr:
        return -self + other

    def __neg__(self) -> Expr:
        if self._negated is None:
            self._negated = monomial(-self.coefficient, self.factors)
        return self._negated

    def __mul__(self, other: Operand) -> Expr:
        if not isinstance(other, Expr):
            return self.scaled(other)
        return other if self is ONE else self if other is ONE else _multiply_two(self, other)

    def __truediv__(self, other: Operand) -> Expr:
        return self * integer_power(lift(other), -1)

    def __rtruediv__(self, other: Operand) -> Expr:
        return integer_power(self, -1) * other

    def __pow__(self, exponent: Operand) -> Expr:
        return powers.power(self, lift(exponent))

    def __rpow__(self, base: Operand) -> Expr:
        return powers.power(lift(base), self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __reduce__(self) -> tuple[Any, ...]:
        return monomial, (self.coefficient, self.factors)

    def __repr__(self) -> str:
        return self.key


def free_of(symbols: Iterable[Symbol], variables: Iterable[Symbol]) -> frozenset[Symbol]:
    """The symbols that are neither among the variables nor functions of them."""
    bound = frozenset(variables)
    return frozenset([each for each in symbols if each.free.isdisjoint(bound)])


def symbol(source: sp.Expr) -> Symbol:
    return intern(source, Symbol, source)


def dummy(name: str, **assumptions: bool) -> Symbol:
    return symbol(sp.Dummy(name, **assumptions))


def prime(value: int) -> Prime:
    return intern((Prime, value), Prime, value)


def irreducible_sum(terms: tuple[Expr, ...]) -> Sum:
    return intern(terms, Sum, terms)


def call_base(head: Any, args: tuple[Expr, ...]) -> Call:
    return intern((head, args), Call, head, args)


def oriented(inner: Base, absolute: bool) -> Oriented:
    return intern((inner, absolute), Oriented, inner, absolute)


def monomial(coefficient: Rational, factors: dict[Base, Expr]) -> Expr:
    """The expression with exactly these factors, which must already be in normal form."""
    ratio: Hashable = coefficient
    if type(coefficient) is not int:
        ratio = top, bottom = coefficient.numerator, coefficient.denominator  # a Fraction is slow to hash
        if bottom == 1:
            ratio = coefficient = top
    if len(factors) == 1:
        [(base, exponent)] = factors.items()
        if exponent is ONE and ratio == 1:
            return base.expr
        # A base keeps its own negative alive, so an identity that held the base would keep both for ever.
        identity: Hashable = (ratio, id(base), id(exponent))
    else:
        identity = (ratio, frozenset(factors.items())) if factors else (ratio,)
    reference = _interned.get(identity)
    return (reference and reference()) or _stored(identity, Expr(coefficient, factors))


def number(value: Rational) -> Expr:
    return (type(value) is int and _SMALL.get(value)) or monomial(value, {})


def lift(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else number(value)


def _times(first: Rational, second: Rational) -> Rational:
    """A product of rationals. Arithmetic on a Fraction is slow, even with 1."""
    if type(first) is int and first == 1:
        return second
    return first if type(second) is int and second == 1 else first * second


def product(operands: Iterable[Expr]) -> Expr:
    coefficient: Rational = 1
    factors: dict[Base, Expr] = {}
    for operand in operands:
        coefficient = _times(coefficient, operand.coefficient)
        for base, exponent in operand.factors.items():
            factors[base] = factors[base] + exponent if base in factors else exponent
    return settle(coefficient, factors)


def stays_a_power(value: Rational, exponent: Rational) -> bool:
    """Whether a power of a number is too long to write out."""
    count, bits = max(exponent, -exponent), value.numerator.bit_length() + value.denominator.bit_length()
    return count > LARGEST_NUMBER_POWER or (count > ALWAYS_MULTIPLIED and count * bits > LONGEST_NUMBER_POWER)


@lru_cache(CACHE_SIZE)
def integer_power(base: Expr, exponent: int) -> Expr:
    if exponent == 1:
        return base
    if base is ZERO and exponent < 0:
        raise PoleError("division by zero")
    factors = {inner: power.scaled(exponent) for inner, power in base.factors.items()}
    coefficient = base.coefficient
    if abs(exponent) > ALWAYS_MULTIPLIED and coefficient not in (-1, 0, 1) and stays_a_power(coefficient, exponent):
        sign = -1 if coefficient < 0 else 1
        return settle(sign if exponent % 2 else 1, factors) * powers.number_power(coefficient * sign, number(exponent))
    if coefficient != 1:
        coefficient = coefficient**exponent if exponent >= 0 else Fraction(coefficient) ** exponent
    return settle(coefficient, factors)


def settle(coefficient: Rational, factors: dict[Base, Expr]) -> Expr:
    """The normal form of a product whose exponents have just changed. It consumes `factors`."""
    if not coefficient:
        return ZERO
    for base, exponent in factors.items():
        if exponent is ZERO or type(base) in (Prime, Oriented):
            break
    else:
        return monomial(coefficient, factors)
    for base in list(factors):
        if factors.get(base) is ZERO:
            del factors[base]
        elif isinstance(base, Prime) and (taken := _settle_prime(base, factors)) != 1:
            coefficient *= taken
        elif isinstance(base, Oriented) and _settle_oriented(base, factors) < 0:
            coefficient = -coefficient
    return monomial(coefficient, factors)


def _settle_prime(base: Prime, factors: dict[Base, Expr]) -> Rational:
    """Take the whole part of the exponent out, and return that power."""
    exponent = powers.modulo_two(factors[base]) if base.value < 0 else factors[base]
    constant = polynomial.constant_term(exponent)
    whole = constant.numerator // constant.denominator
    if whole and base.value > 0 and stays_a_power(base.value, whole):
        return 1
    _set(factors, base, exponent - whole if whole else exponent)
    return base.value**whole if whole >= 0 else Fraction(1, base.value**-whole)


def _settle_oriented(base: Oriented, factors: dict[Base, Expr]) -> int:
    """Merge -B or |B| with integer powers of B, and return the sign that this takes out."""
    exponent, plain = factors[base], factors.get(base.inner, ZERO)
    if exponent.integer is not None:
        moved = -(exponent.integer // 2 * 2 if base.absolute else exponent.integer)
    elif plain.integer is not None:
        moved = plain.integer // 2 * 2 if base.absolute else plain.integer
    else:
        return 1
    _set(factors, base, exponent + moved)
    _set(factors, base.inner, plain - moved)
    return -1 if moved % 2 else 1


def _set(factors: dict[Base, Expr], base: Base, exponent: Expr) -> None:
    if exponent is ZERO:
        factors.pop(base, None)
    else:
        factors[base] = exponent


@lru_cache(CACHE_SIZE)
def _add_two(first: Expr, second: Expr) -> Expr:
    if first.number is not None and second.number is not None:
        return number(first.number + second.number)
    return addition.add((first, second))


@lru_cache(CACHE_SIZE)
def _multiply_two(first: Expr, second: Expr) -> Expr:
    if first.number is not None:
        return second.scaled(first.number)
    return first.scaled(second.number) if second.number is not None else product((first, second))


_SMALL = {value: monomial(value, {}) for value in range(-16, 17)}
ZERO, ONE, HALF = number(0), number(1), number(Fraction(1, 2))
E = symbol(sp.E)
PI = symbol(sp.pi).expr
INEXACT = symbol(sp.Float(1))  # a factor of 1 that makes a number show as a decimal

# Arithmetic and the normal form define each other: exponents are expressions too.
from bayes_sym.algebra import addition, polynomial, powers  # noqa: E402
