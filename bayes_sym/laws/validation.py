"""Refusing what is shown to be no density, or no model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, number
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sampling import points
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.results.setting import at, described
from bayes_sym.results.steps import formula

if TYPE_CHECKING:
    from bayes_sym.laws.law import Law

TRIAL_POINTS = 8


def _sign_at(expr: Expr, point: dict[Symbol, Expr]) -> int:
    with facts.under(facts.NO_FACTS):
        try:
            return facts.sign(substitute(expr, point))
        except (PoleError, NotRealError):
            return NIL


def differs(first: Expr, second: Expr, known: Facts) -> bool:
    """Whether two formulas are shown to differ: they may be equal although their normal forms are not."""
    gap = first - second
    return gap is not ZERO and any(_sign_at(gap, at) in (POSITIVE, NEGATIVE) for at in points(gap.free, known, 3))


def _is_fixed_region(known: Facts, variables: Sequence[Symbol]) -> bool:
    return all(c.expr.free.issubset(variables) for c in known.conditions if not c.expr.free.isdisjoint(variables))


def unreal_somewhere(expr: Expr, variables: Sequence[Symbol], known: Facts) -> Condition | None:
    """A part of the variables' range in which a root or a logarithm is shown to be taken of a negative number."""
    for need in (need for variable in variables for need in positive_parts(expr, variable)):
        if need.expr.free.issubset(variables) and _negative_point(need.expr, variables, known):
            return ~need
    return None


def _negative_point(expr: Expr, variables: Sequence[Symbol], known: Facts) -> dict[Symbol, Expr] | None:
    """A point of a fixed region at which an expression in its variables is negative, if a short search finds one."""
    if not known.sign(expr) & NEGATIVE or not _is_fixed_region(known, variables):
        return None
    trials = chain(points(expr.free, known, TRIAL_POINTS), _beside_roots(expr, known))
    return next((point for point in trials if _sign_at(expr, point) == NEGATIVE), None)


def _beside_roots(expr: Expr, known: Facts) -> Iterator[dict[Symbol, Expr]]:
    """Points on both sides of each linear factor's root: a stretch between two roots may be too short to hit."""
    for variable in expr.free if len(expr.free) == 1 else ():
        steps = [1] if known.is_integer(variable.expr) else [Fraction(1, 10**digits) for digits in (3, 6, 12)]
        for line in filter(None, (polynomial.linear(base.expr, variable) for base in expr.factors if base.free)):
            if (root := (-line[0] / line[1]).number) is not None:
                for point in ({variable: number((root // step + side) * step)} for step in steps for side in (-1, 1)):
                    with facts.under(facts.NO_FACTS):
                        inside = all(facts.decide(at(c, point)) for c in known.conditions if variable in c.expr.free)
                    yield from [point] * inside


def refuse_negative(weight: Expr, variables: Sequence[Symbol], known: Facts, what: str) -> None:
    """Refuse a weight that is zero throughout, or negative somewhere whatever its parameters are."""
    if weight is ZERO:
        raise ModelError(f"{what} is zero throughout its range")
    own, others = weight.split(*weight.free.difference(variables))
    if unreal := unreal_somewhere(own, variables, known):
        raise ModelError(f"{what} is not real where {formula(unreal, as_latex=False)}")
    signs = known.sign(own)
    if not signs & NEGATIVE or known.sign(others) != POSITIVE or is_open(own):
        return
    if not signs & POSITIVE:
        raise ModelError(f"{what} is negative")
    if point := _negative_point(own, variables, known):
        raise ModelError(f"{what} is negative at {described(point, own.free)}")


def require_normalised(model: Law, known: Facts, purpose: str) -> None:
    """Refuse a model that is shown not to integrate to 1."""
    from bayes_sym.laws.law import Mass

    if model.mass is Mass.ONE:
        return
    need = f"{purpose} needs a model that integrates to 1"
    try:
        with facts.under(known):
            outcome = derive([model.integral() * model.scale], known)
    except UndefinedError as error:
        raise ModelError(f"{need}, but {error}") from None
    [total] = outcome.values
    if not is_open(total) and differs(total, ONE, outcome.known):
        with facts.under(outcome.known):
            raise ModelError(f"{need}, but this one integrates to {formula(total, as_latex=False)}")
