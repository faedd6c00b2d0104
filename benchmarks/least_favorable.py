"""`least_favorable` on the bounded normal mean, beside a prior on a fixed grid that SciPy optimises.

    python benchmarks/least_favorable.py [m ...]

The baseline has the analytic gradient and a coarse trapezoidal rule that is exact to rounding. It stops as soon as
its gap is small enough, and is charged neither for checking that nor for the grids and optimisers that lose.
"""

import os
import sys
import time
from itertools import product

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import sympy as sp
from scipy import optimize, stats

import bayes_sym as bs

GAP = 1e-6
SECONDS = 10  # for one run of the baseline
RUNS = [*product((81, 161, 321, 641, 1281), ["L-BFGS-B"]), *product((81, 161, 321), ["SLSQP"])]
STEP = 0.2


class Done(Exception):
    pass


def baseline(m, size, method, seconds):
    """The processor time spent in optimising, and the least gap reached."""
    xs, atoms = np.arange(-m - 7.5, m + 7.5, STEP), np.linspace(-m, m, size)
    fine = np.linspace(-m, m, 4 * size + 397)[:, None]
    chances, fine_chances = (STEP * stats.norm.pdf(xs - ts) for ts in (atoms[:, None], fine))
    moments = np.stack([chances, chances * atoms[:, None]])
    start, unpaid, least, calls = time.process_time(), 0.0, np.inf, 0

    def rule_and_risks(weights):
        below, above = weights @ moments
        rule = above / np.maximum(below, 1e-300)
        return rule, chances @ rule**2 - 2 * atoms * (chances @ rule) + atoms**2 * chances.sum(axis=1)

    def objective(weights):
        risks = rule_and_risks(weights)[1]
        if method == "SLSQP":
            return -weights @ risks, -risks
        # The Bayes risk is homogeneous, so a penalty on the total leaves only bounds.
        return weights.sum() ** 2 / 2 - weights @ risks, weights.sum() - risks

    def check(weights):
        nonlocal unpaid, least, calls
        paused, calls = time.process_time(), calls + 1
        rule, risks = rule_and_risks(weights)
        lower = weights @ risks / weights.sum()
        if calls % 50 == 1 or 1 - lower / risks.max() < GAP:
            least = min(least, 1 - lower / (fine_chances * (rule - fine) ** 2).sum(axis=1).max())
        unpaid += time.process_time() - paused
        if least <= GAP or time.process_time() - start > seconds:
            raise Done

    total = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    settings = {
        "SLSQP": {"constraints": total, "options": {"ftol": 1e-16, "maxiter": 10**6}},
        "L-BFGS-B": {"options": {"ftol": 0, "gtol": 0, "maxiter": 10**6, "maxfun": 10**7, "maxcor": 30}},
    }
    try:
        even, bounds = np.full(size, 1 / size), [(0, None)] * size
        optimize.minimize(objective, even, jac=True, method=method, bounds=bounds, callback=check, **settings[method])
    except Done:
        pass
    return time.process_time() - start - unpaid, least


def best_baseline(m):
    """(seconds, gap, size, method): the quickest run that reaches the gap, or else the closest."""
    runs, seconds = [], SECONDS
    for size, method in RUNS:
        runs.append((*baseline(m, size, method, seconds), size, method))
        seconds = min(seconds, 3 * runs[-1][0]) if runs[-1][1] <= GAP else seconds
    return min(runs, key=lambda run: (max(run[1], GAP), run[0]))


def main():
    x, t = sp.symbols("x t")
    model = bs.Normal(x, t, sd=1)
    bs.least_favorable(model, (t, -0.5, 0.5))  # neither side is charged for imports
    print("| m | atoms | gap | seconds | baseline | its gap | its seconds | ratio |\n|---|---|---|---|---|---|---|---|")
    for m in map(float, sys.argv[1:] or (3, 5, 10)):
        start = time.process_time()
        found = bs.least_favorable(model, (t, -m, m), gap=GAP)
        ours = time.process_time() - start
        seconds, gap, size, method = best_baseline(m)
        ratio = f"{'' if gap <= GAP else '> '}{seconds / ours:.0f}"
        print(
            f"| {m:g} | {len(found.prior.weights)} | {found.gap:.0e} | {ours:.3f} "
            f"| {method}, {size} points | {gap:.1e} | {seconds:.2f} | {ratio} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
