"""The threshold of highest density, from polynomials that stand in for the density on its monotone flanks.

The search then takes no values of the density, each of which may cost an integral.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from flint import arb, arb_poly

from bayes_sym.numerics.balls import TWO, Ball, ball, exponent, midpoint
from bayes_sym.numerics.brackets import Sample, narrow_sign_change
from bayes_sym.numerics.curves import Curve
from bayes_sym.numerics.patches import SLACK, fitted
from bayes_sym.numerics.precision import state, working

MARGIN = 10  # bits by which the polynomials are more accurate than the threshold
MOST_HALVINGS = 16


class _Flank(NamedTuple):
    """A monotone piece of the density, within `error` of a polynomial on [-1, 1] that rises."""

    polynomial: arb_poly
    radius: Ball
    error: Ball

    def mass_above(self, height: Ball, side: int = 0) -> Ball:
        """Of the polynomial; or, by `side`, a lower (-1) or an upper (1) bound on that of the density."""
        raised = self.polynomial + side * self.error
        low, high = (Sample(z, (raised(z) - height).mid()) for z in (arb(-1), arb(1)))
        if not high.y > 0:
            return arb(0)
        if low.y < 0:
            low = narrow_sign_change(lambda z: (raised(z) - height).mid(), low, high, state.tolerance + 2 * MARGIN)[1]
        area = raised.integral()
        return (area(high.x) - area(low.x)) * self.radius


class _NotSmooth(Exception):
    pass


def threshold(curve: Curve, samples: Sequence[Sample], cuts: Sequence[Ball], mass: Ball, floor: Ball) -> Ball | None:
    """The height above which the curve holds this mass, to the tolerance. None if it is not shown to be above `floor`.

    The samples include the curve's turns, and it is monotone and perhaps smooth between the `cuts`.
    """
    top = max(y.upper() for _, y in samples)
    try:
        flanks = [flank for a, b in _ranges(samples, cuts, floor) for flank in _flanks(curve, a, b, floor, top)]
    except _NotSmooth:
        return None

    def excess(height: Ball, side: int = 0) -> Ball:
        return mass - sum((flank.mass_above(height, side) for flank in flanks), arb(0))

    low, high = (Sample(height, excess(height).mid()) for height in (2 * floor, 2 * top))
    if not low.y < 0:
        return None
    found = narrow_sign_change(lambda height: excess(height).mid(), low, high, state.tolerance + 2)[1].x
    nudge = found * TWO**-state.tolerance
    return found if excess(found - nudge, -1) < 0 < excess(found + nudge, 1) else None


def _ranges(samples: Sequence[Sample], cuts: Sequence[Ball], floor: Ball) -> Iterator[tuple[Ball, Ball]]:
    """Between each two cuts, the range outside which the samples are below the floor."""
    for a, b in pairwise(cuts):
        inside = [sample for sample in samples if a <= sample.x <= b]
        if high := [x for x, y in inside if not y < floor]:
            before, after = [x for x, _ in inside if x < high[0]], [x for x, _ in inside if x > high[-1]]
            yield max([a, *before]), min([b, *after])


def _flanks(curve: Curve, a: Ball, b: Ball, floor: Ball, top: Ball, halvings: int = 0) -> list[_Flank]:
    if halvings > MOST_HALVINGS or not (b - a).is_finite():
        raise _NotSmooth
    centre, radius, bits = (a + b) / 2, (b - a) / 2, state.tolerance + MARGIN + SLACK
    inset = radius * TWO ** -(2 * bits)  # the density may jump at an end

    def height(point: tuple[Ball, ...], bits: int) -> tuple[Ball, Ball]:
        with working(3 * bits, bits + exponent(top / floor)):
            y = ball(curve(midpoint(point[0].mid().max(a + inset).min(b - inset))))
        return y, y.max(floor)

    with working(3 * bits):
        patch = fitted(height, [(centre, radius)], bits)
    if patch is None:
        halves = pairwise((a, centre.mid(), b))
        return [flank for ends in halves for flank in _flanks(curve, *ends, floor, top, halvings + 1)]
    [polynomial] = patch.lines[1]
    is_falling = polynomial(1).mid() < polynomial(-1).mid()
    return [_Flank(polynomial(arb_poly([0, -1])) if is_falling else polynomial, radius, patch.error.rad())]
