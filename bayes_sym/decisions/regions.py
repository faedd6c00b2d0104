"""A set of numbers that is given by conditions, as a list of intervals. It runs inside a derivation."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.engine.pieces import Piece
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.trace import NoRuleError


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
