"""Showing that a likelihood is log-concave, term by term, so that a stationary point is its global maximum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import floors, kinks
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.statistics import SUM, Aggregate, Statistic, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.summaries.one_axis import moving_factor

Matrix = list[list[Expr]]


def log_terms(weight: Expr, variables: Sequence[Symbol]) -> list[Expr]:
    """The terms of the logarithm that have the variables."""
    terms = polynomial.expand_in(log(moving_factor(weight, variables)), *variables)
    return [key * coefficient for key, coefficient in terms.items() if key is not ONE]


@lru_cache(16)
def is_log_concave(weight: Expr, variables: tuple[Symbol, ...], known: Facts) -> bool:
    with facts.under(known):
        if kinks(weight, *variables) or floors(weight, *variables):
            return False
        try:
            bends = [_bend(each, variables) for term in log_terms(weight, variables) for each in _per_item(term)]
        except NoDerivativeError:
            return False
        size = range(len(variables))
        doubtful = [rows for rows in bends if not _is_semidefinite(rows)]
        level = [rows for rows in bends if all(entry.free.isdisjoint(variables) for row in rows for entry in row)]
        groups = [doubtful, [*doubtful, *(rows for rows in level if rows not in doubtful)], bends]
        return any(_is_semidefinite([[add(m[i][j] for m in group) for j in size] for i in size]) for group in groups)


def _per_item(term: Expr) -> Iterator[Expr]:
    """A term; for a sum over a sample, what one item adds to it."""
    for base in term.factors:
        if isinstance(base, Call) and isinstance(base.head, Aggregate) and term.factors[base] is ONE:
            whole = base.args[0].base
            if isinstance(whole, Statistic) and whole.kind is SUM and not statistics_in(term.without(base).free):
                yield term.without(base) * substitute(whole.body, dict(zip(whole.params, base.args[1:], strict=True)))
                return
    yield term


def _bend(term: Expr, variables: Sequence[Symbol]) -> Matrix:
    """Minus the Hessian."""
    return [[-derivative(derivative(term, a), b) for b in variables] for a in variables]


def _is_semidefinite(rows: Matrix) -> bool:
    """Whether a symmetric matrix is shown to have no negative eigenvalue, by Cholesky's elimination."""
    if not rows:
        return True
    pivot, *top = rows[0]
    if pivot is ZERO:
        return all(entry is ZERO for entry in top) and _is_semidefinite([row[1:] for row in rows[1:]])
    if not facts.is_nonnegative(pivot):
        return False
    return _is_semidefinite(
        [[entry - row[0] * above / pivot for entry, above in zip(row[1:], top, strict=True)] for row in rows[1:]]
    )
