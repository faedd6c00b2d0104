"""Families on the line, the half-line, an interval or the circle."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp

from bayes_sym.algebra import functions
from bayes_sym.algebra.calculus import log_derivative
from bayes_sym.algebra.expr import HALF, ONE, PI, Call, Expr
from bayes_sym.algebra.facts import assuming, positive
from bayes_sym.algebra.functions import besseli, beta, cos, gamma
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import absolute, exp, log, sqrt
from bayes_sym.algebra.substitution import refine
from bayes_sym.errors import ModelError
from bayes_sym.laws.family import Ends, Family, Spelt
from bayes_sym.laws.law import Law

if TYPE_CHECKING:
    from bayes_sym.laws.shape import Shape


def _line(*_: Expr) -> Ends:
    return None, None


def _half_line(*_: Expr) -> Ends:
    return 0, None


def _one_of(law: str, **options: Any) -> Spelt:
    """The one keyword that was given, where books disagree on which a parameter is."""
    given = [(name, value) for name, value in options.items() if value is not None]
    if len(given) != 1:
        raise ModelError(f"{law} needs exactly one of the keywords {', '.join(name + '=' for name in options)}")
    return Spelt(*given[0])


_UNIFORM = Family(
    "Uniform",
    {"lo": "real", "hi": "real"},
    density=lambda x, lo, hi: ONE / (hi - lo),
    support=lambda lo, hi: (lo, hi),
    guess=lambda s: [s.lo, s.hi],
    relations=lambda lo, hi: [positive(hi - lo)],
)


def Uniform(x: Any, lo: Any, hi: Any, *, assume: Any = ()) -> Law:
    """Uniform between lo and hi."""
    return _UNIFORM(x, lo, hi, assume=assume)


_BETA = Family(
    "Beta",
    {"a": "positive", "b": "positive"},
    density=lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b),
    support=lambda a, b: (0, 1),
    guess=lambda s: [s.power(0), s.power(1)],
)


def Beta(x: Any, a: Any, b: Any, *, assume: Any = ()) -> Law:
    """The density x^(a - 1) (1 - x)^(b - 1)/B(a, b)."""
    return _BETA(x, a, b, assume=assume)


def _guess_normal(s: Shape) -> list[Expr]:
    curvature, mean, _ = s.square(s.exponent)
    return [mean, -1 / (2 * curvature)]


_SPREADS = {
    "sd": lambda sd: sd * sd,
    "variance": lambda variance: variance,
    "precision": lambda precision: 1 / precision,
}

_NORMAL = Family(
    "Normal",
    {"mean": "real", "variance": "positive"},
    density=lambda x, mean, variance: exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * PI * variance),
    support=_line,
    guess=_guess_normal,
    keywords=("variance",),
    spellings=_SPREADS,
)


def Normal(
    x: Any, mean: Any, *unnamed: Any, sd: Any = None, variance: Any = None, precision: Any = None, assume: Any = ()
) -> Law:
    """Normal, with one of `sd=`, `variance=` and `precision=`."""
    spread = _one_of("Normal", sd=sd, variance=variance, precision=precision)
    return _NORMAL(x, mean, spread, *unnamed, assume=assume)


_LOG_NORMAL = Family(
    "LogNormal",
    {"mean": "real", "variance": "positive"},
    density=lambda x, mean, variance: _NORMAL.density(log(x), mean, variance) / x,
    support=_half_line,
    guess=lambda s: _guess_normal(s.logarithmic()),
    keywords=("variance",),
    spellings=_SPREADS,
)


def LogNormal(
    x: Any, mean: Any, *unnamed: Any, sd: Any = None, variance: Any = None, precision: Any = None, assume: Any = ()
) -> Law:
    """log x is normal, with this mean and one of `sd=`, `variance=` and `precision=`."""
    spread = _one_of("LogNormal", sd=sd, variance=variance, precision=precision)
    return _LOG_NORMAL(x, mean, spread, *unnamed, assume=assume)


_RATES = {"rate": lambda rate: rate, "scale": lambda scale: 1 / scale}

_EXPONENTIAL = Family(
    "Exponential",
    {"rate": "positive"},
    density=lambda x, rate: rate * exp(-rate * x),
    support=_half_line,
    guess=lambda s: [-s.line(s.exponent)[0]],
    keywords=("rate",),
    spellings=_RATES,
)


def Exponential(x: Any, *unnamed: Any, rate: Any = None, scale: Any = None, assume: Any = ()) -> Law:
    """Exponential, with `rate=` or with `scale=`, its mean."""
    return _EXPONENTIAL(x, _one_of("Exponential", rate=rate, scale=scale), *unnamed, assume=assume)


_CHI_SQUARE = Family(
    "ChiSquare",
    {"df": "positive"},
    density=lambda x, df: _GAMMA.density(x, df / 2, HALF),
    support=_half_line,
    guess=lambda s: [2 * s.power(0)] if s.power(0).coefficient.denominator == 2 else [],
)


def ChiSquare(x: Any, df: Any, *, assume: Any = ()) -> Law:
    """Chi-square with df degrees of freedom."""
    return _CHI_SQUARE(x, df, assume=assume)


_GAMMA: Family = Family(
    "Gamma",
    {"shape": "positive", "rate": "positive"},
    density=lambda x, shape, rate: rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape),
    support=_half_line,
    guess=lambda s: [s.power(0), -s.line(s.exponent)[0]],
    keywords=("rate",),
    spellings=_RATES,
)


def Gamma(x: Any, shape: Any, *unnamed: Any, rate: Any = None, scale: Any = None, assume: Any = ()) -> Law:
    """Gamma, with `rate=` or `scale=`."""
    return _GAMMA(x, shape, _one_of("Gamma", rate=rate, scale=scale), *unnamed, assume=assume)


_INVERSE_GAMMA = Family(
    "InverseGamma",
    {"shape": "positive", "scale": "positive"},
    density=lambda x, shape, scale: scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape),
    support=_half_line,
    guess=lambda s: [-s.power(0), -s.exponent_terms[1 / s.t]],
    keywords=("scale",),
)


def InverseGamma(x: Any, shape: Any, *unnamed: Any, scale: Any = None, assume: Any = ()) -> Law:
    """The density is proportional to x^(-shape - 1) exp(-scale/x)."""
    return _INVERSE_GAMMA(x, shape, _one_of("InverseGamma", scale=scale)[1], *unnamed, assume=assume)


_PARETO = Family(
    "Pareto",
    {"shape": "positive", "scale": "positive"},
    density=lambda x, shape, scale: shape * scale**shape / x ** (shape + 1),
    support=lambda shape, scale: (scale, None),
    guess=lambda s: [-s.power(0), s.lo],
    keywords=("shape", "scale"),
)


def _shape_and_scale(family: Family, x: Any, unnamed: tuple[Any, ...], shape: Any, scale: Any, assume: Any) -> Law:
    if unnamed or shape is None or scale is None:
        raise ModelError(f"{family.name} needs the keywords shape= and scale=")
    return family(x, shape, scale, assume=assume)


def Pareto(x: Any, *unnamed: Any, shape: Any = None, scale: Any = None, assume: Any = ()) -> Law:
    """The density is proportional to x^(-shape - 1), above `scale`."""
    return _shape_and_scale(_PARETO, x, unnamed, shape, scale, assume)


_LOMAX = Family(
    "Lomax",
    {"shape": "positive", "scale": "positive"},
    density=lambda x, shape, scale: shape * scale**shape / (scale + x) ** (shape + 1),
    support=_half_line,
    guess=lambda s: [-s.other_line.exponent - 1, -s.other_line.root],
    keywords=("shape", "scale"),
)


def Lomax(x: Any, shape: Any, scale: Any, *, assume: Any = ()) -> Law:
    """The density is proportional to (scale + x)^(-shape - 1)."""
    return _LOMAX(x, shape, scale, assume=assume)


_BETA_PRIME = Family(
    "BetaPrime",
    {"a": "positive", "b": "positive", "scale": "positive"},
    density=lambda x, a, b, scale: scale**b * x ** (a - 1) / ((scale + x) ** (a + b) * beta(a, b)),
    support=_half_line,
    guess=lambda s: [s.power(0), -s.other_line.exponent - s.power(0), -s.other_line.root],
    keywords=("scale",),
)


def BetaPrime(x: Any, a: Any, b: Any, scale: Any = 1, *, assume: Any = ()) -> Law:
    """The density is proportional to x^(a - 1) (scale + x)^(-a - b)."""
    return _BETA_PRIME(x, a, b, scale, assume=assume)


def _guess_student(s: Shape) -> list[Expr]:
    base, exponent = s.other
    _, location, spread = s.square(base)
    return [-2 * exponent - 1, location, sqrt(spread / (-2 * exponent - 1))]


_LOCATION_AND_SCALE = {"location": "real", "scale": "positive"}

_CAUCHY = Family(
    "Cauchy",
    _LOCATION_AND_SCALE,
    density=lambda x, location, scale: scale / (PI * (scale**2 + (x - location) ** 2)),
    support=_line,
    guess=lambda s: _guess_student(s)[1:],
    keywords=("location", "scale"),
)


def Cauchy(x: Any, location: Any = 0, scale: Any = 1, *, assume: Any = ()) -> Law:
    """Cauchy, with the quartiles location ± scale."""
    return _CAUCHY(x, location, scale, assume=assume)


_STUDENT = Family(
    "Student",
    {"df": "positive", **_LOCATION_AND_SCALE},
    density=lambda x, df, location, scale: (
        (1 + ((x - location) / scale) ** 2 / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(HALF, df / 2))
    ),
    support=_line,
    guess=_guess_student,
    keywords=("location", "scale"),
)


def Student(x: Any, df: Any, location: Any = 0, scale: Any = 1, *, assume: Any = ()) -> Law:
    """(x - location)/scale is Student's t with df degrees of freedom."""
    return _STUDENT(x, df, location, scale, assume=assume)


