"""A law in LaTeX, such as `p \\mid x \\sim \\mathrm{Beta}(a + x, b + n - x)`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp

import bayes_sym
from bayes_sym.algebra import facts
from bayes_sym.errors import ModelError
from bayes_sym.laws.families import FAMILIES
from bayes_sym.laws.law import Law
from bayes_sym.notation import TexEquation, read_latex
from bayes_sym.results import inputs
from bayes_sym.results.setting import interior

_SPACE = r"(?:\s|&|~|\\[,;!: ])*"
_FONT = r"\\(?:operatorname|math[a-z]+|text[a-z]*)\s*"
_SIZE = r"(?:\\(?:left|right|[Bb]igg?[lr]?)\s*)?"
_BAR = r"(?:\\(?:middle|[Bb]igg?m?|right)\s*)?(?:\||\\(?:mid|vert)(?![A-Za-z]))"
_LAW = re.compile(
    rf"(?P<subject>.*?)\\sim(?![A-Za-z]){_SPACE}"
    rf"(?P<name>(?:(?:{_FONT})?\{{[^{{}}]*\}}|{_FONT}|\\?[A-Za-z]+)+?){_SPACE}{_SIZE}\((?P<rest>.*)",
    re.DOTALL,
)
_REMARK = re.compile(r"\\(?:overset|stackrel|underset)\s*\{(?:[^{}]|\{[^{}]*\})*\}\s*\{?\s*\\sim\s*\}?")  # such as iid
_KEYWORD = re.compile(rf"{_SPACE}(?:{_FONT})?\{{?\s*([a-z]{{2,}})\s*\}}?{_SPACE}=(.*)", re.DOTALL)
_SHORT_NAMES = {"n": "normal", "be": "beta", "ga": "gamma", "u": "uniform", "bin": "binomial", "exp": "exponential"}


class StatedLaw(NamedTuple):
    """The true and the claimed law of what stands before \\sim, and the claim's condition."""

    truth: Law
    claim: Law
    condition: sp.Basic


def read_law(
    source: str | TexEquation, result: Any, symbols: Sequence[Any], where: Mapping[str, Any]
) -> StatedLaw | None:
    """What a formula with \\sim says of the result's variable, or of a function of it. None without \\sim."""
    text = source.source if isinstance(source, TexEquation) else source
    if not re.search(r"\\sim(?![A-Za-z])", text):
        return None
    if not isinstance(result, Law):
        raise ModelError(r"the claim, with its \sim, is a law, and the result is not")
    match = _LAW.fullmatch(_REMARK.sub(r"\\sim ", text))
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
    truth = _law_of(match["subject"], result, symbols, where)
    if family == "Normal" and truth.has_columns and len(truth.variables) == 1 and len(unnamed) == 2:
        claim = bayes_sym.MultivariateNormal(truth.variables[0].source, unnamed[0], covariance=unnamed[1])
        return StatedLaw(truth, claim, tail.condition)
    try:
        claim = getattr(bayes_sym, family)(truth.only_variable(r"\sim").source, *unnamed, **named)
    except TypeError as error:
        raise ModelError(f"these are not the parameters of a {family} law: {error}") from None
    return StatedLaw(truth, claim, tail.condition)


def _law_of(subject: str, law: Law, symbols: Sequence[Any], where: Mapping[str, Any]) -> Law:
    """The law of what stands before \\sim and before any bar. A name that is not defined stands for the variable."""
    text = re.sub(rf"\\begin\{{\w+\}}|\\left\.|^{_SPACE}|&|{_SPACE}$", "", subject).strip()
    is_bracketed = re.fullmatch(rf"{_SIZE}[(\[](.*{_BAR}.*?){_SIZE}[)\]]", text, re.DOTALL)
    text = re.split(_BAR, is_bracketed[1] if is_bracketed else text)[0] if not text.startswith("|") else text
    if not text.strip() or read_latex(text + " = 0", symbols, where).subject:
        return law
    function, own = _value(text, symbols, where), [variable.source for variable in law.variables]
    if function in own:
        return law if len(own) == 1 else law.marginal(function)
    if function.is_Matrix or not function.has(*own):
        raise ModelError(rf"the result is a law of {', '.join(map(str, own))}, and \sim speaks of {text.strip()}")
    return law.transform(sp.Dummy(f"({function})", real=True), function)


def jacobian(result: Any, arguments: Sequence[sp.Basic]) -> sp.Expr:
    """What turns a density in the left side's arguments, such as π(μ, σ²), into one in the law's own variables."""
    own = {variable.source: variable for variable in result.variables} if isinstance(result, Law) else {}
    stretch = sp.S.One
    for argument in (each for each in arguments if each not in own and each.free_symbols & own.keys()):
        [variable, *others] = argument.free_symbols & own.keys()
        slope = argument.diff(variable)
        with facts.under(result.given.given(*map(interior, result.given.conditions))):
            if others or not facts.has_one_sign(inputs.expression(slope, "the left side")):
                raise ModelError(f"a density in {argument} needs the law of that: use .transform")
        stretch *= abs(slope)
    return stretch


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
