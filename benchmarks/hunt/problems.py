"""Draws a problem from its seed: the call of the package as text, values for its symbols, and how to find the truth."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import sympy as sp
from mpmath import mp
from sympy import Max, Min, S, oo

from hunt.bodies import Body, Density, Estimate
from hunt.families import KINDS, LINKS, NAMED, RAW, Family, a, m, n, p, x
from hunt.formulas import Unsure, filled, precise
from hunt.oracle import REACH, integral, series

t, d = sp.symbols("t d", real=True)
PLAIN = "xytduv"  # the symbols without assumptions
MOST_SYMBOLS = 4  # among the constants: with more, most of the time goes on telling cases apart
ORDINARY = S("[1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 1/2, 1/2, 3/2, 3/2, 5/2, 7/2, 1/3, 2/3, 7/5, 9/4]")
TRAITS = {"real": "real=True", "positive": "positive=True", "unit": "positive=True", "count": "integer=True"}


class Impossible(Exception):
    """The data, or the range that a law is cut to, have probability 0."""


class Part(NamedTuple):
    """A share of a law: a density on a range, or with no density an atom at `lo`."""

    share: sp.Expr
    density: Density | None
    lo: sp.Expr
    hi: sp.Expr


@dataclass
class Law:
    text: str
    variable: sp.Symbol
    parts: list[Part]
    has_mass_one: bool


def number(expr: sp.Expr):
    return precise(expr, x)(None)


def is_out_of_reach(density: Density) -> bool:
    """Whether a parameter is so large, or so near 0 or 1, that the mass may lie beyond the oracle's nodes."""
    values = (value for value in density.values.values() if not value.free_symbols and value not in (0, 1))
    return any(not mp.exp(-REACH) < abs(number(value) - end) < mp.exp(REACH) for value in values for end in (0, 1))


