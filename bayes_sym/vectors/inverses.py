"""Inverses, determinants and traces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, Expr, PoleError, product
from bayes_sym.vectors import explicit, invariants, matrix, rewriting
from bayes_sym.vectors.letters import Inverse, Name, Word, word_key


class Sandwich(NamedTuple):
    """The sum `rest + left middle right`, where `middle` is one letter or the identity."""

    rest: matrix.Mat
    left: matrix.Mat
    middle: matrix.Mat
    right: matrix.Mat


def around(total: matrix.Mat, cuts: dict[Word, tuple[int, int]]) -> Sandwich | None:
    """The words that are to be cut as one product, if they are one. A cut is the place of the middle in a word."""
    table: dict[Word, dict[Word, Expr]] = defaultdict(dict)
    for word, factor in total.terms:
        if word in cuts:
            table[word[: cuts[word][0]]][word[cuts[word][1] :]] = factor
    word, (start, stop) = next(iter(cuts.items()))
    size, row = word[start].rows, table[word[:start]]
    column = {prefix: own.get(word[stop:], ZERO) / row[word[stop:]] for prefix, own in table.items()}
    if any(own != {suffix: f * column[prefix] for suffix, f in row.items()} for prefix, own in table.items()):
        return None
    return Sandwich(
        total.part(term for term in total.terms if term[0] not in cuts),
        matrix.reduced(total.rows, size, column.items()),
        matrix.of_word(word[start:stop], size),
        matrix.reduced(size, total.cols, row.items()),
    )


def around_inverses(total: matrix.Mat) -> Iterator[Sandwich]:
    """The ways to gather the terms that hold one inverse, the longest inverse first."""
    letters = {letter for word, _ in total.terms for letter in word if isinstance(letter, Inverse)}
    for letter in sorted(letters, key=lambda each: (-len(each.key), each.key)):
        cuts = {word: (word.index(letter), word.index(letter) + 1) for word, _ in total.terms if letter in word}
        if found := around(total, cuts):
            yield found


def _narrow_cut(word: Word) -> int | None:
    """Where a word passes through one dimension, or through fewer than a large matrix of numbers has."""
    inner = [(letter.cols.integer, i + 1) for i, letter in enumerate(word[:-1]) if letter.cols.integer is not None]
    if inner and (
        min(inner)[0] == 1 or (not any(letter.free for letter in word) and min(inner)[0] < (word[0].rows.integer or 0))
    ):
        return min(inner)[1]
    return None


def _is_plain(total: matrix.Mat) -> bool:
    """Whether it is a multiple of the identity, of a positive definite symbol, or of an inverse."""
    if len(total.terms) != 1 or len(word := total.terms[0][0]) > 1:
        return False
    return not word or isinstance(word[0], Inverse) or (isinstance(word[0], Name) and word[0].definite)


class Update(NamedTuple):
    """`rest + left core⁻¹ right`, with the `capacitance` core + right rest⁻¹ left of Woodbury's identity."""

    rest: matrix.Mat
    left: matrix.Mat
    core: matrix.Mat
    right: matrix.Mat
    capacitance: matrix.Mat


def around_narrows(total: matrix.Mat) -> Sandwich | None:
    """The terms that pass through few dimensions, as one product; or else one of them."""
    narrow = {word: (cut, cut) for word, _ in total.terms if (cut := _narrow_cut(word))}
    if len({word[cut].rows for word, (cut, _) in narrow.items()}) != 1:
        return None
    return around(total, narrow) or around(total, dict([narrow.popitem()]))


def adds_a_square(found: Sandwich) -> bool:
    """Whether the rest is there, and grows by a a' as a precision does by one more observation."""
    from bayes_sym.vectors.signs import is_semidefinite

    return bool(found.rest.terms) and is_semidefinite(found.left @ found.right)


def as_update(total: matrix.Mat) -> Update | None:
    """The matrix as an update of a plain one, if Woodbury's identity then leaves something simpler to invert."""
    from bayes_sym.vectors.signs import is_definite

    if found := around_narrows(total):
        if _is_plain(found.rest) or (adds_a_square(found) and is_definite(found.rest)):
            return Update(*found, found.middle + found.right @ inverse(found.rest) @ found.left)
    for rest, left, middle, right in around_inverses(total) if len(total.terms) > 1 else ():
        if _is_plain(rest) and any(word for word, _ in (*left.terms, *right.terms)):
            core = inverse(middle)
            capacitance = core + right @ inverse(rest) @ left
            if len(capacitance.terms) < max(len(core.terms), 2):
                return Update(rest, left, core, right, capacitance)
    return None


