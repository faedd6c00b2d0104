"""Minimax estimators, as Bayes estimators of constant risk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.algebra.tidy import textbook
from bayes_sym.decisions.estimator import estimator_of
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.risk import risk
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.inference.posterior import model_and_prior
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import common_constraints
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, described
from bayes_sym.results.steps import Label, formula

THEOREM = (
    "A Bayes estimator under a proper prior whose risk is constant on the prior's support is minimax there, and that "
    "prior is least favorable: no rule has a smaller greatest risk, because none has a smaller Bayes risk"
)


class Minimax(Result):
    """A minimax estimator, with the `solution` for the hyperparameters, the least favorable `prior` and the `risk`.

    As a result it is the estimator. `theorem` is the argument.
    """

    theorem = THEOREM

    def __init__(self, values: Values, prior: Law, estimator: Result, risk: Result, lines: Sequence[Line]) -> None:
        super().__init__(
            estimator.definitions, estimator.given, estimator.label, lines, estimator.shape, estimator.observed
        )
        with facts.under(estimator.given):
            self.solution = {symbol.source: textbook(value) for symbol, value in values.items()}
        self.prior, self.estimator, self.risk = prior, estimator, risk
        conditions = simplified([*estimator.outcome.conditions, *risk.outcome.conditions], estimator.given)
        self.outcome = replace(estimator.outcome, conditions=conditions)

    @property
    def lines(self) -> tuple[Line, ...]:
        known = self.given
        closing = [
            Line("prior", "The prior is then proper", self.prior.headline(), None, known),
            Line("estimator", "Its Bayes estimator is", self.label, self.estimator, known, self.outcome.conditions),
            Line("risk", "Its risk is the constant", Label("R", "R"), self.risk, known),
            Line("theorem", THEOREM, None, None, known),
        ]
        return (*self.opening, *closing)

    def _answer(self, as_latex: bool) -> str:
        parts = [f"{formula(symbol, as_latex)} = {formula(value, as_latex)}" for symbol, value in self.solution.items()]
        parts += [
            f"{formula(self.label, as_latex)} = {formula(self.expr, as_latex)}",
            f"R = {formula(self.risk.expr, as_latex)}",
        ]
        return (r",\quad " if as_latex else ",  ").join(parts)


def _equations(value: Expr, prior: Law) -> list[Expr]:
    """What must vanish for a function to be constant: each coefficient of the numerator of each derivative."""
    if all(not part.axes for part in prior.parts):
        first, *others = (substitute(value, dict(part.points)) for part in prior.parts)
        return [polynomial.fraction(other - first)[0] for other in others]
    found: list[Expr] = []
    parameters = prior.variables
    for parameter in parameters:
        top = polynomial.fraction(derivative(value, parameter))[0]
        terms = polynomial.expand_in(top, *parameters)
        found += (polynomial.fraction(coefficient)[0].unit for coefficient in terms.values() if top is not ZERO)
    return list(dict.fromkeys(found))


def _formula_of(estimator: Result) -> list[Result]:
    """The estimator's formula without its conditions, which may fail for hyperparameters that will not be chosen."""
    return [Result([value], estimator.given) for value in estimator.outcome.values]


def minimax(model: Law, prior: Law, loss: Loss | None = None, solve_for: Any = (), assume: Any = ()) -> Minimax:
    """Find the hyperparameters `solve_for` at which the prior is proper and its Bayes estimator has constant risk."""
    model, prior = model_and_prior(model, prior)
    loss = loss_of(loss, prior, model)
    unknowns = [
        inputs.variable(s, "an unknown")
        for s in (solve_for if isinstance(solve_for, list | tuple | set) else [solve_for])
    ]
    inputs.check_names([*prior.symbols, *unknowns])
    if strangers := [s for s in unknowns if s not in prior.free or s in model.free]:
        raise ModelError(f"{strangers[0].source} is not a hyperparameter: it must be in the prior and not in the model")
    ranges = [
        *inputs.listed_facts(assume),
        *(c for c in common_constraints(prior.parts) if c.expr.free.isdisjoint(unknowns)),
    ]
    estimator = estimator_of(model, prior, loss, None, assume).derived()
    curve = risk(
        model, _formula_of(estimator), loss, assume=[*ranges, *estimator.given.without(*model.variables).conditions]
    )
    [value] = curve.outcome.values
    known = curve.outcome.known
    try:
        with facts.under(known):
            if is_open(value):
                raise UnsolvedError
            equations = _equations(value, prior)
            solutions = list(solve_system(equations, unknowns))
    except (UnsolvedError, NoDerivativeError):
        raise ModelError(f"the risk {curve} could not be made constant in closed form") from None
    lines = [*estimator.lines, *curve.lines]
    if equations:
        system = Label(
            ",  ".join(["%s = 0"] * len(equations)), r",\quad ".join(["%s = 0"] * len(equations)), tuple(equations)
        )
        lines.append(
            Line("constant", "The risk is constant when its derivative vanishes term by term", system, None, known)
        )
    rejected = []
    for values, conditions in solutions:
        ordered = {unknown: values[unknown] for unknown in unknowns if unknown in values}
        try:
            return _verified(model, prior, loss, ordered, [*ranges, *conditions], lines)
        except BayesSymError as error:
            rejected.append(f"at {described(values, unknowns)}, {error}")
    names = ", ".join(str(unknown.source) for unknown in unknowns)
    raise UndefinedError(
        f"no proper prior of this family has a Bayes estimator of constant risk: the risk is {curve}"
        + (f"; {'; '.join(rejected)}" if rejected else f", and no choice of {names} makes it constant" if names else "")
    )


def _verified(model: Law, family: Law, loss: Loss, values: Values, assume: list[Any], lines: list[Line]) -> Minimax:
    """Derive everything afresh at a solution, and check each hypothesis of the theorem."""
    prior = family.with_parameters(values)
    if replace(prior, mass=Mass.RAW).proper is not True:
        raise UndefinedError("the prior is improper")
    stated = [fact for fact in assume if not isinstance(fact, Condition) or fact.expr.free.isdisjoint(prior.variables)]
    estimator = estimator_of(model, prior, loss, None, stated).derived()
    constant = risk(model, estimator, loss, assume=assume)
    if not prior.parts[0].axes and all(e is ZERO for e in _equations(constant.outcome.values[0], prior)):
        constant = constant.with_values(dict(prior.parts[0].points))
    if not constant.outcome.values[0].free.isdisjoint(prior.variables) or constant.expr is sp.oo:
        raise UndefinedError(f"the risk is {constant}")
    needs = [c for c in constant.outcome.conditions if not c.expr.free.isdisjoint(prior.variables)]
    if needs:
        raise UndefinedError(f"the risk is constant only where {inputs.shown(needs[0])}")
    known = estimator.given
    solved = Label(
        ",  ".join(["%s = %s"] * len(values)),
        r",\quad ".join(["%s = %s"] * len(values)),
        tuple(x for s, v in values.items() for x in (s.expr, v)),
    )
    lines = [
        *lines,
        *([Line("solution", "The solution that gives a proper prior is", solved, None, known)] if values else []),
    ]
    return Minimax(values, prior, estimator, constant, lines)
