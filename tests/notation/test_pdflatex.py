import shutil
import subprocess

import pytest
import sympy as sp

from bayes_sym import special
from bayes_sym.notation import escape_latex, latex, latex_lines

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")

x, p, t = sp.symbols("x p theta")
a, b, n = sp.symbols("a b n", positive=True)
AWKWARD = [
    r"\undefined{x} 50% & $5 #1 a_b ^ ~ [x] \\",
    "}\\end{document}",
    "^^5cundefined",
    "Théorème de Erdős, Łoś: θ̂ ≤ x̄ ≠ Σ²",
    "two\n\nparagraphs\x00 中 🎲",
    "\u0301",
]


def compile_log(folder, body):
    document = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}" + body
    (folder / "sample.tex").write_text(document + r"\typeout{reached the end}\end{document}", "ascii")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "sample.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, timeout=120)
    assert "reached the end" in run.stdout, run.stdout[-1500:]
    return run.stdout


def test_any_title_and_any_name_compile(tmp_path):
    names = [*AWKWARD, "x_a^b", "x'", "x_1_2", "lambda_hat", "x^*", r"x_{\input}"]
    titles = [rf"\section{{{escape_latex(title)}}}" for title in AWKWARD]
    uses = [sp.Symbol(s) ** 2 + sp.IndexedBase(s)[n] ** 2 + sp.Function(s.replace("\0", ""))(x) for s in names]
    letters = escape_latex(" ".join(map(chr, [*range(0x250), *range(0x370, 0x400), *range(0x2010, 0x2270)])))
    compile_log(tmp_path, "\n".join([*titles, letters, *(rf"\[{latex(use)}\]" for use in uses)]))


def test_every_kind_of_formula_compiles(tmp_path):
    samples = [
        sp.hyper([], [b], x) ** 2 * sp.meijerg([[1], []], [[a], [0]], x) * sp.besselk(a, x) ** 2,
        sp.polygamma(1, a) ** 2 + sp.polygamma(n, a) + sp.harmonic(n) ** 2 + sp.rf(a, n) ** 2 + sp.floor(x / 2),
        special.zeta_derivative(1, a, b) + special.Root(t - x, (t, 0, 1)) + special.ArgMin(t**2, [(t, 0, 1)], 0),
        sp.Matrix(2, 12, lambda row, column: x**row / (column + 1)),
        sp.Derivative(sp.Function("f")(x, t), t, 2, x) + sp.Limit(1 / x, x, 0) + sp.Abs(sp.Abs(x) - 1),
        sp.Piecewise((x, sp.Contains(x, sp.S.Integers)), (sp.Float(1e-20), True)),
        sp.Union(sp.Interval.Lopen(a / 2, sp.oo), sp.FiniteSet(-1)),
    ]
    compile_log(tmp_path, "\n".join(rf"\[{latex(sample)}\]" for sample in samples))


def test_broken_formulas_fit_the_page(tmp_path):
    long = sp.expand((a + b + x - p) ** 3)
    samples = [long / (a + b), a / long, sp.exp(long / 7) * sp.gamma(long), sp.Integral(-p * sp.sqrt(long), (p, 0, 1))]
    samples.append(sp.Piecewise((long, (x > 0) & (x < n)), (0, True)))
    displays = [latex_lines(t, sample) for sample in samples] + [latex_lines(long, -long)]
    assert "Overfull \\hbox" not in compile_log(tmp_path, "\n".join(rf"\[{display}\]" for display in displays))
