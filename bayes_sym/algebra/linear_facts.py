"""The exact sign of a linear form under linear facts, by Fourier-Motzkin elimination."""

from __future__ import annotations

from functools import lru_cache
from math import gcd
from typing import TYPE_CHECKING, NamedTuple

from bayes_sym.algebra.expr import CACHE_SIZE, Base, Sum, Symbol
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE

if TYPE_CHECKING:
    from bayes_sym.algebra.facts import Facts

MOST_ROWS = 200


class Row(NamedTuple):
    """Σ weights × symbols + constant + target × (the form in question) is at least 0, or above it if strict."""

    weights: dict[Symbol, int]
    constant: int
    strict: bool
    target: int = 0


@lru_cache(CACHE_SIZE)
def form_of(base: Base) -> tuple[dict[Symbol, int], int] | None:
    """The weights and the constant of a base that is linear in symbols."""
    weights, constant = {}, 0
    for term in base.terms if isinstance(base, Sum) else (base.expr,):
        if term.integer is not None:
            constant = term.integer
        elif isinstance(symbol := term.unit.base, Symbol) and symbol.free:
            weights[symbol] = int(term.coefficient)
        else:
            return None
    return weights, constant


@lru_cache(CACHE_SIZE)
def _rows(base: Base, signs: int, is_integer: bool) -> list[Row]:
    weights, constant = form_of(base) or ({}, 0)
    whole = is_integer and not signs & NIL
    scale = gcd(*weights.values()) if whole else 1
    return [
        Row(
            {symbol: side * weight // scale for symbol, weight in weights.items()},
            (side * constant - whole) // scale,
            not signs & NIL and not whole,
        )
        for side, excluded in ((1, NEGATIVE), (-1, POSITIVE))
        if weights and not signs & excluded
    ]


def rows_of(known: Facts) -> tuple[list[Row], frozenset[Symbol]]:
    """The stated facts that are linear, and the symbols of those that are not."""
    rows, others = list[Row](), set[Symbol]()
    for expr, signs in known.stated.items():
        base = expr.base
        if base is None or (form := form_of(base)) is None:
            others |= expr.free if signs != NONZERO else set()
        elif not isinstance(base, Symbol):
            rows += _rows(base, signs, all(symbol.integer or symbol in known.integers for symbol in form[0]))
    return rows, frozenset(others)


def linear_sign(base: Base, known: Facts) -> tuple[int, bool]:
    """The possible signs, and whether no other fact could narrow them."""
    weights, constant = form_of(base) or ({}, 0)
    stated, nonlinear = known.linear_rows
    for symbol in weights:
        if known.own_signs(symbol) == ANY and symbol not in nonlinear and not any(symbol in r.weights for r in stated):
            return ANY, True
    symbols, rows, waiting = set(weights), [], stated
    while touching := [row for row in waiting if not symbols.isdisjoint(row.weights)]:
        rows += touching
        waiting = [row for row in waiting if symbols.isdisjoint(row.weights)]
        symbols.update(*(row.weights for row in touching))
    for symbol in symbols:
        rows += _rows(symbol, known.own_signs(symbol), symbol.integer or symbol in known.integers)
    rows += [Row({s: side * w for s, w in weights.items()}, side * constant, False, -side) for side in (1, -1)]
    for symbol in sorted(symbols, key=lambda s: (s in weights, s.key)):
        if len(rows := _eliminated(rows, symbol)) > MOST_ROWS:
            return ANY, False
    signs = ANY
    for row in rows:
        if row.target and row.constant <= 0:
            weak = NONNEGATIVE if row.target > 0 else NONPOSITIVE
            signs &= weak & NONZERO if row.strict or row.constant else weak
    return signs, symbols.isdisjoint(nonlinear)


def _eliminated(rows: list[Row], symbol: Symbol) -> list[Row]:
    kept, lows, highs = list[Row](), list[Row](), list[Row]()
    for row in rows:
        weight = row.weights.get(symbol, 0)
        (lows if weight > 0 else highs if weight else kept).append(row)
    for low in lows:
        for high in highs:
            a, b = -high.weights[symbol], low.weights[symbol]
            weights = {
                s: w
                for s in (*low.weights, *high.weights)
                if (w := a * low.weights.get(s, 0) + b * high.weights.get(s, 0))
            }
            target = a * low.target + b * high.target
            if weights or target:
                kept.append(Row(weights, a * low.constant + b * high.constant, low.strict or high.strict, target))
    return kept
