import pytest
import sympy as sp

from bayes_sym.errors import ModelError
from bayes_sym.notation import from_tex, read_latex

a, b, n, x, p = SYMBOLS = sp.symbols("a b n x p")
PAPER = r"""\documentclass{article}
\input{macros}
\begin{document}
Théorème, à 95\%. % \begin{equation} 0 \label{eq:mean} \end{equation}
\begin{verbatim}\begin{equation} 0 \label{eq:mean} \end{equation}\end{verbatim}
\begin{equation}\label{eq:mean}
  \E[p \mid x] = \ratio{a + x}{\total}. % the posterior mean
\end{equation}
\renewcommand{\total}{n}
\begin{align}
  R(p) &= \ratio{np\q}{\total^2} \label{eq:first} \\
       &= \ratio{p}{n} \nonumber \\
       &\quad - \ratio{\pow{p}}{n}, \label{eq:risk} \\
  L &= \abs*{x} + \pow[3]{x} \label{eq:other}
\end{align}
\be z \label{eq:short} \ee
\end{document}
"""
MACROS = r"""\newcommand{\ratio}[2]{\frac{#1}{#2}}
\newcommand\total{a + b + n}
\newcommand{\pow}[2][2]{#2^#1}
\def\q{(1-p)}
\def\be{\begin{equation}} \def\ee{\end{equation}}
\DeclareMathOperator{\E}{E}
\DeclarePairedDelimiter\abs{\lvert}{\rvert}
"""


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "macros.tex").write_text(MACROS, "utf-8")
    (tmp_path / "paper.tex").write_text(PAPER, "utf-8")
    return tmp_path / "paper.tex"


def sides(path, label):
    return [side.expr for side in read_latex(from_tex(path, label), SYMBOLS).sides]


def test_an_equation_with_its_macros_and_its_place(paper):
    equation = from_tex(paper, "eq:mean")
    assert equation.source == r"\operatorname{E}[p \mid x] = \frac{a + x}{a + b + n}."
    assert (equation.path, equation.line) == (str(paper), 7)


@pytest.mark.parametrize("label", ["eq:first", "eq:risk"])
def test_a_row_comes_with_its_whole_chain(paper, label):
    assert sides(paper, label) == [p * (1 - p) / n, p / n - p**2 / n]


def test_a_row_with_its_own_left_side_is_another_equation(paper):
    assert sides(paper, "eq:other") == [abs(x) + x**3]
    assert from_tex(paper, "eq:other").line == 14


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")])
def test_files_saved_elsewhere_read_alike(paper, encoding, newline):
    clean = from_tex(paper, "eq:risk")
    paper.write_text(PAPER, encoding, newline=newline)
    paper.with_name("macros.tex").write_text(MACROS, encoding, newline=newline)
    assert from_tex(paper, "eq:risk") == clean


def test_a_fault_names_the_file_and_the_line(paper):
    with pytest.raises(ModelError, match=r"paper\.tex:16: z is not defined"):
        sides(paper, "eq:short")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (r"\[ x \label{eq:b} \]", "did you mean eq:b"),
        (r"\input{absent}", "not found: absent"),
        (r"\[ x \label{eq:a} \] \[ x \label{eq:a} \]", "used twice"),
        (r"\input{paper}", "inputs itself"),
        (r"\def\x{\x\x} \[ \x \label{eq:a} \]", "does not end"),
        (r"\begin{align} x \label{eq:a}", "never ended"),
        ("\\[ x \\]".encode("utf-16-le").decode(), "save it as UTF-8"),
    ],
)
def test_faulty_manuscripts(paper, content, message):
    paper.write_text(content, "utf-8")
    with pytest.raises(ModelError, match=message):
        from_tex(paper, "eq:a")


def test_a_missing_file(tmp_path):
    with pytest.raises(ModelError, match="cannot read"):
        from_tex(tmp_path / "absent.tex", "eq:a")


