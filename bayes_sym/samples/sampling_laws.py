"""The law of a statistic."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import Generic, markers_in, mentions, span_of
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.statistics import OPPOSITE, flattened, statistics_in
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import provided
from bayes_sym.engine.derivation import EFFORT, simplified
from bayes_sym.engine.plates.closing import MOVES, integral
from bayes_sym.engine.plates.images import Image
from bayes_sym.engine.plates.regions import Region, items_of, named_items, vectors_like, with_item_apart
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import Line, NoRuleError, Role, UndecidedError
from bayes_sym.errors import ModelError
from bayes_sym.laws.lattices import as_shift
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.merging import merged
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.samples.sample import Sample

MOST_CONVOLVED = 4  # observations, when no transform can be inverted


def sampling_law(law: Law, statistic: Any, variable: Any) -> Law:
    """The law of a function of a law that has vectors: samples, or a parameter for each item."""
    new = inputs.variable(variable, "the variable of the statistic's law")
    with facts.under(law.given):
        function = inputs.expression(statistic, "the statistic")
    if isinstance(law, Sample):
        law.refuse_lone_variable(function)
    if new in law.symbols | function.free:
        raise ModelError(f"{variable} is already a symbol of the sample: give the statistic's law a new one")
    if not mentions(function, law.variables):
        raise ModelError(f"{statistic} is no function of the sample: write it with .sum, .mean, .max or .min")
    if function.free.isdisjoint(law.vectors):
        named = sorted((s for s in function.free if mentions(s.expr, law.variables)), key=lambda s: s.key)
        return marginal_of(law, named).transform(new.source, function)
    with suppress(NoRuleError):
        return _by_images(law, function, new).derived()
    if isinstance(law, Sample) and law.item is not None and 0 < (law.span.size.integer or 0) <= MOST_CONVOLVED:
        return law.written_out().transform(new.source, inputs.sympy_of(statistic, "the statistic").doit())
    raise ModelError(
        f"no closed form was found for the law of {statistic}; its moments may still have one, through bs.expectation"
    )


def _groups(whole: Image) -> list[tuple[Axis, ...]]:
    """The vectors that are integrated together: each on its own, unless something ties the items of two."""
    vectors = {axis: axis.variable for axis in whole.axes if isinstance(axis.variable, Generic)}
    links = [each.expr for each in statistics_in(whole.function.free | whole.weight.free)]
    links += [condition.expr for condition in whole.constraints]
    if all(len(link.free.intersection(vectors.values())) < 2 for link in links):
        return [(axis,) for axis in vectors]
    return list(dict.fromkeys(vectors_like(marker, whole.axes, whole.constraints) for marker in vectors.values()))


def _with_entries_apart(whole: Image, vectors: tuple[Axis, ...]) -> Image:
    """The same measure and function, with each item that the function names as variables of its own."""
    span = span_of(markers_in(axis.variable for axis in vectors)[0], whole.constraints)
    for index in dict.fromkeys(named_items(Region(whole.function, whole.axes, whole.constraints), vectors)):
        [function, *atoms], [measure, *_] = (
            with_item_apart(Region(body, whole.axes, whole.constraints), vectors, index) for body in whole[:2]
        )
        is_tied = any(c.signs == NIL for c in measure.constraints)
        if atoms or index.free or len(measure.axes) == len(whole.axes) or is_tied:
            raise NoRuleError
        trace.require(facts.nonnegative(span.hi - index))
        whole = Image(function.body, *measure)
    return whole


def _without(whole: Image, vectors: tuple[Axis, ...]) -> list[Image]:
    """The measure with some vectors exchanged for the statistics of them that the function has."""
    whole, markers = _with_entries_apart(whole, vectors), [axis.variable for axis in vectors]
    axes = tuple(axis for axis in whole.axes if axis not in vectors)
    others = tuple(c for c in whole.constraints if c.expr.free.isdisjoint(markers))
    roles = {v: Role.DISCRETE if discrete else Role.CONTINUOUS for v, discrete in axes}
    trace.relearn()
    with facts.under(facts.current().with_axes(axes).given(*others)), trace.playing(roles):
        items, ties = items_of(vectors, [c for c in whole.constraints if c not in others])
        if items.omitted:
            trace.require(facts.positive(items.count))
        weight = flattened(whole.weight * ties)
        if whole.function.free.isdisjoint(markers):
            return [Image(whole.function, integral(items, weight), axes, others)]
        items, weight = items.absorbing(weight)
        kinds = {each.kind for each in items.statistics(flattened(whole.function))}
        if kinds >= OPPOSITE.keys() and not any(axis.discrete for axis in items.axes):
            trace.require(facts.positive(items.count - 1))  # the extremes of one item have no joint density
        for move in MOVES:
            with suppress(NoRuleError), trace.attempt():
                images = move(items, flattened(whole.function), weight, integral)
                return [i._replace(axes=(*axes, *i.axes), constraints=(*others, *i.constraints)) for i in images]
    raise NoRuleError


def _images(law: Law, function: Expr, known: Facts) -> tuple[list[Image], Facts, list[Line]]:
    [part, *others] = law.parts
    if others or part.points:
        raise NoRuleError
    with facts.under(known), trace.tracing(trace.Trace(effort=EFFORT)) as log:
        try:
            images = [Image(function, evaluate(part.weight * law.normaliser), part.axes, part.constraints)]
            for vectors in reversed(_groups(images[0])):
                images = [each for image in images for each in _without(image, vectors)]
        except UndecidedError as undecided:
            raise ModelError(
                f"the law depends on whether {inputs.shown(undecided.condition)}: pass that in `assume`"
            ) from None
    return images, known.given(*log.requirements, *map(facts.nonzero, log.provisos)), log.lines


def _by_images(sample: Law, function: Expr, new: Symbol) -> Law:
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
    return replace(law, stated=stated, scale=scale, observed=sample.observed, preface=(opening, *lines, *law.preface))


def _carried(image: Image, new: Symbol, known: Facts) -> Law:
    if not image.axes:
        return Law((new,), (Part(image.weight, points=((new, image.function),)),), known, Mass.ONE)
    part = Part(image.weight, image.axes, image.constraints)
    [axis, *others] = image.axes
    line = None if others else polynomial.linear(image.function, axis.variable)
    if line and (
        as_shift(part, image.function, axis.variable) if axis.discrete else facts.sign(line[1]) in (POSITIVE, NEGATIVE)
    ):
        moved = replace(part, axes=(axis._replace(variable=new),))
        moved = moved.with_values({axis.variable: (new.expr - line[0]) / line[1]}).scaled(1 / absolute(line[1]))
        return Law((new,), (moved,), known, Mass.ONE)
    law = Law(tuple(each.variable for each in image.axes), (part,), known, Mass.ONE)
    needed = [variable for variable in law.variables if variable in image.function.free]
    return (marginal_of(law, needed) if len(needed) < len(law.variables) else law).transform(new.source, image.function)
