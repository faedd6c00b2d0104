"""One smooth problem: the search for its closed form within a limit on work, or else its conditions."""

from __future__ import annotations

import time
from contextlib import suppress

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.engine import convergence, rulebook, trace
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.trace import NoRuleError, UndecidedError, attempt
from bayes_sym.errors import UndefinedError

SECONDS_TO_WASTE = 1.5  # of processor time, on the searches of one derivation that find nothing
SHORT_SHARE = 0.2  # of that, for a short search, which a full one follows if the formula is wanted
LEAST_SHARE = 0.02  # what each search still gets once the time is spent


def closed(problem: Problem) -> Expr:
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


def examined(problem: Problem) -> Expr:
    """The problem itself, under the conditions for it to converge."""
    _require_real(problem)
    trace.require(*filter(None, convergence.conditions(problem)))
    constant, moving = problem.body.split(problem.variable)
    return constant * problem.of(moving).expr


def closed_or_open(problem: Problem) -> Expr:
    try:
        with attempt():
            return closed(problem)
    except NoRuleError:
        return examined(problem)
