import math
import shutil
import subprocess

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, p, t, lam = sp.symbols("x p θ lambda")
m, n = sp.symbols("m n", positive=True, integer=True)
a, b = sp.symbols("a b", positive=True)
odd = sp.Symbol("x̄\n'); np", positive=True)
i, X = sp.Symbol("i", integer=True), sp.IndexedBase("x")
SPREAD = bs.iid(bs.Uniform(x, 0, t), 31)
WAITS = bs.iid(bs.Exponential(x, rate=t), 21)
SCALED = bs.iid(bs.Uniform(x, t, 2 * t), n)

# A result, the arguments of its function, and the true value there.
CASES = {
    "large": (
        lambda: bs.posterior(bs.Binomial(x, n, p), bs.Beta(p, a, b)),
        (0.3, 2, 3, 5000, 1500),
        stats.beta(1502, 3503).pdf(0.3),
    ),
    "outside": (lambda: bs.Beta(p, a, b), (1.5, 2.5, 3.5), 0),
    "off the lattice": (lambda: bs.Poisson(x, lam), (1.5, 2), 0),
    "mass": (lambda: bs.Binomial(x, n, p), (1000, 2000, 0.5), stats.binom(2000, 0.5).pmf(1000)),
    "long numbers": (
        lambda: bs.posterior(bs.Poisson(x, lam), bs.Gamma(lam, 2, rate=1), data=[3] * 200),
        (3,),
        stats.gamma(602, scale=1 / 201).pdf(3),
    ),
    "condition": (lambda: bs.InverseGamma(x, a, scale=b).mean(), (0.5, 1), math.nan),
    "normal tail": (lambda: bs.probability(x > 9, bs.Normal(x, t, sd=a)), (0.5, 1), stats.norm(1, 0.5).sf(9)),
    "gamma cdf": (lambda: bs.Gamma(x, a, rate=1).cdf(b), (300.5, 290), stats.gamma(300.5).cdf(290)),
    "beta cdf": (lambda: bs.Beta(p, a, b).cdf(0.25), (2.5, 3.5), stats.beta(2.5, 3.5).cdf(0.25)),
    "maximum": (lambda: bs.bayes_estimator(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b)), (2, 1, 4), 6),
    "digamma": (lambda: bs.expectation(sp.log(p), bs.Beta(p, a, b)), (3, 1), -1 / 3),
    "bessel": (lambda: bs.VonMises(x, 0, a), (0.01, 800), stats.vonmises(800).pdf(0.01)),
    "lags": (lambda: bs.mle(bs.plate(bs.Normal(X[i], t * X[i - 1], sd=1), (i, 1, n)), t), (4, 3), 0.75),
    "columns": (
        lambda: bs.mle(bs.plate(bs.Normal(X[i, 1], t * X[i, 2], sd=1), (i, 1, n)), t),
        (3, 4),
        0.75,
    ),
    "outside a marginal": (lambda: bs.marginal(SCALED, bs.density(1 / t, (t, 0, sp.oo))), (3, 1, 2), 0),
    "outside a sample": (lambda: SCALED, (3, 2, 2, 1.2), 0),
    "inside a sample": (lambda: SCALED, (3, 2, 2, 1.6), 1.6**-2),
    "condition on extremes": (lambda: bs.mle(SCALED, t), (3, 1), math.nan),
    "censored": (lambda: bs.mle(bs.iid(bs.Exponential(x, rate=t), n).censor(time=a), t), (5, 2, 6), 0.5),
    "entry": (lambda: bs.Normal(x, a * X[i], sd=1).mean(), (2, 3), 6),
    "rounded shares": (
        lambda: bs.Dirichlet([x, p, t], [2, 3, 4]),
        (0.7, 0.2, 0.1),
        stats.dirichlet([2, 3, 4]).pdf([0.7, 0.2]),
    ),
    **{
        f"tails at {at}": (
            lambda: bs.posterior(bs.Normal(x, t, sd=1), bs.Uniform(t, -2, 2)).mean(),
            (at,),
            stats.truncnorm(-2 - at, 2 - at, at).mean(),
        )
        for at in (-10, 0.3, 10)
    },
    **{
        f"{name} at {at}": (question, (at,), truth(at))
        for name, question, truth in [
            (
                "power",
                lambda: bs.bayes_test(bs.Binomial(x, 40, p), bs.Beta(p, 1, 1), p <= 0.3, a0=19).power,
                lambda at: stats.binom.sf(16, 40, at),
            ),
            ("whole shapes", lambda: bs.Beta(p, 13, 29).cdf(t), stats.beta(13, 29).cdf),
            ("one whole shape", lambda: bs.Beta(p, 12.5, 29).cdf(t), stats.beta(12.5, 29).cdf),
            (
                "binomial risk",
                lambda: bs.risk(bs.Binomial(x, 50, p), sp.Max(x / 50, sp.S.Half), bs.losses.quadratic(p)),
                lambda at: stats.binom(50, at).expect(lambda k: (np.maximum(k / 50, 0.5) - at) ** 2, tolerance=0),
            ),
            ("Erlang", lambda: bs.Gamma(x, 30, rate=2).cdf(t), stats.gamma(30, scale=0.5).cdf),
            ("odd chi-square", lambda: bs.ChiSquare(x, 21).cdf(t), stats.chi2(21).cdf),
            ("Poisson tail", lambda: bs.probability(x > 30, bs.Poisson(x, t)), lambda at: stats.poisson.sf(30, at)),
            (
                "median",
                lambda: bs.probability(WAITS.median() > 1, WAITS),
                lambda at: stats.binom.sf(10, 21, math.exp(-at)),
            ),
        ]
        for at in (0.05, 0.6, 0.99)
    },
    **{
        f"hypergeometric at {at}": (lambda: bs.Hypergeometric(x, n, m, 5), at, stats.hypergeom.pmf(*at[::2], at[1], 5))
        for at in [(0, 1, 3000), (0, 4, 6), (2, 20, 200), (3, 1, 900)]
    },
    "half line": (lambda: bs.probability(SPREAD.median() < 1, SPREAD), (1.05,), stats.binom.sf(15, 31, 1 / 1.05)),
    "negative Gamma": (
        lambda: bs.expectation(sp.gamma(t) * x**a, bs.Exponential(x, rate=1)),
        (3, -2.5),
        6 * math.gamma(-2.5),
    ),
    "Gamma tails": (
        lambda: bs.probability((x > 1) & (x < 5), bs.Gamma(x, a, rate=1)),
        (40,),
        stats.gamma.cdf(5, 40) - stats.gamma.cdf(1, 40),
    ),
    "Beta tails": (
        lambda: bs.probability((p > 0.5) & (p < 0.9), bs.Beta(p, a, b)),
        (2, 90),
        stats.beta.sf(0.5, 2, 90) - stats.beta.sf(0.9, 2, 90),
    ),
    "mixture": (
        lambda: bs.posterior(bs.Binomial(x, n, p), bs.mixture((0.5, bs.Beta(p, a, b)), (0.5, bs.Beta(p, 1, 1)))).mean(),
        (2, 3, 900, 300),
        np.average([302 / 905, 301 / 902], weights=[stats.betabinom.pmf(300, 900, 2, 3), 1 / 901]),
    ),
    "floor on a step": (lambda: bs.mle(bs.Binomial(x, n, p), n), (0.07, 7), 100),
    **{
        f"ceiling on a step at {at}": (lambda: bs.Geometric(x, p).quantile(t), at, truth)
        for at, truth in [((0.01, 0.0199), 1), ((0.9, 0.9999), 3), ((0.9, 0.99990001), 4), ((0.001, 0.001999), 1)]
    },
    "step at 0": (lambda: bs.Bernoulli(x, p).quantile(t), (0.7, 0.3), 0),
    "edge of a range": (lambda: bs.Geometric(x, p).quantile(t), (1, 0.5), math.nan),
    "sound edge": (lambda: bs.Binomial(x, n, p).mean(), (3, 1), 3),
    "tie": (lambda: bs.probability(3 * x > a, bs.atoms(x, {b: 1})), (0.3, 0.1), 0),
    "end of arcsin": (lambda: bs.Uniform(x, 0, 2 * sp.pi).transform(p, a * sp.sin(x)).cdf(t), (1, 1.5), 1),
    "many cases": (
        lambda: bs.BetaBinomial(x, 4, a, b).mode(),
        (3.3, 5.2),
        np.argmax(stats.betabinom.pmf(range(5), 4, 3.3, 5.2)),
    ),
    "odd name": (lambda: bs.Beta(p, odd, 1).mean(), (3,), 0.75),
}


