"""The rules that a numerical search found, as results that every other question accepts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import Writer
from bayes_sym.decisions.estimator import estimator_of
from bayes_sym.games.compiled import Array, distinct, midpoints, real
from bayes_sym.games.decimals import FiniteLaw, chances, exact
from bayes_sym.games.game import Prior, Steps
from bayes_sym.games.observations import Points
from bayes_sym.games.question import Question
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label

MOST_DERIVED = 4  # atoms
MOST_TABULATED = 200  # values of an observation


class _WrittenRule(Result):
    """A rule that brings its own formula, and is opaque to the engine or a tree of choices."""

    @property
    def closed_form(self) -> bool:
        return not self.expr.has(special.Root, special.ArgMin)


def _shown_as(model: Law, function: Expr, shown: sp.Expr) -> Result:
    label = Label("δ(%s)", r"\delta(%s)", ([variable.expr for variable in model.variables],))
    rule = _WrittenRule([function], model.given.without(*model.free), label, observed=frozenset(model.variables))
    rule.expr = shown
    return rule


def _weighted(question: Question, prior: Law, function: Expr, writer: Writer) -> sp.Expr:
    """The sum over the atoms of weight times likelihood times a function, as it stands."""
    model, t = question.model, question.t
    with facts.under(model.given):
        kernel = (density_of(model.parts) * model.scale).split(t)[1]
    with facts.under(facts.NO_FACTS):
        term = writer(kernel) * writer(function)
        if moving := [writer.condition(c) for c in common_constraints(model.parts) if t in c.expr.free]:
            inside = sp.And(*(test.func(*test.args).replace(sp.Lt, sp.Le).replace(sp.Gt, sp.Ge) for test in moving))
            term = sp.Piecewise((term, inside), (0, True), evaluate=False)
        pairs = [(writer(part.weight), writer(part.points[0][1])) for part in prior.parts]
    return sp.Add(*(weight * term.xreplace({t.source: atom}) for weight, atom in pairs))


def _written_out(question: Question, prior: Law, writer: Writer) -> sp.Expr:
    """The Bayes rule: a ratio of sums if the loss is quadratic, and else where a sum is zero or least."""
    objective, actions = question.objective, question.game.actions
    lo, hi = (None if end is None else writer(end) for end in objective.box[0][1:])
    if actions.is_quadratic and (line := polynomial.linear(objective.slope, objective.d)):
        top, bottom = (_weighted(question, prior, side / line[1].coefficient, writer) for side in (-line[0], line[1]))
        rule = top / bottom if lo is None else sp.Max(lo, top / bottom, evaluate=False)
        return rule if hi is None else sp.Min(hi, rule, evaluate=False)
    box = (
        objective.d.source,
        sp.Rational(actions.lo) if lo is None else lo,
        sp.Rational(actions.hi) if hi is None else hi,
    )
    if actions.is_convex:
        return special.Root(_weighted(question, prior, objective.slope, writer), box)
    return special.ArgMin(_weighted(question, prior, objective.loss, writer), [box], 0)


def _elsewhere(question: Question, prior: Prior) -> Expr | None:
    """What the rule decides at observations that the model can give and the prior cannot, if there are such."""
    game = question.game
    x, possible = game.chances(distinct(game.scan[:: len(game.scan) // 50 + 1], game.scan[-1], prior.atoms))
    unforeseen = x[possible.any(axis=0) & ~game.observation.density(prior.atoms, x).any(axis=0)]
    return question.exact(float(game.decide(prior, unforeseen[:1])[0])) if len(unforeseen) else None


def _everywhere(question: Question, prior: Law, elsewhere: Expr | None, writer: Writer) -> sp.Expr:
    if elsewhere is None:
        return _written_out(question, prior, writer)
    if len(prior.parts) > 1:
        rule = _written_out(question, prior, writer)
    else:
        atom = np.array([real(prior.parts[0].points[0][1])])
        rule = writer(question.exact(float(question.game.actions.best(atom, np.ones((1, 1)))[0])))
    is_unforeseen = sp.Eq(_weighted(question, prior, ONE, writer), 0, evaluate=False)
    return sp.Piecewise((writer(elsewhere), is_unforeseen), (rule, True), evaluate=False)


def bayes_rule(question: Question, prior: Law, numbers: Prior) -> Result:
    """Derived, for a plain prior; a table, for a short discrete observation; and else in sums over the atoms."""
    model, game, points = question.model, question.game, question.game.observation
    elsewhere = _elsewhere(question, numbers)
    is_short = game.actions.is_quadratic and len(prior.parts) <= MOST_DERIVED and elsewhere is None
    if is_short and all(value.is_Rational for pair in prior.weights.items() for value in pair):
        return estimator_of(model, prior, question.loss, None, question.objective.domain)
    if isinstance(points, Points) and points.is_complete and len(points.rows) <= MOST_TABULATED:
        x = points.nodes(numbers.atoms).x
        return step_rule(question, Steps.pure(midpoints(x), game.decide(numbers, x)))
    whole, shown = (_everywhere(question, prior, elsewhere, Writer(is_exact)) for is_exact in (True, False))
    head = sp.Lambda(tuple(x.source for x in model.variables), whole)
    return _shown_as(model, INEXACT.expr * functions.atom(head, *(x.expr for x in model.variables)), shown)


def _stepped(x: Symbol, edges: Sequence[Expr], values: Sequence[Expr]) -> Expr:
    """A balanced tree of choices, so that a long table is not deep."""
    if not edges:
        return values[0]
    k = len(edges) // 2
    below, above = _stepped(x, edges[:k], values[: k + 1]), _stepped(x, edges[k + 1 :], values[k + 1 :])
    return when(facts.nonnegative(edges[k] - x.expr), below, above)


def _tabulated(question: Question, edges: Array, values: Sequence[Expr]) -> tuple[Expr, sp.Expr]:
    """The function of the observation that has these values between the edges, and its table in SymPy."""
    variables, observation = question.model.variables, question.game.observation
    if isinstance(observation, Points) and len(variables) > 1:
        rows = [dict(zip(variables, map(exact, row), strict=True)) for row in observation.rows]
        values = [values[cell] for cell in np.searchsorted(edges, np.arange(len(rows)))]
        tests = [sp.And(*(sp.Eq(v.source, textbook(value)) for v, value in row.items())) for row in rows[:-1]]
        function = _nested(variables, list(zip(rows, values, strict=True)))
    else:
        is_discrete = isinstance(observation, Points)
        places = [
            exact(e) for e in (observation.rows[edges.astype(int), 0] if isinstance(observation, Points) else edges)
        ]
        function = _stepped(variables[0], places, values)
        relation = sp.Eq if is_discrete and (np.diff(edges, prepend=-0.5) == 1).all() else sp.Le
        tests = [relation(variables[0].source, textbook(place), evaluate=False) for place in places]
    cases = list(zip(map(textbook, values), [*tests, sp.true], strict=True))
    return function, sp.Piecewise(*cases, evaluate=False) if tests else cases[0][0]


def _nested(variables: Sequence[Symbol], entries: Sequence[tuple[Mapping[Symbol, Expr], Expr]]) -> Expr:
    """A table in several variables, whose rows are in order, as a tree in each."""
    if not variables:
        return entries[0][1]
    groups: dict[Expr, list[tuple[Mapping[Symbol, Expr], Expr]]] = {}
    for entry in entries:
        groups.setdefault(entry[0][variables[0]], []).append(entry)
    return _stepped(variables[0], list(groups)[:-1], [_nested(variables[1:], group) for group in groups.values()])


def step_rule(question: Question, steps: Steps) -> Result:
    """A result in the observation or, if the rule randomises, a law of the decision."""
    model, d = question.model, question.objective.d
    with facts.under(facts.NO_FACTS):
        decisions = {value: question.exact(value) for value in np.unique(steps.decisions)}
        if (steps.shares.max(axis=1) == 1).all():
            taken = steps.decisions[np.arange(len(steps.shares)), steps.shares.argmax(axis=1)]
            steps = Steps.pure(steps.edges, taken)
            return _shown_as(model, *_tabulated(question, steps.edges, [decisions[v] for v in steps.decisions[:, 0]]))
        rows = [
            list(zip(chances(shares), row, strict=True))
            for shares, row in zip(steps.shares, steps.decisions, strict=True)
        ]
        parts, shown = [], {}
        for value, decision in decisions.items():
            column = [add(share for share, taken in row if taken == value) for row in rows]
            changes = np.flatnonzero([a is not b for a, b in pairwise(column)])
            weight, table = _tabulated(question, steps.edges[changes], [column[k] for k in (*changes, -1)])
            if weight is not ZERO:
                parts.append(Part(weight, points=((d, decision),)))
                shown[textbook(decision)] = table
    law = FiniteLaw((d,), tuple(parts), model.given.without(*model.free), Mass.ONE, observed=frozenset(model.variables))
    law.weights = shown
    return law


def in_the_sample(rule: Result, question: Question) -> Result:
    """A rule in a sufficient statistic, as one in the sample that the statistic is of."""
    if question.statistic is None:
        return rule
    [w], statistic = question.model.variables, question.statistic
    if isinstance(rule, Law):
        with facts.under(statistic.given):
            parts = tuple(part.with_values({w: statistic.outcome.values[0]}) for part in rule.parts)
        return FiniteLaw(rule.variables, parts, statistic.given, Mass.ONE, observed=statistic.observed)
    with facts.under(statistic.given):
        function = substitute(rule.definitions[0], {w: statistic.outcome.values[0]})
    whole = Result([function], statistic.given, Label("δ", r"\delta"), observed=statistic.observed)
    with sp.evaluate(False):
        whole.expr = rule.expr.xreplace({w.source: statistic.expr})
    return whole
