"""The normal form of a matrix: a sum of words, each with a scalar coefficient.

A product of size 1×1 is a scalar, and moves into the coefficient. Like the scalar form, this one is not complete.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import matmul
from typing import Any

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Operand, Rational, Symbol, lift
from bayes_sym.algebra.substitution import substitute
from bayes_sym.errors import ModelError
from bayes_sym.vectors import constants
from bayes_sym.vectors.constants import Constant
from bayes_sym.vectors.letters import Inverse, Letter, Marker, Name, Pick, Word, word_key

Term = tuple[Word, Expr]


@dataclass(frozen=True)
class Mat:
    """The sum of `terms`, the shortest word first. The empty word is the identity."""

    rows: Expr
    cols: Expr
    terms: tuple[Term, ...]

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mat, (self.rows, self.cols, self.terms)

    @cached_property
    def key(self) -> str:
        return " + ".join(f"{factor.key} {word_key(word)}" for word, factor in self.terms) + f":{self.rows.key}"

    @cached_property
    def free(self) -> frozenset[Symbol]:
        inside = (part.free for word, factor in self.terms for part in (*word, factor))
        return self.rows.free.union(self.cols.free, *inside)

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.rows, self.cols

    @property
    def letter(self) -> Letter | None:
        """The letter, if the matrix is nothing more than one."""
        alone = len(self.terms) == 1 and self.terms[0][1] is ONE and len(self.terms[0][0]) == 1
        return self.terms[0][0][0] if alone else None

    @property
    def scalar(self) -> Expr:
        """The entry of a 1×1 matrix."""
        return self.terms[0][1] if self.terms else ZERO

    @cached_property
    def is_explicit(self) -> bool:
        """Whether each entry is a known scalar."""
        letters = (letter for word, _ in self.terms for letter in word)
        return not (self.rows.free or self.cols.free or any(letter.free for letter in letters))

    def part(self, terms: Iterable[Term]) -> Mat:
        """Some of its own terms."""
        return Mat(self.rows, self.cols, tuple(terms))

    def __add__(self, other: Mat) -> Mat:
        require_equal(self.rows, other.rows)
        require_equal(self.cols, other.cols)
        return summed(self.rows, self.cols, (*self.terms, *other.terms))

    def __sub__(self, other: Mat) -> Mat:
        return self + other * -1

    def __mul__(self, factor: Operand) -> Mat:
        return summed(self.rows, self.cols, ((word, own * factor) for word, own in self.terms))

    def __truediv__(self, factor: Operand) -> Mat:
        return self * (1 / lift(factor))

    def __matmul__(self, other: Mat) -> Mat:
        require_equal(self.cols, other.rows)
        pairs = ((left + right, a * b) for left, a in self.terms for right, b in other.terms)
        return reduced(self.rows, other.cols, pairs)

    @cached_property
    def T(self) -> Mat:
        parts = (chain([*map(_transposed, reversed(word))], self.cols) * factor for word, factor in self.terms)
        return sum(parts, zero(self.cols, self.rows))

    @property
    def symmetric_part(self) -> Mat:
        return (self + self.T) / 2

    def substituted(self, values: Mapping[Symbol, Expr]) -> Mat:
        """The matrix with values put in, and rebuilt under the current facts."""
        rows, cols = substitute(self.rows, values), substitute(self.cols, values)
        terms = (
            chain([_substituted(letter, values) for letter in word], rows) * substitute(factor, values)
            for word, factor in self.terms
        )
        return sum(terms, zero(rows, cols))


def require_equal(first: Expr, second: Expr) -> None:
    if first is not second:
        from bayes_sym.results.labels import formula

        sizes = " and ".join(formula(size, as_latex=False) for size in (first, second))
        raise ModelError(f"two matrices do not fit: the sizes {sizes} must be the same")


def zero(rows: Expr, cols: Expr) -> Mat:
    return Mat(rows, cols, ())


def identity(size: Expr) -> Mat:
    return Mat(size, size, (((), ONE),))


def of_word(word: Word, size: Expr = ONE) -> Mat:
    """The product of letters; `size` is the identity's, if there are none."""
    return reduced(word[0].rows, word[-1].cols, [(word, ONE)]) if word else identity(size)


def named(symbol: Marker, rows: Expr, cols: Expr = ONE, definite: bool = False) -> Mat:
    return of_word((Name(symbol, rows, cols, definite=definite or symbol in rewriting.stated().definite),))


