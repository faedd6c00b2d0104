"""The mode: the value of greatest density."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, product
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.candidates import last_rise
from bayes_sym.decisions.minimiser import Minimiser
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.independence import MANY_AXES, Group, grouped
from bayes_sym.engine.plates.items import in_one_case
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import project
from bayes_sym.engine.vanishing import unless_plainly_zero
from bayes_sym.errors import (
    BayesSymError,
    ModelError,
    NotAttainedError,
    TieError,
    UndefinedError,
)
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import normalised
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.laws.properties import assumed
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.summaries.counting import heaviest
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.one_axis import kernel_of
from bayes_sym.summaries.peaks import NO_FORMULA
from bayes_sym.summaries.profiles import summit
from bayes_sym.summaries.searches import Point, searched
from bayes_sym.summaries.support import as_count, hull, is_countable, require_own_axes, worked_out
from bayes_sym.vectors.modes import highest_point


def mode(law: Law, interior: bool = False) -> Result:
    """The value of greatest density: a column, for several variables. An atom outweighs any density.

    An end of the support counts, unless the mode must be `interior`. Of equally likely values it is the least.
    """
    law = assumed(law, ())
    known, count = law.stated.without(*law.variables), len(law.variables)
    plain, value_at = as_count(law)
    definitions = [value_at(deferred(Mode(plain, v, Subject(interior=interior)), law.free)) for v in plain.variables]
    label = Label("mode(%s)", r"\operatorname{mode}(%s)", ([variable.expr for variable in law.variables],))
    if law.has_columns:
        return highest_point(law, law.variables, label, lambda scalars: mode(scalars, interior))
    return Result(definitions, known, label, law.preface, (count, 1) if count > 1 else None, law.observed).derived()


def as_one_part(law: Law) -> Part:
    """A law whose parts share their axes, as one part."""
    first, *others = law.parts
    if not others:
        return first
    if any((part.axes, part.points) != (first.axes, first.points) for part in others):
        raise ModelError("this needs one density for the whole law, and its parts lie on different kinds of support")
    constraints = common_constraints(law.parts)
    with facts.under(Part(ONE, first.axes, constraints).inside(facts.current())):
        weight = density_of(law.parts)
    if len(law.variables) == 1:
        constraints = tuple(dict.fromkeys((*constraints, *first.axes[0].within(*hull(law)[1:]))))
    return Part(weight, first.axes, tuple(c for c in constraints if c not in first.equations), first.points)


@dataclass(frozen=True)
class Mode:
    """One coordinate of the highest point of a law's parts."""

    law: Law
    variable: Symbol
    subject: Subject

    def unreached(self, error: TieError | NotAttainedError) -> BayesSymError:
        return self.subject.unreached(error)

    def settle(self, part: Part, search: Point) -> Point:
        """What stands for a search that has no closed form."""
        return search

    def merit(self, values: Mapping[Symbol, Expr], value: Expr) -> Expr | None:
        """The probability of a value, for a law of one count."""
        law = self._at(values)
        if len(law.variables) > 1 or not is_countable(law):
            return None
        return law.integral(when(facts.zero(self.variable.expr - value), ONE))

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        return self._best([(part, searched(part) if part.axes else {}) for part in _sheets(self._at(values))])

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        def in_case(pinned: Mapping[Symbol, Expr]) -> Expr:
            return self._value({**pinned, **{symbol: substitute(value, pinned) for symbol, value in values.items()}})

        with facts.under(facts.current().without(*self.law.variables)):  # a risk's facts are about their true values
            log = trace.current()
            requirements, _, lines = log.mark()
            best = by_cases(in_case)
            if len(log.requirements) > requirements and any(line.name == "case" for line in log.lines[lines:]):
                del log.lines[lines:]  # the cases that have no maximum are now conditions, and the steps can do without
                trace.relearn()
                return by_cases(in_case)
            return best

    def _value(self, values: Mapping[Symbol, Expr]) -> Expr:
        law = self._at(values)
        if not self.subject.bounded and len(law.variables) == 1 and is_countable(law):
            if any(part.axes for part in law.parts):
                return _among_integers(law)
        sheets = [replace(part, weight=worked_out(part)) for part in _sheets(_without_lost_atoms(law))]
        return evaluate(self._best([(part, summit(part, self.subject, self.settle)) for part in sheets]))

    def _at(self, values: Mapping[Symbol, Expr]) -> Law:
        require_own_axes(self.law)
        if self.law.vectors:
            raise ModelError("the mode of a vector of symbolic size is found by bs.map_estimator")
        return _own_group(self.law.with_parameters(values), self.variable)

    def _best(self, peaks: Sequence[tuple[Part, Point]]) -> Expr:
        """The coordinate of the highest peak, the least of them on a line. Peaks at one place count together."""
        places = [{v: substitute(value, top) for v, value in part.points} | top for part, top in peaks]
        if len(peaks) == 1:
            return places[0][self.variable]
        if is_on_a_line := len(self.law.variables) == 1:
            order = _ascending([place[self.variable] for place in places])
            peaks, places = [peaks[i] for i in order], [places[i] for i in order]
        best = places[-1][self.variable]
        own = [substitute(part.weight, top) * (ONE if top else indicator(part.constraints)) for part, top in peaks]
        heights = [
            add(
                weight * indicator(facts.zero(place[v] - other[v]) for v in place)
                for other, weight in zip(places, own, strict=True)
            )
            for place in places
        ]
        for index in reversed(range(len(peaks) - 1)):
            rivals = zip(places[index + 1 :], heights[index + 1 :], strict=True)
            gaps = (
                (heights[index] - height, place[self.variable] - places[index][self.variable])
                for place, height in rivals
            )
            wins = indicator(_prevails(lead, gap if is_on_a_line else ONE) for lead, gap in gaps)
            best = when(facts.positive(wins), places[index][self.variable], best)
        return best


