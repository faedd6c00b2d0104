"""A Bayes factor as a result: which way up it is, and what it says on Jeffreys' scale."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.powers import log
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.hypotheses.sums import summed
from bayes_sym.results import inputs
from bayes_sym.results.labels import SHORT_NUMBER
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.results.steps import Label, formula

SCALE = ((sp.S.Half, "poor"), (1, "substantial"), (2, "strong"), (sp.oo, "decisive"))  # by the most log10 of each
LONGEST_EXACT = 200  # characters of normal form, up to which a number is shown as a formula too
IMPOSSIBLE = Meaning(Kind.MASS, "a marginal density is infinite", "the data are impossible under every hypothesis")
_MARKS = {"fractional": "F", "arithmetic": "AI", "geometric": "GI", "median": "MI", "pseudo": "P"}


class Evidence(str):
    """A reading of Jeffreys' scale in words, with its `strength` and the hypothesis that it `favours`, if any."""

    strength: str
    favours: str | None

    @staticmethod
    def of(log10_b10: sp.Expr) -> Evidence:
        size = round(abs(log10_b10), 20)
        strength = next(word for most, word in SCALE if size <= most)
        ahead, behind = ("H1", "H0") if log10_b10 > 0 else ("H0", "H1")
        words = Evidence(f"{strength} evidence for {ahead} against {behind}" if size else "poor evidence: none at all")
        words.strength, words.favours = strength, ahead if size else None
        return words


@dataclass(frozen=True)
class Variant:
    """What a factor is: the hypothesis on `top`, its method, and its relative error."""

    top: int = 0
    method: str | None = None
    error: float = 0.0

    @property
    def label(self) -> Label:
        index, mark = f"{self.top}{1 - self.top}", _MARKS.get(self.method or "")
        return Label(f"B{index}", rf"B_{{{index}}}" + (rf"^{{\mathrm{{{mark}}}}}" if mark else ""))


def _guard(name: str) -> Meaning:
    words = f"the data are impossible under {name}, so the factor against it is infinite: put {name} on top"
    return Meaning(Kind.MASS, f"the marginal density under {name} is infinite", words)


def nonzero(evidence: Expr, name: str) -> Expr:
    """What a factor has below the line."""
    return _guard(name).of(evidence)


