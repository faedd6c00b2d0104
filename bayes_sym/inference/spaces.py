"""The parameters of a model with their ranges, and a prior on them from its kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    Span,
    entry_of,
    facts_at_index,
    for_every,
    items_in,
    mentions,
    reindexed,
)
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.signs import ANY, NIL, NONZERO
from bayes_sym.algebra.statistics import multiplied, statistics_in, summed
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import UndefinedError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results.steps import Label
from bayes_sym.samples.sample import repeated


@dataclass(frozen=True)
class Items:
    """The parameters as one item of a sample has them. If the items are `tied` by a total, its law is only a factor."""

    space: ParameterSpace
    index: Symbol
    span: Span
    tied: bool

    @property
    def own(self) -> list[Symbol]:
        """The parameters of which each item has its own."""
        return [symbol for symbol in self.space.symbols if items_in(symbol.expr, self.index)]

    @property
    def are_alike(self) -> bool:
        return not self.tied and not any(items_in(each.expr, self.index) for each in self.space.model.free)

    def sum(self, term: Expr) -> Expr:
        with facts.under(facts_at_index(facts.current(), self.index.expr)):
            return summed(term, self.index, self.span)

    def product(self, factor: Expr) -> Expr:
        with facts.under(facts_at_index(facts.current(), self.index.expr)):
            return multiplied(factor, self.index, self.span)

    def every(self, conditions: Iterable[Condition]) -> list[Condition]:
        """Conditions on one item, as conditions on each."""
        with facts.under(facts.NO_FACTS):
            own = (c for c in conditions if self.index not in c.expr.free)
            return [Condition(for_every(c.expr, self.index), c.signs) for c in own]

    def common(self, sample: Law) -> Expr:
        """What a sample's density has of the parameters beyond its items' own factors."""
        with facts.under(sample.given):
            rest = sample.parts[0].weight / self.product(self.space.model.parts[0].weight)
        return rest.split(*map(self.whole, self.space.symbols))[1]

    def first(self, count: int) -> ParameterSpace:
        """The parameters of the first few items, as scalars."""
        span, shared = (
            Span(self.span.lo, self.span.lo + count - 1),
            [s for s in self.space.symbols if s not in self.own],
        )
        law = repeated(self.space.model, self.index, span, self.space.known.without(self.index)).written_out()
        places = [span.lo + k for k in range(count)]
        own = [entry_of(self.whole(symbol), place) for place in places for symbol in self.own]
        with facts.under(facts.NO_FACTS):
            ranges = [c for c in self.space.known.conditions if self.index not in c.expr.free]
            there = (Condition(reindexed(c.expr, self.index, place), c.signs) for place in places for c in ranges)
            return ParameterSpace(law, (*own, *shared), law.stated.given(*there))

    def entry(self, name: Symbol) -> Symbol:
        """This item's entry of the vector of that name."""
        return name if name.source.is_Indexed else symbol(sp.IndexedBase(name.source)[self.index.source])

    def whole(self, symbol: Symbol) -> Symbol:
        """The vector that a symbol is an entry of, or else the symbol."""
        with facts.under(facts.NO_FACTS):
            [vector] = for_every(symbol.expr, self.index).free
        return vector


