"""Laplace's approximation of an integral, and of an expectation as a ratio of two."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError
from bayes_sym.algebra.expr import INEXACT, ONE, PI, Expr, PoleError, Symbol, lift, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import NotRealError, absolute, sqrt
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.approximations.approximation import Approximation, Question, count, number
from bayes_sym.approximations.expansion import Expansion
from bayes_sym.approximations.samplers import density_part
from bayes_sym.approximations.target import Target
from bayes_sym.engine.derivation import Outcome, derive, simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.summaries.modes import mode
from bayes_sym.summaries.support import is_continuous

_NOT_ROUND = "Laplace's approximation needs a smooth peak inside the support, with a positive curvature"


def laplace_approximation(
    function: Any,
    law: Law,
    order: int = 1,
    subs: Any = None,
    normalised: bool = True,
    fully_exponential: bool = False,
    assume: Any = (),
) -> Laplace:
    """The expectation as the ratio of two expansions about the mode, each with `order` terms; symbolic if need be.

    If not `normalised`, it is the expansion of the integral of the function times the density as written.
    The `fully_exponential` form, for a positive function, expands the numerator about its own mode.
    """
    question = Question.read(function, law, subs, assume, normalised)
    if not is_continuous(question.law):
        raise ModelError("Laplace's approximation needs a law with a density")
    return Laplace(question, count(order, "the order", 1), fully_exponential)


class Laplace(Approximation):
    """While symbols are left, its `error` is the size of the next term, as a formula."""

    def __init__(self, question: Question, order: int, fully_exponential: bool) -> None:
        self.order, self.fully_exponential = order, fully_exponential
        value, conditions = _approximate(question, order, fully_exponential)
        given = question.law.stated
        super().__init__(value, question, f"Laplace's expansion to order {order}", given)
        self.outcome = Outcome((value,), simplified(conditions, given), (), given.given(*conditions))

    @cached_property
    def error(self) -> Any:
        if not self.question.missing:
            return self.measured_error()
        finer = Laplace(self.question, self.order + 1, self.fully_exponential)
        with facts.under(self.outcome.known):
            return Result([absolute(finer.definitions[0] - self.definitions[0])], self.outcome.known).expr

    def with_values(self, values: Values) -> Result:
        return Laplace(self.question.at(values), self.order, self.fully_exponential)

    def number_at(self, values: Values, digits: int) -> Any:
        return self.with_values(values).number_at({}, digits) if values else super().number_at({}, digits)

    def as_definition(self) -> Expr:
        if self.outcome.conditions:
            raise ModelError(f"the approximation holds only if {self.conditions}: pass that in assume")
        return self.definitions[0]


def _approximate(question: Question, order: int, fully_exponential: bool) -> tuple[Expr, list[Condition]]:
    law, part = question.law, density_part(question.law)
    with facts.under(part.inside(law.stated)):
        function = substitute(derive([question.function], law.given).values[0], dict(part.points))
        if fully_exponential and not facts.is_positive(function):
            raise ModelError("the fully exponential form needs a function that is positive on the support")
    try:
        below = _Peak(law, part)
        above = _Peak(law, part.scaled(function)) if fully_exponential else below
        conditions = [*below.conditions, *above.conditions]
        with facts.under(law.stated.given(*conditions)):
            value = above.expansion.series(ONE if fully_exponential else above.smooth(function), order)
            if question.normalised:
                value /= below.expansion.series(ONE, order)
                factors = [(above, 1), (below, -1)] * fully_exponential
            else:
                factors, value = [(above, 1)], value * derive([law.scale], law.stated).values[0]
            if not (above.is_numeric or below.is_numeric):
                return value * product(peak.normal_integral() ** power for peak, power in factors), conditions
            sizes = (peak.normal_integral_number() ** power for peak, power in factors)
            return number(evaluate(to_sympy(value)) * sp.Mul(*sizes)), conditions
    except (NoDerivativeError, PoleError, NotRealError) as error:
        raise UndefinedError(f"{_NOT_ROUND}, and derivatives there") from error


class _Peak:
    """The expansion of a part about its mode: exact where that has a formula, or has to stay symbolic."""

    def __init__(self, law: Law, part: Part) -> None:
        self.weight, variables = part.weight, tuple(axis.variable for axis in part.axes)
        part = replace(part, points=())
        outcome = mode(Law(variables, (part,), law.stated, Mass.AS_WRITTEN), interior=True).outcome
        self.conditions = list(outcome.conditions)
        is_searched = any(map(is_open, outcome.values))
        self.is_numeric = is_searched and part.free <= {*variables, INEXACT}
        self.centre = _numeric_mode(part) if self.is_numeric else dict(zip(variables, outcome.values, strict=True))
        with facts.under(outcome.known):
            self.expansion = Expansion(self.smooth(part.weight), variables, self.at)
            for minor in self.expansion.minors:
                if (holds := facts.decide(facts.positive(minor))) is False:
                    raise UndefinedError(_NOT_ROUND)
                self.conditions += [facts.positive(minor)] * (holds is None and not is_searched)

    def at(self, expr: Expr) -> Expr:
        if not self.is_numeric or not expr.free <= {*self.centre, INEXACT}:
            return substitute(expr, self.centre)
        return lift(Fraction(float(self._number(expr))))

    def _number(self, expr: Expr) -> sp.Expr:
        return evaluate(to_sympy(expr), 17, {v.source: to_sympy(value) for v, value in self.centre.items()})

    def smooth(self, expr: Expr) -> Expr:
        """The expression, which must have no kink at the mode."""
        edges = (test.expr for kink in kinks(expr, *self.centre) for test in tests(kink))
        for edge in map(self.at, edges):
            if facts.decide(facts.zero(edge)) or (self.is_numeric and abs(float(edge.number or 1)) < 1e-9):
                raise UndefinedError(f"{_NOT_ROUND}, and there is a kink at the mode")
        return expr

    def normal_integral(self) -> Expr:
        return self.at(self.weight) * sqrt((2 * PI) ** len(self.centre) / self.expansion.minors[-1])

    def normal_integral_number(self) -> sp.Expr:
        spread = evaluate(to_sympy((2 * PI) ** len(self.centre) / self.expansion.minors[-1]), 17)
        return self._number(self.weight) * sp.sqrt(spread)


def _numeric_mode(part: Part) -> dict[Symbol, Expr]:
    target = Target(part, jacobian=False)
    try:
        highest = max(target.peaks, key=lambda peak: peak.height)
    except NumericalError:
        raise UndefinedError(_NOT_ROUND) from None
    return {variable: lift(Fraction(column[0])) for variable, column in target.points(highest.centre).items()}
