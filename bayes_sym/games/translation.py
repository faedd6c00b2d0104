"""Problems that look the same wherever the parameter is, so that half the line is as hard as all of it."""

from __future__ import annotations

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, dummy
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.shapes import Shape
from bayes_sym.engine.regions import Axis
from bayes_sym.games.parameters import ParameterSet
from bayes_sym.samples.sample import Sample

TRANSLATION = (
    "The model and the loss, which is convex and never negative, are unchanged when the parameter, the data and the "
    "decision move together. So a prior may be moved as far into the half line as we like, with the same Bayes risk "
    "and as little mass outside it as we like: a Bayes risk on the whole line is a lower bound on the half line too"
)


def is_as_hard_as_the_line(problem: Problem, parameters: ParameterSet) -> bool:
    """Whether the set is a half line, in a location problem."""
    model = problem.model.item if isinstance(problem.model, Sample) else problem.model
    [t, *others], [region, *more] = parameters.variables, parameters.parts
    if model is None or others or more or not t.source.is_Symbol or t.signs != ANY or region.axes != (Axis(t),):
        return False
    if len(region.constraints) != 1 or parameters.limits[1:].count(None) != 1 or not Shape(problem).is_scalar:
        return False
    if any(t in condition.expr.free for condition in model.stated.conditions) or problem.restrictions:
        return False
    if any(part.points or any(axis.discrete for axis in part.axes) for part in model.parts):
        return False
    shape, step = Shape(problem), dummy("c", real=True).expr
    with facts.under(problem.known.without(t)):
        moved = {symbol: symbol.expr + step for symbol in (t, *model.variables, *problem.loss.symbols)}
        formulas: list[Expr] = [problem.loss.read(), *(part.weight for part in model.parts)]
        formulas += (condition.expr for part in model.parts for condition in part.constraints)
        if any(substitute(each, moved) is not each for each in formulas):
            return False
    return shape.is_nonnegative and shape.target is not None
