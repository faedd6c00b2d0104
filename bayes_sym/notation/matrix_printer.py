"""What the two notations share for matrix expressions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from .arithmetic import ArithmeticPrinter, Box, Level
from .ordering import flat_factors, is_negative, negated, product

MOST_SHOWN = 1000  # rows or columns, beyond which only the ends are


def matrix_terms(total: sp.MatAdd) -> list[tuple[bool, sp.Expr]]:
    """Whether each term is subtracted, and the term without that sign. Those that are added come first."""
    terms = []
    for term in total.args:
        if isinstance(term, sp.MatMul) and is_negative(scale := _scale(term)):
            rest = [factor for factor in flat_factors(negated(scale)) if factor != 1]
            terms.append((True, sp.MatMul(*rest, *(arg for arg in term.args if arg.is_Matrix))))
        else:
            terms.append((False, term))
    return sorted(terms, key=lambda pair: pair[0])


def _scale(expr: sp.MatMul) -> sp.Expr:
    return product(arg for arg in expr.args if not arg.is_Matrix)


class MatrixPrinter(ArithmeticPrinter):
    @abstractmethod
    def table(self, rows: Sequence[Sequence[str]]) -> Box:
        """Cells in brackets."""

    @abstractmethod
    def matrix_power(self, exponent: sp.Expr) -> str: ...

    def _MatrixBase(self, matrix: sp.MatrixBase) -> Box:
        rows, cols = (range(size) if size <= MOST_SHOWN else (0, 1, None, -1) for size in matrix.shape)
        dots = self.mark("dots")
        return self.table([[dots if None in (i, j) else self.show(matrix[i, j]) for j in cols] for i in rows])

    def _BlockMatrix(self, matrix: sp.BlockMatrix) -> Box:
        rows = matrix.blocks.tolist()
        return self.table([[self.show(b[0, 0] if b.shape == (1, 1) else b) for b in row] for row in rows])

    def _MatMul(self, expr: sp.MatMul) -> Box:
        matrices = [self.box(arg) for arg in expr.args if arg.is_Matrix]
        parts = self.quotient(_scale(expr))
        scalars = [self.divide(parts.above, parts.below)] if parts.below else list(map(self.box, parts.above))
        if not parts.below and any(isinstance(factor, MatrixElement) for factor in parts.above):
            scalars = [self.multiply(scalars)._replace(level=Level.SUM)]  # (y'y) V, and not y'y V
        box = self.multiply(scalars + matrices)
        return Box("-" + self.at_least(box, Level.OPEN), Level.SUM) if parts.negative else box

    def _MatAdd(self, total: sp.MatAdd) -> Box:
        shown = "".join(
            (" - " if minus else " + ") + self.show(term, Level.OPEN) for minus, term in matrix_terms(total)
        )
        return Box(shown[3:] if shown.startswith(" + ") else "-" + shown[3:], Level.SUM)

    def _MatPow(self, power: sp.MatPow) -> Box:
        return self.raised(power.base, self.matrix_power(power.exp))

    def _Transpose(self, matrix: sp.Transpose) -> Box:
        return self.raised(matrix.arg, self.mark("transpose"))

    def _Identity(self, _: sp.Basic) -> Box:
        return Box("I")

    def _ZeroMatrix(self, _: sp.Basic) -> Box:
        return Box("0")

    def _OneMatrix(self, ones: sp.OneMatrix) -> Box:
        column, row = (self.mark("indicator") + self.script("_", size) for size in ones.shape)
        sides = [Box(column)] * (ones.rows != 1) + [Box(row + self.mark("transpose"), Level.POWER)] * (ones.cols != 1)
        return self.multiply(sides)

    def _MatrixSlice(self, part: sp.MatrixSlice) -> Box:
        if part.parent.is_Identity and part.shape == (part.parent.rows, 1):
            return self.name("e", [part.colslice[0]])
        ranges = ", ".join(":".join(map(self.show, each[: 2 + (each[2] != 1)])) for each in part.args[1:])
        return Box(self.show(part.parent, Level.ATOM) + self.fence("[", ranges, "]"), Level.POWER)

    def _MatrixElement(self, element: sp.Expr) -> Box:
        matrix, *indices = element.args
        if matrix.shape == (1, 1):
            return self.box(matrix)
        indices = indices[:1] if matrix.cols == 1 else indices
        if isinstance(matrix, sp.MatrixSymbol):
            return self.name(matrix.name, indices)
        return Box(self.fence("[", self.show(matrix), "]") + self.script("_", *indices), Level.POWER)
