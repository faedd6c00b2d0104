"""Empirical Bayes: the member of a family of priors under which the data are likeliest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.fitting.edges import at_closed_values
from bayes_sym.fitting.surfaces import coordinate, estimate, refuse_ties_to_data, surface_of
from bayes_sym.inference.likelihood import Likelihood, likelihood
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.posterior import model_and_prior, weighed
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import about, normalised, stated_together
from bayes_sym.laws.restrictions import restricted_prior
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.results.steps import Label
from bayes_sym.samples.observed import by_name
from bayes_sym.samples.sample import Sample
from bayes_sym.summaries.heights import Subject

EVIDENCE = Subject("marginal likelihood", "maximum", "m", bounded=True)


def empirical_bayes(model: Law, prior: Law, solve_for: Any, data: Any = None, assume: Any = ()) -> Law:
    """The prior at the hyperparameters of greatest marginal likelihood, which are its `.solution`.

    Each of `solve_for` is `a` or `(a, lo, hi)`. Without `data` they are functions of the model's variables, and the
    prior may go into `posterior` and `bayes_estimator` with that same observation.
    """
    model, prior = model_and_prior(model, prior)
    prior, assume = restricted_prior(prior, assume, model)
    params = list(solve_for) if isinstance(solve_for, list | tuple) and not _is_range(solve_for) else [solve_for]
    if data is not None and model.vectors and prior.vectors:
        hyper, best = _best(model, prior, params, None, assume)
        best = best.subs(by_name(model, data))
    else:
        hyper, best = _best(model, prior, params, data, assume)
    return fitted(prior, tuple(hyper), best.derived())


def _is_range(value: Sequence[Any]) -> bool:
    return isinstance(value, tuple) and len(value) == 3 and not all(getattr(each, "is_symbol", 0) for each in value)


def _best(model: Law, prior: Law, params: list[Any], data: Any, assume: Any) -> tuple[Sequence[Symbol], Result]:
    """The hyperparameters, and their estimates."""
    if not params:
        raise ModelError("solve_for must name the hyperparameters to fit")
    both = Law(model.variables + prior.variables, prior.parts + model.parts, stated_together((model, prior)))
    for name in (inputs.variable(p[0] if isinstance(p, tuple | list) else p, "a hyperparameter") for p in params):
        if name not in both.free:
            raise ModelError(f"{name.source} is no hyperparameter: solve_for names symbols that the prior depends on")
    space = parameter_space(replace(both, stated=both.stated.without(*prior.variables)), params, assume, whole=True)
    refuse_ties_to_data(model, space.symbols, assume, prior)
    prior = normalised(prior)
    found = likelihood(model, data, both.stated.merged(space.known))
    parts, stated = weighed(prior, found)
    with facts.under(stated):
        definition = replace(prior, parts=tuple(parts)).integral() * prior.scale
    outcome = Result([definition], stated).first_outcome
    value = definition if is_open(outcome.values[0]) else outcome.values[0]
    region = tuple(c for c in (*outcome.conditions, *about(stated, space.symbols)) if c not in space.known.conditions)
    flat = space.law(space.region, space.outside, Mass.AS_WRITTEN)
    surface = surface_of(flat, Likelihood(value, region, stated, found.observed), EVIDENCE)
    definitions = [coordinate(surface, each, EVIDENCE) for each in flat.variables]
    return flat.variables, estimate(surface, [each.expr for each in flat.variables], definitions)


@dataclass(eq=False, repr=False)
class Fitted:
    """What makes a law a fitted prior: the `template` whose `hyperparameters` have the values of the result `best`."""

    template: Law | None = None
    hyperparameters: tuple[Symbol, ...] = ()
    best: Result | None = field(default=None)

    @property
    def solution(self) -> dict[Any, Any]:
        """The fitted value of each hyperparameter."""
        assert self.best is not None
        values = list(self.best.expr) if self.best.shape else [self.best.expr]
        return {each.source: value for each, value in zip(self.hyperparameters, values, strict=True)}

    @property
    def fitted_to(self) -> frozenset[Symbol]:
        """The observed symbols that the prior is a function of."""
        return self.best.observed if self.best else frozenset()

    def _name(self) -> Label:
        assert self.template is not None
        return self.template._name()

    def with_parameters(self, values: Values) -> Law:
        assert self.template is not None
        assert self.best is not None
        own = {s: value for s, value in values.items() if s in self.template.symbols and s not in self.hyperparameters}
        best = self.best.with_values(values) if values else self.best
        return fitted(self.template.with_parameters(own), self.hyperparameters, best)


@dataclass(eq=False, repr=False)
class FittedPrior(Fitted, Law):
    pass


@dataclass(eq=False, repr=False)
class FittedPlate(Fitted, Sample):
    pass


def fitted(template: Law, hyperparameters: tuple[Symbol, ...], best: Result) -> Law:
    """The prior at the estimates."""
    outcome = best.outcome
    with facts.under(best.given.given(*outcome.conditions)):
        law = at_closed_values(template, dict(zip(hyperparameters, outcome.values, strict=True)))
    kept = {each.name: getattr(law, each.name) for each in fields(law)}
    kept |= {"observed": law.observed | best.observed}
    kept |= {"preface": best.lines, "template": template, "hyperparameters": hyperparameters, "best": best}
    return (FittedPlate if isinstance(law, Sample) else FittedPrior)(**kept)
