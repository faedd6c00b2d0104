"""Whether any rule dominates a Bayes estimator, and what follows if none does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.solving import solve
from bayes_sym.algebra.tidy import statement
from bayes_sym.comparison.arguments import Argued, Argument, Theorem, concluded, introduced, repeatable, says
from bayes_sym.comparison.bayes_theorems import BayesProblem
from bayes_sym.comparison.classes import DELTA
from bayes_sym.comparison.dominance import Dominance
from bayes_sym.comparison.inequalities import FAILURES
from bayes_sym.comparison.karlin import by_karlin
from bayes_sym.comparison.problem import Problem, privilege, problem_of, require_named_decisions
from bayes_sym.comparison.rivals import dominated
from bayes_sym.comparison.shapes import Shape
from bayes_sym.comparison.supports import holds_almost_surely
from bayes_sym.decisions.estimator import bayes_estimator
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.engine.derivation import simplified
from bayes_sym.errors import BayesSymError
from bayes_sym.inference.posterior import model_and_prior
from bayes_sym.laws.constructors import atoms
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.steps import Label, formula

MINIMAX = "An admissible estimator of constant risk is minimax: a rule of smaller greatest risk would dominate it"
UNIQUE_MINIMAX = (
    "It is the unique minimax estimator: another would have the same risk, and then the average of the two would "
    "dominate both, since the loss is strictly convex"
)
UNIQUE_BAYES_MINIMAX = (
    "It is the unique minimax estimator: another would be Bayes too, and the Bayes estimator is unique"
)
MINIMAX_ADMISSIBLE = "A unique minimax estimator is admissible: a rule that dominated it would be minimax too"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Admissibility(Argued):
    """The verdict on an `estimator`. If it is refuted, `dominated_by` is a better rule and `dominance` the proof."""

    estimator: Any
    problem: Problem
    rule: Any  # the estimator's formula
    is_unique_bayes: bool = False
    dominated_by: Result | None = None
    dominance: Dominance | None = None

    @cached_property
    def minimax(self) -> Argued:
        """The verdict that the estimator is minimax, which follows if it is admissible and its risk is constant."""
        if self.status != "proved":
            return Argued("undecided", "the estimator was not shown to be admissible")
        risk = self.problem.risk(self.rule)
        [value], conditions = risk.first_outcome.values, risk.first_outcome.conditions
        if value is INFINITY or not all(map(self.problem.is_constant, (value, *(c.expr for c in conditions)))):
            return Argued("undecided", "the estimator is admissible, but its risk was not shown to be constant")
        with facts.under(risk.given):
            lines = (says("Its risk is constant", Label("R", "R"), risk)._replace(conditions=conditions), says(MINIMAX))
        return self._corollary("admissible with constant risk", lines, sp.And(self.conditions, risk.conditions))

    @cached_property
    def unique_minimax(self) -> Argued:
        """The verdict that no other estimator is minimax."""
        if not self.minimax:
            return self.minimax
        if not self.is_unique_bayes and not Shape(self.problem).strict_convexity():
            return Argued("undecided", "the estimator is minimax, but the loss was not shown to be strictly convex")
        lines = (*self.minimax.argument[-2:], says(UNIQUE_BAYES_MINIMAX if self.is_unique_bayes else UNIQUE_MINIMAX))
        return self._corollary("unique minimax", lines, self.minimax.conditions)

    def _corollary(self, theorem: str, lines: Argument, conditions: Any) -> Argued:
        reason = "the estimator is " + ("the unique minimax one" if theorem == "unique minimax" else "minimax")
        return Argued("proved", reason, conditions=conditions, argument=(*self.argument, *lines), theorem=theorem)

    def details(self, show: Callable[[Any], str] | None = None) -> list[str]:
        show = show or (lambda item: formula(item, as_latex=False))
        rival = [] if self.dominated_by is None else [f"it is dominated by {show(self.dominated_by.expr)}"]
        return [*rival, *super().details(show)]


@repeatable
def admissible(
    model: Law, prior: Any, loss: Loss | None = None, assume: Any = (), parameters: Any = None
) -> Admissibility:
    """Whether no rule dominates the Bayes estimator of a prior. An estimator may stand in the prior's place.

    The parameter space is all that the model and `assume` allow, which may be more than the prior's support.
    """
    model = law_of(model, "the model")
    if loss is not None or isinstance(prior, Law):
        require_named_decisions(loss_of(loss, prior if loss is None else None), assume, model, prior)
    is_randomised = isinstance(prior, Law) and isinstance(loss, Loss) and set(prior.variables) == set(loss.symbols)
    if isinstance(prior, Law) and not is_randomised:
        return _of_prior(model, prior, loss, assume, parameters)
    if (verdict := _of_minimax(model, prior, loss, assume)) is not None:
        return verdict
    problem = problem_of(model, loss, [prior], parameters, assume)
    problem = replace(problem, known=problem.known.merged(problem.risk(prior).given))
    argument = _stated(problem, prior)
    if not is_randomised:
        rule = list(problem.rule(prior).values())
        if Shape(problem).allows(problem.rule(prior)):
            if theorem := by_karlin(problem, rule[0]) or _by_point_mass(problem, rule, assume):
                return _proved(theorem, problem, prior, rule, argument)
    return _by_rivals(problem, prior, prior, argument, "no theorem applies: if it is a Bayes estimator, pass its prior")


def _stated(problem: Problem, estimator: Any) -> Argument:
    with facts.under(problem.on_data):
        return (introduced("The estimator is", estimator, DELTA),)


def _of_prior(model: Law, prior: Law, loss: Loss | None, assume: Any, parameters: Any = None) -> Admissibility:
    model, prior = model_and_prior(model, prior)
    loss = loss_of(loss, prior, model)
    estimator = bayes_estimator(model, prior, loss, assume=assume)
    if parameters is not None:
        problem_of(model, loss, [estimator], parameters, assume)  # which refuses a rule that needs one of them
    problem = problem_of(model, loss, (), [v for v in prior.variables if v in model.free], assume)
    constants = estimator.given.without(*model.variables, *prior.variables)
    problem = replace(problem, known=problem.known.merged(constants), parameters=prior.variables)
    require_normalised(model, problem.known, "admissibility")
    outcome = estimator.first_outcome
    rule, needs = problem.entries(estimator), tuple(c for c in outcome.conditions if problem.is_free_of_data(c.expr))
    on_data = [c for c in outcome.conditions if c not in needs and not holds_almost_surely(problem.given(*needs), c)]
    bayes = BayesProblem(problem.given(*needs), prior, estimator, assume)
    theorem = bayes.theorem()
    if not theorem or theorem.conditions:
        linear = by_karlin(bayes.problem, rule[0])
        if linear and not (theorem and linear.conditions) and bayes.shape.allows(problem.rule(rule)):
            words = "Where the posterior leaves the estimator undefined, take it to have the same formula"
            theorem = linear.after(says(words)) if on_data else linear
    if theorem:
        return _proved(
            theorem._replace(conditions=(*needs, *theorem.conditions)), problem, estimator, rule, (estimator,)
        )
    if on_data:
        reason = f"the estimator's formula holds only if {formula(estimator.conditions, False)}, and {bayes.obstacle()}"
        return _undecided(reason, problem, estimator, (estimator,))
    verdict = _by_rivals(bayes.problem, estimator, rule, (estimator,), bayes.obstacle())
    with facts.under(problem.known):
        return replace(verdict, conditions=sp.And(verdict.conditions, statement(needs)))


def _of_minimax(model: Law, solved: Any, loss: Loss | None, assume: Any) -> Admissibility | None:
    """The verdict on what `minimax` returns, if that is the Bayes estimator of its prior."""
    if not isinstance(solved, Result) or not isinstance(prior := getattr(solved, "prior", None), Law):
        return None
    with suppress(BayesSymError):
        verdict = _of_prior(model, prior, loss, assume)
        if verdict and tuple(verdict.rule) == solved.outcome.values:
            if not (unique := verdict.unique_minimax):
                return verdict
            argument = (*unique.argument, says(MINIMAX_ADMISSIBLE))
            return replace(verdict, reason=f"{verdict.reason}; also as the unique minimax one", argument=argument)
    return None


def _by_point_mass(problem: Problem, rule: Sequence[Expr], assume: Any) -> Theorem | None:
    """A rule that ignores the data is Bayes for a prior that is sure of the value that it suits."""
    [parameter, *others], target = problem.parameters, Shape(problem).target
    if others or target is None or not problem.is_free_of_data(rule[0]):
        return None
    with suppress(BayesSymError, *FAILURES), facts.under(problem.known):
        for value, needs in solve(target - rule[0], parameter):
            prior = atoms(parameter.source, {value: 1})
            estimator = bayes_estimator(problem.model, prior, problem.loss, assume=assume)
            if estimator.outcome.values[0] is rule[0] and (
                found := BayesProblem(problem.given(*needs), prior, estimator, assume).theorem()
            ):
                return found.after(
                    says("It is the Bayes estimator for the prior that is sure that", parameter.expr, value), needs
                )
    return None


def _proved(theorem: Theorem, problem: Problem, estimator: Any, rule: Any, opening: Argument) -> Admissibility:
    conditions = simplified(theorem.conditions, problem.known)
    with facts.under(problem.known):
        closing = (says(theorem.statement), concluded("the estimator is admissible", conditions))
        return Admissibility(
            "proved",
            f"the estimator is admissible ({theorem.name})",
            conditions=statement(conditions),
            argument=(*opening, *theorem.hypotheses, *closing),
            theorem=theorem.name,
            estimator=estimator,
            problem=problem,
            rule=rule,
            is_unique_bayes=theorem.is_unique,
        )


def _by_rivals(problem: Problem, estimator: Any, rule: Any, opening: Argument, obstacle: str) -> Admissibility:
    if (found := dominated(problem, rule)) is None:
        return _undecided(f"no rule was found that dominates it, and {obstacle}", problem, estimator, opening)
    rival, dominance = found
    better = problem.as_result(rival, problem.on_data, DELTA)
    return Admissibility(
        "refuted",
        "the estimator is inadmissible" + privilege(problem, rival, rule),
        dominance.advantage(),
        conditions=dominance.conditions,
        argument=(*opening, *dominance.argument, concluded("the estimator, which is the second rule, is inadmissible")),
        estimator=estimator,
        problem=problem,
        rule=rule,
        dominated_by=better,
        dominance=dominance,
    )


def _undecided(reason: str, problem: Problem, estimator: Any, opening: Argument) -> Admissibility:
    argument = (*opening, says(f"Admissibility is undecided: {reason}"))
    return Admissibility("undecided", reason, argument=argument, estimator=estimator, problem=problem, rule=None)
