"""Monotone changes of variable, suggested by the body itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import limit
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import HALF, ONE, ZERO, Base, Call, Expr, Oriented, Sum, Symbol, monomial, product
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.powers import absolute, exp, is_log, value_of
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.smoothness import divisors
from bayes_sym.algebra.solving import shifted_power, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.size import size
from bayes_sym.engine import trace
from bayes_sym.engine.changes import affine, change_variable, new_variable
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.rulebook import DEAD_ENDS, Reduction, Stage, rule
from bayes_sym.engine.trace import NoRuleError, attempt, holds

MOST_CANDIDATES = 6
MOST_BINOMIAL_FACTORS = 8


def _inner_parts(expr: Expr, variable: Symbol) -> Iterator[Expr]:
    """The terms that stand inside a sum, a function or an exponent, each scaled as it stands there."""
    for base, exponent in expr.factors.items():
        inside = (base.expr,) if isinstance(base, Sum) else polynomial.children(base)
        for child in (*inside, exponent):
            terms = polynomial.expand_in(child, variable) if variable in child.free else {}
            for key, coefficient in terms.items():
                if key not in (ONE, variable.expr):
                    scale = coefficient / terms.get(ONE, ONE) if isinstance(base, Sum | Oriented) else coefficient
                    yield from _inner_parts(key, variable)
                    yield from (base.expr for base, power in key.factors.items() if is_log(base) and power is not ONE)
                    yield key * absolute(scale) if facts.sign(scale) in (POSITIVE, NEGATIVE) and not key.base else key


def _depth(expr: Expr, variable: Symbol) -> float:
    """How tangled the body is in the variable: a substitution must not make that worse."""
    total = 0.0
    for base, exponent in expr.split(variable)[1].factors.items():
        if isinstance(base, Call) and is_log(base) and exponent.integer is not None:
            total += 0.5
            continue
        total += 0.1
        for child in (*polynomial.children(base), exponent):
            total += sum(
                0.3 + 2 * _depth(key, variable) + (key is not variable.expr)
                for key in polynomial.expand_in(child, variable)
                if key is not ONE
            )
    return total


def _candidates(p: Problem) -> Iterator[Expr]:
    variable = p.variable
    inner = list(dict.fromkeys(_inner_parts(p.body, variable)))
    # A sum of logarithms under a square, such as the logit, goes in one step.
    for base in p.kernel.exponent.factors:
        if (
            isinstance(base, Sum)
            and len([call for call in polynomial.bases_in(base.expr) if variable in call.free]) > 1
        ):
            yield base.expr
    yield from sorted(inner, key=lambda key: (len(polynomial.bases_in(key)), size(key)))
    if p.kernel.exponent is not ZERO and p.growth is None:
        yield p.kernel.exponent.split(variable)[1]
    for base, exponent in p.kernel.others.items():
        if not polynomial.expandable(base, exponent) or base.delicate:
            yield value_of(base)
    for line in p.kernel.lines:
        if line.exponent.number is not None and line.exponent.number.denominator > 1 and len(p.body.factors) > 1:
            yield monomial(1, {line.base: ONE / line.exponent.number.denominator})


def _range(p: Problem, forward: Expr) -> tuple[Expr | None, Expr | None]:
    """The image of the range, if the map is monotone."""
    slope = derivative(forward, p.variable)
    constant, moving = slope.split(p.variable)
    poles = (pole for each in (forward, moving) for pole in divisors(each, p.variable))
    if not facts.has_one_sign(moving) or not all(facts.decide(facts.nonzero(pole)) for pole in poles):
        raise NoRuleError
    rises = holds(positive(trace.generic(constant))) == facts.is_nonnegative(moving)
    lo, hi = (limit(forward, p.variable, end) for end in p.ends[:: 1 if rises else -1])
    return lo, hi


def by_function(
    p: Problem, forward: Expr, u: Symbol | None = None, first: Mapping[Base, Expr] | None = None
) -> Reduction:
    """Substitute u = forward: through its inverse, or else where the body shows its derivative.

    The bases in `first` are replaced before that.
    """
    lo, hi = _range(p, forward)
    u = u or new_variable(p)
    with facts.assuming(*Axis(u).within(lo, hi)):
        p = p.of(substitute(p.body, first)) if first else p
        if (base := forward.unit.base) is not None:
            body = substitute(p.body / absolute(derivative(forward, p.variable)), {base: u.expr / forward.coefficient})
            if p.variable not in body.free:
                return Reduction([Problem(body, u, lo, hi)], change=(u.expr, forward))
        keys = polynomial.expand_in(polynomial.fraction(forward - u.expr)[0], p.variable).keys() - {ONE}
        if len(keys) > 1 and not all(key.base is not None and is_log(key.base) for key in keys):
            raise NoRuleError  # an inverse with radicals would only tangle the body
        roots = [root.value for root in solve(forward - u.expr, p.variable)]
        if len(roots) > 1:
            inside = p.axis.within(p.lo, p.hi)
            roots = [r for r in roots if not any(facts.decide(_at(c, p.variable, r)) is False for c in inside)]
    if len(roots) != 1:
        raise NoRuleError
    return change_variable(p, u, forward, roots[0], lo, hi)


def _at(condition: facts.Condition, variable: Symbol, value: Expr) -> facts.Condition:
    return facts.Condition(substitute(condition.expr, {variable: value}), condition.signs)


def _decaying(p: Problem, forward: Expr) -> Expr:
    """Of exp(c t) and exp(-c t), the one that maps a half-line to a finite range."""
    if p.hi is None and p.lo is not None and all(p.variable not in base.free for base in forward.factors):
        return 1 / forward if limit(forward, p.variable, p.ends[1]) is None else forward
    return forward


def _factored_binomials(p: Problem, *also: Base) -> Iterator[list[Base]]:
    """Sums that may be the factors of one binomial: under exponents a whole number apart, or under logarithms."""
    groups: dict[Expr | None, list[Base]] = defaultdict(list)
    for base, power in p.body.factors.items():
        inner = base.inner if isinstance(base, Oriented) else base
        if (isinstance(inner, Sum) or inner in also) and not polynomial.expandable_power(power):
            groups[power if power.integer else power - polynomial.constant_term(power) // 1].append(inner)
    logged = (call.args[0].unit.base for call in polynomial.calls_in(p.body, sp.log))
    groups[None] = [base for base in logged if isinstance(base, Sum)]
    for group in groups.values():
        if 1 < len(moving := [base for base in group if p.variable in base.free]) <= MOST_BINOMIAL_FACTORS:
            yield sorted(moving, key=lambda base: -size(base.expr))


@rule("Substitution in a binomial", Stage.ELEMENTARY, ("t**(a - 1)*(1 - t**3)**(b - 1)", "0", "1"))
def in_a_binomial(p: Problem) -> Iterator[Reduction]:
    """u = c g(t), where the body holds 1 ± c g(t) and that has factors, as 1 + t³ and 1 - exp(-5 t/2) have."""
    for longest, *others in _factored_binomials(p):
        rest = product(base.expr for base in others)
        terms = dict(polynomial.expand_in(longest.expr * rest, p.variable))
        if (constant := terms.pop(ONE, None)) is None or len(terms) != 1 or p.t in terms:
            continue
        [(key, slope)] = terms.items()
        forward = _decaying(p, key * absolute(slope / constant) if facts.has_one_sign(slope / constant) else key)
        u, power = new_variable(p), -1 if p.variable in (forward / key).free else 1
        joined = constant + slope * key * (u.expr / forward) ** power
        reduction = by_function(p, forward, u, {longest: joined / rest})
        calls = (call for call in polynomial.bases_in(p.body) if isinstance(call, Call) and not is_log(call))
        inside = any(p.variable in call.free for call in calls)  # where a root of u would be in the way
        if not inside or _depth(reduction.pieces[0].body, u) < _depth(p.body, p.variable):
            yield reduction


@rule("Centre a binomial", Stage.ELEMENTARY, ("(1 - t)**a*(1 - (1 - t)**3)**b", "0", "1"))
def centre_a_binomial(p: Problem) -> Iterator[Reduction]:
    """u = ±(t - c), where the body holds a power of r - (t - c)^k and that has factors."""
    for group in _factored_binomials(p, p.variable):
        whole = product(base.expr for base in group)
        if len(polynomial.expand_in(whole, p.variable)) > 2 and (sides := shifted_power(whole, p.variable)):
            centre = solve(sides[0], p.variable)[0].value
            is_square = polynomial.coefficients(whole, p.variable, 2)  # which any two lines make
            if (p.line_at(centre) or not is_square) and facts.has_one_sign(p.t - centre):
                yield affine(p, centre, 1 if facts.is_nonnegative(p.t - centre) else -1)


@rule("Centre the square", Stage.SUBSTITUTE, ("exp(-a*(t - c)**2)*(b + (t - c)**2)**(-1/3)", "-oo", "oo"))
def centre(p: Problem) -> Iterator[Reduction]:
    """u = t - c, where c is the vertex of a quadratic in the body, or the root of its one line."""
    variable, exponent = p.variable, p.kernel.exponent
    is_steep = p.growth is None or max(p.growth) > 2
    inside = [exponent, *map(value_of, p.kernel.others)] + [base.expr for base in exponent.factors] * is_steep
    inside += [child for base in polynomial.bases_in(p.body) for child in polynomial.children(base)]
    found = [c for expr in inside if variable in expr.free and (c := polynomial.coefficients(expr, variable, 2))]
    origins = [-c1 / (2 * c2) for _, c1, c2 in found if c2 is not ZERO]
    origins += [-c0 / c1 for c0, c1, c2 in found if c2 is ZERO and c0 + c1 * p.t is not exponent]
    if p.kernel.others or p.growth is None or len(p.growth) > 2:
        origins += [line.root for line in p.kernel.lines if not line.is_polynomial]
    if origins and ZERO not in origins:
        line = p.line_at(origins[0])
        yield affine(
            p, origins[0], p.side(line) if line and not line.is_polynomial else -1 if origins[0] is p.hi else 1
        )


@rule("Substitution", Stage.SUBSTITUTE, ("t**(a - 1)*exp(-b*t**c)", "0", "oo"))
def substitution(p: Problem) -> Iterator[Reduction]:
    """u = g(t), for a monotone g that stands inside the body: a power, exponential, logarithm, logit or cdf."""
    found = []
    for forward in list(dict.fromkeys(_candidates(p)))[:MOST_CANDIDATES]:
        try:
            with attempt():
                reduction = by_function(p, _decaying(p, forward))
        except DEAD_ENDS:
            continue
        [piece] = reduction.pieces
        depth = _depth(piece.body, piece.variable)
        if depth < 1 or depth < _depth(p.body, p.variable) / 2:
            yield reduction
        elif depth < _depth(p.body, p.variable):
            found.append((depth, reduction))
    yield from (reduction for _, reduction in sorted(found, key=lambda pair: pair[0]))


@rule("Euler's substitution", Stage.PARTS, ("exp(t - (a + 1)*sqrt(b + t**2))", "-oo", "oo"))
def euler_substitution(p: Problem) -> Iterator[Reduction]:
    """u = t + √(c + t²) makes both t and the root rational in u, over the line."""
    roots = [
        base
        for term in polynomial.terms(p.kernel.exponent)
        for base, e in term.factors.items()
        if e is HALF and p.variable in base.free
    ]
    for base in roots[:1] if p.whole_line else ():
        if (found := polynomial.coefficients(base.expr, p.variable, 2)) and found[1] is ZERO and found[2] is not ZERO:
            c, u = found[0] / found[2], new_variable(p)
            trace.require(positive(c))
            yield change_variable(p, u, p.t + (c + p.t**2) ** HALF, (u.expr - c / u.expr) / 2, ZERO, None)


@rule("Cauchy-Schlömilch substitution", Stage.LAST, ("exp(-a*t - a/t)/(sqrt(t)*(1 + t))", "0", "oo"))
def schloemilch(p: Problem) -> Iterator[Reduction]:
    """With exp(-b t - c/t) on (0, ∞), fold t onto c/(b t), and put w = b t + c/t - 2 √(b c)."""
    if p.lo is not ZERO or p.hi is not None or not (found := p.exponent_terms(0, 1, -1)) or ZERO in found[1:]:
        return
    b, c = -found[1], -found[2]
    trace.require(positive(b), positive(c))
    w, middle = new_variable(p), (c / b) ** (ONE / 2)
    rest = p.body * p.t / exp(p.kernel.exponent)
    with facts.assuming(positive(w.expr)):
        # t = middle r², where r + 1/r = √(w + 4) and r - 1/r = √w.
        total, gap = (w.expr + 4) ** (ONE / 2), w.expr ** (ONE / 2)
        r = new_variable(p)
        with facts.assuming(positive(r.expr)):
            folded = substitute(rest, {p.variable: middle * r.expr**2}) + substitute(
                rest, {p.variable: middle / r.expr**2}
            )
        even = _in_reciprocal_sum(folded, r, total)
        body = even * exp(found[0] - b * middle * (w.expr + 2)) / (total * gap)
    yield Reduction([Problem(body, w, ZERO, None)], change=(w.expr, p.t / middle + middle / p.t - 2))


def _in_reciprocal_sum(symmetric: Expr, r: Symbol, total: Expr) -> Expr:
    """A rational function that r → 1/r leaves alone, in terms of total = r + 1/r."""
    constant, moving = symmetric.split(r)
    sides = []
    for side in polynomial.fraction(moving):
        if (terms := polynomial.laurent(side, r)) is None:
            raise NoRuleError
        low, high = min(terms), max(terms)
        if (low + high) % 2 or any(terms.get(low + high - k) is not c for k, c in terms.items()):
            raise NoRuleError
        sums = [ONE * 2, total]
        while len(sums) <= (high - low) // 2:
            sums.append(total * sums[-1] - sums[-2])
        half = (low + high) // 2
        sides.append(sum((c * sums[abs(k - half)] / 2 for k, c in terms.items()), ZERO))
    return constant * sides[0] / sides[1]
