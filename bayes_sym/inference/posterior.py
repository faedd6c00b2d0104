"""Bayes' theorem: the posterior, the marginal law of the data, and the predictive law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, E, Symbol, free_of, monomial
from bayes_sym.algebra.indexed import entry_of, markers_in, mentions, span_of
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.sample_facts import on_extremes, relations
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.inference.likelihood import (
    Likelihood,
    hold_to_facts,
    likelihood,
    observations,
    refuse_unknowns,
    with_covariates,
)
from bayes_sym.laws.constructors import renormalised
from bayes_sym.laws.law import Law, Mass, law_of, model_of
from bayes_sym.laws.operations import about, chained, marginal_of, normalised, refuse_other_name, stated_together
from bayes_sym.laws.parameter_bounds import under_prior, where_it_is_a_law
from bayes_sym.laws.parts import Part, density_of, loosened, with_masses
from bayes_sym.laws.restrictions import cut_at_entries, mentions_any, restricted_prior
from bayes_sym.results import inputs
from bayes_sym.results.held import apart
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.observed import by_name, is_about_sample, sized_by
from bayes_sym.samples.sample import MOST_WRITTEN_OUT, Sample

EVIDENCE = Meaning(
    Kind.MASS, "the posterior is improper", "the data are impossible: no value that the prior allows can give them"
)


def model_and_prior(model: Any, prior: Any) -> tuple[Law, Law]:
    model, prior = model_of(model), law_of(prior, "the prior")
    model, prior = _matched(model, apart(prior, model))
    if shared := set(model.variables) & set(prior.variables):
        raise ModelError(f"{next(iter(shared)).source} is a variable of both the model and the prior")
    inputs.check_names(model.symbols | prior.symbols)
    entries = (v for v in prior.variables if any(m.position_of(v) is not None for m in markers_in(model.free)))
    if (entry := next(entries, None)) is not None and entry not in model.symbols:
        raise ModelError(f"the prior is a law of {entry.source} alone, and the model has them all: put it in bs.plate")
    refuse_other_name(prior, model)
    if model.symbols.isdisjoint(prior.variables):
        raise ModelError(f"the model does not depend on {prior.variables[0].source}, which the prior is a law of")
    if not prior.free.isdisjoint(set(model.variables) - prior.observed):
        raise ModelError("the prior depends on the model's variable: the model comes first, and then the prior")
    return under_prior(model, prior), prior


def _matched(model: Law, prior: Law) -> tuple[Law, Law]:
    """The two laws at the size that one has a number for; and the prior item by item, if the model numbers them."""
    if not prior.vectors:
        return model, prior
    used = [marker for marker in prior.vectors if marker in model.free]
    span = span_of((used or prior.vectors)[0], prior.parts[0].constraints)
    if used and isinstance(model, Sample) and bool(span.size.free) != bool(model.span.size.free):
        if size := linear_solution(model.span.size - span.size):
            return model.with_parameters(dict([size])), prior.with_parameters(dict([size]))
    if used or not any(mentions(each.expr, prior.vectors) for each in model.free):
        return model, prior
    if span.size.integer is None or span.size.integer > MOST_WRITTEN_OUT:
        raise ModelError("the model has only some entries of the prior's vector: take the prior's .marginal of those")
    places = [span.lo + k for k in range(span.size.integer)]
    entries = [[entry_of(v, at) for at in places] if v in prior.vectors else [v] for v in prior.variables]
    return model, marginal_of(prior, [entry for group in entries for entry in group])


def _fitted_to(data: Any, model: Law, prior: Law) -> tuple[Law, Law, Any]:
    """The two laws with the sizes and covariates that the data give, and what the model needs of the data."""
    model, prior, data = sized_by(data, model, prior)
    return with_covariates(model, data, model), with_covariates(model, data, prior), data


def weighed(prior: Law, found: Likelihood) -> tuple[list[Part], facts.Facts]:
    """The prior's parts times the likelihood, and the facts about everything but the parameters."""
    parameters = prior.variables
    moving = [c for c in found.constraints if not c.expr.free.isdisjoint(parameters)]
    stated = found.known.without(*parameters).given(*(c for c in found.constraints if c not in moving))
    ranges = about(found.known, parameters)
    with facts.under(stated):
        parts = [part.times(found.value, [*loosened(ranges, part), *loosened(moving, part)]) for part in prior.parts]
        return parts, stated.given(*relations(free_of((s for part in parts for s in part.free), parameters)))