def _prevails(lead: Expr, gap: Expr) -> facts.Condition:
    """That a peak is higher than another by `lead`, or is as high and lies below it by `gap`."""
    if facts.is_nonnegative(gap):
        return facts.nonnegative(lead)
    return facts.positive(when(facts.zero(lead), indicator([facts.nonnegative(gap)]), lead))


def _ascending(values: Sequence[Expr]) -> list[int]:
    """The positions of some values, in the order of the values as far as the facts tell it."""

    def compared(first: int, second: int) -> int:
        return -facts.is_negative(values[first] - values[second])

    return sorted(range(len(values)), key=cmp_to_key(compared))


def _own_group(law: Law, variable: Symbol) -> Law:
    """Of many variables, only those that are linked to one bear on its coordinate of the highest point."""
    part = law.parts[0]
    if len(law.parts) > 1 or part.points or len(part.axes) < MANY_AXES:
        return law
    fixed, groups = grouped(Group(part.weight, part.axes, part.constraints))
    [own] = (group for group in groups if variable in dict(group.axes))
    with facts.under(part.inside(facts.current())):
        others = product(group.body for group in groups if group is not own)
        if not facts.has_one_sign(others) or facts.sign(others) == NIL:
            return law
        weight = fixed.body * own.body * (1 if facts.is_nonnegative(others) else -1)
    alone = Part(weight, own.axes, fixed.constraints + own.constraints)
    return Law(tuple(dict(own.axes)), (alone,), law.stated, observed=law.observed) if len(groups) > 1 else law


def _without_lost_atoms(law: Law) -> Law:
    """An atom outweighs a density only in the cases where it has mass, as when the data do not rule it out."""
    if all(part.is_atom for part in law.parts):
        return law
    return replace(law, parts=tuple(part for part in law.parts if not part.is_atom or _has_mass(part)))


def _has_mass(part: Part) -> bool:
    def is_fixed(test: Expr) -> bool:
        return all(axis.variable not in test.free for axis in part.axes)

    is_possible = all(trace.holds(c) for c in part.constraints if is_fixed(c.expr))
    if not is_possible or (weight := in_one_case(part.weight, is_fixed)) is ZERO:
        return False
    return all(trace.holds(need) for need in unless_plainly_zero(weight) if is_fixed(need.expr))


def _sheets(law: Law) -> list[Part]:
    """The parts of the least dimension, which outweigh the others; those that overlap as one."""
    if not (parts := [part for part in law.parts if part.weight is not ZERO]):
        raise UndefinedError("there is no highest point: the data are impossible, or the law has no mass")
    parts = [part for part in parts if part.dimension == min(each.dimension for each in parts)]
    if all(not part.axes for part in parts):
        return parts
    if len(law.variables) == 1:
        whole = replace(law, parts=tuple(parts))
        return [as_one_part(whole) if all(part.axes for part in parts) else _on_integers(whole)]
    groups = {part.points: tuple(other for other in parts if other.points == part.points) for part in parts}
    return [as_one_part(replace(law, parts=group)) for group in groups.values()]


def _on_integers(law: Law) -> Part:
    """Atoms beside a mass function, as one mass function."""
    [axis] = next(part.axes for part in law.parts if part.axes)
    if not all(facts.is_integer(value) for part in law.parts for _, value in part.points):
        raise ModelError("the mode of a mass function beside atoms needs the atoms at whole numbers")
    with facts.under(facts.current().with_axes([axis])):
        weight = add(part.weight * indicator((*part.equations, *part.constraints)) for part in law.parts)
    return Part(weight, (axis,), axis.within(*hull(law)[1:]))


def _among_integers(law: Law) -> Expr:
    [variable], d = law.variables, dummy("d", real=True)
    part, *others = law.parts
    if law.free and not others and not part.points and len(part.axes) == 1:
        [limits], gaps = project(part.axes, part.constraints)
        if not gaps and limits.lo and limits.hi and (limits.hi - limits.lo).integer not in (0, 1):
            with suppress(*NO_FORMULA), trace.attempt():  # shorter than comparing each value with the others
                return last_rise(kernel_of(part).weight, limits)
    try:
        if len(law.parts) == 1:
            with trace.attempt():
                miss = when(facts.zero(d.expr - variable.expr), ZERO, ONE)
                return Minimiser(normalised(law), miss, (d,), ()).value({})
    except (ModelError, UndefinedError, *NO_FORMULA):
        pass
    trace.note("search", "The mode is found by comparing the masses", None, None)
    if law.free:
        [part] = _sheets(law)
        return searched(part)[variable]
    return inputs.expression(heaviest(law), "the mode")
