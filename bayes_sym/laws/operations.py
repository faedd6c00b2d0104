"""Laws made from other laws: joint, marginal, mixed, truncated and weighted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Generic, Says, at_index, entry_of, facts_at_index, is_itemwise, tags
from bayes_sym.algebra.piecewise import is_check
from bayes_sym.algebra.polynomial import linear
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.sample_facts import facts_at_entries
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import total
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import finished, renormalised, with_positive
from bayes_sym.laws.indices import with_bound_indices
from bayes_sym.laws.lattices import as_shift
from bayes_sym.laws.law import IMPROPER, Law, Mass, law_of, live
from bayes_sym.laws.parameter_bounds import under_prior
from bayes_sym.laws.parts import Part, loosened
from bayes_sym.laws.validation import refuse_negative
from bayes_sym.results import inputs
from bayes_sym.results.held import all_apart, apart, refuse_listed
from bayes_sym.results.setting import closure
from bayes_sym.results.steps import Label

_INFINITE_MARGINAL = Meaning(Kind.FINITE, "the marginal density is infinite")


def stated_together(laws: Sequence[Law], assume: Any = ()) -> Facts:
    known = facts.NO_FACTS
    for law in laws:
        refuse_listed((v for other in laws if other is not law for v in other.variables), law)
        known = inputs.merged(known, law.stated)
    return inputs.with_assumptions(known, assume)


def about(known: Facts, variables: Iterable[Symbol]) -> list[Condition]:
    """The facts that mention some variables: in a law of those, they restrict the support."""
    symbols = frozenset(variables)
    return [c for c in known.conditions if not c.expr.free.isdisjoint(symbols) and not is_check(c)]


def normalised(law: Law) -> Law:
    """The law with its normalising constant as its scale, if it is raw."""
    return replace(law, scale=law.normaliser, mass=Mass.AS_WRITTEN) if law.mass is Mass.RAW else law


def joint(first: Law, second: Law, assume: Any = ()) -> Law:
    """The joint law by the chain rule."""
    second = apart(second, first)
    first = apart(first, second)
    if shared := set(first.variables) & set(second.variables):
        raise ModelError(f"both laws are laws of {next(iter(shared)).source}: a joint law needs different variables")
    refuse_other_name(first, second)
    refuse_other_name(second, first)
    if not first.free.isdisjoint(second.variables):
        if not second.free.isdisjoint(first.variables):
            raise ModelError("each law depends on the other's variables, so their product is no joint law")
        ordered = joint(second, first, assume)
        return replace(ordered, variables=first.variables + second.variables)
    second = under_prior(second, first)
    conditional = second if second.free.isdisjoint(first.variables) else normalised(second)
    return chained(first, conditional, stated_together((first, second), assume))


def refuse_other_name(law: Law, user: Law) -> None:
    """The marginal law of beta[1] is a law of a scalar, beta_1, and another law must call it that."""
    for vector in (each.source for each in user.free if each.source.is_Matrix and each.source.is_symbol):
        for name in (v.key for v in law.variables if re.fullmatch(rf"{re.escape(str(vector))}_\d+", v.key)):
            raise ModelError(f"one law is of the scalar {name}, and the other has {vector}: write it as {name} too")


def chained(first: Law, second: Law, known: Facts) -> Law:
    """The product of two laws as they are written; the second may depend on the first."""
    if circular := first.free.intersection(second.variables):
        raise ModelError(f"the prior depends on {next(iter(circular)).source}, so it cannot be averaged over that too")
    variables = first.variables + second.variables
    stated, ranges = known.without(*variables), about(known.without(*second.variables), first.variables)
    fixed, moving = second.scale.split(*first.variables)
    with facts.under(stated):
        outer = [part.times(ONE, loosened(ranges, part)) for part in first.parts]
        parts = [a.joined(b.scaled(moving)) for a in outer for b in second.parts]
    masses = {first.mass, second.mass}
    unrestricted = all(
        a.constraints == b.constraints and a.weight is b.weight for a, b in zip(outer, first.parts, strict=True)
    )
    law = Law(
        variables,
        live(parts, "the joint law has no support: the parameters' ranges exclude every value of the prior"),
        stated.given(*about(known.without(*first.variables), second.variables)),
        Mass.ONE if masses == {Mass.ONE} and unrestricted else Mass.RAW,
        first.scale * fixed,
        observed=first.observed | second.observed,
    )
    inputs.check_names(law.symbols)
    return law


def marginal_of(law: Law, variables: Sequence[Symbol]) -> Law:
    entries = {v: (m, place) for v in variables for m in law.vectors if (place := m.position_of(v)) is not None}
    if not variables or not set(variables) <= {*law.variables, *entries}:
        raise ModelError(f"name some of the law's variables: {', '.join(map(str, map(to_sympy, law.coordinates)))}")
    stated = facts_at_entries(law.stated, [v.expr for v in entries])
    with facts.under(stated):
        pieces = list(law.parts)
        for marker, place in dict.fromkeys(entries.values()):
            facts.restore(stated := facts_at_index(stated, place))
            pieces = [piece for part in pieces for piece in _with_item_apart(part, marker, place)]
        parts = tuple(with_bound_indices(_integrated(part, variables), variables) for part in pieces)
    label = Label("f(%s)", "f(%s)", ([v.expr for v in variables],))
    if law.label and law.label.text.startswith("π(%s |"):  # a marginal posterior is conditional on the same data
        label = law.label._replace(fields=(*label.fields, *law.label.fields[1:]))
    exact = normalised(law)
    return Law(
        tuple(variables),
        parts,
        stated,
        exact.mass,
        exact.scale,
        observed=law.observed,
        label=label,
        preface=law.preface,
        sizes=law.sizes,
    )


def _with_item_apart(part: Part, marker: Generic, index: Expr) -> list[Part]:
    from bayes_sym.engine.plates.regions import Region, unnested, vectors_like, with_item_apart

    if any(call.args[1] is index for call in tags(part.constraints, Says.OMITTED, marker)):
        return [part]
    region = unnested(Region(part.weight, part.axes, part.constraints))
    vectors = vectors_like(marker, region.axes, region.constraints)
    regions, first = with_item_apart(region, vectors, index), vectors[0].variable
    places = (at_index(call.args[1], index) for call in tags(region.constraints, Says.ATOM, first))
    atoms = [((entry_of(first, index), place),) for place in places]
    points = [()] * (len(regions) - len(atoms)) + atoms
    return [Part(*region, part.points + point) for region, point in zip(regions, points, strict=True)]


def _integrated(part: Part, kept: Sequence[Symbol]) -> Part:
    for variable, value in part.points:
        if variable in kept and (hidden := [a for a in part.axes if a.variable in value.free - set(kept)]):
            last = max(reversed(hidden), key=lambda axis: not axis.discrete)
            if last.discrete and not as_shift(part, value, last.variable):
                return _integrated(part, [*kept, last.variable])  # it stays as an index
            return _integrated(_exchanged(part, variable, last), kept)
    axes = tuple(axis for axis in part.axes if axis.variable in kept)
    gone = [axis for axis in part.axes if axis.variable not in kept]
    inner = [c for c in part.constraints if any(axis.variable in c.expr.free for axis in gone)]
    outer = tuple(c for c in part.constraints if c not in inner)
    if gone and all(axis.discrete for axis in gone):  # an end of the support counts, as it does for data
        measured = [axis.variable for axis in axes if not axis.discrete and not isinstance(axis.variable, Generic)]
        inner = [c if c.expr.free.isdisjoint(measured) else closure(c) for c in inner]
    with facts.under(Part(ONE, axes, outer).inside(facts.current())):
        shadow = [c for c in project(gone, inner)[1] if all(axis.variable not in c.expr.free for axis in gone)]
        shadow = [c for c in shadow if not is_itemwise(c) or not c.expr.free.isdisjoint(kept)]  # not one on the data
        weight = _INFINITE_MARGINAL.of(total(part.weight, gone, inner)) if gone else part.weight
    return Part(weight, axes, (*outer, *shadow), tuple((v, value) for v, value in part.points if v in kept))


def _exchanged(part: Part, variable: Symbol, axis: Axis) -> Part:
    """Make an axis of a variable that is a linear function of the axes, such as a simplex's last coordinate."""
    line = linear(dict(part.points)[variable], axis.variable)
    if line is None:
        raise ModelError(f"{variable.source} is a function of {axis.variable.source} that this marginal cannot invert")
    inverse = (variable.expr - line[0]) / line[1]
    axes = tuple(a._replace(variable=variable) if a is axis else a for a in part.axes)
    others = tuple(point for point in part.points if point[0] is not variable)
    moved = replace(part, axes=axes, points=others).with_values({axis.variable: inverse})
    return replace(moved.scaled(1 / absolute(line[1])), points=(*moved.points, (axis.variable, inverse)))


