"""Decimals. Each constant that shows as one is worked out exactly and rounded once, so that no digits cancel."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import CACHE_SIZE, INEXACT, ONE, ZERO, Base, Call, Expr, Prime, Sum, call_base, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import NEGATIVE, flipped
from bayes_sym.algebra.substitution import Rewriter
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.errors import NumericalError

DIGITS = 15


@dataclass(frozen=True)
class _Sealed:
    """The head of a constant that a layout should take for one short number."""

    value: Expr
    is_decimal = True

    def __repr__(self) -> str:
        return f"~{self.value.key}"

    def sign(self, _: Call) -> int:
        return facts.sign(self.value)

    def write(self, _: Call, writer: Writer) -> sp.Expr:
        return writer(self.value)


@lru_cache(CACHE_SIZE)
def has_decimal(node: Expr | Base) -> bool:
    """Whether it holds a float's value, or a call without arguments whose head `is_decimal`."""
    if isinstance(node, Expr):
        return any(has_decimal(base) or has_decimal(power) for base, power in node.factors.items())
    if isinstance(node, Call) and not node.args:
        return getattr(node.head, "is_decimal", False)
    return node is INEXACT or any(map(has_decimal, polynomial.children(node)))


class _Unmarking(Rewriter):
    def touches(self, node: Expr | Base) -> bool:
        return has_decimal(node)

    def replacement(self, base: Base) -> Expr | None:
        return ONE if base is INEXACT else None


def unmarked(expr: Expr) -> Expr:
    """The same value without the mark of a float, which arithmetic would carry along as one more unknown."""
    return _Unmarking()(expr)


def _is_plain_constant(expr: Expr) -> bool:
    return not expr.free and not polynomial.binders_in(expr)


def _apart(expr: Expr, only_decimals: bool = False) -> tuple[Expr, Expr]:
    """The constant factors, and the others."""
    powers = {base: monomial(1, {base: power}) for base, power in expr.factors.items()}
    constant = [b for b, p in powers.items() if _is_plain_constant(p) and (has_decimal(p) or not only_decimals)]
    return monomial(expr.coefficient, {base: expr.factors[base] for base in constant}), expr.without(*constant).unit


def _like_terms(terms: tuple[Expr, ...]) -> dict[Expr, list[Expr]]:
    """The constant factors of the terms, by what they multiply."""
    found = defaultdict(list)
    for constant, moving in map(_apart, terms):
        found[moving].append(constant)
    return found


def _sealed(constant: Expr) -> Expr:
    side = -1 if facts.sign(constant) == NEGATIVE else 1
    return call_base(_Sealed(constant * side), ()).expr * side


class _Sealing(Rewriter):
    def touches(self, node: Expr | Base) -> bool:
        return has_decimal(node)

    def __call__(self, expr: Expr) -> Expr:
        if not has_decimal(expr) or _is_plain_constant(expr):
            return expr
        for unit in polynomial.parts(expr.factors.get(INEXACT, ZERO)):
            if unit.free:  # a float to a symbolic power has come apart into primes
                counts = {b: polynomial.parts(p).get(unit, 0) for b, p in expr.factors.items() if _is_number(b)}
                whole = monomial(1, {base: ONE * count for base, count in counts.items() if count})
                powers = monomial(1, {base: unit * count for base, count in counts.items() if count})
                return self(expr / powers) * monomial(1, {call_base(_Sealed(whole), ()): unit})
        return super().__call__(expr)

    def replacement(self, base: Base) -> Expr | None:
        """A sum, scaled so that its exact coefficients are small, with one decimal for each of the others."""
        if not isinstance(base, Sum):
            return None
        if _is_plain_constant(base.expr):
            return _sealed(base.expr)
        totals = {moving: add(constants) for moving, constants in _like_terms(base.terms).items()}
        exact = [total.coefficient for total in totals.values() if not has_decimal(total)]
        sizes = exact or [next(total.coefficient for moving, total in totals.items() if moving is not ONE)]
        scale = Fraction(gcd(*(size.numerator for size in sizes)), lcm(*(size.denominator for size in sizes)))
        scaled = ((moving, total / scale) for moving, total in totals.items())
        return add(self(moving) * (_sealed(c) if has_decimal(c) else c) for moving, c in scaled) * scale

    def binder(self, base: Call) -> Expr:
        return call_base(base.head, (*map(self, base.args[:1]), *base.args[1:])).expr


def _is_number(base: Base) -> bool:
    return base is INEXACT or (isinstance(base, Prime) and base.value > 0)


def with_sealed_decimals(expr: Expr) -> Expr:
    """The same value, for a layout: without the long integers that a float's exact value spreads around."""
    return _Sealing()(expr) if has_decimal(expr) else expr


class DecimalWriter(Writer):
    def __call__(self, expr: Expr) -> sp.Expr:
        if expr in self.written or not has_decimal(expr):
            return super().__call__(expr)
        constant, rest = _apart(expr, only_decimals=not _is_plain_constant(expr))
        if not has_decimal(constant) or (rounded := _rounded(to_sympy(constant))) is None:
            return super().__call__(expr)
        if rest is ONE or rounded.is_zero:
            return rounded
        if rounded in (1.0, -1.0):
            return super().__call__(rest * int(rounded))
        factors = sp.Mul.make_args(super().__call__(rest))
        numbers = [factor for factor in factors if factor.is_Number]
        return sp.Mul(sp.Mul(rounded, *numbers), *(f for f in factors if not f.is_Number), evaluate=False)

    def condition(self, condition: Condition) -> sp.Basic:
        if has_decimal(condition.expr) and (sealed := with_sealed_decimals(condition.expr)).free:
            signs = flipped(condition.signs) if sealed.coefficient < 0 else condition.signs
            condition = Condition(sealed.unit, signs)
        return super().condition(condition)

    def _base(self, base: Base) -> sp.Expr:
        if has_decimal(base) and (isinstance(base, Sum) or (isinstance(base, Call) and base.head is sp.Add)):
            groups = _like_terms(polynomial.children(base)).items()
            sums = ((call_base(sp.Add, tuple(cs)).expr if len(cs) > 1 else cs[0], cs, moving) for moving, cs in groups)
            terms = (c * moving for whole, cs, moving in sums for c in ([whole] if has_decimal(whole) else cs))
            base = call_base(sp.Add, tuple(terms))
        return super()._base(base)


def _rounded(constant: sp.Expr) -> sp.Expr | None:
    from bayes_sym.numerics import evaluate

    try:
        return evaluate(constant, DIGITS)
    except NumericalError:
        return None
