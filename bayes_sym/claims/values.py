"""The values of the two sides at a point."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra.expr import PoleError
from bayes_sym.algebra.piecewise import Choice
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.meaning import NegativePartError
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.properties import NO_EXPECTATION
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import Values

SHOWN_DIGITS = 15
LONGEST_FRACTION = 10**7


class Pair(NamedTuple):
    """Two SymPy numbers. Either may be `oo`, or None where there is no value: `nan` if not even `oo`."""

    derived: Any
    claimed: Any

    @property
    def missing(self) -> tuple[bool, bool]:
        return self.derived is None, self.claimed is None

    @property
    def is_ordinary(self) -> bool:
        return all(value is not None and value.is_finite and not value.is_zero for value in self)

    def agrees(self, digits: int) -> bool:
        if not self.is_ordinary:
            return self.derived is self.claimed or all(value is not None and value.is_zero for value in self)
        return bool(abs(self.derived - self.claimed) * 10**digits <= abs(self.derived))

    def rounded(self) -> Pair:
        """Both, to enough digits to show that they differ."""
        digits = next((d for d in range(SHOWN_DIGITS, 104, 4) if not self.agrees(d - 3)), SHOWN_DIGITS)
        return Pair(*(sp.Float(value, digits) if value is not None and value.is_Float else value for value in self))


def value_at(result: Result, values: Values, digits: int) -> Any:
    """A number, `oo`, or None if there is no value. It raises `NumericalError` if that cannot be told."""
    try:
        formula = result.outcome.values[0]
        if any(INFINITY in choice.args for choice in calls_in(formula, Choice)) and not result.outcome.conditions:
            if _substituted(result, values) is INFINITY:
                return sp.oo
        return result.number_at(values, digits)
    except (UndefinedError, ModelError):
        return None


def cannot_be_infinite(result: Result, values: Values) -> bool:
    """Whether an expectation that has no value is undefined or -oo, as the mean of a Cauchy law is."""
    definition = result.definitions[0]
    try:
        if getattr(definition.base, "head", None) == NO_EXPECTATION:
            result.afresh(values).derived()
    except (UndefinedError, ModelError) as error:
        return isinstance(error, NegativePartError)
    return False


def _substituted(result: Result, values: Values) -> Any:
    try:
        return substitute(result.outcome.values[0], values)
    except (PoleError, NotRealError):
        return None


def exact_value(result: Result, values: Values, number: Any, otherwise: Any) -> Any:
    """The value as a fraction, if it is a short one that is this number."""
    value = _substituted(result, values)
    if value is None or value.number is None or max(map(abs, value.number.as_integer_ratio())) > LONGEST_FRACTION:
        return otherwise
    return sp.Rational(value.number) if Pair(sp.Rational(value.number), number).agrees(SHOWN_DIGITS) else otherwise
