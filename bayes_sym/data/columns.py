"""A column of observations, from whatever holds them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Any, overload

import sympy as sp

from bayes_sym.algebra.expr import INEXACT, Expr, PoleError, number
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import from_sympy, read_float
from bayes_sym.errors import ModelError

if TYPE_CHECKING:
    from bayes_sym.numerics.rows import Numbers

OBSERVATION = "the observation"
FEW = 30  # entries, up to which each is read and written on its own


@dataclass(frozen=True, eq=False)
class Column:
    """Expressions, or many numbers in an array."""

    entries: tuple[Expr, ...] | Numbers

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def is_inexact(self) -> bool:
        """Whether it holds floats that stand for nothing shorter."""
        entries = self.entries
        return any(INEXACT in entry.factors for entry in entries) if isinstance(entries, tuple) else entries.inexact

    def equals(self, other: Column) -> bool:
        own, theirs = self.entries, other.entries
        if isinstance(own, tuple) or isinstance(theirs, tuple):
            return len(own) == len(theirs) and list(self) == list(other)
        return own.equals(theirs)

    def __iter__(self) -> Iterator[Expr]:
        return (self[position] for position in range(len(self)))

    @overload
    def __getitem__(self, position: int) -> Expr: ...

    @overload
    def __getitem__(self, position: slice) -> Column: ...

    def __getitem__(self, position: int | slice) -> Expr | Column:
        entries = self.entries
        if isinstance(position, slice):
            return Column(entries[position] if isinstance(entries, tuple) else entries.taken(position))
        if isinstance(entries, tuple):
            return entries[position]
        if entries.kind == "f":  # among long floats 0.7 is still 7/10, so that it equals the model's own 0.7
            return read_float(entries.numerators.item(position))
        return number(entries.at(position)) * (INEXACT.expr if entries.inexact else 1)


def is_sequence(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return False
    return isinstance(value, Sequence | sp.MatrixBase | sp.Tuple | sp.NDimArray) or getattr(value, "ndim", 0) > 0


def require_aligned(data: Mapping[Any, Any]) -> None:
    """Rows are paired by position, so pandas objects must not have the same labels in different orders."""
    labelled = [(key, value.index) for key, value in data.items() if hasattr(value, "iloc")]
    for (first, own), (second, other) in pairwise(labelled):
        if len(own) == len(other) and not own.equals(other) and set(own) == set(other):
            raise ModelError(
                f"the rows of {first} and {second} have the same labels in different orders: "
                "sort both with .sort_index(), or pass .to_numpy() to pair them as they stand"
            )


def items_of(values: Any) -> list[Any]:
    """The entries, or the rows, as Python objects. A masked entry is None."""
    if isinstance(values, sp.MatrixBase) and 1 in values.shape:
        return list(values)
    return list(values.tolist() if hasattr(values, "tolist") else values)


def read_column(values: Any, what: str) -> Column:
    """The values of a list, a range, an array, a Series or a Matrix. `what` names one of them in an error."""
    if isinstance(values, Column):
        return values
    if not is_sequence(values):
        return Column((read_entry(values, what, ""),))
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M") and len(values):
        raise ModelError(f"{what} at position 0 is a date or a duration: convert the column to numbers first")
    if hasattr(values, "to_numpy"):
        values = values.to_numpy()
    if getattr(values, "ndim", 1) == 2 and values.shape[1] == 1:
        values = values.__array__().ravel() if type(values).__name__ == "matrix" else values[:, 0]
    if len(values := _widened(values)) > FEW:
        from bayes_sym.data.arrays import numbers_of

        if (numbers := numbers_of(values, what)) is not None:
            return Column(numbers)
    items = items_of(values)
    places = [f" at position {position}" for position in range(len(items))] if len(items) > 1 else [""] * len(items)
    return Column(tuple(read_entry(item, what, place) for item, place in zip(items, places, strict=True)))


def _widened(values: Any) -> Any:
    if str(getattr(values, "dtype", "")) not in ("float32", "float16"):
        return values
    from bayes_sym.data.arrays import widened

    return widened(values)


def read_entry(value: Any, what: str, place: str) -> Expr:
    if isinstance(value, Expr):
        return value
    if hasattr(value, "as_definition"):
        return value.as_definition()
    if is_sequence(value):
        raise ModelError(f"{what}{place} has {len(value)} values, for 1 variable")
    if type(value).__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant") or value != value:
        column = "" if what == OBSERVATION else f", in {what}"
        raise ModelError(f"the data have a missing value{place}{column}: remove it or fill it in")
    try:
        found = _sympy_of(_widened(value).item() if hasattr(value, "dtype") else value)
    except (sp.SympifyError, TypeError, ValueError):
        raise ModelError(
            f"{what}{place} must be a SymPy expression or a number, not {type(value).__name__} {value!r}"
        ) from None
    if found is sp.nan:
        return read_entry(None, what, place)
    try:
        return from_sympy(found)
    except (ModelError, PoleError, NotRealError):
        raise ModelError(f"{what}{place} is {found}, which is not a finite real number") from None


def _sympy_of(value: Any) -> Any:
    """Text is refused, because SymPy would run it as Python."""
    if isinstance(value, bool) or value is sp.true or value is sp.false:
        return sp.Integer(bool(value))
    if isinstance(value, Decimal) and value.is_finite():
        return sp.Rational(*value.as_integer_ratio())
    if isinstance(value, str | bytes):
        raise TypeError
    return sp.sympify(value, strict=True)
