"""A rule that comes with the constants that were solved for, and with its risk."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from bayes_sym.algebra.writing import to_sympy
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.filling import is_sequence
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values


class Solved(Result):
    """As a result it is its `estimator`. Values for the constants reach the `solution`, `risk` and `prior` too."""

    estimator: Result
    risk: Result
    solution: dict[Any, Any]

    @cached_property
    def expr(self) -> Any:
        return self.estimator.expr

    def subs(self, values: Any, value: Any = None) -> Result:
        values = values if value is None else {values: value}
        there = self.estimator.subs(values)
        if any(is_sequence(each) or (not isinstance(key, str) and not key.is_Symbol) for key, each in values.items()):
            return there
        constants = inputs.substitutions(values, self.estimator.symbols)
        return _At(self, there, constants) if self.observed.isdisjoint(constants) else there

    def evalf(self, digits: int = 15, subs: Mapping[Any, Any] | None = None) -> Any:
        return self.estimator.evalf(digits, subs)


class _At(Solved):
    def __init__(self, general: Solved, rule: Result, values: Values) -> None:
        super().__init__(rule.definitions, rule.given, rule.label, rule.preface, rule.shape, rule.observed)
        self.estimator, self.outcome, self._general, self._values = rule, rule.outcome, general, values
        sources = {symbol.source: to_sympy(value) for symbol, value in values.items()}
        self.solution = {key: value.subs(sources) for key, value in general.solution.items()}

    def _own(self, result: Result) -> Values:
        return {symbol: value for symbol, value in self._values.items() if symbol in result.symbols}

    @cached_property
    def risk(self) -> Result:  # type: ignore[override]
        return self._general.risk.with_values(self._own(self._general.risk))

    @cached_property
    def prior(self) -> Law:
        prior: Law = self._general.prior  # type: ignore[attr-defined]
        return prior.with_parameters(self._own(prior))
