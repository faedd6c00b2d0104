"""Integration by parts, to be rid of a function whose derivative is simpler."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import UnknownOrderError, limit
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, dummy, monomial
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, close, rule
from bayes_sym.engine.trace import NoRuleError, Role, UndecidedError

_SIMPLER_DERIVATIVE = (sp.log, sp.erf, sp.erfi, sp.uppergamma, sp.betainc, sp.atan, sp.asin, sp.Ei)


def _special_calls(expr: Expr, p: Problem) -> list[Call]:
    return [call for call in polynomial.calls_in(expr, *_SIMPLER_DERIVATIVE) if p.variable in call.free]


def antiderivative(p: Problem) -> Expr:
    """An antiderivative of the body, valid all through the range."""
    start, stop = dummy("s", real=True), dummy("z", real=True)
    order = [end for end in (p.lo, start.expr, stop.expr, p.hi) if end is not None]
    log = trace.current()
    lines = len(log.lines)
    inside = [facts.positive(b - a) for a, b in pairwise(order)]
    inside += [facts.positive(stop.expr - p.lo)] if p.lo is not None else []
    inside += [facts.positive(p.hi - start.expr)] if p.hi is not None else []
    try:
        with facts.assuming(*inside), trace.playing(dict.fromkeys((start, stop), Role.CONTINUOUS)):
            value = close(Problem(p.body, p.variable, start.expr, stop.expr))
    except UndecidedError as undecided:
        if undecided.condition.expr.free.isdisjoint((start, stop)):
            raise
        raise NoRuleError from None
    trace.relearn()
    del log.lines[lines:]
    moving = add(key * c for key, c in polynomial.expand_in(value, stop).items() if key is not ONE)
    if start in moving.free:
        raise NoRuleError
    return substitute(moving, {stop: p.t})


@rule("Integration by parts", Stage.PARTS, ("t*erfc(a*t)*exp(-b*t)", "0", "oo"))
def by_parts(p: Problem) -> Iterator[Reduction]:
    """∫ F g = [F G] - ∫ F' G, where F holds a logarithm, an error function, an arctangent or the like."""
    factors = {base: power for base, power in p.body.factors.items() if _special_calls(base.expr, p)}
    if not factors or not all(map(polynomial.expandable_power, factors.values())):
        return
    function = monomial(1, factors)
    rest = p.body / function
    if _special_calls(rest, p):
        return
    primitive = antiderivative(p.of(rest))
    if p.kernel.exponent is not ZERO and (stuck := _special_calls(primitive, p)):
        # Leave the part of g whose antiderivative is no simpler, such as the Gaussian itself.
        plain = substitute(primitive, dict.fromkeys(stuck, ZERO))
        if plain is ZERO:
            return
        left, primitive = [p.of(function * (rest - derivative(plain, p.variable)))], plain
    else:
        left = []
    for anchor in (None, *p.ends):
        try:
            shift = ZERO if anchor is None else limit(primitive, p.variable, anchor)
            if shift is None or (anchor is not None and shift is ZERO):
                continue
            ends = [_limit(function * (primitive - shift), p, side) for side in (0, 1)]
        except UnknownOrderError:
            continue
        if ends[0] is not None and ends[1] is not None:
            trace.require(*filter(None, convergence.conditions(p)))
            remainder = p.of(-derivative(function, p.variable) * (primitive - shift))
            yield Reduction([remainder, *left], known=ends[1] - ends[0])


def _limit(expr: Expr, p: Problem, side: int) -> Expr | None:
    """The limit at an end. If it hangs on a condition that convergence implies, that is required."""
    try:
        return limit(expr, p.variable, p.ends[side])
    except UnknownOrderError:
        trace.require(*filter(None, convergence.conditions(p)))
        return limit(expr, p.variable, p.ends[side])
