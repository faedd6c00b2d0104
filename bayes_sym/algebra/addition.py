"""Addition: take out the common factor, multiply the rest out with FLINT, and factor it again.

Every power becomes a polynomial variable (a generator): exp(2 t + s) is exp(t)^2 exp(s).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb, gcd, lcm, prod
from typing import Any, TypeAlias

import flint

from bayes_sym.algebra import polynomial, shifts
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
    integer_power,
    irreducible_sum,
    monomial,
    number,
    product,
    settle,
)

# A base to the power of a monomial. None in its place stands for the whole powers of a sum.
Generator: TypeAlias = tuple[Base, Expr | None]
Degrees: TypeAlias = dict[Generator, Rational]

HIGHEST_FACTORED_DEGREE = 48
MOST_FACTORED_TERMS = 3000  # a longer polynomial loses only its common factor
MOST_TERMS = 100_000  # that a product may have. Past this, the sums in it are not multiplied out


def add(operands: Iterable[Expr]) -> Expr:
    live = [operand for operand in operands if operand is not ZERO]
    if len(live) < 2:
        return live[0] if live else ZERO
    merged: dict[Expr, Rational] = defaultdict(int)
    if all(map(_is_linear, live)):
        for operand in live:
            for unit, coefficient in polynomial.parts(operand).items():
                merged[unit] += coefficient
        return _primitive({unit: coefficient for unit, coefficient in merged.items() if coefficient})
    for operand in live:
        merged[operand.unit] += operand.coefficient
    live = [unit.scaled(coefficient) for unit, coefficient in merged.items() if coefficient]
    return _add_unlike(tuple(live)) if len(live) > 1 else add(live)


@lru_cache(CACHE_SIZE)
def _is_linear(expr: Expr) -> bool:
    if len(expr.factors) != 1:
        return not expr.factors
    [(base, exponent)] = expr.factors.items()
    return exponent is ONE and (
        isinstance(base, Symbol) or (isinstance(base, Sum) and all(map(_is_linear, base.terms)))
    )


def _primitive(coefficients: dict[Expr, Rational]) -> Expr:
    """An irreducible sum, from the coefficient of each of its monomials."""
    units = sorted(coefficients, key=lambda unit: unit.key)
    if len(units) < 2:
        return units[0].scaled(coefficients[units[0]]) if units else ZERO
    below = lcm(*[value.denominator for value in coefficients.values()])
    whole = [int(coefficients[unit] * below) for unit in units]
    content = gcd(*whole) if whole[0] > 0 else -gcd(*whole)
    base = irreducible_sum(tuple(unit.scaled(value // content) for unit, value in zip(units, whole, strict=True)))
    return monomial(content if below == 1 else Fraction(content, below), {base: ONE})


@lru_cache(CACHE_SIZE)
def _add_unlike(operands: tuple[Expr, ...]) -> Expr:
    if (aligned := shifts.align_gammas(operands)) is not None:
        return add(aligned)
    first = operands[0].factors
    same = [base for base, power in first.items() if all(other.factors.get(base) is power for other in operands)]
    rows = [_degrees(operand.without(*same) if same else operand) for operand in operands]
    lowest = {
        generator: low
        for generator in {generator: None for _, row in rows for generator in row}
        if (low := min(row.get(generator, 0) for _, row in rows))
    }
    if lowest:
        rows = [(c, {g: d for g in (*row, *lowest) if (d := row.get(g, 0) - lowest.get(g, 0))}) for c, row in rows]
    common = monomial(1, {base: first[base] for base in same})
    total = product((common, _from_degrees(lowest.items()), _plainly_irreducible(rows) or _Ring(rows).factored_total()))
    return shifts.by_pythagoras(total) if total.delicate else total


def _plainly_irreducible(rows: Sequence[tuple[Rational, Degrees]]) -> Expr | None:
    """The sum of monomials without a common factor, if one generator stands once in just one of them."""
    lone: dict[Generator, bool] = {}
    for _, row in rows:
        for generator, degree in row.items():
            if generator[1] is None or _has_relations(generator):
                return None
            lone[generator] = degree == 1 and generator not in lone
    if not any(lone.values()):
        return None
    units = {_from_degrees(row.items()): coefficient for coefficient, row in rows}
    return _primitive(units) if len(units) == len(rows) else None


def _has_relations(generator: Generator) -> bool:
    """Whether distinct monomials in it may be equal, as they are when a square root is squared."""
    base, unit = generator
    return unit is not None and (not isinstance(base, Symbol | Call) or any(isinstance(b, Sum) for b in unit.factors))


@lru_cache(CACHE_SIZE)
def _degrees(expr: Expr) -> tuple[Rational, Degrees]:
    coefficient = expr.coefficient
    degrees: Degrees = defaultdict(int)
    for base, exponent in expr.factors.items():
        vector = {ONE: exponent.number} if exponent.number is not None else polynomial.parts(exponent)
        for unit, degree in vector.items():
            whole = 0
            if unit is ONE and isinstance(base, Sum | Oriented):
                inner = base.inner if isinstance(base, Oriented) else base
                whole = degree // 2 * 2 if isinstance(base, Oriented) and base.absolute else degree // 1
                degrees[inner, None if isinstance(inner, Sum) else ONE] += whole
                coefficient *= -1 if whole % 2 and inner is not base else 1
            degrees[base, unit] += degree - whole
    return coefficient, {generator: degree for generator, degree in degrees.items() if degree}


def _from_degrees(degrees: Iterable[tuple[Generator, Rational]]) -> Expr:
    factors: dict[Base, Expr] = {}
    for (base, unit), degree in degrees:
        exponent = number(degree) if unit is None or unit is ONE else unit.scaled(degree)
        factors[base] = factors[base] + exponent if base in factors else exponent
    return settle(1, factors)


@lru_cache(64)
def _context(size: int) -> Any:
    return flint.fmpq_mpoly_ctx.get(("x", size), "lex")


class _Ring:
    """The polynomial ring in the generators of some rows, each row a coefficient and its degrees."""

    def __init__(self, rows: Sequence[tuple[Rational, Degrees]], opening: bool = True) -> None:
        self.rows, self.opening = rows, opening
        self.denominators: dict[Generator, int] = {}
        for _, row in rows:
            self._enter(row)
        self.generators = list(self.denominators)
        self.position = {generator: i for i, generator in enumerate(self.generators)}
        self.context = _context(max(len(self.generators), 1))
        self.sums: dict[Base, Any] = {}

    def _opens(self, generator: Generator, degree: Rational) -> bool:
        return self.opening and generator[1] is None and degree <= polynomial.LARGEST_EXPANSION

    def _enter(self, row: Degrees) -> None:
        for generator, degree in row.items():
            if self._opens(generator, degree):
                for term in polynomial.children(generator[0]):
                    self._enter(_degrees(term)[1])
            else:
                self.denominators[generator] = lcm(self.denominators.get(generator, 1), degree.denominator)

    def _polynomial(self, rows: Iterable[tuple[Rational, Degrees]]) -> Any:
        plain: dict[tuple[int, ...], Any] = defaultdict(int)
        products = []
        for coefficient, row in rows:
            vector, opened = [0] * self.context.nvars(), []
            for generator, degree in row.items():
                if self._opens(generator, degree):
                    opened.append((self._sum(generator[0]), int(degree)))
                else:
                    vector[self.position[generator]] = int(degree * self.denominators[generator])
            if min(vector) < 0:
                raise _LaurentError
            value = flint.fmpq(coefficient.numerator, coefficient.denominator)
            if opened:
                if _most_terms(opened) > MOST_TERMS:
                    raise _TooLongError
                term = self.context.from_dict({tuple(vector): value})
                for factor, count in opened:
                    term *= factor**count
                products.append(term)
            else:
                plain[tuple(vector)] += value
        return sum(products, self.context.from_dict(plain))

    def _sum(self, base: Base) -> Any:
        if base not in self.sums:
            self.sums[base] = self._polynomial(map(_degrees, polynomial.children(base)))
        return self.sums[base]

    def _terms(self, poly: Any) -> list[Expr]:
        found = []
        for vector, coefficient in zip(poly.monoms(), poly.coeffs(), strict=True):
            degrees = [
                (generator, int(degree) if below == 1 else Fraction(int(degree), below))
                for (generator, below), degree in zip(self.denominators.items(), vector, strict=False)
                if degree
            ]
            top, bottom = int(coefficient.p), int(coefficient.q)
            found.append(_from_degrees(degrees).scaled(top if bottom == 1 else Fraction(top, bottom)))
        return found

    def factored_total(self) -> Expr:
        try:
            total = self._polynomial(self.rows)
            if self.sums and len(total) > max(MOST_FACTORED_TERMS, 2 * sum(map(len, self.sums.values()))):
                raise _TooLongError
        except _LaurentError:
            return self._add_term_by_term()
        except _TooLongError:
            closed = _Ring(self.rows, opening=False)
            return closed._irreducible(closed._polynomial(self.rows))
        if any(map(_has_relations, self.generators)):
            found = self._terms(total)
            if len({term.unit for term in found}) < len(found) or any(map(_can_expand, found)):
                return add(part for term in found for part in polynomial.terms(term))
        if len(total) < 2:
            return add(self._terms(total))
        constant, factors = total.factor() if _is_modest(total) else _roughly_factored(total)
        bases = [integer_power(self._irreducible(factor), int(count)) for factor, count in factors]
        return product(bases).scaled(Fraction(int(constant.p), int(constant.q)))

    def _irreducible(self, poly: Any) -> Expr:
        merged: dict[Expr, Rational] = defaultdict(int)
        for term in self._terms(poly):
            merged[term.unit] += term.coefficient
        return _primitive({unit: coefficient for unit, coefficient in merged.items() if coefficient})

    def _add_term_by_term(self) -> Expr:
        operands = (_from_degrees(row.items()).scaled(coefficient) for coefficient, row in self.rows)
        opened = [term for operand in operands for term in _opened(operand)]
        return add(opened)


def _most_terms(powers: Sequence[tuple[Any, int]]) -> int:
    """A bound on the length of a product of powers of polynomials."""
    sparse = prod(comb(len(poly) + count - 1, count) for poly, count in powers)
    if sparse <= MOST_TERMS:
        return sparse
    degrees = list(map(sum, zip(*([int(d) * count for d in poly.degrees()] for poly, count in powers), strict=True)))
    whole = sum(int(poly.total_degree()) * count for poly, count in powers)
    return min(sparse, prod(degree + 1 for degree in degrees), comb(whole + sum(map(bool, degrees)), whole))


def _is_modest(poly: Any) -> bool:
    return bool(poly.total_degree() <= HIGHEST_FACTORED_DEGREE and len(poly) <= MOST_FACTORED_TERMS)


def _roughly_factored(total: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """A polynomial of high degree is factored only as one in powers of its generators, if that is of low degree."""
    content = total.term_content()
    deflated, strides = (total / content).deflation()
    constant, factors = deflated.factor() if _is_modest(deflated) else (flint.fmpq(1), [(deflated, 1)])
    return constant, [
        (content, 1),
        *((factor.inflate([max(s, 1) for s in strides]), count) for factor, count in factors),
    ]


class _TooLongError(Exception):
    """Multiplying out would give too many terms."""


class _LaurentError(Exception):
    """A sum's terms hold a negative degree, because exponents with denominators were merged in them."""


def _can_expand(expr: Expr) -> bool:
    return any(polynomial.expandable(base, exponent) for base, exponent in expr.factors.items())


def _opened(expr: Expr) -> list[Expr]:
    """The terms of an expression, with the whole part of each power of a sum multiplied out too."""
    for (base, unit), degree in _degrees(expr)[1].items():
        if unit is None and 0 < degree <= polynomial.LARGEST_EXPANSION:
            rest = expr / base.expr
            return [part for term in polynomial.children(base) for part in _opened(term * rest)]
    return [expr]
