"""What a test is asked: a null within a prior, and two losses. From those, where it accepts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, log_derivative
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Says, generic, is_itemwise, mentions, tags
from bayes_sym.algebra.piecewise import conjuncts, kinks, when
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.statistics import Statistic
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.regions import project
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.fitting.surfaces import refuse_ties_to_data
from bayes_sym.hypotheses.constants import one_constant, require_one_constant
from bayes_sym.hypotheses.hypothesis import Hypothesis, restricted, within_range
from bayes_sym.hypotheses.items import size_of, sizes_in
from bayes_sym.hypotheses.reduction import by_pivot, reduction
from bayes_sym.hypotheses.region import Region, by_formula, constant, ratio_undone
from bayes_sym.hypotheses.shapes import shape_of
from bayes_sym.hypotheses.sums import summed
from bayes_sym.hypotheses.thresholds import Thresholds
from bayes_sym.inference.posterior import EVIDENCE, model_and_prior, posterior_law
from bayes_sym.laws.constructors import with_positive
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about, stated_together
from bayes_sym.laws.properties import conditional_label
from bayes_sym.laws.restrictions import cut_at_entries
from bayes_sym.numerics import evaluate
from bayes_sym.results import inputs
from bayes_sym.results.filling import by_item, name_of
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, at
from bayes_sym.results.steps import Label
from bayes_sym.samples.observed import by_name, is_named
from bayes_sym.samples.sample import iid

_FINITE = Meaning(Kind.FINITE, EVIDENCE.if_infinite)


@dataclass(frozen=True)
class Question:
    """A false rejection of the `null` costs `a0`, and a false acceptance `a1`."""

    model: Law
    prior: Law
    null: Condition
    a0: Expr
    a1: Expr
    data: Any
    known: Facts
    ties: tuple[Condition, ...] = ()  # the facts that nobody stated, between the null's constants and the prior's

    @staticmethod
    def read(model: Any, prior: Any, null: Any, a0: Any, a1: Any, data: Any, assume: Any) -> Question:
        model, prior = model_and_prior(model, prior)
        if data is not None:
            refuse_ties_to_data(model, prior.variables, assume, prior)
        prior, assume = cut_at_entries(prior, assume)
        known = stated_together((model, prior), assume)
        prior = within_range(prior, known)
        with facts.under(prior.own_axes(prior.stated)):
            event = inputs.event(null, "the null")
            event = event._replace(expr=refine(event.expr))  # without the cases that cannot arise
            losses = inputs.expression(a0, "a0"), inputs.expression(a1, "a1")
        inputs.check_names(model.symbols.union(prior.symbols, event.expr.free, *(loss.free for loss in losses)))
        if not event.expr.free.isdisjoint(model.variables) or not mentions(event.expr, prior.variables):
            names = ", ".join(str(v.source) for v in prior.variables)
            raise ModelError(f"the null must be an event about {names} that may be true or false, and not {null}")
        for name, loss in zip(("a0", "a1"), losses, strict=True):
            if loss is ZERO or not loss.free.isdisjoint((*model.variables, *prior.variables)):
                raise ModelError(f"{name} must be a positive constant; for other losses use bs.bayes_estimator")
            known = with_positive(known, loss, name)
        question = Question(model, prior, event, *losses, data, known.given(*_distinct(prior))).checked()
        question = question if data is None else question._at_constants_in_data()
        with facts.under(question.known):
            room = [need for need in question._room() if not facts.decide(need)]
        ties = tuple(need for need in dict.fromkeys(room) if len(need.expr.free) > 1)
        return replace(question, known=question.known.given(*room), ties=ties)

    def _at_constants_in_data(self) -> Question:
        """The question at the size of the data, and at what they give to constants of the null and of the losses."""
        used = self.null.expr.free | self.a0.free | self.a1.free
        sizes = sizes_in([Hypothesis("H", self.model, self.prior, self.known)], self.data)
        question = self.at(sizes) if self.prior.vectors or not used.isdisjoint(sizes) else self
        names = {s.key for s in used.difference(self.prior.variables) if s.source.is_Symbol or s.source.is_Matrix}
        given = {key: self.data[key] for key in self.data if str(key) in names} if is_named(self.data) else {}
        if not given:
            return question
        rest = {key: self.data[key] for key in self.data if key not in given}
        return replace(question, data=rest).at(inputs.substitutions(given, used))

    def _at_data(self, result: Result) -> Result:
        """A result with the covariates that the data give: a column, if it is about any item."""
        if self.data is None or not self.model.vectors:
            return result
        held = {s for tag in tags(result.given.conditions, Says.DATA) for s in tag.free}
        names = _vector_names(result.symbols) - _vector_names(held)
        if columns := {key: each for key, each in by_name(self.model, self.data).items() if name_of(key) in names}:
            first, others = self.model.vectors[0], set(map(name_of, columns)) - _vector_names(self.model.symbols)
            extents = [facts.positive(tag.expr) for tag in tags(self.model.given.conditions, Says.EXTENT)]
            like_first = [extent for extent in extents if first in extent.expr.free]
            for name in sorted(others):  # a vector that only the null has is as long as the sample
                base = next(s.source.base for s in result.symbols if s.source.is_Indexed and name_of(s.source) == name)
                extents += [at(each, {first: generic(base[first.source.indices[0]]).expr}) for each in like_first]
            return result.with_facts(lambda known: known.given(*extents)).subs(columns)
        return by_item(result)

    def _room(self) -> list[Condition]:
        """What the null's constants must meet for both sides to be possible: in t <= t0, that t0 is in range."""
        with facts.under(self.known.without(*self.prior.variables)):
            parts = [side.parts[0] for side in self.sides if len(side.parts) == 1]
            needs = [need for part in parts for need in project(part.axes, part.constraints)[1]]
        return [need for need in needs if need.expr.free and not mentions(need.expr, self.prior.bound)]

    def checked(self) -> Question:
        """Itself, if the prior gives each side a definite and positive weight."""
        _ = self.shared
        causes = "has prior probability 0, so no data could support it", "has prior probability 1: there is no test"
        for side, cause in zip(self.sides, causes, strict=True):
            try:
                with facts.under(side.stated):
                    mass = derive([side.integral()], side.stated, effort=1)
            except UndefinedError:
                continue
            if mass.values[0] is ZERO and not mass.conditions:  # an improper side may be finite only where it is empty
                point = NIL in (self.null.signs, (~self.null).signs)
                remedy = ". Give the point a mass of its own: bs.mixture((w, bs.atoms(t, {t0: 1})), (1 - w, prior))"
                raise ModelError(f"the null {inputs.shown(self.null)} {cause}{remedy * point}")
        return self

    def at(self, values: Values) -> Question:
        """The question at some values of its constants."""
        values = {old: new for old, new in values.items() if old not in self.prior.variables}
        there = Hypothesis("H", self.model, self.prior, self.known).at(values)
        model, prior, known = there.model, there.prior, there.known
        with facts.under(known.without(*prior.variables)):
            a0, a1 = substitute(self.a0, values), substitute(self.a1, values)
            null = at(self.null, completed(values, self.null.expr.free))
            ties = tuple(tie for tie in (at(each, values) for each in self.ties) if len(tie.expr.free) > 1)
            return Question(model, prior, null, a0, a1, self.data, known, ties).checked()

    def before_the_data(self) -> Question:
        """The same test of as many observations, not yet made."""
        model, hypothesis = self.model, Hypothesis("H", self.model, self.prior, self.known)
        if model.vectors:
            return replace(self, data=None).at(sizes_in([hypothesis], self.data))
        size = size_of([hypothesis], self.data)
        return replace(self, model=model if size is ONE else iid(model, size), data=None)

    @cached_property
    def shared(self) -> list[Symbol]:
        """The variables of the improper factor that a mixture's parts have in common."""
        return list(require_one_constant(self.prior, "the prior"))

    def _split(self, law: Law) -> list[Law]:
        known = self.known.without(*law.variables).merged(law.stated)
        with facts.under(law.own_axes(known)):
            return [restricted(law, conjuncts(event), known) for event in (self.null, ~self.null)]

    @cached_property
    def sides(self) -> list[Law]:
        """The prior on the null, and on the alternative."""
        return self._split(self.prior)

    @cached_property
    def belief(self) -> Law:
        data = self.data
        if self.model.vectors and is_named(data):  # less the lists that only the null uses
            own = _vector_names(self.null.expr.free) - _vector_names(self.model.symbols | self.prior.symbols)
            data = {key: data[key] for key in data if name_of(key) not in own}
        return posterior_law(self.model, self.prior, data, self.known.conditions)

    @cached_property
    def masses(self) -> Result:
        """The posterior's mass on the null and on the alternative, up to a common factor."""
        with facts.under(self.belief.stated):
            masses = [_FINITE.of(side.integral()) for side in self._split(self.belief)]
        return Result(masses, self.belief.stated, shape=(2, 1), observed=self.belief.observed)

    @cached_property
    def probability(self) -> Result:
        belief, known = self.belief, self.belief.stated
        label = conditional_label("P", "P", Label("H0", "H_0"), belief, "()")
        with facts.under(known):
            mass = self.masses.definitions[0]
            whole = EVIDENCE.of(summed(self.masses.definitions)) if len(belief.parts) > 1 else 1 / belief.scale
            definition = mass / whole
        opening = Line("definition", "The null's share of the posterior is", label, definition, known)
        definition = Meaning.provided(definition, one_constant(self.prior, "the prior"))
        result = Result([definition], known, label, (belief, opening), observed=belief.observed).derived()
        if self.ties:
            conditions = (*self.ties, *result.outcome.conditions)
            result.outcome = result.first_outcome = replace(result.outcome, conditions=conditions)
        return self._at_data(result)

    @cached_property
    def critical(self) -> Expr:
        return self.a1 / (self.a0 + self.a1)

    @staticmethod
    def decided(gap: Expr) -> Expr:
        """1 where the gap is positive. A number is compared as closely as it takes, and a tie rejects."""
        if gap.free:
            return when(facts.positive(gap), ONE)
        return ONE if evaluate(to_sympy(gap), 3) > 0 else ZERO

    @cached_property
    def region(self) -> Region:
        """Where the null is accepted: in a statistic if that can be solved for, and else in its probability."""
        outcome = self.probability.outcome
        with facts.under(outcome.known):
            [chance], symbols = outcome.values, outcome.values[0].free
            gap = chance - self.critical if symbols or self.critical.free else summed([chance, -self.critical])
            if not gap.free:
                return constant(self.decided(gap) is ONE)._replace(reason="")
            observed = _statistics(symbols, self.belief.observed)
            return (observed and self._solved(gap, observed)) or Region(chance, lo=self.critical)

    def _solved(self, gap: Expr, observed: list[Symbol]) -> Region | None:
        null, rest = self.masses.outcome.values
        sides = null * self.a0, -rest * self.a1
        if (logarithm := ratio_undone(*sides)) and (found := by_formula(logarithm, observed)):
            return found
        if found := by_formula(summed(sides), observed):
            return found
        if self.model.has_columns:
            return None
        if len(observed) > 1 and (found := by_pivot(self.belief, self.null, self.critical)):
            return found
        return self._in_one_statistic(gap, observed)

    def _in_one_statistic(self, gap: Expr, observed: list[Symbol]) -> Region | None:
        assert self.belief.update is not None
        (prior, value, support), (null, rest) = self.belief.update, self.masses.outcome.values
        kernel = value.split(*prior.variables)[1]
        if (one := reduction(gap, _scores(kernel, support, prior), observed)) is None:
            return None
        if isinstance(whole := observed[0], Statistic):
            support = tuple(for_all(c, whole.span) if is_itemwise(c) else c for c in support)
        with facts.under(one.known.given(*one.bounds([gap, null, rest]))):
            gap, kernel = (refine(substitute(each, one.values)) for each in (gap, kernel))
            with facts.assuming(*about(self.known, prior.variables)):
                shape = shape_of(kernel, [at(c, one.values) for c in support], prior, self.null, one.variable)
            search = Thresholds(gap, lambda: substitute(null / rest, one.values), one.variable)
            found = (one.values and by_formula(gap, [one.variable])) or search.region(shape)
        return found and found._replace(statistic=substitute(found.statistic, {one.variable: one.statistic}))


