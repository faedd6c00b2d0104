"""Cutting a part into pieces on which the functions that it holds as points are smooth, and either move or do not."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import PI, Symbol, dummy
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.piecewise import conjuncts, floors, kinks, tests, when
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.smoothness import is_rarely_zero
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.laws.inverses import narrowed, on
from bayes_sym.laws.parts import Part

MOST_PIECES = 256


def smooth_pieces(part: Part) -> list[Part]:
    """Pieces of the part on which its points have no kinks or steps. A step's level becomes a discrete axis."""
    pending, done = [part], list[Part]()
    while pending:
        if len(pending) + len(done) > MOST_PIECES:
            raise ModelError(f"the function has more than {MOST_PIECES} pieces")
        pieces = _cut(piece := pending.pop(0))
        done += [piece] if pieces is None else []
        pending += pieces or []
    return done


def _cut(part: Part) -> list[Part] | None:
    variables = {axis.variable for axis in part.axes}
    continuous = {axis.variable for axis in part.axes if not axis.discrete}
    for _, value in part.points:
        for kink in (kink for kink in kinks(value) if not kink.free.isdisjoint(variables)):
            with on(part):
                test = next((test for test in tests(kink) if facts.decide(test) is None), tests(kink)[0])
                sides = [[_almost(c, continuous) for c in conjuncts(side)] for side in (test, ~test)]
            return [smaller for side in sides for smaller in narrowed(part, *side)]
        for step in floors(value, *variables):
            level = dummy("j", integer=True)
            points = tuple((y, substitute(each, {step: level.expr})) for y, each in part.points)
            rest = step.args[0] - level.expr
            wider = replace(part, axes=(Axis(level, discrete=True), *part.axes), points=points)
            return narrowed(wider, positive(rest) if rest.free & continuous else nonnegative(rest), positive(1 - rest))
        for angle in (call for call in polynomial.calls_in(value, sp.atan2) if not call.free.isdisjoint(variables)):
            up, across = angle.args
            plain = functions.call(sp.atan, up / across)
            turned = when(positive(across), plain, plain + when(nonnegative(up), PI, -PI))
            return [replace(part, points=tuple((y, substitute(each, {angle: turned})) for y, each in part.points))]
    return _where_level(part, continuous) if continuous < variables else None


def _where_level(part: Part, continuous: set[Symbol]) -> list[Part] | None:
    """The cases of a count at which a function such as k x does not move with its continuous variable."""
    counts = [axis.variable for axis in part.axes if axis.discrete]
    with on(part):
        slopes = (derivative(value, x) for _, value in part.points for x in continuous & value.free)
        factors = [base.expr for slope in slopes for base in slope.split(*continuous)[0].factors]
        factors = [f for f in factors if not f.free.isdisjoint(counts) and not facts.decide(facts.nonzero(f))]
    for factor in factors:
        if found := linear_solution(factor, factor.free.difference(counts)):
            level = replace(part, points=tuple((y, substitute(value, dict([found]))) for y, value in part.points))
            sides = (piece for side in (1, -1) for piece in narrowed(part, positive(factor * side)))
            return [*narrowed(level, facts.zero(factor)), *sides]
    return None


def _almost(condition: Condition, continuous: set[Symbol]) -> Condition:
    """The condition without its boundary, if that has no mass."""
    is_thin = is_rarely_zero(condition.expr, continuous)
    return Condition(condition.expr, condition.signs & NONZERO) if is_thin else condition
