"""A claim that a law is another: the same support, and the same density on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import ITEM, Generic, span_of
from bayes_sym.algebra.piecewise import Choice, conjuncts, indicator
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.statistics import LEAST, aggregate, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.claims.cases import Region
from bayes_sym.claims.scalars import Terms, as_result, density_variables, judge
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.results import inputs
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


def _bounds(condition: Condition, variables: Iterable[Symbol]) -> set[tuple[Symbol, bool]]:
    """The variables that a condition bounds, each with whether it does so from below."""
    lines = ((variable, polynomial.linear(condition.expr, variable)) for variable in variables)
    slopes = ((variable, facts.sign(line[1])) for variable, line in lines if line)
    return {(variable, bool(condition.signs & slope)) for variable, slope in slopes if slope in (POSITIVE, NEGATIVE)}


def _also_bounded(ends: Iterable[Condition], by: Iterable[Condition], variables: Sequence[Symbol]) -> list[Condition]:
    """The ends on whose side of a variable the other conditions have a bound too."""
    stated = {bound for condition in by if condition.signs != NIL for bound in _bounds(condition, variables)}
    return [end for end in ends if _bounds(end, variables) & stated]


def endless_sides(stated: Iterable[Any]) -> frozenset[tuple[Symbol, bool]]:
    """The symbols that some statements let run to infinity in so many words, each with whether it is downwards."""
    parts = [part for fact in stated if isinstance(fact, sp.Basic) for part in sp.And.make_args(fact)]
    links = [(c.lts, c.gts) for c in parts if isinstance(c, sp.Lt | sp.Le | sp.Gt | sp.Ge)]
    for member, span in (c.args for c in parts if isinstance(c, sp.Contains) and isinstance(c.args[1], sp.Interval)):
        links += [(span.inf, member), (member, span.sup)]
    sides = [(high, True) for low, high in links if low is -sp.oo] + [(lo, False) for lo, hi in links if hi is sp.oo]
    return frozenset((symbol(side), is_down) for side, is_down in sides if side.is_Symbol)


def _switches(claim: Any, known: Facts) -> list[Condition]:
    """The conditions outside which the claim's own formula is 0."""
    with facts.under(known):
        factors = as_result(claim, known, "the claim").definitions[0].factors
        switches = (base for base in factors if isinstance(base, Call) and isinstance(base.head, Choice))
        return [c for s in switches if _may_vanish(s) for c in conjuncts(facts.nonzero(s.expr))]


def _may_vanish(choice: Call) -> bool:
    branches = choice.args[1:]
    inner = (each.base for each in branches if isinstance(each.base, Call) and isinstance(each.base.head, Choice))
    return ZERO in branches or any(map(_may_vanish, inner))


def _bounds_of_likelihood(truth: Law, claim: Any, terms: Terms) -> Iterator[Verdict]:
    """A bound that the data put on a parameter, in a condition or an indicator, must not reach beyond the support."""
    parameters = [symbol for symbol in terms.over if symbol not in truth.variables]
    constraints = common_constraints(truth.parts)
    moving = [c for c in constraints if c.signs != NIL and _bounds(c, parameters)]
    if not moving:
        return
    known = truth.own_axes(truth.stated).given(*(c for c in constraints if c not in moving))
    with facts.under(known):
        own = [*terms.stated, *_switches(claim, known)]
        by_data = [condition for condition in own if not condition.expr.free.isdisjoint(truth.variables)]
        ends = _also_bounded(moving, by_data, parameters)
        spills = [indicator([*own, facts.positive(-_least_slack(end, truth))]) for end in ends]
    for spill in spills:
        yield _about_support(judge(Result([ZERO], known), Result([spill], known), Terms()))


