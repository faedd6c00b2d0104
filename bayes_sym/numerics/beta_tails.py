"""The incomplete Beta function at a cost that hardly grows with its parameters."""

from __future__ import annotations

import math
from functools import lru_cache

from flint import arb, arb_poly, ctx, fmpq

from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, ONE, TWO, Ball, Number, ball, exponent
from bayes_sym.numerics.hypergeometric import LARGE, positive_series
from bayes_sym.numerics.precision import check_time, working

BODY = 12  # standard deviations below the mean, within which polynomials take over
MOST_CELL_BITS = 600  # of precision, beyond which a polynomial costs more than it saves
MOST_LOST = 300  # natural logarithm of the cancellation that a subtraction may bring
MOST_STEPS = 20_000  # of the continued fraction


def lower_tail(a: Number, b: Number, x: Number) -> Ball:
    """B_x(a, b) for positive a and b, and x up to about the mean. Not a number if that would take too long."""
    x = ball(x)
    if not x > 0:  # rounding has blurred it with the end of its range
        return arb(0, 2 * x.abs_upper() ** a / a) if abs(x) * (b + 2) < 0.5 else NAN
    if not (a > LARGE and b > LARGE):
        return _unbalanced(a, b, x)
    if type(a) is type(b) is fmpq and ctx.prec <= MOST_CELL_BITS and a + b < 2**60:
        cells = _cells(a, b, -(-ctx.prec // 64) * 64)
        if x > cells.first and (value := cells.value(x)).is_finite():
            return value
    return _directly(a, b, x)


def _unbalanced(a: Number, b: Number, x: Ball) -> Ball:
    """Near 1 the series is slow, and the other tail is taken from the whole with bits to spare for that."""
    if x > 0.9 and (lost := (1 - x) * (a + b)) < MOST_LOST:
        with working(ctx.prec + 2 * int(float(lost)) + 16):
            a, b, middle = ball(a), ball(b), x.mid()
            whole, slope = (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp(), x ** (a - 1) * (1 - x) ** (b - 1)
            return whole - _by_series(b, a, 1 - middle) + slope * (x - middle)
    return _by_series(a, b, x) if x < 0.99 else NAN


def _by_series(a: Number, b: Number, x: Ball) -> Ball:
    return balls.power(x, a) * balls.power(1 - x, b) * positive_series([a + b, ONE], [a + 1], x) / a


def _directly(a: Number, b: Number, x: Ball) -> Ball:
    fraction = _continued_fraction(ball(a), ball(b), x)
    return balls.power(x, a) * balls.power(1 - x, b) * fraction if fraction.is_finite() else _by_series(a, b, x)


def _continued_fraction(a: Ball, b: Ball, x: Ball) -> Ball:
    """The even part of Gauss's fraction. For b steps all its terms are positive, so two convergents enclose it."""
    gap, unit = a - (a + b) * x + 1, TWO**-ctx.prec
    if not gap > 0:
        return NAN
    before, value, ratio = arb(0), (a + 1) / (a * gap), a * gap / (a + 1)  # `ratio` is that of two denominators
    change = value
    for n in range(1, int(min(float(b) - 2, MOST_STEPS))):
        middle = a + (2 * n - 1)
        share = (b - n) * n * x / middle
        top = share * (a + (n - 1)) * (a + b + (n - 1)) * x / middle / ratio
        ratio = top + n + share + (a + n) * (gap + n * (2 - x)) / (middle + 2)
        change *= -top / ratio
        before, value = value, value + change
        if not abs(change) > unit * value:
            return before.union(value)
        if not n % 1024:
            check_time()
    return NAN


class _Cells:
    """Taylor polynomials of the integral on equal cells, each made when it is first needed."""

    def __init__(self, a: fmpq, b: fmpq, bits: int) -> None:
        self.a, self.b, self.bits = a, b, bits
        mean = float(a / (a + b))
        deviation = math.sqrt(float(a * b / (a + b) ** 3))
        self.width = TWO ** math.floor(math.log2(deviation / 2))
        self.first = arb(max(mean - BODY * deviation, mean / 2))
        self.known: dict[int, tuple[Ball, arb_poly]] = {}

    def value(self, x: Ball) -> Ball:
        """Each cell starts at a multiple of the width. Its polynomial holds a little beyond it too."""
        place = x / self.width
        index = int(place.mid().floor().unique_fmpz())
        if not place.rad() < 0.125:
            return NAN
        start, integral = self.known.get(index) or self._cell(index)
        return start + integral(place - index)

    def _cell(self, index: int) -> tuple[Ball, arb_poly]:
        with working(self.bits + 32 + exponent(self.a + self.b)):
            integral = self._taylor(index * self.width)
            if index - 1 in self.known or (index - 1) * self.width > self.first:
                earlier, rise = self.known.get(index - 1) or self._cell(index - 1)
                start = earlier + rise(arb(1))
            else:
                start = _directly(self.a, self.b, index * self.width)
        self.known[index] = start, integral
        return start, integral

    def _taylor(self, x: Ball) -> arb_poly:
        """The integral from x to x + u width, for |u| ≤ 9/8, with Cauchy's bound on the rest in its constant."""
        p, q = arb(self.a - 1), arb(self.b - 1)
        left, right, radius = self.width / x, self.width / (1 - x), 4.5
        slope, reach = p * left - q * right, left.max(right) * radius
        if not reach < 0.75:
            return arb_poly([NAN])
        growth = abs(slope) * radius + (p * left**2 + q * right**2) * radius**2 / (2 * (1 - reach))
        count = int(self.bits + float(growth) / math.log(2)) // 2 + 4
        terms, skew, both = [arb(1), slope], left - right, left * right
        for k in range(1, count):  # from the density's differential equation
            terms.append(((slope - k * skew) * terms[k] + (k - 1 - p - q) * both * terms[k - 1]) / (k + 1))
        rest = arb(0, (2 * growth.exp() / TWO ** (2 * count)).upper())
        return arb_poly([rest, *(term / (k + 1) for k, term in enumerate(terms))]) * (x**p * (1 - x) ** q * self.width)


_cells = lru_cache(maxsize=32)(_Cells)
