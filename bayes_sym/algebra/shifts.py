"""The relations between functions that addition must know: Γ(z + 1) = z Γ(z), and sin² + cos² = 1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

import sympy as sp

from bayes_sym.algebra import addition, facts, polynomial
from bayes_sym.algebra.expr import (
    CACHE_SIZE,
    ONE,
    ZERO,
    Base,
    Call,
    Expr,
    Rational,
    Sum,
    call_base,
    integer_power,
    irreducible_sum,
    product,
)

LARGEST_SHIFT = 24


def rising(start: Expr, count: int) -> Expr:
    """Γ(start + count)/Γ(start), for an integer count of either sign."""
    if count < 0:
        return integer_power(rising(start + count, -count), -1)
    return product(start + step for step in range(count))


@lru_cache(CACHE_SIZE)
def gap(first: Expr, second: Expr) -> int | None:
    """`first - second`, if that is a small integer."""
    difference = (first - second).integer if first.free == second.free else None
    return difference if difference is not None and abs(difference) <= LARGEST_SHIFT else None


def gamma_factors(expr: Expr) -> dict[Call, int]:
    """The Gamma functions that are factors with integer exponents."""
    return {
        base: power.integer
        for base, power in expr.factors.items()
        if isinstance(base, Call) and base.head is sp.gamma and power.integer is not None
    }


def classes(calls: Iterable[Call], position: int = 0) -> list[list[Call]]:
    """Groups of two or more calls that differ only by an integer in one argument, each sorted by it."""
    alike: dict[Hashable, list[dict[Call, int]]] = defaultdict(list)
    for call in calls:
        groups = alike[call.head, call.args[position].free, *call.args[:position], *call.args[position + 1 :]]
        for group in groups:
            if (offset := gap(call.args[position], next(iter(group)).args[position])) is not None:
                group[call] = offset
                break
        else:
            groups.append({call: 0})
    return [sorted(group, key=group.__getitem__) for groups in alike.values() for group in groups if len(group) > 1]


def _moved(expr: Expr, targets: dict[Call, Call]) -> Expr:
    moving = {base: power for base, power in gamma_factors(expr).items() if targets.get(base, base) is not base}
    shifted = []
    for base, power in moving.items():
        target = targets[base]
        steps = int((base.args[0] - target.args[0]).coefficient)
        shifted.append(integer_power(target.expr * rising(target.args[0], steps), power))
    return product([expr.without(*moving), *shifted]) if moving else expr


@lru_cache(CACHE_SIZE)
def _gammas_within(expr: Expr) -> list[tuple[Call, int]]:
    sums = (b for b, power in expr.factors.items() if b.delicate and polynomial.expandable(b, power))
    terms = (term for base in sums for term in polynomial.children(base))
    return [pair for part in (expr, *terms) for pair in gamma_factors(part).items()]


def align_gammas(operands: Sequence[Expr]) -> list[Expr] | None:
    """Terms with the same sum and one Gamma function of each class, or None if they are so already."""
    found = [pair for operand in operands if operand.delicate for pair in _gammas_within(operand)]
    groups = classes(dict(found)) if len(found) > 1 else []
    if not groups:
        return None
    # A reciprocal moves up and a numerator down, so that no pole is put in.
    above = {base for base, power in found if power > 0}
    targets = {base: group[0] if above.intersection(group) else group[-1] for group in groups for base in group}

    def moves(base: Base, _: Expr) -> bool:
        return base in targets or (isinstance(base, Sum) and any(b in targets for t in base.terms for b in t.factors))

    return [_moved(key, targets) * value for o in operands for key, value in polynomial.collect(o, moves).items()]


def vanishing_gammas(product: Expr) -> list[Expr]:
    """The whole numbers z that must be positive for the product, with its factors 1/Γ(z), not to be zero."""
    doubtful = {c.args[0]: power for c, power in gamma_factors(product).items() if not facts.is_positive(c.args[0])}
    return [z for z in doubtful if facts.is_integer(z)] if max(doubtful.values(), default=0) < 0 else []


def cancel_gammas(expr: Expr) -> Expr:
    """Reduce each ratio such as Γ(a + 2)/Γ(a) among the factors."""
    powers = gamma_factors(expr) if expr.delicate else {}
    for group in classes(powers):
        for high in group:
            for low in group:
                if powers[high] > 0 > powers[low]:
                    count = min(powers[high], -powers[low])
                    ratio = rising(low.args[0], int((high.args[0] - low.args[0]).coefficient))
                    expr *= integer_power(ratio * low.expr / high.expr, count)
                    powers[high], powers[low] = powers[high] - count, powers[low] + count
    return expr


def by_pythagoras(expr: Expr) -> Expr:
    """Use sin² + cos² = 1 in each sum that has both squares, where that leaves fewer terms."""
    for base, power in expr.factors.items():
        terms = base.terms if isinstance(base, Sum) else ()
        wave = terms[0].base if len(terms) == 2 and terms[1] is -ONE and power.integer is not None else None
        if isinstance(wave, Call) and wave.head in (sp.sin, sp.cos):
            partner = irreducible_sum((wave.expr, ONE))
            if expr.factors.get(partner) is power:
                other = call_base(sp.cos if wave.head is sp.sin else sp.sin, wave.args).expr
                return by_pythagoras(expr.without(base, partner) * (-other * other) ** power)
        squares = {b for term in terms for b, p in term.factors.items() if isinstance(b, Call) and (p.integer or 0) > 1}
        for sine in (call for call in squares if call.head is sp.sin):
            cosine = call_base(sp.cos, sine.args)
            for old, new in ((sine, cosine), (cosine, sine)) if cosine in squares else ():
                swap, found = -irreducible_sum((new.expr**2, -ONE)).expr / old.expr**2, defaultdict[Expr, Rational](int)
                for term in terms:
                    halves = (term.factors.get(old, ZERO).integer or 0) // 2
                    for unit, coefficient in polynomial.parts(term * swap**halves).items():
                        found[unit] += coefficient
                if len(fewer := [unit * c for unit, c in found.items() if c]) < len(terms):
                    return by_pythagoras(expr.without(base) * addition.add(fewer) ** power)
    return expr
