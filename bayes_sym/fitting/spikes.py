"""Likelihoods that grow without bound at one observation, on paths too narrow for any search to find.

An end of the support comes up to the observation, as a Weibull threshold does, or a location sits on it while a scale
shrinks, as in a mixture.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.asymptotics import Leading, Place, leading
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import items_in
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.polynomial import linear
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute
from bayes_sym.data.reading import read_table
from bayes_sym.data.table import Table
from bayes_sym.engine.regions import between, project
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.results import inputs
from bayes_sym.results.filling import name_of
from bayes_sym.results.setting import at
from bayes_sym.results.steps import formula
from bayes_sym.samples.censoring import CensoredSample
from bayes_sym.samples.observed import by_name
from bayes_sym.samples.sample import Sample
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.peaks import NO_FORMULA

ANY_SIZE = 10**9  # stands for the size of a sample that is not known: a smaller one has a spike if this one has
MOST_AXES, LONGEST = 3, 4000  # the latter in characters of a formula's key
SHARES = [number(share) / 128 for share in (1, 127)]  # of the way along a range
_GAP = dummy("gap", positive=True)  # tends to 0 along a path


class _Path(NamedTuple):
    """Some parameters as functions of the gap and of one observation, in words, and the one to restrict."""

    values: dict[Symbol, Expr]
    words: str
    culprit: Symbol


def refuse_spike(model: Law, region: Part, data: Any, subject: Subject) -> None:
    """Refuse if the likelihood, times the weight of the parameters' region, is shown to be unbounded."""
    item = getattr(model, "lifetime", None) or getattr(model, "item", None) or model
    measured = {axis.variable for part in item.parts for axis in part.axes if not axis.discrete}
    if len(measured) != 1 or len(region.axes) < 2 or region.points or item.vectors or item.has_columns:
        return
    spikes = _Spikes(model, item, measured.pop(), region, data)
    with facts.under(region.inside(item.own_axes(item.stated))):
        for path in spikes.paths():
            for side in (1,) if isinstance(model, CensoredSample) else (1, -1):
                with suppress(*NO_FORMULA, ModelError), facts.under(facts.current()):
                    if (need := spikes.need_along(path, side)) is not None:
                        raise subject.unbounded(_explained(path, need))


def refuse_rising_edge(part: Part, subject: Subject) -> None:
    """Refuse a formula in numbers that grows as a power when one parameter goes to an end and the others stay.

    It may do so only for extreme values of the others, as a Student law does with a datum at its known centre.
    """
    box, curved = project(part.axes, part.constraints)
    if not 2 <= len(box) <= MOST_AXES or curved or len(part.weight.key) > LONGEST:
        return
    if any(each.axis.discrete or any(end.free for end in each[1:] if end) for each in box):
        return
    for moving, share in product(box, SHARES):
        t, point = (
            moving.axis.variable,
            {each.axis.variable: between(each, share) for each in box if each is not moving},
        )
        for place in (Place(moving.lo, 1), Place(moving.hi, -1)):
            with suppress(*NO_FORMULA), facts.under(facts.NO_FACTS.with_axes(part.axes)):
                term, trend = leading(substitute(part.weight, point), t, place)
                is_rising = trend > 0 or (not trend and facts.is_negative(term.power))
                if is_rising and facts.is_positive(term.coefficient):
                    end = formula(place.point, as_latex=False) if place.point else "-" * (place.side > 0) + "∞"
                    raise subject.unbounded(f"as {t.source} → {end}: give it a range that keeps it from there")


def _explained(path: _Path, need: Condition) -> str:
    if facts.decide(need):
        return f"as {path.words}: give {path.culprit.source} a range that keeps it from there"
    return f"as {path.words}, where {inputs.shown(need)}: for a local peak, give ranges that leave this out"


