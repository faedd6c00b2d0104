"""One smooth integral or sum in one variable, seen as a kernel: powers of lines, an exponential, and the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr, Symbol, monomial, product
from bayes_sym.algebra.facts import nonnegative, positive
from bayes_sym.algebra.powers import MINUS_ONE, is_absolute, log_of_base, value_of
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE, flipped
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError, Role, current, generic, holds, require


class LinePower(NamedTuple):
    """(slope (t - root))^exponent."""

    base: Base
    slope: Expr
    root: Expr
    exponent: Expr

    @property
    def expr(self) -> Expr:
        return monomial(1, {self.base: self.exponent})

    @property
    def is_polynomial(self) -> bool:
        return polynomial.expandable_power(self.exponent)


class Kernel(NamedTuple):
    lines: list[LinePower]
    exponent: Expr  # of e, with every factor whose exponent moves
    others: dict[Base, Expr]


@dataclass(frozen=True)
class Problem:
    """The integral, or sum, of `body` over `variable` from `lo` to `hi`; None is infinite."""

    body: Expr
    variable: Symbol
    lo: Expr | None
    hi: Expr | None
    discrete: bool = False

    @property
    def axis(self) -> Axis:
        return Axis(self.variable, self.discrete)

    @property
    def expr(self) -> Expr:
        return total(self.body, [self.axis], self.axis.within(self.lo, self.hi))

    @property
    def t(self) -> Expr:
        return self.variable.expr

    @property
    def ends(self) -> tuple[Place, Place]:
        return Place(self.lo, 1), Place(self.hi, -1)

    @property
    def whole_line(self) -> bool:
        return self.lo is None and self.hi is None

    def of(self, body: Expr) -> Problem:
        return Problem(body, self.variable, self.lo, self.hi, self.discrete)

    @cached_property
    def kernel(self) -> Kernel:
        lines, exponents, others = [], [], {}
        for base, exponent in self.body.factors.items():
            if self.variable in exponent.free and base is not MINUS_ONE:
                exponents.append(exponent * log_of_base(base))
            elif not isinstance(base, Call) and (line := self._line(base)):
                lines.append(LinePower(base, line[1], -line[0] / line[1], exponent))
            else:
                others[base] = exponent
        return Kernel(lines, add(exponents), others)

    def _line(self, base: Base) -> tuple[Expr, Expr] | None:
        if self.variable not in base.free or is_absolute(base):
            return None
        return polynomial.linear(value_of(base), self.variable)

    @cached_property
    def growth(self) -> dict[int, Expr] | None:
        """The exponent by powers of the variable, if it is a Laurent polynomial."""
        return polynomial.laurent(self.kernel.exponent, self.variable)

    def exponent_terms(self, *degrees: int) -> list[Expr] | None:
        """The exponent's coefficients of these powers, if it has no others."""
        if self.growth is None or any(k not in degrees and c is not ZERO for k, c in self.growth.items()):
            return None
        return [self.growth.get(degree, ZERO) for degree in degrees]

    @cached_property
    def polynomial_part(self) -> Expr:
        """The product of the factors that are polynomials."""
        return monomial(
            1,
            {
                base: exponent
                for base, exponent in self.body.factors.items()
                if polynomial.expandable_power(exponent) and polynomial.coefficients(base.expr, self.variable)
            },
        )

    @property
    def has_only_polynomials(self) -> bool:
        """Whether the body is a polynomial times an exponential."""
        kernel = self.kernel
        return len(self.polynomial_part.factors) == len(kernel.lines) + len(kernel.others)

    def line_at(self, root: Expr | None) -> LinePower | None:
        return next((line for line in self.kernel.lines if line.root is root), None)

    def power_at(self, root: Expr | None) -> Expr:
        """One more than the exponent of the line with this root."""
        return line.exponent + 1 if (line := self.line_at(root)) else ONE

    def other_lines(self, *roots: Expr | None) -> list[LinePower]:
        return [line for line in self.kernel.lines if not any(line.root is root for root in roots)]

    def side(self, line: LinePower) -> int:
        """1 if the range lies to the right of the line's root, -1 if to the left."""
        if Role.DISCRETE in current().roles_in(line.slope):
            generic(line.slope)  # the line has no root at a count that makes it level
        if line.root is self.lo or line.root is self.hi:
            return 1 if line.root is self.lo else -1
        signs = facts.sign(self.t - line.root)
        own = facts.base_sign(line.base) if facts.is_integer(line.exponent) else POSITIVE  # as under any real power
        if signs not in (POSITIVE, NEGATIVE) and own in (POSITIVE, NEGATIVE):
            signs = own if holds(positive(generic(line.slope))) else flipped(own)
        if signs not in (POSITIVE, NEGATIVE):
            right = self.hi is None or (self.lo is not None and holds(nonnegative(self.lo - line.root)))
            signs = POSITIVE if right else NEGATIVE
        end = self.lo if signs == POSITIVE else self.hi
        if end is None:
            raise NoRuleError
        side = 1 if signs == POSITIVE else -1
        harmless = facts.is_positive(line.exponent + 1) and not self.discrete
        require((nonnegative if harmless else positive)((end - line.root) * side))
        return side

    def require_throughout(self, line: Expr, strict: bool = True) -> None:
        """Require a linear function to be positive, or not negative, all through the range."""
        with facts.assuming(*self.axis.within(self.lo, self.hi)):
            if facts.decide((positive if strict else nonnegative)(line)):
                return
        intercept, slope = polynomial.linear(line, self.variable) or (line, ZERO)
        for end, side in self.ends:
            require(
                nonnegative(-side * slope)
                if end is None
                else (positive if strict else nonnegative)(intercept + slope * end)
            )

    def scale(self) -> Expr:
        """The factor that is left when each line is written as a power of the distance from its root."""
        return product((line.slope * self.side(line)) ** line.exponent for line in self.kernel.lines)
