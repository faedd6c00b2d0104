"""A multiple integral as a function of one upper limit, which a search for a marginal quantile asks for many times.

A lattice over the whole range samples the marginal density at equal steps. The sinc series through those samples can
be integrated up to any point.
"""

from __future__ import annotations

from functools import lru_cache

from flint import arb

from bayes_sym.numerics.balls import TWO, Ball, Number, ball, is_infinite
from bayes_sym.numerics.flattening import Flattened
from bayes_sym.numerics.lattice import Marginal, marginals
from bayes_sym.numerics.nodes import Env, Node, Variable, upper_end_of
from bayes_sym.numerics.precision import aiming_at, state

LEAST_BITS = 36  # enough for six digits
SPARED = 10  # bits of a search's tolerance that are its own margin
RUNG = 12  # bits, between the accuracies that are prepared
MARGINS = (2, 9)  # in bits, of two lattices that must agree


def up_to_moving_end(integral: Flattened, env: Env) -> Ball | None:
    """The integral, with an error relative to the whole range's. None unless a search moves just one upper limit."""
    ends = (hi for _, hi in integral.ends)
    end = next((hi for hi in ends if isinstance(hi, Variable) and upper_end_of(hi.symbol) in env), None)
    limits = [limit for pair in integral.ends for limit in pair]
    if (
        end is None
        or not integral.is_box
        or sum(bool(node.free - set(integral.variables)) for node in (integral.body, *limits)) > 1
    ):
        return None
    bits, last = max(LEAST_BITS, -((SPARED - state.tolerance) // RUNG) * RUNG), env[upper_end_of(end.symbol)]
    found = _prepared(_whole(integral, end, last), bits)
    if found is None:
        return None
    lo, hi, lattices = found
    x = ball(env[end.symbol])
    if not lo < x < hi:
        return None
    above, below = (arb(0) if is_infinite(edge) else abs(x - edge).log() for edge in (lo, hi))
    w = x if is_infinite(lo) and is_infinite(hi) else below if is_infinite(lo) else above - below
    side = -1 if is_infinite(lo) and not is_infinite(hi) else 1
    rough, fine = (sum((_up_to(w, side, peak) for peak in peaks), arb(0)) for peaks in lattices)
    allowed = sum((abs(mass) for peak in lattices[1] for _, mass in peak.masses), arb(0)) * TWO**-bits
    if not (change := abs((fine - rough).mid())) < allowed:
        return None
    return fine + arb(0, (change + allowed * TWO ** (MARGINS[0] - MARGINS[1])).upper())


@lru_cache(maxsize=8)
def _whole(integral: Flattened, end: Node, last: Node) -> Flattened:
    """The integral over the whole range of the variable whose limit moves, with that variable first."""
    led = integral.led_by({v for v, (_, hi) in zip(integral.variables, integral.ends, strict=True) if hi is end})
    return led._replace(ends=((led.ends[0][0], last), *led.ends[1:])).shared()


@lru_cache(maxsize=8)
def _prepared(whole: Flattened, bits: int) -> tuple[Number, Number, list[list[Marginal]]] | None:
    """The range of the first variable, and its marginal on each lattice. All its quantiles share them."""
    lattices = []
    for margin in MARGINS:
        with aiming_at(bits + margin):
            if (peaks := marginals(whole, {})) is None:
                return None
            lo, hi = (ball(limit.value({})) for limit in whole.ends[0])
        lattices.append(peaks)
    return lo, hi, lattices


def _up_to(w: Ball, side: int, peak: Marginal) -> Ball:
    pi = arb.pi()
    shares = (((w - place) * side * pi / peak.step).si() / pi + 0.5 for place, _ in peak.masses)
    return sum((mass * share for (_, mass), share in zip(peak.masses, shares, strict=True)), arb(0))
