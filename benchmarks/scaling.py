"""Processor time and peak memory of each kind of question, as one dimension of the input grows.

Run `python benchmarks/scaling.py [PATTERN] [--cap SECONDS]`. Each row has a process of its own, and warms up first.
An answer is printed, or with "value" evaluated to 15 digits.
"""

# ruff: noqa: E501  (a row of the table is one line)
import argparse
import contextlib
import faulthandler
import io
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import sympy as sp

import bayes_sym as bs
from bayes_sym.decisions.losses import absolute, linex, quadratic

x, y, z, p, q, t, d, w = sp.symbols("x y z p q t d w")
a, b, s = sp.symbols("a b s", positive=True)
R = sp.Rational
NORMAL, POISSON, TRIALS = bs.Normal(x, t, sd=1), bs.Poisson(x, t), bs.Binomial(x, 12, p)
STANDARD, RATE, BETA, NULL = bs.Normal(t, 0, sd=1), bs.Gamma(t, 2, rate=1), bs.Beta(p, 2, 3), bs.atoms(t, {0: 1})
CAUCHY, X, T, I = (
    bs.Cauchy(x, location=t, scale=1),
    sp.IndexedBase("x"),
    sp.IndexedBase("t"),
    sp.Symbol("i", integer=True),
)


def row(name, k, **assumptions):
    return list(sp.symbols(f"{name}1:{k + 1}", **assumptions))


def betas(k):
    return bs.mixture(*[(R(1, k), bs.Beta(p, j + 1, 2 * k - j)) for j in range(k)])


def normals(k):
    return bs.mixture(*[(R(1, k), bs.Normal(t, j, sd=1 + R(j, 10))) for j in range(k)])


def points(k):
    return bs.atoms(p, {R(j, k + 1): R(2 * j, k * (k + 1)) for j in range(1, k + 1)})


def steps(k):
    return sp.Piecewise(*[(R(j, k), x < R(4 * j, k) - 2) for j in range(k)], (1, True))


def polynomial(k, v):
    return sum((j % 7 + 1) * v**j for j in range(k + 1))


def product(laws):
    first, *others = laws
    for law in others:
        first = first * law
    return first


def rates(k):
    model = product(bs.Poisson(v, u) for v, u in zip(row("x", k), row("t", k), strict=True))
    return model, product(bs.Gamma(u, a, rate=b) for u in row("t", k))


