"""Steps that explain a risk on a sample. The engine does without them, so they are worked out only when read."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.statistics import SUM, statistics_in
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.results.result import Result
from bayes_sym.results.steps import CLOSING, Label


@dataclass(frozen=True)
class BiasAndVariance:
    """The means and variances that give the risk of a `rule` under a quadratic `loss` in `decision`."""

    model: Law
    loss: Expr
    decision: Symbol
    rule: Expr
    known: Facts

    def introduction(self) -> list[Line]:
        with facts.under(self.known), suppress(BayesSymError):
            found = polynomial.coefficients(self.loss, self.decision, 2)
            if found and len(found) == 3 and 4 * found[0] * found[2] - found[1] * found[1] is ZERO:
                return self._lines(found[2]) if self.loss.free.isdisjoint(self.model.variables) else []
        return []

    def _lines(self, weight: Expr) -> list[Line]:
        sums = [each for each in statistics_in(self.rule.free) if not each.free.isdisjoint(self.model.variables)]
        is_linear = len(sums) == 1 and sums[0].kind is SUM and polynomial.linear(self.rule, sums[0])
        lines = self._moments(sums[0].expr, "So the sum has") if is_linear and sums[0].expr is not self.rule else []
        if not sums or not (own := self._moments(self.rule, "The estimator has" if lines else "So the estimator has")):
            return []
        words = "The risk is the variance plus the squared bias" + ", times the loss's weight" * (weight is not ONE)
        return [*lines, *own, Line(CLOSING, words, None, None, self.known)]

    def _moments(self, function: Expr, words: str) -> list[Line]:
        mean, square = (self.model.integral(function**power) * self.model.scale for power in (1, 2))
        outcome = Result([mean, square - mean**2], self.known).first_outcome
        if any(map(is_open, outcome.values)):
            return []
        labels = (Label(f"{n}[%s]", rf"\operatorname{{{n}}}\left[%s\right]", (function,)) for n in ("E", "Var"))
        return [
            Line(CLOSING, words, label, value, outcome.known, outcome.conditions)
            for label, value in zip(labels, outcome.values, strict=True)
        ]


@dataclass(frozen=True)
class MeanOfTheRisk:
    """A Bayes risk as the `prior` mean of the `risk`; or, unless that is a rational function, by its `definition`."""

    risk: Callable[[], Result]
    prior: Law
    definition: Any

    def introduction(self) -> list[Line]:
        with suppress(BayesSymError):
            risk = self.risk() if self.prior.properness is True else None
            if (
                risk is not None
                and not risk.outcome.conditions
                and risk.closed_form
                and risk.expr.is_rational_function()
            ):
                with facts.under(known := risk.given.merged(self.prior.stated).without(*self.prior.variables)):
                    mean = self.prior.integral(risk.outcome.values[0]) * self.prior.scale
                words = "The Bayes risk is its mean under the prior"
                return [*risk.lines, Line("definition", words, self.definition.left, mean, known)]
        return [self.definition]
