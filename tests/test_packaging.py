"""A wheel, and an install from a git URL, run the README's first example outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def pip(action, *arguments):
    """Without the network: the dependencies and the build backend are those that run the tests."""
    run(sys.executable, "-m", "pip", action, "--no-deps", "--no-index", "--no-build-isolation", *arguments)


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves nothing in the checkout."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "bayes_sym", copy / "bayes_sym", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore", "pytest_bayes_sym.py"):
        shutil.copy(ROOT / name, copy)
    return copy


def files(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if "__pycache__" not in path.parts}


def install_and_run(requirement, source):
    site = source.with_name("site")
    pip("install", "--no-compile", "--target", site, requirement)
    assert files(site / "bayes_sym") == files(source / "bayes_sym")
    assert (site / "pytest_bayes_sym.py").exists()
    example = re.search(r"```python\n(.*?)```", (source / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    script = f"{example}\nimport bayes_sym\nassert bayes_sym.__file__.startswith({str(site)!r})"
    run(sys.executable, "-X", "utf8", "-c", script, cwd=source.parent, env={**os.environ, "PYTHONPATH": str(site)})


def test_the_plugin_imports_the_package_only_for_a_file_that_names_it(tmp_path):
    (tmp_path / "test_other.py").write_text("import sys\ndef test_light():\n    assert 'sympy' not in sys.modules\n")
    (tmp_path / "claims").mkdir()
    (tmp_path / "claims" / "two.py").write_text("import bayes_sym as bs\nbs.claim('Two', 2, 2)\n")
    entry = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"]["bayes_sym"]
    alone = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT)}
    for path in ("test_other.py", "claims"):  # pytest fails where it collects nothing
        run(sys.executable, "-m", "pytest", "-p", entry, path, cwd=tmp_path, env=alone)


def test_a_wheel(source, tmp_path):
    pip("wheel", "--wheel-dir", tmp_path, source)
    [wheel] = tmp_path.glob("*.whl")
    install_and_run(wheel, source)


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_a_git_url(source):
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "Test"]):
        run(*git, *arguments, cwd=source, env=clean)
    install_and_run(f"git+{source.as_uri()}", source)
