"""A law at values of its parameters that may lie on the edge of their range, where it may be a point mass."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.piecewise import indicator, kinks, tests, when
from bayes_sym.algebra.polynomial import linear
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError, UndefinedError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import about, normalised
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at
from bayes_sym.results.steps import formula
from bayes_sym.samples.sample import Sample, repeated

Values = dict[Symbol, Expr]


def at_closed_values(law: Law, values: Values) -> Law:
    """The law at values in the closure of their range, under the current facts, which it keeps.

    If it has no limit at an edge that the values only may reach, it has the condition that they do not.
    """
    try:
        return _closed(law, values)
    except UndefinedError:
        if any(facts.decide(at(edge, values)) is False for edge in _edges(law, values)):
            raise
        return _put(law, values)


def _edges(law: Law, values: Values) -> list[Condition]:
    """The strict bounds that the values may fail to meet."""
    ranges = [*(Condition(each.expr, law.stated.sign(each.expr)) for each in values), *about(law.stated, values)]
    strict = [c for c in dict.fromkeys(ranges) if c.signs in (POSITIVE, NEGATIVE) and not c.expr.free - values.keys()]
    return [c for c in strict if not facts.decide(there := at(c, values)) and not is_open(there.expr)]


def _closed(law: Law, values: Values) -> Law:
    return _by_cases(law, values, edges) if (edges := _edges(law, values)) else _put(law, values)


def _put(law: Law, values: Values) -> Law:
    there = law.with_facts(lambda stated: stated.merged(facts.current())).with_parameters(values)
    return replace(there, parts=tuple(part for part in there.parts if part.weight is not ZERO))


def _by_cases(law: Law, values: Values, edges: list[Condition]) -> Law:
    edge = edges[0]
    parameter = next(each for each in values if each in edge.expr.free)
    if (line := linear(edge.expr, parameter)) is None or line[1].number is None or line[0].free:
        return _put(law, values)
    place = Place(-line[0] / line[1], 1 if (line[1].number > 0) == (edge.signs == POSITIVE) else -1)
    inside = at(edge, values)
    if facts.decide(inside) is False:
        return _closed(_at_edge(law, parameter, place), {s: v for s, v in values.items() if s is not parameter})
    test = _plainly(inside)
    with facts.assuming(~test):
        limiting = normalised(_closed(law, {s: refine(value) for s, value in values.items()}))
    with facts.assuming(test):
        ordinary = refine(values[parameter])
    # Where it has no weight the ordinary law takes a harmless value, so that its formula always makes sense.
    harmless = next(sampling.points([parameter], law.stated, 1))[parameter]
    guarded = {**values, parameter: when(test, ordinary, harmless)}
    with facts.assuming(
        *(at(c, guarded) for c in about(law.stated, [parameter]) + edges if c.expr.free == {parameter})
    ):
        proper = normalised(_closed(law, guarded))
    parts = [part.scaled(proper.scale * indicator([test])) for part in proper.parts]
    for part in limiting.parts:
        rest = part.scaled(limiting.scale)
        parts.append(rest.scaled(indicator([~test])) if part.axes else rest.times(ONE, [~test]))
    member = law.member and law.member.with_values(values)
    return Law(law.variables, tuple(parts), proper.stated, proper.mass, member=member, kin=law.kin)


def _plainly(condition: Condition) -> Condition:
    """A test that settles the condition: for max(0, u) > 0 it is u > 0."""
    for test in (test for kink in kinks(condition.expr) for test in tests(kink)):
        for side in (positive(test.expr), positive(-test.expr)):
            if facts.decide(side) is None:
                with facts.assuming(side):
                    if facts.decide(condition._replace(expr=refine(condition.expr))):
                        return side
    return condition


def _at_edge(law: Law, parameter: Symbol, place: Place) -> Law:
    """The limit of a law as a parameter tends to an edge: the formula there, or else a point mass."""
    assert place.point is not None
    if isinstance(law, Sample) and law.item is not None:
        item = _at_edge(law.item, parameter, place)
        whole = repeated(item, law.index, law.span, item.stated.with_integers([law.index]))
        return whole.with_facts(lambda stated: stated.without(law.index))
    with suppress(BayesSymError), facts.under(facts.current().without(parameter)):
        unbounded = Law(law.variables, law.parts, law.stated.without(parameter), law.mass, law.scale)
        if (there := _put(unbounded, {parameter: place.point})).parts and there.scale is not ZERO and there.proper:
            return there
    with suppress(BayesSymError, UnknownOrderError):
        moments = [each.outcome for each in (law.mean(), law.variance())] if len(law.variables) == 1 else []
        if moments and not any(each.conditions or is_open(each.values[0]) for each in moments):
            with facts.under(law.stated):
                centre, spread = (limit(each.values[0], parameter, place) for each in moments)
            if centre is not None and spread is ZERO:
                atom = Part(ONE, points=((law.variables[0], centre),))
                return Law(law.variables, (atom,), law.stated.without(parameter), Mass.ONE)
    raise UndefinedError(
        f"the marginal likelihood is greatest as {parameter.source} → {formula(place.point, as_latex=False)}, "
        "where the prior has no limit that is known: restrict the range of the hyperparameter"
    )
