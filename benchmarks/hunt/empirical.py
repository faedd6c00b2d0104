"""Fits of one or two unknowns: empirical Bayes, and maximum likelihood by moment equations or item by item.

The oracle has the textbook formula of what is maximised, and climbs it from a grid with SciPy.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy as sp
from mpmath import mp
from scipy import optimize, special
from sympy import Max, S, exp, log, loggamma, oo

import bayes_sym as bs
from hunt.claims import Claim, require
from hunt.families import KINDS, LINKS, NAMED, RANGES, Family, a, b, m, p, x
from hunt.formulas import Unsure, filled, precise
from hunt.problems import t

u, v, z, r, s = sp.symbols("u v z r s", real=True)
REACH, SAME_HEIGHT, CLEARLY = 12, 1e-9, 1e-4  # the first is on the scale of logarithms


class Prior(NamedTuple):
    """A likelihood's logarithm `kernel` in t, r and s; that of its mean under the prior; and the posterior mean."""

    call: str
    kind: str
    kernel: sp.Expr
    evidence: sp.Expr
    mean: sp.Expr


def _log_beta(first, second):
    return loggamma(first) + loggamma(second) - loggamma(first + second)


_GAMMA = a * log(b) - loggamma(a) + loggamma(a + s) - (a + s) * log(b + r)
_NORMAL = ((b * s**2 + 2 * m * s - r * m**2) / (1 + b * r) - log(1 + b * r)) / 2
GAMMA = Prior("Gamma({t}, {a}, rate={b})", "positive", s * log(t) - r * t, _GAMMA, (a + s) / (b + r))
INVERSE = Prior("InverseGamma({t}, {a}, scale={b})", "positive", -s * log(t) - r / t, _GAMMA, (b + r) / (a + s - 1))
NORMAL = Prior("Normal({t}, {m}, variance={b})", "real", s * t - r * t**2 / 2, _NORMAL, (m + b * s) / (1 + b * r))
BETA = Prior(
    "Beta({t}, {a}, {b})",
    "unit",
    s * log(t) + r * log(1 - t),
    _log_beta(a + s, b + r) - _log_beta(a, b),
    (a + s) / (a + b + s + r),
)
PARETO = Prior(
    "Pareto({t}, shape={a}, scale={b})",
    "positive",
    oo,
    log(a / (a + s)) + a * log(b) - (a + s) * log(Max(b, r)),
    Max(b, r) * (a + s) / (a + s - 1),
)
# A model with a known z, the kind of its observation, its conjugate prior, and what an observation adds to s and r.
MODELS = [
    *[("Poisson({x}, {z}*{t})", "count", GAMMA, x, z), ("Normal({x}, {t}, variance={z})", "real", NORMAL, x / z, 1 / z)]
    * 3,
    *[("Binomial({x}, 4 + {z}, {t})", "count", BETA, x, 4 + z - x)] * 2,
    ("Normal({x}, {z}*{t}, sd=1)", "real", NORMAL, x * z, z**2),
    ("NegativeBinomial({x}, {z}, {t})", "count", BETA, z, x),
    ("Exponential({x}, rate={z}*{t})", "positive", GAMMA, S.One, x * z),
    ("Gamma({x}, {z}, rate={t})", "positive", GAMMA, z, x),
    ("Normal({x}, {z}, precision={t})", "real", GAMMA, S.Half, (x - z) ** 2 / 2),
    ("Normal({x}, {z}, variance={t})", "real", INVERSE, S.Half, (x - z) ** 2 / 2),
    ("Gamma({x}, {z}, scale={t})", "positive", INVERSE, z, x),
    ("Uniform({x}, 0, {z}*{t})", "positive", PARETO, S.One, x / z),
]
PLAIN = [f for f in NAMED if f.parameters and f.support == RANGES[f.kind] and not f.is_tangled(x) and "[" not in f.call]


def _on_line(kind: str, place):
    return {"real": np.sinh, "positive": np.exp, "unit": special.expit}[kind](place)


def _bounds(symbol: sp.Symbol, lo: sp.Expr, hi: sp.Expr) -> list[str]:
    return [f"{symbol} {sign} S('{end}')" for sign, end in ((">=", lo), ("<=", hi)) if end.is_finite]


