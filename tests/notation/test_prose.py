from xml.etree import ElementTree

import pytest
import sympy as sp

from bayes_sym.notation import escape_latex, latex, latex_lines, text
from bayes_sym.notation.escaping import unescape_latex
from bayes_sym.notation.lines import stacked
from bayes_sym.notation.mathml import mathml
from bayes_sym.notation.prose import broken

a, b, x = sp.symbols("a b x")


@pytest.mark.parametrize("words", [r"\input{x} 50% & $5 #1 a_b ^~ [x] <i>", "Théorème de Erdős, Łoś: θ̂ ≤ Σ²"])
def test_escaping_can_be_undone(words):
    assert unescape_latex(escape_latex(words)) == words


@pytest.mark.parametrize(
    ("expr", "tags", "characters"),
    [
        (a / (b + x) ** 2, {"mfrac", "msup"}, "a(b+x)2"),
        (sp.Sum(sp.sqrt(x), (x, 0, a)), {"munderover", "msqrt"}, "∑x=0ax"),
        (sp.Symbol("xbar") * sp.polygamma(1, a), {"mover", "msup"}, "x‾ψ′(a)"),
        (sp.Matrix([[a, 0], [0, b]]), {"mtable"}, "(a00b)"),
        (sp.Piecewise((a, x < 1), (b, True)), {"mtable", "mtext"}, "{aif\xa0x<1botherwise"),
    ],
)
def test_mathml(expr, tags, characters):
    tree = ElementTree.fromstring(mathml(latex(expr)))
    assert tags <= {node.tag for node in tree.iter()}
    assert "".join(tree.itertext()) == characters


def test_broken_text_loses_nothing():
    formula = "f = " + text(sp.expand((a + b + x) ** 4) / (a + 1))
    lines = broken(formula, width=40)
    assert max(map(len, lines)) <= 40
    assert "".join(lines).replace(" ", "") == formula.replace(" ", "")


def test_cases_on_the_left_keep_their_columns():
    assert latex_lines(sp.Piecewise((a, x < 1), (b, True)), a).endswith(r"b & \text{otherwise} \end{cases} = a")


def test_a_long_list_of_equations_is_stacked():
    equation = latex(sp.Eq(sp.expand((a + b) ** 4), 0))
    assert stacked(r",\quad ".join([equation] * 3)).count("\n&") == 3


def test_printing_evaluates_no_integral(monkeypatch):
    integrals = sp.Integral(x**x, (x, 0, 1)) * a + sp.Integral(x**-x, (x, 0, 1)) * a
    expr = (1 + integrals) * (2 + integrals) + b * sp.exp(integrals)
    monkeypatch.setitem(sp.core.evalf.evalf_table, sp.Integral, lambda *_: pytest.fail("it was evaluated"))
    assert text(expr).count("∫") == 6
