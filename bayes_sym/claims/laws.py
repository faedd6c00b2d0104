"""A claim that a law is another: the same support, and the same density on it."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.claims.scalars import Terms, density_variables, judge
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.results.result import Result
from bayes_sym.results.setting import closure
from bayes_sym.results.verdict import Verdict, worst


def _names(law: Law) -> str:
    return ", ".join(str(variable.source) for variable in law.variables)


def _kinds(law: Law) -> set[int]:
    """The dimensions of the parts that have a density: 0 stands for atoms and counts."""
    return {sum(not axis.discrete for axis in part.axes) for part in law.parts}


def _inside(law: Law) -> Expr:
    """1 on the closure of what all the parts share, and 0 elsewhere."""
    smooth = [axis.variable for part in law.parts for axis in part.axes if not axis.discrete]
    whole = [facts.zero(v.expr - floor(v.expr)) for v in law.variables if law.given.is_integer(v.expr)]
    shared = (c if c.expr.free.isdisjoint(smooth) else closure(c) for c in common_constraints(law.parts))
    return indicator([*shared, *whole])


def is_kernel(law: Law) -> bool:
    """Whether a law is defined only up to a constant, as an improper prior is, and an improper marginal is not."""
    return law.mass in (Mass.RAW, Mass.AS_WRITTEN) and law.proper is False


def kernel_of(law: Law) -> Result:
    """The density, but without a normalising constant that only quadrature could give."""
    if not is_open(law.outcome.values[0]):
        return law
    with facts.under(law.given):
        return Result([density_of(law.parts)], law.given)


def judge_law(truth: Law, claim: Law, terms: Terms) -> Verdict:
    if set(truth.variables) != set(claim.variables):
        raise ModelError(f"the result is a law of {_names(truth)}, and the claim is a law of {_names(claim)}")
    if _kinds(truth) != _kinds(claim):
        witness = judge(truth, _on_support(claim, truth), terms).witness
        return Verdict("refuted", "one has a density where the other has atoms", witness)
    if claim.mass is Mass.ONE and truth.proper is not False and not terms.over:
        # Both have mass 1, so a claim that is right on the true support has none left for elsewhere.
        verdict = judge(truth, _on_support(claim, truth, claim.scale), terms)
        return replace(verdict, reason="the densities are exactly equal") if verdict.status == "proved" else verdict
    in_proportion = replace(terms, over=truth.variables)
    density = judge(kernel_of(truth), _on_support(claim, truth), in_proportion, density_variables(truth))
    return worst([density, _no_wider(truth, claim, terms)]) if density else density


def _on_support(claim: Law, truth: Law, scale: Expr | int = 1) -> Result:
    with facts.under(truth.given):
        return Result([_inside(claim) * density_of(claim.parts) * scale], truth.given)


def _no_wider(truth: Law, claim: Law, terms: Terms) -> Verdict:
    """Whether each part of the claim lies within the true support."""
    verdicts = []
    for part in claim.parts:
        known = part.inside(truth.stated).given(*part.equations, *truth.outcome.conditions)
        with facts.under(known):
            verdicts.append(judge(Result([_inside(truth)], known), sp.S.One, replace(terms, over=())))
    verdict = worst(verdicts)
    return verdict if verdict.status != "refuted" else replace(verdict, reason="the claimed support is too wide")
