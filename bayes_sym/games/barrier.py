"""The weights on fixed atoms that make the Bayes risk greatest. It is concave in them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayes_sym.games.compiled import Array


class Response(NamedTuple):
    """The Bayes rule's risk at each atom; and G, such that the Hessian of the Bayes risk in the weights is -G Gᵀ."""

    risks: Array
    pulls: Callable[[], Array]


def weigh(respond: Callable[[Array], Response], count: int, gap: float, start: Array = None) -> tuple[Array, Array]:
    """The best weights, by a primal-dual barrier method; and the risk at each atom."""
    weights = np.full(count, 1 / count) if start is None else start
    risks, find_pulls = respond(weights)
    barrier = (risks.max() - weights @ risks) / count
    slacks = barrier / weights
    for _ in range(200 if start is None else 40):
        value, excess = weights @ risks, risks.max() - weights @ risks
        if excess <= gap * abs(value):
            break
        pulls = find_pulls() * weights[:, None]
        gradient = weights * (risks - value) + barrier
        try:
            plain, tilt = np.linalg.solve(pulls @ pulls.T + np.diag(weights * slacks), np.c_[gradient, weights]).T
        except np.linalg.LinAlgError:
            break
        step = plain - tilt * (weights @ plain) / (weights @ tilt)  # relative to the weights
        size, promise = min(1, 0.95 / max(-step.min(), 1e-9)), gradient @ step
        for _ in range(25):
            trial = weights * (1 + size * step)
            risks, find_pulls = respond(trial)
            gain = trial @ risks - value + barrier * np.log1p(size * step).sum()
            if gain >= 0.01 * size * promise - 1e-14 * abs(value):
                break
            size /= 2
        weights, change = trial, barrier / weights - slacks * (1 + step)
        slacks = slacks + change * min(1, 0.99 / max(-(change / slacks).min(), 1e-9))
        if promise < count * barrier and risks.max() - weights @ risks < 10 * count * barrier:
            barrier = max(barrier / 8, 0.2 * gap * abs(value) / count)
    return weights / weights.sum(), risks
