"""From hypotheses about a sample to hypotheses about one observation, with its covariates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bayes_sym.algebra.expr import Expr, Symbol, number, symbol
from bayes_sym.algebra.indexed import items_in, markers_in
from bayes_sym.data.reading import read_table
from bayes_sym.errors import ModelError
from bayes_sym.hypotheses.hypothesis import Hypothesis
from bayes_sym.laws.law import Law
from bayes_sym.results.filling import data_tags, name_of
from bayes_sym.samples.observed import by_name
from bayes_sym.samples.sample import Sample


def _item(model: Law) -> Law:
    if model.has_columns:
        raise ModelError(
            "training samples, which also set the default fraction, need the model written with bs.plate. Or use "
            'method="fractional" with fraction=b: (k + 1)/n is usual for k coefficients and an unknown variance'
        )
    if not model.vectors:
        return model
    if not isinstance(model, Sample) or model.item is None:
        raise ModelError(
            'training samples need one sample of independent observations: use method="fractional" with a fraction'
        )
    return model.item


def _covariates(hypotheses: Sequence[Hypothesis]) -> list[Symbol]:
    """What changes from item to item of a plate, and is not observed at random."""
    found: set[Symbol] = set()
    for each in hypotheses:
        if isinstance(sample := each.model, Sample):
            moving = {inner for free in _item(sample).free for inner in items_in(free.expr, sample.index)}
            own = {marker.name for marker in markers_in((*sample.variables, *each.prior.variables))}
            if any(_name(covariate) in own for covariate in moving):
                raise ModelError(
                    "training samples need observations that are independent and have the same parameters: "
                    'use method="fractional" with a fraction'
                )
            found |= moving
    return sorted(found, key=lambda covariate: covariate.key)


def _name(variable: Symbol) -> str:
    return name_of(variable.source)


def itemwise(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses about one observation. Covariates count among its variables, although they have no law."""
    covariates, found = tuple(_covariates(hypotheses)), []
    for each in hypotheses:
        if each.model.vectors or each.model.has_columns:
            item = _item(each.model)
            known = each.known.without(*markers_in(each.model.symbols)).merged(item.stated)
            each = replace(each, model=replace(item, variables=item.variables + covariates), known=known)
        found.append(each)
    return found


def entries_of(hypotheses: Sequence[Hypothesis]) -> list[Expr]:
    """What stands for each variable of an observation at the sample's index."""
    sample = hypotheses[0].model
    assert isinstance(sample, Sample)
    variables = itemwise(hypotheses)[0].model.variables
    return [symbol(sample.entries.get(variable.source, variable.source)).expr for variable in variables]


def item_data(hypotheses: Sequence[Hypothesis], data: Any) -> Any:
    """Data for the hypotheses' models, as the columns of the variables of one observation."""
    sample, variables = hypotheses[0].model, itemwise(hypotheses)[0].model.variables
    if not isinstance(sample, Sample) or not any(items_in(v.expr, sample.index) for v in variables):
        return data
    named = {name_of(key): column for key, column in sample.named(data).items()}
    first, size = sample.span.lo.integer or 0, len(next(iter(named.values())))
    named.setdefault(_name(sample.index), range(first, first + size))
    if missing := [name for name in map(_name, variables) if name not in named]:
        raise ModelError(
            f"training samples need the values of {missing[0]} too: pass data={{{missing[0]}: [...], ...}}"
        )
    return {variable.source: named[_name(variable)] for variable in variables}


def size_of(hypotheses: Sequence[Hypothesis], data: Any) -> Expr:
    """The number of observations."""
    sample = hypotheses[0].model
    if sample.has_columns or (sample.vectors and not isinstance(sample, Sample)):
        _item(sample)
    if data is None:
        if not isinstance(sample, Sample):
            raise ModelError("training samples are parts of a sample: pass data=[...], or make the models with bs.iid")
        return sample.span.size
    if isinstance(sample, Sample):
        columns = sample.named(data)
        own = {marker.name for marker in markers_in(sample.variables)}
        return number(max(len(column) for key, column in columns.items() if name_of(key) in own))
    return number(len(read_table(data, sample.variables)))


def sizes_in(hypotheses: Sequence[Hypothesis], data: Any) -> Mapping[Symbol, Expr]:
    """The value that data give to a sample's symbolic size, which a prior or a fraction may mention."""
    sample = hypotheses[0].model
    sizes: dict[Symbol, Expr] = {}
    if data is not None and sample.vectors:
        own = {marker.name for marker in markers_in(sample.symbols)}
        columns = {name_of(key): column for key, column in by_name(sample, data).items()}
        data_tags({name: columns[name] for name in sorted(own & columns.keys())}, sizes, sample)
    return sizes
