"""A claim that a law is another: the same support, and the same density on it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.signs import NIL, POSITIVE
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


def _kernel_of(law: Law) -> Result:
    """The density, but without a normalising constant that only quadrature could give."""
    if not is_open(law.outcome.values[0]):
        return law
    with facts.under(law.given):
        return Result([density_of(law.parts)], law.given)


def _bounds(condition: Condition, law: Law) -> set[tuple[Symbol, bool]]:
    """The variables that a condition bounds, each with whether it does so from below."""
    lines = ((variable, polynomial.linear(condition.expr, variable)) for variable in law.variables)
    slopes = ((variable, line[1].number) for variable, line in lines if line)
    return {(variable, (slope > 0) == bool(condition.signs & POSITIVE)) for variable, slope in slopes if slope}


def judge_density(truth: Law, claim: Any, terms: Terms) -> Verdict:
    """A formula is compared on the support. A bound that it states for a variable must not reach beyond that."""
    verdict = judge(_kernel_of(truth) if terms.over else truth, claim, terms, density_variables(truth))
    stated = {bound for condition in terms.stated if condition.signs != NIL for bound in _bounds(condition, truth)}
    constraints = common_constraints(truth.parts)
    ends = [constraint for constraint in constraints if _bounds(constraint, truth) & stated]
    if not verdict or not ends:
        return verdict
    known = truth.own_axes(truth.stated).given(*(c for c in constraints if c not in ends))
    return worst([verdict, _within_support(truth, known, terms)])


def judge_law(truth: Law, claim: Law, terms: Terms) -> Verdict:
    if set(truth.variables) != set(claim.variables):
        raise ModelError(f"the result is a law of {_names(truth)}, and the claim is a law of {_names(claim)}")
    if _kinds(truth) != _kinds(claim):
        witness = judge(truth, _on_support(claim, truth), terms).witness
        if terms.stated and not witness:
            return Verdict("undecided", "one has atoms, which may have no mass under the claim's conditions")
        return Verdict("refuted", "one has a density where the other has atoms", witness)
    if claim.mass is Mass.ONE and truth.mass is not Mass.KERNEL and truth.properness is not False and not terms.over:
        # Both have mass 1, so a claim that is right on the true support has none left for elsewhere.
        verdict = judge(truth, _on_support(claim, truth, claim.scale), terms)
        return replace(verdict, reason="the densities are exactly equal") if verdict.status == "proved" else verdict
    in_proportion = replace(terms, over=truth.variables)
    density = judge(_kernel_of(truth), _on_support(claim, truth), in_proportion, density_variables(truth))
    regions = (part.inside(truth.stated).given(*part.equations) for part in claim.parts)
    return worst([density, *(_within_support(truth, known, terms) for known in regions)]) if density else density


def _on_support(claim: Law, truth: Law, scale: Expr | int = 1) -> Result:
    with facts.under(truth.given):
        return Result([_inside(claim) * density_of(claim.parts) * scale], truth.given)


def _within_support(truth: Law, known: Facts, terms: Terms) -> Verdict:
    """Whether the true support covers the region where some facts hold."""
    with facts.under(known := known.given(*truth.outcome.conditions)):
        inside = Result([_inside(truth)], known)
    verdict = judge(inside, sp.S.One, replace(terms, over=()))
    if verdict.status != "refuted":
        return verdict
    return replace(verdict, reason="the claimed support is too wide (1 stands for inside, and 0 for outside)")
