"""Questions about plates of symbolic size, each judged by its twin: the same question about a few scalar variables.

One text is read in both ways. `each`, `total`, `most` and `least` take a function of the index; x is the observation,
z a covariate, t a common parameter and u one for each item.
"""

import random
import re
from collections.abc import Iterator
from functools import partial, reduce
from operator import mul

import sympy as sp

import bayes_sym as bs
from bayes_sym.special import Greatest, Least, OrderStatistic
from hunt.findings import DIGITS, Finding, agree, answer_to
from hunt.formulas import Unsure, value_of

MEAN = "(total(lambda j: z[j])/n)"
SHARED = ["1", "2", "S(3)/2", "n", MEAN, MEAN, "most(lambda j: z[j])", "least(lambda j: z[j])", "z[1]"]
OWN = [*SHARED, *["z[i]"] * 4, "i", f"z[i]/{MEAN}", "1/z[i]", "(1 + z[i]**2)", "z[i]/most(lambda j: z[j])"]
POSITIVE = ["P", "P", "P*C", "P*C", "P/C", "(P + C)", "P**2", f"Piecewise((P, z[i] > {MEAN}), (2*P, True))"]
REAL = [*POSITIVE[:6], "(P - C)", f"P*(z[i] - {MEAN})", "Piecewise((P, i <= 1), (P + 1, True))", "P*(-1)**i"]
UNIT = ["P", "P", "P/(1 + C)", "P**i", "(1 - P)", "Piecewise((P, z[i] > 1), (P/2, True))"]
SLOTS = {"positive": POSITIVE, "real": REAL, "unit": UNIT}

# The law of an observation, the kind of its parameter A, and where it is drawn. C is any positive constant.
MODELS = [
    *[("Normal(x[i], A, variance=C)", "real", "real")] * 3,
    ("Normal(x[i], C, variance=A)", "positive", "real"),
    ("Normal(x[i], A, sd=1).truncate(0, oo)", "real", "positive"),
    ("Laplace(x[i], A, C)", "real", "real"),
    ("Laplace(x[i], C, A)", "positive", "real"),
    ("Uniform(x[i], A - C, A + 2)", "real", "positive"),
    ("density(exp(A - x[i]), (x[i], A, oo))", "real", "positive"),
    *[("Uniform(x[i], 0, A)", "positive", "positive"), ("Exponential(x[i], rate=A)", "positive", "positive")] * 2,
    ("Uniform(x[i], -A, A*C)", "positive", "real"),
    ("Gamma(x[i], C, scale=A)", "positive", "positive"),
    ("Weibull(x[i], shape=2, scale=A)", "positive", "positive"),
    ("Pareto(x[i], shape=A, scale=1/(4 + C))", "positive", "positive"),
    ("Pareto(x[i], shape=A, scale=2)", "positive", "large"),
    ("Lomax(x[i], A, 1 + C)", "positive", "positive"),
    ("LogNormal(x[i], C, precision=A)", "positive", "positive"),
    ("Pareto(x[i], shape=3, scale=A)", "positive", "positive"),
    ("mixture((S(1)/3, bs.atoms(x[i], {0: 1})), (S(2)/3, bs.Poisson(x[i], A)))", "positive", "count"),
    *[("Poisson(x[i], A)", "positive", "count")] * 2,
    ("Bernoulli(x[i], A)", "unit", "bit"),
    ("Binomial(x[i], i + 2, A)", "unit", "count"),
    ("Geometric(x[i], A)", "unit", "count"),
]
_ATOMS = "atoms(P, {1/(2 + C): S(1)/4, S(1)/5: S(3)/4})"
MAY_BE_ZERO = ("Poisson", "Bernoulli", "Binomial")
PRIORS = {
    "real": ["Normal(P, C, variance=C)"] * 3 + ["Uniform(P, -C, C)", "Laplace(P, 0, C)", "density(1, (P, -oo, C))"],
    "positive": ["Gamma(P, 1 + C, rate=C)"] * 2
    + ["InverseGamma(P, 3, scale=C)", "Pareto(P, shape=3, scale=C)", "Uniform(P, 0, 3*C)", "density(1/P, (P, 0, oo))"],
    "unit": ["Beta(P, C, C)", "Beta(P, 2, 3)", "Uniform(P, 0, 1/(1 + C))"],
}
TERMS = ["x[j]"] * 4 + ["x[j]*z[j]", "x[j]/z[j]", "x[j]**2", "j*x[j]", f"(z[j] - {MEAN})*x[j]", "Abs(x[j] - 1)"]
TERMS += ["floor(2*x[j])", "(z[j] - 1)*x[j]", "x[j]/(z[j] - 1)", "(-1)**j*x[j]", "(j - 1)*x[j]"]
TERMS += ["(x[j] - 1)**2", "(x[j] - z[j])**2", "2 - x[j]", "exp(-x[j])"]
TERMS += ["(x[j] - total(lambda k: x[k])/n)**2", f"Piecewise((1, x[j] > {MEAN}), (0, True))", "Min(x[j], z[j])"]
STATISTICS = [*["total(lambda j: T)"] * 4, "most(lambda j: T)", "least(lambda j: T)", "x[1]", "x[n]"]
OF_ITEMS = ["u[1]", "u[1]", "u[n]", "u[1]*u[n]", "total(lambda j: u[j])", "total(lambda j: u[j]**2*z[j])"]
OF_ITEMS += ["most(lambda j: u[j])"]
NULLS = ["t <= S(1)/2", "t >= S(2)/3", "(t > S(1)/3) & (t < 2)"]
VALUES = {
    "real": sp.S("[-7/5, -1/3, 2/7, 9/10, 5/4, 11/5]"),
    "positive": sp.S("[2/7, 7/11, 9/10, 5/4, 21/13, 11/5]"),
    "large": sp.S("[13/6, 5/2, 3, 7]"),
    "unit": sp.S("[2/7, 3/5, 9/10]"),
    "count": sp.S("[0, 0, 1, 2, 3]"),
    "bit": sp.S("[0, 1]"),
}

