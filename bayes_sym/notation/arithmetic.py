"""What the two notations share for numbers, names, sums, products and powers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.errors import ModelError
from bayes_sym.special import DataSum

from .abbreviations import unshadowed
from .decimals import in_decimals
from .normal_cdf import with_normal_cdf, with_normal_quantile
from .ordering import (
    Quotient,
    about_its_centre,
    flat_factors,
    is_negative,
    negated,
    ordered_terms,
    over_common_denominator,
    quotient,
)
from .samples import mean_names, whole_sample_operators, with_means
from .signs import MARKS, Sign
from .trees import Phrase, replace, size

Names = Mapping[Any, Any]  # a subexpression, and its name as a string or a symbol
LONG_EXPONENT = 6  # nodes


class Level(IntEnum):
    """How tightly a piece of a formula holds together."""

    LOGIC = 0
    RELATION = 1
    SUM = 2
    OPEN = 3  # Σ and lim, which reach as far right as the product goes
    QUOTIENT = 4  # written with a slash
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class Box(NamedTuple):
    text: str
    level: Level = Level.ATOM


def checked_names(names: Names | None) -> dict[sp.Basic, sp.Symbol]:
    """The user's names, each as a symbol."""
    if names is not None and not isinstance(names, Mapping):
        raise ModelError(f'names are a dict such as {{1 - p: "q"}}, not {names!r}')
    checked = {}
    for part, name in (names or {}).items():
        if not hasattr(part, "_sympy_") and not isinstance(part, sp.Basic):
            raise ModelError(f'a key of names is the SymPy expression to name, as in {{1 - p: "q"}}, not {part!r}')
        if not name or not isinstance(name, str | sp.Symbol | sp.IndexedBase):
            raise ModelError(f"the name of {part} must be a string or a symbol, not {name!r}")
        checked[sp.sympify(part, strict=True)] = sp.Symbol(name) if isinstance(name, str) else name
    return checked


