"""A saddle point of a problem: exactly if it is a small finite game of rationals, and otherwise within a gap."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Symbol, number
from bayes_sym.algebra.substitution import substitute
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.games import exchange, newton, thresholds
from bayes_sym.games.compiled import midpoints, real
from bayes_sym.games.decimals import exact
from bayes_sym.games.game import Bounds, Game, Prior, Steps, snapped
from bayes_sym.games.observations import Points
from bayes_sym.games.programmes import exact_saddle, fits_exactly
from bayes_sym.games.question import Question
from bayes_sym.results.setting import at

NIL = 1e-12  # a share of the greatest loss that rounding cannot tell from 0, so that no relative gap has a meaning


class Solution(NamedTuple):
    prior: Prior
    rule: Prior | Steps
    lower: Any
    upper: Any


def _chance(question: Question, point: dict[Symbol, Expr]) -> Expr:
    return add(
        substitute(weight, point)
        for part, weight in zip(question.model.parts, question.weights, strict=True)
        if all(facts.decide(at(condition, point)) for condition in (*part.constraints, *part.equations))
    )


def _rational_losses(question: Question, points: Points, decisions: list[Expr]) -> list[list[Any]] | None:
    """Chance times loss, by parameter and by (observation, decision), if all of them are rational."""
    rows = [dict(zip(question.model.variables, map(exact, row), strict=True)) for row in points.rows]
    objective, table = question.objective, []
    for value in sorted(question.ends, key=real):
        try:
            with facts.under(facts.NO_FACTS):
                masses = [_chance(question, {question.t: value, **row}) for row in rows]
                losses = [substitute(objective.loss, {question.t: value, objective.d: d}) for d in decisions]
        except PoleError:
            return None
        if any(each.number is None for each in (*masses, *losses)) or add(masses) is not ONE:
            return None
        table.append([mass.coefficient * loss.coefficient for mass in masses for loss in losses])
    return table


def exactly(question: Question) -> Solution | None:
    game, points = question.game, question.game.observation
    if not (game.is_finite and game.actions.is_linear and isinstance(points, Points) and points.is_complete):
        return None
    options, count = game.actions.options(game.scan), len(points.rows)
    if len(question.ends) != len(game.scan) or not fits_exactly(len(game.scan), count * len(options), count):
        return None
    decisions = [question.exact(option) for option in options]
    if (table := _rational_losses(question, points, decisions)) is None:
        return None
    value, shares, weights = exact_saddle(table, [j for j in range(count) for _ in options])
    edges, shares, weights = midpoints(np.arange(count)), np.reshape(shares, (count, -1)), np.array(weights)
    rule = Steps(edges, np.tile(options, (count, 1)), shares).merged()
    if game.actions.is_convex:  # by Jensen's inequality the mean decision does no worse
        means = [add(number(s) * d for s, d in zip(row, decisions, strict=True)) for row in shares]
        question.named |= {real(mean): mean for mean in means}
        rule = Steps.pure(edges, np.array([real(mean) for mean in means]))
    return Solution(Prior(game.scan[weights > 0], weights[weights > 0]), rule, sp.Rational(value), sp.Rational(value))


def _up_to_the_ends(game: Game, bounds: Bounds, gap: float) -> Bounds:
    """The bounds on the whole of an open interval.

    Where the loss has a pole, the risk stays finite only if what is likely there leads to exactly the right decision.
    """
    rule, [t], inner = bounds.rule, game.actions.objective.law.variables, np.array([*game.open_ends.values()])
    if isinstance(game.observation, Points):
        x, chances = game.chances(inner)
        if isinstance(rule, Prior):
            rule = Steps.pure(midpoints(x), game.decide(rule, x))
        tolerance = np.zeros((len(rule.decisions), 1))
        tolerance[np.searchsorted(rule.edges, x[chances.max(axis=0) > 1e-6])] = gap * np.ptp(rule.decisions)
        exact_rule = rule._replace(decisions=snapped(rule.decisions, tolerance))
        bounds = game.bounds(bounds.prior, exact_rule) if (exact_rule.decisions != rule.decisions).any() else bounds
    (atoms, weights), held = bounds.prior, (bounds.prior.weights > gap / 1000) | np.isin(bounds.prior.atoms, inner)
    if not held.all():
        fewer = game.bounds(Prior(atoms[held], weights[held] / weights[held].sum()), bounds.rule)
        bounds = fewer if fewer.gap <= gap else bounds
    for end, near in game.open_ends.items():
        ts = end + (near - end) * (2.0 ** -np.arange(4) if end else 1e-10 ** np.arange(8))
        risks = game.risk_function(bounds.rule)(ts)
        if not abs(risks[-1] - risks[-2]) <= gap / 100 * abs(bounds.upper):
            raise ModelError(
                f"the loss is infinite or not real at {t.source} = {end:g}, and no rule was found whose risk settles "
                "there: keep the parameter away from it, or use bs.minimax with a family of priors"
            )
        bounds = replace(bounds, upper=max(bounds.upper, float(risks.max()) + bounds.error))
    return bounds


@np.errstate(all="ignore")
def within(game: Game, gap: float) -> Solution:
    lower, upper, reached, actions = -np.inf, np.inf, np.inf, game.actions
    methods = [newton.search] if actions.is_smooth else []
    if not (actions.is_smooth and actions.is_convex) or (isinstance(game.observation, Points) and not game.open_ends):
        methods.append(exchange.search)
    if thresholds.applies(game):  # where the support moves, a few atoms are often least favorable
        methods.insert(len(methods) if game.observation.moves else 0, thresholds.search)
    for bounds in (bounds for method in methods for bounds in method(game, gap)):
        if game.open_ends and bounds.gap <= gap:
            bounds = _up_to_the_ends(game, bounds, gap)
        is_nil = bounds.lower <= 0 and bounds.upper - bounds.lower <= NIL * actions.size and not game.open_ends
        if bounds.gap <= gap or is_nil:
            actions.require_range(bounds.prior.atoms)
            return Solution(bounds.prior, bounds.rule, bounds.lower, bounds.upper)
        lower, upper, reached = max(lower, bounds.lower), min(upper, bounds.upper), min(reached, bounds.gap)
    remedy = f"; pass gap={float(f'{1.5 * reached:.0e}'):g} to accept less" if reached < 0.5 else ""
    raise NumericalError(
        f"the minimax risk lies between {lower:.9g} and {upper:.9g}, but no finite prior was found that brings the "
        f"relative gap to {gap:g}: the least favorable one may have a density{remedy}"
    )
