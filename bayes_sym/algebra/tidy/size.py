"""How long an expression is: about the number of nodes in its SymPy tree."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, Base, Call, E, Expr, Oriented

DIGITS_PER_NODE = 6


@lru_cache(CACHE_SIZE)
def size(expr: Expr) -> float:
    coefficient = expr.coefficient
    digits = (coefficient.numerator.bit_length() + coefficient.denominator.bit_length()) * 0.3 // DIGITS_PER_NODE
    total = digits + (0 if coefficient == 1 and expr.factors else 0.6 if coefficient == -1 and expr.factors else 1)
    total += len(expr.factors) + (abs(coefficient) != 1) > 1
    for base, exponent in expr.factors.items():
        if base is E:
            total += 1 + size(exponent)
        else:
            total += _base_size(base) + (0 if exponent is ONE else 0.8 if exponent is -ONE else 1 + size(exponent))
    return total


def _base_size(base: Base) -> float:
    own = not (isinstance(base, Oriented) and not base.absolute) and not (
        isinstance(base, Call) and base.head is sp.Mul
    )
    special = 0.4 if isinstance(base, Call) and base.head is sp.gamma else 0  # other things equal, elementary wins
    return own + special + sum(map(size, polynomial.children(base)))


def shortest(candidates: Iterable[Expr]) -> Expr:
    """The first of the shortest."""
    return min(candidates, key=size)
