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
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import maximum, minimum
from bayes_sym.algebra.solving import solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement
from bayes_sym.comparison.classes import ClassSearch
from bayes_sym.comparison.dominance import Dominance, compare
from bayes_sym.comparison.inequalities import FAILURES, is_shown, needs_to_be_real, turning_points
from bayes_sym.comparison.problem import Problem, privilege
from bayes_sym.comparison.ranges import inner_points, scalars_in, span
from bayes_sym.comparison.shapes import Shape
from bayes_sym.comparison.shrinking import shrunk
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.laws.properties import expectation
from bayes_sym.results import inputs
from bayes_sym.samples.sample import Sample

MOST_RIVALS = 12


def dominated(problem: Problem, estimator: Any) -> tuple[list[Expr], Dominance] | None:
    """A rule that is proved to dominate the estimator, and the proof."""
    shape, conditional = Shape(problem), None
    for rival, meant in islice(_rivals(shape, estimator), MOST_RIVALS):
        with suppress(BayesSymError, *FAILURES):
            with facts.under(problem.on_data):
                needs = [*meant, *(c for c in needs_to_be_real(rival) if problem.is_free_of_data(c.expr))]
            if all(map(problem.is_constant, rival)) and shape.allows(problem.rule(rival)):
                verdict = compare(problem.given(*needs), rival, estimator, by_numerics=False)
                with facts.under(problem.known):
                    conditions = sp.And(verdict.conditions, statement(simplified(needs, problem.known)))
                if verdict.status == "proved" and conditions is sp.true and not privilege(problem, rival, estimator):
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
    if problem.loss.decisions[0].is_Matrix:
        return
    seen = [rule]
    for source in (_rescaled, _truncated, _constant) if not any(map(is_open, rule)) else ():
        for rival in source(shape, rule):
            if rival not in seen:
                seen.append(rival)
                yield rival, ()


def _rescaled(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """The best multiple and the best shift, of the rule, of its part that varies, and of a sample's mean."""
    problem, c, found = shape.problem, dummy("c", real=True), []
    with facts.under(problem.on_data):
        varying = [e - polynomial.expand_in(e, *problem.model.variables).get(ONE, ZERO) for e in rule]
        average = [(inputs.expression(model.mean(), "the mean"),)] if _is_plain_sample(model := problem.model) else []
    for base in dict.fromkeys([tuple(rule), tuple(varying), *(each for each in average if len(rule) == 1)]):
        for entries in ([entry * c.expr for entry in base], [entry + c.expr for entry in base]):
            with suppress(BayesSymError, *FAILURES), facts.under(problem.known):
                risk = problem.risk(entries)
                if not is_open(risk.first_outcome.values[0]):
                    best = [point[c] for point in ClassSearch(problem, entries, risk, (c,)).stationary_points()]
                    values = [value for each in best for value in _at_ends(problem, each)]
                    found += [[substitute(entry, {c: value}) for entry in entries] for value in values]
    return found


def _is_plain_sample(model: Law) -> bool:
    return isinstance(model, Sample) and len(model.entries) == 1


def _at_ends(problem: Problem, function: Expr) -> list[Expr]:
    """A constant, or the finite limits of a function of the parameters at the ends of their ranges."""
    moving = [symbol for symbol in scalars_in(function) if not problem.is_constant(symbol.expr)]
    if not moving:
        return [function] if problem.is_constant(function) else []
    (parameter, _), lo, hi = span(moving[0])
    found = []
    for place in (Place(lo, 1), Place(hi, -1)):
        with suppress(*FAILURES):
            if (end := limit(function, parameter, place)) and parameter not in end.free:
                with facts.under(facts.current().without(parameter)):  # or it would bound the next one in turn
                    found += _at_ends(problem, end)
    return list(dict.fromkeys(found))


def _at_turns(problem: Problem, function: Expr) -> Iterator[Expr]:
    """The values that are constants, where a function's slope in a parameter may change its sign."""
    for parameter in (symbol for symbol in scalars_in(function) if not problem.is_constant(symbol.expr)):
        with suppress(*FAILURES):
            turns = turning_points(derivative(function, parameter), parameter)
            yield from filter(problem.is_constant, [substitute(function, {parameter: turn}) for turn in turns])


def _truncated(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """The rule, kept within the values that its target can take."""
    problem, target, found = shape.problem, shape.target, []
    if target is None:
        return []
    with facts.under(problem.known):
        ends = list(dict.fromkeys([*_at_ends(problem, target), *_at_turns(problem, target)]))
    with facts.under(problem.on_data):
        for end in ends:
            if is_shown(facts.nonnegative(target - end)):
                found.append([maximum(rule[0], end)])
            elif is_shown(facts.nonnegative(end - target)):
                found.append([minimum(rule[0], end)])
    return found


def _constant(shape: Shape, rule: Sequence[Expr]) -> list[list[Expr]]:
    """Rules that ignore the data: any beats an infinite risk, and the one where the bias is zero a falling rule."""
    problem, target, found = shape.problem, shape.target, []
    with suppress(BayesSymError, *FAILURES), facts.under(problem.known):
        if target is not None and len(problem.parameters) == 1:
            [mean] = expectation(rule[0], problem.model, problem.known.conditions).first_outcome.values
            unbiased = solve(mean - target, problem.parameters[0])
            found += [[substitute(target, {problem.parameters[0]: root.value})] for root in unbiased]
    with shape.everywhere():
        decisions = shape.objective.decisions
        return [*([point[d] for d in decisions] for point in inner_points(decisions)[:1]), *found]
