"""Which Python files are derivation files. They are read, and not run, to tell."""

from __future__ import annotations

import ast
from pathlib import Path

_STATEMENTS = ("claim", "misprint")


def is_derivation(path: Path) -> bool:
    """Whether a file calls this package's `claim` or `misprint`. One that seems to, and does not parse, counts.

    In a test module only the calls outside functions count.
    """
    if path.suffix.lower() != ".py" or path.name.startswith("__") or path.name == "conftest.py" or not path.is_file():
        return False
    source = path.read_bytes()
    if b"bayes_sym" not in source or not any(name.encode() in source for name in _STATEMENTS):
        return False
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return not is_test_module(path)
    skipped = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef) if is_test_module(path) else ()
    nodes = [node for statement in statements if not isinstance(statement, skipped) for node in ast.walk(statement)]
    names = {name for node in nodes for name in _names_bound(node)}
    return any(isinstance(node, ast.Call) and ast.unparse(node.func) in names for node in nodes)


def is_test_module(path: Path) -> bool:
    return path.stem.startswith("test_") or path.stem.endswith("_test")


def _names_bound(node: ast.AST) -> list[str]:
    """How the two functions are spelled after an import."""
    if isinstance(node, ast.Import):
        modules = [alias.asname or alias.name for alias in node.names if alias.name.startswith("bayes_sym")]
        return [f"{module}.{name}" for module in modules for name in _STATEMENTS]
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("bayes_sym"):
        return [alias.asname or alias.name for alias in node.names if alias.name in _STATEMENTS]
    return []


def derivation_files(folder: Path) -> list[Path]:
    """Those in a folder and below it, by name, leaving out hidden folders and environments."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")) or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            found += derivation_files(path)
        elif is_derivation(path):
            found.append(path)
    return found
