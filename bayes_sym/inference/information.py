"""Fisher information."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import facts_at_index
from bayes_sym.algebra.piecewise import Choice, condition_of, kinks, when
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.independence import MANY_AXES
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.spaces import Items, ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula

_INFINITE = Meaning(Kind.FINITE, "the Fisher information is infinite")


class NotRegularError(UndefinedError):
    """The density jumps at a place that moves with a parameter."""


@dataclass(frozen=True)
class _Regularity:
    """1, if the density has no jump that moves with a parameter. Otherwise the score is not its whole derivative."""

    density: Expr
    edge: Expr
    axes: tuple[Axis, ...]
    region: tuple[Condition, ...]
    parameter: Symbol

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        return ONE

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        edge = substitute(self.edge, at)
        axis = next(axis for axis in reversed(self.axes) if axis.variable in self.edge.free)
        others = (c for c in self.region if axis.variable not in c.expr.free)
        try:
            with facts.assuming(*(Condition(substitute(c.expr, at), c.signs) for c in others)):
                density = substitute(self.density, at)
                roots = solve(edge, axis.variable)
                sides = [[limit(density, axis.variable, Place(r.value, side)) for side in (1, -1)] for r in roots]
        except UnknownOrderError as error:
            if error.blocker is not None and error.blocker.expr.free.isdisjoint(a.variable for a in self.axes):
                trace.holds(error.blocker)
            sides = [[None, None]]
        except UnsolvedError:
            sides = [[None, None]]
        if axis.discrete or any(right is None or right is not left for right, left in sides):
            raise NotRegularError(
                f"the model is not regular: its density jumps where {inputs.shown(facts.zero(self.edge))}, "
                f"which moves with {formula(self.parameter.expr, as_latex=False)}, so it has no Fisher information"
            )
        return ONE


def _regularity(model: Law, params: list[Symbol]) -> list[Expr]:
    premises = []
    for part in model.parts:
        if moving := [p for p in params if part.is_atom and any(p in value.free for _, value in part.points)]:
            raise NotRegularError(f"the model is not regular: an atom moves with {moving[0].source}")
        edges = [*part.constraints, *map(condition_of, polynomial.calls_in(part.weight, Choice))]
        for edge in edges:
            param = next((p for p in params if p in edge.expr.split(*model.variables)[1].free), None)
            if param is None or edge.expr.free.isdisjoint(model.variables):
                continue
            with facts.under(model.own_axes(facts.current()).given(*(c for c in part.constraints if c != edge))):
                is_reached = facts.decide(edge) is None
            if is_reached:
                density = when(edge, part.weight) if edge in part.constraints else part.weight
                check = _Regularity(density, edge.expr, part.axes, part.constraints, param)
                premises.append(deferred(check, (density.free | edge.expr.free) - set(model.variables)))
    return premises


def _expected(model: Law, function: Expr) -> Expr:
    """The mean of a function. Its constant term needs no integral, but in many variables lengthens the formula."""
    terms = polynomial.expand_in(function, *model.variables)
    constant = terms.get(ONE, ZERO) if len(terms) <= MANY_AXES else ZERO
    return _INFINITE.of(constant + model.integral(function - constant) * model.scale)


def _label(params: list[Symbol]) -> Label:
    return Label("I(%s)", "I(%s)", ([param.expr for param in params],))


def entries_of(model: Law, params: list[Symbol], known: Facts) -> tuple[list[Expr], list[Line]]:
    with facts.under(known):
        premises = _regularity(model, params)
    inside = model.own_axes(known).given(*common_constraints(model.parts))
    with facts.under(inside):
        density = density_of(model.parts) * model.scale
        if is_open(density):
            density = derive([density], inside).values[0]
        density = refine(density)
        smooth = not premises and not any(kinks(density, *params))
        try:
            scores = [log_derivative(density, param) for param in params]
            upper = {
                (i, j): -derivative(scores[i], params[j]) if smooth else scores[i] * scores[j]
                for i in range(len(params))
                for j in range(i, len(params))
            }
        except NoDerivativeError as error:
            raise ModelError(
                f"the model's density cannot be differentiated in its parameters: it has {error}"
            ) from None
    single = (
        replace(model, parts=(replace(model.parts[0], weight=density),), scale=ONE) if len(model.parts) == 1 else model
    )
    with facts.under(known):
        distinct = {g: Meaning.provided(_expected(single, g), premises) for g in dict.fromkeys(upper.values())}
    means = {key: distinct[g] for key, g in upper.items()}
    lines = [
        Line(
            "score", "The score", Label("∂ log f/∂%s", r"\frac{\partial \log f}{\partial %s}", (p.expr,)), score, inside
        )
        for p, score in zip(params, scores, strict=True)
    ]
    if smooth and len(params) == 1:
        second = Label("∂² log f/∂%s²", r"\frac{\partial^2 \log f}{\partial {%s}^2}", (params[0].expr,))
        lines.append(Line("curvature", "Its derivative", second, -upper[0, 0], inside))
    reason = "minus the mean of the score's derivative" if smooth else "the mean of the squared score"
    left, right = (_label(params), means[0, 0]) if len(params) == 1 else (None, None)
    lines.append(Line("information", f"The information is {reason}", left, right, known))
    return [means[min(i, j), max(i, j)] for i in range(len(params)) for j in range(len(params))], lines


def information_of(space: ParameterSpace) -> Result:
    """The matrix. Of a parameter that each item has its own of, it holds the entries of one."""
    if (items := space.items) and not items.tied:
        one = information_of(items.space)
        is_closed = not one.outcome.conditions and not any(map(is_open, one.outcome.values))
        if is_closed or items.are_alike or items.own:
            return _added_up(one, space, items)
    if items and items.own:
        raise ModelError("the entries of a simplex of symbolic size have no information matrix here: give the size")
    require_normalised(space.model, space.known, "Fisher information")
    symbols, size = list(space.symbols), len(space.symbols)
    entries, lines = entries_of(space.model, symbols, space.known)
    return Result(entries, space.known, _label(symbols), lines, (size, size) if size > 1 else None).derived()


def _added_up(one: Result, space: ParameterSpace, items: Items) -> Result:
    pairs = product(items.space.symbols, repeat=2)
    known = facts_at_index(space.known, items.index.expr) if items.own else space.known
    with facts.under(known):
        entries = [
            entry if set(pair) & set(items.own) else items.sum(entry)
            for pair, entry in zip(
                pairs, one.definitions if one.outcome.conditions else one.outcome.values, strict=True
            )
        ]
    lines = [
        *steps_to(one, "So one observation has"),
        Line("additivity", "The information of independent observations adds up", None, None, known),
    ]
    return Result(entries, known, one.label, lines, one.shape).derived()


def steps_to(information: Result, reason: str = "So") -> list[Line]:
    outcome = information.outcome
    last = Line("information", reason, information.label, information, outcome.known)
    return [*information.opening, *outcome.lines, last]


def fisher_information(model: Law, *params: Any, assume: Any = ()) -> Result:
    """The information in one parameter, or its matrix for several. A parameter is t, or (t, lowest, highest)."""
    space = parameter_space(model, params, assume)
    if space.has_columns:
        from bayes_sym.inference.vector_information import vector_information

        return vector_information(space)
    return information_of(space)
