import subprocess
import sys

import pytest
import sympy as sp

from bayes_sym import special
from bayes_sym.notation import abbreviate, latex, latex_lines, latex_rows, text
from bayes_sym.notation.lines import WIDTH, visible_width

x, p, d, t, i, mu = sp.symbols("x p d theta i mu")
a, b, n, v = sp.symbols("a b n v", positive=True)
X = sp.IndexedBase("x")
KERNEL = p ** (a + x - 1) * (1 - p) ** (b + n - x - 1)
j = sp.Symbol("j", integer=True)
MEAN = sp.Sum(X[i], (i, 1, n)) / n
A = sp.MatrixSymbol("A", n, n)


@pytest.mark.parametrize(
    ("expr", "shown"),
    [
        ((a + x) / (a + b + n), "(a + x)/(a + b + n)"),
        (1 / (4 * (1 + sp.sqrt(n)) ** 2), "1/(4 (1 + √n)^2)"),
        (sp.Integral(KERNEL, (p, 0, 1)), "∫_0^1 p^(a + x - 1) (1 - p)^(b + n - x - 1) dp"),
        (n * p * (1 - p) + (a * (1 - p) - b * p) ** 2, "n p (1 - p) + (a (1 - p) - b p)^2"),
        (sp.binomial(n, x) * p**x * (1 - p) ** (n - x), "C(n, x) p^x (1 - p)^(n - x)"),
        (sp.exp(-((x - mu) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v), "exp{-(x - μ)^2/(2 v)}/√(2π v)"),
        (a * b**a / (b + x) ** (a + 1), "a b^a/(b + x)^(a + 1)"),
        (t ** ((n - 1) / 2), "θ^((n - 1)/2)"),
        (x**2 - 2 * x + 1, "x^2 - 2 x + 1"),
        (sp.sqrt(x) * sp.sqrt(p), "√p √x"),
        (sp.polygamma(0, a) - sp.polygamma(1, a) / sp.beta(a, b), "ψ(a) - ψ'(a)/B(a, b)"),
        ((1 + sp.erf((x - mu) / sp.sqrt(2 * v))) / 2, "Φ((x - μ)/√v)"),
        (sp.erfc(x / sp.sqrt(2)) / 2, "Φ(-x)"),
        (sp.erf(x), "erf(x)"),
        (a + sp.exp(t * (-b - 1)) * (-x - 1), "a - (x + 1) exp{-θ (b + 1)}"),
        (sp.Symbol("xbar") + sp.Dummy("lambda"), "λ + x̄"),
        (sp.And(p > 0, p < 1, a > 1), "a > 1 and 0 < p < 1"),
        (sp.Or(sp.And(x >= 0, sp.Ne(x, 2)), sp.Eq(x, -1)), "x = -1 or (x ≥ 0 and x ≠ 2)"),
        (sp.Piecewise((0, x < 0), (x / n, x < n), (1, True)), "{0 if x < 0; x/n if x < n; 1 otherwise}"),
        (MEAN, "x̄"),
        (n * MEAN**2 + 1 / MEAN, "1/x̄ + n x̄^2"),
        (sp.Sum((X[i] - MEAN.xreplace({i: j})) ** 2, (i, 1, n)) / (n - 1), "Σ(x_i - x̄)^2/(n - 1)"),
        (n / (b + n * MEAN), "n/(b + Σx_i)"),
        (sp.Product(X[i], (i, 1, n)) ** a, "(∏x_i)^a"),
        (sp.Max(b, special.Greatest(X[i], (i, 1, n))), "max(b, max x_i)"),
        (sp.Sum(X[i, j], (j, 1, n)), "Σ_j x_(i, j)"),
        (n * MEAN + X[n], "x_n + Σ_(i=1)^n x_i"),
        (sp.Sum(X[i], (i, 2, n)) / n, "(1/n) Σ_(i=2)^n x_i"),
        (n * MEAN / n + sp.Symbol("xbar"), "x̄ + (Σx_i)/n"),
        (sp.Sum(X[i] / (X[i] - 1), (i, 1, n)), "Σ(x_i/(x_i - 1))"),
        (special.Least(X[i] / (X[i] + a), (i, 1, n)), "min(x_i/(a + x_i))"),
        (sp.MatAdd(A**-1, sp.MatMul(-a / 2, sp.OneMatrix(n, n))) ** -1, "(A⁻¹ - (a/2) 1_n 1_nᵀ)⁻¹"),
        (sp.Q.positive_definite(A), "A positive definite"),
        (sp.Matrix([[1 / v, 0], [0, 2]]), "[[1/v, 0], [0, 2]]"),
        (A.T * A - 2 * A, "AᵀA - 2 A"),
        (sp.Union(sp.Interval(0, 1), sp.Interval.open(2, sp.oo)), "[0, 1] ∪ (2, ∞)"),
        (sp.Range(0, n + 1), "{0, 1, …, n}"),
        (sp.Mul(2, 3, x, evaluate=False), "2 · 3 x"),
        (sp.Mul(-1, a + b, evaluate=False), "-(a + b)"),
        (sp.Add(x, sp.Mul(-1, a - b, evaluate=False), evaluate=False), "x - (a - b)"),
        (sp.Pow(2, 3, evaluate=False), "2^3"),
        (sp.Mul(-1, a - b, 1 / n, evaluate=False), "(b - a)/n"),
        (x / (-a - b) ** 3, "-x/(a + b)^3"),
        (sp.Piecewise((0, x > 1), (1, True)), "1{x ≤ 1}"),
        (sp.Float(0.25) * x, "0.25 x"),
        (special.pcfd(-a, x) * special.hyperu(a, b, x), "U(a, b, x) D_(-a)(x)"),
        (special.Root(t - sp.cos(t), (t, 0, 1)), "inf{0 ≤ θ ≤ 1 : θ - cos(θ) ≥ 0}"),
        (special.ArgMin(d**4, [(d, -sp.oo, sp.oo)], 0), "argmin_d d^4"),
    ],
)
def test_text(expr, shown):
    assert text(expr) == shown


@pytest.mark.parametrize(
    ("expr", "shown"),
    [
        ((x + sp.sqrt(n) / 2) / (n + sp.sqrt(n)), r"\frac{x + \sqrt{n}/2}{n + \sqrt{n}}"),
        (KERNEL / sp.beta(a, b), r"\frac{p^{a + x - 1} (1 - p)^{b + n - x - 1}}{\mathrm{B}(a, b)}"),
        (
            sp.exp(-(x**2) / v / 2) / sp.sqrt(2 * sp.pi * v),
            r"\frac{1}{\sqrt{2 \pi v}} \exp\left\{-\frac{x^{2}}{2 v}\right\}",
        ),
        (sp.exp(-b * t), r"e^{-b \theta}"),
        (sp.Symbol("e") * sp.exp(x), r"e \exp\{x\}"),
        (MEAN, r"\bar{x}"),
        (n * MEAN, r"\sum_{i=1}^{n} x_{i}"),
        (special.Least(X[i], (i, 1, n)), r"\min_{i} x_{i}"),
        (sp.And(p > 0, p <= 1), r"0 < p \le 1"),
    ],
)
def test_latex(expr, shown):
    assert latex(expr) == shown


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *((name, r"\bar{x}") for name in ("xbar", "x_bar", r"\bar x", r"\overline{x}", "x̄")),
        *((name, r"\theta_{0}") for name in ("theta0", "θ_0", r"\theta_{0}", "θ₀")),
        ("rate", r"\mathrm{rate}"),
        (r"\input{f}", r"\text{\textbackslash{}input\{f\}}"),
    ],
)
def test_symbol_names(name, shown):
    assert latex(sp.Symbol(name)) == shown


