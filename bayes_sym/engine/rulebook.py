"""What a rule is, and the search that applies the rules to one smooth problem."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple, TypeVar

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import UnknownOrderError
from bayes_sym.algebra.calculus import NoDerivativeError
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Sum, Symbol, dummy
from bayes_sym.algebra.piecewise import floors
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sealed import Sealed
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import Line, NoRuleError, Role, attempt

DEEPEST = 9
MOST_CHANGES = 3  # of variable, one inside another
MOST_UNLIKE_SUMS = 6
MOST_SUMMED_DEGREE = 24  # of a summand with more unlike factors than that
_ANY_VARIABLE = dummy("u", real=True)
DEAD_ENDS = (
    NoRuleError,
    convergence.DivergentError,
    PoleError,
    NotRealError,
    UnknownOrderError,
    NoDerivativeError,
    UnsolvedError,
)


class Stage(IntEnum):
    """When a rule is tried. Any order gives a right answer; this one gives the plainest."""

    COMPLETE = auto()
    ELEMENTARY = auto()
    EXPAND = auto()
    SPECIAL = auto()
    LINEARITY = auto()
    DIFFERENTIATE = auto()
    SUBSTITUTE = auto()
    PARTS = auto()
    LAST = auto()


class Reduction(NamedTuple):
    """A problem as `known` plus the sum of `pieces`, to which `finish` is then applied if there is one."""

    pieces: Sequence[Problem]
    known: Expr = ZERO
    finish: Callable[[Expr], Expr] | None = None
    change: tuple[Expr, Expr] | None = None  # a new variable and what it stands for
    roles: dict[Symbol, Role] | None = None  # of the parameters that the move put in

    @property
    def expr(self) -> Expr:
        return add([self.known, *(piece.expr for piece in self.pieces)])


Identity = Callable[[Problem], Expr | None]
Move = Callable[[Problem], Iterable[Reduction]]
_Matcher = TypeVar("_Matcher", Identity, Move)


@dataclass(frozen=True)
class Rule:
    """`example` is a body in t or k with its limits; the docstring of `apply` states the identity."""

    name: str
    stage: Stage
    discrete: bool
    example: tuple[str, str, str]
    apply: Identity | Move


RULES: dict[bool, list[Rule]] = {False: [], True: []}


def rule(
    name: str, stage: Stage, example: tuple[str, str, str], discrete: bool = False
) -> Callable[[_Matcher], _Matcher]:
    """Register an identity, which returns a value or None, or a move, which yields reductions."""

    def register(apply: _Matcher) -> _Matcher:
        RULES[discrete].append(Rule(name, stage, discrete, example, apply))
        RULES[discrete].sort(key=lambda r: (r.stage, r.apply.__module__))
        return apply

    return register


def close(problem: Problem) -> Expr:
    """The closed form. It raises `NoRuleError` if there is none, and records what it requires."""
    log = trace.current()
    if problem.body is ZERO:
        return ZERO
    if log.patience < 0 or log.depth > DEEPEST:
        raise NoRuleError
    constant, moving = cancel_gammas(problem.body).split(problem.variable)
    problem, examined = problem.of(moving), False
    if not log.depth and not problem.discrete and _is_unwieldy(problem):
        raise NoRuleError
    if not problem.discrete and floors(moving, problem.variable):
        raise NoRuleError  # the rules are for smooth bodies
    is_opaque = _is_sealed(problem) or (problem.discrete and not log.depth and _has_long_terms(problem))
    with facts.assuming(*problem.axis.within(problem.lo, problem.hi)):
        for candidate in RULES[problem.discrete]:
            if is_opaque and Stage.COMPLETE < candidate.stage < Stage.LAST:
                continue  # a finite sum may still be written out
            if candidate.stage > Stage.SPECIAL and (log.patience < 0 or time.thread_time() > log.deadline):
                raise NoRuleError
            if candidate.stage >= Stage.SUBSTITUTE and log.depth and not examined:
                examined = _converges_somewhere(problem, constant)
            try:
                with attempt():
                    value = _apply(candidate, problem)
            except DEAD_ENDS:
                value = None
                if not examined:
                    examined = _converges_somewhere(problem, constant)
            if value is not None:
                break
        else:
            log.patience -= 1
            raise NoRuleError
    trace.relearn()
    return cancel_gammas(constant * value)


def _is_unwieldy(problem: Problem) -> bool:
    """Whether high powers meet others that move with another symbol, as such or in an incomplete Beta function;
    or many sums with unlike coefficients are multiplied, as in the likelihood of a mixture.

    A closed form would have hundreds of terms that cancel. The integral is easier both to read and to evaluate.
    """

    def is_high(order: Expr) -> bool:
        return not -polynomial.LARGEST_EXPANSION <= (order.number or 0) <= polynomial.LARGEST_EXPANSION

    sums = {b: power for b, power in problem.body.factors.items() if b.delicate and polynomial.expandable(b, power)}
    if len(sums) > MOST_UNLIKE_SUMS or _is_sealed(problem):
        return True
    calls = polynomial.calls_in(problem.body, sp.betainc)
    moving = any(len(c.free) > 1 and problem.variable in c.free and any(map(is_high, c.args[:2])) for c in calls)
    powers = [power for power in problem.body.factors.values() if (power.number or 0) > 2]
    high = sum(map(is_high, powers))
    return (moving and high > 0) or (len(problem.body.free) > 1 and high > 1 and len(powers) > 3)


def _has_long_terms(problem: Problem) -> bool:
    """Whether a summand has many unlike factors and a high degree, as an unknown number of trials gives."""
    degrees = [abs(power.integer or 0) for base, power in problem.body.factors.items() if isinstance(base, Sum)]
    return len(degrees) > MOST_UNLIKE_SUMS and sum(degrees) > MOST_SUMMED_DEGREE


def _is_sealed(problem: Problem) -> bool:
    return any(problem.variable in call.free for call in polynomial.calls_in(problem.body, Sealed))


def _converges_somewhere(problem: Problem, constant: Expr) -> bool:
    """Once a rule has failed, or before a long search on a part, see whether it diverges: then none can succeed."""
    try:
        convergence.conditions(problem.of(problem.body * constant))
    except convergence.DivergentError:
        if trace.current().depth:
            raise NoRuleError from None
        raise
    return True


def _apply(candidate: Rule, problem: Problem) -> Expr | None:
    log, known = trace.current(), facts.current()
    start = len(log.requirements)
    found = candidate.apply(problem)
    if found is None:
        return None
    if isinstance(found, Expr):
        needs = tuple(log.requirements[start:])
        log.lines.append(Line(candidate.name, "", problem, found, known, needs, depth=log.depth))
        return found
    for reduction in found:
        try:
            with attempt():
                return _reduce(candidate, problem, reduction)
        except DEAD_ENDS:
            continue
    return None


def _shape(problem: Problem) -> Hashable:
    """What a problem is, whatever its variable is called and whatever constant multiplies it."""
    with facts.assuming(*Axis(_ANY_VARIABLE).within(problem.lo, problem.hi)):
        body = substitute(problem.body, {problem.variable: _ANY_VARIABLE.expr})
    return body.split(_ANY_VARIABLE)[1], problem.lo, problem.hi


def _reduce(candidate: Rule, problem: Problem, reduction: Reduction) -> Expr:
    log, known = trace.current(), facts.current()
    if reduction.change:
        # Substitutions can undo each other, and different ones can meet in the same problem.
        if (shape := _shape(reduction.pieces[0])) in log.tried or sum(log.changes[: log.depth]) >= MOST_CHANGES:
            raise NoRuleError
        log.tried.add(shape)
        trace.note(candidate.name, "Substitute", *reduction.change)
    if reduction.finish is None:
        trace.note(candidate.name, "", problem, reduction)
    log.changes[log.depth :] = [reduction.change is not None]
    log.depth += 1
    with trace.playing(reduction.roles or {}):
        value = add([reduction.known, *map(close, reduction.pieces)])
    log.depth -= 1
    if reduction.change:
        log.tried.remove(shape)
    if reduction.finish is not None:
        facts.restore(known)
        trace.relearn()
        value = reduction.finish(value)
    if reduction.finish is not None or len(reduction.pieces) > 1:
        reason = "" if reduction.finish else "Collect the terms"
        log.lines.append(Line(candidate.name, reason, problem, value, known, depth=log.depth))
    return value
