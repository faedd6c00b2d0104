"""The normal form of matrices, on random expressions, against SymPy's arithmetic on explicit ones."""

import pickle
import random

import pytest
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, PoleError
from bayes_sym.algebra.reading import condition_from_sympy, from_sympy
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.results.inputs import substitutions
from bayes_sym.vectors.invariants import holding
from bayes_sym.vectors.reading import read_matrix

n, k = sp.symbols("n k", positive=True, integer=True)
c = sp.Symbol("c", positive=True)
X, V, A = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("V", k, k), sp.MatrixSymbol("A", k, k)
y, u, m = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("u", k, 1), sp.MatrixSymbol("m", k, 1)
I, ONES = sp.Identity(k), sp.OneMatrix(n, 1)
DEFINITE = facts.NO_FACTS.given(condition_from_sympy(sp.Q.positive_definite(V)))


def numbers(rng, rows, cols):
    def drawn(*shape):
        return sp.Matrix(*shape, lambda *_: sp.Rational(rng.randint(-20, 20), 3))

    root = drawn(cols, cols)
    matrices = {X: drawn(rows, cols), V: root * root.T + sp.eye(cols), A: drawn(cols, cols), y: drawn(rows, 1)}
    return matrices | {u: drawn(cols, 1), m: drawn(cols, 1), c: sp.Rational(rng.randint(1, 9), 4), n: rows, k: cols}


def by_sympy(expr, values):
    """Plain recursion, so that the truth owes nothing to the normal form."""
    if expr in values:
        return sp.sympify(values[expr])
    if isinstance(expr, sp.Identity | sp.OneMatrix | sp.ZeroMatrix):
        return sp.Matrix(expr.subs({n: values[n], k: values[k]}))
    args = [by_sympy(arg, values) for arg in expr.args]
    if isinstance(expr, sp.MatAdd | sp.MatMul):
        return sum(args[1:], args[0]) if isinstance(expr, sp.MatAdd) else sp.prod(args)
    rules = {
        "Inverse": lambda: args[0].inv(),
        "MatPow": lambda: args[0] ** args[1],
        "Transpose": lambda: args[0].T,
        "Trace": lambda: args[0].trace(),
        "Determinant": lambda: args[0].det(),
        "MatrixElement": lambda: args[0][args[1], args[2]],
    }
    return rules.get(type(expr).__name__, lambda: expr.func(*args) if args else expr)()


def square(rng, depth):
    if not depth:
        return rng.choice([V, A, A.T, I, X.T * X, u * u.T, u * m.T, sp.Inverse(V), X.T * ONES * ONES.T * X])
    first, second = square(rng, depth - 1), square(rng, depth - 1)
    total = sp.MatAdd(first, sp.MatMul(rng.choice([c, sp.S(2), -c / 3]), second))
    regular = sp.MatAdd(rng.choice([V, sp.Inverse(V), c * I]), first)
    return rng.choice(
        [
            total,
            sp.MatMul(first, second),
            sp.Transpose(total),
            sp.MatMul(first, sp.Inverse(regular), second),
            sp.MatMul(sp.Inverse(regular), total, sp.Inverse(sp.MatAdd(V, first, second))),
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_expressions_keep_their_values(seed):
    rng = random.Random(seed)
    inside = sp.MatMul(square(rng, 1), square(rng, seed % 2))
    expr = rng.choice([inside, sp.MatMul(inside, m), sp.Trace(inside), sp.Determinant(sp.MatAdd(V, inside))])
    values = numbers(rng, *rng.choice([(1, 1), (4, 2), (5, 3)]))
    with facts.under(DEFINITE):
        form = holding(read_matrix(expr)) if expr.is_Matrix else from_sympy(expr)
        shown = textbook(form)
    truth = by_sympy(expr, values)
    assert by_sympy(shown, values) == truth
    assert to_sympy(substitute(pickle.loads(pickle.dumps(form)), substitutions(values, form.free))) == truth


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((V**-1 + X.T * X) ** -1 * X.T * X, I - (V**-1 + X.T * X) ** -1 * V**-1),
        ((sp.Identity(n) - X * (V**-1 + X.T * X) ** -1 * X.T) ** -1, sp.Identity(n) + X * V * X.T),
        ((V + u * u.T) ** -1 * u * (sp.Identity(1) + u.T * V**-1 * u), V**-1 * u),
        ((c * A * V) ** -1, V**-1 * A**-1 / c),
    ],
)
def test_identities_have_one_form(first, second):
    with facts.under(DEFINITE):
        assert read_matrix(first) == read_matrix(second)


def test_sympys_sums_over_entries_are_products_again():
    assert from_sympy((u.T * A * m)[0, 0]) is from_sympy(m.T * A.T * u)
    assert from_sympy(sp.Trace(A * V).rewrite(sp.Sum)) is from_sympy(sp.Trace(V * A))
    assert from_sympy(sp.Trace(X * (X.T * X) ** -1 * X.T) - k) is ZERO
    with pytest.raises(PoleError):
        read_matrix(sp.Inverse(sp.MatAdd(A, -A)))


@pytest.mark.parametrize(
    ("form", "never_negative"),
    [
        (y.T * y - y.T * X * (X.T * X) ** -1 * X.T * y, True),
        (y.T * y - y.T * X * (V + X.T * X) ** -1 * X.T * y, True),
        (n * y.T * y - y.T * ONES * ONES.T * y, True),
        ((u - m).T * V * (u - m) + c * u.T * u, True),
        (y.T * y - 2 * y.T * X * (X.T * X) ** -1 * X.T * y, False),
        (y.T * y - y.T * X * V**-1 * X.T * y, False),
        (u.T * V * u - 3 * u.T * V * m + m.T * V * m, False),
        (u.T * A * u + m.T * m, False),
        ((n - 1) * y.T * y - y.T * ONES * ONES.T * y, False),
    ],
)
def test_signs_of_quadratic_forms(form, never_negative):
    with facts.under(DEFINITE):
        signs = facts.sign(from_sympy(form))
    assert signs & POSITIVE
    assert bool(signs & NEGATIVE) is not never_negative
