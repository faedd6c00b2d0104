"""The linear programme of a finite game, in doubles or in rationals.

The player's options come in groups, one for each observation. The player shares a unit within each group, to make the
greatest of the states' total losses least. The dual solution is nature's least favorable prior.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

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


def exact_saddle(losses: Sequence[Sequence[int | Fraction]], groups: Sequence[int]) -> Saddle:
    """In rationals, by the simplex method. The columns are the options, the slacks, the value, and the right side."""
    states, options, count = len(losses), len(groups), max(groups) + 1
    value, height = options + states, states + count
    exact = ([fmpq(*entry.as_integer_ratio()) for entry in row] for row in losses)
    rows = [[*row, *(int(i == k) for k in range(states)), -1, 0] for i, row in enumerate(exact)]
    rows += [[*(int(group == j) for group in groups), *[0] * (states + 1), 1] for j in range(count)]
    table, basis = fmpq_mat([*rows, [*[0] * value, 1, 0]]), [*range(options, value), *[0] * count]

    def pivot(row: int, column: int) -> None:
        nonlocal table
        scaled = fmpq_mat([[table[row, k] for k in range(value + 2)]]) / table[row, column]
        table -= fmpq_mat([[table[i, column] - int(i == row)] for i in range(height + 1)]) * scaled
        basis[row] = column

    for j in range(count):
        pivot(states + j, groups.index(j))
    pivot(worst := min(range(states), key=lambda i: table[i, value + 1]), value)
    is_stuck = False  # Bland's rule, which cannot cycle, follows each step that gains nothing
    while entering := [k for k in range(value) if table[height, k] < 0]:
        column = entering[0] if is_stuck else min(entering, key=lambda k: table[height, k])
        blocking = (i for i in range(height) if i != worst and table[i, column] > 0)
        row = min(blocking, key=lambda i: (table[i, value + 1] / table[i, column], basis[i]))
        is_stuck = table[row, value + 1] == 0
        pivot(row, column)

    def entry(row: int, column: int) -> Fraction:
        return Fraction(int(table[row, column].p), int(table[row, column].q))

    solution = {column: entry(row, value + 1) for row, column in enumerate(basis)}
    shares = [solution.get(k, Fraction(0)) for k in range(options)]
    return Saddle(solution[value], shares, [entry(height, k) for k in range(options, value)])
