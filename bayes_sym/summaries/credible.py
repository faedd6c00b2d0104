"""Credible sets: of highest density, or with equal tails."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.functions import Hypergeometric
from bayes_sym.algebra.piecewise import Choice, indicator
from bayes_sym.algebra.smoothness import poles
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.deferred import root
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError, require_option
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.properties import assumed
from bayes_sym.limits import UNWIELDY
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.levels import highest_set, integral
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, facts_at
from bayes_sym.results.steps import Label, formula
from bayes_sym.results.verdict import Verdict
from bayes_sym.special import Root
from bayes_sym.summaries import counting
from bayes_sym.summaries.modes import mode
from bayes_sym.summaries.peaks import NO_FORMULA, trend
from bayes_sym.summaries.quantiles import quantile_of, with_probability
from bayes_sym.summaries.support import fills_an_interval, hull, is_continuous, is_countable, require_own_axes

SHOWN_DIGITS = 6
SHORT = 30  # characters of a set that is shown exactly


def credible_set(law: Law, level: Any, kind: str = "hpd", assume: Any = ()) -> CredibleSet:
    """A set that holds the probability `level`: that of highest density ("hpd"), or the "equal_tailed" one.

    `.evalf()` is an `Interval`, a `Union` of them, or for a discrete law a `FiniteSet`, which holds at least `level`.
    """
    require_option(kind, "the kind of a credible set", "hpd", "equal_tailed")
    law, level = with_probability(assumed(law, assume), level, "credible set")
    require_own_axes(law)
    return _credible(law, level, kind)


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
    if len(law.parts) == 1 and is_open(law.parts[0].weight) and not is_open(density := law.first_outcome.values[0]):
        stated = law.stated.given(*law.first_outcome.conditions)  # a marginal law, with its integral done
        law = replace(law, parts=(replace(law.parts[0], weight=density),), stated=stated, scale=ONE, mass=Mass.ONE)
    with facts.under(law.stated):
        if not fills_an_interval(law):
            return None
    [t], [part] = law.variables, law.parts
    try:
        with facts.under(law.given):
            kernel = refine(part.weight).split(t)[1]
            if _may_jump(kernel, law):
                return None
            slope = trend(kernel, t)
            if slope is ZERO:
                return ONE / 2, "The density is constant, so a central interval is as good as any"
            if facts.has_one_sign(slope):
                if facts.is_nonnegative(slope):
                    return ONE, "The density rises throughout, so the set is one-sided"
                return ZERO, "The density falls throughout, so the set is one-sided"
        if _is_a_symmetric_peak(law, kernel):
            return ONE / 2, "The density is symmetric about its only peak, so the set leaves out equal tails"
    except (*NO_FORMULA, BayesSymError):
        pass
    return None


def _may_jump(kernel: Expr, law: Law) -> bool:
    [t] = law.variables
    with facts.under(law.given):
        if poles(kernel, t, inner=True):
            return True
    return any(t in call.args[0].free for call in polynomial.calls_in(kernel, Choice, sp.floor))


def _is_a_symmetric_peak(law: Law, kernel: Expr) -> bool:
    [t], (_, lo, hi) = law.variables, hull(law)
    if (lo is None) != (hi is None):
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
        preface = (law, Line("credible", reason, None, None, law.stated))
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
        if missing := sorted(str(each.source) for each in there.law.unknowns | there.level.free):
            raise ModelError(f"a number needs values for {', '.join(missing)}: pass them in subs")
        return there.numbers(digits)

    @cached_property
    def readable(self) -> Any:
        """The set in decimals, if it has no symbols and no short closed form."""
        if not (self.law.unknowns or self.level.free or (self.closed_form and len(str(self.expr)) <= SHORT)):
            with suppress(BayesSymError):
                return self.evalf(SHOWN_DIGITS)
        return self.expr

    def _shown(self, as_latex: bool) -> str:
        return super()._shown(as_latex) if self.readable is self.expr else formula(self.readable, as_latex)

    def latex(self, names: Any = None) -> str:
        return formula(self.readable, as_latex=True, names=names)

    @property
    def lines(self) -> tuple[Line, ...]:
        if self.readable is self.expr:
            return (*self.opening, *self._defining(), *super().lines[len(self.opening) :])
        relation = "=" if is_countable(self.law) else "≈"
        words = "In decimals" if self.closed_form else "Solving numerically"
        last = Line("result", words, self.label, self.readable, self.given, (), relation)
        return (*self.opening, *self._defining(), last)

    def _defining(self) -> list[Line]:
        """The equations that fix the set."""
        raise NotImplementedError

    def _ends_named(self) -> tuple[sp.Symbol, ...]:
        is_taken = any(str(each.source) in ("l", "u") for each in self.law.symbols)
        return tuple(sp.symbols("c_l c_u" if is_taken else "l u"))

    def _range(self, write: Callable[[Expr], sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
        with facts.under(self.given):
            _, lo, hi = hull(self.law)
            return -sp.oo if lo is None else write(lo), sp.oo if hi is None else write(hi)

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
        first, last = self._range(textbook)
        return [first] * (self.share is ZERO) + list(quantiles) + [last] * (self.share is ONE)

    @cached_property
    def expr(self) -> Any:
        """The interval; for a discrete law, the set is the law's values within it."""
        return _interval(*self._ends(self.quantiles.expr))

    def numbers(self, digits: int) -> Any:
        if is_countable(self.law):
            values = counting.values_between(self.law, *self.quantiles.evalf(counting.DIGITS))
            return sp.FiniteSet(*counting.masses(self.law, values))
        return sp.Interval(*self._ends(self.quantiles.evalf(digits)))

    def _defining(self) -> list[Line]:
        below, relation = self.share * (1 - self.level), "≥" if is_countable(self.law) else "="
        pairs = list(zip(self._ends_named(), (below, below + self.level), strict=True))
        words = "With the distribution function F, its ends are the least values with"
        return [
            Line("credible", words, Label("F(%s)", "F(%s)", (end,)), chance, self.given, (), relation)
            for end, chance in pairs[self.share is ZERO : 1 if self.share is ONE else 2]
        ]

    def check(self) -> Verdict:
        return self.quantiles.check()


