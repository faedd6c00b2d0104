"""Sums and extremes over a whole sample, which a book writes without limits, and sample means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import sympy as sp

from bayes_sym.special import Greatest, Least, OrderStatistic

from .spelling import spell

OVER_AN_INDEX = (sp.Sum, sp.Product, Greatest, Least)
STATISTICS = (*OVER_AN_INDEX, OrderStatistic)


class Ranked(sp.Function):
    """x_(i), given x_i. It exists only while the sum around it is being read."""

    is_commutative = True


def entries_in(node: sp.Expr) -> list[sp.Indexed]:
    """The entries that move with the index of a sum, a product or an extreme."""
    return [entry for entry in node.function.atoms(sp.Indexed) if entry.has(node.limits[0][0])]


def statistics_of(expr: sp.Basic) -> list[sp.Expr]:
    """The sums, products, extremes and order statistics that are taken over the entries of a vector."""
    return [node for node in expr.atoms(*STATISTICS) if entries_in(node)]


def whole_sample_operators(expr: sp.Basic) -> set[sp.Expr]:
    """The operators that run from 1 to a size, over vectors that the formula takes over no other range."""
    nodes = [node for node in expr.atoms(*OVER_AN_INDEX) if len(node.limits) == 1 and entries_in(node)]
    ranges: dict[sp.Basic, set[sp.Basic]] = defaultdict(set)
    for node in nodes:
        for entry in entries_in(node):
            ranges[entry.base].add(node.limits[0][1:])
    singled_out = {(entry.base, index) for entry in expr.atoms(sp.Indexed) for index in entry.indices}

    def is_whole(node: sp.Expr) -> bool:
        _, lo, hi = node.limits[0]
        alone = all(len(ranges[entry.base]) == 1 and (entry.base, hi) not in singled_out for entry in entries_in(node))
        return bool(lo == 1 and hi.is_Symbol and alone)

    return set(filter(is_whole, nodes))


def mean_names(operators: Iterable[sp.Expr], taken: set[str]) -> dict[sp.Expr, sp.Symbol]:
    """x̄ for each Σx_i, unless that name is in use or x cannot take a bar."""
    found = {}
    for node in operators:
        if type(node) is sp.Sum and node.function.is_Indexed and node.function.indices == (node.limits[0][0],):
            name = str(node.function.base) + "bar"
            if (parts := spell(name)) and parts.accent == "bar" and parts not in map(spell, taken):
                found[node] = sp.Symbol(name)
    return found


def with_means(factors: list[sp.Expr], means: dict[sp.Expr, sp.Symbol]) -> list[sp.Expr]:
    """The factors of a product, with x̄ where Σx_i is divided by n."""
    for total, mean in means.items():
        powers = {factor.as_base_exp()[0]: factor for factor in factors}
        if (size := total.limits[0][2]) in powers and total in powers:
            p, q = powers[total].as_base_exp()[1], powers[size].as_base_exp()[1]
            if p.is_Integer and q.is_Rational and p * q < 0:
                factors = list(factors)
                factors.remove(powers[total])
                factors.remove(powers[size])
                factors += [factor for factor in (mean**p, size ** (p + q)) if factor != 1]
    return factors
