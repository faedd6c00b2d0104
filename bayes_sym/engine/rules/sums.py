"""Sums whose terms have a rational ratio: hypergeometric series, whole, terminating or cut short."""

from __future__ import annotations

from collections.abc import Iterator
from math import comb, factorial
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, number, product
from bayes_sym.algebra.facts import nonnegative, positive
from bayes_sym.algebra.powers import value_of
from bayes_sym.algebra.shifts import gamma_factors, rising
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.changes import new_variable
from bayes_sym.engine.hypergeometric import hypergeometric
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.trace import NoRuleError, generic, holds, require

FEW_TERMS = 3
MOST_TERMS = 400
LARGEST_MULTIPLE = 6


def _written_out(p: Problem, most: int) -> Expr | None:
    count = (p.hi - p.lo).integer if p.lo is not None and p.hi is not None else None
    if count is None or count >= most or p.lo is None:
        return None
    return add(substitute(p.body, {p.variable: p.lo + k}) for k in range(count + 1))


@rule("Add the terms", Stage.COMPLETE, ("log(k + a)", "0", "2"), discrete=True)
def few_terms(p: Problem) -> Expr | None:
    """A sum of a few terms is written out."""
    return _written_out(p, FEW_TERMS)


@rule("Add all the terms", Stage.LAST, ("sqrt(k**2 + a)", "0", "9"), discrete=True)
def many_terms(p: Problem) -> Expr | None:
    """A finite sum that no identity closes is written out, up to a few hundred terms."""
    return _written_out(p, MOST_TERMS if p.body.free == {p.variable} and not p.body.delicate else MOST_TERMS // 10)


@rule("Reverse the sum", Stage.ELEMENTARY, ("(a + 1)**k", "-oo", "2"), discrete=True)
def reverse(p: Problem) -> Iterator[Reduction]:
    """k → -k turns a sum from -∞ into one to ∞; a sum over all integers is two of those."""
    if p.lo is None:
        j = new_variable(p, integer=True)
        start = ONE if p.hi is None else -p.hi
        with facts.assuming(nonnegative(j.expr - start)):
            mirrored = Problem(substitute(p.body, {p.variable: -j.expr}), j, start, None, discrete=True)
        yield Reduction([mirrored] + [Problem(p.body, p.variable, ZERO, None, discrete=True)] * (p.hi is None))


def geometric_ratio(p: Problem) -> Expr | None:
    """The ratio of consecutive values of the factors whose exponent moves, if it is constant."""
    moving = {base: polynomial.linear(e, p.variable) for base, e in p.body.factors.items() if p.variable in e.free}
    if any(line is None or p.variable in base.free for base, line in moving.items()):
        return None
    return product(value_of(base) ** line[1] for base, line in moving.items() if line)


def _differences(values: list[Expr], start: Expr) -> list[Expr]:
    """A polynomial's coefficients in the falling factorials of the distance from `start`."""
    shifted = polynomial.shifted(values, start)
    return [
        add(c * sum((-1) ** (j - i) * comb(j, i) * i**n for i in range(j + 1)) for n, c in enumerate(shifted) if n >= j)
        / factorial(j)
        for j in range(len(shifted))
    ]


@rule("Finite geometric sum", Stage.ELEMENTARY, ("(k + a)**2*b**k", "1", "7"), discrete=True)
def finite_geometric(p: Problem) -> Expr | None:
    """Σ P(k) z^k telescopes: z^k Q(k) has it as its difference, for a polynomial Q."""
    if p.lo is None or p.hi is None or (z := geometric_ratio(p)) is None:
        return None
    rest = p.body / p.polynomial_part
    if any(p.variable in base.free for base in rest.factors):
        return None
    count = p.hi - p.lo + 1
    weights = _differences(polynomial.coefficients(p.polynomial_part, p.variable) or [ONE], p.lo)
    if z is ONE:
        total = add(c * rising(count - j, j + 1) / (j + 1) for j, c in enumerate(weights))
    else:
        sums = [(z**count - 1) / generic(z - 1)]
        for j in range(1, len(weights)):
            sums.append((rising(count - j + 1, j) * z**count - j * z * sums[-1]) / (z - 1))
        total = add(c * value for c, value in zip(weights, sums, strict=True))
    return substitute(rest, {p.variable: p.lo}) * total


class Terms(NamedTuple):
    """Terms with the ratio z ∏(top + k)/∏(bottom + k), which vanish past each of `ends`."""

    top: list[Expr]
    bottom: list[Expr]
    z: Expr
    ends: list[Expr]


def _terms(p: Problem) -> Terms | None:
    if (z := geometric_ratio(p)) is None:
        return None
    top: list[Expr] = []
    bottom: list[Expr] = []
    ends, gammas = [], gamma_factors(p.body)
    for base, power in p.body.factors.items():
        if p.variable not in base.free:
            continue
        argument = base.args[0] if base in gammas else base.expr
        line = polynomial.linear(argument, p.variable)
        if line is None or power.integer is None or abs(power.integer) > LARGEST_MULTIPLE:
            return None
        (offset, slope), count = line, power.integer
        if base not in gammas:
            p.require_throughout(argument / slope)
            above, below = [offset / slope + 1], [offset / slope]
        elif (m := slope.integer) is None or abs(m) > LARGEST_MULTIPLE:
            return None
        else:
            ends_series = m < 0 and count < 0 and facts.is_integer(offset)
            if not ends_series and (count > 0 or facts.is_integer(offset)):
                p.require_throughout(argument)
            z *= number(m) ** (m * count)
            parameters = [(offset + i) / m for i in (range(m) if m > 0 else range(m, 0))]
            above, below = (parameters, []) if m > 0 else ([], parameters)
            ends += [(offset - 1) / -m] if ends_series else []
        top += (above if count > 0 else below) * abs(count)
        bottom += (below if count > 0 else above) * abs(count)
    return Terms(top, bottom, z, ends)


def _require_convergence(terms: Terms, degree: int) -> None:
    excess = len(terms.top) - len(terms.bottom)
    if excess > 0:
        raise NoRuleError
    if excess == 0 and terms.z in (ONE, -ONE):
        require(positive(add(terms.bottom) - add(terms.top) - degree - 1))
    elif excess == 0:
        require(positive(1 - terms.z), positive(1 + terms.z))


def _tail(p: Problem, kernel: Expr, terms: Terms, start: Expr) -> Expr:
    """The sum from `start` on. The falling factorial k^(j) moves every parameter up by j."""
    top, bottom = [a + start for a in terms.top], [b + start for b in terms.bottom]
    if ONE in bottom:
        bottom.remove(ONE)
    else:
        top.append(ONE)
    first, pieces = substitute(kernel, {p.variable: start}), []
    weights = _differences(polynomial.coefficients(p.body / kernel, p.variable) or [ONE], start)
    for j, weight in enumerate(weights if first is not ZERO else ()):
        factor = weight * terms.z**j * product(rising(a, j) for a in top)
        if factor is not ZERO:
            series = hypergeometric([a + j for a in top], [b + j for b in bottom], terms.z)
            pieces.append(factor / product(rising(b, j) for b in bottom) * series)
    return first * add(pieces)


@rule(
    "Hypergeometric sum", Stage.SPECIAL, ("(k - c)**2*gamma(k + a)/(factorial(k)*(b + 1)**k)", "0", "oo"), discrete=True
)
def hypergeometric_sum(p: Problem) -> Expr | None:
    """Terms with a rational ratio make a pFq: the exponential, binomial, Gauss and Vandermonde theorems close it.

    An endless series needs p <= q, or p = q + 1 and |z| < 1, or Σ bottom > Σ top at z = 1.
    """
    kernel = p.body / p.polynomial_part
    if p.lo is None or not (terms := _terms(p.of(kernel))):
        return None
    if terms.ends:
        hi = p.hi
        past = [] if hi is None else [nonnegative(hi - end) for end in terms.ends]
        if hi is None or any(map(facts.decide, past)) or any(map(holds, past)):
            return _tail(p, kernel, terms, p.lo)
    elif p.hi is not None and kernel is p.body and terms.z is ONE and len(terms.top) == len(terms.bottom) == 1:
        # Γ(k + a)/Γ(k + b) is the difference of (k + b - 1) times itself, over a - b + 1.
        antidifference = kernel * (p.t + terms.bottom[0] - 1) / generic(terms.top[0] - terms.bottom[0] + 1)
        return substitute(antidifference, {p.variable: p.hi + 1}) - substitute(antidifference, {p.variable: p.lo})
    else:
        _require_convergence(terms, _degree(p.polynomial_part, p))
    if p.hi is None:
        return _tail(p, kernel, terms, p.lo)
    if (p.hi - p.lo).integer is not None and (p.hi - p.lo).coefficient < MOST_TERMS // 10:
        return None
    with facts.under(facts.current().without(p.variable)):
        arguments = (substitute(b.args[0], {p.variable: p.hi + 1}) for b, e in gamma_factors(kernel).items() if e > 0)
        require(*map(positive, arguments))
        return _tail(p, kernel, terms, p.lo) - _tail(p, kernel, terms, p.hi + 1)


@rule("Summation by parts", Stage.EXPAND, ("(k - c)**2*a**k/factorial(k)", "5", "oo"), discrete=True)
def summation_by_parts(p: Problem) -> Iterator[Reduction]:
    """If T(k + 1)/T(k) = A(k)/B(k), then ((k + 1)^j A(k) - k^j B(k - 1)) T(k) telescopes, which lowers a moment."""
    kernel, k = p.body / p.polynomial_part, p.t
    if p.lo is None or kernel is p.body or not gamma_factors(kernel) or not (terms := _terms(p.of(kernel))):
        return
    above, below = terms.z * product(k + a for a in terms.top), product(k + b - 1 for b in terms.bottom)
    hi = None if p.hi is None or any(facts.is_nonnegative(p.hi - end) for end in terms.ends) else p.hi
    if not all(facts.is_nonnegative(end - (hi or p.lo)) for end in terms.ends):
        return  # a term at an end may be zero, with a pole in its factor
    ends = [(below, p.lo, k, -1)] + ([] if hi is None else [(above, hi, k + 1, 1)])
    if all(substitute(factor, {p.variable: end}) is ZERO for factor, end, _, _ in ends):
        return  # a whole series, which the theorems close
    rest, edges = p.polynomial_part, []
    if p.hi is None and not terms.ends:
        _require_convergence(terms, _degree(rest, p) + 1)
    while rest is not ZERO and (j := _degree(rest, p) - _degree(above - below, p)) >= 0:
        difference = (k + 1) ** j * above - k**j * below
        if _degree(difference, p) != _degree(rest, p):
            return
        weight = _leading(rest, p) / generic(_leading(difference, p))
        rest -= weight * difference
        edges += [
            side * substitute(weight * at**j * factor * kernel, {p.variable: end}) for factor, end, at, side in ends
        ]
    if edges:
        yield Reduction([p.of(rest * kernel)], known=add(edges))


def _degree(expr: Expr, p: Problem) -> int:
    return max(polynomial.powers_of(expr, p.variable))


def _leading(expr: Expr, p: Problem) -> Expr:
    return polynomial.powers_of(expr, p.variable)[_degree(expr, p)]
