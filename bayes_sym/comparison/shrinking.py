"""Dominance between shrinkage rules, whose risks are means of functions of one distance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import maximum
from bayes_sym.comparison.arguments import says
from bayes_sym.comparison.inequalities import is_shown
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.proofs import Proof, negative_somewhere, never_positive
from bayes_sym.laws.law import Law
from bayes_sym.results.steps import Label
from bayes_sym.samples.shrinkage import DISTANCE, Shrinkage, as_shrinkage
from bayes_sym.samples.stein import unbiased_estimate


def _as_shrinkage(problem: Problem, estimator: Any) -> Shrinkage | None:
    with facts.under(facts.current().merged(problem.on_data)):
        if isinstance(estimator, Law):
            return None
        return as_shrinkage(problem.model, problem.loss.read(), problem.rule(estimator))


def by_shrinking(problem: Problem, rules: Sequence[Any]) -> Proof | None:
    """A proof for two rules of finite risk that shrink towards one centre."""
    first, second = (_as_shrinkage(problem, rule) for rule in rules)
    if first is None or second is None or DISTANCE not in first.factor.free | second.factor.free:
        return None
    if second.factor is ONE:
        second = replace(second, centre=first.centre)
    if first.centre != second.centre:
        return None
    one, other = unbiased_estimate(first), unbiased_estimate(second)
    if one and other and is_shown(facts.nonnegative(-(gap := one - other))):
        subject = "The difference of Stein's unbiased estimates of the two risks"
        lines = [never_positive(subject, Label("U₁ - U₂", "U_1 - U_2"), gap)]
    elif is_shown(facts.nonnegative(first.factor - second.factor)):
        gap = first.factor**2 - second.factor**2
        if not is_shown(facts.nonnegative(-gap)):
            return None
        words = (
            "The first factor is never below the second. At any distance the observation tends to lie on the side of "
            "the mean, so the first rule is no worse in the cross term of the loss"
        )
        lines = [
            says(words),
            never_positive("The difference of the squared factors", Label("h₁² - h₂²", "h_1^2 - h_2^2"), gap),
        ]
    else:
        return None
    with facts.under(facts.current().without(*problem.parameters)):
        strictly = [needs for _, needs in negative_somewhere(gap, [DISTANCE], problem.known, around=True)]
    return Proof([*lines, *[says("It is negative with a positive probability")] * bool(strictly)], strictly)


def shrunk(problem: Problem, rule: Sequence[Expr]) -> Iterator[tuple[list[Expr], tuple[Condition, ...]]]:
    """A rival, with what it needs: James and Stein's rule for the observation, or a shrinkage's positive part."""
    if (found := _as_shrinkage(problem, problem.keyed(rule))) is None:
        return
    room = facts.positive(found.freedom - 2)
    with facts.under(problem.on_data):
        if found.factor is ONE and facts.decide(room) is False:
            return
        james_stein = 1 - (found.freedom - 2) * found.space.variance / DISTANCE.expr
        rival = replace(found, factor=james_stein if found.factor is ONE else maximum(found.factor, ZERO)).rule()
    yield list(rival.values()), (room,) if found.factor is ONE else ()
