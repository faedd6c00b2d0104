"""Whatever holds the data, the answer is the same; whatever is wrong with them, the error says where."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import bayes_sym as bs

x, y, t = sp.symbols("x y t")
POISSON, NORMAL, RATE = bs.Poisson(x, t), bs.Normal(x, t, sd=1), bs.Gamma(t, 1, rate=1)
FLAT = bs.density(1, (t, -sp.oo, sp.oo))
SIZES = [5, 40, 1200]

HOLDERS = {
    "list": list,
    "tuple": tuple,
    "int8": lambda values: np.array(values, np.int8),
    "uint64": lambda values: np.array(values, np.uint64),
    "float32": lambda values: np.array(values, np.float32),
    "objects": lambda values: np.array(values, object),
    "masked": np.ma.array,
    "column": lambda values: np.array(values)[:, None],
    "series": lambda values: pd.Series(values, index=range(7, 7 + len(values))),
    "nullable": lambda values: pd.Series(values, dtype="Int64"),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "frame": lambda values: pd.DataFrame({"count": values}),
    "dict": lambda values: {x: values},
    "matrix": sp.Matrix,
    "fractions": lambda values: list(map(Fraction, values)),
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_gives_the_same_answer(holder, size):
    values = [k * 7 % 120 for k in range(size)]
    found = bs.posterior(POISSON, RATE, data=HOLDERS[holder](values))
    assert found.parameters == {"shape": 1 + sum(values), "rate": 1 + size}


@pytest.mark.parametrize("size", SIZES)
def test_several_variables_by_name_or_by_position(size):
    model = POISSON * bs.Exponential(y, rate=t)
    counts, waits = np.arange(size) % 9, np.arange(1, size + 1) / 4
    frame = pd.DataFrame({"y": waits, "x": counts})
    rows = list(zip(counts.tolist(), waits.tolist(), strict=True))
    expected = {"shape": 1 + counts.sum() + size, "rate": 1 + size + sp.Rational(size * (size + 1), 8)}
    for data in (frame, {x: counts, "y": waits}, rows, np.array(rows), frame.to_records(index=False)):
        assert bs.posterior(model, RATE, data=data).parameters == expected


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (float("nan"), bs.ModelError, "missing"),
        (None, bs.ModelError, "missing"),
        (pd.NA, bs.ModelError, "missing"),
        (float("inf"), bs.ModelError, "finite"),
        (1j, bs.ModelError, "real"),
        ("3", bs.ModelError, "str"),
        ([1, 2], bs.ModelError, "2 values"),
        (-1, bs.UndefinedError, "needs"),
        (2.5, bs.UndefinedError, "integer"),
    ],
)
def test_a_bad_value_is_named_by_its_position(bad, error, words, size):
    values = list(range(size))
    values[size - 3] = values[size - 1] = bad
    for data in (values, pd.Series(values, dtype=object)):
        with pytest.raises(error, match=words) as caught:
            bs.posterior(POISSON, RATE, data=data)
        assert f"position {size - 3}" in str(caught.value)


@pytest.mark.parametrize("size", SIZES)
def test_other_faults_are_named_by_their_position(size):
    values, at = np.linspace(0.1, 0.9, size) ** 0.5, np.arange(size) == 3
    pair = POISSON * bs.Exponential(y, rate=t)
    gap = bs.density(sp.Piecewise((t * sp.exp(-t * x), x < 5), (0, True)), (x, 0, sp.oo))
    for model, data in [
        (NORMAL, np.ma.array(values, mask=at)),
        (NORMAL, pd.Series(np.where(at, np.nan, values), dtype="Float64")),
        (bs.Gamma(x, 2, rate=t), np.where(at, 0, values)),
        (bs.Gamma(x, t, rate=1), np.where(at, 0, values)),
        (gap, np.where(at, 6, values)),
        (pair, [[1] if k == 3 else [1, 2] for k in range(size)]),
        (pair, {x: [1] * size, y: [1, 2, 3]}),
    ]:
        with pytest.raises(bs.BayesSymError, match=r"position 3\b"):
            bs.posterior(model, RATE, data=data)


def test_the_edge_of_the_support_is_allowed_where_the_density_is_positive():
    found = bs.posterior(bs.Exponential(x, rate=t), RATE, data=np.arange(2000.0))
    assert found.parameters == {"shape": 2001, "rate": 1 + 1999 * 1000}


@pytest.mark.parametrize(
    "meant",
    [
        [Fraction(k, 100) for k in range(-50, 2000)],
        [Fraction(k, 21) for k in range(2000)],
        [Fraction(123456 + k) * Fraction(10) ** (k % 40 - 30) for k in range(2000)],
    ],
)
def test_floats_that_are_all_short_are_exact(meant):
    mean = bs.posterior(NORMAL, FLAT, data=list(map(float, meant))).parameters["mean"]
    assert mean == sp.Rational(sum(meant) / len(meant))


def test_later_changes_to_the_array_do_not_reach_the_posterior():
    values = np.random.default_rng(0).uniform(1, 2, 500)
    expected = 501 / (1 + np.log(values).sum())
    law = bs.posterior(bs.Pareto(x, shape=t, scale=1), RATE, data=values)
    values[:] = 7
    assert float(pickle.loads(pickle.dumps(law)).mean().evalf(40)) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("size", [3, 2000])
def test_shares_add_up_to_one_as_nearly_as_floats_can(size):
    shares, model = np.random.default_rng(0).dirichlet([3, 1], size), bs.Dirichlet([x, y], [t, 1])
    expected = (1 + size) / (1 - np.log(shares[:, 0]).sum())
    assert float(bs.posterior(model, RATE, data=shares).mean()) == pytest.approx(expected, rel=1e-12)
    shares[2, 1] += 1e-9
    with pytest.raises(bs.UndefinedError, match="position 2"):
        bs.posterior(model, RATE, data=shares)
