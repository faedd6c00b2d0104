"""Sums: term by term where the summand changes fast, and by Gregory's formula along the smooth stretches between."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import sympy as sp
from flint import arb, ctx, fmpq, fmpq_poly

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import EXACT_BITS, NAN, ONE, TWO, ZERO, Ball, Number, ball, is_infinite
from bayes_sym.numerics.curves import Curve, fixed
from bayes_sym.numerics.landmarks import Landmark, Survey
from bayes_sym.numerics.nodes import Env, Node, Scope
from bayes_sym.numerics.precision import Divergent, state, working
from bayes_sym.numerics.quadrature import Quadrature

SHORT = 1000  # terms that are simply added
MAX_TERMS = 2_000_000
SMOOTH_SCALE = 8  # a peak this wide sums to its integral
# The arguments of the Gamma functions inside each head, which oscillate where those are negative.
FACTORIAL_ARGUMENTS: dict[type, Callable[..., list[Ball]]] = {
    sp.gamma: lambda x: [x],
    sp.binomial: lambda n, k: [n + 1, k + 1, n - k + 1],
    sp.factorial: lambda n: [n + 1],
    sp.RisingFactorial: lambda x, k: [x, x + k],
    sp.FallingFactorial: lambda x, k: [x + 1, x - k + 1],
    sp.beta: lambda *args: list(args),
    **dict.fromkeys((sp.besseli, sp.besselj, sp.bessely), lambda order, _: [order + 1]),
}


def add_up(scope: Scope, env: Env) -> Number:
    """The sum over the integers between the limits; zero if there are none."""
    first, last = balls.ceiling(scope.args[0].value(env)), balls.floor(scope.args[1].value(env))
    if not all(type(end) is fmpq or is_infinite(end) for end in (first, last)):
        return NAN
    if not first <= last:
        return ZERO
    series = _Series(Curve(scope.body, scope.variables[0], env))
    lo, hi = (float(end) if is_infinite(end) else int(end.p) for end in (first, last))
    return series.direct(lo, hi) if hi - lo < SHORT else series.total(lo, hi)


def require_vanishing(scope: Scope, env: Env) -> Number:
    """One, if the terms of a series tend to zero."""
    curve = Curve(scope.body, scope.variables[0], env)
    with working(ctx.prec + 512):
        far, farther = (max(abs(ball(curve(fmpq(2**n + k)))).mid() for k in range(12)) for n in (64, 256))
    if not farther <= far * 0.9:
        raise Divergent(f"the terms of the sum over {curve.variable} do not tend to zero")
    return ONE


@lru_cache(maxsize=16)
def _gregory(order: int) -> list[fmpq]:
    """The coefficients of 1/log(1 + x) - 1/x, which weigh the differences at an end."""
    series = fmpq_poly([fmpq((-1) ** k, k + 1) for k in range(order + 2)])
    inverse = fmpq_poly([1])
    for step in range(1, (order + 2).bit_length() + 1):
        inverse = (inverse * (2 - series * inverse)).truncate(2**step)
    return [inverse[k + 1] for k in range(order + 1)]


def _number(k: float) -> Number:
    return fmpq(k) if isinstance(k, int) else arb(k)


class _Series:
    """Ends of ranges are integers, or floats where they are infinite."""

    def __init__(self, curve: Curve) -> None:
        self.curve = curve
        self.terms: dict[int, Number] = {}
        self.size = arb(0)
        self.unit = TWO**-state.tolerance

    def term(self, k: int) -> Number:
        if k not in self.terms:
            if len(self.terms) > MAX_TERMS:
                raise NumericalError(f"the sum over {self.curve.variable} converges too slowly, or diverges")
            self.terms[k] = value = self.curve(fmpq(k))
            if balls.is_finite(value):
                self.size += abs(ball(value).mid())
        return self.terms[k]

    def direct(self, lo: float, hi: float) -> Number:
        total = ZERO
        for k in range(int(lo), int(hi) + 1):
            total += self.term(k)
            if type(total) is fmpq and total.height_bits() > EXACT_BITS:
                total = arb(total)
        return total

    def total(self, lo: float, hi: float) -> Number:
        marks = Survey(self.curve, fixed(_number(lo)), fixed(_number(hi))).landmarks
        finite = [mark for mark in marks if not is_infinite(mark.x)]
        rough = [mark for mark in finite if mark.breaks or min(mark.scales.values()) < SMOOTH_SCALE] or finite[:1]
        centres = sorted({self._whole(mark.x) for mark in rough} | {k for k in (lo, hi) if isinstance(k, int)})
        for mark in finite:
            self.term(min(max(self._whole(mark.x), lo), hi))  # type: ignore[arg-type]
        cuts = [lo] * (lo == -math.inf) + centres + [hi] * (hi == math.inf)
        total = sum((self.term(k) for k in centres), ZERO)
        for left, right in pairwise(cuts):
            total += self._stretch(left + 1, right - 1, marks)
        return total

    @staticmethod
    def _whole(x: Number) -> int:
        return int(x.floor() if type(x) is fmpq else x.mid().floor().fmpz())

    def _stretch(self, lo: float, hi: float, marks: list[Landmark]) -> Number:
        """The sum between two rough points: ever more terms at its ends, until the rest is smooth or negligible."""
        margin, order = 32, state.tolerance // 3 + 4
        inside = [mark for mark in marks if _number(lo) < mark.x < _number(hi)] if hi - lo > SHORT else []
        while hi - lo > max(SHORT, 4 * margin):
            a, b = lo + margin, hi - margin
            edges = (ZERO if lo == a else self.direct(lo, a - 1)) + (ZERO if hi == b else self.direct(b + 1, hi))
            if not balls.is_finite(edges):
                return NAN
            if self._is_smooth(a, b):
                ends = [self._correction(int(k), side, order) for k, side in ((a, 1), (b, -1)) if isinstance(k, int)]
                if all(error <= self.size * self.unit for _, error in ends):
                    landmarks = Survey(self.curve, fixed(_number(a)), fixed(_number(b))).landmarks
                    integral = Quadrature(self.curve, landmarks, self.size).total()
                    return edges + integral + sum(value + arb(0, error) for value, error in ends)
            elif (rest := self._remainder(a, b, margin, inside)) is not None:
                return edges + rest
            margin *= 2
        return self.direct(lo, hi)

    def _correction(self, k: int, side: int, order: int) -> tuple[Ball, Ball]:
        """What the sum from k inwards exceeds the integral by, and the error of that."""
        with working(ctx.prec + order, state.tolerance + (order if self.curve.nested else 0)):
            row = [ball(self.curve(fmpq(k + side * step))) for step in range(order + 1)]
            pieces = []
            for weight in _gregory(order):
                pieces.append(row[0] * weight)
                row = [after - before for before, after in pairwise(row)]
            return sum(pieces), 4 * sum(abs(piece.mid()) for piece in pieces[-3:])

    def _is_smooth(self, lo: float, hi: float) -> bool:
        """Whether the summand extends to the reals between lo and hi without steps or oscillation."""
        curve = self.curve
        ends = [arb(k if isinstance(k, int) else math.copysign(1e300, k)) for k in (lo, hi)]

        def is_tame(node: Node) -> bool:
            if node.head in (*zeros.STAIRCASES, sp.Mod):
                return False
            if node.head in zeros.WAVES:
                return bool(abs(curve.glance(ends[1], node.args[0]) - curve.glance(ends[0], node.args[0])) < 100)
            if isinstance(node, Scope):
                return node.head is sp.Integral or all(curve.variable not in end.free for end in node.args)
            if node.head is sp.Pow and curve.variable in node.args[1].free:
                return not any(curve.glance(x, node.args[0]) < 0 for x in ends)
            if node.head in FACTORIAL_ARGUMENTS:
                values = ([curve.glance(x, arg) for arg in node.args] for x in ends)
                return not any(z < 0 for args in values for z in FACTORIAL_ARGUMENTS[node.head](*args))
            return True

        return all(map(is_tame, curve.node.walk(curve.variable)))

    def _remainder(self, lo: float, hi: float, margin: int, marks: list[Landmark]) -> Ball | None:
        """A bound on the sum of a stretch that is not smooth, if blocks of terms all along it are negligible."""
        starts = {self._whole(mark.x) for mark in marks if _number(lo) < mark.x < _number(hi)}
        bound = arb(0)
        for end, side in ((lo, 1), (hi, -1)):
            if not isinstance(end, int):
                continue
            octaves = 3 if self.curve.nested else 48
            distances = [d for octave in range(octaves) if (d := margin * (2**octave - 1)) < hi - lo - 8]
            blocks = []
            for distance in distances:
                blocks.append(self._block(end + side * distance, side) * (distance + margin))
                if not blocks[-1] <= self.size * self.unit:
                    if len(blocks) > 8 and hi - lo == math.inf and abs(self.curve(fmpq(end + side * 2**60))) >= ONE:
                        raise Divergent(f"the terms of the sum over {self.curve.variable} do not tend to zero")
                    return None
            bound += sum(blocks)
        if any(not self._block(k, 1) <= self.size * self.unit / margin for k in starts):
            return None
        return arb(0, bound)

    def _block(self, start: int, side: int) -> Ball:
        return max(abs(ball(self.curve(fmpq(start + side * step)))).upper() for step in range(6))
