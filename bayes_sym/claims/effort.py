"""How many digits and points a comparison takes. It depends on the formulas alone, and never on the clock."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import Call, Expr
from bayes_sym.algebra.piecewise import Choice
from bayes_sym.engine.totals import is_open

_CHEAP_AT_ANY_SIZE = (sp.log, sp.gamma, sp.polygamma, sp.floor, sp.Max, sp.Min, sp.atan, sp.asin, sp.sin, sp.cos)


class Effort(NamedTuple):
    digits: int
    ordinary: int  # points
    rounds: int  # of points around each edge
    gap: Fraction  # between an edge and the points beside it
    sizes: tuple[int, ...]  # the factors that make values small and large


ELEMENTARY = Effort(100, 12, 4, Fraction(1, 10**12), (30, 10**3, 10**6))
SPECIAL = Effort(50, 10, 3, Fraction(1, 10**9), (10, 100))
QUADRATURE = Effort(20, 5, 1, Fraction(1, 20), (8,))


def effort_for(*values: Expr) -> Effort:
    if any(map(is_open, values)):
        return QUADRATURE
    heads = (base.head for value in values for base in polynomial.bases_in(value) if isinstance(base, Call))
    return ELEMENTARY if all(head in _CHEAP_AT_ANY_SIZE or isinstance(head, Choice) for head in heads) else SPECIAL
