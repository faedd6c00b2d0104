"""The contract of every rule: it fires on its example, and agrees with quadrature on both sides of its conditions."""

import random
import runpy
from pathlib import Path
from unittest import mock

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym import numerics
from bayes_sym.algebra.facts import NO_FACTS
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.engine import rulebook
from bayes_sym.engine.rulebook import RULES

POINTS = 3


@pytest.fixture(params=[*RULES[False], *RULES[True]], ids=lambda rule: rule.name)
def rule(request, monkeypatch):
    """Each rule, moved to the front if another would take its example first."""
    rule = request.param
    if not fires(rule):
        monkeypatch.setitem(RULES, rule.discrete, sorted(RULES[rule.discrete], key=lambda other: other is not rule))
    return rule


def example(rule, **assumptions):
    """The example as a SymPy integral or sum, and as a result."""
    names = {name: sp.Symbol(name, **assumptions) for name in "abc"}
    variable = sp.Symbol("k", integer=True) if rule.discrete else sp.Symbol("t", real=True)
    body, lo, hi = (sp.sympify(text, {**names, variable.name: variable}) for text in rule.example)
    total = (sp.Sum if rule.discrete else sp.Integral)(body, (variable, lo, hi))
    return total, bs.Result([from_sympy(total)], NO_FACTS)


def fires(rule):
    """Whether it closes a part of its example. Its step may carry the name of a theorem instead of its own."""
    apply, closers = rulebook._apply, []

    def watched(candidate, problem):
        if (value := apply(candidate, problem)) is not None:
            closers.append(candidate)
        return value

    with mock.patch.object(rulebook, "_apply", watched):
        example(rule, positive=True)[1].derived()
    return rule in closers


def points(total, seed, lowest):
    rng = random.Random(seed)
    for _ in range(POINTS):
        yield {s: sp.Rational(rng.randint(lowest * 7, 24) * 2 + 1, 14) for s in sorted(total.free_symbols, key=str)}


def quadrature(total, point):
    """None where the integral diverges or is not real."""
    try:
        return float(numerics.evaluate(total, 11, point))
    except bs.NumericalError:
        return None


def holds(result, point):
    return bool(result.conditions.subs(point))


def test_a_rule_closes_its_own_example(rule):
    assert example(rule, positive=True)[1].closed_form
    assert fires(rule)


def test_the_formula_holds_exactly_where_the_integral_exists(rule):
    total, result = example(rule, positive=True)
    for point in points(total, rule.name, lowest=0):
        truth = quadrature(total, point)
        assert holds(result, point) == (truth is not None), point
        if truth is not None:
            assert float(numerics.evaluate(result.expr, 11, point)) == pytest.approx(truth, rel=1e-9), point


def test_parameters_of_either_sign_give_the_value_or_an_error(rule):
    total, result = example(rule, real=True)
    for point in points(total, rule.name, lowest=-2):
        truth = quadrature(total, point)
        if truth is None:
            with pytest.raises(bs.BayesSymError):
                result.evalf(11, subs=point)
            continue
        assert float(result.evalf(11, subs=point)) == pytest.approx(truth, rel=1e-9), point
        if result.closed_form and holds(result, point):
            assert float(numerics.evaluate(result.expr, 11, point)) == pytest.approx(truth, rel=1e-9), point


def test_rules_have_different_names():
    names = [rule.name for rules in RULES.values() for rule in rules]
    assert len(set(names)) == len(names)


def test_the_page_of_rules_is_current():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate_rules.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run python docs/generate_rules.py"
