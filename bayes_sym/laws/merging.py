"""Writing a sum of parts in as few as it takes, so that it reads as one density and its family can be recognised."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ZERO, Expr
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.piecewise import when
from bayes_sym.engine.regions import Axis, project
from bayes_sym.laws.lattices import as_atoms
from bayes_sym.laws.parts import Part


def merged(parts: Sequence[Part]) -> list[Part]:
    """Parts on one region as one, and those on touching intervals as one density by cases."""
    alike: dict[Hashable, list[Part]] = defaultdict(list)
    for part in _as_atoms(parts):
        if not any(facts.decide(condition) is False for condition in part.constraints):
            alike[part.axes, frozenset(part.constraints), part.points].append(part)
    found = [replace(group[0], weight=add(part.weight for part in group)) for group in alike.values()]
    for axis in dict.fromkeys(axis for part in found for axis in part.axes):
        rows: dict[Hashable, list[Part]] = defaultdict(list)
        for part in found:
            across = frozenset(c for c in part.constraints if axis.variable not in c.expr.free)
            rows[(part.axes, across) if axis in part.axes and not part.points else part].append(part)
        found = [part for row in rows.values() for part in (_joined(row, axis) if len(row) > 1 else row)]
    return found


def _as_atoms(parts: Sequence[Part]) -> Sequence[Part]:
    """Beside atoms, a short range of whole numbers is atoms too."""
    return parts if all(part.axes for part in parts) else [atom for part in parts for atom in as_atoms(part)]


def _joined(parts: list[Part], axis: Axis) -> list[Part]:
    """Parts that differ in their range along one axis, if the ends of those ranges can be put in order."""
    across = [c for c in parts[0].constraints if axis.variable not in c.expr.free]
    step = int(axis.discrete)  # a span of whole numbers ends at the first one beyond it
    with facts.assuming(*across):
        ranges = [project([axis], (c for c in part.constraints if c not in across)) for part in parts]
        spans = [(lo, hi and hi + step) for [(_, lo, hi)], _ in ranges]
        edges = list(dict.fromkeys(end for span in spans for end in span if end is not None))
        if any(others for _, others in ranges) or not all(facts.has_one_sign(a - b) for a in edges for b in edges):
            return parts
        edges.sort(key=cmp_to_key(lambda a, b: 1 if facts.is_nonnegative(a - b) else -1))
    cuts: list[Expr | None] = [None, *edges, None]
    places = [range(cuts.index(lo), cuts.index(hi, 1)) for lo, hi in spans]
    runs: list[tuple[Expr | None, Expr | None, Expr]] = []
    for index, (lo, hi) in enumerate(pairwise(cuts)):
        weight = add(part.weight for part, place in zip(parts, places, strict=True) if index in place)
        if weight is not ZERO and runs and lo is not None and runs[-1][1] is lo:
            start, _, earlier = runs.pop()
            runs.append((start, hi, when(positive(lo - axis.variable.expr), earlier, weight)))
        elif weight is not ZERO:
            runs.append((lo, hi, weight))
    return [Part(weight, parts[0].axes, (*across, *axis.within(lo, hi and hi - step))) for lo, hi, weight in runs]
