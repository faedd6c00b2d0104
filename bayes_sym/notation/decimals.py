"""Constants that were found numerically, shown as decimals."""

from __future__ import annotations

import sympy as sp

SHOWN_DIGITS = 6
WORKING_DIGITS = 24


def in_decimals(expr: sp.Basic) -> sp.Basic:
    """The expression with each numerical root as a short decimal, joined with the numbers around it."""
    roots = [constant for constant in expr.atoms(sp.NumberSymbol) if hasattr(constant, "enclosure")]
    if not roots:
        return expr
    given = expr.atoms(sp.Float)
    expr = expr.xreplace({root: root.evalf(WORKING_DIGITS) for root in roots})
    return expr.xreplace({value: sp.Float(value, SHOWN_DIGITS) for value in expr.atoms(sp.Float) - given})