@dataclass
class _Spikes:
    model: Law
    item: Law
    x: Symbol
    region: Part
    data: Any

    def __post_init__(self) -> None:
        self.support = common_constraints(self.item.parts)
        self.failed = from_sympy(self.model.failed) if isinstance(self.model, CensoredSample) else ONE
        self.columns = list(self.item.variables)
        if isinstance(self.model, Sample):
            symbols = self.item.free | self.failed.free
            varying = (s for each in symbols for s in items_in(each.expr, self.model.index))
            self.columns = list(dict.fromkeys([*self.columns, *varying]))
        self.marks = {column: dummy(str(column.source), real=True) for column in self.columns}
        self.spiked = {column: mark.expr for column, mark in self.marks.items()}  # the one observation
        self.box = [each for each in project(self.region.axes, self.region.constraints)[0] if not each.axis.discrete]

    @cached_property
    def density(self) -> Expr:
        with facts.assuming(*self.support):
            return density_of(self.item.parts) * self.item.scale

    @cached_property
    def table(self) -> Table | None:
        if self.data is None:
            return None
        if not isinstance(self.model, Sample):
            return read_table(self.data, self.columns)
        given = {name_of(key): values for key, values in by_name(self.model, self.data).items()}
        names = {column.source: name_of(column.source) for column in self.columns}
        return read_table({source: given[name] for source, name in names.items() if name in given}, self.columns)

    def paths(self) -> Iterator[_Path]:
        gap, x = _GAP.expr, self.x
        for (t, _), _, _ in self.box:
            for edge in (c for c in self.support if x in c.expr.free):
                if (line := linear(edge.expr, t)) is not None and line[1] is not ZERO:
                    inward = gap if facts.decide(Condition(ONE, edge.signs)) else -gap
                    near = {t: substitute((inward - line[0]) / line[1], self.spiked)}
                    words = f"{t.source} brings the end of the support up to an observation"
                    yield _Path(near, words, t)
                    for other, value, end in self._to_ends(t, log(gap) ** -2):  # as a lognormal's spread must grow
                        yield _Path({t: substitute(near[t], {other: value}), other: value}, f"{words} and {end}", t)
            if any(self._is_location(t, part) for part in self.item.parts):
                for other, value, end in self._to_ends(t, gap):
                    yield _Path({t: self.spiked[x], other: value}, f"{end} with {t.source} at an observation", other)

    def _is_location(self, t: Symbol, part: Part) -> bool:
        with suppress(*NO_FORMULA):
            return {t, self.x} <= part.weight.free and self.x not in substitute(part.weight, {t: self.x.expr}).free
        return False

    def _to_ends(self, apart: Symbol, small: Expr) -> Iterator[tuple[Symbol, Expr, str]]:
        """Each other parameter near each end of its range."""
        for (other, _), lo, hi in (each for each in self.box if each.axis.variable is not apart):
            for side, end in ((1, lo), (-1, hi)):
                words = formula(end, as_latex=False) if end is not None else "-" * (side > 0) + "∞"
                yield other, -side / small if end is None else end + side * small, f"{other.source} → {words}"

    def need_along(self, path: _Path, side: int) -> Condition | None:
        """What makes it unbounded on a path to the least observation (side 1) or the greatest, if that can hold."""

        def along(expr: Expr) -> tuple[Leading, int]:
            return leading(substitute(expr, path.values), _GAP, Place(ZERO, 1))

        def eventually(conditions: Sequence[Condition]) -> list[Condition]:
            return [Condition(along(c.expr)[0].coefficient, c.signs) for c in conditions]

        there = [at(c, self.spiked) for c in self.support]
        facts.learn(facts.positive((self.x.expr - self.spiked[self.x]) * side), *there)
        inside = eventually([*self.support, *there])
        if any(facts.decide(condition) is False for condition in inside):
            return None
        facts.learn(*inside)
        (peak, rise), (rest, fall) = along(substitute(self.density, self.spiked)), along(self.density)
        weight, pull = along(self.region.weight)
        if rise or fall or pull or facts.decide(facts.positive(-peak.power)) is False:
            return None
        if isinstance(self.model, CensoredSample) and rest.power is not ZERO:
            return None  # the units that are still running have other powers
        ranges = list(self.region.constraints)
        if (table := self.table) is None:
            size = self.model.span.size if isinstance(self.model, Sample) else ONE
            power, row = peak.power + rest.power * (size - 1), {}
        else:
            key = when(facts.positive(self.failed), self.x.expr * side, table.maximum(self.x.expr * side) + 1)
            least = table.minimum(key)
            row = table.row(table.first_row(lambda rows: rows.minimum(key) is least))
            if substitute(self.failed, row) is not ONE:
                return None
            power = peak.power + table.total(rest.power) - substitute(rest.power, row)
            row = {self.marks[column]: value for column, value in row.items()}
            path = path._replace(values={t: substitute(value, row) for t, value in path.values.items()})
            if self.failed is ONE:
                ranges += [each for c in self.support for each in table.binding(c)]
        need = at(facts.positive(-power - weight.power), row)
        sizes = self.model.span.size.free if isinstance(self.model, Sample) else ()
        hardest = at(need, dict.fromkeys(sizes, number(ANY_SIZE)))
        return need if self._can_hold([hardest, *eventually(ranges)]) else None

    def _can_hold(self, conditions: Sequence[Condition]) -> bool:
        """Whether some values of the parameters meet the conditions, whatever the other symbols are."""
        parameters = {axis.variable for axis in self.region.axes}
        own = [c for c in conditions if c.expr.free <= parameters]
        if any(facts.decide(condition) is False for condition in conditions):
            return False
        witnesses = sampling.points((), facts.NO_FACTS.with_axes(self.region.axes).given(*own), 3)
        return any(all(facts.decide(at(c, point)) for c in conditions) for point in witnesses)