class HighestSet(CredibleSet):
    """The values whose density is at least a threshold, which is its one definition."""

    def __init__(self, law: Law, level: Expr) -> None:
        with facts.under(law.stated):
            mass = Result([IMPROPER.of(law.integral())], law.stated).outcome
        self.height = dummy("kappa", positive=True)
        with facts.under(law.outcome.known):
            above = indicator([facts.positive(law.outcome.values[0] - self.height.expr)])
        with facts.under(mass.known):
            threshold = root(level - law.integral(above) / mass.values[0], Limits(Axis(self.height), ZERO, None))
        super().__init__(law, level, "hpd", [threshold], "The set is where the density is above a threshold")
        self.outcome = self.final = Outcome((threshold,), mass.conditions, (), mass.known)

    @cached_property
    def expr(self) -> Any:
        law, t, height = self.law, self.law.variables[0].source, self.height.source
        lo, hi = self._range(textbook)
        with facts.under(self.outcome.known):
            whole, threshold = _interval(lo, hi), textbook(self.definitions[0])
            if all(part.axes for part in law.parts):  # shown with the density as the user knows it
                above = sp.Piecewise((law.expr, sp.Gt(law.expr, height, evaluate=False)), (0, True), evaluate=False)
                held = integral(above, t, lo, hi, sp.Sum if is_countable(law) else sp.Integral)
                threshold = Root(textbook(self.level) - held, (height, 0, sp.oo))
                whole = sp.Intersection(whole, sp.S.Integers, evaluate=False) if is_countable(law) else whole
        return sp.Basic.__new__(sp.ConditionSet, t, sp.Ge(law.expr, threshold, evaluate=False), whole)

    def numbers(self, digits: int) -> Any:
        if is_countable(self.law):
            return counting.likeliest(self.law, to_sympy(self.level))
        [t] = self.law.variables
        limit = (t.source, *self._range(to_sympy))
        constant, kernel = self._factors()
        with facts.under(self.law.given):
            # The scale only keeps the threshold moderate, and spares working out the constant again at each step.
            rough = evaluate(to_sympy(constant), 5)
            scale = sp.sign(rough) * sp.exp(int(sp.log(abs(rough))))
            density = sp.Mul(scale, to_sympy(kernel), evaluate=False)
            is_known = self.law.mass is Mass.ONE and not is_open(constant)
            total = sp.Mul(scale, to_sympy(1 / constant), evaluate=False) if is_known else integral(density, *limit)
        found = highest_set(density, limit, to_sympy(self.level), total, digits)
        return sp.Union(*(sp.Interval(*pair) for pair in found))

    def _factors(self) -> tuple[Expr, Expr]:
        """The density's constant and its kernel. A long series gives way to the integral that it came from."""
        law, density = self.law, self.law.outcome.values[0]
        orders = (arg.number for call in polynomial.calls_in(density, Hypergeometric) for arg in call.args[:-1])
        if not any(order and not -UNWIELDY < order < UNWIELDY for order in orders):
            return density.split(*law.variables)
        constant, kernel = law.definitions[0].split(*law.variables)
        return Result([constant], law.stated).first_outcome.values[0], kernel

    def _defining(self) -> list[Line]:
        found, t = self.readable, self.law.variables[0].source
        if isinstance(found, sp.Interval) and self._crosses_at(*found.args[:2]):
            words, ends = "It is an interval. With the density f and the distribution function F", self._ends_named()
            level = Label("F(%s) - F(%s)", "F(%s) - F(%s)", ends[::-1])
            first, second = (Label("f(%s)", "f(%s)", (end,)) for end in ends)
            return [
                Line("credible", words, first, second, self.given),
                Line("credible", words, level, self.level, self.given),
            ]
        chance, relation = Label("P(%s ∈ C)", r"P(%s \in C)", (t,)), "≥" if is_countable(self.law) else "="
        return [Line("credible", "The threshold is the greatest with", chance, self.level, self.given, (), relation)]

    def _crosses_at(self, *ends: sp.Expr) -> bool:
        """Whether the ends lie where a continuous density crosses the threshold, and not at a jump or an edge."""
        if not fills_an_interval(self.law) or _may_jump(self.law.outcome.values[0], self.law):
            return False
        return all(abs(end - edge) > abs(end) / 10**5 for end in ends for edge in self._range(to_sympy))

    def check(self) -> Verdict:
        return Verdict("undecided", "the set has no closed form to check: its ends come from numerics already")


def _interval(lo: sp.Expr, hi: sp.Expr) -> sp.Interval:
    """Made without SymPy's constructor, which wants to compare the ends."""
    return sp.Basic.__new__(sp.Interval, lo, hi, sp.S(lo is -sp.oo), sp.S(hi is sp.oo))
