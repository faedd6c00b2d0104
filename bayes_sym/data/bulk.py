"""Many rows of numbers: polynomials are summed exactly, and any other sum stays one closed call."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Call, Expr, Rational, Symbol, dummy, number, product
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.piecewise import Choice, floors, kinks, tests
from bayes_sym.algebra.powers import exp, inside_bars
from bayes_sym.algebra.products import logarithm, product_over, sum_over
from bayes_sym.algebra.reading import FLOAT_SLACK
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.data.columns import FEW, Column
from bayes_sym.data.listed import Listed, Row
from bayes_sym.data.moments import moment
from bayes_sym.data.sums import SumOverRows
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.totals import is_open
from bayes_sym.numerics.rows import Array, Numbers, Rows

MOST_LISTED = 1000  # rows, up to which a few distinct ones are always written out


def gathered(symbols: Sequence[Symbol], rows: Rows) -> Listed | Bulk:
    bulk = Bulk(tuple(symbols), rows)
    is_constant = all(column.ends[0] == column.ends[1] for column in rows.columns)
    return (bulk.listed(FEW) if rows.size <= MOST_LISTED or is_constant else None) or bulk


@cache
def _entry(name: str, place: int) -> Symbol:
    """The symbol that stands for a column inside a sum. Only the column's range says anything of it."""
    return dummy(name, real=True)


def _beyond(end: Expr, side: int) -> Rational:
    """A bound on a column. A float at its end may stand for an irrational constant just past it."""
    size = max(end.coefficient, -end.coefficient)
    return end.coefficient + side * size * FLOAT_SLACK if end.factors else end.coefficient


def _name(symbol: Symbol) -> str:
    source = symbol.source
    return str(source.base) + "'" * (not source.indices[0].is_Symbol) if source.is_Indexed else source.name


