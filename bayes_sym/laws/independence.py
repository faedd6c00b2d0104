"""A joint law that is a product of named ones, shown as those."""

from __future__ import annotations

from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import marginal_of
from bayes_sym.results.labels import Label

MOST_VARIABLES = 8


def as_independent(law: Law) -> Label | None:
    """`p ~ Beta(…), q ~ Beta(…), independent`, if the weight and the region split by variable into named laws."""
    variables, part = set(law.variables), law.parts[0]
    if not 1 < len(variables) <= MOST_VARIABLES or len(law.parts) > 1 or law.vectors or law.has_columns or part.points:
        return None
    pieces = (*(part.weight.split(v)[1] for v in variables), *(condition.expr for condition in part.constraints))
    if any(len(piece.free & variables) > 1 for piece in pieces) or not law.closed_form or law.is_kernel:
        return None
    margins = [marginal_of(law, [variable]) for variable in law.variables]
    if not all(each.recognised for each in margins):
        return None
    count, heads = len(margins), tuple(each.headline() for each in margins)
    return Label("%s,  " * count + "independent", r"%s,\quad " * count + r"\text{independent}", heads)
