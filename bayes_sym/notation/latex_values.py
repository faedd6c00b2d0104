"""The value of each node of a LaTeX formula."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from ..special import Greatest, Least, OrderStatistic
from . import building
from .latex_names import Factor, entries, lone_factor, script_text
from .latex_terms import Term
from .samples import Ranked
from .scope import Range, Scope
from .spelling import LETTERS, Spelling
from .syntax import Node, NotationError, require_pair
from .text_printer import text

_CONSTANTS = {Spelling("π"): sp.pi, Spelling("e"): sp.E, Spelling("∞"): sp.oo, Spelling("γ", "", "E"): sp.EulerGamma}
_BRACKET_FUNCTIONS = {"|": "Abs", "⌊": "floor", "⌈": "ceiling"}
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol|bm)\{\\?(\w+)\}")
_OTHERWISE = ("otherwise", "else", "elsewhere", "o.w", "o/w")


def _unbracketed(node: Node) -> Node:
    """A condition without the brackets around it, so that it is not taken for a value in a list."""
    factor = lone_factor(node)
    inside = entries(factor.base) if factor and factor.is_bare and factor.base.kind == "brackets" else ()
    return inside[0] if len(inside) == 1 and inside[0].kind in ("condition", "conjunction", "relation") else node


@dataclass(frozen=True)
class Evaluator:
    scope: Scope
    phrases: Mapping[str, sp.Basic]
    default_range: Range | None
    first_case: int = 0  # the case that counts where several overlap

    def range_of(self, bases: Iterable[sp.Basic]) -> Range | None:
        """The range of an index that has no limits: the one over which the vectors that it indexes are taken."""
        found = {each for base in bases for each in self.scope.ranges.get(base, ())}
        return self.default_range or (found.pop() if len(found) == 1 else None)

    def within(self, name: Spelling, variable: sp.Symbol) -> Evaluator:
        return replace(self, scope=self.scope.binding(name, variable))

    def variable(self, name: Spelling, node: Node, **assumptions: bool) -> sp.Symbol:
        """The variable of a sum or an integral: the given symbol of that name, or a new one."""
        known = self.scope.scalar(name, node)
        if isinstance(known, sp.Symbol):
            return known
        return sp.Symbol(str(name), **assumptions)

    def value(self, node: Node) -> Any:
        with building.at(node):
            return getattr(self, "_" + node.kind.lower())(node)

    def conditions(self, nodes: tuple[Node, ...]) -> sp.Basic:
        """A list of conditions, in which `x = 0, 1, \\dots, n` is one, and `a, b > 0` is two."""
        if len(nodes) > 1 and (either := next((node for node in nodes if node.kind == "condition"), None)):
            message = 'it is unclear how far "or" reaches among commas: write "and" for the commas, or add brackets'
            raise NotationError(message, either.children[1].position)
        parts, rest = [], list(map(_unbracketed, nodes))
        while rest:
            node = rest.pop(0)
            shared = next((later for later in rest if later.kind != "sum"), node)
            if node.kind == "sum" and shared.kind == "relation" and len(shared.children) == 3:
                node = shared._replace(children=(node, *shared.children[1:]))
                with building.at(node):
                    parts.append(building.condition(self.value(node)))
                continue
            run = next((index for index, later in enumerate(rest) if later.kind != "sum"), len(rest))
            run = run if [sign.text for sign in node.children[1::2]] == ["="] else 0
            listed, rest = rest[:run], rest[run:]
            with building.at(node):
                parts.append(self._enumeration(node, listed) if listed else building.condition(self.value(node)))
        return sp.And(*parts)

    def _enumeration(self, first: Node, listed: list[Node]) -> sp.Basic:
        variable, nodes = self.value(first.children[0]), [first.children[2], *listed]
        dots = next((index for index, node in enumerate(nodes) if script_text(node) == "…"), None)
        values = [self.value(node) for node in nodes[:dots]]
        if dots is None:
            return sp.Or(*(sp.Eq(variable, value) for value in values))
        if not values or len(nodes) > dots + 2 or any(v - values[0] != step for step, v in enumerate(values)):
            raise NotationError("only a run with steps of 1 can be read", first.position)
        last = self.value(nodes[-1]) if len(nodes) > dots + 1 else sp.oo
        return building.between(variable, values[0], last, "[)" if last is sp.oo else "[]")

    def is_bound(self, factor: Factor) -> bool:
        return self._lookup(factor)[0] is not None

    def _lookup(self, factor: Factor) -> tuple[Any, Factor]:
        """What a name stands for, and the marks that are not part of the name."""
        name, node, scope = factor.spelling(), factor.base, self.scope
        if name is None:
            return None, factor
        marks = replace(factor, subscript=None, primes=0)
        array = scope.array(replace(name, subscript=""), node) if factor.subscript else None
        if array is None or not scope.bound & set(factor.subscript_letters()):
            if factor.superscript and not factor.factorials:
                whole = scope.scalar(replace(name, superscript=script_text(factor.superscript)), node)
                if whole is not None:
                    return whole, replace(marks, superscript=None)
            if (value := scope.scalar(name, node)) is not None:
                return value, marks
        if array is not None and factor.subscript:
            inner = lone_factor(factor.subscript)
            if inner is None or inner.base.kind != "brackets":  # x_{(n)} is an order statistic
                return array[tuple(self._indices(factor.subscript))], marks
            if (rank := lone_factor(inner.base)) and rank.is_bare and rank.spelling() in scope.bound:
                return Ranked(array[self.factor(rank)]), marks
        return self._implied(name, factor) or (None, marks)

    def _implied(self, name: Spelling, factor: Factor) -> tuple[Any, Factor] | None:
        """What needs no definition: a sample's mean and its ranks; a transpose, the identity and the ones."""
        node, marks = factor.base, replace(factor, subscript=None, primes=0)
        if (array := self.scope.array(Spelling(name.base), node)) is not None and (ends := self.range_of([array])):
            (lo, hi), index = ends, self.variable(Spelling("i"), node, integer=True)
            if name == Spelling(name.base, "bar") or name == Spelling(name.base, "bar", str(hi)):
                return sp.Sum(array[index], (index, lo, hi)) / (hi - lo + 1), marks
            if extreme := {f"({hi})": Greatest, f"({lo})": Least}.get(name.subscript) if not name.accent else None:
                return extreme(array[index], (index, lo, hi)), marks
            if factor.subscript and not name.accent and name.subscript.startswith("("):
                return OrderStatistic(array[index], (index, lo, hi), self.value(factor.subscript)), marks
        if not self.scope.has_matrices or name.accent:
            return None
        plain = _BOLD.sub(lambda match: LETTERS.get(match[1], match[1]), name.base)
        matrix = self.scope.scalar(replace(name, base=plain, primes=0), node)
        if getattr(matrix, "is_Matrix", False):
            return matrix, replace(factor, subscript=None)
        if plain == "I":
            return sp.Identity(self.value(factor.subscript)) if factor.subscript else building.IDENTITY, marks
        if plain == "indicator" and factor.subscript and entries(factor.subscript)[0].kind == "sum":
            if isinstance(size := self.value(factor.subscript), sp.Symbol):
                return sp.OneMatrix(size, 1), replace(factor, subscript=None)
        return None

    def _indices(self, subscript: Node) -> list[sp.Expr]:
        """`x_{ij}` has two indices, and `x_{2i}` one."""
        leaves = list(subscript.leaves())[1:-1]
        if len(leaves) > 1 and leaves[0].kind == "LETTER" and all(t.kind in ("LETTER", "NUMBER") for t in leaves):
            return [self.factor(Factor(leaf)) for leaf in leaves]
        return [building.operand(self.value(entry)) for entry in entries(subscript)]

    def factor(self, factor: Factor) -> Any:
        if factor.base.kind == "brackets" and factor.subscript and factor.base.children[0].text == "(":
            if script_text(factor.subscript) == "+":
                positive = building.call("Max", [self.value(factor.base), sp.S.Zero])
                return self.decorated(positive, replace(factor, subscript=None))
            rising = building.call("RisingFactorial", [self.value(factor.base), self.value(factor.subscript)])
            return self.decorated(rising, replace(factor, subscript=None))
        if factor.base.kind == "group":
            self._require_visible(factor)
        if not factor.is_name:
            return self.decorated(self.value(factor.base), factor)
        value, marks = self._lookup(factor)
        name = factor.spelling()
        if value is None and name is not None:
            value = sp.I if factor.base[:2] == ("WORD", "i") else _CONSTANTS.get(name)
        if value is None:
            shown = "this" if name is None else name.base if name.base.startswith("\\") else text(str(name)).strip('"')
            raise self.scope.unbound(shown, factor.base, "; `where` defines others")
        return self.decorated(value, marks)

    def _require_visible(self, factor: Factor) -> None:
        """Braces do not show in print, where {a+b}c is a + bc."""
        inside = entries(factor.base)[0]
        if inside.kind == "sum" and (len(inside.children) > 1 or not (factor.is_bare or lone_factor(inside))):
            raise NotationError("braces do not show in print: use brackets to group this", factor.base.position)

    def decorated(self, value: Any, marks: Factor) -> Any:
        """`value` with the factorial and the power that follow it."""
        if marks.primes == 1 and getattr(value, "is_Matrix", False):
            value, marks = value.T, replace(marks, primes=0)
        if marks.subscript or marks.primes:
            raise NotationError("only a name can have a subscript or a prime", marks.base.position)
        if marks.factorials:
            value = building.call("factorial" if marks.factorials == 1 else "factorial2", [value])
        if marks.superscript is None:
            return value
        if getattr(value, "is_Matrix", False) and script_text(marks.superscript) in ("⊤", "T", "t"):
            return value.T
        if script_text(marks.superscript) == "+" and not getattr(value, "is_Matrix", False):
            return building.call("Max", [value, sp.S.Zero])
        return building.power(value, self.value(marks.superscript))

    def _number(self, node: Node) -> sp.Expr:
        return building.number(node)

    def _value(self, node: Node) -> sp.Basic:
        return self.phrases[node.text]

    def _dots(self, node: Node) -> None:
        raise NotationError(r"dots cannot be read: write \sum or \prod", node.position)

    def _condition(self, node: Node) -> sp.Basic:
        return sp.Or(*(building.condition(self.value(child)) for child in node.children[::2]))

    def _conjunction(self, node: Node) -> sp.Basic:
        return sp.And(*(building.condition(self.value(child)) for child in node.children[::2]))

    def _relation(self, node: Node) -> sp.Basic:
        sides, relations = node.children[::2], node.children[1::2]
        if [relation.text for relation in relations] == ["∈"]:
            return self.membership(self.value(sides[0]), sides[1])
        return building.compare([self.value(side) for side in sides], relations)

    def membership(self, member: sp.Expr, node: Node) -> sp.Basic:
        factor = lone_factor(node)
        if factor and factor.is_bare and factor.base.kind == "brackets":
            ends = factor.base.children[0].text + factor.base.children[-1].text
            values = [self.value(entry) for entry in entries(factor.base)]
            if ends == "{}":
                return sp.Or(*(sp.Eq(member, value) for value in values))
            if len(values) == 2 and ends in ("()", "(]", "[)", "[]"):
                return building.between(member, values[0], values[1], ends)
        if factor and factor.base.text == r"\mathbb{R}":
            marks = [script_text(script) for script in (factor.subscript, factor.superscript) if script]
            if marks in ([], ["+"]):
                return building.between(member, sp.S.Zero if marks else -sp.oo, sp.oo, "()")
        raise NotationError("an interval or a finite set is needed here", node.position)

    def _sum(self, node: Node) -> Any:
        factor = lone_factor(node)
        if factor and factor.is_bare and factor.base.kind == "group":
            return self.value(factor.base)
        if len(node.children) == 1:
            return self.value(node.children[0])
        terms, negative = [], False
        for child in node.children:
            if child.kind != "SIGN":
                term = building.operand(self.value(child))
                terms.append(-term if negative else term)
            negative = child.text == "-"
        return building.add(terms)

    def _term(self, node: Node) -> Any:
        return Term(self, [Factor.of(child) for child in node.children]).value()

    def _group(self, node: Node) -> Any:
        require_pair(node.children[0], node.children[-1])
        first, *others = entries(node)
        if others:
            raise NotationError("a list can only follow a known function", others[0].position)
        return self.value(first)

    def _brackets(self, node: Node) -> Any:
        value, function = self._group(node), _BRACKET_FUNCTIONS.get(node.children[0].text)
        if function == "Abs" and getattr(value, "is_Matrix", False):
            function = "Determinant"
        return building.call(function, [value]) if function else value

    def _stacked(self, is_fraction: bool, top: Node, bottom: Node) -> sp.Expr:
        if is_fraction:
            return building.multiply([self.value(top), building.power(self.value(bottom), sp.S.NegativeOne)])
        return building.call("binomial", [self.value(top), self.value(bottom)])

    def _stack(self, node: Node) -> sp.Expr:
        return self._stacked(node.children[0].kind == "FRAC", *node.children[1:])

    def _over(self, node: Node) -> sp.Expr:
        return self._stacked(node.children[1].text == r"\over", *node.children[::2])

    def _radical(self, node: Node) -> sp.Expr:
        order = self.value(node.children[1]) if node.children[0].kind == "ROOT" else sp.Integer(2)
        return building.power(self.value(node.children[-1]), building.power(order, sp.S.NegativeOne))

    def _environment(self, node: Node) -> Any:
        rows = [row.children[::2] for row in node.children[1:-1:2]]
        if node.children[0].text == "cases":
            cases = list(map(self._case, rows))
            first = [case for case in cases[self.first_case :][:1] if case[1] is not sp.true]
            return sp.Piecewise(*first, *(case for case in cases if case not in first))
        return sp.ImmutableMatrix([[self._cell(cell) for cell in row] for row in rows])

    def _cell(self, items: Node) -> sp.Expr:
        if len(items.children) > 1:
            raise NotationError("a cell holds one expression", items.children[1].position)
        return building.operand(self.value(items.children[0]))

    def _case(self, cells: tuple[Node, ...]) -> tuple[sp.Expr, sp.Basic]:
        if len(cells) != 2:
            raise NotationError("a case is a value, then &, then its condition", cells[0].position)
        value, on = cells
        return self._cell(value), sp.true if script_text(on) in _OTHERWISE else self.conditions(on.children[::2])