class Fit:
    """The unknowns with their kinds and ranges, and the logarithm `height` that they maximise."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.ranges, self.height = claim, {}, S.Zero
        self.is_tied = False  # so that the families do not imply the ranges

    def unknown(self, kind: str) -> sp.Expr:
        """A function of that kind, of a new unknown."""
        claim, dice, symbol = self.claim, self.claim.dice, v if self.ranges else u
        own = kind if dice.random() < 0.75 else dice.choice(["real", "positive", "unit"])
        link = x if own == kind and dice.random() < 0.7 else dice.choice(LINKS[own, kind])
        (first, last), (lo, hi) = RANGES[own], sorted(claim.value(own) for _ in range(2))
        ends = dice.choice([*[(first, last)] * 7, (lo, last), (first, hi), *[(lo, hi)] * bool(lo < hi)])
        self.ranges[symbol] = own, *ends, (own, link, ends) == (kind, x, (first, last))
        return link.xreplace({x: symbol, a: 2, m: S.One, p: S.Half})

    def parameters(self, letters: list[sp.Symbol]) -> dict:
        """Unknowns for one or both letters. Now and then the second is tied to the first."""
        dice = self.claim.dice
        free = dice.sample(letters, min(dice.choice([1, 2]), len(letters), 2 - len(self.ranges)))
        found = {c: self.unknown(KINDS[c]) if c in free else self.claim.constant(KINDS[c], c.name) for c in letters}
        if letters == [a, b] and dice.random() < 0.25:
            self.is_tied = True
            found[b] = dice.choice([found[a] / found[b], found[a] * found[b], found[a] + found[b]])
        return found

    def names(self) -> str:
        """The unknowns, whose ranges go with them or among the facts."""
        found = []
        for symbol, (_, lo, hi, is_plain) in self.ranges.items():
            is_implied = is_plain and not self.is_tied
            if not is_implied and self.claim.dice.random() < 0.7:
                found.append(f"({symbol}, S('{lo}'), S('{hi}'))")
                continue
            self.claim.assumed += [] if is_implied else _bounds(symbol, lo, hi)
            found.append(symbol.name)
        return ", ".join(found)

    def _point(self, places) -> list:
        """The line's image in each range. It reaches an end that the kind does not have."""
        ranges = zip(self.ranges.values(), places, strict=True)
        return [
            np.clip(_on_line(kind, np.clip(at, -REACH, REACH)), float(lo), float(hi))
            for (kind, lo, hi, _), at in ranges
        ]

    @cached_property
    def _function(self) -> Callable:
        height = self.height.xreplace(self.claim.values).evalf(17)  # NumPy has no long integers
        function = sp.lambdify(list(self.ranges), height, [{"loggamma": special.gammaln}, "scipy", "numpy"])
        return lambda places: np.nan_to_num(function(*self._point(places)) + 0 * places[0], nan=-1e300, neginf=-1e300)

    @cached_property
    def peaks(self) -> list[tuple[float, np.ndarray]]:
        """Heights with their places on the line, the highest first."""
        axis = np.linspace(-REACH, REACH, 97 if len(self.ranges) > 1 else 1921)
        grid = np.array(list(product(axis, repeat=len(self.ranges)))).T
        heights, starts = self._function(grid), []
        for _ in range(5):
            starts.append(grid[:, np.argmax(heights)])
            heights[abs(grid.T - starts[-1]).max(axis=1) < 1] = -np.inf
        options = {"xatol": 1e-7, "fatol": 1e-13}
        climbs = (
            optimize.minimize(lambda at: -self._function(at), at, method="Nelder-Mead", options=options)
            for at in starts
        )
        return sorted(((-climb.fun, climb.x) for climb in climbs), key=lambda peak: -peak[0])

    @property
    def best(self) -> list[sp.Rational]:
        return [sp.Rational(float(value)) for value in self._point(self.peaks[0][1])]

    @property
    def is_clear(self) -> bool:
        """Whether one point is clearly the highest: no ridge, no tie, and no escape to an end."""
        (top, place), best = self.peaks[0], np.array(self.best, float)
        if not abs(self.at(self.height, self.best) - top) < CLEARLY / 10:
            raise Unsure("the doubles cancel")
        turns = np.linspace(0, 2 * np.pi, 3600)
        ring = (
            place[:, None]
            + 0.5 * np.array([np.cos(turns), np.sin(turns)])[: len(place), :: 1 if len(place) > 1 else 1799]
        )
        others = [*self.peaks, *zip(self._function(ring), ring.T, strict=True)]
        near = (at for height, at in others if height > top - CLEARLY)
        return (
            top > -1e200
            and abs(place).max() < REACH - 3
            and all(np.allclose(self._point(at), best, 1e-3, 1e-3) for at in near)
        )

    def at(self, formula: sp.Expr, point: list) -> mp.mpf:
        """At a point, which is moved a little inside the ranges."""
        inside, gap = {}, S(10) ** -30
        for (symbol, (_, lo, hi, _)), value in zip(self.ranges.items(), point, strict=True):
            inside[symbol] = Max(lo + gap, sp.Min(hi - gap, sp.Rational(value) or gap))
        with mp.workdps(150):
            return precise(self.claim.filled(filled(formula, inside)), x)(None)

    def require_highest(self, point: list) -> None:
        for (_, lo, hi, _), value in zip(self.ranges.values(), point, strict=True):
            require(value.is_finite and lo - 1e-12 <= value <= hi + 1e-12, f"{point} is out of range")
        own, top = (self.at(self.height, each) for each in (point, self.best))
        if mp.isnan(own) or not mp.isfinite(top):
            raise Unsure("a height has no value")
        said = f"{point} has {mp.nstr(own, 12)}, and {[float(each) for each in self.best]} has {mp.nstr(top, 12)}"
        require(own >= top - SAME_HEIGHT * (1 + abs(top)), said)

    def judge(self, check: Callable) -> Callable:
        """`check` reads the answer, which may only then raise its error."""

        def truth(answer) -> str:
            try:
                if isinstance(answer, Exception):
                    raise answer
                return check(answer)
            except bs.UndefinedError as error:
                require(not self.is_clear, f"{error!r}, but there is a peak at {[float(each) for each in self.best]}")
                return "rightly none"

        return truth


