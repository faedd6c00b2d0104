"""A loss that is lower inside a window about a whole-number parameter: the best window holds the likeliest run."""

from __future__ import annotations

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, limit
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.functions import ceiling, floor
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.candidates import last_rise
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.regions import smooth_ranges
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import ModelError
from bayes_sym.results import inputs
from bayes_sym.results.setting import at


def best_window(objective: Objective) -> Expr | None:
    """The centre of the likeliest run, if the loss is such a window and the law is on the integers."""
    d, law = objective.d, objective.law
    axes = [axis for part in law.parts for axis in part.axes]
    if len(law.variables) > 1 or set(axes) != {Axis(law.variables[0], discrete=True)} or objective.slope is not ZERO:
        return None
    if (window := _window(objective)) is None:
        return None
    estimand, slope, lo, hi, closed = window
    if facts.is_integer(d.expr):
        if slope is not ONE or not facts.is_integer(estimand - axes[0].variable.expr):
            return None
        lo, hi, closed = (
            ceiling(lo) if closed[0] else floor(lo) + 1,
            floor(hi) if closed[1] else ceiling(hi) - 1,
            (1, 1),
        )
    width = (hi - lo) / absolute(slope)
    count = floor(width) + 1 if all(closed) else ceiling(width)
    trace.note("window", "The best window holds the likeliest run of whole numbers, and its length is", count, None)
    middle = _first_of_run(objective, count) + (count - 1) / 2
    best = substitute(estimand, {axes[0].variable: middle}) + (lo + hi) / 2
    with facts.under(facts.current().without(d)):
        if not all(trace.holds(at(condition, {d: best})) for condition in objective.domain):
            raise ModelError(f"the best window is not among those allowed: list the values of {d.source} instead")
    return best


def _window(objective: Objective) -> tuple[Expr, Expr, Expr, Expr, tuple[int, ...]] | None:
    """g, its slope, and the ends of the range of d - g in which the loss is lower, with whether each belongs to it."""
    d, [k], error = objective.d, objective.law.variables, dummy("e", real=True)
    edges = (test.expr for kink in kinks(objective.loss, d) for test in tests(kink))
    roots = (root.value for edge in edges if not kinks(edge, d) for root in solve(edge, d))
    inner = next(filter(None, (polynomial.linear(root, k) for root in roots)), None)
    if not inner or not facts.decide(facts.nonzero(inner[1])):
        return None
    estimand = inner[1] * k.expr
    with facts.under(facts.current().without(d, k)):
        loss = substitute(objective.loss, {d: estimand + error.expr})
        if k in loss.free or (outside := limit(loss, error, Place(None, 1))) is None:
            return None
        ranges = smooth_ranges(outside - loss, Axis(error), ())
        gains = {gain for gain, _ in ranges}
        lows, highs = {span.lo for _, span in ranges}, {span.hi for _, span in ranges}
        starts, ends = lows - highs, highs - lows
        if len(gains) != 1 or len(starts) != 1 or not facts.is_positive(gains.pop()):
            return None
        if (lo := starts.pop()) is None or (hi := ends.pop()) is None:
            return None
        return estimand, inner[1], lo, hi, tuple(substitute(loss, {error: end}) is not outside for end in (lo, hi))


def _first_of_run(objective: Objective, count: Expr) -> Expr:
    law = objective.law
    if not law.free and count.integer is not None:
        from bayes_sym.summaries.counting import likeliest_run

        return inputs.expression(likeliest_run(law, count.integer), "the run")
    try:
        if len(law.parts) > 1:
            raise UnsolvedError
        [part] = law.parts
        with objective.on_support():
            return last_rise(part.weight, project(part.axes, part.constraints)[0][0], stride=count)
    except UnsolvedError:
        raise ModelError(
            "the likeliest run of this law has no formula: give the data and the parameters values"
        ) from None
