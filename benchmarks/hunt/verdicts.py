"""Verdicts on rules, each held against risks on a grid of parameters.

The oracle is one-sided: it finds a point or a rival that contradicts a verdict, and cannot prove one.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp
from mpmath import mp
from sympy import Abs, Max, Min, Piecewise, S, exp, log, oo, sqrt

import bayes_sym as bs
from bayes_sym.special import Greatest
from hunt.bodies import Density, Estimate
from hunt.claims import Claim, Wrong, require
from hunt.families import KINDS, LINKS, NAMED, RANGES, Family, a, b, m, n, p, x
from hunt.formulas import Unsure, filled
from hunt.problems import Law, Part, d, number, t


def named(start: str) -> Family:
    return next(family for family in NAMED if re.match(start, family.call))


# A family, the parameter that moves, a statistic, what that estimates, and a conjugate prior.
SETTINGS = [
    *[("Normal.*variance", m, x, m, "Normal.*variance"), ("Binomial", p, x / n, p, "Beta\\(")] * 4,
    *[("Poisson", a, x, a, "Gamma"), ("Bernoulli", p, x, p, "Beta\\(")] * 2,
    *[("Exponential.*scale", b, x, b, "InverseGamma"), ("Uniform.*0, {b}", b, 2 * x, b, "Pareto")] * 2,
    *[(family, m, x, m, "Normal") for family in ("Laplace", "Logistic", "Uniform.*{m}")],
    ("Normal.*variance", b, (x - m) ** 2, b, "InverseGamma"),
    ("LogNormal", m, log(x), m, "Normal"),
    ("Geometric", p, x, (1 - p) / p, "Beta\\("),
    ("NegativeBinomial", p, x / a, (1 - p) / p, "Beta\\("),
    ("Gamma", b, x / a, 1 / b, "Gamma"),
    ("Gamma", b, a / x, b, "Gamma"),
    ("InverseGamma", b, a * x, b, "Gamma"),
    ("Rayleigh", b, x**2 / 2, b**2, "InverseGamma"),
    ("Pareto", b, x, b, "Gamma"),
    ("Pareto", a, log(x / b), 1 / a, "Gamma"),
]
GREATEST = Family(None, "positive", n * x ** (n - 1) / b**n, ends=(0, b))
# For a sample of n: its statistic, the statistic's family and parameters, and what takes the place of one observation.
SAMPLES = {
    "Normal.*variance": ("sum", named("Normal.*variance"), {m: n * m, b: n * b}, x / n),
    "Poisson": ("sum", named("Poisson"), {a: n * a}, x / n),
    "Bernoulli": ("sum", named("Binomial"), {n: n, p: p}, x / n),
    "Exponential.*scale": ("sum", named("Gamma"), {a: n, b: 1 / b}, x / n),
    "Uniform.*0, {b}": ("max", GREATEST, {n: n, b: b}, x / 2),
}
IMPROPER = {
    "real": [S.One, exp(m * x)],
    "positive": [x**m, x**m * exp(-b * x), x**m * exp(-b / x)],
    "unit": [x**m * (1 - x) ** (a - 1), 1 / (x * (1 - x))],
}
SHARES = S("[1/2, 1/4, 3/4, 1/10, 9/10, 2/5, 3/5, 1/30, 29/30, 1/1000, 999/1000, 1/100000, 99999/100000]")
FINE = [S(k) / 61 for k in range(1, 61)]
OTHERS = {"integer=True": S("[1, 2, 3]"), "positive=True": S("[1/50, 1/2, 1, 51/50, 2, 5]")}  # values of constants
NOT_POSITIVE = S("[0, 0, -1/50, -1/2, -1, -3]")
SLACK = 1e-9


def exceeds(first: Estimate, second: Estimate) -> bool:
    if mp.isnan(first.value) or mp.isnan(second.value):
        raise Unsure("a risk has no value")
    return first.value > second.value + 10 * (first.error + second.error) + SLACK * abs(second.value)


def stated(value: sp.Expr) -> Estimate:
    return Estimate(mp.inf) if value is oo else Estimate(found := number(value), abs(found) * 1e-9)


class Contest:
    """A model, a range of t and a loss. In the oracle's rules x is the observation, or a sample's statistic."""

    def __init__(self, claim: Claim, bounded: bool = False) -> None:
        self.claim, dice = claim, claim.dice
        name, moving, self.usual, estimand, self.conjugate = dice.choice(SETTINGS)
        self.kind, link = KINDS[moving], t
        if dice.random() < 0.25:
            self.kind = dice.choice(["real", "positive", "unit"])
            link = dice.choice(LINKS[self.kind, KINDS[moving]]).xreplace({x: t, a: 2, m: S.One, p: S.Half})
        sizes = {n: claim.constant("count", "n", S(dice.choice([1, 2, 3, 4, 4, 9])))} if name == "Binomial" else {}
        self.model, self.statistic = claim.law(named(name), x, {moving: link, **sizes}), "x"
        values = self.model.parts[0].density.values
        self.size = values.get(n) or (values[a] if "Gamma" in name else S.One)
        self.valid = [values[s] > 0 for s in values if s not in (x, m, moving)]
        if name in SAMPLES and self.usual in (x, 2 * x) and dice.random() < 0.3:
            values = self._sampled(values, *SAMPLES[name])
        self.usual, self.estimand = (each.xreplace(values) for each in (self.usual, estimand))
        self.is_positive, self.is_share = moving != m, estimand == p
        is_raw = "assume=" in self.model.text
        self._restrict(is_raw or (link, self.kind) != (t, KINDS[moving]), bounded)
        self.loss = self._loss()
        self.known: dict[tuple, Estimate] = {}

    def _sampled(self, values: dict, statistic: str, family: Family, given: dict, one: sp.Expr) -> dict:
        self.size = self.claim.constant("count", "n", S(self.claim.dice.choice([1, 2, 3, 4, 9])))
        values, text = {**values, n: self.size}, f"bs.iid({self.model.text}, {self.claim.text(self.size)})"
        own = {s: value.xreplace(values) for s, value in given.items()} | {x: x}
        self.model = Law(text, x, [Part(S.One, Density(family, own), *family.support.xreplace(own))], True)
        self.usual, self.statistic = self.usual.xreplace({x: one}), f"{text}.{statistic}(x)"
        self.valid.append(self.size > 0)
        return values

    def _restrict(self, must_say: bool, bounded: bool) -> None:
        """The range is given by `facts`, by `span`, or by the symbol's own sign. It may be a few `members`."""
        claim, (first, last) = self.claim, RANGES[self.kind]
        lo, hi = sorted(claim.value(self.kind) for _ in range(2))
        hi = hi if lo < hi else (hi + 1) / 2 if self.kind == "unit" else hi + 1
        choices = [(first, last)] * 8 + [(lo, last), (first, hi), (lo, hi), (lo, hi), (S.Zero, last)]
        self.lo, self.hi = ends = (lo, hi) if bounded else claim.dice.choice(choices)
        self.is_whole = ends == (first, last) and not must_say
        bounds = [(sign + "=" * (end not in (first, last)), end) for sign, end in zip("><", ends, strict=True)]
        self.facts = [f"t {sign} S('{end}')" for sign, end in bounds if end.is_finite and not self.is_whole]
        self.span, self.members = f"(t, S('{self.lo}'), S('{self.hi}'))", []
        if ends == (lo, hi) and claim.dice.random() < 0.3:
            self.members = [hi, lo, *[(2 * lo + hi) / 3] * claim.dice.randint(0, 1)]
            self.facts = [" | ".join(f"Eq(t, S('{member}'))" for member in self.members)]
            self.span = f"(t, S('{self.members}'))"
        elif ends == (0, oo) and claim.dice.random() < 0.4:
            claim.symbols["t"], self.facts, self.is_whole = "positive=True", [], True
        claim.values[t] = self.points()[0]

    def _loss(self) -> sp.Expr:
        g, dice = self.estimand, self.claim.dice
        error, slope = d - g, dice.choice(S("[1/3, 1/2, 2, 3]"))
        losses = [*[error**2] * 10, Abs(error), Max(slope * error, -error), (1 + t**2) * error**2, error**4]
        losses += [exp(s * error) - s * error - 1 for s in [dice.choice([-1, 1]) * slope]]
        if self.is_positive:
            losses += [error**2 / g, error**2 / g**2] * 3 + [Abs(error) / g, d / g - log(d / g) - 1]
            losses += [error**2 / (g * (1 + g)), d - g - g * log(d / g), g * error**2]
        return dice.choice(losses + [error**2 / (g * (1 - g))] * 5 * self.is_share)

    def near(self, *values: sp.Expr, kind: str = "real") -> sp.Expr:
        """A constant at one of the values, or right beside it."""
        value = S(self.claim.filled(self.claim.dice.choice(values)))
        value += self.claim.dice.choice([0, 0, 0, 0, S(1) / 50, -S(1) / 50])
        return self.claim.constant("positive" if value > 0 and self.claim.dice.random() < 0.5 else kind, "c", value)

    def rule(self) -> sp.Expr:
        u, k, dice = self.usual, self.size, self.claim.dice
        ends = [self.estimand.subs(t, end) for end in (self.lo, self.hi, self.claim.values[t])]
        ends = [end for end in ends if end.is_Rational] or [S.One]
        slopes = [
            1,
            1,
            k / (k + 1),
            k / (k + 1),
            k / (k + 2),
            (k + 2) / (k + 1),
            S.Half,
            S(3) / 4,
            S(1) / 3,
            0,
            -S.Half,
        ]
        forms = [
            *[lambda: u, lambda: self.near(*slopes) * u] * 3,
            *[lambda: self.near(*slopes) * u + self.near(0, 1, S.Half, 1 / (k + 1), 1 / (k + 2), -S.Half)] * 3,
            lambda: dice.choice([k / (k + 1), k / (k + 2), (k + 2) / (k + 1), (k - 2) / k]) * u,
            lambda: u + self.near(0, 1, -1, S.Half, -S.Half),
            lambda: self.near(*ends, -1),
            lambda: Max(u, self.near(*ends, 0)),
            lambda: Min(u, self.near(*ends)),
            lambda: Min(Max(u, min(ends)), max(ends)),
            lambda: Piecewise((u, Abs(u) > self.near(1, S.Half)), (0, True)),
            lambda: Piecewise((self.near(*ends), u <= self.near(0, 1)), (u, True)),
            lambda: Max(u - self.near(1, S.Half), 0),
            *[lambda: (k * u + sqrt(k) / 2) / (k + sqrt(k))] * 3 * self.is_share,
        ]
        return dice.choice(forms)()

    def prior(self) -> str:
        claim, style = self.claim, self.claim.dice.random()
        if style > 0.9:
            places = (claim.text(self.near(*self.points()[:3], 0, -1)) for _ in range(claim.dice.randint(1, 2)))
            return f"bs.atoms(t, {{{', '.join(f'{place}: 1' for place in places)}}})"
        if style < 0.5 and (family := named(self.conjugate)).kind == self.kind:
            return claim.law(family, t).text
        if style < 0.8:
            family = Family(None, self.kind, claim.dice.choice(IMPROPER[self.kind]))
            return claim.law(family, t, {m: self.near(0, -1, -2, -3, -S.Half, 1)}).text
        return claim.prior(self.kind).text

    def text(self, rule: sp.Expr) -> str:
        return re.sub(r"\bx\b", self.statistic, self.claim.text(rule))

    def asking(self, function: str, *arguments: str, over: bool = False, **options: str) -> str:
        """The range is given by `over` if that may be, and else among the facts."""
        if over and not self.is_whole and self.claim.dice.random() < 0.6:
            options["over"] = self.span
        else:
            self.claim.assumed += self.facts
        loss, rest = f"bs.Loss({self.claim.text(self.loss)}, d)", (f"{k}={v}" for k, v in options.items())
        return self.claim.asking(function, self.model.text, *arguments, loss, *rest)

    def read(self, rule: bs.Result) -> sp.Expr:
        """A rule of the package, in the oracle's x."""
        found = rule.expr.replace(lambda e: isinstance(e, sp.Sum | Greatest) and e.args[0].is_Indexed, lambda _: x)
        is_partial = any(symbol.name == "x" for symbol in rule.conditions.atoms(sp.Symbol))
        if isinstance(rule, bs.Law) or not rule.closed_form or found.has(sp.Indexed) or is_partial:
            raise Unsure("the rule is no plain formula")
        return self.claim.own(found)

    def points(self, shares: list = SHARES) -> list[sp.Rational]:
        lo, hi = self.lo, self.hi
        if self.members:
            return self.members
        if hi - lo != oo:
            return [lo + (hi - lo) * share for share in shares]
        odds = [min(share / (1 - share), S(3000)) for share in shares]
        if (lo, hi) == (-oo, oo):
            return [max(each - 1 / each, S(-3000)) for each in odds]
        return [lo + each if hi == oo else hi - each for each in odds]

    def risk(self, rule: sp.Expr, point: sp.Expr, claim: Claim | None = None) -> Estimate:
        there, is_precise = (claim or self.claim).where({t: point}), self.claim.is_precise
        if (key := (rule, is_precise, *there.values.values())) not in self.known:
            loss = filled(self.loss, {d: rule})
            if self.model.parts[0].density.family.kind == "count":
                if not mp.isfinite(number(filled(there.filled(loss), {x: S.Zero}))):
                    raise Unsure("a term has no value")
            try:
                self.known[key] = there.total(self.model, [], loss, is_precise)
            except KeyError as name:
                raise Unsure(f"NumPy has no {name}") from None
        return self.known[key]

    def curves(self, rules: list, points: list, claim: Claim | None = None) -> Iterator[tuple]:
        """Points, each with the rules' risks. Those at which the oracle is unsure are left out, unless most are."""
        found = 0
        for point in points:
            with suppress(Unsure):
                risks = [self.risk(rule, point, claim) for rule in rules]
                if not any(mp.isnan(risk.value) for risk in risks):
                    found += 1
                    yield point, *risks
        if found <= len(points) / 2:
            raise Unsure("the risks are out of reach")

    def beats(self, first: sp.Expr, second: sp.Expr, shares: list = SHARES) -> bool:
        is_better = False
        for _, one, other in self.curves([first, second], self.points(shares)):
            if exceeds(one, other):
                return False
            is_better |= exceeds(other, one)
        return is_better

    def stays_below(self, rule: sp.Expr, level: Estimate, points: list) -> bool:
        return all(exceeds(level, risk) for _, risk in self.curves([rule], points))

    def highest(self, rule: sp.Expr, points: list, claim: Claim | None = None) -> Estimate:
        return max((risk for _, risk in self.curves([rule], points, claim)), key=lambda risk: risk.value)

    def rivals(self, rule: sp.Expr) -> list[sp.Expr]:
        """The rule cut to the estimand's range, moved a little, or replaced."""
        values = [self.estimand.subs(t, point) for point in self.points()]
        sizes = [float(value) for value in values]
        ends, middle = [end for v in (self.lo, self.hi) if (end := self.estimand.subs(t, v)).is_Rational], values[0]
        found = [Max(rule, end) for end in ends if float(end) <= min(sizes)]
        found += [Min(rule, end) for end in ends if float(end) >= max(sizes)]
        for step in S("[1/20, -1/20, 1/3]"):
            found += [rule + step * move for move in (-rule, 1, middle - rule, self.usual - rule)]
        return [*found, self.usual, middle]

    def require_witness(self, point: dict, claims: list[tuple[sp.Expr, sp.Expr]]) -> None:
        """The point is allowed, and each rule has the risk that is claimed for it there."""
        there = self.claim.where(point)
        place = there.values[t]
        is_inside = (
            self.lo <= place <= self.hi and place in (self.members or [place]) and all(map(there.holds, self.valid))
        )
        require(is_inside and there.is_allowed, "the witness is not allowed")
        for rule, value in claims:
            risk, said = self.risk(rule, place, there), stated(value)
            require(not exceeds(risk, said) and not exceeds(said, risk), f"at the witness the risk is {risk.value}")

    def require_dominance(self, first: sp.Expr, second: sp.Expr) -> None:
        rows = list(self.curves([first, second], self.points()))
        for point, one, other in rows:
            require(not exceeds(one, other), f"at t = {point} the risks are {one.value} and {other.value}")
        if not any(exceeds(other, one) for _, one, other in rows) and not self.beats(first, second, FINE):
            require(any(one.value != other.value for _, one, other in rows), "the risks are equal")
            raise Unsure("the risks are about equal")

    def require_minimax(self, rule: sp.Expr, points: list) -> Estimate:
        """No rival has a smaller greatest risk, which is returned."""
        top = self.highest(rule, points[: len(SHARES)])
        for rival in self.rivals(rule):
            with suppress(Unsure):
                level = Estimate(top.value * 0.995) if top.value < mp.inf else Estimate(mp.mpf(100))
                require(not self.stays_below(rival, level, points), f"{rival} stays below its risk of {top.value}")
        return top


