"""An approximate expectation, and the question that it answers."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import INEXACT, ONE, Expr
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.law import IMPROPER, Law
from bayes_sym.laws.properties import NO_EXPECTATION, assumed, conditional_label
from bayes_sym.limits import MOST_DRAWS
from bayes_sym.numerics.precision import Divergent, time_limit
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.results.steps import Label, formula
from bayes_sym.results.verdict import Verdict, Witness
from bayes_sym.samples.sample import Sample

NEEDS_VALUES = "this method needs values for {}: pass them in subs"
REFERENCE_SECONDS = 10
STANDARD_ERRORS = 4  # within which a sampler agrees with the truth


def function_or_event(function: Any) -> Expr:
    """An expression, or the indicator of an event."""
    is_event = isinstance(function, sp.logic.boolalg.Boolean) and not isinstance(function, sp.Symbol)
    return when(inputs.event(function), ONE) if is_event else inputs.expression(function, "the function")


@dataclass(frozen=True)
class Question:
    """The expectation of `function` under `law`; or, if not `normalised`, its integral against the law as written."""

    function: Expr
    law: Law
    normalised: bool = True

    @staticmethod
    def read(function: Any, law: Any, subs: Any, assume: Any = (), normalised: bool = True) -> Question:
        law = assumed(law, assume, function)
        if isinstance(law, Sample):
            law, subs = cast(Sample, law.subs(subs or {})).written_out(), subs or {}
            function, subs = inputs.sympy_of(function, "the function").subs(subs).doit(), None
        law, subs = _at_its_data(law).with_data(subs)
        with facts.under(law.given):
            question = Question(function_or_event(function), law, normalised)
        inputs.check_names(law.symbols | question.function.free)
        return question.at(inputs.substitutions(subs, law.symbols | question.function.free))

    def at(self, values: Values) -> Question:
        if own := [variable for variable in self.law.variables if variable in values]:
            raise ModelError(f"{own[0].source} is the law's own variable, and cannot be given a value")
        law = self.law.with_parameters(values)
        with facts.under(law.given), inputs.reading("the function"):
            return Question(substitute(self.function, values), law, self.normalised)

    @property
    def missing(self) -> list[str]:
        """The names of the symbols that have no value."""
        if isinstance(self.law, Sample):  # it is kept whole only once everything but its items has a value
            return []
        free = (self.law.free | self.function.free).difference(self.law.variables, [INEXACT])
        return sorted(str(each.source) for each in free)

    def numeric(self) -> Question:
        """The same question with its inner integrals worked out, once it is known to be about numbers."""
        if self.missing:
            raise ModelError(NEEDS_VALUES.format(", ".join(self.missing)))
        law = self.law
        if self.normalised:
            with facts.under(law.stated):
                derive([IMPROPER.of(law.integral())] * (len(law.variables) <= 3), law.stated, use_rules=False)
        [function] = derive([self.function], law.given).values
        return Question(function, law, self.normalised)

    def exact(self) -> Result:
        law = self.law
        with facts.under(law.stated):
            if self.normalised:
                return Result([law.average(self.function, NO_EXPECTATION)], law.stated)
            return Result([NO_EXPECTATION.of(law.integral(self.function, signed=True) * law.scale)], law.stated)

    @property
    def label(self) -> Label:
        if self.normalised:
            return conditional_label("E", r"\operatorname{E}", self.function, self.law)
        return Label("I", "I")


class Approximation(Result):
    """An approximate value with its `error`. It is a result, so it has `expr`, `evalf` and `float`."""

    def __init__(self, value: Expr, question: Question, method: str, given: Facts = facts.NO_FACTS) -> None:
        self.question, self.method = question, method
        opening = Line("approximation", f"By {method}", question.label, value, given, relation="≈")
        super().__init__([value], given, Label("approximation", r"\text{approximation}"), [opening])

    @property
    def value(self) -> float:
        return float(self)

    @cached_property
    def error(self) -> Any:
        """The distance from the true value, by a closed form or quadrature; failing those, a bound by sampling."""
        return self.measured_error()

    def measured_error(self) -> float:
        from bayes_sym.approximations.samplers import weighted_estimate

        value = self.evalf(20)
        try:
            truth = self._truth()
            return float(abs(truth - value) + abs(truth) / 10**14)
        except (UndefinedError, Divergent):
            return math.inf
        except NumericalError:
            estimate = weighted_estimate(self.question.numeric(), None, 100_000, np.random.default_rng(0))
            return float(abs(estimate.evalf() - value) + STANDARD_ERRORS * estimate.error)

    def _truth(self) -> sp.Expr:
        with time_limit(REFERENCE_SECONDS):
            return self.question.exact().evalf(15)

    def check(self) -> Verdict:
        """Whether the true value, by a closed form or quadrature, lies within four times the error."""
        if self.question.missing:
            return Verdict("undecided", f"give values to {', '.join(self.question.missing)} first, with .subs")
        try:
            truth = self._truth()
        except UndefinedError as error:
            return Verdict("refuted", str(error), Witness({}, None, self.evalf()))
        except NumericalError as error:
            return Verdict("undecided", str(error))
        if abs(truth - self.evalf()) <= STANDARD_ERRORS * self.error + abs(truth) / 10**14:
            return Verdict("supported", "the true value lies within four times the error")
        return Verdict("refuted", "the true value lies beyond four times the error", Witness({}, truth, self.evalf()))

    def _answer(self, as_latex: bool) -> str:
        if self.question.missing:
            return super()._answer(as_latex)
        error = sp.Float(self.error, 2) if math.isfinite(self.error) else sp.oo
        size = abs(self.evalf())
        digits = min(15, max(2, int(sp.log(size / error, 10)) + 3)) if size and 0 < self.error < math.inf else 15
        return formula(self.evalf(digits), as_latex) + (r" \pm " if as_latex else " ± ") + formula(error, as_latex)


def number(value: Any) -> Expr:
    if not sp.Float(value).is_finite:
        raise NumericalError("the approximation has no finite value")
    return inputs.expression(sp.Float(value, 15), "the approximation")


def count(value: Any, what: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer | sp.Integer) or value < least:
        raise ModelError(f"{what} must be an integer of at least {least}, not {value!r}")
    if value > MOST_DRAWS:
        raise ModelError(f"{what} may be at most {MOST_DRAWS:,}, and is {value:,}")
    return int(value)


def _at_its_data(law: Law) -> Law:
    """The law with any integral over a plate worked out, which takes the place of the data that it holds."""
    if law.free == law.unknowns:
        return law
    if law.vectors:
        raise ModelError("this method cannot take a parameter for each item: take a .marginal of the law first")
    parts = (replace(part, weight=derive([part.weight], part.inside(law.stated)).values[0]) for part in law.parts)
    return replace(law, parts=tuple(parts), scale=derive([law.scale], law.stated).values[0])
