"""What a loss is like as a function of the decision: the hypotheses that theorems ask of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import markers_in, mentions
from bayes_sym.algebra.matrices import leading_minors
from bayes_sym.algebra.piecewise import conjuncts, kinks, tests
from bayes_sym.algebra.powers import exp, inside_bars
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.solving import solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import FAILURES, is_shown, signs_of
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.ranges import box
from bayes_sym.decisions.candidates import listed_decisions
from bayes_sym.decisions.objective import Objective
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure
from bayes_sym.vectors.forms import Vector, matrix_of
from bayes_sym.vectors.result import probes
from bayes_sym.vectors.signs import needs_of

# A positive decision as a function of another, in which a loss may be convex, by the name of that other.
_SCALES: dict[str, Callable[[Expr], Expr]] = {"logarithm": exp, "reciprocal": lambda u: 1 / u}
_BOUNDS = (1, 10, 1000)


@dataclass(frozen=True)
class Shape:
    """The loss of a problem. Each property is true only if it is shown to be."""

    problem: Problem

    @cached_property
    def objective(self) -> Objective:
        problem, loss = self.problem, self.problem.loss
        with suppress(ModelError):
            loss = loss.of_one_item()
        with facts.under(problem.on_data.given(*problem.restrictions)):
            domain = (*problem.restrictions, *loss.domain(problem.parameters))
            facts.learn(*domain)
            return Objective(problem.model, ONE, loss.read(), loss.symbols, domain)

    @property
    def is_scalar(self) -> bool:
        """Whether there is one decision, which is a number."""
        return len(self.objective.decisions) == 1 and not self.objective.d.source.is_Matrix

    def everywhere(self) -> facts.under:
        """A block in which the parameters, the data and the decisions may be anything that is allowed."""
        return facts.under(self.problem.on_data.given(*self.objective.domain))

    def allows(self, rule: dict[Symbol, Expr]) -> bool:
        with facts.under(self.problem.on_data):
            is_whole = all(facts.is_integer(value) for d, value in rule.items() if d.integer)
            return is_whole and all(is_shown(at(condition, rule)) for condition in self.objective.domain)

    def require_kept(self, estimator: Any, name: str) -> None:
        """A rule must keep to what is stated of the decisions: by facts, or by the assumptions of their symbols."""
        problem, decisions = self.problem, self.problem.loss.symbols
        needs = [*problem.restrictions, *(Condition(d.expr, d.signs) for d in decisions if d.signs != ANY)]
        if not needs and not any(d.integer for d in decisions):
            return
        with facts.under(problem.on_data):
            if wanted := unmet(problem, estimator, map(closure, needs)):
                raise ModelError(f"{name} is not shown to keep to {wanted}")

    def allowing(self, *estimators: Any) -> Problem:
        """The problem for the constants at which these rules are decisions, such as c > 0 for c x under a logarithm."""
        problem = self.problem
        moving, needs = (*problem.parameters, *problem.model.variables), []
        rules = [problem.rule(each) for each in estimators if self.objective.domain and not isinstance(each, Law)]
        with facts.under(problem.on_data):
            for expr, signs in (at(condition, rule) for rule in rules for condition in self.objective.domain):
                constant, rest = expr.split(*moving)
                if constant.free and not mentions(constant, moving) and facts.has_one_sign(rest):
                    needs += conjuncts(Condition(constant if facts.is_nonnegative(rest) else -constant, signs))
        return problem.given(*(need for need in needs if need.expr.free))

    @cached_property
    def is_interval(self) -> bool:
        """Whether the decisions form a convex set."""
        decisions = self.objective.decisions
        with self.everywhere():
            limits, others = box(decisions)
        return not any(each.axis.discrete for each in limits) and all(c.expr.free.isdisjoint(decisions) for c in others)

    @cached_property
    def actions(self) -> list[Expr] | None:
        """The decisions, if the user's facts or the loss's own equations name finitely many."""
        objective = self.objective
        with suppress(ModelError, *FAILURES), self.everywhere():
            if self.is_scalar:
                named = [root.value for test in objective.equality_tests for root in solve(test, objective.d)]
                return listed_decisions(objective) or named or None
        return None

    @cached_property
    def is_convex(self) -> bool:
        with suppress(*FAILURES), self.everywhere():
            if self.is_interval:
                return self.objective.is_convex if self.is_scalar else self._is_definite()
        return False

    def strict_convexity(self, negligible: tuple[Symbol, ...] = ()) -> str | None:
        """What the loss is strictly convex in: the decision, or a function of it that is one to one.

        It need not be at single values of the `negligible` parameters.
        """
        objective = self.objective
        with suppress(*FAILURES), self.everywhere():
            if not self.is_scalar or not self.is_interval:
                return "the decisions" if self.is_convex else None
            if _is_strictly_convex(objective, negligible):
                return "the decision"
            for name, scale in _SCALES.items() if facts.is_positive(objective.d.expr) else ():
                u = dummy("u", real=True) if scale is exp else dummy("u", positive=True)
                loss = substitute(objective.loss, {objective.d: scale(u.expr)})
                if _is_strictly_convex(replace(objective, loss=loss, decisions=(u,), domain=()), negligible):
                    return f"the {name} of the decision"
        return None

    def _is_definite(self) -> bool:
        loss, decisions = self.objective.loss, self.objective.decisions
        if any(d.source.is_Matrix for d in decisions):
            return len(decisions) == 1 and _is_definite_form(loss, Vector.within(loss, decisions[0]))
        hessian = [[derivative(derivative(loss, first), second) for second in decisions] for first in decisions]
        return is_smooth(loss, *decisions) and all(is_shown(facts.positive(m)) for m in leading_minors(hessian))

    @cached_property
    def target(self) -> Expr | None:
        """The only decision at which a convex loss is least, if that is a smooth function of the parameters."""
        if not self.is_scalar or not self.is_convex:
            return None
        d, slope = self.objective.d, self.objective.slope
        with suppress(*FAILURES), self.everywhere():
            edges = [test.expr for kink in kinks(slope, d) for test in tests(kink)]
            for equation in [*edges, *(piece for _, piece in smooth_pieces(slope))]:
                for value, _ in solve(equation, d) if not kinks(equation, d) else ():
                    if is_smooth(value, *value.free) and all(_rises(slope * s, (d.expr - value) * s) for s in (1, -1)):
                        return value
        return None

    @cached_property
    def estimand(self) -> Expr | None:
        """The g of a weighted quadratic loss w (d - g)², where w and g are functions of the parameters."""
        objective = self.objective
        with self.everywhere():
            found = polynomial.coefficients(objective.loss, objective.d, 2) if self.is_scalar else None
            is_plain = self.problem.is_free_of_data(objective.loss)
            return -found[1] / (2 * found[2]) if found and is_plain and is_shown(facts.positive(found[2])) else None

    @cached_property
    def is_nonnegative(self) -> bool:
        with self.everywhere():
            terms = (inputs.expression(term, "the loss") for term in sp.Add.make_args(self.problem.loss.expr))
            return all(map(facts.is_nonnegative, terms)) or is_shown(facts.nonnegative(self.objective.loss))

    @cached_property
    def is_bounded(self) -> bool:
        moving = (*self.problem.parameters, *self.problem.model.variables, *self.objective.decisions)
        with self.everywhere():
            for known, piece in smooth_pieces(self.objective.loss):
                with facts.under(known):
                    size = piece.split(*moving)[1] ** 2
                    if not size.free:
                        continue
                    if markers_in(self.problem.parameters) or any(s.source.is_Matrix for s in size.free):
                        return False
                    if next(positive_at(size - _BOUNDS[-1], frozenset(), ()), None):
                        return False
                    if not any(is_shown(facts.nonnegative(bound - size)) for bound in _BOUNDS):
                        return False
        return True

    def edges(self) -> list[Condition] | None:
        """The tests, free of the decisions, between which the loss is continuous in the parameters."""
        parameters, objective = self.problem.parameters, self.objective
        with self.everywhere():
            # Absolute values and extremes are continuous; only a choice can jump.
            found = [tests(k)[0] for k in kinks(objective.loss, *parameters) if hasattr(getattr(k, "head", 0), "signs")]
            for known, piece in smooth_pieces(objective.loss):
                with facts.under(known):
                    if not is_smooth(piece, *parameters):
                        return None
        return found if all(test.expr.free.isdisjoint(objective.decisions) for test in found) else None


def unmet(problem: Problem, rule: Any, needs: Iterable[Condition]) -> str | None:
    """The words for something that a rule's decisions are not shown to meet: one of the needs, or to be integers."""
    if isinstance(rule, Law):
        taken = [dict(part.points) for part in rule.parts]
        facts.learn(*rule.given.conditions)
    else:
        taken = [problem.rule(rule)]
    if failing := next((need for need in needs for values in taken if not is_shown(at(need, values))), None):
        return inputs.shown(failing)
    whole = (values.get(s, s.expr) for values in taken for s in problem.loss.symbols if s.integer)
    return None if all(map(facts.is_integer, whole)) else "an integer decision"


