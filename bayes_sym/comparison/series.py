"""Series in the reciprocal of a large size, each with the order of what it leaves out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import factorial, inf

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, leading, strict_sign
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Rational, dummy, number
from bayes_sym.algebra.powers import exp, log

SIZE = dummy("n", positive=True)
N, LOG_N = SIZE.expr, log(SIZE.expr)
AT_INFINITY = Place(None, -1)

Order = Rational | float


class TooShortError(UnknownOrderError):
    """So much cancelled that more terms are needed."""


@dataclass(frozen=True)
class Series:
    """exp(growth) (Σ terms[k]/n^k + O(1/n^error)), up to logarithms in the error.

    A coefficient may hold log n. `growth` is 0, or what no rational power of n can express.
    """

    terms: dict[Rational, Expr]
    error: Order = inf
    growth: Expr = ZERO

    @classmethod
    def of(cls, pairs: Iterable[tuple[Rational, Expr]], error: Order = inf, growth: Expr = ZERO) -> Series:
        groups: dict[Rational, list[Expr]] = defaultdict(list)
        for order, value in pairs:
            groups[order] += [value] if order < error else []
        sums = ((order, add(groups[order])) for order in sorted(groups))
        return cls(
            {order: value for order, value in sums if facts.decide(facts.zero(value)) is not True}, error, growth
        )

    @classmethod
    def constant(cls, value: Expr) -> Series:
        return cls.of([(0, value)])

    @property
    def start(self) -> Order:
        return min(self.terms, default=self.error)

    @property
    def lead(self) -> tuple[Rational, Expr]:
        if not self.terms:
            raise TooShortError
        return next(iter(self.terms.items()))

    @property
    def coefficient(self) -> Expr:
        """The constant in the first term, without its logarithms."""
        return leading(self.lead[1], SIZE, AT_INFINITY)[0].coefficient

    def cut(self, error: Order) -> Series:
        if error >= self.error or (self.error == inf and all(order < error for order in self.terms)):
            return self
        return Series.of(self.terms.items(), error, self.growth)

    def __mul__(self, other: Series) -> Series:
        error = min(self.start + other.error, other.start + self.error)
        pairs = ((i + j, a * b) for i, a in self.terms.items() for j, b in other.terms.items() if i + j < error)
        return Series.of(pairs, error, self.growth + other.growth)

    def sign(self) -> int:
        """The sign for every large n."""
        if not self.terms and self.error == inf:
            return 0
        return strict_sign(self.coefficient)


def trend(growth: Expr) -> int:
    """1 if exp(growth) outruns every power of n, and -1 if every power outruns it."""
    term, _ = leading(growth, SIZE, AT_INFINITY)
    if not facts.is_negative(term.power):
        raise UnknownOrderError
    return strict_sign(term.coefficient)


@dataclass(frozen=True)
class Arithmetic:
    """Operations that keep `length` orders beyond a series' first. `nonzero` collects what they divide by."""

    length: Rational
    nonzero: list[Expr]

    def sum(self, first: Series, second: Series) -> Series:
        if first.start == inf or second.start == inf:
            return second if first.start == inf else first
        if first.growth is not second.growth:
            larger = first if trend(first.growth - second.growth) > 0 else second
            self.nonzero.extend([] if larger.growth is ZERO else [larger.coefficient])
            return Series.of(larger.terms.items(), min(larger.error, max(larger.start, 0) + self.length), larger.growth)
        return Series.of([*first.terms.items(), *second.terms.items()], min(first.error, second.error), first.growth)

    def plain(self, series: Series) -> Series:
        """The series without an exponential factor, which must then vanish."""
        if series.growth is ZERO:
            return series
        if trend(series.growth) > 0:
            raise UnknownOrderError
        return Series({}, self.length)

    def composed(self, coefficient: Callable[[int], Expr], small: Series) -> Series:
        """Σ coefficient(k) small^k, for a series that tends to 0."""
        small = self.plain(small)
        if small.start <= 0:
            raise UnknownOrderError if small.terms else TooShortError
        error = min(small.error, small.start + self.length)
        pairs, power = [], Series.constant(ONE)
        for k in count():
            if power.start >= error:
                break
            factor = coefficient(k)
            pairs += [(order, value * factor) for order, value in power.terms.items()]
            power = (power * small).cut(error)
        return Series.of(pairs, error)

    def _relative(self, series: Series) -> Series:
        """A series over its first term, less 1."""
        order, value = series.lead
        self.nonzero.append(series.coefficient)
        return Series({k - order: each / value for k, each in series.terms.items() if k != order}, series.error - order)

    def power(self, series: Series, exponent: Expr) -> Series:
        if exponent.integer is not None and 0 < exponent.integer <= polynomial.LARGEST_EXPANSION:
            result = series
            for _ in range(exponent.integer - 1):
                result = result * series
                result = result.cut(result.start + self.length)
            return result
        if exponent.number is None:
            return self.exp(self.log(series) * Series.constant(exponent))
        binomials = [ONE]

        def binomial(k: int) -> Expr:
            binomials.append(binomials[k] * (exponent - k) / (k + 1))
            return binomials[k]

        order, value = series.lead
        first = Series({Fraction(order) * exponent.number: value**exponent}, inf, series.growth * exponent)
        return first * self.composed(binomial, self._relative(series))

    def log(self, series: Series) -> Series:
        order, value = series.lead
        rest = self.composed(lambda k: number(Fraction((-1) ** (k + 1), k)) if k else ZERO, self._relative(series))
        large = (
            (-(key.factors.get(SIZE, ZERO).coefficient), key.without(SIZE) * scale)
            for key, scale in polynomial.expand_in(series.growth, SIZE).items()
        )
        return self.sum(Series.of([*large, (0, log(value) - LOG_N * order)]), rest)

    def exp(self, series: Series) -> Series:
        series = self.plain(series)
        if series.error <= 0:
            raise TooShortError
        level = polynomial.powers_of(series.terms.get(0, ZERO), LOG_N.base or SIZE)
        if not level.keys() <= {0, 1} or any(SIZE in value.free for value in level.values()):
            raise UnknownOrderError
        power = level.get(1, ZERO)
        whole = polynomial.constant_term(power)
        growth = add(value * N ** number(-order) for order, value in series.terms.items() if order < 0)
        first = Series({-whole: exp(level.get(0, ZERO))}, inf, growth + (power - whole) * LOG_N)
        small = Series({order: value for order, value in series.terms.items() if order > 0}, series.error)
        return first * self.composed(lambda k: number(Fraction(1, factorial(k))), small)
