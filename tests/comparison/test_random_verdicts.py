"""Slices of `benchmarks/hunt`: verdicts against risks on a grid, and fits against SciPy's optimiser."""

import re
from itertools import count, islice

import pytest
import sympy as sp
from hunt.findings import FAULTS
from hunt.judge import findings
from hunt.questions import drawn

import bayes_sym as bs
from bayes_sym.engine import search
from bayes_sym.fitting import empirical

EACH_SEED = 6
SLOW = {
    "verdicts": r"Abs|Piecewise|Max|Min|exp|log|sqrt|mixture|mass|least_|is_minimax|Logistic|Laplace|Pareto|Symbol",
    "empirical": r"\bv\b|mixture|exp|log|sqrt|Beta|Uniform|Symbol\('[^i]",
}


def quick(kind, seeds):
    return (problem for seed in seeds if not re.search(SLOW[kind], str(problem := drawn(f"{kind}{seed}"))))


def statuses(problems):
    return ([*findings(problem)][-1].status for problem in problems)


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    monkeypatch.setattr(search, "SECONDS_TO_WASTE", 0.05)


@pytest.mark.parametrize("kind", SLOW)
def test_random_claims(dice, kind):
    problems = list(islice(quick(kind, iter(dice.random, None)), EACH_SEED))
    found = dict(zip(map(str, problems), statuses(problems), strict=True))
    assert {problem: status for problem, status in found.items() if status in FAULTS} == {}
    assert any(status.startswith("right") for status in found.values())


def test_a_verdict_on_the_rules_in_the_other_order_is_seen(monkeypatch):
    right = bs.dominates
    monkeypatch.setattr(bs, "dominates", lambda model, one, other, *a, **k: right(model, other, one, *a, **k))
    problems = (problem for problem in quick("verdicts", count()) if problem.question == "dominates")
    assert "wrong claim" in statuses(islice(problems, EACH_SEED))


def test_a_fit_that_is_off_by_a_thousandth_is_seen(monkeypatch):
    right, off = empirical.fitted, sp.Rational(1001, 1000)
    monkeypatch.setattr(empirical, "fitted", lambda prior, names, best: right(prior, names, best * off))
    problems = (problem for problem in quick("empirical", count()) if problem.question == "empirical_bayes")
    assert "wrong claim" in statuses(islice(problems, EACH_SEED))