def pick(size: Expr, index: Expr | None = None) -> Mat:
    return identity(ONE) if size is ONE and index in (None, ZERO) else of_word((Pick(size, ONE, index),))


def dot(left: Mat, right: Mat) -> Expr:
    return (left.T @ right).scalar


def chain(factors: list[Mat], size: Expr) -> Mat:
    """A product, with runs of single words joined at once, so that numbers are multiplied in the cheapest order."""
    if all(len(factor.terms) == 1 for factor in factors) and factors:
        for left, right in pairwise(factors):
            require_equal(left.cols, right.rows)
        word = tuple(letter for factor in factors for letter in factor.terms[0][0])
        scale = reduce(Expr.__mul__, (factor.terms[0][1] for factor in factors))
        return reduced(factors[0].rows, factors[-1].cols, [(word, scale)])
    return reduce(matmul, factors) if factors else identity(size)


def reduced(rows: Expr, cols: Expr, terms: Iterable[Term]) -> Mat:
    """The sum of terms whose words may be any products of letters."""
    pairs = ((short, own * factor) for word, factor in terms for short, own in rewriting.normal_terms(word))
    return summed(rows, cols, pairs)


def summed(rows: Expr, cols: Expr, terms: Iterable[Term]) -> Mat:
    """The sum of terms whose words are in normal form."""
    grouped = defaultdict(list)
    for word, factor in terms:
        grouped[word].append(factor)
    merged = {word: total for word, factors in grouped.items() if (total := add(factors)) is not ZERO}
    if any(map(_is_small_constant, merged)):
        merged = _with_constants_added(merged)
    return Mat(rows, cols, tuple(sorted(merged.items(), key=lambda term: (len(term[0]), word_key(term[0])))))


def _is_small_constant(word: Word) -> bool:
    return len(word) == 1 and isinstance(word[0], Constant) and (word[0].is_small or word[0].rows is word[0].cols)


def _with_constants_added(terms: dict[Word, Expr]) -> dict[Word, Expr]:
    """One matrix of numbers for each symbolic coefficient."""
    groups: dict[Expr, list[tuple[Constant, Rational]]] = defaultdict(list)
    kept: dict[Word, Expr] = {}
    inexact, shape = False, next(word[0].shape for word in terms if _is_small_constant(word))  # type: ignore[union-attr]
    for word, factor in terms.items():
        if _is_small_constant(word) or not word:
            plain = factor.without(INEXACT)
            inexact |= plain is not factor
            constant = word[0] if word else Constant(constants.eye(shape[0]))
            assert isinstance(constant, Constant)
            groups[plain.unit].append((constant, plain.coefficient))
        else:
            kept[word] = factor
    for unit, group in groups.items():
        if len(group) == 1 and (group[0][0].inexact or not inexact or not group[0][0].is_small):
            constant, unit = group[0][0], unit * group[0][1]
        else:
            constant = constants.combination(group, inexact)
        word, factor = ((constant,), unit) if constant.multiple is None else ((), unit * constant.multiple)
        kept[word] = kept.get(word, ZERO) + factor
    return {word: factor for word, factor in kept.items() if factor is not ZERO}


def _transposed(letter: Letter) -> Mat:
    if isinstance(letter, Inverse):
        inner = letter.inner.T
        return of_word((letter,)) if inner == letter.inner else inverses.inverse(inner)
    return of_word((letter.T,))


def _substituted(letter: Letter, values: Mapping[Symbol, Expr]) -> Mat:
    rows, cols = substitute(letter.rows, values), substitute(letter.cols, values)
    if isinstance(letter, Inverse):
        return inverses.inverse(letter.inner.substituted(values))
    if isinstance(letter, Pick):
        return of_word(
            (replace(letter, rows=rows, cols=cols, index=letter.index and substitute(letter.index, values)),)
        )
    if isinstance(letter, Constant):
        return of_word((letter,))
    shape = (cols, rows) if letter.transposed else (rows, cols)
    value = values.get(letter.marker, letter.marker.expr)
    found = named(value.base, *shape, letter.definite) if isinstance(value.base, Marker) else invariants.held(value)
    for wanted, actual in zip(shape, found.shape, strict=True):
        require_equal(wanted, actual)
    return found.T if letter.transposed else found


# These define each other: a coefficient may be a product of matrices, and a letter the inverse of a sum.
from bayes_sym.vectors import invariants, inverses, rewriting  # noqa: E402
