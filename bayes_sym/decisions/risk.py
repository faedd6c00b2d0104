"""The loss of a rule, averaged over the data, the parameters, or both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import ITEM, entry_of, markers_in, reindexed
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.sealed import Sealed, sealed_if_unwieldy
from bayes_sym.algebra.statistics import Statistic, replacements
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.asides import BiasAndVariance, MeanOfTheRisk
from bayes_sym.decisions.ends import with_jumps_at_ends
from bayes_sym.decisions.estimator import estimator_of
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.inference.likelihood import observations
from bayes_sym.inference.posterior import model_and_prior, posterior_law
from bayes_sym.laws.law import Law, Mass, law_of
from bayes_sym.laws.operations import chained, normalised, stated_together
from bayes_sym.laws.parts import Part
from bayes_sym.laws.properties import conditional_label
from bayes_sym.laws.restrictions import mentions_any, restricted_prior
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results import inputs
from bayes_sym.results.held import apart
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.observed import by_name, is_about_sample
from bayes_sym.samples.sample import Sample


def _in_own_index(key: Any, value: Any, loss: Loss) -> tuple[Any, Any]:
    """{d[j]: x[j]} says the same as {d[i]: x[i]}."""
    own = next((d for d in loss.decisions if d.is_Indexed and d.base == getattr(key, "base", key)), None)
    if own is None or key in loss.decisions or not key.is_Indexed or not isinstance(value, sp.Expr):
        return key, value
    return own, value.subs(list(zip(key.indices, own.indices, strict=False)))


def rule_of(estimator: Any, loss: Loss) -> dict[Symbol, Expr]:
    """What each decision is, as a function of the data."""
    if any(decision.is_Matrix for decision in loss.decisions):
        from bayes_sym.decisions.vectors import vector_rule

        return vector_rule(estimator, loss)
    if isinstance(estimator, Mapping):
        estimator = {key: value for pair in estimator.items() for key, value in [_in_own_index(*pair, loss)]}
        if set(estimator) != set(loss.decisions):
            raise ModelError(f"the estimator must have the keys {', '.join(map(str, loss.decisions))}")
        entries = [estimator[decision] for decision in loss.decisions]
    elif isinstance(estimator, Result) and estimator.shape is not None:
        entries = [estimator[index] for index in range(len(estimator.definitions))]
    else:
        entries = list(estimator) if isinstance(estimator, list | tuple | sp.MatrixBase) else [estimator]
    if len(entries) != len(loss.decisions):
        raise ModelError(f"the estimator has {len(entries)} entries, and the loss has {len(loss.decisions)} decisions")
    return {d: inputs.expression(entry, "the estimator") for d, entry in zip(loss.symbols, entries, strict=True)}


def incurred(loss: Loss, estimator: Any, *parameters: Symbol, data: tuple[Symbol, ...] = ()) -> Expr:
    """The loss at a rule's decision; for a randomised rule, its average."""
    function = loss.read()
    if isinstance(estimator, Law):
        if set(estimator.variables) != set(loss.symbols):
            raise ModelError("a randomised rule must be a law of the loss's decision symbols")
        return estimator.average(function, Meaning(Kind.RISK, "the average loss is infinite"), signed=False)
    if any(decision.is_Matrix for decision in loss.decisions):
        from bayes_sym.decisions.vectors import incurred_by_vectors

        return incurred_by_vectors(function, estimator, loss, parameters)
    rule = rule_of(estimator, loss)
    if cheats := [p for p in parameters if any(p in value.free for value in rule.values())]:
        raise ModelError(f"the estimator mentions the parameter {cheats[0].source}, which is not observed")
    if len(data) == 1:
        rule = {decision: sealed_if_unwieldy(value, *data) for decision, value in rule.items()}
    with inputs.reading("the loss of this estimator"):
        return substitute(function, {**rule, **replacements(function.free, lambda whole: _with_rule(whole, rule))})


def _with_rule(whole: Statistic, rule: Mapping[Symbol, Expr]) -> Expr | None:
    """A sum over the entries of the decision, with the rule put in for each."""
    places = [(m, m.position_of(d), value) for m in markers_in(whole.free) for d, value in rule.items()]
    each = {
        entry_of(marker, ITEM.expr): reindexed(value, place.base, ITEM.expr)
        for marker, place, value in places
        if place is not None and isinstance(place.base, Symbol)
    }
    return whole.again(whole.span, each) if each else None


def _facts(known: Facts, estimator: Any, loss: Loss, assume: Any, bound: tuple[Symbol, ...]) -> Facts:
    own = estimator.stated if isinstance(estimator, Law) else inputs.facts_of(estimator)
    return inputs.with_assumptions(known.merged(own.without(*bound)), [*loss.assumed, *inputs.listed_facts(assume)])


def _averaged(law: Law, function: Expr, known: Facts, label: Label, name: str, preface: tuple[Any, ...] = ()) -> Result:
    inputs.check_names(law.symbols | function.free)
    with facts.under(known):
        definition = Meaning(Kind.RISK, f"the {name} is infinite").of(
            law.integral(function) * law.scale, [law.scale] if law.scale.factors else []
        )
    shown = Label("E[%s]", r"\operatorname{E}\left[%s\right]", (function,)) if law.vectors else definition
    opening = Line(
        "definition",
        f"The {name} is the mean of the loss",
        label,
        shown,
        known.merged(law.given) if law.vectors else known,
    )
    return Result([definition], known, label, (*preface, opening), observed=law.observed - set(law.variables)).derived()