def _guess_laplace(s: Shape) -> list[Expr]:
    [location] = {s.line(test.expr)[1] for kink in kinks(s.kernel, s.variable) for test in tests(kink)}
    with assuming(positive(s.t - location)):
        return [location, -1 / log_derivative(refine(s.kernel), s.variable)]


_LAPLACE = Family(
    "Laplace",
    _LOCATION_AND_SCALE,
    density=lambda x, location, scale: exp(-absolute(x - location) / scale) / (2 * scale),
    support=_line,
    guess=_guess_laplace,
    keywords=("location", "scale"),
)


def Laplace(x: Any, location: Any = 0, scale: Any = 1, *, assume: Any = ()) -> Law:
    """The density is proportional to exp(-|x - location|/scale)."""
    return _LAPLACE(x, location, scale, assume=assume)


def _guess_logistic(s: Shape) -> list[Expr]:
    first, second = s.terms_of(s.other[0])
    slope, location = s.line(log(first / second))
    return [location, 1 / absolute(slope)]


_LOGISTIC = Family(
    "Logistic",
    _LOCATION_AND_SCALE,
    density=lambda x, location, scale: exp((x - location) / scale) / (scale * (1 + exp((x - location) / scale)) ** 2),
    support=_line,
    guess=_guess_logistic,
    keywords=("location", "scale"),
)


