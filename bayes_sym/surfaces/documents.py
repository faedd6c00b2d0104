"""Headings and paragraphs as a whole document or a fragment, in LaTeX, HTML, Markdown or text."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bayes_sym.notation.escaping import escape_latex, escape_markdown
from bayes_sym.notation.mathml import mathml
from bayes_sym.notation.prose import Maths, Paragraph, render


class Heading(NamedTuple):
    """`level` is 0 for a file, 1 for a section of it, and 2 for one result. A `remark` is set beside the title."""

    level: int
    title: str
    remark: str = ""
    number: str = ""

    @property
    def numbered(self) -> str:
        return f"{self.number} {self.title}".strip()


class Lead(NamedTuple):
    """A word such as "Solution.", which opens the paragraphs after it."""

    word: str


class Boxed(Paragraph):
    """A paragraph whose last display is a final answer."""


class Front(NamedTuple):
    """What stands at the head of a whole document."""

    title: str
    author: str = ""
    date: str = ""

    @property
    def byline(self) -> str:
        return ", ".join(filter(None, (self.author, self.date)))


Block = Heading | Lead | Paragraph

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=28mm]{geometry}
\usepackage{amsmath,amssymb,graphicx}
\usepackage[hidelinks,bookmarks=false]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5ex}
\setlength{\emergencystretch}{3em}
\setcounter{tocdepth}{1}
\setcounter{secnumdepth}{0}
\raggedbottom
% A display that is still too wide shrinks to fit.
\newsavebox{\shown}
\def\[#1\]{\sbox{\shown}{$\displaystyle#1$}\begin{equation*}%
\ifdim\wd\shown>\linewidth\resizebox{\linewidth}{!}{\usebox{\shown}}\else\usebox{\shown}\fi\end{equation*}}
"""
_TO_THE_MARGIN = r"\hfill\penalty50\quad\mbox{}\nobreak\hfill"  # also from the start of a line
_STYLE = """
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.5 Georgia, serif }
html { color-scheme: light dark }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; font-size: 1.1em }
.display { overflow-x: auto; overflow-y: hidden; padding: 0.3em 0 }
.aligned > mtr > mtd { padding: 0.2em 0; text-align: -webkit-left; text-align: -moz-left }
.aligned > mtr > mtd:first-child { text-align: -webkit-right; text-align: -moz-right }
.cases > mtr > mtd { text-align: -webkit-left; text-align: -moz-left }
.boxed { width: fit-content; max-width: 95%; margin: auto; padding: 0.4em 0.6em; border: 1px solid }
h4 { margin-bottom: 0.3em }
p { margin: 0.4em 0 }
small { float: right; font-weight: normal; font-style: italic }
"""


def _runs(blocks: Sequence[Block]) -> Iterator[Heading | Lead | list[Paragraph]]:
    """Headings, leads, and the paragraphs between them, whose steps are numbered together."""
    for _, group in groupby(blocks, key=lambda block: isinstance(block, Paragraph)):
        run = list(group)
        yield from (block for block in run if not isinstance(block, Paragraph))
        if paragraphs := [_framed(block) for block in run if isinstance(block, Paragraph)]:
            yield paragraphs


def _framed(paragraph: Paragraph) -> Paragraph:
    if not isinstance(paragraph, Boxed):
        return paragraph
    *earlier, last = paragraph.displays
    return paragraph._replace(displays=(*earlier, last._replace(latex=rf"\boxed{{{last.latex}}}")))


def text(blocks: Sequence[Block]) -> str:
    lines = []
    for run in _runs(blocks):
        if isinstance(run, Heading):
            lines.append(f"\n{run.numbered}" + (f" ({run.remark})" if run.remark else ""))
        else:
            lines.append(run.word if isinstance(run, Lead) else render(run, "text"))
    return "\n".join(lines).strip("\n") + "\n"


