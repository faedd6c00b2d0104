"""Several variables, one at a time: the order of integration, and shears that simplify it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ZERO, Call, Expr, PoleError, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import indicator, kinks
from bayes_sym.algebra.powers import absolute, value_of
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.branching import Failure, Values, by_cases
from bayes_sym.engine.independence import Group
from bayes_sym.engine.pieces import Piece
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.search import closed, closed_or_open, examined
from bayes_sym.engine.totals import Total, is_open, total
from bayes_sym.engine.trace import NoRuleError, Role, attempt

MOST_ORDERS = 8
MUCH_SHORTER = 4  # times, that a later order's formula must be if it leaves as much open


def roles_of(axes: Sequence[Axis]) -> dict[Symbol, Role]:
    return {axis.variable: Role.DISCRETE if axis.discrete else Role.CONTINUOUS for axis in axes}


def axis_by_axis(whole: Group, signed: bool) -> Expr:
    body, axes, constraints = whole.body, list(whole.axes), list(whole.constraints)
    if len(axes) < 2:
        return _Orders(closed_or_open).total(body, axes, constraints)
    if signed:
        _check_absolute_convergence(body, axes, constraints)
    return _with_shears(body, axes, constraints)


def _with_shears(body: Expr, axes: list[Axis], constraints: list[Condition]) -> Expr:
    """A power of p + q, say, is simplest with p + q itself as a variable, in the place of q."""
    edges = {condition.expr.unit.base for condition in constraints}
    for base, power in body.factors.items():
        line = value_of(base)
        mixed = [axis for axis in axes if axis.variable in base.free]
        if len(mixed) < 2 or polynomial.expandable_power(power) or line.unit.base in edges or isinstance(base, Call):
            continue
        old = mixed[-1]
        if (
            not (found := polynomial.linear(line, old.variable))
            or found[1].integer not in (1, -1)
            or any(a.discrete for a in mixed)
        ):
            continue
        new = Axis(dummy("s", real=True))
        values = {old.variable: (new.variable.expr - found[0]) * found[1]}
        region = [Condition(substitute(c.expr, values), c.signs) for c in constraints]
        with suppress(NoRuleError), attempt():
            with facts.assuming(*region):
                sheared = substitute(body, values)
            trace.note("Substitution", "Substitute", new.variable.expr, line)
            value = _Orders(closed).total(sheared, [new, *(axis for axis in axes if axis is not old)], region)
            if is_open(value):
                raise NoRuleError
            return value
        break
    return _Orders(closed_or_open).total(body, axes, constraints)


def _check_absolute_convergence(body: Expr, axes: list[Axis], constraints: list[Condition]) -> None:
    """An inner integral may vanish by symmetry although the whole does not exist."""
    log = trace.current()
    with facts.assuming(*constraints):
        if facts.has_one_sign(body):
            return
        size = absolute(body)
    lines, provisos = len(log.lines), len(log.provisos)
    try:
        _Orders(examined).total(size, axes, constraints)
    except convergence.DivergentError as error:
        error.signs |= facts.sign(body)
        raise
    del log.lines[lines:], log.provisos[provisos:]


class _Orders:
    """The search for an order of integration that closes the most variables. `last` treats the outermost."""

    def __init__(self, last: Callable[[Problem], Expr]) -> None:
        self.last, self.room = last, MOST_ORDERS

    def total(self, body: Expr, axes: list[Axis], constraints: list[Condition]) -> Expr:
        if body is ZERO or not axes:
            return body * indicator(constraints)
        log, best = trace.current(), None
        start, known = log.mark(), facts.current()
        innermost_first = axes[::-1]
        for axis in sorted(innermost_first, key=lambda axis: _awkwardness(axis, body, constraints)):
            rest = [other for other in axes if other is not axis]
            outer = [c for c in constraints if axis.variable not in c.expr.free]
            try:
                with attempt():
                    inner = self._over(axis, body, constraints, rest)
                    trace.relearn()
                    value = self._outside(inner, rest, outer)
            except NoRuleError:
                continue
            if not (left := _open_axes(value)) or not rest or self.last is examined:
                return value
            if best is None or (left, MUCH_SHORTER * len(value.key)) < (best[0], len(best[1].key)):
                best = left, value, log.requirements[start[0] :], log.provisos[start[1] :], log.lines[start[2] :]
            log.roll_back(start)
            facts.restore(known)
            self.room -= 1
            if self.room < 0:
                break
        if best is None:
            if polynomial.calls_in(body, Failure):
                raise NoRuleError
            constant, moving = body.split(*(axis.variable for axis in axes))
            return constant * total(moving, axes, constraints)
        log.requirements += best[2]
        log.provisos += best[3]
        log.lines += best[4]
        return best[1]

    def _outside(self, inner: Expr, axes: list[Axis], constraints: list[Condition]) -> Expr:
        """A closed form's pole at a term of an outer sum may be removable, so it tells only against this order."""
        try:
            return self.total(inner, axes, constraints)
        except PoleError:
            raise NoRuleError from None
        except convergence.DivergentError as error:
            if error.behaviour is None:
                raise NoRuleError from None
            raise

    def _over(self, axis: Axis, body: Expr, constraints: list[Condition], rest: list[Axis]) -> Expr:
        own = [c for c in constraints if axis.variable in c.expr.free]

        def derive(values: Values) -> Expr:
            pending = [Condition(substitute(c.expr, values), c.signs) for c in own]
            piece = Piece(axis, facts.current(), closed if rest else self.last)
            return piece.total(substitute(body, values), pending)

        with facts.assuming(*(c for c in constraints if c not in own)), trace.playing(roles_of(rest)):
            return by_cases(derive, keep=frozenset([axis.variable]))


def _awkwardness(axis: Axis, body: Expr, constraints: list[Condition]) -> tuple[int, int, int]:
    """Smooth variables with limits of their own go first, and of those the one with the plainest kernel."""
    variable = axis.variable
    tangled = [
        base
        for base in polynomial.bases_in(body)
        if variable in base.free and getattr(base, "head", None) is not sp.gamma
    ]
    shifted = [
        base
        for base in (*body.factors, *(c.base for b in tangled for c in polynomial.children(b)))
        if isinstance(base, Sum)
    ]
    singular = [
        base
        for base in shifted
        if variable in base.free and not polynomial.expandable(base, body.factors.get(base, ZERO))
    ]
    limits = max(2, sum(variable in condition.expr.free for condition in constraints))
    return len(kinks(body, variable)), limits, len(tangled) + len(singular) * (not axis.discrete)


def _open_axes(value: Expr) -> int:
    return max((len(c.head.axes) + _open_axes(c.args[0]) for c in polynomial.calls_in(value, Total)), default=0)
