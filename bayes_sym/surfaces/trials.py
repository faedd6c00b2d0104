"""Exported code is run at points throughout its range, and refused if doubles do not give the formula's value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from statistics import median
from typing import Any

import numpy as np

from bayes_sym.algebra import sampling
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.precision import time_limit
from bayes_sym.surfaces.scalar_forms import ScalarForm

POINTS = 40
SECONDS = 0.5  # for the true value at one of them
RELATIVE = 1e-6
ABSOLUTE = 1e-10  # as a share of 1 or the median size, since near a zero no sum keeps its digits


def _truths(form: ScalarForm) -> Iterator[tuple[list[float], list[float]]]:
    """The arguments and the true entries, at points within the support and the conditions."""
    for point in sampling.points(form.symbols, form.known, POINTS, tries=3):
        values = {symbol.source: to_sympy(value) for symbol, value in point.items()}
        truths = []
        with suppress(NumericalError), time_limit(SECONDS):
            if form.arguments.keys() <= values.keys() and evaluate(form.inside, 2, values):
                truths = [float(evaluate(entry, 15, values)) for entry in form.exact]
        if truths and all(map(math.isfinite, truths)):
            yield [float(values[each]) for each in form.arguments], truths


def require_accuracy(form: ScalarForm, function: Callable[..., Any], names: Sequence[str]) -> None:
    """An overflow shows as nan or inf, so it counts only if it is common. One wrong number is enough."""
    trials = list(_truths(form))
    with np.errstate(all="ignore"):
        found = [np.ravel(function(*arguments)) for arguments, _ in trials]
    for index in range(len(form.exact) if trials else 0):
        rows = [(at, float(got[index]), truths[index]) for (at, truths), got in zip(trials, found, strict=True)]
        slack = ABSOLUTE * min(1, median(abs(truth) for *_, truth in rows)) + np.finfo(float).tiny / RELATIVE
        lost = [row for row in rows if not math.isfinite(row[1])]
        wrong = [row for row in rows if math.inf > abs(row[1] - row[2]) > RELATIVE * abs(row[2]) + slack]
        for at, got, truth in wrong or lost * (2 * len(lost) > len(rows)):
            where = ", ".join(f"{name} = {value:.6g}" for name, value in zip(names, at, strict=True))
            raise ModelError(
                f"the formula cancels or overflows in double arithmetic: {f'at {where} ' * bool(where)}"
                f"its code would give {got:.8g} in place of {truth:.8g}. Use .lambdify"
            )
