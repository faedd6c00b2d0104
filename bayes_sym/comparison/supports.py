"""Where a prior and a model put their mass: the hypotheses that theorems ask of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import facts_at_index, mentions, tag_of
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.powers import up_to_sign
from bayes_sym.algebra.signs import ANY, NIL, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.inequalities import is_shown
from bayes_sym.comparison.problem import Problem, alternatives
from bayes_sym.comparison.ranges import box, listed, span
from bayes_sym.engine.regions import project
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at, closure
from bayes_sym.samples.sample import Sample


def continuous(part: Part) -> tuple[Symbol, ...]:
    return tuple(axis.variable for axis in part.axes if not axis.discrete)


def _has_mass_throughout(part: Part) -> bool:
    """Whether a weight is positive almost everywhere on its region. An analytic one is, unless it is zero."""
    with facts.under(part.inside(facts.current())):
        if is_shown(facts.positive(part.weight)):
            return True
        is_density = len(continuous(part)) == len(part.axes) == 1
        return is_density and part.weight.free <= {*continuous(part)} and is_smooth(part.weight, *continuous(part))


def _reach(problem: Problem, prior: Part, model: Part) -> list[Condition] | None:
    """What data must meet to have a positive density under a part of the prior; None if that cannot be told."""
    parameters = problem.parameters
    with facts.under(problem.known.without(*parameters).with_axes(model.axes)):
        if not _has_mass_throughout(prior) or any(not problem.is_constant(value) for _, value in model.points):
            return None
        both = prior.times(ONE, [*about(problem.known, parameters), *model.constraints])
        if both.weight is ZERO:
            return None
        with facts.under(both.inside(facts.current())):
            if not is_shown(facts.positive(substitute(model.weight, dict(prior.points)))):
                return None
        shadow = project(both.axes, both.constraints)[1]
    return shadow if all(problem.is_constant(condition.expr) for condition in shadow) else None


def _one_item(problem: Problem, prior: Law) -> tuple[Problem, Law] | None:
    """The problem of one observation, if each has parameters of its own that are independent under the prior."""
    model = problem.model
    if not (isinstance(model, Sample) and isinstance(prior, Sample) and model.item and prior.item):
        return None
    if (model.index, model.span) != (prior.index, prior.span) or not model.item.free.issuperset(prior.item.variables):
        return None
    if any(mentions(symbol.expr, prior.variables) for symbol in model.item.free.difference(prior.item.variables)):
        return None
    known = facts_at_index(problem.known, model.index.expr).without(*prior.variables)
    return replace(problem, model=model.item, known=known, parameters=prior.item.variables), prior.item


def holds_almost_surely(problem: Problem, condition: Condition) -> bool:
    """Whether a condition on data that have a density fails only where a polynomial in them is zero."""
    is_density = all(len(continuous(part)) == len(problem.model.variables) for part in problem.model.parts)
    with facts.under(problem.on_data):
        is_weakly_true = is_shown(Condition(condition.expr, condition.signs | NIL))
    return is_density and is_weakly_true and not condition.expr.delicate


def _has_one_support(problem: Problem) -> bool:
    """Whether the same data are possible under every value of the parameters."""
    for part in problem.model.parts:
        edges = (*(condition.expr for condition in part.constraints), *(value for _, value in part.points))
        if not all(map(problem.is_constant, edges)) or part.inside(problem.known).sign(part.weight) != POSITIVE:
            return False
    return True


def _lies_inside(problem: Problem, part: Part) -> bool:
    with facts.under(part.inside(problem.known.without(*problem.parameters)).given(*part.equations)):
        space = (condition for condition in about(problem.known, problem.parameters) if tag_of(condition) is None)
        return all(condition in part.constraints or facts.decide(condition) for condition in space)


def needs_to_suit_symbols(problem: Problem, prior: Law) -> list[Condition] | None:
    """What keeps a prior where its symbols' own assumptions put them, which unlike facts do not cut it down."""
    needs = []
    for part in prior.parts:
        with facts.under(part.inside(problem.known.without(*prior.variables))):
            if any(variable.integer and not facts.is_integer(value) for variable, value in part.points):
                return None
            for variable in (each for each in prior.variables if each.signs != ANY):
                sign = at(closure(Condition(variable.expr, variable.signs)), dict(part.points))
                if not is_shown(sign) and variable in sign.expr.free:
                    end = span(variable).lo if sign.signs & POSITIVE else span(variable).hi
                    sign = Condition(end or sign.expr, sign.signs)
                needs += [] if is_shown(sign) else [sign]
    return needs if all(need.expr.free and problem.is_constant(need.expr) for need in needs) else None


