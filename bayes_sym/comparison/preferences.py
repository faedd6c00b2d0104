"""A utility of wealth, which may be -∞ past a bound, and its mean over a gamble."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, leading, limit, strict_sign
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import conjuncts, indicator, minimum
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.solving import UnsolvedError, linear_solution, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.comparison.inequalities import FAILURES, signs_of
from bayes_sym.engine import trace
from bayes_sym.engine.branching import without_failures
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.meaning import describe, guards_of
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regimes import by_regime
from bayes_sym.engine.regions import Limits, project
from bayes_sym.engine.vanishing import unless_constant_vanishes
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY
from bayes_sym.results.setting import at, closure


@dataclass(frozen=True)
class Utility:
    """The `value` of the amount `wealth` where the conditions of the `domain` hold. Elsewhere it is -∞."""

    wealth: Symbol
    value: Expr
    domain: tuple[Condition, ...]

    @property
    def free(self) -> frozenset[Symbol]:
        return self.value.free.union(*(condition.expr.free for condition in self.domain)) - {self.wealth}

    def allows(self, amount: Expr) -> list[Condition]:
        return [at(condition, {self.wealth: amount}) for condition in self.domain]

    def of(self, amount: Expr) -> Expr:
        return refine(substitute(self.value, {self.wealth: amount}))


def utility_of(utility: Any, gamble: Law) -> Utility:
    """A function; or a formula in the gamble's variable, or else in its own only symbol."""
    r = dummy("r", real=True)
    if callable(utility) and not isinstance(utility, sp.Symbol):
        try:
            written = inputs.sympy_of(utility(r.source), "the utility")
        except TypeError as error:
            raise ModelError(f"the utility must take one SymPy symbol, as sp.log does: {error}") from None
    else:
        written = inputs.sympy_of(utility, "the utility")
        names = [v.source for v in gamble.variables if v.source in written.free_symbols] or list(written.free_symbols)
        if len(names) != 1:
            raise ModelError(f"say which symbol of the utility {written} is the wealth, as in sp.Lambda(r, r/(c + r))")
        written = written.xreplace({names[0]: r.source})
    finite, ruin = _without_ruin(written)
    with facts.assuming(*(domain := conjuncts(~inputs.event(ruin)) if ruin is not sp.false else [])):
        value = inputs.expression(finite, "the utility")
        if r not in value.free:
            raise ModelError(f"the utility {written} does not depend on the wealth")
        # Where it is not real, or lies below a pole, it is -∞.
        poles = [b.expr for b, power in value.factors.items() if r in b.free and power.coefficient < 0]
        slopes = {pole: line[1] for pole in poles if (line := polynomial.linear(pole, r))}
        bounds = [*positive_parts(value, r), *(facts.positive(pole * slope) for pole, slope in slopes.items())]
        domain += [part for bound in bounds for part in conjuncts(_with_finite_end(bound, value))]
    return Utility(r, value, tuple(dict.fromkeys(domain)))


def _without_ruin(utility: sp.Expr) -> tuple[sp.Expr, Any]:
    """The utility with 0 in place of -∞, and where it was -∞."""
    utility = sp.piecewise_fold(utility) if utility.has(-sp.oo) else utility
    if not isinstance(utility, sp.Piecewise):
        return utility, sp.false
    ruin, passed = sp.false, sp.true
    for value, condition in utility.args:
        ruin |= passed & condition if value is -sp.oo else sp.false
        passed &= ~condition
    return sp.Piecewise(*((0 if value is -sp.oo else value, condition) for value, condition in utility.args)), ruin


def _with_finite_end(bound: Condition, value: Expr) -> Condition:
    """√r has a value at 0, and log r has none."""
    try:
        edge = linear_solution(bound.expr)
        return closure(bound) if edge and substitute(value, dict([edge])) else bound
    except (PoleError, NotRealError):
        return bound


