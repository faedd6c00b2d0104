"""Raising the precision until the digits of an expression are certain."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from typing import Any

import sympy as sp
from flint import ctx
from mpmath.libmp import dps_to_prec, from_man_exp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import Number, ball
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env, Node
from bayes_sym.numerics.precision import aiming_at, state, time_limit, working
from bayes_sym.numerics.ties import with_ties

SECONDS = (20, 40, 120, 300)  # of processor time, by the depth of nesting
SIGN_SECONDS = 2
ZERO_BITS = (2048, 512, 128, 64)  # of cancellation that count as zero, by the depth of nesting
MOST_BITS = (1 << 17, 1 << 12, 1 << 9, 1 << 8)


def evaluate(expr: Any, digits: int = 15, values: Mapping[Any, Any] | None = None) -> sp.Expr:
    """The value of a real expression as a `Float` with every digit right, or a `NumericalError` with the cause.

    `values` gives an exact number for each free symbol.

    The result is `S.Zero` if it is zero in exact arithmetic, or if it still cannot be told from zero at 2048 bits
    more than were asked for (512 with an integral or a sum, 128 with two nested, 64 with three) although every term
    and argument in it has a visible effect at that precision.

    >>> evaluate(sp.Integral(sp.exp(-(sp.Symbol("t") - 1000) ** 2), (sp.Symbol("t"), -sp.oo, sp.oo)), 20)
    1.7724538509055160273
    """
    if digits < 1:
        raise NumericalError(f"digits must be at least 1, not {digits}")
    node, inputs = _prepare(expr, values)
    with time_limit(SECONDS[min(node.depth, 3)], closed=node.depth < 2):
        value = _converge(node, inputs, math.ceil(digits * math.log2(10)) + 4)
        if value == 0:
            return sp.S.Zero
        bits = dps_to_prec(digits)
        with working(bits + 16):
            mantissa, shift = ball(value).mid().man_exp()
    return sp.Float._new(from_man_exp(int(mantissa), int(shift), bits, "n"), bits)


def sign(expr: Any, values: Mapping[Any, Any] | None = None) -> int | None:
    """The sign of a real constant: 0 only if exact arithmetic shows it, and None if it is not soon certain."""
    try:
        node, inputs = _prepare(expr, values)
        with time_limit(SIGN_SECONDS, closed=node.depth < 2):
            for tolerance in (24, 100) if node.depth else (24, 200, 1000):
                with aiming_at(tolerance, ties=False):
                    found = balls.sign_of(node.value(_environment(node, inputs)))
                if found is not None:
                    return found
    except NumericalError:
        pass
    return None


def _prepare(expr: Any, values: Mapping[Any, Any] | None) -> tuple[Node, dict[Any, Node]]:
    node, given = lower(sp.sympify(expr, strict=True)), values or {}
    inputs = {symbol: lower(sp.sympify(given[symbol], strict=True)) for symbol in node.free if symbol in given}
    missing = (node.free - inputs.keys()).union(*(value.free for value in inputs.values()))
    if missing:
        raise NumericalError(f"no value was given for {', '.join(sorted(map(str, missing)))}")
    return node, inputs


def _environment(node: Node, inputs: dict[Any, Node]) -> Env:
    """Irrational inputs get spare digits where an integral or a search may raise the precision by itself."""
    with working(4 * ctx.prec + 1024 if node.depth else ctx.prec):
        return {symbol: value.value({}) for symbol, value in inputs.items()}


def _converge(node: Node, inputs: dict[Any, Node], bits: int) -> Number:
    level = min(node.depth, 3)
    tolerance, zero_bits, earlier = bits + 5, bits + ZERO_BITS[level], 0
    while True:
        started = time.thread_time()
        with aiming_at(tolerance, ties=False):
            env = _environment(node, inputs)
            value = balls.real(node.value(env))
            if balls.is_infinite(value):
                raise NumericalError("the value is infinite")
            found = balls.accuracy(value)
            if found >= bits:
                return value
            if tolerance >= zero_bits and (settled := with_ties(node, env, bits)) is not None:
                return settled
        step = bits - found + 8 if found > earlier else 2 * tolerance if tolerance < zero_bits else tolerance
        raised = min(tolerance + step, zero_bits) if tolerance < zero_bits else tolerance + step
        # A call into Arb cannot be interrupted, so a round that could overrun is not begun.
        expected = 0 if node.depth else (time.thread_time() - started) * 2 * (raised / tolerance) ** 3
        if time.thread_time() + expected > state.deadline or tolerance > bits + MOST_BITS[level]:
            cause = "cancellation" if balls.is_finite(value) else "a pole, or arguments out of range"
            raise NumericalError(f"{tolerance} bits of precision did not give the digits, because of {cause}")
        tolerance, earlier = raised, found
