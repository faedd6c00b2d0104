"""The parameters that a user names, and their ranges."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    at_index,
    entry_of,
    facts_at_index,
    is_itemwise,
    items_in,
    mentions,
)
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.polynomial import linear
from bayes_sym.algebra.powers import exp, log
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.statistics import Statistic
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.spaces import Items, ParameterSpace
from bayes_sym.laws.law import Law, Mass, model_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.parameter_bounds import for_a_finite_mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.held import refuse_listed
from bayes_sym.results.setting import closure
from bayes_sym.samples.sample import Sample

Values = dict[Symbol, Expr]
Solved = tuple[Symbol, Expr, tuple[Condition, ...]]  # a symbol, its value, and what the equation implies


def parameter_space(
    model: Any, params: Sequence[Any], assume: Any, whole: bool = False, constants: Collection[Symbol] = ()
) -> ParameterSpace:
    """The parameters that a user names. Only with `whole` may one be an integer. No equation fixes `constants`."""
    model, params = model_of(model), inputs.unpacked(params)
    if not params:
        raise ModelError("name the parameters, each as t or as (t, lowest, highest)")
    if isinstance(model, Sample):
        params = [_at_own_index(each, model) for each in params]
    named = list(map(symbol_of, params))
    refuse_listed(named, model)
    if ties := _ties(model, assume):
        model = model.with_facts(partial(inputs.with_assumptions, assume=ties))
        assume = [fact for fact in inputs.listed_facts(assume) if not any(fact is tie for tie in ties)]
    model, points = _eliminated(model, dict(zip(named, params, strict=True)), constants)
    free = [param for param, symbol in zip(params, named, strict=True) if symbol not in points]
    if not isinstance(model, Sample) or (item := _item_of(model, named)) is None:
        symbols, known = _ranges(model, free, inputs.with_assumptions(model.stated, assume), whole)
        return ParameterSpace(model, tuple(symbols), known, tuple(points.items()))
    stated = inputs.with_assumptions(facts_at_index(model.stated, model.index.expr).merged(item.stated), assume)
    within = Axis(model.index, discrete=True).within(*model.span)
    symbols, known = _ranges(item, free, stated.with_integers([model.index]).given(*within), whole)
    one = ParameterSpace(item, tuple(symbols), known, tuple(points.items()))
    items = Items(one, model.index, model.span, tied=model.item is None)
    every = model.stated.given(*items.every(known.conditions))
    return ParameterSpace(model, tuple(map(items.whole, symbols)), every, one.points, items)


def _ties(model: Law, assume: Any) -> list[sp.Eq]:
    """The equations between the model's own symbols, which make it a smaller model."""
    own = {symbol.source for symbol in model.free}
    equations = (fact for fact in inputs.listed_facts(assume) if isinstance(fact, sp.Eq))
    return [fact for fact in equations if len(fact.free_symbols) > 1 and fact.free_symbols <= own]


def _eliminated(model: Law, params: Mapping[Symbol, Any], constants: Collection[Symbol]) -> tuple[Law, Values]:
    """The model without a symbol for each equation that is linear in one, and the values of the named among those."""
    points = Values()
    while found := next(_solutions(model, [symbol for symbol in params if symbol not in points], constants), None):
        fixed, value, ends = found
        if isinstance(params.get(fixed), tuple | list):
            ends += inputs.read_range(params[fixed], discrete=model.stated.is_integer(fixed.expr))[1]
        if ends:
            model = model.with_facts(partial(inputs.merged, second=facts.NO_FACTS.given(*ends)))
        model = model.with_parameters({fixed: value})
        points = {symbol: substitute(old, {fixed: value}) for symbol, old in points.items()}
        points |= {fixed: value} if fixed in params else {}
    return model, points


def _solutions(model: Law, named: Sequence[Symbol], constants: Collection[Symbol]) -> Iterator[Solved]:
    """Of chances that add up to 1, the others fix one that is not named, or else the last that is."""
    known = model.stated
    for equation in (c.expr for c in about(known, named) if c.signs == NIL):
        others = equation.free.difference(named, constants, model.variables)
        unnamed = sorted(others, key=lambda symbol: (symbol not in model.free, symbol.key))
        for fixed in reversed([*(symbol for symbol in named if symbol in equation.free), *unnamed]):
            if (line := linear(equation, fixed)) and not all(known.sign(each) & NIL for each in line):
                value = -line[0] / line[1]
                if not known.is_integer(fixed.expr) or known.without(fixed).is_integer(value):
                    yield fixed, value, (facts.nonzero(line[1]),) if known.sign(line[1]) & NIL else ()


