"""From SymPy's matrix expressions to the normal form, under the current facts."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add, matmul
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.reading import READERS, STATEMENT_READERS, from_sympy
from bayes_sym.engine import totals  # noqa: F401  (its reader of sums must come first)
from bayes_sym.errors import ModelError

from bayes_sym.vectors.matrix import Mat, dot, identity, named, of_word, pick, zero  # isort: skip
from bayes_sym.vectors import explicit, invariants
from bayes_sym.vectors.inverses import determinant, inverse, trace
from bayes_sym.vectors.letters import Pick, marker
from bayes_sym.vectors.signs import definiteness, needs_of

HIGHEST_POWER = 10


def read_matrix(value: Any) -> Mat:
    if isinstance(value, sp.MatrixBase):
        if 0 in value.shape:
            raise ModelError("a matrix needs at least one row and one column")
        return explicit.of_entries([list(map(from_sympy, row)) for row in value.tolist()])
    reader = next((_MATRICES[kind] for kind in type(value).__mro__ if kind in _MATRICES), None)
    if reader is None:
        raise ModelError(
            f"{value} cannot be read as a matrix: build it from matrix symbols, Identity, OneMatrix, ZeroMatrix and "
            "explicit matrices, by sums, products, transposes and inverses"
        )
    return reader(value)


def _shape(value: sp.MatrixExpr) -> tuple[Expr, Expr]:
    return from_sympy(value.shape[0]), from_sympy(value.shape[1])


def _product(value: sp.MatMul) -> Mat:
    found = reduce(matmul, (read_matrix(arg) for arg in value.args if arg.is_Matrix))
    return reduce(Mat.__mul__, (from_sympy(arg) for arg in value.args if not arg.is_Matrix), found)


def _power(value: sp.MatPow) -> Mat:
    base, exponent = read_matrix(value.base), value.exp
    if base.rows is ONE:
        return identity(ONE) * base.scalar ** from_sympy(exponent)
    if not exponent.is_Integer or abs(exponent) > HIGHEST_POWER:
        raise ModelError(f"the power of a matrix must be a whole number from -{HIGHEST_POWER} to {HIGHEST_POWER}")
    return reduce(matmul, [inverse(base) if exponent < 0 else base] * abs(int(exponent)), identity(base.rows))


_MATRICES: dict[type, Callable[[Any], Mat]] = {
    sp.MatrixSymbol: lambda m: named(marker(m), *_shape(m)),
    sp.Identity: lambda m: identity(_shape(m)[0]),
    sp.ZeroMatrix: lambda m: zero(*_shape(m)),
    sp.OneMatrix: lambda m: pick(_shape(m)[0]) @ pick(_shape(m)[1]).T,
    sp.MatAdd: lambda m: reduce(add, map(read_matrix, m.args)),
    sp.MatMul: _product,
    sp.MatPow: _power,
    sp.Transpose: lambda m: read_matrix(m.arg).T,
    sp.Adjoint: lambda m: read_matrix(m.arg).T,
}


def _scalar(value: sp.MatrixExpr) -> Expr:
    if value.shape != (1, 1):
        raise ModelError(f"{value} is a {value.shape[0]}×{value.shape[1]} matrix, where a scalar is needed")
    return read_matrix(value).scalar


def entry(total: Mat, row: Expr, column: Expr) -> Expr:
    row, column = (i + size if (i.integer or 0) < 0 else i for i, size in zip((row, column), total.shape, strict=True))
    return dot(pick(total.rows, row), total @ pick(total.cols, column))


def _read_sum(expr: sp.Sum, other: Callable[[Any], Expr] = READERS[sp.Sum]) -> Expr:
    """SymPy writes an entry of a product as a sum over entries, and this multiplies the matrices again."""
    if not any(element.has(*expr.variables) for element in expr.function.atoms(MatrixElement)):
        return other(expr)
    value = from_sympy(expr.function)
    for index, lo, hi in expr.limits:
        terms = polynomial.expand_in(value, symbol(index)).items() if lo == 0 else [(ZERO, ONE)]
        sums = [(_contracted(key, symbol(index), from_sympy(hi + 1)), factor) for key, factor in terms]
        if any(each is None for each, _ in sums):
            return other(expr)
        value = sum((each * factor for each, factor in sums if each), ZERO)
    return value


def _contracted(key: Expr, index: Symbol, size: Expr) -> Expr | None:
    """The sum over all indices of a product of at most two entries."""
    if key is ONE:
        return size
    column, vectors = Pick(size, ONE, index.expr), []
    for base, power in key.factors.items():
        if not (found := invariants.of(base, invariants.Kind.PRODUCT)) or power.integer not in (1, 2):
            return None
        first, last = found.word[0] == column.T, found.word[-1] == column
        rest = of_word(found.word[int(first) : len(found.word) - last], size)
        if index in rest.free or (first and last and key.base is None):
            return None
        if first and last:
            return trace(rest)
        vectors += [rest if first else rest.T] * int(power.coefficient)
    return dot(*[*vectors, pick(size)][:2]) if 0 < len(vectors) < 3 else None


def _statement(statement: sp.Basic) -> Condition | None:
    if isinstance(statement, sp.Equality) and getattr(statement.lhs, "is_Matrix", False):
        gap = read_matrix(statement.lhs) - read_matrix(statement.rhs)
        return facts.zero(gap.scalar if gap.shape == (ONE, ONE) else invariants.norm(gap))
    if not isinstance(statement, sp.AppliedPredicate) or not statement.arguments[0].is_Matrix:
        return None
    total = read_matrix(statement.arguments[0])
    if statement.function == sp.Q.positive_definite:
        return facts.positive(definiteness(total))
    if statement.function == sp.Q.symmetric:
        return facts.zero(invariants.norm(total - total.T))
    if statement.function == sp.Q.invertible:
        return facts.nonzero(determinant(total))
    if statement.function == sp.Q.fullrank:
        return facts.positive(indicator(needs_of(total.T @ total)))
    raise ModelError(f"{statement} cannot be used: of a matrix, say Q.positive_definite, Q.invertible or an equation")


READERS.update(dict.fromkeys((*_MATRICES, sp.Inverse, sp.ImmutableMatrix), _scalar))
READERS[MatrixElement] = lambda e: entry(read_matrix(e.parent), from_sympy(e.i), from_sympy(e.j))
READERS[sp.Determinant] = lambda e: determinant(read_matrix(e.arg))
READERS[sp.Trace] = lambda e: trace(read_matrix(e.arg))
READERS[sp.Sum] = _read_sum
STATEMENT_READERS.append(_statement)
