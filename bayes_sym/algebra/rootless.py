"""Sums that are a polynomial without a root in one ratio of their terms, as the factors of 1 ± t⁵ are."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import NamedTuple

from sympy import ZZ
from sympy.polys.rootisolation import dup_isolate_real_roots

from bayes_sym.algebra.expr import CACHE_SIZE, ZERO, Call, Expr, Sum, Symbol, monomial
from bayes_sym.algebra.signs import NEGATIVE

HIGHEST_DEGREE = 48
MOST_BASES = 3


class _Rootless(NamedTuple):
    """The terms of least and greatest degree, and the ratio if that must not be negative."""

    ends: tuple[Expr, Expr]
    ratio: Expr | None


def outer_terms(base: Sum, sign: Callable[[Expr], int]) -> tuple[Expr, Expr] | None:
    """Two terms that together have the sign of the whole sum."""
    found = _rootless(base) if 2 < len(base.terms) <= HIGHEST_DEGREE else None
    return found.ends if found and (found.ratio is None or not sign(found.ratio) & NEGATIVE) else None


@lru_cache(CACHE_SIZE)
def _rootless(base: Sum) -> _Rootless | None:
    first, second = base.terms[:2]
    inner = {each for term in base.terms for each in term.factors}
    if len(inner) > MOST_BASES or not all(isinstance(each, Symbol | Call) for each in inner):
        return None
    step = (second / first).unit
    if (multiples := _multiples(base.terms, step)) is None:
        return None
    scale, least = lcm(*(k.denominator for k in multiples)), min(multiples)
    terms = {int((k - least) * scale): term for k, term in zip(multiples, base.terms, strict=True)}
    if max(terms) > HIGHEST_DEGREE or terms[0].coefficient * terms[max(terms)].coefficient < 0:
        return None
    roots = dup_isolate_real_roots([ZZ(terms.get(k, ZERO).coefficient) for k in range(max(terms), -1, -1)], ZZ)
    if any(hi > 0 for (_, hi), _ in roots):
        return None
    ratio = monomial(1, {each: power / scale for each, power in step.factors.items()})
    return _Rootless((terms[0], terms[max(terms)]), ratio if roots else None)


def _multiples(terms: tuple[Expr, ...], step: Expr) -> list[Fraction] | None:
    """The power of the step that takes the first term to each, but for a number."""
    found = []
    for term in terms:
        ratio = (term / terms[0]).factors
        shares = {(ratio.get(inner, ZERO) / power).number for inner, power in step.factors.items()}
        if len(shares) != 1 or (share := shares.pop()) is None or not ratio.keys() <= step.factors.keys():
            return None
        found.append(Fraction(share))
    return found
