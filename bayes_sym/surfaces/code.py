"""A closed form as the source of a vectorised Python or R function."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate, count
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.notation import text
from bayes_sym.notation.spelling import ACCENT_NAMES, GREEK_NAMES
from bayes_sym.results.result import Result
from bayes_sym.surfaces.polynomial_forms import call
from bayes_sym.surfaces.scalar_forms import scalar_form
from bayes_sym.surfaces.stable_forms import LARGE
from bayes_sym.surfaces.trials import require_accuracy, wrong_edges

_ALIKE = ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "sign", "expm1", "log1p")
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
    "gap": ("gap({0}, {1})", "gap({0}, {1})"),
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
    "where": "where <- function(test, yes, no) "
    "ifelse(rep_len(test %in% TRUE, max(lengths(list(test, yes, no)))), yes, no)",
    "gap": "gap <- function(a, b) ifelse(a == b | abs(a - b) <= 2^-49*pmin(abs(a), abs(b)), 0, a - b)",
    "whole": "whole <- function(f, ...) { at <- list(...); x <- f(...); slack <- 2^-50*abs(x); "
    "for (k in seq_along(at)) slack <- slack + 2^-19*abs(do.call(f, replace(at, k, list(at[[k]]*(1 - 2^-30)))) - x); "
    "ifelse((abs(x - round(x)) <= pmin(slack, 1e-3)) %in% TRUE, round(x), x) }",
    "xlogy": "xlogy <- function(x, y) x*log(y + (x == 0))",
    "normal_between": "normal_between <- function(a, b) { s <- 1 - 2*(a > -b); s*(pnorm(s*b) - pnorm(s*a)) }",
    "bernstein": "bernstein <- function(u, v, b) { n <- length(b) - 1; s <- b[[1]]; w <- 1; "
    "for (k in 1:n) { w <- w*u*(n - k + 1)/k; s <- s*v + w*b[[k + 1]] }; s }",
}
_PYTHON_HELPERS = {
    "gap": [
        "def gap(a, b):  # a - b, or 0 if that is within rounding",
        "    return np.where((a == b) | (abs(a - b) <= 2**-49*np.minimum(abs(a), abs(b))), 0, a - b)",
    ],
    "whole": [
        "def whole(f, *at):  # f(*at), or the whole number that it is but for rounding",
        "    x = f(*at)",
        "    moves = (abs(f(*at[:k], a*(1 - 2**-30), *at[k + 1:]) - x) for k, a in enumerate(at))",
        "    slack = np.minimum(2**-50*abs(x) + 2**-19*sum(moves), 1e-3)",
        "    return np.where(abs(x - np.rint(x)) <= slack, np.rint(x), x)",
    ],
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
_RESERVED = {*keyword.kwlist, *_R_WORDS.split(), "np", "special", "float", "abs", "sum", "enumerate", *_R_HELPERS}
_EDGED = (sp.floor, sp.ceiling, sp.asin, sp.acos, sp.acosh)  # they jump or end at whole numbers
DEEPEST = 25  # brackets within brackets: R's parser takes 50, and Python's 200


class _Printer(StrPrinter):
    def __init__(self, is_r: bool, names: dict[sp.Symbol, str]) -> None:
        super().__init__({"full_prec": False})
        self.is_r, self.names = is_r, names
        self.locals: dict[str, str] = {}  # the name of each deep part, by its source

    def _shallow(self, source: str) -> str:
        """The source, or a local name for it if its brackets are deep."""
        if max(accumulate((c in "([") - (c in ")]") for c in source)) < DEEPEST:
            return source
        fresh = (name for k in count(1) if (name := f"part{k}") not in (*self.names.values(), *self.locals.values()))
        return self.locals.setdefault(source, next(fresh))

    def call(self, name: str, args: Sequence[Any]) -> str:
        if (pattern := _PATTERNS.get(name, (None, None))[self.is_r]) is None:
            library = "base R" if self.is_r else "SciPy"
            raise ModelError(f"the formula holds {name}, for which {library} has no sound function: use .lambdify")
        return pattern.format(*map(self._print, args))

    def _print(self, expr: Any, **_: Any) -> str:
        return self._shallow(self._written(expr))

    def _written(self, expr: Any) -> str:
        name = type(expr).__name__
        if isinstance(expr, sp.Symbol | sp.Indexed):
            return self.names[expr]
        if isinstance(expr, sp.Rational) and max(abs(expr.p), expr.q) > LARGE:
            return str(super()._print(expr.evalf(17)))
        if isinstance(expr, sp.Add | sp.Mul | sp.Rational | sp.Float):
            return str(super()._print(expr))
        if isinstance(expr, _EDGED) and not _is_exact(expr.args[0]):
            return str(_PATTERNS[name][self.is_r]).format(self._whole(expr.args[0]))
        if isinstance(expr, sp.log) and expr.args[0].is_Add and sp.S.One in expr.args[0].args:
            return self.call("log1p", [sp.Add(*(term for term in expr.args[0].args if term is not sp.S.One))])
        if isinstance(expr, sp.Pow) and not expr.exp.is_integer and expr.base.is_Add and expr.base.has(sp.Max, sp.Min):
            # A base that is held at 0 over a whole region must not round below it.
            expr = sp.Pow(call("gap", *_sides(expr.base, sp.S.Zero)), expr.exp, evaluate=False)
        if isinstance(expr, sp.Pow):
            base, power = (self.parenthesize(arg, PRECEDENCE["Pow"]) for arg in expr.args)
            return (
                self.call("sqrt", [expr.base])
                if expr.exp is sp.S.Half
                else f"{base}{'^' if self.is_r else '**'}{power}"
            )
        if expr.is_Relational and not all(map(_is_exact, expr.args)) and 0 not in (sides := _sides(*expr.args)):
            return f"{self.call('gap', sides)} {expr.rel_op} 0"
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

    def _whole(self, expr: sp.Expr) -> str:
        names = ", ".join(name for each, name in self.names.items() if expr.has(each))
        head = f"function({names})" if self.is_r else f"lambda {names}:"
        return f"whole({head} {self._print(expr)}{', ' * bool(names)}{names})"

    def _cases(self, branches: Sequence[Any]) -> str:
        source, pattern = self._print(sp.nan), str(_PATTERNS["where"][self.is_r])
        for value, test in reversed(branches):
            taken = self._print(value)
            source = taken if test is sp.true else self._shallow(pattern.format(self._print(test), taken, source))
        return source


def _is_exact(expr: sp.Expr) -> bool:
    """Whether doubles give it without rounding, or as the nearest one to a plain number."""
    if type(expr).__name__ in ("floor", "ceiling"):
        return True
    if isinstance(expr, sp.Add | sp.Mul):
        return all(arg.is_integer and _is_exact(arg) for arg in expr.args)
    return bool(expr.is_Atom or expr.is_Indexed)


def _sides(left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Two sums with the same difference, and no minus signs to cancel within them."""
    terms = (*sp.Add.make_args(left), *(-term for term in sp.Add.make_args(right)))
    taken, added = sp.sift(terms, lambda term: term.could_extract_minus_sign(), binary=True)
    return sp.Add(*added), sp.Add(*(-term for term in taken))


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

    def source(entries: list[sp.Expr], is_r: bool, comments: list[str]) -> str:
        printer = _Printer(is_r, names)
        cells = list(map(printer.doprint, entries))
        steps = [f"{part} {'<-' if is_r else '='} {value}" for value, part in printer.locals.items()]
        return (_r if is_r else _python)(name, list(names.values()), steps, cells, result.shape, comments)

    is_r, comments = language.lower() == "r", ["# " + " ".join(note.split()) for note in notes]
    written = source(form.entries, is_r, comments)
    # Both languages do the same arithmetic, so Python's trial serves for R. Only the printer's own words are run.
    namespace: dict[str, Any] = {}
    exec(source(form.entries, False, []), namespace)
    require_accuracy(form, namespace[name], list(names.values()))
    if edges := list(wrong_edges(result, form, namespace[name])):
        return source([call("where", sp.Or(*edges), sp.nan, entry) for entry in form.entries], is_r, comments)
    return written


