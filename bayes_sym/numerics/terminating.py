"""A terminating 3F2 at 1 with very many terms, such as the probability that one Beta variable exceeds another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, permutations

from flint import arb, ctx, fmpq, fmpq_poly

from bayes_sym.numerics.balls import NAN, Number
from bayes_sym.numerics.precision import check_time, working

CHECK_EVERY = 4096  # terms


def terminating(degree: int, upper: Sequence[Number], lower: Sequence[Number]) -> Number:
    """3F2(-degree, *upper; *lower; 1), or not a number if no transformation makes all its terms positive.

    Sheppard's identity turns 3F2(-N, a, b; c, d; 1) into (d - a)_N/(d)_N 3F2(-N, a, c - b; c, 1 + a - d - N; 1).
    """
    if all(isinstance(value, fmpq) for value in (*upper, *lower)):
        for a, b in permutations(upper):
            for c, d in permutations(lower):
                if 0 < a < d and b < c and c > 0:
                    with working(ctx.prec + 2 * degree.bit_length() + 16):
                        scale = _log_rising(d - a, degree) - _log_rising(d, degree)
                        return _Series(degree, a, c - b, c, degree + d - a - 1).total(scale)
    return NAN


def _log_rising(start: fmpq, count: int) -> arb:
    return arb(start + count).lgamma() - arb(start).lgamma()


class _Series:
    """The sum over k <= n of (n - k + 1)_k (a)_k (b)_k/(k! (c)_k (m - k + 1)_k), where m > n - 1."""

    def __init__(self, n: int, a: fmpq, b: fmpq, c: fmpq, m: fmpq) -> None:
        self.n, self.a, self.b, self.c, self.m = n, a, b, c, m
        k = fmpq_poly([0, 1])
        self.top, self.bottom = (n - k) * (a + k) * (b + k), (k + 1) * (c + k) * (m - k)  # of the ratio of terms

    def _logarithm(self, k: int) -> arb:
        above = _log_rising(fmpq(self.n - k + 1), k) + _log_rising(self.a, k) + _log_rising(self.b, k)
        return above - _log_rising(fmpq(1), k) - _log_rising(self.c, k) - _log_rising(self.m - k + 1, k)

    def _stretches(self) -> list[tuple[int, int]]:
        """Ranges of k, with both ends, on each of which the terms are monotone."""
        turns = {0, self.n + 1}
        for root, _ in (self.top - self.bottom).complex_roots():
            if abs(root.real) < self.n + 3:
                place = math.floor(float(root.real))
                turns.update(k for k in range(place - 1, place + 4) if 0 < k <= self.n)
        return [(first, after - 1) for first, after in pairwise(sorted(turns))]

    def total(self, log_scale: arb) -> arb:
        """Each stretch is added from its higher end, until what is left is bounded by its length times a term."""
        starts = []
        for first, last in self._stretches():
            step = -1 if first < last and self.top(first) > self.bottom(first) else 1
            start, end = (first, last)[::step]
            starts.append(((self._logarithm(start) + log_scale).exp(), start, end, step))
        total, negligible = arb(0), max(term.mid() for term, *_ in starts) / arb(2) ** ctx.prec
        for term, start, end, step in starts:
            for k in range(start, end + step, step):
                if term < negligible:
                    total += arb(0, term.upper() * (abs(end - k) + 1))
                    break
                total += term
                if k != end:
                    term *= self.top(k) / self.bottom(k) if step > 0 else self.bottom(k - 1) / self.top(k - 1)
                if not k % CHECK_EVERY:
                    check_time()
        return total
