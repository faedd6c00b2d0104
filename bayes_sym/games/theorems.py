"""The theorems that make a rule minimax, each with its hypotheses checked."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.substitution import refine
from bayes_sym.comparison.arguments import Argued, Argument, equations, says
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, UndefinedError
from bayes_sym.games.contest import (
    Approach,
    Contest,
    Floor,
    UndecidedError,
    in_the_limit,
    needs_to_be_proper,
)
from bayes_sym.games.equalisers import equalised
from bayes_sym.games.parameters import support_of
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.properties import assumed
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import Values, described
from bayes_sym.results.steps import Label
from bayes_sym.vectors.result import MatrixResult

CONSTANT = (
    "A Bayes estimator under a proper prior whose risk is constant on the prior's support is minimax there, and that "
    "prior is least favorable: no rule has a smaller greatest risk, because none has a smaller Bayes risk"
)
GREATEST = (
    "A rule whose risk never exceeds the Bayes risk of a proper prior is minimax, and that prior is least favorable: "
    "the rule is Bayes, its risk is greatest where the prior puts mass, and no rule has a smaller Bayes risk"
)
LIMIT = (
    "A rule whose risk never exceeds a limit of Bayes risks of proper priors is minimax: "
    "every rule's greatest risk is at least each of those Bayes risks"
)
DELTA = Label("δ", r"\delta")


@dataclass(frozen=True)
class Proof:
    """That the `estimator` is minimax in a contest, given the `verdict` that its risk never exceeds the `floor`."""

    contest: Contest
    prior: Law
    estimator: Result
    floor: Floor
    theorem: str
    verdict: Argued
    argument: Argument
    values: Values = field(default_factory=dict)
    beyond: Argued | None = None  # why the claim is about less than the model allows


def _with_formula(rule: Result, entries: Sequence[Expr], known: Facts) -> Result:
    """A rule of the same shape. It has no conditions, which may fail for hyperparameters that will not be chosen."""
    if isinstance(rule, MatrixResult):
        return MatrixResult(entries, known, rule.left, rule.right, rule.label, observed=rule.observed)
    return Result(entries, known, rule.label, shape=rule.shape, observed=rule.observed)


def _solved(values: Values, words: str) -> list[Line]:
    return [says(words, equations([(symbol.expr, value) for symbol, value in values.items()]))] if values else []


def _level(risk: Result, prior: Law) -> Expr | None:
    """The risk's value on the prior's support, if it is shown to have only one."""
    found = set()
    for part in prior.parts:
        here = risk.with_values(dict(part.points)) if part.is_atom else risk
        with facts.under(part.inside(here.given)):
            needs = [c.expr for c in here.outcome.conditions if not facts.decide(c)]
            found.add(value := refine(here.outcome.values[0]))
        if value is INFINITY or is_open(value) or any(mentions(each, prior.variables) for each in (value, *needs)):
            return None
        if any(c not in risk.outcome.conditions for c in here.outcome.conditions):
            return None
    return found.pop() if len(found) == 1 else None


def _accepted(contest: Contest, verdict: Argued) -> Argument:
    """The steps of a verdict that the risk never exceeds the floor; it raises unless that stands."""
    scope = contest.parameters.label
    if verdict.status == "refuted":
        remedy = "" if contest.stated else "; to claim less than the whole model, pass over=(t, lo, hi)"
        raise UndefinedError(
            f"this prior does not show its rule minimax for {scope}: {verdict.witness}, its bound{remedy}"
        )
    if not verdict:
        raise UndecidedError(f"for {scope} the risk was neither shown to stay below the Bayes risk nor to exceed it")
    return (*verdict.argument, says(f"Compared with r, {verdict.reason}, for", scope))


def _other_bayes_rule(contest: Contest, prior: Law, floor: Floor) -> tuple[Result, Result, Argued] | None:
    """Where decisions tie, another of the prior's Bayes rules may serve. A numerical search proposes one."""
    problem = contest.problem
    with facts.under(problem.on_data):
        if not kinks(problem.loss.read()) or any(part.axes for part in prior.parts):
            return None
    from bayes_sym.games.least_favorable import least_favorable

    with suppress(BayesSymError):
        rule = least_favorable(problem.model, contest.parameters, problem.loss, assume=contest.assume).estimator
        if not isinstance(rule, Law) and (verdict := contest.at_most(risk := contest.risk(rule), floor, prior)):
            return rule, risk, verdict
    return None


