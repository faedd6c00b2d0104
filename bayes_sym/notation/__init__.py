"""Formulas as a statistician writes them: SymPy to text and LaTeX, and back."""

from .abbreviations import abbreviate
from .escaping import escape_latex
from .formula_reader import Statement, read_formula, read_statement
from .latex_printer import latex
from .latex_reader import Formula, Side, read_latex
from .lines import latex_lines, latex_rows
from .manuscript import TexEquation, from_tex
from .syntax import NotationError
from .text_printer import text

__all__ = [
    "Formula",
    "NotationError",
    "Side",
    "Statement",
    "TexEquation",
    "abbreviate",
    "escape_latex",
    "from_tex",
    "latex",
    "latex_lines",
    "latex_rows",
    "read_formula",
    "read_latex",
    "read_statement",
    "text",
]
