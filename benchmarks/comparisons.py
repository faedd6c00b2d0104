"""Processor time of each kind of comparison, on its first call. Run: python benchmarks/comparisons.py"""

import time

import sympy as sp

import bayes_sym as bs

x, t, p, c = sp.symbols("x t p c")
a, b, v = sp.symbols("a b v", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, T, D = map(sp.IndexedBase, "xtd")
quadratic = bs.losses.quadratic
binomial, normal, sample = bs.Binomial(x, n, p), bs.Normal(x, t, sd=1), bs.iid(bs.Normal(x, t, variance=v), n)
squares = sample.sum((x - sample.mean(x)) ** 2)


def james_stein(size):
    model = bs.plate(bs.Normal(X[i], T[i], sd=1), (i, 1, size), assume=sp.Ge(size, 3))
    loss = bs.Loss(sp.Sum((D[i] - T[i]) ** 2, (i, 1, size)), D[i])
    return bs.dominates(model, {D[i]: (1 - (size - 2) / model.sum(X[i] ** 2)) * X[i]}, {D[i]: X[i]}, loss)


CASES = {
    "binomial minimax rule against x/n, with the region": lambda: (
        bs.dominates(binomial, (x + sp.sqrt(n) / 2) / (n + sp.sqrt(n)), x / n, quadratic(p)).first_better
    ),
    "James-Stein, symbolic dimension": lambda: james_stein(n),
    "James-Stein, 10^6 dimensions": lambda: james_stein(10**6),
    "best divisor of a normal variance": lambda: bs.best_in_class(sample, squares / c, quadratic(v), [c]),
    "admissibility under a Beta prior": lambda: bs.admissible(binomial, bs.Beta(p, a, b)),
    "a Gamma ratio to order 12": lambda: bs.expectation(sp.sqrt(squares / n), sample).asymptotic(n, 12),
    "tanh x against x on [-1, 1], by quadrature": lambda: bs.dominates(
        normal, sp.tanh(x), x, quadratic(t), assume=abs(t) <= 1
    ),
}

if __name__ == "__main__":
    repr(bs.admissible(normal, 2 * x, quadratic(t)))  # loads the modules
    for name, case in CASES.items():
        start = time.process_time()
        case()
        print(f"{1000 * (time.process_time() - start):7.0f} ms  {name}")
