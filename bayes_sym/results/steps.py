"""A derivation as data, and as text, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError


class Label(NamedTuple):
    """The name of a quantity, such as π(p | x): a pattern for text and one for LaTeX, and what fills them."""

    text: str
    latex: str
    fields: tuple[Any, ...] = ()

    def render(self, as_latex: bool) -> str:
        shown = (", ".join(formula(item, as_latex) for item in _listed(field)) for field in self.fields)
        return (self.latex if as_latex else self.text) % tuple(shown)

    def __str__(self) -> str:
        return self.render(as_latex=False)


def _listed(field: Any) -> Sequence[Any]:
    return field if type(field) in (tuple, list) else [field]


def formula(item: Any, as_latex: bool, names: Any = None) -> str:
    from bayes_sym import notation

    if isinstance(item, Label):
        return item.render(as_latex)
    return (notation.latex if as_latex else notation.text)(_as_sympy(item), names)


def _as_sympy(item: Any) -> Any:
    if item is None or isinstance(item, Label | sp.Basic | sp.MatrixBase):
        return item
    if isinstance(item, Condition):
        with facts.under(facts.NO_FACTS):
            return statement([item])
    return textbook(item) if isinstance(item, Expr) else _as_sympy(item.expr)


@dataclass(frozen=True)
class Step:
    """`left relation right`, by the rule `name`, under `conditions`. `depth` is how deep a sub-calculation it is.

    A side is a SymPy object, a `Label`, or None in a step that is only words.
    """

    name: str
    reason: str
    left: Any
    relation: str
    right: Any
    conditions: sp.Basic
    depth: int


def steps_of(lines: Iterable[Line]) -> tuple[Step, ...]:
    steps = []
    for line in lines:
        with facts.under(line.known):
            left, right = _as_sympy(line.left), _as_sympy(line.right)
            conditions = statement(line.conditions)
        steps.append(Step(line.name, line.reason or line.name, left, line.relation, right, conditions, line.depth))
    return tuple(step for index, step in enumerate(steps) if step not in steps[:index])


_RELATIONS = {"=": "=", "∝": r"\propto", "~": r"\sim", ">": ">", "≥": r"\geq", "≈": r"\approx"}


def _sentence(step: Step, maths: str, as_latex: bool) -> str:
    from bayes_sym.notation import escape_latex

    words = escape_latex(step.reason) if maths == "latex" else step.reason
    if step.conditions is not sp.true:
        condition = formula(step.conditions, as_latex)
        words += f", for ${condition}$" if as_latex else f", for {condition}"
    return words + ("." if step.left is None else ":")


def _display(step: Step, as_latex: bool) -> str:
    from bayes_sym.notation import latex_lines

    if step.right is None:
        return formula(step.left, as_latex)
    if not as_latex or isinstance(step.right, Label):
        relation = _RELATIONS[step.relation] if as_latex else step.relation
        return f"{formula(step.left, as_latex)} {relation} {formula(step.right, as_latex)}"
    left = step.left.render(as_latex=True) if isinstance(step.left, Label) else step.left
    return latex_lines(left, step.right, relation=_RELATIONS[step.relation])


def explain(steps: Sequence[Step], form: str, detail: str = "full", names: Any = None) -> str:
    if form not in ("text", "markdown", "latex"):
        raise ModelError(f'the format is "text", "markdown" or "latex", not {form!r}')
    as_latex, blocks = form != "text", []
    for index, step in enumerate(steps, start=1):
        sentence = _sentence(step, form, as_latex)
        display = "" if step.left is None else _display(step, as_latex)
        if form == "text":
            blocks.append(f"{index:2}. {sentence}" + (f"\n      {display}" if display else ""))
        elif form == "markdown":
            blocks.append(f"**{index}.** {sentence}" + (f"\n\n$$\n{display}\n$$" if display else ""))
        else:
            blocks.append(sentence + (f"\n\\[\n{display}\n\\]" if display else ""))
    return ("\n\n" if form == "markdown" else "\n").join(blocks)