def _by_bayes_risk(contest: Contest, prior: Law, estimator: Result, risk: Result, opening: Argument) -> Proof:
    floor = contest.floor(prior)
    verdict = contest.at_most(risk, floor, prior)
    if verdict.status == "refuted" and (other := _other_bayes_rule(contest, prior, floor)):
        estimator, risk, verdict = other
        with facts.under(estimator.given):
            opening = (says("Several rules are Bayes for the prior. One of them is", estimator.label, estimator),)
    argument = (*opening, risk, *floor.argument, *_accepted(contest, verdict))
    return Proof(contest, prior, estimator, floor, GREATEST, verdict, argument)


def by_prior(contest: Contest, prior: Law, opening: Argument = (), estimator: Result | None = None) -> Proof:
    """Check each hypothesis at a prior that has no unknowns left. Its Bayes `estimator` may be known already."""
    if needs := needs_to_be_proper(replace(prior, mass=Mass.RAW)):
        raise UndefinedError(f"the prior is proper only if {inputs.shown(needs[0])}")
    contest = contest.given(prior.stated.without(*prior.variables))
    if contest.stated:
        contest.require_inside(prior)
    estimator, support = estimator or contest.estimator(prior), support_of(prior, contest.parameters.known)
    risk = contest.risk(estimator)
    with facts.under(estimator.given):
        stated = (
            says("The prior is proper", prior.headline()),
            says("Its Bayes estimator is", estimator.label, estimator),
        )
    argument = (*opening, *stated) if opening else (stated[0], estimator)
    if (level := _level(risk, prior)) is None:
        return _by_bayes_risk(contest, prior, estimator, risk, argument)
    floor = Floor(level, tuple(_about_constants(risk.outcome.conditions, prior)), ())
    with facts.under(risk.outcome.known):
        words = "Wherever the prior puts mass the risk is the same, so it is the Bayes risk"
        argument += (
            *([] if opening and risk.outcome.values[0] is level else [risk]),
            says(words, Label("r", "r"), level),
        )
    proof = Proof(contest, prior, estimator, floor, CONSTANT, Argued("proved"), argument)
    if (is_all := all(map(support.holds, contest.parameters.parts))) and not contest.parameters.closed_ends:
        return proof
    verdict = Argued("undecided")
    with suppress(*(() if contest.stated else (BayesSymError,))):
        verdict = contest.at_most(risk, floor, prior)
    if not verdict and not contest.stated:
        return replace(proof, contest=contest.on(support), beyond=verdict)
    return replace(
        proof,
        theorem=CONSTANT if is_all else GREATEST,
        verdict=verdict,
        argument=(*argument, *_accepted(contest, verdict)),
    )


def _limit_rule(contest: Contest, prior: Law, steps: Sequence[Approach]) -> tuple[Result, Argument]:
    """The limit of the Bayes estimators. It is only a candidate, so it needs none of their conditions."""
    bayes = contest.estimator(prior)
    entries = [in_the_limit(each, bayes.outcome.known, steps, "the Bayes estimator") for each in bayes.outcome.values]
    known = bayes.given.without(*(step.symbol for step in steps))
    rule = _with_formula(bayes, entries, known)
    with facts.under(known):
        return rule, (says("The Bayes estimators tend to", rule.label, rule),)


