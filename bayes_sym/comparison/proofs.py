"""Proofs that one risk is never above another, and that it is somewhere below it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.piecewise import conjuncts, kinks, tests, when
from bayes_sym.algebra.signs import NEGATIVE, NONPOSITIVE, POSITIVE
from bayes_sym.algebra.smoothness import smooth_pieces
from bayes_sym.algebra.substitution import refine_given, substitute
from bayes_sym.comparison.arguments import says
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import FAILURES, is_shown, signs_of, unless_zero
from bayes_sym.comparison.problem import Case, Problem
from bayes_sym.comparison.ranges import Point, inner_points
from bayes_sym.comparison.vectors import Section
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label
from bayes_sym.samples.sample import Sample

Needs = list[Condition]  # what a statement needs of the constants
GAP = Label("R₁ - R₂", "R_1 - R_2")


class Proof(NamedTuple):
    """That the first risk is nowhere greater in a case. It is somewhere smaller there if one of `strictly` is met."""

    lines: list[Line]
    strictly: list[Needs]


def prove(problem: Problem, rules: Sequence[Any], case: Case) -> Proof | None:
    """The first proof that works, if one does."""
    if case.values is None:
        return None
    first, second = case.values
    with facts.under(case.known):
        if second is INFINITY:
            if first is INFINITY:
                return Proof([says("Both risks are infinite")], [])
            points = _on_a_section(problem, -ONE)
            line = says("The second risk is infinite, so the first is no greater")
            return Proof([line], [needs for point, needs in points if _is_finite_at(first, point)])
        if first is INFINITY:
            return None
        if not is_open(gap := first - second) and not signs_of(gap) & POSITIVE:
            found = _on_a_section(problem, gap)
            strictly = [needs for point, needs in found if _is_finite_at(first, point)]
            return Proof([never_positive("The difference of the risks", GAP, gap)], strictly)
        return _by_losses(problem, rules, case.values)


def _on_a_section(problem: Problem, gap: Expr) -> list[tuple[Point, Needs]]:
    known, found = facts.current(), list[tuple[Point, Needs]]()
    for is_level in (False, True) if markers_in(problem.parameters) else (False,):
        with suppress(BayesSymError, *FAILURES):
            section = Section.through(problem.parameters, known, others=False)
            section = section.level() if is_level else section
            parameters, given = section.scalars(problem.parameters), section.facts(problem.known)
            with facts.under(section.facts(known)):
                found = found or negative_somewhere(section.of(gap), parameters, given)
    return found


def never_positive(subject: str, label: Label, gap: Expr) -> Line:
    words = "is zero" if gap is ZERO else "is negative" if signs_of(gap) == NEGATIVE else "is never positive"
    return says(f"{subject} {words}", label, _in_cases(gap))


def _in_cases(expr: Expr) -> Expr:
    """A formula with one kink reads better as its two cases."""
    if len(found := {test for kink in kinks(expr) for test in tests(kink)}) != 1:
        return expr
    [test] = found
    return when(test, refine_given(expr, test), refine_given(expr, ~test))


def negative_somewhere(
    gap: Expr, symbols: Sequence[Symbol], given: Facts, around: bool = False
) -> list[tuple[Point, Needs]]:
    """Values of the symbols at which, or all `around` which, a formula that is never positive is negative."""
    found = []
    edges = [test.expr for kink in kinks(gap, *symbols) for test in tests(kink)] if around else []
    for known, piece in smooth_pieces(gap):
        with facts.under(known):
            doubtful = edges if piece is ZERO or signs_of(piece) == NEGATIVE else [*edges, piece]
            for point, needs in [] if piece is ZERO else _allowed_points(symbols, given):
                with suppress(*FAILURES), facts.under(given.without(*symbols).given(*needs)):
                    needs = [*needs, *(c for each in doubtful for c in unless_zero(substitute(each, point)))]
                    if not needs:
                        return [(point, [])]
                    found += [] if any(need.expr is ZERO for need in needs) else [(point, needs)]
    if not found and not around and gap is not ZERO and gap.free.issubset(symbols):
        return [(point, []) for point in islice(positive_at(-gap, frozenset(), symbols), 1)]
    return found


def _allowed_points(symbols: Sequence[Symbol], given: Facts) -> list[tuple[Point, Needs]]:
    """Points within the current facts, with all that they need of the other symbols beyond the facts `given`."""
    known, found = facts.current(), []
    for point in inner_points(symbols):
        with facts.under(given.without(*symbols)):
            found.append((point, [part for c in known.conditions for part in conjuncts(at(c, point))]))
    return [(point, needs) for point, needs in found if not any(need.expr is ZERO for need in needs)]


def _is_finite_at(value: Expr, point: Point) -> bool:
    """A formula is. An integral is if quadrature, which probes each tail and pole, gives it a value."""
    try:
        return not is_open(value) or Result([substitute(value, point)], facts.NO_FACTS).evalf(5).is_finite
    except (BayesSymError, *FAILURES):
        return False


def _at_equal_observations(problem: Problem, gap: Expr, around: bool) -> list[tuple[Point, Needs]]:
    """Where a difference of losses is negative, among the samples whose independent observations are all the same."""
    model, known = problem.model, facts.current()
    if isinstance(model, Sample) and model.item is not None and not markers_in(model.free):
        with suppress(BayesSymError, *FAILURES):
            section = Section.through(model.variables, known, others=False).level()
            with facts.under(section.facts(known)):
                symbols = section.scalars([*problem.parameters, *model.variables])
                return negative_somewhere(section.of(gap), symbols, problem.known, around)
    return []


def _by_losses(problem: Problem, rules: Sequence[Any], risks: Sequence[Expr]) -> Proof | None:
    """A rule whose loss is never greater, whatever is observed, has no greater risk."""
    model = problem.model
    if any(isinstance(rule, Law) for rule in rules):
        return None
    gap = problem.incurred(rules[0]) - problem.incurred(rules[1])
    with facts.under(facts.current().merged(model.given)):
        if not is_shown(Condition(gap, NONPOSITIVE)):
            return None
        line = never_positive("Whatever is observed, the difference of the losses", Label("L₁ - L₂", "L_1 - L_2"), gap)
        [part, *others] = model.parts
        if others or part.points or not facts.is_positive(part.weight):
            return Proof([line], [])
        around = not all(axis.discrete for axis in part.axes)
        if model.vectors:
            found = _at_equal_observations(problem, gap, around)
        else:
            found = negative_somewhere(gap, (*problem.parameters, *model.variables), problem.known, around)
    plainer = min(risks, key=is_open)
    strictly = [needs for point, needs in found if _is_finite_at(plainer, {p: point[p] for p in problem.parameters})]
    return Proof([line, says("It is negative with a positive probability")] if strictly else [line], strictly)
