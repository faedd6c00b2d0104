"""A verdict on the statement that a given rule is minimax."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import mul
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.expr import ZERO, Symbol, dummy, symbol
from bayes_sym.algebra.indexed import USUAL_INDEX, Generic, entry_of, span_of, tag_of
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.arguments import Argued, Argument, introduced, repeatable, says
from bayes_sym.comparison.dominance import compare
from bayes_sym.comparison.problem import privilege
from bayes_sym.comparison.ranges import Point, by_name, inner_points
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.games.contest import Approach, Contest, Floor, UndecidedError, approaches
from bayes_sym.games.invariance import by_invariance, with_nuisances
from bayes_sym.games.theorems import DELTA, GREATEST, LIMIT, Proof, proved, restricted
from bayes_sym.inference.posterior import model_and_prior
from bayes_sym.laws.families.continuous import Beta, Gamma, InverseGamma, Normal
from bayes_sym.laws.law import Law, law_of
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.sample import plate
from bayes_sym.vectors.normal import MultivariateNormal

RIVAL = "A rule is not minimax if another has a smaller greatest risk"
Trial = tuple[Law, list[Symbol], list[Approach]]  # a family, what to solve for, and what to take to a limit


def _wide(parameter: Symbol, model: Law, variance: Symbol) -> Law:
    if (column := parameter.source).is_Matrix:
        return MultivariateNormal(column, 0, covariance=variance.source * sp.Identity(column.shape[0]))
    if not isinstance(parameter, Generic):
        return Normal(parameter.source, 0, variance=variance.source)
    span = span_of(model.vectors[0], model.parts[0].constraints)
    entry = entry_of(parameter, symbol(USUAL_INDEX).expr).source
    return plate(Normal(entry, 0, variance=variance.source), (USUAL_INDEX, *map(to_sympy, span)))


def _usual_priors(contest: Contest) -> Iterator[Trial]:
    """Families that often hold a least favorable prior or sequence. They are only guesses: each is checked."""
    parameters = contest.parameters
    a, b = (dummy(name, positive=True) for name in ("α", "β"))
    spreading, [part, *others] = [Approach(b, sp.oo)], parameters.parts
    if parameters.is_finite or others or any(axis.discrete for axis in part.axes):
        return
    if contest.is_like_the_line or not any(tag_of(condition) is None for condition in part.constraints):
        yield reduce(mul, (_wide(t, contest.problem.model, b) for t in parameters.variables)), [], spreading
        return
    if len(parameters.variables) > 1 or isinstance(t := parameters.variables[0], Generic):
        return
    if tuple(end and end.number for end in parameters.limits[1:]) == (0, 1):
        yield Beta(t.source, a.source, b.source), [a, b], []
    elif parameters.limits[1:] == (ZERO, None):
        vanishing = [Approach(b, sp.S.Zero), Approach(a, sp.S.Zero)]
        for family in (Gamma(t.source, a.source, rate=b.source), InverseGamma(t.source, a.source, scale=b.source)):
            yield family, [], vanishing
            yield family, [a], vanishing[:1]


class _Inquiry:
    def __init__(self, contest: Contest, rule: Any) -> None:
        self.contest, self.rule, self.risk = contest, rule, contest.risk(rule)
        self.scope, self.obstacle = contest.parameters.label, "pass a prior= whose Bayes risk is its greatest risk"
        with facts.under(contest.problem.on_data):
            self.opening: Argument = (introduced("The rule is", rule, DELTA), self.risk)

    def against(self, floor: Floor, prior: Law, theorem: str, rival: Result | None = None) -> Argued | None:
        """Compare the risk with a lower bound. Exceeding it refutes only if a `rival` rule attains the bound."""
        contest = self.contest
        verdict, argument = contest.at_most(self.risk, floor, prior), (*self.opening, *floor.argument)
        if verdict.status == "undecided" and rival is not None:
            verdict = self._beside(rival) or verdict
        if verdict:
            lines = (says(f"Compared with r, {verdict.reason}"), says(f"{theorem}. So it is minimax for", self.scope))
            reason = f"it is minimax for {self.scope}" + (", numerically" if verdict.status != "proved" else "")
            with facts.under(contest.parameters.known):
                conditions = statement(floor.conditions)
            return Argued(
                verdict.status, reason, None, None, conditions, (*argument, *verdict.argument, *lines), theorem
            )
        if verdict.witness and rival is not None:
            return self.refuted(verdict, argument, rival)
        self.obstacle = f"{verdict.witness}, the prior's bound" if verdict.witness else verdict.reason
        return None

    def _beside(self, rival: Result) -> Argued | None:
        """A rule that dominates a minimax one has no greater risk anywhere."""
        dominance = compare(self.contest.problem, self.rule, rival, by_numerics=False)
        if dominance.status != "proved" or dominance.conditions is not sp.true:
            return None
        reason = "the risk never exceeds it, since the rule dominates one whose risk does not"
        return Argued("proved", reason, argument=dominance.argument[2:])

    def refuted(self, verdict: Argued, argument: Argument, rival: Result) -> Argued:
        assert verdict.witness is not None
        place = [sp.Eq(*pair, evaluate=False) for pair in verdict.witness.point.items()]
        both = Label("R = %s > %s", "R = %s > %s", (verdict.witness.derived, verdict.witness.claimed))
        with facts.under(rival.given):
            lines = (
                introduced("A rule whose risk never exceeds r is", rival, Label("δ*", r"\delta^*")),
                says("Take the point", Label("%s", "%s", (place,))),
                says("There the rule in question has a greater risk", both),
                says(f"{RIVAL}. So it is not minimax for", self.scope),
            )
        reason = f"it is not minimax for {self.scope}: another rule has a smaller greatest risk"
        reason += privilege(self.contest.problem, rival, self.rule)
        return Argued("refuted", reason, verdict.witness, argument=(*argument, *lines), theorem=RIVAL)

    def by_trial(self, prior: Law, unknowns: list[Symbol], steps: Sequence[Approach]) -> Argued | None:
        """Through the prior's own rule if that is minimax, and else through its Bayes risk alone."""
        contest, proof = self.contest.given(prior.stated.without(*prior.variables)), None
        with suppress(BayesSymError):
            proof = proved(replace(contest, stated=True), prior, unknowns, steps)
        if proof is not None:
            return self.against(_floor_of(proof), proof.prior, LIMIT if steps else GREATEST, proof.estimator)
        return None if unknowns else self.against(contest.floor(prior, steps), prior, LIMIT if steps else GREATEST)

    def by_numerics(self) -> Argued | None:
        """Against the bounds of a least favorable prior: at some values of the constants, if there are any."""
        parameters = self.contest.parameters
        if len(parameters.variables) > 1 or not (parameters.is_finite or all(parameters.limits[1:])):
            return None
        symbols = self.risk.symbols.union(*(part.free for part in parameters.parts))
        constants = by_name(symbols.difference(parameters.variables))
        if not constants:
            return self._at_numbers()
        with facts.under(parameters.known):
            trials = [*inner_points(constants), *sampling.points(constants, parameters.known, 2)]
        for point in (point for index, point in enumerate(trials) if point not in trials[:index]):
            with suppress(BayesSymError):
                verdict = _Inquiry(self.contest.at(point), _rule_at(self.rule, point))._at_numbers()
                if verdict is not None and verdict.witness:
                    place = {**{s.source: textbook(point[s]) for s in by_name(point)}, **verdict.witness.point}
                    return replace(verdict, witness=replace(verdict.witness, point=place))
        return None

    def _at_numbers(self) -> Argued | None:
        from bayes_sym.games.least_favorable import least_favorable

        contest = self.contest
        found = least_favorable(
            contest.problem.model, contest.parameters.closure(), contest.problem.loss, assume=contest.assume
        )
        lower, upper = (inputs.expression(bound, "a bound") for bound in (found.lower, found.upper))
        argument = (*found.lines[1:], says("Take the upper bound", Label("r", "r"), upper))
        if lower is upper:
            return self.against(Floor(lower, (), argument), found.prior, GREATEST, found.estimator)
        verdict = contest.at_most(self.risk, Floor(upper, (), ()), found.prior)
        if verdict.witness:
            return self.refuted(verdict, (*self.opening, *argument), found.estimator)
        if not verdict:
            return None
        reason = f"for {self.scope} its greatest risk is the minimax risk, to a relative {max(found.gap, 1e-10):.0e}"
        closing = says(f"The rule's risk does not exceed r. So {reason}")
        return Argued("supported", reason, argument=(*self.opening, *argument, closing), theorem=found.theorem)


