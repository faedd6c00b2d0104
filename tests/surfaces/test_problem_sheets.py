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


def test_whatever_is_read_compiles():
    marks = r"""x 12 ^ _ ' { } { } \frac \sqrt \bar \left( \right) \right. \mathcal{N} \mathbb{1} \text{a_b%$}
    \operatorname{Var} \text{} \sum \log ≤ ± θ ! [ \, ~ \% \hat"""
    chance, pieces = random.Random(1), [*marks.split(), *inline._SIGNS]
    sources = [" ".join(chance.choices(marks.split(), k=chance.randint(1, 7))) for _ in range(3000)] + pieces
    formulas = sorted(set(filter(None, map(inline.rewritten, sources))))
    assert len(formulas) > 500
    for formula in formulas:
        ElementTree.fromstring(mathml(formula))
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    blocks = [documents.Paragraph((Maths("", formula),)) for formula in formulas]
    assert export_command.compiled(documents.latex(blocks, documents.Front("All"))).startswith(b"%PDF")
