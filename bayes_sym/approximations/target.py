"""A law as a log density on the whole of real space, with its peaks and their widths."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import optimize

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, Expr, Symbol, dummy, product
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.powers import absolute, exp
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.approximations import arrays
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.rounding import nudged
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import project
from bayes_sym.errors import NumericalError
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate, sieve
from bayes_sym.numerics.balancing import log_of
from bayes_sym.numerics.levels import Stretch, stretches
from bayes_sym.numerics.precision import time_limit
from bayes_sym.results.setting import at

NOISE = 1e-3  # the most rounding error allowed in the log density
FARTHEST = 200  # of a logarithm or a logit, at a peak
STARTS = 6  # of climbs in several dimensions, where the sieve leaves a doubt
DEPTH = 20  # in the log of the mass, of the faintest peak that counts
DROP = 0.5  # in the log density, at one standard deviation of a normal law


class Peak(NamedTuple):
    """A local maximum, a factor of the covariance of the normal law that fits there, and the log density."""

    centre: Array
    factor: Array
    height: float

    @property
    def log_mass(self) -> float:
        return float(self.height + np.linalg.slogdet(self.factor)[1])


def worked_out(part: Part) -> Part:
    """The part with the integrals in its weight done, as far as the rules reach."""
    return replace(part, weight=derive([part.weight], part.inside(facts.NO_FACTS)).values[0])


class Target:
    """A part in coordinates z that have no limits: a logarithm or a logit of each variable that has some.

    A whole number is the floor of such a coordinate, or if `smooth` the coordinate itself. Without the `jacobian`,
    the peaks are those of the density in its own variables.
    """

    def __init__(self, part: Part, jacobian: bool = True, smooth: bool = False) -> None:
        self.part, self.jacobian, self.smooth = (part := worked_out(part)), jacobian, smooth
        with facts.under(facts.NO_FACTS):
            box, others = project(part.axes, part.constraints)
            self.coordinates = [dummy("z", real=True) for _ in box]
            self.places, slopes = dict[Symbol, Expr](), []
            for (axis, *ends), z in zip(box, self.coordinates, strict=True):
                lo, hi = (None if end is None else substitute(end, self.places) for end in ends)
                place = _stretched(z.expr, lo, hi + 1 if hi and axis.discrete else hi)
                slopes.append(derivative(place, z) if jacobian else ONE)
                self.places[axis.variable] = place if not axis.discrete else place - ONE / 2 if smooth else floor(place)
            self.others = [at(condition, self.places) for condition in others]
            self.constant, self.kernel = (substitute(part.weight, self.places) * product(slopes)).split(
                *self.coordinates
            )
        self.size = len(box)

    def named(self, z: Array) -> Points:
        return dict(zip(self.coordinates, np.reshape(z, (-1, self.size)).T, strict=True))

    def log(self, z: Array) -> Array:
        """The log kernel at each row."""
        points = self.named(z)
        found = arrays.values(self.kernel, points, logarithm=True)
        valid = found < np.inf
        return np.where(valid & arrays.satisfied(self.others, points) if self.others else valid, found, -np.inf)

    def points(self, z: Array) -> Points:
        """The law's own variables at each row."""
        named = self.named(z)
        return completed(self.part, {variable: arrays.values(place, named) for variable, place in self.places.items()})

    def off_edges(self, points: Points) -> Points:
        """The points nudged towards the middle of the support."""
        middle = self.points(np.zeros(self.size))
        continuous = (axis.variable for axis in self.part.axes if not axis.discrete)
        return {**points, **{v: nudged(points[v], np.sign(middle[v] - points[v])) for v in continuous}}

    @cached_property
    def stretches(self) -> list[Stretch]:
        """Where a kernel in one coordinate rises and falls."""
        return stretches(self.formula, self.coordinates[0].source, -sp.oo, sp.oo, 12)

    @cached_property
    def formula(self) -> sp.Expr:
        with facts.under(facts.NO_FACTS):
            return to_sympy(when(facts.positive(indicator(self.others)), absolute(self.kernel)))

    @cached_property
    def peaks(self) -> list[Peak]:
        """The peaks that could be found, the most massive first."""
        if not self.smooth and any(axis.discrete for axis in self.part.axes):
            return Target(self.part, self.jacobian, smooth=True).peaks
        if self.size == 1:
            tops: Iterable[Array] = [np.array([float(s.lo)]) for s in self.stretches[1:] if s.direction < 0]
        else:
            limits = [(z.source, -sp.oo, sp.oo) for z in self.coordinates]
            with time_limit(math.inf):
                summits, are_all = sieve.summits(log_of(self.formula), limits, {}, DEPTH, jacobian=True)
            starts = [each.point for each in summits]
            tops = map(self._climbed, starts if starts and are_all else [*starts, *self._starts()])
        found: list[Peak] = []
        for top in tops:
            if self._is_inside(top) and not any(_is_near(top, peak) for peak in found):
                with np.errstate(all="ignore"):
                    found += filter(None, [self._fitted(top)])
        if not found:
            raise NumericalError("the density has no peak that could be found: the law may be improper")
        return sorted(found, key=lambda peak: -peak.log_mass)

    def _is_inside(self, z: Array) -> bool:
        """Whether a climb has stopped at a point, and not run off towards an end of a range."""
        stretched = [place is not each.expr for place, each in zip(self.places.values(), self.coordinates, strict=True)]
        is_whole = [axis.discrete for axis in self.part.axes]
        return bool(np.isfinite(self.log(z)[0]) and np.all(np.abs(z[np.greater(stretched, is_whole)]) < FARTHEST))

    def _starts(self) -> Array:
        """The highest of some scattered points at each of several scales."""
        scatter = np.random.default_rng(0).standard_normal((STARTS, 200, self.size))
        clouds = [cloud * 2.0 ** (k - 1) for k, cloud in enumerate(scatter)]
        return [cloud[np.argmax(heights)] for cloud in clouds if np.isfinite(heights := self.log(cloud)).any()]

    def _climbed(self, start: Array) -> Array:
        """A local maximum, by quasi-Newton steps in coordinates that are rescaled between rounds."""
        for _ in range(8):
            scale, height = np.nan_to_num(self._widths(start), nan=1.0), self.log(start)[0]
            steps = np.vstack([np.zeros(self.size), np.eye(self.size), -np.eye(self.size)]) * 1e-4

            def depth(
                u: Array, start: Array = start, scale: Array = scale, steps: Array = steps
            ) -> tuple[float, Array]:
                around = -self.log(start + (u + steps) * scale)
                slope = (around[1 : self.size + 1] - around[self.size + 1 :]) / 2e-4
                return min(around[0], 1e300), np.nan_to_num(slope, posinf=0, neginf=0)

            with np.errstate(all="ignore"):
                best = start + scale * optimize.minimize(depth, np.zeros(self.size), jac=True, method="BFGS").x
            gain = self.log(best)[0] - height
            start = best if gain > 0 else start
            if not gain > 1e-6:
                break
        return start

    def _widths(self, centre: Array) -> Array:
        """Along each axis, the distance within which the log density changes by `DROP` on the wider side."""
        distances = 2.0 ** np.arange(-60, 60, 0.5)
        steps = np.eye(self.size)[:, None, :] * distances[None, :, None]
        changes = [
            np.abs(self.log(centre + side * steps) - self.log(centre)).reshape(self.size, -1) for side in (1, -1)
        ]
        beyond = np.minimum(*changes) > DROP
        return np.where(beyond.any(axis=1), distances[beyond.argmax(axis=1)], np.nan)

    @cached_property
    def _derivatives(self) -> list[sp.Expr]:
        """The log kernel's gradient, then its Hessian by rows."""
        with facts.under(facts.NO_FACTS):
            slopes = [[log_derivative(f, z) for f in arrays.factors_of(self.kernel)] for z in self.coordinates]
            bends = [[derivative(term, z) for term in terms] for terms in slopes for z in self.coordinates]
            return [sp.Add(*map(to_sympy, terms), evaluate=False) for terms in (*slopes, *bends)]

    def _exactly(self, formulas: list[sp.Expr], z: Array) -> list[sp.Expr]:
        point = {each.source: sp.Rational(x) for each, x in zip(self.coordinates, z, strict=True)}
        with time_limit(5):
            return [evaluate(formula, 20, point) for formula in formulas]

    def _fitted(self, top: Array) -> Peak | None:
        """The peak by Newton's method and its curvature, or by its widths if it is not smooth and round."""
        widths = self._widths(top)
        if np.isnan(widths).any():
            return None
        self._require_digits(top, widths)
        with suppress(NoDerivativeError, NumericalError, np.linalg.LinAlgError):
            centre = top
            for _ in range(4):
                gradient, *hessian = np.array(self._exactly(self._derivatives, centre), float).reshape(-1, self.size)
                factor = np.linalg.cholesky(-np.linalg.inv(hessian))
                step = factor @ (factor.T @ gradient)
                centre = centre + step
                if not np.all(np.abs(step) < widths) or np.all(np.abs(step) < 1e-9 * widths):
                    break
            if np.all(np.abs(step) < 1e-3 * widths) and np.all(np.abs(np.log(-np.diag(hessian) * widths**2)) < 4):
                return Peak(centre, factor, self.log(centre)[0])
        return Peak(top, np.diag(widths), self.log(top)[0])

    def _require_digits(self, top: Array, widths: Array) -> None:
        """Refuse a log kernel whose rounding in doubles would distort a peak."""
        for z in (top + widths * offset for offset in (0.01, -0.013)):
            with suppress(NumericalError), facts.under(facts.NO_FACTS):
                [exact] = self._exactly([arrays.log_size(self.kernel)], z)
                if np.isfinite(rough := self.log(z)[0]) and abs(exact - rough) > NOISE:
                    break
        else:
            return
        raise NumericalError("the density loses too many digits in double precision: shift or rescale its variables")


def _stretched(z: Expr, lo: Expr | None, hi: Expr | None) -> Expr:
    if lo is not None and hi is not None:
        return lo + (hi - lo) / (1 + exp(-z))
    return lo + exp(z) if lo is not None else z if hi is None else hi - exp(-z)


def _is_near(point: Array, peak: Peak) -> bool:
    return bool(np.linalg.norm(np.linalg.solve(peak.factor, point - peak.centre)) < 0.5)


def completed(part: Part, points: Points) -> Points:
    """The points with the variables that the others fix."""
    return {**points, **{variable: arrays.values(value, points) for variable, value in part.points}}


def log_weight(part: Part, points: Points) -> Array:
    """The log of a part's weight in its own variables, and -inf outside its region."""
    inside = arrays.satisfied(part.constraints, points)
    for axis in part.axes:
        inside &= points[axis.variable] % 1 == 0 if axis.discrete else True
    found = np.full(inside.shape, -np.inf)
    found[inside] = arrays.values(part.weight, {v: column[inside] for v, column in points.items()}, logarithm=True)
    return np.where(found < np.inf, found, -np.inf)
