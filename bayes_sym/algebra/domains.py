"""Where an expression is real."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, when
from bayes_sym.algebra.powers import NotRealError, is_absolute, is_log, value_of
from bayes_sym.algebra.signs import NONZERO, POSITIVE

_by_cases = ContextVar("by_cases", default=False)
_forgotten: ContextVar[list[Condition] | None] = ContextVar("forgotten", default=None)


@contextmanager
def signs_in_doubt() -> Iterator[None]:
    """A block that reads a function to be averaged, which unlike a density need not be real on its whole range."""
    token = _by_cases.set(True)
    try:
        yield
    finally:
        _by_cases.reset(token)


@contextmanager
def signs_to_state() -> Iterator[list[Condition]]:
    """A block that reads a law. It collects what the roots and logarithms need, and their normal form forgets."""
    needs: list[Condition] = []
    token = _forgotten.set(needs)
    try:
        yield needs
    finally:
        _forgotten.reset(token)


def where_real(function: Callable[[Expr], Expr], inside: Expr) -> Expr:
    """A root or a logarithm that is real only where `inside` is positive.

    The normal form takes log(u v) for log|u| + log|v|, which forgets that u and v must have the same sign. That is
    kept where it settles their signs, as in √(1 - r²); by cases under `signs_in_doubt`; and as a fact under
    `signs_to_state`.
    """
    odd = [base for base, power in inside.factors.items() if (power.integer or 0) % 2]
    doubtful = [base for base in odd if facts.base_sign(base) & NONZERO == NONZERO] if len(odd) > 1 else []
    if len(doubtful) < 2 or facts.is_nonnegative(inside):
        return function(inside)
    test, branches = facts.positive(doubtful[0].expr), []
    sides = [known for known in map(facts.current().given, (test, ~test)) if known.sign(inside) & POSITIVE]
    if not sides:
        raise NotRealError("a root or a logarithm is taken of a negative number")
    if len(sides) > 1 and not (_by_cases.get() and all(each.source.is_Symbol for each in inside.free)):
        if (needs := _forgotten.get()) is not None:
            needs.append(facts.nonnegative(inside))
        return function(inside)
    for known in sides:
        with facts.under(known):
            branches.append(where_real(function, inside))
    return when(test, *branches) if len(branches) > 1 else branches[0]


def positive_parts(expr: Expr, variable: Symbol, counts: bool = False) -> Iterator[Condition]:
    """That each base under a logarithm or a fractional power is positive, where it has the variable.

    With `counts`, so is each base under a symbolic integer power, as it is in a mass function.
    """
    for base, exponent in expr.factors.items():
        whole = exponent.integer is not None or (facts.is_integer(exponent) and not counts)
        if variable in base.free and not whole and not is_absolute(base):
            yield facts.positive(value_of(base))
        if variable in exponent.free:
            yield from positive_parts(exponent, variable)
        if variable not in base.free or (isinstance(base, Call) and isinstance(base.head, Choice)):
            continue
        children = polynomial.children(base)
        if is_log(base) and not is_absolute(children[0].base):
            yield facts.positive(children[0])
        if not base.binds:
            for child in children:
                yield from positive_parts(child, variable)


def is_surely_real(expr: Expr) -> bool:
    return all(map(facts.decide, real_parts(expr, *expr.free)))


def real_parts(expr: Expr, *variables: Symbol) -> list[Condition]:
    """The positive parts, and that the argument of each inverse sine or error function lies between -1 and 1."""
    needs = [need for variable in variables for need in positive_parts(expr, variable)]
    return needs + [facts.positive(1 - call.args[0] ** 2) for call in polynomial.calls_in(expr, sp.asin, sp.erfinv)]
