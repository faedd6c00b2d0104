"""Edits of an expression tree that keep its unevaluated shape."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from bayes_sym.sealing import binder


class Times(sp.Expr):
    """A product whose factors are shown apart and in order, as likelihood × prior."""

    is_commutative = True

    def doit(self, **_: object) -> sp.Expr:
        return sp.Mul(*self.args)


class Phrase(sp.Dummy):
    """A name that has been typeset already, such as E[p | x]. Its own name is the text."""

    __slots__ = ("latex",)

    @classmethod
    def of(cls, text: str, latex: str) -> Phrase:
        phrase = cls(text)
        phrase.latex = latex
        return phrase


def size(expr: sp.Basic) -> int:
    """The number of nodes, an indexed name counting as one."""
    return (
        1
        if isinstance(expr, sp.Indexed | sp.MatrixSymbol | sp.Identity | sp.OneMatrix)
        else 1 + sum(size(arg) for arg in expr.args)
    )


def rebuild(node: sp.Basic, args: Sequence[sp.Basic]) -> sp.Basic:
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    if type(node) in (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.lowergamma, sp.uppergamma):
        return node.func(*args, evaluate=False)
    if isinstance(node, sp.Integral | sp.Sum):
        return binder(type(node), *args)
    return node.func(*args)


def replace(expr: sp.Basic, old: sp.Basic, new: sp.Basic) -> sp.Basic:
    return new if expr == old else rebuild(expr, [replace(arg, old, new) for arg in expr.args])
