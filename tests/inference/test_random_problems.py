"""A slice of `benchmarks/hunt`: random questions, against SciPy's densities and independent quadrature."""

import re
from itertools import islice

import numpy as np
import pytest
import sympy as sp
from hunt.bodies import Density
from hunt.families import KINDS, NAMED, x
from hunt.findings import FAULTS
from hunt.judge import findings
from hunt.questions import drawn

import bayes_sym as bs
from bayes_sym.engine import search

EACH_SEED = 20


@pytest.mark.parametrize("kind", ["", "peaks"])
def test_random_problems(dice, kind):
    tame = (p for p in iter(lambda: drawn(f"{kind}{dice.random()}"), None) if not p.wildness and len(p.at) <= 3)
    problems = islice(tame, EACH_SEED)
    last = {str(problem): [*findings(problem)][-1] for problem in problems}
    assert {problem: found for problem, found in last.items() if found.status in FAULTS} == {}
    assert sum(found.status.startswith("right") for found in last.values()) > 0.7 * EACH_SEED


def test_random_plates(dice, monkeypatch):
    monkeypatch.setattr(search, "SECONDS_TO_WASTE", 0.05)
    quick = (p for p in iter(lambda: drawn(f"samples{dice.random()}"), None) if p.size == 2 and _is_quick(p.text))
    last = {str(twins): [*findings(twins)][-1] for twins in islice(quick, EACH_SEED // 2)}
    assert {twins: found for twins, found in last.items() if found.status in FAULTS} == {}
    assert sum(found.status.startswith("right") for found in last.values()) > 0.5 * len(last)


def _is_quick(text):
    return "data=seen" in text and not re.search(r"u\[|bayes_|Piecewise|mixture|most|least", text)


@pytest.mark.parametrize(("name", "status"), [("evalf", "wrong number"), ("expr", "wrong formula")])
def test_a_slip_of_one_part_in_a_hundred_thousand_is_seen(monkeypatch, name, status):
    problems = (drawn(f"slip:{index}") for index in range(100))
    problem = next(p for p in problems if p.question == "expectation" and [*findings(p)][-1].status == "right formula")
    right, off = getattr(bs.Result, name), sp.Rational(100_001, 100_000)
    wrong = (lambda *a, **k: right(*a, **k) * off) if name == "evalf" else property(lambda r: right.func(r) * off)
    monkeypatch.setattr(bs.Result, name, wrong)
    assert [*findings(problem)][-1].status == status


@pytest.mark.parametrize("family", NAMED, ids=lambda family: family.call.partition("(")[0])
def test_the_oracles_formulas_are_scipys_densities(family):
    usual = {"real": sp.S("-1/3"), "positive": sp.S("7/5"), "unit": sp.S("2/7"), "count": sp.S(3)}
    values = {s: usual[KINDS[s]] + i * (KINDS[s] == "positive") for i, s in enumerate(family.parameters)}
    density, point = Density(family, {**values, x: x}), {"unit": 0.3, "positive": 1.1, "count": 1}.get(family.kind, 0.5)
    point += 2 * (family.support[0] != 0 and family.kind == "positive")
    assert float(density.precise(x)(point)) == pytest.approx(density.doubles(x)(np.float64(point)))
