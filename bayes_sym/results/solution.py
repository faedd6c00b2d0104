"""Steps as the paragraphs of a worked solution."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import sympy as sp

from bayes_sym import notation
from bayes_sym.errors import ModelError, require_option
from bayes_sym.notation.lines import WIDTH, stacked, visible_width
from bayes_sym.notation.prose import Maths, Paragraph
from bayes_sym.notation.trees import Phrase
from bayes_sym.notation.trees import replace as replaced
from bayes_sym.results.labels import Label, formula
from bayes_sym.results.steps import Step
from bayes_sym.results.wording import IDENTITIES, OPENINGS, cited, identity
from bayes_sym.special import Root

_RELATIONS = {"∝": r"\propto", "~": r"\sim", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "∈": r"\in", "→": r"\to"}
_WORKING = {"objective", "slope", "root", "candidate", "score", "curvature", "square"}  # left out in brief
_RUNNING_ON = (" for", " let", " the point")  # reasons whose short formula ends their sentence
LEAST_ABBREVIATED = 11  # nodes


def worked(
    steps: Sequence[Step], detail: str = "full", names: Any = None, quoted: Iterable[str] = ()
) -> list[Paragraph]:
    """One paragraph for each run of steps that have the same reason. `quoted` are identities not to state again."""
    require_option(detail, "the detail", "full", "brief")
    steps = list(_brief(steps) if detail == "brief" else steps)
    if names is not None and (taken := clashing(steps, names)):
        raise ModelError(f"the name {min(taken)} is a symbol of the derivation already: choose another")
    if steps and steps[0].reason == "Hence":
        steps[0] = replace(steps[0], reason="The formula is")
    author = _Author(steps, names, quoted)
    runs = groupby(steps, key=lambda step: (step.reason, step.settings, step.conditions, step.depth))
    return [*author.opening(), *(author.paragraph(list(run), detail == "full") for _, run in runs)]


def shown(item: Any, names: Any = None) -> Maths:
    return Maths(formula(item, False, names), formula(item, True, names))


def display(left: Any, relation: str, right: Any, names: Any = None) -> Maths:
    """`left relation right`, or `left` alone if there is no right, with the LaTeX broken to fit a page."""
    if isinstance(left, Label) and left.text == "result":  # a quantity that has no name
        left, right = right, None
    if right is None and not isinstance(left, Label):
        return Maths(formula(left, False, names), notation.latex_lines(None, left, names, relation=""))
    first, sign = shown(left, names), _RELATIONS.get(relation, relation)
    if right is None:
        return Maths(first.text, stacked(first.latex))
    second = shown(right, names)
    if isinstance(right, Label):
        latex = stacked(f"{first.latex} {sign} {second.latex}")
    else:
        latex = notation.latex_lines(first.latex if isinstance(left, Label) else left, right, names, sign)
    return Maths(f"{first.text} {relation} {second.text}", latex)


def clashing(steps: Sequence[Step], names: Any) -> set[str]:
    """The user's names that are symbols of the derivation already, and are not themselves renamed."""
    names = notation.checked_names(names)
    symbols = {symbol for each in _formulas([(s.left, s.right) for s in steps]) for symbol in each.atoms(sp.Symbol)}
    taken = {notation.text(symbol) for symbol in symbols if symbol not in names}
    return {str(name) for name in names.values() if notation.text(name) in taken}


def names_in(formulas: Sequence[sp.Basic], names: Any) -> list[tuple[sp.Symbol, sp.Basic]]:
    """The user's names that the formulas use, and what they stand for. A renamed symbol needs no definition."""
    return [
        (name, part)
        for part, name in notation.checked_names(names).items()
        if not part.is_Symbol and any(notation.text(each, {part: name}) != notation.text(each) for each in formulas)
    ]


def is_calculus(step: Step) -> bool:
    return step.name != "square" and isinstance(step.left, sp.Expr) and step.left.has(sp.Integral, sp.Sum)


def _brief(steps: Sequence[Step]) -> Iterator[Step]:
    """The milestones, each citing the identities that led to it."""
    rules: dict[str, None] = {}
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if is_calculus(step) or step.name in OPENINGS:
            if step.name in IDENTITIES or step.reason == f"By {cited(step.name)}":
                rules[cited(step.name)] = None
        elif step.name == "Bayes" and following is not None and following.name == "kernel":
            continue
        elif step.name == "kernel":
            yield replace(step, reason="Likelihood times prior, without constant factors")
        elif step.name not in _WORKING:
            if rules and step.reason in ("So", "Hence"):
                step = replace(step, reason="By " + " and ".join(rules))
            rules = rules if step.left is None else {}
            yield step


def _formulas(item: Any) -> Iterator[sp.Basic]:
    if isinstance(item, Label):
        yield from _formulas(item.fields)
    elif type(item) in (tuple, list):
        for each in item:
            yield from _formulas(each)
    elif isinstance(item, sp.Basic):
        yield item


