"""A risk at the ends of a parameter's range, where the model is a single point and a loss in steps may jump."""

from __future__ import annotations

from contextlib import suppress

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import Choice, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import closure


def with_jumps_at_ends(risk: Result, model: Law, loss: Expr, assumed: Facts) -> Result:
    """The risk, with a case for each end at which its formula misses the value. What is `assumed` may bar an end."""
    if any(not axis.discrete for part in model.parts for axis in part.axes):
        return risk
    tested = {symbol for choice in polynomial.calls_in(loss, Choice) for symbol in choice.args[0].free}
    with facts.under(assumed):
        bounds = [c for c in model.stated.conditions if len(c.expr.free) == 1 and c.expr.free <= tested]
        bounds = [c for c in bounds if closure(c) != c and not facts.decide(c) and not risk.given.is_integer(c.expr)]
    jumps = {bound: value for bound in bounds if (value := _missed_value(risk, bound)) is not None}
    if not jumps:
        return risk
    moved = {symbol for bound in jumps for symbol in bound.expr.free}
    kept = (closure(c) if c in jumps else c for c in risk.given.conditions if not c.expr.free.isdisjoint(moved))
    [definition], given = risk.definitions, risk.given.without(*moved).given(*kept)
    with facts.under(given):
        for bound, value in jumps.items():
            definition = when(bound, definition, value)
    return Result([definition], given, risk.label, risk.preface, observed=risk.observed).derived()


def _missed_value(risk: Result, bound: Condition) -> Expr | None:
    """The risk on the edge of a bound, if the formula for the inside gives another value there."""
    [formula] = risk.outcome.values
    if is_open(formula) or formula is INFINITY or (root := linear_solution(bound.expr)) is None:
        return None
    with suppress(BayesSymError, PoleError, NotRealError):
        there = risk.afresh(end := dict[Symbol, Expr]([root]))
        with facts.under(there.given):
            return None if substitute(formula, end) is (value := there.as_definition()) else value
    return None
