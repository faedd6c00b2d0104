import random
import re
import shutil
from xml.etree import ElementTree

import pytest

import bayes_sym as bs
from bayes_sym.notation.mathml import mathml
from bayes_sym.notation.prose import Maths, render
from bayes_sym.surfaces import documents, export_command, inline

SHEET = r'''"""Sheet 3."""
import sympy as sp
import bayes_sym as bs

x, t, p = sp.symbols("x theta p")
n = sp.Symbol("n", positive=True, integer=True)
sample, loss = bs.iid(bs.Normal(x, t, sd=1), n), bs.losses.quadratic(t)
bs.claim("Risk", bs.risk(sample, sample.mean(), loss), 1 / n, text=r"Find $R(\theta, \bar x)$, for $5 or $10.")
bs.claim("Shifted", bs.dominates(sample, sample.mean() + 1, sample.mean(), loss), False)
bs.claim("Mean", bs.admissible(sample, sample.mean(), loss), True)
other = bs.admissible(bs.Binomial(x, n, p), bs.Beta(p, 1, 1))
bs.claim("Another estimator", other, True)
test = bs.bayes_test(sample, bs.density(1, (t, -sp.oo, sp.oo)), t <= 0, a0=19)
bs.claim("Region", test.thresholds[0], r"\sqrt{n} \Phi^{-1}(19/20)", solution=test)
bs.claim("Again", other, True)
bs.claim("Parameters", bs.Beta(p, 1, n).parameters, {"a": 1, "b": n})
'''


@pytest.fixture
def export(command, tmp_path):
    def run(*options):
        (source := tmp_path / "sheet.py").write_text(SHEET, "utf-8")
        assert command("export", source, "-o", tmp_path / "out.md", *options)[::2] == (0, "")
        return re.split(r"#### \d+\. ", (tmp_path / "out.md").read_text("utf-8"))

    return run


def test_solutions_hold_whole_arguments_and_cite_only_their_own(export):
    _, risk, shifted, mean, other, region, again, _ = export()
    assert risk.index(r"$R ( \theta , \bar{x} )$, for \$5 or \$10.") < risk.index("**Solution.**")
    assert r"\operatorname{Var}\left[\bar{x}\right] = \frac{1}{n}" in risk
    assert r"\boxed{R(\theta) = \frac{1}{n}}" in risk
    assert "**Answer.**\n\nThe first rule does not dominate" in shifted
    assert "Karlin's theorem" in mean
    assert "strictly convex" in other
    assert "From" not in other
    assert "smaller expected loss" in region
    assert r"\boxed{\sqrt{n} \, \Phi^{-1}" in region
    assert "From problem 4, the estimator is admissible" in again


def test_a_sheet_has_the_numbers_of_its_solutions(export):
    front, *questions = export("--no-answers", "--author", "A & B", "--date", "May")
    answers = export("--no-solutions", "--no-verdicts")[1:]
    assert "A &amp; B, May" in front
    assert [each.split("\n")[0] for each in questions] == [each.split("\n")[0] for each in answers]
    assert "The estimator is admissible" in answers[2]


def test_prose_is_no_solution():
    with pytest.raises(bs.ModelError, match="text="):
        bs.claim("One", 1, 1, solution="By symmetry.")


@pytest.mark.parametrize(
    "source",
    [r"\input{a}", "x^^41", "x^a^b", "{x", "x}", r"\left(x", r"\frac{a}", "a % b", "a & b", r"\text{\a}", "{" * 999],
)
def test_what_cannot_be_read_stays_text(source):
    [paragraph] = inline.paragraphs(f"Take ${source}$.")
    assert paragraph.words == (f"Take ${source}$.",)


def test_a_display_and_an_escaped_dollar():
    first, second = inline.paragraphs(r"Let $$\frac12 θ_{10}^2$$ cost \$x\$.")
    assert first == (("Let",), (Maths(r"\frac12 θ_{10}^2", r"\frac{1}{2} \theta_{10}^{2}"),), (), 0, False)
    assert render([second], "text") == "cost $x$."


@pytest.mark.parametrize(
    ("source", "typeset"),
    [
        (r"\(X_i \overset{iid}{\sim} f\)", r"X_{i} \overset{i i d}{\sim} f"),
        (r"\[\sqrt[3]{\bm\theta}\]", r"\sqrt[{3}]{\boldsymbol{\theta}}"),
        (r"$\big\lVert x \big\rVert \perp y$", r"\| x \| \perp y"),
        (
            r"$$\begin{cases} 1 & x \\ 0 & \mbox{else} \\ \end{cases}$$",
            r"\begin{cases} 1 & x \\ 0 & \text{else} \end{cases}",
        ),
    ],
)
def test_what_a_lecturer_writes_is_typeset(source, typeset):
    [paragraph] = inline.paragraphs(source)
    assert [each.latex for each in (*paragraph.words, *paragraph.displays) if each] == [typeset]


def test_a_formula_that_stays_text_is_reported(command, tmp_path):
    prose = r"Find $\Var(x)$ and $x^2$, for $5 or $10."
    (sheet := tmp_path / "a.py").write_text(f"import bayes_sym as bs\nbs.claim('One', 1, 1, text={prose!r})")
    [warning] = command("export", sheet, "-o", tmp_path / "a.md")[2].splitlines()
    assert r"a.py:2: warning: $\Var(x)$ is not typeset" in warning


def test_whatever_is_read_compiles():
    marks = r"""x 12 ^ _ ' { } { } \frac \sqrt \bar \left( \right) \right. \mathcal{N} \mathbb{1} \text{a_b%$}
    \operatorname{Var} \text{} \sum \log ≤ ± θ ! [ \, ~ \% \hat \overset \bm \sqrt[ ] \big \operatorname*{argmin}
    \begin{cases} \end{cases} & \\ *"""
    chance, pieces = random.Random(1), [*marks.split(), *inline._SIGNS]
    sources = [" ".join(chance.choices(marks.split(), k=chance.randint(1, 7))) for _ in range(3000)] + pieces
    cells = ["x", "&", "&", "\\\\", "[", "*", "^2", r"\left(x\right)"]
    sources += [
        rf"\begin{{{name}}}{' '.join(chance.choices(cells, k=size))}\end{{{name}}}"
        for name in inline._COLUMNS
        for size in [*range(9)] * 4
    ]
    formulas = sorted(set(filter(None, map(inline.rewritten, sources))))
    assert len(formulas) > 500
    for formula in formulas:
        ElementTree.fromstring(mathml(formula))
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    blocks = [documents.Paragraph((Maths("", formula),)) for formula in formulas]
    assert export_command.compiled(documents.latex(blocks, documents.Front("All"))).startswith(b"%PDF")
