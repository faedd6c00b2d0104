"""Matrices of exact numbers."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from flint import fmpq, fmpq_mat

from bayes_sym.algebra.expr import INEXACT, ZERO, Expr, PoleError, Rational, Symbol, number
from bayes_sym.errors import ModelError

SMALL = 2500  # entries; a larger matrix is told from others by identity, and is not multiplied out needlessly
MOST_BITS_INVERTED = 10**6  # in a matrix whose inverse is written out
ROUNDING = Fraction(1, 10**12)  # decimals that come this close to symmetry or to an equation, relatively, meet it
LARGEST_SQUARE = 200  # rows of a matrix that is inverted, in exact arithmetic


class Constant:
    """The `entries`, which show as decimals if they are `inexact`."""

    free: frozenset[Symbol] = frozenset()
    name: str | None = None  # of the symbol that it was given for, by which it shows if it is large

    def __init__(self, entries: fmpq_mat, inexact: bool = False, key: str | None = None) -> None:
        self.entries, self.inexact = entries, inexact
        self.shape: tuple[int, int] = (entries.nrows(), entries.ncols())
        self.rows, self.cols = map(number, self.shape)
        self.is_small = self.shape[0] * self.shape[1] <= SMALL
        if key is None and self.is_small:
            key = hashlib.blake2b(f"{self.shape}{entries.entries()}{inexact}".encode(), digest_size=12).hexdigest()
        self.key = key or uuid.uuid4().hex

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        values = list(map(rational, self.entries.entries()))
        return of_rationals, (*self.shape, values, self.inexact, self.key), {"name": self.name}

    @cached_property
    def T(self) -> Constant:
        if self.is_symmetric:
            return self
        flipped = Constant(self.entries.transpose(), self.inexact)
        flipped.T = self
        return flipped

    @cached_property
    def is_symmetric(self) -> bool:
        return self.rows is self.cols and bool(self.entries == self.entries.transpose())

    @cached_property
    def multiple(self) -> Expr | None:
        """The c, if the matrix is c times the identity or is zero."""
        if self.entries == fmpq_mat(*self.shape):
            return ZERO
        if self.rows is self.cols and self.entries == eye(self.shape[0]) * self.entries[0, 0]:
            return self.scalar(self.entries[0, 0])
        return None

    def scalar(self, value: fmpq) -> Expr:
        return (INEXACT.expr if self.inexact else number(1)) * rational(value)

    def _square(self) -> fmpq_mat:
        refuse_large(self.shape[0])
        return self.entries

    @cached_property
    def determinant(self) -> Expr:
        return self.scalar(self._square().det())

    @cached_property
    def inverse(self) -> Constant:
        if self.determinant is ZERO:
            raise PoleError("a matrix that it inverts is singular")
        return Constant(self.entries.inv(), self.inexact) if self.is_small else Solver(self)

    @cached_property
    def is_semidefinite(self) -> bool:
        """By Descartes' rule, which is exact when all the roots are real."""
        if not self.is_symmetric:
            return False
        whole, _ = self._square().numer_denom()
        if not self.is_small and _is_surely_definite(self.entries):
            return True
        return all(coefficient >= 0 for coefficient in (-whole).charpoly().coeffs())


class Solver(Constant):
    """The inverse of a large matrix. Solving for a few columns is far quicker than writing it out."""

    def __init__(self, source: Constant) -> None:
        self.source, self.inexact, self.key, self.is_small = source, source.inexact, source.key + "^", False
        self.shape, self.rows, self.cols = source.shape, source.rows, source.cols
        self.inverse, self.determinant, self.is_symmetric = source, 1 / source.determinant, source.is_symmetric
        self.multiple = source.multiple and 1 / source.multiple

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.source,)

    @cached_property
    def entries(self) -> fmpq_mat:
        digits = max(value.bit_length() for value in self.source.entries.numer_denom()[0].entries())
        if self.shape[0] ** 2 * digits > MOST_BITS_INVERTED:
            raise ModelError(
                f"the inverse of a matrix with {self.shape[0]} rows of such long numbers is too large to write out: "
                "derive the result in matrix symbols first, and put the numbers in last"
            )
        return self.source.entries.inv()

    @cached_property
    def T(self) -> Constant:
        return self if self.is_symmetric else self.source.T.inverse

    @cached_property
    def is_semidefinite(self) -> bool:
        return self.source.is_semidefinite


def _is_surely_definite(entries: fmpq_mat) -> bool:
    """Whether R'AR is diagonally dominant, in exact arithmetic, for an R that makes it near the identity."""
    import numpy as np

    try:
        lower = np.linalg.cholesky(np.array([[float(value) for value in row] for row in entries.tolist()]))
        rough = np.linalg.inv(lower) * 2.0**40 * np.abs(lower).max()
        change = fmpq_mat([[int(value) for value in row] for row in rough])
    except (np.linalg.LinAlgError, OverflowError, ValueError):
        return False
    rows = (change * entries * change.transpose()).numer_denom()[0].tolist()
    return all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows))


def refuse_large(size: int) -> None:
    if size > LARGEST_SQUARE:
        raise ModelError(
            f"a matrix of numbers with {size} rows would have to be inverted, and the limit is {LARGEST_SQUARE}: "
            "write a large covariance as a multiple of Identity(n), plus a product of narrow matrices if need be"
        )


def rational(value: fmpq) -> Rational:
    return Fraction(int(value.p), int(value.q)) if value.q != 1 else int(value.p)


def exact(value: Rational) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def of_rationals(
    rows: int, cols: int, values: Sequence[Rational], inexact: bool = False, key: str | None = None
) -> Constant:
    return Constant(fmpq_mat(rows, cols, list(map(exact, values))), inexact, key)


def eye(size: int) -> fmpq_mat:
    entries = fmpq_mat(size, size)
    for i in range(size):
        entries[i, i] = 1
    return entries


@lru_cache(32)
def picking(rows: int, cols: int, index: int | None) -> Constant:
    """A row or column of ones, or with a single one."""
    if index is not None and not 0 <= index < rows * cols:
        raise ModelError(f"a vector of {rows * cols} entries has none at the index {index}")
    return Constant(fmpq_mat(rows, cols, [int(index in (None, i)) for i in range(rows * cols)]))


@lru_cache(64)
def times(left: Constant, right: Constant) -> Constant:
    if isinstance(left, Solver) and right.shape[1] < right.shape[0]:
        return Constant(left.source.entries.solve(right.entries, algorithm="dixon"), left.inexact or right.inexact)
    if isinstance(right, Solver) and left.shape[0] < left.shape[1]:
        return times(right.T, left.T).T
    return Constant(left.entries * right.entries, left.inexact or right.inexact)


def combination(terms: Sequence[tuple[Constant, Rational]], inexact: bool = False) -> Constant:
    first, *others = (constant.entries * exact(factor) for constant, factor in terms)
    return Constant(sum(others, first), inexact or any(constant.inexact for constant, _ in terms))