def _judge(contest: Contest, if_proved: Callable, if_refuted: Callable) -> Callable:
    """A verdict is about all constants that meet its conditions, so other values are tried for those in symbols."""
    claim = contest.claim
    drawn = dict(claim.values)
    free = [s for s in drawn if s.name in claim.symbols and s.name[0] in "cn"]
    others = [
        {s: claim.dice.choice(OTHERS.get(claim.symbols[s.name], OTHERS["positive=True"] + NOT_POSITIVE)) for s in free}
        for _ in range(3)
    ]

    def truth(verdict) -> str:
        if isinstance(verdict, Exception):
            raise verdict
        status = "undecided" if verdict.status == "undecided" else "beyond its conditions"
        for values in [drawn, *others * bool(free)] if status != "undecided" else ():
            claim.values.update(values)
            with suppress(*[Unsure] * (values is not drawn)):
                if claim.holds(verdict.conditions):
                    try:
                        (if_proved if verdict else if_refuted)(verdict)
                    except Wrong as complaint:
                        raise Wrong(f"with {claim.values}, {complaint}") from None
                    status = f"rightly {verdict.status}"
        return status

    return truth


def dominates(claim: Claim):
    contest = Contest(claim)
    second = contest.usual if claim.dice.random() < 0.4 else contest.rule()
    rules = contest.rule() if claim.dice.random() < 0.6 else claim.dice.choice(contest.rivals(second)[:3]), second

    def refuted(verdict) -> None:
        if witness := verdict.witness:
            contest.require_witness(witness.point, list(zip(rules, (witness.first, witness.second), strict=True)))
        for point, one, other in contest.curves(rules, contest.points()):
            is_better, is_worse = exceeds(other, one), exceeds(one, other)
            require(not (is_better or is_worse) or "are equal" not in verdict.reason, f"they differ at t = {point}")
            if (is_better or is_worse) and not verdict.first_better.has(sp.Integral, sp.Sum):
                is_said = claim.where({t: point}).holds(verdict.first_better)
                require(is_said == is_better, f"first_better, {verdict.first_better}, is wrong at t = {point}")

    call = contest.asking("dominates", *map(contest.text, rules), parameters="[t]")
    return call, _judge(contest, lambda _: contest.require_dominance(*rules), refuted)


