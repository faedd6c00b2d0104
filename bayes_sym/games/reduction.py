"""A sample as the law of its sufficient statistic, which has the same Bayes risks and the same minimax risk."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from bayes_sym.algebra.expr import Symbol
from bayes_sym.errors import BayesSymError
from bayes_sym.inference.sufficiency import sufficient_statistic
from bayes_sym.laws.law import Law
from bayes_sym.results.result import Result
from bayes_sym.samples.sample import Sample


def reduced(model: Law, *parameters: Symbol) -> tuple[Law, Result] | None:
    """The law of a scalar sufficient statistic, and that statistic, if the model is a sample that has one."""
    with suppress(BayesSymError):
        if isinstance(model, Sample):
            statistic = sufficient_statistic(model, *(parameter.source for parameter in parameters))
            if statistic.shape is None:
                known = statistic.given.without(*parameters)
                on_data = Result(statistic.definitions, known, statistic.label, observed=statistic.observed)
                return model.law_of(statistic.expr, sp.Dummy("w", real=True)), on_data
    return None
