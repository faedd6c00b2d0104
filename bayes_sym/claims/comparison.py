"""Whether two scalar results are equal, or proportional, on a region: exactly if possible, and else at points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym import numerics
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NEGATIVE, NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.claims.cases import Region, unsettled
from bayes_sym.claims.edges import jump_edges, kink_edges, stepped, with_insides
from bayes_sym.claims.effort import QUADRATURE, Effort, effort_for
from bayes_sym.claims.points import Point, Probe
from bayes_sym.claims.ties import is_tied
from bayes_sym.claims.values import Pair, cannot_be_infinite, exact_value, value_at
from bayes_sym.errors import NumericalError
from bayes_sym.results.inputs import shown
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at, described
from bayes_sym.results.verdict import Verdict, Witness

FEWEST_POINTS = 3
TOO_WIDE = "the claim's conditions are too wide"


@dataclass
class Comparison:
    """`truth` against `claimed` on a region.

    With `over`, they may differ by a positive factor that is free of those symbols. `densities` are continuous
    variables, at whose edges a value means nothing. With `must_exist`, a point without a true value refutes the claim.
    A claim that holds a rounded number is compared to `float_digits`.
    """

    truth: Result
    claimed: Result
    region: Region
    over: Sequence[Symbol] = ()
    densities: Sequence[Symbol] = ()
    float_digits: int | None = None
    must_exist: bool = False
    _anchors: dict[tuple[Expr, ...], Point | None] = field(default_factory=dict, init=False)
    _unreached: str = field(default="", init=False)

    @cached_property
    def formulas(self) -> tuple[Expr, Expr]:
        return self.truth.outcome.values[0], self.claimed.outcome.values[0]

    @cached_property
    def effort(self) -> Effort:
        return effort_for(*self.formulas)

    @cached_property
    def probe(self) -> Probe:
        return Probe(self.truth.symbols | self.claimed.symbols, self.region)

    @cached_property
    def tests(self) -> list[Expr]:
        """What changes sign from one regime of either formula to the next."""
        return kink_edges(self.formulas)

    def verdict(self) -> Verdict:
        doubts = self._doubts()
        if not doubts:
            return Verdict("proved", "their ratio is exactly constant" if self.over else "the difference is exactly 0")
        agreed, ties, failure = 0, 0, ""
        for point, is_ordinary in self.points(doubts):
            try:
                pair = self.pair(point)
            except NumericalError as error:
                failure = failure or f"no number could be found at {described(point, point) or 'all'}: {error}"
                if self.effort is QUADRATURE:
                    break
                continue
            if self.refutes(pair) and (is_ordinary or pair.claimed is not None or not self.is_exceptional(point)):
                if not is_tied(self.truth, self.claimed, self.probe.completed(point)):
                    return self.refutation(point, pair)
                ties += 1
                continue
            if is_ordinary and (gap := self._gap(point, pair)):
                values = _as_sympy(self.probe.completed(point))
                return Verdict("refuted", f"the values differ by {str(gap).lower()}", Witness(values, *pair.rounded()))
            agreed += pair.derived is not None and pair.claimed is not None
        if failure := failure or self._unreached or ("" if agreed else "no point could be found to try it at"):
            return Verdict("undecided", failure)
        places = f" at {agreed} points" if agreed > 1 else ""
        places += ", and is an equally good choice where it differs" * bool(ties)
        return Verdict("supported", f"it agrees to {self._digits} digits{places}")

    def _gap(self, point: Point, pair: Pair) -> Any:
        """A difference too small for the digits to show, which the normal form has kept apart from the rest."""
        if self.over or self.float_digits or self.effort is QUADRATURE or not pair.is_ordinary:
            return None
        with facts.under(self.region.known):
            difference = to_sympy(self.formulas[1] - self.formulas[0])
        values = _as_sympy(self.probe.completed(point))
        return numerics.sign(difference, values) and numerics.evaluate(difference, 3, values)

    @property
    def _digits(self) -> int:
        return self.float_digits or self.effort.digits

    def _doubts(self) -> list[Region]:
        """The parts of the region on which there is no exact proof."""
        truth, claimed = self.formulas
        if any(self.region.within(~c) for c in (*self.truth.outcome.conditions, *self.claimed.outcome.conditions)):
            return [self.region]
        with facts.under(self.region.known):
            if not self.over:
                return list(unsettled(truth - claimed, self.region, lambda difference: difference is ZERO))
            if ZERO in self.formulas:
                return [self.region]
            doubts = list(unsettled(truth / claimed, self.region, self._is_constant))
            # A ratio that is constant on each side of an edge may still jump there.
            jumps = any(not t.expr.free.isdisjoint(self.over) for k in kinks(truth / claimed) for t in tests(k))
            return doubts or [self.region] * jumps

    def _is_constant(self, ratio: Expr) -> bool:
        """Where an equation pins one of the symbols, nothing is learnt from its being gone."""
        moving = set(self.over).union(*(value.free for s, value in self.region.pinned.items() if s in self.over))
        return ratio.free.isdisjoint(moving) and not facts.sign(ratio) & NEGATIVE and ratio is not ZERO

    def points(self, doubts: Sequence[Region]) -> Iterator[tuple[Point, bool]]:
        """Each point once, and whether it is an ordinary one."""
        seen = set()
        for point, is_ordinary in self._candidates(doubts):
            key = tuple(point[symbol] for symbol in self.probe.symbols)
            if key not in seen and not self._is_on_a_jump(point):
                seen.add(key)
                yield point, is_ordinary

    def _candidates(self, doubts: Sequence[Region]) -> Iterator[tuple[Point, bool]]:
        probe, effort, missed = self.probe, self.effort, []
        starts = list(probe.ordinary(effort.ordinary))
        yield from ((probe.simplified(point, lambda _: True), False) for point in starts[:1])
        yield from ((point, index < FEWEST_POINTS) for index, point in enumerate(starts))
        for regime in (doubt for doubt in doubts if doubt is not self.region):
            inner = Probe(probe.symbols, regime)
            found = [{s: inner.completed(point)[s] for s in probe.symbols} for point in inner.ordinary(FEWEST_POINTS)]
            starts += (found := list(filter(probe.allows, found)))
            missed += [] if found else [regime]
            yield from ((point, True) for point in found)
        if not starts:
            return
        limits = [c.expr for c in self.region.known.conditions] + [s.expr for s in probe.symbols]
        yield from ((point, False) for point in probe.edges([*self.tests, *limits], starts, effort.gap, effort.rounds))
        yield from ((point, False) for point in probe.edges(self._other_edges(starts), starts, effort.gap, 1))
        yield from ((point, False) for size in effort.sizes for point in probe.extremes(starts[0], size))
        for condition in (c for regime in missed for c in regime.path if c.signs != NIL):
            if not list(probe.around(condition.expr, starts[0], effort.gap)) and condition.expr in probe.unsolved:
                self._unreached = f"a regime could not be reached, on one side of {shown(condition)}"

    def _other_edges(self, starts: Sequence[Point]) -> list[Expr]:
        """The jumps, near the first point and one of each regime, and the kinks inside sums and integrals."""
        parts = [part for value in self.formulas for part in with_insides(value)]
        near = [self.probe.completed(point) for point in (starts[0], *starts[self.effort.ordinary :: FEWEST_POINTS])]
        edges = (*kink_edges(parts), *jump_edges(parts, near))
        return [edge for edge in edges if edge.free <= near[0].keys() and edge not in self.tests]

    def _is_on_a_jump(self, point: Point) -> bool:
        steps = (step - floor(step) for step in stepped(self.formulas))
        edges = (edge for edge in (*self.tests, *steps) if not edge.free.isdisjoint(self.densities))
        return any(facts.decide(at(facts.zero(edge), self.probe.completed(point))) for edge in edges)

    def is_exceptional(self, point: Point) -> bool:
        """Whether a claim without a value has only a pole there, like 0/0 or 0 log 0, and is within its domain."""
        try:
            substitute(self.formulas[1], self.probe.completed(point))
        except PoleError:
            return True
        except NotRealError:
            pass
        return False

    def _raw(self, point: Point) -> Pair:
        values, digits = self.probe.completed(point), self.effort.digits + 3
        pair = Pair(value_at(self.truth, values, digits), value_at(self.claimed, values, digits))
        return Pair(sp.nan, sp.oo) if pair == (None, sp.oo) and cannot_be_infinite(self.truth, values) else pair

    def pair(self, point: Point) -> Pair:
        """Both values at a point. A proportional claim is first scaled to be right at the point's anchor."""
        pair = self._raw(point)
        if not self.over or pair.claimed is None or pair.derived is None:
            return pair
        if (anchor := self._anchor(point)) is None:
            return pair if (pair.derived == 0) != (pair.claimed == 0) else Pair(None, None)
        there = self._raw(anchor)
        return Pair(pair.derived, pair.claimed * abs(there.derived / there.claimed))

    def _anchor(self, point: Point) -> Point | None:
        """A point that differs only in the symbols `over`, at which neither side is 0."""
        others = {symbol: value for symbol, value in point.items() if symbol not in self.over}
        key = tuple(others[symbol] for symbol in self.probe.symbols if symbol in others)
        if key not in self._anchors:
            fixed = self.region.within(*(facts.zero(symbol.expr - value) for symbol, value in others.items()))
            inner = Probe(self.over, fixed or self.region)
            found = (others | {s: inner.completed(p)[s] for s in point if s not in others} for p in inner.ordinary(6))
            anchor = next((p for p in found if self.probe.allows(p) and self._raw(p).is_ordinary), None)
            self._anchors[key] = anchor
        return self._anchors[key]

    def refutes(self, pair: Pair) -> bool:
        if pair.derived is None:
            return self.must_exist and pair.claimed is not sp.oo  # oo is how a claim says that it diverges
        return not pair.agrees(self._digits)

    def refutation(self, point: Point, pair: Pair) -> Verdict:
        """The verdict, at the simplest point that refutes the claim in the same way."""

        def serves(trial: Point) -> bool:
            try:
                other = self.pair(trial)
            except NumericalError:
                return False
            if not self.refutes(other) or other.missing != pair.missing or self._is_on_a_jump(trial):
                return False
            return not is_tied(self.truth, self.claimed, self.probe.completed(trial))

        if self.effort is not QUADRATURE:
            pair = self.pair(point := self.probe.simplified(point, serves))
        values, reason = self.probe.completed(point), "the values differ"
        derived, claimed = pair.rounded()
        if all(pair.missing):
            reason = TOO_WIDE
        elif self.over:
            reason = f"their ratio is not a positive constant in {', '.join(str(s.source) for s in self.over)}"
            if pair.claimed is not None and (anchor := self._anchor(point)):
                reason += f"; here the claim is scaled to fit at {described(self.probe.completed(anchor), self.over)}"
        else:
            claimed = exact_value(self.claimed, values, pair.claimed, claimed)
        derived = None if derived is sp.nan else exact_value(self.truth, values, pair.derived, derived)
        return Verdict("refuted", reason, Witness(_as_sympy(values), derived, claimed))


def _as_sympy(point: Point) -> dict[sp.Basic, Any]:
    return {symbol.source: to_sympy(point[symbol]) for symbol in sorted(point, key=lambda symbol: symbol.key)}