def _kernel(part: Part, parameters: tuple[Symbol, ...]) -> Part:
    """The part without its positive constant factors."""
    constant, moving = part.weight.split(*parameters)
    if statistics_in(moving.factors.get(E, ZERO).free) and not markers_in(
        parameters
    ):  # so that only the sufficient statistics stay
        moving /= exp(polynomial.expand_in(moving.factors[E], *parameters).get(ONE, ZERO))
    doubtful = {
        base: power for base, power in constant.factors.items() if facts.sign(monomial(1, {base: power})) != POSITIVE
    }
    return (
        replace(part, weight=moving * monomial(-1 if constant.coefficient < 0 else 1, doubtful))
        if moving.factors
        else part
    )


def _density_label(name: str, latex: str, variables: tuple[Symbol, ...], observed: frozenset[Symbol]) -> Label:
    own, given = [v.expr for v in variables], [s.expr for s in sorted(observed, key=lambda s: s.key)]
    if not given:
        return Label(f"{name}(%s | data)", rf"{latex}(%s \mid \text{{data}})", (own,))
    return Label(f"{name}(%s | %s)", rf"{latex}(%s \mid %s)", (own, given))


def _evidence(prior: Law, assume: Sequence[Any]) -> Meaning:
    """An equation leaves a density no mass, whatever the data are."""
    spread = set(prior.variables).difference(*map(with_masses, prior.parts))
    for equation in (fact for fact in assume if isinstance(fact, sp.Eq) and mentions_any(fact, spread)):
        remedy = "put it into the model with .subs, or give the point a mass with bs.atoms"
        return replace(EVIDENCE, if_zero=f"{equation.lhs} = {equation.rhs} has no prior probability: {remedy}")
    return EVIDENCE


def posterior_law(model: Any, prior: Any, data: Any = None, assume: Any = ()) -> Law:
    """The posterior, not yet worked out."""
    model, prior = model_and_prior(model, prior)
    refuse_unknowns(data, model, prior)
    if is_about_sample(model, data, inputs.listed_facts(assume)):
        hold_to_facts(model, data, assume)
        return cast(Law, posterior_law(model, prior, None, assume).subs(by_name(model, data)))
    model, prior, data = _fitted_to(data, model, prior)
    if data is None and (seen := prior.observed.intersection(model.variables) - getattr(prior, "fitted_to", set())):
        raise ModelError(
            f"the prior has already seen {next(iter(seen)).source}: give the new observation its own symbol"
        )
    spread = {axis.variable for part in prior.parts for axis in part.axes if not axis.discrete}
    if any(part.is_atom and not value.free.isdisjoint(spread) for part in model.parts for _, value in part.points):
        raise ModelError("the model's atoms move with a continuous parameter, so it has no likelihood for that prior")
    prior, assume = cut_at_entries(prior, assume)
    found = likelihood(model, data, stated_together((model, prior), assume), prior.variables)
    parts, stated = weighed(prior, found)
    observed = found.observed | prior.observed
    label = _density_label("π", r"\pi", prior.variables, observed)
    known = parts[0].inside(stated) if len(parts) == 1 else stated
    with facts.under(known):
        single = len(prior.parts) == 1 and not prior.parts[0].is_atom
        factors = (found.value, prior.parts[0].weight * prior.scale) if single else density_of(parts)
        cuts = tuple(c for c in parts[0].constraints if c not in prior.parts[0].constraints) if single else ()
        if cuts:  # beside a bound from the data, the prior's own bound matters too
            cuts += tuple(c for c in prior.parts[0].constraints if not c.expr.free <= set(prior.variables))
        preface = [Line("Bayes", "The posterior is likelihood times prior", label, factors, known, cuts, "∝")]
        if single:
            parts = [_kernel(parts[0], prior.bound)]
            preface.append(
                Line("kernel", "Its kernel, without constant factors", label, parts[0].weight, known, cuts, "∝")
            )
    law = renormalised(prior, parts, stated, _evidence(prior, assume))
    region = found.constraints
    if model.vectors and not prior.vectors:  # what a sample's data need of the parameters is among the facts
        with facts.under(found.known):
            region = tuple(on_extremes(region, region) if data is None else about(found.known, prior.variables))
    if any(mentions_any(fact, prior.variables) for fact in assume):
        prior = restricted_prior(prior, assume, model)[0]
    return replace(law, observed=observed, label=label, preface=tuple(preface), update=(prior, found.value, region))


