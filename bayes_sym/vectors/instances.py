"""Seeded values for all the symbols of some results, with small matrices that meet the facts."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy as sp

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.expr import Expr, Symbol, dummy, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.results.setting import Values, at
from bayes_sym.vectors import explicit, rewriting
from bayes_sym.vectors.invariants import holding, names_in
from bayes_sym.vectors.letters import Marker, markers_in
from bayes_sym.vectors.matrix import Mat, identity

TRIES_PER_INSTANCE = 25
LARGEST = 40  # rows of a matrix of a fixed size that is drawn

Point = dict[Symbol, Expr]


def instances(
    formulas: Sequence[Expr],
    symbols: Iterable[Symbol],
    known: Facts,
    sizes: Sequence[int],
    seed: int = 0,
    kept: Values | None = None,
) -> Iterator[Point]:
    """Points at which the facts hold, until they are hard to find. `kept` fixes some of the symbols."""
    rng, symbols = random.Random(seed), sorted(symbols, key=lambda symbol: symbol.key)
    shapes = {m: tuple(map(from_sympy, m.source.shape)) for m in markers_in(symbols)}
    shapes |= {n.marker: (n.rows, n.cols) for each in formulas for n in names_in(each) if n.marker in shapes}
    dimensions = sorted({s for shape in shapes.values() for size in shape for s in size.free}, key=lambda s: s.key)
    failures = 0
    while failures < TRIES_PER_INSTANCE:
        point = {symbol: number(rng.choice(sizes)) for symbol in dimensions} | dict(kept or {})
        with facts.under(facts.NO_FACTS):
            found = _completed(point, shapes, symbols, known, rng)
        failures = failures + 1 if found is None else 0
        if found is not None:
            yield found


def _completed(
    point: Point, shapes: dict[Marker, tuple[Expr, ...]], symbols: Sequence[Symbol], known: Facts, rng: random.Random
) -> Point | None:
    with facts.under(known):
        stated = rewriting.stated()
    sizes = {symbol: value for symbol, value in point.items() if not isinstance(symbol, Marker)}
    for symbol, shape in shapes.items():
        rows, cols = (substitute(size, sizes).integer or 0 for size in shape)
        if not (0 < rows <= LARGEST and 0 < cols <= LARGEST):
            return None
        if symbol not in point:
            drawn = explicit.of_entries([[_drawn(rng) for _ in range(cols)] for _ in range(rows)])
            point[symbol] = holding(drawn @ drawn.T + identity(drawn.rows) / 2 if symbol in stated.definite else drawn)
    for equation in stated.zeros:
        point |= _solved(equation, point, rng)
    conditions = [at(condition, point) for condition in known.conditions]
    if any(facts.decide(condition) is False for condition in conditions):
        return None
    rest = known.without(*point).given(*(condition for condition in conditions if condition.expr.free))
    scalars = next(sampling.points((s for s in symbols if s not in point), rest, 1, rng.getrandbits(30)), None)
    return None if scalars is None else point | scalars


def _drawn(rng: random.Random) -> Expr:
    return number(Fraction(rng.randint(-9, 9), rng.choice((2, 3, 4))))


def _solved(equation: Mat, point: Point, rng: random.Random) -> Point:
    """New values for the first matrix in which an equation is linear, that meet it."""
    for symbol in markers_in(equation.free):
        rows, cols = explicit.shape_of(point[symbol].base.head.matrix)  # type: ignore[union-attr]
        unknowns = [[dummy("x", real=True).expr for _ in range(cols)] for _ in range(rows)]
        gap = equation.substituted(point | {symbol: holding(explicit.of_entries(unknowns))})
        sides, names = (
            [to_sympy(entry) for row in table for entry in row] for table in (explicit.entries(gap), unknowns)
        )
        if all(side.free_symbols <= set(names) and sp.Poly(side, *names).is_linear for side in sides):
            for solution in sp.linsolve(sides, names):
                free = {name: to_sympy(_drawn(rng)) for name in names}
                values = [from_sympy(value.xreplace(free)) for value in solution]
                return {
                    symbol: holding(explicit.of_entries([values[i : i + cols] for i in range(0, len(values), cols)]))
                }
    return {}
