import pickle

import pytest
import sympy as sp

import bayes_sym as bs

x, t, p, c = sp.symbols("x t p c")
a, b, v = sp.symbols("a b v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
SAMPLE = bs.iid(bs.Normal(x, t, variance=v), n)
S = SAMPLE.sum((x - SAMPLE.mean(x)) ** 2)


def result_of(formula):
    return bs.expectation(formula, bs.atoms(x, {0: 1}))


def test_a_bias_and_a_risk():
    bias = bs.expectation(sp.sqrt(S / (n - 1)) - sp.sqrt(v), SAMPLE).asymptotic(n, 2)
    assert bias.terms == {1 / n: -sp.sqrt(v) / 4, n**-2: -7 * sp.sqrt(v) / 32}
    minimax = bs.risk(bs.Binomial(x, n, p), (x + sp.sqrt(n) / 2) / (n + sp.sqrt(n)), bs.losses.quadratic(p))
    expansion = pickle.loads(pickle.dumps(minimax.asymptotic(n, 2)))
    assert repr(expansion) == "1/(4 n) - 1/(2 n^(3/2)) + 3/(4 n^2)"
    assert "R(p) ≈ 1/(4 n)" in expansion.explain()
    assert expansion.evalf(subs={n: 4}) == 3 / 64


@pytest.mark.parametrize(
    ("formula", "order", "expected"),
    [
        ((1 - c / n) ** n, 1, sp.exp(-c) * (1 - c**2 / (2 * n))),
        (sp.gamma(n + a) / sp.gamma(n), 1, n**a * (1 + a * (a - 1) / (2 * n))),
        (sp.harmonic(n), 3, sp.log(n) + sp.EulerGamma + 1 / (2 * n) - 1 / (12 * n**2)),
        (sp.polygamma(1, n), 3, 1 / n + 1 / (2 * n**2) + 1 / (6 * n**3)),
        (n**3 * (sp.sqrt(n**2 + 1) - n - 1 / (2 * n)), 0, -sp.Rational(1, 8)),
        (1 / n + (a + 1) ** -n, 5, 1 / n),
        (sp.erfc(sp.sqrt(n)) * sp.exp(n), 1, 1 / sp.sqrt(sp.pi * n)),
        (sp.Min(1 / n, a / n**2), 2, a / n**2),
    ],
)
def test_known_expansions(formula, order, expected):
    assert sp.simplify(result_of(formula).asymptotic(n, order).expr - expected) == 0


def test_cases_and_conditions():
    clipped = bs.risk(bs.Normal(x, t, variance=1 / n), sp.Max(x, 0), bs.losses.quadratic(t)).asymptotic(n, 1)
    assert [clipped.expr.subs(t, value) for value in (-2, 0, 2)] == [4, 1 / (2 * n), 1 / n]
    assert result_of(1 / (c * n + 1)).asymptotic(n, 2).conditions == sp.Ne(c, 0)
    assert bs.risk(bs.Gamma(x, n, rate=t), n / x, bs.losses.quadratic(t)).asymptotic(n, 1).conditions is sp.true


def test_the_remainder_is_of_a_higher_order(dice):
    def factor():
        k, half = dice.randint(1, 4), sp.Rational(dice.randint(1, 5), 2)
        return dice.choice(
            [
                sp.gamma(n / k + half) / sp.gamma(n / k) / n**half,
                (1 + half / (n + k)) ** (n - k),
                sp.polygamma(0, half * n + k) - sp.log(n),
                n * sp.polygamma(1, n + half),
                sp.sqrt(n + k) / (sp.sqrt(n) + half),
                sp.erf(half + k / n) + sp.atan(k * n),
            ]
        )

    for _ in range(3):
        formula = factor() * factor() - factor()
        expansion = result_of(formula).asymptotic(n, 2)
        gap = result_of(formula).evalf(50, {n: 10**14}) - expansion.evalf(50, {n: 10**14})
        assert abs(gap) < 10**-30, formula


def test_what_has_no_expansion():
    with pytest.raises(bs.ModelError, match="changes with n"):
        bs.bayes_estimator(bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, a, rate=b)).asymptotic(n, 1)
    for formula in ((-1) ** n / n, sp.sin(n) / n, sp.floor(n / 2) / n):
        with pytest.raises(bs.ModelError, match="no expansion"):
            result_of(formula).asymptotic(n, 1)
    with pytest.raises(bs.UndefinedError, match="infinite"):
        bs.risk(bs.Gamma(x, n, rate=t), n / x, bs.losses.linex(t, a)).asymptotic(n, 1)
    with pytest.raises(bs.ModelError, match="cannot be large"):
        bs.Binomial(x, n, p).mean().asymptotic(p, 1)
    with pytest.raises(bs.ModelError, match="at most 12"):
        result_of(1 / n).asymptotic(n, 100)
