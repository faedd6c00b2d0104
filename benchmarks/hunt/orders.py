"""Questions asked in symbols, with values put in later, each judged by the same question asked in those values.

The values are small, and often on the edge of a range or past it. Words in capitals stand for entries of `CHOICES`.
"""

import random
import re
from collections.abc import Iterator
from functools import partial

import sympy as sp
from mpmath import mp

import bayes_sym as bs
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import symbol
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.results.setting import at
from hunt.findings import DIGITS, Finding, agree, answer_to
from hunt.formulas import Unsure, value_of

VALUES = {
    sp.Symbol("a", positive=True): ["1/3", "1", "2", "5/2"],
    sp.Symbol("b", positive=True): ["1/2", "2", "3"],
    sp.Symbol("c"): ["-1", "0", "1", "2"],
    sp.Symbol("m"): ["-1", "-1/3", "0", "1/2", "1"],
}
# Models whose parameter has a range, which RATE and PRIOR may pass, and data for each.
BOUNDED = {
    "Poisson(x, RATE)": ["0", "1", "2"],
    "Binomial(x, 3, RATE)": ["0", "1", "3"],
    "Exponential(x, rate=RATE)": ["1/2", "2"],
    "Normal(x, 1, variance=RATE)": ["1/2", "2"],
    "Uniform(x, 0, RATE)": ["1/2", "2"],
    "Uniform(x, RATE, 3)": ["1/2", "2"],
    "Geometric(x, RATE)": ["1", "2"],
    "Bernoulli(x, RATE)": ["0", "1"],
    "density(RATE*x**(RATE - 1), (x, 0, 1))": ["1/2"],
    "density(RATE*exp(-RATE*x), (x, 0, oo))": ["1", "2"],
    "mass(RATE**x*(1 - RATE), (x, 0, oo))": ["0", "2"],
    "density(exp(-x**2/2/RATE)/sqrt(2*pi*RATE), (x, -oo, oo))": ["1"],
    "density(exp(-x**2/2/RATE**2)/sqrt(2*pi)/RATE, (x, -oo, oo))": ["1"],
    "density((1 + RATE*x)/2, (x, -1, 1))": ["1/2", "-1/4"],
    "density(1/RATE, (x, 0, RATE))": ["1"],
    "mixture((RATE, Exponential(x, rate=1)), (1 - RATE, Exponential(x, rate=2)))": ["1"],
}
CHOICES = {
    "REAL": ["a", "b", "m", "m", "c", "a + m", "a*m", "m + c", "a/b", "1 - a", "m**2", "S(1)", "S(2)"],
    "PLUS": ["a", "b", "a/b", "a + 1", "a*b", "1 + m**2", "S(1)", "S(2)"],
    "RATE": ["t", "t*a", "t + m", "a - t", "t/a", "t*m", "t*a + m", "t**2*a"],
    "PRIOR": [
        *["Uniform(t, 0, 2)", "Uniform(t, m, 3)", "Uniform(t, -1, b)", "Exponential(t, rate=b)", "Normal(t, m, sd=1)"],
        *["Laplace(t, 0, b)", "Beta(t, 2, 2)", "density(1, (t, m, oo))", "DiscreteUniform(t, 0, 3)"],
        "atoms(t, {S(1)/4: S.Half, b/4: S.Half})",
        "mixture((S.Half, atoms(t, {S(1)/3: 1})), (S.Half, Uniform(t, 0, b)))",
    ],
    "LAW": [
        *["Normal(t, REAL, sd=PLUS)", "Uniform(t, REAL, 3 + PLUS)", "Exponential(t, rate=PLUS)", "Poisson(t, PLUS)"],
        *["Gamma(t, PLUS, rate=PLUS)", "Laplace(t, REAL, PLUS)", "Beta(t, PLUS, PLUS)", "Cauchy(t, REAL, PLUS)"],
        *["Pareto(t, shape=PLUS, scale=PLUS)", "Binomial(t, 3, 1/(1 + PLUS))", "DiscreteUniform(t, -1, 3)"],
        *["Geometric(t, 1/(1 + PLUS))", "Logistic(t, REAL, PLUS)", "Weibull(t, shape=PLUS, scale=PLUS)"],
        *["density(t**REAL, (t, 0, 1))", "density(exp(REAL*t), (t, 0, PLUS))", "density(t**REAL, (t, 1, oo))"],
        *["LogNormal(t, REAL, sd=PLUS)", "atoms(t, {REAL: S(1)/3, 5 + PLUS: S(2)/3})"],
        "mixture((S.Half, atoms(t, {REAL: 1})), (S.Half, Uniform(t, 0, PLUS)))",
        "mixture((S.Half, Uniform(t, REAL, 4)), (S.Half, Uniform(t, 0, PLUS)))",
    ],
    "FUNCTION": [
        *["REAL*t", "REAL*t + REAL", "(t - REAL)**2", "Abs(t - REAL)", "Max(t, REAL)", "exp(REAL*t)", "1/(t - REAL)"],
        *["Min(REAL*t, 1)", "floor(t - REAL)", "t*(t - REAL)"],
    ],
    "EVENT": [
        *["REAL*t < 1", "t > REAL", "REAL*t > REAL", "Abs(t - REAL) < PLUS", "t**2 < REAL", "t*(t - REAL) > 0"],
        *["Eq(t, REAL)", "t >= REAL", "(t > REAL) & (t < REAL)", "(t < REAL) | (t > REAL)", "1/t < REAL"],
    ],
    "MODEL": [
        *[
            "Normal(x, REAL*t, sd=PLUS)",
            "Normal(x, t + REAL, sd=1)",
            "Poisson(x, PLUS*t + PLUS)",
            "Laplace(x, t, PLUS)",
        ],
        *[
            "Exponential(x, rate=PLUS*t)",
            "Uniform(x, t - PLUS, t + PLUS)",
            "Uniform(x, 0, PLUS*t)",
            "Cauchy(x, t, PLUS)",
        ],
        *["Binomial(x, 3, t/(1 + PLUS))", "Gamma(x, PLUS, rate=t)", "Pareto(x, shape=t, scale=PLUS)"],
        "Exponential(x, rate=t).truncate(0, PLUS + 2)",
    ],
    "LOSS": [
        *[
            "losses.linex(t, REAL)",
            "losses.two_slope(t, PLUS, PLUS)",
            "losses.quadratic(REAL*t)",
            "losses.huber(t, PLUS)",
        ],
        *["losses.weighted(t, t**REAL)", "losses.zero_one(t, PLUS)", "losses.absolute(FUNCTION)"],
        *["losses.quadratic(FUNCTION)", "Loss((d - t)**2 + REAL*d, d)", "Loss(Abs(d - t) + REAL*d, d)"],
        *["Loss(REAL*(d - t)**2 + d**2, d)", "Loss(REAL**2*(d - t)**2, d)"],
    ],
}
CHOICES["RIVAL"] = CHOICES["PRIOR"]
SHARED = ("BOUNDED", "DATUM", "RATE", "PRIOR", "RIVAL", "LAW", "MODEL")  # drawn once for a question
QUESTIONS = [
    *["marginal(BOUNDED, PRIOR, data=DATUM)", "marginal(BOUNDED, PRIOR).subs({x: DATUM})"],
    *["posterior(BOUNDED, PRIOR, data=DATUM).mean()", "posterior(BOUNDED, PRIOR).mean().subs({x: DATUM})"],
    *["expectation(x, marginal(BOUNDED, PRIOR))", "expectation(t, BOUNDED*PRIOR)", "mle(BOUNDED, t, data=DATUM)"],
    *["map_estimator(BOUNDED, PRIOR, data=DATUM)", "bayes_test(BOUNDED, PRIOR, t <= S.Half, data=DATUM)"],
    "bayes_risk(BOUNDED, PRIOR, losses.quadratic(t), x)",
    "predictive(BOUNDED, PRIOR, FUTURE, data=DATUM).mean()",
    "predictive(BOUNDED, PRIOR, FUTURE, data=DATUM).subs({y: DATUM})",
    "bayes_factor((BOUNDED, PRIOR), (BOUNDED, RIVAL), data=DATUM)",
    "model_probabilities([(BOUNDED, PRIOR), (BOUNDED, RIVAL)], data=DATUM)[0]",
    "probability(t < S.Half, posterior(BOUNDED, PRIOR, data=DATUM))",
    "bayes_estimator(BOUNDED, PRIOR, losses.absolute(t), data=DATUM)",
    "marginal(iid(BOUNDED, 2), PRIOR, data=[DATUM, DATUM])",
    "posterior_loss(BOUNDED, PRIOR, losses.quadratic(t), data=DATUM)",
    *["expectation(FUNCTION, LAW)", "expectation(FUNCTION, LAW, assume=[EVENT])", *["probability(EVENT, LAW)"] * 2],
    *["LAW.truncate(REAL, oo).mean()", "LAW.truncate(REAL, REAL).cdf(1)", "LAW.truncate(REAL, oo).mode()"],
    *["LAW.truncate(-oo, REAL).quantile(S.Half)", "LAW.quantile(1/(1 + PLUS))", "LAW.mode()", "LAW.variance()"],
    *["LAW.transform(y, FUNCTION).cdf(REAL)", "LAW.transform(y, FUNCTION).mean()", "LAW.weight(Abs(FUNCTION)).mean()"],
    "LAW.transform(y, FUNCTION).quantile(S(1)/3)",
    *["bayes_estimator(MODEL, LAW, LOSS, data=1)"] * 2,
    *["bayes_test(MODEL, LAW, EVENT, PLUS, 1, data=1)", "map_estimator(MODEL, LAW, data=1)"],
    *["risk(MODEL, REAL*x + REAL, LOSS).subs({t: S.Half})", "risk(MODEL, Max(x, REAL), LOSS).subs({t: S.Half})"],
    *["fisher_information(MODEL, t).subs({t: S.Half})", "jeffreys_prior(MODEL, t).truncate(S(1)/4, S.Half).mean()"],
    *["mle(MODEL, (t, REAL, 3 + PLUS), data=1)", "mle(iid(MODEL, 2), (t, REAL, oo), data=[1, 2])"],
    *["certainty_equivalent(LAW, -exp(-PLUS*t))", "expected_utility(LAW, FUNCTION)"],
    *["maxent_prior((t, 0, oo), {t: PLUS}).cdf(1)", "maxent_prior((t, -oo, oo), {t: REAL, t**2: PLUS + 9}).cdf(1)"],
    "elicit(Beta(t, r, s), mean=1/(1 + PLUS), variance=PLUS/100).cdf(S.Half)",
    "elicit(Gamma(t, r, rate=s), mode=REAL, variance=PLUS).mean()",
    *["expectation(iid(LAW, 3).max(), iid(LAW, 3))", "probability(iid(LAW, 2).sum() < REAL, iid(LAW, 2))"],
    "expectation(iid(LAW, 3).median(REAL*t), iid(LAW, 3))",
    "posterior(iid(Exponential(x, rate=t), 2).censor(time=PLUS), LAW, data=[S(1)/5, S.Half]).mean()",
    "bayes_factor((MODEL, atoms(t, {PLUS/9: 1})), (MODEL, LAW), data=1)",
]
SLIPS = ["does not depend", "does not mention", "not a parameter", "which symbol", "prior probability", "true or false"]
SLIPS += ["not a finite real number"]
SLIPS += ["can be matched", "density is zero throughout its range", "integrates to 1", "no real fractional power"]
_NAMES = vars(sp) | {name: getattr(bs, name) for name in bs.__all__}
_NAMES |= {str(each): each for each in (*sp.symbols("x y t d"), *sp.symbols("r s", positive=True))}


