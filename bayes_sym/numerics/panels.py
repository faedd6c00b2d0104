"""Nested Clenshaw-Curtis rules on one interval, with the error read from the last Chebyshev coefficients."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from flint import arb, arb_mat, ctx, fmpq

from bayes_sym.numerics.balls import INFINITY, Ball, exponent
from bayes_sym.numerics.precision import GUARD_BITS, MAX_BITS, check_time, state, working

Sampler: TypeAlias = Callable[[list[Ball]], list[Ball]]

FIRST_DEGREE = 6
TAIL = 3  # Chebyshev coefficients that estimate the error
INNER_MARGIN = 10  # bits by which inner integrals are more accurate than the panel that holds them


@lru_cache(maxsize=64)
def _rule(degree: int, bits: int) -> tuple[list[Ball], arb_mat]:
    """The nodes on [-1, 1], and a matrix that takes values there to their integral and last coefficients."""
    with working(bits + 16):
        cosines = [arb.cos_pi_fmpq(fmpq(k, degree)) for k in range(2 * degree)]

        def coefficient(order: int) -> list[Ball]:
            row = [cosines[order * k % (2 * degree)] for k in range(degree + 1)]
            return [row[0] / 2, *row[1:-1], row[-1] / 2]

        even = range(0, degree + 1, 2)
        moments = arb_mat([[arb(1 if order in (0, degree) else 2) / (1 - order**2) for order in even]])
        weights = (moments * arb_mat([coefficient(order) for order in even])).entries()
        rows = [weights, *(coefficient(degree - k) for k in range(TAIL))]
        return [(-node).mid() for node in cosines[: degree + 1]], arb_mat(rows) * fmpq(2, degree)


class Panel:
    """The integral of a sampled function between two exact points."""

    def __init__(self, sample: Sampler, lo: Ball, hi: Ball, bits: int, inner_tolerance: int) -> None:
        self.sample, self.lo, self.hi = sample, lo, hi
        self.bits, self.inner_tolerance = bits, inner_tolerance
        self.rule_bits = (state.tolerance + GUARD_BITS + 63) // 64 * 64
        self.degree = FIRST_DEGREE
        self.truncation = self.earlier_truncation = INFINITY
        self.settled = False  # whether more precision has failed to help
        self._evaluate([])

    def _evaluate(self, known: list[Ball]) -> None:
        check_time()
        nodes, matrix = _rule(self.degree, self.rule_bits)
        with working(self.bits, self.inner_tolerance):
            half, middle = (self.hi - self.lo) / 2, (self.hi + self.lo) / 2
            self.values = self.sample([node * half + middle for node in (nodes[1::2] if known else nodes)])
        if known:
            self.values = [y for pair in zip(known, self.values, strict=False) for y in pair] + known[-1:]
        integral, *tail = (matrix * arb_mat(len(nodes), 1, self.values)).entries()
        self.integral = integral * half
        if self.integral.is_finite():
            self.noise = self.integral.rad()
            self.size = (sum([abs(y.mid()) for y in self.values]) * 2 * half / len(nodes)).mid()
            self.truncation = (sum([abs(coefficient.mid()) for coefficient in tail]) * half).mid()
        else:
            self.noise, self.size, self.truncation = INFINITY, arb(0), arb(0)
        self.noisy = bool(8 * self.noise > self.truncation)
        self.error = arb(0) if self.settled and self.noisy else max(self.noise, self.truncation)

    def sharpen(self, nested: bool) -> None:
        """Evaluate again with more precision."""
        noise = self.noise
        self.bits *= 2
        self.inner_tolerance = self.inner_tolerance + 32 if nested else max(self.inner_tolerance, self.bits // 2)
        self._evaluate([])
        exhausted = self.inner_tolerance > state.tolerance + 64 if nested else self.bits > MAX_BITS
        if exhausted or (self.noise.is_finite() and not self.noise < noise / 2):
            self.settled = True
            if self.noisy:
                self.error = arb(0)

    def deepen(self, target: Ball) -> bool:
        """Double the degree, if the rate of convergence so far promises to meet the target that way."""
        highest = max(48, min(state.tolerance, 400))
        if self.degree > FIRST_DEGREE:
            gained = exponent(self.earlier_truncation) - exponent(self.truncation)
            missing = exponent(self.truncation) - exponent(target)
            doublings = (highest * 3 // 2 // self.degree).bit_length() - 1
            patience = 3 if self.degree == 2 * FIRST_DEGREE else 1.25  # entire functions converge ever faster
            if gained * patience * (2 ** (doublings + 1) - 2) < missing or doublings < 1:
                return False
        self.degree *= 2
        self.earlier_truncation = self.truncation
        self._evaluate(self.values)
        return True

    def halves(self, inner_tolerance: int) -> list[Panel]:
        with working(max(ctx.prec, self.bits)):
            middle = ((self.lo + self.hi) / 2).mid()
        bits = max(self.bits, state.tolerance + GUARD_BITS + (exponent(middle) - exponent(middle - self.lo)) // 32 * 32)
        tolerance = max(inner_tolerance, self.inner_tolerance)
        return [Panel(self.sample, *ends, bits, tolerance) for ends in ((self.lo, middle), (middle, self.hi))]
