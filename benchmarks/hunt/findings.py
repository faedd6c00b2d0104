"""What judging a problem can find."""

from typing import NamedTuple

DIGITS, TOLERANCE = 9, 1e-7
FAULTS = ("wrong number", "wrong formula", "wrong claim", "false error", "crash")


class Finding(NamedTuple):
    status: str
    detail: str = ""
