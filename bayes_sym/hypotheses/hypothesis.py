"""Hypotheses, each a model with a prior, and the integral of likelihood times prior under each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Says, is_itemwise, markers_in, mentions, span_of, tag_of, tags
from bayes_sym.algebra.piecewise import floors, indicator, kinks, when
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.fitting.surfaces import refuse_ties_to_data
from bayes_sym.hypotheses.observed import data_for_each
from bayes_sym.inference.likelihood import Likelihood, likelihood, refuse_unknowns, with_covariates
from bayes_sym.inference.posterior import model_and_prior, weighed
from bayes_sym.laws.law import Law, Mass, law_of, model_of
from bayes_sym.laws.operations import about, stated_together
from bayes_sym.laws.parts import Part, loosened
from bayes_sym.laws.restrictions import cut_at_entries
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results import inputs
from bayes_sym.results.filling import name_of
from bayes_sym.results.held import all_apart
from bayes_sym.results.setting import Values, at, facts_at
from bayes_sym.samples.censoring import CensoredSample
from bayes_sym.samples.sample import Sample

NO_PARAMETERS = Law((), (Part(ONE),), facts.NO_FACTS, Mass.ONE)


@dataclass(frozen=True)
class Hypothesis:
    """A model, and a prior that lies within its parameters' ranges. `known` are the facts of both.

    `lengths` are those that the model gives to the parameters that are matrix symbols.
    """

    name: str
    model: Law
    prior: Law
    known: Facts
    lengths: Mapping[Symbol, Expr] = field(default_factory=dict)

    def given(self, *conditions: Condition) -> Hypothesis:
        return replace(self, known=self.known.given(*conditions))

    @property
    def free(self) -> frozenset[Symbol]:
        """The symbols other than the observation and the parameters."""
        return (self.model.free | self.prior.free).difference(self.prior.variables)

    def at(self, values: Values) -> Hypothesis:
        """The hypothesis at some values of its other symbols."""
        values = {old: new for old, new in values.items() if old not in self.prior.variables}
        model, prior = (law.with_parameters(law.completed(values)) for law in (self.model, self.prior))
        with facts.under(self.known):
            values = completed(values, (each for fact in self.known.conditions for each in fact.expr.free))
        return replace(self, model=model, prior=prior, known=facts_at(self.known, values, frozenset())[0])


class Integrals(NamedTuple):
    """Likelihood times prior, integrated under each hypothesis, with the priors' parts as they stand."""

    values: list[Expr]
    known: Facts
    observed: frozenset[Symbol]


def hypotheses_of(pairs: Sequence[Any], data: Any, assume: Any) -> list[Hypothesis]:
    """Hypotheses about the same observation, from pairs (model, prior)."""
    if not isinstance(pairs, list | tuple) or len(pairs) < 2:
        raise ModelError("there must be two or more hypotheses, each a pair (model, prior)")
    laws = [_laws(pair, f"H{index}") for index, pair in enumerate(pairs)]
    separate = all_apart(law for pair in laws for law in pair)
    laws = list(zip(separate[::2], separate[1::2], strict=True))
    inputs.check_names(symbol for pair in laws for law in pair for symbol in law.symbols)
    first, found = laws[0][0], []
    parameters = {v for _, prior in laws for v in prior.variables}  # a fact about one is not about those that lack it
    for index, (model, prior) in enumerate(laws):
        refuse_unknowns(data, model, prior)
        model, prior = _aligned(model, first, data), _with_covariates(model, data, prior)
        prior, lengths = _sized(model, data, prior)
        if data is not None:
            refuse_ties_to_data(model, prior.variables, assume, prior)
        prior, others = cut_at_entries(prior, assume)
        known = stated_together((model, prior), others).without(*parameters - model.symbols - prior.symbols)
        prior = within_range(prior, known)
        if not prior.parts:
            raise ModelError(f"the prior of H{index} has no mass where the model's parameters may lie")
        if len(prior.parts) == 1:  # so that a point mass at t0 says that t0 is in range
            [part] = prior.parts
            outer = [c for c in part.constraints if c.expr.free.isdisjoint(prior.bound)]
            inner = tuple(c for c in part.constraints if c not in outer)
            known = known.given(*outer)
            prior = replace(prior, parts=(replace(part, constraints=inner),), stated=prior.stated.given(*outer))
        if _events(model) is None:  # else its lifetimes are normalised, and the law of the censoring cancels
            require_normalised(model, known.merged(prior.given).without(*model.variables), "a Bayes factor")
        found.append(Hypothesis(f"H{index}", model, prior, known, lengths))
    return found


