"""The term of an order statistic, and the order statistic of values that are written out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Call, Expr, call_base, number
from bayes_sym.algebra.piecewise import maximum, minimum, when
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.errors import ModelError

MOST_SUBSETS = 500  # of values whose order is not known
MOST_RANKS = 50  # that a symbolic rank chooses among


@dataclass(frozen=True)
class AtRank:
    """The head of (term, rank). As the body of a statistic it is substituted into as a whole, rank and all."""

    def build(self, term: Expr, rank: Expr) -> Expr:
        return call_base(self, (term, rank)).expr

    def sign(self, call: Call) -> int:
        return facts.sign(call.args[0])

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return sp.Function("rank")(*map(writer, call.args))


def term_and_rank(body: Expr) -> tuple[Expr, Expr]:
    if not isinstance(call := body.base, Call) or not isinstance(call.head, AtRank):
        raise ModelError("a function of an order statistic cannot also name single observations, or sum over them")
    return call.args[0], call.args[1]


def require_rank(rank: Expr, size: Expr) -> None:
    is_fraction = rank.number is not None and rank.integer is None
    if is_fraction or facts.is_negative(rank - 1) or facts.is_negative(size - rank):
        raise ModelError(f"a rank is a whole number from 1 to {to_sympy(size)}, not {to_sympy(rank)}")


def ranked(values: Sequence[Expr], rank: Expr) -> Expr:
    """The value of this rank, the least being the first."""
    if (place := rank.integer) is None:
        if len(values) > MOST_RANKS:
            raise ModelError(f"an order statistic of so many values needs a number for its rank, {to_sympy(rank)}")
        found = maximum(*values)
        for k in range(len(values) - 1, 0, -1):
            found = when(facts.zero(rank - k), ranked(values, number(k)), found)
        return found
    require_rank(rank, number(len(values)))
    if all(value.number is not None for value in values):
        return sorted(values, key=lambda value: value.coefficient)[place - 1]
    if not any(value.free for value in values):
        return sorted(values, key=lambda value: to_sympy(value).evalf(50))[place - 1]
    if comb(len(values), place) > MOST_SUBSETS:
        raise ModelError("an order statistic of so many values needs numbers for them")
    return minimum(*(maximum(*subset) for subset in combinations(values, place)))
