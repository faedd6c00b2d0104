"""Draws from a part of no named family: by inverting its cdf in one variable, and by rejection in several."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import numpy as np
import sympy as sp
from scipy import special
from scipy.stats.sampling import NumericalInversePolynomial, UNURANError

from bayes_sym.algebra import facts
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.envelope import Envelope
from bayes_sym.approximations.interpolation import interpolated
from bayes_sym.approximations.progress import progress
from bayes_sym.approximations.target import Target, log_weight
from bayes_sym.errors import NumericalError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.levels import integral

MOST_VALUES = 10**7  # in the table of a mass function
LEAST_ACCEPTANCE = 1e-3
BATCH = 50_000
RESOLUTION = 1e-9  # of the inverted cdf
FAINT = 1e-13  # the share of a body of mass that is never drawn


def sampler(part: Part) -> Callable[[int, np.random.Generator], Points]:
    if len(part.axes) == 1 and part.axes[0].discrete:
        return partial(_from_table, Law((part.axes[0].variable,), (part,), facts.NO_FACTS))
    draw = stretched_sampler(target := Target(part))
    return lambda size, rng: target.points(draw(size, rng))


def stretched_sampler(target: Target) -> Callable[[int, np.random.Generator], Array]:
    """Draws in the target's coordinates, where those near an edge stay apart."""
    return partial(_by_rejection, target) if target.size > 1 else _Inverse(target)


def _from_table(law: Law, size: int, rng: np.random.Generator) -> Points:
    [variable], chances = law.variables, rng.random(size)
    lo, hi = (int(law.quantile(float(q)).evalf(20)) for q in (chances.min(initial=0.5), chances.max(initial=0.5)))
    if hi - lo > MOST_VALUES:
        raise NumericalError("the law's tail is too heavy to tabulate: use importance_sampling or metropolis")
    support = np.arange(lo, hi + 1, dtype=float)
    before, up_to = (float(law.cdf(end)) for end in (lo - 1, hi))
    cdf = before + (up_to - before) * np.cumsum(special.softmax(log_weight(law.parts[0], {variable: support})))
    return {variable: support[np.minimum(np.searchsorted(cdf, chances), hi - lo)]}


class _Inverse:
    """An inverse cdf for each stretch where the density rises or falls, in the asinh of the distance from its top."""

    def __init__(self, target: Target) -> None:
        self.target, self.pieces, logs = target, list[Callable[[Array], Array]](), []
        z = target.coordinates[0].source
        masses = [evaluate(integral(target.formula, z, lo, hi), 10) for lo, hi, _ in target.stretches]
        for (lo, hi, direction), mass in zip(target.stretches, masses, strict=True):
            if mass > FAINT * sum(masses):
                top, foot = map(float, (lo, hi)[::-direction])
                logs.append(float(sp.log(mass)))
                self.pieces.append(self._inverted(top, foot, logs[-1]))
        self.shares = special.softmax(logs)

    def _inverted(self, top: float, foot: float, log_mass: float) -> Callable[[Array], Array]:
        side = np.sign(foot - top)
        nudge = side * max(abs(top), 1e-3) * 1e-11  # past a jump at the top
        height = self.target.log(np.array([top + nudge]))[0]
        width = np.exp(log_mass - height)

        def place(u: Array) -> Array:
            return top + nudge + side * width * np.sinh(u)

        reach = min(np.arcsinh(abs(foot - top) / width), 600)
        log_ratio = interpolated(lambda u: self.target.log(place(u)) - height, reach)

        def density(u: float) -> float:
            return float(np.exp(log_ratio(u)) * np.cosh(u))

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)
                inverse = NumericalInversePolynomial(
                    SimpleNamespace(pdf=density), center=min(reach, 1) / 4, domain=(0, reach), u_resolution=RESOLUTION
                )
        except UNURANError as error:
            raise NumericalError(f"the cdf could not be inverted ({error}): use metropolis") from None
        return lambda chances: place(inverse.ppf(chances))

    def __call__(self, size: int, rng: np.random.Generator) -> Array:
        chosen, z = rng.choice(len(self.shares), size, p=self.shares), rng.random(size)
        for index, piece in enumerate(self.pieces):
            z[chosen == index] = piece(z[chosen == index])
        return z


def _by_rejection(target: Target, size: int, rng: np.random.Generator) -> Array:
    """The bound on the ratio to the envelope is the greatest that was met; earlier draws are thinned as it rises."""
    envelope = Envelope(target, rng)
    kept, margins, bound, tried = np.empty((0, target.size)), np.empty(0), -np.inf, 0
    with progress(size, "draws") as bar:
        while len(kept) < size or not tried:
            z = envelope.draw(BATCH, rng)
            ratios = target.log(z) - envelope.log(z)
            bound, tried = max(bound, ratios.max() + 0.1), tried + BATCH
            margins = np.concatenate([margins, ratios + rng.exponential(size=BATCH)])
            kept, margins = np.vstack([kept, z])[margins > bound], margins[margins > bound]
            bar.update(min(len(kept), size) - bar.n)
            if len(kept) < LEAST_ACCEPTANCE * tried:
                raise NumericalError("independent draws from this law are out of reach: use metropolis")
    return kept[:size]
