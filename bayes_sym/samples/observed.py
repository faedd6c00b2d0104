"""A sample's likelihood at data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, cast

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Says, markers_in, mentions, tags
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.data.columns import require_aligned
from bayes_sym.data.reading import read_table
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.laws.restrictions import mentions_any
from bayes_sym.results import inputs
from bayes_sym.results.filling import data_tags, filled, is_sequence, name_of, with_data
from bayes_sym.results.held import apart
from bayes_sym.results.result import Result
from bayes_sym.results.rows import check_support
from bayes_sym.results.setting import at
from bayes_sym.samples.sample import Sample


def is_named(data: Any) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def by_name(sample: Law, data: Any) -> Mapping[Any, Any]:
    named = _columns(sample, data)
    return _without_fixed(sample.item, named) if isinstance(sample, Sample) and sample.item else named


def _without_fixed(item: Law, named: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """A column that the others fix, as they do a multinomial's last, is checked. It may give the number of trials."""
    keys, part = {name_of(key): key for key in named if is_sequence(named[key])}, item.parts[0]
    for (fixed, _), equation in zip(part.points, part.equations, strict=True):
        if part.axes and name_of(fixed.source) in keys:
            columns = [each for each in equation.expr.free if name_of(each.source) in keys]
            table = read_table({each.source: named[keys[name_of(each.source)]] for each in columns}, columns)
            named = {key: value for key, value in named.items() if key is not keys[name_of(fixed.source)]}
            total = linear_solution(substitute(equation.expr, table.row(0))) if len(table) else None
            if total and not total[1].free and total[0].source.is_Symbol:
                equation, named = at(equation, dict([total])), {total[0].source: to_sympy(total[1]), **named}
            check_support([equation], table)
    return named


def _columns(sample: Law, data: Any) -> Mapping[Any, Any]:
    if is_named(data):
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
    return {name_of(entry): [row[column] for row in rows] for column, entry in enumerate(sample.entries)}


def is_about_sample(model: Law, data: Any, given: Iterable[Any]) -> bool:
    """Whether a fact or a loss has a symbol that the data fill. The question is then asked first, and filled after."""
    if model.has_columns and isinstance(data, Mapping):
        return any(mentions_any(each, [m for m in model.free if m.source in data]) for each in given)
    if data is None or not model.vectors:
        return False
    extents = (call.expr.free for call in tags(model.parts[0].constraints, Says.EXTENT))
    filled_in = {*model.vectors, *(symbol for free in extents for symbol in free)}
    keys = list(data) if is_named(data) else []
    if any(isinstance(key, sp.Expr) and not key.is_symbol for key in keys):  # the value of a statistic
        return True
    names = set(map(name_of, keys)).union(name_of(symbol.source) for symbol in filled_in)
    return any(name_of(symbol) in names for each in given for symbol in getattr(each, "free_symbols", ()))


def sized_by(data: Any, model: Law, prior: Law | None = None) -> tuple[Law, Any, Any]:
    """A sample and its prior, at the sizes and covariates that the data give; and the data that the sample needs."""
    if data is None or not model.vectors:
        return model, prior, data
    named = by_name(model, data)
    lists = {str(key): value for key, value in named.items() if is_sequence(value)}
    prior = prior and apart(prior, model, filled=lists)
    sizes = _scalars({key: value for key, value in named.items() if str(key) not in lists}, model, prior)
    priors = lists.keys() & _names(prior) - _names(model) if prior else set()
    found = data_tags({name: lists[name] for name in lists if name not in priors}, sizes, model)
    if prior:
        found += data_tags({name: lists[name] for name in priors}, sizes, prior)
        prior = _with_covariates(prior, {s: sizes[s] for s in sizes.keys() & prior.symbols}, found, model)
    return model.with_parameters(sizes), prior, {k: named[k] for k in named if str(k) not in priors} if priors else data


def _scalars(named: Mapping[Any, Any], model: Law, prior: Law | None) -> dict[Symbol, Expr]:
    """The single numbers among the data that are for the two laws' constants, and not for statistics or vectors."""
    laws = [model, prior] if prior else [model]
    plain = {key: value for key, value in named.items() if isinstance(key, str | sp.Symbol | sp.Indexed)}
    constants = {each.key: each for law in laws for each in law.symbols if each.source.is_Symbol}
    vectors = set().union(*map(_names, laws))
    for key in (key for key in plain if str(key) not in constants and str(key) not in vectors):
        raise ModelError(f"the data name {key}, which is neither a whole vector nor a constant of the model or prior")
    return inputs.substitutions({k: v for k, v in plain.items() if str(k) in constants}, constants.values())


def _with_covariates(prior: Law, sizes: dict[Symbol, Expr], data: list[Condition], model: Law) -> Law:
    others = [marker for marker in markers_in(model.symbols | prior.symbols) if marker not in model.variables]
    used = [marker for marker in others if any(mentions(each.expr, [marker]) for each in prior.free)]
    covariates = [tag for tag in data if not tag.expr.free.isdisjoint(used)]
    return cast(Law, with_data(prior, sizes, covariates)) if covariates else prior.with_parameters(sizes)


def _names(law: Law) -> set[str]:
    return {marker.name for marker in markers_in(law.symbols)}


def likelihood_at(sample: Law, data: Any, known: Facts) -> tuple[Expr, tuple[Condition, ...], Facts, frozenset[Symbol]]:
    """Its value, where it is not zero, the facts, and what is still symbolic."""
    with facts.under(given := sample.own_axes(known).given(*common_constraints(sample.parts))):
        whole = Result([density_of(sample.parts) * sample.scale], given, observed=frozenset(sample.variables))
    there = filled(whole, by_name(sample, data), afresh=True)
    if there.definitions[0] is ZERO:
        raise ImpossibleError("the data are impossible: the model gives them no probability")
    held = (facts.positive(call.expr) for call in tags(known.conditions, Says.DATA))  # the prior may still need them
    return there.definitions[0], (), there.given.given(*held), there.observed
