"""Questions about plates whose item depends on the one before, each judged by its twin in scalar variables.

In a law Y is the item, L the one before, P the parameter and C a positive constant.
"""

import copy
import random
import re

import sympy as sp

from hunt.families import RANGES
from hunt.formulas import Unsure
from hunt.samples import NULLS, SHARED, VALUES, Twins

CONSTANTS = ["1", "2", "S(1)/2", "S(3)/2"] * 3 + ["n", "z[i]", "z[i]", "i", "z[1]"]
# The law of a step, the kind of its parameter, and where it is drawn.
STEPS = [
    *[("Normal(Y, P*L, variance=C)", "real", "real"), ("Normal(Y, C + P*L, variance=C)", "real", "real")] * 2,
    ("Normal(Y, L + P*C, variance=C)", "real", "real"),
    ("Normal(Y, P + (L - P)/(1 + C), variance=C)", "real", "real"),
    ("Normal(Y, P - L, sd=1)", "real", "real"),
    ("Normal(Y, C*L, variance=P)", "positive", "real"),
    ("Normal(Y, 0, variance=C + P*L**2)", "positive", "real"),
    ("Normal(Y, P, variance=exp(L))", "real", "real"),
    ("Normal(Y, P*L**2, variance=C)", "real", "real"),
    ("Normal(Y, Piecewise((P, L > 0), (-P, True)), variance=C)", "real", "real"),
    ("Normal(Y, P*L, sd=1).truncate(0, oo)", "real", "positive"),
    ("Laplace(Y, P*L, C)", "real", "real"),
    ("Uniform(Y, L - P, L + P*C)", "positive", "real"),
    ("Uniform(Y, 0, P*L)", "positive", "positive"),
    ("density(P*exp(P*(L - Y)), (Y, L, oo))", "positive", "rising"),
    ("Exponential(Y, rate=P/L)", "positive", "positive"),
    ("Exponential(Y, rate=P*L)", "positive", "positive"),
    ("Gamma(Y, C, scale=P*L)", "positive", "positive"),
    ("Gamma(Y, C + L, rate=P)", "positive", "positive"),
    ("Pareto(Y, shape=P + 1, scale=L)", "positive", "rising"),
    ("LogNormal(Y, P*log(L), precision=C)", "real", "positive"),
    *[("Poisson(Y, C + P*L)", "positive", "count"), ("Poisson(Y, P*L)", "positive", "count")] * 2,
    ("Poisson(Y, P*(1 + L))", "positive", "count"),
    ("Binomial(Y, L, P)", "unit", "falling"),
    ("Binomial(Y, L + 1, P)", "unit", "count"),
    ("Binomial(Y, 3, (P + L)/4)", "unit", "count"),
    ("Bernoulli(Y, Piecewise((P, Eq(L, 1)), (1/(1 + C), True)))", "unit", "bit"),
    ("Bernoulli(Y, Piecewise((1, Eq(L, 1)), (P, True)))", "unit", "bit"),
    ("Bernoulli(Y, P*L + (1 - P)*(1 - L))", "unit", "bit"),
    ("Bernoulli(Y, P/(1 + L))", "unit", "bit"),
]
SEEN_THROUGH = [
    "Normal(x[i], u[i], variance=C)",
    "Normal(x[i], C*u[i] + t, sd=1)",
    "Normal(x[i], u[i] - u[i - 1], sd=1)",
]
TERMS = ["x[j]", "x[j]", "x[j]**2", "x[j]*x[j - 1]", "x[j - 1]", "x[j - 1]**2", "(x[j] - x[j - 1])**2", "j*x[j]"]
TERMS += ["(x[j] - t*x[j - 1])**2", "z[j]*x[j]", "x[j]*x[1]", "(-1)**j*x[j]", "x[j]**3", "x[j]/x[j - 1]"]
TERMS += ["Piecewise((1, x[j] > x[j - 1]), (0, True))", "x[j]*x[n]", "x[j]/n"]
STATISTICS = [*["total(lambda j: T)"] * 9, "x[1]", "x[n]", "x[n]", "x[n]**2", "x[n]**3", "x[n]*x[1]", "x[n - 1]"]
STATISTICS += ["x[n]*x[n - 1]", "(x[n] - x[0])**2", "x[1]**4", "most(lambda j: x[j])", "exp(-x[n])", "1/x[n]"]
START = sp.Rational(3, 4)  # of a hidden state