class Problem:
    """`truth(is_precise)` is an `Estimate`, not finite if the quantity is not. For an estimator it is a function:
    the slope of the posterior expected loss at a decision.
    """

    def __init__(self, seed: str, questions: list[Callable]) -> None:
        self.seed, self.dice = seed, random.Random(seed)
        self.wildness, self.numeric = self.dice.choice([0, 0, 0.25, 0.6]), self.dice.choice([0.1, 0.5, 0.7, 1, 1])
        self.declares = self.dice.random() < 0.5
        self.values: dict[sp.Symbol, sp.Expr] = {}
        self.symbols: dict[str, str] = dict.fromkeys(PLAIN, "")  # those of the call, with their assumptions
        self.assumed: list[str] = []
        ask = self.dice.choice(questions)
        self.question, (self.call, self.truth) = ask.__name__, ask(self)
        self.at = {s.name: value for s, value in self.values.items() if s.name in self.symbols}

    def __str__(self) -> str:
        declared = "".join(f"{name} = Symbol('{name}', {traits}); " for name, traits in self.symbols.items() if traits)
        return f"{declared}{self.call} at {self.at}"

    def value(self, kind: str) -> sp.Expr:
        dice = self.dice
        size = dice.choice(ORDINARY)
        if dice.random() < self.wildness:
            size = min(dice.choice([1, 1, 2, 5, S("37/10")]) * S(10) ** dice.randint(-3, 6), S(10) ** 6)
            size += dice.choice([0, 0, S.Half]) if size > 1 else 0
        if kind == "real":
            return size * dice.choice([1, 1, 1, -1, -1, 0])
        return {"positive": size, "unit": dice.choice([size, 1]) / (1 + size), "count": sp.ceiling(size)}[kind]

    def constant(self, kind: str, letter: str, value: sp.Expr | None = None) -> sp.Symbol:
        """A new symbol with a value. The package sees either the symbol or the value."""
        symbol = sp.Symbol(f"{letter}{len(self.values)}", real=True)
        self.values[symbol] = self.value(kind) if value is None else value
        if self.dice.random() >= self.numeric and len(self.symbols) < len(PLAIN) + MOST_SYMBOLS:
            self.symbols[symbol.name] = TRAITS[kind] if self.declares or kind == "count" else ""
        return symbol

    def instance(self, templates: list, variable: sp.Expr) -> sp.Expr:
        """One of the templates, with constants whose ranges are assumed."""
        template = self.dice.choice(templates)
        names = {s: self.constant(KINDS[s], s.name) for s in sorted(template.free_symbols - {x, d}, key=str)}
        for letter, symbol in names.items():
            if symbol.name in self.symbols and KINDS[letter] != "real":
                self.assumed += [f"{symbol} > 0", *[f"{symbol} < 1"] * (KINDS[letter] == "unit")]
        return template.xreplace({x: variable, **names})

    def text(self, expr: sp.Basic) -> str:
        numbers = {s.name: f"S('{value}')" for s, value in self.values.items() if s.name not in self.symbols}
        written = re.sub(r"\w+", lambda name: numbers.get(name[0], name[0]), sp.sstr(expr, sympy_integers=True))
        return f"({written})" if S(expr).is_Add else written

    def asking(self, function: str, *arguments: str) -> str:
        facts = f", assume=[{', '.join(self.assumed)}]" if self.assumed else ""
        return f"bs.{function}({', '.join(arguments)}{facts})"

    def filled(self, expr: sp.Basic, *but: sp.Symbol) -> sp.Basic:
        return filled(S(expr), {s: value for s, value in self.values.items() if s not in but})

    def law(self, family: Family, variable: sp.Symbol, given: dict | None = None) -> Law:
        values = {s: (given or {}).get(s) or self.constant(KINDS[s], s.name) for s in family.parameters}
        values[x] = variable
        is_large = any(abs(value) > 300 for value in self.values.values())  # SymPy would write out the factorials
        if family.call and (self.dice.random() < 0.8 or is_large):
            text = "bs." + family.call.format(**{s.name: self.text(value) for s, value in values.items()})
        else:
            own = [(s, v) for s, v in values.items() if s != x and v.is_Symbol and v != t and v.name in self.symbols]
            facts = [f"{v} > 0" for s, v in own if s != m] + [f"{v} < 1" for s, v in own if KINDS[s] == "unit"]
            density = family.density.xreplace(values)
            lo, hi = (self.text(end) for end in family.support.xreplace(values))
            maker = "mass" if family.kind == "count" else "density"
            text = f"bs.{maker}({self.text(density)}, ({variable}, {lo}, {hi}), assume=[{', '.join(facts)}])"
        part = Part(S.One, Density(family, values), *family.support.xreplace(values))
        return Law(text, variable, [part], family.call is not None)

    def truncated(self, law: Law, kind: str) -> Law:
        lo, hi = sorted(self.value(kind) for _ in range(2))
        ends = self.dice.choice([(lo, oo), (-oo, hi), *[(lo, hi)] * bool(lo < hi)])
        lo, hi = (self.constant(kind, "e", end) if end.is_finite else end for end in ends)
        parts = [
            part._replace(lo=Max(*map(self.filled, (part.lo, lo))), hi=Min(*map(self.filled, (part.hi, hi))))
            for part in law.parts
        ]
        return Law(f"{law.text}.truncate({self.text(lo)}, {self.text(hi)})", law.variable, parts, False)

    def prior(self, kind: str) -> Law:
        named, style = [family for family in NAMED if family.kind == kind], self.dice.random()
        families = [family for family in RAW if family.kind == kind] if style < 0.3 else named
        law = self.law(*self.dice.choices(families, [1 if f.is_tangled(x) else 4 for f in families]), t)
        if style > 0.88:
            share, point = self.constant("unit", "w"), self.instance([{"unit": p, "count": n}.get(kind, a)], t)
            atom = Law(f"bs.atoms(t, {{{self.text(point)}: 1}})", t, [Part(S.One, None, point, point)], True)
            other = atom if style > 0.96 else self.law(self.dice.choice(named), t)
            parts = [law.parts[0]._replace(share=share), other.parts[0]._replace(share=1 - share)]
            text = f"bs.mixture(({self.text(share)}, {law.text}), ({self.text(1 - share)}, {other.text}))"
            law = Law(text, t, parts, True)
        return self.truncated(law, kind) if style <= 0.96 and self.dice.random() < 0.25 else law

    def model(self, families: list = NAMED, given: dict | None = None, discrete: bool = True) -> tuple[Law, str]:
        """A law of x in which one parameter is a function of t, and the kind of t."""
        free = {s for s, kind in KINDS.items() if (discrete or kind != "count") and s not in (given or {})}
        pairs = [(family, s) for family in families for s in family.parameters if s in free]
        # Where a posterior seldom has a closed form there is less to test, and the search for one is slow.
        [(family, moving)] = self.dice.choices(pairs, [1 if discrete and f.is_tangled(s) else 10 for f, s in pairs])
        if moving == m and family.density.has(sp.cos):  # the oracle cannot follow an endless train of peaks
            return self.law(family, x, {m: t}), "unit"
        kinds = [kind for kind, to in LINKS if to == KINDS[moving] and (discrete or kind != "count")]
        kind = KINDS[moving] if self.dice.random() < 0.7 else self.dice.choice(kinds)
        return self.law(family, x, {**(given or {}), moving: self.instance(LINKS[kind, KINDS[moving]], t)}), kind

    def observation(self, model: Law) -> sp.Expr:
        [part] = model.parts
        kind, lo, hi = part.density.family.kind, *(self.filled(end) for end in (part.lo, part.hi))
        for _ in range(20):
            value = self.value(kind) - (kind == "count") * self.dice.randint(0, 1)
            if all(gap.has(t) or gap > 0 or (gap == 0 and kind == "count") for gap in (value - lo, hi - value)):
                return value
        return lo + 1 if hi.has(oo, t) else hi if kind == "count" else (lo + hi) / 2

    def update(self) -> tuple[list[str], str, Law, list[Density]]:
        """The arguments of a question about a posterior, the kind of t, the prior and the likelihood."""
        model, kind = self.model()
        prior, density = self.prior(kind), model.parts[0].density
        arguments, data = [model.text, prior.text], [self.observation(model)]
        if self.dice.random() < self.numeric:
            data += [self.observation(model) for _ in range(self.dice.choice([0] * 8 + [1, 2]))]
            arguments.append(f"data={sp.sstr(data if data[1:] else data[0], sympy_integers=True)}")
        else:
            self.values[x] = data[0]
        return arguments, kind, prior, [density.at(datum) for datum in data]

    def total(self, law: Law, others: list[Density], function: sp.Basic, is_precise: bool) -> Estimate:
        """The integral of a function times some densities against a law, which is taken as written."""
        found, variable = Estimate(mp.zero), law.variable
        for part in law.parts:
            own = [*others, *[part.density] * (part.density is not None)]
            own = [Density(f, {s: self.filled(v, variable) for s, v in values.items()}) for f, values in own]
            body = Body(own, self.filled(function, variable), variable, is_precise)
            with mp.workdps(100):
                lo, hi, share = (number(self.filled(each)) for each in (part.lo, part.hi, part.share))
                if part.density is None:
                    [size], [sign] = body.at(body.numbers([lo]))
                    if size != size:
                        raise Unsure("there is no value at an atom")
                    piece = Estimate(int(sign) * mp.exp(size), mp.exp(size) * 1e-10 if size > -mp.inf else mp.zero)
                elif part.density.family.kind == "count":
                    piece = series(body, lo, hi)
                    if law.has_mass_one and not mp.isfinite(piece.value):
                        if not mp.isfinite(series(replace(body, function=S.One), lo, hi).value):
                            raise Unsure("a mass function's tail is lost in rounding")
                else:
                    piece = integral(body, lo, hi) if lo < hi else Estimate(mp.zero)
                if is_precise and not (piece.value and mp.isfinite(piece.value)) and any(map(is_out_of_reach, own)):
                    raise Unsure("a scale is out of reach")
            found += Estimate(piece.value * share, piece.error * share)
        return found

    def divisor(self, prior: Law, is_precise: bool) -> Estimate:
        """The mass of a prior, or 1 if it is improper."""
        mass = Estimate(mp.one) if prior.has_mass_one else self.total(prior, [], S.One, is_precise)
        if not mass.value:
            raise Impossible
        return mass if mp.isfinite(mass.value) else Estimate(mp.one)

    def mean(self, law: Law, others: list[Density]) -> Callable[[sp.Basic, bool], Estimate]:
        """Expectations under a law times some densities, normalised."""
        mass = cache(lambda is_precise: self.total(law, others, S.One, is_precise))

        def of(function: sp.Basic, is_precise: bool) -> Estimate:
            if not mass(is_precise).value:
                raise Impossible
            if not mp.isfinite(mass(is_precise).value):
                return Estimate(mp.nan)
            return self.total(law, others, function, is_precise) / mass(is_precise)

        return of
