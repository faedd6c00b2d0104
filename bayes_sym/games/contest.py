"""A decision problem in symbols, and the lower bounds on its minimax risk that priors give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, leading, limit
from bayes_sym.algebra.expr import ONE, Expr, Sum, Symbol, product
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.solving import solve
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.arguments import Argued, Argument, says
from bayes_sym.comparison.problem import Problem, problem_of, require_named_decisions
from bayes_sym.comparison.shapes import unmet
from bayes_sym.decisions.estimator import estimator_of
from bayes_sym.decisions.loss import Loss
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.risk import bayes_risk, posterior_loss
from bayes_sym.engine.derivation import derive, simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.games.ceilings import at_most
from bayes_sym.games.parameters import ParameterSet, allowed_by, read_set
from bayes_sym.games.reduction import reduced
from bayes_sym.games.translation import TRANSLATION, is_as_hard_as_the_line
from bayes_sym.laws.law import IMPROPER, Law
from bayes_sym.laws.operations import about
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import Values, at, closure
from bayes_sym.results.steps import Label, formula


class UndecidedError(BayesSymError):
    """A hypothesis of the theorem could be neither proved nor refuted."""

    def __str__(self) -> str:
        return f"undecided: {self.args[0]}"


class Approach(NamedTuple):
    """A hyperparameter, and the place that it tends to."""

    symbol: Symbol
    end: sp.Expr

    def place(self) -> Place:
        if self.end in (sp.oo, -sp.oo):
            return Place(None, -1 if self.end > 0 else 1)
        point = inputs.expression(self.end, "the limit")
        return Place(point, -1 if facts.is_nonnegative(point - self.symbol.expr) else 1)


def approaches(limits: Any, prior: Law, model: Law) -> list[Approach]:
    """From (tau, oo), or a list or a dict of such pairs."""
    pairs = list(limits.items()) if isinstance(limits, Mapping) else limits
    if isinstance(pairs, list | tuple) and pairs and not isinstance(pairs[0], list | tuple):
        pairs = [pairs]
    if not isinstance(pairs, list | tuple) or not all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs):
        raise ModelError(
            f"a limit is (hyperparameter, value), as in limit=(tau, oo), or a list of those, not {limits!r}"
        )
    found = [Approach(inputs.variable(s, "a hyperparameter"), inputs.sympy_of(end, "the limit")) for s, end in pairs]
    require_hyperparameters([each.symbol for each in found], prior, model)
    return found


def require_hyperparameters(symbols: Sequence[Symbol], prior: Law, model: Law) -> None:
    inputs.check_names([*prior.symbols, *symbols])
    if strangers := [s for s in symbols if s not in prior.free or s in model.free]:
        raise ModelError(f"{strangers[0].source} is not a hyperparameter: it must be in the prior and not in the model")


def in_the_limit(value: Expr, known: Facts, steps: Sequence[Approach], what: str) -> Expr:
    """The limits of a formula, one after the other."""
    for step in steps:
        with facts.under(known):
            try:
                found = None if is_open(value) else limit(value, step.symbol, step.place())
            except UnknownOrderError:
                raise UndecidedError(f"the limit of {what}, {formula(value, False)}, could not be found") from None
            if found is None and is_open(value):
                raise UndecidedError(f"{what} has no closed form, so its limit could not be found")
            if found is None:
                raise UndefinedError(f"{what}, {formula(value, False)}, has no finite limit as {arrows([step])}")
        value, known = found, known.without(step.symbol)
    return value


def eventually(conditions: Sequence[Condition], known: Facts, steps: Sequence[Approach]) -> list[Condition]:
    """What the other symbols must meet for the conditions to hold from some point on."""
    found = []
    for original in conditions:
        condition, rest = original, known
        for step in steps:
            with facts.under(rest):
                try:
                    if step.symbol in condition.expr.free:
                        term = leading(condition.expr, step.symbol, step.place())[0]
                        condition = Condition(term.coefficient, condition.signs & NONZERO)  # at 0 later terms decide
                except UnknownOrderError:
                    raise UndecidedError(f"{inputs.shown(original)} could not be checked in the limit") from None
            rest = rest.without(step.symbol)
        with facts.under(rest):
            if facts.decide(condition) is False:
                raise UndefinedError(
                    f"the prior, or the formula for its Bayes risk, needs {inputs.shown(original)}, "
                    "which fails on the way to the limit"
                )
        found.append(condition)
    return found


def _orders(value: Expr, moving: Sequence[Symbol], is_whole: bool = True) -> Iterator[Condition]:
    """That the sums inside a formula keep their leading terms: c b/(1 + c b) tends to 1 only if c is not 0."""
    for base, power in value.factors.items():
        if not base.free.isdisjoint(moving):
            if isinstance(base, Sum) and not (is_whole and power.number and power.number > 0):
                yield facts.nonzero(base.expr)
            for child in polynomial.children(base):
                yield from _orders(child, moving, is_whole=False)


class Floor(NamedTuple):
    """A `value` that the minimax risk is not below, where the constants meet the `conditions`."""

    value: Expr
    conditions: tuple[Condition, ...]
    argument: Argument


@dataclass(frozen=True)
class Contest:
    """A problem on the set `parameters`, which the user either `stated` or left to the model."""

    problem: Problem
    parameters: ParameterSet
    assume: list[Any]
    stated: bool

    @staticmethod
    def of(model: Law, loss: Loss, prior: Law | None, over: Any, assume: Any, rules: Sequence[Any] = ()) -> Contest:
        assume = inputs.listed_facts(assume)
        require_named_decisions(loss, assume, model, prior, *rules)
        variables = list(prior.variables) if prior else None
        if over is not None:
            named = read_set(over, facts.NO_FACTS, check=False).variables
            if variables and set(named) != set(variables):
                raise ModelError("`over` must give a range for each of the prior's variables, and for nothing else")
            variables = list(named)
        problem = problem_of(model, loss, rules, variables and [v for v in variables if v in model.free], assume)
        variables = variables or list(problem.parameters)
        known = problem.known.merged(prior.stated.without(*variables)) if prior else problem.known
        if over is not None:
            parameters = read_set(over, known)
        else:
            parameters = allowed_by(known, variables)
            parameters = parameters.closure() if prior and any(p.is_atom for p in prior.parts) else parameters
        stated = over is not None or any(mentions(c.expr, variables) for c in inputs.facts_of(assume=assume).conditions)
        return Contest(problem, parameters, assume, stated)

    def on(self, parameters: ParameterSet) -> Contest:
        return replace(self, parameters=parameters)

    def given(self, known: Facts) -> Contest:
        """With further facts about the constants."""
        return self.on(replace(self.parameters, known=self.parameters.known.merged(known)))

    def without(self, *symbols: Symbol) -> Contest:
        """With nothing known of hyperparameters that have been given values."""
        problem, parameters = self.problem, self.parameters
        assume = [c for c in inputs.facts_of(assume=self.assume).conditions if c.expr.free.isdisjoint(symbols)]
        return Contest(
            replace(problem, known=problem.known.without(*symbols)),
            replace(parameters, known=parameters.known.without(*symbols)),
            assume,
            self.stated,
        )

    def at(self, values: Values) -> Contest:
        """At these values of all the constants."""
        problem, sources = self.problem, {symbol.source: to_sympy(value) for symbol, value in values.items()}
        model = problem.model.with_parameters({s: value for s, value in values.items() if s in problem.model.symbols})
        with facts.under(facts.NO_FACTS):
            stated = [at(c, values) for c in inputs.facts_of(assume=[*self.assume, *problem.loss.assumed]).conditions]
            parts = tuple(part.with_values(values) for part in self.parameters.parts)
        loss, assume = (
            Loss(problem.loss.expr.subs(sources), *problem.loss.decisions),
            [c for c in stated if c.expr.free],
        )
        problem = problem_of(model, loss, (), list(problem.parameters), assume)
        return Contest(problem, ParameterSet(self.parameters.variables, parts, facts.NO_FACTS), assume, self.stated)

    def estimator(self, prior: Law) -> Result:
        return estimator_of(self.problem.model, prior, self.problem.loss, None, self.assume).derived()

    def risk(self, rule: Any) -> Result:
        """A formula for the whole set, which is only asked for where the set lies."""
        parameters = self.parameters
        inside = parameters.parts[0].constraints if len(parameters.parts) == 1 else ()
        return self.problem.given(*parameters.known.conditions, *inside).risk(rule)

    def at_most(self, risk: Result, floor: Floor, prior: Law) -> Argued:
        """The verdict on "the risk never exceeds the floor", where the floor's conditions hold."""
        atoms = [value for part in prior.parts for _, value in part.points if not value.free]
        return at_most(risk, floor.value, self.given(facts.NO_FACTS.given(*floor.conditions)).parameters, atoms)

    @cached_property
    def is_like_the_line(self) -> bool:
        """Whether the parameters are half the line, for which a prior on all of it gives a bound too."""
        return is_as_hard_as_the_line(self.problem, self.parameters)

    def on_the_line(self) -> Contest:
        """Without the facts that would cut a prior down to the half line."""
        stated = inputs.facts_of(assume=self.assume).conditions
        return replace(self, assume=[c for c in stated if c.expr.free.isdisjoint(self.parameters.variables)])

    def holds(self, prior: Law) -> bool:
        return all(map(self.given(prior.stated.without(*prior.variables)).parameters.holds, prior.parts))

    def require_inside(self, prior: Law, steps: Sequence[Approach] = ()) -> None:
        parameters = self.parameters
        if not self.holds(prior) and not (steps and self.is_like_the_line):
            raise ModelError(
                f"the prior is not shown to stay within {parameters.label}, so its Bayes risk is no bound there"
            )

    def require_allowed(self, rule: Any) -> None:
        """A lower bound binds only the rules that keep to the decisions which the loss and the facts allow."""
        problem, loss = self.problem, self.problem.loss
        needs = about(inputs.facts_of(assume=[*loss.assumed, *self.assume]), loss.symbols)
        if not needs and any(decision.is_Indexed or decision.is_Matrix for decision in loss.decisions):
            return
        with facts.under(problem.on_data):
            d, function = loss.symbols[0], loss.read()
            needs += map(closure, loss.domain(self.parameters.variables))
            tests = Objective(problem.model, ONE, function, loss.symbols, ()).equality_tests
            named = [root.value for test in tests for root in solve(test, d)]
            if named and not any(mentions(value, self.parameters.variables) for value in named):
                needs.append(facts.zero(product(d.expr - value for value in named)))
            if wanted := unmet(problem, rule, needs):
                raise UndecidedError(f"the rule is not shown to keep to {wanted}")

    def floor(self, prior: Law, steps: Sequence[Approach] = ()) -> Floor:
        """The Bayes risk of a proper prior within the set, or a limit of such."""
        self.require_inside(prior, steps)
        needs, mean_loss = [*needs_to_be_proper(prior)], self._bayes_risk(prior)
        [value], known = mean_loss.outcome.values, mean_loss.outcome.known
        if value is INFINITY:
            raise UndefinedError("the Bayes risk is infinite, so every rule has an unbounded risk")
        needs += mean_loss.outcome.conditions
        with facts.under(known):
            argument: list[Any] = [says("Take the proper prior", prior.headline()), mean_loss]
        if steps:
            moving = [step.symbol for step in steps]
            own = [Condition(s.expr, s.signs) for s in moving]
            needs = eventually([*needs, *about(mean_loss.given, moving), *own, *_orders(value, moving)], known, steps)
            value = in_the_limit(value, known, steps, "the Bayes risk")
            with facts.under(known.without(*moving)):
                argument += [says("Now let", arrows(steps)), says("The Bayes risks tend to", Label("r", "r"), value)]
            argument += [] if self.holds(prior) else [says(TRANSLATION)]
        return Floor(value, simplified(needs, self.parameters.known), tuple(argument))

    def _bayes_risk(self, prior: Law) -> Result:
        """A posterior expected loss that does not depend on the data is the Bayes risk, and is one integral less."""
        model, loss = self.problem.model, self.problem.loss
        if all(part.axes for part in prior.parts):
            outcome = (after := posterior_loss(model, prior, loss, assume=self.assume)).outcome
            pieces = (*outcome.values, *(condition.expr for condition in outcome.conditions))
            if not any(is_open(each) or mentions(each, model.variables) for each in pieces):
                known = after.given.without(*model.variables)
                words = "That does not depend on the data, so it is the Bayes risk"
                line = says(words, Label("r", "r"), outcome.values[0])._replace(known=known)
                result = Result(outcome.values, known, Label("r", "r"), (*after.lines, line))
                result.outcome = replace(outcome, known=outcome.known.without(*model.variables), lines=())
                return result
        found = bayes_risk(model, prior, loss, assume=self.assume)
        if is_open(found.outcome.values[0]) and (smaller := reduced(model, *prior.variables)):
            found = bayes_risk(smaller[0], prior, loss, assume=self.assume)
            with facts.under(smaller[1].given):
                line = says(
                    "It is enough to observe the sufficient statistic", smaller[0].variables[0].expr, smaller[1]
                )
            found.preface = (line, *found.preface)
        return found


def needs_to_be_proper(prior: Law) -> Sequence[Condition]:
    if prior.proper is True:
        return ()
    if prior.proper is False:
        raise UndefinedError("the prior is improper")
    with facts.under(known := prior.stated.without(*prior.variables)):
        return derive([IMPROPER.of(prior.integral())], known).conditions


def arrows(steps: Sequence[Approach]) -> Label:
    fields = tuple(item for step in steps for item in (step.symbol.expr, step.end))
    return Label(
        ", then ".join(["%s → %s"] * len(steps)), r",\ \text{then } ".join([r"%s \to %s"] * len(steps)), fields
    )
