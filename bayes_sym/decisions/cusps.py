"""A concave function of the distance to a count, such as √|d - k|, has its least mean at a whole number."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, dummy, number
from bayes_sym.algebra.piecewise import kinks, when
from bayes_sym.algebra.powers import NotRealError, absolute
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.candidates import MOST_NUMBERS
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.offers import DIGITS, Minimise, lowest
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import NumericalError


def best_cusp(objective: Objective, single: Minimise) -> Expr | None:
    """The first of the best whole numbers, if the loss is of that kind and the law has no parameters left."""
    d, law, k = objective.d, objective.law, objective.law.variables[0]
    is_count = len(law.variables) == 1 and all(part.axes == (Axis(k, discrete=True),) for part in law.parts)
    if not is_count or law.free or objective.domain or objective.loss.free != {d, k} or not _is_a_cusp(objective):
        return None
    from bayes_sym.numerics import evaluate

    def beyond(decision: int, side: int) -> Any:
        """The part of the expected loss that comes from one side of a decision."""
        loss = when(facts.positive((k.expr - decision) * side), substitute(objective.loss, {d: decision}))
        return evaluate(to_sympy(objective.unevaluated(loss)), DIGITS)

    median = round(float(evaluate(to_sympy(single(objective.with_loss(absolute(d.expr - k.expr), d))), DIGITS)))
    costs = {median: beyond(median, -1) + beyond(median, 1)}
    for step in (1, -1):
        decision = median + step
        while (behind := beyond(decision, -step)) <= min(costs.values()):  # it only grows from here on
            if len(costs) > MOST_NUMBERS:
                raise NumericalError(f"the best decision is a whole number, and more than {MOST_NUMBERS} compete")
            costs[decision] = behind + beyond(decision, step)
            decision += step
    trace.note("search", "The expected loss is concave between whole numbers, so those are compared", None, None)
    return number(min(lowest(costs)))


def _is_a_cusp(objective: Objective) -> bool:
    """Whether the loss is 0 at d = k, and is the same rising, concave function of the distance on both sides."""
    d, [k], r = objective.d, objective.law.variables, dummy("r", positive=True)
    with suppress(NoDerivativeError, PoleError, NotRealError), facts.under(facts.current().without(d, k)):
        right, left, centre = (substitute(objective.loss, {d: k.expr + r.expr * side}) for side in (1, -1, 0))
        if right is left and centre is ZERO and k not in right.free and not kinks(right):
            slope = derivative(right, r)
            return all(map(facts.is_positive, (right, slope, -derivative(slope, r))))
    return False
