"""Headings and paragraphs as a whole document or a fragment, in LaTeX, HTML, Markdown or text."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bayes_sym.notation.escaping import escape_latex, escape_markdown
from bayes_sym.notation.mathml import mathml
from bayes_sym.notation.prose import Paragraph, render


class Heading(NamedTuple):
    """`level` is 0 for a file, 1 for a section of it, and 2 for one result. A `remark` is set beside the title."""

    level: int
    title: str
    remark: str = ""


Block = Heading | Paragraph

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=28mm]{geometry}
\usepackage{amsmath,amssymb,graphicx}
\usepackage[hidelinks,bookmarks=false]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5ex}
\setlength{\emergencystretch}{3em}
\setcounter{tocdepth}{1}
\raggedbottom
% A display that is still too wide shrinks to fit.
\newsavebox{\shown}
\def\[#1\]{\sbox{\shown}{$\displaystyle#1$}\begin{equation*}%
\ifdim\wd\shown>\linewidth\resizebox{\linewidth}{!}{\usebox{\shown}}\else\usebox{\shown}\fi\end{equation*}}
"""
_STYLE = """
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.5 Georgia, serif }
html { color-scheme: light dark }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; font-size: 1.1em }
.display { overflow-x: auto; overflow-y: hidden; padding: 0.3em 0 }
.aligned > mtr > mtd { padding: 0.2em 0; text-align: -webkit-left; text-align: -moz-left }
.aligned > mtr > mtd:first-child { text-align: -webkit-right; text-align: -moz-right }
.cases > mtr > mtd { text-align: -webkit-left; text-align: -moz-left }
h4 { margin-bottom: 0.3em }
p { margin: 0.4em 0 }
small { float: right; font-weight: normal; font-style: italic }
"""


def _runs(blocks: Sequence[Block]) -> Iterator[Heading | list[Paragraph]]:
    """Headings, and the paragraphs between them, whose steps are numbered together."""
    for _, group in groupby(blocks, key=type):
        run = list(group)
        yield from (block for block in run if isinstance(block, Heading))
        if paragraphs := [block for block in run if isinstance(block, Paragraph)]:
            yield paragraphs


def text(blocks: Sequence[Block]) -> str:
    lines = []
    for run in _runs(blocks):
        if isinstance(run, Heading):
            lines.append(f"\n{run.title}" + (f" ({run.remark})" if run.remark else ""))
        else:
            lines.append(render(run, "text"))
    return "\n".join(lines).strip("\n") + "\n"


def markdown(blocks: Sequence[Block], title: str | None = None) -> str:
    """With no `title`, here and below, the result is a fragment."""
    parts = [f"# {escape_markdown(title)}"] if title else []
    for run in _runs(blocks):
        if isinstance(run, Heading):
            remark = f" ({escape_markdown(run.remark)})" if run.remark else ""
            parts.append(f"{'#' * (run.level + 2)} {escape_markdown(run.title)}{remark}")
        else:
            parts.append(render(run, "markdown"))
    return "\n\n".join(parts) + "\n"


def _latex_heading(heading: Heading) -> str:
    title = escape_latex(heading.title)
    if heading.level < 2:
        return rf"\{'sub' * heading.level}section{{{title}}}"
    remark = rf"\hfill{{\normalfont\small\itshape {escape_latex(heading.remark)}}}" if heading.remark else ""
    return rf"\subsubsection*{{{title}{remark}}}"


def _latex_paragraphs(run: Sequence[Paragraph]) -> str:
    """Prose is parted by blank lines. The steps of a solution run on."""
    ends = ("\n" if each.displays or each.numbered else "\n\n" for each in run)
    return "".join(render([each], "latex") + end for each, end in zip(run, ends, strict=True)).rstrip()


def latex(blocks: Sequence[Block], title: str | None = None) -> str:
    parts = (_latex_heading(run) if isinstance(run, Heading) else _latex_paragraphs(run) for run in _runs(blocks))
    body = "\n\n".join(parts) + "\n"
    if title is None:
        return body
    contents = "\\tableofcontents\n\\newpage\n" if len(_chapters(blocks)) > 1 else ""
    front = f"\\title{{{escape_latex(title)}}}\n\\author{{}}\n\\date{{}}\n\\begin{{document}}\n\\maketitle\n{contents}"
    return f"{_PREAMBLE}{front}\n{body}\n\\end{{document}}\n"


def _chapters(blocks: Sequence[Block]) -> list[tuple[int, Heading]]:
    return [(index, block) for index, block in enumerate(blocks) if isinstance(block, Heading) and block.level == 0]


def _html_block(index: int, block: Block) -> str:
    if isinstance(block, Heading):
        remark = f" <small>{html.escape(block.remark)}</small>" if block.remark else ""
        return f'<h{block.level + 2} id="part-{index}">{html.escape(block.title)}{remark}</h{block.level + 2}>'
    sentence = block.sentence(html.escape, lambda maths: mathml(maths.latex))
    parts = block.blocks(sentence, lambda maths: f'<div class="display">{mathml(maths.latex, display=True)}</div>')
    return "\n".join(part if part.startswith("<div") else f"<p>{part}</p>" for part in parts)


def web_page(blocks: Sequence[Block], title: str | None = None) -> str:
    body = "\n".join(_html_block(*each) for each in enumerate(blocks)) + "\n"
    if title is None:
        return body
    links = [f'<li><a href="#part-{index}">{html.escape(each.title)}</a></li>' for index, each in _chapters(blocks)]
    contents = f"<ol>{''.join(links)}</ol>\n" if len(links) > 1 else ""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{html.escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n<h1>{html.escape(title)}</h1>\n{contents}{body}</body>\n</html>\n"
    )
