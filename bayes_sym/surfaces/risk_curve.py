"""The picture of a least favorable prior: the risk of its rule, touching its maximum at the atoms."""

from __future__ import annotations

from typing import Any

import numpy as np

from bayes_sym.games.least_favorable import LeastFavorable
from bayes_sym.surfaces.plots import _LEGEND, _axes, _label


def plot_risk_curve(found: LeastFavorable, ax: Any = None, title: str = "") -> Any:
    """The risk, magnified to its own range; the prior's weights are stems below it, on an axis of their own."""
    ax, (ts, risks), top = _axes(ax), found.curve, float(found.upper)
    atoms, weights = np.array([[float(atom), float(weight)] for atom, weight in found.prior.weights.items()]).T
    ax.plot(ts, risks, ":." if found.parameters.is_finite else "-", color="C0", label="risk")
    ax.axhline(top, color="grey", linestyle="--", linewidth=0.8, label=f"greatest risk, {top:.7g}")
    ax.plot(atoms, np.interp(atoms, ts, risks), "o", color="C1", label="atoms of the prior")
    depth = max(top - risks.min(), 1e-5 * abs(top)) or 1.0
    ax.set_ylim(top - 1.7 * depth, top + 0.15 * depth)
    ax.ticklabel_format(axis="y", useOffset=False)
    below = ax.twinx()
    below.vlines(atoms, 0, weights, color="C1")
    below.set(ylim=(0, 3 * weights.max()), yticks=[0, float(f"{weights.max():.2g}")])
    below.set_ylabel("prior weight", loc="bottom")
    _label(ax, found.prior.variables[0], "risk", title)
    ax.legend(**{**_LEGEND, "ncols": 3})
    return ax
