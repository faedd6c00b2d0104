"""LaTeX about whole samples, and about matrix symbols."""

import pytest
import sympy as sp

from bayes_sym.notation import NotationError, latex, read_latex
from bayes_sym.special import Greatest, Least

n, k, r, i = sp.symbols("n k r i", integer=True)
b = sp.Symbol("b")
x = sp.IndexedBase("x")
EACH = (i, 1, n)
TOTAL, TOP = sp.Sum(x[i], EACH), Greatest(x[i], EACH)
X, V, y = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("V", k, k), sp.MatrixSymbol("y", n, 1)
VALUES = {X: sp.Matrix([[1, 2], [0, 1], [3, -1]]), V: sp.Matrix([[2, 1], [1, 3]]), y: sp.Matrix([1, -2, 4])}


def read(source, symbols):
    return read_latex(source, symbols).sides[0].expr


@pytest.mark.parametrize(
    ("source", "meant"),
    [
        (r"b + \sum x_i", b + TOTAL),
        (r"\prod_i x_i", sp.Product(x[i], EACH)),
        (r"n \bar x", TOTAL),
        (r"\max_i x_i", TOP),
        (r"\max_{1 \le i \le n} x_i", TOP),
        (r"\max(b, \max x_i)", sp.Max(b, TOP)),
        (r"\max\{b, x_1, x_2, \dots, x_n\}", sp.Max(b, TOP)),
        (r"x_{(n)} - x_{(1)}", TOP - Least(x[i], EACH)),
        (r"\max(x_1, x_2)", sp.Max(x[1], x[2])),
    ],
)
def test_a_statistic_among_the_symbols_gives_the_limits(source, meant):
    assert read(source, [b, n, TOTAL]) == meant
    assert read(latex(meant), [b, n, TOTAL]) == meant


@pytest.mark.parametrize("source", [r"\sum x_i", r"\bar{x}", r"\max_i x_i", r"\max(x_1, x_3, \dots, x_n)"])
def test_two_ranges_give_no_limits(source):
    with pytest.raises(NotationError):
        read(source, [n, r, TOTAL, sp.Sum(x[i], (i, 1, r))])


def at_numbers(expr):
    sized = {m: m.subs({n: 3, k: 2}) for m in VALUES}
    return sp.simplify(expr.subs({n: 3, k: 2, b: 5}).subs({sized[m]: value for m, value in VALUES.items()}).doit())


@pytest.mark.parametrize(
    ("source", "meant"),
    [
        (r"(V^{-1} + X'X)^{-1} X^T y", lambda X, V, y: (V.inv() + X.T * X).inv() * X.T * y),
        (r"(X^\top X + b I)^{-1} y'y", lambda X, V, y: (X.T * X + 5 * sp.eye(2)).inv() * y.dot(y)),
        (r"b + \frac{\mathbf{y}^T \mathbf{y}}{2}", lambda X, V, y: 5 + y.dot(y) / 2),
        (r"|V| \operatorname{tr}(X V X')", lambda X, V, y: V.det() * (X * V * X.T).trace()),
        (r"(\mathbf{1}_n^T y)^2", lambda X, V, y: sum(y) ** 2),
    ],
)
def test_matrices(source, meant):
    found = read(source, [X, V, y, b, n])
    for expr in (found, read(latex(found), [X, V, y, b, n])):
        value = at_numbers(expr)
        assert (value.as_explicit() if value.is_Matrix else value) == meant(*VALUES.values())


@pytest.mark.parametrize("source", ["X y", "b I", "X + b"])
def test_what_does_not_fit_is_refused(source):
    with pytest.raises(NotationError):
        read(source, [X, y, b])


def test_order_statistics_are_read_only_where_their_order_does_not_matter():
    entries, (index, size) = sp.IndexedBase("x"), sp.symbols("i n", integer=True)
    symbols = [sp.Sum(entries[index], (index, 1, size)), size]
    formula = read_latex(r"\hat\theta = E(\theta|x) = \sum_{i=1}^n x_{(i)}^2", symbols)
    assert formula.definitions == (r"E(\theta|x)",)
    assert formula.sides[0].expr == sp.Sum(entries[index] ** 2, (index, 1, size))
    for source in (r"\sum_{i=1}^n i x_{(i)}", r"\sum_{i=2}^n x_{(i)}", r"\sum_{i=1}^n x_i x_{(i)}"):
        with pytest.raises(NotationError, match="order"):
            read_latex(source, symbols)


def test_a_product_ends_before_a_statistic_that_it_does_not_use():
    index, size, rate = sp.Symbol("i", integer=True), sp.Symbol("n"), sp.Symbol("t")
    entry, span = sp.IndexedBase("x")[index], (index, 1, size)
    total = sp.Sum(entry, span)
    for source, expected in [
        (r"\prod x_i^t e^{-t \sum x_i}", sp.Product(entry**rate, span) * sp.exp(-rate * total)),
        (r"\prod x_i \prod (1 - x_i)", sp.Product(entry, span) * sp.Product(1 - entry, span)),
        (r"\prod t^{x_i} e^{-t}", sp.Product(rate**entry * sp.exp(-rate), span)),
        (r"\prod \bar x^{x_i} e^{-\bar x}", sp.Product((total / size) ** entry * sp.exp(-total / size), span)),
        (r"\prod x_i / \bar x", sp.Product(entry * size / total, span)),
    ]:
        assert read_latex(source, [total, size, rate]).sides[0].expr == expected, source
