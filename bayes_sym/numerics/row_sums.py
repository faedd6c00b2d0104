"""The sum of a term over many rows, by the cheapest means that gives the digits."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial, reduce
from itertools import repeat
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb, ctx

from bayes_sym import special
from bayes_sym.numerics import balls, log_sums, zeros
from bayes_sym.numerics.balls import NAN, TWO, Ball, Number, ball, exponent
from bayes_sym.numerics.curves import ROUGH, Curve
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env, Node, Piecewise, Scope, Variable
from bayes_sym.numerics.pairs import DOUBLE, SINGLE
from bayes_sym.numerics.patches import PATIENCE, Patchwork, Point
from bayes_sym.numerics.precision import aiming_at, check_time, state, time_limit, working
from bayes_sym.numerics.row_kinks import Kinks, Stretches, tests_of
from bayes_sym.numerics.row_values import Program
from bayes_sym.numerics.rows import Array

FEW_ROWS = 48  # up to which balls are as quick as arrays
MANY_ROWS = 50_000  # from which on logarithms are worth grouping
CHUNK = 2048  # rows in balls, between looks at the clock
MOST_KEPT = 100_000  # rows that are kept as balls
MOST_REMEMBERED = 20_000  # values
SPARE_BITS = 6
SIGNPOSTS = 40  # rows, spread through the data, that tell a survey where to look


@lru_cache(maxsize=32)
def row_sum(expr: special.DataSum) -> RowSum:
    """Questions about one posterior share what is known of its sums."""
    return RowSum(expr)


class RowSum(Node):
    """Its error is within the tolerance of the size of an average term, as an exponent's must be.

    At the tolerance `ROUGH` it may be wider, far from the data.
    """

    def __init__(self, expr: special.DataSum) -> None:
        self.term, self.symbols, self.body = expr.function, expr.bound_symbols, lower(expr.function)
        self.parameters = sorted(self.body.free.difference(self.symbols), key=sp.default_sort_key)
        super().__init__(special.DataSum, self._at, [Variable(symbol) for symbol in self.parameters])
        self.depth = 1
        self.rows, self.counts = expr.rows.tally
        self.count_bits = expr.rows.size.bit_length()
        self.count, self.tests = expr.rows.size, tests_of(self.term, self.symbols)
        is_smooth = not self.tests and not self.body.jumps and self.rows.size > FEW_ROWS
        dimensions = len(self.parameters)
        is_patched = is_smooth and dimensions in PATIENCE
        self.patchwork = Patchwork(self._for_patch, dimensions, self._is_tame) if is_patched else None
        self.known: dict[Any, tuple[Number, Ball, int]] = {}  # a value, its scale, and the precision if in balls
        self._balls: dict[tuple[int, int], list[list[Number]]] = {}

    @cached_property
    def program(self) -> Program:
        return Program(self.term, self.symbols, self.rows, self.counts)

    @cached_property
    def stretches(self) -> Stretches | None:
        if not Stretches.suit(self.term, self.symbols, self.tests):
            return None
        return Stretches(self.term, self.symbols[0], self.tests, self.rows, self.counts)

    @cached_property
    def kinks(self) -> Kinks:
        return Kinks(self)

    def bits_needed(self) -> int:
        """Relative to the sum of the absolute values."""
        return state.tolerance + (0 if state.closed else self.count_bits + SPARE_BITS)

    def _at(self, *values: Number) -> Number:
        env = dict(zip(self.parameters, values, strict=True))
        if acb in map(type, values) or not all(map(balls.is_finite, values)):
            return NAN
        if self.stretches is not None:
            return self.stretches.total(env)
        point, bits = tuple(map(ball, values)), self.bits_needed()
        if self.tests and (found := self.kinks.value(env, bits)) is not None:
            return found
        if self.patchwork is not None and (found := self.patchwork.value(point, bits)) is not None:
            return found
        key = tuple(x if type(x) is not arb else (x.mid().man_exp(), x.rad().man_exp()) for x in values)
        value, scale, precision = self.known.get(key) or (NAN, NAN, 0)
        if precision < ctx.prec and not value.rad() <= scale * TWO**-bits:
            if len(self.known) > MOST_REMEMBERED:
                self.known.clear()
            value, scale, _ = self.known[key] = self._direct(env, bits, state.tolerance <= ROUGH)
            if self.patchwork is not None and bits > SINGLE.bits and balls.is_finite(value):
                self.patchwork.note(point, bits)
        return value

    def in_doubles(self, given: Mapping[sp.Symbol, Array]) -> tuple[Array, Array]:
        """The sums at arrays of the parameters, with their relative errors."""

        def at(*point: float) -> tuple[float, float]:
            value = ball(self._at(*map(arb, point)))
            is_known = type(value) is arb and value.is_finite() and not value.contains(0)
            return (float(value), float(value.rad() / abs(value)) + SINGLE.unit) if is_known else (math.nan, math.inf)

        with time_limit(math.inf), aiming_at(SINGLE.bits):
            return np.vectorize(at, otypes=[float, float])(*(given[symbol] for symbol in self.parameters))

    def _for_patch(self, point: Point, bits: int) -> tuple[Ball, Ball]:
        return self.in_full(dict(zip(self.parameters, point, strict=True)), bits)

    def in_full(self, env: Env, bits: int) -> tuple[Ball, Ball]:
        """The sum from all the rows, and roughly that of the absolute values."""
        value, scale, _ = self._direct(env, bits, False)
        return value if type(value) is arb else NAN, scale

    def _is_tame(self, cell: Point) -> bool:
        env = dict(zip(self.parameters, cell, strict=True))
        with working(64 + max(0, *(exponent(x.real) - exponent(x.imag.rad()) for x in cell)) * 2):
            terms = (ball(self.body.value(env | dict(zip(self.symbols, row, strict=True)))) for row in self._spread)
            return all(term.is_finite() and term.rad() < 1 + abs(term.mid()) for term in terms)

    def _direct(self, env: Env, bits: int, rough: bool) -> tuple[Number, Ball, int]:
        if not env and self.counts is None and self.count > MANY_ROWS:
            if bits < log_sums.BITS and log_sums.is_log_power(self.term):
                value, scale = log_sums.log_sum(self.term, self.symbols, self.rows, bits)
                if value.rad() <= scale * TWO**-bits:
                    return value, scale, 0
        if self.rows.size > FEW_ROWS:
            for arithmetic in (SINGLE, DOUBLE):
                if bits <= arithmetic.bits and (env or arithmetic is DOUBLE):
                    value, scale = self.program.total(arithmetic, env)
                    if value.rad() <= scale * TWO**-bits:
                        return value, scale, 0
            value = self.body.value(env | self._hulls) * self.count if env else NAN
            if type(value) is arb and balls.accuracy(value) > (ROUGH if rough else ctx.prec - ROUGH):
                return value, NAN, 0
        with working(max(ctx.prec, bits + 2 * self.count_bits)):
            return *self._in_balls(env), ctx.prec

    @cached_property
    def _hulls(self) -> Env:
        """A ball around each column. Far from the data, every term is about the same."""
        ends = ([arb(x) for x in column.taken(list(column.ends)).rationals()] for column in self.rows.columns)
        return {symbol: lo.union(hi) for symbol, (lo, hi) in zip(self.symbols, ends, strict=True)}

    def _in_balls(self, env: Env) -> tuple[Number, Ball]:
        """The sum, and roughly that of the absolute values. A sum of logarithms is the logarithm of a product."""
        is_log = self.body.head is sp.log
        total, scale = arb(0), arb(0)
        for start in (0, *range(FEW_ROWS, self.rows.size, CHUNK)):
            check_time()
            block = slice(start, start + CHUNK if start else FEW_ROWS)
            columns = dict(zip(self.symbols, self._columns(block), strict=True))
            terms = list(_mapped(self.body.args[-1] if is_log else self.body, env, columns))
            if self.counts is not None:
                terms = list(map(balls.integer_power if is_log else operator.mul, terms, self.counts[block].tolist()))
            whole = math.prod(terms, start=arb(1)) if is_log else sum(terms, arb(0))
            if is_log and (type(whole) is acb or min(terms) < 0):
                return NAN, NAN
            some = [ball(term).log() if is_log else term for term in terms[:: 1 + len(terms) // FEW_ROWS]]
            total += whole.log() if is_log else whole
            scale += sum(map(abs, some)) * len(terms) / len(some)
            if not total.is_finite():
                break
        return total, scale

    def _columns(self, block: slice) -> list[list[Number]]:
        """Balls are quicker than rationals, but cannot settle a comparison at a kink."""
        key = (block.start, ctx.prec // 64 + 1)
        if (found := self._balls.get(key)) is None:
            with working(64 * key[1]):
                columns = self.rows.taken(block).columns
                found = [c.rationals() if self.tests or self.body.jumps else c.balls() for c in columns]
            if self.parameters and len(self._balls) * CHUNK < MOST_KEPT:
                self._balls[key] = found
        return found

    def signposts(self, env: Env, variable: sp.Symbol) -> Iterator[Number]:
        """Values of a parameter around which the sum may turn: the data's own, and where a term's parts vanish."""
        spread = [dict(zip(self.symbols, row, strict=True)) for row in self._spread]
        yield from (value for row in spread for value in row.values())
        if len(self.parameters) == 1:
            for row in spread:
                curve = Curve(self.body, variable, env | row)
                for node in zeros.critical_nodes(self.body, variable):
                    yield from (place() for place, _ in zeros.polynomial_zeros(curve, node))

    @cached_property
    def _spread(self) -> list[tuple[Number, ...]]:
        order = self.rows.columns[0].numerators.argsort()
        chosen = self.rows.taken(order[np.unique(np.linspace(0, len(order) - 1, SIGNPOSTS).astype(int))])
        return list(zip(*(column.rationals() for column in chosen.columns), strict=True))


def _mapped(node: Node, env: Env, columns: dict[sp.Symbol, list[Number]]) -> Iterable[Number]:
    """The node's value at each row, in loops that run no Python of their own where that is possible."""
    if node.free.isdisjoint(columns):
        return repeat(node.value(env), len(next(iter(columns.values()))))
    if isinstance(node, Variable):
        return columns[node.symbol]
    if isinstance(node, Piecewise | Scope | RowSum):
        rows = zip(*columns.values(), strict=True)
        return (node.value(env | dict(zip(columns, row, strict=True))) for row in rows)
    if node.head is sp.Pow and not node.args[1].free and node.args[1].value({}) == 2:
        return map(operator.mul, bases := list(_mapped(node.args[0], env, columns)), bases)
    parts = [_mapped(arg, env, columns) for arg in node.args]
    if node.head in (sp.Add, sp.Mul):
        return reduce(partial(map, operator.add if node.head is sp.Add else operator.mul), parts)
    return map(node.operation, *parts)