class Data:
    """Observations x and known z, which go in at once or are put into the formula."""

    def __init__(self, claim: Claim, draw: Callable, size: int, is_plate: bool) -> None:
        self.claim, self.is_plate = claim, is_plate
        self.xs = [draw() for _ in range(size)]
        self.xs = [self.xs[0]] * size if claim.dice.random() < 0.05 else self.xs
        self.is_late = claim.dice.random() < 0.4 and (is_plate or size == 1)
        self.size = claim.text(claim.constant("count", "n", S(size))) if is_plate else None
        self.values = self.xs if is_plate or size > 1 else self.xs[0]
        self.argument = f"data={None if self.is_late else sp.sstr(self.values, sympy_integers=True)}"

    def law(self, text: str) -> str:
        return f"bs.plate({text}, (Symbol('i', integer=True), 1, {self.size}))" if self.is_plate else text

    def name(self, letter: str) -> str:
        return f"IndexedBase('{letter}')[Symbol('i', integer=True)]" if self.is_plate else letter

    def numbers(self, result: bs.Result) -> list[sp.Expr]:
        at = {s.source: value for s in result.symbols for name, value in self.claim.at.items() if str(s.source) == name}
        if self.is_late:
            at[(sp.IndexedBase if self.is_plate else sp.Symbol)("x")] = self.values
        found = result.evalf(12, subs=at)
        return list(found) if found.is_Matrix else [found]


