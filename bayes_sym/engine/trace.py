"""What a derivation collects as it runs: the conditions that it needs, and its steps.

Rules are straight-line code. `require` records a condition and goes on as if it held; `holds` raises
`UndecidedError`, and the primitive then derives each side of the condition on its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ZERO, Base, E, Expr, Sum, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import first_test
from bayes_sym.algebra.reasoner import Prover
from bayes_sym.algebra.signs import NIL, NONNEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import moving_symbols
from bayes_sym.algebra.substitution import substitute


class NoRuleError(Exception):
    """No closed form was found this way. It says nothing of whether the quantity exists."""


class UndecidedError(Exception):
    """The answer depends on a condition that the facts do not decide."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition


class Role(Enum):
    """What a symbol is to the conditions that mention it."""

    CONTINUOUS = auto()  # integrated further out, so single points of it do not count
    DISCRETE = auto()  # summed further out
    INFINITESIMAL = auto()  # will be set to 0 after differentiating
    REGULATOR = auto()  # as large as need be, and will be continued to 0


class Line(NamedTuple):
    """A step as it is recorded: `left relation right`, for a reason. The sides may be anything with `.expr`."""

    name: str
    reason: str
    left: Any
    right: Any
    known: facts.Facts
    conditions: tuple[Condition, ...] = ()
    relation: str = "="
    depth: int = 0


@dataclass
class Trace:
    requirements: list[Condition] = field(default_factory=list)
    provisos: list[Expr] = field(default_factory=list)  # what a formula took to be nonzero; the quantity may not care
    lines: list[Line] = field(default_factory=list)
    roles: dict[Symbol, Role] = field(default_factory=dict)
    depth: int = 0
    patience: int = 0  # how many more dead ends the search for one integral may meet
    tried: set[Hashable] = field(default_factory=set)  # the substituted problems that it is in, or has failed on
    hopeless: set[Hashable] = field(default_factory=set)  # the kinds of problem on which a whole search has failed
    changes: list[bool] = field(default_factory=list)  # at each depth, whether the move changed the variable
    deadline: float = 0  # the thread's processor time at which that search gives up
    gave_up: bool = False
    wasted: float = 0  # the processor time that searches have spent in vain
    effort: int = 0  # how many it may meet in all; below 0, no rule is tried
    premises: set[Expr] = field(default_factory=set)  # masses and means that had to be finite, and may have cancelled
    masses: dict[Expr, None] = field(default_factory=dict)  # those that were taken to be positive, in order
    done: dict[Hashable, tuple[Expr, facts.Facts, Trace]] = field(default_factory=dict)  # for `once`

    def mark(self) -> tuple[int, int, int]:
        return len(self.requirements), len(self.provisos), len(self.lines)

    def roll_back(self, mark: tuple[int, int, int]) -> None:
        del self.requirements[mark[0] :], self.provisos[mark[1] :], self.lines[mark[2] :]

    def roles_in(self, expr: Expr) -> set[Role]:
        return {self.roles[symbol] for symbol in expr.free if symbol in self.roles}


_current: ContextVar[Trace] = ContextVar("trace")
current = _current.get


@contextmanager
def tracing(trace: Trace) -> Iterator[Trace]:
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)


class attempt:
    """A block that leaves no conditions, facts or steps behind if it raises."""

    def __enter__(self) -> None:
        self.trace, self.known = current(), facts.current()
        self.mark, self.depth = self.trace.mark(), self.trace.depth

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            self.trace.roll_back(self.mark)
            self.trace.depth = self.depth
            facts.restore(self.known)


@contextmanager
def playing(roles: dict[Symbol, Role]) -> Iterator[None]:
    trace = current()
    before = trace.roles
    trace.roles = before | roles
    try:
        yield
    finally:
        trace.roles = before


def once(question: Hashable, work: Callable[[], Expr]) -> Expr:
    """The answer to a question. Asked again under the same facts, it brings its conditions and steps at no cost."""
    trace = current()
    key = (question, facts.current(), trace.depth, frozenset(trace.roles.items()))
    if key in trace.done:
        value, known, left = trace.done[key]
        facts.restore(known)
        trace.requirements += left.requirements
        trace.provisos += left.provisos
        trace.lines += left.lines
        return value
    start, value = trace.mark(), work()
    left = Trace(trace.requirements[start[0] :], trace.provisos[start[1] :], trace.lines[start[2] :])
    trace.done[key] = value, facts.current(), left
    return value


def _at_zero(condition: Condition) -> Condition:
    roles = current().roles
    tiny = {symbol: ZERO for symbol in condition.expr.free if roles.get(symbol) is Role.INFINITESIMAL}
    return Condition(substitute(condition.expr, tiny), condition.signs) if tiny else condition