def mixture(*components: tuple[Any, Law], assume: Any = ()) -> Law:
    """The mixture of the pairs (weight, law). Each proper law is normalised first."""
    if not components or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in components):
        raise ModelError("a mixture takes pairs (weight, law)")
    laws = all_apart(normalised(law_of(law, "a component")) for _, law in components)
    if any(set(law.variables) != set(laws[0].variables) for law in laws):
        raise ModelError("the components of a mixture must be laws of the same variables")
    stated = stated_together(laws, assume)
    with facts.under(stated):
        weights = [inputs.expression(weight, "a weight") for weight, _ in components]
    if any(not weight.free.isdisjoint(laws[0].variables) for weight in weights):
        raise ModelError("a mixture's weights cannot depend on its variables: use .weight(w)")
    for index, weight in enumerate(weights, start=1):
        stated = with_positive(stated, weight, f"the weight of component {index}")
    parts = [part.scaled(weight * law.scale) for weight, law in zip(weights, laws, strict=True) for part in law.parts]
    exact = all(law.mass is Mass.ONE for law in laws) and sum(weights[1:], weights[0]) is ONE
    law = Law(laws[0].variables, live(parts, "all the weights are zero"), stated, Mass.ONE if exact else Mass.RAW)
    return finished(law)


def truncated(law: Law, lo: Any, hi: Any) -> Law:
    variable = law.only_variable("truncate")
    law = law.with_facts(partial(inputs.with_assumptions, assume=inputs.conditions_of(lo, hi)))
    with facts.under(law.stated):
        ends = inputs.read_range((variable.source, lo, hi), discrete=True)[1]
        parts = [part.times(ONE, loosened([facts.positive(end.expr) for end in ends], part)) for part in law.parts]
    meaning = replace(IMPROPER, kind=Kind.MASS_IF_FINITE, if_zero=f"the law has no mass between {lo} and {hi}")
    cut = renormalised(law, parts, law.stated, meaning)
    return cut if law.mass is Mass.ONE else replace(cut, mass=Mass.AS_WRITTEN)


def weighted(law: Law, weight: Any) -> Law:
    with facts.under(law.given):
        factor = inputs.expression(weight, "a weight")
    with facts.under(law.stated):
        parts = [part.times(factor) for part in law.parts]
    for part in live(parts, "the weight is zero wherever the law has mass"):
        refuse_negative(part.weight, law.variables, part.inside(law.stated), "the weight")
    return replace(
        renormalised(law, parts, law.stated, replace(IMPROPER, kind=Kind.MASS_IF_FINITE)), mass=Mass.AS_WRITTEN
    )
