"""The least favorable prior on an interval or a finite set, with bounds on the minimax risk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Symbol
from bayes_sym.algebra.piecewise import maximum, minimum
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.estimator import estimator_of
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.games import exchange, newton
from bayes_sym.games.compiled import Array, distinct, midpoints, real
from bayes_sym.games.decimals import DecimalRule, FiniteLaw, chances, exact, rounded, rule_of, snapped
from bayes_sym.games.game import Bounds, Game, Prior, Steps
from bayes_sym.games.observations import Points, observation_of
from bayes_sym.games.parameters import ParameterSet, read_set
from bayes_sym.games.programmes import exact_saddle, fits_exactly
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula

THEOREM = "No Bayes risk exceeds the minimax risk, and no rule's greatest risk is below it"
SMALLEST_GAP = 1e-10


@dataclass(frozen=True)
class Found:
    """A prior, a rule, and the bounds that they give. `curve` is the rule's risk at some parameters."""

    prior: Law
    estimator: Result
    lower: Any
    upper: Any
    curve: tuple[Array, Array]


class LeastFavorable(Result):
    """A `prior` and an `estimator` with `lower` <= minimax risk <= `upper`, for the parameters `over`.

    `lower` is the prior's Bayes risk and `upper` the estimator's greatest risk. As a result it is the estimator.
    """

    theorem = THEOREM

    def __init__(self, found: Found, parameters: ParameterSet) -> None:
        rule = found.estimator
        super().__init__(rule.definitions, rule.given, rule.label, observed=rule.observed)
        self.prior, self.estimator, self.lower, self.upper = found.prior, rule, found.lower, found.upper
        self.curve, self.parameters, self.over = found.curve, parameters, parameters.statement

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
        return super().as_definition()

    def plot(self, *over: Any, **options: Any) -> Any:
        """The estimator's risk, which touches its maximum at the atoms, above the prior's weights."""
        from bayes_sym.surfaces.risk_curve import plot_risk_curve

        return self.estimator.plot(*over, **options) if over else plot_risk_curve(self, **options)

    def _outwards(self) -> tuple[Any, Any]:
        """The bounds as they are shown, which are still bounds."""
        if self.lower == self.upper or not isinstance(self.lower, float):
            return sp.sympify(self.lower), sp.sympify(self.upper)
        unit = 10.0 ** (np.floor(np.log10(max(abs(self.lower), abs(self.upper)))) - 8)
        return rounded(np.floor(self.lower / unit) * unit, 9), rounded(np.ceil(self.upper / unit) * unit, 9)

    def _bounds(self) -> Label:
        if self.lower == self.upper:
            return Label("minimax risk = %s", r"\text{minimax risk} = %s", self._outwards()[:1])
        return Label("%s ≤ minimax risk ≤ %s", r"%s \leq \text{minimax risk} \leq %s", self._outwards())

    @property
    def lines(self) -> tuple[Line, ...]:
        known, (lower, upper), rule = self.given, self._outwards(), self.estimator
        is_exact = not isinstance(self.lower, float)
        means = "A linear programme, solved exactly," if is_exact else "Maximising the Bayes risk numerically"
        sides = (rule.headline(), None) if isinstance(rule, Law) else (rule.label, rule.expr)
        error = "" if is_exact else ", allowing for the error of the quadrature,"
        greatest = Label("max R(%s)", r"\max R(%s)", (self.parameters.variables[0].expr,))
        return (
            Line("parameters", "The parameter is known to satisfy", self.parameters.label, None, known),
            Line("prior", f"{means} gives the prior", self.prior.headline(), None, known),
            Line("lower", f"Its Bayes risk{error} is", Label("r", "r"), lower, known, (), "=" if is_exact else "≥"),
            Line("estimator", "The rule that goes with it is", *sides, known),
            Line(
                "upper",
                f"Its greatest risk on the whole set{error} is",
                greatest,
                upper,
                known,
                (),
                "=" if is_exact else "≤",
            ),
            Line("theorem", f"{THEOREM}. Hence", self._bounds(), None, known),
        )

    def _shown(self, as_latex: bool) -> str:
        parts = (self.prior.headline(), self._bounds())
        return (r",\quad " if as_latex else ",  ").join(formula(part, as_latex) for part in parts)


