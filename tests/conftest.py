import random
from collections.abc import Callable

import pytest
import sympy as sp

import bayes_sym as bs

USUAL_VALUES = {"a": "7/3", "b": "8/5", "c": "3/4", "m": "-2/3", "n": "7", "p": "2/7", "t": "6/5", "w": "1/3", "x": "3"}


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=4, help="how many seeds each property test runs on")


def pytest_generate_tests(metafunc):
    if "dice" in metafunc.fixturenames:
        metafunc.parametrize("dice", range(metafunc.config.getoption("seeds")), indirect=True)


@pytest.fixture
def dice(request) -> random.Random:
    """Seeded random numbers, once for each of `--seeds` seeds."""
    return random.Random(f"{request.node.originalname} {request.param}")


def pytest_configure():
    """No test waits for SymPy's integrator unless it switches it on."""
    bs.settings.sympy_seconds = 0


@pytest.fixture
def same_value() -> Callable:
    """Asserts that a result's number, and its formula as SymPy evaluates it, equal a truth at values given by name."""

    def compare(result, truth, **values):
        truth = sp.Matrix(truth if isinstance(truth, list | sp.MatrixBase) else [truth])
        named = {**USUAL_VALUES, **values}
        symbols = truth.free_symbols | {symbol.source for symbol in result.symbols}
        point = {s: sp.sympify(str(named[s.name]), rational=True) for s in symbols if s.name in named}
        expected = pytest.approx([float(entry.subs(point)) for entry in truth], rel=1e-10, abs=1e-13)
        found = [result.evalf(subs=point)]
        if result.closed_form and result.conditions.subs(point):
            found.append(result.expr.subs(point))
        for value in found:
            assert [float(entry) for entry in (value if value.is_Matrix else [value])] == expected

    return compare
