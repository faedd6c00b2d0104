"""The integral of a function of statistics over the items of a plate."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, call_base, monomial, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import ITEM, at_index
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.powers import NotRealError, absolute
from bayes_sym.algebra.shifts import gamma_factors
from bayes_sym.algebra.statistics import SUM
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.samples import in_partial_fractions
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.images import Image, by_extremes, by_poles, by_sphere, by_transform
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.plates.moments import by_moments, is_polynomial
from bayes_sym.engine.plates.ranks import by_ranks
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.totals import is_open, total
from bayes_sym.engine.trace import NoRuleError, attempt

MOVES = (by_transform, by_extremes, by_ranks, by_sphere, by_poles)


@dataclass(frozen=True)
class Pin:
    """The head of Dirac's delta, or Kronecker's, of its argument: a simplex is where a sum is pinned."""


def pinned(equation: Expr) -> Expr:
    return call_base(Pin(), (equation,)).expr


def integral(items: Items, body: Expr) -> Expr:
    """The integral in closed form, or as scalar integrals. It raises `NoRuleError` if the plate cannot be removed."""
    if body is ZERO:
        return ZERO
    items, rest = items.absorbing(body)
    constant, rest = rest.split(*items.markers)
    if not items.spread and len(items.atoms) == 1 and not items.omitted and polynomial.calls_in(rest, Pin):
        return constant * _at_the_atom(items, rest)
    if (value := by_moments(items, rest)) is not None:
        return in_partial_fractions(constant * value)
    for function in _functions(items, rest):
        for move in MOVES:
            with suppress(NoRuleError), attempt():
                images = move(items, function, rest / function, integral)
                return constant * _added([_scalar_total(image) for image in images], rest)
    terms = polynomial.expand_in(rest, *items.markers)
    if len(terms) < 2:
        raise NoRuleError
    return constant * _sum_of_terms(items, terms)


def _at_the_atom(items: Items, body: Expr) -> Expr:
    """Under a point mass, a pinned sum holds or it does not."""
    point = {items.axes[0].variable: at_index(items.atoms[0], ITEM.expr)}
    body = substitute(body, {whole: whole.again(whole.span, point) for whole in items.statistics(body)})
    pins = {pin: indicator([facts.zero(pin.args[0])]) for pin in polynomial.calls_in(body, Pin)}
    return substitute(body, pins) * integral(items, ONE)


def _functions(items: Items, body: Expr) -> Iterator[Expr]:
    """The parts of the body that a move may take as its function; the rest of it joins the weight."""
    factors = [monomial(1, {base: power}) for base, power in body.factors.items()]
    with_sums = [f for f in factors if any(whole.kind is SUM for whole in items.statistics(f))]
    curved = [f for f in with_sums if not is_polynomial(f, items.statistics(f))]
    extremes = [f for f in factors if f not in with_sums]
    choices = (factors, with_sums, curved, extremes)
    yield from dict.fromkeys(product(chosen) for chosen in choices if chosen)


def _scalar_total(image: Image) -> Expr:
    pins = [base for base in polynomial.calls_in(image.function, Pin) if image.function.factors.get(base) is ONE]
    if not pins:
        if polynomial.calls_in(image.function * image.weight, Pin):
            raise NoRuleError
        return total(image.function * image.weight, image.axes, image.constraints, signed=True)
    axis = image.axes[0]
    line = polynomial.linear(pins[0].args[0], axis.variable)
    if len(pins) > 1 or len(image.axes) > 1 or line is None or line[1].integer not in (1, -1):
        raise NoRuleError
    point = {axis.variable: -line[0] / line[1]}
    gammas = {call.args[0]: power for call, power in gamma_factors(image.weight).items() if axis.variable in call.free}
    vanishing = (
        [facts.nonnegative(z - 1) for z in gammas] if axis.discrete and max(gammas.values(), default=1) < 0 else []
    )
    needed = (c for c in image.constraints if c not in vanishing)  # 1/k! is zero below zero of itself
    if not all(trace.holds(Condition(substitute(c.expr, point), c.signs)) for c in needed):
        return ZERO
    return substitute(image.function.without(pins[0]) * image.weight, point) / absolute(line[1])


def _added(totals: list[Expr], body: Expr) -> Expr:
    """Terms of both signs may diverge although their sum does not, and a weight may fail in a case that has no mass."""
    try:
        return add([evaluate(each) for each in totals])
    except (PoleError, NotRealError):
        raise NoRuleError from None
    except DivergentError:
        if len(totals) > 1:
            raise NoRuleError from None
        raise


def _sum_of_terms(items: Items, terms: dict[Expr, Expr]) -> Expr:
    """Linearity. The whole diverges if exactly one term does."""
    values, failures = [], []
    for term, coefficient in terms.items():
        try:
            with attempt():
                values.append(coefficient * integral(items, term))
        except DivergentError as error:
            failures.append(error)
    if failures:
        raise failures[0] if len(failures) == 1 and not any(map(is_open, values)) else NoRuleError
    return add(values)
