"""What pytest loads in every project. It stands outside the package, so as to import that only when needed."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
    if _names_the_package(file_path):
        from bayes_sym.surfaces import pytest_plugin

        yield from pytest_plugin.pytest_collect_file(file_path, parent)
    else:
        yield


def _names_the_package(path: Path) -> bool:
    try:
        return path.suffix == ".py" and b"bayes_sym" in path.read_bytes()
    except OSError:
        return False
