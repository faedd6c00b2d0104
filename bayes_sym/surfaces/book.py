"""Derivation files as the blocks of a document, or as one LaTeX macro for each formula."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.claims import Claim, Derivation, Misprint, Section
from bayes_sym.errors import BayesSymError
from bayes_sym.notation import TexEquation, escape_latex, read_latex, text
from bayes_sym.notation.prose import Maths, Paragraph
from bayes_sym.notation.spelling import GREEK_NAMES, spell
from bayes_sym.results.result import Result
from bayes_sym.results.solution import clashing, display, names_in, shown
from bayes_sym.results.steps import Step
from bayes_sym.surfaces.answers import answer, solution, stated
from bayes_sym.surfaces.documents import Block, Heading

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


class Contents(NamedTuple):
    """What is shown of each claim. `detail` is that of its solution, or None for no solution."""

    answers: bool = True
    detail: str | None = "full"


def blocks_of(derivations: Sequence[Derivation], contents: Contents) -> list[Block]:
    """A lone file gives the document its title, and so has no heading of its own."""
    blocks: list[Block] = []
    several = len(derivations) > 1
    for derivation in derivations:
        blocks += [Heading(0, derivation.title)] * several + _prose(derivation.text)
        solved: list[Step] = []
        for entry in derivation.entries:
            if isinstance(entry, Section):
                blocks += [Heading(int(several), entry.title), *_prose(entry.text)]
            else:
                blocks += _claim(entry, contents, solved)
    return blocks


def _prose(source: str) -> list[Paragraph]:
    return [Paragraph((" ".join(part.split()),)) for part in re.split(r"\n\s*\n", source) if part.strip()]


def _claim(claim: Claim, contents: Contents, solved: list[Step]) -> Iterator[Block]:
    """The derived formula is always shown, and the stated one only once it is verified."""
    if not contents.answers:
        yield Heading(2, claim.title)
        yield from _prose(claim.text)
        return
    is_misprint = isinstance(claim, Misprint) and bool(claim.verdict)
    yield Heading(2, claim.title, "misprint refuted" if is_misprint else claim.verdict.status)
    yield from _prose(claim.text)
    if not claim.verdict:
        yield Paragraph((f"The stated formula is {claim.verdict.status}. What follows is the derived one.",))
    names, result = _names(claim), claim.result
    if isinstance(claim, Misprint) and is_misprint:
        yield from _misprint(claim)
        yield answer(result, "The right formula is")
    elif contents.detail and isinstance(result, Result) and len(result.steps) > 1:
        taken = clashing(result.steps, names)
        yield from solution(result, solved, contents.detail, {k: v for k, v in names.items() if v not in taken})
    else:
        yield answer(result)
    if claim.verdict and (form := _stated_form(claim)) is not None:
        defined = tuple(display(name, "=", part) for name, part in names_in([form], names))
        yield Paragraph(("Equivalently:",), (display(result.label, "=", form, names),), defined)


def _names(claim: Claim) -> dict[Any, str]:
    """The author's names for subexpressions, from `where`."""
    named = (claim.options.get("where") or {}).items() if claim.verdict else ()
    return {part: str(name) for name, part in named if isinstance(part, sp.Expr) and part.args and spell(str(name))}


def _as_read(claim: Claim, formula: Any) -> Any:
    """An author's LaTeX is read and printed afresh, so that none of its commands is run. None if it is no formula."""
    if not isinstance(formula, str | TexEquation):
        return formula
    where = {str(name): part for name, part in (claim.options.get("where") or {}).items()}
    own = getattr(claim.result, "symbols", None)
    symbols = [each.source for each in own] if own is not None else getattr(claim.result, "free_symbols", ())
    try:
        read = read_latex(formula, symbols, where)
    except BayesSymError:
        return None
    side = read.sides[-1]
    if "∝" in (read.subject_relation, *read.relations) or read.condition is not sp.true:
        return None
    return sp.Float(side.expr, side.digits) if side.last_place else side.expr


def _stated_form(claim: Claim) -> sp.Expr | None:
    """The claim, if it is the same quantity under the same conditions, written otherwise and not far longer."""
    result = claim.result
    if type(result) is not Result or result.label is None or claim.options.keys() - {"where"}:
        return None
    form = _as_read(claim, claim.claimed)
    if not isinstance(form, sp.Expr) or not set() < form.free_symbols <= result.expr.free_symbols:
        return None
    own, derived = text(form, _names(claim)), text(result.expr, _names(claim))
    return None if sorted(own) == sorted(derived) or len(own) > 2 * len(derived) else form


def _misprint(claim: Misprint) -> Iterator[Paragraph]:
    if (printed := _as_read(claim, claim.printed)) is None:
        yield Paragraph((f"As printed: {getattr(claim.printed, 'source', claim.printed)}",))
    else:
        yield Paragraph(("As printed:",), (stated(printed),))
    if witness := claim.refutation.witness:
        formulas: list[Maths] = []

        def placeholder(item: Any) -> str:
            formulas.append(shown(sp.sympify(item, strict=True)))
            return "\0"

        first, *rest = f"It fails{' ' if witness.point else ': '}{witness.sentence(placeholder)}.".split("\0")
        yield Paragraph((first, *(part for pair in zip(formulas, rest, strict=True) for part in pair)))


def macros(derivations: Sequence[Derivation]) -> str:
    """`\\newcommand`s for math mode, each named after its claim's title: "Bayes risk" gives `\\bsBayesRisk`."""
    lines, taken = [], set()
    for claim in (claim for derivation in derivations for claim in derivation.claims):
        names = (_command(claim.title + (f" {index}" if index > 1 else "")) for index in count(1))
        taken.add(name := next(name for name in names if name not in taken))
        body = claim.result.latex() if type(claim.result) is Result else stated(claim.result).latex
        lines += [f"% {escape_latex(claim.title)}", f"\\newcommand{{\\{name}}}{{{body}}}"]
    return "\n".join(lines) + "\n"


def _command(title: str) -> str:
    """TeX's names hold only letters, so digits and Greek letters are spelt out."""
    plain = unicodedata.normalize("NFKD", title.replace("'", ""))
    spelt = "".join(
        f" {_DIGITS[int(c)]} " if c in "0123456789" else f" {GREEK_NAMES[c]} " if c in GREEK_NAMES else c
        for c in plain
        if not unicodedata.combining(c)
    )
    return "bs" + "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z]+", spelt) or ["formula"])
