"""Read a run of factors: implicit products, functions and their arguments, sums and integrals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from ..special import Greatest, Least
from . import building
from .latex_names import Factor, entries, lone_factor, script_text
from .samples import Ranked, statistics_of
from .signs import FUNCTIONS
from .spelling import Spelling
from .syntax import MAX_NESTING, TOO_DEEP, Node, NotationError, require_pair

if TYPE_CHECKING:
    from .latex_values import Evaluator

# A letter is a function only before brackets with the right number of arguments: (sign, subscripts, arguments).
_LETTER_FUNCTIONS = {
    (sign.text, sign.subscripts, arity - sign.subscripts): name
    for name, sign in FUNCTIONS.items()
    for arity in ((1, 2) if sign.arity < 0 else (sign.arity,))
    if sign.text not in building.WORDS and name not in ("DiracDelta", "hermite", "laguerre", "legendre")
} | {("B", 1, 2): "betainc", ("I", 1, 2): "betainc_regularized", ("W", 1, 1): "LambertW", ("φ", 0, 1): "NormalPdf"}
_SERIES = re.compile(r"\dF\d")
_OVER_AN_INDEX = {r"\sum": sp.Sum, r"\prod": sp.Product, "max": Greatest, "min": Least}
_OPERATORS = ("TIMES", "SLASH", "SIGN")


class Term:
    """Consumes the factors from left to right."""

    def __init__(self, evaluator: Evaluator, factors: Sequence[Factor], depth: int = 0) -> None:
        self.evaluator, self.rest, self.depth = evaluator, list(factors), depth

    def value(self) -> Any:
        return _product(self.parts())

    def parts(self) -> list[list[Any]]:
        """The values of the factors. A sign stays with the factor after it, and a divisor with the one before."""
        parts: list[list[Any]] = []
        previous, divided = None, False
        while self.rest:
            operators = []
            while self.rest and self.rest[0].base.kind in _OPERATORS:
                operators.append(self.rest.pop(0).base)
            if not self.rest:
                raise NotationError("a factor is missing after this", operators[-1].position)
            factor = self.rest[0]
            if previous and not operators:
                if divided:
                    raise building.ambiguous_quotient(factor.base)
                _check_juxtaposition(previous, factor)
            signs = [operator.text for operator in operators]
            remaining, divided = len(self.rest), "/" in signs
            with building.at(factor.base):
                unit = self.unit()
                parts += [] if divided and parts else [[]]
                parts[-1] += [sp.S.NegativeOne] * ("-" in signs)
                parts[-1].append(building.power(unit, sp.S.NegativeOne) if divided else unit)
            previous = factor if len(self.rest) == remaining - 1 else Factor(factor.base._replace(kind="call"))
        return parts

    def unit(self) -> Any:
        """The next factor, with its arguments if it is a function, or its body if it is an operator."""
        head = self.rest.pop(0)
        if self.depth > MAX_NESTING:
            raise NotationError(TOO_DEEP, head.base.position)
        if head.base.kind == "BIG_OPERATOR":
            return self._integral(head) if head.base.text == r"\int" else self._over_an_index(head)
        if self._is_over_a_sample(head):
            return self._over_an_index(head)
        name = self._function_name(head, self.rest[0] if self.rest else None)
        if name is None:
            return self.evaluator.factor(head)
        self.depth += 1
        value = self._applied(name, head)
        self.depth -= 1
        return value

    def _function_name(self, head: Factor, following: Factor | None) -> str | None:
        if head.base.kind not in ("LETTER", "WORD"):
            return None
        text, bound = head.base.text, self.evaluator.is_bound(head)
        if head.base.kind == "WORD" and not bound:
            if text in building.WORDS or text == "indicator" or _SERIES.fullmatch(text):
                return building.WORDS.get(text, text)
        if following is None or following.base.kind != "brackets" or following.base.children[0].text not in "([{":
            return None
        inside = entries(following.base)
        if text in ("I", r"\mathbb{I}") and (inside[0].kind != "sum" or _has_a_set(head)):
            return "indicator"
        name = _LETTER_FUNCTIONS.get((text, int(head.subscript is not None), len(inside)))
        if name and bound and len(inside) == 1 and head.base.kind == "LETTER":
            if text not in "ΓΦψζ":
                return None
            raise NotationError(
                rf"{text} is both a symbol and a function: for a product, write \cdot", head.base.position
            )
        return name

    def _applied(self, name: str, head: Factor) -> Any:
        if name == "indicator" and head.subscript:
            if _has_a_set(head) and self.rest and self.rest[0].base.kind == "brackets" and self.rest[0].is_bare:
                member = self.evaluator.value(self.rest.pop(0).base)
                return building.indicator(self.evaluator.membership(member, entries(head.subscript)[0]))
            return building.indicator(self.evaluator.value(entries(head.subscript)[0]))
        if not self.rest or self.rest[0].base.kind in _OPERATORS:
            raise NotationError(f"{head.base.text} lacks its argument", head.base.position)
        argument = self.rest[0]
        is_enclosed = argument.base.kind == "brackets" and argument.base.children[0].text in "([{"
        if not (is_enclosed or argument.base.kind == "group"):
            return self._call(name, head, [self._bare_argument(head)])
        del self.rest[0]
        require_pair(argument.base.children[0], argument.base.children[-1])
        if argument.superscript and name == "log":
            message = f"{head.base.text}(x)^k is ambiguous: write ({head.base.text} x)^k or {head.base.text}(x^k)"
            raise NotationError(message, argument.superscript.position)
        if _SERIES.fullmatch(name):
            value = self._series(name, argument)
        else:
            value = self._call(name, head, self._listed(name, entries(argument.base)))
        return self.evaluator.decorated(value, argument)

    def _bare_argument(self, head: Factor) -> Any:
        """The x of `\\log x`. It must be clear where it ends."""
        value = self.unit()
        if self.rest and self.rest[0].base.kind not in ("TIMES", "BIG_OPERATOR"):
            if self.rest[0].base.kind != "WORD" or self.rest[0].base.text not in building.WORDS:
                message = f"it is unclear where the argument of {head.base.text} ends: add brackets"
                raise NotationError(message, self.rest[0].base.position)
        return value

    def _call(self, name: str, head: Factor, arguments: list[Any]) -> Any:
        evaluator, order, exponent = self.evaluator, sp.Integer(head.primes), None
        if head.superscript:
            inner = lone_factor(head.superscript)
            exponent = evaluator.value(head.superscript)
            if inner and inner.base.kind == "brackets":
                order, exponent = exponent, None
            elif exponent == -1 and name == "NormalCdf":
                name, exponent = "normal_quantile", None
            elif not (exponent.is_Integer and exponent > 0):
                raise NotationError("this may be an inverse or a power: write it out", head.superscript.position)
        below = [evaluator.value(entry) for entry in entries(head.subscript)] if head.subscript else []
        if name == "digamma":
            name, arguments, order = "polygamma", [order, *arguments], 0
        elif name == "zeta" and order != 0:
            name, arguments, order = "zeta_derivative", [order, *arguments, sp.S.One][:3], 0
        elif name.startswith("betainc"):
            arguments += below if len(below) > 1 else [sp.S.Zero, *below]
        elif name in ("log", "LambertW") and len(arguments) == 1:
            arguments += below
        elif name == "log" or (below and not (name in FUNCTIONS and FUNCTIONS[name].subscripts)):
            raise NotationError(f"{head.base.text} cannot be read with these arguments", head.base.position)
        else:
            arguments = below + arguments
        if order != 0 or head.factorials:
            raise NotationError(f"{head.base.text} cannot be read with this mark", head.base.position)
        value = building.call(name, arguments)
        return value if exponent is None else building.power(value, exponent)

    def _series(self, name: str, argument: Factor) -> sp.Expr:
        listed = [entry for entry in entries(argument.base) if next(entry.leaves()).kind != "DOTS"]
        values = [building.operand(self.evaluator.value(entry)) for entry in listed]
        p, q = int(name[0]), int(name[2])
        if len(values) != p + q + 1:
            raise NotationError(f"{name} takes {p + q + 1} arguments", argument.base.position)
        return sp.hyper(values[:p], values[p:-1], values[-1])

    def _body(self, head: Factor, factors: Sequence[Factor], name: Spelling, variable: sp.Symbol) -> list[list[Any]]:
        if factors and factors[0].base.kind in _OPERATORS:
            raise NotationError(f"{head.base.text} lacks its body", head.base.position)
        inner = self.evaluator.within(name, variable)
        return Term(inner, factors, self.depth + 1).parts() if factors else [[sp.S.One]]

    def _over_an_index(self, head: Factor) -> sp.Expr:
        """A sum, a product or an extreme. The body reaches to the end of the term, but see `_reach`."""
        body, self.rest = self.rest, []
        if not body:
            raise NotationError(f"{head.base.text} lacks its body", head.base.position)
        name, lower, upper = self._index(head, body)
        index = self.evaluator.variable(name, head.base, integer=True)
        parts = self._body(head, body, name, index)
        reach = _reach(parts, index) if head.base.text == r"\prod" else len(parts)
        if head.base.text == r"\prod" and index not in sp.Tuple(*parts[reach - 1]).free_symbols:
            _require_a_clear_end(body, name)
        term = building.operand(_product(parts[:reach]))
        if lower is None or upper is None:
            if not (ends := self.evaluator.range_of(e.base for e in term.atoms(sp.Indexed) if e.has(index))):
                raise NotationError(rf"give the limits, as in {head.base.text}_{{i=1}}^n", head.base.position)
            lower, upper = (ends[side] if end is None else end for side, end in enumerate((lower, upper)))
        if ranked := [each for each in term.atoms(Ranked) if each.has(index)]:
            entry, is_symmetric = ranked[0].args[0], index not in term.xreplace({ranked[0]: sp.Dummy()}).free_symbols
            if not is_symmetric or self.evaluator.range_of([entry.base]) != (lower, upper):
                message = "order statistics are read only where the order does not matter: over the whole sample"
                raise NotationError(f"{message}, with no other use of the index", head.base.position)
            term = term.xreplace({ranked[0]: entry})
        return _product([[_OVER_AN_INDEX[head.base.text](term, (index, lower, upper))], *parts[reach:]])

    def _free_indices(self, factors: Sequence[Factor]) -> set[Spelling]:
        return {name for factor in factors for name in factor.subscript_letters()} - self.evaluator.scope.bound

    def _index(self, head: Factor, body: Sequence[Factor]) -> tuple[Spelling, sp.Expr | None, sp.Expr | None]:
        """The index and its limits: from `i=1`, `1 \\le i \\le n` or `i`; or else the only letter in subscripts."""
        value = self.evaluator.value
        lower, upper = None, value(head.superscript) if head.superscript else None
        if head.subscript:
            below, *others = entries(head.subscript)
            signs = [sign.text for sign in below.children[1::2]] if below.kind == "relation" else []
            if signs == ["="] and head.superscript:
                below, lower = below.children[0], value(below.children[2])
            elif signs == ["≤", "≤"] and not head.superscript:
                lower, below, upper = value(below.children[0]), below.children[2], value(below.children[4])
            factor = lone_factor(below)
            if factor and factor.base.kind == "NUMBER" and not others and head.superscript and lower is None:
                return self._index(replace(head, subscript=None), body)[0], value(below), upper
            if not others and factor and factor.is_bare and (name := factor.spelling()):
                return name, lower, upper
        elif len(letters := self._free_indices(body) or {n for f in body for n in f.subscript_letters()}) == 1:
            return letters.pop(), None, upper
        raise NotationError(rf"give the index and its limits, as in {head.base.text}_{{i=1}}^n", head.base.position)

    def _is_over_a_sample(self, head: Factor) -> bool:
        """Whether a max or min is that of `\\max_i x_i` or `\\max x_i`, and not of a list."""
        if head.base.kind != "WORD" or head.base.text not in _OVER_AN_INDEX or not self.rest:
            return False
        is_list = self.rest[0].base.kind == "brackets" and len(entries(self.rest[0].base)) > 1
        return bool(head.subscript) or (not is_list and len(self._free_indices(self.rest[:1])) == 1)

    def _listed(self, name: str, nodes: Sequence[Node]) -> list[Any]:
        """The arguments of a function. In a max or min, `x_1, \\dots, x_n` is one."""
        dots = next((i for i, node in enumerate(nodes[1:-1], start=1) if script_text(node) == "…"), None)
        if dots is None or name not in ("Max", "Min"):
            return [self.evaluator.value(node) for node in nodes]
        before, (last, *after) = self._listed(name, nodes[:dots]), self._listed(name, nodes[dots + 1 :])
        run = [each for each in before if each.is_Indexed and last.is_Indexed and each.base == last.base]
        starts = [each.indices[0] - step for step, each in enumerate(run) if each.rank == 1]
        if len(set(starts)) != 1 or before[-len(starts) :] != run:
            raise NotationError(r"only a run such as x_1, \dots, x_n can be read", nodes[dots].position)
        index = self.evaluator.variable(Spelling("i"), nodes[dots], integer=True)
        whole = _OVER_AN_INDEX[name.lower()](last.base[index], (index, starts[0], last.indices[0]))
        return [*before[: -len(run)], whole, *after]

    def _integral(self, head: Factor) -> sp.Expr:
        if not (head.subscript and head.superscript):
            raise NotationError("give both limits of the integral", head.base.position)
        end = self._differential(head)
        body, differential, self.rest = self.rest[:end], self.rest[end + 1], self.rest[end + 2 :]
        name = differential.spelling()
        if name is None or differential.factorials:
            raise NotationError("the variable of integration must be a name", differential.base.position)
        if differential.superscript:
            name = replace(name, superscript=script_text(differential.superscript))
            if name not in self.evaluator.scope.scalars:
                raise NotationError("the variable of integration must be a name", differential.base.position)
        variable = self.evaluator.variable(name, differential.base, real=True)
        limits = (self.evaluator.value(head.subscript), self.evaluator.value(head.superscript))
        return sp.Integral(building.operand(_product(self._body(head, body, name, variable))), (variable, *limits))

    def _differential(self, head: Factor) -> int:
        """Where this integral's dx is. If d is also a symbol, dx is upright, follows a thin space, or comes last."""
        d_is_symbol, open_integrals = Spelling("d") in self.evaluator.scope.scalars, 1
        for index, factor in enumerate(self.rest[:-1]):
            open_integrals += factor.base.text == r"\int"
            if factor.base.text == "d" and factor.is_bare and self.rest[index + 1].is_name:
                open_integrals -= factor.base.kind == "WORD" or not d_is_symbol or index == len(self.rest) - 2
                if open_integrals == 0:
                    return index
        raise NotationError(r"an integral ends with \,dx, and a sum inside it needs brackets", head.base.position)