def _least_slack(bound: Condition, law: Law) -> Expr:
    """What is negative where a bound fails, for any item if it is about each of a sample's."""
    slack = bound.expr if bound.signs & POSITIVE else -bound.expr
    vectors = [variable for variable in law.variables if isinstance(variable, Generic) and variable in slack.free]
    if not vectors or statistics_in(slack.free):
        return slack
    item = substitute(slack, {each: each.at(ITEM.expr) for each in slack.free if isinstance(each, Generic)})
    return aggregate(LEAST, item, ITEM, span_of(vectors[0], law.given.conditions))


def judge_density(truth: Law, claim: Any, terms: Terms) -> Verdict:
    """A formula is compared on the support. A bound that it states for a variable must not reach beyond that."""
    drops_constant = terms.over and set(terms.over) <= set(truth.variables)  # which may depend on any other symbol
    verdict = judge(_kernel_of(truth) if drops_constant else truth, claim, terms, density_variables(truth))
    if verdict and terms.over and not drops_constant:
        verdict = worst([verdict, *_bounds_of_likelihood(truth, claim, terms)])
    return worst([verdict, *_range_of_density(truth, claim, terms)]) if verdict else verdict


def _range_of_density(truth: Law, claim: Any, terms: Terms) -> Iterator[Verdict]:
    """The claim must not reach past an end of the support that it speaks of."""
    constraints, variables = common_constraints(truth.parts), truth.variables
    own, switches = truth.own_axes(truth.stated), []
    if not truth.vectors and (terms.stated or terms.endless or getattr(claim, "has", lambda _: False)(sp.Piecewise)):
        with suppress(BayesSymError):
            switches = _switches(claim, own)
    stated = [*terms.stated, *switches]
    ends, endless = _also_bounded(constraints, stated, variables), set(terms.endless)
    for end in ends if set(terms.over) <= set(variables) else ():
        if any(c.expr.unit is end.expr.unit for c in stated):  # then it gives the support, and not a part of that
            endless |= {(v, not is_lower) for v, is_lower in _bounds(end, variables) if not own.is_integer(v.expr)}
    if ends := ends + [end for end in constraints if _bounds(end, variables) & endless]:
        known = own.given(*(c for c in constraints if c not in ends))
        verdict = _within_support(truth, known, replace(terms, stated=tuple(stated)))
        if verdict.status == "refuted" and _vanishes_beyond(ends, claim, known, tuple(stated)):
            return
        yield from [verdict] * (verdict.status == "refuted" or not switches)


def _vanishes_beyond(ends: Iterable[Condition], claim: Any, known: Facts, stated: tuple[Condition, ...]) -> bool:
    """Whether a formula is 0 by itself past the ends, as a binomial coefficient is."""
    with suppress(BayesSymError):
        beyond = (known.given(~end) for end in ends if Region(known).within(*stated, ~end))
        verdicts = [judge(Result([ZERO], there), claim, Terms(stated)) for there in beyond]
        return bool(verdicts) and all(verdicts)
    return False


def range_in(condition: sp.Basic, variables: Iterable[Symbol]) -> tuple[sp.Basic, sp.Basic]:
    """The part of a condition that is about some variables, and the rest."""
    sources = {variable.source for variable in variables}
    own = [part for part in sp.And.make_args(condition) if part.free_symbols & sources]
    return sp.And(*own), sp.And(*(part for part in sp.And.make_args(condition) if part not in own))


def is_whole_support(law: Law, condition: sp.Basic) -> bool:
    """Whether the range that a condition gives to a law's variables leaves none of the support out."""
    span, rest = range_in(condition, law.variables)
    if span is sp.true:
        return True
    terms = Terms(tuple(conjuncts(inputs.event(rest))))
    return bool(judge(Result([ONE], law.given), span, terms, density_variables(law)))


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
    return _about_support(judge(inside, sp.S.One, replace(terms, over=())))


def _about_support(verdict: Verdict) -> Verdict:
    if verdict.status != "refuted":
        return verdict
    return replace(verdict, reason="the claimed support is too wide (1 stands for inside, and 0 for outside)")
