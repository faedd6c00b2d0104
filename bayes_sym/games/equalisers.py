"""Hyperparameters that make a risk the same wherever a prior puts mass."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.indexed import Generic, mentions
from bayes_sym.algebra.piecewise import Choice, condition_of
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.systems import Solved, solve_system
from bayes_sym.comparison.arguments import equations as stated
from bayes_sym.comparison.arguments import says
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at


def _at_atoms(value: Expr, prior: Law, unknowns: Sequence[Symbol]) -> list[Expr]:
    """The risk is level at the atoms, and stationary at each whose place is unknown."""
    atoms = [dict(part.points) for part in prior.parts]
    try:
        first, *others = (substitute(value, atom) for atom in atoms)
        slopes = [
            substitute(derivative(value, variable), atom)
            for atom in atoms
            for variable, place in atom.items()
            if not place.free.isdisjoint(unknowns)
        ]
    except (PoleError, NotRealError) as error:
        raise UndefinedError(f"the risk cannot be levelled at an atom where it has no value: {error}") from None
    return [polynomial.fraction(each)[0] for each in (*(other - first for other in others), *slopes)]


def _term_by_term(value: Expr, variables: Sequence[Symbol]) -> list[Expr]:
    """Each coefficient of the numerator of each derivative. A sum over a vector counts as a variable of its own."""
    moving = [s for s in value.free if mentions(s.expr, variables) and not isinstance(s, Generic)]
    plain = {s: s if s in variables else dummy("s", real=True) for s in sorted(moving, key=lambda s: s.key)}
    value = substitute(value, {old: new.expr for old, new in plain.items() if old is not new})
    found: list[Expr] = []
    for parameter in plain.values():
        top = polynomial.fraction(derivative(value, parameter))[0]
        terms = polynomial.expand_in(top, *plain.values())
        found += (polynomial.fraction(coefficient)[0].unit for coefficient in terms.values() if top is not ZERO)
    return list(dict.fromkeys(found))


def equalised(
    risk: Result, prior: Law, unknowns: Sequence[Symbol], level: Expr | None = None
) -> tuple[list[Solved], list[Line]]:
    """The solutions, and the step that states their equations. The risk may have to equal a `level` too."""
    [value], is_finite = risk.outcome.values, not any(part.axes for part in prior.parts)
    with facts.under(risk.outcome.known):
        tests = (condition_of(choice) for choice in polynomial.calls_in(value, Choice))
        usual = [~test for test in tests if test.signs == NIL and not mentions(test.expr, prior.variables)]
        facts.learn(*usual)
        try:
            if is_open(value := refine(value)):
                raise UnsolvedError
            if is_finite and level is None:
                equations, words = _at_atoms(value, prior, unknowns), "The risk is the same at every atom when"
            else:
                equations = _term_by_term(value, prior.variables)
                words = "The risk is constant when its derivative vanishes term by term"
            if level is not None and not equations:
                equations, words = [polynomial.fraction(value - level)[0]], "The risk equals the limit when"
            solutions = [
                (found, (*needs, *(at(condition, found) for condition in usual)))
                for found, needs in solve_system(equations, unknowns)
            ]
        except (UnsolvedError, NoDerivativeError):
            raise ModelError(
                f"the risk {risk} could not be made constant in closed form: "
                "on a bounded or finite set, bs.least_favorable finds the prior numerically"
            ) from None
        system = stated([(equation, ZERO) for equation in equations])
        return solutions, [says(words, system)] if equations else []
