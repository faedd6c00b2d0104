"""Processor time of maximum likelihood fits, by the size of the data: `python benchmarks/fitting.py`."""

import time

import numpy as np
import sympy as sp

import bayes_sym as bs

x, m, b0, b1, b2 = sp.symbols("x m b0 b1 b2")
a, b = sp.symbols("a b", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
Y, Z, W = map(sp.IndexedBase, "yzw")
rng = np.random.default_rng(0)


def logistic_data(size):
    z, w = rng.normal(size=(2, size))
    return {Y: (rng.logistic(size=size) < z - w).astype(int), Z: z, W: w}


LOGISTIC = bs.plate(bs.Bernoulli(Y[i], 1 / (1 + sp.exp(-b0 - b1 * Z[i] - b2 * W[i]))), (i, 1, n))
FITS = {
    "normal mean and sd": (bs.Normal(x, m, sd=b), (m, b), lambda size: rng.normal(size=size)),
    "Gamma shape and rate": (bs.Gamma(x, a, rate=b), (a, b), lambda size: rng.gamma(3, size=size)),
    "Weibull shape and scale": (bs.Weibull(x, shape=a, scale=b), (a, b), lambda size: rng.weibull(2, size)),
    "Cauchy location and scale": (bs.Cauchy(x, location=m, scale=b), (m, b), rng.standard_cauchy),
    "logistic regression, 3 coefficients": (LOGISTIC, (b0, b1, b2), logistic_data),
}

if __name__ == "__main__":
    bs.mle(bs.Cauchy(x, location=m, scale=b), m, b, data=[1, 2, 4, 8])  # so that imports are not timed
    for name, (model, params, draw) in FITS.items():
        seconds = []
        for data in map(draw, (25, 100, 10_000)):
            start = time.process_time()
            bs.mle(model, *params, data=data).evalf(15)
            seconds.append(time.process_time() - start)
        print(f"| {name} | " + " | ".join(f"{each:.2f}" for each in seconds) + " |")
