"""Which Python files are derivation files. They are read, and not run, to tell."""

from __future__ import annotations

import ast
from pathlib import Path

_STATEMENTS = ("claim", "misprint")


def is_derivation(path: Path) -> bool:
    """Whether a file calls this package's `claim` or `misprint`. One that seems to, and does not parse, counts."""
    source = path.read_bytes()
    if b"bayes_sym" not in source or not any(name.encode() in source for name in _STATEMENTS):
        return False
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return True
    names = {name for node in nodes for name in _names_bound(node)}
    return any(isinstance(node, ast.Call) and ast.unparse(node.func) in names for node in nodes)


def _names_bound(node: ast.AST) -> list[str]:
    """How the two functions are spelled after an import."""
    if isinstance(node, ast.Import):
        modules = [alias.asname or alias.name for alias in node.names if alias.name.startswith("bayes_sym")]
        return [f"{module}.{name}" for module in modules for name in _STATEMENTS]
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("bayes_sym"):
        return [alias.asname or alias.name for alias in node.names if alias.name in _STATEMENTS]
    return []


def derivation_files(folder: Path) -> list[Path]:
    """Those in a folder and below it, by name, leaving out hidden folders, environments and test modules."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_", "test_")) or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            found += derivation_files(path)
        elif path.suffix == ".py" and path.is_file() and is_derivation(path):
            found.append(path)
    return found
