"""A result as formulas in numbers alone: each statistic is a symbol, and the support and conditions are cases."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import HALF, INEXACT, ONE, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import EVERY, tag_of
from bayes_sym.algebra.piecewise import Choice, floors, when
from bayes_sym.algebra.polynomial import calls_in, terms
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.reading import FLOAT_SLACK, from_sympy
from bayes_sym.algebra.sample_facts import on_extremes
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistics import GREATEST, KINDS, LEAST, ORDERED, PRODUCT, SUM, Statistic, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import simplified
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import is_whole
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, at, facts_at
from bayes_sym.sealing import cases
from bayes_sym.surfaces.polynomial_forms import call
from bayes_sym.surfaces.stable_forms import stable

_KIND_NAMES = {SUM: "sum", PRODUCT: "prod", GREATEST: "max", LEAST: "min", ORDERED: "ordered"}


class ScalarForm(NamedTuple):
    entries: list[sp.Expr]  # 0 outside a law's support, and `nan` where the conditions fail
    arguments: dict[sp.Expr, sp.Expr]  # with what each stands for: a law's variables, then the others by name
    exact: list[sp.Expr]  # the entries as they were derived
    inside: sp.Expr  # 1 where those hold, and 0 elsewhere
    symbols: frozenset[Symbol]
    known: Facts


def scalar_form(result: Result) -> ScalarForm:
    outcome, law = result.final, result if isinstance(result, Law) else None
    own = [v for v in law.variables if v not in law.vectors] if law else []
    stated = law.own_axes(law.stated.without(*law.variables)) if law else result.given
    regions = _regions(law, stated) if law else [[]]
    conditions = _on_statistics(outcome.conditions, result.given, result.given.conditions)
    used = [*outcome.values, *(condition.expr for condition in itertools.chain(conditions, *regions))]
    wholes = statistics_in({each for expr in used for each in expr.free})
    values: Values = {w: symbol(name).expr for w, name in zip(wholes, _names(wholes, result.symbols), strict=True)}
    with facts.under(known := _with(outcome.known, values)):
        written = list(result.expr) if isinstance(result.expr, sp.MatrixBase) else [result.expr]
        if any(entry.has(sp.MatrixExpr) for entry in written):
            raise ModelError("code takes numbers, and the formula holds matrices: use .lambdify, or .subs first")
        # Decimals are taken as exact: a polynomial's coefficients must not be rounded before its basis is changed.
        exact = [substitute(value, {**values, INEXACT: ONE}) for value in outcome.values]
        in_floats = map(_nearly_whole, exact) if law and law.is_indexed else exact
        entries, derived = [stable(textbook(value)) for value in in_floats], list(map(to_sympy, exact))
    proviso = _statement(conditions, result.given, values) if result.has_entries else result.conditions
    support = sp.Or(*(_statement(region, stated, values, as_given=True) for region in regions))
    whole = (sp.Eq(v.source, call("floor", v.source), evaluate=False) for v in own if result.given.is_integer(v.expr))
    for test, otherwise in ((sp.And(support, *whole), 0), (proviso, sp.nan)):
        entries = entries if test is sp.true else [call("where", test, entry, otherwise) for entry in entries]
    with facts.under(result.given):
        meanings = {to_sympy(name): to_sympy(whole.expr) for whole, name in values.items()}
    first = [variable.source for variable in own]
    others = sorted(set().union(*map(_leaves, entries)).difference(first), key=str)
    arguments = {each: meanings.get(each, each) for each in (*first, *others)}
    inside = cases((sp.S.One, sp.And(support, proviso)), (sp.S.Zero, True))
    symbols = frozenset[Symbol]().union(*(from_sympy(each).free for each in arguments))
    return ScalarForm(entries, arguments, derived, inside, symbols, known)


def _nearly_whole(mass: Expr) -> Expr:
    """A count that is worked out from a float, as 100 p is from 0.57, is whole only as nearly as floats can tell."""
    for choice in (each for each in reversed(calls_in(mass, Choice)) if each.head.signs == NIL):
        for count in (step.args[0] for step in floors(choice.args[0])):
            if is_whole(count).expr.unit is choice.args[0].unit:
                is_near = facts.nonnegative(
                    FLOAT_SLACK * add([ONE, *map(absolute, terms(count))]) - absolute(count - floor(count + HALF))
                )
                mass = substitute(mass, {choice: when(is_near, *choice.args[1:])})
    return mass


def _on_statistics(conditions: Iterable[Condition], known: Facts, extents: Sequence[Condition]) -> list[Condition]:
    with facts.under(known):
        return [c for c in on_extremes(conditions, extents) if tag_of(c) is None]


def _regions(law: Law, known: Facts) -> list[list[Condition]]:
    """Where each part lives. Shares add up to 1 only as nearly as floats can."""

    def loosened(condition: Condition) -> Condition:
        free = condition.expr.free
        is_total = len(free.intersection(law.variables)) > 1 or not free.isdisjoint(law.vectors)
        return facts.nonnegative(FLOAT_SLACK - absolute(condition.expr)) if is_total else condition

    regions = (
        _on_statistics([*part.equations, *simplified(part.constraints, known)], known, part.constraints)
        for part in law.pointwise
    )
    with facts.under(known):
        return [[loosened(c) if c.signs == NIL else c for c in region] for region in regions]


def _with(known: Facts, values: Values) -> Facts:
    return facts_at(known, values, frozenset())[0] if values else known


def _statement(conditions: Sequence[Condition], known: Facts, values: Values, as_given: bool = False) -> sp.Basic:
    with facts.under(_with(known, values)):
        return statement([at(condition, values) for condition in conditions], as_given=as_given)


def _leaves(expr: sp.Basic) -> set[sp.Expr]:
    return {expr} if isinstance(expr, sp.Symbol | sp.Indexed) else set().union(*map(_leaves, expr.args))


def _names(wholes: Sequence[Statistic], symbols: Iterable[Symbol]) -> list[sp.Symbol]:
    """A symbol of its own for each: sum_x_2 for Σx_i², or sum1, sum2, ... where no such name would be plain."""
    spelt, taken, names = list(map(_spelt, wholes)), {str(each.source) for each in symbols}, []
    for whole, name in zip(wholes, spelt, strict=True):
        if not name or name in taken or spelt.count(name) > 1:
            name = next(n for k in itertools.count(1) if (n := f"{_KIND_NAMES[whole.kind]}{k}") not in taken)
        taken.add(name)
        names.append(sp.Symbol(name, real=True))
    return names


def _spelt(whole: Statistic) -> str:
    def entry(base: sp.IndexedBase, *indices: sp.Expr) -> sp.Symbol:
        shifts = [index - EVERY.source for index in indices if index.has(EVERY.source)]
        words = [f"lag{-k}" if k.could_extract_minus_sign() else f"lead{k}" for k in shifts if k]
        return sp.Symbol("_".join([str(base), *words, *(f"col{k}" for k in indices if not k.has(EVERY.source))]))

    if whole.kind is ORDERED or (source := whole.source.args[0]).has(sp.Piecewise, *KINDS):
        return ""
    index = whole.source.args[1][0]
    body = str(source.xreplace({index: EVERY.source}).replace(sp.Indexed, entry))
    is_plain = re.fullmatch(r"[A-Za-z0-9_*()]+", body)
    return "_".join([_KIND_NAMES[whole.kind], *re.findall("[A-Za-z0-9]+", body)]) if is_plain else ""
