"""What `data=` takes: a number, a column, rows, a dict of columns or a DataFrame."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from bayes_sym.algebra.expr import Symbol
from bayes_sym.data.columns import OBSERVATION, is_sequence, items_of, read_column, require_aligned
from bayes_sym.data.table import Table
from bayes_sym.errors import ModelError


def read_table(data: Any, variables: Sequence[Symbol]) -> Table:
    """The observations of some or all of the variables. For several variables, a flat list is one observation."""
    if isinstance(data, Set | Iterator):
        raise ModelError(f"the data are a {type(data).__name__}: pass a list, an array or a Series")
    if isinstance(data, Mapping):
        require_aligned(data)
        return _by_name(list(data.items()), variables)
    if hasattr(data, "columns"):
        if list(data.columns) == list(range(len(data.columns))) or len(data.columns) == len(variables) == 1:
            return _by_position([data[name] for name in data.columns], variables)
        return _by_name([(name, data[name]) for name in data.columns], variables)
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return _by_name([(name, data[name]) for name in names], variables)
    if len(variables) == 1 and not (is_sequence(data) and len(data) and is_sequence(next(iter(data)))):
        return _by_position([data], variables)
    if hasattr(data, "dtype") and data.ndim == 2:
        data = data.A if hasattr(data, "A") else data
        return _by_position([data[:, k] for k in range(data.shape[1])], variables)
    rows = items_of(data) if is_sequence(data) else [data]
    if hasattr(data, "keys") and sorted(map(str, data.keys())) == sorted(str(v.source) for v in variables):
        return _by_name(list(data.items()), variables)  # one row of a DataFrame
    if rows and not any(map(is_sequence, rows)):
        rows = [rows]
    for position, row in enumerate(rows):
        if type(row) not in (list, tuple):
            rows[position] = row = items_of(row) if is_sequence(row) else [row]
        if len(row) != len(variables):
            raise _misfit(len(row), variables, f" at position {position}" if len(rows) > 1 else "")
    return _by_position([[row[k] for row in rows] for k in range(len(variables))], variables)


def _misfit(count: int, variables: Sequence[Symbol], place: str) -> ModelError:
    names = ", ".join(str(variable.source) for variable in variables)
    return ModelError(f"{OBSERVATION}{place} has {count} values, for {len(variables)} variables: {names}")


def _by_position(columns: list[Any], variables: Sequence[Symbol]) -> Table:
    if len(columns) != len(variables):
        raise _misfit(len(columns), variables, " at position 0")
    return _table(dict(zip(variables, columns, strict=True)))


def _by_name(columns: list[tuple[Any, Any]], variables: Sequence[Symbol]) -> Table:
    named = {str(variable.source): variable for variable in variables}
    found = {}
    for key, column in columns:
        variable = named.get(str(key))
        if variable is None:
            raise ModelError(
                f"the data name {key}, which is not a variable of the model: its variables are {', '.join(named)}. "
                "Give a constant its value with .subs, and write a model with covariates as a bs.plate"
            )
        if not isinstance(key, str) and key != variable.source:
            raise ModelError(
                f"two different symbols are both named {key}: create the symbol once, and use it everywhere"
            )
        if variable in found:
            raise ModelError(f"the data name {key} twice")
        found[variable] = column
    table = _table(found)
    if len(table) > 1 and len(found) < len(variables):
        raise ModelError("a sample needs a column for each of the model's variables")
    return table


def _table(columns: dict[Symbol, Any]) -> Table:
    several = len(columns) > 1
    return Table(
        {
            v: read_column(column, f"{OBSERVATION} of {v.source}" if several else OBSERVATION)
            for v, column in columns.items()
        }
    )