@dataclass(frozen=True)
class MeanUtility:
    """The mean of a utility at an `amount` that depends on a gamble. It may be ∞ or -∞."""

    gamble: Law
    utility: Utility
    amount: Expr
    is_safe: bool = False  # whether the caller has seen to it that the utility is finite

    @property
    def free(self) -> frozenset[Symbol]:
        return self.gamble.free.union(self.utility.free, self.amount.free).difference(self.gamble.variables)

    def _parts(self, values: Mapping[Symbol, Expr]) -> tuple[Expr, Expr]:
        """The chance of ruin, and the mean when there is none."""
        law = self.gamble.with_parameters({s: value for s, value in values.items() if s in self.gamble.symbols})
        scale = law.scale if law.mass is Mass.ONE else 1 / IMPROPER.of(law.integral())
        amount, utility = substitute(self.amount, values), self.utility
        with facts.under(law.own_axes(facts.current()).merged(law.given)):
            safe = [at(condition, {**values, utility.wealth: amount}) for condition in utility.domain]
            ruin = 1 - indicator(safe)
            if ruin is ONE:
                return ONE, ZERO
            facts.learn(*safe)
            value = refine(substitute(utility.value, {**values, utility.wealth: amount}))
        if self.is_safe:
            return ZERO, law.integral(value, signed=True) * scale
        with inputs.reading("the utility"):
            parts = tuple(part.times(ONE, safe) for part in law.parts)
            solvent = replace(law, parts=tuple(part for part in parts if part.weight is not ZERO))
            return law.integral(ruin), solvent.integral(value, signed=True) * scale

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        return self._parts(values)[1]

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        chance, mean = self._parts(values)
        for mass in (masses := guards_of(mean)):
            evaluate(mass.expr)  # the gamble must be a law, also if the mean is infinite
        chance = by_regime(without_failures(evaluate(chance)))
        if facts.decide(facts.positive(chance)):
            trace.note("ruin", "The utility is -∞ with a positive probability", None, None)
            return -INFINITY
        trace.require(*conjuncts(~facts.positive(chance)))
        try:
            with trace.attempt():
                return without_failures(evaluate(mean))
        except DivergentError as error:
            if error.signs & NONZERO == NONZERO:
                raise UndefinedError(f"the utility has no mean, not even ∞ or -∞: {describe(error)}") from None
            trace.require(*error.where, *unless_constant_vanishes(mean.without(*masses)))
            trace.note("divergence", f"The mean is infinite: {describe(error)}", None, None)
            return INFINITY if error.signs & POSITIVE else -INFINITY


def at_worst(condition: Condition, part: Part) -> list[Condition]:
    """What makes an inequality hold for almost every outcome: that it does at the worst one."""
    for limits in reversed(project(part.axes, part.constraints)[0]):
        if limits.axis.variable not in condition.expr.free:
            continue
        with facts.under(part.inside(facts.current())):
            if facts.decide(condition):
                return []
        try:
            worst = _least(condition.expr * (1 if condition.signs & POSITIVE else -1), limits, part)
        except FAILURES:
            raise ModelError("the gamble's worst outcome was not found: give the law of the gain itself") from None
        is_reached = limits.axis.discrete and not condition.signs & NIL
        condition = facts.positive(ZERO) if worst is None else Condition(worst, POSITIVE if is_reached else NONNEGATIVE)
    return [condition]


def _least(function: Expr, limits: Limits, part: Part) -> Expr | None:
    """The greatest lower bound of a function over a range; None if it is -∞."""
    (variable, discrete), lo, hi = limits
    with facts.under(part.inside(facts.current())):
        slope = derivative(function, variable)
        trend, is_regular = signs_of(slope), is_smooth(function, variable) and not discrete
    ends = [place for place, sign in ((Place(lo, 1), POSITIVE), (Place(hi, -1), NEGATIVE)) if trend & sign]
    values = []
    for value, needs in solve(slope, variable) if len(ends) == 2 else ():
        inside = [facts.decide(at(end, {variable: value})) for end in limits.axis.within(lo, hi)]
        if needs or None in inside:
            raise UnsolvedError
        values += [substitute(function, {variable: value})] if all(inside) else []
    if len(ends) == 2 and not is_regular:
        raise UnsolvedError
    for place in ends or [Place(lo, 1)]:
        if (end := limit(function, variable, place)) is not None:
            values.append(end)
        elif strict_sign(leading(function, variable, place)[0].coefficient) < 0:
            return None
    return minimum(*values)
