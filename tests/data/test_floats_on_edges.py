"""A float that stands for one of the model's constants equals it, in a column of any length."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import bayes_sym as bs

x, t, p = sp.symbols("x t p")
n = sp.Symbol("n", positive=True, integer=True)
LIVES = np.random.default_rng(1).gamma(2, 1, 2000)


@pytest.mark.parametrize("size", [20, 40, 2000])
@pytest.mark.parametrize(
    ("end", "kind"),
    [(0.7, float), (1.1, float), (1 / 3, float), (1.7 * 1.3, float), (np.log(2), float), (sp.pi, float), (0.7, "f4")],
)
def test_a_censored_time_is_no_failure(size, end, kind):
    times = np.minimum(LIVES[:size], float(end))
    test = bs.iid(bs.Exponential(x, rate=t), n).censor(time=end)
    mean = bs.posterior(test, bs.Gamma(t, 2, rate=1), data=times.astype(kind)).mean()
    assert float(mean) == pytest.approx((2 + (LIVES[:size] < float(end)).sum()) / (1 + times.sum()))


@pytest.mark.parametrize("size", [40, 2000])
def test_an_atom_is_counted_however_it_was_rounded(size):
    model = bs.mixture((p, bs.atoms(x, {0.3: 1})), (1 - p, bs.Exponential(x, rate=1)))
    data = [*LIVES[:size], *[0.3] * 4, *[0.1 + 0.2] * 6]
    assert bs.posterior(model, bs.Beta(p, 1, 1), data=data).mean().expr == sp.Rational(11, size + 12)


@pytest.mark.parametrize("holder", [np.array, list, pd.Series, pd.DataFrame])
def test_typed_single_floats_are_their_decimals(holder):
    data = holder(np.array([0.1, 12.3456, 0.3], np.float32))
    data = data.set_axis(["x"], axis=1) if holder is pd.DataFrame else data
    belief = bs.posterior(bs.Exponential(x, rate=t), bs.Gamma(t, 1, rate=1), data=data)
    assert belief.parameters["rate"] == sp.Rational("13.7456")
