"""Finding and running derivation files."""

from __future__ import annotations

import ast
import contextlib
import io
import os
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bayes_sym.claims.detection import derivation_files, is_derivation, is_test_module
from bayes_sym.claims.entries import Claim, Entry, recording
from bayes_sym.errors import ModelError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Derivation:
    """A file's entries, in order. Its `title` is the first line of its docstring, and `text` the rest."""

    path: Path
    title: str
    text: str
    entries: tuple[Entry, ...]

    @property
    def claims(self) -> list[Claim]:
        """The claims and misprints, without the sections."""
        return [entry for entry in self.entries if isinstance(entry, Claim)]


class LoadError(ModelError):
    """A derivation file stopped at `line`. `loaded` holds what it had stated by then."""

    def __init__(self, loaded: Derivation, line: int, problem: str) -> None:
        super().__init__(f"{loaded.path}:{line}: {problem}")
        self.loaded, self.line, self.problem = loaded, line, problem


def find(paths: Paths) -> list[Path]:
    """The files that are named, and the derivation files in the folders that are named, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise ModelError(f"there is no file or folder {path}")
        if path.is_file() and path.suffix.lower() != ".py":
            raise ModelError(f"{path} is no derivation file: those are Python, and read a manuscript with bs.from_tex")
        for file in derivation_files(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def load_file(path: Path) -> Derivation:
    """Run a file as Python does, with its folder on the import path, and record what it states."""
    entries: list[Entry] = []
    docstring = ""

    def so_far() -> Derivation:
        title, _, text = docstring.partition("\n")
        return Derivation(path, title.rstrip(". ") or path.stem.replace("_", " "), text.strip(), tuple(entries))

    recording.append((path, entries))
    try:
        source = path.read_bytes()
        docstring = ast.get_docstring(ast.parse(source, path)) or ""
        with _importing_from(path.resolve().parent), contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(path), run_name=f"derivation_{path.stem}")
    except (Exception, SystemExit) as error:
        raise LoadError(so_far(), _line_of(error, path), f"{type(error).__name__}: {error}") from error
    finally:
        recording.pop()
    if not so_far().claims and b"__main__" in source and is_derivation(path) and not is_test_module(path):
        line = source.count(b"\n", 0, source.index(b"__main__")) + 1
        raise LoadError(so_far(), line, 'it states no claim, since `if __name__ == "__main__"` is not run: remove that')
    return so_far()


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """The folder's own modules are forgotten afterwards, since another folder may have a `common.py` too."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if top not in before and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                del sys.modules[name]


def _line_of(error: BaseException, path: Path) -> int:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return (lines[-1] if lines else getattr(error, "lineno", None)) or 1


def load(paths: Paths) -> list[Derivation]:
    """The derivation files at these paths, in order. Nothing is verified until a claim's `verdict` is read."""
    return [load_file(path) for path in find(paths)]
