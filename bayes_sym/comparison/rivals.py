"""The search for a rule that dominates a given one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, limit
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import maximum, minimum
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement
from bayes_sym.comparison.classes import ClassSearch
from bayes_sym.comparison.dominance import Dominance, compare
from bayes_sym.comparison.inequalities import FAILURES, is_shown
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.ranges import inner_points, span
from bayes_sym.comparison.shapes import Shape
from bayes_sym.comparison.shrinking import shrunk
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law

MOST_RIVALS = 12


def dominated(problem: Problem, estimator: Any) -> tuple[list[Expr], Dominance] | None:
    """A rule that is proved to dominate the estimator, and the proof."""
    shape, conditional = Shape(problem), None
    for rival, needs in islice(_rivals(shape, estimator), MOST_RIVALS):
        with suppress(BayesSymError, *FAILURES):
            if all(map(problem.is_constant, rival)) and shape.allows(problem.rule(rival)):
                verdict = compare(problem.given(*needs), rival, estimator, by_numerics=False)
                with facts.under(problem.known):
                    conditions = sp.And(verdict.conditions, statement(simplified(needs, problem.known)))
                if verdict.status == "proved" and conditions is sp.true:
                    return rival, verdict
                if verdict.status == "proved" and not conditional:
                    conditional = rival, replace(verdict, conditions=conditions)
    return conditional


def _rivals(shape: Shape, estimator: Any) -> Iterator[tuple[list[Expr], tuple[Condition, ...]]]:
    """Rules that may be better, each with the constants for which it is meant."""
    problem = shape.problem
    if isinstance(estimator, Law):
        with suppress(BayesSymError):
            yield list(estimator.mean().outcome.values), ()
        return
    rule = list(problem.rule(estimator).values())
    yield from shrunk(problem, rule)
    seen = [rule]
    for source in (_rescaled, _truncated, _constant) if not any(map(is_open, rule)) else ():
        for rival in source(shape, rule):
            if rival not in seen:
                seen.append(rival)
                yield rival, ()


def _rescaled(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """The best multiple and the best shift, of the rule and of its part that varies with the data."""
    problem, c, found = shape.problem, dummy("c", real=True), []
    with facts.under(problem.on_data):
        varying = [e - polynomial.expand_in(e, *problem.model.variables).get(ONE, ZERO) for e in rule]
    for base in dict.fromkeys([tuple(rule), tuple(varying)]):
        for entries in ([entry * c.expr for entry in base], [entry + c.expr for entry in base]):
            with suppress(BayesSymError, *FAILURES), facts.under(problem.known):
                risk = problem.risk(entries)
                if not is_open(risk.first_outcome.values[0]):
                    best = [point[c] for point in ClassSearch(problem, entries, risk, (c,)).stationary_points()]
                    values = [value for each in best for value in _at_ends(problem, each)]
                    found += [[substitute(entry, {c: value}) for entry in entries] for value in values]
    return found


def _at_ends(problem: Problem, function: Expr) -> list[Expr]:
    """A constant, or the finite limits of a function of the parameters at the ends of their ranges."""
    moving = [parameter for parameter in problem.parameters if parameter in function.free]
    if not moving:
        return [function]
    (parameter, _), lo, hi = span(moving[0])
    found = []
    for place in (Place(lo, 1), Place(hi, -1)):
        with suppress(*FAILURES):
            found += _at_ends(problem, end) if (end := limit(function, parameter, place)) else []
    return list(dict.fromkeys(found))


def _truncated(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """The rule, kept within the values that its target can take."""
    problem, found = shape.problem, []
    with facts.under(problem.known):
        ends = _at_ends(problem, shape.target) if shape.target else []
    with facts.under(problem.on_data):
        for end in ends:
            if is_shown(facts.nonnegative(shape.target - end)):
                found.append([maximum(rule[0], end)])
            elif is_shown(facts.nonnegative(end - shape.target)):
                found.append([minimum(rule[0], end)])
    return found


def _constant(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """A rule that ignores the data beats one whose risk is infinite."""
    with shape.everywhere():
        decisions = shape.objective.decisions
        return [[point[d] for d in decisions] for point in inner_points(decisions)[:1]]
