"""The likelihood of a model: at its own symbols, or at data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol, product
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.results import inputs
from bayes_sym.results.setting import Values, at, closure, described


@dataclass(frozen=True)
class Likelihood:
    """`value` where the `constraints` hold, and 0 elsewhere. `observed` are the symbols that stand for data."""

    value: Expr
    constraints: tuple[Condition, ...]
    known: Facts
    observed: frozenset[Symbol]


def likelihood(model: Law, data: Any, known: Facts) -> Likelihood:
    constraints, known = common_constraints(model.parts), model.own_axes(known)
    with facts.under(known.given(*constraints)):
        value = density_of(model.parts) * model.scale
    if data is None:
        return Likelihood(value, constraints, known, frozenset(model.variables))
    with facts.under(known):
        rows = observations(model, data)
    counts = Counter(tuple(row.items()) for row in rows)
    factors, region = [], dict[Condition, None]()
    for key, count in counts.items():
        row = dict(key)
        position = f" (at position {rows.index(row)})" if len(rows) > 1 else ""
        with facts.under(known):
            here = _constraints_at(constraints, row, known, position)
            facts.learn(*here)
            factors.append(_value_at(value, row, position) ** count)
        region |= dict.fromkeys(here)
    given = {symbol for row in rows for symbol in row}
    symbolic = frozenset[Symbol]().union(*(value.free for row in rows for value in row.values()))
    whole = (value.base for row in rows for s, value in row.items() if known.is_integer(s.expr))
    known = known.without(*(given - symbolic)).with_integers(base for base in whole if isinstance(base, Symbol))
    return Likelihood(product(factors), tuple(region), known, frozenset(model.variables) - given | symbolic)


def _constraints_at(constraints: Sequence[Condition], row: Values, known: Facts, position: str) -> list[Condition]:
    here = []
    for symbol, value in row.items():
        if known.is_integer(symbol.expr) and not value.free and not facts.is_integer(value):
            raise UndefinedError(f"the data are impossible: {described(row, [symbol])}{position} is not an integer")
    for condition in constraints:
        there = at(condition, row)
        if facts.decide(closure(there)) is False:
            where = described(row, condition.expr.free)
            raise UndefinedError(
                f"the data are impossible: at {where}{position} the model needs {inputs.shown(condition)}"
            )
        here += [there] if there.expr.free and facts.decide(there) is None else []
    return here


def _value_at(density: Expr, row: Values, position: str) -> Expr:
    try:
        value = substitute(density, row)
    except (PoleError, NotRealError) as error:
        raise UndefinedError(f"the model's density has no value at {described(row, row)}{position}: {error}") from None
    if value is ZERO:
        raise UndefinedError(f"the data are impossible: the model gives {described(row, row)}{position} no probability")
    return value


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range | sp.MatrixBase) or getattr(value, "ndim", 0) > 0


def _listed(values: Any) -> list[Any]:
    if isinstance(values, sp.MatrixBase):
        return list(values) if 1 in values.shape else list(values.tolist())
    return list(values.tolist() if hasattr(values, "tolist") else values)


def _number(value: Any, position: str) -> Expr:
    if value is None or (isinstance(value, float) and value != value):
        raise ModelError(f"the data have a missing value{position}")
    return inputs.expression(int(value) if isinstance(value, bool) else value, f"the observation{position}")


def observations(model: Law, data: Any) -> list[dict[Symbol, Expr]]:
    """The observations, each as values of the model's variables."""
    variables = model.variables
    if isinstance(data, Mapping):
        variables = tuple(inputs.substitutions(dict.fromkeys(data, 0), model.variables))
        if strangers := [v for v in variables if v not in model.variables]:
            raise ModelError(f"the data name {strangers[0].source}, which is not a variable of the model")
        columns = [_listed(column) if _is_sequence(column) else [column] for column in data.values()]
        if len({len(column) for column in columns}) > 1:
            raise ModelError(f"the data's columns have different lengths: {', '.join(str(len(c)) for c in columns)}")
        table = [list(row) for row in zip(*columns, strict=True)]
        if len(table) > 1 and len(variables) < len(model.variables):
            raise ModelError("a sample needs a column for each of the model's variables")
    else:
        items = _listed(data) if _is_sequence(data) else [data]
        flat = len(variables) > 1 and not any(map(_is_sequence, items))
        table = [items] if flat and items else [_listed(item) if _is_sequence(item) else [item] for item in items]
    rows = []
    for index, row in enumerate(table):
        position = f" at position {index}" if len(table) > 1 else ""
        if len(row) != len(variables):
            raise ModelError(f"the observation{position} has {len(row)} values, for {len(variables)} variables")
        rows.append({variable: _number(value, position) for variable, value in zip(variables, row, strict=True)})
    return rows
