"""A column of parameters of known size, about which the user states facts, is fitted as scalars."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy as sp

from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.vectors.letters import markers_in
from bayes_sym.vectors.moments import vector_of

MOST_ENTRIES = 20


def by_entries(model: Law, params: Sequence[Any], assume: Any, data: Any) -> tuple[Law, tuple[Any, ...], list[Any]]:
    """The model, the parameters and the facts, with a symbol for each entry of such a column."""
    stated, named = list(inputs.listed_facts(assume)), []
    sizes = {each.source: vector_of(model, each).size.integer for each in markers_in(model.free)}
    for param in params:
        size = sizes.get(param) if isinstance(param, sp.MatrixSymbol) and param.cols == 1 else None
        if size is None or size > MOST_ENTRIES or not any(_is_about(fact, param) for fact in stated):
            named.append(param)
            continue
        entries = sp.ImmutableMatrix([sp.Symbol(f"{param.name}[{row}]") for row in range(size)])
        try:
            values = {**_given(data, stated, model), param: entries, param.rows: sp.Integer(size)}
            written = [each for fact in stated for each in _written(fact, param, values)]
        except (IndexError, ValueError, TypeError):  # it has no such entries: the column's own fit refuses it
            named.append(param)
            continue
        model, stated = model.with_parameters(inputs.substitutions({param: entries}, model.symbols)), written
        named += entries
    return model, tuple(named), stated


def _given(data: Any, stated: Sequence[Any], model: Law) -> dict[Any, Any]:
    """The matrices in the facts that the data give, other than the observation."""
    observed = [variable.source for variable in model.variables]
    keys = (key for key in data if isinstance(key, sp.MatrixSymbol)) if isinstance(data, Mapping) else ()
    used = (key for key in keys if key not in observed and any(_is_about(fact, key) for fact in stated))
    return {key: sp.ImmutableMatrix(data[key]) for key in used}


def _is_about(fact: Any, column: sp.MatrixSymbol) -> bool:
    return isinstance(fact, sp.Basic) and fact.has(column)


def _written(fact: Any, column: sp.MatrixSymbol, values: Mapping[Any, Any]) -> Iterator[Any]:
    """A fact at the values of matrices and sizes. An equation between matrices is one for each entry."""
    if not _is_about(fact, column):
        yield fact
    elif isinstance(fact, sp.Eq) and fact.lhs.is_Matrix:
        yield from (sp.Eq(each, 0) for each in sp.Matrix((fact.lhs - fact.rhs).xreplace(values).doit().as_explicit()))
    elif (written := fact.xreplace(values).doit()).has(values[column]):
        raise IndexError  # an entry at a symbolic place
    else:
        yield written
