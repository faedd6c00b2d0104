"""Addition: take out the common factor, multiply the rest out with FLINT, and factor it again.

Every power becomes a polynomial variable (a generator): exp(2 t + s) is exp(t)^2 exp(s).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb, gcd, lcm, prod
from operator import attrgetter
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
MANY_FACTORS = 12  # a degree at which trying all the subsets of the linear factors starts to tell
MOST_FACTORED_TERMS = 3000  # a longer polynomial loses only its common factor
MOST_FACTORED_FUNCTIONS = 64  # and so does a sum of more functions
MOST_TERMS = 100_000  # that a product may have. Past this, the sums in it are not multiplied out

_by_key = attrgetter("key")


def add(operands: Iterable[Expr]) -> Expr:
    live = [operand for operand in operands if operand is not ZERO]
    if len(live) < 2:
        return live[0] if live else ZERO
    if all(map(_is_linear, live)):
        return _primitive(_merged(pair for operand in live for pair in polynomial.parts(operand).items()))
    if len({operand.unit for operand in live}) < len(live):
        merged = _merged((operand.unit, operand.coefficient) for operand in live)
        if len(live := [unit.scaled(coefficient) for unit, coefficient in merged.items()]) < 2:
            return add(live)
    return _add_unlike(tuple(live))


def _merged(terms: Iterable[tuple[Expr, Rational]]) -> dict[Expr, Rational]:
    """The coefficient of each monomial that does not cancel."""
    found: dict[Expr, Rational] = {}
    for unit, coefficient in terms:
        found[unit] = found[unit] + coefficient if unit in found else coefficient
    return found if all(found.values()) else {unit: value for unit, value in found.items() if value}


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
    if len(coefficients) < 2:
        return next((unit.scaled(coefficient) for unit, coefficient in coefficients.items()), ZERO)
    units = sorted(coefficients, key=_by_key)
    whole, below = [coefficients[unit] for unit in units], 1
    if set(map(type, whole)) != {int}:
        below = lcm(*[value.denominator for value in whole])
        whole = [value.numerator * (below // value.denominator) for value in whole]
    content = gcd(*whole) if whole[0] > 0 else -gcd(*whole)  # type: ignore[arg-type]
    base = irreducible_sum(tuple([unit.scaled(value // content) for unit, value in zip(units, whole, strict=True)]))
    return base.expr.scaled(content if below == 1 else Fraction(content, below))


@lru_cache(CACHE_SIZE)
def _add_unlike(operands: tuple[Expr, ...]) -> Expr:
    if (aligned := shifts.align_gammas(operands)) is not None:
        return add(aligned)
    first = operands[0].factors
    same = [base for base, power in first.items() if all(other.factors.get(base) is power for other in operands)]
    rows = [_degrees(operand.without(*same) if same else operand) for operand in operands]
    lowest = dict(rows[0][1])
    for _, row in rows[1:]:
        lowest = {g: low for g in lowest | row if (low := min(lowest.get(g, 0), row.get(g, 0)))}
    if lowest:
        rows = [(c, {g: d for g in row | lowest if (d := row.get(g, 0) - lowest.get(g, 0))}) for c, row in rows]
    total = _plainly_irreducible(rows) or _among_many_functions(rows) or _Ring(rows).factored_total()
    if same or lowest:
        total = product((monomial(1, {base: first[base] for base in same}), _from_degrees(lowest.items()), total))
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


def _among_many_functions(rows: Sequence[tuple[Rational, Degrees]]) -> Expr | None:
    """A long sum with a function or two in each term, as the pieces of an integral give, multiplied out and no more.

    FLINT holds every generator's degree in every term, which would take quadratic time.
    """
    sums = [[(base, degree) for (base, unit), degree in row.items() if unit is None] for _, row in rows]
    if any(len(found) > 1 or (found and found[0][1] > 1) for found in sums):
        return None
    inner = [term for found in sums for base, _ in found for term in polynomial.children(base)]
    if len(rows) + len(inner) <= MOST_FACTORED_FUNCTIONS:
        return None
    bases = {base for _, row in rows for base, _ in row} | {base for term in inner for base in term.factors}
    if sum(isinstance(base, Call) for base in bases) <= MOST_FACTORED_FUNCTIONS:
        return None
    operands = (_from_degrees(row.items()).scaled(coefficient) for coefficient, row in rows)
    return _primitive(_merged(pair for operand in operands for pair in polynomial.parts(operand).items()))


def _has_relations(generator: Generator) -> bool:
    """Whether distinct monomials in it may be equal, as they are when a square root is squared."""
    base, unit = generator
    return unit is not None and (not isinstance(base, Symbol | Call) or any(isinstance(b, Sum) for b in unit.factors))


@lru_cache(CACHE_SIZE)
def _degrees(expr: Expr) -> tuple[Rational, Degrees]:
    coefficient = expr.coefficient
    degrees: Degrees = defaultdict(int)
    for base, exponent in expr.factors.items():
        if exponent.integer is not None and not isinstance(base, Oriented):
            degrees[base, None if isinstance(base, Sum) else ONE] += exponent.integer
            continue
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
        return self.opening and generator[1] is None and degree <= polynomial.largest_expansion(generator[0])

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
            value = coefficient if type(coefficient) is int else flint.fmpq(*coefficient.as_integer_ratio())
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

    def _terms(self, poly: Any) -> list[tuple[Expr, Rational]]:
        """Each monomial with its coefficient."""
        found = []
        for vector, coefficient in poly.terms():
            degrees = [
                (generator, degree if below == 1 else Fraction(degree, below))
                for (generator, below), degree in zip(self.denominators.items(), map(int, vector), strict=False)
                if degree
            ]
            term, value = _from_degrees(degrees), _rational(coefficient)
            found.append((term, value) if term.unit is term else (term.unit, term.coefficient * value))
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
        found = self._terms(total) if len(total) < 2 or any(map(_has_relations, self.generators)) else []
        if len(dict(found)) < len(found) or any(_can_expand(unit) for unit, _ in found):
            return add(part for unit, value in found for part in polynomial.terms(unit.scaled(value)))
        if len(total) < 2:
            return _primitive(dict(found))
        constant, factors = _factored(total)
        if len(factors) == 1 and factors[0][1] == 1 and found:
            return _primitive(dict(found))
        bases = [integer_power(self._irreducible(factor), int(count)) for factor, count in factors]
        return product(bases).scaled(_rational(constant))

    def _irreducible(self, poly: Any) -> Expr:
        return _primitive(_merged(self._terms(poly)))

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


def _rational(value: Any) -> Rational:
    top, bottom = int(value.p), int(value.q)
    return top if bottom == 1 else Fraction(top, bottom)


def _factored(total: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """FLINT's factors. It is spared a polynomial in which some generator stands just once, to the first degree."""
    columns = list(zip(*total.monoms(), strict=True)) if len(total) < 10 else []
    if not any(map(all, columns)) and 1 in map(sum, columns):
        return flint.fmpq(1), [(total, 1)]
    return _factors_of(total) if _is_modest(total) else _roughly_factored(total)


