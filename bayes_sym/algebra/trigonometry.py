"""Sines and cosines: products as sums of waves, and waves of a sum as products."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, PI, ZERO, Base, Call, Expr, Sum, Symbol, dummy
from bayes_sym.algebra.functions import cos, sin
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.substitution import substitute


def waves_in(expr: Expr, variable: Symbol | None = None) -> list[Call]:
    return [call for call in polynomial.calls_in(expr, sp.cos, sp.sin) if variable is None or variable in call.free]


def as_waves(expr: Expr, variable: Symbol | None = None) -> list[tuple[Expr, Expr]]:
    """Pairs (c, angle) whose terms c cos(angle) add up to a polynomial in the sines and cosines."""
    waves = set(waves_in(expr, variable))

    def moves(base: Base, exponent: Expr) -> bool:
        inside = isinstance(base, Sum) and any(not waves.isdisjoint(term.factors) for term in base.terms)
        return polynomial.expandable_power(exponent) and (base in waves or inside)

    found = []
    for key, coefficient in polynomial.collect(expr, moves).items():
        terms = [(coefficient, ZERO)]
        for base, power in key.factors.items():
            assert isinstance(base, Call)
            angle = base.args[0] - (PI / 2 if base.head is sp.sin else 0)
            for _ in range(int(power.coefficient)):
                merged: dict[Expr, Expr] = {}
                for c, other in terms:
                    for new in (other + angle, other - angle):
                        merged[new] = merged.get(new, ZERO) + c / 2
                terms = [(c, new) for new, c in merged.items()]
        found += terms
    return found


def linearised(expr: Expr, variable: Symbol | None = None) -> Expr:
    """The expression with no product of sines and cosines, which makes cos² + sin² come to 1."""
    return add(c * cos(angle) for c, angle in as_waves(expr, variable)) if waves_in(expr) else expr


def multiple_angle(count: int, cosine: Expr, sine: Expr) -> tuple[Expr, Expr]:
    """The cosine and sine of a multiple of an angle."""
    c, s = ONE, ZERO
    for _ in range(abs(count)):
        c, s = c * cosine - s * sine, s * cosine + c * sine
    return c, s * (-1 if count < 0 else 1)


def in_terms_of(expr: Expr, variable: Symbol, cosine: Expr, sine: Expr, step: Expr = ONE) -> Expr | None:
    """Put in these values for the cosine and sine of `step` times the variable, in waves of its multiples."""
    values: dict[Call, Expr] = {}
    for call in waves_in(expr, variable):
        line = polynomial.linear(call.args[0], variable)
        if line is None or (count := (line[1] / step).integer) is None:
            return None
        c, s = multiple_angle(count, cosine, sine)
        phase = line[0] - (PI / 2 if call.head is sp.sin else 0)
        values[call] = c * cos(phase) - s * sin(phase)
    return substitute(expr, values)


def in_plain_waves(expr: Expr) -> Expr:
    """The expression with cos(u + φ) multiplied out wherever φ is the angle atan2(y, x) of a vector."""
    for angle in polynomial.calls_in(expr, sp.atan2):
        (y, x), phase = angle.args, dummy("phi")
        length = sqrt(linearised(x * x + y * y))
        expr = in_terms_of(substitute(expr, {angle: phase.expr}), phase, x / length, y / length) or expr
    return linearised(expr)
