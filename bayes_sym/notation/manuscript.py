"""Find a labelled equation in a LaTeX manuscript. The files are only read, never run."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ModelError
from .conditionals import is_conditional, live_text, without_dead_branch
from .macros import DEFINITION, Cursor, Macros
from .rows import chain_at

MAX_FILES = 500
_ONE_EQUATION = ("equation", "multline", "displaymath")
_DISPLAYS = "|".join((*_ONE_EQUATION, "align", "alignat", "flalign", "gather", "eqnarray"))
_UNSEEN = re.compile(
    r"(?P<hidden>\\begin\{(?P<name>comment|verbatim\*?|lstlisting|minted)\}.*?\\end\{(?P=name)\}"
    r"|\\verb\*?(?P<fence>[^A-Za-z\s])[^\n]*?(?P=fence)|%[^\n]*)|\\.",
    re.DOTALL,
)
_EVENT = re.compile(
    rf"(?P<definition>{DEFINITION})"
    r"|\\(?P<loader>input|include|subfile|usepackage|RequirePackage)(?![A-Za-z])\s*(?:\[[^]]*\]\s*)?(?:\{(?P<files>[^}]*)\}|(?P<file>[\w./-]+))"
    rf"|\\begin\s*\{{(?P<display>(?:{_DISPLAYS})\*?)\}}|(?P<bracket>\\\[)|(?P<last>\\end\{{document\}}|\\endinput)"
    r"|\\(?P<edge>begin|end)(?:\s*\{(?P<environment>[^{}]*)\}|group(?![A-Za-z]))|(?P<brace>[{}])"
    r"|(?P<command>\\[A-Za-z@]+)|\\."
)
_BEFORE_AN_ARGUMENT = re.compile(r"\*?(?:\s*\[[^]]*\])*\s*")
_LABEL = re.compile(r"\\label\s*(?:\[\w*\]\s*)?\{([^}]*)\}")


@dataclass(frozen=True)
class TexEquation:
    """An equation with its macros expanded and its comments removed, and the place where it starts."""

    source: str
    path: str
    line: int
    label: str


def from_tex(path: str | os.PathLike[str], label: str) -> TexEquation:
    """The equation that carries `\\label{label}`, in a file or in those that it inputs.

    In an alignment it is the labelled row, with the rows before and after it that belong to the same chain.
    """
    if not isinstance(path, str | os.PathLike) or not isinstance(label, str):
        raise ModelError(f'from_tex takes a path and a label, such as "eq:risk", not {path!r} and {label!r}')
    search = _Search(Path(path).parent, label)
    search.read(Path(path))
    if len(search.found) == 1:
        return search.found[0]
    if search.found:
        raise ModelError(
            f"the label {label} is used twice: " + " and ".join(f"{e.path}:{e.line}" for e in search.found)
        )
    close = difflib.get_close_matches(label, search.labels)
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    missing = f" (not found: {', '.join(search.missing)})" if search.missing else ""
    raise ModelError(f"no equation in {path} has the label {label}{missing}{hint}")


def _visible_text(path: Path) -> str:
    """The file without comments and verbatim text. Every line keeps its number."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as problem:
        raise ModelError(f"cannot read {path}: {problem.strerror}") from None
    if "\0" in text:
        raise ModelError(f"{path} is not UTF-8 text: save it as UTF-8")
    return _UNSEEN.sub(lambda match: "\n" * match[0].count("\n") if match["hidden"] else match[0], text)


