"""A heavy-tailed law that covers a target: the default proposal of every sampler."""

from __future__ import annotations

import numpy as np
from scipy import special, stats

from bayes_sym.approximations.arrays import Array
from bayes_sym.approximations.target import Peak, Target

PILOT = 2000  # draws that adjust the envelope to a skewed target
MOST_ROUNDS = 12
WIDE = ((0.04, 4.0, 2.0), (0.01, 30.0, 0.5))  # the share, the widening and the degrees of freedom of two safety nets
FAINT = 40  # the log of the mass ratio beyond which a peak is dropped


class Envelope:
    """A mixture of Student laws: one on each peak, one with the moments of a pilot sample, and two wide ones."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        peaks = [peak for peak in target.peaks if peak.log_mass > target.peaks[0].log_mass - FAINT]
        shares = 0.9 * special.softmax([peak.log_mass for peak in peaks]) + 0.1 / len(peaks)
        self.size, self.freedom = target.size, 4.0 + target.size / 2
        self._mix(list(zip(shares, peaks, strict=True)))
        power = 0.0
        for _ in range(MOST_ROUNDS if len(peaks) == 1 else 0):
            z, was_full = self.draw(PILOT * self.size, rng), power == 1
            if (tempered := _tempered(target.log(z) - self.log(z), 40 * self.size)) is None:
                break
            weights, power = tempered
            spread = np.atleast_2d(np.cov(z.T, aweights=weights))
            self._mix([(0.2, peaks[0]), (0.8, Peak(weights @ z, np.linalg.cholesky(spread), 0.0))])
            if was_full:
                break

    def _mix(self, peaks: list[tuple[float, Peak]]) -> None:
        layers = ((1 - sum(share for share, _, _ in WIDE), 1.0, self.freedom), *WIDE)
        self.shares = np.array([share * weight for weight, _ in peaks for share, _, _ in layers])
        components = [(peak.centre, peak.factor * width, df) for _, peak in peaks for _, width, df in layers]
        self.centres, self.factors, self.freedoms = map(np.array, zip(*components, strict=True))
        self.inverses = np.linalg.inv(self.factors).transpose(0, 2, 1)
        origin = np.zeros(self.size)
        tops = [stats.multivariate_t.logpdf(origin, origin, df=df) for df in self.freedoms]
        self.heights = np.log(self.shares) + tops - np.linalg.slogdet(self.factors)[1]

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        chosen = rng.choice(len(self.shares), size, p=self.shares)
        freedom = self.freedoms[chosen]
        z = rng.standard_normal((size, self.size)) * np.sqrt(freedom / rng.chisquare(freedom))[:, None]
        for index, (centre, factor) in enumerate(zip(self.centres, self.factors, strict=True)):
            z[chosen == index] = centre + z[chosen == index] @ factor.T
        return z

    def log(self, z: Array) -> Array:
        squares = np.square((z - self.centres[:, None]) @ self.inverses).sum(axis=2)
        freedoms = self.freedoms[:, None]
        return np.logaddexp.reduce(self.heights[:, None] - (freedoms + self.size) / 2 * np.log1p(squares / freedoms))


def _tempered(log_ratios: Array, least: int) -> tuple[Array, float] | None:
    """Weights raised to the greatest power that leaves them worth this many draws, and that power."""
    for power in 0.7 ** np.arange(12) if np.isfinite(log_ratios).any() else ():
        weights = special.softmax(power * log_ratios)
        if 1 / (weights @ weights) > least:
            return weights, power
    return None
