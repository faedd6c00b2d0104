"""Break a long formula over the lines of an amsmath display."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from .arithmetic import Level, Names
from .latex_printer import LatexPrinter
from .matrix_printer import matrix_terms
from .ordering import negated, product
from .trees import Times

WIDTH = 62  # in letters; about the text width of the article class
_INDENT = 4
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|\S")
_INVISIBLE = re.compile(r"\\(math..|text|operatorname|bar|hat|tilde|dot|[,;!])")
_WORDS = re.compile(r"\\(exp|log|max|min|lim|det|(arc)?(sin|cos|tan|cot)h?|sum|prod|int)")
_SPACED = {"+", "-", "=", "<", ">", r"\le", r"\ge", r"\ne", r"\cdot", r"\times", r"\quad", r"\sqrt", "&"}


def latex_lines(lhs: Any, rhs: Any, names: Names | None = None, relation: str = "=", width: int = WIDTH) -> str:
    """`lhs = rhs` for any display: one line if it fits, and otherwise an `aligned` block.

    `lhs` is an expression, None, or a string of the caller's own LaTeX, which is not escaped.
    """
    rows = _rows(lhs, rhs, names, relation, width)
    return " ".join(rows[0]).strip() if len(rows) == 1 else _aligned([" &".join(row).strip() for row in rows])


def latex_rows(lhs: Any, rhs: Any, names: Names | None = None, relation: str = "=", width: int = WIDTH) -> list[str]:
    """The rows of `latex_lines`, each with one `&` before the relation, for the caller's own `align*`."""
    return [" &".join(row).strip() for row in _rows(lhs, rhs, names, relation, width)]


def _rows(lhs: Any, rhs: Any, names: Names | None, relation: str, width: int) -> list[tuple[str, str]]:
    """What stands before and after the point of alignment in each row."""
    printer = LatexPrinter(names)
    right = printer.prepare(rhs)
    left = lhs or "" if isinstance(lhs, str | None) else printer.show(printer.prepare(lhs))
    rows = []
    sizes = visible_width(left), visible_width(printer.show(right))
    if (
        left
        and sum(sizes) + _INDENT > width
        and (sizes[0] > width / 3 or (sizes[0] > 2 * _INDENT and sizes[1] + _INDENT <= width))
    ):
        own = [left] if isinstance(lhs, str) else _Breaker(printer, width - _INDENT).lines(printer.prepare(lhs))
        rows, left = [("", line) for line in own], ""
    first, *rest = _Breaker(printer, width - visible_width(left) - _INDENT).lines(right)
    return [*rows, (left, f"{relation} {first}".strip()), *(("", rf"\quad {line}") for line in rest)]


def stacked(source: str, width: int = WIDTH) -> str:
    """LaTeX that is too wide for a line, cut at its `\\quad`s, or else between the arguments of its last function."""
    if visible_width(source) <= width:
        return source
    cuts, depth = [], 0
    for token in _TOKEN.finditer(source):
        depth += (token[0] in ("{", "(", "[")) - (token[0] in ("}", ")", "]"))
        depth += token[0].startswith(r"\begin") - token[0].startswith(r"\end")
        if (token[0], depth) in ((r"\quad", 0), (",", 1)):
            cuts.append(token)
    if quads := [cut for cut in cuts if cut[0] != ","]:
        ends = [0, *(position for cut in quads for position in cut.span()), len(source)]
        return _aligned(["&" + stacked(source[a:b].strip(), width) for a, b in zip(ends[::2], ends[1::2], strict=True)])
    head, opener, inside = source.partition(r"\left(")
    commas = [cut.end() - len(head + opener) for cut in cuts if cut.start() > len(head)]
    if not commas or r"\sim" not in head or not inside.endswith(r"\right)"):
        return source
    inside = inside.removesuffix(r"\right)")
    rows = [inside[a:b].strip() for a, b in zip([0, *commas], [*commas, len(inside)], strict=True)]
    return _aligned(_between(head + r"\Bigl(", ["&" + row for row in rows], r"\Bigr)"))


