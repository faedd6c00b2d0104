"""What is read from, or rewritten in, a SymPy expression before it becomes nodes."""

import math
from itertools import combinations
from typing import Any

import sympy as sp

from bayes_sym import special
from bayes_sym.numerics import zeros

MAX_MARKS = 40
MAX_PERIOD = 12


def distributed(product: Any) -> Any:
    """The product with its exponentials taken into a sum of others, so that each term shows where its own peak is."""
    product = _towers_merged(product)
    factors = sp.Mul.make_args(product)
    outer = [factor for factor in factors if type(factor) is sp.exp and factor.free_symbols]
    for factor in factors if outer else ():
        terms = [sp.Mul.make_args(term) for term in factor.args] if factor.is_Add else []
        if any(type(part) is sp.exp and part.free_symbols for parts in terms for part in parts):
            inside = sp.Add(*(_one_exponential([*parts, *outer]) for parts in terms), evaluate=False)
            return sp.Mul(inside, *(f for f in factors if f is not factor and f not in outer), evaluate=False)
    return product


def _towers_merged(product: Any) -> Any:
    """Powers of numbers whose exponents grow exponentially, as one. Apart, they overflow even Arb's range."""
    factors = sp.Mul.make_args(product)
    if not any(factor.is_Pow and _is_tower(factor) for factor in factors):
        return product
    exponent = sp.Add(*(tower.exp * sp.log(tower.base) for tower in factors if _is_tower(tower)))
    rest = (f for f in factors if not _is_tower(f))
    others = (sp.Add(*map(_towers_merged, f.args), evaluate=False) if f.is_Add else f for f in rest)
    return sp.Mul(*others, sp.exp(exponent, evaluate=False), evaluate=False)


def _is_tower(factor: Any) -> bool:
    is_power = type(factor) is sp.exp or (factor.is_Pow and factor.base.is_Number and factor.base > 0)
    return bool(is_power) and any(inner.exp.free_symbols for inner in factor.exp.atoms(sp.Pow, sp.exp))


def _one_exponential(factors: list[Any]) -> Any:
    exponent = sp.Add(*(factor.args[0] for factor in factors if type(factor) is sp.exp))
    others = (factor for factor in factors if type(factor) is not sp.exp)
    return sp.Mul(*others, sp.exp(exponent, evaluate=False), evaluate=False)


def reflected(term: Any, k: sp.Symbol) -> tuple[Any, list[Any]]:
    """The term at whole k with each Gamma function of a falling argument reflected, which makes it smooth but for its
    sign; and the numbers that must not be integers for that."""
    falling = (b for b in term.atoms(sp.binomial) if b.args[1].has(k) and (b.args[0] - b.args[1]).diff(k).is_negative)
    term = term.xreplace({b: _in_gammas(*b.args) for b in falling})
    mirrors, offsets = {}, []
    for call in term.atoms(sp.gamma):
        offset, moving = sp.expand_mul(call.args[0]).as_independent(k, as_Add=True)
        if (moving / k).is_Integer and moving / k < 0 and not offset.is_integer:
            mirrors[call] = sp.pi / sp.sin(sp.pi * offset) * (-1) ** -moving / sp.gamma(1 - call.args[0])
            offsets.append(offset)
    return term.xreplace(mirrors), offsets


def _in_gammas(n: Any, k: Any) -> Any:
    return sp.gamma(n + 1) / sp.gamma(k + 1) / sp.gamma(n - k + 1)


def _signs(term: Any, k: sp.Symbol) -> list[Any]:
    return [power for power in term.atoms(sp.Pow) if power.base.is_Number and power.base < 0 and power.exp.has(k)]


def period(term: Any, k: sp.Symbol, first: Any = None, last: Any = None) -> int:
    """The period of the signs and steps in the terms of an infinite series."""
    if last is not sp.oo or not first.is_Integer:
        return 1
    periods = [2] if _signs(term, k) else []
    slopes = [step.args[0].diff(k) for step in term.atoms(sp.floor, sp.ceiling)]
    periods += [slope.q for slope in slopes if slope.is_Rational]
    periods += [int(rest.args[1]) for rest in term.atoms(sp.Mod) if rest.has(k) and rest.args[1].is_Integer]
    common = math.lcm(*periods)
    return common if common <= MAX_PERIOD else 1


def block(term: Any, k: sp.Symbol, places: list[Any]) -> Any:
    """The sum of a term at several places, with its signs worked out."""
    signed = term.xreplace({power: (-1) ** power.exp * (-power.base) ** power.exp for power in _signs(term, k)})
    return sp.Add(*(signed.xreplace({k: place}) for place in places))


def meeting_points(integrand: Any, variable: sp.Symbol, lo: Any, hi: Any) -> dict[Any, bool]:
    """Expressions in the other variables that vanish where a kink or a peak of the integrand meets a limit, or
    another one; and for each, whether the integral may have a kink there."""
    marks: dict[Any, bool] = {}
    for part in sp.preorder_traversal(integrand):
        if type(part) in zeros.COMPARISONS:
            marks.update((a - b, True) for a, b in combinations(part.args, 2))
        elif part.is_Pow and part.exp.is_Integer and part.exp > 0:
            marks.setdefault(part.base, False)
        elif type(part) in zeros.BREAK_AT_ZERO or part.is_Pow:
            marks[part.args[0]] = True
    plain = (mark for mark in marks if not mark.has(sp.Integral, sp.Sum, special.Root, special.ArgMin))
    marks = {mark: marks[mark] for mark in sorted(plain, key=sp.default_sort_key)[:MAX_MARKS]}
    places = {end: True for end in (lo, hi) if not end.has(sp.oo, -sp.oo)}
    hints = {hi - lo: True} if len(places) == 2 else {}
    curved = set()  # a curved kink can begin or end at a place that is no kink itself
    for mark, breaks in marks.items():
        slope = mark.diff(variable) if mark.is_polynomial(variable) else None
        if slope is not None and slope.is_Number and slope != 0:
            place = -mark.xreplace({variable: sp.S.Zero}) / slope
            places[place] = breaks or places.get(place, False)
        elif not mark.has(variable):
            hints[mark] = breaks
        elif slope is None or slope.has(variable):
            curved.add(mark)
    for mark, breaks in marks.items():
        for place, edge in places.items():
            hint = mark.xreplace({variable: place})
            hints[hint] = (breaks and (edge or mark in curved)) or hints.get(hint, False)
    return {hint: breaks for hint, breaks in hints.items() if hint.free_symbols and not hint.has(sp.zoo, sp.nan)}