def admissible(claim: Claim):
    contest = Contest(claim)
    given = contest.rule() if claim.dice.random() < 0.55 else None

    def rule(verdict) -> sp.Expr:
        return contest.read(verdict.estimator) if given is None else given

    def proved(verdict) -> None:
        for rival in contest.rivals(own := rule(verdict)):
            with suppress(Unsure):
                require(not (contest.beats(rival, own) and contest.beats(rival, own, FINE)), f"{rival} is better")
        if verdict.minimax and claim.holds(verdict.minimax.conditions):
            contest.require_minimax(own, contest.points(SHARES + FINE))

    def refuted(verdict) -> None:
        contest.require_dominance(contest.read(verdict.dominated_by), rule(verdict))

    call = contest.asking("admissible", contest.prior() if given is None else contest.text(given), parameters="[t]")
    return call, _judge(contest, proved, refuted)


def is_minimax(claim: Claim):
    contest = Contest(claim)
    rule = contest.usual if claim.dice.random() < 0.3 else contest.rule()

    def refuted(verdict) -> None:
        witness = verdict.witness
        contest.require_witness(witness.point, [(rule, witness.derived)])
        require(witness.derived > witness.claimed, "the witness's risk is not the greater")
        [rival] = (line.right for line in verdict.argument if "never exceeds r is" in getattr(line, "reason", ""))
        top = contest.highest(contest.read(rival), contest.points(), claim.where(witness.point))
        require(not exceeds(top, stated(witness.claimed)), f"the better rule has a risk of {top.value}")

    call = contest.asking("is_minimax", contest.text(rule), over=True)
    return call, _judge(contest, lambda _: contest.require_minimax(rule, contest.points(SHARES + FINE)), refuted)


