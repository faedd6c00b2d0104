"""Reference priors, by Berger and Bernardo's algorithm for ordered groups of parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import UnknownOrderError, leading, limit
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.indexed import is_itemwise, markers_in
from bayes_sym.algebra.powers import exp, log, sqrt
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.meaning import Meaning
from bayes_sym.engine.regions import Limits, project
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.jeffreys import Minors
from bayes_sym.inference.parameters import parameter_space, symbol_of
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.priors.compacts import INFINITY, Conditional, NoLimitError, usual_ends
from bayes_sym.priors.functions import fresh, kernel_in, require_scalars, specialised
from bayes_sym.priors.irregular import irregular_prior
from bayes_sym.results import inputs
from bayes_sym.results.steps import Label

_BETWEEN = (("≤", ",  "), (r"\leq", r",\quad "))


@dataclass(eq=False, repr=False)
class ReferencePrior(Law):
    """`sets` gives the ends of each parameter's compact sets. It is empty for one group, where they do not matter."""

    sets: dict[Any, tuple[Any, ...]] = field(default_factory=dict)


def reference_prior(model: Law, *params: Any, sets: Any = None, assume: Any = ()) -> Law:
    """The reference prior, with the parameter of interest first. A list of parameters is one group.

    The compact sets are boxes that come within 1/l of a finite end of each range, and reach l towards an infinite one.
    `sets=(l, {t: (lo, hi)})` gives others, whose ends may mention l and the earlier parameters.
    """
    groups = [list(each) if isinstance(each, list) and not _is_range(each) else [each] for each in params]
    space = parameter_space(model, [param for group in groups for param in group], assume).reduced
    require_scalars(space)
    ordered, rest = [], list(space.symbols)
    for group in groups:
        size = sum(isinstance(each, sp.IndexedBase) or symbol_of(each) not in dict(space.points) for each in group)
        ordered += [rest[:size]] * (size > 0)
        del rest[:size]
    minors = Minors(space)
    try:
        _ = minors.information
    except UndefinedError as error:
        return specialised(irregular_prior(space, error), ReferencePrior)
    with facts.under(minors.known):
        try:
            return _Algorithm(space, ordered, minors, *_sets(sets, space)).prior()
        except (NoLimitError, UnknownOrderError) as error:
            reason = str(error) if isinstance(error, NoLimitError) else "a leading term could not be found"
            raise ModelError(
                f"the limit over compact sets could not be taken: {reason}. Try other sets=, or other parameters"
            ) from None


def _is_range(items: Sequence[Any]) -> bool:
    """Whether a list is (t, lowest, highest), with a number in it, and so no group."""
    return len(items) == 3 and not all(getattr(item, "is_symbol", isinstance(item, tuple | list)) for item in items)


def _sets(sets: Any, space: ParameterSpace) -> tuple[Symbol, dict[Symbol, tuple[Expr, Expr]]]:
    """The symbol for the size of the sets, and the ends that the user gave."""
    if sets is None:
        return fresh(["l"], space.model.symbols)[0], {}
    if not (isinstance(sets, tuple | list) and len(sets) == 2 and isinstance(sets[1], Mapping)):
        raise ModelError("sets is (l, {parameter: (lowest, highest)}), where the ends tend to the range's as l grows")
    size, given = inputs.variable(sets[0], "the size of the sets"), {}
    inputs.check_names([*space.model.symbols, size])
    if size in space.model.symbols:
        raise ModelError(f"{size.source} is a symbol of the model, so it cannot be the size of the sets")
    for key, ends in sets[1].items():
        symbol = inputs.variable(key, "a key of sets")
        if symbol not in space.symbols or not isinstance(ends, tuple | list) or len(ends) != 2:
            raise ModelError(f"sets gives (lowest, highest) for some of {space.names}, not {ends!r} for {key}")
        with facts.assuming(facts.positive(size.expr - 1)):
            lo, hi = (inputs.expression(end, "an end of a set") for end in ends)
        if later := (lo.free | hi.free).intersection(space.symbols[space.symbols.index(symbol) :]):
            raise ModelError(f"the set for {key} may mention only earlier parameters, not {next(iter(later)).source}")
        given[symbol] = lo, hi
    return size, given