def _vector_names(symbols: Iterable[Symbol]) -> set[str]:
    return {name_of(each.source) for each in symbols if each.source.is_Indexed}


def _scores(kernel: Expr, support: Sequence[Condition], prior: Law) -> list[Expr]:
    """The derivatives of the log likelihood, if they determine it."""
    if not kinks(kernel) and all(edge.expr.free.isdisjoint(prior.variables) for edge in support):
        with suppress(NoDerivativeError):
            return [log_derivative(kernel, parameter) for parameter in prior.variables]
    return []


def _statistics(symbols: frozenset[Symbol], observed: frozenset[Symbol]) -> list[Symbol]:
    """The symbols that are functions of the data. A sample stands in a formula only through its statistics."""
    moving = [symbol for symbol in symbols if not symbol.free.isdisjoint(observed)]
    within = {inner for symbol in moving if isinstance(symbol, Compound) for inner in symbol.free - {symbol}}
    return sorted(set(moving) - within, key=lambda symbol: symbol.key)


def _distinct(prior: Law) -> list[Condition]:
    """That atoms which are written differently are different."""
    points = [part.points[0][1] for part in prior.parts if len(prior.variables) == 1 and not part.axes]
    gaps = (facts.nonzero(first - second) for first, second in combinations(dict.fromkeys(points), 2))
    with facts.under(prior.stated):
        return [gap for gap in gaps if facts.decide(gap) is None]
