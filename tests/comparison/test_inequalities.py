import pytest
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.comparison.inequalities import is_shown, signs_of
from bayes_sym.results import inputs

x, y = sp.symbols("x y")


@pytest.mark.parametrize(
    ("statement", "assume", "holds"),
    [
        (sp.exp(x) >= 1 + x, [], True),
        (sp.exp(x) > 1 + x, [], False),
        (x - 1 >= sp.log(x), [x > 0], True),
        (sp.log(1 + x) > x / (1 + x), [x > 0], True),
        ((x - 1) * sp.log(x) >= 0, [x > 0], True),
        (x**4 - x + 1 > 0, [], True),
        (x**4 - 2 * x + 1 >= 0, [], False),
        (sp.atan(x) < x, [x > 0], True),
        (x * sp.log(x / y) >= x - y, [x > 0, y > 0], True),
        (1 / x + x >= 2, [], False),
    ],
)
def test_classical_inequalities(statement, assume, holds):
    with facts.under(inputs.facts_of(assume=assume)):
        assert is_shown(inputs.event(statement)) == holds


def test_no_sign_that_occurs_is_ruled_out(dice):
    atoms = [1, x, x**2, x**3, sp.exp(x), sp.exp(-x), sp.log(x + 3), 1 / (x + 3), sp.sqrt(x + 3), sp.erf(x), abs(x - 1)]
    for _ in range(6):
        formula = sum(dice.choice([-2, -1, 1, 1, 2, 3]) * atom for atom in dice.sample(atoms, 3))
        lo = dice.randint(-2, 1)
        formula -= formula.subs(x, dice.choice([lo, lo + 1]))
        with facts.under(inputs.facts_of(assume=[x >= lo] + [x <= lo + 2] * (bounded := dice.random() < 0.5))):
            signs = signs_of(from_sympy(formula), strict=True)
        assert signs & NIL
        for step in [*range(41), *([] if bounded else [100, 1000])]:
            value = formula.evalf(30, {x: lo + sp.Rational(step, 20)})
            assert abs(value) < 1e-20 or signs & (POSITIVE if value > 0 else NEGATIVE), (formula, lo, step)