def _is_definite_form(loss: Expr, d: Vector) -> bool:
    """Whether it is a quadratic in a column, with a positive definite matrix."""
    left, right = probes([d.size, d.size], "uw", loss.free)
    assert left is not None
    assert right is not None
    u, w = left.column, right.column
    both, first, second, neither = (substitute(loss, d.at(place)) for place in (u + w, u, w, u * 0))
    hessian = matrix_of(both - first - second + neither, left, right)
    return hessian is not None and all(facts.decide(need) for need in needs_of(hessian))


def _rises(slope: Expr, side: Expr) -> bool:
    with facts.assuming(facts.positive(side)):
        return is_shown(facts.positive(slope))


def _is_strictly_convex(objective: Objective, negligible: tuple[Symbol, ...]) -> bool:
    """Whether it is convex, with a second derivative that is zero only at single points."""
    d = objective.d
    for known, piece in smooth_pieces(objective.loss):
        with facts.under(known):
            bend = derivative(derivative(piece, d), d)
            if bend is ZERO or kinks(piece, d) or signs_of(bend) & NEGATIVE:
                return False
            for base, power in bend.factors.items():
                lines = (polynomial.linear(inside_bars(base), symbol) for symbol in (d, *negligible))
                is_isolated = any(line and facts.decide(facts.nonzero(line[1])) for line in lines)
                if not is_isolated and signs_of(monomial(1, {base: power}), strict=True) & NIL:
                    return False
    return objective.is_convex or is_smooth(objective.loss, d)
