"""Formulas as a statistician writes them: SymPy to text and LaTeX, and back."""

from .abbreviations import abbreviate
from .escaping import escape_latex
from .latex_printer import latex
from .lines import latex_lines, latex_rows
from .text_printer import text

__all__ = ["abbreviate", "escape_latex", "latex", "latex_lines", "latex_rows", "text"]
