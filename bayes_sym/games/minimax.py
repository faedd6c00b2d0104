"""Minimax estimators: rules whose greatest risk is a Bayes risk, or a limit of Bayes risks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.indexed import USUAL_INDEX
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.comparison.arguments import Argued, equations, says
from bayes_sym.comparison.solutions import Solved
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.games.contest import (
    Approach,
    Contest,
    UndecidedError,
    approaches,
    require_hyperparameters,
)
from bayes_sym.games.invariance import by_invariance
from bayes_sym.games.theorems import DELTA, Proof, proved, restricted
from bayes_sym.inference.posterior import model_and_prior
from bayes_sym.laws.law import Law, law_of
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula


class Minimax(Solved):
    """An `estimator` that is minimax for the parameters `over`, with the minimax `risk`. As a result it is that rule.

    `solution` has the hyperparameters, and `prior` is least favorable, or is the family whose limit was taken.
    `verdict` has the status of the argument, which rests on `theorem`. `whole` says whether `over` is all that the
    model allows.
    """

    def __init__(self, proof: Proof, limits: Sequence[Approach] = ()) -> None:
        rule, parameters = proof.estimator, proof.contest.parameters
        known = rule.given.given(*proof.floor.conditions)
        super().__init__(rule.definitions, known, rule.label or DELTA, (), rule.shape, rule.observed)
        self.prior, self.estimator, self.theorem, self.over = proof.prior, rule, proof.theorem, parameters.statement
        self.whole = not proof.contest.stated and proof.beyond is None
        self.proof, self.scope = proof, parameters.label
        with facts.under(rule.given):
            self.solution = {symbol.source: textbook(value) for symbol, value in proof.values.items()}
        self.solution |= {step.symbol.source: step.end for step in limits}
        self.risk = Result([proof.floor.value], parameters.known.given(*proof.floor.conditions), Label("R", "R"))
        conditions = simplified([*rule.outcome.conditions, *proof.floor.conditions], rule.given)
        self.outcome = replace(rule.outcome, conditions=conditions)
        self.limits = {step.symbol.source for step in limits}

    @cached_property
    def conditions(self) -> Any:
        with facts.under(facts.NO_FACTS):
            return sp.And(self.estimator.conditions, statement(self.proof.floor.conditions))

    @property
    def verdict(self) -> Argued:
        proof = self.proof
        with facts.under(facts.NO_FACTS):
            conditions = statement(proof.floor.conditions)
        with facts.under(proof.contest.parameters.known):
            closing = [says(f"{proof.theorem}. So the estimator is minimax for", self.scope)]
            if proof.beyond is not None:
                closing.append(says(f"That is not all that the model allows. Beyond it, {_why_not(proof.beyond)}"))
            closing.append(
                says("The minimax risk is", Label("R", "R"), proof.floor.value)._replace(
                    conditions=proof.floor.conditions
                )
            )
        reason = f"it is minimax for {self.scope}" + (" only" if proof.beyond is not None else "")
        reason += "" if proof.verdict.status == "proved" else ", with its risk bounded numerically"
        argument = (*proof.argument, *closing)
        return Argued(proof.verdict.status, reason, conditions=conditions, argument=argument, theorem=proof.theorem)

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(self.verdict.lines)

    def _answer(self, as_latex: bool) -> str:
        arrow, joint = (r" \to ", r",\quad ") if as_latex else (" → ", ",  ")
        parts = [
            formula(symbol, as_latex) + (arrow if symbol in self.limits else " = ") + formula(value, as_latex)
            for symbol, value in self.solution.items()
        ]
        parts.append(equations([(self.label, self.expr), (Label("R", "R"), self.risk.expr)]).render(as_latex))
        if not self.whole:
            words = "minimax for " if self.proof.beyond is None else "minimax only for "
            parts.append((rf"\text{{{words}}}" if as_latex else words) + self.scope.render(as_latex))
        return joint.join(parts)


def _why_not(verdict: Argued) -> str:
    return str(verdict.witness) if verdict.witness else "the risk was not shown to stay as low"


def _with_unknowns(prior: Law, solve_for: Any) -> tuple[Law, dict[Symbol, Any]]:
    """The unknowns, with the user's name for each. A whole vector is sought with one value for all its entries."""
    unknowns = {}
    for name in solve_for if isinstance(solve_for, list | tuple | set) else [solve_for]:
        base = name.base if isinstance(name, sp.Indexed) and not name.indices[0].is_number else name
        if isinstance(base, sp.IndexedBase):
            common = sp.Dummy(base.name, positive=True) if base.is_positive else sp.Dummy(base.name, real=True)
            prior = law_of(prior.subs({base[USUAL_INDEX]: common}), "the prior")
        unknowns[inputs.variable(common if isinstance(base, sp.IndexedBase) else name, "an unknown")] = name
    return prior, unknowns


def minimax(
    model: Law,
    prior: Law,
    loss: Loss | None = None,
    solve_for: Any = (),
    assume: Any = (),
    *,
    limit: Any = None,
    over: Any = None,
) -> Minimax:
    """The prior's Bayes estimator, or the `limit` of those, if it is shown to be minimax.

    The hyperparameters `solve_for` are chosen to make its risk constant. The claim is about the parameters `over`,
    (t, lo, hi) or (t, values), and otherwise about all that the model allows; if the risk is only level on a smaller
    support, the answer says that it is minimax only there.
    """
    model, prior = model_and_prior(model, prior)
    prior, unknowns = _with_unknowns(prior, solve_for)
    loss = loss_of(loss, prior, model)
    require_hyperparameters(list(unknowns), prior, model)
    steps = [] if limit is None else approaches(limit, prior, model)
    if len({*unknowns, *(step.symbol for step in steps)}) < len(unknowns) + len(steps):
        raise ModelError("each hyperparameter is either solved for or taken to a limit, once")
    contest = Contest.of(model, loss, prior, over, assume)
    contest = contest.on_the_line() if steps and contest.is_like_the_line else contest
    try:
        found = Minimax(proved(contest, restricted(prior, contest), list(unknowns), steps), steps)
    except UndecidedError:
        if not steps or (proof := by_invariance(contest.without(*unknowns, *(step.symbol for step in steps)))) is None:
            raise
        found = Minimax(proof)
    names = {unknown.source: name for unknown, name in unknowns.items()}
    found.solution = {names.get(key, key): value for key, value in found.solution.items()}
    return found
