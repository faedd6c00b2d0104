"""From the law of one item to the law of them all, with its weight written in statistics."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import cos, sin
from bayes_sym.algebra.indexed import Generic, Says, Span, Tag, at_any_item, for_every, items_in, markers_in
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, indicator, when
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.shifts import cancel_gammas, vanishing_gammas
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.statistics import Aggregate, multiplied
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.algebra.trigonometry import in_terms_of, waves_in
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.laws.indices import mass_at
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.results.setting import at, closure

MOST_VALUES = 13  # of a finite support that is treated value by value


def renamed(law: Law, names: dict[Symbol, Symbol]) -> Law:
    """The same law of other variables."""
    values = {old: new.expr for old, new in names.items()}
    parts = []
    with facts.under(law.stated):
        for part in law.parts:
            axes = tuple(axis._replace(variable=names.get(axis.variable, axis.variable)) for axis in part.axes)
            points = tuple((names.get(variable, variable), value) for variable, value in part.points)
            parts.append(replace(part, axes=axes, points=points).with_values(values))
    return replace(law, variables=tuple(names.get(v, v) for v in law.variables), parts=tuple(parts), label=None)


def _as_one_part(item: Law) -> tuple[Part, list[Expr]]:
    """A density with no branch of zero, and the atoms that its base measure needs."""
    spread = [_where_not_zero(part) if len(item.parts) > 1 else part for part in item.parts if part.axes]
    atoms = dict[Expr, list[Part]]()
    if len({part.axes for part in spread}) > 1 or any(p.is_atom for p in item.parts if len(item.variables) > 1):
        raise ModelError("a sample needs a model whose components have the same variables, and atoms only in one")
    for part in (part for part in item.parts if not part.axes):
        atoms.setdefault(part.points[0][1], []).append(part)
    axes = spread[0].axes if spread else (Axis(item.variables[0]),)
    variable, discrete = axes[0]
    if discrete and not all(map(facts.is_integer, atoms)):
        raise ModelError(
            "a sample of a mass function beside atoms needs the atoms at whole numbers: declare a symbol an integer, "
            "or give the model itself a list as its data"
        )
    region = [c for c in common_constraints(spread) if c not in spread[0].equations] if spread else []
    with facts.under(Part(ZERO, axes, tuple(region)).inside(facts.current())):
        density = density_of(spread) if spread else None
    with facts.under(facts.current().with_axes(axes)):
        counted, cuts = Part(density, axes, tuple(region)) if density and discrete else None, []
        for value, parts in atoms.items():
            weight, exists = _atom_at(value, parts, counted)
            is_here = facts.zero(variable.expr - value)
            density = weight if density is None else when(is_here, weight, density)
            cuts += conjuncts(facts.positive(when(is_here, exists, ONE)))
        assert density is not None
        region = _with_atoms(region if spread else None, variable, list(atoms)) + cuts
        if calls_in(density, Choice):
            with facts.assuming(*region):
                density, support = without_zeros(density, variable)
            region += conjuncts(facts.positive(support))
        return Part(density, axes, tuple(region)), [] if discrete else list(atoms)


def _atom_at(value: Expr, atoms: list[Part], counted: Part | None) -> tuple[Expr, Expr]:
    """The mass that atoms and a mass function have at one place, or 1 where it has none; and whether it has any."""
    weight = add(atom.weight * indicator(atom.constraints) for atom in atoms)
    exists = add(indicator(atom.constraints) for atom in atoms)
    if counted:
        weight, exists = weight + mass_at(counted, value), exists + mass_at(replace(counted, weight=ONE), value)
    if facts.is_positive(exists):
        return weight, ONE
    return when(test := facts.positive(exists), refine_given(weight, test), ONE), indicator([test])


def _where_not_zero(part: Part) -> Part:
    """A term 1/Γ(z) is a factor of a whole sum, whose logarithm would have no value where that term is zero."""
    with facts.under(part.inside(facts.current())):
        needs = [facts.positive(z) for z in vanishing_gammas(part.weight)]
    return replace(part, constraints=(*part.constraints, *needs))


def without_zeros(density: Expr, variable: Symbol) -> tuple[Expr, Expr]:
    """The density with its choices outermost and no branch of zero, and the indicator of where it is not zero."""
    choice = next((c for c in reversed(calls_in(density, Choice)) if _may_cut(c, density, variable)), None)
    if choice is None:
        return density, ZERO if density is ZERO else ONE
    test, branches = condition_of(choice), []
    for side, value in ((test, choice.args[1]), (~test, choice.args[2])):
        with facts.assuming(side):
            branches.append(without_zeros(refine(substitute(density, {choice: value})), variable))
    (then, here), (otherwise, there) = branches
    value = otherwise if here is ZERO else then if there is ZERO else when(test, then, otherwise)
    return value, when(test, here, there)


def _may_cut(choice: Call, density: Expr, variable: Symbol) -> bool:
    """Whether a choice is about the variable, or has a branch that rules some of its values out."""
    if variable in choice.args[0].free:
        return True
    with suppress(PoleError, NotRealError):
        cases = [substitute(density, {choice: branch}) for branch in choice.args[1:] if not branch.free]
        return any(variable in c.args[0].free for case in cases for c in calls_in(case, Choice))
    return False


def few_values(part: Part) -> list[Expr]:
    """The values of a part's one axis, in order, if they are a few whole numbers."""
    box, others = project(part.axes, part.constraints)
    if len(box) != 1 or any(box[0].axis.variable in condition.expr.free for condition in others):
        return []
    [(axis, lo, hi)] = box
    count = (hi - lo + 1).integer if axis.discrete and lo is not None and hi is not None else None
    return [lo + k for k in range(count)] if lo is not None and count is not None and count <= MOST_VALUES else []


