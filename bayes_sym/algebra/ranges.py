"""The signs and bounds of special functions, for the sign reasoner."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

import sympy as sp

from bayes_sym.algebra import facts, polynomial, powers, reasoner
from bayes_sym.algebra.expr import CACHE_SIZE, INEXACT, ONE, PI, ZERO, Base, Call, Expr, Sum
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, POSITIVE, of_number
from bayes_sym.errors import NumericalError

if TYPE_CHECKING:
    from bayes_sym.algebra.reasoner import Bound

Sign = Callable[[Expr], int]

# Functions that are positive when the arguments at these positions are.
_POSITIVE_WHEN = {
    "gamma": (0,),
    "uppergamma": (1,),
    "besselk": (1,),
    "hyperu": (0, 2),
    "lerchphi": (0, 2),
}
_ODD_INCREASING = (sp.erf, sp.erfi, sp.erfinv, sp.atan, sp.asin)
_LIMITS = {sp.erf: (ONE, True), sp.cos: (ONE, False), sp.sin: (ONE, False), sp.atan: (PI.scaled(Fraction(1, 2)), True)}


def logarithm(value: Expr, known: facts.Facts) -> Expr:
    with facts.under(known):
        return powers.log(value)


def alternatives(call: Call) -> tuple[Expr, ...]:
    """The expressions of which the call always equals one, if there are such."""
    if call.head in (sp.Max, sp.Min):
        return call.args
    return call.args[1:] if hasattr(call.head, "signs") else ()


def call_sign(call: Call, sign: Sign) -> int:
    head, args = call.head, call.args

    def all_positive(*values: Expr) -> int:
        return POSITIVE if all(sign(value) == POSITIVE for value in values) else ANY

    if values := alternatives(call):
        signs = 0
        for value in values:
            signs |= sign(value)
        return signs
    if hasattr(head, "sign"):
        return int(head.sign(call))
    match getattr(head, "__name__", ""):
        case name if name in _POSITIVE_WHEN:
            return all_positive(*(args[i] for i in _POSITIVE_WHEN[name]))
        case "log":
            return sign(args[0] - 1)
        case "besseli":
            if sign(args[1]) == NONNEGATIVE and sign(args[0]) == POSITIVE:
                return NONNEGATIVE
            return POSITIVE if args[0] is ZERO else all_positive(args[0] + 1, args[1])
        case "betainc":
            return sign(args[3] - args[2])
        case "zeta":
            return all_positive(args[0] - 1, args[1])
        case "LambertW":
            return sign(args[0]) if args[1] is ZERO else NEGATIVE
        case "pcfd":
            return all_positive(-args[0])
        case "polygamma" if args[0].integer and sign(args[1]) == POSITIVE:
            return POSITIVE if args[0].integer % 2 else NEGATIVE
        case "sin" if sign(args[0]) == POSITIVE:
            return all_positive(PI - args[0])
        case "cos":
            return all_positive(PI / 2 - args[0], PI / 2 + args[0])
        case "floor":
            return (signs := sign(args[0])) | NIL * bool(signs & POSITIVE)
    return sign(args[0]) if head in _ODD_INCREASING else ANY


def call_bounds(call: Call, upper: bool, within: Base, sign: Sign) -> Iterator[Bound]:
    head, args = call.head, call.args
    direction = 1 if upper else -1
    if head in _LIMITS:
        yield reasoner.Bound(_LIMITS[head][0] * direction, _LIMITS[head][1])
    elif head is (sp.Min if upper else sp.Max):
        yield from (reasoner.Bound(arg, False) for arg in args)
    elif hasattr(head, "ceiling") and upper:
        yield from (reasoner.Bound(value, False) for value in head.ceiling(call))
    elif head is sp.LambertW and upper != (args[1] is ZERO):
        yield reasoner.Bound(-ONE, sign(args[0] + powers.exp(-ONE)) == POSITIVE)
    elif head in (sp.floor, sp.ceiling):
        far = upper == (head is sp.ceiling)
        yield reasoner.Bound(args[0] + direction * far, far)
        if far and isinstance(within, Sum):  # ⌊u⌋ is at least any whole number that u is
            for term in (term for term in within.terms if term.unit is call.expr):
                whole = (term - within.expr) / term.coefficient
                if facts.is_integer(whole) and not sign((whole - args[0]) * direction) & NEGATIVE:
                    yield reasoner.Bound(whole, False)
    elif head is sp.uppergamma and upper and sign(args[0]) == POSITIVE:
        yield from (
            reasoner.Bound(c.expr, sign(args[1]) == POSITIVE) for c in _beside(within, sp.gamma) if c.args == args[:1]
        )
    if head in (*_ODD_INCREASING, sp.uppergamma, sp.polygamma):
        slope = -1 if head is sp.uppergamma or (head is sp.polygamma and args[0].coefficient % 2) else 1
        for other in _beside(within, head):
            if other is call or other.args[:-1] != args[:-1]:
                continue
            if head is sp.polygamma and not sign(args[1]) == sign(other.args[1]) == POSITIVE:
                continue
            for mirror in (1, -1) if head in _ODD_INCREASING else (1,):
                signs = sign((other.args[-1] * mirror - args[-1]) * (direction * slope))
                if not signs & NEGATIVE:
                    yield reasoner.Bound(other.expr * mirror, signs == POSITIVE)


def _beside(within: Base, head: object) -> list[Call]:
    return polynomial.calls_in(within.expr, head)


def _float_beside_a_constant(base: Base) -> Expr | None:
    """The float in a difference such as 0.693... - log 2. The nearest one stands for the constant."""
    from bayes_sym.algebra.tidy.decimals import has_decimal

    terms = base.terms if isinstance(base, Sum) and len(base.terms) == 2 else ()
    floats = [term for term in terms if has_decimal(term)]
    is_plain = len(floats) == 1 and floats[0].factors.keys() == {INEXACT} and all(term.factors for term in terms)
    return floats[0] if is_plain else None


@lru_cache(CACHE_SIZE)
def constant_sign(base: Base) -> int:
    from bayes_sym import numerics
    from bayes_sym.algebra.writing import to_sympy

    if any(isinstance(call, Call) and not callable(call.head) for call in polynomial.bases_in(base.expr)):
        return ANY
    found = numerics.sign(to_sympy(base.expr))
    if found and (rounded := _float_beside_a_constant(base)) is not None:
        with suppress(NumericalError):
            if abs(numerics.evaluate(to_sympy(base.expr / rounded), 3)) < 2**-52:
                return NIL
    return ANY if found is None else of_number(found)
