"""The Dirichlet and multinomial laws. At a symbolic size they are independent items, pinned to a given total."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.functions import factorial, gamma
from bayes_sym.algebra.indexed import USUAL_INDEX, Span, facts_at_index
from bayes_sym.algebra.statistics import summed
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.laws.families.simplex import DIRICHLET, MULTINOMIAL, listed_dirichlet, listed_multinomial
from bayes_sym.laws.family import Member, in_range
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.samples.sample import Sample, repeated


def Dirichlet(p: Any, a: Any, *, size: Any = None, assume: Any = ()) -> Law:
    """Probabilities that add up to 1, with a density proportional to the product of p_i^(a_i - 1).

    `p` and `a` are lists; or `p` is an `IndexedBase` of this `size`, and `a` another, or one shape for all.
    """
    known = inputs.facts_of(assume=assume)
    return listed_dirichlet(p, a, known) if size is None else _dirichlet(p, a, size, known)


def Multinomial(x: Any, n: Any, p: Any, *, size: Any = None, assume: Any = ()) -> Law:
    """The counts of each outcome in n trials. The last count is n minus the others, and the last chance 1 minus.

    `x` and `p` are lists, or `IndexedBase`s of this `size`.
    """
    known = inputs.facts_of(assume=assume)
    return listed_multinomial(x, n, p, known) if size is None else _multinomial(x, n, p, size, known)


def _read(vector: Any, parameter: Any, size: Any, known: Facts) -> tuple[Symbol, Symbol, Expr, Span, Facts]:
    """The index, the variable's entry, the parameter's, the span and the facts."""
    if not isinstance(vector, sp.IndexedBase | sp.Indexed):
        raise ModelError(f"with `size`, the variable must be an IndexedBase, not {vector!r}")
    if not isinstance(parameter, sp.IndexedBase):
        parameter = inputs.sympy_of(parameter, "the parameter")
    entries = (entry for side in (vector, parameter) for entry in side.atoms(sp.Indexed))
    index = next((entry.indices[0] for entry in entries if entry.indices[0].is_symbol), USUAL_INDEX)
    variable, value = (side[index] if isinstance(side, sp.IndexedBase) else side for side in (vector, parameter))
    with facts.under(known):
        span = Span(ONE, inputs.expression(size, "the size"))
        if facts.is_positive(2 - span.hi):
            raise ModelError("a simplex needs a size of 2 or more")
        known = in_range(known, span.hi, "count", "the size").given(facts.positive(span.hi - 1))
        return symbol(index), symbol(variable), inputs.expression(value, "the parameter"), span, known


def _pinned(item: Part, index: Symbol, span: Span, known: Facts, whole: Expr) -> Sample:
    entry = item.axes[0].variable
    sample = repeated(Law((entry,), (item,), known, Mass.ONE), index, span, known)
    with facts.under(facts.NO_FACTS):
        tie = facts.zero(summed(entry.expr, index, span) - whole)
    part = sample.parts[0]
    return replace(sample, parts=(replace(part, constraints=(*part.constraints, tie)),), item=None)


def _times(sample: Sample, factor: Expr, member: Member) -> Sample:
    return replace(sample, parts=(sample.parts[0].scaled(factor),), member=member)


def _dirichlet(vector: Any, shapes: Any, size: Any, known: Facts) -> Sample:
    index, p, a, span, known = _read(vector, shapes, size, known)
    known = in_range(known, a, "positive", "each shape of a Dirichlet law")
    with facts.under(known.given(facts.positive(p.expr))):
        item = Part(p.expr ** (a - 1) / gamma(a), (Axis(p),), (facts.positive(p.expr),))
        return _times(_pinned(item, index, span, known, ONE), gamma(summed(a, index, span)), Member(DIRICHLET, (a,)))


def _multinomial(vector: Any, trials: Any, chances: Any, size: Any, known: Facts) -> Sample:
    index, x, p, span, known = _read(vector, chances, size, known)
    with facts.under(known):
        n = inputs.expression(trials, "n")
    known = in_range(in_range(known, n, "count", "the n of a Multinomial law"), p, "mean", "each probability")
    with facts.under(facts_at_index(known, index.expr).with_integers([x]).given(facts.nonnegative(x.expr))):
        item = Part(p**x.expr / factorial(x.expr), (Axis(x, discrete=True),), (facts.nonnegative(x.expr),))
        sample = _times(_pinned(item, index, span, known, n), factorial(n), Member(MULTINOMIAL, (n, p)))
        gap = summed(p, index, span) - 1
        if facts.decide(facts.zero(gap)) is False:
            raise ModelError("the probabilities of a Multinomial law must add up to 1")
    return replace(sample, stated=sample.stated.given(facts.zero(gap))) if gap.free else sample
