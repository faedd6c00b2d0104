"""Doubles as exact numbers, and laws on finitely many of them."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Symbol, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results.steps import formula

DENOMINATOR = 200  # of the fractions that a number may turn out to be
LARGE = 10**6  # a coefficient that is no better than a decimal


def exact(value: float | Fraction) -> Expr:
    """A fraction as it is; a double as the small fraction or short decimal that it rounds, or else as a decimal."""
    if isinstance(value, Fraction):
        return number(value if value.denominator > 1 else value.numerator)
    for near in (Fraction(value).limit_denominator(10 * DENOMINATOR), Fraction(f"{value:.9g}")):
        if abs(near - value) <= 1e-15 * abs(value):
            return number(near)
    return INEXACT.expr * Fraction(value)


def chances(values: Sequence[Any]) -> list[Expr]:
    """Exact numbers that sum to 1."""
    if add(found := [exact(value) for value in values]) is ONE:
        return found
    total = sum(map(Fraction, values))
    return [INEXACT.expr * (Fraction(value) / total) for value in values]


def rounded(value: Any, digits: int = 7) -> Any:
    """A number as it is shown: a long one as a short decimal."""
    value = sp.sympify(value)
    return (
        sp.Float(value, digits)
        if value.is_Float or (value.is_Rational and not value.is_Integer and value.q > DENOMINATOR)
        else value
    )


class FiniteLaw(Law):
    """A law on finitely many numbers, shown as a table of them."""

    @staticmethod
    def of(variable: Symbol, atoms: Sequence[Expr], weights: Sequence[Expr], known: Facts) -> FiniteLaw:
        parts = (Part(weight, points=((variable, atom),)) for atom, weight in zip(atoms, weights, strict=True))
        return FiniteLaw((variable,), tuple(part for part in parts if part.weight is not ZERO), known, Mass.ONE)

    def _answer(self, as_latex: bool) -> str:
        pairs = (": ".join(formula(rounded(each), as_latex) for each in pair) for pair in self.weights.items())
        name = formula(self.variables[0].source, as_latex)
        return name + (r" \sim \{%s\}" % r",\ ".join(pairs) if as_latex else f" ~ {{{', '.join(pairs)}}}")
