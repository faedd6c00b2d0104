"""A log density, rewritten so that its terms do not cancel. Bounds in doubles are of no use where they do.

The normal form takes common factors out of a mixture, and multiplies squares out. This undoes both.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import sympy as sp

from bayes_sym.special import DataSum

MOST_TERMS = 64  # of a mixture that is multiplied out
CANCELLED = 1e-13  # of a coefficient, when nothing but rounding is left

LogSum = sp.Function("LogSum")  # the logarithm of a sum, from those of its terms


def log_of(expr: Any) -> sp.Expr:
    """The logarithm of the absolute value, as a sum over the factors."""
    if isinstance(expr, sp.exp):
        return expr.args[0]
    if expr.is_Mul:
        return sp.Add(*map(log_of, expr.args))
    if expr.is_Pow:
        return expr.exp * log_of(expr.base)
    if isinstance(expr, sp.Abs):
        return log_of(expr.args[0])
    return sp.S.Zero if expr in (1, -1) else sp.log(expr, evaluate=False)


def logs_of_terms(expr: Any, is_positive: Callable[[Any], bool]) -> list[sp.Expr]:
    """The logarithms of the terms, once sums of exponentials are multiplied out."""
    if expr.is_Add and expr.has(sp.exp) and all(map(is_positive, expr.args)):
        return [log for term in expr.args for log in logs_of_terms(term, is_positive)]
    parts = [logs_of_terms(factor, is_positive) for factor in expr.args] if expr.is_Mul else []
    if parts and math.prod(map(len, parts)) <= MOST_TERMS:
        return reduce(lambda these, those: [a + b for a in these for b in those], parts)
    return [log_of(expr)]


def _multiplied_out(expr: Any) -> list[sp.Expr]:
    """The terms, with products and squares of sums opened, and nothing touched inside a function."""
    factors = [expr.base] * 2 if expr.is_Pow and expr.exp == 2 and expr.base.is_Add else sp.Mul.make_args(expr)
    if expr.is_Add:
        return [term for arg in expr.args for term in _multiplied_out(arg)]
    parts = list(map(_multiplied_out, factors)) if len(factors) > 1 else []
    if parts and math.prod(map(len, parts)) <= MOST_TERMS:
        return reduce(lambda these, those: [a * b for a in these for b in those], parts)
    return [expr]


class Balance:
    """`number` gives the value of a constant."""

    def __init__(
        self,
        variables: Collection[sp.Symbol],
        number: Callable[[sp.Expr], float],
        is_positive: Callable[[Any], bool],
    ) -> None:
        self.variables, self.number, self.is_positive = variables, number, is_positive

    def _gathered(self, expr: sp.Expr) -> dict[sp.Expr, sp.Expr]:
        """The coefficient of each product that holds the variables."""
        found: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for term in _multiplied_out(expr):
            factors = sp.sift(sp.Mul.make_args(term), lambda f: f.free_symbols.isdisjoint(self.variables), binary=True)
            found[sp.Mul(*factors[1])] += sp.Mul(*factors[0])
        return found

    def of(self, height: sp.Expr) -> sp.Expr:
        """The height, but for a constant."""
        outer, mixtures = self._gathered(height), []
        for part, weight in list(outer.items()):
            term = part.function if isinstance(part, DataSum) else part
            if isinstance(term, sp.log) and len(logs := logs_of_terms(term.args[0], self.is_positive)) > 1:
                del outer[part]
                mixtures.append(weight * self._mixture(part, weight, logs, outer))
        level = outer.pop(sp.S.One, sp.S.Zero)
        added, squared = self._parted(self._in_squares(outer))
        if height.has(DataSum) and level.is_Rational and added.is_Rational and abs(level + added) > abs(level):
            squared = sp.Add(*(c * product for product, c in outer.items()))  # the data's slope is not the square's
        return sp.Add(squared, *mixtures)

    def _parted(self, expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The terms without the variables, and the rest."""
        fixed, moving = sp.sift(
            sp.Add.make_args(expr), lambda t: t.free_symbols.isdisjoint(self.variables), binary=True
        )
        return sp.Add(*fixed), sp.Add(*moving)

    def _mixture(self, part: Any, weight: sp.Expr, logs: list[sp.Expr], outer: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        """Each product is moved out of all the terms by that one of its coefficients which best cancels it outside."""

        def summed(term: sp.Expr) -> sp.Expr:
            return DataSum(term, *part.args[1:]) if isinstance(part, DataSum) else term

        terms = list(map(self._gathered, logs))
        for product in dict.fromkeys(key for term in terms for key in term if key != 1):
            if product.free_symbols & set(getattr(part, "bound_symbols", ())) or outer[product] == 0:
                continue
            options = dict.fromkeys(term[product] for term in terms)
            left = {c: outer[product] + weight * (summed(c) if c != 0 else 0) for c in options}
            best = min(left, key=lambda c: abs(self.number(left[c])))
            is_nil = abs(self.number(left[best])) < CANCELLED * abs(self.number(outer[product]))
            outer[product] = sp.S.Zero if is_nil else sp.Rational(self.number(left[best]))
            for term in terms:
                term[product] -= best
        squared = list(map(self._in_squares, terms))
        return summed(LogSum(*(term - self._parted(squared[0])[0] for term in squared)))

    def _in_squares(self, terms: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        rest, squares = sp.Add(*(each for p, c in terms.items() for each in _multiplied_out(c * p))), []
        for variable in self.variables:
            bend, slope = rest.coeff(variable, 2), rest.coeff(variable)
            is_quadratic = bend != 0 and slope != 0 and not sp.Tuple(bend, slope).has(variable)
            if is_quadratic and (bend.is_number or self.is_positive(-bend)):
                shift = sp.Add(*_multiplied_out(slope / (2 * bend)))
                squares.append(square := bend * (variable + shift) ** 2)
                rest -= sp.Add(*_multiplied_out(square))
        return sp.Add(rest, *squares)