class _Question:
    """The user's problem, checked, and in numbers as `game`."""

    def __init__(self, model: Law, over: Any, loss: Loss | None, assume: Any) -> None:
        self.assume = inputs.listed_facts(assume)
        known = inputs.with_assumptions(model.stated, self.assume)
        self.model, self.parameters = model, over if isinstance(over, ParameterSet) else read_set(over, known)
        if len(self.parameters.variables) > 1:
            raise ModelError("least_favorable takes one parameter: for several, give bs.minimax a family of priors")
        [t] = self.parameters.variables
        self.t, self.ends = t, self._ends()
        inputs.check_names([*model.symbols, t])
        if t not in model.free:
            raise ModelError(f"{t.source} is not a parameter of the model")
        closed = (facts.nonnegative(t.expr - minimum(*self.ends)), facts.nonnegative(maximum(*self.ends) - t.expr))
        hull = Law((t,), (Part(ONE, (Axis(t),), closed),), facts.NO_FACTS)
        self.loss = loss_of(loss, hull, model)
        self.objective = self._objective(hull, inputs.with_assumptions(known, self.loss.assumed))
        require_normalised(model, known, "a risk")
        with facts.under(model.own_axes(known)):
            scale = derive([model.scale], known).values[0]
            self.weights = [part.weight * scale for part in model.parts]
        self.game = Game(observation_of(model, t, self.weights), self.objective, self.parameters)

    def _ends(self) -> list[Expr]:
        """The values of a finite set, or the two ends of an interval."""
        parameters = self.parameters
        ends = parameters.values if parameters.is_finite else [end for end in parameters.limits[1:] if end is not None]
        if not parameters.is_finite and (len(ends) < 2 or parameters.parts[0].axes[0].discrete):
            raise ModelError(
                "least_favorable needs a bounded interval, or a finite set of moderate size: "
                "on an endless range try bs.minimax with limit="
            )
        self._require_numbers(frozenset[Symbol]().union(*(end.free for end in ends)))
        return ends

    @staticmethod
    def _require_numbers(symbols: frozenset[Symbol]) -> None:
        if names := sorted(str(symbol.source) for symbol in symbols):
            raise ModelError(f"least_favorable is numerical, and needs values for {', '.join(names)}")

    def _objective(self, hull: Law, known: facts.Facts) -> Objective:
        decisions = self.loss.symbols
        if len(decisions) > 1:
            raise ModelError("least_favorable takes a loss with one decision")
        with facts.under(hull.given):
            domain = tuple(dict.fromkeys([*about(known, decisions), *self.loss.domain(hull.variables)]))
            facts.learn(*domain)
            function = self.loss.read()
        if not function.free.isdisjoint(self.model.variables):
            raise ModelError("least_favorable takes a loss that does not mention the observation")
        if any(self.t in condition.expr.free for condition in domain):
            raise ModelError(f"the range of the decision must not depend on {self.t.source}, which is not observed")
        needed = function.free.union(self.model.free, *(condition.expr.free for condition in domain))
        inputs.check_names([*needed, self.t])
        self._require_numbers(needed - {self.t, *decisions})
        return Objective(hull, ONE, function, decisions, domain)

    def found(self, prior: Prior, rule: Prior | Steps, lower: Any, upper: Any) -> Found:
        game, named = self.game, {real(end): end for end in self.ends}
        atoms = [named.get(atom) or exact(atom) for atom in prior.atoms]
        law = FiniteLaw.of(self.t, atoms, chances(prior.weights), facts.NO_FACTS)
        if isinstance(rule, Steps):
            estimator = rule_of(self.model, game.observation, self.objective.d, rule, named | game.actions.named)
            rule = rule._replace(shares=rule.shares.astype(float))
        else:
            bayes = estimator_of(self.model, law, self.loss, None, [c for c in self.objective.domain])
            estimator = DecimalRule(bayes.definitions, bayes.given, bayes.label, bayes.preface, None, bayes.observed)
        ts = distinct(game.scan, prior.atoms, [] if game.is_finite else np.linspace(*game.scan[[0, -1]], 201))
        return Found(law, estimator, lower, upper, (ts, game.risk_function(rule)(ts)))

    def solved_exactly(self) -> Found | None:
        """The saddle point in rationals, if the game is finite, rational and small."""
        game, model, observation = self.game, self.model, self.game.observation
        if not (
            game.is_finite and game.actions.is_linear and isinstance(observation, Points) and observation.is_complete
        ):
            return None
        options, ends = game.actions.options(game.scan), sorted(self.ends, key=real)
        count = len(observation.rows)
        if len(ends) != len(game.scan) or not fits_exactly(len(ends), count * len(options), count):
            return None
        rows = [dict(zip(model.variables, map(exact, row), strict=True)) for row in observation.rows]
        named = {real(end): end for end in ends} | game.actions.named
        decisions = [named.get(option) or exact(option) for option in options]
        table = []
        for end in ends:
            try:
                with facts.under(facts.NO_FACTS):
                    masses = [self._mass({self.t: end, **row}) for row in rows]
                    losses = [substitute(self.objective.loss, {self.t: end, self.objective.d: d}) for d in decisions]
            except PoleError:
                return None
            if any(value.number is None for value in (*masses, *losses, *decisions)) or add(masses) is not ONE:
                return None
            table.append([fmpq(*(m.coefficient * l.coefficient).as_integer_ratio()) for m in masses for l in losses])
        value, *vectors = exact_saddle(table, [j for j in range(count) for _ in options])
        shares, weights = (np.array([Fraction(int(q.p), int(q.q)) for q in vector]) for vector in vectors)
        rule = Steps(midpoints(np.arange(count)), np.tile(options, (count, 1)), shares.reshape(count, -1))
        if game.actions.is_convex:
            means = [sum(s * d.coefficient for s, d in zip(row, decisions, strict=True)) for row in rule.shares]
            game.actions.named |= {float(mean): exact(mean) for mean in means}
            rule = Steps.pure(rule.edges, np.array(means, float))
        risk = sp.Rational(int(value.p), int(value.q))
        return self.found(Prior(game.scan[weights > 0], weights[weights > 0]), rule.merged(), risk, risk)

    def _mass(self, point: dict[Symbol, Expr]) -> Expr:
        parts = zip(self.model.parts, self.weights, strict=True)
        return add(
            substitute(weight, point)
            for part, weight in parts
            if all(facts.decide(at(condition, point)) for condition in (*part.constraints, *part.equations))
        )


