"""Any result or stated value as a paragraph that displays it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeGuard

import sympy as sp

from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.notation.lines import WIDTH, stacked
from bayes_sym.notation.prose import Maths, Paragraph
from bayes_sym.numerics import evaluate
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Result
from bayes_sym.results.solution import display, shown, worked
from bayes_sym.results.verdict import Verdict
from bayes_sym.special import ArgMin, Root
from bayes_sym.surfaces.recall import Solved

DIGITS, LISTED_DIGITS = 6, 8
SHORT_COLUMN = 5


def answer(item: Any, *opening: str | Maths) -> Paragraph:
    """The item after some opening words, with the conditions under which it holds."""
    if isinstance(item, Verdict) or (isinstance(item, bool) and not opening):
        return Paragraph(with_formulas(lambda show: _in_words(item, show)))
    conditions = item.conditions if isinstance(item, Result) else sp.true
    if _is_a_bare_density(item):
        conditions = sp.And(item.support, conditions)
    if conditions is not sp.true:
        opening = (*opening, ", for " if opening else "For ", shown(conditions))
    return Paragraph((*opening, ":") if opening else (), (_with_decimals(item),))


def _is_a_bare_density(item: Any) -> TypeGuard[Law]:
    """Whether it is a law that has no short form such as p ~ Beta(a, b)."""
    return isinstance(item, Law) and " ~ " not in item._answer(as_latex=False)


def _in_words(verdict: Verdict | bool, show: Callable[[Any], str]) -> str:
    if isinstance(verdict, bool):
        return f"{verdict}."
    status = "" if hasattr(verdict, "argument") and verdict.status != "supported" else verdict.status
    sentences = [": ".join(filter(None, (status, verdict.reason))) or verdict.status, *verdict.details(show)]
    return " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)


def with_formulas(write: Callable[[Callable[[Any], str]], str]) -> tuple[str | Maths, ...]:
    """The words that `write` gives, with each formula that it shows kept apart for typesetting."""
    formulas: list[Maths] = []

    def placeholder(item: Any) -> str:
        formulas.append(shown(item if isinstance(item, Label) else _printable(item)))
        return f"\0{len(formulas) - 1}\0"

    parts = write(placeholder).split("\0")
    return tuple(formulas[int(part)] if index % 2 else part for index, part in enumerate(parts))


def _with_decimals(item: Any) -> Maths:
    """A number that has no short closed form is given in decimals alone."""
    if (number := decimals(item)) is None or "≈" in stated(item).text:
        return stated(item)
    if isinstance(number, sp.FiniteSet):
        return display(item.label, "=", number)
    if item.label and _is_unwieldy(item.expr):
        return display(item.label, "≈", number)
    exact, rounded = stated(item), shown(number)
    return Maths(f"{exact.text} ≈ {rounded.text}", rf"{exact.latex} \approx {rounded.latex}")


def solution(result: Any, solved: Solved, detail: str, names: Any = None) -> list[Paragraph]:
    """The steps of a result or a verdict, but for those that are `solved` already, to which they are added."""
    paragraphs = worked(solved.unseen(result.steps), detail, names, solved.rules)
    solved.add(result.steps)
    if (number := decimals(result)) is None or number == result.steps[-1].right:
        return paragraphs
    return [*paragraphs, Paragraph(("In decimals:",), (display(result.label or Label("result", ""), "≈", number),))]


def stated(item: Any) -> Maths:
    """The item as one displayed formula, with its name if it has one."""
    if isinstance(item, Mapping):
        pairs = [display(_named(key), "=", _printable(value)) for key, value in item.items()]
        return Maths(",  ".join(pair.text for pair in pairs), stacked(r",\quad ".join(pair.latex for pair in pairs)))
    if not isinstance(item, Result):
        return display(_printable(item), "", None)
    if (readable := getattr(item, "readable", item.expr)) is not item.expr:
        return display(item.label, "=" if isinstance(readable, sp.FiniteSet) else "≈", readable)
    text = item._answer(as_latex=False)
    if _is_a_bare_density(item):
        name = item.label or Label("f(%s)", "f(%s)", ([variable.source for variable in item.variables],))
        return display(name, "∝" if text.startswith(f"{name} ∝") else "=", item.expr)
    if type(item)._answer is not Result._answer:
        return Maths(text, stacked(item._answer(as_latex=True)))
    return display(item.label, "=", _in_a_row(item.expr)) if item.label else display(_in_a_row(item.expr), "", None)


def _in_a_row(value: Any) -> Any:
    """A short column of numbers is read more easily as a list."""
    is_column = isinstance(value, sp.MatrixBase) and value.cols == 1 and value.rows <= SHORT_COLUMN
    return sp.Tuple(*value) if is_column and not value.free_symbols else value


def _named(key: Any) -> Any:
    return sp.Symbol(key) if isinstance(key, str) else _printable(key)


def decimals(item: Any) -> Any:
    """The value in decimals, if the item is a result without symbols, and is not plain as it stands."""
    if not isinstance(item, Result) or isinstance(item, Law) or item.expr.free_symbols:
        return None
    if isinstance(item.expr, sp.Float) or item.expr is sp.oo or getattr(item.expr, "q", 0) in (1, 2, 4, 5, 10):
        return None
    try:
        return _in_a_row(item.evalf(DIGITS))
    except BayesSymError:
        return None


def _is_unwieldy(number: sp.Basic) -> bool:
    return bool(number.has(sp.Integral, sp.Sum, Root, ArgMin)) or len(shown(number).text) > WIDTH


def _printable(item: Any) -> Any:
    """A SymPy object. In a list or a dict, an unwieldy number is given in decimals."""
    if isinstance(item, list | tuple):
        entries = map(_printable, item)
        return sp.Tuple(*(each.evalf(LISTED_DIGITS) if each.is_Float else each for each in entries))
    try:
        value = sp.sympify(item, strict=True)
    except sp.SympifyError:
        return sp.Symbol(str(getattr(item, "status", item)))
    if isinstance(value, sp.Expr) and not value.free_symbols and _is_unwieldy(value):
        with suppress(BayesSymError):
            return evaluate(value, DIGITS)
    return value
