"""Sums that stay as they are written, because factoring hundreds of unlike terms would take long and gain nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Call, Expr, Symbol, call_base
from bayes_sym.algebra.signs import plus
from bayes_sym.algebra.writing import Writer

LONGEST_FACTORED = 1000  # characters of normal form


@dataclass(frozen=True)
class Terms:
    """The head of a sum of its arguments."""

    def build(self, *terms: Expr) -> Expr:
        return summed(terms)

    def sign(self, call: Call) -> int:
        return reduce(plus, map(facts.sign, call.args))

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        return summed([derivative(term, variable) for term in call.args])

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return sp.Add(*map(writer, call.args), evaluate=False)


def summed(terms: Sequence[Expr], longest: int = LONGEST_FACTORED) -> Expr:
    terms = [term for term in terms if term is not ZERO]
    if len(terms) > 1 and sum(len(term.key) for term in terms) > longest:
        return call_base(Terms(), tuple(terms)).expr
    return add(terms)