@dataclass
class _Algorithm:
    space: ParameterSpace
    groups: list[list[Symbol]]
    minors: Minors
    size: Symbol
    given: dict[Symbol, tuple[Expr, Expr]]

    def prior(self) -> Law:
        """From the last group to the first, each gets Jeffreys' prior for its information, averaged over the later."""
        minors = [*(self.minors.after(self.space.symbols.index(group[0])) for group in self.groups), ONE]
        lines, later, prior = self.minors.lines, list[Conditional](), ONE
        for position, group in reversed(list(enumerate(self.groups))):
            own = minors[position] / minors[position + 1]
            weight = kernel_in(exp(self._mean_log(own, later, group) / 2) if later else sqrt(own), group)
            mass = weight
            for symbol in reversed(group) if position else ():
                moving = kernel_in(mass, [symbol])
                later.append(Conditional(moving, self.box[symbol], self.ends[symbol], self.size, self._before(symbol)))
                mass *= later[-1].mass / moving
            conditional = weight / mass if position else weight
            prior *= conditional
            lines += self._lines(position, own, conditional) if len(self.groups) > 1 else ()
        if len(self.groups) == 1:
            reason = "With one group the reference prior is Jeffreys', whatever the compact sets"
        else:
            reason = "The reference prior is the product of these"
            lines.insert(len(self.minors.lines), self._sets_line())
        exact = Meaning.provided(prior, self.minors.information.definitions)
        law = self.space.prior(prior, lines, reason, self.minors.conditions, exact)
        shown = {textbook(symbol.expr): tuple(map(textbook, ends)) for symbol, ends in self.ends.items()}
        return specialised(law, ReferencePrior, sets=shown)

    def _before(self, symbol: Symbol) -> frozenset[Symbol]:
        return frozenset(self.space.symbols[: self.space.symbols.index(symbol)])

    def _mean_log(self, information: Expr, later: Sequence[Conditional], group: Sequence[Symbol]) -> Expr:
        value = log(information)
        for step in later:
            value = step.mean_of(value, step.earlier - self._before(group[0]))
        return value

    @cached_property
    def box(self) -> dict[Symbol, Limits]:
        part = self.space.part
        box, others = project(part.axes, [c for c in part.constraints if is_itemwise(c) or not markers_in(c.expr.free)])
        if bent := [c for c in others if not c.expr.free.isdisjoint(self.space.symbols)]:
            raise NoLimitError(f"the range {inputs.shown(bent[0])} must be given as (t, lowest, highest)")
        return {limits.axis.variable: limits for limits in box}

    @cached_property
    def ends(self) -> dict[Symbol, tuple[Expr, Expr]]:
        if len(self.groups) == 1:
            return {}
        for symbol, ends in self.given.items():
            reached = [limit(end, self.size, INFINITY) for end in ends]
            signs = [facts.sign(leading(end, self.size, INFINITY)[0].coefficient) for end in ends if end is not ZERO]
            is_reversed = (reached[0] is None and signs[0] != NEGATIVE) or (
                reached[1] is None and signs[-1] != POSITIVE
            )
            if tuple(reached) != self.box[symbol][1:] or is_reversed:
                raise ModelError(
                    f"the sets for {symbol.source} do not grow to its whole range as {self.size.source} grows"
                )
        return {symbol: self.given.get(symbol) or usual_ends(each, self.size.expr) for symbol, each in self.box.items()}

    def _sets_line(self) -> Line:
        fields = tuple(item for symbol, (lo, hi) in self.ends.items() for item in (lo, symbol.expr, hi))
        text, latex = (joint.join([f"%s {sign} %s {sign} %s"] * len(self.ends)) for sign, joint in _BETWEEN)
        order = ", those of later parameters first" * (len(self.space.symbols) > 2)
        reason = f"Work on these compact sets, and let them grow with {self.size.source}{order}"
        return Line("sets", reason, Label(text, latex, fields), None, facts.current())

    def _lines(self, position: int, information: Expr, conditional: Expr) -> list[Line]:
        own, earlier = (
            [s.expr for g in groups for s in g] for groups in ([self.groups[position]], self.groups[:position])
        )
        is_last, known = position == len(self.groups) - 1, facts.current()
        opening = (
            "The information in the last group, with the others held fixed"
            if is_last
            else ("The information in the group before, with the later ones unknown")
        )
        closing = (
            "Its square root" if is_last else "The exponential of half the mean of its logarithm over the later ones"
        )
        given = (
            Label("π(%s | %s)", r"\pi(%s \mid %s)", (own, earlier)) if earlier else Label("π(%s)", r"\pi(%s)", (own,))
        )
        return [
            Line("information", opening, Label("h(%s)", "h(%s)", (own,)), information, known),
            Line("conditional", f"{closing}, normalised on the sets, tends to", given, conditional, known, (), "∝"),
        ]
