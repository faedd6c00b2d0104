"""What a claim says before its sign, and about infinite ranges, is part of the claim."""

import pytest
import sympy as sp

import bayes_sym as bs

x, t, m = sp.symbols("x t m")
a, b, v, s, sigma = sp.symbols("a b v s sigma", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
real = sp.Symbol("x", real=True)
VARIANCE, NORMAL = bs.InverseGamma(v, a, scale=b), bs.Normal(t, m, sd=s)
INVERSE_GAMMA = r" \sim \mathrm{InverseGamma}(a, \text{scale} = b)"


@pytest.mark.parametrize(
    ("law", "claim", "is_true"),
    [
        (VARIANCE, r"\sigma^2 \mid x" + INVERSE_GAMMA, True),
        (VARIANCE, r"\left. v \,\middle|\, x\right. &" + INVERSE_GAMMA, True),
        (VARIANCE, "1/v" + INVERSE_GAMMA, False),
        (VARIANCE, r"(1/v \mid x) \sim \mathrm{Gamma}(a, \text{rate} = b)", True),
        (bs.InverseGamma(sigma, a, scale=b), r"\sigma^2" + INVERSE_GAMMA, False),
        (bs.Normal(t, m, variance=v) * VARIANCE, "v" + INVERSE_GAMMA, True),
        (NORMAL, r"\frac{t - m}{s} \sim N(0, \text{sd} = 1)", True),
        (NORMAL, r"t - m \sim N(m, \text{sd} = s)", False),
        (NORMAL, r"T_i \overset{\text{iid}}{\sim} N(m, \text{sd} = s)", True),
        (bs.Exponential(real, rate=1), r"f(x) = e^{-x}, \quad 0 < x < \infty", True),
        (bs.Exponential(real, rate=1), r"f(x) = e^{-x}, \quad x \in \mathbb{R}^+", True),
        (bs.Exponential(real, rate=1), r"f(x) = e^{-x}, \quad -\infty < x < \infty", False),
        (bs.Exponential(real, rate=1), r"f(x) = e^{-x}, \quad x \in \mathbb{R}", False),
        (bs.Beta(x, 2, 1), r"f(x) = 2x, \quad x \in (0, \infty)", False),
    ],
)
def test_a_claim_about_a_law(law, claim, is_true):
    assert bs.verify(law, claim).status == ("proved" if is_true else "refuted")


def test_another_symbol_is_not_the_variable():
    with pytest.raises(bs.ModelError, match="a law of t"):
        bs.verify(NORMAL, r"m \sim N(m, \text{sd} = s)")


def test_a_density_in_the_variance_has_its_jacobian():
    prior = bs.jeffreys_prior(bs.Normal(x, m, sd=sigma), m, sigma)
    assert bs.verify(prior, r"\pi(m, \sigma) \propto \sigma^{-2}")
    assert bs.verify(prior, r"\pi(m, \sigma^2) \propto \sigma^{-3}")
    assert not bs.verify(prior, r"\pi(m, \sigma^2) \propto \sigma^{-2}")
    deviation = VARIANCE.transform(sigma, sp.sqrt(v))
    assert bs.verify(deviation, r"\pi(\sigma^2) = \frac{b^a}{\Gamma(a)} (\sigma^2)^{-a-1} e^{-b/\sigma^2}")
    assert bs.verify(bs.Normal(x, 0, sd=sigma), r"L(\sigma^2) \propto \sigma^{-1} e^{-x^2/(2\sigma^2)}")


ESTIMATOR = bs.bayes_estimator(bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1))
TWO_POINTS = bs.bayes_estimator(bs.Normal(x, t, sd=1), bs.atoms(t, {-1: 1, 1: 1}), bs.losses.zero_one(t))
TAIL = bs.probability(x > 3, bs.Normal(x, 0, sd=1))


@pytest.mark.parametrize(
    ("result", "true", "false"),
    [
        (ESTIMATOR, r"E(t \mid x = 2) = 1", r"E[t | x = 2] = 2"),
        (TAIL, "1.35e-3", r"P \approx 1.36E-03"),
        (bs.Poisson(x, t).mode(), sp.floor(t), sp.ceiling(t)),
        (bs.Binomial(x, n, t).mode(), sp.floor((n + 1) * t), sp.floor(n * t)),
        (TWO_POINTS, sp.Piecewise((1, x >= 0), (-1, True)), sp.Piecewise((1, x >= 1), (-1, True))),
        (bs.Uniform(x, 0, t), r"f(x) = \frac1t I(x < t), \quad x > 0", r"f(x) = 1/t, \quad x > 0"),
        (bs.Uniform(x, 0, 1), sp.Piecewise((0, x < 0), (1, x < 1), (0, True)), sp.Piecewise((1, x > 0), (0, True))),
        (bs.density(sp.Min(x, 2 - x), (x, 0, 2)), r"2 - x, \quad x > 1", r"2 - x, \quad 1 < x < 3"),
    ],
)
def test_a_true_claim_beside_a_false_one(result, true, false):
    assert bs.verify(result, true)
    assert bs.verify(result, false).status == "refuted"


def test_a_value_without_its_symbol_is_not_refuted():
    assert bs.verify(ESTIMATOR, r"\hat t(2) = 1").status == "undecided"


def test_the_normal_density_by_its_letter():
    mean = bs.Normal(t, x, sd=1).truncate(0, sp.oo).mean()
    assert bs.verify(mean, r"x + \frac{\phi(x)}{\Phi(x)}")
    assert not bs.verify(mean, r"x - \frac{\varphi(x)}{\Phi(x)}")
    assert bs.verify(ESTIMATOR, r"\varphi(x) = x/2")
