"""Systems of equations, by solving one for an unknown and substituting it in the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute

Solved = tuple[dict[Symbol, Expr], tuple[Condition, ...]]


def solve_system(equations: Sequence[Expr], unknowns: Sequence[Symbol]) -> Iterator[Solved]:
    """The real solutions, each with its conditions, for generic values of the other symbols.

    Unknowns that the equations leave free stay out of a solution.
    """
    live = sorted((e for e in dict.fromkeys(equations) if e is not ZERO), key=lambda equation: len(equation.key))
    if not live:
        yield {}, ()
        return
    if any(equation.free.isdisjoint(unknowns) for equation in live):
        return
    for equation in live:
        try:
            branches = [
                branch
                for base, power in equation.factors.items()
                if power.coefficient > 0
                for branch in _roots(base.expr, unknowns)
            ]
        except UnsolvedError:
            continue
        for unknown, value, conditions in branches:
            try:
                rest = [substitute(other, {unknown: value}) for other in live if other is not equation]
                for found, more in solve_system(rest, [other for other in unknowns if other is not unknown]):
                    needs = (Condition(substitute(c.expr, found), c.signs) for c in conditions)
                    yield {unknown: substitute(value, found), **found}, (*needs, *more)
            except (PoleError, NotRealError):
                continue
        return
    raise UnsolvedError


def _roots(factor: Expr, unknowns: Sequence[Symbol]) -> list[tuple[Symbol, Expr, tuple[Condition, ...]]]:
    def difficulty(unknown: Symbol) -> tuple[int, bool]:
        found = polynomial.coefficients(factor, unknown)
        return (len(found), not found[-1].free.isdisjoint(unknowns)) if found else (polynomial.LARGEST_EXPANSION, True)

    present = sorted((unknown for unknown in unknowns if unknown in factor.free), key=difficulty)
    if not present or facts.decide(facts.nonzero(factor)):
        return []
    for unknown in present:
        try:
            return [(unknown, *root) for root in solve(factor, unknown)]
        except UnsolvedError:
            continue
    raise UnsolvedError
