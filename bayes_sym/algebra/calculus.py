"""Derivatives, away from kinks and jumps."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import CACHE_SIZE, ONE, ZERO, Base, Call, Expr, Oriented, PoleError, Sum, Symbol, symbol
from bayes_sym.algebra.piecewise import Choice, condition_of, when
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.powers import NotRealError, log_of_base
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute


class NoDerivativeError(Exception):
    """The derivative has no closed form."""


def derivative(expr: Expr, variable: Symbol) -> Expr:
    return _derivative(expr, variable, facts.current()) if variable in expr.free else ZERO


@lru_cache(CACHE_SIZE)
def _derivative(expr: Expr, variable: Symbol, _: facts.Facts) -> Expr:
    return expr * log_derivative(expr, variable)


def log_derivative(expr: Expr, variable: Symbol) -> Expr:
    pieces = []
    for base, exponent in expr.factors.items():
        if variable in base.free and (apart := _beside_a_zero(base, variable)) is not None:
            pieces.append(exponent * apart)
        elif variable in base.free:
            inner = base.inner if isinstance(base, Oriented) else base
            if isinstance(base, Oriented) and base.absolute:
                reciprocal = when(facts.positive(inner.expr), ONE, -ONE) / base.expr
            else:
                reciprocal = 1 / inner.expr
            pieces.append(exponent * _of_base(inner, variable) * reciprocal)
        if variable in exponent.free:
            pieces.append(derivative(exponent, variable) * log_of_base(base))
    return add(pieces)


def _beside_a_zero(base: Base, variable: Symbol) -> Expr | None:
    """The logarithmic derivative by cases, if the base is zero throughout one of them and must not be divided by."""
    for case in calls_in(base.expr, Choice):
        if variable not in case.args[0].free and not all(value.free for value in case.args[1:]):
            with suppress(PoleError, NotRealError):
                if ZERO in (sides := [substitute(base.expr, {case: value}) for value in case.args[1:]]):
                    return when(condition_of(case), *(log_derivative(side, variable) for side in sides))
    return None


def _of_base(base: Base, variable: Symbol) -> Expr:
    if isinstance(base, Sum):
        return add(derivative(term, variable) for term in base.terms)
    if not isinstance(base, Call):
        if base is not variable:
            raise NoDerivativeError(f"{getattr(base, 'source', base)}, which depends on a whole vector")
        return ONE
    head, args = base.head, base.args
    if isinstance(head, Choice):
        return when(condition_of(base), derivative(args[1], variable), derivative(args[2], variable))
    if head in (sp.Max, sp.Min):
        first, rest = args[0], functions.call(head, *args[1:])
        wins = facts.positive(first - rest if head is sp.Max else rest - first)
        return when(wins, derivative(first, variable), derivative(rest, variable))
    if hasattr(head, "derivative"):
        return head.derivative(base, variable)
    if base.binds:
        raise NoDerivativeError(head)
    return add(_partial(base, i) * derivative(arg, variable) for i, arg in enumerate(args) if variable in arg.free)


def _partial(call: Call, position: int) -> Expr:
    head, args = call.head, call.args
    if head is sp.log:
        return 1 / args[0]
    if head is sp.gamma:
        return call.expr * functions.polygamma(0, args[0])
    if head is sp.polygamma and position:
        return functions.polygamma(args[0] + 1, args[1])
    if head is sp.zeta and not position:
        return functions.call(special.zeta_derivative, ONE, *args)
    if head is sp.floor:
        return ZERO
    slots, formula = _formula(head, len(args), position)
    return substitute(formula, dict(zip(slots, args, strict=True)))


@lru_cache(CACHE_SIZE)
def _formula(head: Any, count: int, position: int) -> tuple[list[Symbol], Expr]:
    """A function's partial derivative, from SymPy."""
    slots = [sp.Dummy(real=True) for _ in range(count)]
    if head is sp.LambertW:
        formula = (w := head(*slots, evaluate=False)) / (slots[0] * (1 + w))
    else:
        call = head(*slots)
        formula = call.fdiff(position + 1) if _has_fdiff(call, head, position) else call.diff(slots[position])
    if formula.has(sp.Derivative, sp.meijerg, sp.Subs):
        raise NoDerivativeError(head)
    with facts.under(facts.NO_FACTS):
        return [symbol(slot) for slot in slots], from_sympy(formula)


def _has_fdiff(call: sp.Expr, head: Any, position: int) -> bool:
    """Calling `fdiff` is far quicker than `diff`, where a function has it."""
    return position == len(call.args) - 1 and call.func is head
