"""Each model's part of the data, so that all describe the same observations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bayes_sym.algebra.indexed import Span, markers_in
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results.filling import is_sequence, name_of, reach
from bayes_sym.samples.observed import by_name, is_named
from bayes_sym.samples.sample import Sample

_ONE_RANGE = (
    "models with different lags must describe the same observations: write each as a bs.plate over one range, "
    "and the first values of the data will serve as the longest lags"
)


class _Use(NamedTuple):
    """How a model uses the list under a `key`: over a span, with its least and greatest lags."""

    key: Any
    span: Span
    before: int
    after: int


def data_for_each(models: Sequence[Law], data: Any) -> list[Any]:
    """The data without the covariates that only other models use, and the values that only their lags reach."""
    own = [_own(data, model, models) for model in models]
    if data is None:
        return own
    own = [dict(by_name(model, its)) if model.vectors else its for model, its in zip(models, own, strict=True)]
    uses = [_uses(model, its) if model.vectors else {} for model, its in zip(models, own, strict=True)]
    is_lagged = any(use.before or use.after for its in uses for role, use in its.items() if isinstance(role, int))
    if is_lagged and not all(uses):
        raise ModelError(_ONE_RANGE)
    for columns, its in zip(own, uses, strict=True):
        for role, use in its.items():
            _, spans, befores, afters = zip(*(each[role] for each in uses if role in each), strict=True)
            if (use.before, use.after) != (min(befores), max(afters)):
                if len(set(spans)) > 1:
                    raise ModelError(_ONE_RANGE)
                rows = getattr(columns[use.key], "iloc", columns[use.key])
                columns[use.key] = rows[use.before - min(befores) : use.after - max(afters) or None]
    return own


def _own(data: Any, model: Law, models: Sequence[Law]) -> Any:
    if not isinstance(model, Sample) or not is_named(data):
        return data
    own, *others = ({m.name for m in markers_in(each.symbols)} for each in (model, *models))
    return {key: data[key] for key in data if name_of(key) in own or not any(name_of(key) in o for o in others)}


def _uses(model: Law, columns: Mapping[Any, Any]) -> dict[int | str, _Use]:
    """The use of each list: by its place among the model's variables, or else by its name."""
    keys = {name_of(key): key for key, column in columns.items() if is_sequence(column)}
    places = {name_of(variable.source): place for place, variable in enumerate(model.variables)}
    return {
        places.get(marker.name, marker.name): _Use(keys[marker.name], *reach(marker, model.symbols, model.given))
        for marker in markers_in(model.symbols)
        if marker.name in keys
    }
