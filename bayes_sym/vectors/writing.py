"""From the normal form of a matrix to SymPy, factored as a textbook has it: (V⁻¹ + X'X)⁻¹ (V⁻¹m + X'y)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Base, Expr
from bayes_sym.algebra.signs import NIL, NONPOSITIVE, NONZERO, POSITIVE
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.tidy.size import size
from bayes_sym.algebra.writing import Writer
from bayes_sym.vectors import explicit
from bayes_sym.vectors.constants import Constant, Solver
from bayes_sym.vectors.invariants import Invariant, Kind
from bayes_sym.vectors.inverses import around_inverses
from bayes_sym.vectors.letters import Inverse, Letter, Name, Pick, Word
from bayes_sym.vectors.matrix import Mat, of_word, pick, reduced
from bayes_sym.vectors.squares import mirrored

MOST_TERMS_SEARCHED = 24


class MatrixWriter:
    """Writes matrices, with the shortest of a few ways to factor each."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.scalar = writer if writer.exact else cache(textbook)
        self.letter = cache(self._letter)

    def __call__(self, total: Mat) -> Any:
        if total.is_explicit and explicit.is_small(total):
            return sp.ImmutableMatrix([list(map(self.scalar, row)) for row in explicit.entries(total)])
        if not total.terms:
            return sp.ZeroMatrix(*map(self.writer, total.shape))
        if len(total.terms) == 1 or len(total.terms) > MOST_TERMS_SEARCHED:
            return self.plain(total)
        return min([self.plain(total), *self._cleared(total), *self._factored(total)], key=_length)

    def plain(self, total: Mat) -> Any:
        """Term by term, with the factor that the terms share outside."""
        factors = [factor for _, factor in total.terms]
        choices = [ONE, *(c for c in map(_upright, factors) if adds_no_pole([f / c for f in factors], factors))]
        common = min(
            choices, key=lambda c: sum(size(f) for f in (c, *(f / c for f in factors)) if f.integer not in (1, -1))
        )
        terms = [(word, factor / common) for word, factor in total.terms]
        terms.sort(key=lambda term: (_upright(term[1]) is not term[1], term[1] is not ONE and not term[0]))
        return self._scaled(common, _sum([self._scaled(f, self.word(word, total.rows)) for word, f in terms]))

    def _cleared(self, total: Mat) -> Iterator[Any]:
        """S⁻¹ (S M), which undoes what the normal form did to cancel S's leading word."""
        ends = (word[0] for word, _ in total.terms if word)
        for letter in dict.fromkeys(end for end in ends if isinstance(end, Inverse) and len(end.inner.terms) > 1):
            inside = letter.inner @ total
            if not any(letter in word for word, _ in inside.terms):
                yield _product([self.letter(letter), self(inside)])
            elif total.rows is total.cols and not any(letter in word for word, _ in (inside @ letter.inner).terms):
                yield _product([self.letter(letter), self(inside @ letter.inner), self.letter(letter)])

    def _factored(self, total: Mat) -> Iterator[Any]:
        for side in (total, total.T) if any(isinstance(each, Constant) for w, _ in total.terms for each in w) else ():
            if len(ends := {word[-1:] for word, _ in side.terms}) == 1 and (last := ends.pop()):
                front = reduced(side.rows, last[0].rows, ((word[:-1], factor) for word, factor in side.terms))
                if front.is_explicit and explicit.is_small(front):  # the numbers beside one shared end are added
                    pair = (front, of_word(last)) if side is total else (of_word(last).T, front.T)
                    yield _product(list(map(self, pair)))
        if len(total.terms) > 1:
            for common in dict.fromkeys((ONE, _upright(total.terms[0][1]))):
                for rest, left, middle, right in around_inverses(total / common):
                    factor = right.terms[0][1]
                    if not adds_no_pole(factors_in(rest, left, right / factor), factors_in(total)):
                        continue
                    whole = self._scaled(factor, _product([self(left), self(middle), self(right / factor)]))
                    yield self._scaled(common, _sum([self(rest), whole] if rest.terms else [whole]))

    def _scaled(self, factor: Expr, value: Any) -> Any:
        return value if factor is ONE else _product([self.scalar(factor), value])

    def word(self, word: Word, rows: Expr) -> Any:
        runs = [(self.letter(letter), len(list(run))) for letter, run in groupby(word)]
        powers = [_power(letter, count) if count > 1 else letter for letter, count in runs]
        return _product(powers) if word else sp.Identity(self.writer(rows))

    def _letter(self, letter: Letter) -> Any:
        shape = [self.writer(letter.rows), self.writer(letter.cols)]
        if isinstance(letter, Inverse):
            return sp.Inverse(self.plain(letter.inner))
        if isinstance(letter, Constant):
            return self._numbers(letter)
        if isinstance(letter, Name):
            if not letter.transposed:
                return sp.MatrixSymbol(letter.marker.source.name, *shape)
        elif letter.cols is ONE:
            if letter.index is None:
                return sp.OneMatrix(*shape)
            index = self.writer(letter.index)
            return sp.MatrixSlice(sp.Identity(shape[0]), (0, shape[0]), (index, index + 1))
        return sp.Transpose(self.letter(letter.T))

    def _numbers(self, constant: Constant) -> Any:
        if not constant.is_small and not self.writer.exact:
            if constant.name:
                return sp.MatrixSymbol(constant.name, *constant.shape)
            if isinstance(constant, Solver):
                return sp.Inverse(self._numbers(constant.source))
            if constant.T.name:
                return sp.Transpose(self._numbers(constant.T))
        values = (sp.Rational(int(value.p), int(value.q)) for value in constant.entries.entries())
        rounded = constant.inexact and not self.writer.exact
        return sp.ImmutableMatrix(*constant.shape, [sp.Float(value, 15) if rounded else value for value in values])

    def entry(self, word: Word) -> sp.Expr:
        """A word from a row to a column. A vector that picks an entry becomes an index."""
        if (
            isinstance(word[-1], Name)
            and word[-1].marker.tag
            and not (isinstance(word[0], Name) and word[0].marker.tag)
        ):
            word = mirrored(word) or word  # u'β, as the spare vector is written first
        if isinstance(word[0], Constant) or isinstance(word[-1], Constant):
            return self._by_entries(word)
        row, column = (end.index if isinstance(end, Pick) else None for end in (word[0], word[-1]))
        inside = word[int(row is not None) : len(word) - (column is not None)]
        if row is None and column is not None:
            return element(self(of_word(inside).T), self.writer(column), 0)
        return element(self.word(inside, ONE), *(0 if index is None else self.writer(index) for index in (row, column)))

    def _by_entries(self, word: Word) -> sp.Expr:
        """A row of numbers with a single 1 is an index too."""
        for place in (0, -1):
            end = word[place]
            if (
                isinstance(end, Constant)
                and end.is_small
                and sorted(values := end.entries.entries())[-2:] == [0, 1]
                and min(values) == 0
            ):
                letter = pick(end.rows * end.cols, ONE * values.index(1)).terms[0][0][0]
                assert isinstance(letter, Pick)
                return self.entry((*word[:-1], letter) if place else (letter.T, *word[1:]))
        return element(self.word(word, ONE))