def _tabulated(part: Part) -> Expr:
    """A mass function on a few values, as a choice among them: then their counts are its statistics."""
    if len(values := few_values(part)) < 2:
        return part.weight
    variable = part.axes[0].variable
    density = substitute(part.weight, {variable: values.pop()})
    for value in values:
        density = when(facts.zero(variable.expr - value), substitute(part.weight, {variable: value}), density)
    return density


def _with_angles_apart(density: Expr, index: Symbol) -> Expr:
    """cos(x - t) is cos x cos t + sin x sin t."""
    for entry in items_in(density, index) if waves_in(density) else ():
        density = in_terms_of(density, entry, cos(entry.expr), sin(entry.expr)) or density
    return density


def _with_atoms(region: list[Condition] | None, variable: Symbol, atoms: list[Expr]) -> list[Condition]:
    """A region, widened to hold some points."""
    points = [{variable: atom} for atom in atoms]
    if region is not None and all(facts.decide(closure(at(c, point))) for c in region for point in points):
        return [c if all(facts.decide(at(c, point)) for point in points) else closure(c) for c in region]
    options = [indicator([facts.zero(variable.expr - atom)]) for atom in atoms]
    return [facts.positive(add([*options, ZERO if region is None else indicator(region)]))]


def _worked_out(item: Law) -> tuple[Law, list[Condition]]:
    """The law with its scale in its weights, in closed form where that holds at every value; and what that needs."""
    parts, needs = [], list[Condition]()
    for part in item.parts:
        with facts.under(inside := part.inside(facts.current())):
            weight = part.weight * item.scale
        if is_open(weight) and not is_open((outcome := derive([weight], inside)).values[0]):
            own = [c for c in outcome.conditions if not c.expr.free.isdisjoint(item.variables)]
            if all(c.signs == NONZERO and not any(axis.discrete for axis in part.axes) for c in own):
                weight = outcome.values[0]
                needs += [c for c in outcome.conditions if c not in own]
        parts.append(replace(part, weight=weight))
    return Law(item.variables, tuple(parts), item.stated, item.mass), needs


