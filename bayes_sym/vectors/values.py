"""What users pass for a matrix: an expression, an array, a data frame or a list of rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import fmpq, fmpq_mat

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute
from bayes_sym.data.columns import Column, is_sequence, items_of, read_column
from bayes_sym.engine.derivation import Outcome
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.family import in_range
from bayes_sym.results import inputs
from bayes_sym.results.labels import formula
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.vectors import explicit, invariants
from bayes_sym.vectors.constants import ROUNDING, Constant, exact
from bayes_sym.vectors.letters import Marker, marker, markers_in
from bayes_sym.vectors.matrix import Mat, of_word
from bayes_sym.vectors.reading import read_matrix

if TYPE_CHECKING:
    from bayes_sym.numerics.rows import Rows


def is_matrix(value: Any) -> bool:
    """Whether a value is a matrix in matrix symbols, or a result that is."""
    return hasattr(value, "as_matrix") or (isinstance(value, sp.MatrixExpr) and not isinstance(value, sp.MatrixBase))


def matrix_from(value: Any, what: str) -> Mat:
    """A matrix in normal form. A flat list is a column."""
    if hasattr(value, "as_matrix"):
        return value.as_matrix()
    if isinstance(value, Expr):
        return invariants.held(value)
    value = value.expr if hasattr(value, "as_definition") else value
    with inputs.reading(what):
        if is_matrix(value) or (isinstance(value, sp.MatrixBase) and not value.is_zero_matrix and value.free_symbols):
            return read_matrix(value)
        if not is_sequence(value) or not len(value):
            raise ModelError(f"{what} must be a matrix, an array or a list of rows, not {value!r}")
        return _of_columns([read_column(column, name) for column, name in _columns(value, what)], what)


def _columns(value: Any, what: str) -> list[tuple[Any, str]]:
    if len(getattr(value, "shape", ())) == 2:
        table = value.iloc if hasattr(value, "iloc") else value
        found = [table[:, j] for j in range(value.shape[1])]
    elif hasattr(value, "shape") or not is_sequence(value[0]):
        found = [value]
    else:
        rows = items_of(value)
        for position, row in enumerate(rows):
            if not is_sequence(row) or len(row) != len(rows[0]):
                raise ModelError(f"the row of {what} at position {position} needs {len(rows[0])} values")
        found = [list(column) for column in zip(*rows, strict=True)]
    if not found:
        raise ModelError(f"{what} has no columns")
    names = getattr(value, "columns", range(len(found)))
    return [(c, what if len(found) == 1 else f"column {name} of {what}") for name, c in zip(names, found, strict=True)]


def _of_columns(columns: Sequence[Column], what: str) -> Mat:
    held = [column.entries for column in columns if not isinstance(column.entries, tuple)]
    if len(held) < len(columns):
        found = explicit.of_entries([list(row) for row in zip(*columns, strict=True)])
        return of_word((_symmetrised(letter),)) if isinstance(letter := found.letter, Constant) else found
    from bayes_sym.numerics.rows import Rows

    return of_word((_constant(Rows([numbers.kept for numbers in held]), what),))


@lru_cache(2)  # a question reads its design and its response several times
def _constant(rows: Rows, _: str) -> Constant:
    """The matrix of these columns. It takes the name of its symbol, so each symbol has its own."""
    held = rows.columns
    ratios = ((v.as_integer_ratio(), numbers.denominator) for numbers in held for v in numbers.numerators.tolist())
    entries = fmpq_mat(len(held), len(held[0]), [fmpq(p, q * below) for (p, q), below in ratios]).transpose()
    # Exact results from many decimals run to hundreds of digits, so they show as decimals too.
    return _symmetrised(Constant(entries, any(each.inexact or each.denominator > 1 for each in held)))


def _symmetrised(constant: Constant) -> Constant:
    if constant.inexact and constant.rows is constant.cols and not constant.is_symmetric:
        gap = max(map(abs, (constant.entries - constant.T.entries).entries()))
        if gap <= exact(ROUNDING) * max(map(abs, constant.entries.entries())):
            return Constant((constant.entries + constant.T.entries) / 2, inexact=True)
    return constant


def with_sizes(values: Mapping[Any, Any], symbols: frozenset[Symbol]) -> dict[Any, Any]:
    """Substitutions with each matrix read, and with the sizes that the matrices imply."""
    by_name = {each.key: each for each in markers_in(symbols)}
    matrices: dict[Marker, Mat] = {}
    others = {}
    for key, value in values.items():
        name = key.name if isinstance(key, sp.MatrixSymbol) else key if isinstance(key, str) else None
        found = key if isinstance(key, Marker) else by_name.get(name or "")
        if found or isinstance(key, sp.MatrixSymbol):
            matrices[found or marker(key)] = _oriented(found or marker(key), value)
        elif isinstance(key, sp.Basic) and key.has(sp.MatrixSymbol):
            raise ModelError(f"a key of subs must be a whole matrix symbol, not {formula(key, as_latex=False)}")
        else:
            others[key] = value
    if not matrices:
        return others
    wanted = {each: [from_sympy(size) for size in each.source.shape] for each in matrices}
    sizes = {symbol for shape in wanted.values() for size in shape for symbol in size.free}
    given = {s: inputs.expression(v, s.key) for s in sizes for k, v in others.items() if k in (s, s.source, s.key)}
    pairs = [
        (substitute(w, given), a) for each in matrices for w, a in zip(wanted[each], matrices[each].shape, strict=True)
    ]
    implied = invariants.solved_sizes(pairs)
    for each, value in matrices.items():
        matrices[each] = value.substituted(given | implied) if value.free else value
        _require_shape(each, [substitute(size, given | implied) for size in wanted[each]], matrices[each])
    return others | implied | {each: invariants.holding(value) for each, value in matrices.items()}


def _oriented(symbol: Marker, value: Any) -> Mat:
    found = matrix_from(value, f"the value of {symbol.key}")
    if isinstance(letter := found.letter, Constant) and not letter.is_small and letter.name is None:
        letter.name = symbol.source.name
    is_flat = not isinstance(value, sp.Basic | sp.MatrixBase | Expr) and found.cols is ONE
    return found.T if is_flat and symbol.source.shape[0] == 1 else found


def _require_shape(symbol: Marker, shape: Sequence[Expr], value: Mat) -> None:
    if tuple(shape) != value.shape:
        wanted, actual = ("×".join(formula(size, as_latex=False) for size in each) for each in (shape, value.shape))
        raise ModelError(f"{symbol.key} must be {wanted} to fit the other values, and its value is {actual}")


def with_dimensions(known: Facts, *matrices: Mat) -> Facts:
    """The facts, with each size a positive integer."""
    shapes = [each.shape for each in matrices] + [(n.rows, n.cols) for m in matrices for n in invariants.names_in(m)]
    for size in dict.fromkeys(size for shape in shapes for size in shape):
        known = in_range(known, size, "integer", "the size of a matrix")
        with facts.under(known):
            known = known if facts.is_positive(size) else known.given(facts.positive(size))
    return known


def without_matrices(outcome: Outcome, values: Values) -> tuple[Outcome, Values]:
    """The formulas with a symbol for each function of matrices, and the values of all their symbols."""
    calls = [call for each in outcome.values for call in polynomial.calls_in(each, invariants.Invariant)]
    names = {call: dummy("q", real=True) for call in calls}
    try:
        numbers = {name: substitute(call.expr, values) for call, name in names.items()}
    except PoleError as error:
        raise NumericalError(f"the formula has no value there: {error}") from None
    with facts.under(
        outcome.known.given(*(Condition(name.expr, outcome.known.sign(call.expr)) for call, name in names.items()))
    ):
        plain = [substitute(each, {call: name.expr for call, name in names.items()}) for each in outcome.values]
    return replace(outcome, values=tuple(plain)), numbers | {
        symbol: value for symbol, value in values.items() if not isinstance(symbol, Marker)
    }


def as_function(result: Result, symbols: Sequence[Any]) -> Callable[..., Any]:
    """A function of one value for each symbol, which gives a float or a NumPy array. It does not broadcast."""
    import numpy as np

    def function(*values: Any) -> Any:
        if len(values) != len(symbols):
            raise TypeError(f"the function takes {len(symbols)} arguments, not {len(values)}")
        return np.array(result.evalf(17, dict(zip(symbols, values, strict=True))), float)[()]

    return function
