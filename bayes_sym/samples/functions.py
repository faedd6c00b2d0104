"""The law of a function of a sample."""

from __future__ import annotations

from typing import Any

import sympy as sp

from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.samples.sample import Sample, repeated


def transformed_sample(sample: Sample, variable: Any, function: Any) -> Law:
    """The sample of a function of each observation, or else the law of a statistic."""
    listed = function if isinstance(function, list | tuple) else [function]
    terms = sp.Tuple(*(inputs.sympy_of(each, "the function") for each in listed))

    if sample.item is None or not sample.is_of_one_item(terms):
        return sample.law_of(function, variable)
    item = sample.item.transform(variable, function)
    whole = repeated(item, sample.index, sample.span, item.stated.with_integers([sample.index]))
    return whole.with_facts(lambda stated: stated.without(sample.index))