_n, _t = sp.Symbol("n", positive=True, integer=True), sp.Symbol("t")
_x, _u = sp.IndexedBase("x"), sp.IndexedBase("u")
_NAMES = {**vars(sp), "bs": bs, "t": _t}
_FOLDS = {sp.Sum: sp.Add, sp.Product: sp.Mul, Greatest: sp.Max, Least: sp.Min}


class Twins:
    """A question's text, and the numbers for its symbols."""

    priors: tuple[str, ...] = ()

    def __init__(self, seed: str) -> None:
        self.dice = dice = random.Random(seed)
        law, self.kind, observed = dice.choice(MODELS)
        self.size = dice.choice([1, 2, 2, 2, 3])
        self.covariates = dice.choices(VALUES["positive"], k=self.size)
        self.data, self.truth = dice.choices(VALUES[observed], k=self.size), dice.choice(VALUES[self.kind])
        self.law = self._filled(re.sub(r"\bA\b", self._filled(dice.choice(SLOTS[self.kind]), OWN), law), OWN)
        self.has_data, self.z = True, sp.IndexedBase("z", **dice.choice([{}, {"positive": True}]))
        self.text = dice.choice([self._common] * 3 + [self._itemwise] * 2 + [self._nested] + [self._sampling] * 3)()

    def __str__(self) -> str:
        kind = "positive " * bool(self.z[1].is_positive)
        return f"{self.text}  with {kind}z = {self.covariates}, x = {self.data}, t = {self.truth}"

    def _filled(self, template: str, constants: list[str]) -> str:
        first, *rest = re.split(r"\bC\b", template)
        return first + "".join(f"({self.dice.choice(constants)})" + each for each in rest)

    def _model(self, parameter: str) -> str:
        return f"each(lambda i: bs.{_named(self.law, parameter)})"

    def _prior(self, parameter: str, constants: list[str]) -> str:
        proper = [each for each in PRIORS[self.kind] if not each.startswith("density")]
        spike = self.dice.choice([_ATOMS, "atoms(P, {0: 1})"] if self.law.startswith(MAY_BE_ZERO) else [_ATOMS])
        mixed = f"mixture((S(1)/3, bs.{spike}), (S(2)/3, bs.{self.dice.choice(proper)}))"
        self.priors += (self._filled(self.dice.choice([*PRIORS[self.kind], _ATOMS, mixed]), constants),)
        return "bs." + _named(self.priors[-1], parameter)

    def _statistic(self) -> str:
        return self.dice.choice(STATISTICS).replace(": T", ": " + self.dice.choice(TERMS))

    def _common(self) -> str:
        model, prior = self._model("t"), self._prior("t", SHARED)
        belief = f"bs.posterior({model}, {prior}, data=seen)"
        return self.dice.choice(
            [
                *[f"{belief}.mean()", f"bs.mle({model}, t, data=seen)"] * 2,
                f"bs.probability(t < S(1)/2, {belief})",
                f"bs.marginal({model}, {prior}, data=seen)",
                *[f"bs.bayes_test({model}, {prior}, {self.dice.choice(NULLS)}, data=seen)"] * 3,
                f"bs.map_estimator({model}, {prior}, data=seen)",
                f"bs.bayes_estimator({model}, {prior}, bs.losses.absolute(t), data=seen)",
                f"bs.bayes_factor(({model}, {prior}), ({model}, {self._prior('t', SHARED)}), data=seen)",
            ]
        )

    def _itemwise(self) -> str:
        model, prior = self._model("u[i]"), f"each(lambda i: {self._prior('u[i]', OWN)})"
        belief, function = f"bs.posterior({model}, {prior}, data=seen)", self.dice.choice(OF_ITEMS)
        return self.dice.choice(
            [
                *[f"bs.expectation({function}, {belief})"] * 3,
                f"bs.probability({function} < S(1)/2, {belief})",
                f"bs.marginal({model}, {prior}, data=seen)",
            ]
        )

    def _nested(self) -> str:
        model, prior, self.has_data = self._model("u[i]"), f"each(lambda i: {self._prior('u[i]', OWN)})", False
        function, law = self.dice.choice(
            [
                *[(self._statistic(), f"bs.marginal({model}, {prior})")] * 2,
                (f"{self._statistic()}*{self.dice.choice(OF_ITEMS)}", f"{model}*{prior}"),
            ]
        )
        return f"bs.expectation({function}, {law})"

    def _sampling(self) -> str:
        model, first, second, self.has_data = self._model("t"), self._statistic(), self._statistic(), False
        return self.dice.choice(
            [
                *[f"bs.expectation({first}, {model})"] * 2,
                f"bs.expectation({first}*{second}, {model})",
                f"bs.probability({first} < {self.dice.choice(SHARED)}, {model})",
                f"bs.probability({first} <= {second}, {model})",
                f"bs.risk({model}, {first}, bs.losses.quadratic(t))",
                f"bs.fisher_information({model}, t)",
                f"bs.expectation(bs.posterior({model}, {self._prior('t', SHARED)}).mean(), {model})",
                f"bs.bayes_test({model}, {self._prior('t', SHARED)}, {self.dice.choice(NULLS)}).power",
            ]
        )

    def written_out(self):
        items = range(1, self.size + 1)
        names = {name: {k: sp.Symbol(f"{name}{k}") for k in items} for name in "xu"}
        names |= {"z": dict(zip(items, self.covariates, strict=True)), "n": sp.S(self.size)}
        names["seen"] = dict(zip(names["x"].values(), self.data, strict=True))
        folds = {"each": lambda *laws: reduce(mul, laws), "total": sp.Add, "most": sp.Max, "least": sp.Min}
        names |= {name: lambda f, fold=fold: fold(*(f(sp.S(k)) for k in items)) for name, fold in folds.items()}
        return eval(self.text, _NAMES | names)  # the text is the generator's own

    def as_plate(self, size, seen):
        def over(kind):
            def statistic(function):
                index = sp.Symbol(function.__code__.co_varnames[0], integer=True)
                return kind(function(index), (index, 1, size))

            return statistic

        kinds = {"each": bs.plate, "total": sp.Sum, "most": Greatest, "least": Least}
        names = {"x": _x, "u": _u, "z": self.z, "n": size, "seen": seen}
        return eval(self.text, _NAMES | names | {name: over(kind) for name, kind in kinds.items()})

    def number(self, result, whole: bool):
        """The value of a result, or of a law's density, at the numbers for those symbols that it has."""
        values = {_t: self.truth} | ({_x: self.data, self.z: self.covariates, _n: self.size} if whole else {})
        names = {str(getattr(each.source, "base", each.source)) for each in result.symbols}
        return result.evalf(DIGITS, subs={key: value for key, value in values.items() if str(key) in names})

    def in_numbers(self, formula, is_expected=lambda _: False):
        """A formula with its sums and extremes written out, by SymPy alone."""

        def unrolled(node):
            index, lo, hi = node.args[1]
            fold = _FOLDS[next(filter(partial(isinstance, node), _FOLDS))]
            return fold(*(node.args[0].subs(index, k) for k in range(lo, hi + 1)))

        def is_finite(node) -> bool:
            return isinstance(node, tuple(_FOLDS)) and all(e.is_Integer for e in node.args[1][1:])

        formula = formula.xreplace({_n: sp.S(self.size)}).replace(is_finite, unrolled)
        entries = {
            base[k + 1]: value
            for base, column in ((_x, self.data), (self.z, self.covariates))
            for k, value in enumerate(column)
        }
        return value_of(formula, entries | {_t: self.truth}, is_expected)


