"""What a claim says before its sign, and about infinite ranges, is part of the claim."""

import pytest
import sympy as sp

import bayes_sym as bs

x, t, m = sp.symbols("x t m")
a, b, v, s, sigma = sp.symbols("a b v s sigma", positive=True)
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
