"""A transformed law whose density has no closed form. It integrates in the variables that it came from."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import Values


@dataclass(eq=False, repr=False)
class Image(Law):
    """`sources` have its variables as points. They stand for the parts `image`, and not for any that replace those."""

    sources: tuple[Part, ...] = ()
    image: tuple[Part, ...] = ()

    def integral(self, function: Expr = ONE, signed: bool = False) -> Expr:
        if self.parts is not self.image:
            return super().integral(function, signed)
        return add(part.integral(function, signed) for part in self.sources)

    def with_parameters(self, values: Values) -> Law:
        law = super().with_parameters(values)
        if law is self or self.parts is not self.image or not isinstance(law, Image):
            return law
        with facts.under(law.stated):
            return replace(law, image=law.parts, sources=tuple(part.with_values(values) for part in self.sources))
