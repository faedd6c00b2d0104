"""Scalars as polynomials in a vector: their linear and quadratic forms, and the completed square."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Expr, Symbol, monomial
from bayes_sym.algebra.substitution import substitute
from bayes_sym.results.labels import formula
from bayes_sym.vectors import invariants
from bayes_sym.vectors.invariants import Kind
from bayes_sym.vectors.inverses import inverse
from bayes_sym.vectors.letters import Marker, Name
from bayes_sym.vectors.matrix import Mat, dot, identity, named, of_word, zero


class Vector(NamedTuple):
    """A variable and its number of entries. A scalar variable counts as a vector of one."""

    symbol: Symbol
    size: Expr

    @classmethod
    def within(cls, expr: Expr, symbol: Symbol) -> Vector:
        sizes = (name.rows for name in invariants.names_in(expr) if name.marker is symbol)
        return cls(symbol, next(sizes, ONE) if isinstance(symbol, Marker) else ONE)

    @property
    def column(self) -> Mat:
        return named(self.symbol, self.size) if isinstance(self.symbol, Marker) else identity(ONE) * self.symbol.expr

    @property
    def name(self) -> str:
        return formula(self.symbol.source, as_latex=False)

    def shown(self, value: Mat) -> Expr:
        """A matrix that goes with it, as a value: a scalar, for a scalar variable."""
        return invariants.holding(value) if isinstance(self.symbol, Marker) else value.scalar

    def at(self, value: Mat) -> dict[Symbol, Expr]:
        """The substitution that puts in a column for it."""
        return {self.symbol: self.shown(value)}


class Monomial(NamedTuple):
    """The product of a'z over `vectors`, and of z'Az over the symmetric `matrices`."""

    vectors: tuple[Mat, ...]
    matrices: tuple[Mat, ...]

    @property
    def degree(self) -> int:
        return len(self.vectors) + 2 * len(self.matrices)


def form_of(base: Base, z: Vector) -> Monomial | None:
    """The base as one linear or quadratic form in z."""
    if base is z.symbol and not isinstance(base, Marker):
        return Monomial((identity(ONE),), ())
    if (found := invariants.of(base, Kind.PRODUCT)) is None:
        return None
    word = found.word
    ends = (word[0], word[0].cols), (word[-1], word[-1].rows)  # a matrix symbol of one row is not the vector
    first, last = (isinstance(end, Name) and end.marker is z.symbol and size is z.size for end, size in ends)
    inside = word[int(first) : len(word) - last]
    if not (first or last) or any(z.symbol in letter.free for letter in inside):
        return None
    rest = of_word(inside, z.size)
    if first and last and len(word) > 1:
        return Monomial((), (rest.symmetric_part,))
    return Monomial((rest if first else rest.T,), ())


def split_polynomial(key: Expr, z: Vector) -> tuple[Monomial, Expr]:
    """The factors of a product that are powers of forms, and the others."""
    vectors: list[Mat] = []
    matrices: list[Mat] = []
    others = {}
    for base, power in key.factors.items():
        if polynomial.expandable_power(power) and (form := form_of(base, z)):
            vectors += form.vectors * int(power.coefficient)
            matrices += form.matrices * int(power.coefficient)
        else:
            others[base] = power
    return Monomial(tuple(vectors), tuple(matrices)), monomial(key.coefficient, others)


def monomials(expr: Expr, z: Vector) -> Iterator[tuple[Monomial, Expr, Expr]]:
    """Each term's monomial in z, its other factors that depend on z, and its coefficient."""
    for key, coefficient in polynomial.expand_in(expr, z.symbol).items():
        yield *split_polynomial(key, z), coefficient


@dataclass(frozen=True)
class Quadratic:
    """z' curvature z - 2 z' pull + constant, which is (z - centre)' curvature (z - centre) + least."""

    curvature: Mat
    pull: Mat
    constant: Expr

    @classmethod
    def of(cls, expr: Expr, z: Vector) -> Quadratic | None:
        curvature, pull, constant = zero(z.size, z.size), zero(z.size, ONE), ZERO
        for form, other, coefficient in monomials(expr, z):
            if other.factors or form.degree > 2:
                return None
            factor = coefficient * other
            if form.degree == 2:
                curvature += (form.matrices or [(form.vectors[0] @ form.vectors[1].T).symmetric_part])[0] * factor
            elif form.degree == 1:
                pull += form.vectors[0] * (-factor / 2)
            else:
                constant += factor
        return cls(curvature, pull, constant)

    def __mul__(self, factor: Expr | int) -> Quadratic:
        return Quadratic(self.curvature * factor, self.pull * factor, self.constant * factor)

    @cached_property
    def spread(self) -> Mat:
        return inverse(self.curvature)

    @cached_property
    def centre(self) -> Mat:
        return self.spread @ self.pull

    @cached_property
    def least(self) -> Expr:
        return self.constant - dot(self.pull, self.centre)

    def at(self, z: Vector) -> Expr:
        return dot(z.column, self.curvature @ z.column - self.pull * 2) + self.constant

    def ratio_to(self, other: Quadratic) -> Expr | None:
        """The c for which this is c times the other, but for a constant."""
        pair = (self.curvature, other.curvature) if other.curvature.terms else (self.pull, other.pull)
        if not all(each.terms for each in pair):
            return None
        ratio = ONE if pair[0] == pair[1] else pair[0].terms[0][1] / pair[1].terms[0][1]
        scaled = other * ratio
        return ratio if (scaled.curvature, scaled.pull) == (self.curvature, self.pull) else None


def gradient(expr: Expr, z: Vector) -> Mat | None:
    """The a of a linear form a'z."""
    found = Quadratic.of(expr, z)
    return found.pull * -2 if found and not found.curvature.terms and found.constant is ZERO else None


def matrix_of(expr: Expr, left: Vector | None, right: Vector | None) -> Mat | None:
    """The G of a form u'Gv. A side that has no vector has one row or column."""
    column = gradient(expr, left) if left else identity(ONE) * expr
    if column is None or right is None:
        return column
    found = zero(column.rows, right.size)
    for word, factor in column.terms:
        if word and isinstance(word[-1], Name) and word[-1].marker is right.symbol:
            found += of_word(word[:-1], right.size) * factor
        elif (row := gradient(factor, right)) is not None:
            found += of_word(word) @ row.T
        else:
            return None
    return None if right.symbol in found.free else found


def shifted(expr: Expr, z: Vector, offset: Mat) -> Expr:
    """The expression at z + offset."""
    return substitute(expr, z.at(z.column + offset)) if offset.terms else expr
