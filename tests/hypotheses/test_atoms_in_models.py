"""A Bayes factor compares like with like: a probability with a probability, and a density with a density."""

import pytest
import sympy as sp

import bayes_sym as bs

x, t = sp.symbols("x t")
n = sp.Symbol("n", positive=True, integer=True)
LIFE = bs.Exponential(x, rate=t)


@pytest.mark.parametrize(
    "model_at",
    [lambda c: bs.mixture((0.5, LIFE), (0.5, bs.atoms(x, {c: 1}))), lambda c: bs.iid(LIFE, n).censor(time=c)],
)
def test_atoms_at_different_places_are_refused(model_at):
    prior = bs.Gamma(t, 1, rate=1)
    with pytest.raises(bs.ModelError, match="where the other has a density"):
        bs.bayes_factor((model_at(1), prior), (model_at(2), prior), data=[1, 0.5])
    assert float(bs.bayes_factor((model_at(1), prior), (model_at(1), prior), data=[1, 0.5]).B01) == 1