class Orders:
    def __init__(self, seed: str) -> None:
        self.dice = dice = random.Random(seed)
        model = dice.choice(list(BOUNDED))
        self.choices = CHOICES | {
            "BOUNDED": [model],
            "FUTURE": [re.sub(r"\bx\b", "y", model)],
            "DATUM": [f"S({datum!r})" for datum in BOUNDED[model]],
        }
        self.shared: dict[str, str] = {}
        self.text = self._filled(dice.choice(QUESTIONS))
        self.at = {s: sp.S(dice.choice(values)) for s, values in VALUES.items() if re.search(rf"\b{s}\b", self.text)}

    def __str__(self) -> str:
        return f"{self.text}  with {self.at}"

    def _filled(self, template: str) -> str:
        def drawn(word: re.Match) -> str:
            text = self._filled(self.dice.choice(self.choices[word[0]]))
            text = self.shared.setdefault(word[0], text) if word[0] in SHARED else text
            return text if re.fullmatch(r"\w+|[A-Za-z_.]{2,}\(.*\)", text) else f"({text})"

        return re.sub(r"\b[A-Z]{3,}\b", drawn, template)

    def asked(self, values: dict) -> bs.Result:
        """The text that is run is the generator's own."""
        return eval(self.text, _NAMES, {str(s): values.get(s, s) for s in self.at})

    def _beside(self, side: int) -> object:
        nudged = {s: value + side * sp.Rational(1, 97 + 4 * k) for k, (s, value) in enumerate(self.at.items())}
        return answer_to(lambda: self.asked(nudged).evalf(DIGITS))

    def findings(self) -> Iterator[Finding]:
        yield Finding("oracle unsure", "out of time")
        expected = answer_to(lambda: self.asked(self.at).evalf(DIGITS))
        if isinstance(expected, bs.NumericalError) or _is_about_the_wording(expected):
            raise Unsure(str(expected))
        yield Finding("out of time", "deriving")
        results = []

        def number() -> sp.Expr:
            results.append(self.asked({}))
            own = {each.source for each in results[0].symbols}
            return results[0].evalf(DIGITS, subs={s: value for s, value in self.at.items() if s in own})

        found = answer_to(number)
        if not agree(found, expected):
            if isinstance(found, bs.NumericalError | bs.ModelError):
                yield Finding("refused", str(found))
            elif not results and all(isinstance(self._beside(side), Exception) for side in (1, -1)):
                yield Finding("none for general values", str(found))
            else:
                status = "false error" if isinstance(found, Exception) else "wrong number"
                yield Finding(status, f"{found!r}, and with the values first {expected!r}")
            return
        yield Finding("rightly none" if isinstance(expected, Exception) else "right number")
        if results and self._is_given(results[0]) and results[0].closed_form:
            yield from self._on_formula(results[0], expected)

    def _is_given(self, result: bs.Result) -> bool:
        """Whether the values lie inside the ranges that the question states, for which `conditions` speak."""
        values = {symbol(s): from_sympy(value) for s, value in self.at.items()}
        with facts.under(facts.NO_FACTS):
            return all(facts.decide(at(condition, values)) is not False for condition in result.given.conditions)

    def _on_formula(self, result: bs.Result, expected: object) -> Iterator[Finding]:
        if value_of(result.conditions, self.at) is True:
            is_expected = partial(agree, expected=expected)
            try:
                value = value_of(result.expr, self.at, is_expected)
            except ZeroDivisionError:
                value = mp.nan
            if is_expected(value):
                yield Finding("right formula")
            elif mp.isfinite(value) or not isinstance(expected, Exception):
                yield Finding("wrong formula", f"{result} is {value}, and with the values first {expected!r}")


def _is_about_the_wording(answer: object) -> bool:
    """At some values a question is refused as a likely slip, though its formula has a meaning."""
    return isinstance(answer, bs.BayesSymError) and bool(re.search("|".join(SLIPS), str(answer)))
