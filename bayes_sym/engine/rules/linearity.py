"""Moves that split a body into a sum."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Sum
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.changes import affine
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.rules.rational import FEW_POLES, partial_fractions, rational_part

MOST_TERMS = 200
FEW_POWERS = 2
LONGEST_POWERS = 10_000  # characters of a key, times the power: data can give coefficients of thousands of digits


def about(p: Problem, factor: Expr, origin: Expr) -> Reduction | None:
    """Write a polynomial factor in powers of the distance from `origin`."""
    shifted = polynomial.shifted(polynomial.coefficients(factor, p.variable) or [], origin)
    rest, distance = p.body / factor, p.t - origin
    pieces = [p.of(c * distance**k * rest) for k, c in enumerate(shifted) if c is not ZERO]
    return Reduction(pieces) if len(pieces) > 1 else None


@rule("Reflection", Stage.ELEMENTARY, ("(c - t)**(a - 1)*exp(b*t)", "-oo", "c"))
def reflect(p: Problem) -> Iterator[Reduction]:
    """u = c - t turns (-∞, c) into (0, ∞)."""
    if p.lo is None and p.hi is not None:
        yield affine(p, p.hi if p.line_at(p.hi) else ZERO, side=-1)


@rule("Expand the polynomial", Stage.EXPAND, ("(t + c)**2*t**(a - 1)*(1 - t)**(b - 1)", "0", "1"))
def expand_polynomial(p: Problem) -> Iterator[Reduction]:
    """A polynomial factor is a sum of powers of a line that the body already has."""
    singular = [line for line in p.kernel.lines if not line.is_polynomial]
    at_ends = [line for line in singular if line.root is p.lo or line.root is p.hi]
    if not singular or (p.kernel.exponent is ZERO and rational_part(p) is p.body):
        return
    if len(p.kernel.lines) == 2 and p.kernel.exponent is ZERO and not p.kernel.others and trace.current().roles:
        low, high = sorted(line.exponent.number or 0 for line in p.kernel.lines)
        if low > FEW_POWERS and high > polynomial.LARGEST_EXPANSION:
            return  # one incomplete Beta function suits the outer integral better than many high powers
    origin = min(at_ends or singular, key=lambda line: line.root is not p.lo).root
    kept = [line.base for line in p.kernel.lines if line.root is origin or (at_ends and line.root in (p.lo, p.hi))]
    if p.kernel.exponent is not ZERO and len(singular) == 1:
        kept = [singular[0].base]
    if reduction := about(p, p.polynomial_part.without(*kept), origin):
        yield reduction


def _terms(p: Problem) -> Iterator[Reduction]:
    """Multiply out the sums that are not polynomials first, since a polynomial often belongs to the kernel."""
    for kept in dict.fromkeys((p.polynomial_part, ONE)):
        rest = p.body / kept
        sums = rest.split(p.variable)[1].factors.items()
        if sum(len(base.key) * (k.integer - 1) for base, k in sums if k.integer and k.integer > 1) > LONGEST_POWERS:
            return
        terms = polynomial.expand_in(rest, p.variable)
        if 1 < len(terms) <= MOST_TERMS:
            yield Reduction([p.of(term * kept) for term in _rejoined(p, terms)])
            return


def _rejoined(p: Problem, terms: dict[Expr, Expr]) -> list[Expr]:
    """The terms, with those put together again that are a multiplied-out power of one of the body's lines."""
    if p.discrete:
        return [key * coefficient for key, coefficient in terms.items()]
    groups, lines = defaultdict(list), {getattr(line.base, "inner", line.base) for line in p.kernel.lines}
    for key, coefficient in terms.items():
        power = key.factors.get(p.variable, ZERO)
        groups[key / p.t ** (polynomial.constant_term(power) // 1)].append(key * coefficient)
    found = []
    for group in groups.values():
        whole = add(group) if len(groups) > 1 else None
        sums = (base for base in whole.split(p.variable)[1].factors if isinstance(base, Sum)) if whole else ()
        found += [whole] if whole and lines.issuperset(sums) else group
    return found


@rule("Linearity", Stage.LINEARITY, ("(exp(-a*t) - c)**2*t**b*exp(-t)", "0", "oo"))
def linearity(p: Problem) -> Iterator[Reduction]:
    """∫ (f + g) = ∫ f + ∫ g, where both converge."""
    yield from _by_special_functions(p)
    yield from _terms(p)


def _by_special_functions(p: Problem) -> Iterator[Reduction]:
    """Group by the logarithms and other functions alone, which keeps each coefficient in its factors."""
    if len([base for base in p.body.factors if isinstance(base, Sum)]) < 2:
        return
    calls = {base for base in polynomial.bases_in(p.body) if isinstance(base, Call) and p.variable in base.free}

    def moves(base: object, _: Expr) -> bool:
        return base in calls or (isinstance(base, Sum) and any(not calls.isdisjoint(t.factors) for t in base.terms))

    terms = polynomial.collect(p.body, moves)
    if len(terms) > 1:
        yield Reduction([p.of(key * coefficient) for key, coefficient in terms.items()])


@rule("Linearity of sums", Stage.LINEARITY, ("(c - 2**(-k))**2*a**k/factorial(k)", "0", "oo"), discrete=True)
def linearity_of_sums(p: Problem) -> Iterator[Reduction]:
    """Σ (f + g) = Σ f + Σ g, where both converge."""
    yield from _terms(p)


@rule("Partial fractions", Stage.LINEARITY, ("exp(-c*t)/((t + a)*(t + a + b))", "0", "oo"))
def split_fractions(p: Problem) -> Iterator[Reduction]:
    """A rational factor with several poles is a sum of simpler ones."""
    rational = rational_part(p)
    poles = [base for base, power in rational.factors.items() if power.coefficient < 0]
    if sum(polynomial.linear(base.expr, p.variable) is None for base in poles) > FEW_POLES:
        return  # beside another factor, a quadratic pole closes only if it is centred in one place
    if rational is not p.body and (len(poles) > 1 or (poles and len(rational.factors) > 1 and not p.kernel.lines)):
        terms = partial_fractions(rational, p.variable)
        if len(terms) > 1:
            yield Reduction([p.of(term * p.body / rational) for term in terms])


@rule("Fold at zero", Stage.PARTS, ("(1 + t**2)*exp(-a*t**4)", "-oo", "oo"))
def fold(p: Problem) -> Iterator[Reduction]:
    """∫ f over the line is ∫_0^∞ f(t) + ∫_0^∞ f(-t), for a body that is even or odd; likewise over (-c, c)."""
    if p.whole_line or (p.hi is not None and p.lo is -p.hi):
        mirrored = substitute(p.body, {p.variable: -p.t})
        if mirrored is p.body:
            yield Reduction([Problem(2 * p.body, p.variable, ZERO, p.hi)])
        elif mirrored is -p.body:
            yield Reduction([Problem(body, p.variable, ZERO, p.hi) for body in (p.body, mirrored)])
