"""Laws from raw densities, mass functions and atoms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import signs_to_state
from bayes_sym.algebra.expr import ONE, ZERO, PoleError, Sum, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.powers import NotRealError, value_of
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.meaning import Meaning
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import IMPROPER, Law, Mass, live
from bayes_sym.laws.parts import Part, without_edges
from bayes_sym.laws.validation import refuse_negative
from bayes_sym.results import inputs


def density(expr: Any, *ranges: Any, assume: Any = ()) -> Law:
    """The law with a density proportional to `expr` on the ranges (variable, lo, hi), the outermost first."""
    return _raw(expr, ranges, assume, discrete=False)


def mass(expr: Any, *ranges: Any, assume: Any = ()) -> Law:
    """The law on the integers of the ranges (variable, lo, hi) with masses proportional to `expr`."""
    return _raw(expr, ranges, assume, discrete=True)


def _raw(expr: Any, ranges: Sequence[Any], assume: Any, discrete: bool) -> Law:
    if not ranges:
        raise ModelError("a law needs the range of its variable, as (variable, lowest, highest)")
    axes: list[Axis] = []
    constraints: list[Condition] = []
    given = (end for each in ranges if isinstance(each, tuple | list) for end in each)
    stated = inputs.facts_of(expr, assume=[*inputs.listed_facts(assume), *inputs.conditions_of(*given)])
    with facts.under(stated):
        for limits in ranges:
            axis, ends = inputs.read_range(limits, discrete)
            if any(axis.variable in c.expr.free for c in constraints) or axis in axes:
                raise ModelError(f"{limits[0]} is used before its range is given: put the outermost range first")
            axes.append(axis)
            constraints += ends
            facts.restore(Part(ZERO, tuple(axes), tuple(constraints)).inside(stated))
        with signs_to_state() as needs:
            part = Part(inputs.expression(expr, "a density"), tuple(axes), tuple(constraints))
        needs += _against_alternation(part)
    variables = tuple(axis.variable for axis in axes)
    stated = stated.given(*(need for need in needs if need.expr.free.isdisjoint(variables)))
    law = Law(variables, (part,), with_room(stated, part).given(*_nonnegative_ends(part, stated)))
    refuse_negative(part.weight, law.variables, law.given, "the density")
    return finished(law)


def _check_assumptions(variable: Symbol, part: Part) -> None:
    """SymPy simplifies by a symbol's assumptions, so they must not cut off part of its range."""
    for side, signs, word in ((1, NEGATIVE, "below"), (-1, POSITIVE, "above")):
        if not variable.signs & signs:
            lines = (polynomial.linear(c.expr, variable) for c in part.constraints)
            ends = [-line[0] / line[1] for line in lines if line and line[1].coefficient * side > 0]
            if all(facts.sign(end) == signs for end in ends):
                raise ModelError(
                    f"the law reaches {word} 0, where the assumptions of its symbol {variable.source} say it is not"
                )


def _against_alternation(part: Part) -> list[Condition]:
    """What keeps masses from changing sign at each step: in t^x (1 - t)^(n - x), that t (1 - t) is not negative."""
    needs = []
    for count in (axis.variable for axis in part.axes if axis.discrete):
        moving, ratio = part.weight.split(count)[1], ONE
        for base, power in moving.factors.items():
            line = polynomial.linear(power, count) if count in power.free and count not in base.free else None
            if line and (line[1].integer or 0) % 2:
                moving, ratio = moving.without(base), ratio * value_of(base)
        if ratio.free and not facts.is_nonnegative(ratio) and facts.has_one_sign(moving):
            needs += conjuncts(facts.nonnegative(ratio))
    return needs