def markdown(blocks: Sequence[Block], front: Front | None = None) -> str:
    """With no `front`, here and below, the result is a fragment."""
    parts = [f"# {escape_markdown(front.title)}", escape_markdown(front.byline)] if front else []
    for run in _runs(blocks):
        if isinstance(run, Heading):
            title = " ".join(filter(None, ("#" * (run.level + 2), run.number, escape_markdown(run.title))))
            parts.append(title + (f" ({escape_markdown(run.remark)})" if run.remark else ""))
        else:
            parts.append(f"**{run.word}**" if isinstance(run, Lead) else render(run, "markdown"))
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex_heading(heading: Heading, is_whole: bool) -> str:
    """A fragment leaves the numbers of its sections to the document around it."""
    title = escape_latex(heading.title)
    if heading.number and (is_whole or heading.level == 2):
        title = rf"{heading.number}\enspace {title}"
    if heading.level < 2:
        return rf"\{'sub' * heading.level}section{{{title}}}"
    remark = rf"{_TO_THE_MARGIN}{{\normalfont\small\itshape {escape_latex(heading.remark)}}}" if heading.remark else ""
    return rf"\subsubsection*{{{title}{remark}}}"


def _latex_paragraphs(run: Sequence[Paragraph]) -> str:
    """Prose is parted by blank lines. The steps of a solution run on."""
    ends = ("\n" if each.displays or each.numbered else "\n\n" for each in run)
    return "".join(render([each], "latex") + end for each, end in zip(run, ends, strict=True)).rstrip()


def latex(blocks: Sequence[Block], front: Front | None = None) -> str:
    parts = []
    for run in _runs(blocks):
        if isinstance(run, Lead):
            parts.append(f"\\smallskip\\noindent\\textbf{{{run.word}}}\n")
        else:
            parts += [_latex_heading(run, bool(front)) if isinstance(run, Heading) else _latex_paragraphs(run), "\n\n"]
    body = "".join(parts).rstrip() + "\n"
    if front is None:
        return body
    contents = "\\tableofcontents\n\\newpage\n" if _chapters(blocks) else ""
    fields = "".join(f"\\{name}{{{escape_latex(value)}}}\n" for name, value in front._asdict().items())
    return f"{_PREAMBLE}{fields}\\begin{{document}}\n\\maketitle\n{contents}\n{body}\n\\end{{document}}\n"


def _chapters(blocks: Sequence[Block]) -> list[tuple[int, Heading]]:
    headings = ((index, block) for index, block in enumerate(blocks) if isinstance(block, Heading))
    return [(index, each) for index, each in headings if each.level == 0 and each.number]


def _html_block(index: int, block: Block) -> str:
    if isinstance(block, Heading):
        remark = f" <small>{html.escape(block.remark)}</small>" if block.remark else ""
        return f'<h{block.level + 2} id="part-{index}">{html.escape(block.numbered)}{remark}</h{block.level + 2}>'
    if isinstance(block, Lead):
        return f"<p><strong>{block.word}</strong></p>"

    def displayed(maths: Maths) -> str:
        kind = "display boxed" if isinstance(block, Boxed) and maths is block.displays[-1] else "display"
        return f'<div class="{kind}">{mathml(maths.latex, display=True)}</div>'

    parts = block.blocks(block.sentence(html.escape, lambda maths: mathml(maths.latex)), displayed)
    return "\n".join(part if part.startswith("<div") else f"<p>{part}</p>" for part in parts)


def web_page(blocks: Sequence[Block], front: Front | None = None) -> str:
    body = "\n".join(_html_block(*each) for each in enumerate(blocks)) + "\n"
    if front is None:
        return body
    links = [f'<li><a href="#part-{index}">{html.escape(each.title)}</a></li>' for index, each in _chapters(blocks)]
    contents = f"<ol>{''.join(links)}</ol>\n" if links else ""
    title, byline = html.escape(front.title), f"<p>{html.escape(front.byline)}</p>\n" if front.byline else ""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n<h1>{title}</h1>\n{byline}{contents}{body}</body>\n</html>\n"
    )
