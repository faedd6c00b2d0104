"""Imports that run when a module is loaded go one way only, and leave the heavy libraries alone."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "bayes_sym"
LAYERS = [
    "errors",
    "limits",
    "sealing",
    "special",
    "numerics",
    "notation",
    "algebra",
    "engine",
    "data",
    "results",
    "laws",
    "samples",
    "vectors",
    "inference",
    "decisions",
    "summaries",
    "fitting",
    "priors",
    "comparison",
    "games",
    "hypotheses",
    "approximations",
    "claims",
    "surfaces",
]
DISPATCHERS = {
    "decisions/candidates.py",
    "decisions/estimands.py",
    "decisions/windows.py",
    "games/least_favorable.py",
    "laws/law.py",
    "laws/properties.py",
    "laws/recognition.py",
    "laws/transforms.py",
    "results/checking.py",
    "results/inputs.py",
    "results/numbers.py",
    "results/result.py",
    "samples/shrinkage.py",
}


def imported(node, package):
    """The dotted names that loading this code imports."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.FunctionDef) and getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING":
        for child in ast.iter_child_nodes(node):
            yield from imported(child, package)


def test_every_part_of_the_package_has_a_place():
    parts = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
    assert parts - {"__init__", "__main__"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_earlier_ones(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
        for name in imported(
            ast.parse(path.read_text(encoding="utf-8")), ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
        )
        if name.startswith("bayes_sym.") and name.split(".")[1] in later
    ]
    assert upward == []


def test_only_the_listed_files_call_upwards():
    """A method of a result or a law, or a dispatch on the kind of a vector, imports a later layer when it is called."""
    found = set()
    for path in PACKAGE.glob("*/**/*.py"):
        place = path.relative_to(PACKAGE)
        later = LAYERS[LAYERS.index(place.parts[0]) + 1 :]
        nodes = (
            node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.FunctionDef)
        )
        package = ".".join(["bayes_sym", *place.parts[:-1]])
        names = (name for node in nodes for statement in node.body for name in imported(statement, package))
        if any(name.startswith("bayes_sym.") and name.split(".")[1] in later for name in names):
            found.add(place.as_posix())
    assert found == DISPATCHERS


def test_a_closed_form_needs_no_heavy_library():
    script = """
import sys, sympy as sp, bayes_sym as bs
x, p = sp.symbols("x p")
bs.bayes_estimator(bs.Binomial(x, 5, p), bs.Beta(p, 1, 2)).expr
print(*{"numpy", "scipy", "matplotlib", "pandas", "lark"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
