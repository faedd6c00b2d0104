"""Finding a square (a + b)'W(a + b) among the terms of a sum."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr
from bayes_sym.vectors.invariants import Invariant, Kind
from bayes_sym.vectors.letters import Inverse, Word
from bayes_sym.vectors.matrix import Mat, dot, of_word, zero


class Square(NamedTuple):
    """factor vector' weight vector + rest."""

    factor: Expr
    vector: Mat
    weight: Mat
    rest: Expr


def products_in(expr: Expr) -> list[Call]:
    return [call for call in polynomial.calls_in(expr, Invariant) if call.head.kind is Kind.PRODUCT]


def mirrored(word: Word) -> Word | None:
    """The transpose, letter by letter."""
    if any(isinstance(letter, Inverse) and letter.inner != letter.inner.T for letter in word):
        return None
    return tuple(letter if isinstance(letter, Inverse) else letter.T for letter in reversed(word))


def halves(word: Word) -> tuple[Word, Word] | None:
    """The A and W of a word A'WA, where W is one letter or none."""
    half = len(word) // 2
    return (word[len(word) - half :], word[half : len(word) - half]) if mirrored(word) == word else None


def following(expr: Expr, start: Word) -> Mat:
    """The column that the row `start` multiplies, in the terms of a sum that begin or end with it."""
    column = zero(start[-1].cols, ONE)
    for call in products_in(expr):
        words = (word for word in (call.head.word, mirrored(call.head.word)) if word)
        if ending := next((word[len(start) :] for word in words if word[: len(start)] == start), None):
            column += of_word(ending) * polynomial.powers_of(expr, call).get(1, ZERO)
    return column


def square_at(expr: Expr, diagonal: Call) -> Square | None:
    """The square that takes up one term a'Wa, and every term that begins with a'W."""
    powers, parts = polynomial.powers_of(expr, diagonal), halves(diagonal.head.word)
    if parts is None or not parts[0] or max(powers) != 1 or min(powers) < 0:
        return None
    own, factor = of_word(parts[0]), powers[1]
    vector = (own + following(expr, diagonal.head.word[: -len(parts[0])]) / factor) / 2
    weight = of_word(parts[1], vector.rows)
    return Square(factor, vector, weight, expr - factor * dot(vector, weight @ vector))


def _is_tangled(expr: Expr, call: Call) -> bool:
    """Whether a product is multiplied by others."""
    return bool(products_in(polynomial.powers_of(expr, call).get(1, ZERO)))


def inverse_squares(expr: Expr) -> Iterator[Square]:
    """The squares h'A⁻¹h that take up all the terms with one inverse, the longest inverse first."""
    letters = {letter for call in products_in(expr) for letter in call.head.word if isinstance(letter, Inverse)}
    for letter in sorted(letters, key=lambda each: (-len(each.key), each.key)):
        diagonals = [call for call in products_in(expr) if (parts := halves(call.head.word)) and parts[1] == (letter,)]
        for call in sorted(diagonals, key=lambda call: (_is_tangled(expr, call), len(call.head.word)))[:1]:
            found = square_at(expr, call)
            if found and not any(letter in other.head.word for other in products_in(found.rest)):
                yield found
