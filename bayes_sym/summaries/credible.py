"""Credible sets: of highest density, or with equal tails."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.piecewise import Choice, indicator
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.deferred import root
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, facts_at
from bayes_sym.results.steps import Label
from bayes_sym.summaries import counting
from bayes_sym.summaries.modes import mode
from bayes_sym.summaries.peaks import NO_FORMULA, trend
from bayes_sym.summaries.quantiles import quantile_of, with_probability
from bayes_sym.summaries.support import fills_an_interval, hull, is_continuous, is_countable

if TYPE_CHECKING:
    from bayes_sym.results.verdict import Verdict

KINDS = ("hpd", "equal_tailed")


def credible_set(law: Law, level: Any, kind: str = "hpd") -> CredibleSet:
    """A set that holds the probability `level`: that of highest density ("hpd"), or the "equal_tailed" one.

    `.evalf()` is an `Interval`, a `Union` of them, or for a discrete law a `FiniteSet`, which holds at least `level`.
    """
    if kind not in KINDS:
        raise ModelError(f'the kind of a credible set is "hpd" or "equal_tailed", not {kind!r}')
    return _credible(*with_probability(law, level, "credible set"), kind)


def _credible(law: Law, level: Expr, kind: str) -> CredibleSet:
    with facts.under(law.stated):
        if kind == "equal_tailed":
            share, reason = ONE / 2, "The set leaves out equal tails"
        elif found := _share_below(law):
            share, reason = found
        elif is_continuous(law) or is_countable(law):
            return HighestSet(law, level).derived()
        else:
            raise ModelError('a law with both atoms and a density has no set of highest density: use "equal_tailed"')
        return QuantileInterval(law, level, kind, share, reason).derived()


def _share_below(law: Law) -> tuple[Expr, str] | None:
    """How much of the probability outside the set of highest density lies below it, if its shape tells; and why."""
    if not fills_an_interval(law):
        return None
    [t], [part] = law.variables, law.parts
    try:
        with facts.under(law.given):
            kernel = refine(part.weight).split(t)[1]
            slope = trend(kernel, t)
            if slope is ZERO:
                return ONE / 2, "The density is constant, so a central interval is as good as any"
            if not _may_jump(kernel, law) and facts.has_one_sign(slope):
                if facts.is_nonnegative(slope):
                    return ONE, "The density rises throughout, so the set is one-sided"
                return ZERO, "The density falls throughout, so the set is one-sided"
        if _is_a_symmetric_peak(law, kernel):
            return ONE / 2, "The density is symmetric about its only peak, so the set leaves out equal tails"
    except (*NO_FORMULA, BayesSymError):
        pass
    return None


def _may_jump(kernel: Expr, law: Law) -> bool:
    return any(not c.args[0].free.isdisjoint(law.variables) for c in polynomial.calls_in(kernel, Choice, sp.floor))


def _is_a_symmetric_peak(law: Law, kernel: Expr) -> bool:
    [t], (_, lo, hi) = law.variables, hull(law)
    if (lo is None) != (hi is None) or _may_jump(kernel, law):
        return False
    centre = (lo + hi) / 2 if lo and hi else mode(law).outcome.values[0]
    if is_open(centre):
        return False
    with facts.under(law.given.given(facts.positive(t.expr - centre))):
        mirrored = refine(substitute(kernel, {t: 2 * centre - t.expr}))
        return mirrored is refine(kernel) and facts.is_negative(trend(kernel, t))


class CredibleSet(Result):
    """A result whose `expr` and `evalf()` are SymPy sets."""

    def __init__(self, law: Law, level: Expr, kind: str, definitions: list[Expr], reason: str) -> None:
        self.law, self.level, self.kind = law, level, kind
        preface = (*law.preface, Line("credible", reason, None, None, law.stated))
        super().__init__(definitions, law.stated, Label("C", "C"), preface, observed=law.observed)

    def derived(self) -> CredibleSet:
        super().derived()
        return self

    def with_values(self, values: Values) -> CredibleSet:
        if self.law.variables[0] in values:
            raise ModelError(f"a credible set is a set of values of {self.law.variables[0].source}: do not give it one")
        facts_at(self.given, values, self.observed)
        level = substitute(self.level, values)
        return credible_set(self.law.with_parameters(values), Result([level], facts.NO_FACTS), self.kind)

    def number_at(self, values: Values, digits: int) -> Any:
        there = self.with_values(values) if values else self
        if missing := sorted(str(each.source) for each in there.law.free | there.level.free):
            raise ModelError(f"a number needs values for {', '.join(missing)}: pass them in subs")
        return there.numbers(digits)

    def numbers(self, digits: int) -> Any:
        """The set, when no symbol is left."""
        raise NotImplementedError

    def lambdify(self, *symbols: sp.Symbol) -> Callable[..., Any]:
        """A vectorised function whose last axis holds the least and the greatest member of the set."""
        import numpy as np

        def ends(*point: float) -> Any:
            found = self.evalf(16, dict(zip(symbols, map(float, point), strict=True)))
            return np.array([float(found.inf), float(found.sup)])

        return np.vectorize(ends, signature=",".join(["()"] * len(symbols)) + "->(2)") if symbols else ends

    def as_definition(self) -> Expr:
        raise ModelError("a credible set cannot stand for a number: take the .inf or .sup of its .evalf()")


class QuantileInterval(CredibleSet):
    """The values between two quantiles, with a `share` of the remaining probability below."""

    def __init__(self, law: Law, level: Expr, kind: str, share: Expr, reason: str) -> None:
        below, self.share = share * (1 - level), share
        cuts = [below] * (share is not ZERO) + [below + level] * (share is not ONE)
        super().__init__(law, level, kind, [quantile_of(law, q) for q in cuts], reason)

    @cached_property
    def quantiles(self) -> Result:
        column = Result(self.definitions, self.given, shape=(len(self.definitions), 1), observed=self.observed)
        column.outcome = self.outcome
        return column

    def _ends(self, quantiles: Any) -> list[Any]:
        with facts.under(self.given):
            _, lo, hi = hull(self.law)
            first, last = -sp.oo if lo is None else textbook(lo), sp.oo if hi is None else textbook(hi)
        return [first] * (self.share is ZERO) + list(quantiles) + [last] * (self.share is ONE)

    @cached_property
    def expr(self) -> Any:
        """The interval; for a discrete law, the set is the law's values within it."""
        lo, hi = self._ends(self.quantiles.expr)
        return sp.Basic.__new__(sp.Interval, lo, hi, sp.S(lo is -sp.oo), sp.S(hi is sp.oo))

    def numbers(self, digits: int) -> Any:
        if is_countable(self.law):
            values = counting.values_between(self.law, *self.quantiles.evalf(counting.DIGITS))
            return sp.FiniteSet(*counting.masses(self.law, values))
        return sp.Interval(*self._ends(self.quantiles.evalf(digits)))

    def check(self) -> Verdict:
        return self.quantiles.check()


