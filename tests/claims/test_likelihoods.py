"""Likelihoods up to a constant, and the statistics that they are written in."""

import pytest
import sympy as sp

import bayes_sym as bs

x, p, m = sp.symbols("x p m")
t, k = sp.symbols("t k", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)
BINOMIAL = bs.Binomial(x, n, p)
SAMPLE = bs.iid(bs.Exponential(x, rate=t), n)
NORMAL = bs.iid(bs.Normal(x, m, sd=t), n)
VECTOR = bs.MultivariateNormal(sp.MatrixSymbol("y", n, 1), sp.ZeroMatrix(n, 1), covariance=t * sp.Identity(n))
WEIBULL = bs.iid(bs.Weibull(x, shape=k, scale=t ** (-1 / k)), n).censor(failures=r)
EXPOSURE = WEIBULL.sum(x**k) + (n - r) * WEIBULL.max() ** k


@pytest.mark.parametrize(
    ("model", "claim", "status"),
    [
        (BINOMIAL, r"L(p) \propto p^x (1-p)^{n-x}", "proved"),
        (BINOMIAL, r"L(p) \propto p^x (1-p)^n", "refuted"),
        (BINOMIAL, r"L(n, p) \propto p^x (1-p)^{n-x}", "refuted"),
        (BINOMIAL, r"f(x | p) \propto p^x (1-p)^{n-x}", "refuted"),
        (BINOMIAL, r"L(p, z) \propto p^x (1-p)^{n-x}", "refuted"),
        (SAMPLE, r"L(t) \propto t^n e^{-t T}", "proved"),
        (SAMPLE, r"L(t \mid \mathbf{x}) \propto t^{n-1} e^{-t T}", "refuted"),
        (SAMPLE, r"\mathcal{L}_n\left(t; x_1, \dots, x_n\right) \propto t^n e^{-t \sum x_i}", "proved"),
        (SAMPLE, r"L(t) = \prod_{i=1}^n t e^{-t x_i} \propto t^n e^{-t T} \propto T t^n e^{-t T}", "proved"),
        (SAMPLE, r"f(x \mid t) \propto e^{-t T}", "proved"),
        (SAMPLE, r"f(x \mid t) \propto e^{-2 t T}", "refuted"),
        (NORMAL, r"L(m) \propto \exp(-\frac{n}{2 t^2} (\bar x - m)^2)", "proved"),
        (NORMAL, r"L(m, t^2) \propto \exp(-\frac{n}{2 t^2} (\bar x - m)^2)", "refuted"),
        (VECTOR, r"L(t) \propto t^{-n/2} \exp(-\frac{y'y}{2t})", "proved"),
        (VECTOR, r"L(t) \propto \exp(-\frac{y'y}{2t})", "refuted"),
    ],
)
def test_the_left_side_says_what_a_proportion_is_in(model, claim, status):
    assert bs.verify(model, claim, where={"T": SAMPLE.sum()}).status == status


def test_a_normalising_constant_counts_in_the_symbols_that_it_depends_on():
    posterior = bs.posterior(bs.Cauchy(x, t, 1), bs.LogNormal(t, 0, sd=1))
    assert bs.verify(posterior, r"g(x) \propto \frac{1}{1 + (x - t)^2}").status == "refuted"


def test_a_proportion_in_the_size_of_a_sample():
    risk = bs.risk(NORMAL, NORMAL.mean(), bs.losses.quadratic(m))
    assert bs.verify(risk, r"R(n) \propto 1/n").status == "proved"
    assert bs.verify(risk, r"R(n, t) \propto t^2/n^2").status == "refuted"
    assert not bs.verify(bs.mle(SAMPLE, t), 1 / SAMPLE.sum(), proportional=True)


@pytest.mark.parametrize("form", [r", \quad %s", " I(%s)"])
@pytest.mark.parametrize(
    ("bound", "holds"),
    [
        ("t > x_{(n)}", True),
        (r"t \ge \max x_i", True),
        ("0 < x_i < t", True),
        ("t > x_{(1)}", False),
        (r"t > \bar x", False),
    ],
)
def test_a_likelihood_is_not_claimed_beyond_the_support(form, bound, holds):
    verdict = bs.verify(bs.iid(bs.Uniform(x, 0, t), n), r"L(t) \propto t^{-n}" + form % bound)
    assert verdict if holds else verdict.status == "refuted"


@pytest.mark.parametrize(
    ("statistic", "claim", "status"),
    [
        (WEIBULL.time_on_test, r"\sum_{i=1}^{r} x_{(i)} + (n-r) x_{(r)}", "proved"),
        (WEIBULL.time_on_test, r"\sum_{i=1}^{r} x_{(i)} + (n-r) x_{(1)}", "refuted"),
        (EXPOSURE, r"T = \sum_{i=1}^{r} x_{(i)}^k + (n-r) x_{(r)}^k", "proved"),
        (SAMPLE.mean(), r"\bar x", "proved"),
        (SAMPLE.order(r), "x_{(r)}", "proved"),
    ],
)
def test_a_plain_statistic_gives_the_range_of_its_sample(statistic, claim, status):
    assert bs.verify(statistic, claim).status == status


@pytest.mark.parametrize(("power", "status"), [("k-1", "proved"), ("2k-1", "refuted")])
def test_a_censored_likelihood(power, status):
    claim = rf"L(t, k) \propto k^r t^r \prod_{{i=1}}^r x_{{(i)}}^{{{power}}} e^{{-t T}}"
    assert bs.verify(WEIBULL, claim, where={"T": EXPOSURE}).status == status