def function_of(result):
    namespace = {}
    exec(result.code("python", "answer"), namespace)
    return namespace["answer"]


@pytest.mark.parametrize("name", CASES)
def test_python(name):
    question, arguments, truth = CASES[name]
    found = function_of(question())([arguments[0]] * 2, *arguments[1:])
    assert found == pytest.approx([truth] * 2, rel=1e-9, abs=0, nan_ok=True)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r(tmp_path):
    calls = (f"{q().code('r')}cat(sprintf('%.15g', f({', '.join(map(str, at))})), '')\n" for q, at, _ in CASES.values())
    (tmp_path / "all.R").write_text("".join(calls), "utf-8")
    output = subprocess.run(["Rscript", tmp_path / "all.R"], capture_output=True, text=True, check=True).stdout
    truths = [truth for *_, truth in CASES.values()]
    assert list(map(float, output.split())) == pytest.approx(truths, rel=1e-9, abs=0, nan_ok=True)


def test_a_matrix_adds_two_last_axes():
    information = function_of(bs.fisher_information(bs.Normal(x, t, sd=a), t, a))([1, 2])
    assert information == pytest.approx(np.array([[[1, 0], [0, 2]], [[0.25, 0], [0, 0.5]]]))


def test_refusals():
    mean = bs.Beta(p, a, b).mean()
    for options in (("fortran", "f"), ("python", "f(): pass"), ("r", "function")):
        with pytest.raises(bs.ModelError):
            mean.code(*options)
    with pytest.raises(bs.ModelError, match="lambdify"):
        bs.expectation(sp.sin(p**p), bs.Beta(p, a, b)).code()
    with pytest.raises(bs.ModelError, match="no sound function"):
        bs.expectation((1 + t) ** -odd, bs.Gamma(t, a, rate=b)).code()


@pytest.mark.parametrize("language", ["python", "r"])
def test_code_that_would_cancel_is_refused(language):
    with pytest.raises(bs.ModelError, match="cancels"):
        bs.expectation(1 / (1 + a * p), bs.Beta(p, 8, 9)).code(language)


def test_zeta_is_written_only_above_one():
    assert function_of(bs.mass(x**-a, (x, 1, sp.oo)).mean())(4) == pytest.approx(stats.zipf(4).mean())
    with pytest.raises(bs.ModelError, match="zeta"):
        bs.expectation(x**a, bs.DiscreteUniform(x, 1, n)).code()


def test_arguments_are_distinct_and_defined():
    namesake = sp.Symbol("sum_x", positive=True)
    source = bs.posterior(bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, namesake, rate=1)).mean().code()
    assert "def f(n, sum1, sum_x):" in source
    assert "# sum1: Sum(x[i], (i, 1, n))" in source