@dataclass(frozen=True)
class Bulk:
    symbols: tuple[Symbol, ...]
    rows: Rows

    @cached_property
    def _columns(self) -> dict[Symbol, Numbers]:
        return dict(zip(self.symbols, self.rows.columns, strict=True))

    def _row(self, position: int) -> Row:
        return {symbol: Column(column)[position] for symbol, column in self._columns.items()}

    def listed(self, most: int) -> Listed | None:
        """The distinct rows written out, if there are at most so many."""
        distinct, counts = self.rows.tally
        if distinct.size > most:
            return None
        tally = Counter[tuple[Expr, ...]]()  # two floats may stand for one number
        for place, row in enumerate(zip(*map(Column, distinct.columns), strict=True)):
            tally[row] += 1 if counts is None else counts.item(place)
        return Listed(self.symbols, tally)

    def inside(self) -> facts.under:
        """A block in which each symbol lies in the range of its column."""
        known: Facts = facts.current().without(*self.symbols)
        known = known.with_axes((s, c.kind == "i" and c.denominator == 1) for s, c in self._columns.items())
        for symbol, column in self._columns.items():
            lo, hi = (_beyond(Column(column)[end], side) for end, side in zip(column.ends, (-1, 1), strict=True))
            known = known.given(facts.nonnegative(symbol.expr - lo), facts.nonnegative(hi - symbol.expr))
        return facts.under(known)

    def _only(self, expr: Expr) -> Bulk:
        """The columns that an expression needs."""
        kept = {symbol: column for symbol, column in self._columns.items() if symbol in expr.free}
        return self if len(kept) in (0, len(self.symbols)) else Bulk(tuple(kept), Rows(list(kept.values())))

    def is_own(self, expr: Expr) -> bool:
        return bool(expr.free) and expr.free <= self._columns.keys()

    def cases(self, condition: Condition) -> list[tuple[Listed | Bulk, Condition]]:
        """The rows at which a condition on the columns holds, and the others."""
        holds = self._holds(condition)
        sides = [(where, side) for where, side in ((holds, condition), (~holds, ~condition)) if where.any()]
        return [(gathered(self.symbols, self.rows.taken(where)), side) for where, side in sides]

    def _own_test(self, expr: Expr) -> Condition | None:
        """A test that the columns alone decide, and that would remove a kink."""
        found = (test for kink in kinks(expr, *self.symbols) for test in tests(kink))
        return next((test for test in found if self.is_own(test.expr) and facts.decide(test) is None), None)

    def _at_steps(self, expr: Expr) -> list[tuple[Listed | Bulk, Expr]]:
        """The rows in parts, if floats lie at a step of a floor. There the expression gets what they stand for."""
        for call in floors(expr, *self.symbols):
            needed = self._only(inner := call.args[0])
            if self.is_own(inner) and any(column.kind == "f" for column in needed.rows.columns):
                lo, hi = self._bounds(inner)
                if (near := np.isfinite(hi - lo) & (np.floor(lo) != np.floor(hi))).any():
                    places = np.flatnonzero(near)
                    kinds = needed.rows.taken(near).groups()[1]
                    groups = np.split(places[kinds.argsort()], np.bincount(kinds).cumsum()[:-1])
                    with facts.under(facts.current().without(*self.symbols)):
                        parts = [(group, substitute(expr, needed._row(int(group[0])))) for group in groups]
                    parts += [] if near.all() else [(~near, expr)]
                    return [(gathered(self.symbols, self.rows.taken(at)), there) for at, there in parts]
        return []

    def _closed(self, expr: Expr) -> Expr:
        """With the integrals that hold a column worked out, since the engine does not look inside a sum over rows."""
        fixed, moving = expr.split(*self.symbols)
        if not is_open(moving):
            return expr
        outcome = derive([moving], facts.current())
        return expr if outcome.conditions else fixed * outcome.values[0]

    def total(self, term: Expr) -> Expr:
        with self.inside():
            term = self._closed(refine(term))
            if (test := self._own_test(term)) is not None:
                return add(part.total(refine_given(term, side)) for part, side in self.cases(test))
            if parts_at_steps := self._at_steps(term):
                return add(part.total(there) for part, there in parts_at_steps)
            if not self._has_moving_cases(term):
                return sum_over(term, self.symbols, number(self.rows.size), self._sum)
            parts = polynomial.expand_in(term, *self.symbols).items()
            return add(value * (self.rows.size if key is ONE else self._sum(key)) for key, value in parts)

    def _has_moving_cases(self, expr: Expr) -> bool:
        """Whether other symbols move rows from one branch to another. Then no statistic lies in the branches."""
        return any(isinstance(kink, Call) and isinstance(kink.head, Choice) for kink in kinks(expr, *self.symbols))

    def product(self, factor: Expr) -> Expr:
        with self.inside():
            factor = self._closed(refine(factor))
            if (test := self._own_test(factor)) is not None:
                return product(part.product(refine_given(factor, side)) for part, side in self.cases(test))
            if parts_at_steps := self._at_steps(factor):
                return product(part.product(there) for part, there in parts_at_steps)
            if factor is ZERO:
                return ZERO
            for base in factor.factors:  # a row at which a base vanishes has no logarithm
                if self.is_own(inner := inside_bars(base)) and (zeros := self.failing(facts.nonzero(inner))):
                    return self._apart({s: value for s, value in zeros[0].items() if s in inner.free}, factor)
            if facts.is_nonnegative(factor.split(*self.symbols)[0]) and not self._has_moving_cases(factor):
                return product_over(factor, self.symbols, number(self.rows.size), self._sum)
            return exp(self.total(logarithm(factor)))

    def _apart(self, values: Row, factor: Expr) -> Expr:
        """The product, with these values put in at the rows that have them."""
        there = np.logical_and.reduce([self._holds(facts.zero(s.expr - value)) for s, value in values.items()])
        with facts.under(facts.current().without(*self.symbols)):
            sides = ((there, substitute(factor, values)), (~there, factor))
            return product(gathered(self.symbols, self.rows.taken(at)).product(f) for at, f in sides if at.any())

    def _factors(self, term: Expr) -> list[Numbers] | None:
        """The columns of which a term is the product, with repeats."""
        if not all(base in self._columns and polynomial.expandable_power(k) for base, k in term.factors.items()):
            return None
        return [c for s, c in self._columns.items() for _ in range(term.factors.get(s, ZERO).integer or 0)]

    def _sum(self, term: Expr) -> Expr:
        """The sum of what linearity cannot take apart."""
        if (factors := self._factors(term)) is not None:
            return INEXACT.expr ** sum(column.inexact for column in factors) * moment(factors)
        needed = self._only(term)
        others = tuple(sorted(term.free.difference(self.symbols), key=lambda symbol: symbol.key))
        if others and (few := needed.listed(FEW)) is not None and not few.is_unwieldy(term):
            return few.total(term)
        entries = tuple(_entry(_name(symbol), place) for place, symbol in enumerate(needed.symbols))
        own = Bulk(entries, Rows([column.kept for column in needed.rows.columns]))
        with own.inside():
            term = substitute(term, {old: new.expr for old, new in zip(needed.symbols, entries, strict=True)})
        return atom(SumOverRows(own, term, others), *(symbol.expr for symbol in others))

    def _scaled(self, expr: Expr) -> Array | None:
        """A positive multiple of a polynomial in columns of fractions, at each row."""
        terms = []
        for unit, coefficient in polynomial.parts(expr).items():
            if (factors := self._factors(unit)) is None or any(column.kind == "f" for column in factors):
                return None
            terms.append((number(coefficient) / math.prod(column.denominator for column in factors), factors))
        common = math.lcm(*(weight.coefficient.denominator for weight, _ in terms))
        whole = [(int(weight.coefficient * common), factors) for weight, factors in terms]
        bound = sum(abs(weight) * math.prod(max(c.height, 1) for c in factors) for weight, factors in whole)
        kind = np.int64 if bound < 2**63 and all(c.kind == "i" for _, factors in whole for c in factors) else object
        values = (math.prod((c.numerators.astype(kind) for c in factors), start=weight) for weight, factors in whole)
        return sum(values, np.zeros(self.rows.size, kind))

    def _bounds(self, expr: Expr) -> tuple[Array, Array]:
        """Bounds at each row on a positive multiple of a function of the columns; nan where there are none."""
        if (exact := self._scaled(expr)) is not None:
            return exact, exact
        from bayes_sym.numerics.row_values import bounds

        symbols = [to_sympy(symbol.expr) for symbol in self.symbols]
        return bounds(to_sympy(expr), symbols, self.rows, float(2 * FLOAT_SLACK))  # whatever the floats stand for

    def _holds(self, condition: Condition) -> Array:
        """Where a condition on the columns holds. It fails where it has no value."""
        lo, hi = self._bounds(condition.expr)
        signs = np.select([lo > 0, hi < 0, (lo == 0) & (hi == 0)], [POSITIVE, NEGATIVE, NIL], ANY)
        if (doubtful := signs == ANY).any():
            needed = self._only(condition.expr)
            unsure = Bulk(needed.symbols, needed.rows.taken(doubtful))
            firsts, kinds = unsure.rows.groups()
            with facts.under(facts.NO_FACTS):
                signs[doubtful] = np.array([_sign_at(condition.expr, unsure._row(k)) for k in firsts])[kinds]
        return signs & condition.signs != 0

    def failing(self, condition: Condition) -> list[Row]:
        """A row at which a condition on the columns fails, if there is one."""
        with self.inside():
            if facts.decide(condition):
                return []
        holds = self._holds(condition)
        return [] if holds.all() else [self._row(int(holds.argmin()))]

    def highest(self, term: Expr) -> list[Row]:
        """Rows among which is one where a function of the columns alone is greatest."""
        if not term.free:
            return [self._row(0)]
        if len(term.free) == 1 and (line := polynomial.linear(term, symbol := next(iter(term.free)))):
            return [self._row(self._columns[symbol].ends[facts.is_positive(line[1])])]
        lo, hi = self._bounds(term)
        if lo is hi:
            return [self._row(int(hi.argmax()))]
        rivals = self.rows.taken(~(hi < np.fmax.reduce(lo)))
        distinct = rivals.taken(rivals.groups()[0])
        return Listed(self.symbols, zip(*map(Column, distinct.columns), strict=True)).highest(term)


def _sign_at(expr: Expr, row: Row) -> int:
    """The sign at a row: 0 where there is no value, and NIL where no digits tell it from zero."""
    try:
        signs = facts.sign(substitute(expr, row))
    except ArithmeticError:
        return 0
    return NIL if signs & NONZERO == NONZERO else signs
