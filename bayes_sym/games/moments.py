"""Bayes estimators that see only the first moments of a prior, and finite priors that share those moments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp
from flint import acb_poly, arb, ctx

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Symbol, dummy, monomial, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, when
from bayes_sym.algebra.powers import value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.comparison.arguments import says
from bayes_sym.comparison.problem import require_named_decisions
from bayes_sym.comparison.ranges import listed, span
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.losses import quadratic
from bayes_sym.engine.regions import Axis, as_bound
from bayes_sym.engine.totals import is_open, total
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.games.decimals import FiniteLaw
from bayes_sym.inference.likelihood import likelihood
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.properties import expectation
from bayes_sym.numerics.precision import time_limit
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.support import hull

Number: TypeAlias = Any  # an expression, or a ball

MOST_ATOMS = 40
DIGITS = 30  # of atoms and weights that have no closed form


class InMoments(Result):
    """An estimator in the `moments` m1, m2, ... of the prior; or in the function m(k), if there is no last one."""

    moments: tuple[sp.Symbol, ...] = ()


def _mean(function: Expr, parameter: Symbol, moment: Callable[[Expr], Expr]) -> Expr:
    """The prior mean of a polynomial. One linear factor, beside the parameter, may have a symbolic degree."""
    constant, moving = cancel_gammas(function).split(parameter)
    endless = {base: power for base, power in moving.factors.items() if power.integer is None}
    terms = polynomial.coefficients(moving / monomial(1, endless), parameter)
    degrees, shift = list(endless.values()), endless.pop(parameter, ZERO)
    lines = [polynomial.linear(value_of(base), parameter) for base in endless]
    is_whole = all(facts.is_integer(k) and facts.is_nonnegative(k) and parameter not in k.free for k in degrees)
    if terms is None or len(lines) > 1 or None in lines or not is_whole:
        raise ModelError(
            f"{formula(moving, False)} is not a polynomial in {parameter.source}, "
            "so the estimator does not depend on the prior through its moments alone"
        )
    if not lines or lines[0] is None:
        return constant * add(term * moment(shift + k) for k, term in enumerate(terms))
    (intercept, slope), [degree], j = lines[0], endless.values(), Axis(dummy("j", integer=True), discrete=True)
    index = j.variable.expr
    with facts.assuming(*j.within(ZERO, degree)):
        ways = functions.factorial(degree) / functions.factorial(index) / functions.factorial(degree - index)
        body = ways * intercept ** (degree - index) * slope**index
        body *= add(term * moment(shift + index + k) for k, term in enumerate(terms))
    return constant * total(body, [j], j.within(ZERO, degree), signed=True)


def _values(model: Law) -> list[Expr] | None:
    """What a single observation can be, if that is a short list."""
    if len(model.variables) > 1 or model.vectors:
        return None
    if not any(part.axes for part in model.parts):
        return list(dict.fromkeys(part.points[0][1] for part in model.parts))
    return listed(span(model.variables[0]))


def _require_free(d: Symbol, target: Expr, domain: Sequence[Condition]) -> None:
    """A bound that the target always keeps holds for its mean too. Any other fact could change the estimator."""
    with facts.under(facts.current().without(d)):
        for condition in domain:
            if (
                not (bound := as_bound(condition, Axis(d)))
                or bound[1].free & target.free
                or not facts.decide(at(condition, {d: target}))
            ):
                raise ModelError(
                    "the estimator is a ratio of moments only for a free decision, and that ratio need not keep to "
                    f"{inputs.shown(condition)}"
                )


def estimator_in_moments(
    model: Law, parameter: sp.Symbol, loss: Loss | None = None, name: str = "m", assume: Any = ()
) -> InMoments:
    """The Bayes estimator under any prior, written in its moments.

    The likelihood must be a polynomial in the parameter, and the loss quadratic in the decision.
    """
    model, t = law_of(model, "the model"), inputs.variable(parameter, "the parameter")
    loss = loss_of(quadratic(parameter) if loss is None else loss, None, model)
    inputs.check_names([*model.symbols, t])
    require_named_decisions(loss, assume, model)
    if not str(name).isidentifier() or name is None:
        raise ModelError(f'the name of the moments is a letter or a word, such as "m", not {name!r}')
    if t not in model.free:
        raise ModelError(f"{parameter} is not a parameter of the model")
    used: dict[int, Symbol] = {}

    def numbered(order: Expr) -> Expr:
        k = order.integer
        return used.setdefault(k, symbol(sp.Symbol(f"{name}{k}"))).expr if k else ONE

    known = inputs.with_assumptions(model.given, [*loss.assumed, *inputs.listed_facts(assume)])
    with facts.under(known):
        slope, [d, *others] = derivative(loss.read(), loss.symbols[0]), loss.symbols
        line, found = polynomial.linear(slope, d), likelihood(model, None, model.stated)
        if others or line is None or kinks(slope, d) or d.integer:
            raise ModelError(
                "the estimator is a ratio of moments only if the loss is quadratic in one free decision"
                + f", and {d.source} is an integer" * d.integer
            )
        if not facts.is_nonnegative(line[1]) or line[1] is ZERO:
            raise ModelError(
                f"the loss is convex only if {inputs.shown(facts.positive(line[1]))}: state that in assume"
            )
        _require_free(d, -line[0] / line[1], [*about(known, [d]), *loss.domain([t])])
        if any(t in condition.expr.free for condition in found.constraints):
            raise ModelError(f"the support of the model moves with {parameter}, so its likelihood is no polynomial")
        kernel, values = found.value.split(t)[1], _values(model)
        sides = (-line[0] * kernel / line[1].coefficient, line[1].unit * kernel)
        if values is None:
            top, bottom = (_mean(side, t, lambda k: functions.atom(sp.Function(name), k)) for side in sides)
            rule = top / bottom
        else:
            [x], rule = model.variables, ZERO
            ratios = [[_mean(substitute(side, {x: value}), t, numbered) for side in sides] for value in values]
            for value, (top, bottom) in zip(values[::-1], ratios[::-1], strict=True):
                rule = top / bottom if value is values[-1] else when(facts.zero(x.expr - value), top / bottom, rule)
        label = Label("δ(%s)", r"\delta(%s)", ([variable.expr for variable in model.variables],))
        ratio = Label("E[%s]/E[%s]", r"\frac{\operatorname{E}\left[%s\right]}{\operatorname{E}\left[%s\right]}", sides)
        preface = [
            says("The Bayes estimator is a ratio of two prior means", label, ratio),
            says("Both are of polynomials. Expand them, and write the mean of each power as a moment"),
        ]
    if taken := {each.key for each in model.symbols} & {each.key for each in used.values()}:
        raise ModelError(f"{min(taken)} is a symbol of the model already: pass another name= for the moments")
    result = InMoments([rule], known.without(t), label, preface, observed=frozenset(model.variables))
    result.moments = tuple(used[k].source for k in sorted(used))
    return result


def _orthogonal(moments: Sequence[Number], count: int) -> list[list[Number]]:
    """The monic orthogonal polynomials up to this degree, by their three-term recurrence. The first moment is 1."""
    one, zero = moments[0], moments[0] * 0

    def mean(coefficients: Sequence[Number], power: int) -> Number:
        return sum((coefficient * moments[k + power] for k, coefficient in enumerate(coefficients)), zero)

    found, norm, drift = [[one]], one, zero
    for k in range(count):
        last, before = found[-1], [*(found[-2] if k else []), zero, zero]
        previous, norm = norm, mean(last, k)
        further = mean(last, k + 1) / norm
        centre, drift = further - drift, further
        terms = zip([zero, *last], [*last, zero], before, strict=True)
        found.append([raised - centre * own - norm / previous * old for raised, own, old in terms])
    return found


def _weights(atoms: Sequence[Expr], vanishing: Sequence[Expr], moments: Sequence[Expr]) -> list[Expr]:
    """The mean of each Lagrange polynomial of the atoms, which are the roots of the `vanishing` polynomial."""
    found = []
    for atom in atoms:
        quotient = polynomial.divide(list(vanishing), [-atom, ONE])[0]
        mean = add(coefficient * moment for coefficient, moment in zip(quotient, moments, strict=False))
        found.append(mean / polynomial.from_coefficients(quotient, atom))
    return found


def _in_radicals(vanishing: Sequence[Expr]) -> list[Expr] | None:
    """The roots, if square roots give them all; about their centre, so that a symmetric law halves the degree."""
    degree, u = len(vanishing) - 1, dummy("u", real=True)
    centre = -vanishing[-2] / degree
    try:
        roots = solve(polynomial.from_coefficients(polynomial.shifted(list(vanishing), centre), u.expr), u)
    except UnsolvedError:
        return None
    values = [centre + root.value for root in roots]
    is_plain = not any(is_open(value) or polynomial.calls_in(value, sp.cos, sp.acos) for value in values)
    return values if len(values) == degree and is_plain else None


def _in_decimals(moments: Sequence[Result], count: int) -> tuple[list[Expr], list[Expr]]:
    """The atoms and weights, in ball arithmetic. Moments determine them badly, so the work has spare digits."""
    digits = 2 * DIGITS + count * (5 + count)
    values = [str(moment.evalf(digits + 2)) for moment in moments]
    with time_limit(math.inf), ctx.workdps(digits + 10):
        balls = [arb(1), *(arb(value) * arb(1, f"1e-{digits}") for value in values)]
        *_, before, last = map(acb_poly, _orthogonal(balls, count))
        try:
            roots = [root.real for root in last.roots(tol=10.0 ** -(DIGITS + 12), maxprec=8 * digits)]
        except ValueError:
            raise NumericalError(f"the moments do not determine {count} atoms: ask for fewer") from None
        shares = [1 / (before(root.mid()) * last.derivative()(root.mid())).real for root in roots]
        roots = [arb(0) if root.contains(0) else root for root in roots]
        atoms, chances = ([Fraction(x.mid().str(DIGITS, radius=False)) for x in each] for each in (roots, shares))
    return [INEXACT.expr * atom for atom in atoms], [INEXACT.expr * (chance / sum(chances)) for chance in chances]


def _next_moment(prior: Law, means: Sequence[Result]) -> Result:
    """A value for the odd moment after these, which the prior lacks, that keeps the atoms within its range.

    That moment sets only the last centre of the recurrence. On the whole line the mean will do. On a half line, one
    centre puts an atom at the end, and this one is twice as far in.
    """
    known = means[-1].given.given(*(condition for mean in means for condition in mean.outcome.conditions))
    with facts.under(prior.given):
        end = next((end for end in hull(prior)[1:] if end is not None), None)
    with facts.under(known):
        values, degree = [ONE, *(mean.outcome.values[0] for mean in means), ZERO], len(means) // 2
        *_, before, last = _orthogonal(values, degree + 1)
        centre, wanted = before[-2] - last[-2], values[1]
        if end is not None:
            touching = centre + polynomial.from_coefficients(last, end) / polynomial.from_coefficients(before, end)
            wanted = 2 * touching - end
        norm = add(coefficient * values[degree + k] for k, coefficient in enumerate(before))
        return Result([norm * (wanted - centre)], known)


def finite_prior(prior: Law, moments: int) -> Law:
    """A law on finitely many points that has the same first `moments` moments: the prior's Gauss quadrature rule.

    It has `moments // 2 + 1` atoms. They are exact where square roots give them, and are otherwise decimals.
    An even number leaves the next moment free: it is the prior's too, if that exists.
    """
    t = law_of(prior, "the prior").only_variable("finite_prior")
    if not isinstance(moments, int | sp.Integer) or not 0 < moments < 2 * MOST_ATOMS:
        raise ModelError(f"the number of moments must be an integer from 1 to {2 * MOST_ATOMS - 1}, not {moments!r}")
    with facts.under(prior.given):
        count = min(int(moments) // 2 + 1, len(_values(prior) or range(MOST_ATOMS)))
    means = [expectation(t.source**k, prior) for k in range(1, 2 * count - 1)]
    try:
        means.append(expectation(t.source ** (2 * count - 1), prior).derived())
    except UndefinedError:
        if moments >= 2 * count - 1:
            raise
        means.append(_next_moment(prior, means))
    known = means[-1].given.given(*(condition for mean in means for condition in mean.outcome.conditions))
    values = [ONE, *(mean.outcome.values[0] for mean in means)]
    is_symbolic = any(value.free for value in values)
    with facts.under(known):
        is_rational = all(value.number is not None for value in values)
        may_be_exact = not any(map(is_open, values)) and count <= (8 if is_rational else 5 if is_symbolic else 2)
        vanishing = _orthogonal(values, count)[-1] if may_be_exact else []
        if vanishing and (atoms := _in_radicals(vanishing)):
            weights = _weights(atoms, vanishing, values)
        elif is_symbolic:
            raise ModelError(f"the {count} atoms have no closed form: give the prior's parameters values")
        else:
            atoms, weights = _in_decimals(means, count)
        if t.integer and not all(map(facts.is_integer, atoms)):
            raise ModelError(f"the atoms are not whole numbers, and {t.source} is an integer symbol: use a real one")
        pairs = list(zip(atoms, weights, strict=True))
        if not is_symbolic:
            pairs.sort(key=lambda pair: float(textbook(pair[0])))
    return FiniteLaw.of(t, [atom for atom, _ in pairs], [weight for _, weight in pairs], known)
