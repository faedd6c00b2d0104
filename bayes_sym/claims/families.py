"""A law in LaTeX, such as `p \\mid x \\sim \\mathrm{Beta}(a + x, b + n - x)`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp

import bayes_sym
from bayes_sym.claims.laws import is_whole_support, range_in
from bayes_sym.claims.left_sides import law_meant
from bayes_sym.errors import ModelError
from bayes_sym.laws.families import FAMILIES
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import normalised
from bayes_sym.laws.restrictions import restricted_prior
from bayes_sym.notation import Formula, TexEquation, read_latex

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
_DEGREES = r"_\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|\w)"
_CHI_SQUARE = re.compile(rf"(?<=\\sim){_SPACE}\\chi\s*(?:\^\{{?2\}}?\s*(?:{_DEGREES})?|{_DEGREES}\s*\^\{{?2\}}?)")
_KEYWORD = re.compile(rf"{_SPACE}(?:{_FONT})?\{{?\s*([a-z]{{2,}})\s*\}}?{_SPACE}=(.*)", re.DOTALL)
_SHORT_NAMES = {"n": "normal", "be": "beta", "ga": "gamma", "u": "uniform", "bin": "binomial", "exp": "exponential"}


class StatedLaw(NamedTuple):
    """The true and the claimed law of what stands before \\sim, and the claim's condition."""

    truth: Law
    claim: Law
    condition: sp.Basic
    is_loose: bool  # whether it is given a value of a name that is not defined


def read_law(
    source: str | TexEquation, result: Any, symbols: Sequence[Any], where: Mapping[str, Any]
) -> StatedLaw | None:
    """What a formula with \\sim says of the result's variable, or of a function of it. None without \\sim."""
    text = source.source if isinstance(source, TexEquation) else source
    if not re.search(r"\\sim(?![A-Za-z])", text):
        return None
    if not isinstance(result, Law):
        raise ModelError(r"the claim, with its \sim, is a law, and the result is not")
    text = _REMARK.sub(r"\\sim ", text)
    text = _CHI_SQUARE.sub(lambda m: " ChiSquare" + (f"({df})" if (df := m[1] or m[2]) else ""), text)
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
    truth, seen = _law_of(match["subject"], result, symbols, where)
    if family == "Normal" and truth.has_columns and len(truth.variables) == 1 and len(unnamed) == 2:
        claim = bayes_sym.MultivariateNormal(truth.variables[0].source, unnamed[0], covariance=unnamed[1])
    else:
        try:
            claim = getattr(bayes_sym, family)(truth.only_variable(r"\sim").source, *unnamed, **named)
        except TypeError as error:
            raise ModelError(f"these are not the parameters of a {family} law: {error}") from None
    span, condition = range_in(tail.condition, truth.variables)
    gone, condition = range_in(condition, set(result.variables) - truth.symbols)
    if not is_whole_support(result, gone):
        raise ModelError(f"{gone} is not about what stands before the bar: put it after the bar, or use .truncate")
    if not is_whole_support(claim, span & condition):  # a range is part of the law
        claim = normalised(restricted_prior(claim, [span])[0])
    return StatedLaw(truth, claim, condition & seen.condition, any(item.is_loose for item in seen.left.given))


def _law_of(subject: str, law: Law, symbols: Sequence[Any], where: Mapping[str, Any]) -> tuple[Law, Formula]:
    """The law of what stands before \\sim, and that as the left side of a density.

    A name that is not defined stands for the variable.
    """
    text = re.sub(rf"\\begin\{{\w+\}}|\\(?:left|right)\.|^{_SPACE}|&|{_SPACE}$", "", subject).strip()
    is_bracketed = re.fullmatch(rf"{_SIZE}[(\[](.*{_BAR}.*?){_SIZE}[)\]]", text, re.DOTALL)
    text, *given = re.split(_BAR, is_bracketed[1] if is_bracketed else text, maxsplit=1) if text[:1] != "|" else [text]
    seen = read_latex(rf"\pi(\cdot \mid {''.join(given)}) \propto 1", symbols, where)
    named = read_latex(text + " = 0", symbols, where) if text.strip() else None
    if named is None or (named.subject and not named.relations and named.condition is sp.true):
        return law_meant(law, (), seen.left.given), seen
    function, own = _value(text, symbols, where), [variable.source for variable in law.variables]
    if function not in own and (function.is_Matrix or not function.has(*own)):
        raise ModelError(rf"the result is a law of {', '.join(map(str, own))}, and \sim speaks of {text.strip()}")
    law = law_meant(law, [function], seen.left.given)
    return law if function in own else law.transform(sp.Dummy(f"({function})", real=True), function), seen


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
