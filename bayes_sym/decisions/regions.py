"""A set of numbers that is given by conditions, as a list of intervals. It runs inside a derivation."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.pieces import Piece
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.trace import NoRuleError, holds
from bayes_sym.results.setting import at


def smooth_ranges(body: Expr, axis: Axis, conditions: Sequence[Condition]) -> list[tuple[Expr, Limits]]:
    """The ranges on which the conditions hold and the body is smooth and not zero, each with the body's form there."""
    found = []

    def keep(problem: Problem) -> Expr:
        found.append((problem.body, Limits(axis, problem.lo, problem.hi)))
        return ZERO

    try:
        with facts.under(facts.current().without(axis.variable).with_axes([axis])):
            Piece(axis, facts.current(), keep).total(body, conditions)
    except NoRuleError:
        raise UnsolvedError from None
    return found


def edge_points(variable: Symbol, conditions: Sequence[Condition]) -> dict[Expr, bool]:
    """The points at which a test in the conditions changes, each with whether the conditions hold there."""
    inner = (test for condition in conditions for kink in kinks(condition.expr, variable) for test in tests(kink))
    with facts.under(facts.current().without(variable)):
        roots = [root for test in (*conditions, *inner) for form in _forms(test.expr) for root in solve(form, variable)]
        points = dict.fromkeys(value for value, needs in roots if all(map(holds, needs)))
        return {point: all(holds(at(condition, {variable: point})) for condition in conditions) for point in points}


def _forms(expr: Expr) -> list[Expr]:
    """What an expression is on each side of its kinks."""
    for test in [test for kink in kinks(expr) for test in tests(kink) if facts.decide(test) is None][:1]:
        found = []
        for side in (test, ~test):
            with facts.assuming(side):
                found += _forms(refine(expr)) if facts.decide(test) is not None else []
        return found
    return [expr]
