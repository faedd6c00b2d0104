"""What a law says of itself at an atom, outside a sample's support, and where it is improper."""

import sympy as sp

import bayes_sym as bs

x, t = sp.symbols("x t")
n = sp.Symbol("n", positive=True, integer=True)
HALF = sp.S.Half


def test_an_atom_whose_weight_equals_the_density_is_still_shown():
    prior = bs.mixture((HALF, bs.atoms(t, {HALF: 1})), (HALF, bs.Uniform(t, 0, 1)))
    assert "15/23 if t = 1/2" in str(bs.posterior(bs.Binomial(x, 4, t), prior, data=2))
    assert "if t = 1/2" in str(bs.posterior(bs.Binomial(x, n, t), prior))


def test_a_statistic_outside_the_support_has_no_density():
    sample = bs.iid(bs.Uniform(x, 0, t), n)
    assert [float(sample.evalf(subs={n: 2, t: 2, sample.max(): top})) for top in (1, 3)] == [0.25, 0]


def test_a_posterior_is_proper_under_its_condition():
    assert bs.posterior(bs.Poisson(x, t), bs.density(1 / t, (t, 0, sp.oo))).proper == (x > 0)
