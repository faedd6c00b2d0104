"""Scalars that are made of matrices, such as u'Av, det A and tr A. The scalar engine sees them as calls."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Base, Call, Expr, Symbol, call_base, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.substitution import Rewriter, substitute
from bayes_sym.algebra.writing import Writer
from bayes_sym.errors import ModelError
from bayes_sym.vectors import explicit, inverses, matrix
from bayes_sym.vectors.constants import ROUNDING
from bayes_sym.vectors.letters import Inverse, Marker, Name, Pick, Word, word_key


class Kind(Enum):
    PRODUCT = auto()  # one word, from a row to a column
    DETERMINANT = auto()
    TRACE = auto()
    DEFINITE = auto()  # above zero if the matrix is symmetric and positive definite
    NORM = auto()  # zero if the matrix is zero
    VALUE = auto()  # no scalar, but the matrix itself: what is put in for a marker, or a family's parameter


@dataclass(frozen=True)
class Invariant:
    """The head of a function of `matrix`. Its arguments are the matrix's free `symbols`, so that values reach it."""

    kind: Kind
    matrix: matrix.Mat
    symbols: tuple[Symbol, ...]

    def __repr__(self) -> str:
        return self.kind.name[0] + digest(self.matrix.key)

    @property
    def word(self) -> Word:
        return self.matrix.terms[0][0]

    def build(self, *args: Expr) -> Expr:
        values = {symbol: arg for symbol, arg in zip(self.symbols, args, strict=True) if arg is not symbol.expr}
        values = implied_sizes(self.matrix, values) | _but_for_cases(self.matrix, values)
        value = _function(self.kind, self.matrix.substituted(values))
        return ZERO if self.kind is Kind.NORM and _is_rounding(value, self.matrix, values) else value

    def sign(self, call: Call) -> int:
        from bayes_sym.vectors.signs import sign_of_invariant

        return sign_of_invariant(self)

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        change = _derivative(self.matrix, variable)
        if self.kind is Kind.DETERMINANT:
            return call.expr * inverses.trace(inverses.inverse(self.matrix) @ change)
        if self.kind not in (Kind.PRODUCT, Kind.TRACE):
            raise NoDerivativeError("a condition on a matrix")
        return _function(self.kind, change)

    def write(self, call: Call, writer: Writer) -> Any:
        from bayes_sym.vectors.writing import written_invariant

        return written_invariant(self, writer)

    def statement(self, condition: Condition, writer: Writer) -> sp.Basic | None:
        from bayes_sym.vectors.writing import written_condition

        return written_condition(self, condition.signs, writer)


