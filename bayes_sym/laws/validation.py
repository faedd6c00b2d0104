"""Refusing what is shown to be no density, or no model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bayes_sym.algebra import facts
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sampling import points
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.results.setting import described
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


def refuse_negative(weight: Expr, variables: Sequence[Symbol], known: Facts, what: str) -> None:
    """Refuse a weight that is zero throughout, or negative somewhere whatever its parameters are."""
    if weight is ZERO:
        raise ModelError(f"{what} is zero throughout its range")
    own, others = weight.split(*weight.free.difference(variables))
    for need in (need for variable in variables for need in positive_parts(own, variable)):
        if (
            need.expr.free.issubset(variables)
            and known.sign(need.expr) & NEGATIVE
            and _is_fixed_region(known, variables)
        ):
            if any(_sign_at(need.expr, point) == NEGATIVE for point in points(need.expr.free, known, TRIAL_POINTS)):
                raise ModelError(f"{what} is not real where {formula(~need, as_latex=False)}")
    signs = known.sign(own)
    if not signs & NEGATIVE or known.sign(others) != POSITIVE or is_open(own):
        return
    if not signs & POSITIVE:
        raise ModelError(f"{what} is negative")
    if _is_fixed_region(known, variables):
        for point in points(own.free, known, TRIAL_POINTS):
            if _sign_at(own, point) == NEGATIVE:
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
