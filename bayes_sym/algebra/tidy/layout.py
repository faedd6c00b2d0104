"""The search for a short layout: how sums are grouped, which factors go inside them, and how powers pair up.

A layout is held as calls whose heads are SymPy's `Add` and `Mul`, which the normal form leaves alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Base,
    Call,
    E,
    Expr,
    Oriented,
    Prime,
    Sum,
    call_base,
    integer_power,
    monomial,
    number,
    product,
)
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of
from bayes_sym.algebra.powers import is_absolute, is_log, value_of
from bayes_sym.algebra.shifts import gamma_factors
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.statistics import Statistic, statistics_in
from bayes_sym.algebra.tidy import factors, gammas, special
from bayes_sym.algebra.tidy.size import shortest, size

MOST_TERMS_SEARCHED = 120
MOST_GROWTHS_TRIED = 8
LONGEST_ASSUMED = 40  # a longer condition is slow to learn from, and says little


def arranged(expr: Expr) -> Expr:
    base = expr.base
    if isinstance(base, Call) and isinstance(base.head, Choice):
        branches = []
        for condition, value in ((condition_of(base), base.args[1]), (~condition_of(base), base.args[2])):
            with facts.assuming(*[condition] * (size(condition.expr) < LONGEST_ASSUMED)):
                branches.append(arranged(value))
        return call_base(base.head, (base.args[0], *branches)).expr
    return _Layout().best(special.with_complements(special.simplest(expr)))


def _sum_of(terms: list[Expr]) -> Expr:
    return call_base(sp.Add, tuple(terms)).expr


def _raw_power(value: Expr, exponent: Expr) -> Expr:
    return value if exponent is ONE else monomial(1, {value.base or call_base(sp.Mul, (value,)): exponent})


def _is_plain(base: Sum) -> bool:
    """Whether there is nothing to gain from grouping the terms."""
    return not base.delicate and all(term.unit.base is not None or not term.factors for term in base.terms)


def _transcendental(term: Expr) -> Expr:
    """The factors that a polynomial coefficient would multiply."""
    return monomial(
        1, {b: p for b, p in term.factors.items() if isinstance(b, Call) or b is E or p.number is None or not b.free}
    )


def _is_a_weighted_statistic(term: Expr) -> bool:
    """(n - r) max x, which reads better than its two terms."""
    return {isinstance(base, Statistic) for base in term.factors if not isinstance(base, Sum)} == {True} and any(
        isinstance(base, Sum) and not statistics_in(base.free) for base in term.factors
    )


class _Layout:
    def __init__(self) -> None:
        self.done: dict[Expr, Expr] = {}

    def best(self, expr: Expr) -> Expr:
        if not expr.delicate and not any(isinstance(base, Sum) for base in expr.factors):
            return expr
        if expr not in self.done:
            self.done[expr] = expr  # ends any cycle
            factored = self._product(factors.recombined(gammas.regrouped(expr)))
            others = list(self._with_gammas_inside(expr))
            self.done[expr] = shortest([factored, *others]) if others else factored
        return self.done[expr]

    def _with_gammas_inside(self, expr: Expr) -> Iterator[Expr]:
        """1 - Γ(a + b) u/(Γ(a) Γ(b)), whose Gamma functions get a name only once they stand in one term."""
        outer = gamma_factors(expr).keys()
        for base, power in expr.factors.items() if outer else ():
            if isinstance(base, Sum) and power is ONE and any(outer & term.factors.keys() for term in base.terms):
                rest = expr.without(base)
                yield _sum_of([self.best(group * rest) for group in next(_groupings(base.expr))])

    def _product(self, expr: Expr) -> Expr:
        """Lay out each sum in turn, moving other factors into it where that shortens the whole."""
        placed: list[tuple[Expr, Expr]] = []
        for bars in [base for base in expr.factors if isinstance(base, Oriented) and base.absolute]:
            if (square := expr.factors.get(bars.inner, ONE)).integer is not None and square.integer % 2 == 0:
                placed.append((self._base(bars), expr.factors[bars] + square))  # the normal form has |u|/u² for 1/|u|
                expr = expr.without(bars, bars.inner)
        sums = [base for base in expr.factors if isinstance(value_of(base).unit.base, Sum) and not is_absolute(base)]
        sums.sort(key=lambda b: (expr.factors[b] is not ONE, -size(b.expr)))
        for base in [*sums, *(b.inner for b in sums if isinstance(b, Oriented))]:  # a whole power loses its orientation
            if base in expr.factors:
                exponent, rest = expr.factors[base], expr.without(base)
                terms, expr = self._choose(value_of(base), exponent, rest, alone=not placed)
                placed.append((_sum_of([self.best(term) for term in terms]), exponent))
        placed += [(self._base(base), exponent) for base, exponent in expr.factors.items()]
        return self._paired(number(expr.coefficient), placed)

    def _choose(self, value: Expr, exponent: Expr, rest: Expr, alone: bool) -> tuple[list[Expr], Expr]:
        """The terms in which to write `value`, and what is then left of the other factors."""
        base = value.unit.base
        assert isinstance(base, Sum)
        if exponent.integer is not None and _reads_better_negated(base, exponent.integer, rest):
            value, rest = -value, -rest if exponent.integer % 2 else rest
        options = []
        for groups in _groupings(value):
            for inside in _multipliers(groups, exponent, rest, alone):
                left = rest * inside**-exponent if inside is not ONE else rest
                terms = [group * inside for group in groups] if inside is not ONE else groups
                length = sum(map(size, terms)) + (size(left) if left is not ONE else -0.5)
                length -= 0.2 * any(map(_is_a_weighted_statistic, groups))
                options.append((length + _oddness(inside, exponent, left), terms, left))
        _, terms, left = min(options, key=lambda option: option[0])
        return _with_joined_logs(terms), left

    def _base(self, base: Base) -> Expr:
        if isinstance(base, Oriented) and base.absolute:
            return call_base(sp.Abs, (self.best(base.inner.expr),)).expr
        if isinstance(base, Oriented):
            return -self.best(base.inner.expr)
        if not isinstance(base, Call) or base.head is sp.Mul:
            return base.expr
        if isinstance(base.head, Choice):
            return arranged(base.expr)
        if base.binds:
            with facts.under(base.head.inner_facts(facts.current().without(*base.head.bound))):
                facts.learn(*map(Condition, base.args[1:], getattr(base.head, "masks", ())))
                return call_base(base.head, (*map(arranged, base.args[:1]), *base.args[1:])).expr
        return call_base(base.head, tuple(map(self.best, base.args))).expr

    def _paired(self, coefficient: Expr, placed: list[tuple[Expr, Expr]]) -> Expr:
        """Put bases with equal or opposite symbolic exponents under one exponent."""
        groups: dict[Expr, list[Expr]] = defaultdict(list)
        pieces = [coefficient]
        for value, exponent in sorted(placed, key=lambda pair: isinstance(pair[0].base, Prime)):
            if value.base is E:
                pieces.append(monomial(1, {E: self.best(exponent)}))
            elif exponent.integer is not None:
                pieces.append(integer_power(value, exponent.integer))
            elif isinstance(value.base, Prime) and (found := _matching(exponent, groups)):
                target, count, rest = found
                groups[target].append(number(value.base.value) ** count)
                pieces.append(number(value.base.value) ** rest)
            elif -exponent in groups and exponent.number is None:
                groups[-exponent].append(integer_power(value, -1))
            elif (
                isinstance(value.base, Prime)
                and exponent.coefficient in (2, 3, 4, -2, -3, -4)
                and exponent.unit.base in exponent.free
            ):
                groups[exponent.unit].append(number(value.base.value) ** int(exponent.coefficient))
            elif exponent.number is None or isinstance(value.base, Prime):
                groups[exponent].append(value)
            else:
                pieces.append(_raw_power(value, exponent))
        for exponent, members in groups.items():
            whole = product(number(m.base.value) if isinstance(m.base, Prime) else m for m in members)
            if len(members) > 1 and size(-exponent) < size(exponent):
                whole, exponent = integer_power(whole, -1), -exponent
            pieces.append(_raw_power(whole, self.best(exponent)))
        return product(pieces)


def _matching(exponent: Expr, groups: dict[Expr, list[Expr]]) -> tuple[Expr, int, Expr] | None:
    """A group whose exponent goes a small number of times into a prime's, up to a number."""
    for target in groups:
        for count in (1, -1, 2, -2):
            rest = exponent - target * count
            if rest is ZERO or (rest.number is not None and target.number is None):
                return target, count, rest
    return None