def _but_for_cases(total: matrix.Mat, values: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
    """The values, less the sizes that a case such as k = 1 pins: a matrix has one shape throughout a formula."""
    pinned = [s for s, at in values.items() if facts.is_integer(s.expr) and facts.decide(facts.zero(at - s.expr))]
    shapes = [total.shape, *((name.rows, name.cols) for name in names_in(total))] if pinned else []
    sizes = {symbol for shape in shapes for size in shape for symbol in size.free}.intersection(pinned)
    return {symbol: value for symbol, value in values.items() if symbol not in sizes}


def digest(key: str) -> str:
    """A short key, because the scalar engine takes the length of one for the work that it means."""
    return hashlib.blake2b(key.encode(), digest_size=5).hexdigest()


def of(base: Base | None, *kinds: Kind) -> Invariant | None:
    """The head of a base that is an invariant, of one of these kinds if any are named."""
    head = base.head if isinstance(base, Call) else None
    return head if isinstance(head, Invariant) and (not kinds or head.kind in kinds) else None


def atom(kind: Kind, total: matrix.Mat) -> Expr:
    symbols = tuple(sorted(total.free, key=lambda symbol: symbol.key))
    return call_base(Invariant(kind, total, symbols), tuple(symbol.expr for symbol in symbols)).expr


def _function(kind: Kind, total: matrix.Mat) -> Expr:
    from bayes_sym.vectors.signs import definiteness

    functions = {
        Kind.DETERMINANT: inverses.determinant,
        Kind.TRACE: inverses.trace,
        Kind.DEFINITE: definiteness,
        Kind.NORM: norm,
    }
    return total.scalar if kind is Kind.PRODUCT else functions.get(kind, holding)(total)


def _is_rounding(square: Expr, equation: matrix.Mat, values: Mapping[Symbol, Expr]) -> bool:
    """Whether decimals miss an equation by no more than their rounding, as a column less its mean misses zero."""
    if square.free or INEXACT not in square.factors:
        return False
    sizes = (
        product(norm(matrix.of_word((letter,)).substituted(values)) for letter in word) for word, _ in equation.terms
    )
    return facts.is_positive(add(size.without(INEXACT) for size in sizes) * ROUNDING**2 - square.without(INEXACT))


def holding(total: matrix.Mat) -> Expr:
    """A matrix as a value."""
    return atom(Kind.VALUE, total)


def held(value: Expr) -> matrix.Mat:
    if (found := of(value.base, Kind.VALUE)) is None:
        raise ModelError("this works on scalars only, and met a matrix symbol: write it as a column of symbols")
    return found.matrix


def norm(total: matrix.Mat) -> Expr:
    if not total.terms:
        return ZERO
    if total.is_explicit:
        return inverses.trace(total.T @ total)
    return atom(Kind.NORM, total)


def product_of(word: Word) -> Expr:
    """A word from a row to a column that cannot be shortened. It equals its transpose."""
    if picks := [letter.index for letter in word if isinstance(letter, Pick)]:
        if len(picks) == len(word) and (not any(picks) or any(letter.free for letter in word)):
            if len(picks) == 1 or picks == [None, None]:
                return word[0].cols
            return ONE if picks[0] is None or picks[1] is None else when(facts.zero(picks[0] - picks[1]), ONE)
    alone = matrix.Mat(ONE, ONE, ((word, ONE),))
    if alone.is_explicit:
        return explicit.entries(alone)[0][0]
    if all(not isinstance(letter, Inverse) or letter.inner == letter.inner.T for letter in word):
        word = min(word, tuple(getattr(letter, "T", letter) for letter in reversed(word)), key=word_key)
    return atom(Kind.PRODUCT, matrix.Mat(ONE, ONE, ((word, ONE),)))


def _derivative(total: matrix.Mat, variable: Symbol) -> matrix.Mat:
    if isinstance(variable, Marker) or variable in total.rows.free:
        raise NoDerivativeError(f"{variable.source}, which is a matrix or a size")
    found = matrix.reduced(total.rows, total.cols, ((word, derivative(f, variable)) for word, f in total.terms))
    for word, factor in total.terms:
        for i, letter in enumerate(word):
            if isinstance(letter, Inverse) and variable in letter.free:
                before, after = matrix.of_word(word[: i + 1]), matrix.of_word(word[i:])
                found -= before @ _derivative(letter.inner, variable) @ after * factor
            elif variable in letter.free:
                raise NoDerivativeError(f"{variable.source}, which is a size or an index")
    return found


def names_in(subject: matrix.Mat | Expr) -> Iterator[Name]:
    """Each occurrence of a matrix symbol, untransposed."""
    if isinstance(subject, Expr):
        for call in polynomial.bases_in(subject):
            if found := of(call):
                yield from names_in(found.matrix)
            elif isinstance(call, Call) and call.binds:
                yield from (name for arg in call.args for name in names_in(arg))
        return
    for word, factor in subject.terms:
        yield from names_in(factor)
        for letter in word:
            if isinstance(letter, Name):
                yield letter.T if letter.transposed else letter
            elif isinstance(letter, Inverse):
                yield from names_in(letter.inner)


def solved_sizes(pairs: Iterable[tuple[Expr, Expr]]) -> dict[Symbol, Expr]:
    """The values of symbols that make each size equal to the number that it is paired with."""
    found: dict[Symbol, Expr] = {}
    for size, actual in sorted(pairs, key=lambda pair: len(pair[0].free)):
        gap = substitute(size, found) - actual
        if len(gap.free) == 1 and not actual.free and (line := polynomial.linear(gap, *gap.free)):
            found[next(iter(gap.free))] = -line[0] / line[1]
    return found


def implied_sizes(total: matrix.Mat, values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
    given = {symbol: found.matrix for symbol, value in values.items() if (found := of(value.base, Kind.VALUE))}
    if not any(size.integer for value in given.values() for size in value.shape if size is not ONE):
        return {}
    names = (name for name in names_in(total) if name.marker in given)
    return solved_sizes(pair for n in names for pair in zip((n.rows, n.cols), given[n.marker].shape, strict=True))


class _Refreshing(Rewriter):
    def replacement(self, base: Base) -> Expr | None:
        found = of(base)
        return found.build(*polynomial.children(base)) if found else None


def refreshed(expr: Expr) -> Expr:
    """The expression rebuilt under the current facts, with each matrix symbol at the one size that it has anywhere."""
    shapes: dict[Marker, set[tuple[Expr, Expr]]] = {}
    for name in names_in(expr):
        shapes.setdefault(name.marker, set()).add((name.rows, name.cols))
    pairs = (pair for found in shapes.values() for a in found for b in found for pair in zip(a, b, strict=True))
    return _Refreshing()(substitute(expr, solved_sizes(pairs)))
