"""A closed form as the source of a vectorised Python or R function."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.notation import text
from bayes_sym.notation.spelling import ACCENT_NAMES, GREEK_NAMES
from bayes_sym.results.result import Result
from bayes_sym.surfaces.scalar_forms import scalar_form
from bayes_sym.surfaces.stable_forms import LARGE
from bayes_sym.surfaces.trials import require_accuracy

_ALIKE = ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "sign", "expm1")
# By the name of the SymPy class: the pattern in Python, and in base R if it has one.
# SciPy's 2F1, U and parabolic cylinder functions are left out: they give wrong digits at ordinary arguments.
# Its zeta has no value below 1.
_PATTERNS: dict[str, tuple[str, str | None]] = {
    **{name: (f"np.{name}({{0}})", f"{name}({{0}})") for name in _ALIKE},
    **{f"a{name}": (f"np.arc{name}({{0}})", f"a{name}({{0}})") for name in _ALIKE[3:9]},
    "atan2": ("np.arctan2({0}, {1})", "atan2({0}, {1})"),
    "ceiling": ("np.ceil({0})", "ceiling({0})"),
    "Abs": ("np.abs({0})", "abs({0})"),
    "Max": ("np.maximum({0}, {1})", "pmax({0}, {1})"),
    "Min": ("np.minimum({0}, {1})", "pmin({0}, {1})"),
    "Pi": ("np.pi", "pi"),
    "Exp1": ("np.e", "exp(1)"),
    "EulerGamma": ("np.euler_gamma", "(-digamma(1))"),
    "Infinity": ("np.inf", "Inf"),
    "NegativeInfinity": ("-np.inf", "-Inf"),
    "NaN": ("np.nan", "NaN"),
    "BooleanTrue": ("True", "TRUE"),
    "BooleanFalse": ("False", "FALSE"),
    "where": ("np.where({0}, {1}, {2})", "where({0}, {1}, {2})"),
    "xlogy": ("special.xlogy({0}, {1})", "xlogy({0}, {1})"),
    "gamma": ("special.gamma({0})", "gamma({0})"),
    "scale": ("np.exp({0})", "exp({0})"),
    "gamma_sign": ("((-1.0)**np.minimum(np.floor({0}), 0))", "((-1)^pmin(floor({0}), 0))"),
    "loggamma": ("special.gammaln({0})", "lgamma({0})"),
    "factorial": ("special.gamma(1 + {0})", "factorial({0})"),
    "beta": ("special.beta({0}, {1})", "beta({0}, {1})"),
    "logbeta": ("special.betaln({0}, {1})", "lbeta({0}, {1})"),
    "binomial": ("special.binom({0}, {1})", "choose({0}, {1})"),
    "polygamma": ("special.polygamma({0}, {1})", "psigamma({1}, {0})"),
    "NormalCdf": ("special.ndtr({0})", "pnorm({0})"),
    "normal_between": ("normal_between({0}, {1})", "normal_between({0}, {1})"),
    "erf": ("special.erf({0})", "(2*pnorm(sqrt(2)*({0})) - 1)"),
    "erfc": ("special.erfc({0})", "(2*pnorm(-sqrt(2)*({0})))"),
    "erfinv": ("special.erfinv({0})", "(qnorm((1 + {0})/2)/sqrt(2))"),
    "erfcinv": ("special.erfcinv({0})", "(-qnorm(({0})/2)/sqrt(2))"),
    "lower_share": ("special.gammainc({0}, {1})", "pgamma({1}, {0})"),
    "upper_share": ("special.gammaincc({0}, {1})", "pgamma({1}, {0}, lower.tail = FALSE)"),
    "beta_share": ("special.betainc({0}, {1}, {2})", "pbeta({2}, {0}, {1})"),
    "besseli": ("special.iv({0}, {1})", "besselI({1}, {0})"),
    "besselk": ("special.kv({0}, {1})", "besselK({1}, {0})"),
    "log_besseli": ("(np.log(special.ive({0}, {1})) + {1})", "(log(besselI({1}, {0}, TRUE)) + {1})"),
    "log_besselk": ("(np.log(special.kve({0}, {1})) - ({1}))", "(log(besselK({1}, {0}, TRUE)) - ({1}))"),
    "besselj": ("special.jv({0}, {1})", "besselJ({1}, {0})"),
    "erfi": ("special.erfi({0})", None),
    "Ei": ("special.expi({0})", None),
    "hurwitz": ("special.zeta({0}, {1})", None),
    "owens_t": ("special.owens_t({0}, {1})", None),
    "hyper01": ("special.hyp0f1({0}, {1})", None),
    "hyper11": ("special.hyp1f1({0}, {1}, {2})", None),
}
_R_HELPERS = {
    "where": "where <- function(test, yes, no) ifelse(rep_len(test, max(lengths(list(test, yes, no)))), yes, no)",
    "xlogy": "xlogy <- function(x, y) x*log(y + (x == 0))",
    "normal_between": "normal_between <- function(a, b) { s <- 1 - 2*(a > -b); s*(pnorm(s*b) - pnorm(s*a)) }",
    "bernstein": "bernstein <- function(u, v, b) { n <- length(b) - 1; s <- b[[1]]; w <- 1; "
    "for (k in 1:n) { w <- w*u*(n - k + 1)/k; s <- s*v + w*b[[k + 1]] }; s }",
}
_PYTHON_HELPERS = {
    "normal_between": [
        "def normal_between(a, b):  # Φ(b) - Φ(a), from the nearer tail",
        "    s = np.where(a > -b, -1, 1)",
        "    return s*(special.ndtr(s*b) - special.ndtr(s*a))",
    ],
    "bernstein": [
        "def bernstein(u, v, b):  # Σ b[k] C(n, k) u^k v^(n - k)",
        "    s, w = b[0], 1.0",
        "    for k in range(1, len(b)):",
        "        w = w*u*(len(b) - k)/k",
        "        s = s*v + w*b[k]",
        "    return s",
    ],
}
_R_WORDS = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA pi"
_RESERVED = {*keyword.kwlist, *_R_WORDS.split(), "np", "special", "float", *_R_HELPERS}


class _Printer(StrPrinter):
    def __init__(self, is_r: bool, names: dict[sp.Symbol, str]) -> None:
        super().__init__({"full_prec": False})
        self.is_r, self.names = is_r, names

    def call(self, name: str, args: Sequence[Any]) -> str:
        if (pattern := _PATTERNS.get(name, (None, None))[self.is_r]) is None:
            library = "base R" if self.is_r else "SciPy"
            raise ModelError(f"the formula holds {name}, for which {library} has no sound function: use .lambdify")
        return pattern.format(*map(self._print, args))

    def _print(self, expr: Any, **_: Any) -> str:
        name = type(expr).__name__
        if isinstance(expr, sp.Symbol | sp.Indexed):
            return self.names[expr]
        if isinstance(expr, sp.Rational) and max(abs(expr.p), expr.q) > LARGE:
            return str(super()._print(expr.evalf(17)))
        if isinstance(expr, sp.Add | sp.Mul | sp.Rational | sp.Float):
            return str(super()._print(expr))
        if isinstance(expr, sp.Pow):
            base, power = (self.parenthesize(arg, PRECEDENCE["Pow"]) for arg in expr.args)
            return (
                self.call("sqrt", [expr.base])
                if expr.exp is sp.S.Half
                else f"{base}{'^' if self.is_r else '**'}{power}"
            )
        if expr.is_Relational:
            return f"{self._print(expr.lhs)} {expr.rel_op} {self._print(expr.rhs)}"
        if isinstance(expr, sp.And | sp.Or):
            return (" & " if name == "And" else " | ").join(f"({self._print(arg)})" for arg in expr.args)
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr.args)
        if isinstance(expr, sp.Max | sp.Min) and len(expr.args) > 2:
            return self.call(name, [expr.args[0], expr.func(*expr.args[1:], evaluate=False)])
        if name == "bernstein":
            share, rest, *weights = map(self._print, expr.args)
            return f"bernstein({share}, {rest}, {('list({})' if self.is_r else '[{}]').format(', '.join(weights))})"
        if isinstance(expr, sp.hyper):
            return self.call(f"hyper{len(expr.ap)}{len(expr.bq)}", [*expr.ap, *expr.bq, expr.argument])
        return self.call(name, [*expr.args, expr.args[0]] if name == "beta" else expr.args)

    def _cases(self, branches: Sequence[Any]) -> str:
        if not branches or branches[0][1] is sp.true:
            return self._print(branches[0][0] if branches else sp.nan)
        pattern = str(_PATTERNS["where"][self.is_r])
        return pattern.format(self._print(branches[0][1]), self._print(branches[0][0]), self._cases(branches[1:]))


def _identifiers(symbols: Sequence[sp.Symbol], taken: set[str]) -> dict[sp.Symbol, str]:
    """An ASCII name for each symbol that is legal in both languages."""
    names: dict[sp.Symbol, str] = {}
    for symbol in symbols:
        spelt = "".join(
            GREEK_NAMES.get(c) or ACCENT_NAMES.get(c, c) for c in unicodedata.normalize("NFKD", str(symbol))
        )
        name = re.sub(r"[^A-Za-z0-9]+", "_", spelt).strip("_")
        name = name if name[:1].isalpha() else "v" + name
        while name in taken or name in names.values():
            name += "_"
        names[symbol] = name
    return names


def code(result: Result, language: str = "python", name: str = "f") -> str:
    """A function of a law's variables and then of the other symbols, in alphabetical order."""
    if not isinstance(language, str) or language.lower() not in ("python", "r"):
        raise ModelError(f'the language is "python" or "r", not {language!r}')
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or name in _RESERVED:
        raise ModelError(f"{name!r} cannot name a function: use letters, digits and _, and no reserved word")
    if not result.closed_form or isinstance(result.expr, sp.Set):
        raise ModelError("only a closed formula can be written as code: use .lambdify for this result")
    form = scalar_form(result)
    names = _identifiers(list(form.arguments), _RESERVED)
    notes = [repr(result) if isinstance(result, Law) else text(result.expr)]
    notes += [f"{names[each]}: {meaning}" for each, meaning in form.arguments.items() if names[each] != str(meaning)]

    def source(is_r: bool, comments: list[str]) -> str:
        cells = list(map(_Printer(is_r, names).doprint, form.entries))
        return (_r if is_r else _python)(name, list(names.values()), cells, result.shape, comments)

    written = source(language.lower() == "r", ["# " + " ".join(note.split()) for note in notes])
    # Both languages do the same arithmetic, so Python's trial serves for R. Only the printer's own words are run.
    namespace: dict[str, Any] = {}
    exec(source(False, []), namespace)
    require_accuracy(form, namespace[name], list(names.values()))
    return written


