"""Raising the precision until the digits of an expression are certain."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from mpmath.libmp import dps_to_prec, from_man_exp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import TWO, ZERO, Number, ball
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env, Node, Piecewise, Scope
from bayes_sym.numerics.precision import OutOfTime, aiming_at, check_time, time_limit, working

SECONDS = (20, 40, 120, 300)  # of processor time, by the depth of nesting
SIGN_SECONDS = 2
ZERO_BITS = (2048, 512, 128, 64)  # of cancellation that count as zero, by the depth of nesting
MOST_BITS = (1 << 17, 1 << 12, 1 << 9, 1 << 8)
FLAT = (*zeros.COMPARISONS, *zeros.STAIRCASES, sp.Mul, sp.Mod, sp.sign, sp.Heaviside, sp.re, sp.im, sp.arg)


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
    with time_limit(SECONDS[min(node.depth, 3)]):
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
        with time_limit(SIGN_SECONDS):
            for tolerance in (24, 100) if node.depth else (24, 200, 1000):
                with aiming_at(tolerance, ties=False):
                    found = balls.sign_of(node.value(_environment(inputs)))
                if found is not None:
                    return found
    except NumericalError:
        pass
    return None


def _prepare(expr: Any, values: Mapping[Any, Any] | None) -> tuple[Node, dict[Any, Node]]:
    node = lower(sp.sympify(expr, strict=True))
    inputs = {
        symbol: lower(sp.sympify(values[symbol], strict=True)) for symbol in node.free if symbol in (values or ())
    }  # type: ignore[index]
    missing = (node.free - inputs.keys()).union(*(value.free for value in inputs.values()))
    if missing:
        raise NumericalError(f"no value was given for {', '.join(sorted(map(str, missing)))}")
    return node, inputs


def _environment(inputs: dict[Any, Node]) -> Env:
    return {symbol: value.value({}) for symbol, value in inputs.items()}


def _converge(node: Node, inputs: dict[Any, Node], bits: int) -> Number:
    level = min(node.depth, 3)
    tolerance, zero_bits = bits + 5, bits + ZERO_BITS[level]
    while True:
        with aiming_at(tolerance, ties=False):
            env = _environment(inputs)
            value = balls.real(node.value(env))
            found = balls.accuracy(value)
            if balls.is_infinite(value):
                raise NumericalError("the value is infinite")
            if found >= bits and balls.is_finite(value):
                return value
            if tolerance >= zero_bits and not found and _all_visible(node, env):
                with working(ctx.prec, ties=True):
                    value = balls.real(node.value(env))
                if not balls.is_finite(value):
                    raise NumericalError("there is no finite value: a pole, 0/0, or no branch of a Piecewise applies")
                if balls.accuracy(value) >= bits:
                    return value
                if value.contains(0) and value.rad() < TWO ** (-ZERO_BITS[level] // 2):
                    return ZERO
        if tolerance > bits + MOST_BITS[level]:
            cause = "cancellation" if balls.is_finite(value) else "a pole, or arguments out of range"
            raise NumericalError(f"{tolerance} bits of precision did not give the digits, because of {cause}")
        check_time()
        if found:
            tolerance += max(bits - found + 8, tolerance // 8)
        else:
            tolerance = min(3 * tolerance, zero_bits) if tolerance < zero_bits else 2 * tolerance


def _active(node: Node, env: Env) -> list[Node]:
    """The nodes that take part in the value, outside integrals and sums."""
    parts = list(node.args)
    if isinstance(node, Piecewise):
        parts = []
        for branch, condition in zip(node.args[::2], node.args[1::2], strict=True):
            holds = condition.value(env)
            parts += [condition] if holds is False else [condition, branch]
            if holds:
                break
    return [node, *(inner for part in parts for inner in _active(part, env))]


def _all_visible(root: Node, env: Env) -> bool:
    """Whether nudging any argument changes its function's value well within the precision.

    If not, as in erf(1000) or 1 + exp(-10**6), a difference may be too small to see and yet not be zero.
    """
    nudge, visible = 1 + fmpq(1, 1 << 20), TWO ** -(ctx.prec // 3)
    for node in dict.fromkeys(_active(root, env)):
        if node.head in FLAT or node.head in (sp.And, sp.Or, sp.Not) or isinstance(node, Piecewise | Scope):
            continue
        args = [arg.value(env) for arg in node.args]
        if not args or type(value := node.operation(*args)) is fmpq or not value.is_finite():
            continue
        for place, arg in enumerate(args):
            if not ball(arg).contains(0) and (
                node.head is sp.Add or place >= len(args) - 1 - (node.head is sp.betainc)
            ):
                nudged = node.operation(*args[:place], arg * nudge, *args[place + 1 :])
                if abs(nudged - value) < abs(value) * visible:
                    return False
    return True
