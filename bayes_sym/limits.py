"""How large an input may be. Each limit is far above real use, and what passes one is refused at once."""

from __future__ import annotations

import sympy as sp

from bayes_sym.errors import ModelError

DEEPEST = 100  # levels of nesting in an expression
MOST_PARTS = 200_000  # distinct subexpressions
MOST_DIGITS = 4000  # of a number in an expression, and of a number asked for
MOST_DRAWS = 10**9
UNWIELDY = 500  # a parameter beyond which a hypergeometric series gives way to its integral

_MOST_BITS = MOST_DIGITS * 10 // 3


def within_limits(expr: sp.Basic, what: str) -> sp.Basic:
    level, parts = {expr}, 0
    for _ in range(DEEPEST):
        if (parts := parts + len(level)) > MOST_PARTS:
            raise ModelError(f"{what} has more than {MOST_PARTS:,} parts, which is the limit")
        if any(node.is_Rational and max(node.p.bit_length(), node.q.bit_length()) > _MOST_BITS for node in level):
            raise ModelError(f"{what} holds a number of more than {MOST_DIGITS:,} digits, which is the limit")
        if not (level := {arg for node in level for arg in node.args}):
            return expr
    raise ModelError(f"{what} is nested more than {DEEPEST} deep, which is the limit")


def checked_digits(digits: object) -> int:
    if not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS:
        raise ModelError(f"the number of digits must be a positive integer of at most {MOST_DIGITS:,}, not {digits!r}")
    return digits