def _python(
    name: str,
    arguments: list[str],
    steps: list[str],
    cells: list[str],
    shape: tuple[int, int] | None,
    comments: list[str],
) -> str:
    value = cells[0]
    if shape:
        outer = f"np.broadcast({', '.join(arguments or ['0'])}).shape"
        value = f"np.stack(np.broadcast_arrays({', '.join(cells)}), -1).reshape({outer} + {shape})"
    body = [f"{each} = np.asarray({each}, dtype=float)" for each in arguments]
    steps = [*steps, f"return {value}"]
    used = "".join(steps)
    body += [line for helper, source in _PYTHON_HELPERS.items() if f"{helper}(" in used for line in source]
    if any(word in used for word in ("np.where", "whole(", "gap(")):
        body.append('with np.errstate(all="ignore"):  # a branch that is not taken may have no value')
        steps = [f"    {step}" for step in steps]
    body += steps
    imports = "import numpy as np\n" + "from scipy import special\n" * any("special." in line for line in body)
    lines = "".join(f"    {line}\n" for line in (*comments, *body))
    return f"{imports}\n\ndef {name}({', '.join(arguments)}):\n{lines}"


def _r(
    name: str,
    arguments: list[str],
    steps: list[str],
    cells: list[str],
    shape: tuple[int, int] | None,
    comments: list[str],
) -> str:
    value = f"matrix(c({', '.join(cells)}), nrow = {shape[0]}, byrow = TRUE)" if shape else cells[0]
    value = "\n    ".join(["{", *steps, value]) + "\n  }" if steps else value
    helpers = [source for helper, source in _R_HELPERS.items() if f"{helper}(" in value]
    value = f"suppressWarnings({value})" if "where(" in value or "whole(" in value else value
    return (
        f"{name} <- function({', '.join(arguments)}) {{\n"
        + "".join(f"  {line}\n" for line in (*comments, *helpers, value))
        + "}\n"
    )
