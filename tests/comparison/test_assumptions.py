"""An argument states the facts that it was given."""

import pytest
import sympy as sp

import bayes_sym as bs

x, m = sp.symbols("x m")
t, c = sp.symbols("t c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
SAMPLE, NORMAL = bs.iid(bs.Uniform(x, 0, t), n), bs.Normal(x, m, sd=1)
LARGEST, quadratic = SAMPLE.max(), bs.losses.quadratic


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        (lambda assume: bs.dominates(SAMPLE, (n + 1) / n * LARGEST, LARGEST, quadratic(t), assume), n > 1),
        (lambda assume: bs.best_in_class(SAMPLE, c * LARGEST, quadratic(t), [c], assume), n > 1),
        (lambda assume: bs.admissible(NORMAL, c * x, quadratic(m), assume=assume), c > 1),
        (lambda assume: bs.is_minimax(NORMAL, c * x, quadratic(m), assume=assume), c > 1),
    ],
)
def test_the_steps_open_with_what_was_assumed(question, fact):
    assert " ".join(question([fact]).explain(detail="brief").split()).startswith(f"1. Assume throughout: {fact} 2.")
    assert "Assume" not in question(()).explain()
