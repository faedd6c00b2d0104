"""A long formula held as one function of its symbols, so that arithmetic and the rules do not look inside it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import SMALL, Leading, Place, leading
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import CACHE_SIZE, ZERO, Call, Expr, Sum, Symbol, call_base
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.polynomial import bases_in, expand_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import Writer

MOST_OPEN_TERMS = 3


def sealed_if_unwieldy(expr: Expr, variable: Symbol) -> Expr:
    """The expression, sealed if it divides by a sum of many functions of the variable, which no rule can total."""
    if all(len(expand_in(below, variable)) <= MOST_OPEN_TERMS for below in _denominators(expr)) or not _is_plain(expr):
        return expr
    symbols = tuple(sorted(expr.free, key=lambda symbol: symbol.key))
    return call_base(Sealed(expr, symbols), tuple(symbol.expr for symbol in symbols)).expr


def _denominators(expr: Expr) -> list[Expr]:
    return [base.expr for base, power in expr.factors.items() if power.coefficient < 0 and isinstance(base, Sum)]


def _is_plain(expr: Expr) -> bool:
    """Whether it is smooth and in plain symbols, so that no cut or vector needs to see its parts."""
    heads = (base.head for base in bases_in(expr) if isinstance(base, Call))
    is_smooth = not kinks(expr) and all(isinstance(head, type) and head is not sp.floor for head in heads)
    return is_smooth and all(symbol.source.is_Symbol and type(symbol) is Symbol for symbol in expr.free)


@dataclass(frozen=True)
class Sealed:
    """The head of `formula`. Its arguments are the values of the formula's `symbols`."""

    formula: Expr
    symbols: tuple[Symbol, ...]

    def __repr__(self) -> str:
        return f"Sealed{id(self.formula)}"

    def build(self, *args: Expr) -> Expr:
        call = call_base(self, args)
        return call.expr if call.free or _denominators(value := _opened(call, facts.NO_FACTS)) else value

    def sign(self, call: Call) -> int:
        return facts.sign(_opened(call, facts.current()))

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        return derivative(_opened(call, facts.current()), variable)

    def leading(self, call: Call) -> Leading:
        return _leading(call, facts.current())

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        value = _opened(call, facts.current())
        return writer(value) if writer.exact else _shown(value)


@lru_cache(CACHE_SIZE // 16)
def _opened(call: Call, known: facts.Facts) -> Expr:
    with facts.under(known):
        values = zip(call.head.symbols, call.args, strict=True)
        return substitute(call.head.formula, {symbol: arg for symbol, arg in values if arg is not symbol.expr})


@lru_cache(CACHE_SIZE // 16)
def _leading(call: Call, known: facts.Facts) -> Leading:
    return leading(_opened(call, known), SMALL, Place(ZERO, 1))[0]


@lru_cache(16)
def _shown(value: Expr) -> sp.Expr:
    with facts.under(facts.NO_FACTS):
        return textbook(value)
