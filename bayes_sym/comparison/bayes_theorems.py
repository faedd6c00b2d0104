"""The theorems by which a Bayes estimator is admissible, each with its hypotheses checked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison import supports
from bayes_sym.comparison.arguments import Theorem, says
from bayes_sym.comparison.inequalities import FAILURES, is_shown, unless_zero
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.ranges import inner_points, span
from bayes_sym.comparison.shapes import Shape
from bayes_sym.decisions.risk import bayes_risk, posterior_loss
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.steps import Label

STRICTLY_CONVEX = (
    "Under a strictly convex loss, a Bayes estimator of finite Bayes risk whose marginal covers every possible "
    "observation is the unique Bayes estimator, and so is admissible"
)
UNIQUE = (
    "A Bayes estimator of finite Bayes risk that is unique, almost surely under every value of the parameters, "
    "is admissible"
)
POSITIVE_PRIOR = (
    "If the prior is positive, the Bayes risk finite and every risk continuous, a Bayes estimator is admissible"
)
COVERS = "The marginal gives a positive density to all data that are possible under any value of the parameters"


class Finite(NamedTuple):
    """The step that shows a Bayes risk to be finite, and what that needs of the constants."""

    line: Line
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class BayesProblem:
    """A problem with a `prior` and its Bayes `estimator`, under what the user would `assume`."""

    problem: Problem
    prior: Law
    estimator: Result
    assume: Any

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.problem)

    @cached_property
    def within(self) -> list[Condition] | None:
        return supports.needs_to_suit_symbols(self.problem, self.prior)

    @cached_property
    def covers(self) -> bool:
        return supports.marginal_covers(self.problem, self.prior)

    @cached_property
    def strict_convexity(self) -> str | None:
        spread = [set(supports.continuous(part)) for part in self.prior.parts]
        return self.shape.strict_convexity(tuple(set.intersection(*spread)))

    def theorem(self) -> Theorem | None:
        """The first theorem whose hypotheses are all shown."""
        if self.within is None:
            return None
        for attempt in (self._by_strict_convexity, self._by_uniqueness, self._by_positive_prior):
            if found := attempt():
                return found.after(self.finite.line, (*self.finite.conditions, *self.within)) if self.finite else None
        return None

    def obstacle(self) -> str:
        """Why no theorem applies."""
        if self.within is None:
            return "the prior was not shown to keep to the assumptions of its symbols"
        if not self.finite:
            return "the Bayes risk was not shown to be finite"
        if not self.covers:
            return (
                "the prior was not shown to cover all the data that the model can give; if the parameters are "
                "restricted, say so in assume="
            )
        return "the Bayes estimator was not shown to be unique, nor the prior positive and every risk continuous"

    def _by_strict_convexity(self) -> Theorem | None:
        if not (self.strict_convexity and self.covers):
            return None
        lines = (says(f"The loss is strictly convex in {self.strict_convexity}"), says(COVERS))
        return Theorem("unique Bayes, under a strictly convex loss", STRICTLY_CONVEX, lines, is_unique=True)

    def _by_uniqueness(self) -> Theorem | None:
        if not self.covers:
            return None
        if self.shape.target and supports.is_posterior_connected(self.problem, self.prior):
            reason = (
                "The loss is convex, with one minimum that is continuous in the parameter, and the posterior density "
                "is positive on an interval; so the expected loss is nowhere level, and has one minimum"
            )
        elif self._has_no_ties():
            reason = "Two decisions have the same posterior expected loss only with probability zero"
        else:
            return None
        return Theorem("unique Bayes", UNIQUE, (says(reason), says(COVERS)), is_unique=True)

    def _has_no_ties(self) -> bool:
        model, atoms = self.problem.model, [dict(part.points) for part in self.prior.parts if not part.axes]
        actions = {substitute(action, atom) for action in self.shape.actions or () for atom in atoms or [{}]}
        if not actions or len(model.parts) > 1 or not all(map(self.problem.is_constant, actions)):
            return False
        if len(atoms) < len(self.prior.parts) and actions != set(self.shape.actions or ()):
            return False
        with suppress(BayesSymError, *FAILURES):
            costs = [posterior_loss(model, self.prior, self.problem.loss, a, None, self.assume) for a in actions]
            if any(cost.outcome.conditions or cost.outcome.values[0] is INFINITY for cost in costs):
                return False
            with facts.under(costs[0].given):
                pairs = combinations((cost.outcome.values[0] for cost in costs), 2)
                return all(self._is_almost_never_zero(first - second) for first, second in pairs)
        return False

    def _is_almost_never_zero(self, gap: Expr) -> bool:
        variables = self.problem.model.variables
        if supports.continuous(self.problem.model.parts[0]) != variables or not is_smooth(gap, *variables):
            return is_shown(facts.nonzero(gap))
        return gap is not ZERO and any(not unless_zero(substitute(gap, point)) for point in inner_points(variables))

    def _by_positive_prior(self) -> Theorem | None:
        problem = self.problem
        if supports.weighs_each_value(problem, self.prior):
            line = says("The parameter space is discrete, so every risk is continuous, and each point has prior mass")
            return Theorem("positive prior", POSITIVE_PRIOR, (line,))
        if not (supports.is_positive_throughout(problem, self.prior) and supports.is_model_continuous(problem)):
            return None
        edges = self.shape.edges()
        if edges is None or not self._is_harmless(edges) or not self.shape.is_bounded:
            return None
        between = ", but for a jump at each boundary, which belongs to one side or has prior mass" if edges else ""
        lines = (
            says("The prior density is positive throughout the parameter space"),
            says(
                f"The loss is bounded, and it and the model are continuous in the parameters: so is every risk{between}"
            ),
        )
        return Theorem("positive prior", POSITIVE_PRIOR, lines)

    def _is_harmless(self, edges: list[Condition]) -> bool:
        """Whether no risk can be smaller unseen by the prior, on a jump alone: each is an atom, or ends a stretch."""
        [parameter, *others] = self.problem.parameters
        atoms = [dict(part.points)[parameter] for part in self.prior.parts if not part.axes]
        if edges and others:
            return False
        with facts.under(self.problem.known):
            lines = {polynomial.linear(edge.expr, parameter): edge.signs for edge in edges}
            if len(lines) < len(set(edges)) or not all(line and line[1].number for line in lines):
                return False
            places = [(-line[0] / line[1], signs) for line, signs in lines.items() if line]
            ends = [end for end in span(parameter)[1:] if end]
            gaps = [first - second for first, second in combinations([*(place for place, _ in places), *ends], 2)]
            is_apart = all(is_shown(facts.nonzero(gap)) for gap in gaps)
        is_fixed = all(self.problem.is_free_of_data(place) for place, _ in places)
        return is_apart and is_fixed and all(signs != NIL or place in atoms for place, signs in places)

    @cached_property
    def finite(self) -> Finite | None:
        """No Bayes risk is below the Bayes estimator's, so any rule's will do if the loss is bounded below."""
        found = []
        with suppress(BayesSymError):
            if self.prior.properness is True and self.shape.is_bounded:
                return Finite(says("The Bayes risk is finite, since the prior is proper and the loss is bounded"))
        for rule in self._rules():
            with suppress(BayesSymError):
                if (finite := self._finite_for(rule)) and not finite.conditions:
                    return finite
                found += [finite] if finite else []
        return found[-1] if found else None

    def _rules(self) -> Iterator[Any]:
        """The Bayes estimator, or None for it, and simpler rules. An estimator without a closed form comes last."""
        problem, is_closed = self.problem, not any(map(is_open, self.estimator.first_outcome.values))
        is_plain = is_closed and not any(value.delicate for value in self.estimator.first_outcome.values)
        if is_plain:
            yield None
        with self.shape.everywhere():
            constants = [[point[d] for d in problem.loss.symbols] for point in inner_points(problem.loss.symbols)[:1]]
        observations = [] if problem.model.has_matrices else [list(problem.model.coordinates)]
        for rule in [*constants, *observations] if self.shape.is_nonnegative else ():
            if len(rule) == len(problem.loss.symbols) and all(map(problem.is_constant, rule)):
                if self.shape.allows(problem.rule(rule)):
                    yield rule
        if is_closed and not is_plain:
            yield None

    def _finite_for(self, rule: Any) -> Finite | None:
        problem, outcome = self.problem, self.estimator.outcome
        is_exact = rule is None and not outcome.conditions
        if rule is None and not (is_exact or self.shape.is_nonnegative):
            return None
        used = problem.entries(self.estimator) if rule is None else rule
        mean = bayes_risk(problem.model, self.prior, problem.loss, used, self.assume)
        [value], conditions = mean.first_outcome.values, mean.first_outcome.conditions
        if value is INFINITY or (is_open(value) and (value.free or conditions)):
            return None
        shown = mean.evalf(6) if is_open(value) else value
        with facts.under(mean.first_outcome.known):
            if is_exact:
                line = says("The Bayes risk is finite", Label("r", "r"), shown, "≈" if is_open(value) else "=")
            else:
                bound = Label("r(%s)", r"r\left(%s\right)", (used,))
                both = Label("%s = %s", "%s = %s", (bound, shown))
                line = says("The Bayes risk is finite, being no greater than this rule's", Label("r", "r"), both, "≤")
        return Finite(line._replace(conditions=conditions), conditions)
