import pickle

import pytest
import sympy as sp

from bayes_sym.errors import ModelError
from bayes_sym.notation import NotationError, read_latex

x, p, d, t, s, N, t0, xbar = sp.symbols("x p d theta sigma N theta0 xbar")
a, b, n = sp.symbols("a b n", positive=True)
i = sp.Symbol("i", integer=True)
X = sp.IndexedBase("x")
SYMBOLS = [x, p, d, t, s, N, t0, xbar, a, b, n, X]
TOTAL = sp.Sum(X[i], (i, 1, n))


def value(source, **options):
    (side,) = read_latex(source, SYMBOLS, **options).sides
    return side.expr


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("np(1-p)", n * p * (1 - p)),
        ("N-n", N - n),
        (r"\dfrac{x+\sqrt n/2}{n+\sqrt{n}}.", (x + sp.sqrt(n) / 2) / (n + sp.sqrt(n))),
        (r"\frac1{4\bigl(1+\sqrt n\,\bigr)^2},", 1 / (4 * (1 + sp.sqrt(n)) ** 2)),
        (r"\frac12 x + \frac ab - \sqrt[3]{x}", x / 2 + a / b - sp.cbrt(x)),
        (r"$\left[ {a+b} \right]\!\left\{1-p\right\}$ % note", (a + b) * (1 - p)),
        (r"\bar x + \overline{x} + x̄ + \theta_0 θ", 3 * xbar + t0 * t),
        (r"\binom nx p^x + {n \choose x} + {a \over b}", sp.binomial(n, x) * p**x + sp.binomial(n, x) + a / b),
        (r"\frac{\Gamma(a)^2}{B(a,b)\,x!}", sp.gamma(a) ** 2 / sp.beta(a, b) / sp.factorial(x)),
        (r"\exp\left\{-\frac{x^2}{2\sigma^2}\right\} e^{-\theta}", sp.exp(-(x**2) / 2 / s**2) * sp.exp(-t)),
        (r"x\log p + \ln(1-p) + \log_2 n \log a", x * sp.log(p) + sp.log(1 - p) + sp.log(n, 2) * sp.log(a)),
        (r"\psi'(a) - \psi(b) + \log\Gamma(a)", sp.polygamma(1, a) - sp.polygamma(0, b) + sp.log(sp.gamma(a))),
        (r"\Phi(x)", (1 + sp.erf(x / sp.sqrt(2))) / 2),
        (r"2|x - |d|| + \max\{a, x\}", 2 * abs(x - abs(d)) + sp.Max(a, x)),
        (r"\frac{a + \sum_{i=1}^n x_i + b}{n}", (a + TOTAL + b) / n),
        (r"\int_0^1 (p-d)^2 d\, p \,dp", sp.Integral((p - d) ** 2 * d * p, (p, 0, 1))),
        (r"\int_0^\infty e^{-\theta} d\theta", sp.Integral(sp.exp(-t), (t, 0, sp.oo))),
        (r"\mathbb{1}_{\{x > 0\}} \cdot -a", -a * sp.Piecewise((1, x > 0), (0, True))),
        (r"\begin{pmatrix} 1/a & 0 \\ 0 & 2 \end{pmatrix}", sp.ImmutableMatrix([[1 / a, 0], [0, 2]])),
        (
            r"\begin{cases} 0, & \text{if $x \le 0$},\\ x & 0<x<1 \\[2pt] 1 & \text{otherwise.} \\ \end{cases}",
            sp.Piecewise((0, x <= 0), (x, (x > 0) & (x < 1)), (1, True)),
        ),
        (
            r"\left\{\begin{array}{ll} a & x \in [0, 1) \\ b & \mbox{else} \end{array}\right.",
            sp.Piecewise((a, (x >= 0) & (x < 1)), (b, True)),
        ),
    ],
)
def test_formulas_as_authors_type_them(source, expected):
    assert value(source) == expected


def test_where_defines_names_and_phrases():
    where = {r"\bar{x}": TOTAL / n, "q": 1 - p, "s^2": b, r"E[\theta \mid x]": a, "x_{(n)}": N}
    assert value(r"\bar x q + s^2 + E\left[\theta|x\right] x_{(n)}", where=where) == TOTAL / n * (1 - p) + b + a * N


def test_a_phrase_is_not_matched_inside_a_power():
    with pytest.raises(ModelError, match="as a whole"):
        value("1-p^2", where={"1-p": a})


def test_a_string_in_where_is_not_evaluated():
    with pytest.raises(ModelError, match="must stand for a SymPy expression"):
        value("q", where={"q": "1 - p"})


@pytest.mark.parametrize("source", [r"\sum x_i", r"\sum_i x_i"])
def test_a_sum_without_limits_needs_a_default(source):
    assert value(source, default_range=(1, n)) == TOTAL
    with pytest.raises(ModelError, match="give the limits"):
        value(source)