def factors_in(*totals: Mat) -> list[Expr]:
    return [factor for total in totals for _, factor in total.terms]


def adds_no_pole(new: Iterable[Expr], old: Iterable[Expr]) -> bool:
    """Whether a rearrangement divides only by what is not zero, or was divided by before."""

    def below(values: Iterable[Expr]) -> set[Base]:
        return {base for value in values for base, power in value.factors.items() if power.coefficient < 0}

    return not any(facts.base_sign(base) & NIL for base in below(new) - below(old))


def _upright(factor: Expr) -> Expr:
    """The factor or its negative, whichever is positive or looks so."""
    signs = facts.sign(factor) & NONZERO
    return factor if signs == POSITIVE or (signs == NONZERO and factor.coefficient > 0) else -factor


def element(value: Any, row: Any = 0, column: Any = 0) -> sp.Expr:
    """An entry, not multiplied out."""
    return MatrixElement(value, row, column)


def _flat(kind: Any, parts: list[Any]) -> list[Any]:
    return [inner for part in parts for inner in (part.args if type(part) is kind else [part])]


def _product(factors: list[Any]) -> Any:
    flat = _flat(sp.MatMul, factors)
    matrices = [factor for factor in flat if factor.is_Matrix]
    matrices = [m for m in matrices if not m.is_Identity and m != sp.ImmutableMatrix([1])] or matrices[:1]
    scalars = [factor for factor in flat if not factor.is_Matrix]
    scale = scalars if len(scalars) < 2 else [sp.Mul(*scalars)]
    return sp.MatMul(*scale, *matrices) if len(scale) + len(matrices) > 1 else matrices[0]


def _power(letter: Any, count: int) -> sp.MatPow:
    return sp.MatPow(letter.arg, -count) if isinstance(letter, sp.Inverse) else sp.MatPow(letter, count)


def _sum(terms: list[Any]) -> Any:
    return sp.MatAdd(*_flat(sp.MatAdd, terms)) if len(terms) > 1 else terms[0]


def _length(value: sp.Basic) -> float:
    if isinstance(value, sp.MatrixSymbol | sp.Identity | sp.OneMatrix | sp.MatrixBase | sp.MatrixSlice):
        return 1
    return (not value.args) + sum(map(_length, value.args[:1] if isinstance(value, sp.Inverse) else value.args))


def written_invariant(head: Invariant, writer: Writer) -> Any:
    write = MatrixWriter(writer)
    if head.kind is Kind.PRODUCT:
        return write.entry(head.word)
    if head.kind is Kind.VALUE:
        return write(head.matrix)
    if head.kind is Kind.DEFINITE:
        return sp.Piecewise((1, written_condition(head, POSITIVE, writer)), (0, True))
    value = write.plain(head.matrix)
    if head.kind is Kind.NORM:
        return sp.Trace(sp.MatMul(sp.Transpose(value), value))
    return sp.Determinant(value) if head.kind is Kind.DETERMINANT else sp.Trace(value)


def written_condition(head: Invariant, signs: int, writer: Writer) -> sp.Basic | None:
    """What a condition says of the matrix itself, where that is plainer than a scalar's sign."""
    if head.kind is Kind.DEFINITE:
        statement = sp.Q.positive_definite(MatrixWriter(writer).plain(head.matrix))
        return statement if signs & POSITIVE else sp.Not(statement)
    if head.kind is Kind.NORM and signs in (NIL, NONPOSITIVE, NONZERO, POSITIVE):
        sides = MatrixWriter(writer).plain(head.matrix), sp.ZeroMatrix(*map(writer, head.matrix.shape))
        return (sp.Eq if signs & NIL else sp.Ne)(*sides, evaluate=False)
    return None