def _python(
    name: str, arguments: list[str], cells: list[str], shape: tuple[int, int] | None, comments: list[str]
) -> str:
    value = cells[0]
    if shape:
        outer = f"np.broadcast({', '.join(arguments or ['0'])}).shape"
        value = f"np.stack(np.broadcast_arrays({', '.join(cells)}), -1).reshape({outer} + {shape})"
    body = [f"{each} = np.asarray({each}, dtype=float)" for each in arguments]
    body += [line for helper, source in _PYTHON_HELPERS.items() if f"{helper}(" in value for line in source]
    if "np.where" in value:
        body += [
            'with np.errstate(all="ignore"):  # a branch that is not taken may have no value',
            f"    return {value}",
        ]
    else:
        body.append(f"return {value}")
    imports = "import numpy as np\n" + "from scipy import special\n" * any("special." in line for line in body)
    lines = "".join(f"    {line}\n" for line in (*comments, *body))
    return f"{imports}\n\ndef {name}({', '.join(arguments)}):\n{lines}"


def _r(name: str, arguments: list[str], cells: list[str], shape: tuple[int, int] | None, comments: list[str]) -> str:
    value = f"matrix(c({', '.join(cells)}), nrow = {shape[0]}, byrow = TRUE)" if shape else cells[0]
    helpers = [source for helper, source in _R_HELPERS.items() if f"{helper}(" in value]
    value = f"suppressWarnings({value})" if "where(" in value else value
    return (
        f"{name} <- function({', '.join(arguments)}) {{\n"
        + "".join(f"  {line}\n" for line in (*comments, *helpers, value))
        + "}\n"
    )
