"""The expected loss under a law, as a function of the decision."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.domains import real_parts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.smoothness import moving_symbols, poles, smooth_pieces
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases, without_failures
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import common_constraints, common_signs
from bayes_sym.laws.properties import conditional_label
from bayes_sym.results.setting import interior


@dataclass(frozen=True)
class Objective:
    """E[loss] under `law`, whose mass has the reciprocal `scale`, over the decisions at which `domain` holds."""

    law: Law
    scale: Expr
    loss: Expr
    decisions: tuple[Symbol, ...]
    domain: tuple[Condition, ...]

    @property
    def d(self) -> Symbol:
        return self.decisions[0]

    @cached_property
    def box(self) -> list[Limits]:
        return project([Axis(d) for d in self.decisions], self.domain)[0]

    @cached_property
    def rims(self) -> list[Condition]:
        """The inner sides of the closed ends past which the loss is not real, as with √d at 0."""
        with self.on_support():
            known = facts.current().without(self.d)
            needs = [part for need in real_parts(self.loss, self.d) for part in conjuncts(need)]
        ends = (end for end in self.domain if interior(end) != end)
        return [
            interior(end)
            for end in ends
            if any(_implies(known, interior(end), need) and not _implies(known, end, need) for need in needs)
        ]

    def on_support(self) -> facts.under:
        known = self.law.own_axes(facts.current().without(*self.law.variables))
        known = known.given(*common_constraints(self.law.parts))
        return facts.under(known.given(*common_signs(self.law.parts, self.law.variables, known)))

    def with_loss(self, loss: Expr, decision: Symbol) -> Objective:
        domain = tuple(condition for condition in self.domain if decision in condition.expr.free)
        return replace(self, loss=loss, decisions=(decision,), domain=domain)

    def unevaluated(self, function: Expr) -> Expr:
        return self.law.integral(function, signed=True) * self.scale

    def mean(self, function: Expr) -> Expr:
        """The expectation, as a function of the decisions. Where they factor out, it is a sum of plain moments."""
        terms = self._separated(function)
        if terms is None:
            level = self._level(function)
            rest = self.unevaluated(function - level)
            return level + without_failures(by_cases(lambda values: evaluate(substitute(rest, values))))
        return add(key * self._moment(coefficient) for key, coefficient in terms.items())

    def cost_of(self, decision: Expr) -> Expr:
        with self.on_support():
            loss = substitute(self.loss, {self.d: decision})
        return self.mean(loss)

    def _level(self, function: Expr) -> Expr:
        """The value of a step function for low decisions. Taking it out leaves one tail to integrate, not two."""
        with suppress(UnknownOrderError), self.on_support():
            if len(self.decisions) == 1 and kinks(function, self.d) and derivative(function, self.d) is ZERO:
                level = limit(function, self.d, Place(None, 1))
                return level if level is not None and not mentions(level, self.law.variables) else ZERO
        return ZERO

    def _moment(self, function: Expr) -> Expr:
        constant, moving = function.split(*(s for s in function.free if mentions(s.expr, self.law.variables)))
        if moving is ONE:
            return constant
        with self.on_support():
            if facts.is_negative(moving):
                constant, moving = -constant, -moving
        value = cancel_gammas(without_failures(evaluate(self.unevaluated(moving))))
        with self.on_support():
            is_positive = facts.is_positive(moving)
        if is_positive and not facts.is_positive(value):
            facts.learn(facts.positive(value))
        trace.note("moment", "So", conditional_label("E", r"\operatorname{E}", moving, self.law), value)
        return constant * value

    def _separated(self, function: Expr) -> dict[Expr, Expr] | None:
        """The function as a sum of functions of the decisions times functions of the parameters."""
        terms = polynomial.expand_in(function, *self.decisions)
        return terms if not any(mentions(key, self.law.variables) for key in terms) else None

    @cached_property
    def has_atoms(self) -> bool:
        return any(part.is_atom or any(axis.discrete for axis in part.axes) for part in self.law.parts)

    def is_smoothed(self, test: Expr) -> bool:
        """Whether averaging over the law removes a kink or a jump of the loss at this test."""
        return not self.has_atoms and not test.free.isdisjoint(self.law.variables) and not self._is_level(test)

    def _is_level(self, test: Expr) -> bool:
        """Whether one decision may make the test vanish on a whole range of the parameters, as d - max(t, 0) does."""
        with self.on_support():
            factors = (base.expr for _, piece in smooth_pieces(test) for base in piece.factors if self.d in base.free)
            variables = self.law.variables
            return not all(any(mentions(s.expr, variables) for s in moving_symbols(each)) for each in factors)

    @cached_property
    def _tests(self) -> list[Expr]:
        return [test.expr for kink in kinks(self.loss, self.d) for test in tests(kink)]

    @cached_property
    def keeps_kinks(self) -> bool:
        """Whether some kink or jump of the loss may survive averaging."""
        return not all(map(self.is_smoothed, self._tests))

    @cached_property
    def has_level_estimand(self) -> bool:
        """Whether the decision is compared with a function of the parameters that has atoms of its own."""
        return any(map(self._is_level, self._tests))

    @cached_property
    def slope(self) -> Expr:
        """The loss's derivative in the decision, away from its kinks."""
        with self.on_support():
            return derivative(self.loss, self.d)

    def _jumps(self, function: Expr) -> list[Expr] | None:
        """By how much a function jumps at each kink as the decision grows; None if that cannot be told."""
        jumps = []
        for test in {test.expr: test for kink in kinks(function, self.d) for test in tests(kink)}:
            inner = kinks(test, self.d)
            variants = [test]
            if inner:  # |u| - c has the roots of u - c and of -u - c
                sides = [side for condition in tests(inner[0]) for side in (condition, ~condition)]
                variants = [refine_given(test, side) for side in sides]
            for variant in variants:
                try:
                    for root in solve(variant, self.d):
                        jumps.append(self._jump(function, root.value))
                except (UnsolvedError, PoleError, NotRealError):
                    return None
        return None if None in jumps else [jump for jump in jumps if jump is not None]

    def _jump(self, function: Expr, at: Expr) -> Expr | None:
        try:
            right, left = (limit(function, self.d, Place(at, side)) for side in (1, -1))
        except UnknownOrderError:
            return None
        return None if right is None or left is None else right - left

    @cached_property
    def is_continuous(self) -> bool:
        if not any(self.d in choice.args[0].free for choice in polynomial.calls_in(self.loss, Choice)):
            return True
        with self.on_support():
            return (jumps := self._jumps(self.loss)) is not None and all(jump is ZERO for jump in jumps)

    @cached_property
    def jumps_unseen(self) -> bool:
        """Whether the loss may jump where its slope shows nothing, as arctan(1/d) does at 0."""
        with self.on_support():
            inner = poles(self.loss, self.d, inner=True)
            return bool(inner) and not set(inner) <= set(poles(self.slope, self.d))

    @cached_property
    def is_convex(self) -> bool:
        """Whether the loss is convex in the decision, for every value of the parameters."""
        if not self.is_continuous:
            return False
        with self.on_support():
            if poles(refine(self.loss), self.d):
                return False
            jumps = self._jumps(self.slope)
            return (
                jumps is not None
                and all(map(facts.is_nonnegative, jumps))
                and _never_negative(derivative(self.slope, self.d), self.d)
            )

    @cached_property
    def equality_tests(self) -> list[Expr]:
        """The expressions that the loss compares with 0, if the decision enters it in no other way."""
        found = [condition_of(c) for c in polynomial.calls_in(self.loss, Choice) if self.d in c.args[0].free]
        only = bool(found) and all(condition.signs == NIL for condition in found) and self.slope is ZERO
        return list(dict.fromkeys(condition.expr for condition in found)) if only else []


def _implies(known: facts.Facts, premise: Condition, conclusion: Condition) -> bool:
    with facts.under(known.given(premise)):
        return bool(facts.decide(conclusion))


def _never_negative(expr: Expr, variable: Symbol) -> bool:
    if facts.is_nonnegative(expr):
        return True
    for kink in kinks(expr, variable)[:1]:
        for test in tests(kink)[:1]:
            return all(_on_side(expr, variable, side) for side in (test, ~test))
    return False


def _on_side(expr: Expr, variable: Symbol, side: Condition) -> bool:
    with facts.assuming(side):
        return (refined := refine(expr)) is not expr and _never_negative(refined, variable)