def _family(contest: Contest) -> tuple[str, dict]:
    """Priors with the hyperparameters u and v, and what is to be done with those."""
    ends = f"bs.atoms(t, {{S('{contest.lo}'): u, S('{contest.hi}'): 1 - u}})", {"solve_for": "[u]"}
    vanishing = [{"limit": "[(v, 0), (u, 0)]"}, {"limit": "(v, 0)", "solve_for": "[u]"}]
    families = {
        "real": [(f"bs.Normal(t, {mean}, variance=v)", {"limit": "(v, oo)"}) for mean in "01"],
        "positive": [
            (f"bs.{law}=v)", how) for law in ("Gamma(t, u, rate", "InverseGamma(t, u, scale") for how in vanishing
        ]
        + [("bs.Pareto(t, shape=u, scale=v)", {"limit": "(u, 0)"})],
        "unit": [*[("bs.Beta(t, u, v)", {"solve_for": "[u, v]"})] * 2, ("bs.Beta(t, u, v)", vanishing[1])],
    }[contest.kind]
    is_cut = contest.hi - contest.lo != oo and (contest.lo, contest.hi) != RANGES[contest.kind]
    return ends if is_cut else contest.claim.dice.choice(families)


def minimax(claim: Claim):
    contest = Contest(claim, bounded=claim.dice.random() < 0.15)
    prior, options = _family(contest)

    def truth(best) -> str:
        if isinstance(best, Exception):
            return "undecided"
        if not claim.holds(best.verdict.conditions):
            return "beyond its conditions"
        points = [*contest.points(SHARES + FINE), *(end for end in (contest.lo, contest.hi) if not best.whole)]
        points = [v for v in points if v.is_finite and (best.whole or claim.where({t: v}).holds(best.over))]
        top, said = contest.require_minimax(contest.read(best), points), stated(claim.filled(claim.own(best.risk.expr)))
        require(not exceeds(top, said) and top.value > 0.97 * said.value, f"its greatest risk is {top.value}")
        return "right formula"

    return contest.asking("minimax", prior, over=True, **options), truth


