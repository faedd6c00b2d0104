"""Sums of products of matrices with their squares gathered, for display: (y - Xβ)'(y - Xβ)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, Base, Call, Expr, Sum, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import ANY, NONNEGATIVE
from bayes_sym.algebra.substitution import Rewriter
from bayes_sym.algebra.writing import Writer
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.invariants import digest
from bayes_sym.vectors.inverses import primitive
from bayes_sym.vectors.letters import Inverse, index_of, markers_in
from bayes_sym.vectors.matrix import Mat, identity, of_word
from bayes_sym.vectors.signs import is_definite, is_semidefinite
from bayes_sym.vectors.squares import following, inverse_squares, mirrored, products_in, square_at
from bayes_sym.vectors.writing import MatrixWriter, adds_no_pole, element, factors_in

MOST_TERMS = 80


@dataclass(frozen=True)
class _Form:
    """The head of left' weight right, as it is to be shown."""

    left: Mat
    weight: Mat
    right: Mat

    def __repr__(self) -> str:
        return "F" + digest(self.left.key + self.weight.key + self.right.key)

    def sign(self, _: Call) -> int:
        return NONNEGATIVE if self.left == self.right and is_semidefinite(self.weight) else ANY

    def write(self, _: Call, writer: Writer) -> sp.Expr:
        if index := index_of(self.left.terms[0][0]):
            return element(MatrixWriter(writer)(self.weight @ self.right), writer(index))
        left, weight, right = map(MatrixWriter(writer), (self.left, self.weight, self.right))
        middle = [] if self.weight == identity(self.weight.rows) else [weight]
        return element(sp.MatMul(sp.Transpose(left), *middle, right))


def as_one_form(left: Mat, weight: Mat, right: Mat) -> Expr:
    """left' weight right, not multiplied out. The first plain term of each vector gets the coefficient 1."""
    a, b = map(_unit, (left, right))
    scale, weight = primitive(weight)
    head = _Form(left / a, weight, right / b)
    symbols = sorted(head.left.free | weight.free | head.right.free, key=lambda symbol: symbol.key)
    return a * b * scale * call_base(head, tuple(symbol.expr for symbol in symbols)).expr


def _unit(side: Mat) -> Expr:
    factor = min(factors_in(side), key=lambda each: bool(each.factors))
    return factor if adds_no_pole(factors_in(side / factor), factors_in(side)) else ONE


def side_by_side(first: Expr, second: Expr) -> Expr:
    """A sum whose two terms are laid out apart."""
    return first if second is ZERO else call_base(sp.Add, (first, second)).expr


def _candidates(expr: Expr) -> Iterator[tuple[Expr, Mat, Mat, Mat, Expr]]:
    """Ways to write the sum as factor left' weight right + rest."""
    for symbol in markers_in(expr.free):
        z = Vector.within(expr, symbol)
        if (bowl := Quadratic.of(expr, z)) and len(bowl.curvature.terms) > 1 and is_definite(bowl.curvature):
            if not products_in(bowl.least):
                yield ONE, z.column - bowl.centre, bowl.curvature, z.column - bowl.centre, bowl.least
    for square in (*inverse_squares(expr), *filter(None, (square_at(expr, call) for call in products_in(expr)))):
        yield square.factor, square.vector, square.weight, square.vector, square.rest
    words = (word for call in products_in(expr) for word in (call.head.word, mirrored(call.head.word)) if word)
    for start in dict.fromkeys(w[: i + 1] for w in words for i, each in enumerate(w) if isinstance(each, Inverse)):
        right = following(expr, start)
        if not any(products_in(factor) for _, factor in right.terms):
            rest = expr - (of_word(start) @ right).scalar
            yield ONE, of_word(start[:-1]).T, of_word(start[-1:]), right, rest


def _is_plain(vector: Mat) -> bool:
    """Whether it reads well as one vector: no term of it is an axis, or is divided by a product."""
    below = (polynomial.fraction(factor)[1] for _, factor in vector.terms)
    return not any(map(products_in, below)) and not any(index_of(word) for word, _ in vector.terms)


@lru_cache(CACHE_SIZE // 4)
def _gathered(expr: Expr, _: facts.Facts) -> Expr:
    count = len(polynomial.parts(expr))
    if count > MOST_TERMS:
        return expr
    found = (each for each in _candidates(expr) if len(each[3].terms) > 1 and _is_plain(each[3]))
    found = (each for each in found if adds_no_pole([each[0], *factors_in(*each[1:4]), each[4]], [expr]))
    best = min(found, key=lambda each: len(polynomial.parts(each[-1])), default=None)
    if best is None or len(polynomial.parts(best[-1])) + 1 >= count:
        return expr
    return best[0] * as_one_form(*best[1:4]) + _Folding()(best[-1])


class _Folding(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.signs: list[Condition] = []

    def replacement(self, base: Base) -> Expr | None:
        if not isinstance(base, Sum) or not any(products_in(term) for term in base.terms):
            return None
        terms = [self(term) for term in base.terms]
        shown = _gathered(base.expr if tuple(terms) == base.terms else add(terms), facts.current())
        if (signs := facts.base_sign(base)) != ANY:
            self.signs.append(Condition(shown, signs))
        return shown

    def binder(self, base: Call) -> Expr:
        return call_base(base.head, (self(base.args[0]), *base.args[1:])).expr if base.args else base.expr


def folded(expr: Expr, learning: bool) -> Expr:
    """The expression to show. `learning` the signs of its sums lets the layout turn each the right way."""
    folding = _Folding()
    shown = folding(expr)
    facts.learn(*folding.signs if learning else ())
    return shown