def _atoms_apart(item: Law, index: Symbol, span: Span) -> list[Condition]:
    """One density can hold the weights of several atoms only if they lie at different places."""
    places = dict.fromkeys(part.points[0][1] for part in item.parts if not part.axes)
    needs = [c for a, b in combinations(places, 2) if not facts.decide(c := facts.nonzero(a - b))]
    for gap in (polynomial.fraction(c.expr)[0] for c in needs if c.expr.free == {index}):
        if (line := polynomial.linear(gap, index)) and (meeting := -line[0] / line[1]).integer is not None:
            if not any(map(facts.is_negative, (meeting - span.lo, span.hi - meeting))):
                raise ModelError(f"two atoms are at one place for {index.source} = {meeting.integer}: they must differ")
    return needs


def factorised(item: Law, index: Symbol, span: Span, known: Facts) -> tuple[Part, Facts]:
    """The product over the span of a law in entries at the index, and the facts about its other symbols."""
    with facts.under(known), at_any_item(index, span):
        item, needs = _worked_out(item)
        needs += _atoms_apart(item, index, span)
        if not any(part.axes for part in item.parts):  # some atom must be left
            needs += conjuncts(facts.positive(add(indicator(part.constraints) for part in item.parts)))
        facts.learn(*needs)
        part, atoms = _as_one_part(item)
        known, inside = known.given(*needs), part.inside(facts.current())
    with facts.under(inside):
        density = cancel_gammas(part.weight)
        weight = multiplied(density, index, span)
        if calls_in(weight, Aggregate):
            with suppress(PoleError, NotRealError):
                plainer = multiplied(_tabulated(replace(part, weight=_with_angles_apart(density, index))), index, span)
                weight = weight if calls_in(plainer, Aggregate) else plainer
    axes = tuple(axis._replace(variable=_marker(axis.variable, index)) for axis in part.axes)
    own, extent = [axis.variable for axis in axes], Tag(Says.EXTENT, index.source)
    with facts.under(facts.NO_FACTS):
        constraints = [Condition(for_every(c.expr, index), c.signs) for c in part.constraints]
        constraints += [extent.on(marker, *span) for marker in own]
        constraints += [Tag(Says.ATOM).on(own[0], for_every(atom, index)) for atom in atoms]
        constraints += [] if any(p.axes for p in item.parts) else [Tag(Says.ONLY_ATOMS).on(own[0])]
        itemwise = [c for c in known.conditions if items_in(c.expr, index)]
        stated = known.without(*(s for c in itemwise for s in items_in(c.expr, index)))
        whole = [s for s in known.integers if items_in(s.expr, index)]
        stated = stated.without(*whole).with_integers(_marker(s, index) for s in whole if s is not index)
        stated = stated.given(*_for_every_item(itemwise, index, span))
        others = markers_in(for_every(part.weight, index).free.union(*(c.expr.free for c in constraints)))
        stated = stated.given(*(extent.on(marker, *span) for marker in others if marker not in own))
    return Part(weight, axes, tuple(constraints)), stated


def _for_every_item(conditions: list[Condition], index: Symbol, span: Span) -> list[Condition]:
    """A condition on the index alone, as for a trend a + b i > 0, goes with no vector: it bounds the parameters."""
    alone = [c for c in conditions if items_in(c.expr, index) == [index]]
    ends = [at(c, {index: end}) for c in alone for end in span]
    with facts.assuming(*ends), at_any_item(index, span):
        left = [c for c in conditions if c not in alone or not _holds_between_ends(c, index)]
    generic = {c: Condition(for_every(c.expr, index), c.signs) for c in left}
    return [*ends, *(for_all(each, span) if c in alone else each for c, each in generic.items())]


def _holds_between_ends(condition: Condition, index: Symbol) -> bool:
    if condition.signs == NONZERO:
        return True  # but for single values of the parameters
    with suppress(NoDerivativeError, NotRealError):
        if is_smooth(expr := refine(condition.expr), index):
            return facts.has_one_sign(derivative(expr, index).split(index)[1])
    return False


def _marker(entry: Symbol, index: Symbol) -> Generic:
    with facts.under(facts.NO_FACTS):
        marker = for_every(entry.expr, index).base
    assert isinstance(marker, Generic)
    return marker
