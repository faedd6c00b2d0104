"""Arrays in one double or two, with a running bound on their error and a separate exponent after `exp`."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from bayes_sym.numerics.balls import Ball, exponent
from bayes_sym.numerics.precision import working
from bayes_sym.numerics.rows import Array

TINY = 2.0**-900  # covers underflow
LINEAR = 2.0**-10  # the largest relative error that is carried through a function, to first order
SLACK = 1.01  # covers the higher orders
FARTHEST = 2.0**36  # of the arguments of exp
STEPS = 4096  # to an octave, in the tables of exp and log


class Pair(NamedTuple):
    """(hi + lo ± error) * 2**shift. A part that is None is zero; where nothing is known, the error is not finite."""

    hi: Array
    lo: Array = None
    error: Array = None
    shift: Array = None

    def __neg__(self) -> Pair:
        return Pair(-self.hi, None if self.lo is None else -self.lo, self.error, self.shift)

    def scaled(self, factor: Array) -> Pair:
        """Times powers of two, or signs."""
        lo = None if self.lo is None else self.lo * factor
        return Pair(self.hi * factor, lo, None if self.error is None else self.error * np.abs(factor), self.shift)

    def shifted(self, shift: Array = None) -> Pair:
        """The same numbers with this shift."""
        if self.shift is shift:
            return self
        gap = np.clip(_plus(self.shift, None if shift is None else -shift), -1000, 1024).astype(np.int64)
        hi, lo, error, _ = self.scaled(((gap + 1023) << 52).view(np.float64))
        return Pair(hi, lo, _plus(error, (np.abs(self.hi) + 1) * TINY), shift)

    def spread(self) -> Array:
        """How far the numbers may lie from `hi`."""
        return _plus(self.error, 0.0 if self.lo is None else np.abs(self.lo))


def _plus(*terms: Array) -> Array:
    found = None
    for term in terms:
        if term is not None:
            found = term if found is None else found + term
    return found


def _times(a: Array, b: Array) -> Array:
    return None if a is None or b is None else a * b


def selected(where: Array, a: Pair, b: Pair) -> Pair:
    return Pair(
        *(
            None if x is None and y is None else np.where(where, _plus(x, 0.0), _plus(y, 0.0))
            for x, y in zip(a, b, strict=True)
        )
    )


def _relative(a: Pair) -> Array:
    """The relative error that a smooth function passes on."""
    if a.error is None:
        return None
    ratio = a.error / np.abs(a.hi)
    return ratio * SLACK if np.max(ratio) < LINEAR else np.where(ratio < LINEAR, ratio * SLACK, np.inf)


class Single:
    """Arithmetic in one double. `unit` bounds the relative error of a step."""

    unit = 2.0**-52
    bits = 44  # that a sum may hope for

    def constant(self, value: Ball) -> Pair:
        shift = exponent(value)
        if shift := shift * (400 < abs(shift) < FARTHEST):
            value = value * arb(2) ** -shift
        hi, lo = self._parts(value)
        rest = value - hi - (lo or 0.0)
        error = None if rest.is_zero() else np.float64(float(rest.abs_upper()) * SLACK + TINY)
        return Pair(np.float64(hi), lo, error, np.float64(shift) if shift else None)

    def _parts(self, value: Ball) -> tuple[float, float | None]:
        return float(value), None

    def add(self, a: Pair, b: Pair) -> Pair:
        if a.shift is not b.shift:
            shift = np.maximum(_plus(a.shift, 0.0), _plus(b.shift, 0.0))
            a, b = a.shifted(shift), b.shifted(shift)
        hi, lo, rounding = self._sum(a, b)
        return Pair(hi, lo, _plus(rounding, a.error, b.error), a.shift)

    def _sum(self, a: Pair, b: Pair) -> tuple[Array, Array, Array]:
        hi = a.hi + b.hi
        return hi, None, np.abs(hi) * self.unit

    def multiply(self, a: Pair, b: Pair) -> Pair:
        hi, lo = self._product(a, b)
        error = np.abs(hi) * self.unit + TINY
        if a is b and a.error is not None:
            error = error + (2 * SLACK * np.abs(a.hi) + a.error) * a.error
        elif a is not b:
            if a.error is not None:
                error = error + _plus(np.abs(b.hi), b.error) * a.error
            if b.error is not None:
                error = error + np.abs(a.hi) * b.error
        return Pair(hi, lo, error, _plus(a.shift, b.shift))

    def _product(self, a: Pair, b: Pair) -> tuple[Array, Array]:
        return a.hi * b.hi, None

    def reciprocal(self, a: Pair) -> Pair:
        hi, lo = self._reciprocal(a)
        error = np.abs(hi) * _plus(_relative(a), 2 * self.unit) + TINY
        return Pair(hi, lo, error, None if a.shift is None else -a.shift)

    def _reciprocal(self, a: Pair) -> tuple[Array, Array]:
        return 1 / a.hi, None

    def exp(self, a: Pair) -> Pair:
        a = a.shifted()
        if not np.max(np.abs(a.hi)) < FARTHEST:  # far below, the exponential is only an error; far above, unknown
            vanishes = a.hi + a.spread() < -FARTHEST / 2
            near = self.exp(selected(np.abs(a.hi) < FARTHEST, a, Pair(0.0, None, np.inf)))
            return selected(vanishes, Pair(0.0, None, 1.0, -FARTHEST / 2), near)
        hi, lo, shift, rounding = self._exp(a)
        error = _plus(rounding, a.error)
        error = error if np.max(error) < LINEAR else np.where(error < LINEAR, error, np.inf)
        return Pair(hi, lo, hi * error * SLACK, shift)

    def _exp(self, a: Pair) -> tuple[Array, Array, Array, Array]:
        shift = np.rint(a.hi * (1 / math.log(2)))
        return np.exp(a.hi - shift * math.log(2)), None, shift, (np.abs(a.hi) + 4) * self.unit

    def log(self, a: Pair) -> Pair:
        hi, lo, rounding = self._log(a)
        found = Pair(hi, lo, _plus(rounding, _relative(a)))
        return found if a.shift is None else self.add(found, self.multiply(Pair(a.shift), self._log_of_two()))

    def _log(self, a: Pair) -> tuple[Array, Array, Array]:
        hi = np.log(a.hi)
        return hi, None, np.abs(hi) * (4 * self.unit)

    @cache  # noqa: B019 (there are two instances)
    def _log_of_two(self) -> Pair:
        with working(160):
            return self.constant(arb.const_log2())

    def total(self, a: Pair) -> tuple[Ball, Ball]:
        """The sum, and roughly that of the absolute values."""
        shift = None if a.shift is None else np.max(a.shift)
        a = a.shifted(shift)
        size, error = float(np.abs(a.hi).sum()), 0.0 if a.error is None else float(np.mean(a.error)) * len(a.hi)
        if not size + error < 1e300:
            return arb.nan(), arb(0)
        scale = arb(1) if shift is None else arb(2) ** int(shift)
        return (self._total(a, size) + arb(0, error * SLACK)) * scale, size * scale

    def _total(self, a: Pair, size: float) -> Ball:
        return arb(float(a.hi.sum()), size * 32 * self.unit)  # NumPy adds in pairs


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    hi = a + b
    part = hi - a
    return hi, (a - (hi - part)) + (b - part)


def _normalised(large: Array, small: Array) -> tuple[Array, Array]:
    hi = large + small
    return hi, small - (hi - large)


def _halves(a: Array) -> tuple[Array, Array]:
    """Two numbers of 26 bits each."""
    stretched = a * 134217729.0
    top = stretched - (stretched - a)
    return top, a - top


def on_grid(a: Array, place: int) -> Array:
    """The nearest multiple of 2**place."""
    rounder = math.ldexp(1.5, place + 52)
    return (a + rounder) - rounder


class Double(Single):
    """Arithmetic in the unevaluated sum of two doubles."""

    unit = 2.0**-102
    bits = 96

    def _parts(self, value: Ball) -> tuple[float, float | None]:
        hi = float(value)
        return hi, float(value - hi) or None

    def _sum(self, a: Pair, b: Pair) -> tuple[Array, Array, Array]:
        hi, lo = _two_sum(a.hi, b.hi)
        if a.lo is None and b.lo is None:
            return hi, lo, None
        return *_two_sum(hi, _plus(lo, a.lo, b.lo)), (np.abs(a.hi) + np.abs(b.hi)) * self.unit

    def _product(self, a: Pair, b: Pair) -> tuple[Array, Array]:
        hi, (top, rest) = a.hi * b.hi, _halves(a.hi)
        if a is b:
            lo = _plus((top * top - hi) + (top + top) * rest + rest * rest, _times(a.lo, a.hi + a.hi))
        else:
            upper, lower = _halves(b.hi)
            lo = (top * upper - hi) + top * lower + rest * upper + rest * lower
            lo = _plus(lo, _times(a.lo, b.hi), _times(b.lo, a.hi))
        return (hi, lo) if a.lo is None and b.lo is None else _normalised(hi, lo)

    def _reciprocal(self, a: Pair) -> tuple[Array, Array]:
        guess = 1 / a.hi
        hi, lo = self._product(a, Pair(guess))
        return _normalised(guess, ((1 - hi) - lo) * guess)

    def _exp(self, a: Pair) -> tuple[Array, Array, Array, Array]:
        steps = np.rint(a.hi * (STEPS / math.log(2)))
        r, below, _ = self._sum(a, Pair(*self._product(Pair(steps * (-1 / STEPS)), self._log_of_two())))
        top, rest = _halves(r)
        hi, lo = _normalised(r, top * top * 0.5)
        cubic = r * r * r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))
        hi, carry = _normalised(1.0, hi)
        lo = carry + (lo + below + rest * (top + 0.5 * rest) + r * below + cubic)
        whole = steps.astype(np.int64)
        root = Pair(*(part.take(whole & (STEPS - 1)) for part in _roots_of_two()))
        value = self._product(root, Pair(*_normalised(hi, lo)))
        return *value, np.floor(steps * (1 / STEPS)), np.abs(a.hi) * (4 * self.unit) + 2.0**-92

    def _log(self, a: Pair) -> tuple[Array, Array, Array]:
        """log(c) + log(1 + r), for the nearest c of 13 bits. The large terms lie on one grid, and add up exactly."""
        is_ordinary = np.min(a.hi) > TINY and np.max(a.hi) < 1 / TINY
        x = np.asarray(a.hi if is_ordinary else np.where((a.hi > TINY) & (a.hi < 1 / TINY), a.hi, np.nan))
        key = (x.view(np.int64) + (1 << 39)) >> 40
        centre = (key << 40).view(np.float64)
        gap = x - centre
        top = on_grid(gap / centre, -39)
        rest = _plus(gap - top * centre, a.lo) / centre
        r, square = top + rest, top * top * 0.5
        large = on_grid(square, -39)
        cubic = r * r * r * (1 / 3 + r * (-1 / 4 + r * (1 / 5 - r * (1 / 6))))
        octaves, place = ((key >> 12) - 1023).astype(np.float64), key & (STEPS - 1)
        (uppers, lowers), (upper, lower) = _logarithms()
        hi = octaves * upper + uppers.take(place) + (top - large)
        lo = (large - square) + rest * (1 - top - 0.5 * rest) + cubic + lowers.take(place) + octaves * lower
        return *_two_sum(hi, lo), 2.0**-89 + 2.0**-91 * np.max(np.abs(octaves))

    def _total(self, a: Pair, size: float) -> Ball:
        place = max(math.frexp(size)[1], -800) - 50
        first = on_grid(a.hi, place)
        rest = a.hi - first
        second = on_grid(rest, place - 50 + len(rest).bit_length())
        last = arb(float(_plus(rest - second, a.lo).sum()), size * 2.0**-99 + TINY)
        return last + float(second.sum()) + float(first.sum())


SINGLE, DOUBLE = Single(), Double()


@cache
def _roots_of_two() -> tuple[Array, Array]:
    """2**(k/STEPS)."""
    with working(128):
        tables = [np.array([(hi := float(y), float(y - hi)) for y in row]).T for row in _coarse_and_fine_roots()]
    hi, lo = DOUBLE._product(Pair(*tables[0][:, :, None]), Pair(*tables[1][:, None, :]))
    return hi.ravel(), lo.ravel()


def _coarse_and_fine_roots() -> list[list[Ball]]:
    side = math.isqrt(STEPS)
    return [[(arb.const_log2() * k / steps).exp() for k in range(side)] for steps in (side, STEPS)]


@cache
def _logarithms() -> tuple[Any, tuple[float, float]]:
    """log(1 + k/STEPS) and log(2), each as a multiple of 2**-39 and the rest."""
    with working(110):
        logs = [arb(1 + k / STEPS).log() for k in range(STEPS + 1)]
        uppers = on_grid(np.array([float(y) for y in logs]), -39)
        lowers = np.array([float(y - upper) for y, upper in zip(logs, uppers.tolist(), strict=True)])
    return (uppers, lowers), (uppers[-1], lowers[-1])