def _nonnegative_ends(part: Part, known: Facts) -> list[Condition]:
    """What the parameters must meet for a density with one factor of unknown sign not to be negative.

    For a linear factor that is exact. Any other of the form c + k g(x) is tried at the ends and in the middle.
    """
    if len(part.axes) > 1 or len(part.weight.free) < 2 or ONE not in part.weight.factors.values():
        return []
    variable = part.axes[0].variable
    with facts.under(part.inside(known)):
        factor = facts.current().signed(part.weight)
    if variable not in factor.free or len(factor.free) < 2:
        return []
    with facts.under(known):
        [(axis, lo, hi)], _ = project(part.axes, part.constraints)
        values = []
        if line := polynomial.linear(factor, variable):
            values = [line[1] * -side if end is None else line[0] + line[1] * end for end, side in ((lo, 1), (hi, -1))]
        elif lo and hi and not axis.discrete and isinstance(factor.unit.base, Sum):
            if all(key.free <= {variable} for key in polynomial.expand_in(factor, variable)):
                with suppress(PoleError, NotRealError):
                    values = [substitute(factor, {variable: place}) for place in (lo, (lo + hi) / 2, hi)]
        return [facts.nonnegative(value) for value in values if facts.decide(facts.nonnegative(value)) is None]


def with_room(stated: Facts, part: Part) -> Facts:
    """The facts, with what the limits need of the parameters: Uniform(0, t) has t > 0."""
    variables = [axis.variable for axis in part.axes]
    for variable in variables:
        _check_assumptions(variable, part)
    if all(condition.expr.free.issubset(variables) for condition in part.constraints):
        return stated
    with facts.under(stated):
        return stated.given(*(c for c in project(part.axes, part.constraints)[1] if c.expr.free.isdisjoint(variables)))


def atoms(variable: Any, weights: Mapping[Any, Any], assume: Any = ()) -> Law:
    """The law with these weights on finitely many values. Several variables take tuples of values."""
    if not isinstance(weights, Mapping) or not weights:
        raise ModelError("atoms takes a dict from values to weights, with at least one entry")
    several = isinstance(variable, tuple | list)
    variables = tuple(map(inputs.scalar_variable, variable if several else [variable]))
    stated, parts = inputs.facts_of(assume=assume), []
    for key, value in weights.items():
        with facts.under(stated):
            weight = inputs.expression(value, "a weight")
            parts.append(Part(weight, points=_points(variables, key if several else [key])))
        stated = with_positive(stated, weight, f"the weight of {key}")
    if all(part.weight is ZERO for part in parts):
        raise ModelError("all the weights are zero")
    return finished(Law(variables, tuple(part for part in parts if part.weight is not ZERO), stated))


def _points(variables: tuple[Symbol, ...], values: Any) -> tuple[tuple[Symbol, Any], ...]:
    if not isinstance(values, tuple | list) or len(values) != len(variables):
        raise ModelError(f"the atom {values} needs one value for each of the {len(variables)} variables")
    points = tuple(zip(variables, (inputs.expression(value, "an atom") for value in values), strict=True))
    if any(not value.free.isdisjoint(variables) for _, value in points):
        raise ModelError(f"the atom {values[0]} mentions the law's own variable")
    return points


def with_positive(stated: Facts, weight: Any, what: str) -> Facts:
    signs = stated.sign(weight)
    if signs == NEGATIVE:
        raise ModelError(f"{what} is negative")
    return stated.given(facts.positive(weight)) if signs & POSITIVE and signs != POSITIVE else stated


def renormalised(law: Law, parts: Sequence[Part], stated: Facts, meaning: Meaning = IMPROPER) -> Law:
    """The law of the same variables that is proportional to these parts."""
    kin = law.member.family.name if law.member else law.kin
    raw = Law(law.variables, live(parts, meaning.if_zero), stated, kin=kin, observed=law.observed, preface=law.preface)
    with facts.under(stated):
        return replace(raw, mass=Mass.ONE, scale=1 / meaning.of(raw.integral()), sizes=law.sizes)


def finished(law: Law) -> Law:
    """A law as the user wrote it, once its symbols are checked. Facts about its own variables restrict it."""
    inputs.check_names(law.symbols)
    own = [c for c in law.stated.conditions if not c.expr.free.isdisjoint(law.variables)]
    if not own or law.vectors or law.has_columns:
        return law
    stated = law.stated.without(*law.variables)
    with facts.under(replace(law, stated=stated).given):
        cuts = [c for c in own if not facts.decide(c)]
    if not cuts:
        return law
    with facts.under(stated):
        cuts += without_edges(cuts, law.parts)
        parts = live([part.times(ONE, cuts) for part in law.parts], "the facts leave the law no mass")
    if law.mass is Mass.ONE:
        return renormalised(law, parts, stated).derived()
    return replace(law, parts=parts, stated=stated)
