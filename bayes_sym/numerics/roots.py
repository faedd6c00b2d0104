"""The least point at which a nondecreasing function is not negative."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb, ctx, fmpq

from bayes_sym.errors import EscapeError, NumericalError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import TWO, UNDERFLOW, ZERO, Ball, Number, ball, exponent, is_infinite, shown
from bayes_sym.numerics.brackets import Sample, hull, narrow_sign_change
from bayes_sym.numerics.curves import Curve
from bayes_sym.numerics.nodes import Env, Scope, upper_end_of
from bayes_sym.numerics.precision import GUARD_BITS, OutOfTime, state, working

TIE_BITS = {True: 192, False: 2048}  # beyond the tolerance, with and without inner integrals, before a tie is called
UNIT = arb(1)
OFF_CENTRE = fmpq(529, 1024)  # keeps trial points off round numbers, which are often exact roots
OCTAVES = (*(2**k for k in range(11)), 2**12, 2**14, 2**18, 2**24, 2**32)  # of the steps towards an end


def find_root(scope: Scope, env: Env) -> Number:
    reach = {} if scope.args[1].free else {upper_end_of(scope.variables[0]): scope.args[1]}
    curve = Curve(scope.body, scope.variables[0], env | reach)
    lo, hi = (balls.real(end.value(env)) for end in scope.args)
    return Crossing(curve, scope.body.depth > 0, str(curve.variable)).solve(lo, hi)


class Crossing:
    """Finds where g turns from negative, evaluating g only as accurately as each sign needs.

    `lost` is the number of bits that g is known to lose to cancellation. A ball that is wider than `scale`, and than
    every value so far, cannot pass for zero.
    """

    def __init__(
        self, g: Callable[[Number], Number], costly: bool, name: str, lost: int = 0, scale: Ball = UNIT
    ) -> None:
        self.g, self.name, self.costly = g, name, costly
        self.bits = state.tolerance
        self.full = self.bits + lost + 16
        self.tolerance = lost + 24 if costly else self.full
        self.tie_tolerance = self.full + TIE_BITS[costly]
        self.doubt = arb(0)  # the radius of the last value that was taken for zero
        self.scale = scale

    def value(self, x: Ball, patient: bool = True) -> Ball:
        """g(x) with a certain sign, or exactly zero; if not `patient`, possibly a ball around zero."""
        tolerance, point, earlier = self.tolerance, balls.midpoint(x), balls.INFINITY
        while True:
            tie = tolerance >= self.tie_tolerance
            with working(max(ctx.prec, tolerance + GUARD_BITS), tolerance):
                y = ball(self.g(point))
            if balls.accuracy(y) > (0 if tolerance >= self.full else 8) or is_infinite(y):
                self.tolerance = min(tolerance, self.full)
                self.scale = self.scale if is_infinite(y) else self.scale.max(y.abs_upper())
                return y
            if tolerance >= self.full and not patient:
                return y
            if tie:
                if not y.is_finite():
                    raise NumericalError(f"the search met no finite value at {self.name} = {shown(x)}")
                if not y.rad() <= min(earlier / 16, self.scale):
                    raise NumericalError(f"more precision does not settle the sign at {self.name} = {shown(x)}")
                self.doubt = y.rad()
                return arb(0)
            earlier = min(earlier, y.rad()) if tolerance <= self.full else earlier
            tolerance = self.full if tolerance < self.full else min(tolerance * 3 // 2, self.tie_tolerance)

    def _side_of_zero(self, lo: Number, hi: Number) -> tuple[Number, Number]:
        """The half of a range that holds the root. A formula often has no value at 0 itself, where a support ends."""
        try:
            return (ZERO, hi) if self.value(arb(0)) < 0 else (lo, ZERO)
        except NumericalError:
            for octave in (self.bits, self.tie_tolerance):  # nearer still, its terms may cancel beyond all precision
                left, right = (side * abs(ball(end) / 2).min(TWO**-octave).mid() for side, end in ((-1, lo), (1, hi)))
                if self.value(right) < 0:
                    return ZERO, hi
                if not self.value(left) < 0:
                    return lo, ZERO
            return ZERO, ZERO

    def solve(self, lo: Number, hi: Number) -> Number:
        if not lo < hi:
            if lo > hi:
                raise NumericalError(f"the range of {self.name} is empty")
            return lo
        if lo < 0 < hi:
            lo, hi = self._side_of_zero(lo, hi)
            if lo == hi:
                return ZERO
        if is_infinite(lo) or is_infinite(hi):
            end, side = (hi, -1) if is_infinite(lo) else (lo, 1)
            start = (end + side * abs(ball(end)).max(1) * 2 * OFF_CENTRE).mid()
        else:
            start = ball(lo + (hi - lo) * OFF_CENTRE).mid()
        inner = Sample(start, self.value(start))
        rising = bool(inner.y < 0)
        end = hi if rising else lo
        for octave in OCTAVES:
            if is_infinite(end):
                if octave > 2**12:
                    raise EscapeError(f"no root: the sign does not change as {self.name} tends to {shown(end)}")
                x = (start + end.sgn() * abs(start) * (TWO**octave - 1)).mid()
            elif end != 0 and exponent(inner.x - end) < exponent(end) - self.bits:
                return end if self._holds_at(end, rising) else arb.union(inner.x, ball(end))
            else:
                gap = (start - end) / TWO**octave
                x = (end + gap.sgn() * abs(gap).max(abs(ball(end)) / TWO ** (self.bits + 2))).mid()
            self.doubt = arb(0)
            try:
                outer = Sample(x, self.value(x))
            except NumericalError as error:
                if end != 0 or octave <= self.bits or isinstance(error, OutOfTime):
                    raise
                break  # a formula that is 0/0 at the root cancels beside it
            if is_infinite(end) and self.doubt > 0 and (self.doubt < UNDERFLOW or octave > 2**7):
                continue  # it has faded away, which is no change of sign
            if end == 0 and self.doubt > 0 and octave > self.bits:
                break
            if bool(outer.y < 0) != rising:
                return self._narrow(inner, outer, hi) if rising else self._narrow(outer, inner, hi)
            inner = outer
        return end

    def _holds_at(self, end: Number, rising: bool) -> bool:
        """Whether the answer is the end itself, and not merely close to it."""
        try:
            y = self.g(end)
        except NumericalError:
            return False
        return bool(y <= 0 if rising else y >= 0)

    def _narrow(self, low: Sample, high: Sample, hi: Number) -> Number:
        low, high = self._shrink(low, high, min(self.bits, max(exponent(low.x), 0) + 8))
        if (jump := self._integer_jump(low, high)) is not None:
            return jump
        first, last = self._shrink(low, high, self.bits)
        if last.y == 0 and -first.y < self.doubt * TWO**24:  # g fades into its own error, and does not cross there
            if self.tie_tolerance > 4 * (self.full + TIE_BITS[self.costly]):
                raise NumericalError(f"the root near {self.name} = {shown(last.x)} is too flat to locate")
            self.tie_tolerance *= 2
            return self.solve(low.x, hi)
        return (
            balls.midpoint(last.x) if last.y == 0 and self.doubt == 0 and self._is_first(last.x) else hull(first, last)
        )

    def _shrink(self, low: Sample, high: Sample, bits: int) -> tuple[Sample, Sample]:
        """A narrower bracket. Where a costly g is too near zero to tell, points on either side are tried first."""
        first, last = narrow_sign_change(lambda x: self.value(x, not self.costly), low, high, bits)
        if first is not last:
            return first, last
        for side in (-1, 1):
            x = (last.x + side * abs(last.x) / TWO ** (self.bits + 2)).mid()
            if low.x < x < high.x:
                beside = Sample(x, self.value(x))
                low, high = (beside, high) if beside.y < 0 else (low, beside)
        return narrow_sign_change(self.value, low, high, bits)

    def _is_first(self, x: Ball) -> bool:
        with working(ctx.prec + self.bits):
            return bool(self.value((x - abs(x) / TWO ** (2 * self.bits)).mid()) < 0)

    def _integer_jump(self, low: Sample, high: Sample) -> Number | None:
        whole = high.x.floor()
        if not (whole >= low.x and whole.is_exact()):
            return None
        with working(ctx.prec + self.bits):
            for step in (TWO**-32, abs(whole) / TWO ** (3 * self.bits // 2)):
                before = self.value((whole - step).mid())
                if not before < low.y / 2**20:
                    return None
                after = self.value((whole + step).mid())
                if not (after >= 0 and after - before > (high.y - low.y) / 2**20):
                    return None
        return fmpq(whole.unique_fmpz())