def by_limit(contest: Contest, prior: Law, steps: Sequence[Approach], opening: Argument = ()) -> Proof:
    floor = contest.floor(prior, steps)
    rule, lines = _limit_rule(contest, prior, steps)
    contest = contest.without(*(step.symbol for step in steps))
    contest.require_allowed(rule)
    risk = contest.given(facts.NO_FACTS.given(*floor.conditions)).risk(rule)
    verdict = contest.at_most(risk, floor, prior)
    argument = (*opening, *floor.argument, *lines, risk, *_accepted(contest, verdict))
    return Proof(contest, prior, rule, floor, LIMIT, verdict, argument)


def _searched(contest: Contest, prior: Law, unknowns: list[Symbol], steps: Sequence[Approach]) -> Proof:
    """Equalise the risk, then check each hypothesis at each solution."""
    rule, level = _limit_rule(contest, prior, steps)[0] if steps else contest.estimator(prior), None
    with suppress(BayesSymError):
        level = contest.floor(prior, steps).value if steps else None
    support = support_of(prior, contest.parameters.known.merged(rule.given.without(*contest.problem.model.variables)))
    is_fixed = all(
        part.axes and all(c.expr.free.isdisjoint(unknowns) for c in part.constraints) for part in prior.parts
    )
    formula = _with_formula(rule, rule.outcome.values, rule.given)
    curve = (contest.on(support) if is_fixed and not steps else contest.given(support.known)).risk(formula)
    solutions, lines = equalised(curve, prior, unknowns, level)
    rejected, undecided = [], None
    for found, conditions in solutions:
        values = {unknown: found[unknown] for unknown in unknowns if unknown in found}
        with facts.under(curve.given.without(*values)):
            opening: Argument = (
                *(() if steps else (rule, curve)),
                *lines,
                *_solved(values, "The solution that serves is"),
            )
        try:
            member, known = prior.with_parameters(values), contest.without(*values).parameters.known
            needs = [*conditions, *member.stated.conditions, *needs_to_be_proper(replace(member, mass=Mass.RAW))]
            needs = list(simplified(_about_constants(needs, prior), known))
            if needs and next(sampling.points((), known.given(*needs), 3), None) is None:
                raise UndefinedError(f"the prior needs {' and '.join(map(inputs.shown, needs))}")
            there = contest.without(*values).given(facts.NO_FACTS.given(*needs))
            member = replace(member, stated=member.stated.given(*needs))
            is_general = not rule.outcome.conditions and not any(map(is_open, rule.outcome.values))
            if steps:
                proof = by_limit(there, member, steps, opening)
            else:
                proof = by_prior(there, member, opening, rule.with_values(values) if is_general else None)
            needs += proof.floor.conditions
            floor = proof.floor._replace(conditions=simplified(needs, known))
            return replace(proof, floor=floor, values=values)
        except BayesSymError as error:
            undecided = error if isinstance(error, UndecidedError) else undecided
            rejected.append(f"at {described(values, unknowns)}, {error}")
    names = ", ".join(str(unknown.source) for unknown in unknowns)
    raise undecided or UndefinedError(
        f"no proper prior of this family has a Bayes estimator of constant risk: the risk is {curve}"
        + (f"; {'; '.join(rejected)}" if rejected else f", and no choice of {names} makes it constant")
    )


def _about_constants(conditions: Sequence[Condition], prior: Law) -> list[Condition]:
    return [condition for condition in conditions if not mentions(condition.expr, prior.variables)]


def proved(contest: Contest, prior: Law, unknowns: list[Symbol], steps: Sequence[Approach]) -> Proof:
    if unknowns:
        return _searched(contest, prior, unknowns, steps)
    if steps:
        return by_limit(contest, prior, steps)
    if prior.properness is False:
        raise UndefinedError(
            "no proper prior was given, and an improper one bounds nothing: "
            "pass proper priors that approach it, with limit=(tau, oo)"
        )
    return by_prior(contest, prior)


def restricted(prior: Law, contest: Contest) -> Law:
    """Facts about the prior's variables restrict it, and those about its hyperparameters go with it."""
    stated = inputs.facts_of(assume=contest.assume).conditions
    return assumed(prior, [c for c in stated if c.expr.free <= prior.symbols])
