"""What is read from, or rewritten in, a SymPy expression before it becomes nodes."""

import math
from itertools import combinations
from typing import Any

import sympy as sp

from bayes_sym import special
from bayes_sym.numerics import zeros

MAX_MARKS = 40
MAX_PERIOD = 12


def _complement(tail: Any) -> tuple[Any, Any] | None:
    """The whole of which an incomplete function is a part, and the other part."""
    if type(tail) in (sp.lowergamma, sp.uppergamma):
        other = sp.uppergamma if type(tail) is sp.lowergamma else sp.lowergamma
        return sp.gamma(tail.args[0], evaluate=False), other(*tail.args, evaluate=False)
    if type(tail) is sp.betainc_regularized:
        a, b, lo, hi = tail.args
        if lo == 0 or hi == 1:
            return sp.S.One, sp.betainc_regularized(a, b, *((hi, 1) if lo == 0 else (0, lo)))
    return None


def complemented(terms: Any) -> list[Any]:
    """Replace each "whole minus one tail" by the other tail, which may be too small to get by subtraction."""
    terms = list(terms)
    for term in terms[:]:
        for factor in sp.Mul.make_args(term):
            if (pair := _complement(factor)) and term in terms:
                whole, other = (-term.xreplace({factor: part}) for part in pair)
                if whole in terms:
                    terms = [*(rest for rest in terms if rest not in (term, whole)), other]
    return terms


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