class HighestSet(CredibleSet):
    """The values whose density is at least a threshold, which is its one definition."""

    def __init__(self, law: Law, level: Expr) -> None:
        k = dummy("k", positive=True)
        self.mass = Result([IMPROPER.of(law.integral())], law.stated, observed=law.observed).derived()
        with facts.under(law.outcome.known):
            above = indicator([facts.positive(law.outcome.values[0] - k.expr)])
        with facts.under(self.mass.outcome.known):
            held = law.integral(above) / self.mass.outcome.values[0]
            self.threshold = root(level - held, Limits(Axis(k), ZERO, None))
        super().__init__(law, level, "hpd", [self.threshold], "The set is where the density is above a threshold")
        self.outcome = self.final = Outcome((self.threshold,), self.mass.outcome.conditions, (), self.mass.outcome.known)

    @cached_property
    def expr(self) -> Any:
        with facts.under(self.given):
            _, lo, hi = hull(self.law)
            ends = (-sp.oo if lo is None else textbook(lo), sp.oo if hi is None else textbook(hi))
            is_high = sp.Ge(self.law.expr, textbook(self.threshold), evaluate=False)
        whole = sp.Basic.__new__(sp.Interval, *ends, *(sp.S(end.is_infinite is True) for end in ends))
        if all(part.axes for part in self.law.parts) and is_countable(self.law):
            whole = sp.Intersection(whole, sp.S.Integers, evaluate=False)
        return sp.Basic.__new__(sp.ConditionSet, self.law.variables[0].source, is_high, whole)

    def numbers(self, digits: int) -> Any:
        from bayes_sym import numerics
        from bayes_sym.numerics.levels import highest_set

        if is_countable(self.law):
            return counting.likeliest(self.law, to_sympy(self.level))
        [t], (_, lo, hi) = self.law.variables, hull(self.law)
        ends = (-sp.oo if lo is None else to_sympy(lo), sp.oo if hi is None else to_sympy(hi))
        constant, kernel = self.law.outcome.values[0].split(t)
        if is_open(constant):  # worked out once, since its only use is to keep the threshold moderate
            constant = exp(inputs.expression(sp.Rational(numerics.evaluate(sp.log(to_sympy(constant)), 15)), "it"))
        with facts.under(self.law.given):
            density = to_sympy(kernel * constant)
        mass = to_sympy(self.level)
        if constant is not self.law.outcome.values[0].split(t)[0] or self.law.mass is Mass.AS_WRITTEN:
            mass *= sp.Integral(density, (t.source, *ends))
        return sp.Union(*(sp.Interval(*pair) for pair in highest_set(density, (t.source, *ends), mass, digits)))

    def check(self) -> Verdict:
        from bayes_sym.results.verdict import Verdict

        return Verdict("undecided", "the set has no closed form to check: its ends come from numerics already")