def risk(model: Law, estimator: Any, loss: Loss, assume: Any = ()) -> Result:
    """The mean loss of an estimator over the data, as a function of the parameters. It may be `oo`."""
    model = law_of(model, "the model")
    loss, estimator = loss_of(loss, None, model), apart(estimator, model)
    known = _facts(model.stated, estimator, loss, assume, model.variables).without(*model.variables, *loss.symbols)
    require_normalised(model, known, "a risk")
    with facts.under(known.merged(model.given)):
        function = incurred(loss, estimator, data=model.variables)
    parameters = [
        s.expr
        for s in sorted(model.free, key=lambda s: s.key)
        if s.source in loss.expr.free_symbols and not known.is_integer(s.expr)
    ]
    label = Label("R(%s)", "R(%s)", (parameters,)) if parameters else Label("R", "R")
    if not isinstance(estimator, Law) and (model.vectors or model.has_columns or len(loss.decisions) > 1):
        from bayes_sym.samples.stein import stein_risk

        with facts.under(known.merged(model.given)):
            if (shrunk := stein_risk(model, loss.read(), rule_of(estimator, loss), known, label)) is not None:
                return shrunk
    asides = []
    if model.vectors and not isinstance(estimator, Law) and [d.is_Symbol for d in loss.decisions] == [True]:
        with facts.under(known.merged(model.given)):
            asides = [BiasAndVariance(model, loss.read(), *next(iter(rule_of(estimator, loss).items())), known)]
    found = _averaged(model, function, known, label, "risk", tuple(asides))
    return with_jumps_at_ends(found, model, function, _facts(facts.NO_FACTS, estimator, loss, assume, model.variables))


def bayes_risk(model: Law, prior: Law, loss: Loss | None = None, estimator: Any = None, assume: Any = ()) -> Result:
    """The risk averaged over the prior, of an estimator or else of the Bayes estimator. It may be `oo`."""
    model, prior = model_and_prior(model, prior)
    loss, estimator = loss_of(loss, prior, model), apart(estimator, model, prior)
    chosen = (*prior.variables, *loss.symbols)
    listed = inputs.listed_facts(assume)  # what was seen does not bear on an average over all data
    assume = [fact for fact in listed if not mentions_any(fact, model.variables) or mentions_any(fact, chosen)]
    prior, assume = restricted_prior(prior, assume, model)
    if estimator is None:
        estimator = estimator_of(model, prior, loss, None, assume)
    known = _facts(stated_together((model, prior)), estimator, loss, assume, model.variables).without(*loss.symbols)
    require_normalised(model, known.merged(prior.given).without(*model.variables), "a Bayes risk")
    both = chained(normalised(prior), model, known.without(*model.variables))
    with facts.under(both.given):
        function = incurred(loss, estimator, *prior.variables, data=model.variables)
    if calls_in(function, Sealed) and len(model.parts) == 1:
        both, function = _data_outermost(both, model.parts[0], function)
    if isinstance(model, Sample):
        model.refuse_lone_variable(function)
    label = Label("r", "r")
    found = _averaged(replace(both, mass=Mass.AS_WRITTEN), function, both.stated, label, "Bayes risk")
    if isinstance(model, Sample) and not prior.vectors:
        own = partial(risk, model, estimator, loss, assume)
        found.preface = (MeanOfTheRisk(own, normalised(prior), found.preface[-1]),)
    return found


def _data_outermost(both: Law, data: Part, function: Expr) -> tuple[Law, Expr]:
    """A mean under a joint law as one total over the data, in place of one for each part of the prior."""
    if data.points or any(not set(data.constraints) <= set(part.constraints) for part in both.parts):
        return both, function
    if any(not c.expr.free.isdisjoint(set(both.variables) - set(dict(data.axes))) for c in data.constraints):
        return both, function
    totals = []
    with facts.under(data.inside(both.stated)):
        for part in both.parts:
            axes = tuple(axis for axis in part.axes if axis not in data.axes)
            region = tuple(c for c in part.constraints if c not in data.constraints)
            totals.append(replace(part, axes=axes, constraints=region).integral(function))
        return replace(both, parts=(replace(data, weight=add(totals)),)), ONE


def posterior_loss(
    model: Law, prior: Law, loss: Loss | None = None, estimator: Any = None, data: Any = None, assume: Any = ()
) -> Result:
    """The posterior expected loss of an estimator, or else of the Bayes estimator. It may be `oo`."""
    model, prior = model_and_prior(model, prior)
    loss, estimator = loss_of(loss, prior, model), apart(estimator, model, prior)
    is_tied = is_about_sample(model, data, [loss.expr, *loss.assumed, *inputs.listed_facts(assume)])
    if is_tied or (data is not None and model.vectors and (estimator is not None or prior.vectors)):
        return posterior_loss(model, prior, loss, estimator, None, assume).subs(by_name(model, data))
    if estimator is None:
        estimator = estimator_of(model, prior, loss, data, assume)
    belief = posterior_law(model, prior, data, [*loss.assumed, *inputs.listed_facts(assume)])
    known = _facts(belief.stated, estimator, loss, (), prior.variables).without(*loss.symbols)
    with facts.under(known.merged(belief.given)):
        function = incurred(loss, estimator, *prior.variables)
        if data is not None and not function.free.isdisjoint(set(model.variables) - belief.observed):
            rows = observations(model, data)
            if len(rows) != 1:
                raise ModelError("the estimator is a function of one observation, and the data are a sample")
            function, known = substitute(function, rows[0]), known.without(*rows[0])
    label = conditional_label("E", r"\operatorname{E}", Label("L", "L"), belief)
    return _averaged(belief, function, known, label, "posterior expected loss", (belief,))
