"""In an exponential family the likelihood is greatest where the statistics equal their means."""

from __future__ import annotations

from contextlib import suppress

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import HALF, ONE, ZERO, E, Expr, PoleError, Symbol, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import is_itemwise
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import SUM, statistics_in
from bayes_sym.algebra.systems import solve_system
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.properties import expectation
from bayes_sym.results.setting import at

REASON = "In an exponential family the likelihood is greatest where each statistic equals its mean, which gives"


def matched(model: Law, surface: Law) -> tuple[dict[Symbol, Expr], list[Condition]] | None:
    """The one solution of those equations in the parameters' range, with the conditions that it lies there."""
    [part], parameters = surface.parts, surface.variables
    if model.mass is not Mass.ONE or part.points or any(axis.discrete for axis in part.axes):
        return None
    supports = (c.expr for each in model.parts for c in (*each.constraints, *each.equations))
    if any(not edge.free.isdisjoint(parameters) for edge in supports) or any(map(is_itemwise, part.constraints)):
        return None
    moving = part.weight.split(*parameters)[1]
    terms = polynomial.expand_in(moving.factors.get(E, ZERO), *model.variables)
    sums = [whole for whole in statistics_in(moving.free) if not whole.free.isdisjoint(model.variables)]
    if not moving.without(E).free.isdisjoint(model.variables) or any(s.kind is not SUM or s.params for s in sums):
        return None
    if not sums or any(key.free and key.base not in sums for key in terms):
        return None
    with suppress(BayesSymError, UnsolvedError, PoleError, NotRealError):
        means = [expectation(whole.expr, model).outcome for whole in sums]
        if any(mean.conditions or is_open(mean.values[0]) for mean in means):
            return None
        equations = [mean.values[0] - whole.expr for mean, whole in zip(means, sums, strict=True)]
        with facts.under(surface.stated.without(*parameters)):
            solved = [
                (point, [*needs, *(_rooted(at(c, point)) for c in (*_signs(parameters), *part.constraints))])
                for point, needs in solve_system(equations, parameters)
            ]
            inside = [each for each in solved if all(facts.decide(need) is not False for need in each[1])]
        return inside[0] if len(inside) == 1 and len(inside[0][0]) == len(parameters) else None
    return None


def _rooted(condition: Condition) -> Condition:
    """√u > 0 is u > 0."""
    roots = {base: ONE for base, power in condition.expr.factors.items() if power is HALF}
    return Condition(condition.expr.without(*roots) * monomial(1, roots), condition.signs)


def _signs(symbols: tuple[Symbol, ...]) -> list[Condition]:
    return [Condition(each.expr, each.signs) for each in symbols]