def _laws(pair: Any, name: str) -> tuple[Law, Law]:
    pair = (pair, None) if isinstance(pair, Law) else pair
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ModelError(f"{name} must be a pair (model, prior), or a model without parameters, not {pair!r}")
    model = model_of(pair[0], f"the model of {name}")
    prior = NO_PARAMETERS if pair[1] is None else law_of(pair[1], f"the prior of {name}")
    is_used = any(mentions(each.expr, prior.variables) for each in model.symbols)
    is_idle = not is_used and not any(part.axes for part in prior.parts)
    return (model, NO_PARAMETERS) if is_idle else model_and_prior(model, prior)


def _with_covariates(model: Law, data: Any, prior: Law) -> Law:
    """The prior at the covariates that the data give, which a g-prior mentions."""
    if data is None or not isinstance(model, Sample):
        return with_covariates(model, data, prior)
    names = {marker.name for marker in markers_in(prior.free)}
    columns = {key: column for key, column in model.named(data).items() if name_of(key) in names}
    return law_of(prior.subs(columns), "the prior") if columns else prior


def _sized(model: Law, data: Any, prior: Law) -> tuple[Law, Mapping[Symbol, Expr]]:
    """The prior at the lengths that the model gives its vectors, on which its constant depends; and those lengths."""
    if not prior.has_columns:
        return prior, {}
    from bayes_sym.vectors.observed import at_lengths, lengths_in

    lengths = lengths_in(model, data, prior.variables)
    return at_lengths(prior, lengths), lengths


def _aligned(model: Law, first: Law, data: Any) -> Law:
    """The model with its variables in the order of the first model's, which is the order of the data."""
    if set(model.variables) == set(first.variables):
        model = model if model.variables == first.variables else replace(model, variables=first.variables)
    elif data is None or len(model.variables) != len(first.variables) or set(model.variables) & set(first.variables):
        names = (", ".join(str(v.source) for v in law.variables) for law in (first, model))
        raise ModelError("the models must describe the same observation, but one is of {} and one of {}".format(*names))
    if isinstance(model, Sample) and isinstance(first, Sample) and data is None and model.span != first.span:
        raise ModelError(f"the samples must have one size, and not {first.size} and {model.size}")
    if _events(model) != _events(first):
        raise ModelError("the law of the censoring cancels only if every model has the same censor(observed=e)")
    if _densities(model) != _densities(first):
        raise ModelError("one model gives probabilities and another densities, whose ratio means nothing")
    if _atoms_beside_density(model) != _atoms_beside_density(first):
        raise ModelError("one model gives a value a probability where the other has a density: give both that atom")
    return model


def _events(model: Law) -> str | None:
    """The name of the event indicators, if the model is censored by them and so is only a likelihood."""
    return name_of(model.failed) if isinstance(model, CensoredSample) and model.mass is Mass.EVIDENCE else None


def _densities(model: Law) -> set[int]:
    """In how many dimensions its parts are continuous."""
    return {part.dimension for part in model.parts}


def _atoms_beside_density(model: Law) -> set[tuple[Expr, ...]]:
    """The places of the atoms of a model, or of its items, if it has a density too."""
    if model.vectors:
        region = model.parts[0].constraints
        spread = (v for v, discrete in model.parts[0].axes if not discrete and not tags(region, Says.ONLY_ATOMS, v))
        return {call.args[1:] for marker in spread for call in tags(region, Says.ATOM, marker)}
    places = {tuple(value for _, value in part.points) for part in model.parts if part.points}
    return places if len(_densities(model)) > 1 else set()


def within_range(prior: Law, known: Facts) -> Law:
    """The prior where the facts allow its variables to lie. An atom may be at the end of a range."""
    ranges = [c for c in about(known, prior.variables) if not is_itemwise(c) and not tag_of(c)]
    with facts.under(known.without(*prior.variables)):
        return _of_parts(prior, [part.times(ONE, loosened(ranges, part)) for part in prior.parts])


