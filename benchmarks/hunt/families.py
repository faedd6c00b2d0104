"""The laws that problems are made of: how the package is called, the textbook density, and SciPy's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from scipy import stats
from sympy import Abs, S, exp, gamma, log, oo, pi, sqrt

# A letter says what a parameter may be.
x, m = sp.symbols("x m", real=True)
a, b, c, p, q = sp.symbols("a b c p q", positive=True)
n, j, k = sp.symbols("n j k", positive=True, integer=True)
KINDS = {
    m: "real",
    a: "positive",
    b: "positive",
    c: "positive",
    p: "unit",
    q: "unit",
    n: "count",
    j: "count",
    k: "count",
}
RANGES = {"real": (-oo, oo), "positive": (S(0), oo), "unit": (S(0), S(1)), "count": (S(0), oo)}


@dataclass(frozen=True, eq=False)
class Family:
    """`kind` is the range that holds the support. A raw density has no `call`, and need not have finite mass."""

    call: str | None
    kind: str
    density: sp.Expr
    scipy: Callable | None = None
    ends: tuple | None = None

    @cached_property
    def support(self) -> sp.Tuple:
        return sp.Tuple(*self.ends or RANGES[self.kind])

    @cached_property
    def parameters(self) -> list[sp.Symbol]:
        named = {symbol for symbol in KINDS if f"{{{symbol}}}" in (self.call or "")}
        return sorted((self.density.free_symbols | named) - {x}, key=str)

    def is_tangled(self, parameter: sp.Symbol) -> bool:
        """Whether the density is more than powers of lines and a plain exponential in a symbol."""
        inner = [part.args[0] for part in self.density.atoms(gamma, sp.besseli, sp.cos)]
        inner += [part.base for part in self.density.atoms(sp.Pow) if part.base.has(exp) or part.base.has(z**2)]
        inner += [part.args[0] for part in self.density.atoms(exp) if part.args[0].has(exp, (x / b) ** a)]
        return any(part.has(parameter) for part in inner)

    @cached_property
    def log_density(self) -> sp.Expr:
        logs = sp.expand_log(log(self.density), force=not self.density.could_extract_minus_sign())
        logs = logs.xreplace({log(x): log(Abs(x))}) if self.kind == "real" else logs
        return logs.replace(lambda e: e.func is log and e.args[0].func is gamma, lambda e: sp.loggamma(*e.args[0].args))


def choose(top, bottom):
    return gamma(top + 1) / (gamma(bottom + 1) * gamma(top - bottom + 1))


def beta(first, second):
    return gamma(first) * gamma(second) / gamma(first + second)


def normal(at, variance):
    return exp(-((at - m) ** 2) / (2 * variance)) / sqrt(2 * pi * variance)


def binomial(call):
    return Family(call, "count", choose(n, x) * p**x * (1 - p) ** (n - x), stats.binom.logpmf, (0, n))


z = (x - m) / b
# SciPy's function takes x, and then the parameters in the order of the alphabet.
NAMED = [
    Family("Bernoulli({x}, {p})", "count", p**x * (1 - p) ** (1 - x), stats.bernoulli.logpmf, (0, 1)),
    binomial("Binomial({x}, {n}, {p})"),
    binomial("Multinomial([{x}, u, v], {n}, [{p}, (1 - {p})/3, 2*(1 - {p})/3]).marginal({x})"),
    Family("Geometric({x}, {p})", "count", p * (1 - p) ** x, lambda x, p: stats.geom.logpmf(x + 1, p)),
    Family("NegativeBinomial({x}, {a}, {p})", "count", choose(x + a - 1, x) * p**a * (1 - p) ** x, stats.nbinom.logpmf),
    Family("Poisson({x}, {a})", "count", a**x * exp(-a) / gamma(x + 1), stats.poisson.logpmf),
    Family(
        "Hypergeometric({x}, {j} + {k} + {n}, {k}, {n})",
        "count",
        choose(k, x) * choose(j + n, n - x) / choose(j + k + n, n),
        lambda x, j, k, n: stats.hypergeom.logpmf(x, j + k + n, k, n),
        (0, sp.Min(k, n)),
    ),
    Family(
        "BetaBinomial({x}, {n}, {a}, {b})",
        "count",
        choose(n, x) * beta(a + x, b + n - x) / beta(a, b),
        lambda x, a, b, n: stats.betabinom.logpmf(x, n, a, b),
        (0, n),
    ),
    Family(
        "DiscreteUniform({x}, 0, {n})", "count", 1 / (n + 1), lambda x, n: stats.randint.logpmf(x, 0, n + 1), (0, n)
    ),
    Family("Uniform({x}, 0, 1)", "unit", S(1), stats.uniform.logpdf),
    Family("Uniform({x}, 0, {b})", "positive", 1 / b, lambda x, b: stats.uniform.logpdf(x, 0, b), (0, b)),
    Family(
        "Uniform({x}, {m} - {b}, {m} + {b})",
        "real",
        1 / (2 * b),
        lambda x, b, m: stats.uniform.logpdf(x, m - b, 2 * b),
        (m - b, m + b),
    ),
    Family("Beta({x}, {a}, {b})", "unit", x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b), stats.beta.logpdf),
    Family(
        "Dirichlet([{x}, u, v], [{a}, {b}, {c}]).marginal({x})",
        "unit",
        x ** (a - 1) * (1 - x) ** (b + c - 1) / beta(a, b + c),
        lambda x, a, b, c: stats.beta.logpdf(x, a, b + c),
    ),
    Family("Normal({x}, {m}, sd={b})", "real", normal(x, b**2), lambda x, b, m: stats.norm.logpdf(x, m, b)),
    Family("Normal({x}, {m}, variance={b})", "real", normal(x, b), lambda x, b, m: stats.norm.logpdf(x, m, b**0.5)),
    Family(
        "Normal({x}, {m}, precision={b})", "real", normal(x, 1 / b), lambda x, b, m: stats.norm.logpdf(x, m, b**-0.5)
    ),
    Family(
        "LogNormal({x}, {m}, variance={b})",
        "positive",
        normal(log(x), b) / x,
        lambda x, b, m: stats.norm.logpdf(np.log(x), m, b**0.5) - np.log(x),
    ),
    Family("Exponential({x}, rate={b})", "positive", b * exp(-b * x), lambda x, b: stats.expon.logpdf(x, 0, 1 / b)),
    Family("Exponential({x}, scale={b})", "positive", exp(-x / b) / b, lambda x, b: stats.expon.logpdf(x, 0, b)),
    Family(
        "Gamma({x}, {a}, rate={b})",
        "positive",
        b**a * x ** (a - 1) * exp(-b * x) / gamma(a),
        lambda x, a, b: stats.gamma.logpdf(x, a, 0, 1 / b),
    ),
    Family(
        "ChiSquare({x}, {a})",
        "positive",
        x ** (a / 2 - 1) * exp(-x / 2) / (2 ** (a / 2) * gamma(a / 2)),
        stats.chi2.logpdf,
    ),
    Family(
        "InverseGamma({x}, {a}, scale={b})",
        "positive",
        b**a * x ** (-a - 1) * exp(-b / x) / gamma(a),
        lambda x, a, b: stats.invgamma.logpdf(x, a, 0, b),
    ),
    Family(
        "Pareto({x}, shape={a}, scale={b})",
        "positive",
        a * b**a * x ** (-a - 1),
        lambda x, a, b: stats.pareto.logpdf(x, a, 0, b),
        (b, oo),
    ),
    Family(
        "Lomax({x}, {a}, {b})",
        "positive",
        a * b**a * (b + x) ** (-a - 1),
        lambda x, a, b: stats.lomax.logpdf(x, a, 0, b),
    ),
    Family(
        "BetaPrime({x}, {a}, {b}, {c})",
        "positive",
        c**b * x ** (a - 1) * (c + x) ** (-a - b) / beta(a, b),
        lambda x, a, b, c: stats.betaprime.logpdf(x, a, b, 0, c),
    ),
    Family(
        "Weibull({x}, shape={a}, scale={b})",
        "positive",
        a * x ** (a - 1) * exp(-((x / b) ** a)) / b**a,
        lambda x, a, b: stats.weibull_min.logpdf(x, a, 0, b),
    ),
    Family(
        "Rayleigh({x}, {b})",
        "positive",
        x * exp(-(x**2) / (2 * b**2)) / b**2,
        lambda x, b: stats.rayleigh.logpdf(x, 0, b),
    ),
    Family(
        "InverseGaussian({x}, {a}, {b})",
        "positive",
        sqrt(b / (2 * pi)) * x ** -S("3/2") * exp(-b * (x - a) ** 2 / (2 * a**2 * x)),
        lambda x, a, b: stats.invgauss.logpdf(x, a / b, 0, b),
    ),
    Family(
        "Cauchy({x}, location={m}, scale={b})",
        "real",
        1 / (pi * b * (1 + z**2)),
        lambda x, b, m: stats.cauchy.logpdf(x, m, b),
    ),
    Family(
        "Student({x}, {a}, {m}, {b})",
        "real",
        (1 + z**2 / a) ** (-(a + 1) / 2) / (b * sqrt(a) * beta(S.Half, a / 2)),
        lambda x, a, b, m: stats.t.logpdf(x, a, m, b),
    ),
    Family(
        "Laplace({x}, {m}, {b})",
        "real",
        exp(-Abs(x - m) / b) / (2 * b),
        lambda x, b, m: stats.expon.logpdf(abs(x - m), 0, b) - np.log(2),  # its own underflows
    ),
    Family(
        "Logistic({x}, {m}, {b})",
        "real",
        exp(z) / (b * (1 + exp(z)) ** 2),
        lambda x, b, m: stats.logistic.logpdf(x, m, b),
    ),
    Family("Gumbel({x}, {m}, {b})", "real", exp(-z - exp(-z)) / b, lambda x, b, m: stats.gumbel_r.logpdf(x, m, b)),
    Family(
        "VonMises({x}, {m}, {b})",
        "real",
        exp(b * sp.cos(x - m)) / (2 * pi * sp.besseli(0, b)),
        lambda x, b, m: stats.vonmises.logpdf(x, b, m),
        (-pi, pi),
    ),
]
RAW = [
    Family(None, kind, S(density))
    for kind, densities in {
        "real": [1, 1, exp(m * x), exp(-b * x**4), (1 + Abs(x)) ** -a, x**2 * exp(-b * x**2), 1 / sqrt(b + x**2)],
        "positive": [1, 1 / x, x**m, x**m, x**m * exp(-a * x - b / x), x**m * exp(-b * x), 1 / (b + x), 1 / (b + x**2)],
        "unit": [1 / (x * (1 - x)), x**m * (1 - x) ** (a - 1), exp(m * x), x**a / (b + x), -log(x), Abs(x - p)],
        "count": [1, 1 / (x + 1), (x + b) ** -a, (x + 1) * p**x],
    }.items()
    for density in densities
]

# What a parameter of each kind may be, as a function of x of each kind. `a` and `m` are constants.
LINKS = {
    ("real", "real"): [x, x, x, a * x + m, -x, x**2],
    ("real", "positive"): [exp(x), exp(-x), x**2, a + x**2, exp(a * x + m)],
    ("real", "unit"): [1 / (1 + exp(-x)), 1 / (1 + x**2), exp(x) / (a + exp(x))],
    ("positive", "real"): [x, x, log(x), 1 / x, a * x + m, -x],
    ("positive", "positive"): [x, x, x, x, x**2, 1 / x, a * x, x + a, sqrt(x), a / x],
    ("positive", "unit"): [exp(-x), x / (1 + x), a / (a + x), 1 - exp(-a * x)],
    ("unit", "real"): [x, log(x / (1 - x)), a * x + m, log(x)],
    ("unit", "positive"): [x, a * x, -log(x), x / (1 - x), 1 / x],
    ("unit", "unit"): [x, x, x, x, x**2, 1 - x, (1 + 2 * x) / 4, p * x, sqrt(x)],
    ("count", "real"): [x],
    ("count", "positive"): [x + 1, x + a, a / (x + 1)],
    ("count", "unit"): [1 / (x + 2), p ** (x + 1)],
    ("count", "count"): [x + 1, x + n],
}
