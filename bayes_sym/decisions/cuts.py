"""Cutting the decisions into ranges, on each of which the expected loss can be minimised, and comparing those."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import UnknownOrderError
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, dummy
from bayes_sym.algebra.piecewise import condition_of, kinks, tests
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.offers import Minimise, Offer, best_of, offer_of
from bayes_sym.decisions.regions import edge_points, smooth_ranges
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.results.inputs import shown
from bayes_sym.results.setting import closure


def over_intervals(objective: Objective, single: Minimise) -> Expr:
    """The best of the best decisions in each interval that is allowed, and of any single ones."""
    d, outside = objective.d, facts.current().without(objective.d)
    axis = Axis(d, facts.is_integer(d.expr))
    try:
        spans = [span for _, span in smooth_ranges(ONE, axis, objective.domain)]
        edges = {} if axis.discrete else edge_points(d, objective.domain)
    except UnsolvedError:
        raise ModelError(f"the values that {d.source} may take could not be written as intervals") from None
    offers, allowed = [_within(objective, span, single) for span in spans], [edge for edge in edges if edges[edge]]
    best = best_of(replace(objective, domain=()), offers, allowed)
    with facts.under(outside):
        for edge in (edge for edge in edges if not edges[edge]):
            while test := next((t for kink in kinks(best) for t in tests(kink) if facts.decide(t) is None), None):
                facts.learn(test if trace.holds(test) else ~test)
                best = refine(best)
            if trace.holds(facts.zero(refine(best) - edge)):
                where = shown(facts.zero(d.expr - edge))
                raise UndefinedError(f"the expected loss has no minimum: it is least at {where}, which is not allowed")
    return best


def across_a_jump(objective: Objective, choice: Call, single: Minimise) -> Expr:
    """The better of the best decisions on the two sides of a jump that averaging leaves in."""
    d, condition = objective.d, condition_of(choice)
    line = polynomial.linear(condition.expr, d)
    if line is None or not condition.expr.free.isdisjoint(objective.law.variables):
        with suppress(UnsolvedError, UnknownOrderError):
            return _around_atoms(objective, single)
        raise ModelError(
            "the loss jumps at the atoms of the posterior, where a search could miss the minimum: "
            "restrict the decision to finitely many values"
        )
    sides = [substitute(objective.loss, {choice: branch}) for branch in choice.args[1:]]
    with objective.on_support():
        if not facts.is_nonnegative(substitute(sides[0] - sides[1], {d: -line[0] / line[1]})):
            raise ModelError("at its jump the loss must take the lower of its two values, or it may have no minimum")
    offers = []
    for side, loss in zip((closure(condition), ~condition), sides, strict=True):
        domain = (*objective.domain, side)
        gaps = (c for c in project([Axis(d)], domain)[1] if d not in c.expr.free)
        if facts.decide(side) is not False and all(trace.holds(closure(gap)) for gap in gaps):
            with facts.assuming(side):
                offers.append(offer_of(replace(objective, loss=loss, domain=domain), single))
    return best_of(replace(objective, domain=()), offers)


def _around_atoms(objective: Objective, single: Minimise) -> Expr:
    """For atoms beside a density, and a loss in steps: between its jumps at the atoms, only the density matters."""
    d, law = objective.d, objective.law
    spread = tuple(part for part in law.parts if part.axes)
    if objective.slope is not ZERO or not spread or any(p.is_atom or any(a.discrete for a in p.axes) for p in spread):
        raise UnsolvedError
    if objective.has_level_estimand:
        raise UnsolvedError
    if law.free or objective.loss.free.difference([d], law.variables):
        raise ModelError("a loss in steps, under atoms beside a density, needs values for the data and the parameters")
    with facts.under(facts.current().without(d)):
        steps = add(part.weight * substitute(objective.loss, dict(part.points)) for part in law.parts if not part.axes)
        level = dummy("level", positive=True).expr  # so that no range is dropped for having no loss
        ranges = smooth_ranges(steps + level, Axis(d), objective.domain)
        for height, (_, *ends) in ranges:
            if not all(facts.is_nonnegative(height - level - substitute(steps, {d: end})) for end in ends if end):
                raise ModelError(
                    "at its jump the loss must take the lower of its two values, or it may have no minimum"
                )
    smooth = replace(objective, law=replace(law, parts=spread))
    return best_of(objective, [_within(smooth, span, single) for _, span in ranges])


def _within(objective: Objective, span: Limits, single: Minimise) -> Offer:
    """The best decision in an interval with its ends."""
    d = objective.d
    axis, domain = Axis(d, facts.is_integer(d.expr)), Axis(d, discrete=True).within(span.lo, span.hi)
    with facts.under(facts.current().without(d).with_axes([axis]).given(*domain)):
        return offer_of(replace(objective, domain=domain), single)
