"""What is printed reads back with the same value, and no input gets past the readers as anything but a ModelError."""

import contextlib
import random

import pytest
import sympy as sp

from bayes_sym.errors import ModelError
from bayes_sym.notation import latex, latex_lines, read_formula, read_latex, read_statement, text

SEED, ROUNDS = 1, 500
SYMBOLS = [*sp.symbols("x d theta0 xbar rate"), *sp.symbols("a n sigma", positive=True)]
# Symbols of unknown sign get negative values too, so that a wrongly joined radical shows.
POINT = dict(zip(SYMBOLS, map(sp.Float, (-0.71, 0.43, -1.37, 0.59, 1.19, 0.83, 1.61, 0.37)), strict=True))
NUMBERS = [*map(sp.Rational, ("1", "2", "-1", "-3", "1/2", "-2/3", "12")), sp.pi, sp.sqrt(2)]
EXPONENTS = [*map(sp.Rational, ("2", "-1", "-2", "1/2", "-1/2", "3/2")), SYMBOLS[5], -SYMBOLS[5] - 1]
COMMON = [
    *[lambda u, v: u + v, lambda u, v: u - v, lambda u, v: u * v, lambda u, v: u / v] * 3,
    lambda u, v: sp.Mul(u, v, evaluate=False),
    lambda u, v: sp.Add(u, v, evaluate=False),
    lambda u, v: sp.Mul(-1, u, sp.Pow(v, -1, evaluate=False), evaluate=False),
    lambda u, v: sp.sqrt(u) * sp.sqrt(v),
    lambda u, v: sp.exp(u) * sp.log(v),
    lambda u, v: sp.Abs(u, evaluate=False) * v,
    lambda u, v: v * (1 - sp.erf(u / sp.sqrt(2))),
    lambda u, v: v + sp.erfc(u / sp.sqrt(2)) / 2,
    lambda u, v: sp.gamma(u + SYMBOLS[5]) * v,
]
LATEX_ONLY = [
    lambda u, v: sp.beta(SYMBOLS[5], SYMBOLS[6]) * u / sp.factorial(SYMBOLS[6]) + v,
    lambda u, v: u * sp.binomial(SYMBOLS[6], SYMBOLS[5]) * sp.polygamma(1, SYMBOLS[5]) * v,
    lambda u, v: u * sp.besselk(SYMBOLS[5], SYMBOLS[6]) ** 2 / v,
    lambda u, v: SYMBOLS[5] * sp.Piecewise((u, SYMBOLS[0] > 0), (v, True)),
]


def random_expression(rng, operations, depth):
    if depth == 0:
        return rng.choice(SYMBOLS if rng.random() < 0.7 else NUMBERS)
    u, v = (random_expression(rng, operations, rng.randrange(depth)) for _ in range(2))
    return u ** rng.choice(EXPONENTS) if rng.random() < 0.2 else rng.choice(operations)(u, v)


def value_of(expr):
    return complex(expr.doit().xreplace(POINT).evalf())


@pytest.mark.parametrize(
    ("operations", "there_and_back"),
    [
        (COMMON + LATEX_ONLY, lambda e: read_latex(latex(e), SYMBOLS).sides[0].expr),
        (COMMON + LATEX_ONLY, lambda e: read_latex(latex_lines("Q", e, width=20), SYMBOLS).sides[0].expr),
        (COMMON, lambda e: read_formula(text(e), SYMBOLS, strict=True)),
    ],
    ids=["latex", "broken lines", "text"],
)
def test_round_trip(operations, there_and_back):
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        expr = random_expression(rng, operations, 4)
        if not expr.doit().has(sp.zoo, sp.nan, sp.I):
            assert value_of(there_and_back(expr)) == pytest.approx(value_of(expr), rel=1e-8), expr


def test_structures_read_back_exactly():
    x, d, *_, a, n, _ = SYMBOLS
    i, y = sp.Symbol("i", integer=True), sp.IndexedBase("y")
    for expr in [
        sp.Sum((y[i] - x * y[i - 1]) ** 2, (i, 1, n)) / (a + sp.Product(y[i], (i, 1, n))),
        sp.Integral(d * x * sp.exp(-x * a), (x, 0, d), (d, 0, sp.oo)),
        sp.hyper([a, 1], [n], x) + sp.hyper([], [n], x) * sp.polylog(a, x) * sp.rf(a, n),
        sp.betainc_regularized(a, n, 0, x) * sp.lowergamma(a, x) / sp.uppergamma(a, x) + sp.zeta(a, n),
        sp.ImmutableMatrix([[sp.floor(x / 2), sp.Min(a, x)], [sp.polygamma(3, a), sp.LambertW(x, -1)]]),
    ]:
        assert read_latex(latex(expr), [*SYMBOLS, y]).sides[0].expr == expr


LATEX_SEEDS = [
    r"R(x,\delta) &= \frac{nx(1-x)}{\left(a+\sqrt[3] n\right)^2} \\ &\approx 0.2 \cdot 10^{-3}, \quad x = 0, 1, \dots",
    r"\sum_{i=1}^n \binom{n}{i} |x - \bar x|! + \int_0^\infty \exp\{-x\} \psi'(x) \log_2 \Gamma(a) \cdot a \,dx",
    r"\begin{cases} {}_1F_1(a;n;x) & \text{if } x \in (0,1] \\ \max(a, 9^9) & \text{otherwise} \end{cases}",
    r"\begin{pmatrix} 1 & a \\ \mathbb{1}\{x>0\} & {a \over n} \end{pmatrix}^{-1} \Phi^{-1}(\theta_0)",
]
PLAIN_SEEDS = [
    "0 < |x - 2.5e3|^-2! / gamma(a) <= √n and beta(a, 9^2) != x²",
    "[x, y] | p ~ F(max(a, 1), [p, 1 - p], sd=oo)",
]


@pytest.mark.parametrize(
    ("read", "seeds"),
    [(read_latex, LATEX_SEEDS), (read_formula, PLAIN_SEEDS[:1]), (read_statement, PLAIN_SEEDS[1:])],
    ids=["latex", "formula", "statement"],
)
def test_fuzz(read, seeds):
    rng = random.Random(SEED)
    material = " ".join(seeds) + " \x00é٣²̄\n$%#"
    for source in seeds:
        read(source, SYMBOLS)
    for _ in range(ROUNDS):
        source = rng.choice(seeds)
        for _ in range(rng.randint(1, 3)):
            at, start = rng.randrange(len(source) + 1), rng.randrange(len(material))
            source = (
                source[:at]
                + material[start : start + rng.choice((0, 1, 1, 3, 9))]
                + source[at + rng.choice((0, 1, 5)) :]
            )
        with contextlib.suppress(ModelError):
            read(source, SYMBOLS)
