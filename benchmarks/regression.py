"""Processor time of the linear model, in symbols and at data: python benchmarks/regression.py"""

import time

import numpy as np
import sympy as sp

import bayes_sym as bs

n, k = sp.symbols("n k", positive=True, integer=True)
v, a, b = sp.symbols("v a b", positive=True)
X, V = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("V", k, k)
y, beta, m = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1), sp.MatrixSymbol("m", k, 1)
model, noise = bs.MultivariateNormal(y, X * beta, covariance=v * sp.Identity(n)), bs.InverseGamma(v, a, scale=b)


def timed(name, work):
    start = time.process_time()
    found = work()
    print(f"| {name} | {time.process_time() - start:.2f} |")
    return found


def at_data(name, mean, rows, cols):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(rows, cols))
    values = {X: design, y: design.sum(axis=1) + rng.normal(size=rows), m: np.zeros(cols), V: np.eye(cols), a: 1, b: 1}
    timed(f"{name} at n = {rows:,}, k = {cols}", lambda: mean.evalf(subs=values))


prior = bs.MultivariateNormal(beta, m, covariance=v * V) * noise
conjugate = timed("the posterior mean in symbols", lambda: bs.posterior(model, prior).mean())
for shape in ((100, 3), (10_000, 10), (100_000, 10), (1000, 50)):
    at_data("its value", conjugate, *shape)
independent = bs.posterior(model, bs.MultivariateNormal(beta, m, covariance=V) * noise).mean()
at_data("with β independent of v, by quadrature,", independent, 10_000, 10)
