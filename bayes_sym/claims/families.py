"""A law in LaTeX, such as `p \\mid x \\sim \\mathrm{Beta}(a + x, b + n - x)`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

import bayes_sym
from bayes_sym.errors import ModelError
from bayes_sym.laws.families import FAMILIES
from bayes_sym.laws.law import Law
from bayes_sym.notation import TexEquation, read_latex

_SPACE = r"(?:\s|&|~|\\[,;!: ])*"
_FONT = r"\\(?:operatorname|math[a-z]+|text[a-z]*)\s*"
_SIZE = r"(?:\\(?:left|right|[Bb]igg?[lr]?)\s*)?"
_LAW = re.compile(
    rf".*?\\sim(?![A-Za-z]){_SPACE}(?P<name>(?:(?:{_FONT})?\{{[^{{}}]*\}}|{_FONT}|\\?[A-Za-z]+)+?){_SPACE}{_SIZE}\((?P<rest>.*)",
    re.DOTALL,
)
_KEYWORD = re.compile(rf"{_SPACE}(?:{_FONT})?\{{?\s*([a-z]{{2,}})\s*\}}?{_SPACE}=(.*)", re.DOTALL)
_SHORT_NAMES = {"n": "normal", "be": "beta", "ga": "gamma", "u": "uniform", "bin": "binomial", "exp": "exponential"}


def read_law(
    source: str | TexEquation, result: Any, symbols: Sequence[Any], where: Mapping[str, Any]
) -> tuple[Law, sp.Basic] | None:
    """The law of the result's variable that a formula with \\sim states, and its condition. None without \\sim."""
    text = source.source if isinstance(source, TexEquation) else source
    if not re.search(r"\\sim(?![A-Za-z])", text):
        return None
    if not isinstance(result, Law):
        raise ModelError(r"the claim, with its \sim, is a law, and the result is not")
    match = _LAW.fullmatch(text)
    name = re.sub(rf"{_FONT}|[^A-Za-z]", "", match["name"]).lower() if match else ""
    family = {known.lower(): known for known in FAMILIES}.get(_SHORT_NAMES.get(name, name))
    if match is None or family is None:
        raise ModelError(rf"\sim must be followed by a family and its parameters: one of {', '.join(sorted(FAMILIES))}")
    arguments, after = _arguments(match["rest"])
    unnamed, named = [], {}
    for argument in arguments:
        keyword = _KEYWORD.fullmatch(argument)
        value = _value(keyword[2] if keyword else argument, symbols, where)
        if keyword:
            named[keyword[1]] = value
        else:
            unnamed.append(value)
    tail = read_latex("0" + after, symbols, where)
    if [side.source for side in tail.sides] != ["0"]:
        raise ModelError(f"only a condition may follow a law, and not {after.strip()}")
    if family == "Normal" and result.has_columns and len(result.variables) == 1 and len(unnamed) == 2:
        return bayes_sym.MultivariateNormal(
            result.variables[0].source, unnamed[0], covariance=unnamed[1]
        ), tail.condition
    try:
        return getattr(bayes_sym, family)(result.only_variable(r"\sim").source, *unnamed, **named), tail.condition
    except TypeError as error:
        raise ModelError(f"these are not the parameters of a {family} law: {error}") from None


def _arguments(text: str) -> tuple[list[str], str]:
    """What stands between the commas up to the closing bracket, and what follows that."""
    arguments, start, depth = [], 0, 0
    for token in re.finditer(rf"{_SIZE}[()\[\]]|\\.|[{{}},]", text):
        sign = "" if token[0] == r"\," else token[0][-1]
        depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        if depth < 0 or (depth == 0 and sign == ","):
            arguments.append(text[start : token.start()])
            start = token.end()
        if depth < 0:
            return arguments, text[start:]
    raise ModelError("the bracket after the family's name is never closed")


def _value(text: str, symbols: Sequence[Any], where: Mapping[str, Any]) -> sp.Basic:
    formula = read_latex(text, symbols, where)
    if formula.relations or formula.subject or formula.condition is not sp.true:
        raise ModelError(f"a parameter of a law is one expression, and not {text.strip()}")
    return formula.sides[0].expr
