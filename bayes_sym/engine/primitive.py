"""The one primitive: integrate or sum a body over a region, under the current facts."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Sum, Symbol, call_base, dummy, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import indicator, kinks
from bayes_sym.algebra.powers import absolute, value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.algebra.substitution import Rewriter, substitute
from bayes_sym.engine import convergence, rulebook, trace
from bayes_sym.engine.branching import NONEXISTENT, Failure, Values, by_cases
from bayes_sym.engine.gaussians import over_all_space
from bayes_sym.engine.independence import MANY_AXES, Group, grouped, linking_polynomial
from bayes_sym.engine.pieces import Piece
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.simplex import over_simplex
from bayes_sym.engine.totals import Total, is_open, total
from bayes_sym.engine.trace import NoRuleError, Role, UndecidedError, attempt
from bayes_sym.errors import UndefinedError

MOST_ORDERS = 8
SECONDS_TO_WASTE = 1.5  # of processor time, on the searches of one derivation that find nothing
SHORT_SHARE = 0.2  # of that, for a short search, which a full one follows if the formula is wanted
LEAST_SHARE = 0.02  # what each search still gets once the time is spent


class _Evaluator(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.closed: dict[Call, Expr] = {}

    def binder(self, base: Call) -> Expr:
        if base not in self.closed:
            is_total = isinstance(base.head, Total)
            self.closed[base] = (
                trace.once(base, partial(_close_in_any_order, base)) if is_total else base.head.close(base)
            )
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


def evaluate_all(exprs: Iterable[Expr]) -> list[Expr]:
    """Work out expressions in turn, and what they share only once."""
    return list(map(_Evaluator(), exprs))


def _roles(axes: Sequence[Axis]) -> dict[Symbol, Role]:
    return {axis.variable: Role.DISCRETE if axis.discrete else Role.CONTINUOUS for axis in axes}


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
    guards = {call: call.args[0] for call in calls if _is_guard(call.head) and len(call.args) == 1}
    heads = {call: getattr(inner.base, "head", None) for call, inner in guards.items()}
    bare = [call for call, head in heads.items() if isinstance(head, Total) and not head.signed]
    return product([body.without(*bare), *(guards[call] for call in bare)]) if bare else body


def _is_guard(head: object) -> bool:
    """Whether it is a `Meaning` that only puts a divergence in words. That module imports this one."""
    return getattr(getattr(head, "kind", None), "name", "") == "FINITE"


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
                with facts.assuming(*constraints), trace.playing(_roles(axes)):
                    body = by_cases(lambda values, inner=body: evaluate(substitute(inner, values)))  # type: ignore[misc]
                trace.relearn()
            whole = Group(body, tuple(axes), tuple(constraints))
            if len(axes) >= MANY_AXES and log.effort > 0:
                with suppress(NoRuleError, *NONEXISTENT), attempt():  # a failure is put in words by the whole
                    return _in_bulk(whole, call.head.signed)
            return _axis_by_axis(whole, call.head.signed)
    finally:
        log.roles = outer_roles


def _in_bulk(whole: Group, signed: bool) -> Expr:
    """A total over many axes, as a product over groups of them: term by term, if only a polynomial links those."""
    link = linking_polynomial(whole)
    if len(grouped(whole._replace(body=whole.body / link))[1]) == 1:
        return _many_at_once(whole, signed)
    if polynomial.is_long_expansion(link):
        raise NoRuleError
    values = []
    for key, coefficient in polynomial.expand_in(link, *(axis.variable for axis in whole.axes)).items():
        fixed, groups = grouped(whole._replace(body=whole.body / link * key))
        with facts.assuming(*fixed.constraints):
            factors = [trace.once((group, signed), partial(_one_group, group, signed)) for group in groups]
        values.append(cancel_gammas(product([coefficient, fixed.body, indicator(fixed.constraints), *factors])))
        if polynomial.calls_in(values[-1], Failure) or (link is not ONE and is_open(values[-1])):
            raise NoRuleError
    return add(values)


def _one_group(group: Group, signed: bool) -> Expr:
    with facts.assuming():  # what one group learns is no concern of the next
        if len(group.axes) >= MANY_AXES:
            with suppress(NoRuleError), attempt():
                return _many_at_once(group, signed)
        return _axis_by_axis(group, signed)


def _many_at_once(whole: Group, signed: bool) -> Expr:
    """The axes that range over the whole line, or the innermost ones that fill a simplex; and then any others."""
    blocks = grouped(whole._replace(body=ONE))[1]
    free = tuple(axis for block in blocks for axis in block.axes if not block.constraints and not axis.discrete)
    if len(free) >= MANY_AXES:
        inner, close = Group(ONE, free, ()), over_all_space
    else:
        inner, close = next(block for block in blocks if whole.axes[-1] in block.axes), over_simplex
    axes = tuple(axis for axis in whole.axes if axis not in inner.axes)
    if len(inner.axes) < MANY_AXES or (axes and signed):
        raise NoRuleError
    outer = tuple(condition for condition in whole.constraints if condition not in inner.constraints)
    with facts.assuming(*outer), trace.playing(_roles(axes)):
        value = by_cases(lambda _: close(inner._replace(body=whole.body)))
    trace.relearn()
    return _one_group(Group(value, axes, outer), signed)


def _axis_by_axis(whole: Group, signed: bool) -> Expr:
    body, axes, constraints = whole.body, list(whole.axes), list(whole.constraints)
    if len(axes) < 2:
        return _Orders(_closed_or_open).total(body, axes, constraints)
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
            value = _Orders(_closed).total(sheared, [new, *(axis for axis in axes if axis is not old)], region)
            if is_open(value):
                raise NoRuleError
            return value
        break
    return _Orders(_closed_or_open).total(body, axes, constraints)


def _check_absolute_convergence(body: Expr, axes: list[Axis], constraints: list[Condition]) -> None:
    """An inner integral may vanish by symmetry although the whole does not exist."""
    log = trace.current()
    with facts.assuming(*constraints):
        if facts.has_one_sign(body):
            return
        size = absolute(body)
    lines, provisos = len(log.lines), len(log.provisos)
    try:
        _Orders(_examined).total(size, axes, constraints)
    except convergence.DivergentError as error:
        error.signs |= facts.sign(body)
        raise
    del log.lines[lines:], log.provisos[provisos:]


def _closed(problem: Problem) -> Expr:
    log = trace.current()
    log.patience, start, known = log.effort, len(log.requirements), facts.current()
    lines, began = len(log.lines), time.thread_time()
    log.tried.clear()
    # A body that has defeated the moves once gets only the identities on its other pieces and in other cases.
    ends = (end if end in (None, ZERO, ONE) else ... for end in (problem.lo, problem.hi))
    kind = (problem.body.split(problem.variable)[1], problem.variable, *ends)
    seconds = SECONDS_TO_WASTE * (1 if log.effort > 1 else SHORT_SHARE)
    log.deadline = 0 if kind in log.hopeless else began + max(seconds - log.wasted, SECONDS_TO_WASTE * LEAST_SHARE)
    try:
        value = rulebook.close(problem)
    except UndecidedError:
        log.wasted += time.thread_time() - began if log.patience < log.effort else 0
        raise
    except NoRuleError:
        if log.patience < log.effort and not log.roles:
            log.hopeless.add(kind)
        log.gave_up |= log.patience < 0 or 0 < log.deadline < time.thread_time()
        log.wasted += time.thread_time() - began
        convergence.conditions(problem)
        for bit in filter(facts.is_bit, problem.body.split(problem.variable)[1].free - {problem.variable}):
            trace.holds(facts.positive(bit.expr))  # each of its two values may close
        raise
    with facts.under(known):
        if len(log.lines) > lines + 1:
            convergence.widen(problem, start)
        if needless := _needless(problem, log.requirements[start:]):
            raise UndecidedError(needless)
    return value


def _needless(problem: Problem, needs: list[Condition]) -> Condition | None:
    """A rule's requirement that shuts out a whole regime in which the problem exists. That gets a case of its own."""
    needs = [need for need in needs if need.signs != NONZERO and not kinks(need.expr)]
    exact = convergence.conditions(problem) if needs else [None]
    if any(condition is None or kinks(condition.expr) for condition in exact):
        return None
    with suppress(NoRuleError, UndecidedError, UndefinedError), trace.tracing(trace.Trace()), facts.assuming():
        _require_real(problem)
        facts.learn(*filter(None, exact))
        for need in needs:
            beyond = ~Condition(need.expr, need.signs | NIL)
            if facts.decide(beyond) is None and any(sampling.points((), facts.current().given(beyond), 1, tries=3)):
                return need
    return None


def _require_real(problem: Problem) -> None:
    for condition in positive_parts(problem.body, problem.variable):
        if polynomial.linear(condition.expr, problem.variable):
            try:
                problem.require_throughout(condition.expr, strict=False)
            except NoRuleError:
                raise UndefinedError(
                    "a root or a logarithm is taken of a negative number in part of the range"
                ) from None


def _examined(problem: Problem) -> Expr:
    """The problem itself, under the conditions for it to converge."""
    _require_real(problem)
    trace.require(*filter(None, convergence.conditions(problem)))
    constant, moving = problem.body.split(problem.variable)
    return constant * problem.of(moving).expr


def _closed_or_open(problem: Problem) -> Expr:
    try:
        with attempt():
            return _closed(problem)
    except NoRuleError:
        return _examined(problem)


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
            if not (left := _open_axes(value)) or not rest or self.last is _examined:
                return value
            if best is None or left < best[0]:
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
            piece = Piece(axis, facts.current(), _closed if rest else self.last)
            return piece.total(substitute(body, values), pending)

        with facts.assuming(*(c for c in constraints if c not in own)), trace.playing(_roles(rest)):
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
