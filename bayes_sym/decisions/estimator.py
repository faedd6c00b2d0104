"""The Bayes estimator."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.statistics import KINDS
from bayes_sym.decisions.estimands import by_its_estimand
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.minimiser import Minimiser
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.inference.likelihood import hold_to_facts
from bayes_sym.inference.posterior import model_and_prior, posterior_law
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about, marginal_of
from bayes_sym.laws.parts import common_signs
from bayes_sym.laws.properties import conditional_label
from bayes_sym.results import inputs
from bayes_sym.results.filling import by_item
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.observed import by_name, is_about_sample


def _about_estimand(belief: Law, loss: Loss) -> Law:
    """A law of vectors, reduced to the scalars and entries that the loss mentions."""
    if not belief.vectors:
        return belief
    with facts.under(belief.given):
        function = loss.read()
    if not function.free.isdisjoint(belief.vectors):
        return belief
    needed = sorted((s for s in function.free if mentions(s.expr, belief.variables)), key=lambda s: s.key)
    return replace(marginal_of(belief, needed), update=belief.update) if needed else belief


def best_decision(belief: Law, loss: Loss, label: Label) -> Result:
    """The decision of least expected loss under a normalised law, whose facts may restrict the decision."""
    if any(decision.is_Matrix for decision in loss.decisions):
        from bayes_sym.decisions.vectors import best_vectors

        return best_vectors(belief, loss, label, best_decision)
    if belief.has_columns:
        from bayes_sym.decisions.vectors import in_scalars

        belief, loss = in_scalars(belief, loss)
    whole, loss = loss, loss.of_one_item()
    singles = (s for part in belief.parts for s in part.free for vector in belief.vectors if vector.position_of(s))
    if loss is not whole and (single := next((s for s in singles if s not in belief.vectors), None)):
        raise ModelError(
            f"{single.source} is unlike the other entries, so they have no one estimator: estimate one entry at a time"
        )
    belief, decisions = _about_estimand(belief, loss), loss.symbols
    with facts.under(belief.given.given(*common_signs(belief.parts, belief.variables, belief.given))):
        domain = [*about(belief.stated, decisions), *loss.domain(belief.variables, with_rims=True)]
        facts.learn(*domain)
        function = loss.read()
    inputs.check_names(belief.symbols | function.free)
    law = replace(belief, stated=belief.stated.without(*decisions))
    expected = conditional_label("E", r"\operatorname{E}", loss.expr, law)
    minimisers = [Minimiser(law, function, decisions, tuple(dict.fromkeys(domain)), i) for i in range(len(decisions))]
    definitions = [deferred(minimiser, minimiser.free) for minimiser in minimisers]
    if len(decisions) == 1 and (reduced := by_its_estimand(minimisers[0])):
        law, definitions = reduced[0], [reduced[1]]
    rho = Label("ρ(%s)", r"\rho(%s)", (list(loss.decisions),))
    opening = Line("objective", "The decision minimises the expected loss", rho, expected, law.stated)
    shape = (len(decisions), 1) if len(decisions) > 1 else None
    return Result(definitions, law.stated, label, (law, opening), shape, law.observed)


def _refuse_ties(loss: Loss, stated: list[Any]) -> None:
    """The entries of a decision are chosen one at a time, so a fact must be about each alike."""
    for decision in (d for d in loss.decisions if d.is_Indexed and not all(k.is_number for k in d.indices)):
        for fact in (fact for fact in stated if isinstance(fact, sp.Basic) and fact.has(decision.base)):
            entries = {entry for entry in fact.atoms(sp.Indexed) if entry.base == decision.base}
            if entries != {decision} or any(each.has(decision.base) for each in fact.atoms(*KINDS)):
                raise ModelError(
                    f"a fact about the decisions must be about {decision} alone, and {fact} is not: "
                    "write the problem item by item, with a symbol for each decision"
                )


def estimator_of(model: Law, prior: Law, loss: Any, data: Any, assume: Any) -> Result:
    """The Bayes estimator, not yet worked out."""
    model, prior = model_and_prior(model, prior)
    taken = {symbol.source for law in (model, prior) for symbol in (*law.free, *law.variables)}
    loss = loss_of(loss, prior, model).named_by(inputs.listed_facts(assume), taken)
    is_for_each_item = prior.vectors and loss.decisions[0].is_Indexed
    stated = [*loss.assumed, *inputs.listed_facts(assume)]
    _refuse_ties(loss, stated)
    written = [*stated, *(loss.expr.atoms(sp.Indexed) if is_for_each_item else [loss.expr])]
    if is_about_sample(model, data, written):
        hold_to_facts(model, data, stated)
        return estimator_of(model, prior, loss, None, assume).subs(by_name(model, data))
    if data is not None and not set(model.variables).isdisjoint(map(inputs.variable, loss.expr.free_symbols)):
        raise ModelError("the loss mentions the model's variable: derive the estimator without data, then use .subs")
    belief = posterior_law(model, prior, data, stated)
    observed = [symbol.expr for symbol in sorted(belief.observed, key=lambda symbol: symbol.key)]
    label = Label("δ(%s)", r"\delta(%s)", (observed,)) if observed else Label("δ", r"\delta")
    return best_decision(belief, loss, label)


def bayes_estimator(model: Law, prior: Law, loss: Loss | None = None, data: Any = None, assume: Any = ()) -> Result:
    """The decision of least posterior expected loss: a column, if the loss has several decisions.

    Facts about the decision, such as `d >= 0`, restrict it.
    """
    return by_item(estimator_of(model, prior, loss, data, assume).derived())
