"""Conjugate priors: the likelihood's own shape in the parameters, with hyperparameters in the place of the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, PI, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Says, Tag, items_in, markers_in, tag_of
from bayes_sym.algebra.matrices import determinant
from bayes_sym.algebra.powers import exp, log
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.engine.derivation import derive, simplified
from bayes_sym.engine.finiteness import surely_finite
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.spaces import Items, ParameterSpace, needed
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.priors.drafting import DENIAL, Draft
from bayes_sym.priors.factorisation import Factorisation, factorised
from bayes_sym.priors.functions import dot, has_period, kernel_in, named, specialised
from bayes_sym.results import inputs
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula


@dataclass(eq=False, repr=False)
class ConjugatePrior(Law):
    """A family of priors that Bayes' theorem keeps. Like a named family, it takes its members to be proper."""

    own: tuple[Symbol, ...] = ()
    is_settled: bool = True  # whether the facts `stated` are known to make it proper

    @property
    def hyperparameters(self) -> tuple[sp.Symbol, ...]:
        with facts.under(self.stated):
            return tuple(textbook(symbol.expr) for symbol in self.own if symbol in self.free)

    @property
    def proper_when(self) -> sp.Basic:
        """What the hyperparameters are taken to meet, which makes the prior proper: a SymPy Boolean."""
        if not self.is_settled:
            raise NumericalError("when this prior is proper has no formula: give its hyperparameters values with subs")
        assumed = [Condition(symbol.expr, symbol.signs) for symbol in self.own if symbol in self.free]
        conditions = [
            c for c in (*self.stated.conditions, *assumed) if not c.expr.free.isdisjoint(self.own) and not tag_of(c)
        ]
        with facts.under(known := self.stated.without(*self.own).with_axes((symbol, False) for symbol in self.own)):
            return statement(simplified(conditions, known))

    @cached_property
    def proper(self) -> Any:
        return self.proper_when if self.properness is None else self.properness

    @cached_property
    def properness(self) -> Any:
        return None if self.free and not self.is_settled else super().properness

    def _shown(self, as_latex: bool) -> str:
        if not self.is_settled or self.proper_when is sp.true:
            return super()._shown(as_latex)
        joint = r",\quad\text{for }" if as_latex else ",  for "
        return super()._shown(as_latex) + joint + formula(self.proper_when, as_latex)


def conjugate_prior(model: Law, *params: Any, names: Any = None, assume: Any = ()) -> Law:
    """A family of priors whose posteriors are in it too. `names` are the symbols to use for its hyperparameters."""
    whole = parameter_space(model, params, assume, whole=True).reduced
    items = whole.items if whole.items and whole.items.own else None
    if items and items.tied and items.common(whole.model) is not ONE:
        raise ModelError("the conjugate family of this law of symbolic size is not derived: give the size")
    space = _with_angles((items.space if items else whole).normalised())
    form = factorised(space, DENIAL)
    with facts.under(form.known):
        draft = Draft(space, form)
        likelihood = kernel_in(exp(dot(form.natural, form.statistics) - form.cumulant), space.symbols)
        symbols = named(names, draft.usual_names(), whole.model.symbols, "hyperparameter")
        if items:  # what stands with an item's own parameter is updated by that item alone
            pairs = zip(draft.stems, symbols, strict=True)
            symbols = [items.entry(symbol) if draft.meets(slot, items.own) else symbol for slot, symbol in pairs]
    if not symbols:
        raise ModelError(f"the law of the observation does not depend on {space.names}")
    part, stated = _filled(draft, symbols, form)
    label = Label("L(%s)", "L(%s)", ([symbol.expr for symbol in space.symbols],))
    reason = "Hyperparameters in the place of the data give a family that the likelihood keeps"
    opening = Line("likelihood", "As a function of the parameters", label, likelihood, form.known, form.edges, "∝")

    def family(measure: Expr) -> Law:
        lines = [opening, Line("conjugate", reason, space.label, part.weight * measure, part.inside(stated), (), "∝")]
        if items:
            return _for_each_item(whole, items, space.law(part.scaled(measure), stated, Mass.RAW, lines), symbols)
        return as_family(space.law(part.scaled(measure), stated, Mass.RAW, lines), symbols)

    try:
        return family(ONE)
    except UndefinedError:
        if len(form.natural) != len(space.symbols):
            raise
    # A density for the natural parameter, unlike one for these parameters, can always be made proper.
    with facts.under(part.inside(stated)):
        jacobian = determinant([[derivative(value, symbol) for symbol in space.symbols] for value in form.natural])
        return family(kernel_in(jacobian, space.symbols))