def marginal_covers(problem: Problem, prior: Law) -> bool:
    """Whether data that are possible under some value of the parameters are possible under the prior."""
    if _has_one_support(problem) and any(_lies_inside(problem, part) for part in prior.parts):
        return True
    problem, prior = _one_item(problem, prior) or (problem, prior)
    for part in problem.model.parts:
        reaches = [_reach(problem, each, part) for each in prior.parts]
        with facts.under(part.inside(problem.known)):
            if not any(needs is not None and all(map(is_shown, needs)) for needs in reaches):
                return False
    return True


def is_posterior_connected(problem: Problem, prior: Law) -> bool:
    """Whether each posterior has a density that is positive on one interval, and zero beyond it."""
    [part, *others] = prior.parts
    is_plain = not others and len(prior.variables) == 1 and len(continuous(part)) == 1
    return is_plain and all(_reach(problem, part, each) is not None for each in problem.model.parts)


def weighs_each_value(problem: Problem, prior: Law) -> bool:
    """Whether the parameter space is discrete, and the prior gives each of its points some mass."""
    for known in alternatives(problem.known):
        with facts.under(known):
            values = listed(box(problem.parameters)[0][0]) if len(problem.parameters) == 1 else None
        regions = [known.given(facts.zero(problem.parameters[0].expr - value)) for value in values or ()] or [known]
        for region in regions:
            with facts.under(region):
                if not any(not continuous(part) and _holds_all(part) for part in prior.parts):
                    return False
    return True


def is_positive_throughout(problem: Problem, prior: Law) -> bool:
    """Whether the prior has a positive density on the whole of a parameter space that is a convex set."""
    with facts.under(problem.known):
        limits, others = box(problem.parameters)
        if any(each.axis.discrete or listed(each) for each in limits) or any(_moves(problem, c) for c in others):
            return False
        return any(len(continuous(part)) == len(problem.parameters) and _holds_all(part) for part in prior.parts)


def _moves(problem: Problem, condition: Condition) -> bool:
    return not problem.is_constant(condition.expr)


def _holds_all(part: Part) -> bool:
    """Whether a part has mass at, or around, every point that the current facts allow."""
    region = [c if not continuous(part) else closure(c) for c in (*part.constraints, *part.equations)]
    is_whole = all(facts.is_integer(axis.variable.expr) for axis in part.axes if axis.discrete)
    if not is_whole or not all(map(is_shown, region)):
        return False
    with facts.under(facts.current().without(*(axis.variable for axis in part.axes))):
        return _has_mass_throughout(part)


def is_model_continuous(problem: Problem) -> bool:
    """Whether the density is continuous in the parameters at almost all data, so that probabilities are."""
    parameters = problem.parameters
    for part in problem.model.parts:
        with facts.under(part.inside(problem.known)):
            weight = part.weight * problem.model.scale
            edges = [c.expr for c in part.constraints] + [k.expr for k in kinks(weight, *parameters)]
            if not all(problem.is_constant(value) for _, value in part.points):
                return False
            if not all(problem.is_constant(edge) or _is_null(edge, continuous(part)) for edge in edges):
                return False
            for known, piece in smooth_pieces(weight):
                with facts.under(known):
                    if not is_smooth(piece, *parameters):
                        return False
    return True


def _is_null(edge: Expr, variables: Sequence[Symbol]) -> bool:
    """Whether an edge moves with data that have a density, and so has no probability."""

    lines = (polynomial.linear(up_to_sign(edge), variable) for variable in variables)
    return any(line and facts.decide(facts.nonzero(line[1])) for line in lines)
