import pytest
import sympy as sp

from bayes_sym.errors import ModelError
from bayes_sym.notation import Statement, read_formula, read_statement

p, d, t, x, a, m, N, E, S, I, beta, gamma, lam = sp.symbols("p d t x a m N E S I beta gamma lambda")
n = sp.Symbol("n", positive=True, integer=True)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("(p - d)^2", (p - d) ** 2),
        ("2 p**3", 2 * p**3),
        ("-p^2^a + 2^-a", -(p ** (2**a)) + 2**-a),
        ("n p(1-p)^2", n * p * (1 - p) ** 2),
        ("abs(t - d) + |t| + √n/2 + p²", abs(t - d) + abs(t) + sp.sqrt(n) / 2 + p**2),
        ("0.1 + 1e-3 + n!", sp.Rational(101, 1000) + sp.factorial(n)),
        ("N + E + S + I + lambda + λ", N + E + S + I + 2 * lam),
        ("gamma(gamma) beta(beta, 2)", sp.gamma(gamma) * sp.beta(beta, 2)),
        ("e^x exp(t) log(pi)", sp.exp(x) * sp.exp(t) * sp.log(sp.pi)),
        ("a > 1", a > 1),
        ("0 < p <= 1 and a != 2", sp.And(p > 0, p <= 1, sp.Ne(a, 2))),
    ],
)
def test_formulas(source, expected):
    assert read_formula(source, [n]) == expected


def test_a_greek_letter_binds_to_the_symbol_of_its_name():
    theta = sp.Symbol("theta", positive=True)
    assert read_formula("θ", {"theta": theta}) is theta


def test_strict_reading_refuses_new_names():
    with pytest.raises(ModelError, match="q is not defined: the names here are p"):
        read_formula("p q", [p], strict=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__import__('os')", "not expected"),
        ("p.real", "not expected"),
        ("sqr(p + 1)", "not a known function"),
        ("f(p)", "not a known function"),
        ("log p", "parentheses"),
        ("beta(1 - p)", "takes more arguments"),
        ("1/2 p", "ambiguous"),
        ("1 000", "operator is missing"),
        ("(a > 1) + 2", "a quantity is needed"),
        ("1/0", "undefined"),
        ("9^9^9", "at most"),
        ("(2 p)^99999", "digits"),
        ("exp(10^9 log(2))", "at most"),
        ("exp(exp(exp(exp(9))))", "digits|at most"),
        ("9^9^gamma(29/3)", "digits"),
        ("gamma(10^7)", "at most"),
        ("1e999999999", "digits"),
        ("-" * 5000 + "p", "nested"),
        ("p^" * 999 + "p", "nested"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ModelError, match=message):
        read_formula(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x ~ Binomial(n, p)", Statement(x, "Binomial", (n, p), {})),
        ("x | m ~ Normal(m, sd=1)", Statement(x, "Normal", (m,), {"sd": 1}, (m,))),
        ("lambda ~ Gamma(max(a, 1), rate=beta)", Statement(lam, "Gamma", (sp.Max(a, 1),), {"rate": beta})),
        ("[x, t] ~ Multinomial(n, [p, 1 - p])", Statement([x, t], "Multinomial", (n, [p, 1 - p]), {})),
        ("t ~ Flat()", Statement(t, "Flat", (), {})),
    ],
)
def test_statements(source, expected):
    assert read_statement(source, [n]) == expected


@pytest.mark.parametrize(
    "source", ["", "x", "x ~ Normal", "2 x ~ F(1)", "x ~ F(1) + 2", "x ~ F(a=1, 2)", "x ~ F(a=1, a=2)", "x ~ F(1,,2)"]
)
def test_malformed_statements(source):
    with pytest.raises(ModelError, match="at column"):
        read_statement(source)