def _oddness(inside: Expr, exponent: Expr, left: Expr) -> float:
    """Fractions inside a fraction read worse than their length suggests."""
    divides = any(power.coefficient < 0 and base is not E for base, power in inside.factors.items())
    nested = exponent is not ONE or any(power.coefficient < 0 for power in left.factors.values())
    return 0 if inside is ONE else 3 if divides and nested and exponent.integer is not None else 0.1


def _reads_better_negated(base: Sum, exponent: int, rest: Expr) -> bool:
    """1 - p rather than p - 1, where it is the positive one or takes up a minus sign."""
    if all(term.coefficient > 0 for term in base.terms):
        return False
    is_short = len(base.terms) < (4 if exponent % 2 else 3) or _is_plain(base)  # a long sum's sign costs a search
    signs = facts.base_sign(base) if is_short else facts.current().own_signs(base)
    if signs & (POSITIVE | NEGATIVE) != POSITIVE | NEGATIVE:
        return bool(signs & NEGATIVE)
    if exponent % 2:
        return rest.coefficient < 0
    return sum(1 if term.coefficient < 0 else -1 for term in base.terms) > 0


def _grouped(terms: list[Expr], key: Callable[[Expr], Hashable]) -> list[Expr]:
    groups = defaultdict(list)
    for term in terms:
        groups[key(term)].append(term)
    return [add(group) for group in groups.values()] if len(groups) > 1 else terms


