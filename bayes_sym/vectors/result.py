"""A derived vector or matrix of symbolic size.

Its definition is the scalar u'Gv in spare vectors u and v, so that the scalar engine carries it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, dummy, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.results import inputs
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Introduced, Result
from bayes_sym.results.setting import Values
from bayes_sym.vectors import explicit
from bayes_sym.vectors.forms import Vector, matrix_of
from bayes_sym.vectors.invariants import holding, refreshed
from bayes_sym.vectors.letters import marker, markers_in
from bayes_sym.vectors.matrix import Mat, dot, identity, pick, require_equal
from bayes_sym.vectors.values import is_matrix, matrix_from

Probe = Vector | None  # None, on a side that has one row or column

MOST_OPEN_ENTRIES = 400  # that each need an integral of their own


def probes(sizes: Iterable[Expr | None], letters: str, taken: Iterable[Symbol]) -> tuple[Probe, ...]:
    """A spare vector of each size, named by a letter that is free."""
    used = {symbol.key for symbol in taken}
    name = next((letter for letter in letters if letter not in used), letters[0])
    return tuple(
        Vector(marker(sp.MatrixSymbol(name, textbook(size), 1)).renamed(), size) if size else None for size in sizes
    )


def column_of(probe: Probe) -> Mat:
    return probe.column if probe else identity(ONE)


def probed(total: Mat, left: Probe, right: Probe) -> Expr:
    return dot(column_of(left), total @ column_of(right))


class MatrixResult(Result):
    """A matrix of blocks, whose `definitions` are u'Gv for each block G, by rows: u from `left`, v from `right`."""

    def __init__(
        self,
        definitions: Sequence[Expr],
        given: Facts,
        left: Sequence[Probe],
        right: Sequence[Probe] = (None,),
        label: Label | None = None,
        preface: Sequence[Line | Introduced] = (),
        observed: frozenset[Symbol] = frozenset(),
    ) -> None:
        super().__init__(definitions, given, label, preface, None, observed)
        self.left, self.right = tuple(left), tuple(right)

    has_matrices = True

    @property
    def places(self) -> list[tuple[Probe, Probe]]:
        return [(u, v) for u in self.left for v in self.right]

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        spare = [probe.symbol for probe in (*self.left, *self.right) if probe]
        return self.as_formula().symbols.difference(spare)

    def blocks(self, values: Sequence[Expr]) -> list[Mat | None]:
        """Each block, where it is a closed form."""
        found = []
        for value, place in zip(values, self.places, strict=True):
            sides = (probe and Vector(probe.symbol, _size(probe, value)) for probe in place)
            found.append(None if is_open(value) and any(place) else matrix_of(value, *sides))
        return found

    @cached_property
    def expr(self) -> Any:
        """The formula: a matrix expression, a `BlockMatrix` for several variables, or a `Matrix` if it has numbers."""
        with facts.under(self.final.known):
            values = [refreshed(value) for value in self.final.values]
            shown = [
                _by_index(value, *place) if block is None else textbook(holding(block))
                for block, value, place in zip(self.blocks(values), values, self.places, strict=True)
            ]
        return self._assembled(shown)

    def _assembled(self, blocks: Sequence[Any]) -> Any:
        width = len(self.right)
        rows = [list(blocks[start : start + width]) for start in range(0, len(blocks), width)]
        if all(isinstance(block, sp.MatrixBase) for block in blocks):
            return sp.ImmutableMatrix(sp.Matrix.vstack(*(sp.Matrix.hstack(*row) for row in rows)))
        return blocks[0] if len(blocks) == 1 else sp.BlockMatrix(rows)

    def as_matrix(self) -> Mat:
        """What stands for this result inside another question, where its `premise` holds."""
        with facts.under(self.outcome.known):
            blocks = self.blocks(self.outcome.values)
        if len(blocks) > 1:
            raise ModelError("a result for several variables cannot stand for one matrix: index it")
        if blocks[0] is None:
            raise ModelError("a matrix can stand in another question only if it has a closed form")
        return blocks[0]

    def premise(self, variables: Iterable[Symbol] = ()) -> list[Expr]:
        """What exists where its conditions hold, but for those about variables that are to be integrated out."""
        needs = [condition for condition in self.outcome.conditions if condition.expr.free.isdisjoint(variables)]
        with facts.under(self.given):
            return [Meaning(Kind.MASS, "", "the conditions of an input fail").of(indicator(needs))] if needs else []

    def as_definition(self) -> Expr:
        if self.as_matrix().shape != (ONE, ONE):
            raise ModelError("a matrix cannot stand for a scalar: index the result")
        return self[0, 0].definitions[0]

    def _like(self, result: Result, values: Values) -> MatrixResult:
        left, right = ([p and p._replace(size=substitute(p.size, values)) for p in s] for s in (self.left, self.right))
        return MatrixResult(
            result.definitions, result.given, left, right, result.label, result.preface, result.observed
        )

    def afresh(self, values: Values) -> MatrixResult:
        return self._like(super().afresh(values), values)

    def with_facts(self, change: Callable[[Facts], Facts]) -> MatrixResult:
        return self._like(super().with_facts(change), {})

    def written_out(self) -> Result:
        """The entries as an ordinary matrix result, once every matrix symbol has a value."""
        outcome = self.first_outcome
        if any(markers_in(condition.expr.free - self.symbols) for condition in outcome.conditions):
            outcome = Outcome(self.definitions, (), (), self.given)  # each entry has conditions of its own
        with facts.under(outcome.known):
            places = zip(self.blocks(outcome.values), outcome.values, self.places, strict=True)
            tables = [self._entries(block, value, *place) for block, value, place in places]
        bands = (tables[start : start + len(self.right)] for start in range(0, len(tables), len(self.right)))
        rows = [[entry for part in parts for entry in part] for band in bands for parts in zip(*band, strict=True)]
        entries = tuple(entry for row in rows for entry in row)
        result = Result(entries, self.given, self.label, self.preface, (len(rows), len(rows[0])), self.observed)
        if outcome is self.first_outcome:
            result.outcome = replace(outcome, values=entries)
        return result

    def number_at(self, values: Values, digits: int) -> Any:
        there = self.with_values(values) if values else self
        assert isinstance(there, MatrixResult)
        return there.written_out().number_at({}, digits)

    def _entries(self, block: Mat | None, value: Expr, left: Probe, right: Probe) -> list[list[Expr]]:
        spare = {probe.symbol for probe in (left, right) if probe}
        sizes = block.shape if block else [_size(probe, value) if probe else ONE for probe in (left, right)]
        if missing := {*markers_in((block or value).free - spare), *(s for size in sizes for s in size.free)}:
            names = ", ".join(sorted(symbol.key for symbol in missing))
            raise ModelError(f"a number needs values for {names}: pass them in subs")
        if block:
            return explicit.entries(block)
        rows, cols = (int(size.coefficient) for size in sizes)
        if rows * cols > MOST_OPEN_ENTRIES:
            raise ModelError(f"each of {rows * cols} entries needs an integral, and the limit is {MOST_OPEN_ENTRIES}")
        return [[_entry(value, left, right, number(i), number(j)) for j in range(cols)] for i in range(rows)]

    def __getitem__(self, index: Any) -> Result:
        """An entry; or, of a result for several variables, the part for one of them."""
        row, column = index if isinstance(index, tuple) else (index, 0)
        if len(self.definitions) == 1:
            with facts.under(self.given):
                indices = [inputs.expression(each, "an index") for each in (row, column)]
                for i, probe in zip(indices, self.places[0], strict=True):
                    beyond = (i - (probe.size if probe else ONE)).number
                    if (i.number or 0) < 0 or (i.number or 0) % 1 or (beyond is not None and beyond >= 0):
                        raise IndexError(f"the result has no entry {index}")
                entry = _entry(self.definitions[0], *self.places[0], *indices)
            return Result([entry], self.given, observed=self.observed)
        left, right = self.left[row], self.right[column]
        part = [self.definitions[row % len(self.left) * len(self.right) + column % len(self.right)]]
        if left is None and right is None:
            return Result(part, self.given, observed=self.observed)
        return MatrixResult(part, self.given, [left], [right], observed=self.observed)

    def __iter__(self) -> Any:
        if len(self.definitions) == 1 and any(probe and probe.size.free for probe in self.places[0]):
            raise TypeError("a result of symbolic size cannot be listed: index it")
        rows, cols = (len(self.left), len(self.right)) if len(self.definitions) > 1 else self.expr.shape
        return (self[i, j] for i in range(rows) for j in range(cols))

    def _combined(self, other: Any, operation: Callable[[Expr, Expr], Expr]) -> Result:
        given = inputs.facts_of(self, other)
        with facts.under(given):
            if operation in (operator.add, operator.sub):
                entries = list(map(operation, self.definitions, self._same_form(other)))
            elif operation in (operator.mul, operator.truediv):
                entries = [operation(each, inputs.expression(other, "an operand")) for each in self.definitions]
            else:
                raise ModelError("a matrix result has no powers or absolute value: use .expr")
        needed = [p for side in (self, other) if isinstance(side, MatrixResult) for p in side.premise()]
        entries = [Meaning.provided(entry, needed) for entry in entries]
        observed = self.observed | getattr(other, "observed", frozenset())
        return MatrixResult(entries, given, self.left, self.right, observed=observed).derived()

    def _same_form(self, other: Any) -> list[Expr]:
        if not isinstance(other, MatrixResult) or len(other.places) != len(self.places) or len(self.places) == 1:
            if len(self.places) > 1:
                raise ModelError("a result for several variables can be added only to another of its shape")
            return [probed(matrix_from(other, "what is added to a matrix"), *self.places[0])]
        values: dict[Symbol, Expr] = {}
        for own, theirs in zip((*self.left, *self.right), (*other.left, *other.right), strict=True):
            require_equal(column_of(own).rows, column_of(theirs).rows)
            values |= theirs.at(column_of(own)) if theirs else {}
        return [substitute(definition, values) for definition in other.definitions]

    def _times(self, other: Any, on_left: bool) -> Result:
        if not (is_matrix(other) or isinstance(other, sp.MatrixBase)):
            return self._combined(other, operator.mul)
        given = inputs.facts_of(self, other)
        with facts.under(given):
            own, theirs = self.as_matrix(), matrix_from(other, "a factor")
            return of_matrix(theirs @ own if on_left else own @ theirs, given, self, other)

    def __mul__(self, other: Any) -> Result:
        return self._times(other, on_left=False)

    def __rmul__(self, other: Any) -> Result:
        return self._times(other, on_left=True)

    __matmul__ = __mul__
    __rmatmul__ = __rmul__

    @property
    def T(self) -> Result:
        return of_matrix(self.as_matrix().T, self.given, self)


