"""Products of Gamma functions as books write them: binomial coefficients, Beta functions and factorials."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement, permutations
from math import factorial

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Expr, integer_power, number, product
from bayes_sym.algebra.functions import LARGEST_WORKED_OUT, atom, gamma
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.shifts import cancel_gammas, gamma_factors, rising
from bayes_sym.algebra.tidy.size import shortest, size

LARGEST_FACTORIAL = 5000


def regrouped(expr: Expr) -> Expr:
    if not gamma_factors(expr):
        return expr
    expr = shortest([cancel_gammas(expr), expr])
    while (better := shortest([expr, *_rewritings(expr)])) is not expr:
        expr = better
    while (named := next(_named(expr), None)) is not None:
        expr = named
    powers = {base: power for base, power in gamma_factors(expr).items() if _is_factorial(base.args[0])}
    factorials = (integer_power(atom(sp.factorial, base.args[0] - 1), power) for base, power in powers.items())
    return product([expr.without(*powers), *factorials])


def _is_factorial(z: Expr) -> bool:
    return facts.is_integer(z) and polynomial.constant_term(z) > 0 and facts.is_nonnegative(z - 1)


def _replaced(expr: Expr, old: Expr, new: Expr, power: int) -> Expr:
    return expr * integer_power(new / old, power)


def _rewritings(expr: Expr) -> Iterator[Expr]:
    powers = gamma_factors(expr)
    whole = {b: k for b in powers if (k := b.args[0].integer) is not None and k <= LARGEST_FACTORIAL}
    if whole:
        yield product([expr.without(*whole), *(number(factorial(k - 1)) ** powers[b] for b, k in whole.items())])
    for base, power in powers.items():
        z = base.args[0]
        for step in (1, -1):
            linear = z if step > 0 else z - 1
            present = linear.factors and all(b in expr.factors for b in linear.factors)
            if present and (step > 0 or facts.is_positive(linear)):
                absorbed = _replaced(expr, base.expr, gamma(z + step) / rising(z, step), power)
                # One factor less is worth an argument that is a little longer.
                yield absorbed if len(absorbed.factors) < len(expr.factors) else expr
    for first, second in permutations(powers, 2):
        z, w = first.args[0], second.args[0]
        if z.free != w.free:
            continue
        total = (z + w).integer if powers[first] == powers[second] else None
        if total is not None and 3 < total <= LARGEST_WORKED_OUT + 1 and facts.is_integer(z) and z.coefficient > 0:
            yield _replaced(
                expr,
                first.expr * second.expr,
                factorial(total - 2) / atom(sp.binomial, z + w - 2, z - 1),
                powers[first],
            )
        elif total is not None and abs(total) < 5:
            angle = z - polynomial.constant_term(z) // 1
            if not facts.is_integer(2 * z) and z.coefficient > 0:
                reflected = PI / functions.sin(PI * angle) * rising(angle, int((z - angle).coefficient))
                reflected *= rising(1 - angle, int((w - 1 + angle).coefficient))
                yield _replaced(expr, first.expr * second.expr, reflected, powers[first])
        elif w is z + HALF and powers[first] == powers[second]:
            yield _replaced(expr, first.expr * second.expr, 2 ** (1 - 2 * z) * sqrt(PI) * gamma(2 * z), powers[first])
        elif powers[first] == -powers[second] and (w - 2 * z).integer in (-1, 0, 1):
            shift = int((w - 2 * z).coefficient)
            half = z + HALF * shift
            doubled = 2 ** (2 * half - 1) * gamma(half) * gamma(half + HALF) / sqrt(PI)
            yield cancel_gammas(_replaced(expr, second.expr, doubled, powers[second]))


def _named(expr: Expr) -> Iterator[Expr]:
    powers = gamma_factors(expr)
    for offset in (ONE, ZERO):
        for first, second in combinations_with_replacement(powers, 2):
            side = 1 if powers[first] > 0 else -1
            if powers[second] * side < (2 if first is second else 1):
                continue
            a, b = first.args[0], second.args[0]
            for third in powers:
                if (
                    powers[third] * side < 0
                    and third.args[0].free <= a.free | b.free
                    and third.args[0] is a + b - offset
                ):
                    if (name := _name(a, b, offset is ONE, expr)) is not None:
                        yield _replaced(expr, first.expr * second.expr / third.expr, name, side)


def _name(a: Expr, b: Expr, is_binomial: bool, within: Expr) -> Expr | None:
    """Γ(a) Γ(b)/Γ(a + b), or the same over Γ(a + b - 1)."""
    if not is_binomial:
        incomplete = (call.args[:2] for call in polynomial.calls_in(within, sp.betainc))
        return atom(sp.beta, *next((ab for ab in incomplete if set(ab) == {a, b}), sorted((a, b), key=lambda z: z.key)))
    counts = [z - 1 for z in (a, b) if facts.is_integer(z)]
    return 1 / atom(sp.binomial, a + b - 2, min(counts, key=size)) if counts else None