def test_a_chain_over_rows():
    formula = read_latex(r"\pi(p \mid x) &\propto p^x \nonumber\\ &= a \\ &\quad + b \\ &\approx 0.50.", SYMBOLS)
    assert (formula.subject, formula.subject_relation) == (r"\pi(p \mid x)", "∝")
    assert [side.expr for side in formula.sides] == [p**x, a + b, sp.S.Half]
    assert formula.relations == ("=", "≈")


@pytest.mark.parametrize("left", [r"\hat p", r"\delta^\pi(x)", r"R(p,\delta)", r"\mathbb{E}[p|x]", "B_{01}", "p(x)"])
def test_a_left_side_that_only_names_the_quantity(left):
    formula = read_latex(left + " = a", SYMBOLS)
    assert (formula.subject, [side.expr for side in formula.sides]) == (left, [a])


@pytest.mark.parametrize("left", ["p", "n(1-p)", r"\Gamma(a)", "x^2"])
def test_a_left_side_with_a_value_is_compared(left):
    assert read_latex(left + " = a", SYMBOLS).relations == ("=",)


@pytest.mark.parametrize(
    ("after", "condition"),
    [
        (r", \quad a > 1.", a > 1),
        (r"\qquad n = 1", sp.Eq(n, 1)),
        (r"\quad\text{for } 0 < p < 1", (p > 0) & (p < 1)),
        (r",\ x = 0, 1, \ldots, n", (x >= 0) & (x <= n)),
    ],
)
def test_a_condition_after_the_formula(after, condition):
    formula = read_latex("b" + after, SYMBOLS)
    assert (formula.sides[0].expr, formula.condition) == (b, condition)


@pytest.mark.parametrize(
    ("source", "exact", "digits", "last_place"),
    [
        ("0.4500", "9/20", 4, "1/10000"),
        (r"-3.20\times10^{-5}", "-4/125000", 3, "1/10000000"),
        (r"0.333\ldots", "333/1000", 3, "1/1000"),
        ("1/2 + 0.25", "3/4", 2, None),
        ("12", "12", None, None),
    ],
)
def test_decimals_keep_their_printed_digits(source, exact, digits, last_place):
    (side,) = read_latex(source, []).sides
    assert (side.expr, side.digits) == (sp.Rational(exact), digits)
    assert side.last_place == (last_place and sp.Rational(last_place))


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("np‸q", "q is not defined"),
        ("‸q(1-p) = a", "q is not defined"),
        (r"\Gamma(‸z) = a", "z is not defined"),
        (r"\sum_{i=1}^n x_i + x_‸i", "i is not defined"),
        ("‸x_{(n)}", "not defined"),
        (r"x^2/2‸\sigma^2", "ambiguous"),
        (r"\log 2‸\pi", "where the argument"),
        (r"\log(1-p)^‸n", "ambiguous"),
        ("x^1‸0", "may belong"),
        (r"1\,‸000", "may belong"),
        (r"2‸\frac12", "mixed number"),
        (r"a ‸\pi(p)", "not a known function"),
        ("‸{a+b}x", "do not show"),
        ("x^a‸^b", "unclear"),
        (r"\sin^‸{-1} x", "inverse"),
        (r"a &= b \\ ‸x &= n", "another equation"),
        (r"a ‸\pm b", "cannot be read"),
        ("a ‸< b", "a claim uses"),
        ("‸(a + b", "never closed"),
        ("(a + b‸]", "closed by"),
        ("a +‸", "ends too early"),
        (r"‸\frac{a}{0}", "undefined"),
        ("‸9^{9^{9}}", "at most"),
        ("‸1000000!", "at most"),
        ("‸", "empty"),
    ],
)
def test_faults_point_at_their_place(marked, message):
    with pytest.raises(NotationError, match=message) as caught:
        read_latex(marked.replace("‸", ""), SYMBOLS)
    assert pickle.loads(pickle.dumps(caught.value)).position == marked.index("‸")


def test_two_symbols_written_alike_are_ambiguous():
    with pytest.raises(ModelError, match="x1 and x_1"):
        read_latex("x_1", sp.symbols("x1 x_1"))


def test_a_symbol_named_like_a_constant_or_a_function():
    e, B, psi = sp.symbols("e B psi")
    assert read_latex("e^2 B(1-B) B(e,1)", [e, B]).sides[0].expr == e**2 * B * (1 - B) * sp.beta(e, 1)
    with pytest.raises(ModelError, match="both a symbol and a function"):
        read_latex(r"\psi(1-\psi)", [psi])


@pytest.mark.parametrize(
    "source", ["(" * 99 + "x" + ")" * 99, "{" * 999, r"\sqrt" * 999, r"\log" * 999 + " x", "x+" * 9999]
)
def test_limits_of_nesting_and_length(source):
    with pytest.raises(ModelError, match=r"nested|longer|never closed"):
        value(source)
