"""Views of an expression as a sum: its terms, and its coefficients in a base or a variable."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import comb, prod
from typing import cast

from bayes_sym.algebra import addition
from bayes_sym.algebra.expr import (
    CACHE_SIZE,
    ONE,
    ZERO,
    Base,
    Call,
    Expr,
    Oriented,
    Rational,
    Sum,
    Symbol,
    monomial,
    number,
    settle,
)

LARGEST_EXPANSION = 40  # a higher power of a sum is never multiplied out
LARGEST_OF_A_CONSTANT = 6
LONGEST_EXPANSION = 5000  # terms


def expandable_power(exponent: Expr) -> bool:
    return exponent.integer is not None and 0 < exponent.integer <= LARGEST_EXPANSION


def expandable(base: Base, exponent: Expr) -> bool:
    return isinstance(base, Sum) and exponent.integer is not None and 0 < exponent.integer <= largest_expansion(base)


def largest_expansion(base: Base) -> int:
    """A high power of a constant such as log 10 - 2 log 3 is a coefficient, and multiplying it out gains nothing."""
    return LARGEST_EXPANSION if base.free or not base.delicate else LARGEST_OF_A_CONSTANT


def is_long_expansion(expr: Expr) -> bool:
    """Whether multiplying out may give more terms than are worth taking one by one."""
    sums = [(len(children(b)), int(power.coefficient)) for b, power in expr.factors.items() if expandable(b, power)]
    return prod(comb(terms + degree - 1, degree) for terms, degree in sums) > LONGEST_EXPANSION


@lru_cache(CACHE_SIZE)
def parts(expr: Expr) -> dict[Expr, Rational]:
    """The expression multiplied out, as the rational coefficient of each monomial."""
    for base, exponent in expr.factors.items():
        if isinstance(base, Sum) and expandable(base, exponent):
            rest = settle(expr.coefficient, {**expr.factors, base: exponent - 1})
            if rest.number is not None:
                return {term.unit: term.coefficient * rest.number for term in base.terms}
            found: dict[Expr, Rational] = defaultdict(int)
            for term in base.terms:
                for unit, coefficient in parts(term * rest).items():
                    found[unit] += coefficient
            return {unit: coefficient for unit, coefficient in found.items() if coefficient}
    return {} if expr is ZERO else {expr.unit: expr.coefficient}


def terms(expr: Expr) -> list[Expr]:
    return [unit.scaled(coefficient) for unit, coefficient in parts(expr).items()]


def constant_term(expr: Expr) -> Rational:
    return parts(expr).get(ONE, 0) if expr.number is None else expr.number


def collect(expr: Expr, moves: Callable[[Base, Expr], bool]) -> dict[Expr, Expr]:
    """The expression as a sum of key times value, the keys being made of the factors that `moves` picks."""
    fixed: dict[Base, Expr] = {}
    whole: dict[Base, Expr] = {}
    sums: list[dict[Expr, Expr]] = []
    for base, exponent in expr.factors.items():
        if not moves(base, exponent):
            fixed[base] = exponent
        elif isinstance(base, Sum) and expandable(base, exponent):
            sums += [_merged(pair for term in base.terms for pair in collect(term, moves).items())] * int(
                exponent.coefficient
            )
        else:
            whole[base] = exponent
    if not whole and not sums:
        return {ONE: expr}
    outside = monomial(expr.coefficient, fixed)
    found = {monomial(1, whole): outside} if whole else {key: outside * value for key, value in sums.pop(0).items()}
    for factor in sums:
        found = _merged(
            pair
            for key, value in found.items()
            for other, coefficient in factor.items()
            for pair in _recollected(key * other, value * coefficient, moves)
        )
    return found


def _recollected(key: Expr, value: Expr, moves: Callable[[Base, Expr], bool]) -> Iterator[tuple[Expr, Expr]]:
    """Radicals may have met in `key`, and left a number or a sum there."""
    if key.coefficient == 1 and all(moves(b, e) and not expandable(b, e) for b, e in key.factors.items()):
        yield key, value
    else:
        yield from ((inner, value * coefficient) for inner, coefficient in collect(key, moves).items())


def _merged(pairs: Iterator[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    grouped = defaultdict(list)
    for key, value in pairs:
        grouped[key].append(value)
    return {
        key: total
        for key, values in grouped.items()
        if (total := values[0] if len(values) == 1 else addition.add(values)) is not ZERO
    }


@lru_cache(CACHE_SIZE)
def expand_in(expr: Expr, *variables: Symbol) -> dict[Expr, Expr]:
    """The expression as a sum of functions of the variables, each with its coefficient: exp(t + c) has exp(c)."""
    found = collect(
        expr, lambda base, power: not (base.free.isdisjoint(variables) and power.free.isdisjoint(variables))
    )
    if not expr.delicate:
        return found
    pairs = []
    for key, coefficient in found.items():
        fixed = {
            b: expand_in(p, *variables).get(ONE, ZERO) for b, p in key.factors.items() if b.free.isdisjoint(variables)
        }
        constant = settle(1, fixed)
        moving = key / constant
        pairs.append((moving.unit, coefficient * constant * moving.coefficient))
    return _merged(iter(pairs))


def by_transcendental_part(expr: Expr, variable: Symbol) -> dict[Expr, Expr]:
    """Like `expand_in`, but each rational function of the variable stays with the function that it multiplies."""
    groups = defaultdict(list)
    for key, coefficient in expand_in(expr, variable).items():
        plain = key.factors.get(variable, ZERO).integer is not None
        groups[key.without(variable) if plain else key].append(key * coefficient)
    parts = (addition.add(group).split(variable) for group in groups.values())
    return _merged((moving, constant) for constant, moving in parts)


@lru_cache(CACHE_SIZE)
def powers_of(expr: Expr, base: Base) -> dict[int, Expr]:
    """The coefficient of each integer power of a base. They may still hold it in another way, as exp(x) holds x."""

    def moves(inner: Base, exponent: Expr) -> bool:
        if inner is base:
            return exponent.integer is not None
        return isinstance(inner, Sum) and expandable(inner, exponent) and any(base in t.factors for t in inner.terms)

    return {int(key.factors.get(base, ZERO).coefficient): value for key, value in collect(expr, moves).items()}


def laurent(expr: Expr, variable: Symbol) -> dict[int, Expr] | None:
    """The coefficient of each integer power of the variable, if there is nothing else of it."""
    if variable not in expr.free:
        return {0: expr}
    found = powers_of(expr, variable)
    if not any(variable in value.free for value in found.values()):
        return found
    # Radicals may cancel, as in (√t - 1) (√t + 1).
    terms = expand_in(expr, variable) if sum(isinstance(base, Sum) for base in expr.factors) > 1 else {expr: ONE}
    degrees = [key.factors.get(variable, ZERO).integer if key.factors.keys() <= {variable} else None for key in terms]
    return None if None in degrees or not terms else dict(zip(cast(list[int], degrees), terms.values(), strict=True))


def coefficients(expr: Expr, variable: Symbol, most: int | None = None) -> list[Expr] | None:
    """The coefficients, lowest first, of a polynomial; padded to degree `most` if that is given."""
    found = laurent(expr, variable)
    if found is None or min(found) < 0 or max(found) > (LARGEST_EXPANSION**2 if most is None else most):
        return None
    return [found.get(degree, ZERO) for degree in range((max(found) if most is None else most) + 1)]


@lru_cache(CACHE_SIZE)
def linear(expr: Expr, variable: Symbol) -> tuple[Expr, Expr] | None:
    """The intercept and the slope."""
    found = coefficients(expr, variable, 1)
    return None if found is None else (found[0], found[1])


def fraction(expr: Expr) -> tuple[Expr, Expr]:
    """The factors without and with a negative exponent, as a numerator and a denominator."""
    below = {base: -power for base, power in expr.factors.items() if power.coefficient < 0 and not power.factors}
    return expr.without(*below), monomial(1, below)


def divide(top: list[Expr], bottom: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The quotient and the remainder of two polynomials, given and returned as coefficients."""
    rest, quotient = list(top), []
    while len(rest) >= len(bottom):
        lead = rest.pop() / bottom[-1]
        quotient.append(lead)
        for offset, coefficient in enumerate(reversed(bottom[:-1]), start=1):
            rest[-offset] -= lead * coefficient
    return quotient[::-1], rest