@dataclass(frozen=True)
class ParameterSpace:
    """The free parameters `symbols` of a model, where the facts `known` hold. They fix the further `points`."""

    model: Law
    symbols: tuple[Symbol, ...]
    known: Facts
    points: tuple[tuple[Symbol, Expr], ...] = ()
    items: Items | None = None

    @property
    def reduced(self) -> ParameterSpace:
        """The same for one observation, if the model is a sample of like ones: they have the same priors."""
        if not self.items or not self.items.are_alike:
            return self
        return replace(self.items.space, known=self.items.space.known.without(self.items.index))

    @property
    def has_columns(self) -> bool:
        """Whether some of the parameters are matrix symbols."""
        return any(symbol.source.is_Matrix for symbol in self.symbols)

    @property
    def names(self) -> str:
        return ", ".join(str(symbol.source) for symbol in self.symbols)

    @property
    def label(self) -> Label:
        return Label("π(%s)", r"\pi(%s)", ([symbol.expr for symbol in (*self.symbols, *dict(self.points))],))

    @property
    def part(self) -> Part:
        """The range of the parameters, with the weight 1."""
        axes = tuple(Axis(symbol, self.known.is_integer(symbol.expr)) for symbol in self.symbols)
        signs = (Condition(symbol.expr, self.known.sign(symbol.expr)) for symbol in self.symbols)
        own = about(self.known, self.symbols)
        bounds = [c for c in (*own, *signs) if c.signs not in (NIL, NONZERO, ANY)]
        ties = [c for c in own if c.signs == NIL and statistics_in(c.expr.free)]  # a simplex of symbolic size
        return Part(ONE, axes, (*needed(bounds, self.outside.with_axes(axes)), *ties), self.points)

    @property
    def region(self) -> Part:
        """The range with the equations that are left, and the whole numbers that are ruled out: where a fit may lie."""
        part = self.part
        counts = [axis.variable for axis in part.axes if axis.discrete]
        equations = (c for c in about(self.known, self.symbols) if c.signs == NIL)
        holes = (c for c in about(self.known, counts) if c.signs == NONZERO)
        return replace(part, constraints=tuple(dict.fromkeys((*part.constraints, *equations, *holes))))

    @property
    def outside(self) -> Facts:
        """The facts about the other symbols."""
        outside = self.known.without(*self.symbols)
        others = {s for c in about(self.known, self.symbols) for s in c.expr.free}.difference(self.symbols)
        signs = (Condition(s.expr, self.known.sign(s.expr)) for s in sorted(others, key=lambda symbol: symbol.key))
        return outside.given(
            *(c for c in signs if outside.sign(c.expr) != c.signs and not mentions(c.expr, self.symbols))
        )

    def normalised(self) -> ParameterSpace:
        """The same, for the model with its normalising constant worked out, where that is finite."""
        if self.model.mass is not Mass.RAW and not is_open(self.model.scale):
            return self
        outcome = derive([self.model.normaliser], self.known)
        model = replace(self.model, scale=outcome.values[0], mass=Mass.AS_WRITTEN)
        return replace(self, model=model, known=self.known.given(*outcome.conditions))

    def law(self, part: Part, stated: Facts, mass: Mass, preface: Sequence[Line] = ()) -> Law:
        variables = (*self.symbols, *dict(self.points))
        return Law(variables, (part,), stated, mass, label=self.label, preface=tuple(preface))

    def prior(
        self,
        weight: Expr,
        lines: Sequence[Line],
        reason: str,
        conditions: tuple[Condition, ...] = (),
        exact: Expr | None = None,
    ) -> Law:
        """The prior proportional to a weight, under the current facts. It is normalised if its mass has a closed form.

        A weight that holds only under `conditions` comes with its `exact` definition.
        """
        constant = absolute(weight.split(*self.symbols)[0])
        kernel, known = refine(weight / constant), facts.current()
        part = replace(self.part, weight=kernel)
        last = Line("prior", reason, self.label, kernel, known, (), "∝")
        law = self.law(part, self.outside, Mass.AS_WRITTEN, (*lines, last))
        scale, mass = (ONE, Mass.KERNEL) if is_open(kernel) else _closed_normaliser(law)
        part = replace(part, weight=exact / constant) if conditions and exact else part
        prior = replace(law, parts=(part,), scale=scale, mass=mass)
        prior.outcome = Outcome((kernel * scale,), conditions, (), known)
        return prior


def needed(conditions: Sequence[Condition], known: Facts) -> tuple[Condition, ...]:
    """The conditions that the others do not imply, each as it was written."""
    kept = list(dict.fromkeys(conditions))
    for condition in sorted(kept, key=lambda condition: len(condition.expr.factors))[::-1]:
        with facts.under(known.given(*(other for other in kept if other != condition))):
            if facts.decide(condition):
                kept.remove(condition)
    return tuple(kept)


def _closed_normaliser(law: Law) -> tuple[Expr, Mass]:
    try:
        with facts.under(law.stated):
            mass = [IMPROPER.of(law.integral())]
            derive(mass, law.stated, use_rules=False)  # most are improper, which shows at once at their ends
            outcome = derive(mass, law.stated, effort=2 if len(law.variables) == 1 else 0)
    except UndefinedError:
        return ONE, Mass.KERNEL
    if outcome.conditions or is_open(outcome.values[0]):
        return ONE, Mass.KERNEL
    return 1 / outcome.values[0], Mass.ONE
