"""Sums of products of matrices with their squares gathered, for display: (y - Xβ)'(y - Xβ)."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import Base, Call, Expr, Sum, Symbol, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import ANY, NONNEGATIVE
from bayes_sym.algebra.substitution import Rewriter
from bayes_sym.algebra.writing import Writer
from bayes_sym.vectors.matrix import Mat
from bayes_sym.vectors.signs import is_semidefinite
from bayes_sym.vectors.squares import Square, inverse_squares, products_in, square_at
from bayes_sym.vectors.writing import MatrixWriter, element

MOST_TERMS = 80


@dataclass(frozen=True)
class _Form:
    """The head of vector' weight vector, as it is to be shown."""

    vector: Mat
    weight: Mat

    def __repr__(self) -> str:
        return f"PRO<{self.vector.key}|{self.weight.key}>"

    def sign(self, _: Call) -> int:
        return NONNEGATIVE if is_semidefinite(self.weight) else ANY

    def write(self, _: Call, writer: Writer) -> sp.Expr:
        write = MatrixWriter(writer)
        vector = write.plain(self.vector)
        return element(
            sp.MatMul(sp.Transpose(vector), *(write.plain(self.weight) for w, _ in self.weight.terms if w), vector)
        )


def _shown(square: Square) -> Expr:
    """The first term of the vector has the coefficient 1."""
    first = min((factor for _, factor in square.vector.terms), key=lambda factor: bool(factor.factors))
    head = _Form(square.vector / first, square.weight)
    symbols: list[Symbol] = sorted(head.vector.free | head.weight.free, key=lambda symbol: symbol.key)
    return square.factor * first**2 * call_base(head, tuple(symbol.expr for symbol in symbols)).expr


def _gathered(expr: Expr) -> Expr:
    count = len(polynomial.parts(expr))
    if count > MOST_TERMS:
        return expr
    squares = [*inverse_squares(expr), *filter(None, (square_at(expr, call) for call in products_in(expr)))]
    best = min(squares, key=lambda square: len(polynomial.parts(square.rest)), default=None)
    if best is None or len(best.vector.terms) < 2 or len(polynomial.parts(best.rest)) + 1 >= count:
        return expr
    return _shown(best) + _gathered(best.rest)


class _Folding(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.signs: list[Condition] = []

    def replacement(self, base: Base) -> Expr | None:
        if not isinstance(base, Sum) or not any(products_in(term) for term in base.terms):
            return None
        terms = [self(term) for term in base.terms]
        shown = _gathered(base.expr if tuple(terms) == base.terms else add(terms))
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