def from_coefficients(values: list[Expr], at: Expr) -> Expr:
    return addition.add([value * at ** number(degree) for degree, value in enumerate(values)])


def shifted(values: list[Expr], origin: Expr) -> list[Expr]:
    """A polynomial's coefficients in the distance from `origin`."""
    if origin is ZERO:
        return values
    return [
        addition.add(c * origin ** (j - k) * comb(j, k) for j, c in enumerate(values) if j >= k)
        for k in range(len(values))
    ]


def children(base: Base) -> tuple[Expr, ...]:
    if isinstance(base, Sum):
        return base.terms
    if isinstance(base, Call):
        return base.args
    return (base.inner.expr,) if isinstance(base, Oriented) else ()


@lru_cache(CACHE_SIZE)
def bases_in(expr: Expr) -> tuple[Call | Oriented, ...]:
    """Every call and oriented base at any depth, the inner ones first. Binders are not entered."""
    if not expr.delicate:
        return ()
    found: list[Call | Oriented] = []
    for base, exponent in expr.factors.items():
        found += bases_in(exponent)
        if base.delicate and not base.binds:
            found += [inner for child in children(base) for inner in bases_in(child)]
        if isinstance(base, Call | Oriented):
            found.append(base)
    return tuple(dict.fromkeys(found))


def binders_in(expr: Expr) -> list[Call]:
    """The outermost integrals, sums and searches."""
    return [base for base in bases_in(expr) if isinstance(base, Call) and base.binds]


def calls_in(expr: Expr, *heads: object) -> list[Call]:
    """The calls at any depth whose head is one of `heads`, or an instance of one."""
    return [b for b in bases_in(expr) if isinstance(b, Call) and (b.head in heads or type(b.head) in heads)]