def test_names_replace_subexpressions_and_runs_of_terms_or_factors():
    names = {1 - p: "q", MEAN: "xbar", a + b: sp.Symbol("m")}
    assert text(n * p * (1 - p) + b * MEAN / (a + b + n), names) == "n p q + b x̄/(m + n)"


def test_a_string_is_a_name_and_is_never_evaluated():
    assert text("1/0") == '"1/0"'


def test_every_sympy_function_prints():
    for function in vars(sp.functions).values():
        if isinstance(function, sp.FunctionClass) and function.nargs.is_FiniteSet and function is not sp.exp:
            try:
                expr = function(*sp.symbols("a b c d e f")[: min(function.nargs)])
            except (TypeError, ValueError, AttributeError):  # it needs arguments of another kind
                continue
            assert "a" in text(expr)
            assert latex(expr).count("{") == latex(expr).count("}")


def test_a_short_formula_stays_on_one_line():
    assert latex_lines(r"\delta(x)", x / n) == r"\delta(x) = \frac{x}{n}"


def test_a_long_formula_is_broken_to_fit():
    rows = latex_rows(t, sp.exp(sp.expand((a + b - x) ** 5)) / sp.expand((a + b) ** 9))
    assert len(rows) > 3
    assert all(row.count("&") == 1 and visible_width(row) <= WIDTH + 4 for row in rows)


def test_abbreviate_names_a_repeated_part_with_a_new_symbol():
    part = (a * x + b * mu) / (a + b)
    expr = sp.exp(part) / (sp.Symbol("A") + part)
    shorter, definitions = abbreviate(expr)
    assert definitions == {sp.Symbol("C"): part}
    assert shorter.subs(definitions) == expr


def test_abbreviate_leaves_bound_variables_alone():
    expr = sp.Integral(p * sp.exp(KERNEL), (p, 0, 1)) / sp.Integral(sp.exp(KERNEL), (p, 0, 1))
    assert not any(part.has(p) for part in abbreviate(expr)[1].values())


def test_printing_does_not_import_the_parser():
    code = "import sys, bayes_sym.notation as n; n.latex(1); sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_bound_variable_does_not_look_like_another_symbol():
    bound = sp.Dummy("v")
    assert text(special.Root(bound * v - 1, (bound, 0, sp.oo))) == "inf{u ≥ 0 : u v - 1 ≥ 0}"
    assert text(v + sp.Integral(bound, (bound, 0, 1))) == "v + ∫_0^1 u du"