def _filled(draft: Draft, symbols: Sequence[Symbol], form: Factorisation) -> tuple[Part, Facts]:
    """The prior in these hyperparameters, and the facts about them."""
    space, values = draft.space, {slot: symbol.expr for slot, symbol in zip(draft.stems, symbols, strict=True)}
    stated = replace(space, known=form.known.without(*space.model.variables)).outside
    stated = stated.with_integers(symbol for slot, symbol in zip(draft.stems, symbols, strict=True) if slot.integer)
    with facts.under(stated):
        bounds = [at(bound, values) for bound in draft.bounds]
        stated = inputs.with_assumptions(stated, [at(condition, values) for condition in draft.assumptions()])
    part = space.part
    part = replace(part, constraints=needed([*bounds, *part.constraints], stated.with_axes(part.axes)))
    with facts.under(part.inside(stated)):
        return replace(part, weight=kernel_in(exp(substitute(draft.exponent, values)), space.symbols)), stated


def _for_each_item(space: ParameterSpace, items: Items, one: Law, symbols: Sequence[Symbol]) -> Law:
    """The family for the whole plate, from that for one item."""
    [part], vectors = one.parts, [items.whole(symbol) for symbol in symbols]
    extents = [Tag(Says.EXTENT, items.index.source).on(each, *items.span) for each in markers_in(vectors)]
    stated = space.outside.given(*extents, *items.every(one.stated.conditions))
    region = tuple(dict.fromkeys([*space.part.constraints, *items.every(part.constraints)]))
    with facts.under(one.given):
        own = exp(add(term for term in polynomial.terms(log(part.weight)) if items_in(term, items.index)))
    with facts.under(stated.given(*region)):
        whole = replace(space.part, weight=part.weight / own * items.product(own), constraints=region)
    return as_family(space.law(whole, stated, Mass.RAW, one.opening), vectors)


def _with_angles(space: ParameterSpace) -> ParameterSpace:
    """A parameter in which the model has the period 2π, and which has no range, gets one turn."""
    for symbol in space.symbols:
        with facts.under(space.model.given):
            is_angle = all(has_period(part.weight, symbol) for part in space.model.parts)
        if is_angle and not about(space.known, [symbol]):
            space = replace(space, known=space.known.given(*Axis(symbol).within(-PI, PI)))
    return space


def as_family(law: Law, hyperparameters: Sequence[Symbol]) -> Law:
    """The law with the conditions for it to be proper among its facts."""
    try:
        with facts.under(law.stated):
            outcome = derive([IMPROPER.of(law.integral())], law.stated)
    except UndefinedError as error:
        raise UndefinedError(f"no prior of the conjugate family is proper: {error}") from None
    law = replace(law, stated=law.stated.given(*outcome.conditions))
    if is_settled := surely_finite(outcome):
        closed = not is_open(outcome.values[0])
        with facts.under(law.stated):
            law = replace(law, mass=Mass.ONE, scale=1 / (outcome.values[0] if closed else IMPROPER.of(law.integral())))
    return specialised(law, ConjugatePrior, own=tuple(hyperparameters), is_settled=is_settled).derived()
