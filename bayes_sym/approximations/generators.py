"""NumPy's generators by family. Each takes the generator, then the family's parameters as arrays of one length."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayes_sym.approximations.arrays import Array


def _whole(values: Array) -> Array:
    if np.any(np.abs(values) >= 2.0**63):
        raise ValueError("a count is too large")
    return np.rint(values).astype(np.int64)


def _log_gamma(rng: np.random.Generator, shape: Array) -> Array:
    """The logarithm of a Gamma draw, which at a small shape would itself underflow."""
    return np.log(rng.gamma(shape + 1)) - rng.exponential(1 / shape)


def _dirichlet(rng: np.random.Generator, shapes: list[Array]) -> Array:
    """By breaking a stick, since NumPy's own generator takes one set of shapes only."""
    left, pieces = 1.0, []
    for index, shape in enumerate(shapes[:-1]):
        pieces.append(left * rng.beta(shape, sum(shapes[index + 1 :])))
        left = left - pieces[-1]
    return pieces


GENERATORS: dict[str, Callable[..., Array]] = {
    "Bernoulli": lambda rng, p: rng.binomial(1, p),
    "Beta": lambda rng, a, b: rng.beta(a, b),
    "BetaBinomial": lambda rng, n, a, b: rng.binomial(_whole(n), rng.beta(a, b)),
    "BetaPrime": lambda rng, a, b, scale: scale * np.exp(_log_gamma(rng, a) - _log_gamma(rng, b)),
    "Binomial": lambda rng, n, p: rng.binomial(_whole(n), p),
    "Cauchy": lambda rng, location, scale: location + scale * rng.standard_cauchy(len(scale)),
    "ChiSquare": lambda rng, df: rng.chisquare(df),
    "DiscreteUniform": lambda rng, lo, hi: rng.integers(_whole(lo), _whole(hi), endpoint=True),
    "Exponential": lambda rng, rate: rng.exponential(1 / rate),
    "Gamma": lambda rng, shape, rate: rng.gamma(shape) / rate,
    "Geometric": lambda rng, p: np.floor(rng.exponential(-1 / np.log1p(-p))),
    "Gumbel": lambda rng, location, scale: rng.gumbel(location, scale),
    "Hypergeometric": lambda rng, total, good, n: rng.hypergeometric(_whole(good), _whole(total - good), _whole(n)),
    "InverseGamma": lambda rng, shape, scale: scale / rng.gamma(shape),
    "InverseGaussian": lambda rng, mean, shape: rng.wald(mean, shape),
    "Laplace": lambda rng, location, scale: rng.laplace(location, scale),
    "LogNormal": lambda rng, mean, variance: rng.lognormal(mean, np.sqrt(variance)),
    "Logistic": lambda rng, location, scale: rng.logistic(location, scale),
    "Lomax": lambda rng, shape, scale: scale * rng.pareto(shape),
    "NegativeBinomial": lambda rng, n, p: rng.negative_binomial(n, p),
    "Normal": lambda rng, mean, variance: rng.normal(mean, np.sqrt(variance)),
    "Pareto": lambda rng, shape, scale: scale * (1 + rng.pareto(shape)),
    "Poisson": lambda rng, mean: rng.poisson(mean),
    "Rayleigh": lambda rng, scale: rng.rayleigh(scale),
    "Student": lambda rng, df, location, scale: location + scale * rng.standard_t(df),
    "Uniform": lambda rng, lo, hi: rng.uniform(lo, hi),
    "Weibull": lambda rng, shape, scale: scale * rng.weibull(shape),
    "Dirichlet": _dirichlet,
    "Multinomial": lambda rng, n, p: rng.multinomial(_whole(n), np.transpose(p))[:, :-1].T,
}