def of_matrix(total: Mat, given: Facts, *sources: Any) -> MatrixResult:
    """A matrix as a result, with the conditions of the results that it was made from."""
    left, right = sides_of(total, total.free)
    needed = [premise for source in sources if isinstance(source, MatrixResult) for premise in source.premise()]
    with facts.under(given):
        return MatrixResult([Meaning.provided(probed(total, left, right), needed)], given, [left], [right])


def sides_of(total: Mat, taken: Iterable[Symbol]) -> tuple[Probe, Probe]:
    rows, cols = (None if size is ONE else size for size in total.shape)
    return probes([rows], "uwst", taken := list(taken))[0], probes([cols], "vrqp", taken)[0]


def _size(probe: Vector, value: Expr) -> Expr:
    """Its size in a formula, which has learnt it from numbers if there are any."""
    return Vector.within(value, probe.symbol).size if probe.symbol in value.free else probe.size


def _entry(value: Expr, left: Probe, right: Probe, row: Expr, column: Expr) -> Expr:
    values: dict[Symbol, Expr] = {}
    for probe, index in ((left, row), (right, column)):
        values |= probe.at(pick(_size(probe, value), index)) if probe else {}
    return substitute(value, values)


def _by_index(value: Expr, left: Probe, right: Probe) -> Any:
    """The matrix by a formula for its entries."""
    shape = [textbook(_size(probe, value)) if probe else sp.S.One for probe in (left, right)]
    if all(size.is_Integer for size in shape) and shape[0] * shape[1] <= MOST_OPEN_ENTRIES:
        return sp.ImmutableMatrix(
            *shape, lambda i, j: textbook(_entry(value, left, right, number(int(i)), number(int(j))))
        )
    i, j = dummy("i", integer=True), dummy("j", integer=True)
    return sp.FunctionMatrix(
        *shape, sp.Lambda((i.source, j.source), textbook(_entry(value, left, right, i.expr, j.expr)))
    )