def primitive(total: matrix.Mat) -> tuple[Expr, matrix.Mat]:
    """A factor, and the matrix over it. The factor of a sum is positive, so that the sum keeps its sign."""
    if len(total.terms) == 1:
        return total.terms[0][1], total.part([(total.terms[0][0], ONE)])
    lead = rewriting.leading(total)
    for _, factor in [lead, *total.terms] if len(lead[0]) < 3 or total.terms[0][0] else total.terms:
        if facts.is_positive(factor) or facts.is_negative(factor):
            scale = factor if facts.is_positive(factor) else -factor
            return scale, total / scale
    return ONE, total


def _square_ends(word: Word) -> tuple[Word, Word] | None:
    """The word as a product of two square matrices."""
    cut = next((i + 1 for i, letter in enumerate(word[:-1]) if letter.cols is word[0].rows), None)
    return None if cut is None else (word[:cut], word[cut:])


def inverse(total: matrix.Mat) -> matrix.Mat:
    """The inverse, which is taken to exist. It raises `PoleError` if it is seen not to."""
    matrix.require_equal(total.rows, total.cols)
    if not total.terms:
        raise PoleError("a matrix that it inverts is singular")
    return _inverse(total, facts.current())


@lru_cache(CACHE_SIZE // 4)
def _inverse(total: matrix.Mat, _: facts.Facts) -> matrix.Mat:
    word, factor = total.terms[0]
    if len(total.terms) == 1 and not word:
        return matrix.identity(total.rows) / factor
    if total.is_explicit and explicit.is_small(total):
        return explicit.inverse(total)
    if update := as_update(total):
        plain = inverse(update.rest)
        return plain - plain @ update.left @ inverse(update.capacitance) @ update.right @ plain
    if total.is_explicit:
        return explicit.inverse(total)
    scale, inner = primitive(total)
    if isinstance(letter := inner.letter, Inverse):
        return letter.inner / scale
    if len(total.terms) == 1 and (ends := _square_ends(word)):
        return inverse(matrix.of_word(ends[1])) @ inverse(matrix.of_word(ends[0])) / scale
    return matrix.of_word((Inverse(inner, total.rows, total.cols),)) / scale


def determinant(total: matrix.Mat) -> Expr:
    matrix.require_equal(total.rows, total.cols)
    return _determinant(total, facts.current()) if total.terms else ZERO


@lru_cache(CACHE_SIZE // 4)
def _determinant(total: matrix.Mat, _: facts.Facts) -> Expr:
    word, factor = total.terms[0]
    if len(total.terms) == 1 and not word:
        return factor**total.rows
    if total.is_explicit and explicit.is_small(total):
        return explicit.determinant(total)
    if update := as_update(total):
        return determinant(update.rest) * determinant(update.capacitance) / determinant(update.core)
    if total.is_explicit:
        return explicit.determinant(total)
    scale, inner = primitive(total)
    if isinstance(letter := inner.letter, Inverse):
        value = 1 / determinant(letter.inner)
    elif len(total.terms) == 1 and (ends := _square_ends(word)):
        value = product(determinant(matrix.of_word(end)) for end in ends)
    else:
        value = invariants.atom(invariants.Kind.DETERMINANT, min(inner, inner.T, key=lambda each: each.key))
    return scale**total.rows * value


def trace(total: matrix.Mat) -> Expr:
    matrix.require_equal(total.rows, total.cols)
    return add(factor * (_trace(word) if word else total.rows) for word, factor in total.terms)


def _trace(word: Word) -> Expr:
    """Any rotation of the word will do, and one may be shorter or of size 1×1."""
    rotations = [matrix.of_word(word[i:] + word[:i]) for i in range(len(word))]
    for rotation in sorted(rotations, key=lambda each: each.rows is not ONE):
        if [len(each) for each, _ in rotation.terms] != [len(word)]:
            return trace(rotation)
    if rotations[0].is_explicit:
        return explicit.trace(min(rotations, key=lambda each: each.rows.coefficient))
    forms = [form for rotation in rotations for form in (rotation, rotation.T) if len(form.terms) == 1]
    best = min(forms, key=lambda form: (not isinstance(form.terms[0][0][0], Inverse), word_key(form.terms[0][0])))
    scale, inner = primitive(best)
    return scale * invariants.atom(invariants.Kind.TRACE, inner)
