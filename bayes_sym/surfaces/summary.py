"""A law as a table of its variables: the coefficient table of a regression."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import sympy as sp

from bayes_sym.algebra.indexed import Generic, span_of
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.limits import checked_digits
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.surfaces.tables import DOUBLE_DIGITS, Table, cell_of
from bayes_sym.vectors.moments import vector_of

MOST_ROWS = 1000
SPARE_DIGITS = 2  # beyond those shown, where each digit costs quadrature
SPREAD_DIGITS = 2


def summary(law: Law, quantiles: Any, names: Any, subs: Any, digits: int) -> Table:
    """The mean, the standard deviation and some quantiles of each marginal law. `names` label the rows."""
    checked_digits(digits)
    there = law if subs is None else law.subs(subs)
    if not isinstance(there, Law):
        raise ModelError("subs gives values to a law's parameters, and not to its own variables")
    levels = [inputs.scalar_of(level, "the probability of a quantile") for level in inputs.listed_facts(quantiles)]
    if not all(level.is_number and level.is_positive and level < 1 for level in levels):
        raise ModelError(f"the quantiles are numbers strictly between 0 and 1, not {quantiles!r}")
    if there.properness is False:
        raise UndefinedError("the law is improper, so it has no means or quantiles")
    entries = list(_entries(there))
    if names is not None:
        names = [str(name) for name in names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        if len(names) != len(entries):
            raise ModelError(f"names needs one name for each row: {', '.join(map(str, entries))}")
    rows, finer = [], {}
    for index, entry in enumerate(entries):
        margin = there if [v.source for v in there.variables] == [entry] else there.marginal(entry)
        questions = [partial(margin.mean), partial(_deviation, margin), *(partial(margin.quantile, q) for q in levels)]
        label = str(names[index]) if names else margin.variables[0].source
        least = 0 if any(map(is_open, margin.outcome.values)) else DOUBLE_DIGITS
        cells = [_cell(question, max(digits + SPARE_DIGITS, least)) for question in questions]
        for column, cell in enumerate(cells):
            if (needed := _digits_to_see(cell, cells[1])) > max(digits, SPREAD_DIGITS):
                cells[column] = cell if needed < least else _cell(questions[column], needed + SPARE_DIGITS)
                finer[index, column + 1] = needed
        rows.append((label, *cells))
    heads = ("mean", "sd", *(f"{100 * float(level):g}%" for level in levels))
    return Table(("",), heads, tuple(rows), digits, finer)


def _digits_to_see(value: Any, deviation: Any) -> int:
    """The digits of a value that reach the leading ones of the standard deviation."""
    if not all(isinstance(each, sp.Float) and each for each in (value, deviation)):
        return 0
    return SPREAD_DIGITS + math.floor(sp.log(abs(value), 10.0)) - math.floor(sp.log(deviation, 10.0))


def _entries(law: Law) -> Iterator[sp.Expr]:
    """The scalar variables, and the entries of the vectors."""
    for variable, coordinate in zip(law.variables, law.coordinates, strict=True):
        if isinstance(variable, Generic):
            lo, hi = map(to_sympy, span_of(variable, law.parts[0].constraints))
            entry = to_sympy(coordinate)
            [index] = sp.Tuple(*entry.indices).free_symbols
            yield from (entry.xreplace({index: sp.Integer(k)}) for k in _range(entry.base, lo, hi))
        elif variable.source.is_Matrix:
            size = to_sympy(vector_of(law, variable).size)
            yield from (variable.source[k, 0] for k in _range(variable.source, sp.S.Zero, size - 1))
        else:
            yield variable.source


def _range(vector: Any, lo: sp.Expr, hi: sp.Expr) -> range:
    if not (lo.is_Integer and hi.is_Integer and hi - lo < MOST_ROWS):
        raise ModelError(
            f"a summary needs a number up to {MOST_ROWS} for the size of {vector}, which is {hi - lo + 1}: "
            "give data or subs, or take the .marginal of one entry"
        )
    return range(int(lo), int(hi) + 1)


def _deviation(law: Law) -> Result:
    return law.variance() ** sp.S.Half


def _cell(question: Callable[[], Result], digits: int) -> Any:
    try:
        return cell_of(question(), {}, digits)
    except UndefinedError:
        return sp.nan
