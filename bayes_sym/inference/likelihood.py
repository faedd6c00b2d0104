"""The likelihood of a model: at its own symbols, or at data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.powers import NotRealError, exp
from bayes_sym.algebra.substitution import substitute
from bayes_sym.data.reading import read_table
from bayes_sym.data.table import Table
from bayes_sym.errors import ImpossibleError, ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import common_constraints, density_of, without_edges
from bayes_sym.laws.restrictions import mentions_any, of_item
from bayes_sym.results import inputs
from bayes_sym.results.rows import check_support, row_in_words
from bayes_sym.samples.observed import likelihood_at

MOST_ROWS_IN_FULL = 1000


@dataclass(frozen=True)
class Likelihood:
    """`value` where the `constraints` hold, and 0 elsewhere. `observed` are the symbols that stand for data."""

    value: Expr
    constraints: tuple[Condition, ...]
    known: Facts
    observed: frozenset[Symbol]


def is_about_matrices(model: Law, data: Any) -> bool:
    """Whether there are data, and some are for matrix symbols."""
    keyed = isinstance(data, Mapping) and any(getattr(key, "is_Matrix", False) for key in data)
    return keyed or (data is not None and model.has_columns)


def refuse_unknowns(data: Any, model: Law, prior: Law) -> None:
    """Refuse data that give a value to a variable of the prior. A data frame may have columns that nothing uses."""
    names = {marker.name for marker in markers_in(prior.variables)}
    if isinstance(data, Mapping):
        names |= {str(v.source) for v in prior.variables} - {marker.name for marker in markers_in(model.symbols)}
    for key in data if isinstance(data, Mapping) else getattr(data, "columns", ()):
        if str(key) in names:
            raise ModelError(
                f"the data name {key}, which the prior is a law of: put its value into the model with .subs"
            )


def with_covariates(model: Law, data: Any, law: Law) -> Law:
    """A law with the sizes and the other matrices that data for the model give."""
    if not is_about_matrices(model, data):
        return law
    from bayes_sym.vectors.observed import observed_rows, refuse_collinear

    values = observed_rows(model, data)[0]
    try:
        law = law.with_parameters({s: v for s, v in values.items() if s in law.symbols and s not in model.variables})
    except (ModelError, UndefinedError):
        refuse_collinear(data)
        raise
    if law.scale is ZERO or all(part.weight is ZERO for part in law.parts):
        refuse_collinear(data)
    return law


def likelihood(model: Law, data: Any, known: Facts, only_in: Sequence[Symbol] = ()) -> Likelihood:
    """With `only_in`, long data may go without positive factors that are free of those symbols."""
    if data is not None and model.vectors:
        return Likelihood(*likelihood_at(model, data, known))
    constraints, known = common_constraints(model.parts), model.own_axes(known)
    with facts.under(known.given(*constraints)):
        density = density_of(model.parts) * model.scale
    if data is None:
        return Likelihood(density, constraints, known, frozenset(model.variables))
    if is_about_matrices(model, data):
        from bayes_sym.vectors.observed import likelihood_of_rows

        return Likelihood(*likelihood_of_rows(model, density, constraints, data, known))
    with facts.under(known):
        table = read_table(data, model.variables)
        if only_in and len(table) > MOST_ROWS_IN_FULL and not table.free:
            density = _without_base_measure(density, table, only_in)
        value, region = joint_density(density, constraints, table)
    known = known.given(*_at_rows(known, table, model))
    given = set(table.columns) if len(table) else set()
    counts = (table.columns[symbol] for symbol in given if table.free and known.is_integer(symbol.expr))
    integers = [entry.base for column in counts for entry in column if isinstance(entry.base, Symbol)]
    known = known.without(*(given - table.free)).with_integers(integers)
    return Likelihood(value, region, known, frozenset(model.variables) - given | table.free)


def hold_to_facts(model: Law, data: Any, assume: Any) -> None:
    """Refuse data that break a fact about the observations alone, where the question itself would not see it."""
    if data is None:
        return
    stated = (of_item(fact, getattr(model, "entries", {})) for fact in inputs.listed_facts(assume))
    if own := [fact for fact in stated if mentions_any(fact, (*model.variables, *model.length_symbols))]:
        if isinstance(data, Mapping):
            data = {key: data[key] for key in data if isinstance(key, str) or mentions_any(key, model.symbols)}
        likelihood(model, data, inputs.with_assumptions(model.given if model.vectors else model.stated, own))


def _at_rows(known: Facts, table: Table, model: Law) -> list[Condition]:
    """Check the facts about the observation against the data, and say what they then need of other symbols."""
    if table.free or not (own := about(known, table.columns)):
        return []
    with facts.under(known.without(*table.columns)):
        check_support([*own, *without_edges(own, model.parts)], table)
        return [there for fact in own for there in table.binding(fact) if there.expr.free]


def _without_base_measure(density: Expr, table: Table, parameters: Sequence[Symbol]) -> Expr:
    """Such as x² or exp(-x²/2), whose product would cost a pass over the rows or a copy of them."""
    columns = table.columns.keys()
    for base, power in density.factors.items():
        if base in columns and power.number is not None and facts.is_positive(table.minimum(base.expr)):
            density = density.without(base)
    for key, coefficient in polynomial.expand_in(density.factors.get(E, ZERO), *columns).items():
        is_monomial = all(base in columns and polynomial.expandable_power(k) for base, k in key.factors.items())
        if key is not ONE and is_monomial and coefficient.free.isdisjoint(parameters) and not coefficient.delicate:
            density /= exp(key * coefficient)
    return density


def joint_density(density: Expr, constraints: Sequence[Condition], table: Table) -> tuple[Expr, tuple[Condition, ...]]:
    """The product of a density over the rows, and what the rows need of the other symbols, under the current facts.

    Impossible data raise an error that names the first row at fault.
    """
    check_support(constraints, table)
    moving = (c for c in constraints if table.free or not c.expr.free <= table.columns.keys())
    needs = (there for condition in moving for there in table.binding(condition))
    region = tuple(dict.fromkeys(there for there in needs if there.expr.free and not facts.decide(there)))
    with facts.assuming(*region):
        if (value := _product(density, table)) is not ZERO:
            return value, region
        position = table.first_row(lambda rows: _product(density, rows) is ZERO)
        where = row_in_words(table, position, table.columns)
        try:
            substitute(density, table.row(position))
        except (PoleError, NotRealError) as error:
            raise UndefinedError(f"the model's density has no value at {where}: {error}") from None
    raise ImpossibleError(f"the data are impossible: the model gives {where} no probability")


def _product(density: Expr, table: Table) -> Expr:
    """The product, or 0 if a factor has no value."""
    try:
        return table.product(density)
    except (PoleError, NotRealError):
        return ZERO


def observations(model: Law, data: Any) -> list[dict[Symbol, Expr]] | Table:
    """The observations, each as values of the model's variables."""
    if is_about_matrices(model, data):
        from bayes_sym.vectors.observed import observed_rows

        return observed_rows(model, data)
    return read_table(data, model.variables)
