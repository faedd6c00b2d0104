"""One line of Unicode, for a terminal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp

from .arithmetic import Box, Level, Names
from .ordering import BIG_OPERATORS
from .printer import Printer
from .signs import Sign
from .spelling import ACCENTS, spell

_SUPERSCRIPT_DIGITS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def text(expr: Any, names: Names | None = None) -> str:
    """`expr` on one line, such as `1/(4 (1 + √n)^2)`. `names` maps subexpressions to the names to show for them."""
    printer = TextPrinter(names)
    return printer.show(printer.prepare(expr))


class TextPrinter(Printer):
    def fence(self, left: str, inside: str, right: str) -> str:
        return f"abs({inside})" if left == "|" and "|" in inside else left + inside + right

    def name(self, name: str, indices: Sequence[sp.Basic] = ()) -> Box:
        index = self.script("_", *indices) if indices else ""
        parts = spell(name)
        if parts is None:
            shown = "".join(c if c.isprintable() else " " for c in name)
            return Box((shown if shown.isidentifier() else f'"{shown}"') + index)
        shown = parts.base + ACCENTS.get(parts.accent, "")
        if parts.subscript.isdigit() and "_" not in name:
            shown += parts.subscript
        elif parts.subscript:
            shown += "_" + (parts.subscript if parts.subscript.isalnum() else f"({parts.subscript})")
        shown += index + "'" * parts.primes
        return Box(f"{shown}^{parts.superscript}", Level.POWER) if parts.superscript else Box(shown)

    def script(self, mark: str, *parts: sp.Basic) -> str:
        shown = self.listed(parts)
        if len(parts) == 1 and (parts[0].is_Atom or isinstance(parts[0], sp.Tuple | sp.Indexed)):
            return mark + self.show(parts[0], Level.ATOM)
        return f"{mark}({shown})"

    def under(self, operator: str, condition: str) -> str:
        return f"{operator}_{condition}" if condition.isalnum() else f"{operator}_({condition})"

    def decimal(self, digits: str, exponent: int) -> str:
        return f"{digits}e{exponent}"

    def radical(self, radicand: sp.Expr) -> Box:
        inside = self.box(radicand)
        bare = inside.level is Level.ATOM and not inside.text.endswith(")")
        return Box("√" + (inside.text if bare else f"({inside.text})"), Level.POWER)

    def divide(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> Box:
        is_open = above and isinstance(above[-1], BIG_OPERATORS) and above[-1] not in self.whole_samples
        if is_open and not any(f.has(*BIG_OPERATORS) for f in below):
            return self.multiply([self.slash(above[:-1], below), self.box(above[-1])])
        if above and above[-1] in self.whole_samples and not self.show(above[-1]).startswith("Σ("):
            top = self.multiply([*map(self.box, above[:-1]), Box(f"({self.show(above[-1])})")])
            return Box(f"{top.text}/{self.at_least(self.multiply(map(self.box, below)), Level.POWER)}", Level.QUOTIENT)
        return self.slash(above, below)

    def gap(self, left: str, right: str) -> str:
        if left.endswith(("ᵀ", "⁻¹")):
            return ""
        if re.match(r"\d(?![{_])", right):
            return " · "
        return "" if left.isdigit() and right.startswith("π") else " "

    def sign(self, sign: Sign) -> str:
        return sign.text

    def word(self, name: str) -> str:
        return name

    def hypergeometric(self, p: int, q: int) -> str:
        return f"{p}F{q}".translate(_SUBSCRIPT_DIGITS)

    def cases(self, rows: Sequence[tuple[str, str | None]]) -> Box:
        return Box("{" + "; ".join(f"{value} if {on}" if on else f"{value} otherwise" for value, on in rows) + "}")

    def _binomial(self, coefficient: sp.Expr) -> Box:
        return self.call("C", coefficient.args)

    def table(self, rows: Sequence[Sequence[str]]) -> Box:
        return Box("[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]")

    def matrix_power(self, exponent: sp.Expr) -> str:
        return str(exponent).translate(_SUPERSCRIPT_DIGITS) if exponent.is_Integer else self.script("^", exponent)

    def _ExprWithLimits(self, node: sp.Expr) -> Box:
        if node not in self.whole_samples:
            return super()._ExprWithLimits(node)
        inside = self.box(node.function)
        is_tight = isinstance(node, sp.Sum) and inside.level is not Level.PRODUCT
        shown = self._over_sample(node, self.mark(type(node).__name__), self._enclosed(inside))
        return Box(shown, Level.POWER if is_tight and inside.level is not Level.OPEN else Level.OPEN)

    def _enclosed(self, body: Box) -> str:
        return body.text if body.level is Level.OPEN else self.at_least(body, Level.PRODUCT)

    def _Greatest(self, node: sp.Expr) -> Box:
        if node not in self.whole_samples:
            return super()._Greatest(node)
        sign = "max" if type(node).__name__ == "Greatest" else "min"
        return Box(self._over_sample(node, sign, self._enclosed(self.box(node.function))), Level.OPEN)

    def rank(self, rank: sp.Expr, limits: sp.Tuple) -> str:
        """With the size, since plain brackets only group a subscript here."""
        return f"_({self.show(rank)}:{self.show(limits[2] - limits[1] + 1)})"

    def _over_sample(self, node: sp.Expr, sign: str, body: str) -> str:
        """Σx_i. The index is named only if the entries have another."""
        index = node.limits[0][0]
        bound = {each.limits[0][0] for each in self.whole_samples if node.has(each)}
        if any(i.free_symbols - bound for entry in node.function.atoms(sp.Indexed) for i in entry.indices):
            return f"{self.under(sign, self.show(index))} {body}"
        return sign + " " * ((len(sign) > 1 and body[0] != "(") or bool(re.match("[a-z]{2}", body))) + body
