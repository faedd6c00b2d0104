"""The multipliers λ for which a base times exp(Σ λ g) gives the functions g their means.

They minimise a convex function on the set where the mass is finite. If its minimum is on the boundary of that set and
misses a mean there, or if it has none, then no law has the greatest entropy.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bayes_sym import numerics
from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, when
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE, of_number
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.deferred import root
from bayes_sym.engine.derivation import derive, simplified
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.priors.functions import NO_PRIOR, dot, equations, fresh
from bayes_sym.priors.newton import dual_root
from bayes_sym.priors.tilting import Face, Tilt
from bayes_sym.results.result import SHORT_EFFORT
from bayes_sym.results.setting import Values, at
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.support import hull, is_continuous

MOST_CONSTRAINTS = 8


def by_multipliers(measure: Law, wanted: Sequence[tuple[Expr, Expr]]) -> Law:
    if len(wanted) > MOST_CONSTRAINTS:
        raise ModelError(f"at most {MOST_CONSTRAINTS} constraints can be met, unless all are probabilities")
    functions, means = zip(*wanted, strict=True)
    taken = measure.symbols.union(*(side.free for pair in wanted for side in pair))
    tilt = Tilt(measure.parts, functions, tuple(fresh(["lambda"] * len(wanted), taken)), measure.stated)
    return _Dual(measure, tilt, means).law()


class _Member(NamedTuple):
    """Values of the multipliers, with the logarithm of the mass if they were found numerically."""

    values: dict[Symbol, Expr]
    conditions: tuple[Condition, ...] = ()
    cumulant: Expr | None = None


@dataclass
class _Dual:
    measure: Law
    tilt: Tilt
    means: tuple[Expr, ...]

    @cached_property
    def faces(self) -> list[Face]:
        return [Face({}, ())] if self.tilt.regions is None else self.tilt.faces

    @cached_property
    def gaps(self) -> list[Expr]:
        return [function - mean for function, mean in zip(self.tilt.statistics, self.means, strict=True)]

    def law(self) -> Law:
        """The boundary comes before a search inside: it shows that there is no prior, or where to start."""
        if not self.faces:
            raise UndefinedError(
                f"{NO_PRIOR}: the base times exp(Σ λ g) has infinite mass for all multipliers λ, so the entropy has no "
                "greatest value. Give a bounded domain, a proper base, or a constraint that holds the tails down"
            )
        (widest, *edges), nearby = self.faces, None
        with suppress(UnsolvedError):
            if (member := self._exactly(widest)) and self._is_answer(member, widest):
                return self._law_of(member)
        for face in (*reversed(edges), widest):
            try:
                member = self._exactly(face)
            except UnsolvedError:
                member = self._numerically(face, nearby)
            if member and self._is_answer(member, face):
                return self._law_of(member)
            nearby = member or nearby
        if not is_continuous(self.measure):  # the means may be those of a law on fewer points
            self._numerically(widest, nearby)
        raise UndefinedError(f"{NO_PRIOR}: no multipliers λ make the base times exp(Σ λ g) meet the constraints")

    def _on(self, face: Face) -> Tilt:
        """The measure tilted by the gaps between the functions and their means, along a face."""
        free = tuple(each for each in self.tilt.multipliers if each not in face.pinned)
        exponent = dot((face.pinned.get(each, each.expr) for each in self.tilt.multipliers), self.gaps)
        parts = tuple(part.times(exp(substitute(exponent, dict.fromkeys(free, ZERO)))) for part in self.tilt.parts)
        return Tilt(parts, tuple(derivative(exponent, each) for each in free), free, self.tilt.stated)

    def _completed(self, face: Face, values: Values) -> dict[Symbol, Expr]:
        return {each: substitute(face.pinned.get(each, each.expr), values) for each in self.tilt.multipliers}

    def _exactly(self, face: Face) -> _Member | None:
        """The point of a face at which the means along it are met, if there is one."""
        tilt = self._on(face)
        origin = dict.fromkeys(tilt.multipliers, ZERO)
        if all(facts.decide(at(condition, origin)) for condition in face.conditions):
            member = _Member(self._completed(face, origin))
            if all(self._mean_sign(gap, member) == NIL for gap in tilt.statistics):
                return member
        outcome = derive([tilt.integral()], tilt.stated.given(*face.conditions), effort=SHORT_EFFORT)
        [mass] = outcome.values
        if is_open(mass) or kinks(mass, *tilt.multipliers) or outcome.conditions:
            raise UnsolvedError
        try:
            with facts.under(outcome.known):
                slopes = [log_derivative(mass, each) for each in tilt.multipliers]
                solutions = list(solve_system(slopes, tilt.multipliers))
        except NoDerivativeError:
            raise UnsolvedError from None
        for values, needs in solutions:
            conditions = simplified([*needs, *(at(c, values) for c in face.conditions)], tilt.stated)
            if len(values) == len(tilt.multipliers) and not any(facts.decide(c) is False for c in conditions):
                return _Member(self._completed(face, values), conditions)
        return None

    @property
    def _is_one_bounded_mean(self) -> bool:
        """Then each mean inside the domain has its multiplier."""
        is_bounded = None not in hull(self.measure)[1:]
        return is_bounded and self.tilt.statistics == (self.measure.variables[0].expr,) and self.tilt.regions == [()]

    def _by_root(self, tilt: Tilt) -> _Member:
        """The multiplier is exactly 0 at the base's own mean, where a formula for the mass may be 0/0."""
        [multiplier], excess = tilt.multipliers, tilt.integral(self.gaps[0])
        found = root(excess, Limits(Axis(multiplier), None, None))
        untilted = derive([substitute(excess, {multiplier: ZERO})], tilt.stated, effort=SHORT_EFFORT)
        if not untilted.conditions and not is_open(untilted.values[0]):
            found = when(facts.zero(untilted.values[0]), ZERO, found)
        return _Member({multiplier: found})

    def _numerically(self, face: Face, nearby: _Member | None) -> _Member | None:
        tilt = self._on(face)
        if missing := tilt.integral().free.difference(tilt.multipliers):
            if self._is_one_bounded_mean:
                return self._by_root(tilt)
            names = ", ".join(sorted(str(symbol.source) for symbol in missing))
            raise ModelError(f"the multipliers have no closed form, so they need numbers for {names}")
        shift = dot(self._completed(face, {}).values(), self.means)
        found = dual_root(tilt, face, nearby.values if nearby else None, shift, is_last=face is self.faces[0])
        if found is None:
            return None
        values = self._completed(face, dict(zip(tilt.multipliers, found, strict=False)))
        return _Member(values, (), found[-1])

    def _mean_sign(self, function: Expr, member: _Member) -> int:
        """The sign of a mean under a member: 0 if it is infinite, and NIL if it cannot be told from zero."""
        known = self.tilt.stated.given(*member.conditions)
        try:
            with facts.under(known):
                outcome = derive([substitute(self.tilt.integral(function), member.values)], known, effort=SHORT_EFFORT)
        except UndefinedError:
            return 0
        [value] = outcome.values
        if value.free or value is ZERO:
            return outcome.known.sign(value)
        return of_number(numerics.sign(to_sympy(value)) or 0)

    def _is_answer(self, member: _Member, face: Face) -> bool:
        """Whether the means across the face are met too. It raises if they are not, and no other member does better."""
        positions = {each: self.tilt.multipliers.index(each) for each in face.pinned}
        signs = {each: self._mean_sign(self.gaps[position], member) for each, position in positions.items()}
        missed = [each for each, sign in signs.items() if sign != NIL]
        if any(signs[each] not in (0, POSITIVE, NEGATIVE) for each in missed):
            names = ", ".join(sorted({str(s.source) for mean in self.means for s in mean.free}))
            raise ModelError(f"whether there is such a prior depends on {names or 'the other symbols'}: give numbers")
        if missed and all(self._is_blocked(each, signs[each], member) for each in missed):
            function = formula(self.tilt.statistics[positions[missed[0]]], as_latex=False)
            raise UndefinedError(
                f"{NO_PRIOR}: the entropy has no greatest value, since ever less mass ever further out can make up "
                f"the mean of {function}"
            )
        return not missed

    def _is_blocked(self, multiplier: Symbol, excess: int, member: _Member) -> bool:
        """Whether a multiplier cannot move the way that would mend its mean, without the mass becoming infinite."""
        widest = self.faces[0]
        if multiplier in widest.pinned or not excess:
            return multiplier in widest.pinned
        active = [c for c in widest.conditions if at(c, member.values).expr is ZERO]
        if len(active) > 1 and any(len(c.expr.free.intersection(self.tilt.multipliers)) > 1 for c in active):
            return False
        way = -1 if excess == POSITIVE else 1
        moves = (at(Condition(derivative(c.expr, multiplier) * way, c.signs | NIL), member.values) for c in active)
        return any(facts.decide(move) is False for move in moves)

    def _law_of(self, member: _Member) -> Law:
        stated, tilt = self.tilt.stated.given(*member.conditions), self.tilt
        with facts.under(stated):
            parts = tuple(part.with_values(member.values) for part in tilt.tilted)
            law = Law(self.measure.variables, parts, stated, Mass.ONE)
            scale = 1 / IMPROPER.of(law.integral()) if member.cumulant is None else exp(-member.cumulant)
        with facts.under(self.measure.given):
            exponent = dot((each.expr for each in tilt.multipliers), tilt.statistics)
            kernel = (tilt.parts[0].weight if len(parts) == 1 else ONE) * exp(exponent)
        label = Label("π(%s)", r"\pi(%s)", (self.measure.variables[0].expr,))
        form = "The law of greatest entropy tilts the base by a multiplier for each constraint"
        solved = (
            "The constraints hold for" if member.cumulant is None else "By Newton's method, the constraints hold for"
        )
        lines = (
            Line("form", form, label, kernel, self.measure.given, (), "∝"),
            Line("multipliers", solved, equations((s.expr, v) for s, v in member.values.items()), None, stated),
        )
        return replace(law, scale=scale, preface=lines)
