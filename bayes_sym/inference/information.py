"""Fisher information, and Jeffreys' prior."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.matrices import determinant
from bayes_sym.algebra.piecewise import Choice, condition_of, kinks, when
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.parameters import ParameterSpace, parameter_space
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
            param = next((p for p in params if p in edge.expr.free), None)
            if param is not None and not edge.expr.free.isdisjoint(model.variables):
                density = when(edge, part.weight) if edge in part.constraints else part.weight
                check = _Regularity(density, edge.expr, part.axes, part.constraints, param)
                premises.append(deferred(check, (density.free | edge.expr.free) - set(model.variables)))
    return premises


def _expected(model: Law, function: Expr) -> Expr:
    """The mean of a function. Its constant term needs no integral."""
    constant = polynomial.expand_in(function, *model.variables).get(ONE, ZERO)
    return _INFINITE.of(constant + model.integral(function - constant) * model.scale)


def _label(params: list[Symbol]) -> Label:
    return Label("I(%s)", "I(%s)", ([param.expr for param in params],))


def _entries(model: Law, params: list[Symbol], known: Facts) -> tuple[list[Expr], list[Line]]:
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
        means = {key: Meaning.provided(_expected(single, g), premises) for key, g in upper.items()}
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
    require_normalised(space.model, space.known, "Fisher information")
    symbols, size = list(space.symbols), len(space.symbols)
    entries, lines = _entries(space.model, symbols, space.known)
    return Result(entries, space.known, _label(symbols), lines, (size, size) if size > 1 else None).derived()


def rows_of(information: Result) -> list[tuple[Expr, ...]]:
    """The matrix, worked out, which must be regular."""
    values, size = information.outcome.values, (information.shape or (1, 1))[0]
    rows = [values[i : i + size] for i in range(0, size * size, size)]
    with facts.under(information.outcome.known):
        if determinant(rows) is ZERO:
            raise UndefinedError("the information matrix is singular: the model does not identify these parameters")
    return rows


def steps_to(information: Result) -> list[Line]:
    outcome = information.outcome
    return [
        *information.opening,
        *outcome.lines,
        Line("information", "So", information.label, information, outcome.known),
    ]


def fisher_information(model: Law, *params: Any, assume: Any = ()) -> Result:
    """The information in one parameter, or its matrix for several. A parameter is t, or (t, lowest, highest)."""
    return information_of(parameter_space(model, params, assume))


@dataclass(frozen=True)
class _RootOfDeterminant:
    entries: tuple[Expr, ...]
    size: int

    def _of(self, entries: Sequence[Expr]) -> Expr:
        return sqrt(determinant([entries[i : i + self.size] for i in range(0, len(entries), self.size)]))

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        return self._of([substitute(entry, at) for entry in self.entries])

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        return self._of([evaluate(substitute(entry, at)) for entry in self.entries])


def jeffreys_prior(model: Law, *params: Any, assume: Any = ()) -> Law:
    """The prior proportional to √det I. It is normalised if it is proper and its mass has a closed form."""
    space = parameter_space(model, params, assume)
    information = information_of(space)
    outcome, rows = information.outcome, rows_of(information)
    with facts.under(outcome.known):
        facts.learn(facts.positive(volume := determinant(rows)))
        exact = deferred(_RootOfDeterminant(information.definitions, len(rows)), information.symbols)
        reason = "Jeffreys' prior is the square root of " + ("its determinant" if len(rows) > 1 else "that")
        return space.prior(sqrt(volume), steps_to(information), reason, outcome.conditions, exact)
