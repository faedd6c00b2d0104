"""A sample's likelihood at data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.data.columns import require_aligned
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.results.filling import data_tags, filled, is_sequence
from bayes_sym.results.result import Result
from bayes_sym.samples.sample import Sample


def by_name(sample: Law, data: Any) -> Mapping[Any, Any]:
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        named = {key: data[key] for key in data}
        if isinstance(sample, Sample):  # two samples have no rows in common
            require_aligned(named)
        return named
    names = list(dict.fromkeys(marker.name for marker in markers_in(sample.variables)))
    if len(names) == 1 and len(sample.vectors) == len(sample.variables):
        return {names[0]: data if is_sequence(data) else [data]}
    if not isinstance(sample, Sample):
        raise ModelError(f"the model has several samples or variables: give data as a dict, {{{names[0]}: [...], ...}}")
    rows = data.tolist() if hasattr(data, "tolist") else data
    for position, row in enumerate(rows):
        if not is_sequence(row) or len(row) != len(sample.entries):
            raise ModelError(f"the observation at position {position} needs {len(sample.entries)} values")
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def sized_by(data: Any, model: Law, prior: Law) -> tuple[Law, Law]:
    """A sample and its prior, at the sizes that the data imply."""
    if data is None or not model.vectors:
        return model, prior
    sizes: dict[Symbol, Expr] = {}
    data_tags({str(key): value for key, value in by_name(model, data).items() if is_sequence(value)}, sizes, model)
    return model.with_parameters(sizes), prior.with_parameters({s: v for s, v in sizes.items() if s in prior.symbols})


def likelihood_at(sample: Law, data: Any, known: Facts) -> tuple[Expr, tuple[Condition, ...], Facts, frozenset[Symbol]]:
    """Its value, where it is not zero, the facts, and what is still symbolic."""
    with facts.under(given := sample.own_axes(known).given(*common_constraints(sample.parts))):
        whole = Result([density_of(sample.parts) * sample.scale], given, observed=frozenset(sample.variables))
    there = filled(whole, by_name(sample, data), afresh=True)
    if there.definitions[0] is ZERO:
        raise ImpossibleError("the data are impossible: the model gives them no probability")
    return there.definitions[0], (), there.given, there.observed
