"""The normal form of one word: numbers are multiplied, inverses cancel, and scalars come out.

The inverse of a sum S cancels S's leading word w, by w S⁻¹ = I - (S - w) S⁻¹. Each such rule leaves shorter words.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, Expr
from bayes_sym.algebra.signs import NIL, POSITIVE
from bayes_sym.vectors import constants, invariants, inverses, matrix
from bayes_sym.vectors.constants import Constant
from bayes_sym.vectors.letters import Inverse, Letter, Marker, Name, Pick, Word, is_outer_product, word_key

Terms = tuple[tuple[Word, Expr], ...]


class Rule(NamedTuple):
    """The word `pattern` equals the sum of `terms`."""

    pattern: Word
    terms: Terms


class Stated(NamedTuple):
    """What the facts say of matrices: which symbols are positive definite, and which sums are zero."""

    definite: frozenset[Marker]
    zeros: tuple[matrix.Mat, ...]


def stated() -> Stated:
    return _stated(facts.current())


@lru_cache(CACHE_SIZE)
def _stated(known: facts.Facts) -> Stated:
    definite, zeros = set(), []
    for expr, signs in known.conditions:
        if (found := invariants.of(expr.base)) is None:
            continue
        letter = found.matrix.letter
        if found.kind is invariants.Kind.DEFINITE and signs == POSITIVE and isinstance(letter, Name):
            definite.add(letter.marker)
        elif found.kind is invariants.Kind.NORM and signs == NIL:
            zeros.append(found.matrix)
    return Stated(frozenset(definite), tuple(zeros))


def normal_terms(word: Word) -> Terms:
    if len(word) < 2 and not (word and (word[0].rows is word[0].cols is ONE or isinstance(word[0], Constant))):
        return ((word, ONE),)
    return _normal_terms(word, stated().zeros)


@lru_cache(CACHE_SIZE // 4)
def _normal_terms(word: Word, zeros: tuple[matrix.Mat, ...]) -> Terms:
    rows, cols = word[0].rows, word[-1].cols
    for start, stop, terms in _rewritings(word, zeros):
        return matrix.reduced(rows, cols, ((word[:start] + new + word[stop:], factor) for new, factor in terms)).terms
    return ((word, ONE),)


def _rewritings(word: Word, zeros: tuple[matrix.Mat, ...]) -> Iterator[tuple[int, int, Terms]]:
    """Stretches of the word, and what each equals."""
    numbers = [as_constant(letter) for letter in word] if any(isinstance(each, Constant) for each in word) else []
    for position, constant in enumerate(numbers):
        if constant and constant.multiple is not None:
            yield position, position + 1, (((), constant.multiple),) if constant.multiple.coefficient else ()
    pairs = [(a.shape[0] * b.shape[1], i, a, b) for i, (a, b) in enumerate(pairwise(numbers)) if a and b]
    for entries, position, left, right in sorted(pairs, key=lambda pair: pair[:2]):
        if entries <= constants.SMALL or max(left.shape[0], right.shape[1]) <= left.shape[1]:
            yield position, position + 2, (((constants.times(left, right),), ONE),)
    for pattern, terms in _rules(word, zeros):
        for start in _places(pattern, word):
            yield start, start + len(pattern), terms
    cuts = [i for i, size in enumerate((word[0].rows, *(letter.cols for letter in word))) if size is ONE]
    if len(cuts) > 1:
        yield cuts[0], cuts[1], (((), invariants.product_of(word[cuts[0] : cuts[1]])),)


def as_constant(letter: Letter) -> Constant | None:
    if isinstance(letter, Pick) and not letter.free:
        index = None if letter.index is None else int(letter.index.coefficient)
        return constants.picking(int(letter.rows.coefficient), int(letter.cols.coefficient), index)
    return letter if isinstance(letter, Constant) else None


def _rules(word: Word, zeros: tuple[matrix.Mat, ...]) -> Iterator[Rule]:
    for each in zeros:
        yield from _equation_rules(each)
    found = [letter for letter in word if isinstance(letter, Inverse)] if len(word) > 1 else []
    for letter in dict.fromkeys(found):
        yield from _inverse_rules(letter)
    for left, right in pairwise(found):
        yield from _resolvent_rules(left, right)


def leading(total: matrix.Mat) -> tuple[Word, Expr]:
    """The longest term. An outer product comes last, because a scalar may be taken out of it."""
    return max(total.terms, key=lambda term: (not is_outer_product(term[0]), len(term[0]), word_key(term[0])))


def _solved(total: matrix.Mat, value: Terms, before: Word = (), after: Word = ()) -> list[Rule]:
    """The rule for the leading word, from `before total after = value`."""
    if not total.terms or not (lead := leading(total))[0]:
        return []
    rest = [((*before, *word, *after), -factor) for word, factor in total.terms if word != lead[0]]
    pattern = (*before, *lead[0], *after)
    if any(_places(pattern, word) for word, _ in rest):
        return []  # an outer product ends in the leading word, and the rule would feed itself
    return [Rule(pattern, tuple((word, factor / lead[1]) for word, factor in (*value, *rest)))]


def _places(pattern: Word, word: Word) -> list[int]:
    return [start for start in range(len(word) - len(pattern) + 1) if word[start : start + len(pattern)] == pattern]


@lru_cache(CACHE_SIZE)
def _equation_rules(total: matrix.Mat) -> list[Rule]:
    with facts.under(facts.NO_FACTS):
        return _solved(total, ()) + _solved(total.T, ())


@lru_cache(CACHE_SIZE)
def _inverse_rules(letter: Inverse) -> list[Rule]:
    total, one = letter.inner, (((), ONE),)
    rules = _solved(total, one, after=(letter,)) + _solved(total, one, before=(letter,))
    lead = leading(total)[0]
    if len(total.terms) > 1 and lead:  # an end of the leading word may have cancelled against its own inverse
        with facts.under(facts.NO_FACTS):
            if first := _undoing(lead[0]):
                rules += _solved(first @ total, first.terms, after=(letter,))
            if last := _undoing(lead[-1]):
                rules += _solved(total @ last, last.terms, before=(letter,))
    return rules


def _undoing(letter: Letter) -> matrix.Mat | None:
    if isinstance(letter, Inverse):
        return letter.inner if letter.inner.letter else None
    return inverses.inverse(matrix.of_word((letter,))) if isinstance(letter, Name) and letter.definite else None


@lru_cache(CACHE_SIZE)
def _resolvent_rules(left: Inverse, right: Inverse) -> list[Rule]:
    """A⁻¹ (B - c A) B⁻¹ = A⁻¹ - c B⁻¹, where A and B have the same leading word."""
    (word, a), (other, b) = leading(left.inner), leading(right.inner)
    if word != other or left == right:
        return []
    gap, value = right.inner - left.inner * (b / a), (((left,), ONE), ((right,), -b / a))
    if len(gap.terms) == 1 and not gap.terms[0][0]:
        return []  # it would divide by a difference of two scalars, which may well be zero
    return _solved(gap, value, (left,), (right,))
