"""A factor of a LaTeX term, taken apart into its base and its scripts, and the name that it may spell."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .spelling import Spelling
from .syntax import Node, NotationError


@dataclass(frozen=True)
class Factor:
    base: Node
    subscript: Node | None = None
    superscript: Node | None = None
    primes: int = 0
    factorials: int = 0

    @classmethod
    def of(cls, node: Node) -> Factor:
        """A factor of the grammar. An operator between factors is its own base."""
        if node.kind != "factor":
            return cls(node)
        factor = cls(node.children[0])
        if factor.base.kind == "group" and (inner := lone_factor(factor.base)) and inner.is_name:
            factor = inner if inner.superscript is None and not inner.factorials else factor
        for mark in node.children[1:]:
            kind = next(mark.leaves()).kind
            if kind == "PRIME":
                factor = replace(factor, primes=factor.primes + 1)
            elif kind == "BANG" and factor.superscript is None and factor.factorials < 2:
                factor = replace(factor, factorials=factor.factorials + 1)
            elif kind == "SUBSCRIPT" and factor.subscript is None and not factor.factorials:
                factor = replace(factor, subscript=mark.children[1])
            elif kind == "SUPERSCRIPT" and factor.superscript is None:
                factor = replace(factor, superscript=mark.children[1])
            else:
                raise NotationError("it is unclear what this applies to: add brackets", mark.position)
        return factor

    @property
    def is_name(self) -> bool:
        return self.base.kind in ("LETTER", "WORD", "accent")

    @property
    def is_bare(self) -> bool:
        return self == Factor(self.base)

    def spelling(self) -> Spelling | None:
        """The name that the base, the subscript and the primes spell."""
        name = Spelling(self.base.text)
        if self.base.kind == "accent":
            accent, group = self.base.children
            inner = lone_factor(group)
            under = inner.spelling() if inner and inner.superscript is None and not inner.factorials else None
            if under is None or under.accent or (under.subscript and self.subscript):
                return None
            name = replace(under, accent=accent.text)
        elif not self.is_name:
            return None
        subscript = script_text(self.subscript) if self.subscript else name.subscript
        return replace(name, subscript=subscript, primes=name.primes + self.primes)

    def subscript_letters(self) -> Iterator[Spelling]:
        """The letters in this factor's subscript, and in the subscripts inside it."""
        subscripts = [self.subscript] if self.subscript else []
        pending = [self.base, *([self.superscript] if self.superscript else [])]
        while pending:
            node = pending.pop()
            is_subscript = node.kind == "script" and node.children[0].kind == "SUBSCRIPT"
            (subscripts if is_subscript else pending).extend(node.children)
        return (Spelling(leaf.text) for node in subscripts for leaf in node.leaves() if leaf.kind == "LETTER")


def script_text(group: Node) -> str:
    return "".join(leaf.text for leaf in group.leaves() if leaf.kind not in ("BRACE", "UNBRACE"))


def entries(node: Node) -> tuple[Node, ...]:
    """What stands between the commas of a group or of brackets."""
    inside = node.children[1]
    return inside.children[::2] if inside.kind == "items" else (inside,)


def lone_factor(node: Node) -> Factor | None:
    """The factor that is all of a group, of brackets or of a sum."""
    while node.kind != "factor":
        if node.kind in ("group", "brackets"):
            node = node.children[1]
        elif node.kind in ("items", "sum", "term") and len(node.children) == 1:
            node = node.children[0]
        else:
            return None
    return Factor.of(node)
