"""A law is a sum of parts, each a weight on a region, so that atoms, mixtures and truncation are not special."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import Generic, Says, is_itemwise, markers_in, span_of, tags
from bayes_sym.algebra.piecewise import Choice, indicator, when
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.substitution import on_region, refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.errors import ModelError
from bayes_sym.results import inputs
from bayes_sym.results.setting import Values, at, closure, described


@dataclass(frozen=True)
class Part:
    """`weight` over the `axes` where the `constraints` hold. Each of `points` fixes a further variable."""

    weight: Expr
    axes: tuple[Axis, ...] = ()
    constraints: tuple[Condition, ...] = ()
    points: tuple[tuple[Symbol, Expr], ...] = ()

    @property
    def free(self) -> frozenset[Symbol]:
        pieces = (self.weight, *(c.expr for c in self.constraints), *(value for _, value in self.points))
        return frozenset[Symbol]().union(*(piece.free for piece in pieces))

    def inside(self, known: facts.Facts) -> facts.Facts:
        """The facts on the part's region."""
        return known.with_axes(self.axes).given(*self.constraints)

    def scaled(self, factor: Expr) -> Part:
        return replace(self, weight=self.weight * factor)

    def times(self, factor: Expr, constraints: Iterable[Condition] = ()) -> Part:
        """The part with a further factor and further constraints, which may mention its points."""
        try:
            return self._times(factor, constraints)
        except ModelError:  # it may be empty in the case at hand
            if any(facts.decide(condition) is False for condition in self.constraints):
                return replace(self, weight=ZERO)
            raise

    def _times(self, factor: Expr, constraints: Iterable[Condition]) -> Part:
        points = dict(self.points)
        with facts.under(self.inside(facts.current())):
            more = list(constraints)
            more = [self._of_all_items(condition, more) for condition in more]
            more = [c if c.expr.free.isdisjoint(points) else self._at_points(c) for c in more]
            more = [condition for condition in more if not facts.decide(condition)]
            if any(facts.decide(condition) is False for condition in more):
                return replace(self, weight=ZERO)
            facts.learn(*more)
            with inputs.reading("a density, at some of the values that it is given,"):
                weight = refine(self.weight * (value := substitute(self._at_sole_atoms(factor), points)))
            if value is not factor and facts.is_negative(value):
                raise ModelError(f"a density is negative at {described(points, factor.free)}")
        return replace(self, weight=weight, constraints=(*self.constraints, *more))

    def _at_sole_atoms(self, factor: Expr) -> Expr:
        """A vector whose every item is one atom is known, and so are its statistics."""
        for only in tags(self.constraints, Says.ONLY_ATOMS):
            [marker] = markers_in(only.free)
            atoms = tags(self.constraints, Says.ATOM, marker)
            if len(atoms) == 1 and not tags(self.constraints, Says.OMITTED, marker):
                factor = substitute(factor, completed({marker: atoms[0].args[1]}, factor.free))
        return factor

    def _of_all_items(self, condition: Condition, others: Sequence[Condition]) -> Condition:
        """A condition on each item that bounds a scalar variable does so through an extreme."""
        scalars = (v for v, _ in (*self.axes, *self.points) if not isinstance(v, Generic))
        if not is_itemwise(condition) or condition.expr.free.isdisjoint(scalars):
            return condition
        if condition.signs == NONZERO and condition.expr.free.isdisjoint(with_masses(self)):
            return facts.positive(ONE)  # it fails only at single values, which have no mass
        marker = markers_in(condition.expr.free)[0]
        return for_all(condition, span_of(marker, [*facts.current().conditions, *others]))

    def _at_points(self, condition: Condition) -> Condition:
        return at(condition, dict(self.points))

    def joined(self, other: Part) -> Part:
        """The product with a part in other variables, which may depend on this one's."""
        points = dict(self.points)
        if shared := dict(self.axes).keys() & dict(other.axes).keys():  # two functions of one count
            other = other.renamed(shared)
        wider = replace(self, axes=self.axes + other.axes)
        with facts.under(wider.inside(facts.current())), inputs.reading("an atom"):
            more = tuple((variable, substitute(value, points)) for variable, value in other.points)
        return replace(wider.times(other.weight, other.constraints), points=self.points + more)

    def renamed(self, variables: Container[Symbol]) -> Part:
        """The part with fresh symbols for some of its axes."""
        names = {axis.variable: axis.variable.renamed() for axis in self.axes if axis.variable in variables}
        axes = tuple(Axis(names.get(variable, variable), discrete) for variable, discrete in self.axes)
        return replace(self, axes=axes).with_values({old: new.expr for old, new in names.items()})

    def with_values(self, values: Values) -> Part:
        constraints = tuple(at(condition, values) for condition in self.constraints)
        with facts.under(replace(self, constraints=constraints).inside(facts.current())):
            points = tuple((variable, substitute(value, values)) for variable, value in self.points)
        with facts.under(facts.current().with_axes(self.axes)):
            weight = on_region(constraints, partial(substitute, self.weight, values))
        is_empty = any(not c.expr.free and facts.decide(c) is False for c in constraints)
        return Part(ZERO if is_empty or weight is None else weight, self.axes, constraints, points)

    def integral(self, function: Expr = ONE, signed: bool = False) -> Expr:
        if self.points:
            try:
                with facts.under(self.inside(facts.current())):
                    function = substitute(function, dict(self.points))
            except (PoleError, NotRealError):
                return self._as_a_sum(function, signed)
        return total(self.weight * function, self.axes, self.constraints, signed)

    def _as_a_sum(self, function: Expr, signed: bool) -> Expr:
        """An atom as a sum of one term, for the engine to say whether that term is infinite, not real, or 0 log 0."""
        (variable, point), *others = self.points
        start = point if point.integer is not None else ZERO
        step = Axis(dummy(str(to_sympy(variable.expr - point + start))), discrete=True)
        wider = Part(self.weight, (*self.axes, step), (*self.constraints, *step.within(start, start)), tuple(others))
        with facts.under(facts.current().with_axes([step])):
            function = substitute(function, {variable: step.variable.expr + point - start})
        return wider.integral(function, signed)

    @property
    def is_atom(self) -> bool:
        """Whether a variable is fixed outright, rather than by the other variables as on a simplex."""
        variables = {axis.variable for axis in self.axes}
        return any(value.free.isdisjoint(variables) for _, value in self.points)

    @property
    def dimension(self) -> int:
        """The number of its continuous axes."""
        return sum(not axis.discrete for axis in self.axes)

    @property
    def equations(self) -> tuple[Condition, ...]:
        return tuple(facts.zero(variable.expr - value) for variable, value in self.points)