def _ranges(model: Law, params: Sequence[Any], known: Facts, whole: bool) -> tuple[list[Symbol], Facts]:
    """The parameters, and the facts with their ranges. Without a range, the density's own factors give it."""
    symbols: list[Symbol] = []
    for param in params:
        symbol = symbol_of(param)
        inputs.check_names([*model.symbols, symbol])
        if symbol not in model.free or symbol in symbols:
            raise ModelError(f"{symbol.source} is not a parameter of the model, or is named twice")
        if (is_whole := known.is_integer(symbol.expr)) and not whole:
            raise UndefinedError(f"{symbol.source} is an integer, so the model has no derivative in it")
        with facts.under(model.own_axes(known)):
            if isinstance(param, tuple | list):
                ends = inputs.read_range(param, discrete=is_whole)[1]
                with facts.assuming(*ends):  # the range may reach where the density is not real
                    real = [c for part in model.parts for c in positive_parts(part.weight, symbol)]
                    ends += tuple(c for c in real if c.expr.free == {symbol} and not facts.decide(closure(c)))
            else:
                real = [c for part in model.parts for c in positive_parts(part.weight, symbol, counts=True)]
                with facts.assuming(*(c for c in real if c.expr.free.isdisjoint(model.variables))):
                    implied = [*real, *_for_a_positive_density(model, symbol)]
                    with facts.assuming(*(c for c in implied if c.expr.free.isdisjoint(model.variables))):
                        implied += for_a_finite_mass(model, [symbol])
                ends = tuple(c for c in implied if c.expr.free.isdisjoint(model.variables) and not facts.decide(c))
        symbols.append(symbol)
        known = known.given(*ends)
    for product in [c for c in about(known, symbols) if len(c.expr.factors) > 1 and c.signs in (POSITIVE, NEGATIVE)]:
        with facts.under(facts.NO_FACTS.given(*(c for c in known.conditions if len(c.expr.factors) == 1))):
            known = known.given(*conjuncts(product))  # as bounds: p (1 - p) > 0 is two
        for symbol in (symbol for symbol in symbols if symbol in product.expr.factors and product.signs == POSITIVE):
            if known.sign(symbol.expr) == NONZERO and (product.expr.factors[symbol].integer or 0) % 2:
                known = known.given(facts.positive(symbol.expr))  # of a rate t z, each factor is meant to be positive
    signs = facts.NO_FACTS.given(*(c for c in about(known, symbols) if c.expr.base in symbols))
    others = (signs.reduced(c) for c in about(known, symbols) if len(c.expr.factors) > 1 and c.signs != NIL)
    return symbols, known.given(*(c for c in others if c.expr.free.isdisjoint(symbols))).without(*model.variables)


def _for_a_positive_density(model: Law, symbol: Symbol) -> Iterator[Condition]:
    """The sign of the one factor that decides the density's, as s does in a normal density typed with 1/s."""
    if len(model.parts) == 1:
        need = model.parts[0].inside(facts.current()).reduced(facts.positive(model.parts[0].weight))
        if need.expr.base is symbol and need.signs in (POSITIVE, NEGATIVE):
            yield need


def symbol_of(param: Any) -> Symbol:
    """The symbol of t, or of (t, lowest, highest)."""
    return inputs.variable(param[0] if isinstance(param, tuple | list) and param else param, "a parameter")


def _at_own_index(param: Any, sample: Sample) -> Any:
    """A vector, or its entry at an index that the sample does not know, as its entry at the sample's index."""
    if isinstance(param, tuple | list) and param:
        return (_at_own_index(param[0], sample), *param[1:])
    if isinstance(param, sp.Indexed) and param.rank == 1 and param.indices[0].is_symbol:
        param = param if inputs.variable(param) in sample.free else param.base
    return param[sample.index.source] if isinstance(param, sp.IndexedBase) else param


def _item_of(sample: Sample, named: Sequence[Symbol]) -> Law | None:
    """The law of one of independent items; or, for a vector of parameters, the factor that each item has."""
    if sample.item is not None:
        is_lagged = any(mentions(each.expr, sample.variables) for each in sample.item.free)
        is_single = any(each.source.is_Indexed and each not in sample.item.free for each in named)
        return None if is_lagged or is_single else sample.item
    [part], position = sample.parts, sample.index.expr
    if not any(items_in(each.expr, sample.index) for each in named):
        return None
    axes = tuple(axis._replace(variable=entry_of(axis.variable, position)) for axis in part.axes)
    with facts.under(facts_at_index(sample.given, position)):
        region = tuple(Condition(at_index(c.expr, position), c.signs) for c in part.constraints if is_itemwise(c))
        terms = polynomial.parts(log(part.weight))
        factor = exp(add(key.base.at(position) * c for key, c in terms.items() if isinstance(key.base, Statistic)))
    return Law(tuple(axis.variable for axis in axes), (Part(factor, axes, region),), sample.stated, Mass.AS_WRITTEN)
