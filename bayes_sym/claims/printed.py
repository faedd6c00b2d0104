"""Numbers that are claimed to their printed digits."""

from __future__ import annotations

from decimal import Decimal
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.errors import NumericalError
from bayes_sym.results.verdict import Verdict, Witness

DOUBLE_DIGITS = 15


class Printed(NamedTuple):
    """A decimal, and how far from it the truth may lie: half a unit of its last place."""

    value: sp.Rational
    slack: sp.Rational
    is_cut: bool = False  # dots follow it, so the truth may be a whole unit further from 0

    @classmethod
    def of(cls, number: Any) -> Printed | None:
        """A `Decimal` as it is written; a float by its shortest spelling, of which 15 digits count at most."""
        if isinstance(number, float) or (isinstance(number, sp.Float) and number._prec == 53):
            decimal, most = Decimal(repr(float(number))), DOUBLE_DIGITS
        elif isinstance(number, sp.Float | Decimal):
            decimal, most = Decimal(str(number)), None
        else:
            return None
        if not decimal.is_finite():
            return None
        place, value = int(decimal.as_tuple().exponent), sp.Rational(*decimal.as_integer_ratio())
        if most and len(decimal.as_tuple().digits) > most:
            return cls(value, sp.Integer(10) ** (decimal.adjusted() - most + 1))
        slack = sp.Integer(10) ** place / 2
        if (
            isinstance(number, sp.Float) and value and not most
        ):  # it was rounded to its bits before it was to its digits
            last_bit = sp.Integer(2) ** (number._mpf_[2] + number._mpf_[3] - number._prec)
            slack = max(slack, abs(sp.Rational(number) - value) + last_bit / 2)
        return cls(value, slack)

    @property
    def digits(self) -> int:
        return len(str(int(abs(self.value) / (2 * self.slack))))

    def verdict(self, constant: Any) -> Verdict:
        """On anything with `evalf`, and without free symbols."""
        try:
            truth = constant.evalf(self.digits + DOUBLE_DIGITS)
        except NumericalError as error:
            return Verdict("undecided", f"no number could be found: {error}")
        digits = f"the {self.digits} digits printed" if self.digits > 1 else "the last place printed"
        is_beyond = self.is_cut and truth.is_finite and abs(truth) > abs(self.value)
        room = self.slack * (2 - sp.Rational(1, 10**8) if is_beyond else 1 + sp.Rational(1, 10**8))
        if truth.is_finite and abs(truth - self.value) <= room:
            return Verdict("supported", f"it is right to {digits}")
        shown = (sp.Float(value, max(DOUBLE_DIGITS, self.digits + 3)) for value in (truth, self.value))
        return Verdict("refuted", f"it is not right to {digits}", Witness({}, *shown))
