"""Formulas as a statistician writes them: SymPy to text and LaTeX, and back."""

from .abbreviations import abbreviate
from .arithmetic import checked_names
from .escaping import escape_latex
from .formula_reader import Statement, read_formula, read_statement
from .latex_printer import latex
from .latex_reader import Formula, Side, read_latex
from .lines import latex_lines, latex_rows
from .manuscript import TexEquation, from_tex
from .syntax import NotationError
from .text_printer import text
from .trees import Times

__all__ = [
    "Formula",
    "NotationError",
    "Side",
    "Statement",
    "TexEquation",
    "Times",
    "abbreviate",
    "checked_names",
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