def empirical_bayes(claim: Claim):
    dice, fit = claim.dice, Fit(claim)
    call, kind, prior, *statistics = dice.choice(MODELS)
    is_plate, known = dice.random() < 0.6, claim.constant("count", "z", S(dice.choice([1, 1, 2, 3])))
    draw = (lambda: S(dice.choice([0, 0, 1, 2, 3, 5]))) if kind == "count" else lambda: claim.value(kind)
    data = Data(claim, draw, dice.choice([1, 2, 3, 4, 6] if is_plate else [1, 1, 1, 2, 3]), is_plate)
    rows = [[each.xreplace({x: datum, z: known}) for each in statistics] for datum in data.xs]
    if not is_plate:
        shapes, rates = zip(*rows, strict=True)
        rows = [[sum(shapes), Max(*rates) if prior is PARETO else sum(rates)]]
    share = None
    if prior is not PARETO and dice.random() < 0.2:
        share = fit.unknown("unit") if dice.random() < 0.7 else claim.value("unit")
    values = fit.parameters([c for c in (a, m, b) if f"{{{c}}}" in prior.call])
    law = "bs." + prior.call.format(t=data.name("t"), **{c.name: claim.text(value) for c, value in values.items()})
    evidence, mean = prior.evidence, prior.mean
    if share is not None:
        point = S.Zero if prior is NORMAL else claim.value(prior.kind)
        atom = f"bs.atoms({data.name('t')}, {{{claim.text(point)}: 1}})"
        law = f"bs.mixture(({claim.text(share)}, {atom}), ({claim.text(1 - share)}, {law}))"
        spike, slab = share * exp(prior.kernel.subs(t, point)), (1 - share) * exp(evidence)
        evidence, mean = log(spike + slab), (spike * point + slab * mean) / (spike + slab)
    groups = [{**values, s: shape, r: rate} for shape, rate in rows]
    fit.height = sp.Add(*(evidence.xreplace(group) for group in groups))
    model = data.law("bs." + call.format(x=data.name("x"), t=data.name("t"), z=claim.text(known)))

    def check(answer: tuple[bs.Law, bs.Law]) -> str:
        model, fitted = answer
        fit.require_highest(point := data.numbers(fitted.best))
        if prior in (INVERSE, PARETO) and any(fit.at(group[a] + group[s], point) < 1.01 for group in groups):
            return "right number"
        try:
            found = data.numbers(bs.bayes_estimator(model, fitted, data=None if data.is_late else data.values))
        except bs.UndefinedError as error:
            require(not fit.is_clear, f"the fitted prior's estimator raises {error!r}")
            raise
        for value, group in zip(found if found[1:] else found * len(groups), groups, strict=True):
            expected = fit.at(mean.xreplace(group), point)
            require(
                abs(value - expected) <= 1e-7 * abs(expected) + 1e-10, f"a posterior mean is {value}, not {expected}"
            )
        return "right number"

    fitted = claim.asking("empirical_bayes", model, data.law(law), f"[{fit.names()}]", data.argument)
    return f"({model}, {fitted})", fit.judge(check)


def _sample(claim: Claim, family: Family, size: int) -> Data:
    return Data(claim, lambda: claim.value(family.kind) - int(family.kind == "count"), size, True)


def _text(claim: Claim, family: Family, variable: str, values: dict) -> str:
    return "bs." + family.call.format(x=variable, **{c.name: claim.text(value) for c, value in values.items()})


def _at_the_top(fit: Fit, data: Data) -> Callable:
    def check(result: bs.Result) -> str:
        fit.require_highest(data.numbers(result))
        return "right number"

    return fit.judge(check)


def mle(claim: Claim):
    """For a sample, whose formula may come from the moment equations."""
    dice, fit, family = claim.dice, Fit(claim), claim.dice.choice(PLAIN)
    values, first = fit.parameters(family.parameters), family.parameters[0]
    if len(values) > len(fit.ranges) and KINDS[first] == "positive" and dice.random() < 0.5:
        values[first], fit.is_tied = dice.choice([u**2, 1 + u**2]), True
    data = _sample(claim, family, dice.choice([1, 2, 3, 5]))
    fit.height = sp.Add(*(family.log_density.xreplace({**values, x: datum}) for datum in data.xs))
    model = data.law(_text(claim, family, data.name("x"), values))
    return claim.asking("mle", model, fit.names(), data.argument), _at_the_top(fit, data)


def by_items(claim: Claim):
    """A plate of two items, each with its own parameter: the maximum likelihood, or the posterior mode."""
    dice, fit, family = claim.dice, Fit(claim), claim.dice.choice(PLAIN)
    moving, data = dice.choice(family.parameters), _sample(claim, family, 2)
    values = {c: fit.unknown(KINDS[c]) if c == moving else claim.constant(KINDS[c], c.name) for c in family.parameters}
    kind, lo, hi, is_implied = fit.ranges[v] = fit.ranges[u]
    term, laws = family.log_density.xreplace(values), [data.law(_text(claim, family, data.name("x"), values))]
    if dice.random() < 0.5:
        prior = dice.choice([each for each in PLAIN if each.kind == kind])
        own = {c: claim.constant(KINDS[c], c.name) for c in prior.parameters}
        term += prior.log_density.xreplace({**own, x: u})
        laws.append(data.law(_text(claim, prior, "u", own)))
    fit.height = sp.Add(*(term.xreplace({u: each, x: datum}) for each, datum in zip((u, v), data.xs, strict=True)))
    claim.assumed += [] if is_implied else _bounds(u, lo, hi)
    call = claim.asking("map_estimator" if laws[1:] else "mle", *[*laws, "u"][:2], data.argument)
    return re.sub(r"\bu\b", data.name("t"), call), _at_the_top(fit, data)


EMPIRICAL = [*[empirical_bayes] * 3, mle, by_items]
