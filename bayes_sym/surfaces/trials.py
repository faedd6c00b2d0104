"""Exported code is run at points throughout its range, and refused if doubles do not give the formula's value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import median
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.expr import Expr, PoleError, Symbol
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import BayesSymError, ModelError, NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.precision import time_limit
from bayes_sym.results.result import Result
from bayes_sym.surfaces.scalar_forms import ScalarForm

POINTS = 40
EDGE_POINTS = 4  # on each edge of the range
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


def wrong_edges(result: Result, form: ScalarForm, function: Callable[..., Any]) -> Iterator[sp.Basic]:
    """The edges of the parameters' range on which `evalf`, which derives afresh there, contradicts the code."""
    if any(each != meaning for each, meaning in form.arguments.items()):
        return
    parameters = form.symbols.difference(getattr(result, "variables", ()))
    bounds = (*(c.expr for c in result.given.conditions), *(each.expr for each in parameters if each.signs != ANY))
    inner = list(sampling.points(form.symbols, form.known, EDGE_POINTS, tries=3))
    for edge in dict.fromkeys(bound for bound in bounds if bound.free <= parameters):
        if any(_is_contradicted(result, form, function, point, edge) for point in inner):
            yield sp.Eq(to_sympy(edge), 0, evaluate=False)


def _is_contradicted(
    result: Result, form: ScalarForm, function: Callable[..., Any], point: Mapping[Symbol, Expr], edge: Expr
) -> bool:
    """Whether the code gives a wrong number at the point, once that is moved onto the edge."""
    for moved in sorted(edge.free, key=lambda each: each.key):
        with suppress(BayesSymError, PoleError, NotRealError), time_limit(SECONDS), np.errstate(all="ignore"):
            with facts.under(facts.NO_FACTS):
                if (line := polynomial.linear(edge, moved)) is None:
                    continue
                on_edge = {**point, moved: substitute(-line[0] / line[1], point)}
                values = {each.source: to_sympy(value) for each, value in on_edge.items()}
            if not form.arguments.keys() <= values.keys():
                return False
            got = np.ravel(function(*(float(values[each]) for each in form.arguments)))
            if np.isnan(got).all():
                return False
            truth = np.array(result.evalf(15, {each: values[each] for each in form.arguments}), float).ravel()
            return not np.all(np.isnan(got) | np.isclose(got, truth, RELATIVE, ABSOLUTE))
    return False
