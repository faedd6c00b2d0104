"""Derivation files as the blocks of a document, or as one LaTeX macro for each formula."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.claims import Claim, Derivation, Misprint, Section
from bayes_sym.errors import BayesSymError
from bayes_sym.notation import TexEquation, escape_latex, read_latex, text
from bayes_sym.notation.prose import Paragraph
from bayes_sym.notation.spelling import GREEK_NAMES, spell
from bayes_sym.results.result import Result
from bayes_sym.results.solution import clashing, display, names_in
from bayes_sym.surfaces.answers import answer, solution, stated, with_formulas
from bayes_sym.surfaces.documents import Block, Boxed, Heading, Lead
from bayes_sym.surfaces.inline import paragraphs
from bayes_sym.surfaces.recall import Solved

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


class Contents(NamedTuple):
    """What is shown of each claim. `detail` is that of its solution, or None for no solution."""

    answers: bool = True
    detail: str | None = "full"
    verdicts: bool = True


def blocks_of(derivations: Sequence[Derivation], contents: Contents) -> list[Block]:
    """A lone file gives the document its title, and so has no heading of its own."""
    blocks: list[Block] = []
    several = len(derivations) > 1
    for chapter, derivation in enumerate(derivations, start=1):
        blocks += [*[Heading(0, derivation.title, number=str(chapter))] * several, *paragraphs(derivation.text)]
        solved, numbers = Solved(), count(1)
        for entry in derivation.entries:
            if isinstance(entry, Section):
                blocks += [Heading(int(several), entry.title), *paragraphs(entry.text)]
                continue
            solved.begin(f"{chapter}.{next(numbers)}" if several else str(next(numbers)))
            heading = Heading(2, entry.title, _remark(entry, contents), solved.number + "." * (not several))
            blocks += [heading, *paragraphs(entry.text), *(_claim(entry, contents, solved) if contents.answers else ())]
    return blocks


def _remark(claim: Claim, contents: Contents) -> str:
    """A claim that is not accepted is always marked."""
    if not contents.answers or (claim.verdict and not contents.verdicts):
        return ""
    return "misprint refuted" if isinstance(claim, Misprint) and claim.verdict else claim.verdict.status


def _claim(claim: Claim, contents: Contents, solved: Solved) -> Iterator[Block]:
    """The derived formula is always shown, and the stated one only once it is verified."""
    if not claim.verdict:
        yield Paragraph((f"The stated formula is {claim.verdict.status}. What follows is the derived one.",))
    names, result = _names(claim), claim.result
    if isinstance(claim, Misprint) and claim.verdict:
        yield from _misprint(claim)
        yield answer(result, "The right formula is")
    elif contents.detail and len(steps := getattr(claim.worked, "steps", ())) > 1:
        taken = clashing(steps, names)
        yield Lead("Solution.")
        working = solution(claim.worked, solved, contents.detail, {k: v for k, v in names.items() if v not in taken})
        yield from _concluded(working, result)
    else:
        yield from (Lead("Answer."), answer(result))
    if claim.verdict and (form := _stated_form(claim)) is not None:
        defined = tuple(display(name, "=", part) for name, part in names_in([form], names))
        yield Paragraph(("Equivalently:",), (display(result.label, "=", form, names),), defined)


def _concluded(working: Sequence[Paragraph], result: Any) -> list[Block]:
    """A solution with its answer marked: the last formula if that states it, and else a paragraph of its own."""
    *earlier, last = working
    final = answer(result)
    if last.displays and final.displays and _subject(last) == _subject(final):
        return [*earlier, Boxed(*last)]
    return [*working, Lead("Answer."), Boxed(*final) if final.displays else final]


def _subject(paragraph: Paragraph) -> str:
    return re.split(" [=~∝≈] ", paragraph.displays[-1].text)[0]


def _names(claim: Claim) -> dict[Any, str]:
    """The author's names for subexpressions, from `where`."""
    named = (claim.options.get("where") or {}).items() if claim.verdict else ()
    usable = ((part, str(name)) for name, part in named if isinstance(part, sp.Expr) and part.args and spell(str(name)))
    return {part: name for part, name in usable if text(part) != text(name)}  # the printer knows x̄ already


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
    if form.has(MatrixElement) and form.has(sp.Sum):  # SymPy has written a product of matrices out by entries
        return None
    own, derived = text(form, _names(claim)), text(result.expr, _names(claim))
    return None if sorted(own) == sorted(derived) or len(own) > 2 * len(derived) else form


def _misprint(claim: Misprint) -> Iterator[Paragraph]:
    if (printed := _as_read(claim, claim.printed)) is None:
        yield Paragraph((f"As printed: {getattr(claim.printed, 'source', claim.printed)}",))
    else:
        yield Paragraph(("As printed:",), (stated(printed),))
    if witness := claim.refutation.witness:
        opening = "It fails " if witness.point else "It fails: "
        yield Paragraph(with_formulas(lambda show: f"{opening}{witness.sentence(show)}."))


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
