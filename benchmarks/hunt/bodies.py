"""What is integrated or summed: some densities times a function, as logarithms and signs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from mpmath import mp
from scipy import optimize

from hunt.families import Family, p, q
from hunt.families import x as X
from hunt.formulas import doubles, filled, precise


class Estimate(NamedTuple):
    """`value` is ±inf, or NaN, if the integral diverges."""

    value: mp.mpf
    error: mp.mpf = mp.zero

    def __add__(self, other):
        return Estimate(self.value + other.value, self.error + other.error)

    def __mul__(self, other):
        return Estimate(self.value * other.value, self.error * abs(other.value) + other.error * abs(self.value))

    def __truediv__(self, other):
        return self * Estimate(1 / other.value, other.error / other.value**2)


class Density(NamedTuple):
    """A family's density at a point, for some parameters. They are numbers, or functions of the variable."""

    family: Family
    values: dict

    def at(self, point: sp.Expr) -> "Density":
        return Density(self.family, {**self.values, X: point})

    def edges(self) -> list[sp.Expr]:
        """What is positive inside the support."""
        point, (lo, hi) = self.values[X], self.family.support.xreplace(self.values)
        slack = sp.S.Half if self.family.kind == "count" else 0
        return [gap + slack for gap in (point - lo, hi - point) if not gap.has(sp.oo)]

    def formula(self) -> sp.Expr:
        return filled(self.family.log_density, self.values)

    def doubles(self, variable):
        if self.family.scipy is None:
            return doubles(self.formula(), variable)
        arguments = [doubles(self.values[name], variable) for name in (X, *self.family.parameters)]
        return lambda at: self.family.scipy(*(argument(at) for argument in arguments))

    def precise(self, variable):
        edges = [precise(edge, variable) for edge in self.edges()]
        formula, values = self.family.log_density, dict(self.values)
        if p in values:  # 1 - p must not cancel
            formula, values[q] = formula.xreplace({1 - p: q}), sp.together(1 - values[p])
        value = precise(filled(formula, values), variable)

        def logarithm(at):
            """A support includes an end at which the density is finite, as Uniform's are."""
            room = min((edge(at) for edge in edges), default=1)
            return mp.ninf if room < 0 or (not room and not mp.isfinite(value(at))) else value(at)

        return logarithm


def switches(expr: sp.Basic) -> set[sp.Expr]:
    """The quantities at whose zeros an expression has a kink, a jump or a pole."""
    found = {part.args[0] for part in expr.atoms(sp.Abs, sp.sign, sp.log)}
    found |= {part.args[0] - part.args[1] for part in expr.atoms(sp.Max, sp.Min, sp.core.relational.Relational)}
    return found | {part.base for part in expr.atoms(sp.Pow) if part.exp.is_negative}


def _total(function):
    return lambda at: np.nan_to_num(function(at))


@dataclass
class Body:
    """The product of some densities and a function, in doubles with SciPy's densities or else in mpmath."""

    densities: list[Density]
    function: sp.Expr
    variable: sp.Symbol
    is_precise: bool

    @cached_property
    def parts(self):
        if self.is_precise:
            parts = [*(d.precise(self.variable) for d in self.densities), precise(self.function, self.variable)]
            return [np.frompyfunc(part, 1, 1) for part in parts]
        return [*(d.doubles(self.variable) for d in self.densities), doubles(self.function, self.variable)]

    def numbers(self, values) -> np.ndarray:
        return np.array([mp.mpf(v) for v in values], object) if self.is_precise else np.array(values, float)

    def log(self, values):
        return np.frompyfunc(mp.log, 1, 1)(values) if self.is_precise else np.log(values)

    def at(self, points):
        """The logarithms of its sizes, with NaN for what overflows, and its signs."""
        *logs, values = (part(points) + 0 * points for part in self.parts)
        weight = sum(logs)
        total = np.where(weight == -np.inf, weight, weight + self.log(abs(values)))
        return np.where(total == np.inf, np.nan, total), np.where(values < 0, -1, 1)

    def kinks(self, lo, hi) -> list:
        exprs = switches(self.function)
        for density in self.densities:
            exprs |= {*density.edges(), *(filled(s, density.values) for s in switches(density.family.density))}
            exprs |= {density.values[X] - value for name, value in density.values.items() if name.name == "m"}
        distances = np.exp(np.arange(-40, 40, 0.25))
        grid = np.unique(np.concatenate([-distances, [0], distances, 1 - distances[distances < 1]]))
        grid, found = grid[(float(lo) < grid) & (grid < float(hi))], []
        grid = np.array([*[float(lo)] * bool(mp.isfinite(lo)), *grid, *[float(hi)] * bool(mp.isfinite(hi))])
        for expr in (expr for expr in exprs if expr.has(self.variable)):
            function = doubles(expr, self.variable)
            values = function(grid)
            for i in np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0) | (values[:-1] >= 0) & (values[1:] < 0)):
                if np.isfinite(values[i : i + 2]).all():
                    found.append(optimize.brentq(_total(function), *grid[i : i + 2], xtol=1e-300, disp=False))
        return found

    def peak(self, lo, hi, whole=False):
        for _ in range(60):
            points = lo + (hi - lo) * np.linspace(0, 1, 9 if self.is_precise else 65)
            points = self.numbers(np.unique(points.astype(float).round())) if whole else points
            logs = self.at(points)[0]
            logs = np.where(logs == logs, logs, -np.inf)
            best = int(np.argmax(logs))
            around = slice(max(best - 1, 0), best + 2)
            lo, hi = points[around][0], points[around][-1]
            if not logs[best] - min(logs[around]) > 0.5 or hi - lo <= (2 if whole else 1e-14 * abs(hi)):
                break
        return points[best]