def _factors_of(poly: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """FLINT lifts the factors at 0. If there are many, as in (a + 1) (a + 2) ... + y g, it tries all their subsets."""
    degrees = sorted(poly.degrees())
    if len(degrees) < 2 or degrees[-1] < MANY_FACTORS or len(poly) < MANY_FACTORS**2 / 2 or sum(degrees[:-2]) > 2:
        return poly.factor()
    content, generators = poly.term_content(), poly.context().gens()
    away, back = ([g + side * (3 + 4 * k) for k, g in enumerate(generators)] for side in (1, -1))
    constant, factors = (poly / content).compose(*away).factor()
    return constant, [(content, 1), *((factor.compose(*back), count) for factor, count in factors)]


def _is_modest(poly: Any) -> bool:
    return bool(poly.total_degree() <= HIGHEST_FACTORED_DEGREE and len(poly) <= MOST_FACTORED_TERMS)


def _roughly_factored(total: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """A polynomial of high degree is factored only as one in powers of its generators, if that is of low degree."""
    content = total.term_content()
    deflated, strides = (total / content).deflation()
    constant, factors = _factors_of(deflated) if _is_modest(deflated) else (flint.fmpq(1), [(deflated, 1)])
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
        if unit is None and 0 < degree <= polynomial.largest_expansion(base):
            rest = expr / base.expr
            return [part for term in polynomial.children(base) for part in _opened(term * rest)]
    return [expr]
