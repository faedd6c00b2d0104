"""Where an expression is real."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, when
from bayes_sym.algebra.powers import NotRealError, is_absolute, is_log, value_of
from bayes_sym.algebra.signs import NONZERO, POSITIVE


def where_real(function: Callable[[Expr], Expr], inside: Expr) -> Expr:
    """A root or a logarithm that is real only where `inside` is positive.

    The normal form takes log(u v) for log|u| + log|v|, which forgets that u and v must have the same sign.
    """
    odd = [base for base, power in inside.factors.items() if (power.integer or 0) % 2]
    doubtful = [base for base in odd if facts.base_sign(base) & NONZERO == NONZERO] if len(odd) > 1 else []
    if len(doubtful) < 2 or facts.is_nonnegative(inside):
        return function(inside)
    test, branches = facts.positive(doubtful[0].expr), []
    for side in (test, ~test):
        with facts.assuming(side):
            branches += [where_real(function, inside)] if facts.sign(inside) & POSITIVE else []
    if not branches:
        raise NotRealError("a root or a logarithm is taken of a negative number")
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
        if not hasattr(getattr(base, "head", None), "bound"):
            for child in children:
                yield from positive_parts(child, variable)
