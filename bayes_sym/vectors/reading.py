"""From SymPy's matrix expressions to the normal form, under the current facts."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add, matmul
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, indicator, kinks
from bayes_sym.algebra.reading import READERS, STATEMENT_READERS, from_sympy
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import totals  # noqa: F401  (its reader of sums must come first)
from bayes_sym.engine.regions import Axis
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


def entry_symbol(vector: sp.MatrixExpr, place: sp.Expr) -> Symbol:
    """The variable of one entry's own law, such as beta_0."""
    return symbol(sp.Symbol(f"{vector}_{place}"))


def _read_entry(element: MatrixElement) -> Expr:
    is_numbered = element.parent.is_symbol and element.i.is_Integer and element.j == 0
    if is_numbered and (own := entry_symbol(element.parent, element.i)) in facts.current().ranged:
        return own.expr
    return entry(read_matrix(element.parent), from_sympy(element.i), from_sympy(element.j))


def _read_sum(expr: sp.Sum, other: Callable[[Any], Expr] = READERS[sp.Sum]) -> Expr:
    """SymPy writes an entry of a product as a sum over entries, and this multiplies the matrices again."""
    if not any(element.has(*expr.variables) for element in expr.function.atoms(MatrixElement)):
        return other(expr)
    if any(lo != 0 or hi.has(*expr.variables, sp.oo) for _, lo, hi in expr.limits):
        return other(expr)
    lasts = {Axis(symbol(index), discrete=True): from_sympy(hi) for index, _, hi in expr.limits}
    known = facts.current().without(*(axis.variable for axis in lasts)).with_axes(list(lasts))
    with facts.under(known.given(*(need for axis, last in lasts.items() for need in axis.within(ZERO, last)))):
        value: Expr | None = from_sympy(expr.function)
        for axis, last in lasts.items():
            value = value and _over_entries(value, axis.variable, last + 1)
    return value or other(expr)


def _over_entries(value: Expr, index: Symbol, size: Expr) -> Expr | None:
    """The sum over all indices. An entry of the identity is a case, in which the index is that of another entry."""
    for case in kinks(value, index)[:1]:
        is_equation = isinstance(case, Call) and case.head == Choice(NIL)
        if not is_equation or not (line := polynomial.linear(polynomial.children(case)[0], index)):
            return None
        place = -line[0] / line[1]
        if not facts.is_integer(place) or not all(map(facts.is_nonnegative, (place, size - 1 - place))):
            return None
        there, elsewhere = (substitute(value, {case: branch}) for branch in polynomial.children(case)[1:])
        rest = _over_entries(elsewhere, index, size)
        return rest and rest + substitute(there - elsewhere, {index: place})
    sums = [(_contracted(key, index, size), factor) for key, factor in polynomial.expand_in(value, index).items()]
    return sum((each * factor for each, factor in sums if each), ZERO) if all(each for each, _ in sums) else None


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
READERS[MatrixElement] = _read_entry
READERS[sp.Determinant] = lambda e: determinant(read_matrix(e.arg))
READERS[sp.Trace] = lambda e: trace(read_matrix(e.arg))
READERS[sp.Sum] = _read_sum
STATEMENT_READERS.append(_statement)
