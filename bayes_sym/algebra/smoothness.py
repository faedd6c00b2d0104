"""Where a formula is analytic, and the pieces into which its kinks cut it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, Base, Call, Expr, Oriented, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.functions import Hypergeometric
from bayes_sym.algebra.piecewise import Choice, floors, kinks, tests
from bayes_sym.algebra.powers import NotRealError, inside_bars, value_of
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import pinned_values
from bayes_sym.algebra.substitution import refine, substitute

DEEPEST_SPLIT = 8
_ENTIRE = (sp.erf, sp.erfi, sp.atan, sp.sin, sp.cos)
_SMOOTH_IF_POSITIVE = (sp.log, sp.gamma, sp.polygamma, sp.uppergamma, sp.besseli, sp.besselk)  # in the last argument


def smooth_pieces(expr: Expr, room: int = DEEPEST_SPLIT) -> list[tuple[Facts, Expr]]:
    """The expression in each case that its kinks make. A piece keeps the kinks that lie too deep, or will not go."""
    expr = refine(expr)
    test = next((test for kink in kinks(expr) for test in tests(kink) if facts.decide(test) is None), None)
    if test is None or not room:
        return [(facts.current(), expr)]
    pieces = []
    for side in (test, ~test):
        with facts.assuming(side):
            here = refine(expr)
            with suppress(PoleError, NotRealError):
                here = substitute(here, pinned_values(side))
            pieces += smooth_pieces(here, room - 1)
    return pieces


def is_smooth(expr: Expr, *variables: Symbol) -> bool:
    """Whether a formula is shown to be analytic in the variables wherever the current facts hold."""
    for base, exponent in expr.factors.items():
        if base.free.isdisjoint(variables) and exponent.free.isdisjoint(variables):
            continue
        if exponent.integer is None:
            regular = facts.is_positive(value_of(base)) and is_smooth(exponent, *variables)
        else:
            regular = exponent.integer > 0 or facts.decide(facts.nonzero(base.expr)) is True
        if not regular or not _is_smooth_base(base, variables):
            return False
    return True


def divisors(expr: Expr, variable: Symbol) -> Iterator[Expr]:
    """What a formula divides by at any depth. Where one vanishes it may jump, as arctan(1/t) does."""
    for base, exponent in expr.factors.items():
        if variable in base.free and not facts.is_nonnegative(exponent):
            yield inside_bars(base)
    yield from _inner_divisors(expr, variable)


def _inner_divisors(expr: Expr, variable: Symbol) -> Iterator[Expr]:
    for base, exponent in expr.factors.items():
        for inner in (*polynomial.children(base), exponent):
            yield from divisors(inner, variable) if variable in inner.free else ()


def poles(expr: Expr, variable: Symbol, inner: bool = False) -> list[Expr]:
    """The divisors that may vanish under the current facts; or only the `inner` ones, as in exp(1/t)."""
    found = (_inner_divisors if inner else divisors)(expr, variable)
    return [each for each in dict.fromkeys(found) if not _is_nonzero(each)]


def _is_smooth_base(base: Base, variables: Sequence[Symbol]) -> bool:
    if base.free.isdisjoint(variables):
        return True
    if isinstance(base, Oriented) and base.absolute and not facts.decide(facts.nonzero(base.inner.expr)):
        return False
    if isinstance(base, Call) and base.head not in _ENTIRE:
        if isinstance(base.head, Hypergeometric):
            below = base.args[base.head.upper : -1]
            converges = base.head.upper <= len(below) or facts.is_positive(ONE - base.args[-1])
            regular = converges and all(map(facts.is_positive, below))
        else:
            regular = base.head in _SMOOTH_IF_POSITIVE and facts.is_positive(base.args[-1])
        if not regular:
            return False
    return all(is_smooth(child, *variables) for child in polynomial.children(base))


def moving_symbols(expr: Expr) -> frozenset[Symbol]:
    """The symbols that stand in nothing with level stretches, such as ⌊x⌋ or a count of items."""
    counts = (each for each in expr.free if (body := getattr(each, "body", None)) and body.free - moving_symbols(body))
    level = (*polynomial.calls_in(expr, sp.floor, sp.Max, sp.Min, Choice), *counts)
    return expr.free.difference(*(each.free for each in level))


def is_rarely_zero(expr: Expr, continuous: Iterable[Symbol]) -> bool:
    """Whether it vanishes on no whole interval of one of the variables, as x t and t^x - 1 do if x is 0."""
    for variable in moving_symbols(expr).intersection(continuous):
        terms = polynomial.expand_in(expr, variable)
        rates = (power.split(variable)[0] for key in terms for power in key.factors.values() if power.free)
        if not kinks(expr, variable) and any(map(_is_nonzero, terms.values())) and all(map(_is_nonzero, rates)):
            return True
    return False


def off_lattices(expr: Expr, continuous: Sequence[Symbol]) -> Expr:
    """The expression without its cases for single values between steps, such as ⌊t⌋ = t, which no integral sees."""
    for choice in reversed(polynomial.calls_in(expr, Choice)) if continuous and expr.delicate else ():
        if choice.head.signs == NIL and (steps := floors(choice.args[0], *continuous)):
            levels = {step: dummy("j", integer=True).expr for step in steps}
            if is_rarely_zero(substitute(choice.args[0], levels), continuous):
                expr = substitute(expr, {choice: choice.args[2]})
    return expr


def _is_nonzero(expr: Expr) -> bool:
    return bool(facts.decide(facts.nonzero(expr)))
