"""Factors that read better together: conjugate sums, and hyperbolic functions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, Call, E, Expr, Sum, call_base, irreducible_sum, monomial
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.powers import exp, inside_bars, is_absolute
from bayes_sym.algebra.tidy.size import size

HYPERBOLIC_MARGIN = 3
_TANGENTS = {sp.sin: (sp.cos, sp.tan, sp.cot), sp.sinh: (sp.cosh, sp.tanh, sp.coth)}


def recombined(expr: Expr) -> Expr:
    if sum(isinstance(getattr(base, "inner", base), Sum) for base in expr.factors) > 1:
        while (shorter := min([expr, *_with_a_pair_multiplied(expr)], key=size)) is not expr:
            expr = shorter
        expr = next(_with_a_difference_of_squares(expr), expr)
    if expr.delicate and size(hyperbolic := _hyperbolic(expr)) < size(expr) - HYPERBOLIC_MARGIN:
        return hyperbolic
    return _as_tangents(expr)


def _with_a_pair_multiplied(expr: Expr) -> Iterator[Expr]:
    """(a - b) (a + b) is a² - b². Under a root, so are |a - b| |a + b|, if their product has a known sign."""
    sums = [base for base in expr.factors if isinstance(getattr(base, "inner", base), Sum)]
    for first, second in combinations(sums, 2):
        power = expr.factors[first]
        if power is not expr.factors[second] or first.free != second.free:
            continue
        whole = inside_bars(first) * inside_bars(second)
        if is_absolute(first) or is_absolute(second):
            if not facts.has_one_sign(whole):
                continue
            whole = whole if facts.is_nonnegative(whole) else -whole
        terms = polynomial.terms(whole)
        if len(terms) <= max(len(polynomial.parts(inside_bars(base))) for base in (first, second)) + 1:
            yield expr.without(first, second) * monomial(1, {irreducible_sum(tuple(terms)): power})


def _with_a_difference_of_squares(expr: Expr) -> Iterator[Expr]:
    """(a + b + c) (a + b - c) is (a + b)² - c²."""
    sums = [base for base in expr.factors if isinstance(base, Sum) and len(base.terms) == 3]
    for first, second in combinations(sums, 2):
        if expr.factors[first] is expr.factors[second] is ONE and first.free == second.free:
            same, opposite = (first.expr + second.expr) / 2, (first.expr - second.expr) / 2
            if len(polynomial.terms(same)) + len(polynomial.terms(opposite)) == 3:
                yield expr.without(first, second) * call_base(sp.Add, (same * same, -opposite * opposite)).expr


def _hyperbolic(expr: Expr) -> Expr:
    """exp(u) ± exp(v) is 2 exp((u + v)/2) times the cosh or sinh of (u - v)/2."""
    for base, power in expr.factors.items():
        if isinstance(base, Sum) and len(base.terms) == 2 and power.integer is not None:
            ratio = base.terms[0] / base.terms[1]
            if ratio.factors.keys() == {E} and abs(ratio.coefficient) == 1:
                half = ratio.factors[E] / 2
                side = 1 if half.coefficient > 0 else -1
                wave = atom(sp.cosh, half * side) if ratio.coefficient > 0 else side * atom(sp.sinh, half * side)
                expr = expr.without(base) * (2 * base.terms[0] * exp(-half) * wave) ** power
    return _as_tangents(expr)


def _as_tangents(expr: Expr) -> Expr:
    for base, power in expr.factors.items():
        if isinstance(base, Call) and base.head in _TANGENTS:
            partner, tangent, cotangent = _TANGENTS[base.head]
            if expr.factors.get(cosine := call_base(partner, base.args)) is -power:
                head, count = (tangent, power) if power.coefficient > 0 else (cotangent, -power)
                expr = expr.without(base, cosine) * atom(head, *base.args) ** count
    return expr
