"""The recognised laws of vectors, at numbers, as SciPy distributions and as draws."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.vectors.letters import Marker


def _numbers(law: Law, subs: Any) -> dict[str, Any]:
    values = inputs.substitutions(subs, law.symbols)
    law = law.with_parameters({s: v for s, v in values.items() if s in law.symbols.difference(law.variables)}).derived()
    if not law.parameters:
        raise ModelError(
            "a vector of symbolic size needs a recognised family for this: write it as a column of symbols"
        )
    if law.free:
        raise ModelError(f"this needs values for {', '.join(sorted(each.key for each in law.free))}: pass them in subs")
    arrays = {name: np.array(value, float) for name, value in law.parameters.items()}
    return {name: value.ravel() if name in ("mean", "location") else value[()] for name, value in arrays.items()}


def frozen(law: Law, subs: Any) -> Any:
    found = _numbers(law, subs)
    if "shape" in found:
        raise ModelError("SciPy has no joint law of a vector and its scale: take a .marginal first")
    if "df" in found:
        return stats.multivariate_t(found["location"], found["scale"], found["df"])
    factor = np.linalg.cholesky(found["covariance"])  # SciPy's own test takes unlike scales for a singular matrix
    return stats.multivariate_normal(found["mean"], stats.Covariance.from_cholesky(factor))


def draws(law: Law, size: int, rng: np.random.Generator, subs: Any) -> Any:
    """One row for each draw, with the law's variables side by side."""
    found = _numbers(law, subs)
    if "shape" not in found:
        whole = frozen(law, subs)
        return np.reshape(whole.rvs(size, random_state=rng), (size, whole.dim))
    precisions = rng.gamma(found["shape"], 1 / found["rate" if "rate" in found else "scale"], (size, 1))
    covariance = found["covariance"] if "covariance" in found else np.linalg.inv(found["precision"])
    noise = rng.multivariate_normal(0 * found["mean"], covariance, size, method="cholesky")
    vectors, scales = found["mean"] + noise / np.sqrt(precisions), precisions if "rate" in found else 1 / precisions
    return np.hstack([vectors if isinstance(variable, Marker) else scales for variable in law.variables])
