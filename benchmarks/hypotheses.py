"""The processor time of tests and Bayes factors, after imports. Run: python benchmarks/hypotheses.py"""

import time

import numpy as np
import sympy as sp

import bayes_sym as bs

x, y, t, s, p, q = sp.symbols("x y t s p q")
flat, point, scale = bs.density(1, (t, -sp.oo, sp.oo)), bs.atoms(t, {0: 1}), bs.density(1 / s, (s, 0, sp.oo))
normal, data = bs.Normal(x, t, sd=s), np.random.default_rng(0).normal(0.01, 1, 10**6)
student = (normal, point * scale), (normal, flat * scale)


def arms(size, second):
    return bs.Binomial(x, size, p) * bs.Binomial(y, size, second)


def uniform(variable):
    return bs.Beta(variable, 1, 1)


def spiked(value):
    return bs.mixture((0.5, bs.atoms(p, {value: 1})), (0.5, uniform(p)))


CASES = {
    "A/B factor, 10^9 trials an arm": lambda: bs.bayes_factor(
        (arms(10**9, p), uniform(p)), (arms(10**9, q), uniform(p) * uniform(q)), data=[10**8, 10**8 + 10**6]
    ).evalf(),
    "binomial point null, 10^9 trials": lambda: bs.bayes_test(bs.Binomial(x, 10**9, p), spiked(0.3), sp.Eq(p, 0.3)),
    "normal mean, Cauchy prior": lambda: bs.bayes_test(
        normal.subs({s: 1}), bs.Cauchy(t, location=0, scale=1), t <= 0, 3
    ),
    "fractional, 10^6 observations": lambda: bs.bayes_factor(*student, "fractional", data=data).evalf(),
    "arithmetic, 50 observations": lambda: bs.bayes_factor(*student, "arithmetic", data=data[:50]).evalf(),
    "arithmetic, 400 observations": lambda: bs.bayes_factor(*student, "arithmetic", data=data[:400]).evalf(),
    "arithmetic, 10^6 observations": lambda: bs.bayes_factor(*student, "arithmetic", data=data).evalf(),
}

if __name__ == "__main__":
    bs.bayes_test(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), t <= 3)
    bs.bayes_factor(bs.Normal(x, 0, sd=2), (bs.Normal(x, t, sd=2), flat), "arithmetic", data=data[:3000]).evalf()
    for name, case in CASES.items():
        start = time.process_time()
        case()
        print(f"{name:36} {time.process_time() - start:6.2f} s", flush=True)
