"""The working precision, the tolerance and the time limit of a computation.

FLINT has one precision for the whole process, so computations take turns and each restores what it found.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flint import ctx

from bayes_sym.errors import NumericalError

GUARD_BITS = 40  # of working precision beyond the tolerance
MAX_BITS = 1 << 15  # of working precision inside a quadrature


class OutOfTime(NumericalError):
    """The computation has used up its processor time."""


class Divergent(NumericalError):
    """An integrand or a summand does not decay."""


@dataclass
class _State:
    tolerance: int = 53  # relative accuracy, in bits, asked of integrals, sums and searches
    ties: bool = False  # whether numbers that cannot be told apart count as equal
    deadline: float = math.inf
    closed: bool = False  # whether the expression has no integral or search, so that a second try is cheap


state = _State()
_turn = threading.RLock()


class working:
    """Sets the working precision in bits, and optionally the tolerance, for a `with` block."""

    def __init__(self, bits: int, tolerance: int | None = None, ties: bool | None = None) -> None:
        self.wanted = (bits, tolerance or state.tolerance, state.ties if ties is None else ties)

    def __enter__(self) -> None:
        self.found = (ctx.prec, state.tolerance, state.ties)
        ctx.prec, state.tolerance, state.ties = self.wanted

    def __exit__(self, *exception: object) -> None:
        ctx.prec, state.tolerance, state.ties = self.found


def aiming_at(tolerance: int, ties: bool | None = None) -> working:
    """Set the tolerance, and a working precision to suit it."""
    return working(tolerance + GUARD_BITS, tolerance, ties)


@contextmanager
def time_limit(seconds: float, closed: bool = False) -> Iterator[None]:
    """Take the turn, and allow the block this much processor time, or what is left of an enclosing limit."""
    with _turn:
        found = state.deadline, state.closed
        state.deadline, state.closed = min(state.deadline, time.thread_time() + seconds), closed
        try:
            yield
        finally:
            state.deadline, state.closed = found


def check_time() -> None:
    if time.thread_time() > state.deadline:
        raise OutOfTime("the digits were not reached within the time limit; ask for fewer")