def restricted(law: Law, conditions: Sequence[Condition], known: Facts) -> Law:
    """The law where the conditions hold, not normalised. A point is nothing to a density."""
    parts = []
    with facts.under(known.without(*law.variables)):
        for part in law.parts:
            spread = {axis.variable for axis in part.axes if not axis.discrete}
            own = [_as_event(condition, part) for condition in conditions]
            thin = [c for c in own if c.signs in (NIL, NONZERO) and _is_thin(at(c, dict(part.points)), spread)]
            if not any(condition.signs == NIL for condition in thin):
                parts.append(part.times(ONE, [c for c in own if c not in thin]))
        return _of_parts(law, parts)


def _as_event(condition: Condition, part: Part) -> Condition:
    """An equation in a vector whose items have atoms may have mass, as Σt_i² = 0 has under spikes and slabs."""
    is_spiked = any(tags(part.constraints, Says.ATOM, marker) for marker in markers_in(condition.expr.free))
    return facts.positive(indicator([condition])) if is_spiked and condition.signs in (NIL, NONZERO) else condition


def _is_thin(condition: Condition, spread: set[Symbol]) -> bool:
    """Whether it is about the zeros of a smooth function of a continuous variable."""
    expr = condition.expr
    return not expr.free.isdisjoint(spread) and not kinks(expr) and not floors(expr)


def _of_parts(law: Law, parts: Sequence[Part]) -> Law:
    kept, stated = tuple(part for part in parts if part.weight is not ZERO), facts.current()
    return replace(law, stated=stated) if kept == law.parts else Law(law.variables, kept, stated, observed=law.observed)


def integrals(hypotheses: Sequence[Hypothesis], data: Any, power: Expr = ONE) -> Integrals:
    """The integrals of a power of each likelihood. One is 0 where its hypothesis rules the data out."""
    found: list[Likelihood | None] = []
    for hypothesis, its_data in zip(hypotheses, data_for_each([each.model for each in hypotheses], data), strict=True):
        try:
            found.append(likelihood(hypothesis.model, its_data, hypothesis.known))
        except ImpossibleError:
            found.append(None)
            if found.count(None) == len(hypotheses):
                raise
    regions = [each.constraints for each in found if each]
    values, known, observed = [], facts.NO_FACTS, frozenset[Symbol]()
    for hypothesis, each in zip(hypotheses, found, strict=True):
        if each is None:
            values.append(ZERO)
            continue
        prior = hypothesis.prior
        with facts.under(each.known.given(*each.constraints)):
            parts, stated = weighed(prior, replace(each, value=each.value**power))
        fixed = [c for c in each.constraints if c.expr.free.isdisjoint(prior.variables)]
        own = [c for c in fixed if not all(_implies(region, c, each.known) for region in regions)]
        outer = each.known.without(*prior.variables).given(*(c for c in fixed if c not in own))
        with facts.under(stated):
            value = replace(prior, parts=tuple(parts)).integral()
        with facts.under(outer):
            values.append(when(facts.positive(indicator(map(_of_all_items, own))), value))
        known, observed = inputs.merged(known, outer), observed | each.observed | prior.observed
    return Integrals(values, known, observed)


def _of_all_items(condition: Condition) -> Condition:
    """A condition on each item as one on a statistic, which data can fill."""
    if not is_itemwise(condition) or tag_of(condition):
        return condition
    return for_all(condition, span_of(markers_in(condition.expr.free)[0], facts.current().conditions))


def spent(hypotheses: Sequence[Hypothesis], data: Any, power: Expr | None = None) -> Integrals:
    """The integrals for a training sample or a fraction of the likelihood, which must be finite and positive."""
    found, values = integrals(hypotheses, data, power or ONE), []
    what, remedy = ("the fraction", "a larger one") if power else ("the training sample", "more of the data")
    for each, value in zip(hypotheses, found.values, strict=True):
        if_infinite = f"{what} leaves the prior of {each.name} improper, so take {remedy}"
        values.append(Meaning(Kind.MASS, if_infinite, f"the data are impossible under {each.name}").of(value))
    return found._replace(values=values)


def _implies(region: Sequence[Condition], condition: Condition, known: Facts) -> bool:
    with facts.under(known.given(*region)):
        return condition in region or bool(facts.decide(condition))