class Chain(Twins):
    """The data start at x[0], unless the chain is a hidden one."""

    def __init__(self, seed: str) -> None:
        self.dice = dice = random.Random(seed)
        law, self.kind, observed = dice.choice(STEPS)
        self.size, self.has_data, self.z = dice.choice([1, 2, 2, 3, 3]), True, sp.IndexedBase("z", positive=True)
        self.covariates = dice.choices(VALUES["positive"], k=self.size)
        self.data = dice.choices(
            VALUES[{"rising": "positive", "falling": "count"}.get(observed, observed)], k=self.size + 1
        )
        if observed in ("rising", "falling"):
            self.data.sort(reverse=observed == "falling")
        edges = {"real": [-1, 0, 1], "positive": [1], "unit": [sp.S.Half]}  # where a recurrence is singular
        self.law, self.truth = self._filled(law, CONSTANTS), sp.S(dice.choice(VALUES[self.kind] + edges[self.kind]))
        self.text = dice.choice([self._common] * 2 + [self._sampling] * 5 + [self._hidden] * (observed == "real") * 3)()

    def _model(self, parameter: str, base: str = "x") -> str:
        named = {"Y": f"{base}[i]", "L": f"{base}[i - 1]", "P": parameter}
        return "each(lambda i: bs." + re.sub(r"\b[YLP]\b", lambda letter: named[letter[0]], self.law) + ")"

    def _statistic(self) -> str:
        return self.dice.choice(STATISTICS).replace(": T", ": " + self.dice.choice(TERMS))

    def _sampling(self) -> str:
        model, first, self.has_data = self._model("t"), self._statistic(), False
        return self.dice.choice(
            [
                *[f"bs.expectation({first}, {model})"] * 6,
                f"bs.expectation({first}*{self._statistic()}, {model})",
                f"bs.expectation({first}, bs.marginal({model}, {self._prior('t', SHARED[:3])}))",
                f"bs.expectation({first}, {model}*{self._prior('t', SHARED[:3])})",
                f"bs.probability({first} < 1, {model})",
                f"bs.risk({model}, {first.replace('t*', '')}, bs.losses.quadratic(t))",
                *[f"bs.fisher_information({model}, (t, *{RANGES[self.kind]}))"] * 2,
                f"bs.bayes_test({model}, {self._prior('t', SHARED[:3])}, {self.dice.choice(NULLS)}).power",
            ]
        )

    def _hidden(self) -> str:
        seen = self._filled(self.dice.choice(SEEN_THROUGH), CONSTANTS)
        model, prior, self.data = f"each(lambda i: bs.{seen})", self._model("t", "u"), self.data[1:]
        self.law += seen
        state = self.dice.choice(["u[1]", "u[n]", "u[n]**2", "total(lambda j: u[j])"])
        questions = [
            f"bs.expectation({state}, bs.posterior({model}, {prior}, data=seen))",
            f"bs.marginal({model}, {prior}, data=seen)",
            f"bs.expectation({state}*x[n], {model}*{prior})",
            f"bs.expectation(total(lambda j: x[j]**2), bs.marginal({model}, {prior}))",
        ]
        self.has_data = "seen" in (text := self.dice.choice(questions))
        return text

    def written_out(self):
        twin, starts = copy.copy(self), {"x": self.data[0], "u": START}
        twin.data = self.data[-self.size :]
        twin.text = re.sub(
            r"\b([xu])\[(0|\w - 1)\]", lambda at: f"({at[0]} if {at[2]} else S('{starts[at[1]]}'))", self.text
        )
        return Twins.written_out(twin)

    def number(self, result, whole: bool):
        """A vector of which only some entries are named takes no list."""
        entries = [each.source for each in result.symbols if isinstance(each.source, sp.Indexed)]
        listed = {entry.base for entry in entries if entry.indices[0].free_symbols and str(entry.base) != "u"}
        known = {"x": self.data, "z": [None, *self.covariates], "u": [START]}
        alone = {e: known[str(e.base)][int(e.indices[0])] for e in entries if e.base not in listed}
        return super().number(result.subs(alone) if alone else result, whole)

    def in_numbers(self, formula, *options):
        def moved(entry):
            is_start = str(entry.base) == "u"
            return START if is_start else entry.base[entry.indices[0] + len(self.data) - self.size]

        try:
            return super().in_numbers(formula.replace(lambda e: e.is_Indexed and e.base != self.z, moved), *options)
        except TypeError:
            raise Unsure("SymPy compares a pole in a case that does not apply") from None