def cells(k):
    return bs.Multinomial(row("x", k), k * (k + 1) // 2, row("p", k)), bs.Dirichlet(row("p", k), [1] * k)


def chain(k):
    levels = [t, *row("t", k)]
    return product(bs.Normal(u, v, sd=1) for u, v in zip(levels, [*levels[1:], 0], strict=True))


def vector(k):
    spread = sp.Matrix(k, k, lambda i, j: R(1, 2) ** abs(i - j))
    model = bs.MultivariateNormal(row("x", k), row("t", k), covariance=spread)
    return model, bs.MultivariateNormal(row("t", k), [0] * k, covariance=sp.eye(k))


def regression(rows, k):
    design, u, beta = sp.MatrixSymbol("X", rows, k), sp.MatrixSymbol("y", rows, 1), sp.MatrixSymbol("beta", k, 1)
    model = bs.MultivariateNormal(u, design * beta, covariance=s * sp.Identity(rows))
    data = {design: draws("normal", size=(rows, k)), u: draws("logistic", size=rows)}
    return bs.posterior(model, bs.density(1 / s, (s, 0, sp.oo), (beta, -sp.oo, sp.oo)), data=data).marginal(beta).mean()


def draws(name, *parameters, size):
    return getattr(np.random.default_rng(0), name)(*parameters, size=size)


def trials(n):
    return bs.Binomial(x, n, p)


def rule(n, loss=None):
    return bs.bayes_estimator(trials(n), BETA, loss)


def belief(n):
    return bs.posterior(trials(n), BETA, n // 3)


def command(*arguments):
    from bayes_sym.surfaces.cli import main

    assert main([str(argument) for argument in arguments]) == 0


def plugin(*arguments):
    import pytest

    assert pytest.main(["-q", "-p", "no:cacheprovider", *map(str, arguments)]) == 0


def book(k):
    lines = ["import sympy as sp", "import bayes_sym as bs", "x, p = sp.symbols('x p')"]
    question = "bs.bayes_estimator(bs.Binomial(x, {0}, p), bs.Beta(p, {1}, 2))"
    lines += [
        f"bs.claim('Mean {j}', {question.format(j, k)}, r'\\frac{{x + {k}}}{{{j + k + 2}}}')" for j in range(1, k + 1)
    ]
    Path(f"book{k}.py").write_text("\n".join(lines))
    return f"book{k}.py"


def counts_file(n):
    Path("counts.csv").write_text("x\n" + "\n".join(map(str, draws("poisson", 4, size=n).tolist())))
    return "counts.csv"


def priors(name, model, prior, v, seen):
    """The questions that are asked of each prior with many parts."""
    questions = {
        "posterior": lambda k: bs.posterior(model, prior(k)),
        "estimator": lambda k: bs.bayes_estimator(model, prior(k)),
        "mean value": lambda k: bs.posterior(model, prior(k), seen).mean(),
        "median value": lambda k: bs.bayes_estimator(model, prior(k), absolute(v), data=seen),
        "risk value": lambda k: bs.risk(model, bs.bayes_estimator(model, prior(k)), quadratic(v)).subs({v: R(1, 3)}),
        "Bayes risk value": lambda k: bs.bayes_risk(model, prior(k)),
        "predictive": lambda k: bs.predictive(model, prior(k), model.transform(y, x), seen),
        "credible set value": lambda k: bs.credible_set(bs.posterior(model, prior(k), seen), 0.9),
        "test": lambda k: bs.bayes_test(model, prior(k), v <= R(1, 2)),
        "latex": lambda k: bs.posterior(model, prior(k), seen).latex(),
        "explain": lambda k: bs.bayes_estimator(model, prior(k)).explain(),
    }
    return {f"{name}: {question}": ask for question, ask in questions.items()}


CASES = {
    ("components", 3, 30, 300): {
        **priors("Betas", TRIALS, betas, p, 5),
        **priors("normals", NORMAL, normals, t, 1),
    },
    ("values", 10, 100, 1000): {
        **priors("atoms", TRIALS, points, p, 5),
        "risk of steps value": lambda k: bs.risk(NORMAL, steps(k), quadratic(t)).subs({t: 1}),
        "absolute risk of steps value": lambda k: bs.risk(NORMAL, steps(k), absolute(t)).subs({t: R(1, 3)}),
        "histogram prior value": lambda k: bs.posterior(bs.Normal(y, x, sd=1), bs.density(steps(k), (x, -2, 2)), 1).mean(),
        "maximum entropy": lambda k: bs.maxent_prior((sp.Symbol("k", integer=True), 1, k), {sp.Symbol("k", integer=True): R(k, 3)}),
        "expected utility value": lambda k: bs.certainty_equivalent(points(k), sp.log(1 + w), gain=p),
        "finite game": lambda k: bs.finite_game(draws("integers", 100, size=(k // 2, k // 2)).tolist()).value,
        "table": lambda k: bs.table(bs.risk(TRIALS, rule(12), quadratic(p)), {p: [j / k for j in range(k)]}),
    },
    ("parameters", 2, 20, 60): {
        "Poisson rates: posterior": lambda k: bs.posterior(*rates(k)),
        "Poisson rates: estimator": lambda k: bs.bayes_estimator(*rates(k), quadratic(row("t", k))),
        "Poisson rates: Bayes risk": lambda k: bs.bayes_risk(*rates(k), quadratic(row("t", k))),
        "Poisson rates: Fisher": lambda k: bs.fisher_information(rates(k)[0], *row("t", k)),
        "Poisson rates: Jeffreys": lambda k: bs.jeffreys_prior(rates(k)[0], *row("t", k)),
        "Poisson rates: reference": lambda k: bs.reference_prior(rates(k)[0], *row("t", k)),
        "Poisson rates: conjugate": lambda k: bs.conjugate_prior(rates(k)[0], *row("t", k)),
        "Poisson rates: mle": lambda k: bs.mle(rates(k)[0], *row("t", k)),
        "Poisson rates: MAP": lambda k: bs.map_estimator(*rates(k)),
        "Dirichlet: mean value": lambda k: bs.posterior(*cells(k), [list(range(1, k + 1))]).mean(),
        "Dirichlet: estimator": lambda k: bs.bayes_estimator(*cells(k), quadratic(row("p", k))),
        "Dirichlet: Bayes risk": lambda k: bs.bayes_risk(*cells(k), quadratic(row("p", k))),
        "Dirichlet: marginal": lambda k: bs.marginal(*cells(k)),
        "Dirichlet: Jeffreys": lambda k: bs.jeffreys_prior(cells(k)[0], *row("p", k)[:-1]),
        "normal vector: mean value": lambda k: bs.posterior(*vector(k), [list(range(k))]).mean(),
        "normal vector: posterior": lambda k: bs.posterior(*vector(k)),
        "normal vector: Fisher": lambda k: bs.fisher_information(vector(k)[0], *row("t", k)),
        "hierarchy: estimator": lambda k: bs.bayes_estimator(NORMAL, chain(k), quadratic(t)),
        "regression value": lambda k: regression(1000, k),
        "model probabilities value": lambda k: bs.model_probabilities([(NORMAL, bs.Normal(t, j, sd=1)) for j in range(k)], data=1),
    },
    ("degree", 4, 40, 120): {
        "prior: estimator": lambda k: bs.bayes_estimator(TRIALS, bs.density(polynomial(k, p), (p, 0, 1))),
        "prior: median value": lambda k: bs.posterior(TRIALS, bs.density(polynomial(k, p), (p, 0, 1)), 5).quantile(0.5),
        "estimand: estimator": lambda k: bs.bayes_estimator(NORMAL, STANDARD, quadratic(polynomial(k, t))),
        "loss: normal estimator": lambda k: bs.bayes_estimator(NORMAL, STANDARD, bs.Loss((t - d) ** (k // 2 * 2), d)),
        "loss: Beta estimator value": lambda k: bs.bayes_estimator(TRIALS, BETA, bs.Loss((p - d) ** (k // 2 * 2), d), data=5),
        "rule: normal risk": lambda k: bs.risk(NORMAL, polynomial(k, x), quadratic(t)),
        "rule: Poisson risk": lambda k: bs.risk(POISSON, polynomial(k, x), quadratic(t)),
        "rule: binomial risk": lambda k: bs.risk(trials(sp.Symbol("n")), polynomial(k, x), quadratic(p)),
        "symbolic Gamma mean": lambda k: bs.expectation(polynomial(k, t), bs.Gamma(t, a, rate=b)),
        "finite prior": lambda k: bs.finite_prior(BETA, k // 2),
    },
    ("trials", 10, 100, 10**4, 10**9): {
        "posterior": lambda n: bs.posterior(trials(n), BETA),
        "marginal value": lambda n: bs.marginal(trials(n), BETA).subs({x: n // 3}),
        "predictive": lambda n: bs.predictive(trials(n), BETA, bs.Binomial(y, n, p), n // 3),
        "predictive quantile value": lambda n: bs.predictive(trials(n), BETA, bs.Binomial(y, n, p), n // 3).quantile(0.9),
        "probability value": lambda n: bs.probability(p < R(1, 3), belief(n)),
        "probability": lambda n: bs.probability(p < R(1, 3), belief(n)),
        "absolute estimator value": lambda n: bs.bayes_estimator(trials(n), BETA, absolute(p), data=n // 3),
        "LINEX estimator value": lambda n: bs.bayes_estimator(trials(n), BETA, linex(p, 2), data=n // 3),
        "risk": lambda n: bs.risk(trials(n), rule(n), quadratic(p)),
        "absolute risk value": lambda n: bs.risk(trials(n), x / n, absolute(p)).subs({p: R(1, 3)}),
        "LINEX risk value": lambda n: bs.risk(trials(n), rule(n), linex(p, 2)).subs({p: R(1, 3)}),
        "Bayes risk": lambda n: bs.bayes_risk(trials(n), BETA),
        "minimax": lambda n: bs.minimax(trials(n), bs.Beta(p, a, b), quadratic(p), solve_for=[a, b]),
        "is minimax": lambda n: bs.is_minimax(trials(n), x / n, quadratic(p)),
        "dominates": lambda n: bs.dominates(trials(n), rule(n), x / n, quadratic(p)),
        "admissible": lambda n: bs.admissible(trials(n), BETA),
        "best in class": lambda n: bs.best_in_class(bs.iid(bs.Exponential(x, rate=t), n), w / bs.iid(bs.Exponential(x, rate=t), n).mean(), quadratic(t), solve_for=[w]),
        "Jeffreys": lambda n: bs.jeffreys_prior(trials(n), p),
        "mle": lambda n: bs.mle(trials(n), p, data=n // 3),
        "test": lambda n: bs.bayes_test(trials(n), BETA, p <= R(1, 3)),
        "test's power value": lambda n: bs.bayes_test(trials(n), BETA, p <= R(1, 3)).power.subs({p: R(1, 3)}),
        "factor": lambda n: bs.bayes_factor((trials(n), bs.atoms(p, {R(1, 3): 1})), (trials(n), BETA), data=n // 3),
        "mixture mean value": lambda n: bs.posterior(trials(n), betas(3), n // 3).mean(),
        "credible set value": lambda n: bs.credible_set(belief(n), 0.95),
        "check": lambda n: bs.risk(trials(n), rule(n), quadratic(p)).check(),
        "verify": lambda n: bs.verify(bs.posterior(trials(n), BETA), bs.Beta(p, 2 + x, 3 + n - x)),
        "lambdify": lambda n: belief(n).lambdify(p)(np.linspace(0.3, 0.4, 1000)),
        "explain": lambda n: belief(n).mean().explain("latex"),
        "Laplace": lambda n: bs.laplace_approximation(p, belief(n), order=2),
        "Monte Carlo": lambda n: bs.monte_carlo(p, belief(n), seed=1),
        "command line": lambda n: command("derive", f"x ~ Binomial({n}, p)", "p ~ Beta(2, 3)", "--data", n // 3),
    },
    ("digits", 15, 150, 1000): {
        "Gamma quantile": lambda k: bs.Gamma(t, 2.5, rate=3).quantile(0.9).evalf(k),
        "Student credible set": lambda k: bs.credible_set(bs.Student(t, 499, location=1.23456789, scale=0.7654321), 0.95).evalf(k),
        "Beta credible set": lambda k: bs.credible_set(belief(100), 0.95).evalf(k),
        "Cauchy posterior mean": lambda k: bs.posterior(CAUCHY, STANDARD, [1, 2, 4]).mean().evalf(k),
        "Poisson series": lambda k: bs.expectation(sp.sqrt(x), bs.Poisson(x, 3)).evalf(k),
        "Gamma mle": lambda k: bs.mle(bs.Gamma(x, a, rate=b), a, b, data=[1.2, 5, 2, 3.3]).evalf(k),
    },
    ("observations", 10, 100, 1000, 10**4, 10**6): {
        "normal posterior": lambda n: bs.posterior(NORMAL, STANDARD, draws("normal", size=n)),
        "normal mle value": lambda n: bs.mle(bs.Normal(x, t, sd=s), t, s, data=draws("normal", size=n)),
        "Gamma mle value": lambda n: bs.mle(bs.Gamma(x, a, rate=b), a, b, data=draws("gamma", 2, size=n)),
        "Poisson predictive": lambda n: bs.predictive(POISSON, RATE, bs.Poisson(y, t), draws("poisson", 4, size=n)),
        "Poisson explain": lambda n: bs.posterior(POISSON, RATE, draws("poisson", 4, size=n)).explain(),
        "mixture weight value": lambda n: bs.posterior(bs.mixture((p, bs.Normal(x, 2, sd=1)), (1 - p, bs.Normal(x, 0, sd=1))), BETA, draws("normal", size=n)).mean(),
        "Cauchy mean value": lambda n: bs.posterior(CAUCHY, STANDARD, draws("standard_cauchy", size=n)).mean(),
        "factor": lambda n: bs.bayes_factor((NORMAL, NULL), (NORMAL, STANDARD), data=draws("normal", size=n)),
        "subs value": lambda n: bs.bayes_estimator(bs.iid(NORMAL, sp.Symbol("n")), STANDARD).subs({x: draws("normal", size=n)}),
        "empirical Bayes": lambda n: bs.empirical_bayes(bs.plate(bs.Poisson(X[I], T[I]), (I, 1, n)), bs.plate(bs.Gamma(T[I], a, rate=b), (I, 1, n)), solve_for=[a, b], data=draws("geometric", 0.2, size=n)).solution,
        "Metropolis": lambda n: bs.metropolis(t, bs.posterior(NORMAL, STANDARD, draws("normal", size=n)), seed=1),
        "regression value": lambda n: regression(n, 3),
        "command line": lambda n: command("derive", "x ~ Poisson(t)", "t ~ Gamma(2, rate=1)", "--data", counts_file(n)),
    },
    ("claims", 10, 100, 1000): {
        "verify": lambda k: command("verify", book(k)),
        "pytest": lambda k: plugin(book(k)),
        "export to LaTeX": lambda k: command("export", book(k), "-o", "book.tex"),
        "export to HTML": lambda k: command("export", book(k), "-o", "book.html"),
    },
}  # fmt: skip
ROWS = {f"{group}, {name}": (sizes, ask) for (group, *sizes), cases in CASES.items() for name, ask in cases.items()}


def answer(name, size):
    with contextlib.redirect_stdout(io.StringIO()):
        found = ROWS[name][1](size)
        return str(found.evalf() if name.endswith("value") else found)


def measure(name, cap):
    """Print a cell for each size. A watchdog thread ends the process if one takes longer than the cap."""
    sizes = ROWS[name][0]
    for index, size in enumerate([sizes[0] + 1, *sizes]):
        faulthandler.dump_traceback_later(cap, exit=True)
        start = time.process_time()
        answer(name, size)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
        if index:
            print(f"{size:,}: {time.process_time() - start:.2f} s, {megabytes:.0f} MB", flush=True)
    faulthandler.cancel_dump_traceback_later()


def report(name, cap):
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, Path(__file__).resolve(), name, "--cap", str(cap), "--here"]
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    found = done.stdout.splitlines()
    if done.returncode:
        found.append(f"over {cap} s" if "Timeout (" in done.stderr else f"failed: {done.stderr.strip()[-120:]}")
    print(f"| {name} | {' | '.join(found)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows to run")
    parser.add_argument("--cap", type=int, default=30, help="seconds on the clock for one size")
    parser.add_argument("--here", action="store_true", help="measure the row of that name in this process")
    args = parser.parse_args()
    if args.here:
        measure(args.pattern, args.cap)
    else:
        for name in filter(re.compile(args.pattern).search, ROWS):
            report(name, args.cap)
