"""Questions about a highest point: modes, maximum likelihood, and the least of a loss that is not convex."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp
from mpmath import mp
from sympy import Abs, Max, Piecewise, S, atan, ceiling, exp, floor, log, oo, sqrt

import bayes_sym as bs
from hunt.bodies import Body, Density
from hunt.families import RANGES, a, m, p, x
from hunt.formulas import Unsure
from hunt.problems import Problem, d, number, t

# Positive factors in x, with poles, kinks, jumps and level points. Their other letters are new constants.
FACTORS = [
    *[exp(m * x), exp(-a * (x - m) ** 2), exp(-a * Abs(x - m)), 1 / (a + (x - m) ** 2)] * 2,
    *[exp(m / x), exp(-a / (x - m)), exp(-a / (x - m) ** 2), exp(m / x**3), exp(m * x**3), exp((x - m) ** 3)],
    *[exp(-((x**2 - a) ** 2)), exp(m * atan(x)), exp(atan(1 / (x - m))), exp(-a * exp(x)), exp(m * x / (1 + x**2))],
    *[Abs(x - m) ** a, Abs(x) ** m, Abs(x - m) ** -p, (x - m) ** 2, x**-2, a + x**2, sqrt(a + x**2), 1 + a * exp(-x)],
    *[Max(x, a), a + Abs(x - m), Piecewise((a, x < m), (1, True)), Piecewise((exp(x), x <= m), (a, True))],
    *[a + floor(x) ** 2, exp(-a * Abs(floor(x - m))), 1 / (a + ceiling(a * x) ** 2), exp(m * ceiling(x))],
]
OF_POSITIVE = [
    *[x**m, x**a, x**a, (x + a) ** m, exp(-a * sqrt(x)), exp(-((log(x) - m) ** 2)), log(1 + x), 1 - exp(-x)],
    *[a + floor(x), ceiling(a * x)],
]
OF_COUNTS = [
    *[p**x, p**x, a**x / sp.gamma(x + 1), (x + a) ** m, (x + 1) ** a, exp(-a * (x - m) ** 2), exp(m / (x + 1))],
    *[exp(-a * Abs(x - m)), 1 / (a + (x - m) ** 2), sp.gamma(x + a) / sp.gamma(x + 1), exp((x - m) ** 3), Max(x, a)],
]
NEAR, NEARER = S(10) ** -25, S(10) ** -50
SAME_HEIGHT, SAME_PLACE = 1e-11, 1e-6


@dataclass
class Landscape(Body):
    """A logarithm, which is that of the densities plus the function, on a range."""

    lo: mp.mpf = mp.ninf
    hi: mp.mpf = mp.inf
    is_whole: bool = False
    may_be_infinite: bool = False  # at its highest point
    is_open: bool = False  # so that a step which begins at an end does not count

    def at(self, points):
        total = sum(part(points) + 0 * points for part in self.parts)
        return np.where(total == total, total, -np.inf)

    def height(self, point) -> mp.mpf:
        if not self.lo <= point <= self.hi or (self.is_open and point in (self.lo, self.hi)):
            return mp.ninf
        return mp.mpf(self.exact.at(self.exact.numbers([point]))[0])

    @cached_property
    def exact(self) -> "Landscape":
        return replace(self, is_precise=True)

    def _summits(self, marks: list) -> list:
        """The places of the highest few peaks of a grid that is logarithmic about each mark."""
        steps, lo, hi = np.exp(np.arange(-25, 25, 0.02)), float(self.lo), float(self.hi)
        grid = np.concatenate([float(mark) + side * steps for mark in marks for side in (1, 0, -1)])
        grid = np.unique(grid.round() if self.is_whole else grid)
        grid = grid[(lo <= grid) & (grid <= hi)]
        logs = np.pad(self.at(grid), 1, constant_values=-np.inf)
        [tops] = np.nonzero((logs[1:-1] > logs[:-2]) & (logs[1:-1] >= logs[2:]))
        found = []
        for index in sorted(tops, key=lambda index: -logs[index + 1])[:8]:
            points, best = grid, index
            for _ in range(8):
                points = np.linspace(*points[np.clip([best - 1, best + 1], 0, len(points) - 1)], 65)
                points = np.unique(points.round()) if self.is_whole else points
                best = int(np.argmax(self.at(points)))
            found += [mp.mpf(points[best]) * (1 + nudge) for nudge in (0, *[1e-13, -1e-13] * (not self.is_whole))]
        return found

    def _steps_near(self, places: list) -> set:
        """The jumps of each staircase around some places, which a coarse grid passes over."""
        found = set()
        for step in self.function.atoms(floor, ceiling):
            start, end = (number(step.args[0].xreplace({t: S(at)}).doit()) for at in (0, 1))
            levels = {mp.floor(start + (end - start) * place) + k for place in places for k in range(-25, 26)}
            found |= {(level - start) / (end - start) for level in levels}
        return {place for place in found if self.lo < place < self.hi}

    def _limit(self, near, nearer) -> mp.mpf:
        first, second = self.height(near), self.height(nearer)
        if not first > -1e8 < second:
            return mp.ninf
        return mp.inf if second > first + 1e-3 else second

    @cached_property
    def tops(self) -> list[tuple[mp.mpf, mp.mpf]]:
        """Heights and their places, the highest first. An end or a mark has the greater of its limits."""
        kinks = [
            mp.mpf(sp.Rational(kink).limit_denominator(10**9)._to_mpmath(400)) for kink in self.kinks(self.lo, self.hi)
        ]
        marks = [mark for mark in (self.lo, self.hi, mp.zero, *kinks) if mp.isfinite(mark)]
        near, nearer = number(NEAR), number(NEARER)
        found = [(self.height(place), place) for place in self._summits(marks)]
        if not self.is_whole:
            marks += self._steps_near([place for _, place in sorted(found)[-3:] if abs(place) < 1e9])
            found += [(self._limit(mark + s * near, mark + s * nearer), mark) for mark in marks for s in (1, -1)]
        found += [(self._limit(s / near, s / nearer), s * mp.inf) for s in (1, -1)]
        return sorted((each for each in found if each[0] > mp.ninf), reverse=True)

    def _is_top(self, height) -> bool:
        top = self.tops[0][0]
        return height == top or (mp.isfinite(top) and height >= top - SAME_HEIGHT * (1 + abs(top)))

    def _is_summit(self, place) -> bool:
        before, here, after = (self.height(place * factor) for factor in (0.998, 0.9999, 1.002))
        return before < here > after

    def accepts(self, answer) -> bool:
        with mp.workdps(120):
            if not self.tops and isinstance(answer, Exception):
                return True
            if not self.tops or self.tops[0][0] < -1e8:
                raise Unsure("the heights are out of reach")
            if self.function.has(floor) and self.function.has(ceiling):
                raise Unsure("a single point may stand above both of its sides")
            places = [place for height, place in self.tops if self._is_top(height)]
            is_single = all(_is_near(place, places[0]) for place in places) and mp.isfinite(places[0])
            beside = (places[0] + side * (1 if self.is_whole else 1e-4 * (1 + abs(places[0]))) for side in (1, -1))
            is_single &= all(abs(self.height(place) - self.tops[0][0]) > 1e-40 for place in beside)
            is_barred = self.tops[0][0] == mp.inf and not self.may_be_infinite
            if isinstance(answer, Exception):
                if any(
                    reason in str(answer) for reason in ("improper", "at its jump", "does not mention", "rounds its")
                ):
                    raise Unsure("the question is refused")
                if is_single and not self._is_top(self.height(places[0])):
                    raise Unsure("the highest value may be only a limit")
                if is_single and max(self.height(places[0] + side * number(NEAR)) for side in (1, -1)) == mp.ninf:
                    raise Unsure("the range is one point")
                return isinstance(answer, bs.UndefinedError) and (is_barred or not is_single)
            if answer and not 1e-20 < abs(answer) < 1e20 and self._is_summit(answer):
                raise Unsure("the peak is out of reach")
            if is_barred or not mp.isfinite(answer):
                return False
            if not any(_is_near(place, answer) for place in places) and not self._is_top(self.height(answer)):
                return False
            if not is_single and not self.is_whole:
                raise Unsure("two places are about as high")
            return True

    def __str__(self) -> str:
        return "peaks at " + ", ".join(f"{mp.nstr(place, 8)} ({mp.nstr(height, 8)})" for height, place in self.tops[:3])


def _is_near(place, other) -> bool:
    return place == other or (mp.isfinite(place) and abs(place - other) <= SAME_PLACE * (abs(place) + 1e-2))


def _range(problem: Problem, kind: str) -> tuple[sp.Expr, sp.Expr]:
    """The whole range of a kind, or a part of it."""
    (first, last), (lo, hi) = RANGES[kind], sorted(problem.value(kind) for _ in range(2))
    ends = problem.dice.choice([(first, last), (lo, last), (first, hi), *[(lo, hi)] * 2 * bool(lo < hi)])
    return tuple(end if end in (first, last) else problem.constant(kind, "e", end) for end in ends)


def _landscape(problem: Problem, densities: list[Density], function, ends, **traits) -> Landscape:
    own = [Density(family, {s: problem.filled(v, t) for s, v in values.items()}) for family, values in densities]
    with mp.workdps(120):
        lo, hi = (number(problem.filled(end)) for end in ends)
    return Landscape(own, problem.filled(function, t), t, False, lo, hi, **traits)


def _kernel(problem: Problem, kind: str) -> tuple[sp.Expr, sp.Expr]:
    """A product of one to three factors in t, and its logarithm."""
    templates = {"real": FACTORS, "positive": FACTORS + OF_POSITIVE * 3, "count": OF_COUNTS}[kind]
    factors = [problem.instance(templates, t) for _ in range(problem.dice.choice([1, 1, 2, 2, 2, 3]))]
    powers = [part.as_base_exp() for factor in factors for part in sp.Mul.make_args(factor)]
    logs = (sp.loggamma(*base.args) if base.func is sp.gamma else log(Abs(base)) for base, _ in powers)
    return sp.Mul(*factors), sp.Add(*(each * power for each, (_, power) in zip(logs, powers, strict=True)))


def _span(problem: Problem, variable: sp.Symbol, ends: tuple) -> str:
    return f"({variable}, {problem.text(ends[0])}, {problem.text(ends[1])})"


def mode(problem: Problem):
    kind = problem.dice.choice(["real", "real", "positive", "positive", "count"])
    (kernel, logarithm), ends = _kernel(problem, kind), _range(problem, kind)
    law = problem.asking("mass" if kind == "count" else "density", problem.text(kernel), _span(problem, t, ends))
    traits = {"is_whole": kind == "count", "may_be_infinite": True, "is_open": kernel.has(floor, ceiling)}
    return f"{law}.mode()", lambda _: _landscape(problem, [], logarithm, ends, **traits)


def least_loss(problem: Problem):
    kind = problem.dice.choice(["real", "positive"])
    (kernel, logarithm), ends = _kernel(problem, kind), _range(problem, kind)
    body = problem.dice.choice([(1 + t) / kernel.subs(t, d), *[t - logarithm.subs(t, d)] * (not logarithm.has(log))])
    bounds = zip((">=", "<="), ends, strict=True)
    problem.assumed += [f"d {sign} {problem.text(end)}" for sign, end in bounds if not end.has(oo)]
    loss = f"bs.Loss({problem.text(body)}, d)"
    call = problem.asking("bayes_estimator", "bs.Bernoulli(x, t)", "bs.Uniform(t, 0, 1)", loss, "data=1")
    return call, lambda _: _landscape(problem, [], logarithm, ends, may_be_infinite=True)


def mle(problem: Problem):
    model, kind = problem.model(discrete=False)
    data, ends = [problem.observation(model) for _ in range(problem.dice.choice([1, 1, 2, 3]))], _range(problem, kind)
    likelihood = [model.parts[0].density.at(datum) for datum in data]
    given = f"data={sp.sstr(data if data[1:] else data[0], sympy_integers=True)}"
    if not data[1:] and problem.dice.random() > problem.numeric:
        problem.values[x], given = data[0], "data=None"
    return problem.asking("mle", model.text, _span(problem, t, ends), given), lambda _: _landscape(
        problem, likelihood, S.Zero, ends
    )


def map_estimator(problem: Problem):
    arguments, kind, prior, likelihood = problem.update()
    part, *others = prior.parts

    def truth(_: bool) -> Landscape:
        if others or not (prior.has_mass_one or mp.isfinite(problem.total(prior, likelihood, S.One, False).value)):
            raise Unsure("the prior is mixed, or the posterior improper")
        traits = {"is_whole": kind == "count", "may_be_infinite": True}
        return _landscape(problem, [*likelihood, part.density], S.Zero, (part.lo, part.hi), **traits)

    return problem.asking("map_estimator", *arguments), truth


PEAKS = [*[mode] * 3, least_loss, *[mle] * 2, map_estimator]
