"""A sample of independent observations, and a plate of observations that differ."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, number, symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import USUAL_INDEX, Span, at_any_item, items_in, markers_in, reindexed, span_of
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.statistics import GREATEST, KINDS, LEAST, ORDERED, SUM, apart_from, over
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.meaning import Meaning
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import finished
from bayes_sym.laws.family import in_range
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.operations import joint
from bayes_sym.laws.restrictions import of_item
from bayes_sym.results import inputs
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, at, closure
from bayes_sym.samples.factorisation import factorised, renamed

MOST_WRITTEN_OUT = 50  # items


@dataclass(eq=False, repr=False)
class Sample(Law):
    """A law of vectors. `item` is the law of one observation, or None if the observations are not independent.

    `entries` give, for each symbol that the user's model was a law of, what stands for it at the `index`.
    """

    item: Law | None = None
    index: Symbol = field(default=symbol(USUAL_INDEX))
    entries: dict[sp.Expr, sp.Expr] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        return span_of(self.vectors[0], self.parts[0].constraints)

    @property
    def size(self) -> sp.Expr:
        """The number of observations."""
        return to_sympy(self.span.size)

    def __getitem__(self, position: Any) -> Any:
        """One observation: `sample[1]` is x[1]."""
        position = inputs.scalar_of(position, "an index")
        lo, hi = map(to_sympy, self.span)
        is_whole = position.is_Integer or not position.is_number
        if not is_whole or (position - lo).is_negative or (hi - position).is_negative:
            raise ModelError(f"the observations are numbered from {lo} to {hi}, and there is no number {position}")
        found = [entry.xreplace({self.index.source: position}) for entry in self.entries.values()]
        return found[0] if len(found) == 1 else tuple(found)

    __iter__ = None

    def _over_items(self, kind: type, function: Any) -> sp.Expr:
        if function is None:
            if len(self.entries) > 1:
                raise ModelError("the model has several variables: say which, or give an expression in them")
            [function] = self.entries
        term = apart_from(inputs.scalar_of(function, "a function of one observation"), self.index.source)
        return over(kind, of_item(term, self.entries), self.index.source, *map(to_sympy, self.span))

    def sum(self, function: Any = None) -> sp.Expr:
        """The sum over the observations of an expression in the model's variable."""
        return self._over_items(SUM, function)

    def mean(self, function: Any = None) -> Any:
        """The average over the observations of an expression in the model's variable."""
        return self.sum(function) / self.size

    def max(self, function: Any = None) -> sp.Expr:
        """The greatest observation, or the greatest value of an expression."""
        return self._over_items(GREATEST, function)

    def min(self, function: Any = None) -> sp.Expr:
        """The least observation, or the least value of an expression."""
        return self._over_items(LEAST, function)

    def order(self, rank: Any, function: Any = None) -> sp.Expr:
        """The order statistic of this rank, the least being the first: of the observations, or of an expression."""
        term, limits = self.max(function).args
        return ORDERED(term, limits, inputs.scalar_of(rank, "a rank"))

    def median(self, function: Any = None) -> sp.Expr:
        """The middle observation, or the average of the middle two."""
        half = sp.floor(self.size / 2)
        return (self.order(self.size - half, function) + self.order(half + 1, function)) / 2

    def law_of(self, statistic: Any, variable: sp.Symbol) -> Law:
        """The law of a statistic of the sample, as a law of `variable`."""
        from bayes_sym.samples.sampling_laws import sampling_law

        return sampling_law(self, statistic, variable)

    def transform(self, variable: Any, function: Any) -> Law:
        """The sample of a function of each observation, or else the law of a statistic."""
        from bayes_sym.samples.functions import transformed_sample

        return transformed_sample(self, variable, function)

    def censor(self, *, failures: Any = None, time: Any = None, observed: Any = None) -> Sample:
        """What is seen if a test stops at a number of `failures` or at a `time`; or times with `observed` events."""
        from bayes_sym.samples.censoring import censored

        return censored(self, failures, time, observed)

    def written_out(self) -> Law:
        """The same law as a product of laws of x[1], x[2], ...; the size must be a number."""
        size = self.span.size.integer
        if self.item is None or size is None or size > MOST_WRITTEN_OUT:
            raise ModelError(
                f"this needs independent observations, and a number up to {MOST_WRITTEN_OUT} for their size"
            )
        item = _in_entries(self.item, self.index)
        with facts.under(self.stated):
            return reduce(joint, [_at(item, self.index, self.span.lo + number(k)) for k in range(size)])

    def sample(self, size: int, seed: Any = None, subs: Any = None) -> Any:
        """An array with a row for each draw of the whole sample."""
        law = self.subs(subs) if subs else self
        assert isinstance(law, Sample)
        count = law.span.size.integer
        if law.item is None or count is None or any(items_in(each.expr, law.index) for each in law.item.free):
            return law.written_out().sample(size, seed)
        draws = law.item.sample(size * count, seed)
        return draws.reshape(size, count, *draws.shape[1:])

    def is_of_one_item(self, function: sp.Basic) -> bool:
        """Whether a function is of the model's variable, and not of statistics or of numbered observations."""
        entries = of_item(function, self.entries).atoms(sp.Indexed)
        return not function.has(*KINDS) and not entries.isdisjoint(self.entries.values())

    def _of_each(self, function: Any, change: Callable[[Law], Law]) -> Sample | None:
        """The sample with each item changed, if the function is of one observation."""
        if self.item is None or not self.is_of_one_item(function):
            return None
        item = change(self.item)
        return repeated(item, self.index, self.span, item.stated.merged(self.stated))

    def weight(self, weight: Any) -> Law:
        weight = inputs.sympy_of(weight, "a weight")
        return self._of_each(weight, lambda item: item.weight(weight)) or super().weight(weight)

    def truncate(self, lo: Any = -sp.oo, hi: Any = sp.oo) -> Law:
        """The sample in which each observation lies between `lo` and `hi`."""
        return self._of_each(next(iter(self.entries)), lambda item: item.truncate(lo, hi)) or super().truncate(lo, hi)

    def refuse_lone_variable(self, function: Expr) -> None:
        if lone := next((s for s in function.free if s.source.is_Symbol and s.source in self.entries), None):
            raise ModelError(
                f"{lone.source} is the variable of one observation: use a statistic "
                f"such as sample.mean({lone.source}), or one entry, sample[1]"
            )

    def integral(self, function: Expr = ONE, signed: bool = False) -> Expr:
        self.refuse_lone_variable(function)
        return super().integral(function, signed)

    def average(self, function: Expr, meaning: Meaning, signed: bool = True) -> Expr:
        self.refuse_lone_variable(function)
        return super().average(function, meaning, signed)

    def with_parameters(self, values: Values) -> Law:
        law = super().with_parameters(values)
        if self.item is None or law is self:
            return law
        return replace(law, item=item_at(self.item, values))  # type: ignore[call-arg]

    def _name(self) -> Label:
        name = super()._name()
        if self.item is None or len(self.item.variables) == len(self.variables):
            return name
        shown = [_entry(variable, self.index).expr for variable in self.item.variables]  # with a simplex's last one
        return name._replace(fields=(shown, *name.fields[1:]))

    def named(self, data: Any) -> Mapping[Any, Any]:
        """Data by the name of each vector."""
        from bayes_sym.samples.observed import by_name

        return by_name(self, data)

    def as_definition(self) -> Expr:
        raise ModelError("a sample cannot stand for an expression: use one of its statistics, such as .sum(x)")


