"""The names of quantities, and anything that a step can hold as text or LaTeX."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import Generic
from bayes_sym.algebra.tidy import statement, textbook

SHOWN_DIGITS = 6
SHORT_NUMBER = 20  # characters of an exact number whose size can be seen at a glance


class Label(NamedTuple):
    """The name of a quantity, such as π(p | x): a pattern for text and one for LaTeX, and what fills them."""

    text: str
    latex: str
    fields: tuple[Any, ...] = ()

    def render(self, as_latex: bool, names: Any = None) -> str:
        shown = (", ".join(formula(_whole(item), as_latex, names) for item in _listed(field)) for field in self.fields)
        return (self.latex if as_latex else self.text) % tuple(shown)

    def __str__(self) -> str:
        return self.render(as_latex=False)


def _listed(field: Any) -> Sequence[Any]:
    return field if type(field) in (tuple, list) else [field]


def _whole(item: Any) -> Any:
    """In a name such as π(t | x), a vector goes without its index."""
    return item.base.source.base.label if isinstance(item, Expr) and isinstance(item.base, Generic) else item


def formula(item: Any, as_latex: bool, names: Any = None) -> str:
    from bayes_sym import notation

    if isinstance(item, Label):
        return item.render(as_latex, names)
    return (notation.latex if as_latex else notation.text)(written(item), names)


def is_long_number(item: Any) -> bool:
    """Whether it is an exact number in closed form that is too long to be read, or a matrix that holds one."""
    if isinstance(item, sp.MatrixBase):
        return not item.free_symbols and any(map(is_long_number, item))
    is_exact = isinstance(item, sp.Expr) and not (item.free_symbols or item.is_Float or item.is_Matrix)
    return is_exact and len(formula(item, as_latex=False)) > SHORT_NUMBER


def in_few_digits(item: Any) -> Any:
    from bayes_sym.numerics import evaluate

    return item.applyfunc(in_few_digits) if item.is_Matrix else evaluate(item, SHOWN_DIGITS)


def written(item: Any) -> Any:
    """The item in SymPy, as a book would print it under the current facts. A plain tuple is a product f × g."""
    if item is None or isinstance(item, sp.Basic | sp.MatrixBase):
        return item
    if isinstance(item, Label):
        return item._replace(fields=tuple(tuple(map(written, map(_whole, _listed(field)))) for field in item.fields))
    if isinstance(item, Condition):
        with facts.under(facts.NO_FACTS):
            return statement([item])
    if type(item) is tuple:
        from bayes_sym.notation import Times

        return Times(*map(written, item))
    return textbook(item) if isinstance(item, Expr) else written(item.expr)