def common_constraints(parts: Sequence[Part]) -> tuple[Condition, ...]:
    """What holds on every part."""
    regions = [(*part.constraints, *part.equations) for part in parts]
    return tuple(condition for condition in regions[0] if all(condition in region for region in regions))


def is_whole(value: Expr) -> Condition:
    return facts.zero(floor(value) - value)


def is_count(variable: Symbol, parts: Sequence[Part]) -> bool:
    """Whether a variable has a mass function on the integers, and beside that only atoms at integers."""
    others = [part for part in parts if (variable, True) not in part.axes]
    places = ((dict(part.points).get(variable), dict(part.axes)) for part in others)
    return len(others) < len(parts) and all(
        place is not None and place.free.isdisjoint(axes) and facts.NO_FACTS.is_integer(place) for place, axes in places
    )


def region_of(part: Part, parts: Sequence[Part]) -> tuple[Condition, ...]:
    """Where one of a law's parts lies. A mass function keeps to the integers, even if the others do not."""
    whole = (is_whole(v.expr) for v, discrete in part.axes if discrete and not is_count(v, parts))
    return (*part.equations, *part.constraints, *(c for c in whole if not facts.decide(c)))


def common_signs(parts: Sequence[Part], variables: Iterable[Symbol], known: facts.Facts) -> Iterator[Condition]:
    """The sign that a variable has on every part, although they share no constraint that says so."""
    for variable in variables if len(parts) > 1 else ():
        if known.sign(variable.expr) & NONZERO == NONZERO:
            signs = {part.inside(known).sign(dict(part.points).get(variable, variable.expr)) for part in parts}
            if signs in ({POSITIVE}, {NEGATIVE}):
                yield Condition(variable.expr, signs.pop())


