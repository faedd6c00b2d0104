"""Paragraphs of words and formulas, as text, Markdown or LaTeX. The words stay words in each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bayes_sym.errors import require_option

from .escaping import escape_latex, escape_markdown

TEXT_WIDTH = 100
_BREAK = re.compile(r"(?<=[,;]) +(?=\S)| (?=[-+=∝~×] |if )|(?<=\S)(?=/)| (?=\S)")


class Maths(NamedTuple):
    """One formula in both notations."""

    text: str
    latex: str


class Paragraph(NamedTuple):
    """A sentence, the formulas that it displays, and the `definitions` of the abbreviations in them."""

    words: tuple[str | Maths, ...]
    displays: tuple[Maths, ...] = ()
    definitions: tuple[Maths, ...] = ()
    depth: int = 0
    numbered: bool = False

    def sentence(self, escape: Callable[[str], str], inline: Callable[[Maths], str]) -> str:
        return "".join(inline(word) if isinstance(word, Maths) else escape(word) for word in self.words)

    def blocks(self, sentence: str, display: Callable[[Maths], str]) -> list[str]:
        """The sentence and the displays in reading order, without the sentence if it is empty."""
        where = ["where", *map(display, self.definitions)] if self.definitions else []
        return [*([sentence] if sentence else []), *map(display, self.displays), *where]


def render(paragraphs: Iterable[Paragraph], form: str) -> str:
    """The paragraphs as "text", "markdown" or "latex". LaTeX needs only amsmath and amssymb, and is not numbered."""
    require_option(form, "the format", "text", "markdown", "latex")
    write, count, blocks = {"text": _text, "markdown": _markdown, "latex": _latex}[form], 0, []
    for paragraph in paragraphs:
        count += paragraph.numbered
        blocks += write(paragraph, count if paragraph.numbered else 0)
    return ("\n\n" if form == "markdown" else "\n").join(blocks)


def _dollars(maths: Maths) -> str:
    return f"${maths.latex}$"


def _latex(paragraph: Paragraph, _: int) -> list[str]:
    return paragraph.blocks(paragraph.sentence(escape_latex, _dollars), lambda maths: f"\\[\n{maths.latex}\n\\]")


def _markdown(paragraph: Paragraph, number: int) -> list[str]:
    sentence = (f"**{number}.** " if number else "") + paragraph.sentence(escape_markdown, _dollars)
    return paragraph.blocks(sentence, lambda maths: f"$$\n{maths.latex}\n$$")


def _text(paragraph: Paragraph, number: int) -> list[str]:
    margin = " " * (4 * bool(number) + 2 * min(paragraph.depth, 4))
    first = f"{number:2}. ".rjust(len(margin)) if number else margin
    sentence = paragraph.sentence(str, lambda maths: maths.text.replace(" ", "\0"))
    lines = _filled(sentence.split(" "), first, margin) if sentence else []
    formulas = [maths.text for maths in paragraph.displays] + [f"where {maths.text}" for maths in paragraph.definitions]
    return [*lines, *(line for each in formulas for line in broken(each, margin + "  "))]


def _filled(words: Sequence[str], first: str, margin: str) -> list[str]:
    lines = [first + words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < TEXT_WIDTH:
            lines[-1] += " " + word
        else:
            lines.append(margin + word)
    return [line.replace("\0", " ") for line in lines]


def broken(formula: str, margin: str = "", width: int = TEXT_WIDTH) -> list[str]:
    """A formula in text over several lines, cut where the fewest brackets are open, and at a relation by choice."""
    depths, depth = [], 0
    for character in formula:
        depths.append(depth)
        depth += (character in "([{") - (character in ")]}")

    def cost(cut: re.Match[str]) -> tuple[int, int, int]:
        after = formula[cut.end() : cut.end() + 2]
        relates = after in ("= ", "∝ ", "~ ") and not depths[cut.start()]
        kind = 0 if relates else 1 if formula[cut.start() - 1] in ",;" else 3
        return depths[cut.start()], 2 if after in ("+ ", "- ", "× ", "if") else kind, -cut.start()

    lines, start, indent = [], 0, margin
    while len(indent) + len(formula) - start > width:
        room = width - len(indent)
        cuts = [cut for cut in _BREAK.finditer(formula, start + room // 4) if cut.start() <= start + room]
        if not cuts:
            break
        cut = min(cuts, key=cost)
        lines.append(indent + formula[start : cut.start()])
        start, indent = cut.end(), margin + "    "
    return [*lines, indent + formula[start:]]
