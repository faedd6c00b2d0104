"""LaTeX that needs only amsmath and amssymb."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp

from .arithmetic import Box, Level, Names
from .escaping import escape_latex
from .ordering import BIG_OPERATORS, flat_factors, quotient
from .printer import Printer
from .signs import Sign, operator
from .spelling import GREEK_NAMES, spell
from .trees import size

_DELIMITERS = {"{": r"\{", "}": r"\}", "⌊": r"\lfloor ", "⌋": r"\rfloor", "⌈": r"\lceil ", "⌉": r"\rceil"}
_TALL = re.compile(r"\\(frac|binom|sum|prod|int|begin|left)(?![a-z])")
_COMMANDS = GREEK_NAMES | {"ε": "varepsilon", "ℓ": "ell"}


SLASHED = 6  # nodes, up to which a fraction within another is written with a slash


def latex(expr: Any, names: Names | None = None) -> str:
    """`expr` for LaTeX's math mode. `names` maps subexpressions to the names to show for them."""
    printer = LatexPrinter(names)
    return printer.show(printer.prepare(expr))


def _letters(part: str) -> str:
    """A part of a name: Greek letters become commands, and words are upright."""
    part = re.sub("[A-Za-z]{3,}", r"\\mathrm{\g<0>}", part)
    return "".join(f"\\{_COMMANDS[c]} " if c in _COMMANDS else c for c in part).strip()


class LatexPrinter(Printer):
    in_script = in_fraction = False

    def fence(self, left: str, inside: str, right: str) -> str:
        left, right = _DELIMITERS.get(left, left), _DELIMITERS.get(right, right)
        if _TALL.search(inside) or (left == "|" and "|" in inside):
            return rf"\left{left}{inside}\right{right}"
        return left + inside + right

    def name(self, name: str, indices: Sequence[sp.Basic] = ()) -> Box:
        index = self.script("_", *indices) if indices else ""
        parts = spell(name)
        if parts is None:
            return Box(rf"\text{{{escape_latex(name)}}}{index}")
        shown = _letters(parts.base) if len(parts.base) == 1 else rf"\mathrm{{{parts.base}}}"
        if parts.accent:
            shown = rf"\{parts.accent}{{{shown}}}"
        if parts.subscript:
            index = f"_{{{_letters(parts.subscript)}{',' + index[2:-1] if index else ''}}}"
        shown += index + "'" * parts.primes
        if parts.superscript:
            return Box(f"{shown}^{{{_letters(parts.superscript)}}}", Level.POWER)
        return Box(shown)

    def script(self, mark: str, *parts: sp.Basic) -> str:
        outer, self.in_script = self.in_script, True
        shown = self.listed(parts)
        self.in_script = outer
        return f"{mark}{{{shown}}}"

    def under(self, operator: str, condition: str) -> str:
        return f"{operator}_{{{condition}}}"

    def decimal(self, digits: str, exponent: int) -> str:
        return rf"{digits} \times 10^{{{exponent}}}"

    def radical(self, radicand: sp.Expr) -> Box:
        return Box(rf"\sqrt{{{self.show(radicand)}}}", Level.POWER)

    def divide(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> Box:
        if self.in_script or (self.in_fraction and len(below) == 1 and sum(map(size, [*above, *below])) <= SLASHED):
            return self.slash(above, below)
        beside = [f for f in above if self._stands_beside(f, above, below)]
        outer, self.in_fraction = self.in_fraction, True
        top, bottom = self.multiply(self.box(f) for f in above if f not in beside), self.multiply(map(self.box, below))
        self.in_fraction = outer
        fraction = Box(rf"\frac{{{top.text}}}{{{bottom.text}}}", Level.POWER)
        return self.multiply([fraction, *map(self.box, beside)])

    def _stands_beside(self, factor: sp.Expr, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> bool:
        """Whether a tall factor follows the fraction. A ratio of two integrals stays a ratio."""
        is_number = all(f.is_Integer for f in below)
        if all(f.is_Atom for f in below) and any(_holds_a_fraction(f, 0 if is_number else SLASHED) for f in above):
            return not factor.is_Number  # no third storey for the sake of a half or a variance
        if isinstance(factor, BIG_OPERATORS):
            return not any(f.has(*BIG_OPERATORS) for f in below)
        return isinstance(factor, sp.Piecewise) or self.is_long_exponential(factor)

    def gap(self, left: str, right: str) -> str:
        if right[0].isdigit() or (left.isdigit() and right.startswith(r"\frac")):
            return r" \cdot "
        upright = (r"\mathrm", r"\mathbf", r"\text", "{}")
        crowded = left.endswith("!") or left.startswith((r"\sqrt", *upright)) or right.startswith(upright)
        return r" \, " if crowded else " "

    def sign(self, sign: Sign) -> str:
        return sign.latex

    def word(self, name: str) -> str:
        return operator(escape_latex(name)).latex if name.isascii() else self.name(name).text

    def hypergeometric(self, p: int, q: int) -> str:
        return f"{{}}_{{{p}}}F_{{{q}}}"

    def cases(self, rows: Sequence[tuple[str, str | None]]) -> Box:
        lines = (value + (rf" & \text{{if }} {on}" if on else r" & \text{otherwise}") for value, on in rows)
        return Box(_environment("cases", list(lines)), Level.OPEN)

    def _binomial(self, coefficient: sp.Expr) -> Box:
        return Box(rf"\binom{{{self.show(coefficient.args[0])}}}{{{self.show(coefficient.args[1])}}}")

    def table(self, rows: Sequence[Sequence[str]]) -> Box:
        lines = [" & ".join(row) for row in rows]
        if (columns := max(map(len, rows), default=0)) <= 10:  # the most that pmatrix takes
            return Box(_environment("pmatrix", lines))
        return Box(self.fence("(", _environment("array", lines, "{" + "c" * columns + "}"), ")"))

    def matrix_power(self, exponent: sp.Expr) -> str:
        return self.script("^", exponent)


def _holds_a_fraction(factor: sp.Expr, beyond: int) -> bool:
    """Whether a sum, or a power of one, has a fraction of more than so many nodes among its terms."""
    base = factor.base if factor.is_Pow else factor
    terms = (quotient(list(flat_factors(term))) for term in (base.args if base.is_Add else ()))
    return any(term.below and sum(map(size, [*term.above, *term.below])) > beyond for term in terms)


def _environment(name: str, rows: Sequence[str], argument: str = "") -> str:
    separator = r" \\[1ex] " if any(map(_TALL.search, rows)) else r" \\ "
    guarded = ("{}" + row if row.startswith("[") else row for row in rows)
    return rf"\begin{{{name}}}{argument} {separator.join(guarded)} \end{{{name}}}"