@dataclass
class _Search:
    folder: Path
    label: str
    macros: Macros = field(default_factory=Macros)
    found: list[TexEquation] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    files_read: int = 0
    command_end: int = 0  # where the last event ended, if an argument may follow it

    def read(self, path: Path, parents: tuple[Path, ...] = ()) -> None:
        self.files_read += 1
        if path.resolve() in parents or self.files_read > MAX_FILES or len(parents) > 20:
            raise ModelError(f"{path} inputs itself, or the manuscript has too many files")
        cursor = Cursor(_visible_text(path))
        depth = len(self.macros.regions)
        while event := _EVENT.search(cursor.text, cursor.position):
            cursor.position = event.end()
            if event["last"] and all(region.is_group for region in self.macros.regions[depth:]):
                return
            if event["loader"]:
                for file in self._files(event):
                    self.read(file, (*parents, path.resolve()))
                continue
            try:
                self._handle(event, cursor, path)
            except ModelError as fault:
                if path.suffix == ".sty":  # a package may use all of TeX: its plain definitions are still of use
                    cursor.position = event.end()
                    continue
                raise ModelError(f"{path}:{_line(cursor.text, event.start())}: {fault}") from None

    def _files(self, event: re.Match[str]) -> Iterator[Path]:
        """The files beside the manuscript. Those of the TeX distribution are not followed."""
        is_package = event["loader"].lower().endswith("package")
        names = event["files"] or event["file"] or ""
        for name in map(str.strip, names.split(",") if is_package else [names]):
            candidates = [name + ".sty"] if is_package else [name + ".tex", name]
            if file := next((self.folder / c for c in candidates if os.path.isfile(self.folder / c)), None):  # noqa: PTH113
                yield file
            elif not is_package:
                self.missing.append(name)

    def _handle(self, event: re.Match[str], cursor: Cursor, path: Path) -> None:
        last, self.command_end = self.command_end, 0
        if event["command"] or event["environment"] or event["brace"] == "}":
            self.command_end = event.end()
        if event["definition"]:
            self.macros.define(event["definition"], cursor)
        elif event["edge"] == "begin":
            self.macros.open(event["environment"] or "", is_group=True)
        elif event["edge"]:
            self.macros.close(event["environment"] or "")
        elif event["brace"] == "{":
            is_argument = last and _BEFORE_AN_ARGUMENT.fullmatch(cursor.text, last, event.start())
            self.macros.open("}", is_group=not is_argument)
        elif event["brace"]:
            self.macros.close("}")
        elif event["command"] in (r"\else", r"\or", r"\fi"):
            if self.macros.close(r"\fi") and event["command"] != r"\fi":
                self.macros.open(r"\fi", is_group=False)
        elif event["command"] and is_conditional(event, self.macros):
            if (decided := without_dead_branch(cursor.text, event, self.macros)) is None:
                self.macros.open(r"\fi", is_group=False)
            cursor.text = decided or cursor.text
        elif event["display"]:
            self._display(event["display"], rf"\\end\s*\{{{re.escape(event['display'])}\}}", cursor, path)
        elif event["bracket"]:
            self._display("displaymath", r"\\\]", cursor, path)
        elif shorthand := self._shorthand(event["command"], "begin"):
            ends = [re.escape(name) + "(?![A-Za-z])" for name in self.macros.table if self._shorthand(name, "end")]
            self._display(shorthand, "|".join([*ends, rf"\\end\{{{re.escape(shorthand)}\}}"]), cursor, path)
        elif event["command"]:
            self.macros.switch(event["command"])

    def _shorthand(self, command: str | None, edge: str) -> str | None:
        """The display that a macro such as \\be begins or ends."""
        macro = self.macros.table.get(command or "")
        match = macro and re.fullmatch(rf"\s*\\{edge}\{{((?:{_DISPLAYS})\*?)\}}\s*", macro.body)
        return match[1] if match else None

    def _display(self, environment: str, end_pattern: str, cursor: Cursor, path: Path) -> None:
        if environment.startswith("alignat"):
            cursor.argument()
        end = re.compile(end_pattern).search(cursor.text, cursor.position)
        if end is None:
            raise ModelError(f"this {environment} is never ended")
        start, body = cursor.position, live_text(cursor.text[cursor.position : end.start()], self.macros)
        cursor.position = end.end()
        self.labels += [label.strip() for label in _LABEL.findall(body)]
        is_one = environment.rstrip("*") in _ONE_EQUATION
        places = [match.start() for match in _LABEL.finditer(body) if match[1].strip() == self.label]
        for lo, hi in dict.fromkeys(
            (0, len(body)) if is_one else chain_at(body, k, self.macros.expand) for k in places
        ):
            blanked = _LABEL.sub(lambda match: " " * len(match[0]), body[lo:hi])
            line = _line(cursor.text, start + hi - len(blanked.lstrip()))
            source = self.macros.expand(_LABEL.sub("", body[lo:hi])).strip()
            self.found.append(TexEquation(source, str(path), line, self.label))


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