def holds(condition: Condition) -> bool:
    condition = _at_zero(condition)
    if (known := facts.decide(condition)) is not None:
        return known
    if _fails_only_at_points(condition) or _fails_only_at_points(~condition):
        return _fails_only_at_points(condition)
    if Role.REGULATOR in current().roles_in(condition.expr):
        raise NoRuleError
    for side in (condition, ~condition):
        if _fails_only_for_degenerate_data(side):
            require(side)
            return side is condition
    raise UndecidedError(first_test(condition, choices_only=True))


def _fails_only_at_points(condition: Condition) -> bool:
    """Whether the condition holds for almost all values of a variable that is integrated further out."""
    if Role.CONTINUOUS not in current().roles_in(condition.expr):
        return False
    if facts.sign(condition.expr) & NONZERO & ~condition.signs:
        return False
    vanishing = (base.expr for base, power in condition.expr.factors.items() if power.coefficient > 0)
    return all(_moves_throughout(each) or facts.decide(facts.nonzero(each)) for each in vanishing)


def _moves_throughout(expr: Expr) -> bool:
    """Whether it moves with an outer continuous variable, for generic values of the other symbols."""
    return any(current().roles.get(symbol) is Role.CONTINUOUS for symbol in moving_symbols(expr))


def _fails_only_for_degenerate_data(condition: Condition) -> bool:
    """A sum of squares of real data is zero only at exceptional points, which get no case of their own."""
    expr = condition.expr
    if not any(isinstance(symbol, Compound) for symbol in expr.free) or current().roles_in(expr):
        return False
    return not facts.is_integer(expr) and facts.sign(expr) & ~condition.signs == NIL


def _at_worst(condition: Condition) -> Condition | None:
    """What makes an inequality hold for all values of an outer variable: that it holds at the end of its range."""
    roles = current().roles
    outer = [symbol for symbol in condition.expr.free if symbol in roles]
    line = polynomial.linear(condition.expr, outer[0]) if len(outer) == 1 else None
    if line is None or line[1].number is None or condition.signs not in (POSITIVE, NONNEGATIVE):
        return None
    ends = Prover(facts.current()).bounds(outer[0], line[1].number < 0, outer[0])
    if len(ends) != 1 or not ends[0].value.free.isdisjoint(roles) or roles[outer[0]] is Role.REGULATOR:
        return None
    return Condition(line[0] + line[1] * ends[0].value, NONNEGATIVE if ends[0].strict else condition.signs)


def require(*conditions: Condition) -> None:
    """Go on as if the conditions held, and make them conditions of the result."""
    trace = current()
    for given in conditions:
        condition = _at_zero(given)
        known = facts.decide(condition)
        if known and condition is given:
            continue
        roles = trace.roles_in(condition.expr)
        if known is None and roles and (everywhere := _at_worst(condition)) and facts.decide(everywhere) is None:
            require(everywhere)
            facts.learn(condition, given)
            continue
        if known is False or (known is None and roles and Role.REGULATOR not in roles and not holds(condition)):
            raise NoRuleError
        if known is None and not roles:
            trace.requirements.append(condition)
        facts.learn(condition, given)


def _with_same_zeros(base: Base) -> Expr:
    """exp(u) - exp(v) vanishes where u - v does."""
    if isinstance(base, Sum) and len(base.terms) == 2 and (ratio := -base.terms[0] / base.terms[1]).base is None:
        if ratio.coefficient == 1 and ratio.factors.keys() == {E}:
            return polynomial.fraction(ratio.factors[E])[0].unit
    return base.expr


def generic(value: Expr) -> Expr:
    """The value, which a formula is about to divide by; where it is zero, the quantity is derived afresh."""
    trace = current()
    for base, exponent in value.factors.items():
        condition = _at_zero(facts.nonzero(_with_same_zeros(base)))
        if exponent.coefficient < 0 or not base.free or facts.decide(condition):
            continue
        roles = trace.roles_in(condition.expr)
        has_mass = bool(roles) and Role.REGULATOR not in roles and not _moves_throughout(condition.expr)
        if condition.expr is ZERO or (has_mass and not holds(condition)):
            raise NoRuleError
        if not roles:
            trace.provisos.append(condition.expr)
        facts.learn(condition, facts.nonzero(base.expr))
    if facts.decide(facts.zero(value)):
        raise NoRuleError
    return value


def relearn() -> None:
    """Let the requirements so far hold here too: they were learnt in a block that has ended."""
    facts.learn(*current().requirements)


def note(name: str, reason: str, left: Any, right: Any, relation: str = "=") -> None:
    trace = current()
    trace.lines.append(Line(name, reason, left, right, facts.current(), (), relation, trace.depth))
