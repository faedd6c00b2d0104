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
SHOWN_DIGITS = 7
MOST_SHOWN = 20  # atoms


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


def _rounded(value: sp.Expr) -> sp.Expr:
    is_long = value.is_Float or (value.is_Rational and value.q > DENOMINATOR)
    return sp.Float(value, SHOWN_DIGITS) if is_long else value


class FiniteLaw(Law):
    """A law on finitely many numbers, shown as a table of them."""

    @staticmethod
    def of(variable: Symbol, atoms: Sequence[Expr], weights: Sequence[Expr], known: Facts) -> FiniteLaw:
        parts = (Part(weight, points=((variable, atom),)) for atom, weight in zip(atoms, weights, strict=True))
        return FiniteLaw((variable,), tuple(part for part in parts if part.weight is not ZERO), known, Mass.ONE)

    def _answer(self, as_latex: bool) -> str:
        pairs = list(self.weights.items())
        if any(each.is_Float for pair in pairs for each in pair):
            pairs = [(_rounded(atom), _rounded(weight)) for atom, weight in pairs]
        half, name = MOST_SHOWN // 2, formula(self.variables[0].source, as_latex)
        kept = pairs if len(pairs) <= MOST_SHOWN else [*pairs[:half], *pairs[-half:]]
        shown = [": ".join(formula(each, as_latex) for each in pair) for pair in kept]
        if kept is not pairs:
            shown.insert(
                half, (r"\ldots\text{ %d more }\ldots" if as_latex else "… %d more …") % (len(pairs) - len(kept))
            )
        return (r"%s \sim \{%s\}" if as_latex else "%s ~ {%s}") % (name, (r",\ " if as_latex else ", ").join(shown))