class _Author:
    """Writes the paragraphs in order, remembering which identities and abbreviations the reader has met."""

    def __init__(self, steps: Sequence[Step], names: Any, quoted: Iterable[str]) -> None:
        self.names = notation.checked_names(names)
        self.formulas = list(_formulas([(step.left, step.right, step.settings) for step in steps]))
        self.taken = {symbol for each in self.formulas for symbol in each.atoms(sp.Symbol)} | {*self.names.values()}
        self.quoted = set(quoted)
        self.moments: dict[sp.Expr, Phrase] = {}
        self.abbreviations: dict[sp.Symbol, sp.Expr] = {}

    def opening(self) -> list[Paragraph]:
        used = names_in(self.formulas, self.names)
        return [Paragraph(("Write ", *self._equations(used, None), "."))] if used else []

    @staticmethod
    def _equations(pairs: Iterable[tuple[Any, Any]], names: Any) -> list[str | Maths]:
        words: list[str | Maths] = []
        for pair in pairs:
            words += [" and ", shown(Label("%s = %s", "%s = %s", pair), names)]
        return [", " if word == " and " and index < len(words) - 2 else word for index, word in enumerate(words)][1:]

    def paragraph(self, run: Sequence[Step], quoting: bool) -> Paragraph:
        step = run[0]
        words = _typeset(step.reason)
        if step.settings:
            words += [" ", *self._equations(step.settings, self.names)]
        elif quoting and step.name not in self.quoted:
            self.quoted.add(step.name)
            words += self._quotation(step)
        if len(run) == 1 and step.left is not None and step.right is None and step.reason.endswith(_RUNNING_ON):
            words, run = [step.reason, " ", shown(step.left, self.names)], []
        if step.conditions is not sp.true:
            condition = shown(step.conditions, self.names)
            lowered = f", {step.reason[0].lower()}{str(words[0])[1:]}"
            words = [*words, ", when ", condition] if len(words) == 1 else ["When ", condition, lowered, *words[1:]]
        before = set(self.abbreviations)
        displays = tuple(self._display(each) for each in run if each.left is not None)
        defined = tuple(display(k, "=", v, self.names) for k, v in self.abbreviations.items() if k not in before)
        return Paragraph((*words, ":" if displays else "."), displays, defined, step.depth, numbered=True)

    def _quotation(self, step: Step) -> list[str | Maths]:
        general = identity(step.name, {symbol.name for symbol in self.taken})
        if general is None or not step.reason.endswith(cited(step.name)):
            return []
        return [", ", shown(Label("%s = %s", "%s = %s", general[:2])), " for ", shown(general.conditions)]

    def _display(self, step: Step) -> Maths:
        right, names = step.right, self.names
        if step.name == "moment" and step.conditions is sp.true and isinstance(right, sp.Expr) and right.free_symbols:
            self.moments |= {right: Phrase.of(*shown(step.left, names))} if right.args else {}
        if step.name == "slope":
            names = self.moments | names
        is_read_off = step.name == "square" and not right.has(sp.MatrixSymbol)  # its parts are the point
        if not is_read_off and (_is_long(step.left, names) or _is_long(right, names)):
            names = self._abbreviated(sp.Tuple(*_formulas([step.left, right])), names)
        return display(step.left, step.relation, right, names)

    def _abbreviated(self, sides: sp.Tuple, names: dict[Any, Any]) -> dict[Any, Any]:
        """The names, with the earlier abbreviations, and with new ones for what is long and repeats."""
        bound = {v for node in sp.preorder_traversal(sides) for v in getattr(node, "bound_symbols", ())}
        earlier = {part: name for name, part in self.abbreviations.items() if not part.free_symbols & bound}
        names = {part: name for part, name in earlier.items() if part not in sides} | names
        for part, name in names.items():
            sides = replaced(sides, part, name)
        _, new = notation.abbreviate(sides, self.taken, LEAST_ABBREVIATED)
        searches = [node for node in sides.atoms(Root) if node not in sides and not node.free_symbols & bound]
        if len(searches) == 1 and all(symbol.name != "K" for symbol in self.taken):
            new = {sp.Symbol("K"): searches[0]}
        new = {name: part for name, part in new.items() if part.free_symbols.isdisjoint(names.values())}
        self.abbreviations |= new
        self.taken |= set(new)
        return {part: name for name, part in new.items()} | names


def _typeset(reason: str) -> list[str | Maths]:
    """A divergence is reported in text, whose leading term is read back for a document."""
    if found := re.fullmatch(r"(.* behaves like )(.+)( as \S+ → \S+)", reason):
        with suppress(ModelError):
            return [found[1], Maths(found[2], notation.latex(notation.read_formula(found[2]))), found[3]]
    return [reason]


def _is_long(side: Any, names: Any) -> bool:
    return side is not None and visible_width(formula(side, True, names)) > 0.8 * WIDTH
