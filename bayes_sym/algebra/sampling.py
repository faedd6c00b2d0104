"""Seeded rational points at which some facts hold."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from fractions import Fraction

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, number
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.substitution import substitute

TRIES_PER_POINT = 30
TRIES_PER_SYMBOL = 25
_SCALES = (1, 1, 3, Fraction(1, 3), 10, Fraction(1, 20), 40)


def points(
    symbols: Iterable[Symbol], known: Facts, count: int, seed: int = 0, tries: int = TRIES_PER_POINT
) -> Iterator[dict[Symbol, Expr]]:
    """Up to `count` points, the first of moderate size and the later ones both smaller and larger."""
    rng = random.Random(seed)
    wanted = set(symbols).union(*(condition.expr.free for condition in known.conditions))
    if any(symbol.source.is_Matrix for symbol in wanted):
        return  # vectors.instances draws matrices
    implied = [Condition(symbol.expr, known.own_signs(symbol)) for symbol in wanted if isinstance(symbol, Compound)]
    for index in range(count):
        for _ in range(tries):
            order = sorted(wanted, key=lambda symbol: symbol.key)
            rng.shuffle(order)
            with facts.under(facts.NO_FACTS.with_integers(known.integers)):
                point = _point(order, [*known.conditions, *implied], rng, _SCALES[: index + 1])
            if point is not None:
                yield point
                break


def _point(
    order: list[Symbol], conditions: list[Condition], rng: random.Random, scales: tuple[int | Fraction, ...]
) -> dict[Symbol, Expr] | None:
    point = {}
    conditions += [Condition(symbol.expr, symbol.signs) for symbol in order]
    for symbol in order:
        lines = (polynomial.linear(c.expr, symbol) for c in conditions if c.expr.free == {symbol})
        edges = [edge for line in lines if line and (edge := (-line[0] / line[1]).number) is not None]
        for _ in range(TRIES_PER_SYMBOL):
            value = _candidate(edges, rng.choice(scales), facts.is_integer(symbol.expr), rng)
            try:
                after = [Condition(substitute(c.expr, {symbol: value}), c.signs) for c in conditions]
            except (PoleError, NotRealError):
                continue
            if not any(facts.decide(c) is False for c, old in zip(after, conditions, strict=True) if c != old):
                point[symbol], conditions = value, after
                break
        else:
            return None
    return point if all(map(facts.decide, conditions)) else None


def _candidate(edges: list[int | Fraction], scale: int | Fraction, whole: bool, rng: random.Random) -> Expr:
    step = Fraction(rng.randint(1, 40), rng.choice((7, 11, 13)))
    if len(set(edges)) > 1 and rng.random() < 0.5:
        first, second = rng.sample(sorted(set(edges)), 2)
        value = first + (second - first) * Fraction(rng.randint(1, 16), 17)
    else:
        value = rng.choice(edges or [0]) + rng.choice((-1, 1)) * step * scale * (rng.random() > 0.1) * (
            2 if whole else 1
        )
    return number(round(value) if whole else value)
