"""Every slip of the pen in a true claim is refuted."""

import pytest
import sympy as sp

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


def mutants(formula, symbols):
    """The formula with one leaf changed, one term or factor dropped, or one maximum made a minimum."""
    if formula.is_Symbol:
        yield from (formula + 1, symbols[symbols.index(formula) - 1])
    elif formula.is_Number:
        yield formula + 1
    if isinstance(formula, sp.Max):
        yield sp.Min(*formula.args)
    for index, part in enumerate(formula.args):
        before, after = formula.args[:index], formula.args[index + 1 :]
        if formula.is_Add or formula.is_Mul:
            yield formula.func(*before, *after)
        yield from (formula.func(*before, changed, *after) for changed in mutants(part, symbols))


@pytest.mark.parametrize("name", CASES)
def test_no_mutant_passes(name):
    derive, formula = CASES[name]
    result = derive()
    assert bs.verify(result, formula).status == "proved"
    wrong = [m for m in mutants(formula, sorted(formula.free_symbols, key=str)) if not m.has(sp.zoo, sp.nan)]
    assert len(wrong) > 5
    assert [m for m in wrong if m != formula and bs.verify(result, m).status != "refuted"] == []


def test_no_mutant_of_a_kernel_passes():
    posterior, kernel = bs.posterior(BINOMIAL, BETA), p ** (a + x - 1) * (1 - p) ** (b + n - x - 1)
    wrong = [m for m in mutants(kernel, [a, b, n, p, x]) if not m.has(0)]
    assert [m for m in wrong if bs.verify(posterior, m, proportional=True).status != "refuted"] == []
