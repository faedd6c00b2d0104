"""The least favorable prior on an interval or a finite set, with bounds on the minimax risk."""

from __future__ import annotations

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np
import sympy as sp
from threadpoolctl import threadpool_limits

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.comparison.arguments import says
from bayes_sym.decisions.loss import Loss
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.games import search
from bayes_sym.games.compiled import Array, distinct
from bayes_sym.games.decimals import FiniteLaw, chances
from bayes_sym.games.game import Steps
from bayes_sym.games.question import Question
from bayes_sym.games.rules import bayes_rule, in_the_sample, step_rule
from bayes_sym.laws.law import Law, law_of
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula

THEOREM = "No Bayes risk exceeds the minimax risk, and no rule's greatest risk is below it"
SMALLEST_GAP = 1e-10
SHOWN_DIGITS = 9
PLOTTED = 201


class LeastFavorable(Result):
    """A `prior` and an `estimator` with `lower` <= minimax risk <= `upper`, for the parameters `over`.

    `lower` is the prior's Bayes risk and `upper` the estimator's greatest risk. As a result it is the estimator.
    """

    theorem, preface, shape = THEOREM, (), None

    def __init__(self, question: Question, solution: search.Solution) -> None:
        (atoms, weights), self._rule, self.lower, self.upper = solution
        self._question, self.parameters = question, question.parameters
        self.prior = FiniteLaw.of(question.t, [question.exact(a) for a in atoms], chances(weights), facts.NO_FACTS)

    def __getstate__(self) -> dict[str, Any]:
        """What the compiled problem can tell, without the problem."""
        state = {"estimator": self.estimator, "curve": self.curve, **vars(self)}
        return {name: value for name, value in state.items() if name != "_question"}

    @cached_property
    def estimator(self) -> Result:
        """A result in the observation or, if the rule randomises, a law of the decision."""
        question, rule = self._question, self._rule
        found = step_rule(question, rule) if isinstance(rule, Steps) else bayes_rule(question, self.prior, rule)
        return in_the_sample(found, question)

    @cached_property
    def curve(self) -> tuple[Array, Array]:
        """Some parameters, among them the atoms, and the estimator's risk at each."""
        game, rule = self._question.game, self._rule
        even: Array = [] if game.is_finite else np.linspace(game.scan[0], game.scan[-1], PLOTTED)
        ts = distinct(game.scan, [float(atom) for atom in self.prior.weights], even)
        rule = rule._replace(shares=rule.shares.astype(float)) if isinstance(rule, Steps) else rule
        return ts, game.risk_function(rule)(ts)

    definitions, given, label, observed = (
        property(attrgetter(f"estimator.{name}")) for name in ("definitions", "given", "label", "observed")
    )

    @property
    def over(self) -> Any:
        return self.parameters.statement

    @cached_property
    def expr(self) -> Any:
        return self.estimator.expr

    @property
    def gap(self) -> float:
        """The distance between the bounds, relative to their size."""
        return float((self.upper - self.lower) / (max(abs(self.upper), abs(self.lower)) or 1))

    def as_definition(self) -> Expr:
        if isinstance(self.estimator, Law):
            raise ModelError("this rule is randomised: use its .estimator, a law of the decision")
        return self.estimator.as_definition()

    def plot(self, *over: Any, **options: Any) -> Any:
        """The estimator's risk, which touches its maximum at the atoms. With a range of the data, the estimator."""
        from bayes_sym.surfaces.risk_curve import plot_risk_curve

        return self.estimator.plot(*over, **options) if over else plot_risk_curve(self, **options)

    @property
    def _is_exact(self) -> bool:
        return not isinstance(self.lower, float)

    def _outwards(self) -> tuple[Any, ...]:
        """The bounds as they are shown, which are still bounds."""
        if self._is_exact:
            return self.lower, self.upper
        sides = ((self.lower, ROUND_FLOOR), (self.upper, ROUND_CEILING))
        return tuple(sp.Float(Context(SHOWN_DIGITS, way).create_decimal(end), SHOWN_DIGITS) for end, way in sides)

    def _bounds(self) -> Label:
        if self._is_exact:
            return Label("minimax risk = %s", r"\text{minimax risk} = %s", (self.lower,))
        return Label("%s ≤ minimax risk ≤ %s", r"%s \leq \text{minimax risk} \leq %s", self._outwards())

    @property
    def lines(self) -> tuple[Line, ...]:
        (lower, upper), rule, is_exact = self._outwards(), self.estimator, self._is_exact
        means = "A linear programme, solved exactly," if is_exact else "Maximising the Bayes risk numerically"
        error = "" if is_exact else ", allowing for the numerical error,"
        greatest = Label("max R(%s)", r"\max R(%s)", (self.parameters.variables[0].expr,))
        with facts.under(self.given):
            return (
                says("The parameter is known to satisfy", self.parameters.label),
                says(f"{means} gives the prior", self.prior.headline()),
                says(f"Its Bayes risk{error} is", Label("r", "r"), lower, "=" if is_exact else "≥"),
                says("The rule that goes with it is randomised", rule.headline())
                if isinstance(rule, Law)
                else says("The rule that goes with it is", rule.label, rule.expr),
                says(f"Its greatest risk on the whole set{error} is", greatest, upper, "=" if is_exact else "≤"),
                says(f"{THEOREM}. Hence", self._bounds()),
            )

    @property
    def conditions(self) -> Any:
        return self.estimator.conditions

    @property
    def closed_form(self) -> bool:
        return self.estimator.closed_form

    def _shown(self, as_latex: bool) -> str:
        parts = (self.prior.headline(), self._bounds())
        return (r",\quad " if as_latex else ",  ").join(formula(part, as_latex) for part in parts)


def least_favorable(
    model: Law, over: Any, loss: Loss | None = None, gap: float = 1e-6, assume: Any = ()
) -> LeastFavorable:
    """The least favorable prior and a minimax rule, for a parameter in (t, lo, hi) or in the finite set (t, values).

    The bounds on the minimax risk differ by at most `gap`, relative to their size. In a small finite game of
    rationals they are equal and exact. The loss is quadratic unless another is given.
    """
    if not isinstance(gap, Real | sp.Number) or not SMALLEST_GAP <= float(gap) < 1:
        raise ModelError(f"the gap must be a number from {SMALLEST_GAP:g} up to 1, not {gap!r}")
    with threadpool_limits(1, "blas"):  # the matrices are small, and on busy cores threads only wait for each other
        question = Question(law_of(model, "the model"), over, loss, assume)
        return LeastFavorable(question, search.exactly(question) or search.within(question.game, float(gap)))
