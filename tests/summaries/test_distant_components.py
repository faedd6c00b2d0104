"""Mixtures whose components lie so far apart that each one's peak is the mixture's, and holds its own weight."""

import math
import random

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs
from bayes_sym.numerics import evaluate
from bayes_sym.special import ArgMin

t = sp.Symbol("t")
FAMILIES = [
    (lambda centre, scale: bs.Normal(t, centre, sd=scale), stats.norm),
    (lambda centre, scale: bs.Logistic(t, centre, scale), stats.logistic),
    (lambda centre, scale: bs.Gumbel(t, centre, scale), stats.gumbel_r),
    (lambda centre, scale: bs.Student(t, 3, centre, scale), stats.t(3)),
]


@pytest.mark.parametrize("seed", range(12))
def test_no_component_is_lost(seed):
    draw = random.Random(seed)
    centres = [7 * 10**power for power in draw.sample(range(3, 9), 3)]
    weights, scales = [sp.Rational(k, 11) for k in (2, 4, 5)], [draw.choice([1, 3]) for _ in centres]
    makers, truths = zip(*draw.sample(FAMILIES, 3), strict=True)
    law = bs.mixture(*((w, make(c, s)) for w, make, c, s in zip(weights, makers, centres, scales, strict=True)))
    heights = [w * truth.pdf(0) / s for w, truth, s in zip(weights, truths, scales, strict=True)]
    assert float(law.mode()) == pytest.approx(centres[heights.index(max(heights))], abs=1e-3)
    mean = bs.expectation(sp.exp(-((t / 10**9) ** 2)), bs.density(law.expr, (t, -sp.oo, sp.oo)))
    wanted = sum(w * math.exp(-((c / 10**9) ** 2)) for w, c in zip(weights, centres, strict=True))
    assert float(mean.evalf(8)) == pytest.approx(float(wanted))


@pytest.mark.parametrize("centre", [10**5, 10**12])
def test_the_higher_of_two_normal_peaks(centre):
    assert float(bs.mixture((0.5, bs.Normal(t, centre, sd=1)), (0.5, bs.Normal(t, 0, sd=2))).mode()) == centre


def test_a_peak_many_octaves_out():
    law = bs.density(sp.exp(-((sp.log(t) - 50) ** 2)) + t * sp.exp(-(t**2)), (t, 0, sp.oo))
    assert float(law.mode()) == pytest.approx(math.exp(50))


def test_a_minimum_beyond_the_scan_is_not_called_missing():
    objective = t + sp.log(t) ** 2 - 400 * sp.log(t) - sp.log(20 * sp.exp(t) + 1)
    with pytest.raises(bs.NumericalError, match="beyond the range"):
        evaluate(ArgMin(objective, ((t, 0, sp.oo),), 0), 10)


def test_a_case_keeps_the_test_that_makes_it_real():
    edge = sp.Symbol("m", real=True)
    kernel = sp.Piecewise((sp.exp(t), t <= edge), (2, True)) * sp.exp(-((sp.log(t) - 1) ** 2))
    assert bs.density(kernel, (t, 0, sp.oo)).mode().expr.subs(edge, -2) == sp.E


def test_a_far_step_of_a_density_that_keeps_rising_is_no_mode():
    with pytest.raises(bs.UndefinedError, match="rises"):
        bs.density(t ** sp.Rational(21, 2) * sp.ceiling(3 * t), (t, 0, sp.oo)).mode().evalf()