def least_favorable(claim: Claim):
    claim.numeric = 1
    contest = Contest(claim, bounded=True)

    def truth(found) -> str:
        if isinstance(found, Exception):
            raise found
        rule, atoms = contest.read(found.estimator), found.prior.weights
        top = contest.require_minimax(rule, [contest.lo, contest.hi, *contest.points(SHARES + FINE)])
        require(not exceeds(top, stated(S(found.upper))), f"its greatest risk is {top.value}")
        mean = sum((contest.risk(rule, sp.Rational(v)) * stated(w) for v, w in atoms.items()), Estimate(mp.zero))
        require(not exceeds(stated(S(found.lower)), mean), f"the rule's mean risk is only {mean.value}")
        return "right number"

    contest.facts = []
    return contest.asking("least_favorable", contest.span, gap="1e-4"), truth


def best_in_class(claim: Claim):
    contest, u = Contest(claim), sp.Symbol("u", real=True)
    usual = contest.usual
    member = claim.dice.choice([u * usual, u * usual, usual / u, usual + u, u**2 * usual, u * usual + 1 - u])

    def truth(best) -> str:
        if isinstance(best, Exception):
            return "undecided"
        if not claim.holds(best.conditions):
            return "beyond its conditions"
        rule, [value] = contest.read(best), map(claim.own, best.solution.values())
        for other in (member.xreplace({u: value * k + shift}) for k, shift in S("[(99/100, 0), (1, 1/100), (2, 1)]")):
            for point, own, its in contest.curves([rule, other], contest.points(SHARES[:5])):
                require(not exceeds(own, its), f"{other} is better at t = {point}")
        return "right formula"

    return contest.asking("best_in_class", contest.text(member), solve_for="[u]", parameters="[t]"), truth


VERDICTS = [*[dominates, admissible] * 5, *[is_minimax] * 3, *[minimax] * 2, least_favorable, best_in_class]
