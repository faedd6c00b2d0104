"""A numeric threshold as a constant: in closed form if there is one, and otherwise to any number of digits."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import sympy as sp
from flint import arb, fmpq

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol, symbol
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.smoothness import smooth_pieces
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.systems import System, SystemRoot

DIGITS = 30  # to which a formula must agree with the root


class Bracketed(System):
    """One equation, whose root a search brackets. It keeps the most digits that it has found."""

    def __init__(self, search: sp.Expr) -> None:
        self.equations, self.digits, self.value = (search,), 0, sp.S.Zero

    def __reduce__(self) -> tuple[Any, ...]:
        return Bracketed, self.equations

    def to_digits(self, digits: int) -> sp.Rational:
        if digits > self.digits:
            self.value, self.digits = sp.Rational(evaluate(self.equations[0], digits)), digits
        return self.value

    def enclosure(self, index: int, bits: int) -> arb:
        value = self.to_digits(math.ceil(bits * math.log10(2)) + 2)
        middle = arb(fmpq(value.p, value.q))
        return middle + arb(0, middle.abs_upper() / 10 ** (self.digits - 1))


def constant_for(value: Expr) -> Expr:
    """A value as a constant, if it is a number that holds a search."""
    if value.free or not is_open(value):
        return value
    bracketed = Bracketed(to_sympy(value))
    return symbol(SystemRoot(bracketed, 0)).expr if bracketed.to_digits(20) else ZERO


def as_constant(bracketed: Bracketed, gap: Expr, variable: Symbol) -> Expr:
    """The root of the gap that the search finds."""
    if not bracketed.to_digits(20):
        return ZERO
    for known, piece in () if is_open(gap) else smooth_pieces(gap):
        with facts.under(known), suppress(UnsolvedError, PoleError, NotRealError, NumericalError):
            for candidate, _ in solve(piece, variable):
                written, root = to_sympy(candidate), bracketed.to_digits(DIGITS + 5)
                # SymPy must be able to compare with it too, which it cannot where the formula cancels badly.
                if abs(evaluate(written, DIGITS + 5) / root - 1) < 10**-DIGITS and written.is_real is not False:
                    return candidate
    return symbol(SystemRoot(bracketed, 0)).expr