def item_at(item: Law, values: Values) -> Law:
    """The law of one observation, at those of a sample's values that are for its parameters."""
    own = item.symbols - set(item.variables)
    return item.with_parameters({s: value for s, value in values.items() if s in own})


def _entry(variable: Symbol, index: Symbol) -> Symbol:
    source = variable.source
    if items_in(variable.expr, index):
        return variable
    return symbol(
        source.base[index.source, *source.indices] if source.is_Indexed else sp.IndexedBase(source)[index.source]
    )


def _in_entries(law: Law, index: Symbol) -> Law:
    names = {v: entry for v in law.variables if (entry := _entry(v, index)) is not v}
    return renamed(law, names) if names else law


def _at(item: Law, index: Symbol, position: Expr) -> Law:
    """One item of a plate."""
    moved = {s: reindexed(s.expr, index, position) for s in item.symbols if items_in(s.expr, index)}
    names = {v: base for v in item.variables if isinstance(base := moved.pop(v).base, Symbol)}
    return renamed(item, names).with_parameters(moved)


def _with_signs_apart(known: Facts, index: Symbol, span: Span) -> Facts:
    """A rate t z_i is positive because t and the exposure both are, and t i because t is."""
    kept = []
    for condition in known.conditions:
        expr, signs = facts.NO_FACTS.reduced(condition)
        is_product = len(expr.factors) > 1 and all(isinstance(base, Symbol) for base in expr.factors)
        if signs == POSITIVE and is_product and items_in(expr, index):
            kept += [facts.positive(base.expr) for base in expr.factors if base is not index]
        elif index in expr.free:
            with facts.under(known.without(index)), at_any_item(index, span):
                for end in (end for end in span if facts.decide(at(condition, {index: end})) is False):
                    if not is_product and expr is not index.expr:
                        raise ModelError(
                            f"at {index.source} = {to_sympy(end)} the law is at the edge of {inputs.shown(condition)}: "
                            "leave that item out of the plate"
                        )
                kept += [] if facts.decide(closure(condition)) else [facts.current().reduced(condition)]
    return known.without(index).given(*kept)


