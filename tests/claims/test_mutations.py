"""Every slip of the pen in a true claim is refuted."""

from pathlib import Path

import pytest
import sympy as sp
from mutate import mutants, outcomes

import bayes_sym as bs

x, p, t = sp.symbols("x p t")
a, b, s = sp.symbols("a b s", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
BINOMIAL, BETA, HALF = bs.Binomial(x, n, p), bs.Beta(p, a, b), sp.S.Half

CASES = {
    "risk": (
        lambda: bs.risk(BINOMIAL, (a + x) / (a + b + n), bs.losses.quadratic(p)),
        (n * p * (1 - p) + (a * (1 - p) - b * p) ** 2) / (a + b + n) ** 2,
    ),
    "marginal": (lambda: bs.marginal(BINOMIAL, BETA), sp.binomial(n, x) * sp.beta(a + x, b + n - x) / sp.beta(a, b)),
    "maximum": (
        lambda: bs.bayes_estimator(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b)),
        (a + 1) / a * sp.Max(b, x),
    ),
    "probability": (lambda: bs.probability(t < x, bs.Normal(t, a, sd=s)), sp.erfc((a - x) / (s * sp.sqrt(2))) / 2),
    "condition": (lambda: bs.InverseGamma(t, a, scale=b).variance(), b**2 / ((a - 1) ** 2 * (a - 2))),
    "logarithm": (lambda: bs.expectation(sp.log(t), bs.Gamma(t, a, rate=b)), sp.digamma(a) - sp.log(b)),
    "absolute": (lambda: bs.expectation(abs(t - x), bs.Laplace(t, 0, s)), abs(x) + s * sp.exp(-abs(x) / s)),
}


@pytest.mark.parametrize("name", CASES)
def test_no_mutant_passes(name):
    derive, formula = CASES[name]
    result = derive()
    assert bs.verify(result, formula).status == "proved"
    wrong = list(mutants(formula))
    assert len(wrong) > 5
    assert [m for m in wrong if bs.verify(result, m).status != "refuted"] == []


def test_no_mutant_of_a_kernel_passes():
    posterior, kernel = bs.posterior(BINOMIAL, BETA), p ** (a + x - 1) * (1 - p) ** (b + n - x - 1)
    wrong = [m for m in mutants(kernel) if not m.has(0)]
    assert [m for m in wrong if bs.verify(posterior, m, proportional=True).status != "refuted"] == []


def test_an_index_does_not_pass_for_the_size():
    i, xs, ts = sp.Symbol("i", integer=True), sp.IndexedBase("x"), sp.IndexedBase("t")
    counts, rates = (bs.plate(law, (i, 1, n)) for law in (bs.Poisson(xs[i], ts[i]), bs.Gamma(ts[i], a, rate=n)))
    estimator = bs.bayes_estimator(counts, rates)
    assert bs.verify(estimator, (a + xs[i]) / (n + 1))
    assert bs.verify(estimator, (a + xs[i]) / (i + 1)).status == "refuted"


@pytest.mark.parametrize("name", ["02_losses", "05_samples", "09_priors"])
def test_no_slip_in_a_derivation_file_passes(name):
    found = list(outcomes([Path(__file__).parents[2] / "derivations" / f"{name}.py"], each=2))
    assert [(claim.title, slip) for status, claim, slip in found if status == "PASSED"] == []
    assert sum(status == "refuted" for status, _, _ in found) > len(found) / 2
