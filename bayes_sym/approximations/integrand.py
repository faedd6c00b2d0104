"""The function of a question at draws from one part of its law, free of the bias of their rounding."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import or_

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, PoleError, dummy
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import Choice, condition_of, floors
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.smoothness import is_rarely_zero
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.approximations import arrays
from bayes_sym.approximations.approximation import Question
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.rounding import NEGLIGIBLE, collapse_error, collapsed, is_steady, shaken
from bayes_sym.approximations.target import Target
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import NumericalError
from bayes_sym.laws.parts import Part

MOST_DOUBTFUL = 3000  # stretched draws in a batch, at which the function is worked out one by one


class Integrand:
    """Atoms go into the function exactly, and so do whole numbers into its steps.

    If `is_stretched`, the part is in a target's coordinates, where values pass the range of doubles on the way.
    """

    def __init__(self, function: Expr, part: Part, known: Facts, is_stretched: bool = False) -> None:
        self.part, self.is_stretched = part, is_stretched
        self.continuous = frozenset(axis.variable for axis in part.axes if not axis.discrete)
        whole = {axis.variable for axis in part.axes} - self.continuous
        with facts.under(known.with_axes(part.axes).given(*map(self._without_edge, part.constraints))):
            with suppress(PoleError, NotRealError):  # it is reported at the draws
                function = self._without_ties(refine(substitute(function, dict(part.points))))
            jumps = (step for step in (*floors(function), *calls_in(function, Choice)) if step.free <= whole)
            names = {step: dummy("s", real=True) for step in jumps}
            self.function, self.rest = function, substitute(function, {s: name.expr for s, name in names.items()})
        self.steps = {name: step.expr for step, name in names.items() if name in self.rest.free}

    @staticmethod
    def of(question: Question, part: Part) -> Integrand:
        return Integrand(question.function, part, question.law.stated)

    def _without_edge(self, condition: Condition) -> Condition:
        is_thin = condition.signs != NIL and is_rarely_zero(condition.expr, self.continuous)
        return Condition(condition.expr, condition.signs & ~NIL) if is_thin else condition

    def _without_ties(self, function: Expr) -> Expr:
        """An equation in a continuous variable has no mass."""
        for choice in reversed(calls_in(function, Choice)):
            if condition_of(choice).signs == NIL and is_rarely_zero(choice.args[0], self.continuous):
                function = substitute(function, {choice: choice.args[2]})
        return function

    def _at(self, points: Points, rows: Array) -> Array:
        """The function at these rows, and 0 at the others."""
        found = np.zeros(len(rows))
        chosen = points if rows.all() else {variable: column[rows] for variable, column in points.items()}
        chosen = {**chosen, **{name: arrays.carefully(step, chosen) for name, step in self.steps.items()}}
        if self.is_stretched:
            found[rows] = arrays.carefully(self.rest, chosen, MOST_DOUBTFUL)
        else:
            found[rows] = arrays.values(self.rest, chosen)
        return found

    def plainly(self, points: Points, shares: Array = 1.0) -> Array:
        """The function at the doubles. Where a point has next to no share of the mass, an overflow counts as 0."""
        return self._finite(self._at(points, _counted(points, shares)), points, shares)

    def _finite(self, found: Array, points: Points, shares: Array) -> Array:
        for place in np.flatnonzero(~np.isfinite(found) & (shares > NEGLIGIBLE))[:1]:
            variables = (variable for variable, _ in (*self.part.axes, *self.part.points) if variable in points)
            where = ", ".join(f"{v.source} = {points[v][place]:.6g}" for v in variables)
            raise NumericalError(f"the function has no finite value in doubles at {where}, where the law has mass")
        return np.where(np.isfinite(found), found, 0.0)

    def values(
        self, points: Points, size: int, shares: Array = 1.0, finer: Callable[[], tuple[Target, Array]] | None = None
    ) -> Array:
        """The function at some of `size` draws. If their rounding matters, at the stretched draws from `finer`."""
        found = self._at(points, counted := _counted(points, shares))
        if cells := collapsed(points, self.continuous & self.function.free, self.part.constraints):
            rows, is_finite = counted & reduce(or_, cells.values()), np.isfinite(found)
            is_lost = np.any(rows & ~is_finite & (shares > NEGLIGIBLE))
            kept, copies = np.where(is_finite, found, 0.0), shaken(points, cells, self.part.constraints)
            others = [np.where(rows & is_finite, self._at(copy, rows), kept) for copy in copies]
            if is_lost or not is_steady(kept, others, shares, size):
                with suppress(NumericalError, PoleError, NotRealError):
                    if finer:
                        return self._stretched(*finer(), size, shares)
                self._finite(np.where(rows, 0.0, found), points, shares)
                raise collapse_error(cells)
        return self._finite(found, points, shares)

    def _stretched(self, target: Target, z: Array, size: int, shares: Array) -> Array:
        part = Part(target.kernel, tuple(Axis(each, False) for each in target.coordinates))
        with facts.under(facts.NO_FACTS):
            function = substitute(self.function, target.places)
        return Integrand(function, part, facts.NO_FACTS, is_stretched=True).values(target.named(z), size, shares)

    def require_reach(self, points: Points, shares: Array, mean: float, error: float) -> None:
        """Refuse an estimate that these points would move, had they not been rounded out of the support."""
        if abs(shares @ (self.plainly(points, shares) - mean)) > error + NEGLIGIBLE * abs(mean):
            raise collapse_error(self.continuous, "Leave out proposal=, since the default one works in logarithms")


def _counted(points: Points, shares: Array) -> Array:
    return np.broadcast_to(shares, len(next(iter(points.values())))) > 0