def _named(template: str, parameter: str) -> str:
    """The letter P, where it stands alone, as the parameter."""
    return re.sub(r"\bP\b", parameter, template)


def compared(twins: Twins) -> Iterator[Finding]:
    """The plate's formula, and its number with the size and the data put in last or first, against the twin's."""
    yield Finding("oracle unsure", "out of time")
    expected = answer_to(lambda: twins.number(twins.written_out(), whole=False))
    if isinstance(expected, bs.NumericalError | bs.ModelError):
        raise Unsure(str(expected))
    yield Finding("out of time", "deriving")
    so_far, results = Finding("rightly none" if isinstance(expected, Exception) else "right number"), []
    has_covariates = re.search(r"z\[[ij]", twins.law + "".join(twins.priors[: "mle" not in twins.text]))
    data = {_x: twins.data} | ({twins.z: twins.covariates} if has_covariates else {})
    size = sp.S(twins.size)
    ways = [(_n, None), (size, None), *[(size if "u[" in twins.text else _n, data)] * twins.has_data]
    for way in ways:
        found = answer_to(lambda way=way: results.append(twins.as_plate(*way)) or twins.number(results[-1], whole=True))
        if agree(found, expected):
            continue
        if isinstance(found, bs.NumericalError | bs.ModelError):
            so_far = Finding("refused", str(found))
            continue
        status = "false error" if isinstance(found, Exception) else "wrong number"
        yield Finding(status, f"{found!r} with (n, data) = {way}, and the twin has {expected!r}")
        return
    yield so_far
    if so_far.status == "right number" and results[0].closed_form and not results[0].expr.has(OrderStatistic):
        formula, conditions = results[0].expr, results[0].conditions
        if twins.in_numbers(conditions) is True:
            is_expected = partial(agree, expected=expected)
            is_right = is_expected(value := twins.in_numbers(formula, is_expected))
            detail = f"{formula} if {conditions} is {value}, and the twin has {expected}"
            yield Finding("right formula") if is_right else Finding("wrong formula", detail)