class BayesFactor(Result):
    """The factor B01 of H0 against H1, or B10, as its label says."""

    variant: Variant

    @staticmethod
    def of(result: Result, variant: Variant) -> BayesFactor:
        factor = BayesFactor.__new__(BayesFactor)
        own = vars(BayesFactor)
        vars(factor).update({name: value for name, value in vars(result).items() if name not in own})
        factor.variant, factor.label = variant, variant.label
        return factor

    def subs(self, values: Any, value: Any = None) -> BayesFactor:
        return BayesFactor.of(super().subs(values, value), self.variant)

    def with_values(self, values: Values) -> BayesFactor:
        return BayesFactor.of(super().with_values(values), self.variant)

    @property
    def method(self) -> str | None:
        return self.variant.method

    @property
    def B01(self) -> BayesFactor:
        """The factor with H0 on top."""
        return self._reciprocal if self.variant.top else self

    @property
    def B10(self) -> BayesFactor:
        """The factor with H1 on top."""
        return self if self.variant.top else self._reciprocal

    def _sides(self) -> tuple[Expr, Expr]:
        """The definitions above and below the line. Either may be 0."""
        [ratio], guard = self.definitions, _guard(f"H{1 - self.variant.top}")
        below = next((call for call in polynomial.calls_in(ratio, Meaning) if call.head == guard), None)
        return (ratio * below.expr, below.args[0]) if below else (ratio, ONE)

    def _sequel(self, definition: Expr, label: Label, *needs: Condition) -> Result:
        preface = (*self.preface, *self.first_outcome.lines)
        return Result([definition], self.given.given(*needs), label, preface, observed=self.observed).derived()

    @cached_property
    def _reciprocal(self) -> BayesFactor:
        with facts.under(self.given):
            above, below = self._sides()
            inverse = below / nonzero(above, f"H{self.variant.top}")
        result = Result([inverse], self.given, None, self.preface, None, self.observed).derived()
        factor = BayesFactor.of(result, replace(self.variant, top=1 - self.variant.top))
        vars(factor)["_reciprocal"] = self
        return factor

    @cached_property
    def log10(self) -> Result:
        """The decimal logarithm of this factor, which fits a float however large the factor is."""
        with facts.under(self.given):
            value = self.as_definition()
            if value is ZERO or is_open(value) or kinks(value):
                value = Meaning(Kind.MASS, "the factor is infinite", "the factor is 0, so it has no logarithm").of(
                    value
                )
            return self._sequel(log(value) / log(number(10)), Label("log10 %s", r"\log_{10} %s", (self.label,)))

    @property
    def evidence(self) -> Evidence:
        """Jeffreys' scale on log10 of the larger factor: poor to 1/2, substantial to 1, strong to 2, then decisive."""
        if free := self.first_outcome.values[0].free:
            names = ", ".join(sorted(str(symbol.source) for symbol in free))
            raise ModelError(f"Jeffreys' scale needs a number: give values to {names} with .subs, or pass data=")
        value = self.evalf(25)
        size = sp.log(value, 10).evalf(25) if value else sp.Float(-1e9)
        return Evidence.of(size if self.variant.top else -size)

    @property
    def error(self) -> Any:
        """The standard error from subsampling the training samples, or from rounding their sum; otherwise 0."""
        return self.evalf(3) * self.variant.error if self.variant.error else sp.S.Zero

    def probability(self, prior: Any = sp.S.Half) -> Result:
        """The posterior probability of H0, if its prior probability is `prior`."""
        with facts.under(self.given):
            weight = inputs.expression(prior, "the prior probability")
            needs = facts.positive(weight), facts.positive(1 - weight)
            if False in map(facts.decide, needs):
                raise ModelError(f"the prior probability of H0 must lie strictly between 0 and 1, not {prior}")
            sides = self._sides() if self.outcome.conditions else (self.as_definition(), ONE)
            null, alternative = sides[::-1] if self.variant.top else sides
            whole = IMPOSSIBLE.of(summed([weight * null, (1 - weight) * alternative]))
        return self._sequel(weight * null / whole, Label("P(H0 | data)", r"P(H_0 \mid \text{data})"), *needs)

    def _answer(self, as_latex: bool) -> str:
        value, name = self.first_outcome.values[0], formula(self.label, as_latex)
        method = f"  ({self.method})" if self.method and not as_latex else ""
        if value.free or self.first_outcome.conditions:
            return f"{name} = {formula(self.expr, as_latex)}{method}"
        shown = name
        if len(value.key) <= LONGEST_EXACT and not is_open(value) and not self.expr.has(sp.Float):
            shown += f" = {formula(self.expr, as_latex)}" if len(formula(self.expr, False)) <= 2 * SHORT_NUMBER else ""
            if self.expr.is_Integer and shown != name:
                return shown + method
        shown += (r" \approx " if as_latex else " ≈ ") + formula(self.evalf(6), as_latex)
        if self.variant.error > 1e-6:
            shown += (r" \pm " if as_latex else " ± ") + formula(sp.Float(self.error, 2), as_latex)
        return shown + method

    def _shown(self, as_latex: bool) -> str:
        is_number = not (self.first_outcome.values[0].free or self.first_outcome.conditions)
        return self._answer(as_latex) if is_number else super()._shown(as_latex)

    def __format__(self, spec: str) -> str:
        if not spec or 1e-300 < (value := self.evalf(17)) < 1e300:
            return super().__format__(spec)
        return format(Decimal(str(value)), spec)
