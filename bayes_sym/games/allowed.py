"""The decisions that the facts allow, in numbers. They need not form an interval."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr
from bayes_sym.algebra.piecewise import floors
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import ModelError
from bayes_sym.games.compiled import Array, compiled_log, distinct, real, zeros
from bayes_sym.results import inputs


def inset(edge: float) -> float:
    """How far to keep from an edge that is not allowed."""
    return 1e-13 * max(abs(edge), 1e-20)


class Allowed:
    """`cuts` are the facts about the decision that are no bounds, such as |d| ≥ 1."""

    def __init__(self, objective: Objective) -> None:
        self.d, self.domain = objective.d, objective.domain
        with facts.under(facts.NO_FACTS):
            self.cuts = [c for c in project([Axis(self.d)], self.domain)[1] if self.d in c.expr.free]
            self._log = compiled_log(ONE, self.domain, [self.d]) if self.cuts else None

    def __call__(self, values: Array) -> Array:
        """Which of some values, all within the bounds, the cuts leave."""
        return np.full(np.shape(values), True) if self._log is None else self._log(np.asarray(values)) == 0

    @cached_property
    def places(self) -> dict[float, Expr]:
        """Where a fact may begin or cease to hold, if there are cuts."""
        found: list[Expr] = []
        for condition in self.domain if self.cuts else ():
            with suppress(ModelError), facts.under(facts.NO_FACTS):
                if not floors(condition.expr):
                    found += zeros(condition.expr, self.d)
                    continue
            with facts.under(facts.NO_FACTS):
                raise ModelError(
                    f"the fact {inputs.shown(condition)} could not be solved for {self.d.source}: "
                    "give the decisions as a union of intervals"
                )
        return {real(place): place for place in found}

    @cached_property
    def edges(self) -> Array:
        """Allowed decisions, among which are the first and the last of each stretch."""
        places = distinct(list(self.places))
        if self.d.integer:
            near = distinct(places.round()[:, None] + [-1, 0, 1])
        else:
            near = distinct(places, [[e - inset(e), e + inset(e)] for e in places[~self(places)]])
        return near[self(near)]

    def around(self, lo: float, hi: float) -> tuple[float, float]:
        """A range whose ends have moved outwards, across any gap in which they stood."""
        below, above = self.edges[self.edges <= lo], self.edges[self.edges >= hi]
        is_inside = self(np.array([np.floor(lo), np.ceil(hi)] if self.d.integer else [lo, hi]))
        return (
            lo if is_inside[0] or not len(below) else float(below[-1]),
            hi if is_inside[1] or not len(above) else float(above[0]),
        )