def repeated(item: Law, index: Symbol, span: Span, known: Facts) -> Sample:
    if isinstance(item, Sample):
        if item.span.size.integer is None:
            raise ModelError(
                "a plate within a plate needs a number for its size. Or write each group as its sufficient statistic, "
                "as in bs.plate(group.law_of(group.mean(), y[i]), (i, 1, k))"
            )
        inner, item = markers_in(item.symbols), item.written_out()
        item = item.with_facts(lambda stated: stated.without(*inner))
        known = known.without(*inner).merged(item.stated)
    if item.is_indexed:
        raise ModelError(
            "one observation is a function of a count: take a sample of the count itself, "
            "and put the function into its statistics"
        )
    if any(hasattr(variable, "total") for variable in item.variables):
        raise ModelError("one observation must have a fixed number of scalar variables: give the inner size a value")
    if nested := [s for s in item.symbols if any(k.has(sp.Indexed) for k in getattr(s.source, "indices", ()))]:
        raise ModelError(
            f"{nested[0].source} picks an entry by another: give each group a plate of its own, "
            "or choose between the groups' parameters with a Piecewise"
        )
    if not span.size.free.isdisjoint([index, *item.variables]):
        raise ModelError("the size of a sample cannot mention its index or its variables")
    with facts.under(known):
        if facts.decide(facts.positive(span.size)) is False:
            raise ModelError(f"the size of a sample must be positive, not {to_sympy(span.size)}")
    known = in_range(in_range(known, span.size, "count", "the size of a sample"), span.size, "mean", "the size")
    known = _with_signs_apart(known, index, span)
    law = _in_entries(item, index)
    part, stated = factorised(law, index, span, known.without(*item.variables))
    points = {variable: value for variable, value in law.parts[0].points if law.parts[0].axes}
    entries = {
        old.source: to_sympy(points.get(new, new.expr)) for old, new in zip(item.variables, law.variables, strict=True)
    }
    variables = tuple(axis.variable for axis in part.axes)
    sample = Sample(variables, (part,), stated, item.mass, item=item, index=index, entries=entries)
    inputs.check_names(sample.symbols)
    return sample


def _restricted(item: Law, assume: Any) -> Law:
    known = inputs.with_assumptions(item.stated, assume)
    return item if known is item.stated else finished(item.with_facts(lambda _: known))


def iid(model: Law, size: Any, assume: Any = ()) -> Sample:
    """`size` independent observations of a model. If that is a law of x, they are x[1], ..., x[size]."""
    model = _restricted(law_of(model, "the model"), assume)
    taken = {str(s) for each in model.symbols for s in each.source.free_symbols}
    name = next(name for name in ("i", "j", "k", "l", "iota") if name not in taken or name == "iota")
    with facts.under(model.stated):
        span = Span(ONE, inputs.expression(size, "the size of a sample"))
    return repeated(model, symbol(sp.Symbol(name, integer=True)), span, model.stated)


def plate(law: Law | Result, over: Any, assume: Any = ()) -> Sample:
    """The product of a law over the range (i, lowest, highest). It may have entries such as z[i] or x[i - 1]."""
    item = _restricted(law_of(law, "the law of a plate"), assume)
    if isinstance(over, sp.Idx) and over.upper is not None:
        over = (over, over.lower, over.upper)
    if not isinstance(over, tuple | list | sp.Tuple) or len(over) != 3:
        raise ModelError(f"a plate's range is (index, lowest, highest), not {over!r}")
    index, known = inputs.variable(over[0], "a plate's index"), item.stated
    with facts.under(known):
        span = Span(*(inputs.expression(end, "a limit of a plate") for end in over[1:]))
    sample = repeated(item, index, span, known.with_integers([index]))
    return replace(sample, stated=sample.stated.without(index))
