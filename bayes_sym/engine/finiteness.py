"""Whether the integrals and sums that a derivation left open are known to converge under its conditions."""

from __future__ import annotations

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import first_test, kinks, when
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.substitution import Rewriter, refine
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import project
from bayes_sym.engine.totals import Total, is_open


def surely_finite(outcome: Outcome) -> bool:
    """Whether each open total is shown to converge. An end that could not be told has left no condition."""
    survey = _Survey()
    with trace.tracing(trace.Trace()), facts.under(outcome.known.given(*outcome.conditions)):
        for value in outcome.values:
            survey(value)
    return survey.is_complete


class _Survey(Rewriter):
    is_complete = True

    def touches(self, node: Expr | Base) -> bool:
        return is_open(node if isinstance(node, Expr) else node.expr)

    def binder(self, base: Call) -> Expr:
        if isinstance(base.head, Total) and self.is_complete:
            with facts.under(base.head.inner_facts(facts.current().without(*base.head.bound))):
                self.is_complete = _is_continuous_on_a_box(base, base.head) or _converges(base, base.head)
        return base.expr


def _is_continuous_on_a_box(call: Call, head: Total) -> bool:
    body = call.args[0]
    limits, _ = project(head.axes, head.constraints(call))
    if any(lo is None or hi is None for _, lo, hi in limits) or is_open(body):
        return False
    with facts.assuming(*(Condition(c.expr, c.signs | NIL) for c in head.constraints(call))):
        return all(axis.discrete for axis in head.axes) or is_smooth(body, *head.bound)


def _converges(call: Call, head: Total) -> bool:
    [(axis, lo, hi), *more], _ = project(head.axes, head.constraints(call))
    if more:
        return False
    try:
        with facts.assuming(*axis.within(lo, hi)):
            needs = convergence.conditions(Problem(call.args[0], axis.variable, lo, hi, axis.discrete))
            return all(need is not None and _is_met(need) for need in needs)
    except (trace.UndecidedError, convergence.DivergentError):
        return False


def _is_met(need: Condition) -> bool:
    """Whether it holds in each of its cases that the facts, which have cases too, leave possible."""
    failing = refine(when(need, ZERO, ONE))
    stated = (Condition(refine(c.expr), c.signs) for c in facts.current().conditions if kinks(c.expr))
    if failing is ZERO or any(facts.decide(known) is False for known in stated):
        return True
    if failing is ONE:
        return False
    test = first_test(facts.positive(failing))
    for side in (test, ~test):
        with facts.assuming(side):
            if facts.decide(side) is None or not _is_met(need):
                return False
    return True
