"""Named results side by side, as plots and tables take them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import PoleError, Symbol
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.statistics import KINDS
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.notation import text
from bayes_sym.results import inputs
from bayes_sym.results.labels import formula
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.summaries.support import is_countable


def columns(results: Any) -> dict[str, Result]:
    """Scalar results by name. An expression becomes a result, and a matrix gives one for each entry."""
    if isinstance(results, Result):
        results = {_name(results): results}
    if not isinstance(results, Mapping) or not results:
        raise ModelError(f'the results are a dict from names to results, as in {{"Bayes": risk}}, not {results!r}')
    found = {}
    for key, item in results.items():
        if not isinstance(item, Result):
            with facts.under(facts.NO_FACTS):
                item = Result([inputs.expression(item, f"the result {key!r}")], facts.NO_FACTS).derived()
        if item.shape is None:
            found[str(key)] = item
            continue
        rows, width = item.shape
        for index in range(rows * width):
            place = f"{index // width + 1}, {index % width + 1}" if width > 1 else index + 1
            found[f"{key} [{place}]"] = item[index]
    return found


def _name(result: Result) -> str:
    if result.label is None and isinstance(result, Law):
        return "probability" if is_countable(result) else "density"
    return formula(result.label or result.expr, as_latex=False)


def symbols_of(results: Iterable[Result]) -> frozenset[Symbol]:
    return frozenset[Symbol]().union(*(result.symbols for result in results))


def symbol_in(key: Any, symbols: frozenset[Symbol]) -> Symbol:
    """The symbol that a key is or names. It must not be a namesake of one of `symbols`."""
    if not isinstance(key, str | sp.Basic):
        raise ModelError(f"a range is (symbol, lowest, highest), not {key!r}")
    [found] = inputs.substitutions({key: 0}, symbols)
    return found


def settled(values: Values) -> Values:
    """The values with the numbers among them put into the others, so that x = n and n = 10 give x = 10."""
    numbers = {symbol: value for symbol, value in values.items() if not value.free}
    if all(value.free.isdisjoint(numbers) for value in values.values()):
        return values
    with facts.under(facts.NO_FACTS):
        try:
            return settled({symbol: substitute(value, numbers) for symbol, value in values.items()})
        except (PoleError, NotRealError):
            where = ", ".join(f"{text(symbol.source)} = {text(textbook(value))}" for symbol, value in numbers.items())
            raise ModelError(f"a formula among the values is no real number at {where}") from None


def unset(result: Result) -> list[Symbol]:
    """The symbols that a number would need values for."""
    outcome = result.outcome
    needed = (expr.free for expr in (*outcome.values, *(condition.expr for condition in outcome.conditions)))
    return sorted(frozenset[Symbol]().union(*needed), key=lambda symbol: symbol.key)


def with_data(named: dict[str, Result], subs: Any) -> tuple[dict[str, Result], Any]:
    """The results with any lists among the substitutions put in, and the substitutions that are left."""
    if not isinstance(subs, Mapping):
        return named, subs
    pairs = {name: result.with_data(subs) for name, result in named.items()}
    return {name: result for name, (result, _) in pairs.items()}, min((left for _, left in pairs.values()), key=len)


def by_statistics(named: dict[str, Result], axes: Iterable[Any]) -> tuple[dict[str, Result], list[Any]]:
    """The results and the axes, with a symbol in place of each axis that is a statistic, such as `sample.sum()`."""
    axes = list(axes)
    names = {key: sp.Symbol(text(key), real=True) for key in axes if isinstance(key, sp.Expr) and key.has(*KINDS)}
    if not names:
        return named, axes
    if any(isinstance(result, Law) and result.vectors for result in named.values()):
        raise ModelError("a statistic cannot be an axis for the law of a sample: take the sample's .law_of it")
    named = {name: result.subs(names) if result.has_entries else result for name, result in named.items()}
    return named, [names.get(key, key) if isinstance(key, sp.Expr) else key for key in axes]
