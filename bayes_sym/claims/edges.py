"""Where a formula changes from one regime to the next: each edge is an expression that is 0 there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import Expr, PoleError
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import EVERY
from bayes_sym.algebra.piecewise import floors, kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.results.setting import Values

LEVELS = (1, 2, 0, -1)  # at which the jumps of a floor are tried


def kink_edges(values: Iterable[Expr]) -> list[Expr]:
    return list(dict.fromkeys(test.expr for value in values for kink in kinks(value) for test in tests(kink)))


def stepped(values: Iterable[Expr]) -> list[Expr]:
    """What makes a formula jump whenever it is a whole number."""
    return list(dict.fromkeys(step.args[0] for value in values for step in floors(value) if step.free))


def jump_edges(values: Iterable[Expr], points: Sequence[Values]) -> Iterator[Expr]:
    """The first few jumps, and those on either side of some points."""
    for step in stepped(values):
        levels = list(LEVELS)
        for point in points:
            with suppress(PoleError, NotRealError):
                if (below := floor(substitute(step, point)).integer) is not None:
                    levels += below, below + 1
        yield from (step - level for level in dict.fromkeys(levels))


def with_insides(value: Expr) -> Iterator[Expr]:
    """A formula, and the terms and limits of its sums, integrals and statistics. An index is taken at either end."""
    yield value
    yield from (inner for call in polynomial.binders_in(value) for part in call.args for inner in with_insides(part))
    for whole in statistics_in(value.free):
        for end in whole.span:
            yield from with_insides(end)
            with suppress(PoleError, NotRealError):
                yield from with_insides(substitute(whole.body, {EVERY: end}))
