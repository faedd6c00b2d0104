"""A sample's likelihood at data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.data.columns import require_aligned
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results.filling import data_tags, filled, is_sequence
from bayes_sym.results.result import Result
from bayes_sym.samples.sample import Sample


def by_name(sample: Sample, data: Any) -> Mapping[Any, Any]:
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        require_aligned(named := {key: data[key] for key in data})
        return named
    names = list(dict.fromkeys(marker.name for marker in markers_in(sample.variables)))
    if len(names) == 1:
        return {names[0]: data if is_sequence(data) else [data]}
    rows = data.tolist() if hasattr(data, "tolist") else data
    for position, row in enumerate(rows):
        if not is_sequence(row) or len(row) != len(sample.entries):
            raise ModelError(f"the observation at position {position} needs {len(sample.entries)} values")
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def sized_by(data: Any, model: Law, prior: Law) -> tuple[Law, Law]:
    """A sample and its prior, at the sizes that the data imply."""
    if data is None or not isinstance(model, Sample):
        return model, prior
    sizes: dict[Symbol, Expr] = {}
    data_tags({str(key): value for key, value in by_name(model, data).items() if is_sequence(value)}, sizes, model)
    return model.with_parameters(sizes), prior.with_parameters({s: v for s, v in sizes.items() if s in prior.symbols})


def likelihood_at(
    sample: Sample, data: Any, known: Facts
) -> tuple[Expr, tuple[Condition, ...], Facts, frozenset[Symbol]]:
    [part] = sample.parts
    with facts.under(given := part.inside(known)):
        whole = Result([part.weight * sample.scale], given, observed=frozenset(sample.variables))
    there = filled(whole, sample.named(data), afresh=True)
    if there.definitions[0] is ZERO:
        raise UndefinedError("the data are impossible: the model gives them no probability")
    return there.definitions[0], (), there.given, there.observed