def _groupings(value: Expr) -> Iterator[list[Expr]]:
    """Ways to write an irreducible sum as fewer terms, each of which factors."""
    base, terms = value.unit.base, polynomial.terms(value)
    assert isinstance(base, Sum)
    if _is_plain(base) or len(terms) < 3:
        yield terms
        return
    if len({_transcendental(term) for term in terms}) > 1:
        yield _grouped(terms, _transcendental)
    else:
        yield terms
    if len(terms) > MOST_TERMS_SEARCHED:
        return
    seen = set()
    for variable in dict.fromkeys(b for term in terms for b in term.factors if b.free or b is E):
        pattern = tuple(term.factors.get(variable, ZERO) for term in terms)
        present = tuple(power is not ZERO for power in pattern)
        for labels in (present, pattern):
            shape = tuple(labels.index(label) for label in labels)
            if shape not in seen and 1 < len(set(shape)) < len(terms):
                seen.add(shape)
                yield _grouped(terms, dict(zip(terms, shape, strict=True)).__getitem__)
        if set(pattern) == {ZERO, ONE, number(2)} and set(found := polynomial.powers_of(value, variable)) == {0, 1, 2}:
            square = found[2] * integer_power(variable.expr + found[1] / (2 * found[2]), 2)
            remainder = found[0] - found[1] * found[1] / (4 * found[2])
            if not any(power.coefficient < 0 and isinstance(b, Sum) for b, power in remainder.factors.items()):
                yield [square, remainder]


def _multipliers(groups: list[Expr], exponent: Expr, rest: Expr, alone: bool) -> Iterator[Expr]:
    """Factors that might be better inside the sum."""
    yield ONE
    if exponent is ONE and rest is not ONE and alone:
        yield rest
    shared = {
        base: power / exponent
        for base, power in rest.factors.items()
        if base is not E and any(base in group.factors for group in groups) and _divides(base, power, exponent, groups)
    }
    if shared and (exponent.integer is not None or all(facts.base_sign(base) == POSITIVE for base in shared)):
        yield monomial(1, shared)
    if exponent.integer in (1, -1):
        if exponent is ONE and any((group.coefficient * rest.coefficient) ** 2 == 1 for group in groups):
            yield number(rest.coefficient if rest.coefficient > 0 else -rest.coefficient)
        for base, power in rest.factors.items():
            if power * exponent is HALF and any(group.factors.get(base) is HALF for group in groups):
                yield monomial(1, {base: HALF})
    for group in groups[:MOST_GROWTHS_TRIED]:
        growth = {base: -power for base, power in group.factors.items() if base is E or power.number is None}
        if growth:
            yield (growth_only := monomial(1, growth))
            if shared and exponent.integer is not None:
                yield growth_only * monomial(1, {b: p for b, p in shared.items() if b not in growth})
    if exponent.integer is not None and E in rest.factors and abs(exponent.integer) == 1:
        yield monomial(1, {E: rest.factors[E] * exponent})


def _divides(base: Base, power: Expr, exponent: Expr, groups: list[Expr]) -> bool:
    """Whether moving the whole factor inside would cancel it against a term."""
    if isinstance(base, Prime) or (exponent.integer is None and power.free != exponent.free):
        return False
    inside = power / exponent
    if power.coefficient > 0 > inside.coefficient and facts.base_sign(base) & NIL:
        return False  # its zero would become a pole
    return any(group.factors.get(base) is -inside for group in groups) or (exponent is ONE and power.coefficient < 0)


def _with_joined_logs(terms: list[Expr]) -> list[Expr]:
    """c log(a) - c log(b) is c log(a/b)."""
    families: dict[Expr, list[Expr]] = defaultdict(list)
    joined = []
    for term in terms:
        logs = [base for base, power in term.factors.items() if power is ONE and is_log(base)]
        if len(logs) != 1:
            joined.append(term)
            continue
        weight, argument = term.without(logs[0]), polynomial.children(logs[0])[0]
        if -weight in families:
            weight, argument = -weight, integer_power(argument, -1)
        families[weight].append(argument)
    for weight, arguments in families.items():
        whole = product(arguments)
        if len(arguments) > 1 and weight.coefficient < 0:
            weight, whole = -weight, integer_power(whole, -1)
        top, bottom = polynomial.fraction(whole)
        if len(arguments) == 2 and (top + bottom).integer in (2, -2) and isinstance(top.unit.base, Sum):
            joined.append(2 * weight * call_base(sp.atanh, ((top - bottom) / (top + bottom),)).expr)
            continue
        joined.append(weight * call_base(sp.log, (whole,)).expr)
    return joined
