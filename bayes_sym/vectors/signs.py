"""Signs of quadratic forms, by writing them as sums of squares; and so which matrices are positive definite."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import islice

import sympy as sp

from bayes_sym.algebra import facts, matrices, polynomial
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, Expr, PoleError, Sum, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.signs import ANY, NEGATIVE, NONNEGATIVE, POSITIVE, flipped
from bayes_sym.vectors import explicit, invariants
from bayes_sym.vectors.constants import Constant
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.invariants import Invariant, Kind
from bayes_sym.vectors.inverses import adds_a_square, around_narrows, as_update, determinant, inverse, primitive
from bayes_sym.vectors.letters import Inverse, Letter, Marker, Name, Pick, Word, marker, markers_in
from bayes_sym.vectors.matrix import Mat, dot, named, of_word
from bayes_sym.vectors.squares import halves, inverse_squares, products_in, square_at

MOST_STEPS = 16
MOST_TERMS = 80


@lru_cache(64)
def _spare(level: int) -> Marker:
    """A vector that no formula of the user's mentions."""
    return marker(sp.MatrixSymbol("t", 1, 1), -1 - level)


def _unused(subject: Expr | Mat, size: Expr) -> Mat:
    return named(next(each for each in map(_spare, range(64)) if each not in subject.free), size)


def _is_weight(letter: Letter) -> bool:
    """Whether a letter is symmetric, and has no negative eigenvalue."""
    if isinstance(letter, Inverse):
        return is_semidefinite(letter.inner)
    return letter.is_semidefinite if isinstance(letter, Constant) else isinstance(letter, Name) and letter.definite


def is_square(word: Word) -> bool:
    """Whether the word is A'WA, with a weight W or without."""
    return (found := halves(word)) is not None and all(map(_is_weight, found[1]))


def sign_of_invariant(head: Invariant) -> int:
    if head.kind is Kind.DETERMINANT and is_semidefinite(head.matrix):
        return POSITIVE if _has_definite_part(head.matrix) else NONNEGATIVE
    if head.kind is Kind.TRACE:
        rotations = [of_word(head.word[i:] + head.word[:i]) for i in range(len(head.word))]
        if any(map(is_definite, rotations)):
            return POSITIVE
        two_weights = len(head.word) == 2 and all(map(_is_weight, head.word))
        return NONNEGATIVE if two_weights or any(is_square(each.terms[0][0]) for each in rotations) else ANY
    if head.kind is Kind.PRODUCT and (found := halves(head.word)) and all(isinstance(each, Pick) for each in found[0]):
        if found[0] and is_definite(of_word(found[1], found[0][0].rows)):
            return POSITIVE
    return NONNEGATIVE if head.kind is Kind.NORM or (head.kind is Kind.PRODUCT and is_square(head.word)) else ANY


def _is_long(expr: Expr) -> bool:
    return len(polynomial.parts(expr)) > MOST_TERMS


def sign_of_sum(expr: Expr) -> int:
    """The possible signs of a sum with products of matrices in it."""
    if not products_in(expr) or _is_long(expr):
        return ANY
    for symbol in sorted(expr.free, key=lambda each: each.key):
        c0, c1, c2 = polynomial.coefficients(expr, symbol, 2) or (ZERO, ZERO, ZERO)
        if (side := facts.sign(c2)) in (POSITIVE, NEGATIVE) and facts.sign(c0 - c1 * c1 / (4 * c2)) == side:
            return side
    signs = _from_below(expr, facts.current())
    return signs if signs != ANY else flipped(_from_below(-expr, facts.current()))


@lru_cache(CACHE_SIZE)
def _from_below(expr: Expr, _: facts.Facts) -> int:
    signs = _by_squares(expr)
    if signs == NONNEGATIVE and _exceeds_a_fact(expr):
        return POSITIVE
    for estimate in _minima(expr) if signs != POSITIVE else ():
        if not (found := facts.sign(estimate)) & NEGATIVE:
            signs &= found | POSITIVE
    return signs


def _longest(expr: Expr) -> int:
    return max((len(call.head.word) for call in products_in(expr)), default=0)


