"""A total that holds the floor of a line, as smooth totals: over its steps, or over each remainder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import Base, Call, Expr, dummy, number
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.piecewise import Choice, floors
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.independence import Group
from bayes_sym.engine.orders import axis_by_axis
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.rulebook import DEAD_ENDS
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import NoRuleError, attempt

MOST_FLOORS = 2
MOST_REMAINDERS = 12


def floors_of(whole: Group) -> list[Call]:
    variables = [axis.variable for axis in whole.axes]
    holders = (whole.body, *(condition.expr for condition in whole.constraints))
    return list(dict.fromkeys(step for holder in holders for step in floors(holder, *variables))) if variables else []


def plainly_without_floors(whole: Group, signed: bool) -> Expr:
    """The closed form. It raises `NoRuleError` if there is none, or only one with a case for each remainder."""
    value = _without_floors(whole, signed, MOST_FLOORS)
    if any(floors(choice.args[0]) for choice in polynomial.calls_in(value, Choice)):
        raise NoRuleError
    return value


def _without_floors(whole: Group, signed: bool, room: int) -> Expr:
    if not (steps := floors_of(whole)):
        with facts.under(facts.current().with_axes(whole.axes)):
            value = axis_by_axis(whole, signed)
        if is_open(value):
            raise NoRuleError
        return value
    ways = (_ways(whole, steps[0], axis) for axis in whole.axes if room and axis.variable in steps[0].free)
    for way in next(ways, ()):
        with suppress(*DEAD_ENDS), attempt():
            return add([_without_floors(group, signed, room - 1) for group in way])
    raise NoRuleError


def _ways(whole: Group, step: Call, axis: Axis) -> Iterator[Iterator[Group]]:
    line = polynomial.linear(step.args[0], axis.variable)
    if line is None:
        return
    if not axis.discrete:
        yield _over_steps(whole, step)
    elif line[1].number is not None:
        period = line[1].number.as_integer_ratio()[1]
        if period == 2 and facts.is_integer(2 * step.args[0]):
            yield _by_parity(whole, step)
        if period <= MOST_REMAINDERS:
            yield _by_remainders(whole, axis, period)


def _over_steps(whole: Group, step: Call) -> Iterator[Group]:
    level = Axis(dummy("j", integer=True), discrete=True)
    trace.note("Sum over the steps", "Sum over the steps", level.variable.expr, step.expr)
    body, axes, constraints = _with(whole, (level, *whole.axes), {step: level.variable.expr})
    rest = step.args[0] - level.variable.expr
    yield Group(body, axes, (*constraints, nonnegative(rest), positive(1 - rest)))


def _by_parity(whole: Group, step: Call) -> Iterator[Group]:
    """(1 ± (-1)^k)/2 picks the even or the odd terms, and leaves the range as it is."""
    count = 2 * step.args[0]
    trace.note("Even and odd terms", "Separate the even terms from the odd with", None, number(-1) ** count)
    for remainder in (0, 1):
        body, axes, constraints = _with(whole, whole.axes, {step: (count - remainder) / 2})
        yield Group(body * (1 + number(-1) ** (count - remainder)) / 2, axes, constraints)


def _by_remainders(whole: Group, axis: Axis, period: int) -> Iterator[Group]:
    quotient = Axis(dummy("j", integer=True), discrete=True)
    axes = tuple(quotient if each is axis else each for each in whole.axes)
    for remainder in range(period):
        value = period * quotient.variable.expr + remainder
        trace.note("Split by remainder", "Take the terms with", axis.variable.expr, value)
        yield _with(whole, axes, {axis.variable: value})


def _with(whole: Group, axes: tuple[Axis, ...], values: Mapping[Base, Expr]) -> Group:
    with facts.under(facts.current().with_axes(axes)):
        constraints = tuple(Condition(substitute(c.expr, values), c.signs) for c in whole.constraints)
        with facts.assuming(*constraints):
            return Group(substitute(whole.body, values), axes, constraints)
