"""A model as the law of its sufficient statistic, which has the same Bayes risks and the same minimax risk."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.inference.sufficiency import sufficient_statistic
from bayes_sym.laws.law import Law
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.sample import Sample


def reduced(model: Law, *parameters: Symbol) -> tuple[Law, Result] | None:
    """The law of a scalar sufficient statistic, and that statistic, if the model has one."""
    with suppress(BayesSymError):
        if isinstance(model, Sample):
            statistic = sufficient_statistic(model, *(parameter.source for parameter in parameters))
            if statistic.shape is None:
                known = statistic.given.without(*parameters)
                on_data = Result(statistic.definitions, known, statistic.label, observed=statistic.observed)
                return model.law_of(statistic.expr, sp.Dummy("w", real=True)), on_data
        elif len(parameters) == 1 and (summary := _natural_statistic(model, parameters[0])) is not None:
            w, known = sp.Dummy("w", real=True), model.given.without(*parameters)
            on_data = Result([summary], known, Label("T", "T"), observed=frozenset(model.variables))
            law = _worked_out(model.transform(w, on_data.expr))
            return None if law is None else (law, on_data)
    return None


def _worked_out(law: Law) -> Law | None:
    """The law without the integrals that define its density, if they have closed forms."""
    outcomes = [derive([part.weight], part.inside(law.stated)) for part in law.parts]
    if any(outcome.conditions or is_open(outcome.values[0]) for outcome in outcomes):
        return None
    pairs = zip(law.parts, outcomes, strict=True)
    return replace(law, parts=tuple(replace(part, weight=outcome.values[0]) for part, outcome in pairs))


def _natural_statistic(model: Law, t: Symbol) -> Expr | None:
    """The T of a score a(t) T(x) + b(t), for several continuous observations whose support is fixed."""
    [part, *others], variables = model.parts, model.variables
    if others or model.has_columns or len(part.axes) < 2 or any(axis.discrete for axis in part.axes):
        return None
    if any(t in condition.expr.free for condition in part.constraints):
        return None
    with facts.under(model.given), suppress(NoDerivativeError):
        score = log_derivative(part.weight, t)
        summary = (score - polynomial.expand_in(score, *variables).get(ONE, ZERO)).split(*variables)[1]
        return None if t in summary.free or summary.free.isdisjoint(variables) else summary
    return None
