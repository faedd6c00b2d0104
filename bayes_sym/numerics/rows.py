"""Many rows of exact numbers, held in NumPy arrays."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from flint import arb, fmpq

Array: TypeAlias = Any

GLIMPSE = 256  # rows, evenly spaced, that stand for all
MOST_COUNTED = 1 << 16  # possible rows, up to which they are tallied without sorting


@dataclass(frozen=True, eq=False)
class Numbers:
    """`numerators / denominator`, exactly. The numerators are doubles, machine integers or Python's rationals.

    `inexact` numbers show as decimals.
    """

    numerators: Array
    denominator: int = 1
    inexact: bool = False

    def __len__(self) -> int:
        return len(self.numerators)

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbers, (self.numerators, self.denominator, self.inexact)

    @property
    def kind(self) -> str:
        """NumPy's letter for the numerators: "f", "i" or "O"."""
        return self.numerators.dtype.kind

    def at(self, position: int) -> Fraction:
        return Fraction(self.numerators.item(position)) / self.denominator

    def taken(self, positions: Array | slice) -> Numbers:
        return Numbers(self.numerators[positions], self.denominator, self.inexact)

    @cached_property
    def kept(self) -> Numbers:
        """The same numbers, safe from later changes to the user's array. Small integers take less room."""
        if self.numerators.base is None and not self.numerators.flags.writeable:
            return self
        kind = np.min_scalar_type(-self.height - 1) if self.kind == "i" else self.numerators.dtype
        copy = Numbers(
            self.numerators.astype(kind if kind.kind == self.kind else np.int64), self.denominator, self.inexact
        )
        copy.numerators.flags.writeable = False
        vars(copy)["ends"] = self.ends
        return copy

    def rationals(self) -> list[fmpq]:
        return [fmpq(*value.as_integer_ratio()) / self.denominator for value in self.numerators.tolist()]

    def balls(self) -> list[arb]:
        is_plain = self.kind != "O" and self.denominator == 1
        return list(map(arb, self.numerators.tolist() if is_plain else self.rationals()))

    @cached_property
    def ends(self) -> tuple[int, int]:
        """The positions of the least and the greatest. Either is that of a nan, if there is one."""
        return int(self.numerators.argmin()), int(self.numerators.argmax())

    @cached_property
    def height(self) -> Any:
        """The largest absolute value of a numerator."""
        return max(abs(self.numerators.item(end)) for end in self.ends)

    def equals(self, other: Numbers) -> bool:
        alike = (self.denominator, self.inexact, self.kind) == (other.denominator, other.inexact, other.kind)
        return self is other or (alike and np.array_equal(self.numerators, other.numerators))


class Rows(sp.Atom):
    """Columns of one length, as a leaf of a SymPy expression."""

    columns: tuple[Numbers, ...]

    def __new__(cls, columns: Sequence[Numbers]) -> Rows:
        rows: Rows = sp.Atom.__new__(cls)
        rows.columns = tuple(columns)
        return rows

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Rows, (self.columns,)

    @property
    def size(self) -> int:
        return len(self.columns[0])

    def taken(self, positions: Array | slice) -> Rows:
        return Rows([column.taken(positions) for column in self.columns])

    def glimpse(self) -> Rows:
        return self.taken(slice(None, None, max(self.size // GLIMPSE, 1)))

    @cached_property
    def fingerprint(self) -> int:
        return zlib.crc32(np.array([hash(x) for c in self.glimpse().columns for x in c.numerators.tolist()]).tobytes())

    def _hashable_content(self) -> tuple[int, ...]:
        return self.size, len(self.columns), self.fingerprint

    def __hash__(self) -> int:
        return self.fingerprint

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows) or self._hashable_content() != other._hashable_content():
            return False
        return all(map(Numbers.equals, self.columns, other.columns))

    def _sympystr(self, _: Any) -> str:
        return f"<{self.size} rows>"

    _sympyrepr = _sympystr

    def values(self) -> list[tuple[sp.Rational, ...]]:
        return [tuple(sp.Rational(column.at(k)) for column in self.columns) for k in range(self.size)]

    def groups(self) -> tuple[Array, Array]:
        """The position of the first row of each kind, and for each row the number of its kind."""
        kinds = np.zeros(self.size, np.int64)
        for column in self.columns:
            values, codes = np.unique(column.numerators, return_inverse=True)
            _, firsts, kinds = np.unique(kinds * len(values) + codes, return_index=True, return_inverse=True)
        return firsts, kinds

    @cached_property
    def tally(self) -> tuple[Rows, Array | None]:
        """The distinct rows and how often each occurs; or all the rows and None, if repeats are rare."""
        if all(column.kind == "i" for column in self.columns):
            ends = [[column.numerators.item(end) for end in column.ends] for column in self.columns]
            spans = [hi - lo + 1 for lo, hi in ends]
            if math.prod(spans) <= MOST_COUNTED:
                offsets = [
                    np.subtract(column.numerators, lo, dtype=np.intp)
                    for column, (lo, _) in zip(self.columns, ends, strict=True)
                ]
                counts = np.bincount(np.ravel_multi_index(offsets, spans) if len(spans) > 1 else offsets[0])
                seen = zip(self.columns, ends, np.unravel_index(counts.nonzero()[0], spans), strict=True)
                return Rows([Numbers(k + lo, c.denominator) for c, (lo, _), k in seen]), counts[counts > 0]
        if len((some := self.glimpse()).groups()[0]) > 0.9 * some.size:
            return Rows(self.columns), None
        firsts, kinds = self.groups()
        return self.taken(firsts), np.bincount(kinds)