def density_of(parts: Sequence[Part]) -> Expr:
    """The density where the common constraints hold. At an atom it is the atom's weight, whatever lies around it."""
    common, by_dimension = common_constraints(parts), dict[int, list[Part]]()
    for part in parts:
        by_dimension.setdefault(part.dimension, []).append(part)
    density = ZERO
    for _, group in sorted(by_dimension.items(), reverse=True):
        regions = [indicator(c for c in region_of(part, parts) if c not in common) for part in group]
        here = add(_on(region, part.weight) for region, part in zip(regions, group, strict=True))
        here = group[0].weight if len(group) == 1 and density is not ZERO else here
        density = when(facts.positive(add(regions)), here, density) if density is not ZERO else here
    return density


def with_atoms_apart(density: Expr, parts: Sequence[Part]) -> Expr:
    """An atom keeps a case of its own, even if its weight happens to equal the density around it."""
    atoms = [part for part in parts if not part.axes]
    if not 0 < len(atoms) < len(parts) or any(axis.discrete for part in parts for axis in part.axes):
        return density
    tested = {choice.args[0].unit for choice in calls_in(density, Choice) if choice.head.signs == NIL}
    for atom in (atom for atom in atoms if tested.isdisjoint(equation.expr.unit for equation in atom.equations)):
        with suppress(PoleError, NotRealError):
            density = when(facts.positive(indicator(atom.equations)), substitute(density, dict(atom.points)), density)
    return density


def _on(region: Expr, weight: Expr) -> Expr:
    return when(facts.positive(region), weight)


def loosened(conditions: Iterable[Condition], part: Part) -> list[Condition]:
    """A parameter's range includes its ends, for a prior that puts mass there, unless an inequation leaves them out."""
    heavy, conditions = with_masses(part), list(conditions)
    edges = {condition.expr.unit for condition in conditions if condition.signs == NONZERO}
    return [c if c.expr.free.isdisjoint(heavy) or c.expr.unit in edges else closure(c) for c in conditions]


def without_edges(conditions: Iterable[Condition], parts: Iterable[Part]) -> list[Condition]:
    """What keeps a user's strict facts strict, where a single value has mass. Alone, an inequality admits its edge."""
    heavy = {variable for part in parts for variable in with_masses(part)}
    strict = (c for c in conditions if c.signs in (POSITIVE, NEGATIVE) and not c.expr.free.isdisjoint(heavy))
    return [facts.nonzero(condition.expr) for condition in strict]


def with_masses(part: Part) -> set[Symbol]:
    """The variables whose single values have probability."""
    counts = (axis.variable for axis in part.axes if axis.discrete)
    spiked = (axis.variable for axis in part.axes if tags(part.constraints, Says.ATOM, axis.variable))
    spread = {axis.variable for axis in part.axes if not axis.discrete}
    fixed = (variable for variable, value in part.points if part.is_atom or value.free.isdisjoint(spread))
    return {*fixed, *counts, *spiked}


def require_limits(before: Sequence[Part], after: Sequence[Part], values: Values) -> None:
    """Raise `PoleError` if a part became empty only because a limit of its region has no value."""
    for old, new in zip(before, after, strict=True):
        failed = [c for c, there in zip(old.constraints, new.constraints, strict=True) if there.expr is ZERO]
        if len(failed) == 1 and sum(facts.decide(condition) is False for condition in new.constraints) == 1:
            substitute(failed[0].expr, values)
