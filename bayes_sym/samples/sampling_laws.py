"""The law of a statistic."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import markers_in, mentions, span_of
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.statistics import flattened
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import provided
from bayes_sym.engine.derivation import EFFORT, simplified
from bayes_sym.engine.plates.closing import MOVES, integral
from bayes_sym.engine.plates.images import Image
from bayes_sym.engine.plates.regions import Region, items_of, named_items, with_item_apart
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.trace import Line, NoRuleError, UndecidedError
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.merging import merged
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs

if TYPE_CHECKING:
    from bayes_sym.samples.sample import Sample

MOST_CONVOLVED = 4  # observations, when no transform can be inverted


def sampling_law(sample: Sample, statistic: Any, variable: Any) -> Law:
    new = inputs.variable(variable, "the variable of the statistic's law")
    with facts.under(sample.given):
        function = inputs.expression(statistic, "the statistic")
    sample.refuse_lone_variable(function)
    if new in sample.symbols | function.free:
        raise ModelError(f"{variable} is already a symbol of the sample: give the statistic's law a new one")
    if not mentions(function, sample.variables):
        raise ModelError(f"{statistic} is no function of the sample: write it with .sum, .mean, .max or .min")
    entries = [s for s in function.free if any(m.position_of(s) is not None for m in markers_in(sample.variables))]
    if function.free.isdisjoint(sample.variables):
        return marginal_of(sample, entries).transform(new.source, function)
    with suppress(NoRuleError):
        return _by_images(sample, function, new).derived()
    if sample.item is not None and (sample.span.size.integer or MOST_CONVOLVED + 1) <= MOST_CONVOLVED:
        return sample.written_out().transform(new.source, inputs.sympy_of(statistic, "the statistic").doit())
    raise ModelError(
        f"no closed form was found for the law of {statistic}; its moments may still have one, through bs.expectation"
    )


def _with_entries_apart(region: Region, function: Expr) -> tuple[Region, Expr]:
    """The sample's measure and a function of it, with each item that the function names as variables of its own."""
    vectors = region.axes
    span = span_of(markers_in(axis.variable for axis in vectors)[0], region.constraints)
    for index in dict.fromkeys(named_items(region._replace(body=function), vectors)):
        [moved, *atoms] = with_item_apart(region._replace(body=function), vectors, index)
        if atoms or index.free or len(moved.axes) == len(region.axes) or any(c.signs == NIL for c in moved.constraints):
            raise NoRuleError
        trace.require(facts.nonnegative(span.hi - index))
        [region], function = with_item_apart(region, vectors, index), moved.body
    return region, function


def _images(sample: Sample, function: Expr, known: Facts) -> tuple[list[Image], Facts, list[Line]]:
    [part] = sample.parts
    with facts.under(known), trace.tracing(trace.Trace(effort=EFFORT)) as log:
        try:
            region = Region(evaluate(part.weight * sample.normaliser), part.axes, part.constraints)
            region, function = _with_entries_apart(region, function)
            own = tuple(axis for axis in region.axes if axis not in part.axes)
            ranges = tuple(c for c in region.constraints if own and c.expr.free.isdisjoint(sample.variables))
            items, ties = items_of(part.axes, [c for c in region.constraints if c not in ranges])
            if own:
                trace.require(facts.positive(items.count))
                facts.restore(facts.current().with_axes(own).given(*ranges))
            items, weight = items.absorbing(flattened(region.body * ties))
            for move in MOVES:
                with suppress(NoRuleError), trace.attempt():
                    images = move(items, flattened(function), weight, integral)
                    images = [i._replace(axes=(*own, *i.axes), constraints=(*ranges, *i.constraints)) for i in images]
                    return images, known.given(*log.requirements, *map(facts.nonzero, log.provisos)), log.lines
        except UndecidedError as undecided:
            raise ModelError(
                f"the law depends on whether {inputs.shown(undecided.condition)}: pass that in `assume`"
            ) from None
    raise NoRuleError


def _by_images(sample: Sample, function: Expr, new: Symbol) -> Law:
    stated = sample.stated.without(*sample.variables)
    images, known, lines = _images(sample, function, stated)
    needs = simplified([c for c in known.conditions if c not in stated.conditions], stated)
    with facts.under(known):
        law, *others = (_carried(image, new, known) for image in images)
        if others:
            parts = merged([part.scaled(each.scale) for each in (law, *others) for part in each.parts])
            law = Law((new,), tuple(parts), known, Mass.ONE)
    opening = Line("statistic", "The statistic is", new.expr, function, sample.given)
    with facts.under(stated):
        guard = provided(needs, f"this form of the statistic's law needs {' and '.join(map(inputs.shown, needs))}")
        scale = law.scale * guard
    return replace(law, stated=stated, scale=scale, preface=(opening, *lines, *law.preface))


def _carried(image: Image, new: Symbol, known: Facts) -> Law:
    if not image.axes:
        return Law((new,), (Part(image.weight, points=((new, image.function),)),), known, Mass.ONE)
    part = Part(image.weight, image.axes, image.constraints)
    [axis, *others] = image.axes
    line = None if others else polynomial.linear(image.function, axis.variable)
    if line and (line[1].integer in (1, -1) if axis.discrete else facts.sign(line[1]) in (POSITIVE, NEGATIVE)):
        moved = replace(part, axes=(axis._replace(variable=new),))
        moved = moved.with_values({axis.variable: (new.expr - line[0]) / line[1]}).scaled(1 / absolute(line[1]))
        return Law((new,), (moved,), known, Mass.ONE)
    law = Law(tuple(each.variable for each in image.axes), (part,), known, Mass.ONE)
    needed = [variable for variable in law.variables if variable in image.function.free]
    return (marginal_of(law, needed) if len(needed) < len(law.variables) else law).transform(new.source, image.function)
