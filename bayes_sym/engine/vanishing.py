"""Where a mass is zero. Its factors cancel against the numerator's, so their zeros must become conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr, Oriented, Sum, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, on_each_side, when
from bayes_sym.algebra.signs import NONNEGATIVE, POSITIVE
from bayes_sym.algebra.smoothness import divisors
from bayes_sym.engine import trace
from bayes_sym.engine.totals import Total


def unless_zero(expr: Expr, curved: bool = False) -> Expr:
    """0 where an expression plainly vanishes, and 1 elsewhere.

    That is by its cases, or because 1/Γ or a linear factor does; and, if `curved`, because any polynomial does.
    """
    alive = ZERO if expr is ZERO else ONE
    for base, power in expr.factors.items():
        own = ONE
        if power.number is None:
            continue
        if _is_plain(base, power):
            counts = power.number > 0 and (curved or _is_linear(base))
            if counts and (facts.is_integer(base.expr) or not _may_cancel(base, expr)):
                own = when(facts.nonzero(base.expr), ONE)
        elif power.number < 0:
            if isinstance(base, Call) and base.head is sp.gamma and facts.is_integer(base.args[0]):
                own = when(facts.positive(base.args[0]), ONE)
        elif isinstance(base, Call) and isinstance(base.head, Choice):
            own = on_each_side(condition_of(base), *(partial(unless_zero, branch, curved) for branch in base.args[1:]))
        elif isinstance(base, Sum):
            own = ZERO
            for term in base.terms:
                if (own := when(facts.positive(own), ONE, unless_zero(term, curved))) is ONE:
                    break
        alive = when(facts.positive(own), alive)
    return alive


def unless_cancelled(masses: Iterable[Expr], values: Sequence[Expr]) -> Iterator[Condition]:
    """That masses are not zero, if the formulas have no denominator left to show it."""
    divided = {s for value in values for s in value.free if next(divisors(value, s), None)}
    for mass in (mass for mass in masses if divided.isdisjoint(mass.free)):
        yield from conjuncts(facts.positive(unless_zero(mass, curved=True)))


def unless_plainly_zero(product: Expr) -> list[Condition]:
    """That its polynomial factors are not zero, as far as the facts leave that open."""
    bases = (base for base, power in product.factors.items() if _is_plain(base, power) and power.coefficient > 0)
    return [need for base in bases if not facts.decide(need := facts.nonzero(base.expr))]


def unless_constant_vanishes(value: Expr) -> list[Condition]:
    return [need for need in unless_plainly_zero(_taken_apart(value)[0]) if not trace.current().roles_in(need.expr)]


def require_positive_constant(mass: Expr) -> None:
    """A factor of a density that is the same throughout must be positive, although it cancels."""
    constant, rest, inside = _taken_apart(mass)
    if constant is not ONE and not trace.current().roles_in(constant) and not facts.is_positive(constant):
        need = facts.positive(constant) if inside.sign(rest) in (POSITIVE, NONNEGATIVE) else facts.nonzero(constant)
        if facts.decide(need) is None:
            trace.require(*conjuncts(need))


def _taken_apart(value: Expr) -> tuple[Expr, Expr, facts.Facts]:
    """The plain factors of an integral that its variables do not move, the rest of its body, and the facts inside."""
    totals = [base for base in value.factors if isinstance(base, Call) and isinstance(base.head, Total)]
    if len(totals) != 1 or value.factors[totals[0]] is not ONE:
        return ONE, value, facts.current()
    [total] = totals
    body = value.without(total) * total.args[0]
    own = {base: k for base, k in body.factors.items() if base.free.isdisjoint(total.head.bound) and _is_plain(base, k)}
    if not own:
        return ONE, value, facts.current()
    inside = total.head.inner_facts(facts.current().without(*total.head.bound)).given(*total.head.constraints(total))
    return monomial(1, own), body.without(*own), inside


def _is_plain(base: Base, power: Expr) -> bool:
    """Whether a factor is a fixed power of a polynomial, which may hold floors and absolute values."""
    inner = polynomial.bases_in(base.expr) if base.free and power.number is not None else None
    return inner is not None and all(isinstance(each, Oriented) or each.head is sp.floor for each in inner)


def _is_linear(base: Base) -> bool:
    """Whether it is linear in symbols and in floors."""
    return all(unit is ONE or unit.base is not None for unit in polynomial.parts(base.expr))


def _may_cancel(zero: Base, expr: Expr) -> bool:
    """Whether another factor may have a pole where this one is zero."""
    others = ((base, power) for base, power in expr.factors.items() if not base.free.isdisjoint(zero.free))
    return any(facts.base_sign(b) != POSITIVE for b, k in others if k.coefficient < 0 or not _is_plain(b, k))
