"""Where an expression is real."""

from __future__ import annotations

from collections.abc import Iterator

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice
from bayes_sym.algebra.powers import is_absolute, is_log, value_of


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
