"""Exponential families: the natural form of a model, its cumulant, and the moments of its statistic."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, call_base
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.matrices import determinant
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.powers import NotRealError, exp, log
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.priors.factorisation import Factorisation, base_parts, factorised, of_sample
from bayes_sym.priors.functions import by_regime, dot, equations, named, regimes
from bayes_sym.priors.tilting import Tilt
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula

DENIAL = "the model is no exponential family"


def exponential_family(model: Law, *params: Any, names: Any = None, assume: Any = ()) -> ExponentialFamily:
    """The model as h(x) exp(η·T(x) − ψ(η)), with the fewest statistics. `names` are the symbols to use for η."""
    whole = parameter_space(model, params, assume, whole=True)
    if whole.items and whole.items.own:
        raise ModelError("the family would have a symbolic dimension: give the size, or ask this of the plate's .item")
    space = whole.reduced.normalised()
    form = factorised(space, DENIAL)
    if form.edges:
        moving = next(symbol.source for symbol in space.symbols if symbol in form.edges[0].expr.free)
        raise UndefinedError(f"{DENIAL}: its support, where {inputs.shown(form.edges[0])}, moves with {moving}")
    if not form.statistics:
        raise ModelError(f"the law of the observation does not depend on {space.names}")
    eta = named(names, ["eta"] * len(form.natural), whole.model.symbols, "coordinate")
    family = ExponentialFamily(space, form, eta)
    if not whole.items or not whole.items.are_alike:
        return family
    return ExponentialFamily(whole, of_sample(form, whole, whole.items), eta, family)


class ExponentialFamily(Result):
    """A model in the form h(x) exp(η·T(x) − ψ(η)). As a result, it is that density in the model's own parameters.

    What has one entry for each statistic is a scalar if there is one statistic, and else a column.
    """

    def __init__(
        self, space: ParameterSpace, form: Factorisation, eta: Sequence[Symbol], item: ExponentialFamily | None = None
    ) -> None:
        self.space, self.form, self.coordinates, self.item = space, form, tuple(eta), item
        self.outside = replace(space, known=form.known.without(*space.model.variables)).outside
        with facts.under(form.known):
            density = form.base * exp(dot(form.natural, form.statistics) - form.cumulant)
        super().__init__([density], form.known, Label("f(%s)", "f(%s)", (self._variables,)))

    @property
    def _variables(self) -> list[Expr]:
        return [variable.expr for variable in self.space.model.variables]

    def _of_eta(self, text: str, latex: str) -> Label:
        return Label(f"{text}(%s)", f"{latex}(%s)", ([each.expr for each in self.coordinates],))

    def _column(self, entries: Sequence[Expr], known: Facts, label: Label, lines: Sequence[Line] = ()) -> Result:
        return Result(entries, known, label, lines, (len(entries), 1) if len(entries) > 1 else None)

    @property
    def dimension(self) -> int:
        return len(self.coordinates)

    @property
    def eta(self) -> Any:
        """The symbol of the natural parameter, or a tuple of them."""
        symbols = tuple(each.source for each in self.coordinates)
        return symbols if len(symbols) > 1 else symbols[0]

    @property
    def natural_parameter(self) -> Result:
        """η, in the model's parameters."""
        return self._column(self.form.natural, self.given.without(*self.space.model.variables), Label("η", r"\eta"))

    @property
    def parametrisation(self) -> dict[sp.Symbol, sp.Expr]:
        """The same by symbol, to put into a formula in η with `subs`."""
        with facts.under(self.given):
            return {s.source: textbook(value) for s, value in zip(self.coordinates, self.form.natural, strict=True)}

    @property
    def statistic(self) -> Result:
        label = Label("T(%s)", "T(%s)", (self._variables,))
        return self._column(self.form.statistics, self.given.without(*self.space.symbols), label)

    @property
    def base_measure(self) -> Result:
        label = Label("h(%s)", "h(%s)", (self._variables,))
        return Result([self.form.base], self.given.without(*self.space.symbols), label)

    @cached_property
    def _tilt(self) -> Tilt:
        with facts.under(self.outside):
            parts = base_parts(self.space.model, self.form.base)
        return Tilt(parts, self.form.statistics, self.coordinates, self.outside)

    @property
    def _domain(self) -> Tilt:
        """What has a finite mass for the same η: a sample's family has the space of its item's."""
        return (self.item or self)._tilt

    @cached_property
    def _interior(self) -> Facts:
        faces = self._domain.faces
        return self.outside.given(*(faces[0].conditions if faces else ()))

    @property
    def _count(self) -> Expr:
        return self.space.items.span.size if self.item and self.space.items else ONE

    @cached_property
    def cumulant(self) -> Result:
        """ψ(η), the logarithm of the mass of h exp(η·T), inside the natural parameter space."""
        with facts.under(self._interior):
            mass, label = IMPROPER.of(self._domain.integral()), self._of_eta("ψ", r"\psi")
            definition = self._count * log(mass)
        lines = [Line("definition", "The cumulant makes the mass 1", label, definition, self._interior)]
        result, outcome = Result([definition], self._interior, label, lines), derive([mass], self._interior)
        if not is_open(outcome.values[0]):
            with facts.under(outcome.known):
                result.outcome = replace(
                    outcome, values=(self._count * _logarithm(outcome.values[0], self.coordinates),)
                )
        elif (value := self._by_inverting()) is not None:
            line = Line("inverse", "Write the model's own constant in terms of η", label, value, self._interior)
            result.outcome = Outcome((value,), (), (line,), self._interior)
        return result

    def _by_inverting(self) -> Expr | None:
        """A(θ(η)), if each η inside the natural parameter space comes from just one θ."""
        gaps = [value - symbol.expr for symbol, value in zip(self.coordinates, self.form.natural, strict=True)]
        with suppress(UnsolvedError, PoleError, NotRealError):
            with facts.under(self.space.known.merged(self._interior)):
                solutions = list(solve_system(gaps, self.space.symbols))
            with facts.under(self._interior):
                for values, needs in solutions:
                    inside = (*needs, *(at(condition, values) for condition in self.space.part.constraints))
                    if len(values) == len(self.space.symbols) and all(map(facts.decide, inside)):
                        return substitute(self.form.cumulant, values)
        return None

    @property
    def natural_space(self) -> sp.Basic:
        """The η for which ψ is finite: a SymPy Boolean."""
        if self._domain.regions is None:
            raise ModelError("the natural parameter space of this family could not be found")
        with facts.under(self.outside):
            return sp.Or(*map(statement, self._domain.regions))

    @cached_property
    def curved(self) -> bool:
        """Whether the model's parameters reach only a surface of lower dimension in the natural parameter space."""
        if self.dimension > len(self.space.symbols):
            return True
        with facts.under(self.given):
            rows = [[derivative(value, s) for s in self.space.symbols] for value in self.form.natural]
            square = len(rows) == len(rows[0])
            return determinant(rows if square else [[dot(a, b) for a in rows] for b in rows]) is ZERO

    @property
    def minimal(self) -> bool:
        """Whether no combination of the statistics, or of the natural parameters, is constant."""
        return True

    @property
    def regular(self) -> bool | None:
        """Whether it is not curved, and its natural parameter space is open. None if that space is not known."""
        if self.curved or self._domain.regions is None:
            return False if self.curved else None
        return not any(face.pinned for face in self._domain.faces)

    def _derivatives(self, order: int, label: Label, reason: str) -> Result:
        def differentiated(value: Expr) -> list[Expr]:
            entries = [value]
            for _ in range(order):
                entries = [derivative(entry, each) for entry in entries for each in self.coordinates]
            return entries

        outcome, closed = self.cumulant.outcome, None
        with facts.under(outcome.known), suppress(NoDerivativeError):
            if not is_open(outcome.values[0]) and not kinks(outcome.values[0], *self.coordinates):
                closed = replace(outcome, values=tuple(differentiated(outcome.values[0])), lines=())
        with facts.under(self._interior):
            is_plain = not (self.item or self).space.model.vectors
            exact = (
                differentiated(self._count * log(self._domain.integral())) if is_plain or not closed else closed.values
            )
        lines = [*self._cumulant_lines, Line("derivative", reason, None, None, outcome.known)]
        shape = (self.dimension, self.dimension ** (order - 1)) if self.dimension > 1 else None
        result = Result(exact, self._interior, label, lines, shape)
        if closed:
            result.outcome = closed
        return result.derived()

    @property
    def _cumulant_lines(self) -> list[Line]:
        *working, last = self.cumulant.lines
        return [*working, last._replace(name="moment", reason="So")]

    def mean(self) -> Result:
        """E[T] = ∇ψ, in η."""
        label = Label("E[T]", r"\operatorname{E}\left[T\right]")
        return self._derivatives(1, label, "The mean of the statistic is the gradient of the cumulant")

    def covariance(self) -> Result:
        """Cov[T] = ∇²ψ, in η. It is also the Fisher information in η."""
        label = Label("Cov[T]", r"\operatorname{Cov}\left[T\right]")
        return self._derivatives(2, label, "The covariance of the statistic is the second derivative of the cumulant")

    @cached_property
    def law(self) -> Law:
        """The model with η as its parameter."""
        with facts.under(self._interior):
            scale = exp(-self.cumulant.as_definition())
        return Law(self.space.model.variables, self._tilt.tilted, self._interior, Mass.ONE, scale)

    def conjugate_prior(self, names: Any = None) -> Law:
        """The law of η that is proportional to exp(c·η − λ ψ(η)). `names` are the symbols for c and λ."""
        stems = ["c"] * self.dimension + ["lambda"]
        *centre, weight = (s.expr for s in named(names, stems, self.law.symbols, "hyperparameter"))
        space = ParameterSpace(self.law, self.coordinates, self._interior)
        with facts.under(self._interior):
            exponent = dot(centre, (each.expr for each in self.coordinates)) - weight * self.cumulant.as_definition()
            part = replace(space.part, weight=exp(exponent))
        return space.law(part, space.outside, Mass.RAW)

    def _summary(self) -> list[tuple[Any, Any]]:
        tuples = [self.form.statistics, self.form.natural]
        statistic, natural = (_vector([textbook(entry) for entry in each]) for each in tuples)
        return [(self.statistic.label, statistic), (_vector([s.source for s in self.coordinates]), natural)]

    @property
    def _space_label(self) -> Label:
        if self._domain.regions is None:
            return Label("not known", r"\text{not known}")
        every = f"ℝ^{self.dimension}" if self.dimension > 1 else "ℝ"
        if self.natural_space is sp.true:
            return Label(every, every.replace("ℝ", r"\mathbb{R}"))
        return Label("{%s}", r"\left\{%s\right\}", (self.natural_space,))

    @property
    def _kind(self) -> str:
        if self.curved:
            return "curved, so not regular"
        return {True: "regular", False: "not regular", None: "not curved"}[self.regular]

    @property
    def lines(self) -> tuple[Line, ...]:
        known, base = self.given, self.base_measure
        general = Label(
            "h(%s) exp{η·T(%s) - ψ(η)}", r"h(%s) \exp\{\eta \cdot T(%s) - \psi(\eta)\}", (self._variables,) * 2
        )
        with facts.under(known):
            parts = [*self._summary(), (base.label, base.expr)]
        reason = "Collect the logarithm of the density by functions of the observation"
        return (
            Line("factorise", reason, self.label, general, known),
            *(Line("parts", "Here", left, right, known) for left, right in parts),
            *self._cumulant_lines,
            Line("space", "It is finite on the natural parameter space", Label("N", "N"), self._space_label, known),
            Line("kind", f"The family is {self._kind}, and this form of it is minimal", None, None, known),
        )

    def _answer(self, as_latex: bool) -> str:
        with facts.under(self.given):
            results = [(each.label, each.expr) for each in (self.base_measure, self.cumulant)]
            pairs = [*self._summary(), *results, (Label("N", "N"), self._space_label)]
            kind = rf"\quad\text{{({self._kind})}}" if as_latex else f"  ({self._kind})"
            return formula(equations(pairs), as_latex) + kind


def _logarithm(mass: Expr, eta: Sequence[Symbol]) -> Expr:
    """The logarithm in each case. It stays whole where its factors change sign together, as in (e^η − 1)/η."""
    cells = []
    for region, [value] in regimes([mass], eta):
        with facts.assuming(*region):
            apart = log(value)
        cells.append((region, call_base(sp.log, (value,)).expr if kinks(apart, *eta) else apart))
    return by_regime(cells)


def _vector(entries: Sequence[sp.Basic]) -> sp.Basic:
    return entries[0] if len(entries) == 1 else sp.Tuple(*entries)
