"""Derivation files, as data, under `bayes-sym verify` and under pytest."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from bayes_sym.claims import LoadError, Misprint, Section, load
from bayes_sym.errors import ModelError
from bayes_sym.surfaces.cli import main

HEAD = '''"""A page.

Its prose."""
import sympy as sp
import bayes_sym as bs
p, a = sp.Symbol("p"), sp.Symbol("a", positive=True)
mean = bs.Beta(p, a, 1).mean()
'''
TRUE = 'bs.section("Means", "Of a Beta law.")\nbs.claim("The mean", mean, a / (a + 1))\n'
FALSE = 'bs.claim("The <wrong> \\x01 mean", mean, a / (a + 2))\n'
MISPRINT = 'bs.misprint("A slip", mean, "a/(a+2)", correct="a/(a+1)")\n'
OMITTED = 'bs.claim("No condition", bs.Pareto(p, shape=a, scale=1).mean(), a / (a - 1))\n'


@pytest.fixture
def page(tmp_path):
    def write(body, name="page.py"):
        (tmp_path / name).write_text(HEAD + body)
        return tmp_path / name

    return write


def verify(*arguments):
    return main(["verify", *map(str, arguments)])


def test_a_file_as_data(page):
    [derivation] = load(path := page(TRUE + MISPRINT))
    section, claim, misprint = derivation.entries
    assert (derivation.title, derivation.text) == ("A page", "Its prose.")
    assert section == Section("Means", "Of a Beta law.", path, 8)
    assert (claim.title, claim.line, claim.verdict.status) == ("The mean", 9, "proved")
    assert isinstance(misprint, Misprint)
    assert misprint.verdict
    assert misprint.refutation.status == "refuted"


def test_only_derivation_files_in_a_folder_are_run(page, tmp_path):
    page(TRUE)
    page("raise SystemExit('this script makes no claim')", "script.py")
    page("def test_it():\n    assert bs.claim('t', 1, 1)\nraise SystemExit", "test_module.py")
    assert [derivation.path.name for derivation in load([tmp_path, tmp_path / "page.py"])] == ["page.py"]


def test_an_error_has_its_line(page):
    with pytest.raises(LoadError, match=r"page.py:10: ZeroDivisionError") as caught:
        load(page(TRUE + "1 / 0"))
    assert len(caught.value.loaded.claims) == 1


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        (TRUE + MISPRINT, 0, "1 proved, 1 refuted as known misprints"),
        (TRUE + FALSE, 1, "page.py:10: The <wrong>"),
        ('bs.claim("Unbound", mean, "z")', 1, "z is not defined"),
        ('bs.misprint("No slip", mean, "a/(a+1)")', 1, "no misprint"),
        ('bs.misprint("Unreadable", mean, "z", correct="a/(a+1)")', 1, "as printed"),
        ('bs.misprint("Two slips", mean, "a", correct="1")', 1, "the correction"),
        (TRUE + "raise SystemExit(0)", 1, "page.py:10"),
        (TRUE + "def (", 1, "SyntaxError"),
        (OMITTED, 0, "omits the condition a > 1"),
        ("", 2, "no claim was found"),
    ],
)
def test_exit_codes(page, capsys, body, code, words):
    assert verify(page(body).parent) == code
    assert words in "".join(capsys.readouterr())


def test_strict_and_wrong_paths(page, tmp_path):
    assert verify(page(OMITTED), "--strict") == 1
    assert verify(tmp_path / "missing.py") == 2
    assert verify(page(TRUE, "paper.tex")) == 2


def test_junit(page, tmp_path):
    report = tmp_path / "reports" / "claims.xml"
    assert verify(page(TRUE + FALSE + "1 / 0"), "--junit", report) == 1
    [suite] = ElementTree.parse(report).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("line"), case[0].tag) for case in suite] == [
        ("9", "system-out"),
        ("10", "failure"),
        ("11", "error"),
    ]


@pytest.mark.parametrize("arguments", [["-n", "2"], ["page.py", "test_mixed.py", "broken.py"]])
def test_each_claim_is_a_test(page, tmp_path, arguments):
    page(TRUE + TRUE + FALSE + MISPRINT + OMITTED)
    page(TRUE + "def test_plain():\n    pass", "test_mixed.py")
    page(TRUE + "1 / 0", "broken.py")
    page("raise SystemExit('this script makes no claim')", "script.py")
    run = subprocess.run([sys.executable, "-m", "pytest", *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert "2 failed, 7 passed, 1 warning" in run.stdout
    assert "page.py:12: refuted" in run.stdout
    assert "broken.py:10: ZeroDivisionError" in run.stdout


def test_claims_get_distinct_test_names(page, tmp_path):
    page(TRUE + 'bs.claim("The mean (2)", mean, mean)\n' + TRUE + TRUE)
    run = subprocess.run([sys.executable, "-m", "pytest", "--co", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert len({line for line in run.stdout.splitlines() if line.startswith("page.py::")}) == 4


def test_each_folder_has_its_own_helpers(tmp_path):
    for value in (1, 2):
        (folder := tmp_path / f"paper{value}").mkdir()
        (folder / "common.py").write_text(f"VALUE = {value}")
        (folder / "claims.py").write_text("import bayes_sym as bs, common\nbs.claim('It is 1', common.VALUE, 1)")
    assert [each.claims[0].verdict.status for each in load(tmp_path)] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("if __name__ == '__main__':\n    bs.claim('False', 1, 2)", "a.py:2: it states no claim"),
        ("bs.claim('Misspelt', 1, 1, asume=[])", "a.py:2: .*unknown keyword asume="),
    ],
)
def test_claims_that_could_not_be_checked_stop_the_file(tmp_path, source, cause):
    (tmp_path / "a.py").write_text(f"import bayes_sym as bs\n{source}")
    with pytest.raises(ModelError, match=cause):
        load(tmp_path)
