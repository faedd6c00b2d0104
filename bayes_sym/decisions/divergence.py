"""Where the expected loss diverges, single decisions may still make the loss vanish fast enough there."""

from __future__ import annotations

from contextlib import suppress

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import UnknownOrderError, leading
from bayes_sym.algebra.expr import Expr, PoleError
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import Solution, UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.candidates import least
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.meaning import describe
from bayes_sym.errors import UndefinedError
from bayes_sym.results.setting import at

MOST_SPLITS = 4


def among_finite(objective: Objective, error: DivergentError) -> Expr:
    """The best of the decisions that have a finite expected loss."""
    d, variables, finite = objective.d, objective.law.variables, []
    if len(objective.decisions) == 1 and error.variable in variables:
        with objective.on_support():
            roots = _without_leading_term(objective, error, MOST_SPLITS)
        for value in dict.fromkeys(value for value, needs in roots if not needs and value.free.isdisjoint(variables)):
            with facts.under(facts.current().without(d)), suppress(DivergentError, PoleError, NotRealError):
                if all(facts.decide(at(condition, {d: value})) for condition in objective.domain):
                    with trace.attempt():
                        objective.mean(substitute(objective.loss, {d: value}))
                    finite.append(value)
    if not finite:
        raise UndefinedError(f"no decision has a finite expected loss: {describe(error)}") from None
    if len(finite) > 1:
        return least(objective, finite)
    trace.note("finite", "The expected loss is infinite for every decision but", d.expr, finite[0])
    return finite[0]


def _without_leading_term(objective: Objective, error: DivergentError, room: int) -> list[Solution]:
    """The decisions at which the loss's leading term vanishes, or changes its form as that of |d - t| does."""
    d, found = objective.d, list[Solution]()
    with suppress(UnsolvedError, PoleError, NotRealError):
        try:
            return solve(leading(objective.loss, error.variable, error.place)[0].coefficient, d)
        except UnknownOrderError as unknown:
            blocker = unknown.blocker
        if blocker is not None and room:
            found += solve(blocker.expr, d)
            for side in (facts.positive(blocker.expr), facts.positive(-blocker.expr)):
                with facts.assuming(side):
                    found += _without_leading_term(objective, error, room - 1)
    return found
