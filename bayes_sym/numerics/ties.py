"""Deciding that numbers which high precision cannot tell apart are equal, unless there is a sign that they are not."""

from __future__ import annotations

import sympy as sp
from flint import ctx, fmpq

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import TWO, ZERO, Number, ball
from bayes_sym.numerics.curves import Curve, fixed
from bayes_sym.numerics.landmarks import Survey
from bayes_sym.numerics.nodes import Env, Node, Piecewise, Scope
from bayes_sym.numerics.precision import state, working

# Heads that hide nothing: they are exact, or level by nature.
TRANSPARENT = (
    *zeros.COMPARISONS,
    *zeros.STAIRCASES,
    *(sp.Mul, sp.Mod, sp.sign, sp.Heaviside, sp.re, sp.im, sp.arg, sp.And, sp.Or, sp.Not, sp.Piecewise, sp.Indexed),
)
# Heads that vanish at ordinary points. Any other ball around zero comes from cancellation inside Arb.
VANISHING = (*zeros.WAVES, sp.Add, sp.erf, sp.log, sp.loggamma, sp.acos, sp.acosh)
SMALL = 500  # nodes, too few for an alternating sum to cancel thousands of bits


def with_ties(node: Node, env: Env, bits: int) -> Number | None:
    """The value when ties count as equalities, or None if that would be rash or does not give the bits."""
    if not all(_hides_nothing(part, env) for part in dict.fromkeys(_active(node, env))):
        return None
    with working(ctx.prec, ties=True):
        value = balls.real(node.value(env))
    if not balls.is_finite(value):
        raise NumericalError("there is no finite value: a pole, 0/0, or no branch of a Piecewise applies")
    if balls.accuracy(value) >= bits:
        return value
    narrow = value.rad() < TWO ** (-state.tolerance // 2) or (not node.depth and node.size < SMALL)
    return ZERO if value.contains(0) and narrow else None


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


def _hides_nothing(node: Node, env: Env) -> bool:
    """Whether nudging each argument moves the node's value by far more than its error.

    If not, as in tanh(10**7) or 1 + exp(-10**6), a difference may be too small to see and yet not be zero.
    """
    if isinstance(node, Scope):
        return node.head not in (sp.Integral, sp.Sum) or not _conceals(node, env)
    if node.head in TRANSPARENT or not node.args:
        return True
    args = [arg.value(env) for arg in node.args]
    value = node.operation(*args)
    if type(value) is fmpq or not all(map(balls.is_finite, args)):
        return True
    if not value.is_finite():
        return len(args) == 1 or node.head is sp.Pow  # a pole, and not a function that has run out of precision
    sizeable = [place for place, arg in enumerate(args) if not ball(arg).contains(0)]
    if value.contains(0) and not value.is_zero() and len(sizeable) == len(args) and node.head not in VANISHING:
        return False
    noise = value.rad().max(abs(value).upper() / TWO**ctx.prec) * TWO ** (state.tolerance // 2)
    for place in sizeable:
        if node.head in (sp.Add, sp.erf) or (place >= len(args) - 1 - (node.head is sp.betainc) and args[place] != 1):
            nudged = node.operation(*args[:place], args[place] * (1 - fmpq(1, 1 << 20)), *args[place + 1 :])
            if balls.is_finite(nudged) and not abs(nudged - value) > noise:
                return False
    return True


def _conceals(scope: Scope, env: Env) -> bool:
    """Whether an integral or a sum may cancel by oscillation, or is cut off too far out in a tail to show it."""
    value = ball(scope.value(env))
    if value.is_exact() or not value.is_finite():
        return False
    if value.contains(0) and _oscillates(scope, env):
        return True
    curve = Curve(scope.body, scope.variables[0], env)
    ends = sorted((balls.real(end.value(env)) for end in scope.args), key=lambda end: ball(end).mid())
    for mark in Survey(curve, *map(fixed, ends)).landmarks:
        for side, scale in mark.scales.items() if mark.breaks and not mark.singular else ():
            near, nearer = (abs(curve.glance(mark.x + side * scale / 2**k)) for k in (16, 32))
            if near / 2 < nearer < value.rad() * TWO ** (state.tolerance // 2) / scale:
                return True
    return False


def _oscillates(scope: Scope, env: Env) -> bool:
    """Whether an integrand or summand alternates, so that it can cancel to any depth."""
    variable = scope.variables[0]
    for node in scope.body.walk(variable):
        if node.head in (*zeros.WAVES, sp.besselj):
            return True
        if node.head is sp.Pow and variable in node.args[1].free and node.args[0].free <= env.keys():
            base = node.args[0]
            if variable not in base.free and balls.sign_of(base.value(env)) == -1:
                return True
    return False
