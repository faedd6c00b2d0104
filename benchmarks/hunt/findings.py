"""What judging a problem can find."""

from typing import NamedTuple

import sympy as sp
from mpmath import mp

import bayes_sym as bs

DIGITS, TOLERANCE = 9, 1e-7
FAULTS = ("wrong number", "wrong formula", "wrong claim", "false error", "crash")


class Finding(NamedTuple):
    status: str
    detail: str = ""


def answer_to(ask):
    """The number, or the package's error."""
    try:
        value = ask()
    except bs.BayesSymError as error:
        return error
    if value.is_Matrix:
        return mp.nan
    return mp.mpf(value._to_mpmath(60)) if value.is_finite else mp.inf * sp.sign(value)


def agree(value, expected) -> bool:
    if isinstance(expected, Exception) or isinstance(value, Exception):
        return isinstance(expected, Exception) and isinstance(value, Exception)
    return value == expected or abs(value - expected) <= TOLERANCE * abs(expected) + 1e-30
