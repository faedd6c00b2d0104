"""Slices of `benchmarks/hunt`: matrix symbols against explicit linear algebra, and chains against their twins."""

import re
from itertools import islice

import pytest
from hunt.findings import FAULTS
from hunt.judge import findings
from hunt.questions import drawn

from bayes_sym.engine import search
from bayes_sym.engine.plates import chains
from bayes_sym.vectors import integrals

EACH_SEED = 5
SLOW = {
    "matrices": r"\bv\b|\bmu\b|alpha|/\(\w+\.T|predictive",
    "chains": r"u\[|bayes_|probability|marginal|most|truncate",
}


def quick(kind, seeds):
    problems = (drawn(f"{kind}{seed}") for seed in seeds)
    return (
        p for p in problems if not re.search(SLOW[kind], p.text) and len(p.text) < 200 and getattr(p, "size", 0) < 3
    )


def status(problem):
    return [*findings(problem)][-1].status


@pytest.mark.parametrize("kind", SLOW)
def test_random_problems(dice, kind, monkeypatch):
    monkeypatch.setattr(search, "SECONDS_TO_WASTE", 0.05)
    last = {str(problem): status(problem) for problem in islice(quick(kind, iter(dice.random, None)), EACH_SEED)}
    assert {problem: found for problem, found in last.items() if found in FAULTS} == {}
    assert sum(found.startswith("right") for found in last.values()) > 0.5 * EACH_SEED


@pytest.mark.parametrize(
    ("kind", "owner", "name"), [("matrices", integrals, "normal_moment"), ("chains", chains._Chain, "_ahead")]
)
def test_a_slip_of_one_part_in_a_hundred_thousand_is_seen(monkeypatch, kind, owner, name):
    right = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: right(*args) * 100_001 / 100_000)
    means = (problem for problem in quick(kind, range(500)) if problem.text.startswith("bs.expectation"))
    assert "wrong number" in map(status, islice(means, 10))
