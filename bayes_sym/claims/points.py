"""The points at which a claim is tried: ordinary ones, those on and beside each edge, and small and large values."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.claims.cases import Region
from bayes_sym.results.setting import at

Point = dict[Symbol, Expr]

SIMPLE = tuple(number(Fraction(value)) for value in "1 2 1/2 3 1/3 0 -1 4 1/4 3/4 5 3/2 -2 -1/2 10 100 1000".split())  # noqa: SIM905


class Probe:
    """Seeded points of a region. They leave out its pinned symbols, which `completed` adds."""

    def __init__(self, symbols: Iterable[Symbol], region: Region, seed: int = 0) -> None:
        self.region, self.seed = region, seed
        mentioned = (expr.free for expr in (*region.pinned.values(), *(c.expr for c in region.known.conditions)))
        self.symbols = sorted(set(symbols).union(*mentioned) - region.pinned.keys(), key=lambda symbol: symbol.key)
        self.unsolved: set[Expr] = set()  # the edges that could not be found

    def completed(self, point: Point) -> Point:
        return point | {symbol: substitute(value, point) for symbol, value in self.region.pinned.items()}

    def allows(self, point: Point) -> bool:
        known = self.region.known
        if any(known.is_integer(symbol.expr) and value.integer is None for symbol, value in point.items()):
            return False
        conditions = (*known.conditions, *(Condition(symbol.expr, symbol.signs) for symbol in point))
        return all(facts.decide(at(condition, point)) for condition in conditions)

    def ordinary(self, count: int) -> Iterator[Point]:
        """Up to `count` points. Where the first cannot be found, the region is taken to be out of reach."""
        if next(sampling.points(self.symbols, self.region.known, min(count, 3), self.seed), None) is not None:
            yield from sampling.points(self.symbols, self.region.known, count if self.symbols else 1, self.seed)

    def around(self, edge: Expr, point: Point, gap: Fraction) -> Iterator[Point]:
        """The points on and just beside `edge = 0` that differ from a point in one symbol."""
        solved = False
        try:
            reduced = substitute(edge, self.region.pinned)
        except (PoleError, NotRealError):
            return
        for symbol in (symbol for symbol in self.symbols if symbol in reduced.free):
            try:
                roots = solve(substitute(reduced, {s: v for s, v in point.items() if s is not symbol}), symbol)
            except (UnsolvedError, PoleError, NotRealError):
                continue
            solved, whole = True, self.region.known.is_integer(symbol.expr)
            for root in (root.value for root in roots if all(map(facts.decide, root.conditions))):
                centre, step = (floor(root), 1) if whole else (root, gap)
                yield from filter(self.allows, (point | {symbol: centre + side * step} for side in (0, 1, -1)))
        if reduced.free and not solved:
            self.unsolved.add(edge)

    def edges(self, edges: Sequence[Expr], starts: Sequence[Point], gap: Fraction, rounds: int) -> Iterator[Point]:
        """Points around each edge. After the first round they start from earlier ones too, and so reach corners."""
        rng, found = random.Random(self.seed), list[Point]()
        for turn in range(rounds):
            for edge in edges:
                start = rng.choice(found if turn % 2 and found else starts)
                found += (fresh := list(self.around(edge, start, gap)))
                yield from fresh

    def extremes(self, point: Point, size: int) -> Iterator[Point]:
        """A point with each symbol alone, and then all that can be, multiplied or divided by `size`."""
        for factor in (Fraction(size), Fraction(1, size), Fraction(-size)):
            moves = [{symbol: (value if value.number else number(1)) * factor} for symbol, value in point.items()]
            yield from filter(self.allows, (point | move for move in moves))
            together = point
            for move in moves * 2:
                together = together | move if self.allows(together | move) else together
            yield together

    def simplified(self, point: Point, still_serves: Callable[[Point], bool]) -> Point:
        """A point with the simplest values that serve as well."""
        for symbol in self.symbols * 2:
            simpler = SIMPLE[: SIMPLE.index(point[symbol])] if point[symbol] in SIMPLE else SIMPLE
            trials = (point | {symbol: value} for value in (*simpler, *_roundings(point[symbol])))
            point = next((trial for trial in trials if self.allows(trial) and still_serves(trial)), point)
        return point


def _roundings(value: Expr) -> Iterator[Expr]:
    """Ever longer decimals near a value that is not short itself."""
    if value.number is None or value.number.denominator > 10 or not -1000 <= value.number <= 1000:
        nearby = float(to_sympy(value))
        yield from (number(Fraction(f"{nearby:.{digits}g}")) for digits in range(1, 10) if math.isfinite(nearby))
