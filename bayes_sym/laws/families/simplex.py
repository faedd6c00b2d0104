"""Families on a simplex, whose last coordinate is the total minus the others."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any, cast

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, product
from bayes_sym.algebra.functions import factorial, gamma
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import finished
from bayes_sym.laws.family import Member, in_range
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs


@dataclass(frozen=True)
class VectorFamily:
    name: str
    parameters: tuple[str, ...]
    keywords: tuple[str, ...] = ()


DIRICHLET = VectorFamily("Dirichlet", ("a",))
MULTINOMIAL = VectorFamily("Multinomial", ("n", "p"))


def _variables(symbols: Any, values: Any, law: str) -> tuple[Symbol, ...]:
    if not (isinstance(symbols, Sized) and isinstance(values, Sized)):
        raise ModelError(f"{law} takes a list of symbols and a list of parameters, or IndexedBases and size=")
    variables, count = tuple(map(inputs.variable, cast(Any, symbols))), len(values)
    if len(variables) < 2 or count != len(variables) or len(set(variables)) < count:
        raise ModelError(f"{law} needs two or more different symbols, and one parameter for each")
    return variables


def _coordinates(axes: Sequence[Axis], total: Expr) -> tuple[list[Expr], Part]:
    """All the coordinates, and the simplex as a part without weight."""
    values = [axis.variable.expr for axis in axes]
    values.append(total - add(values))
    return values, Part(ZERO, tuple(axes), tuple(axes[0].beyond(value) for value in values))


def _dirichlet_density(values: Sequence[Expr], shapes: Sequence[Expr]) -> Expr:
    return gamma(add(shapes)) * product(p ** (a - 1) / gamma(a) for p, a in zip(values, shapes, strict=True))


def _multinomial_mass(counts: Sequence[Expr], total: Expr, chances: Sequence[Expr]) -> Expr:
    return factorial(total) * product(p**x / factorial(x) for x, p in zip(counts, chances, strict=True))


def _law(
    variables: tuple[Symbol, ...], region: Part, last: Expr, weight: Expr, stated: facts.Facts, member: Member
) -> Law:
    law = Law(
        variables,
        (Part(weight, region.axes, region.constraints, ((variables[-1], last),)),),
        stated,
        Mass.ONE,
        member=member,
    )
    return finished(law)


def listed_dirichlet(p: Any, a: Any, stated: facts.Facts) -> Law:
    variables, shapes = _variables(p, a, "Dirichlet"), []
    for shape in a:
        with facts.under(stated):
            shapes.append(inputs.expression(shape, "a shape"))
        stated = in_range(stated, shapes[-1], "positive", "each shape of a Dirichlet law")
    values, region = _coordinates([Axis(variable) for variable in variables[:-1]], ONE)
    with facts.under(region.inside(stated)):
        return _law(
            variables,
            region,
            values[-1],
            _dirichlet_density(values, shapes),
            stated,
            Member(DIRICHLET, (tuple(shapes),)),
        )


def listed_multinomial(x: Any, n: Any, p: Any, stated: facts.Facts) -> Law:
    variables = _variables(x, p, "Multinomial")
    with facts.under(stated):
        total, chances = inputs.expression(n, "n"), [inputs.expression(chance, "a probability") for chance in p]
    if (add(chances) - 1).number not in (None, 0):
        raise ModelError("the probabilities of a Multinomial law must add up to 1")
    if add(chances) is not ONE:
        stated = stated.given(facts.zero(add(chances) - 1))
    chances[-1] = 1 - add(chances[:-1])
    stated = in_range(stated, total, "count", "the n of a Multinomial law")
    for chance in chances:
        stated = in_range(stated, chance, "mean", "each probability of a Multinomial law")
    counts, region = _coordinates([Axis(variable, discrete=True) for variable in variables[:-1]], total)
    with facts.under(region.inside(stated)):
        weight = _multinomial_mass(counts, total, chances)
    return _law(variables, region, counts[-1], weight, stated, Member(MULTINOMIAL, (total, tuple(chances))))


def recognise(part: Part, kernel: Expr) -> Member | None:
    """A Dirichlet or multinomial law, from its kernel under the facts of its support."""
    variables = [axis.variable for axis in part.axes]
    used = add(variable.expr for variable in variables)
    totals = [c.expr + used for c in part.constraints if (c.expr + used).free.isdisjoint(variables)]
    if not totals or len({axis.discrete for axis in part.axes}) > 1:
        return None
    values, region = _coordinates(part.axes, totals[0])
    with facts.under(region.inside(facts.current().without(*variables))):
        if not all(map(facts.decide, part.constraints)):
            return None
    if not all(map(facts.decide, region.constraints)):
        return None
    if part.axes[0].discrete:
        with facts.assuming(facts.positive(values[-1])):
            steps = (cancel_gammas(substitute(kernel, {v: v.expr + 1}) / kernel) for v in variables)
            odds = [*(step * (v.expr + 1) / values[-1] for step, v in zip(steps, variables, strict=True)), ONE]
        if any(not each.free.isdisjoint(variables) for each in odds):
            return None
        return Member(MULTINOMIAL, (totals[0], tuple(each / add(odds) for each in odds)))
    shapes = [1 + _exponent_of(kernel, value) for value in values]
    rest = kernel / product(value ** (shape - 1) for value, shape in zip(values, shapes, strict=True))
    return Member(DIRICHLET, (tuple(shapes),)) if totals[0] is ONE and rest.free.isdisjoint(variables) else None


def _exponent_of(kernel: Expr, value: Expr) -> Expr:
    return add(power for base, power in kernel.factors.items() if getattr(base, "inner", base) is value.unit.base)
