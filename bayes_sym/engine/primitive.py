"""The one primitive: integrate or sum a body over a region, under the current facts."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, call_base, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.substitution import Rewriter, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import NONEXISTENT, by_cases
from bayes_sym.engine.bulk import in_bulk
from bayes_sym.engine.independence import MANY_AXES, Group
from bayes_sym.engine.orders import axis_by_axis, roles_of
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.staircases import floors_of, plainly_without_floors
from bayes_sym.engine.totals import Total, is_open, total
from bayes_sym.engine.trace import NoRuleError, attempt


class _Evaluator(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.closed: dict[Call, Expr] = {}

    def binder(self, base: Call) -> Expr:
        if base not in self.closed:
            is_total = isinstance(base.head, Total)
            self.closed[base] = trace.once(base, partial(_unless_empty, base)) if is_total else base.head.close(base)
            trace.relearn()
        return self.closed[base]

    def choice(self, condition: Condition, then: Expr, otherwise: Expr) -> Expr:
        """An integral in one branch must not put its conditions on the other."""
        if is_open(then) or is_open(otherwise):
            return self(then if trace.holds(condition) else otherwise)
        return super().choice(condition, then, otherwise)


def evaluate(expr: Expr) -> Expr:
    """Work out every integral, sum and search in the expression, as far as the rules reach."""
    return _Evaluator()(expr)


def evaluator() -> Callable[[Expr], Expr]:
    """A function that works out expressions in turn, and what they share only once."""
    return _Evaluator()


def _flattened(call: Call) -> tuple[Expr, list[Axis], list[Condition]]:
    """Take in the totals that are factors of the body, so that any order of integration is open to us."""
    body, axes, constraints = call.args[0], list(call.head.axes), call.head.constraints(call)
    for inner, power in body.factors.items():
        if isinstance(inner, Call) and isinstance(inner.head, Total) and power is ONE:
            rest = body.without(inner)
            taken = rest.free.union(call.free, (axis.variable for axis in axes))
            more, more_axes, more_constraints = _flattened(inner)
            fresh = {axis.variable: axis.variable.renamed() for axis in more_axes if axis.variable in taken}
            names = {old: new.expr for old, new in fresh.items()}
            axes += [Axis(fresh.get(axis.variable, axis.variable), axis.discrete) for axis in more_axes]
            with facts.under(facts.current().with_axes(axes)):
                body = rest * substitute(more, names)
                constraints += [Condition(substitute(c.expr, names), c.signs) for c in more_constraints]
    return body, axes, constraints


def _unless_empty(call: Call) -> Expr:
    """A constraint without the variables is taken to hold. It gets cases if the total then fails, or needs more."""
    decided = {c: facts.decide(c) for c in call.head.constraints(call) if c.expr.free.isdisjoint(call.head.bound)}
    if False in decided.values():
        return ZERO
    if not (fixed := [c for c, holds in decided.items() if holds is None]):
        return _close_in_any_order(call)
    log = trace.current()
    start = len(log.requirements)
    try:
        value = _close_in_any_order(call)
    except NONEXISTENT:
        if all(map(trace.holds, fixed)):
            raise
        return ZERO
    return value if len(log.requirements) == start or all(map(trace.holds, fixed)) else ZERO


def _close_in_any_order(call: Call) -> Expr:
    """A marginal density is worked out first. If the whole then stays open, its variables join those of the total."""
    start, known = trace.current().mark(), facts.current()
    value, bare = _close_total(call), unguarded(call.args[0])
    if bare is call.args[0] or not is_open(value):
        return value
    trace.current().roll_back(start)
    facts.restore(known)
    inner = (b for b, k in bare.factors.items() if k is ONE and isinstance(b, Call) and isinstance(b.head, Total))
    implied = {c for each in inner for c in project(each.head.axes, each.head.constraints(each))[1]}  # often floors
    kept = [condition for condition in call.head.constraints(call) if condition not in implied]
    head = replace(call.head, masks=tuple(condition.signs for condition in kept))
    return _close_total(call_base(head, (bare, *(condition.expr for condition in kept))))


def unguarded(body: Expr) -> Expr:
    """The body with each factor that is a marginal density as a bare total, so that it may be integrated first."""
    calls = (base for base, power in body.factors.items() if isinstance(base, Call) and power is ONE)
    guards = {call: call.args[0] for call in calls if getattr(call.head, "only_guards", False) and len(call.args) == 1}
    heads = {call: getattr(inner.base, "head", None) for call, inner in guards.items()}
    bare = [call for call, head in heads.items() if isinstance(head, Total) and not head.signed]
    return product([body.without(*bare), *(guards[call] for call in bare)]) if bare else body


def _close_total(call: Call) -> Expr:
    body, axes, constraints = _flattened(call)
    variables = [axis.variable for axis in axes]
    log = trace.current()
    outer_roles = log.roles
    known = facts.current().without(*variables).with_axes(axes)
    log.roles = {symbol: role for symbol, role in outer_roles.items() if symbol not in variables}
    try:
        with facts.under(known):
            if is_open(body):
                with facts.assuming(*constraints), trace.playing(roles_of(axes)):
                    body = by_cases(lambda values, inner=body: evaluate(substitute(inner, values)))  # type: ignore[misc]
                trace.relearn()
                if _is_reduced(body, call.args[0]):  # the integral over a sample's statistic joins the others
                    body, axes, constraints = _flattened(cast(Call, total(body, axes, constraints).base))
                    facts.restore(facts.current().with_axes(axes))
            whole = Group(body, tuple(axes), tuple(constraints))
            if len(axes) >= MANY_AXES and log.effort > 0:
                with suppress(NoRuleError, *NONEXISTENT), attempt():  # a failure is put in words by the whole
                    return in_bulk(whole, call.head.signed)
            return _with_floors(whole, call.head.signed) if floors_of(whole) else axis_by_axis(whole, call.head.signed)
    finally:
        log.roles = outer_roles


def _is_reduced(body: Expr, before: Expr) -> bool:
    """Whether a factor that was an integral of another kind is now a plain one, which is still open."""

    def heads(expr: Expr) -> list[Any]:
        return [base.head for base, k in expr.factors.items() if isinstance(base, Call) and base.binds and k is ONE]

    was_whole = any(hasattr(head, "vectors") for head in heads(before))
    return was_whole and any(isinstance(head, Total) for head in heads(body))


def _with_floors(whole: Group, signed: bool) -> Expr:
    """A few steps are taken as they stand. Otherwise the total may close once its floors are gone."""
    value = axis_by_axis(whole, signed)
    with suppress(NoRuleError, *NONEXISTENT), attempt():
        return plainly_without_floors(whole, signed) if is_open(value) else value
    return value