def _product(parts: Sequence[Sequence[Any]]) -> Any:
    factors = [factor for part in parts for factor in part]
    return factors[0] if len(factors) == 1 else building.multiply(factors)


def _reach(parts: Sequence[Sequence[Any]], index: sp.Symbol) -> int:
    """How many parts a product takes: all, unless a statistic first appears after the last use of its index.

    So e^{-tΣx_i} is no part of ∏x_i^k e^{-tΣx_i}, but e^{-x̄} is one of ∏x̄^{x_i} e^{-x̄}.
    """
    values = [sp.Tuple(*part) for part in parts]
    used = max((place for place, value in enumerate(values, start=1) if index in value.free_symbols), default=0)
    within, after = (any(map(statistics_of, side)) for side in (values[:used], values[used:]))
    return used if used and after and not within else len(parts)


def _require_a_clear_end(body: Sequence[Factor], index: Spelling) -> None:
    """Factors without the index may be outside a product, if a dot or the product's own brackets set them apart."""
    nodes = ([node for node in (f.base, f.subscript, f.superscript) if node] for f in body)
    uses = [k for k, own in enumerate(nodes) if any(leaf.text == index.base for n in own for leaf in n.leaves())]
    if not uses or not (after := body[uses[-1] + 1 :]):
        return
    is_enclosed = uses == [0] and body[0].base.kind == "brackets" and body[0].is_bare
    if is_enclosed or any(factor.base.kind == "TIMES" for factor in after):
        message = r"it is unclear whether the product takes this in: put it before \prod, or in the product's brackets"
        raise NotationError(message, after[0].base.position)


def _has_a_set(head: Factor) -> bool:
    """Whether a subscript is a set, as that of 1_{(0, 1)} is."""
    below = lone_factor(head.subscript) if head.subscript else None
    return below is not None and below.base.kind == "brackets" and len(entries(below.base)) > 1


def _check_juxtaposition(left: Factor, right: Factor) -> None:
    after_number = left.base.kind == "NUMBER" and left.is_bare
    if right.base.kind == "NUMBER" and not right.factorials:
        if after_number or (right.superscript is None and (left.is_name or left.superscript)):
            raise NotationError(
                r"this number may belong to what precedes it: write braces or \cdot", right.base.position
            )
    if after_number and right.base.kind == "stack" and right.base.children[0].kind == "FRAC":
        if all(script_text(part).isdigit() for part in right.base.children[1:]):
            raise NotationError(r"this may be a mixed number or a product: write + or \cdot", right.base.position)
    if left.is_name and left.superscript is None and not left.factorials and right.base.kind == "brackets":
        inner = lone_factor(right.base)
        is_name = inner and inner.is_name and inner.superscript is None and not inner.factorials
        if right.base.children[0].text in "([" and right.subscript is None and is_name:
            raise building.ambiguous_call(str(left.spelling()), left.base)