def Logistic(x: Any, location: Any = 0, scale: Any = 1, *, assume: Any = ()) -> Law:
    """The cdf is 1/(1 + exp(-(x - location)/scale))."""
    return _LOGISTIC(x, location, scale, assume=assume)


def _guess_gumbel(s: Shape) -> list[Expr]:
    [inner] = [key * weight for key, weight in s.exponent_terms.items() if key is not s.t]
    slope, location = s.line(log(-inner))
    return [location, -1 / slope]


_GUMBEL = Family(
    "Gumbel",
    _LOCATION_AND_SCALE,
    density=lambda x, location, scale: exp((location - x) / scale - exp((location - x) / scale)) / scale,
    support=_line,
    guess=_guess_gumbel,
    keywords=("location", "scale"),
)


def Gumbel(x: Any, location: Any = 0, scale: Any = 1, *, assume: Any = ()) -> Law:
    """The law of maxima, with the cdf exp(-exp(-(x - location)/scale))."""
    return _GUMBEL(x, location, scale, assume=assume)


_RAYLEIGH = Family(
    "Rayleigh",
    {"scale": "positive"},
    density=lambda x, scale: x / scale**2 * exp(-(x**2) / (2 * scale**2)),
    support=_half_line,
    guess=lambda s: [sqrt(-1 / (2 * s.exponent_terms[s.t**2]))],
    keywords=("scale",),
)