def _by_squares(expr: Expr) -> int:
    """Take squares away until a plain scalar is left, going back where they were the wrong ones."""
    longest, paths = max(_longest(expr), 4), [iter([expr])]
    for _ in range(MOST_STEPS):
        while paths and (rest := next(paths[-1], None)) is None:
            paths.pop()
        if not paths or rest is None:
            break
        if not products_in(rest):
            if not (signs := facts.sign(rest)) & NEGATIVE:
                return signs | POSITIVE
        elif _longest(rest) <= longest and not _is_long(rest):
            paths.append(islice(_smaller(rest), 2))
    return ANY


def _smaller(expr: Expr) -> Iterator[Expr]:
    """Simpler expressions that are no greater, for some value of a new vector or for all."""
    for factor, vector, weight, rest in inverse_squares(expr):
        if facts.is_nonnegative(factor) and is_square(weight.terms[0][0]):
            continue
        # -h'A⁻¹h is t'At - 2 t'h at t = A⁻¹h.
        t = _unused(expr, vector.rows)
        yield rest - factor * (dot(t, inverse(weight) @ t) - 2 * dot(t, vector))
    for call in products_in(expr):
        powers = polynomial.powers_of(expr, call)
        if max(powers) == 2 and min(powers) >= 0 and facts.has_one_sign(powers[2]) and not products_in(powers[2]):
            offset = powers.get(1, ZERO) / (2 * powers[2])
            rest, s = powers.get(0, ZERO) - powers[2] * offset**2, dummy("s", real=True).expr
            yield rest if facts.is_nonnegative(powers[2]) else rest - powers[2] * (s * s - 2 * s * (call.expr + offset))
    for call in sorted(products_in(expr), key=lambda call: -len(call.head.word)):
        if is_square(call.head.word) and (found := square_at(expr, call)) and facts.is_positive(found.factor):
            yield found.rest


def _positive_sums() -> list[Expr]:
    """The sums with products of matrices that are stated to be above zero."""
    stated = facts.current().stated.items()
    sums = ((expr, signs) for expr, signs in stated if isinstance(expr.base, Sum) and products_in(expr))
    return [expr if signs == POSITIVE else -expr for expr, signs in sums if signs in (POSITIVE, NEGATIVE)]


def _exceeds_a_fact(expr: Expr) -> bool:
    """Whether it is a sum of squares plus a positive multiple of a sum that is stated to be above zero."""
    for known in (each for each in _positive_sums() if each.free <= expr.free):
        call = min(products_in(known), key=lambda call: (len(call.head.word), isinstance(call.head.word[0], Pick)))
        ratio = polynomial.powers_of(expr, call).get(1, ZERO) / polynomial.powers_of(known, call).get(1, ONE)
        for multiple in dict.fromkeys((ratio, *polynomial.terms(ratio))):
            if facts.is_positive(multiple) and _by_squares(expr - known * multiple) != ANY:
                return True
    return False


def _minima(expr: Expr) -> Iterator[Expr]:
    """The least value over one vector, where numbers or a fact about such a sum may tell its sign."""
    for symbol in markers_in(expr.free):
        z = Vector.within(expr, symbol)
        is_apart = any(symbol not in known.free and known.free <= expr.free for known in _positive_sums())
        if (is_apart or not z.size.free) and (found := Quadratic.of(expr, z)) and is_definite(found.curvature):
            yield found.least
            return


def _lone_constant(total: Mat) -> tuple[Constant, Expr] | None:
    found = explicit.layers(explicit.flattened(total)) if total.is_explicit and explicit.is_small(total) else []
    if len(found) != 1:
        return None
    [(constant, factor)] = found
    return (Constant(-constant.entries), -factor) if facts.is_negative(factor) else (constant, factor)


def is_semidefinite(total: Mat) -> bool:
    return _is_semidefinite(total, facts.current())


@lru_cache(CACHE_SIZE)
def _is_semidefinite(total: Mat, _: facts.Facts) -> bool:
    if all(facts.is_nonnegative(factor) and is_square(word) for word, factor in total.terms):
        return True
    if total.rows is not total.cols or total != total.T:
        return False
    if lone := _lone_constant(total):
        return facts.is_nonnegative(lone[1]) and lone[0].is_semidefinite
    if _has_positive_minors(total):
        return True
    t = _unused(total, total.rows)
    return _is_stated_definite(total) or not _by_squares(dot(t, total @ t)) & NEGATIVE


def _has_positive_minors(total: Mat) -> bool:
    is_tiny = total.is_explicit and explicit.shape_of(total)[0] <= explicit.LARGEST_GENERAL
    return is_tiny and all(map(facts.is_positive, _minors(total)))


