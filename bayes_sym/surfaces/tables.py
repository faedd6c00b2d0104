"""Results on a grid of values, as text, Markdown, LaTeX, HTML or a DataFrame."""

from __future__ import annotations

import html
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from bayes_sym.algebra.tidy import textbook
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.limits import checked_digits
from bayes_sym.notation import escape_latex, latex, text
from bayes_sym.notation.escaping import escape_markdown
from bayes_sym.notation.mathml import mathml
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, facts_at
from bayes_sym.sealing import cases
from bayes_sym.surfaces.columns import by_statistics, columns, settled, symbol_in, symbols_of, unset, with_data

DOUBLE_DIGITS = 17
_GRID_DIGITS = 8
MOST_ROWS = 100_000


def table(results: Any, grid: Mapping[Any, Any], subs: Mapping[Any, Any] | None = None, digits: int = 4) -> Table:
    """A column for each of the named results, and a row for each combination of the grid's values.

    A cell is a number shown to `digits`, or a formula if symbols are left in it.
    """
    if not isinstance(grid, Mapping) or not grid:
        raise ModelError(f"the grid is a dict from symbols to their values, as in {{p: [0.1, 0.5]}}, not {grid!r}")
    checked_digits(digits)
    named, axes = by_statistics(columns(results), grid)
    named, subs = with_data(named, subs)
    symbols = symbols_of(named.values())
    keys, fixed = [symbol_in(key, symbols) for key in axes], inputs.substitutions(subs, symbols)
    if twice := [key for key in keys if key in fixed]:
        raise ModelError(f"{twice[0].source} is both in the grid and in subs")
    rows, lists = [], [_listed(key, values) for key, values in grid.items()]
    if math.prod(map(len, lists)) > MOST_ROWS:
        raise ModelError(f"a table has at most {MOST_ROWS:,} rows: for a larger grid, use .lambdify")
    refusals: dict[str, list[ModelError]] = {name: [] for name in named}
    for point in itertools.product(*lists):
        values = inputs.substitutions({key.source: value for key, value in zip(keys, point, strict=True)}, symbols)
        cells, setting = [], settled(fixed | values)
        for name, result in named.items():
            try:
                cells.append(cell_of(result, setting, max(digits, DOUBLE_DIGITS)))
            except ModelError as error:
                if not _is_out_of_range(result, setting):
                    raise
                cells.append(sp.nan)
                refusals[name].append(error)
        shown = (sp.Float(v) if isinstance(v, float) else textbook(values[k]) for k, v in zip(keys, point, strict=True))
        rows.append((*shown, *cells))
    for errors in refusals.values():
        if len(errors) == len(rows):  # then the values are a mistake, and no corner of a grid
            raise errors[0]
    return Table(tuple(key.source for key in keys), tuple(named), tuple(rows), digits)


def _listed(key: Any, values: Any) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    if not is_list or not (found := list(itertools.islice(values, MOST_ROWS + 1))):
        raise ModelError(f"the grid needs a list of values for {key}, not {values!r}")
    return found


def _is_out_of_range(result: Result, values: Values) -> bool:
    try:
        facts_at(result.given, {s: value for s, value in values.items() if s in result.symbols}, frozenset())
    except ModelError:
        return True
    return False


def cell_of(result: Result, values: Values, digits: int) -> Any:
    """The number at these values; or the formula, or `nan` if it does not exist."""
    own = {symbol: value for symbol, value in values.items() if symbol in result.symbols}
    try:
        if any(value.free for value in own.values()) or not own.keys() >= set(unset(result)):
            there = result.with_values(own)
            if there.expr.free_symbols or there.conditions is not sp.true:
                proviso = there.conditions
                return there.expr if proviso is sp.true else cases((there.expr, proviso))
            return there.evalf(digits)
        return result.evalf(digits, {symbol.source: textbook(value) for symbol, value in own.items()})
    except UndefinedError:
        return sp.nan


@dataclass(frozen=True, repr=False)
class Table:
    """Each of the `rows` holds the values of the `symbols`, and then a cell for each of the `names`.

    A cell is `nan` where its quantity does not exist.
    """

    symbols: tuple[sp.Symbol | str, ...]
    names: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    digits: int = 4
    finer: Mapping[tuple[int, int], int] = field(default_factory=dict)  # the digits of some cells, by row and column

    def _cells(self, words: Callable[[str], str], maths: Callable[[Any], str]) -> list[list[str]]:
        def cell(value: Any, digits: int) -> str:
            if not isinstance(value, sp.Float):
                return words(value) if isinstance(value, str) else maths(value)
            rounded = sp.Float(value, digits)
            padded = sp.sstr(rounded, full_prec=True)
            if re.fullmatch(r"-?\d+\.\d*0", padded) and not math.isclose(float(padded), value, rel_tol=1e-14):
                return maths(rounded).replace(text(rounded), padded)  # the final zeros of a rounded number count
            return maths(rounded)

        digits = [max(self.digits, _GRID_DIGITS)] * len(self.symbols) + [self.digits] * len(self.names)
        body = [
            [cell(value, self.finer.get((r, c), digits[c])) for c, value in enumerate(row)]
            for r, row in enumerate(self.rows)
        ]
        return [[cell(head, self.digits) for head in (*self.symbols, *self.names)], *body]

    def text(self) -> str:
        cells = self._cells(lambda name: " ".join(name.split()), text)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)

    def markdown(self) -> str:
        def maths(value: Any) -> str:
            return text(value) if isinstance(value, sp.Number) else "$" + latex(value).replace("|", r"\vert ") + "$"

        cells = self._cells(escape_markdown, maths)
        cells.insert(1, ["---:"] * len(cells[0]))
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)

    def latex(self) -> str:
        """A `tabular`, which needs the booktabs package."""
        head, *body = (" & ".join(row) + r" \\" for row in self._cells(escape_latex, lambda value: f"${latex(value)}$"))
        opening = rf"\begin{{tabular}}{{{'r' * len(self.rows[0])}}}"
        return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])

    def dataframe(self) -> Any:
        """A pandas DataFrame of floats at full precision, indexed by the grid. A formula stays a SymPy expression."""
        try:
            import pandas as pd
        except ImportError:
            raise BayesSymError("a DataFrame needs pandas: pip install pandas") from None

        def plain(value: Any) -> Any:
            if isinstance(value, str) or not value.is_number:
                return value
            return int(value) if value.is_Integer else float(value)

        start, names = len(self.symbols), [str(symbol) or None for symbol in self.symbols]
        rows = [list(map(plain, row)) for row in self.rows]
        rows = [[str(key) if isinstance(key, sp.Symbol) else key for key in row[:start]] + row[start:] for row in rows]
        index = pd.MultiIndex.from_tuples([tuple(row[:start]) for row in rows], names=names)
        return pd.DataFrame(
            [row[start:] for row in rows], index if start > 1 else index.get_level_values(0), self.names
        )

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        cells = self._cells(html.escape, lambda v: text(v) if isinstance(v, sp.Number) else mathml(latex(v)))
        rows = (
            "".join(f"<{t}>{cell}</{t}>" for cell in row)
            for t, row in zip(["th"] + ["td"] * len(self.rows), cells, strict=True)
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
