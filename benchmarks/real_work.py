"""Processor time on problems of the sizes that users bring, from the question to its digits.

Run `python benchmarks/real_work.py [ab|reliability]`.
"""

import sys
import time

import numpy as np
import sympy as sp

import bayes_sym as bs

x, y, p, q, t, w = sp.symbols("x y p q t w")
a, b, k, s, t0 = sp.symbols("a b k s t0", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)


def seconds(result, *args, digits=5, subs=None):
    start = time.process_time()
    result(*args).evalf(digits, subs)
    return f"{time.process_time() - start:.2f}"


def report(heading, cases):
    print(f"| {heading} | s |\n|---|---|")
    for name, case in cases.items():
        print(f"| {name} | {case()} |", flush=True)


def ab():
    questions = (
        lambda law: bs.credible_set(law.transform(w, q - p), 0.95, kind="equal_tailed"),
        lambda law: bs.credible_set(law.transform(w, q / p - 1), 0.95, kind="equal_tailed"),
        lambda law: bs.expectation(sp.Max(q - p, 0), law),
        lambda law: bs.probability(q > 1.05 * p, law),
    )
    print("| s, by trials an arm and prior | interval for q - p | for q/p - 1 | E max(q - p, 0) | P(q > 1.05 p) |")
    print("|---|---|---|---|---|")
    for power, first, second in ((2, 5, 12), (4, 500, 560), (7, 500_000, 501_500)):
        for name, h in (("uniform", 1), ("Jeffreys", 0.5)):
            model = bs.Binomial(x, 10**power, p) * bs.Binomial(y, 10**power, q)
            law = bs.posterior(model, bs.Beta(p, h, h) * bs.Beta(q, h, h), data={x: first, y: second})
            print(f"| 10^{power}, {name} | {' | '.join(seconds(ask, law) for ask in questions)} |", flush=True)


def reliability():
    lives = np.round(1200 * np.random.default_rng(1).weibull(1.8, 40), 1)
    weibull, shape = bs.Weibull(x, shape=k, scale=s), bs.Gamma(k, 2, rate=1)
    vague, proper = shape * bs.density(1 / s, (s, 0, sp.oo)), shape * bs.Gamma(s, 2, rate=0.001)
    censored = bs.posterior(bs.iid(weibull, 40).censor(time=1000), vague, data=np.minimum(lives, 1000))
    test = bs.iid(bs.Weibull(x, shape=k, scale=t ** (1 / k)), n).censor(failures=r)
    survival, values = sp.exp(-(t0**k) / t), {n: 10, r: 4, a: 3, b: 2, k: 2, t0: 1, t: 2}

    def fit(size):
        return bs.posterior(weibull, proper, data=lives[:size])

    def risk(loss):
        estimator = bs.bayes_estimator(test, bs.InverseGamma(t, a, scale=b), loss)
        return seconds(bs.risk, test, estimator, loss, subs=values)

    cases = {
        "40 censored lives: an HPD interval for the shape": lambda: seconds(
            bs.credible_set, censored.marginal(k), 0.95
        ),
        "the same: P(R(500) > 0.8)": lambda: seconds(bs.probability, sp.exp(-((500 / s) ** k)) > 0.8, censored),
        "8 lives, Gamma priors: both means": lambda: seconds(lambda: fit(8).mean()),
        "20 lives: both means": lambda: seconds(lambda: fit(20).mean()),
        "20 lives: a quantile of the shape": lambda: seconds(lambda: fit(20).marginal(k).quantile(0.9)),
        "20 lives: a quantile of the scale": lambda: seconds(lambda: fit(20).marginal(s).quantile(0.9)),
        "type II censoring: the quadratic risk for R": lambda: risk(bs.losses.quadratic(survival)),
        "the entropy risk for R": lambda: risk(bs.losses.entropy(survival)),
        "the LINEX risk for θ": lambda: risk(bs.losses.linex(t, 1)),
        "the LINEX risk for R, a nested integral": lambda: risk(bs.losses.linex(survival, 1)),
    }
    report("Weibull lifetimes", cases)


if __name__ == "__main__":
    bs.credible_set(bs.Beta(p, 3, 9), 0.9).evalf()  # loads the modules
    for part in (ab, reliability):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