def Rayleigh(x: Any, scale: Any, *, assume: Any = ()) -> Law:
    """The density is proportional to x exp(-x²/(2 scale²))."""
    return _RAYLEIGH(x, scale, assume=assume)


_WEIBULL = Family(
    "Weibull",
    {"shape": "positive", "scale": "positive"},
    density=lambda x, shape, scale: shape / x * (x / scale) ** shape * exp(-((x / scale) ** shape)),
    support=_half_line,
    guess=lambda s: [s.power(0), (-s.exponent_terms[s.t ** s.power(0)]) ** (-1 / s.power(0))],
    keywords=("shape", "scale"),
)


def Weibull(x: Any, *unnamed: Any, shape: Any = None, scale: Any = None, assume: Any = ()) -> Law:
    """The chance of outlasting x is exp(-(x/scale)^shape)."""
    return _shape_and_scale(_WEIBULL, x, unnamed, shape, scale, assume)


_INVERSE_GAUSSIAN = Family(
    "InverseGaussian",
    {"mean": "positive", "shape": "positive"},
    density=lambda x, mean, shape: sqrt(shape / (2 * PI * x**3)) * exp(-shape * (x - mean) ** 2 / (2 * mean**2 * x)),
    support=_half_line,
    guess=lambda s: [sqrt(s.exponent_terms[1 / s.t] / s.exponent_terms[s.t]), -2 * s.exponent_terms[1 / s.t]],
    keywords=("mean", "shape"),
)


def InverseGaussian(x: Any, mean: Any, shape: Any, *, assume: Any = ()) -> Law:
    """The inverse Gaussian, whose variance is mean³/shape."""
    return _INVERSE_GAUSSIAN(x, mean, shape, assume=assume)


def _guess_von_mises(s: Shape) -> list[Expr]:
    [(wave, weight), *others] = s.exponent_terms.items()
    if not others and isinstance(call := wave.base, Call) and call.head is sp.cos:
        return [s.line(call.args[0])[1], weight]
    along, across, size = s.wave
    return [functions.call(sp.atan2, across, along), size]


_VON_MISES = Family(
    "VonMises",
    {"location": "real", "concentration": "positive"},
    density=lambda x, location, kappa: exp(kappa * cos(x - location)) / (2 * PI * besseli(0, kappa)),
    support=lambda *_: (-PI, PI),
    guess=_guess_von_mises,
    keywords=("location", "concentration"),
)


def VonMises(x: Any, location: Any, concentration: Any, *, assume: Any = ()) -> Law:
    """An angle in (-π, π), with a density proportional to exp(concentration cos(x - location))."""
    return _VON_MISES(x, location, concentration, assume=assume)
