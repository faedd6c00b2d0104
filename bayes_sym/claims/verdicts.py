"""A claim that a verdict is True or False."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.claims.cases import Region
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.results import inputs
from bayes_sym.results.verdict import Verdict, worst


def judge_verdict(result: Verdict, claim: Any, assume: Sequence[Any]) -> Verdict:
    """Conditions change the question, so it is asked again under them."""
    if not isinstance(claim, bool):
        raise ModelError("a verdict can be claimed only to be True or False")
    stated = [part for fact in assume for part in conjuncts(inputs.event(fact, "a condition"))]
    if not stated:
        return _as_claimed(result, claim)
    if (region := Region(facts.NO_FACTS).within(*stated)) is None:
        raise ModelError("no point could be found that meets the claim's conditions")
    symbols = {symbol.source for condition in stated for symbol in condition.expr.free}
    if (ask := getattr(result, "ask", None)) is None:
        if symbols <= result.conditions.free_symbols and region.within(~inputs.event(result.conditions)) is None:
            return _as_claimed(replace(result, conditions=sp.true), claim)
        return Verdict("undecided", "this verdict cannot be sought again: give the conditions to its own question")
    verdict = _as_claimed(ask(assume), claim)
    if not verdict or symbols.isdisjoint(verdict.conditions.free_symbols):
        return verdict
    # The claim has a condition of its own in the same symbols, so it also speaks of where the verdict's fails.
    try:
        rest = _as_claimed(ask([*assume, ~verdict.conditions]), claim)
    except BayesSymError as error:
        return Verdict("undecided", f"where a condition of the verdict fails: {error}")
    return worst([replace(verdict, conditions=sp.true), rest])


def _as_claimed(result: Verdict, claim: bool) -> Verdict:
    if result.status == "undecided" or bool(result) == claim:
        status = "proved" if result.status == "refuted" else result.status
        return Verdict(status, result.reason, conditions=result.conditions)
    return Verdict("refuted", f"the verdict is {result.status}: {result.reason}", result.witness)
