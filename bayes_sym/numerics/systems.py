"""Roots of smooth systems of equations, by Newton's method, as constants that are known to any precision."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy as sp
from flint import arb, arb_mat, fmpq
from mpmath.libmp import prec_to_dps

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, TWO, Ball, ball
from bayes_sym.numerics.evaluation import evaluate
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Node
from bayes_sym.numerics.precision import OutOfTime, aiming_at, check_time, state, time_limit

SEARCH_BITS = 64
ROUGH_BITS = 28  # of the root, at which a search stops
SEARCH_SECONDS = 15  # of processor time
MOST_STEPS = 50
MOST_HALVINGS = 40
LONGEST_STRETCH = 2**10  # of a step
MOST_LOST_BITS = 2048
ZERO_BITS = 512  # of the root, within which a coordinate counts as zero
FLATTENED = 1e-12  # of the curvature at the start, below which Newton's method has run onto a plain
CURVATURE_BITS = 160

Point = list[Ball]


class System:
    """`equations = 0` in the `unknowns`, where each of `inside` is positive.

    If the equations are the gradient of a convex `potential`, it guides the search. The `jacobian` is listed by rows;
    without one, differences stand in for it.
    """

    def __init__(
        self,
        equations: Sequence[sp.Expr],
        unknowns: Sequence[sp.Symbol],
        inside: Sequence[sp.Expr] = (),
        jacobian: Sequence[sp.Expr] = (),
        potential: sp.Expr | None = None,
    ) -> None:
        self.equations, self.unknowns, self.inside = tuple(equations), tuple(unknowns), tuple(inside)
        self.jacobian, self.potential = tuple(jacobian), potential
        self.last: Point = []  # where the latest search or refinement ended
        self.slopes: arb_mat | None = None  # the given Jacobian, where that search ended
        self.errors: Point = []
        self.bits = 0  # how many of those are right

    @cached_property
    def key(self) -> int:
        """What tells the system from others. The equations cannot: SymPy rearranges them as it unpickles them."""
        return hash(self.equations)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.equations, self.unknowns, self.inside, self.jacobian, self.potential)
        return System, arguments, (self.point, self.key)

    def __setstate__(self, state: tuple[list[sp.Rational], int]) -> None:
        point, self.key = state
        with aiming_at(SEARCH_BITS):
            self.last = _balls(point)

    @cached_property
    def _totals(self) -> dict[sp.Expr, sp.Dummy]:
        """A name for each integral and sum, so that it is computed once at a point."""
        return {total: sp.Dummy() for total in sp.Tuple(*self.equations, *self.jacobian).atoms(sp.Integral, sp.Sum)}

    @cached_property
    def _nodes(self) -> dict[sp.Expr, Node]:
        formulas = (*self.equations, *self.inside, *self.jacobian, *filter(None, [self.potential]))
        named = {name: lower(total) for total, name in self._totals.items()}
        return named | {formula: lower(formula.xreplace(self._totals)) for formula in formulas}

    def _values(self, formulas: Sequence[sp.Expr], point: Point) -> Point:
        """The values, which are not numbers outside the domain."""
        check_time()
        env: dict[Any, Any] = dict(zip(self.unknowns, point, strict=True))
        try:
            if not all(balls.real(self._nodes[gap].value(env)) > 0 for gap in self.inside):
                return [NAN] * len(formulas)
            nodes = [self._nodes[formula] for formula in formulas]
            for name in {name for node in nodes for name in node.free} - env.keys():
                env[name] = self._nodes[name].value(env)
            return [ball(balls.real(node.value(env))) for node in nodes]
        except OutOfTime:
            raise
        except NumericalError:
            return [NAN] * len(formulas)

    def _linearised(self, point: Point) -> tuple[arb_mat, Point]:
        size = len(point)
        values = self._values(self.equations + self.jacobian, point)
        if self.jacobian:
            return arb_mat(size, size, values[size:]).mid(), values[:size]
        columns = []
        for axis, x in enumerate(point):
            step = (abs(x) if abs(x) > TWO**-state.tolerance else arb(1)) / TWO ** (state.tolerance // 2)
            moved = self._values(self.equations, [(y + step * (k == axis)).mid() for k, y in enumerate(point)])
            columns.append([((after - before) / step).mid() for after, before in zip(moved, values, strict=True)])
        return arb_mat(columns).transpose(), values

    def search(self, start: Sequence[sp.Rational], stride: float = math.inf, steps: int = MOST_STEPS) -> bool:
        """Whether so many damped steps from `start`, none longer than `stride`, reach a root."""
        with suppress(OutOfTime), time_limit(SEARCH_SECONDS), aiming_at(SEARCH_BITS):
            self.last, self.bits = _balls(start), 0
            for _ in range(steps):
                slopes, values = self._linearised(self.last)
                step = _solved(slopes, values)
                if not _are_finite(step):
                    return False
                if _length(step) <= (_length(self.last) + (stride < math.inf)) / TWO**ROUGH_BITS or all(
                    v.contains(0) for v in values
                ):
                    self.slopes = slopes if self.jacobian else None
                    return True
                if self.potential is None:
                    point = self._damped(slopes, step, stride)
                else:
                    point = self._descended(self.potential, values, step)
                if point is None:
                    return False
                self.last = point
        return False

    def has_flattened(self, start: Sequence[sp.Rational]) -> bool:
        """Whether the curvature in some direction was nil at the start, or has all but vanished where the search ended.

        Bounds are enough for that. Far out on a plain, an entry's own digits are out of reach.
        """
        size = len(start)
        with time_limit(SEARCH_SECONDS), aiming_at(CURVATURE_BITS):
            first, last = (arb_mat(size, size, self._values(self.jacobian, at)) for at in (_balls(start), self.last))
            diagonal = math.prod(first[k, k] for k in range(size))
            return bool(last.det() <= FLATTENED * first.det() or first.det() <= FLATTENED**2 * diagonal)

    def _moved(self, step: Point, share: Ball) -> Point:
        return [(x - share * move).mid() for x, move in zip(self.last, step, strict=True)]

    def _damped(self, slopes: arb_mat, step: Point, stride: float) -> Point | None:
        """The first of the step's halves that leaves a shorter step to go."""
        first = (stride / _length(step)).mid() if _length(step) > stride else arb(1)
        for share in (first / 2**count for count in range(MOST_HALVINGS // 4)):
            after = self._values(self.equations, point := self._moved(step, share))
            if _are_finite(after) and _length(_solved(slopes, after)) < (1 - share / 4) * _length(step):
                return point
        return None

    def _descended(self, potential: sp.Expr, values: Point, step: Point) -> Point | None:
        """The first of the step's halves that lowers the potential, or the last of its doubles that still does."""

        def height(share: Ball) -> Ball:
            return self._values([potential], self._moved(step, share))[0]

        before, fall = height(arb(0)), sum(value * move for value, move in zip(values, step, strict=True))
        for share in (TWO**-count for count in range(MOST_HALVINGS)):
            if (after := height(share)).is_finite() and not after > before - share * fall / 8:
                break
        else:
            return None
        while 1 <= share < LONGEST_STRETCH and after < before - fall * 0.55 and (further := height(2 * share)) < after:
            share, after = 2 * share, further  # a parabola falls by half of `fall`
        return self._moved(step, share)

    def enclosure(self, index: int, bits: int) -> Ball:
        """A coordinate of the root that the search reached. Its error is bounded by Newton's last correction."""
        reached, lost = self.bits, 16
        while self.bits < bits:
            aim = min(max(2 * reached, SEARCH_BITS), bits + 8)
            with aiming_at(aim + lost):
                if self.slopes is not None and aim + lost <= 2 * SEARCH_BITS:
                    step = _solved(self.slopes, self._values(self.equations, self.last))
                else:
                    step = _solved(*self._linearised(self.last))
                if not _are_finite(step) or lost > MOST_LOST_BITS:
                    raise NumericalError("Newton's method does not settle at the root of a system of equations")
                self.last = [(x - move).mid() for x, move in zip(self.last, step, strict=True)]
                self.errors = [4 * move.abs_upper() for move in step]
                found = min(balls.exponent(_length(self.last)) - balls.exponent(_length(self.errors)), aim + lost)
                found = found if _length(self.errors) > 0 else aim
            lost *= 2 if found <= self.bits else 1
            self.bits, reached = found, min(2 * found, aim)
        return self.last[index] + arb(0, self.errors[index])

    def root(self) -> list[sp.Expr]:
        """The coordinates of the root that the search reached. One that cannot be told from zero is zero."""
        with time_limit(SEARCH_SECONDS):
            return [sp.S.Zero if self._is_zero(k) else SystemRoot(self, k) for k in range(len(self.unknowns))]

    def _is_zero(self, index: int) -> bool:
        for bits in (SEARCH_BITS, ZERO_BITS):
            with aiming_at(bits):
                if not self.enclosure(index, bits).contains(0):
                    return False
        return True

    def misfit(self, point: Sequence[sp.Rational]) -> float:
        """The size of the equations at a point, which is infinite where they have no value."""
        with time_limit(SEARCH_SECONDS), aiming_at(ROUGH_BITS):
            values = self._values(self.equations, _balls(point))
            return float(_length(values)) if _are_finite(values) else math.inf

    @property
    def point(self) -> list[sp.Rational]:
        return [_rational(x) for x in self.last]


def _balls(point: Sequence[sp.Rational]) -> Point:
    return [arb(fmpq(x.p, x.q)).mid() for x in point]


def _rational(x: Ball) -> sp.Rational:
    mantissa, shift = x.mid().man_exp()
    return int(mantissa) * sp.Integer(2) ** int(shift)


def _are_finite(vector: Point) -> bool:
    return all(x.is_finite() for x in vector)


def _solved(slopes: arb_mat, values: Point) -> Point:
    return list(slopes.solve(arb_mat([[value] for value in values]), nonstop=True).entries())


def _length(vector: Point) -> Ball:
    return sum((x.abs_upper() for x in vector), arb(0)).mid()


class SystemRoot(sp.NumberSymbol):
    """One coordinate of a system's root: an exact constant, as π is, which is written as a decimal."""

    is_real = True
    system: System
    index: int
    digits: str

    def __new__(cls, system: System, index: int, digits: str = "") -> SystemRoot:
        root: SystemRoot = sp.AtomicExpr.__new__(cls)
        root.system, root.index, root.digits = system, index, digits
        with time_limit(SEARCH_SECONDS), aiming_at(SEARCH_BITS):
            root.digits = digits or str(sp.Float(_rational(root.enclosure()), 17))
        return root

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return SystemRoot, (self.system, self.index, self.digits)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.digits, self.index, self.system.key)

    __eq__ = sp.Expr.__eq__
    __hash__ = sp.Expr.__hash__
    __int__ = sp.Expr.__int__

    def enclosure(self) -> Ball:
        """The value, to the tolerance in force."""
        bits = state.tolerance
        while balls.accuracy(value := self.system.enclosure(self.index, bits)) < state.tolerance:
            bits += max(state.tolerance - balls.accuracy(value), 16)  # it is far smaller than another coordinate
        return value

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return evaluate(self, prec_to_dps(prec) + 2)

    def _eval_is_positive(self) -> bool:
        return not self.digits.startswith("-")

    def _eval_is_negative(self) -> bool:
        return self.digits.startswith("-")

    def _sympystr(self, _: Any) -> str:
        return f"({self.digits})" if self.is_negative else self.digits

    _latex = _numpycode = _pythoncode = _mpmathcode = _lambdacode = _sympystr