class ArithmeticPrinter(ABC):
    """Prints a node with the method `_ClassName` of its nearest class. Subclasses supply the typography."""

    def __init__(self, names: Names | None = None) -> None:
        self.names = checked_names(names)
        self.letter_e_is_free = True
        self.whole_samples: set[sp.Expr] = set()
        self.means: dict[sp.Expr, sp.Symbol] = {}

    def prepare(self, value: Any) -> sp.Basic:
        """The SymPy tree to print. A string is the name of a symbol, and is never parsed."""
        if isinstance(value, str):
            value = sp.Symbol(value)
        elif isinstance(value, list | tuple):
            value = sp.Tuple(*map(self.prepare, value))
        expr = in_decimals(sp.sympify(value, strict=True))
        for total in expr.atoms(DataSum):
            expr = replace(expr, total, total.as_shown())
        self.names = unshadowed(expr) | self.names
        self.letter_e_is_free &= all(symbol.name != "e" for symbol in expr.atoms(sp.Symbol))
        expr = with_normal_quantile(with_normal_cdf(expr, self.names), self.names)
        self.whole_samples |= (operators := whole_sample_operators(expr))
        self.means |= mean_names(operators, {each.name for each in (*expr.atoms(sp.Symbol), *self.names.values())})
        return expr

    def box(self, expr: sp.Basic) -> Box:
        expr = self.names.get(expr, expr)
        methods = (getattr(self, "_" + kind.__name__, None) for kind in type(expr).__mro__)
        return next(filter(None, methods))(expr)

    def show(self, expr: sp.Basic, level: Level = Level.LOGIC) -> str:
        """The expression, in parentheses unless it holds together at `level`."""
        return self.at_least(self.box(expr), level)

    def at_least(self, box: Box, level: Level) -> str:
        return box.text if box.level >= level else self.fence("(", box.text, ")")

    def listed(self, items: Iterable[sp.Basic]) -> str:
        return ", ".join(map(self.show, items))

    def mark(self, name: str) -> str:
        return self.sign(MARKS[name])

    @abstractmethod
    def sign(self, sign: Sign) -> str: ...

    @abstractmethod
    def fence(self, left: str, inside: str, right: str) -> str: ...

    @abstractmethod
    def name(self, name: str, indices: Sequence[sp.Basic] = ()) -> Box: ...

    @abstractmethod
    def script(self, mark: str, *parts: sp.Basic) -> str:
        """A subscript or superscript, `mark` being `_` or `^`."""

    @abstractmethod
    def decimal(self, digits: str, exponent: int) -> str: ...

    @abstractmethod
    def radical(self, radicand: sp.Expr) -> Box: ...

    @abstractmethod
    def divide(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> Box: ...

    @abstractmethod
    def gap(self, left: str, right: str) -> str:
        """What stands between two factors."""

    def _Symbol(self, symbol: sp.Symbol) -> Box:
        return self.name(symbol.name)

    _MatrixSymbol = _IndexedBase = _Idx = _Str = _Symbol

    def _Phrase(self, phrase: Phrase) -> Box:
        return Box(self.sign(Sign(phrase.name, phrase.latex)))

    def _Indexed(self, indexed: sp.Indexed) -> Box:
        base = self.names.get(indexed.base, indexed.base)
        return self.name(getattr(base, "label", base).name, indexed.indices)

    def _Integer(self, number: sp.Integer) -> Box:
        return Box(str(Decimal(number.p)), Level.SUM if number < 0 else Level.ATOM)  # str(int) has a limit

    def _Float(self, number: sp.Float) -> Box:
        digits, _, exponent = sp.sstr(number, full_prec=False).partition("e")
        if not exponent and sp.sstr(number, full_prec=True).endswith("."):  # 1163.7 to four digits is not 1164.0
            digits = digits.removesuffix(".0")
        level = Level.SUM if number < 0 else Level.QUOTIENT if exponent else Level.ATOM
        return Box(self.decimal(digits.removesuffix(".0"), int(exponent)) if exponent else digits, level)

    def _constant(self, constant: sp.Basic) -> Box:
        return Box(self.mark(type(constant).__name__))

    _Pi = _Infinity = _ComplexInfinity = _NaN = _EulerGamma = _ImaginaryUnit = _constant

    def _NegativeInfinity(self, _: sp.Basic) -> Box:
        return Box("-" + self.mark("Infinity"), Level.SUM)

    def _Exp1(self, _: sp.Basic) -> Box:
        return Box("e" if self.letter_e_is_free else self.mark("exp") + "(1)")

    def _UnevaluatedExpr(self, held: sp.Expr) -> Box:
        return self.box(held.args[0])

    def _with_names(self, parts: Iterable[sp.Expr], kind: Any) -> list[sp.Expr]:
        """The terms or factors, with each run that the user has named replaced by its name."""
        remaining = list(parts)
        for named in sorted((n for n in self.names if type(n) is kind), key=size, reverse=True):
            if all(arg in remaining for arg in named.args):
                for arg in named.args:
                    remaining.remove(arg)
                remaining.append(self.names[named])
        return [self.names.get(part, part) for part in remaining]

    def signed_terms(self, total: sp.Add) -> list[tuple[str, sp.Expr]]:
        """Each term without its sign, and what is written before it."""
        means = {node / node.limits[0][2]: name for node, name in self.means.items()}
        terms = ordered_terms([means.get(term, term) for term in self._with_names(total.args, sp.Add)])
        signs = [" - " if is_negative(term) else " + " for term in terms]
        signs[0] = signs[0].strip(" +")
        return [(sign, negated(term) if "-" in sign else term) for sign, term in zip(signs, terms, strict=True)]

    def _Add(self, total: sp.Add) -> Box:
        if (fraction := over_common_denominator(total)) and not any(term in self.names for term in total.args):
            return self.divide(fraction[:1], fraction[1:])
        return Box("".join(sign + self.show(term, Level.OPEN) for sign, term in self.signed_terms(total)), Level.SUM)

    def quotient(self, expr: sp.Expr) -> Quotient:
        return quotient(with_means(self._with_names(flat_factors(expr), sp.Mul), self.means))

    def _Mul(self, expr: sp.Expr) -> Box:
        parts = self.quotient(expr)
        box = self.divide(parts.above, parts.below) if parts.below else self.multiply(map(self.box, parts.above))
        return Box("-" + self.at_least(box, Level.OPEN), Level.SUM) if parts.negative else box

    _Rational = _Mul

    def multiply(self, factors: Iterable[Box]) -> Box:
        boxes = list(factors)
        if len(boxes) < 2:
            return boxes[0] if boxes else Box("1")
        ends_open = boxes[-1].level is Level.OPEN
        pieces = [self.at_least(box, Level.PRODUCT) for box in boxes]
        if ends_open:
            pieces[-1] = boxes[-1].text
        gaps = ["", *map(self.gap, pieces, pieces[1:])]
        return Box("".join(map(str.__add__, gaps, pieces)), Level.OPEN if ends_open else Level.PRODUCT)

    def slash(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> Box:
        top, bottom = self.multiply(map(self.box, above)), self.multiply(map(self.box, below))
        return Box(f"{self.at_least(top, Level.PRODUCT)}/{self.at_least(bottom, Level.POWER)}", Level.QUOTIENT)

    def _Pow(self, power: sp.Pow) -> Box:
        if power.exp is sp.S.Half:
            return self.radical(power.base)
        if is_negative(power.exp) and quotient([power]).below:
            return self._Mul(power)
        base = about_its_centre(power.base) if power.exp.is_even and power.base not in self.names else power.base
        return self.raised(base, self.script("^", power.exp))

    def raised(self, base: sp.Basic, superscript: str) -> Box:
        return Box(self.show(base, Level.ATOM) + superscript, Level.POWER)

    def is_long_exponential(self, expr: sp.Expr) -> bool:
        if not isinstance(expr, sp.exp):
            return False
        exponent = self.names.get(expr.exp, expr.exp)
        return not self.letter_e_is_free or size(exponent) > LONG_EXPONENT or exponent.has(sp.Function, sp.Sum)

    def _exp(self, power: sp.exp) -> Box:
        if self.is_long_exponential(power):
            return Box(self.mark("exp") + self.fence("{", self.show(power.exp), "}"), Level.POWER)
        return Box("e" + self.script("^", power.exp), Level.POWER)
