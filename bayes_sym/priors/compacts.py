"""One parameter's conditional prior on a growing sequence of compact sets, and what it comes to in the limit.

Where its mass is finite, the limit is the conditional prior itself. Where it is not, the mass runs off to the ends of
the range, and the leading terms there say how it is shared and what a logarithm averages to.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Leading, Place, UnknownOrderError, leading, strict_sign
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.indexed import Generic
from bayes_sym.algebra.powers import absolute, exp, log
from bayes_sym.algebra.signs import NIL
from bayes_sym.engine.convergence import margin
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Limits
from bayes_sym.engine.totals import is_open, total
from bayes_sym.laws.parts import Part
from bayes_sym.priors.tilting import finite_where

EFFORT = 3  # dead ends in the search for an integral: the usual ones close at once
INFINITY = Place(None, -1)


class NoLimitError(Exception):
    """The limit over the compact sets could not be taken, or does not exist."""


def usual_ends(limits: Limits, size: Expr) -> tuple[Expr, Expr]:
    """A compact interval that comes within 1/size of a finite end, and goes as far as size towards an infinite one."""
    _, lo, hi = limits
    if lo is not None and hi is not None:
        return lo + (hi - lo) / size, hi - (hi - lo) / size
    if lo is not None:
        return lo + 1 / size, lo + size
    return (-size, size) if hi is None else (hi - size, hi - 1 / size)


class End(NamedTuple):
    """An end that draws infinite mass. The set stops at the `distance` u from it, and the weight is `term` in u."""

    place: Place
    term: Leading
    distance: Leading  # in the reciprocal of the size of the sets
    order: Expr  # the mass is like u^-order, or like log(1/u) if this is 0

    @property
    def growth(self) -> Expr:
        """The power of the size of the sets that the mass is like."""
        return self.order * self.distance.power

    @property
    def mass(self) -> Expr:
        """The coefficient of that power, or of the logarithm."""
        if self.order is ZERO:
            return self.term.coefficient * self.distance.power
        return self.term.coefficient * self.distance.coefficient**-self.order / self.order


@dataclass(frozen=True)
class Conditional:
    """The law proportional to `weight` between `ends`, which tend to the `limits` as `size` grows.

    `earlier` are the parameters that it is conditional on.
    """

    weight: Expr
    limits: Limits
    ends: tuple[Expr, Expr]
    size: Symbol
    earlier: frozenset[Symbol]

    @property
    def variable(self) -> Symbol:
        return self.limits.axis.variable

    @cached_property
    def depends_on(self) -> frozenset[Symbol]:
        return self.earlier & self.weight.free.union(*(end.free for end in self.ends))

    def _refuse_vector(self) -> None:
        if isinstance(self.variable, Generic):
            raise NoLimitError(f"the information does not factorise between {self.variable.name} and what comes before")

    def _integral(self, function: Expr, converges: bool = False) -> Expr:
        axis, lo, hi = self.limits
        definition = total(self.weight * function, [axis], axis.within(lo, hi), signed=function is not ONE)
        if converges and function is not ONE and any(power.integer is None for power in self.weight.factors.values()):
            return definition  # the rules would search long, and in vain, for a difference of radicals
        outcome = derive([definition], facts.current().without(self.variable), effort=EFFORT)
        if outcome.conditions and converges:
            return definition
        if outcome.conditions:
            raise NoLimitError(f"an integral over {self.variable.source} converges only for some parameters")
        return outcome.values[0]

    @cached_property
    def _proper_mass(self) -> Expr | None:
        """The mass on the whole range, or None if it is infinite."""
        axis, lo, hi = self.limits
        if is_open(self.weight):
            raise NoLimitError(f"the information in {self.variable.source} has no closed form")
        with facts.under(facts.current().without(self.variable).with_axes([axis])):
            regions = finite_where(Part(self.weight, (axis,), axis.within(lo, hi)), ())
            facts.learn(*axis.within(lo, hi))
            poles = (base for base, power in self.weight.factors.items() if not facts.is_nonnegative(power))
            may_have_pole = any(facts.base_sign(base) & NIL for base in poles)
        if regions == [()]:
            return self._integral(ONE, converges=True)
        if regions != [] or may_have_pole:
            raise NoLimitError(f"the mass of {self.variable.source} may diverge inside its range, or only in part")
        return None

    @cached_property
    def _heaviest(self) -> list[End]:
        """The ends that draw all the mass in the limit."""
        found = list(self._divergent())
        if not found:
            raise NoLimitError(f"the mass of {self.variable.source} diverges inside its range")
        return [end for end in found if all(strict_sign(end.growth - other.growth) >= 0 for other in found)]

    def _divergent(self) -> Iterator[End]:
        for place, end in zip((Place(self.limits.lo, 1), Place(self.limits.hi, -1)), self.ends, strict=True):
            term, trend = leading(self.weight, self.variable, place)
            if trend < 0 or (not trend and strict_sign(margin(term, place)) > 0):
                continue
            gap = -place.side / end if place.point is None else (end - place.point) * place.side
            distance, fades = leading(gap, self.size, INFINITY)
            if trend or fades or term.logs is not ZERO or distance.logs is not ZERO:
                raise UnknownOrderError
            yield End(place, term, distance, -margin(term, place))

    @cached_property
    def mass(self) -> Expr:
        """The mass on the sets, up to a factor that is free of the parameters."""
        if not self.depends_on:
            return ONE
        self._refuse_vector()
        return self._proper_mass or add(end.mass for end in self._heaviest)

    def mean_of(self, function: Expr, live: frozenset[Symbol]) -> Expr:
        """The limit of the mean of a logarithm, but for terms that are free of the parameters `live`."""
        terms = [term for term in polynomial.terms(function) if not live.isdisjoint(term.free | self.depends_on)]
        moving = add(term for term in terms if self.variable in term.free)
        return add(terms) - moving + (ZERO if moving is ZERO else self._mean(moving, live))

    def _mean(self, function: Expr, live: frozenset[Symbol]) -> Expr:
        self._refuse_vector()
        if self._proper_mass is not None:
            return self._integral(function) / self._proper_mass
        whole = add(end.mass for end in self._heaviest)
        means = [(end.mass / whole, *self._near(end, function)) for end in self._heaviest]
        slope = add(share * slope for share, _, slope in means)
        if not live.isdisjoint(slope.free):
            raise NoLimitError(f"on these sets for {self.variable.source}, the prior degenerates in the limit")
        mean = add(share * value for share, value, _ in means)
        if self._heaviest[0].order is ZERO and slope is not ZERO and not live.isdisjoint(self.depends_on):
            return mean - slope * self._finite_part / whole
        return mean

    def _near(self, end: End, function: Expr) -> tuple[Expr, Expr]:
        """The mean near an end, as a constant and the coefficient of the logarithm of the size of the sets."""
        term, trend = leading(exp(function), self.variable, end.place)
        if trend or term.logs is not ZERO:
            raise UnknownOrderError
        constant = log(absolute(term.coefficient)) + term.power * log(end.distance.coefficient)
        slope = -term.power * end.distance.power
        return (constant, slope / 2) if end.order is ZERO else (constant + term.power / end.order, slope)

    @cached_property
    def _finite_part(self) -> Expr:
        """What is left of a mass that grows like a logarithm, once that logarithm is taken away."""
        (_, lo, hi), t = self.limits, self.variable.expr
        if lo is None and hi is None:
            raise UnknownOrderError
        inward, width = t - lo if lo else (hi or ZERO) - t, lo and hi and hi - lo
        model, constant = ZERO, ZERO  # a weight with the same ends, and its own finite part
        for end in self._heaviest:
            gap = end.place.point and (t - end.place.point) * end.place.side
            model += end.term.coefficient / (1 + inward if gap is None else gap if width else gap * (1 + gap))
            constant += end.term.coefficient * (log(width or ONE) - log(end.distance.coefficient))
        return self._integral(1 - model / self.weight, converges=True) + constant
