"""The maximum likelihood and maximum a posteriori estimators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import Generic, in_order, is_itemwise, markers_in
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.meaning import Meaning
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.fitting.entries import by_entries
from bayes_sym.fitting.groups import by_groups
from bayes_sym.fitting.spikes import refuse_spike
from bayes_sym.fitting.surfaces import coordinate, estimate, refuse_ties_to_data, surface_of
from bayes_sym.inference.likelihood import hold_to_facts, likelihood, with_covariates
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.posterior import posterior_law
from bayes_sym.laws.law import Law, Mass, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.result import DataCheck, Result
from bayes_sym.samples.observed import by_name, sized_by
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.support import require_own_axes
from bayes_sym.vectors.modes import highest_point

LIKELIHOOD = Subject("likelihood", "maximum", "L", bounded=True)
POSTERIOR = Subject("posterior density", "mode", "π")


def mle(model: Law, *params: Any, data: Any = None, assume: Any = ()) -> Result:
    """The values of the parameters at which the likelihood is greatest: a column, for several.

    A parameter is `t`, `(t, lo, hi)` to restrict it, or `m[i]` for one in each item. The ends of its range count.
    """
    model = law_of(model, "the model")
    hold_to_facts(model, data, assume)
    model = with_covariates(model, data, sized_by(data, model)[0])
    require_own_axes(model)
    if len(params) == 1 and isinstance(params[0], list | sp.MatrixBase) and all(map(_is_name, params[0])):
        params = tuple(params[0])
    if data is not None and model.has_columns:
        model, params, assume = by_entries(model, params, assume, data)
    params = tuple(each for param in params for each in _columns(model, param))
    vectors = [_vector(model, param) for param in params]
    if data is not None and any(vectors) and model.vectors:
        return mle(model, *params, assume=assume).subs(by_name(model, data))
    named = [v or inputs.variable(_name(p), "a parameter") for v, p in zip(vectors, params, strict=True)]
    if any(part.is_atom and any(not value.free.isdisjoint(named) for _, value in part.points) for part in model.parts):
        raise ModelError("the model's atoms move with a parameter: list its values in bs.atoms, for bs.map_estimator")
    if data is not None or not model.vectors:
        refuse_ties_to_data(model, named, assume)
    own, model = model.symbols, model.with_facts(lambda stated: inputs.with_assumptions(stated, assume))
    scalars = [param for param, vector in zip(params, vectors, strict=True) if vector is None]
    if scalars or not params:
        space = parameter_space(model, scalars, (), whole=True, constants=_mentioned(model.stated) - own)
        model, known, part = space.model, space.known, space.region
    else:
        known, part = model.stated, Part(ONE)
    part = replace(part, constraints=tuple(c for c in part.constraints if not is_itemwise(c)))  # the data may fill it
    scalar_region = part
    if markers := [vector for vector in vectors if vector]:
        region = tuple(dict.fromkeys((*part.constraints, *about(known, markers))))
        part = replace(part, axes=(*part.axes, *map(Axis, markers)), constraints=region)
    variables = (*(axis.variable for axis in part.axes), *dict(part.points))
    flat = Law(variables, (part,), known.without(*variables), Mass.AS_WRITTEN)
    found = likelihood(model, data, known := known.given(*filter(is_itemwise, about(model.stated, model.variables))))
    cuts = [c for c in about(found.known, variables) if c not in known.conditions and c.signs not in (NIL, NONZERO)]
    cuts = cuts if model.vectors else []
    surface = surface_of(flat, replace(found, constraints=(*found.constraints, *cuts)), LIKELIHOOD)
    checks = _against_spikes(model, scalar_region, data, LIKELIHOOD)
    return _highest(surface, named, LIKELIHOOD, [model]).checking(*checks)


def map_estimator(model: Law, prior: Law, data: Any = None, assume: Any = ()) -> Result:
    """The mode of the posterior: a column, for several parameters."""
    if data is not None and law_of(model, "the model").vectors and law_of(prior, "the prior").vectors:
        return map_estimator(model, prior, assume=assume).subs(by_name(model, data))
    belief = posterior_law(model, prior, data, assume)
    if data is not None:
        refuse_ties_to_data(model, belief.variables, assume, prior)
    checks = _against_spikes(model, prior.parts[0], data, POSTERIOR) if len(prior.parts) == 1 else []
    premises = [] if prior.mass is Mass.ONE else [belief.scale]
    return _highest(belief, belief.variables, POSTERIOR, [model, prior], premises).checking(*checks)


def _against_spikes(model: Law, region: Part, data: Any, subject: Subject) -> list[DataCheck]:
    """Refuse a spike now. Without data, return the same check for those that come later."""
    (check := partial(refuse_spike, model, region, subject=subject))(data)
    return [check] if data is None else []


def _mentioned(known: Facts) -> set[Symbol]:
    return {symbol for condition in known.conditions for symbol in condition.expr.free}


def _is_name(param: Any) -> bool:
    return isinstance(param, sp.Symbol | sp.Indexed | sp.IndexedBase)


def _name(param: Any) -> Any:
    return param[0] if isinstance(param, tuple | list) and param else param


def _fits(marker: Generic, name: Any) -> bool:
    """Whether a vector is in the columns that a name such as m[i, 2] has a number for."""
    pairs = zip(marker.source.indices, getattr(name, "indices", ()), strict=False)
    return all(own == written or not (own.is_number and written.is_number) for own, written in pairs)


def _columns(model: Law, param: Any) -> list[Any]:
    """A name such as m[i, j] stands for each column of a nested plate."""
    if not _is_name(param) or _vector(model, param) is None:
        return [param]
    found = [m for m in markers_in(model.free) if m.source.base == getattr(param, "base", param) and _fits(m, param)]
    return [to_sympy(marker.expr) for marker in in_order(found)] if len(found) > 1 else [param]


def _vector(model: Law, param: Any) -> Generic | None:
    """The model's vector that a parameter names, as `m` or `m[i]`."""
    name = _name(param)
    if isinstance(name, sp.Indexed) and name.free_symbols - {name, name.base.label}:
        name = name.base
    found = next((m for m in markers_in(model.free) if m.source.base == name and _fits(m, _name(param))), None)
    if found is not None and not _is_name(param):
        raise ModelError(f"restrict the entries of {found.name} through assume=, and not by a range")
    return found


def _highest(
    surface: Law, named: Sequence[Symbol], subject: Subject, factors: Sequence[Law], premises: Sequence[Expr] = ()
) -> Result:
    """The named coordinates of the highest point. The `premises` must exist too."""
    if surface.has_columns:
        label = estimate(surface, [each.expr for each in named], [], surface.stated).label
        return highest_point(surface, named, label, lambda rest: _highest(rest, rest.variables, subject, []), premises)
    if surface.vectors:
        found, surface, known = by_groups(surface, subject)
    else:
        found, known = {each: coordinate(surface, each, subject, factors) for each in named}, surface.stated
    definitions = [Meaning.provided(found[each], premises) for each in named]
    return estimate(surface, [each.expr for each in named], definitions, known).derived()
