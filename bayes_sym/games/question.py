"""The problem that `least_favorable` is asked: checked, and put into numbers."""

from __future__ import annotations

from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.problem import require_named_decisions
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.games.compiled import real
from bayes_sym.games.decimals import exact
from bayes_sym.games.game import Game
from bayes_sym.games.observations import observation_of
from bayes_sym.games.parameters import ParameterSet, read_set
from bayes_sym.games.reduction import reduced
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import described
from bayes_sym.samples.sample import Sample


def _require_numbers(symbols: frozenset[Symbol]) -> None:
    if names := sorted(str(symbol.source) for symbol in symbols):
        raise ModelError(f"least_favorable is numerical, and needs values for {', '.join(names)}")


def _reduced(model: Law, t: Symbol) -> tuple[Law, Result | None]:
    """A model gives way to the law of its sufficient statistic, which loses nothing; or a sample is written out."""
    if not isinstance(model, Sample):
        return reduced(model, t) or (model, None)
    _require_numbers(model.span.size.free)
    return reduced(model, t) or (model.written_out(), None)


class Question:
    """`model` is the user's, or the law of its sufficient `statistic`. `ends` are the interval's, or the finite set."""

    def __init__(self, model: Law, over: Any, loss: Loss | None, assume: Any) -> None:
        known = inputs.with_assumptions(model.stated, assume)
        self.parameters = over if isinstance(over, ParameterSet) else read_set(over, known)
        if len(self.parameters.variables) > 1:
            raise ModelError("least_favorable takes one parameter: for several, give bs.minimax a family of priors")
        [t] = self.parameters.variables
        inputs.check_names([*model.symbols, t])
        if t not in model.free:
            raise ModelError(f"{t.source} is not a parameter of the model")
        self.t, self.ends, (self.model, self.statistic) = t, self._ends(), _reduced(model, t)
        lo, hi = min(self.ends, key=real), max(self.ends, key=real)
        closed = (facts.nonnegative(t.expr - lo), facts.nonnegative(hi - t.expr))
        hull = Law((t,), (Part(ONE, (Axis(t),), closed),), facts.NO_FACTS)
        self.loss = loss_of(loss, hull, model)
        require_named_decisions(self.loss, assume, model)
        self.objective = self._objective(hull, inputs.with_assumptions(known, self.loss.assumed))
        if self.parameters.is_finite and all(end.integer is not None for end in self.ends):
            known = known.with_integers([t]).given(*closed)
        require_normalised(self.model, known, "a risk")
        with facts.under(self.model.own_axes(known)):
            scale = derive([self.model.scale], known).values[0]
            self._require_law_at_ends(scale)
            self.weights = [part.weight * scale for part in self.model.parts]
        self.game = Game(observation_of(self.model, t, self.weights), self.objective, self.parameters)
        self.named = {real(end): end for end in self.ends} | self.game.actions.named

    def exact(self, value: float) -> Expr:
        """The number that a double stands for: one that the user gave, if it is one of those."""
        return self.named.get(value) or exact(value)

    def _ends(self) -> list[Expr]:
        parameters = self.parameters
        ends = parameters.values if parameters.is_finite else [end for end in parameters.limits[1:] if end is not None]
        if not parameters.is_finite and (len(ends) < 2 or parameters.parts[0].axes[0].discrete):
            raise ModelError(
                "least_favorable needs a bounded interval, or a finite set of moderate size: "
                "on an endless range try bs.minimax with limit="
            )
        if cuts := parameters.cuts:
            raise ModelError(
                f"least_favorable needs an interval or a list of values, and {inputs.shown(cuts[0])} leaves gaps"
            )
        _require_numbers(frozenset[Symbol]().union(*(end.free for end in ends)))
        return ends

    def _require_law_at_ends(self, scale: Expr) -> None:
        for end in self.ends:
            try:
                substitute(scale, {self.t: end})
            except PoleError:
                raise ModelError(
                    f"the model has no mass at {described({self.t: end}, [self.t])}: keep the parameter away from there"
                ) from None

    def _objective(self, hull: Law, known: Facts) -> Objective:
        decisions = self.loss.symbols
        if len(decisions) > 1:
            raise ModelError("least_favorable takes a loss with one decision")
        inside = () if self.parameters.is_finite else (facts.nonzero(self.t.expr - end) for end in self.ends)
        with facts.under(hull.given.given(*inside)):
            domain = tuple(dict.fromkeys([*about(known, decisions), *self.loss.domain(hull.variables)]))
        with facts.under(hull.given.given(*domain)):
            function = self.loss.read()
        if not function.free.isdisjoint(self.model.variables):
            raise ModelError("least_favorable takes a loss that does not mention the observation")
        if any(self.t in condition.expr.free for condition in domain):
            raise ModelError(f"the range of the decision must not depend on {self.t.source}, which is not observed")
        needed = function.free.union(self.model.free, *(condition.expr.free for condition in domain))
        inputs.check_names([*needed, self.t])
        _require_numbers(needed - {self.t, *decisions})
        return Objective(hull, ONE, function, decisions, domain)
