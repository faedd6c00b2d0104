import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bayes_sym import claims
from bayes_sym.surfaces import book, documents, export_command

DERIVATIONS = Path(__file__).parents[2] / "derivations"
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")

TITLE = r"50% of <b>$x$</b> & \undefined{é} #1 [a](b) *c*"
SOURCE = f'''"""A proportion."""
import sympy as sp
import bayes_sym as bs

x, p = sp.symbols("x p")
n = sp.Symbol("n", positive=True, integer=True)
a, odd = sp.symbols("a", positive=True), sp.Symbol({TITLE!r}, positive=True)
model, prior = bs.Binomial(x, n, p), bs.Beta(p, a, a)
bs.section({TITLE!r}, {TITLE!r})
bs.claim("Posterior", bs.posterior(model, prior), bs.Beta(p, a + x, a + n - x))
bs.claim("Bayes estimator", bs.bayes_estimator(model, prior), r"\\frac{{a + x}}{{2a + n}}")
bs.claim("Bayes estimator", bs.Beta(p, odd, 1).mean(), odd / (odd + 1), text="Again.")
bs.misprint({TITLE!r}, prior.mean(), r"\\frac{{a}}{{2}}", correct=sp.S.Half)
'''


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "proportion.py").write_text(SOURCE, "utf-8")
    return path


@pytest.fixture
def export(command, source):
    def run(name, *options):
        assert command("export", source, "-o", source.with_name(name), *options)[::2] == (0, "")
        return source.with_name(name).read_text("utf-8")

    return run


def test_solutions_and_answers_can_be_left_out(export):
    full, answers, sheet = export("a.md"), export("b.md", "--no-solutions"), export("c.md", "--no-answers")
    assert [r"\int" in each for each in (full, answers, sheet)] == [True, False, False]
    assert [r"\delta(x)" in each for each in (full, answers, sheet)] == [True, True, False]
    assert "Again." in sheet
    assert len(export("d.md", "--detail", "brief")) < len(full)


def test_titles_stay_text_in_markdown(export):
    assert r"## 50% of &lt;b&gt;\$x\$&lt;/b&gt; &amp; \\undefined{é} \#1 \[a\](b) \*c\*" in export("out.md")


def test_html_is_well_formed_and_self_contained(export):
    page = export("out.html")
    assert not re.search(r"<script|<link|https?:|url\(", page)
    body = ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])
    assert body.find("h2").text == TITLE
    assert body.find(".//mfrac") is not None
    assert body.find(".//b") is None
    assert TITLE in {each.text.replace("\xa0", " ") for each in body.iter("mtext")}


@needs_tex
def test_a_fragment_and_macros_go_into_a_paper(export):
    fragment, macros = export("part.tex", "--fragment"), export("macros.tex", "--macros")
    assert r"\documentclass" not in fragment
    names = re.findall(r"\\newcommand\{(\\\w+)\}", macros)
    assert names[:3] == [r"\bsPosterior", r"\bsBayesEstimator", r"\bsBayesEstimatorTwo"]
    uses = " ".join(f"${name}$" for name in names)
    paper = rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}{macros}\begin{{document}}{uses}{fragment}"
    assert export_command.compiled(paper + r"\end{document}").startswith(b"%PDF")


@needs_tex
def test_a_pdf(command, source):
    assert command("export", source, "-o", source.with_name("out.pdf"), "--title", TITLE)[0] == 0
    assert source.with_name("out.pdf").read_bytes().startswith(b"%PDF")


def test_a_wrong_claim_is_flagged_and_not_printed(command, source):
    source.write_text(SOURCE + 'bs.claim("Wrong", prior.mean(), a + 12345)', "utf-8")
    status, _, errors = command("export", source, "-o", output := source.with_name("out.md"))
    assert (status, "'Wrong' is refuted" in errors) == (0, True)
    assert "Wrong (refuted)" in output.read_text("utf-8")
    assert "12345" not in output.read_text("utf-8")


def no_tex(monkeypatch, source):
    monkeypatch.setattr(shutil, "which", lambda _: None)


def failing_tex(monkeypatch, source):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 1, b"! Out of memory."))


def broken_file(monkeypatch, source):
    source.write_text(SOURCE + "1 / 0", "utf-8")


def full_disk(monkeypatch, source):
    def write_half(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        (no_tex, "out.pdf", "needs pdflatex"),
        (failing_tex, "out.pdf", "Out of memory"),
        (broken_file, "out.tex", "proportion.py:14: ZeroDivisionError"),
        (full_disk, "out.html", "No space"),
    ],
)
def test_a_failed_export_leaves_the_old_file(command, source, monkeypatch, fault, name, words):
    (output := source.with_name(name)).write_text("old")
    fault(monkeypatch, source)
    status, _, errors = command("export", source, "-o", output)
    assert (status > 0, words in errors) == (True, True), errors
    assert output.read_text() == "old"
    assert {path.name for path in source.parent.iterdir()} == {source.name, name}


@pytest.mark.parametrize(
    ("options", "words"),
    [(["out.docx"], "must end in"), (["nowhere/out.tex"], "no folder"), (["out.html", "--macros"], "--macros")],
)
def test_a_bad_output_is_refused(command, source, options, words):
    status, _, errors = command("export", source, "-o", source.parent / options[0], *options[1:])
    assert (status, words in errors) == (2, True)


@pytest.fixture(scope="module")
def whole_book():
    return book.blocks_of(claims.load(DERIVATIONS), book.Contents())


def test_every_derivation_exports(whole_book):
    page = ElementTree.fromstring(f"<body>{documents.web_page(whole_book)}</body>")
    commands = {each.text for each in page.iter("mo") if each.text and each.text.isalpha() and len(each.text) > 1}
    assert not commands & {"left", "right", "begin", "end", "frac", "mathrm", "mathcal", "cdots", "ldots", "middle"}
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    assert export_command.compiled(documents.latex(whole_book, documents.Front("Derivations"))).startswith(b"%PDF")
