"""Processor time on large data: conjugate updates against NumPy, and posteriors that have no closed form.

Run `python benchmarks/data.py [conjugate|numeric]`.
"""

import sys
import time

import numpy as np
import sympy as sp

import bayes_sym as bs

x, t, s = sp.symbols("x t s")
a, b = sp.symbols("a b", positive=True)
LINE, POSITIVE = (x, -sp.oo, sp.oo), (x, 0, sp.oo)
REPEATS = 5
rng = np.random.default_rng(0)


def seconds(function, *args):
    start = time.process_time()
    function(*args)
    return time.process_time() - start


def lognormal(mean, variance):
    return bs.density(sp.exp(-((sp.log(x) - mean) ** 2) / (2 * variance)) / (x * sp.sqrt(variance)), POSITIVE)


def in_range(data, lo=-np.inf, hi=np.inf):
    return np.isfinite(data).all() and data.min() >= lo and data.max() <= hi


# The model, the prior, a way to draw data, and what NumPy does to validate them and find the statistics.
RATE, VARIANCE, MEAN = bs.Gamma(t, a, rate=b), bs.InverseGamma(t, a, scale=b), bs.Normal(t, 0, sd=10)
CONJUGATE = {
    "Poisson": (bs.Poisson(x, t), RATE, lambda n: rng.poisson(4, n), lambda d: (in_range(d, 0), d.sum())),
    "binomial": (
        bs.Binomial(x, 10, t),
        bs.Beta(t, a, b),
        lambda n: rng.binomial(10, 0.3, n),
        lambda d: (in_range(d, 0, 10), d.sum()),
    ),
    "normal mean": (bs.Normal(x, t, sd=1), MEAN, lambda n: rng.normal(1e9, 1, n), lambda d: (in_range(d), d.sum())),
    "normal variance": (
        bs.Normal(x, 1, variance=t),
        VARIANCE,
        lambda n: rng.normal(1, 2, n),
        lambda d: (in_range(d), ((d - 1) ** 2).sum()),
    ),
    "gamma rate": (bs.Gamma(x, 3, rate=t), RATE, lambda n: rng.gamma(3, 1, n), lambda d: (in_range(d, 0), d.sum())),
    "beta shape": (bs.Beta(x, t, 1), RATE, lambda n: rng.beta(3, 1, n), lambda d: (in_range(d, 0, 1), np.log(d).sum())),
    "Pareto shape": (
        bs.Pareto(x, shape=t, scale=2),
        RATE,
        lambda n: 2 + 2 * rng.pareto(3, n),
        lambda d: (in_range(d, 2), np.log(d / 2).sum()),
    ),
    "lognormal mean": (
        lognormal(t, 1),
        MEAN,
        lambda n: rng.lognormal(1, 1, n),
        lambda d: (in_range(d, 0), np.log(d).sum()),
    ),
    "lognormal variance": (
        lognormal(1, t),
        VARIANCE,
        lambda n: rng.lognormal(1, 1, n),
        lambda d: (in_range(d, 0), ((np.log(d) - 1) ** 2).sum()),
    ),
    "uniform": (
        bs.Uniform(x, 0, t),
        bs.Pareto(t, shape=a, scale=1),
        lambda n: rng.uniform(0, 3, n),
        lambda d: in_range(d, 0),
    ),
}


def update(model, prior, data):
    return bs.posterior(model, prior, data=data).parameters


def conjugate():
    print("| ms for `.parameters` | 10^6 rows | 2000 rows | NumPy on 10^6 | (10^6 rows - 2000 rows) / NumPy |")
    print("|---|---|---|---|---|")
    for name, (model, prior, draw, by_numpy) in CONJUGATE.items():
        small, large = (min(seconds(update, model, prior, draw(n)) for _ in range(REPEATS)) for n in (2000, 10**6))
        plain = min(seconds(by_numpy, draw(10**6)) for _ in range(REPEATS))
        print(f"| {name} | {large * 1e3:.1f} | {small * 1e3:.1f} | {plain * 1e3:.2f} | {(large - small) / plain:.1f} |")


def numeric(n=10**4):
    shape, scale = bs.Exponential(t, rate=1), bs.Exponential(s, rate=1)
    mixed = rng.normal(size=n) + 3 * (rng.random(n) < 0.5)
    half = sp.Rational(1, 2)
    cases = {
        "Cauchy location": (bs.Cauchy(x, location=t, scale=1), MEAN, 3 + rng.standard_cauchy(n)),
        "logistic location": (bs.density(sp.exp(t - x) / (1 + sp.exp(t - x)) ** 2, LINE), MEAN, rng.logistic(2, 1, n)),
        "Laplace location": (bs.density(sp.exp(-abs(x - t)) / 2, LINE), MEAN, rng.laplace(2, 1, n)),
        "Weibull shape": (bs.density(t * x ** (t - 1) * sp.exp(-(x**t)), POSITIVE), shape, rng.weibull(1.7, n)),
        "Gamma shape": (bs.Gamma(x, t, rate=1), shape, rng.gamma(2.5, 1, n)),
        "mean in a mixture": (bs.mixture((half, bs.Normal(x, 0, sd=1)), (half, bs.Normal(x, t, sd=1))), MEAN, mixed),
        "Weibull shape and scale": (
            bs.density(t / s * (x / s) ** (t - 1) * sp.exp(-((x / s) ** t)), POSITIVE),
            shape * scale,
            2 * rng.weibull(1.7, n),
        ),
        "Cauchy location and scale": (bs.Cauchy(x, location=t, scale=s), MEAN * scale, 3 + 2 * rng.standard_cauchy(n)),
    }
    print("| s, on 10^4 rows | mean, 15 digits | then a quantile | then the mean, 30 digits |")
    print("|---|---|---|---|")
    for name, (model, prior, data) in cases.items():
        start = time.process_time()
        law = bs.posterior(model, prior, data=data)
        law.mean().evalf(15)
        times = [f"{time.process_time() - start:.2f}", "", ""]
        if len(law.variables) == 1:
            times[1:] = (f"{seconds(r.evalf, k):.2f}" for r, k in ((law.quantile(0.9), 15), (law.mean(), 30)))
        print(f"| {name} | {' | '.join(times)} |")


if __name__ == "__main__":
    for part in (conjugate, numeric):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
