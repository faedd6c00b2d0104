"""Hunt and Stein's theorem: in a location or scale problem, the best equivariant rule is minimax."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.piecewise import floors, kinks
from bayes_sym.comparison.arguments import Argued, says
from bayes_sym.comparison.inequalities import FAILURES
from bayes_sym.comparison.problem import constants_beyond
from bayes_sym.comparison.ranges import by_name
from bayes_sym.comparison.shapes import Shape
from bayes_sym.errors import BayesSymError
from bayes_sym.games.contest import Contest, Floor
from bayes_sym.games.parameters import allowed_by
from bayes_sym.games.theorems import Proof
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.laws.law import Law
from bayes_sym.priors.functions import affine_span, dot, regimes
from bayes_sym.priors.invariant import generators, haar_prior
from bayes_sym.results.result import INFINITY
from bayes_sym.results.steps import Label

INVARIANT = (
    "A rule whose risk never exceeds that of the best equivariant rule is minimax, by the theorem of Hunt and Stein: "
    "on ever wider sets the right Haar measure gives proper priors whose Bayes risks tend to that risk"
)
Motion = dict[Symbol, Expr]  # the velocity of each symbol


def by_invariance(contest: Contest) -> Proof | None:
    """The best equivariant rule, if the problem is invariant and that rule's risk has a formula."""
    with suppress(BayesSymError, *FAILURES):
        if (prior := _haar_prior(contest)) is None:
            return None
        rule = contest.estimator(prior)
        risk = contest.risk(rule)
        [level], needs = risk.outcome.values, risk.outcome.conditions
        if level is INFINITY or any(mentions(each, prior.variables) for each in (level, *(c.expr for c in needs))):
            return None
        words = "The model, the set of parameters and the loss are invariant. The group's right Haar measure is"
        with facts.under(rule.given):
            argument = (
                says(words, prior.headline()),
                says("Its Bayes estimator is the best equivariant rule", rule.label, rule),
                says("That has the constant risk", Label("r", "r"), level),
            )
        return Proof(contest, prior, rule, Floor(level, needs, ()), INVARIANT, Argued("proved"), argument)
    return None


def with_nuisances(contest: Contest, rule: Any) -> Proof | None:
    """The same, where the constants that a rule does without are unknown too."""
    problem, parameters = contest.problem, contest.parameters
    if not (unused := constants_beyond(problem, rule)):
        return None
    variables = by_name([*parameters.variables, *unused])
    wider = replace(contest, problem=replace(problem, parameters=tuple(variables)))
    return by_invariance(wider.on(allowed_by(problem.known, variables)))


def _haar_prior(contest: Contest) -> Law | None:
    """The right Haar measure of a group that moves the model, the set and the loss into themselves."""
    problem, parameters = contest.problem, contest.parameters
    [region, *others], variables, shape = parameters.parts, parameters.variables, Shape(problem)
    if others or region.points or problem.restrictions or not all(v.source.is_Symbol for v in variables):
        return None
    if any(kinks(cut.expr) or floors(cut.expr) for cut in parameters.cuts):  # no slope tells whether those move
        return None
    space = parameter_space(problem.model, [v.source for v in variables], contest.assume).reduced.normalised()
    if (
        (target := shape.target) is None
        or not shape.is_nonnegative
        or not problem.is_free_of_data(shape.objective.loss)
    ):
        return None
    motions, edges = generators(space), [condition.expr for condition in region.constraints]
    with shape.everywhere():
        keeps = (_keeps_set(motion, edges) and _keeps_loss(motion, shape, target) for motion in motions)
        return haar_prior(space) if motions and all(keeps) else None


def _rate(function: Expr, motion: Motion) -> Expr:
    return dot(motion.values(), (derivative(function, symbol) for symbol in motion))


def _keeps_set(motion: Motion, edges: Sequence[Expr]) -> bool:
    """Whether the motion is linear, so that it goes on for ever, and never crosses an edge."""
    keys = (key for velocity in motion.values() for key in polynomial.expand_in(velocity, *motion))
    is_linear = all(not key.free or key.base in motion for key in keys)
    return is_linear and all((_rate(edge, motion) / edge).free.isdisjoint(motion) for edge in edges)


def _keeps_loss(motion: Motion, shape: Shape, target: Expr) -> bool:
    """Whether the loss stays the same when the decision moves as its target does. A convex loss has no jumps."""
    d, span = shape.objective.d, affine_span([target, _rate(target, motion)], list(motion))
    if span.basis != [0]:
        return False
    whole = motion | {d: span.constants[1] + span.column(0)[1] * d.expr}
    for region, [piece] in regimes([shape.objective.loss], list(whole)):
        with facts.assuming(*region):
            if _rate(piece, whole) is not ZERO:
                return False
    return True
