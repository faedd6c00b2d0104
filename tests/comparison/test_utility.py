import math
import pickle

import pytest
import sympy as sp
from scipy import optimize

import bayes_sym as bs

x, r, m, w = sp.symbols("x r m w")
a, b, s = sp.symbols("a b s", positive=True)
k = sp.Symbol("k", positive=True, integer=True)
TOSSES, COIN = bs.mass(sp.S.Half**k, (k, 1, sp.oo)), bs.atoms(x, {0: 0.5, 100: 0.5})
BOUNDED, AVERSE = sp.Piecewise((r / (1 + r), r > -1), (-sp.oo, True)), sp.Lambda(r, -sp.exp(-a * r))


@pytest.mark.parametrize("utility", [BOUNDED, r / (1 + r), lambda gain: 1 - 1 / (1 + gain), 3 * BOUNDED + 2])
def test_the_fair_fee_of_a_gamble_without_a_mean(utility):
    truth = optimize.brentq(lambda f: sum((3**j - f) / (1 + 3**j - f) / 2**j for j in range(1, 70)), 0, 3.99)
    fee = pickle.loads(pickle.dumps(bs.fair_price(TOSSES, utility, gain=3**k)))
    assert float(fee.evalf(12)) == pytest.approx(truth, rel=1e-10)


def test_infinite_values():
    assert bs.expected_utility(TOSSES, r, 3**k).expr is sp.oo
    assert bs.fair_price(TOSSES, r, 3**k).evalf() is sp.oo
    assert bs.expected_utility(TOSSES, BOUNDED, 3**k - 4).evalf() is -sp.oo
    assert bs.expected_utility(bs.Normal(x, m, sd=s), sp.log, wealth=10).expr is -sp.oo
    assert bs.expected_utility(COIN, sp.log, wealth=w).evalf(subs={w: -1}) is -sp.oo
    with pytest.raises(bs.UndefinedError, match="no mean"):
        bs.expected_utility(bs.Cauchy(x, location=0, scale=1), x)
    with pytest.raises(bs.UndefinedError, match="at any price"):
        bs.fair_price(bs.Normal(x, m, sd=s), sp.log, wealth=10)


def test_closed_forms():
    assert bs.verify(bs.fair_price(bs.Normal(x, m, sd=s), AVERSE), m - a * s**2 / 2).status == "proved"
    assert bs.verify(bs.fair_price(bs.Exponential(x, rate=b), AVERSE), sp.log(1 + a / b) / a).status == "proved"
    assert bs.certainty_equivalent(TOSSES, sp.log, 2**k).expr == 4
    assert bs.fair_price(COIN, sp.sqrt, wealth=100).expr == sp.Rational(175, 4)
    assert bs.fair_price(COIN, sp.sqrt, wealth=1).evalf() == 1.0
    assert bs.fair_price(COIN, x - x**2 / 260).expr == 40
    squared = bs.certainty_equivalent(bs.Normal(x, 0, sd=1), sp.log, gain=x**2)
    assert float(squared) == pytest.approx(float(sp.exp(-sp.EulerGamma) / 2))


def test_random_lotteries(dice):
    prizes, wealth = dice.sample(range(1, 60), 3), dice.randint(80, 200)
    lottery = bs.atoms(x, dict.fromkeys(prizes, 1))
    fee = float(bs.fair_price(lottery, sp.log, wealth=wealth))
    assert math.prod(wealth + prize - fee for prize in prizes) == pytest.approx(wealth**3, rel=1e-12)
    sure = float(bs.certainty_equivalent(lottery, sp.log, wealth=wealth))
    assert math.prod(wealth + prize for prize in prizes) == pytest.approx((wealth + sure) ** 3, rel=1e-12)


def test_ranking():
    gambles = {"coin": COIN, "sure": bs.atoms(x, {30: 1}), "tosses": (TOSSES, 2**k)}
    assert list(bs.rank_gambles(gambles, sp.sqrt)) == ["sure", "coin", "tosses"]
    assert list(bs.rank_gambles(gambles, sp.Lambda(r, a * r + b))) == ["tosses", "coin", "sure"]
    assert list(bs.rank_gambles(gambles, sp.log)) == ["sure", "tosses", "coin"]
    with pytest.raises(bs.ModelError, match="depends on the symbols"):
        bs.rank_gambles({"coin": COIN, "sure": bs.atoms(x, {a: 1})}, r)


def test_bad_input():
    with pytest.raises(bs.ModelError, match="which symbol"):
        bs.expected_utility(COIN, r / (a + r))
    with pytest.raises(bs.ModelError, match="rises with wealth"):
        bs.fair_price(COIN, -x)
    with pytest.raises(bs.ModelError, match="SymPy expression"):
        bs.expected_utility(COIN, "log(x)")


@pytest.mark.parametrize(
    ("prizes", "utility", "wealth", "fee"),
    [
        ((0, 2), sp.floor, 0, 1),
        ((0, 1, 5), sp.floor, 0, 2),
        ((1, 2), sp.Piecewise((r, r < 0), (0, r < 10), (r - 10, True)), 5, 6),
        ((2, 3), sp.Min(r, 1), 5, 6),
        ((2, 3, 4), sp.Min(sp.log(r), 1), 5, 7 - math.e),
        ((0, 4), sp.Min(r, 1), 0, 1),
        ((0, 4), sp.Max(r, 0), 0, math.inf),
    ],
)
def test_the_greatest_fee_under_a_utility_with_a_flat_part(prizes, utility, wealth, fee):
    found = bs.fair_price(bs.atoms(x, dict.fromkeys(prizes, 1)), utility, wealth=wealth)
    assert float(found.evalf()) == pytest.approx(fee)


def test_flat_utilities_of_a_density_and_of_a_sure_gain():
    assert float(bs.fair_price(bs.Uniform(x, 2, 3), sp.Min(r, 1), wealth=5)) == pytest.approx(6)
    assert float(bs.certainty_equivalent(bs.atoms(x, {2: 1, 3: 1}), sp.Min(r, 1), wealth=5)) == pytest.approx(-4)


def test_a_utility_with_two_slopes_has_a_formula():
    gain = sp.Symbol("gain")
    sure = bs.certainty_equivalent(bs.Normal(gain, 0, sd=1), lambda z: sp.Piecewise((z, z > 0), (2 * z, True)))
    assert sp.simplify(sure.expr + 1 / (2 * sp.sqrt(2 * sp.pi))) == 0


def test_a_mean_of_minus_infinity_is_worth_the_utilitys_pole():
    assert bs.certainty_equivalent(bs.Exponential(x, rate=1), -1 / r).expr == 0
    assert bs.certainty_equivalent(bs.Uniform(x, 3, 4), -1 / (r - 3) ** 2).expr == 3
    assert bs.certainty_equivalent(bs.Cauchy(x, 0, 1), -sp.exp(-r)).expr is -sp.oo


def test_a_gamble_that_may_ruin_is_worth_the_pole():
    assert bs.certainty_equivalent(bs.Poisson(x, 2), lambda u: -1 / u).expr == 0
    assert bs.certainty_equivalent(bs.Normal(x, 0, sd=1), sp.log, wealth=10).expr == -10