# Each value is what pdflatex gives \m at the equation.
SCOPES = [
    (r"{\renewcommand\m{2}} @", 1),
    (r"{\renewcommand\m{2} @}", 2),
    (r"\begin{quote}\def\m{2}\end{quote} \begingroup\let\m\relax\endgroup @", 1),
    (r"\begin{quote} So {\gdef\m{2}}\end{quote} @", 2),
    (r"\begin{quote}\def\m{3}\global\def\m{2}\end{quote} @", 2),
    (r"\newif\ifdraft \ifdraft\def\m{2}\else\def\m{3}\fi @", 3),
    (r"\newif\ifdraft \drafttrue \ifdraft\def\m{2}\else\def\m{3}\fi @", 2),
    (r"\newif\ifdraft {\drafttrue} \ifdraft\def\m{2}\fi @", 1),
    (r"\let\ifdraft\iffalse \def\m{2} @ \ifdraft\fi", 2),
    (r"\iffalse \ifx ab\else\fi $a \iff b$ \def\m{2} \fi @", 1),
    (r"\iftrue \def\m{2} \else \def\m{3} \fi @", 2),
    (r"\ifx\kk\undefined \def\kk{2} \fi \let\m\kk @", 2),
    (r"\def\kk{2} \edef\m{\kk} \def\kk{3} @", 2),
    (r"\NewDocumentCommand\kk{O{2} m}{#1#2} \RenewDocumentCommand\m{}{\kk{3}} @", 23),
    (r"\newenvironment{other}{\def\m{2}}{} @", 1),
]


def with_scope(folder, body):
    equation = r"\begin{equation}\label{eq} \m \iffalse + 5 \fi \end{equation}"
    (path := folder / "paper.tex").write_text(r"\newcommand\m{1}" + "\n" + body.replace("@", equation))
    return path


@pytest.mark.parametrize(("body", "value"), SCOPES)
def test_a_macro_means_what_it_does_to_tex(tmp_path, body, value):
    assert read_latex(from_tex(with_scope(tmp_path, body), "eq"), []).sides[0].expr == value


@pytest.mark.parametrize(
    "body",
    [
        r"\ifx\a\b \def\m{2} \fi @",
        r"\ifthenelse{\a}{\def\m{2}}{} @",
        r"{\ifx\a\b \gdef\m{2} \fi} @",
        r"\ifnum\a>0 \def\kk{2}\else\def\kk{3}\fi \let\m\kk @",
    ],
)
def test_a_macro_whose_meaning_is_not_known_is_refused(tmp_path, body):
    with pytest.raises(ModelError, match=r"paper.tex:2: \\m is redefined under a condition"):
        from_tex(with_scope(tmp_path, body), "eq")


@pytest.mark.parametrize(
    ("source", "value", "condition"),
    [
        (r"R \overset{(3)}{=} \underbrace{a + b}_{\text{bias}} x \stackrel{def}= a + bx", a + b * x, True),
        (r"\textcolor{red}{a} \mleft(x - b\mright)_+ + (x - n)^+", a * sp.Max(x - b, 0) + sp.Max(x - n, 0), True),
        (r"a/b, \quad x > 0,\ a, b > 0", a / b, (x > 0) & (a > 0) & (b > 0)),
        (r"T/q \quad \text{where } T = a q^2 \text{ and } q = 1 - p, \ a > 1", a * (1 - p), a > 1),
        (r"\sfrac{a}{b}, \qquad a, b > 0, \ n > 1", a / b, (a > 0) & (b > 0) & (n > 1)),
        (
            r"\mathbbm{1}(x > a) \quad \forall a, b \in (0, 1)",
            sp.Piecewise((1, x > a), (0, True)),
            sp.And(a > 0, a < 1, b > 0, b < 1),
        ),
    ],
)
def test_an_author_s_remarks_and_shorthands(source, value, condition):
    formula = read_latex(source, SYMBOLS)
    assert ({side.expr for side in formula.sides}, formula.condition) == ({value}, condition)


@pytest.mark.parametrize(
    "source",
    [
        r"T, \quad T = q, \ q = T",
        r"T, \quad T = z",
        r"R = a, \quad S = b",
        r"a, \quad k = 1, 2, \dots",
        r"\max x_{1:n}",
    ],
)
def test_what_defines_nothing_is_refused(source):
    with pytest.raises(ModelError):
        read_latex(source, SYMBOLS)


def test_order_statistics_as_reliability_papers_write_them():
    i, sample = sp.Symbol("i", integer=True), sp.IndexedBase("x")
    symbols = [sp.Sum(sample[i], (i, 1, n)), n]
    colons, brackets = (
        read_latex(rf"\sum_{{i=1}}^n x_{{{i}}} + x_{{{n}}}", symbols) for i, n in (("i:n", "n:n"), ("(i)", "(n)"))
    )
    assert colons.sides[0].expr == brackets.sides[0].expr