def _floor_of(proof: Proof) -> Floor:
    return proof.floor._replace(argument=proof.argument)


def _rule_at(rule: Any, point: Point) -> Any:
    if isinstance(rule, Result):
        return rule.with_values({symbol: value for symbol, value in point.items() if symbol in rule.symbols})
    if isinstance(rule, dict | list | tuple):
        [rule] = rule.values() if isinstance(rule, dict) else rule
        return _rule_at(rule, point)
    return inputs.sympy_of(rule, "the estimator").subs({s.source: to_sympy(value) for s, value in point.items()})


@repeatable
def is_minimax(
    model: Law,
    estimator: Any,
    loss: Loss,
    prior: Law | None = None,
    *,
    limit: Any = None,
    over: Any = None,
    assume: Any = (),
) -> Argued:
    """Whether no rule has a smaller greatest risk, for the parameters `over` or else for all that the model allows.

    A `prior`, or a `limit` of priors, gives a lower bound to prove it by. Failing that, invariance and the usual
    families are tried, and on a bounded or finite set a least favorable prior is computed.
    """
    if prior is not None:
        model, prior = model_and_prior(model, prior)
    elif limit is not None:
        raise ModelError("a limit needs the prior whose hyperparameter it moves")
    model = law_of(model, "the model")
    contest = Contest.of(model, loss_of(loss, prior, model), prior, over, assume, [estimator])
    equivariant = (with_nuisances(contest, estimator) if prior is None and over is None else None) or by_invariance(
        contest
    )
    contest = equivariant.contest if equivariant else contest
    steps = approaches(limit, prior, model) if prior is not None and limit is not None else []
    contest = contest.on_the_line() if (steps or prior is None) and contest.is_like_the_line else contest
    inquiry = _Inquiry(contest.without(*(step.symbol for step in steps)), estimator)
    trials: list[Trial | Proof] = [equivariant] if equivariant else []
    with suppress(BayesSymError):
        trials += _usual_priors(contest)
    if prior is not None:
        contest.require_inside(prior := restricted(prior, contest), steps)
        trials.insert(0, (prior, [], steps))
    try:
        contest.require_allowed(estimator)
    except UndecidedError as error:
        return Argued("undecided", error.args[0], argument=(*inquiry.opening, says(f"But {error.args[0]}")))
    obstacle = ""
    for trial in (*trials, None):
        try:
            if isinstance(trial, Proof):
                verdict = inquiry.against(_floor_of(trial), trial.prior, trial.theorem, trial.estimator)
            else:
                verdict = inquiry.by_trial(*trial) if trial else inquiry.by_numerics()
            if verdict is not None:
                return verdict
        except BayesSymError as error:
            if trial is None or (prior is not None and trial is trials[0]):
                inquiry.obstacle = error.args[0]
        obstacle = obstacle if prior and obstacle else inquiry.obstacle
    reason = f"it was neither shown to be minimax for {inquiry.scope} nor to be beaten: {obstacle}"
    return Argued("undecided", reason, argument=(*inquiry.opening, says(f"So {reason}")))
