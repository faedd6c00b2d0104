"""`bayes-sym export`: derivation files as a document."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bayes_sym import claims
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.surfaces import book, documents, inline

_WRITERS = {
    ".tex": documents.latex,
    ".pdf": documents.latex,
    ".html": documents.web_page,
    ".md": documents.markdown,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="derivation files, or folders of them")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a .tex, .pdf, .html or .md file")
    parser.add_argument("--title", help="by default that of a lone file, or else 'Derivations'")
    parser.add_argument("--author", default="", help="to set under the title")
    parser.add_argument("--date", default="", help="likewise")
    parser.add_argument("--detail", choices=["full", "brief"], default="full", help="of the solutions")
    parser.add_argument("--no-solutions", action="store_true", help="give each answer without its steps")
    parser.add_argument("--no-answers", action="store_true", help="give only the titles and the prose: a problem sheet")
    parser.add_argument("--no-verdicts", action="store_true", help="leave out the verdict beside an accepted claim")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--fragment", action="store_true", help=r"leave out the preamble, for \input")
    form.add_argument("--macros", action="store_true", help=r"write one \newcommand for each formula")


def run(args: argparse.Namespace) -> int:
    output: Path = args.output
    _check(output, args)
    derivations = claims.load(args.paths)
    stated = [claim for derivation in derivations for claim in derivation.claims]
    if not stated:
        raise ModelError(f"there is no claim in {', '.join(args.paths)}: a derivation file calls bs.claim")
    if args.macros:
        source = book.macros(derivations)
    else:
        contents = book.Contents(not args.no_answers, None if args.no_solutions else args.detail, not args.no_verdicts)
        title = args.title or (derivations[0].title if len(derivations) == 1 else "Derivations")
        front = None if args.fragment else documents.Front(title, args.author, args.date)
        source = _WRITERS[output.suffix.lower()](book.blocks_of(derivations, contents), front)
    write_whole(output, compiled(source) if output.suffix.lower() == ".pdf" else source.encode(errors="replace"))
    for derivation in () if args.macros else derivations:
        for line, prose in [(1, derivation.text), *((entry.line, entry.text) for entry in derivation.entries)]:
            for formula in inline.unread(prose):
                problem = f"{formula} is not typeset: it is malformed, or has a command that is not known"
                print(f"{derivation.path}:{line}: warning: {problem}", file=sys.stderr)
    for claim in () if args.no_answers else stated:
        if not claim.verdict:
            print(f"{claim.file}:{claim.line}: warning: {claim.title!r} is {claim.verdict.status}", file=sys.stderr)
    print(f"wrote {output}: {len(stated)} result{'s' * (len(stated) > 1)}")
    return 0


def _check(output: Path, args: argparse.Namespace) -> None:
    """Refuse at once what would fail only after all the work."""
    suffix = output.suffix.lower()
    if suffix not in _WRITERS:
        raise ModelError(f"the output must end in .tex, .pdf, .html or .md, and is {output}")
    if output.is_dir() or not output.parent.is_dir():
        raise ModelError(f"{output} is a folder" if output.is_dir() else f"there is no folder {output.parent}")
    if not os.access(output.parent, os.W_OK):
        raise ModelError(f"cannot write in the folder {output.parent}: choose another with -o")
    if (args.macros and suffix != ".tex") or (args.fragment and suffix == ".pdf"):
        raise ModelError(f"--{'macros' if args.macros else 'fragment'} cannot make a {suffix} file: write a .tex file")
    if suffix == ".pdf" and not shutil.which("pdflatex"):
        raise BayesSymError(
            "a PDF needs pdflatex, which is not on the PATH: install TeX Live (on Debian, texlive-latex-base and "
            "texlive-latex-recommended), or export to .tex or .html"
        )


def compiled(source: str) -> bytes:
    """The PDF of a LaTeX document. A table of contents takes a second run."""
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "document.tex"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "document.tex").write_text(source, "utf-8")
        for _ in range(1 + (r"\tableofcontents" in source)):
            done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, check=False)
            if done.returncode:
                log = done.stdout.decode(errors="replace")
                raise BayesSymError(
                    "pdflatex failed: " + " ".join(re.findall(r"^(?:!|l\.\d+) .*", log, re.M) or [log[-300:]])
                )
        return Path(folder, "document.pdf").read_bytes()


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one move, so that a failure leaves the old one as it was."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise BayesSymError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)
