"""A measure tilted by exp(η·T), and the set of η for which its mass is finite."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.matrices import leading_minors
from bayes_sym.algebra.piecewise import Choice, conjuncts
from bayes_sym.algebra.powers import NotRealError, exp
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.derivation import derive, simplified
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import UndefinedError
from bayes_sym.laws.law import IMPROPER
from bayes_sym.laws.parts import Part
from bayes_sym.priors.functions import dot
from bayes_sym.results.setting import at, closure

Region = tuple[Condition, ...]


class Face(NamedTuple):
    """The values of η at which some are `pinned`, and the others meet strict `conditions`."""

    pinned: dict[Symbol, Expr]
    conditions: Region


@dataclass(frozen=True)
class Tilt:
    """The `parts` of a measure times exp(`multipliers`·`statistics`). `stated` are the facts about other symbols."""

    parts: tuple[Part, ...]
    statistics: tuple[Expr, ...]
    multipliers: tuple[Symbol, ...]
    stated: Facts

    @cached_property
    def tilted(self) -> tuple[Part, ...]:
        with facts.under(self.stated):
            exponent = dot((multiplier.expr for multiplier in self.multipliers), self.statistics)
            return tuple(part.times(exp(exponent)) for part in self.parts)

    def integral(self, function: Expr = ONE) -> Expr:
        with facts.under(self.stated):
            return add(part.integral(function, signed=function is not ONE) for part in self.tilted)

    @cached_property
    def regions(self) -> list[Region] | None:
        """Where the mass is finite, as a union of regions, the widest first. None if that cannot be told."""
        found: list[Region] = [()]
        for part in self.tilted:
            with facts.under(self.stated):
                own = finite_where(part, self.multipliers)
                if own is None:
                    return None
                found = [both for a in found for b in own if (both := _together(*a, *b)) is not None]
        return sorted(found, key=lambda region: sum(condition.signs == NIL for condition in region))

    @cached_property
    def faces(self) -> list[Face]:
        """The same set as its interior and the pieces of its boundary."""
        with facts.under(self.stated):
            found = [face for region in self.regions or () for face in _faces(region, {}, self.multipliers)]
        return sorted(found, key=lambda face: len(face.pinned))


def _together(*conditions: Condition) -> Region | None:
    """The region where all hold, unless that is empty."""
    with facts.assuming():
        for condition in conditions:
            if facts.decide(condition) is False:
                return None
            facts.learn(condition)
    return simplified(conditions, facts.current())


def _faces(region: Region | None, pinned: dict[Symbol, Expr], multipliers: Sequence[Symbol]) -> Iterator[Face]:
    if region is None:
        return
    for condition in region:
        edge = condition.signs & NIL and linear_solution(condition.expr, condition.expr.free.difference(multipliers))
        if edge:
            rest, value = [other for other in region if other != condition], dict([edge])
            if condition.signs != NIL:
                yield from _faces(
                    _together(*rest, Condition(condition.expr, condition.signs ^ NIL)), pinned, multipliers
                )
            more = {symbol: substitute(each, value) for symbol, each in pinned.items()} | value
            yield from _faces(_together(*(at(other, value) for other in rest)), more, multipliers)
            return
    yield Face(pinned, region)


def finite_where(part: Part, multipliers: Sequence[Symbol]) -> list[Region] | None:
    """Where a part's mass is finite, as a union of regions. None if that cannot be told."""
    box, others = project(part.axes, part.constraints)
    if all(axis.discrete and lo is not None and hi is not None for axis, lo, hi in box):
        return [()]
    if len(box) > 1 or any(box[0].axis.variable in condition.expr.free for condition in others):
        return _of_gaussian(part) or _by_integrating(part)
    [(axis, lo, hi)] = box
    with facts.under(facts.current().with_axes([axis])):
        return _by_signs(Problem(part.weight, axis.variable, lo, hi, axis.discrete), multipliers)


def _at_ends(problem: Problem) -> list[Region] | None:
    """Where it converges, from the body's behaviour at the ends and poles."""
    try:
        with trace.tracing(trace.Trace()):
            needs = convergence.conditions(problem)
    except convergence.DivergentError:
        return []
    except trace.UndecidedError:
        return None
    parts = [part for need in needs if need is not None for part in conjuncts(need)]
    return None if None in needs else [simplified(parts, facts.current())]


def _is_plain(regions: list[Region] | None) -> bool:
    return regions is not None and not any(polynomial.calls_in(c.expr, Choice) for each in regions for c in each)


def _by_signs(problem: Problem, multipliers: Sequence[Symbol]) -> list[Region] | None:
    """Where it converges, taking the sign of the multiplier that matters most as a case of its own if need be."""
    whole = _at_ends(problem)
    if _is_plain(whole) or not multipliers:
        return whole

    def decides(multiplier: Symbol) -> int:
        with facts.assuming(facts.positive(multiplier.expr)):
            above = _at_ends(problem)
        with facts.assuming(facts.positive(-multiplier.expr)):
            return _is_plain(above) + _is_plain(_at_ends(problem))

    chosen = max(reversed(multipliers), key=decides)
    rest, cases = [each for each in multipliers if each is not chosen], dict[Region, int]()
    for signs in (NEGATIVE, POSITIVE, NIL):
        with facts.assuming(Condition(chosen.expr, signs)):
            body = substitute(problem.body, {chosen: ZERO}) if signs == NIL else problem.body
            if (own := _by_signs(problem.of(body), rest)) is None:
                return whole
        for region in own:
            cases[region] = cases.get(region, 0) | signs
    return [simplified([Condition(chosen.expr, signs), *region], facts.current()) for region, signs in cases.items()]


def _of_gaussian(part: Part) -> list[Region] | None:
    """The exponential of a quadratic has a finite mass on the whole space where its curvature is definite."""
    variables, exponent = [axis.variable for axis in part.axes], part.weight.factors.get(E, ZERO)
    if (
        part.constraints
        or any(axis.discrete for axis in part.axes)
        or not part.weight.without(E).free.isdisjoint(variables)
    ):
        return None
    if any(polynomial.coefficients(exponent, variable, 2) is None for variable in variables):
        return None
    bends = [[-derivative(derivative(exponent, first), second) for second in variables] for first in variables]
    if any(not bend.free.isdisjoint(variables) for row in bends for bend in row):
        return None
    return [simplified([facts.positive(minor) for minor in leading_minors(bends)], facts.current())]


def _by_integrating(part: Part) -> list[Region] | None:
    """The conditions of a closed form, if the integral diverges on each of their edges. The set is convex."""
    known = facts.current()
    outcome = derive([IMPROPER.of(part.integral())], known)
    if is_open(outcome.values[0]):
        return None
    with facts.under(outcome.known):  # η ≤ 0 and η ≠ 0 are one condition
        region = tuple(dict.fromkeys(Condition(c.expr, facts.sign(c.expr) & c.signs) for c in outcome.conditions))
    for condition in region:
        if condition.signs & NIL or (edge := linear_solution(condition.expr)) is None:
            return None
        values = dict([edge])
        try:
            with facts.under(outcome.known.without(*values)):
                substitute(outcome.values[0], values)  # the mass at an edge is the limit of that inside
            with facts.under(known.given(*(closure(at(c, values)) for c in region if c != condition))):
                derive([part.with_values(values).integral()], facts.current())
        except (UndefinedError, PoleError, NotRealError):
            continue
        return None
    return [region]