def _tidied(game: Game, bounds: Bounds, gap: float) -> Bounds:
    """With the numbers that are small fractions but for rounding made so, if the bounds stand it."""
    (atoms, weights), rule, width = bounds.prior, bounds.rule, np.ptp(game.scan)
    is_fixed = game.is_finite | (atoms == game.scan[0]) | (atoms == game.scan[-1])
    prior = Prior(np.where(is_fixed, atoms, snapped(atoms, 1e-8 * width)), snapped(weights, 1e-8 * weights))
    prior = prior if abs(prior.weights.sum() - 1) < 1e-15 else prior._replace(weights=weights)
    if isinstance(rule, Steps):
        decisions = snapped(rule.decisions, 1e-9 * np.ptp(rule.decisions)) if game.actions.is_convex else rule.decisions
        tidy = exchange.bounds_of(game, prior, rule._replace(decisions=decisions).merged())
    else:
        tidy = game.bounds(prior, prior)
    return tidy if tidy.gap <= min(gap, 2 * bounds.gap + 1e-9) else bounds


def _searched(game: Game, gap: float) -> Bounds:
    lower, upper, reached = -np.inf, np.inf, np.inf
    for method in [newton] * game.actions.is_smooth + [exchange] * (
        not game.actions.is_convex or not game.actions.is_smooth or isinstance(game.observation, Points)
    ):
        for bounds in method.search(game, gap):
            if bounds.gap <= gap or bounds.upper - bounds.lower < 1e-20 * game.actions.size:
                return _tidied(game, bounds, gap)
            lower, upper = max(lower, bounds.lower), min(upper, bounds.upper)
            reached = min(bounds.gap, reached)
    raise NumericalError(
        f"the minimax risk lies between {lower:.9g} and {upper:.9g}, but no prior was found that brings the relative "
        f"gap to {gap:g}; the least favorable prior may not be finite. Pass gap={float(f'{1.5 * reached:.0e}'):g} to accept less"
    )


def least_favorable(
    model: Law, over: Any, loss: Loss | None = None, gap: float = 1e-6, assume: Any = ()
) -> LeastFavorable:
    """The least favorable prior and a minimax rule, for a parameter in (t, lo, hi) or in the finite set (t, values).

    The bounds on the minimax risk differ by at most `gap`, relative to their size. In a finite game of rationals
    they are equal and exact.
    """
    if not isinstance(gap, int | float | sp.Number | Fraction) or not SMALLEST_GAP <= gap < 1:
        raise ModelError(f"the gap must be a number from {SMALLEST_GAP:g} up to 1, not {gap!r}")
    question = _Question(law_of(model, "the model"), over, loss, assume)
    if (found := question.solved_exactly()) is None:
        bounds = _searched(question.game, float(gap))
        found = question.found(bounds.prior, bounds.rule, bounds.lower, bounds.upper)
    return LeastFavorable(found, question.parameters)
