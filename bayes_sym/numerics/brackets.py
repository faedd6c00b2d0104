"""Narrowing a bracket: on a change of sign, or on a maximum."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb, ctx

from bayes_sym.numerics.balls import TWO, Ball, exponent
from bayes_sym.numerics.precision import MAX_BITS, check_time, working

GOLDEN_STEP = 0.375


class Sample(NamedTuple):
    x: Ball
    y: Ball


def between(a: Ball, b: Ball) -> Ball:
    """An exact point that halves the interval from a to b, on a log scale if they differ by orders of magnitude."""
    if a * b > 0 and abs(exponent(a) - exponent(b)) > 3:
        return (a.sgn() * (a * b).sqrt()).mid()
    return ((a + b) / 2).mid()


def narrow_sign_change(f: Callable[[Ball], Ball], low: Sample, high: Sample, bits: int) -> tuple[Sample, Sample]:
    """Shrink a bracket with f < 0 at `low` and f >= 0 at `high` to a relative width of 2**-bits.

    Secant steps, with bisection where they are slow. A point at which the sign is unknown comes back as both ends.
    """
    previous, latest = low, high
    steps = [abs(high.x - low.x) * 4] * 2
    for _ in range(4 * bits + 200):
        check_time()
        resolution = abs(low.x).max(abs(high.x)) * TWO**-bits
        if not abs(high.x - low.x) > resolution:
            break
        x = (latest.x - latest.y.mid() * (latest.x - previous.x) / (latest.y.mid() - previous.y.mid())).mid()
        grain = TWO ** (exponent(x) - bits - 3)  # any closer to the root, and its sign would cost extra precision
        x = ((x / grain).floor() * grain).mid()
        other = low if latest is high else high
        if abs(x - latest.x) < resolution / 2:  # converged from one side, so step across
            x = (latest.x + (other.x - latest.x).sgn() * resolution / 2).mid()
        if not ((x - low.x) * (high.x - x) > 0 and abs(x - latest.x) < steps[-2] / 2):
            x = between(low.x, high.x)
        steps.append(abs(x - latest.x))
        previous, latest = latest, Sample(x, f(x))
        if latest.y < 0:
            low = latest
        elif latest.y >= 0:
            high = latest
        else:
            return latest, latest
    return low, high


def narrow_maximum(
    f: Callable[[Ball], Ball], points: list[Sample], enough: Callable[[Sample, Sample, Sample], bool]
) -> list[Sample]:
    """Shrink three increasing points, the middle one highest, until `enough` holds or the precision runs out."""
    left, top, right = points
    for step in range(2 * ctx.prec):
        if enough(left, top, right) or not right.x - left.x > abs(top.x) * TWO ** (8 - ctx.prec):
            break
        check_time()
        before, after = top.x - left.x, right.x - top.x
        far = right.x if after > before else left.x
        rise, fall = (top.y - left.y) / before, (top.y - right.y) / after
        x = (top.x + (rise * after - fall * before) / (2 * (rise + fall))).mid()  # the vertex of the parabola
        if abs(x - top.x) < abs(far - top.x) / 64:
            x = (top.x + (far - top.x) / 64).mid()
        if step % 3 == 2 or not left.x < x < right.x:
            x = (top.x + (far - top.x) * GOLDEN_STEP).mid()
        if far * top.x > 0 and abs(exponent(far) - exponent(top.x)) > 3:
            x = between(far, top.x)
        new = Sample(x, f(x))
        if new.y > top.y:
            left, top, right = (top, new, right) if x > top.x else (left, new, top)
        elif x > top.x:
            right = new
        else:
            left = new
    return [left, top, right]


def hull(low: Sample, high: Sample) -> Ball:
    return arb.union(low.x, high.x)


def summits(samples: list[Sample]) -> Iterator[tuple[Sample, Sample, Sample]]:
    for left, top, right in zip(samples, samples[1:], samples[2:], strict=False):
        if top.y > left.y and top.y.mid() >= right.y.mid():
            yield left, top, right


def is_resolved(left: Sample, top: Sample, right: Sample) -> bool:
    """Whether three samples of a logarithm all lie near the top of one peak."""
    return bool(top.y - left.y < 2 and top.y - right.y < 2)


def climb(logarithm: Callable[[Ball], Ball], summit: list[Sample]) -> list[Sample]:
    """Narrow a summit to the width of its peak, with enough precision to see its top."""
    with working(ctx.prec + min(MAX_BITS, max(0, exponent(summit[1].y) - 16)) // 64 * 64):
        return narrow_maximum(logarithm, summit, is_resolved)
