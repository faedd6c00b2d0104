"""Highest points and highest sets of densities that jump."""

import numpy as np
import pytest
import sympy as sp
from sympy import Piecewise, Rational, ceiling, exp, floor, oo

import bayes_sym as bs
from bayes_sym.errors import NotAttainedError
from bayes_sym.numerics import evaluate
from bayes_sym.special import ArgMin

t, u, x = sp.symbols("t u x")
HALF = Rational(1, 2)
CUT_OFF = bs.mixture((HALF, bs.Uniform(x, 0, t)), (HALF, bs.Exponential(x, rate=1)))
WINDOW = bs.mixture((HALF, bs.Uniform(x, t - 1, t + 1)), (HALF, bs.Normal(x, 0, sd=10)))


@pytest.mark.parametrize("size", [3, 10, 31, 60])
def test_a_peak_at_the_last_observation(size):
    data = [3 + Rational(j, 10) for j in range(size)]
    assert bs.posterior(CUT_OFF, bs.Exponential(t, rate=1), data=data).mode().evalf() == pytest.approx(data[-1])
    assert bs.mle(CUT_OFF, t, data=data).evalf() == pytest.approx(data[-1])


def test_a_peak_among_many_jumps():
    data = np.random.default_rng(0).exponential(3, 200).round(3)
    places = np.concatenate([data + side + nudge for side in (-1, 1) for nudge in (-1e-9, 1e-9)])
    terms = (abs(data - places[:, None]) < 1) / 2 + np.exp(-(data**2) / 200) / np.sqrt(200 * np.pi)
    best = places[(np.log(terms).sum(axis=1) - places**2 / 200).argmax()]
    assert bs.posterior(WINDOW, bs.Normal(t, 0, sd=10), data=data).mode().evalf() == pytest.approx(best)


@pytest.mark.parametrize(
    ("kernel", "best"),
    [
        (exp(-t) * floor(t), 1),
        (exp(-t / 1000) * floor(t), 1000),
        (exp(-t) * ceiling(t), 0),
        (exp(-t / 3) * ceiling(t) ** 2, 5),
    ],
)
def test_the_mode_of_a_sawtooth(kernel, best):
    assert float(bs.density(kernel, (t, 0, oo)).mode().evalf(30)) == best


@pytest.mark.parametrize("end", [5, 500])
@pytest.mark.parametrize(("seen", "best"), [(HALF, 1), (Rational(23, 10), 3), (Rational(21, 5), 4.2)])
def test_a_staircase_as_a_prior(end, seen, best):
    prior = bs.density(1 + floor(t), (t, 0, end))
    assert bs.map_estimator(bs.Normal(x, t, sd=1), prior, data=seen).evalf() == pytest.approx(best)


def test_a_staircase_in_a_likelihood():
    assert float(bs.mle(bs.Normal(x, t, sd=1 / (1 + floor(t))), (t, 0, 5), data=HALF).evalf()) == 1


@pytest.mark.parametrize(("kernel", "best"), [(exp(-t - u), [1, 0]), (exp(-t - u - t * u / 10) * floor(u), [1, 1])])
def test_steps_in_two_variables(kernel, best):
    assert list(map(float, bs.density(kernel * floor(t), (t, 0, oo), (u, 0, oo)).mode().evalf())) == best


def test_a_pole_is_no_jump():
    with pytest.raises(NotAttainedError):
        evaluate(ArgMin(sp.log(abs(t - Rational(1, 3))) + floor(t), [(t, 0, 2)], 0))


@pytest.mark.parametrize("end", [5, 500])
def test_a_top_step_is_no_single_mode(end):
    with pytest.raises(bs.UndefinedError, match="no single mode"):
        bs.density(1 + floor(t), (t, 0, end)).mode().evalf()


def test_a_search_that_finds_a_tie_speaks_of_the_mode():
    law = bs.posterior(bs.Laplace(x, t, 1), bs.density(1, (t, -oo, oo)), data=list(range(40)))
    with pytest.raises(bs.UndefinedError, match="no single mode"):
        law.mode().evalf()


def test_the_highest_set_of_steps():
    law = bs.density(Piecewise((9, t < 1), (1, t < 2), (9, True)), (t, 0, 3))
    found = bs.credible_set(law, Rational(18, 19)).evalf()
    assert [float(end) for each in found.args for end in each.args[:2]] == [0, 1, 2, 3]
    found = bs.credible_set(bs.density(1 + floor(t), (t, 0, 3)), Rational(5, 6)).evalf()
    assert (float(found.inf), found.sup) == (1, 3)
    with pytest.raises(bs.UndefinedError, match="not unique"):
        bs.credible_set(law, HALF).evalf()


@pytest.mark.parametrize(
    ("kernel", "end", "pole"),
    [
        (exp(-((t**2 - 10000) ** 2)) / t**2, 37, 0),
        (1 / sp.sqrt(t), 370, 0),
        (exp(-(t**2)) / sp.sqrt(abs(t - 100)), oo, 100),
    ],
)
def test_a_pole_among_many_steps_is_the_mode(kernel, end, pole):
    assert bs.density((1 + floor(t)) * kernel, (t, 0, end)).mode().expr == pole


def test_thousands_of_steps_of_nearly_one_height_are_all_compared():
    assert float(bs.density(sp.frac(t) * exp(-((t / 10**4 - 1) ** 2)), (t, 0, oo)).mode().evalf()) == 10**4
    kernel = (t + 10**6 + HALF) ** 2 * exp(-(10**6) / (t - 1000)) / (7 * HALF + sp.ceiling(7 * t / 2) ** 2)
    ends = [Rational(2 * k, 7) for k in range(3513900, 3514100)]
    best = max(ends, key=lambda end: kernel.subs(t, end).evalf(40))
    assert float(bs.density(kernel, (t, 10**6, oo)).mode().evalf()) == pytest.approx(float(best), rel=1e-14)


def test_steps_too_many_to_compare_are_refused():
    with pytest.raises(bs.NumericalError, match="too many steps"):
        bs.density(floor(t) ** 3 * exp(-t / 10**8), (t, 0, oo)).mode().evalf()
