"""Polynomials that stand in for a costly smooth function of one or two variables, where it is often asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import TypeAlias

from flint import acb, arb, arb_mat, arb_poly, ctx, fmpq, fmpz_poly

from bayes_sym.numerics.balls import TWO, Ball, exponent
from bayes_sym.numerics.precision import GUARD_BITS, working

Point: TypeAlias = tuple[Ball, ...]
Function: TypeAlias = Callable[[Point, int], tuple[Ball, Ball]]  # from a point and bits, to a value and its scale

PATIENCE = {1: 24, 2: 200}  # direct values, by the number of variables, that cost about as much as a patch
DEGREES = {1: (8, 16, 32, 64), 2: (8, 16, 32)}
MARGIN = 1.3  # by which a patch is wider than the points that asked for it
TAIL = 3  # Chebyshev coefficients that estimate the error
MOST_PATCHES = 16
SLACK = 5  # bits that a patch may lose from the values at its nodes
CELLS = 8  # along each side of a patch


@lru_cache(maxsize=16)
def _transforms(degree: int, bits: int) -> tuple[arb_mat, arb_mat]:
    """From values at Chebyshev's points to his coefficients, and from those to the coefficients of powers."""
    orders = range(degree + 1)
    weights = [fmpq(1, 2) if k in (0, degree) else fmpq(1) for k in orders]
    cosines = [arb.cos_pi_fmpq(fmpq(k, degree)) for k in range(2 * degree)]
    forward = [[cosines[j * k % (2 * degree)] * (weights[j] * weights[k] * 2 / degree) for k in orders] for j in orders]
    polynomials = [fmpz_poly.chebyshev_t(j) for j in orders]
    return arb_mat(forward), arb_mat([[p[k] for p in polynomials] for k in orders])


def _on_each_axis(transform: arb_mat, values: arb_mat) -> arb_mat:
    return transform * values * transform.transpose() if values.ncols() > 1 else transform * values


class Patch:
    """A polynomial on a box, within `error` of the function."""

    def __init__(self, box: Sequence[tuple[Ball, Ball]], powers: arb_mat, error: Ball, scale: Ball) -> None:
        self.box, self.error, self.bits = box, arb(0, error), SLACK - exponent(error / scale)
        self.lines = [[arb_poly(row) for row in matrix.tolist()] for matrix in (powers, powers.transpose())]
        self._last: list[Ball] = []
        self._section: tuple[int, Ball, arb_poly] | None = None  # an axis, the other coordinate, and the polynomial

    def value(self, point: Point) -> Ball | None:
        z = [(x - centre) / radius for x, (centre, radius) in zip(point, self.box, strict=True)]
        if not all(abs(each) <= 1 for each in z):
            return None
        if len(z) == 1:
            return self.lines[1][0](z[0]) + self.error
        if self._section is None or not _same(self._section[1], z[1 - self._section[0]]):
            axis = int(bool(self._last) and _same(self._last[0], z[0]))
            self._section = axis, z[1 - axis], arb_poly([line(z[1 - axis]) for line in self.lines[axis]])
        self._last = z
        return self._section[2](z[self._section[0]]) + self.error


def _same(x: Ball, y: Ball) -> bool:
    return bool(x.mid() == y.mid() and x.rad() == y.rad())


class Patchwork:
    """Once direct values have cost as much as a patch would, it lays one over the points last asked for.

    `is_tame` says whether the function is bounded on complex balls: then nothing can hide between the nodes.
    """

    def __init__(self, function: Function, dimensions: int, is_tame: Callable[[Point], bool]) -> None:
        self.function, self.dimensions, self.is_tame = function, dimensions, is_tame
        self.patches: deque[Patch] = deque(maxlen=MOST_PATCHES)
        self.asked: deque[tuple[Point, int]] = deque(maxlen=PATIENCE[dimensions])
        self.patience = self.wait = PATIENCE[dimensions]

    def value(self, point: Point, bits: int) -> Ball | None:
        """The value within 2**-bits of its scale, if a patch has it."""
        for patch in self.patches:
            if patch.bits >= bits and (found := patch.value(point)) is not None:
                return found
        return None

    def note(self, point: Point, bits: int) -> None:
        """Count a direct value."""
        self.asked.append((point, bits))
        self.wait -= 1
        if self.wait > 0:
            return
        points, bits = [point for point, _ in self.asked], max(bits for _, bits in self.asked)
        coarser = next((old for old in self.patches if all(old.value(point) is not None for point in points)), None)
        with working(max(ctx.prec, bits * 3 // 2 + GUARD_BITS) // 64 * 64 + 64):
            patch = None if coarser is None or self.dimensions > 1 else self._fitted(coarser.box, bits * 3 // 2)
            patch = patch or self._fitted([_span(xs) for xs in zip(*points, strict=True)], bits)
        if patch is not None:
            self.patches.appendleft(patch)
        self.wait = self.patience = self.patience * 2 if patch is None else PATIENCE[self.dimensions]

    def _fitted(self, box: Sequence[tuple[Ball, Ball]], bits: int) -> Patch | None:
        is_tame = all(map(self.is_tame, product(*(_cells(*side) for side in box))))
        return fitted(self.function, box, bits) if is_tame else None


def fitted(function: Function, box: Sequence[tuple[Ball, Ball]], bits: int) -> Patch | None:
    """A polynomial within 2**-bits of the function's scale, if one of modest degree is."""
    known: dict[tuple[fmpq, ...], tuple[Ball, Ball]] = {}
    for degree in DEGREES[len(box)]:
        grid = list(product([fmpq(k, degree) for k in range(degree + 1)], repeat=len(box)))
        for angles in grid:
            if angles not in known:
                point = tuple(c + r * arb.cos_pi_fmpq(angle) for (c, r), angle in zip(box, angles, strict=True))
                known[angles] = function(point, bits)
                if not known[angles][0].is_finite():
                    return None
        forward, to_powers = _transforms(degree, ctx.prec)
        values = arb_mat(degree + 1, len(grid) // (degree + 1), [known[angles][0].mid() for angles in grid])
        series = _on_each_axis(forward, values)
        last = (y for j, row in enumerate(series.tolist()) for k, y in enumerate(row) if max(j, k) > degree - TAIL)
        tail, scale = sum(map(abs, last), arb(0)).upper(), min(scale.mid() for _, scale in known.values())
        noise = max(value.rad() for value, _ in known.values()) * 4 ** len(box)  # Lebesgue's constant
        if tail + noise < scale * TWO ** (SLACK - 1 - bits):
            return Patch(box, _on_each_axis(to_powers, series).mid(), tail + noise, scale)
        if (exponent(scale) - exponent(tail)) * DEGREES[len(box)][-1] / degree < bits:
            break
    return None


def _cells(centre: Ball, radius: Ball) -> list[Ball]:
    """Complex squares that cover a range."""
    half = radius / CELLS
    return [acb(arb((centre + (2 * k + 1 - CELLS) * half).mid(), half), arb(0, half)) for k in range(CELLS)]


def _span(xs: Sequence[Ball]) -> tuple[Ball, Ball]:
    """A centre and a radius."""
    lo, hi = min(x.mid() for x in xs), max(x.mid() for x in xs)
    return ((lo + hi) / 2).mid(), ((hi - lo) * (MARGIN / 2) if hi > lo else (abs(lo) + 1) * TWO**-20).mid()
