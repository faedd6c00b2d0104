"""The parameters of a model with their ranges, and a prior on them from its kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.polynomial import linear
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.signs import ANY, NIL, NONZERO
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import IMPROPER, Law, Mass, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.steps import Label


def parameters_of(model: Law, params: Sequence[Any], assume: Any, whole: bool = False) -> tuple[list[Symbol], Facts]:
    """The parameters, and the facts with their ranges. Without a range, the density's own factors give it.

    Only with `whole` may a parameter be an integer.
    """
    if not params:
        raise ModelError("name the parameters, each as t or as (t, lowest, highest)")
    known, symbols = inputs.with_assumptions(model.stated, assume), []
    for param in params:
        with facts.under(model.own_axes(known)):
            if isinstance(param, tuple | list):
                counted = whole and bool(param) and known.is_integer(inputs.variable(param[0], "a parameter").expr)
                axis, ends = inputs.read_range(param, discrete=counted)
            else:
                axis = Axis(inputs.variable(param, "a parameter"))
                implied = (c for part in model.parts for c in positive_parts(part.weight, axis.variable, counts=True))
                ends = tuple(c for c in implied if c.expr.free.isdisjoint(model.variables) and not facts.decide(c))
        inputs.check_names([*model.symbols, axis.variable])
        if axis.variable not in model.free and any(
            c.signs == NIL and axis.variable in c.expr.free for c in known.conditions
        ):
            known = known.without(axis.variable)  # a simplex's last coordinate, which the others fix
            continue
        if axis.variable not in model.free or axis.variable in symbols:
            raise ModelError(f"{axis.variable.source} is not a parameter of the model, or is named twice")
        if known.is_integer(axis.variable.expr) and not whole:
            raise UndefinedError(f"{axis.variable.source} is an integer, so the model has no derivative in it")
        symbols.append(axis.variable)
        products = (c for c in about(known, symbols) if len(c.expr.factors) > 1)
        with facts.under(facts.NO_FACTS):
            known = known.given(*ends, *(part for c in products for part in conjuncts(c)))  # p (1 - p) > 0
    return symbols, known.without(*model.variables)


@dataclass(frozen=True)
class ParameterSpace:
    """The free parameters `symbols` of a model, where the facts `known` hold. They fix the further `points`."""

    model: Law
    symbols: tuple[Symbol, ...]
    known: Facts
    points: tuple[tuple[Symbol, Expr], ...] = ()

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
        bounds = [c for c in (*about(self.known, self.symbols), *signs) if c.signs not in (NIL, NONZERO, ANY)]
        return Part(ONE, axes, needed(bounds, self.outside.with_axes(axes)), self.points)

    @property
    def outside(self) -> Facts:
        """The facts about the other symbols."""
        return self.known.without(*self.symbols)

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
        scale, mass = (ONE, Mass.AS_WRITTEN) if is_open(kernel) else _closed_normaliser(law)
        part = replace(part, weight=exact / constant) if conditions and exact else part
        prior = replace(law, parts=(part,), scale=scale, mass=mass)
        prior.outcome = Outcome((kernel * scale,), conditions, (), known)
        return prior


def needed(conditions: Sequence[Condition], known: Facts) -> tuple[Condition, ...]:
    """The conditions that the others do not imply, each as it was written."""
    kept = list(dict.fromkeys(conditions))
    for condition in sorted(kept[::-1], key=lambda condition: -len(condition.expr.factors)):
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
        return ONE, Mass.AS_WRITTEN
    if outcome.conditions or is_open(outcome.values[0]):
        return ONE, Mass.AS_WRITTEN
    return 1 / outcome.values[0], Mass.ONE


def parameter_space(model: Any, params: Sequence[Any], assume: Any, whole: bool = False) -> ParameterSpace:
    """The parameters that a user names. Of chances that add up to 1, the others fix the last that is named."""
    model = law_of(model, "the model")
    named = [inputs.variable(p[0] if isinstance(p, tuple | list) and p else p, "a parameter") for p in params]
    points: dict[Symbol, Expr] = {}
    for equation in [c.expr for c in model.stated.conditions if c.signs == NIL and not c.expr.free.isdisjoint(named)]:
        unnamed = sorted(equation.free.difference(named), key=lambda symbol: (symbol not in model.free, symbol.key))
        fixed = (unnamed or [symbol for symbol in named if symbol in equation.free])[-1]
        if line := linear(equation, fixed):
            value = {fixed: -line[0] / line[1]}
            model, points = model.with_parameters(value), points | (value if fixed in named else {})
    free = [param for param, symbol in zip(params, named, strict=True) if symbol not in points]
    symbols, known = parameters_of(model, free, assume, whole)
    return ParameterSpace(model, tuple(symbols), known, tuple(points.items()))
