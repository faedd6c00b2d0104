"""A convex, even loss under a symmetric law is least at the centre."""

from __future__ import annotations

from collections.abc import Iterator

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine.regions import Axis, project
from bayes_sym.laws.parts import Part


def _centres(part: Part, axis: Axis) -> Iterator[Expr]:
    """Points about which the law might be symmetric: the middle of its range, or of its landmarks."""
    [(_, lo, hi)], others = project([axis], part.constraints)
    if any(axis.variable in condition.expr.free for condition in others):
        return
    if lo is not None and hi is not None:
        yield (lo + hi) / 2
    landmarks, pending = dict[Expr, None](), [part.weight]
    while pending and lo is hi is None:
        expr = pending.pop()
        if axis.variable in expr.free and (found := polynomial.coefficients(expr, axis.variable, 2)):
            landmarks[-found[1] / (2 * found[2]) if found[2] is not ZERO else -found[0] / found[1]] = None
        elif axis.variable in expr.free:
            for base, power in expr.factors.items():
                pending += [power, *(polynomial.children(base) if base is expr.base else [base.expr])]
    yield from landmarks
    if len(landmarks) > 1:
        yield add(landmarks) / len(landmarks)


def centre_of_symmetry(objective: Objective) -> Expr | None:
    law, d = objective.law, objective.d
    part, used = law.parts[0], objective.loss.free.intersection(law.variables)
    axis = next((axis for axis in part.axes if used == {axis.variable} and not axis.discrete), None)
    if len(law.parts) > 1 or axis is None or objective.domain or law.vectors:
        return None
    t = axis.variable
    for centre in (centre for centre in _centres(part, axis) if centre.free.isdisjoint(law.variables)):
        mirror = {t: 2 * centre - t.expr, d: 2 * centre - d.expr}
        with objective.on_support():
            try:
                if all(_same(substitute(f, mirror), f, d) for f in (part.weight, objective.loss)):
                    return centre
            except (PoleError, NotRealError):
                continue
    return None


def _same(first: Expr, second: Expr, d: Symbol) -> bool:
    """Whether two expressions agree on each side of every kink."""
    difference = refine(first - second)
    undecided = [test for kink in kinks(difference, d) for test in tests(kink) if facts.decide(test) is None]
    for test in undecided[:1]:
        return all(_same_given(difference, d, positive(test.expr * side)) for side in (1, -1))
    return difference is ZERO


def _same_given(difference: Expr, d: Symbol, condition: Condition) -> bool:
    with facts.assuming(condition):
        return _same(difference, ZERO, d)
