"""The main job, end to end: from the binomial model to its minimax estimator. `make demo` runs it."""

from pathlib import Path

import sympy as sp

import bayes_sym as bs

OUTPUT = Path("build/demo.tex")


def main() -> None:
    x, p, d, t = sp.symbols("x p d t")
    n = sp.Symbol("n", positive=True, integer=True)
    a, b = sp.symbols("a b", positive=True)
    model, prior, loss = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)

    estimator = bs.bayes_estimator(model, prior, loss)
    best = bs.minimax(model, prior, loss, solve_for=[a, b])
    print("Posterior:      ", bs.posterior(model, prior))
    print("Bayes estimator:", estimator)
    print("Its risk:       ", bs.risk(model, estimator, loss))
    print("Minimax:        ", best)
    print(f"\n{best.explain()}\n")

    OUTPUT.parent.mkdir(exist_ok=True)
    preamble = "\\documentclass{article}\n\\usepackage{amsmath,amssymb}\n\\begin{document}\n"
    OUTPUT.write_text(preamble + best.explain("latex") + "\n\\end{document}\n", encoding="utf-8")
    print(f"The steps are in {OUTPUT}, as LaTeX.\n")

    raw_model = bs.mass(sp.binomial(n, x) * p**x * (1 - p) ** (n - x), (x, 0, n))
    raw_prior = bs.density(p ** (a - 1) * (1 - p) ** (b - 1), (p, 0, 1))
    print("From raw densities:", bs.minimax(raw_model, raw_prior, loss, solve_for=[a, b]))

    mean = bs.posterior(bs.Normal(x, t, sd=1), bs.Cauchy(t, location=0, scale=1)).mean()
    print("No closed form (normal likelihood, Cauchy prior): E[t | x = 5/2] =", mean.evalf(subs={x: sp.Rational(5, 2)}))


if __name__ == "__main__":
    main()