def _aligned(rows: Sequence[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def visible_width(source: str) -> float:
    """Roughly how many letters wide the printer's LaTeX is when typeset."""
    return _run_width(_TOKEN.findall(source)[::-1])


def _run_width(tokens: list[str]) -> float:
    """Consume tokens, from the end of the list, up to the end of their group."""
    rows = [0.0]
    while tokens and tokens[-1] != "}" and not tokens[-1].startswith(r"\end"):
        if tokens[-1].startswith("\\\\"):
            tokens.pop()
            rows.append(0)
        else:
            rows[-1] += _item_width(tokens)
    del tokens[-1:]
    return max(rows)


def _item_width(tokens: list[str]) -> float:
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _run_width(tokens)
    if token.startswith(r"\begin"):
        return _run_width(tokens) + 3
    if token in (r"\frac", r"\binom"):
        return max(_item_width(tokens), _item_width(tokens)) + (0.5 if token == r"\frac" else 2.5)
    if token in ("^", "_"):
        return 0.65 * _item_width(tokens)
    if token in (r"\left", r"\right", r"\Bigl", r"\Bigr"):
        return 0.5
    if _INVISIBLE.fullmatch(token):
        return 0
    return 3 if _WORDS.fullmatch(token) else 2.2 if token in _SPACED else 0.75 if token in "()," else 1.05


class _Breaker:
    """Cuts a formula into pieces that fit, at its outermost operations first, and fills lines with them."""

    def __init__(self, printer: LatexPrinter, width: float) -> None:
        self.printer, self.width = printer, max(width, 20)

    def lines(self, expr: sp.Basic) -> list[str]:
        lines: list[str] = []
        for piece in self.pieces(expr):
            if lines and visible_width(lines[-1] + piece) <= self.width:
                lines[-1] += piece
            else:
                lines.append(piece.strip())
        return lines

    def pieces(self, expr: sp.Basic, level: Level = Level.LOGIC) -> list[str]:
        box = self.printer.box(expr)
        whole = self.printer.at_least(box, level)
        if visible_width(whole) <= self.width or not (pieces := self._cut(expr)):
            return [whole]
        holds = min(box.level, Level.SUM if expr.is_Add else Level.PRODUCT)
        return pieces if holds >= level else _between(r"\Bigl(", pieces, r"\Bigr)")

    def _cut(self, expr: sp.Basic) -> list[str]:
        printer = self.printer
        if isinstance(expr, MatrixElement) and expr.parent.shape == (1, 1):
            return self.pieces(expr.parent)
        if isinstance(expr, sp.MatAdd):
            signed = [(" - " if minus else " + ", term) for minus, term in matrix_terms(expr)]
            signed[0] = signed[0][0].strip(" +"), signed[0][1]
            return [piece for sign, term in signed for piece in _between(sign, self.pieces(term, Level.OPEN))]
        if isinstance(expr, sp.MatMul):
            return self._factors(expr.args)
        if expr.is_Add:
            terms = printer.signed_terms(expr)
            return [piece for sign, term in terms for piece in _between(sign, self.pieces(term, Level.OPEN))]
        if type(expr) is sp.Mul:
            return self._product(expr)
        if isinstance(expr, Times):
            return self._joined([self.pieces(factor, Level.QUOTIENT) for factor in expr.args], r" \times ")
        if type(expr) is sp.Pow:
            return _between(r"\Bigl(", self.pieces(expr.base), r"\Bigr)" + printer.script("^", expr.exp))
        if isinstance(expr, sp.exp):
            return _between(r"\exp\Bigl\{", self.pieces(expr.exp), r"\Bigr\}")
        if isinstance(expr, sp.Integral | sp.Sum | sp.Product):
            before, after = printer.operator_ends(expr)
            return _between(before, self.pieces(expr.function, Level.OPEN), after)
        if isinstance(expr, sp.Piecewise):
            return [self._cases(expr)]
        if isinstance(expr, sp.Abs):
            return _between(r"\Bigl|", self.pieces(expr.args[0]), r"\Bigr|")
        if isinstance(expr, sp.And | sp.Or):
            return self._joined([self.pieces(a, Level.RELATION) for a in expr.args], printer.mark(type(expr).__name__))
        head, arguments = printer.head_and_arguments(expr)
        if arguments and printer.show(expr) == printer.call(head, arguments).text:
            commas = [_between("", self.pieces(a), ", ") for a in arguments[:-1]] + [self.pieces(arguments[-1])]
            return _between(head + r"\Bigl(", self._joined(commas, ""), r"\Bigr)")
        return []

    def _product(self, expr: sp.Mul) -> list[str]:
        parts = self.printer.quotient(expr)
        if parts.negative:
            return _between("-", self.pieces(negated(expr), Level.OPEN))
        if not parts.below:
            return self._factors(parts.above)
        numbers = [factor for factor in parts.above if factor.is_Number]
        if visible_width(fraction := self.printer.divide(numbers, parts.below).text) <= self.width:
            runs = [[fraction], self._factors(parts.above[len(numbers) :])]
        else:
            below = _between(r"\Bigl(", self.pieces(product(parts.below)), r"\Bigr)^{-1}")
            runs = [self._factors(parts.above), below]
        return self._joined([run for run in runs if run], r" \times ")

    def _factors(self, factors: Sequence[sp.Expr]) -> list[str]:
        runs: list[list[str]] = []
        for factor in factors:
            pieces = self.pieces(factor, Level.PRODUCT)
            if runs and len(runs[-1]) == 1 and visible_width(runs[-1][0] + pieces[0]) <= self.width:
                runs[-1] = _between(runs[-1][0] + self.printer.gap(runs[-1][0], pieces[0]), pieces)
            else:
                runs.append(pieces)
        return self._joined(runs, r" \times ")

    def _cases(self, expr: sp.Piecewise) -> str:
        inner = _Breaker(self.printer, self.width - 4 * _INDENT)
        narrow = _Breaker(self.printer, self.width / 3)
        rows = [(inner.block(value), None if on is sp.true else narrow.block(on)) for value, on in expr.args]
        if visible_width(shown := self.printer.cases(rows).text) <= self.width:
            return shown
        inner.width -= max(visible_width(on or "") for _, on in rows) - 2 * _INDENT
        return self.printer.cases([(inner.block(p.expr), on) for p, (_, on) in zip(expr.args, rows, strict=True)]).text

    def block(self, expr: sp.Basic) -> str:
        lines = self.lines(expr)
        return lines[0] if len(lines) == 1 else _aligned(["&" + line for line in lines])

    @staticmethod
    def _joined(runs: Sequence[list[str]], sign: str) -> list[str]:
        return [piece for index, run in enumerate(runs) for piece in _between(sign if index else "", run)]


def _between(before: str, pieces: Sequence[str], after: str = "") -> list[str]:
    enclosed = [before + pieces[0], *pieces[1:]]
    enclosed[-1] += after
    return enclosed
