"""Matrices whose entries are known scalars: to and from their entries, and their inverses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, reduce

from flint import fmpq_mat

from bayes_sym.algebra import matrices, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, PoleError, number
from bayes_sym.errors import ModelError
from bayes_sym.vectors import constants, matrix, rewriting
from bayes_sym.vectors.constants import Constant
from bayes_sym.vectors.letters import Word

MOST_ENTRIES = 10**6
LARGEST_SYMBOLIC = {1: 200, 2: 30, 3: 10}  # rows, by the number of different symbolic coefficients
LARGEST_GENERAL = 6  # rows, with more of them


def shape_of(total: matrix.Mat) -> tuple[int, int]:
    return int(total.rows.coefficient), int(total.cols.coefficient)


def is_small(total: matrix.Mat) -> bool:
    rows, cols = shape_of(total)
    return rows * cols <= constants.SMALL


def of_entries(rows: Sequence[Sequence[Expr]]) -> matrix.Mat:
    shape = len(rows), len(rows[0])
    layers: dict[Expr, fmpq_mat] = defaultdict(lambda: fmpq_mat(*shape))
    inexact = False
    for i, row in enumerate(rows):
        for j, entry in enumerate(row):
            for unit, coefficient in polynomial.parts(entry).items():
                inexact |= INEXACT in unit.factors
                layers[unit.without(INEXACT)][i, j] += constants.exact(coefficient)
    terms = (((Constant(layer, inexact),), unit) for unit, layer in layers.items())
    return matrix.reduced(number(shape[0]), number(shape[1]), terms)


def _multiplied(word: Word, size: int) -> Constant:
    factors = [constant for letter in word if (constant := rewriting.as_constant(letter))]
    return (
        reduce(lambda right, left: constants.times(left, right), reversed(factors))
        if word
        else Constant(constants.eye(size))
    )


def layers(total: matrix.Mat) -> list[tuple[Constant, Expr]]:
    """Each term as one matrix of numbers, with its coefficient."""
    rows, cols = shape_of(total)
    if rows * cols > MOST_ENTRIES:
        raise ModelError(f"a {rows}×{cols} matrix is too large to write out: the limit is {MOST_ENTRIES} entries")
    return [(_multiplied(word, rows), factor) for word, factor in total.terms]


def entries(total: matrix.Mat) -> list[list[Expr]]:
    (rows, cols), found = shape_of(total), layers(total)
    return [[add(c.scalar(c.entries[i, j]) * f for c, f in found) for j in range(cols)] for i in range(rows)]


def flattened(total: matrix.Mat) -> matrix.Mat:
    """The same square matrix, with one letter in each word."""
    constants.refuse_large(shape_of(total)[0])
    return matrix.reduced(total.rows, total.cols, (((constant,), factor) for constant, factor in layers(total)))


def trace(total: matrix.Mat) -> Expr:
    size = shape_of(total)[0]
    return add(c.scalar(sum(c.entries[i, i] for i in range(size))) * factor for c, factor in layers(total))


def inverse(total: matrix.Mat) -> matrix.Mat:
    flat = flattened(total)
    if len(flat.terms) == 1:
        [(constant, factor)] = layers(flat)
        return matrix.of_word((constant.inverse,)) / factor
    adjugate, volume = _adjugate(flat)
    if volume is ZERO:
        raise PoleError("a matrix that it inverts is singular")
    return adjugate / volume


def determinant(total: matrix.Mat) -> Expr:
    flat = flattened(total)
    if len(flat.terms) == 1:
        [(constant, factor)] = layers(flat)
        return constant.determinant * factor**total.rows
    return _adjugate(flat)[1]


@lru_cache(64)
def _adjugate(total: matrix.Mat) -> tuple[matrix.Mat, Expr]:
    """The adjugate and the determinant."""
    size = shape_of(total)[0]
    if not total.terms:
        return total, ZERO
    if size > (limit := LARGEST_SYMBOLIC.get(len(total.terms), LARGEST_GENERAL)):
        raise ModelError(
            f"a matrix with {size} rows and symbols in its entries would have to be inverted, and the limit is "
            f"{limit}: give its symbols values too, or use a MatrixSymbol"
        )
    return _by_traces(total, size) if len(total.terms) in LARGEST_SYMBOLIC else _by_minors(entries(total))


def _by_traces(total: matrix.Mat, size: int) -> tuple[matrix.Mat, Expr]:
    """The Faddeev-LeVerrier recursion, which keeps the symbols outside the matrices of numbers."""
    inexact = any(constant.inexact for constant, _ in layers(total))
    adjugate, one = matrix.identity(total.rows), Constant(constants.eye(size))
    for order in range(1, size + 1):
        step = total @ adjugate
        coefficient = add(term.without(INEXACT) for term in polynomial.terms(trace(step))) / order
        if order < size:
            terms = [*(((one,), term) for term in polynomial.terms(coefficient)), *(step * -1).terms]
            adjugate = matrix.summed(total.rows, total.cols, terms)
    return matrix.reduced(total.rows, total.cols, adjugate.terms), coefficient * (INEXACT.expr if inexact else ONE)


def _by_minors(rows: list[list[Expr]]) -> tuple[matrix.Mat, Expr]:
    def cofactor(i: int, j: int) -> Expr:
        return matrices.determinant([row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]) * (-1) ** (i + j)

    places = range(len(rows))
    return of_entries([[cofactor(j, i) for j in places] for i in places]), matrices.determinant(rows)
