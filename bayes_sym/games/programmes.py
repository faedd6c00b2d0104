"""The linear programme of a finite game, in doubles or in rationals.

The player's options come in groups, one for each observation. The player shares a unit within each group, to make the
greatest of the states' total losses least. The dual solution is nature's least favorable prior.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

from flint import fmpq, fmpz, fmpz_mat

from bayes_sym.errors import NumericalError

MOST_EXACT = 30_000  # entries of the simplex tableau


class Saddle(NamedTuple):
    value: Any
    shares: Any  # of each option
    weights: Any  # of each state


def saddle(losses: Any, groups: Any) -> Saddle:
    """In doubles. `losses` has a row for each state and a column for each option; `groups` numbers them from 0."""
    import numpy as np
    from scipy import sparse
    from scipy.optimize import linprog

    (states, options), count = losses.shape, groups.max() + 1
    cheapest = np.full(count, np.inf)
    np.minimum.at(cheapest, groups, np.abs(losses).mean(axis=0))
    scale = 1e3 / (cheapest.sum() or np.abs(losses).max() or 1.0)  # HiGHS takes entries below 1e-9 for zero
    for method, tolerance in (("highs-ds", 1e-9), ("highs-ipm", 1e-7)):
        found = linprog(
            np.r_[np.zeros(options), 1],
            A_ub=np.c_[losses * scale, -np.ones(states)],
            b_ub=np.zeros(states),
            A_eq=sparse.csr_array((np.ones(options), (groups, np.arange(options))), (count, options + 1)),
            b_eq=np.ones(count),
            bounds=[(0, None)] * options + [(None, None)],
            method=method,
            options={"primal_feasibility_tolerance": tolerance, "dual_feasibility_tolerance": tolerance},
        )
        if found.success:
            shares, weights = np.maximum(found.x[:-1], 0), np.maximum(-found.ineqlin.marginals, 0)
            return Saddle(found.fun / scale, shares / np.bincount(groups, shares)[groups], weights / weights.sum())
    raise NumericalError(f"the linear programme could not be solved: {found.message}")


def fits_exactly(states: int, options: int, groups: int) -> bool:
    return (states + groups + 1) * (options + states + 2) <= MOST_EXACT


class _Tableau:
    """Integer entries over one positive `denominator`, so that a pivot needs no greatest common divisors."""

    def __init__(self, rows: list[list[int]], basis: list[int]) -> None:
        self.entries, self.denominator, self.basis = fmpz_mat(rows), fmpz(1), basis

    def pivot(self, row: int, column: int) -> None:
        old, below = self.entries, self.denominator
        across = fmpz_mat([[old[row, k] for k in range(old.ncols())]])
        down = fmpz_mat([[old[i, column] - below * int(i == row)] for i in range(old.nrows())])
        pivot = old[row, column]
        self.entries = (old * pivot - down * across) / (below if pivot > 0 else -below)
        self.denominator, self.basis[row] = abs(pivot), column

    def __getitem__(self, place: tuple[int, int]) -> Fraction:
        return Fraction(int(self.entries[place]), int(self.denominator))


def exact_saddle(losses: Sequence[Sequence[int | Fraction]], groups: Sequence[int]) -> Saddle:
    """In rationals, by the simplex method. The columns are the options, the slacks, the value, and the right side."""
    states, options, count = len(losses), len(groups), max(groups) + 1
    value, right, cost = options + states, options + states + 1, states + count
    scale = lcm(*(entry.denominator for row in losses for entry in row))
    rows = [
        [*(int(e * scale) for e in row), *(int(i == k) for k in range(states)), -1, 0] for i, row in enumerate(losses)
    ]
    rows += [[*(int(group == j) for group in groups), *[0] * (states + 1), 1] for j in range(count)]
    table = _Tableau([*rows, [*[0] * value, 1, 0]], [*range(options, value), *[0] * count])
    for j in range(count):
        table.pivot(states + j, groups.index(j))
    table.pivot(worst := min(range(states), key=lambda i: table.entries[i, right]), value)
    is_stuck = False  # Bland's rule, which cannot cycle, follows each step that gains nothing
    while entering := [k for k in range(value) if table.entries[cost, k] < 0]:
        entries = table.entries
        column = (
            entering[0]
            if is_stuck
            else min((entries[cost, k] * (scale if k >= options else 1), k) for k in entering)[1]
        )
        blocking = (i for i in range(cost) if i != worst and entries[i, column] > 0)
        ratio, _, row = min((fmpq(entries[i, right], entries[i, column]), table.basis[i], i) for i in blocking)
        is_stuck = ratio == 0
        table.pivot(row, column)
    solution = {column: table[row, right] for row, column in enumerate(table.basis)}
    shares = [solution.get(k, Fraction(0)) for k in range(options)]
    return Saddle(solution[value] / scale, shares, [table[cost, k] for k in range(options, value)])
