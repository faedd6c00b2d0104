"""Data for a model in matrix symbols: observations of its vector, and values of its other matrices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, product
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute
from bayes_sym.data.columns import is_sequence, require_aligned
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure, facts_at
from bayes_sym.vectors import explicit
from bayes_sym.vectors.constants import Constant
from bayes_sym.vectors.invariants import holding, names_in, solved_sizes
from bayes_sym.vectors.letters import Marker
from bayes_sym.vectors.matrix import pick
from bayes_sym.vectors.values import matrix_from

MOST_ROWS = 2000  # observations of one vector


def observed_rows(model: Law, data: Any) -> list[dict[Symbol, Expr]]:
    """Each observation, with the values of everything else that the data give. A table has one observation a row."""
    if not isinstance(data, Mapping):
        if len(model.variables) > 1:
            raise ModelError("the model has several variables: give the data as a dict")
        data = {model.variables[0].source: data}
    require_aligned(data)
    names = {variable.key: variable for variable in model.variables}
    own = {names[str(key)]: value for key, value in data.items() if str(key) in names}
    others = {key: value for key, value in data.items() if str(key) not in names}
    if not own:
        raise ModelError(f"the data give no value for {', '.join(names)}: to fill in the other matrices, use .subs")
    columns = {variable: _observations(variable, value) for variable, value in own.items()}
    if len({len(column) for column in columns.values()}) > 1:
        raise ModelError("the data have more observations of one variable than of another")
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    first = inputs.substitutions({**others, **rows[0]}, model.symbols)
    return [first | row for row in rows]


def lengths_in(model: Law, data: Any, variables: Sequence[Symbol]) -> dict[Symbol, Expr]:
    """How many entries the model, with the design that it holds or that the data give, needs of some vectors."""
    sizes = observed_rows(model, data)[0] if data is not None and model.has_columns else {}
    names = (name for part in model.parts for name in names_in(part.weight))
    return {name.marker: substitute(name.rows, sizes) for name in names if name.marker in variables}


def at_lengths(law: Law, lengths: Mapping[Symbol, Expr]) -> Law:
    """A law at the sizes that give its vectors these lengths."""
    sizes = solved_sizes((from_sympy(vector.source.shape[0]), length) for vector, length in lengths.items())
    return law.with_parameters({size: value for size, value in sizes.items() if size in law.symbols})


def refuse_collinear(data: Any) -> None:
    """Raise if a design among the data has dependent columns, naming the first such set."""
    for key, value in data.items() if isinstance(data, Mapping) else ():
        design = matrix_from(value, f"the value of {key}").letter if is_sequence(value) else None
        if isinstance(design, Constant) and design.shape[0] > design.shape[1]:
            reduced, rank = (design.T.entries * design.entries).rref()
            if rank < design.shape[1]:
                last = next(j for j in range(rank + 1) if reduced[j, j] == 0)
                names = list(getattr(value, "columns", range(design.shape[1])))
                others = ", ".join(str(names[j]) for j in range(last) if reduced[j, last] != 0)
                fault = f"is collinear with {others}" if others else "is zero"
                raise ModelError(
                    f"{key}ᵀ{key} is singular: column {names[last]} of {key} {fault}. "
                    "Drop that column, or use a prior that does not need the inverse"
                )


def _observations(variable: Symbol, value: Any) -> list[Expr]:
    if not isinstance(variable, Marker):
        if is_sequence(value):
            raise ModelError(f"beside matrices, the data give {variable.source} one value: make it a vector too")
        return [inputs.expression(value, f"the value of {variable.source}")]
    table = matrix_from(value, f"the value of {variable.key}")
    if table.cols is ONE:
        return [holding(table)]
    if not table.is_explicit or (count := explicit.shape_of(table)[0]) > MOST_ROWS:
        raise ModelError(f"the data for {variable.key} are one column, or at most {MOST_ROWS} rows of numbers")
    return [holding(table.T @ pick(table.rows, ONE * index)) for index in range(count)]


def likelihood_of_rows(
    model: Law, density: Expr, constraints: Sequence[Condition], data: Any, known: Facts
) -> tuple[Expr, tuple[Condition, ...], Facts, frozenset[Symbol]]:
    """The product of a density over the observations, its region, the facts left, and the symbols that are data."""
    if isinstance(data, Mapping):  # the model has lost the names of the matrices that were put into it
        names = {symbol.key for symbol in model.symbols}
        data = {key: value for key, value in data.items() if not isinstance(key, str) or key in names}
    rows = observed_rows(model, data)
    given = [symbol for symbol in model.variables if symbol in rows[0]]
    with facts.under(known := facts_at(known, rows[0], frozenset(given))[0]):
        region = [at(condition, row) for condition in constraints for row in rows]
        if any(facts.decide(closure(condition)) is False for condition in region):
            raise ImpossibleError("the data are impossible: they lie outside the model's support")
        region = [condition for condition in dict.fromkeys(region) if not facts.decide(condition)]
        with facts.assuming(*region), inputs.reading("the model's density at the data"):
            value = product(substitute(density, row) for row in rows)
    symbolic = frozenset[Symbol]().union(*(row[symbol].free for row in rows for symbol in given))
    sizes = {each for each in symbolic if known.is_integer(each.expr)}
    return value, tuple(region), known, frozenset(model.variables).difference(given) | symbolic - sizes