def posterior(model: Law, prior: Law, data: Any = None, assume: Any = ()) -> Law:
    """The law of the prior's variables given the model's: at `data`, or else at the model's own symbols."""
    return posterior_law(model, prior, data, assume).derived()


def marginal(model: Law, prior: Law, data: Any = None, assume: Any = ()) -> Result:
    """The integral of model times prior: a law, or with `data` its value there.

    A proper prior is normalised first, and an improper one is taken as written.
    """
    model, prior = model_and_prior(model, prior)
    refuse_unknowns(data, model, prior)
    if is_about_sample(model, data, inputs.listed_facts(assume)):
        hold_to_facts(model, data, assume)
        return marginal(model, prior, None, assume).subs(by_name(model, data))
    model, prior, data = _fitted_to(data, model, prior)
    prior, assume = restricted_prior(prior, assume, model)
    known, prior = stated_together((model, prior), assume), normalised(prior)
    label = Label("m(%s)", "m(%s)", ([v.expr for v in model.variables],))
    if data is None:
        both = chained(prior, model, known)
        law = marginal_of(replace(both, mass=Mass.ONE if both.mass is Mass.ONE else Mass.EVIDENCE), model.variables)
        opening = Line("definition", "Integrate model times prior", label, law.definitions[0], law.given)
        return replace(law, label=label, preface=(opening,)).derived()
    found = likelihood(model, data, known)
    parts, stated = weighed(prior, found)
    with facts.under(stated):
        evidence = replace(prior, parts=tuple(parts)).integral() * prior.scale
    masses = [prior.scale] * is_open(prior.scale)
    definition = Meaning(Kind.FINITE, "the marginal density is infinite").of(evidence, masses)
    label = Label("m(data)", r"m(\text{data})")
    opening = Line("definition", "Integrate likelihood times prior", label, definition, stated)
    return Result([definition], stated, label, [opening], observed=found.observed).derived()


def predictive(model: Law, prior: Law, future: Law, data: Any = None, assume: Any = ()) -> Law:
    """The law of a future observation, given the model's."""
    model, future = model_of(model), law_of(future, "the future observation")
    unfilled = (each.source for each in future.unknowns if each.source.is_symbol or each.source.is_Indexed)
    if isinstance(model, Sample) and is_about_sample(model, data, unfilled):
        return cast(Law, predictive(model, prior, future, None, assume).subs(model.named(data)))
    belief = posterior_law(model, prior, data, assume)
    future = with_covariates(model, data, future)
    belief = apart(belief, future)
    if shared := (belief.observed | set(belief.variables)) & set(future.variables):
        raise ModelError(f"the future observation needs a symbol of its own, not {next(iter(shared)).source}")
    if data is not None and not future.free.isdisjoint(model.variables):
        future = future.with_parameters(_single_observation(model, future, data))
    future = where_it_is_a_law(future, belief)
    within = normalised(restricted_prior(belief, (), future)[0])
    both = chained(within, future, stated_together((belief, future)))
    law = marginal_of(replace(both, mass=Mass.ONE if both.mass is Mass.ONE else Mass.EVIDENCE), future.variables)
    label = _density_label("f", "f", future.variables, belief.observed)
    opening = Line("definition", "Average the future model over the posterior", label, law.definitions[0], law.given)
    return replace(law, label=label, preface=(belief, opening)).derived()


def _single_observation(model: Law, future: Law, data: Any) -> dict[Symbol, Any]:
    needed = future.free.intersection(model.variables)
    rows = observations(model, data)
    if len(rows) != 1:
        raise ModelError("the future observation depends on the model's variable, so the data must be one observation")
    return {symbol: value for row in rows for symbol, value in row.items() if symbol in needed}
