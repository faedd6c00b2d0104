"""A density as h(x) exp(η(θ)·T(x) − A(θ)), with the fewest statistics T."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Sum, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import cos, sin
from bayes_sym.algebra.piecewise import Choice, indicator, kinks, tests, when
from bayes_sym.algebra.powers import NotRealError, exp, log
from bayes_sym.algebra.products import logarithm, separated
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.statistics import replacements
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import in_terms_of, waves_in
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.spaces import Items, ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.priors.functions import affine_span, by_regime, dot, regimes, require_scalars, span_on
from bayes_sym.priors.rank import may_separate
from bayes_sym.results.steps import formula
from bayes_sym.samples.factorisation import few_values
from bayes_sym.samples.sample import Sample

Point = dict[Symbol, Expr]


@dataclass(frozen=True)
class Factorisation:
    """The density is `base` times exp(`natural`·`statistics` − `cumulant`), where the facts `known` hold.

    `edges` are the constraints of the support that move with the parameters.
    """

    statistics: tuple[Expr, ...]
    natural: tuple[Expr, ...]
    cumulant: Expr
    base: Expr
    edges: tuple[Condition, ...]
    known: Facts


def factorised(space: ParameterSpace, denial: str) -> Factorisation:
    """The factorisation of a normalised model, or an error that opens with `denial` and says what stands in the way."""
    require_scalars(space)
    model, parameters = space.model, space.symbols
    edges = [c for part in model.parts for c in (*part.constraints, *part.equations) if _mixes(c.expr, space)]
    if any(c not in common_constraints(model.parts) or c not in model.parts[0].constraints for c in edges):
        raise UndefinedError(f"{denial}: its atoms, or the supports of its components, move with {space.names}")
    with facts.under(model.own_axes(space.known).given(*common_constraints(model.parts))):
        scale, points = model.scale, _points(model)
        spread = [part for part in model.parts if part.axes]
        atoms = [point for part in model.parts if not part.axes for point in _points(replace(model, parts=(part,)))]
        terms = _terms(_worked_out(density_of(spread) * scale, model), space, edges) if spread else {}
        if tangled := [key for key in terms if not key.free.isdisjoint(parameters)]:
            if not 0 < len(points) <= len(parameters) + 1:
                raise _refusal(denial, {key: terms[key] for key in tangled}, space, bool(points))
            terms, atoms = {}, points
        if atoms:
            terms = _with_atoms(terms, _worked_out(density_of(model.parts) * scale, model), atoms)
        terms = _without_relations(terms, model, points)
        return replace(_fewest(terms, space, points), edges=tuple(dict.fromkeys(edges)))


def of_sample(form: Factorisation, space: ParameterSpace, items: Items) -> Factorisation:
    """The factorisation of a sample of like observations, from that of one."""
    assert isinstance(space.model, Sample)
    entries = {variable: from_sympy(space.model.entries[variable.source]) for variable in items.space.model.variables}
    with facts.under(space.model.given.merged(space.known).merged(form.known.without(*entries))):
        statistics = tuple(items.sum(substitute(each, entries)) for each in form.statistics)
        base = items.product(substitute(form.base, entries))
        return Factorisation(statistics, form.natural, form.cumulant * items.span.size, base, (), facts.current())


def _worked_out(density: Expr, model: Law) -> Expr:
    density = substitute(density, replacements(density.free, lambda each: each.again(each.span)))  # with t's sign
    if not is_open(density.split(*model.variables)[1]):
        return density
    facts.learn(*(outcome := derive([density], facts.current())).conditions)
    return outcome.values[0]


def _mixes(expr: Expr, space: ParameterSpace) -> bool:
    return not expr.free.isdisjoint(space.symbols) and not expr.free.isdisjoint(space.model.variables)


def _refusal(denial: str, tangled: dict[Expr, Expr], space: ParameterSpace, is_finite: bool) -> Exception:
    term, whole = next(iter(tangled)), dot(tangled, tangled.values())
    if not is_finite and may_separate(whole, space.model.variables, space.symbols):
        return ModelError(
            f"the term {formula(term, as_latex=False)} of the log density seems to be a sum of functions of the "
            "observation times functions of the parameters, but could not be taken apart: write it so"
        )
    variables = ", ".join(formula(each, as_latex=False) for each in space.model.coordinates)
    trivially = " (but for the curved family of indicators that any law on finitely many values is)" * is_finite
    return UndefinedError(
        f"{denial}{trivially}: the logarithm of its density has the term {formula(term, as_latex=False)}, which is no "
        f"finite sum of functions of {variables} times functions of {space.names}"
    )


def _terms(density: Expr, space: ParameterSpace, edges: list[Condition]) -> dict[Expr, Expr]:
    """The log density as functions of the variables, with their coefficients. Edges written as jumps join `edges`."""
    variables, density = space.model.variables, cancel_gammas(refine(density))
    for test in [test for kink in kinks(density) for test in tests(kink) if _mixes(test.expr, space)]:
        for side in (test, ~test):
            with facts.assuming(~side):
                is_edge = facts.decide(side) is False and refine(density) is ZERO
            if is_edge:
                edges.append(side)
                facts.learn(side)
                density = refine(density)
    cells = [(region, there) for region, [there] in regimes([density], variables) if there is not ZERO]
    if len(cells) > 1 and any(isinstance(base, Sum) and kinks(base.expr, *variables) for base in density.factors):
        density = by_regime(cells)  # a sum of pieces on different regions
    rest = density.without(*(call for call in polynomial.calls_in(density, Choice) if call.free.isdisjoint(variables)))
    value = logarithm(rest) + logarithm(density / rest)  # a normalising constant may be by cases
    for variable in variables:
        if any(_mixes(wave.args[0], space) for wave in waves_in(value, variable)):
            value = in_terms_of(value, variable, cos(variable.expr), sin(variable.expr)) or value
    return dict(separated(value, variables))


def _points(model: Law) -> list[Point]:
    """The points of a small finite support, or none."""
    found: list[Point] = []
    for part in model.parts:
        if not part.axes:
            found.append(dict(part.points))
            continue
        with facts.under(model.stated):
            values = few_values(part)
        if not values or any(each.free for each in values):
            return []
        for point in ({part.axes[0].variable: value} for value in values):
            found.append(point | {variable: substitute(value, point) for variable, value in part.points})
    return [point for position, point in enumerate(found) if point not in found[:position]]


def _with_atoms(terms: dict[Expr, Expr], density: Expr, atoms: Sequence[Point]) -> dict[Expr, Expr]:
    """The log density, with an indicator for each atom that corrects what `terms` give there."""
    terms = terms or {ONE: log(substitute(density, atoms[0]))}
    for atom in atoms:
        here = indicator(facts.zero(variable.expr - value) for variable, value in atom.items())
        terms = {key if _has_value(key, atom) else when(facts.positive(here), ZERO, key): c for key, c in terms.items()}
        gap = log(substitute(density, atom)) - add(c * substitute(key, atom) for key, c in terms.items())
        terms[here] = terms.get(here, ZERO) + gap
    return {key: value for key, value in terms.items() if value is not ZERO}


def _has_value(function: Expr, point: Point) -> bool:
    try:
        substitute(function, point)
    except (PoleError, NotRealError):
        return False
    return True


def _without_relations(terms: dict[Expr, Expr], model: Law, points: list[Point]) -> dict[Expr, Expr]:
    """The same sum in functions of which no combination is constant on the support."""
    keys = sorted((key for key in terms if key is not ONE), key=lambda key: (len(key.key), key.key))
    span = span_on([Part(ONE, points=tuple(point.items())) for point in points] or model.parts, keys)
    constant = terms.get(ONE, ZERO) + dot((terms[key] for key in keys), span.constants)
    return {ONE: constant} | {keys[k]: dot((terms[key] for key in keys), span.column(k)) for k in span.basis}


def _fewest(terms: dict[Expr, Expr], space: ParameterSpace, points: list[Point]) -> Factorisation:
    """Join the statistics whose coefficients are related, and put what has no parameter into the base."""
    parameters, keys = space.symbols, [key for key in terms if key is not ONE]
    fixed = {key: polynomial.expand_in(value, *parameters).get(ONE, ZERO) for key, value in terms.items()}
    moving = {key: terms[key] - fixed[key] for key in terms}
    ordered = sorted(keys, key=lambda key: len(moving[key].free.difference(parameters)))
    span = affine_span([moving[key] for key in ordered], parameters)
    basis = sorted(span.basis, key=lambda k: min(map(parameters.index, moving[ordered[k]].free & set(parameters))))
    base = fixed[ONE] + add(key * (fixed[key] + c) for key, c in zip(ordered, span.constants, strict=True))
    cumulant, statistics, natural = -moving[ONE], [], []
    for k in basis:
        statistic, value = dot(ordered, span.column(k)), moving[ordered[k]]
        shift = _completion(statistic, value, cumulant, parameters)
        statistics.append(_as_line(statistic + shift, points))
        natural.append(value)
        cumulant += shift * value
    return Factorisation(tuple(statistics), tuple(natural), cumulant, exp(base), (), facts.current())


def _completion(statistic: Expr, natural: Expr, cumulant: Expr, parameters: Sequence[Symbol]) -> Expr:
    """The part of the cumulant that completes a square in the statistic, as m² does in x² − 2 m x."""
    size, shape = natural.split(*parameters)
    shift = -polynomial.expand_in(cumulant, *parameters).get(shape, ZERO) / size
    powers = (statistic + shift).factors.items()
    return shift if any(isinstance(base, Sum) and (power.integer or 0) > 1 for base, power in powers) else ZERO


def _as_line(statistic: Expr, points: Sequence[Point]) -> Expr:
    """A sum of indicators as the straight line that it is on the points, if it is one."""
    if len(points) < 2 or len(points[0]) > 1 or not kinks(statistic):
        return statistic
    [variable] = points[0]
    (x0, y0), (x1, y1), *rest = ((point[variable], substitute(statistic, point)) for point in points)
    line = y0 + (y1 - y0) * (variable.expr - x0) / (x1 - x0)
    return line if all(substitute(line, {variable: x}) is y for x, y in rest) else statistic


def base_parts(model: Law, base: Expr) -> tuple[Part, ...]:
    """The model's support, each piece of it once, with the base as its weight."""
    parts = dict.fromkeys(replace(part, weight=ONE) for part in model.parts)
    spread = [part for part in parts if not part.is_atom]
    counted = [part for part in spread if all(axis.discrete for axis in part.axes)]
    kept = [part for part in parts if not part.is_atom or not any(_covers(other, part) for other in counted)]
    return tuple(part.times(base) for part in kept)


def _covers(part: Part, atom: Part) -> bool:
    values = dict(atom.points)
    inside = (Condition(substitute(c.expr, values), c.signs) for c in part.constraints)
    return all(map(facts.decide, inside)) and all(map(facts.is_integer, values.values()))
