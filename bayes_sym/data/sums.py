"""A sum over many rows that no statistic shortens, as one closed function of its other symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import TYPE_CHECKING

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import SMALL, Leading, Place, UnknownOrderError, leading
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.piecewise import floors, kinks
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.ranges import alternatives
from bayes_sym.algebra.signs import ANY, NONZERO
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.layout import arranged
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.data.listed import Listed, Row
from bayes_sym.engine.totals import is_open

if TYPE_CHECKING:
    from bayes_sym.data.bulk import Bulk

MOST_SPLITS = 2  # of the rows, by a condition that their leading term depends on


@dataclass(frozen=True)
class SumOverRows:
    """The head of the sum of `term` over the rows. Its arguments are the values of the term's other `symbols`."""

    bulk: Bulk
    term: Expr
    symbols: tuple[Symbol, ...]
    is_decimal = True  # without arguments, it shows as a decimal

    def __repr__(self) -> str:
        return f"Σ{self.bulk.rows.fingerprint:x}:{self.term.key}"

    def _values(self, args: Sequence[Expr]) -> Row:
        return {symbol: arg for symbol, arg in zip(self.symbols, args, strict=True) if arg is not symbol.expr}

    def build(self, *args: Expr) -> Expr:
        if not self._values(args) or any(map(is_open, args)):
            return atom(self, *args)
        with self.bulk.inside():
            return self.bulk.total(substitute(self.term, self._values(args)))

    def sign(self, call: Call) -> int:
        if self._values(call.args):
            return ANY
        with self.bulk.inside():
            signs = facts.sign(self.term)
        return ANY if signs & NONZERO == NONZERO else signs

    def ceiling(self, call: Call) -> list[Expr]:
        """A sum of positive terms over the rows that pass a test is at most their sum over all the rows."""
        tests = [base for base in self.term.factors if isinstance(base, Call) and {*alternatives(base)} == {ZERO, ONE}]
        if not tests or not (rest := self.term.without(*tests)).free.isdisjoint(self.symbols):
            return []
        with self.bulk.inside():
            return [self.bulk.total(rest)] if facts.is_nonnegative(rest) else []

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        slopes = []
        for symbol, arg in zip(self.symbols, call.args, strict=True):
            if variable in arg.free:
                if kinks(self.term, symbol) or floors(self.term, symbol):
                    raise NoDerivativeError(self)
                with self.bulk.inside():
                    partial = self.bulk.total(derivative(self.term, symbol))
                slopes.append(substitute(partial, self._values(call.args)) * derivative(arg, variable))
        return add(slopes)

    def leading_of_exp(self, call: Call, weight: Expr) -> Leading:
        """The leading term of exp(weight * the sum): the product of those of the rows."""
        if self._values(call.args):
            raise UnknownOrderError
        return _leading_product(self.bulk, exp(weight * self.term), MOST_SPLITS)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        values = {symbol.source: writer(arg) for symbol, arg in self._values(call.args).items()}
        term = Writer(writer.exact)(_laid_out(self)).xreplace(values)
        return special.DataSum(term, [symbol.source for symbol in self.bulk.symbols], self.bulk.rows)

    def __call__(self, *args: sp.Expr) -> sp.Expr:
        term = to_sympy(self.term).xreplace({s.source: arg for s, arg in zip(self.symbols, args, strict=True)})
        return special.DataSum(term, [symbol.source for symbol in self.bulk.symbols], self.bulk.rows)


def _leading_product(part: Listed | Bulk, factor: Expr, splits: int) -> Leading:
    if isinstance(part, Listed):
        return leading(part.written_product(factor), SMALL, Place(ZERO, 1))[0]
    with part.inside():
        try:
            term = leading(factor, SMALL, Place(ZERO, 1))[0]
            return Leading(part.product(term.coefficient), *map(part.total, term[1:]))
        except UnknownOrderError as error:
            if error.blocker is None or error.blocker.expr.free.isdisjoint(part.symbols):
                raise
            if not splits or not part.is_own(error.blocker.expr):
                raise UnknownOrderError from error
            cases = part.cases(error.blocker)
    return reduce(Leading.times, (_leading_product(rows, factor, splits - 1) for rows, _ in cases))


@lru_cache(64)
def _laid_out(head: SumOverRows) -> Expr:
    """The term with its squares completed, which reads better and cancels less."""
    with facts.under(facts.NO_FACTS), head.bulk.inside():
        return arranged(head.term)