def _is_stated(kind: Kind, total: Mat) -> bool:
    return facts.current().stated.get(invariants.atom(kind, total)) == POSITIVE


def _is_stated_definite(total: Mat) -> bool:
    scale, inner = primitive(total)
    return facts.is_positive(scale) and _is_stated(Kind.DEFINITE, inner)


def _has_definite_part(total: Mat) -> bool:
    """Whether a semidefinite matrix is a definite one plus a semidefinite one."""
    if _is_stated_definite(total):
        return True
    if total.is_explicit and (lone := _lone_constant(total)):
        return facts.is_positive(lone[1]) and lone[0].determinant is not ZERO
    for word, factor in total.terms:
        alone = total.part([(word, ONE)])
        if facts.is_positive(factor) and is_square(word) and _is_regular(alone):
            if is_semidefinite(total - alone * factor):
                return True
    return False


def _is_regular(alone: Mat) -> bool:
    word = alone.terms[0][0]
    if len(word) == 1 and isinstance(word[0], Constant):
        return word[0].determinant is not ZERO
    return all(isinstance(letter, Inverse) or getattr(letter, "definite", False) for letter in word) or _is_stated(
        Kind.DETERMINANT, alone
    )


def is_definite(total: Mat) -> bool:
    """Whether the facts show the matrix to be symmetric and positive definite."""
    if not total.terms or not is_semidefinite(total):
        return False
    return _has_definite_part(total) or facts.is_positive(determinant(total))


def definiteness(total: Mat) -> Expr:
    """A scalar that is above zero where the matrix is symmetric and positive definite."""
    if isinstance(letter := total.letter, Name):
        return invariants.atom(Kind.DEFINITE, total.part([((replace(letter, definite=False),), ONE)]))
    names = [name for name in invariants.names_in(total) if name.rows is name.cols and not name.definite]
    if total != total.T and names:
        return invariants.atom(Kind.DEFINITE, total)
    return reduce(lambda inside, need: when(need, inside, -ONE), reversed(needs_of(total)), ONE)


def needs_of(total: Mat) -> list[Condition]:
    """Conditions under which the matrix is symmetric and positive definite."""
    if not total.terms or total != total.T:
        return (
            [facts.zero(invariants.norm(total - total.T)), *needs_of(total.symmetric_part)]
            if total.terms
            else [facts.positive(ZERO)]
        )
    if [word for word, _ in total.terms] == [()]:
        return [facts.positive(total.terms[0][1])]
    if total.is_explicit and (explicit.is_small(total) or not as_update(total)):
        return _explicit_needs(total)
    if is_definite(total):
        return []
    if (found := around_narrows(total)) and adds_a_square(found) and not around_narrows(found.rest):
        if is_semidefinite(found.rest):  # and not only so with one more observation: that is left to `evalf`
            return needs_of(found.rest)
    scale, inner = primitive(total)
    needs = [] if facts.is_positive(scale) else [facts.positive(scale)]
    if is_semidefinite(inner):
        return needs + [facts.positive(determinant(inner))] * (not is_definite(inner))
    if isinstance(letter := inner.letter, Inverse):
        return needs + needs_of(letter.inner)
    if (update := as_update(total)) and update.core.rows is ONE:  # only one eigenvalue can change its sign
        return [*needs_of(update.rest), facts.positive(update.capacitance.scalar / update.core.scalar)]
    return [*needs, facts.positive(invariants.atom(Kind.DEFINITE, inner))]


def _explicit_needs(total: Mat) -> list[Condition]:
    flat = explicit.flattened(total)
    if len(flat.terms) != 1:
        return [] if is_definite(flat) else list(map(facts.positive, _minors(flat)))
    [(constant, factor)] = explicit.layers(flat)
    if constant.determinant is not ZERO:
        for sign in (1, -1):
            if (constant if sign > 0 else Constant(-constant.entries)).is_semidefinite:
                return [facts.positive(factor * sign)]
    return [facts.positive(ZERO)]


def _minors(total: Mat) -> list[Expr]:
    rows = explicit.entries(total)
    if len(rows) <= explicit.LARGEST_GENERAL:
        return matrices.leading_minors(rows)
    try:
        return [
            determinant(explicit.of_entries([row[:size] for row in rows[:size]])) for size in range(1, len(rows) + 1)
        ]
    except PoleError:
        return [ZERO]
