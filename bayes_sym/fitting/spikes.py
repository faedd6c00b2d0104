"""A mixture whose component can shrink onto one observation has no maximum likelihood, and no search would see that."""

from __future__ import annotations

from contextlib import suppress
from itertools import permutations

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import Place, limit
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.regions import project
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.results.steps import formula
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.peaks import NO_FORMULA


def refuse_spike(model: Law, region: Part, subject: Subject) -> None:
    """Refuse if one component's location can be put at an observation, and its density then grows without bound.

    A component that is free of both parameters keeps the density of the other observations up.
    """
    item = getattr(model, "item", None) or model
    if len(item.parts) < 2 or len(item.variables) > 1:
        return
    [x], box = item.variables, project(region.axes, region.constraints)[0]
    for ((location, _), *ends), ((scale, _), lo, _) in permutations(box, 2):
        steady = [part for part in item.parts if part.axes and part.free.isdisjoint([location, scale])]
        if any(ends) or lo is None or not steady:
            continue
        for part in (part for part in item.parts if part.axes and set(part.constraints) >= set(steady[0].constraints)):
            with suppress(*NO_FORMULA), facts.under(region.inside(part.inside(item.stated))):
                if limit(substitute(part.weight, {location: x.expr}), scale, Place(lo, 1)) is None:
                    raise subject.unbounded(
                        f"as {scale.source} → {formula(lo, as_latex=False)} with {location.source} at an "
                        f"observation: give {scale.source} a range that keeps it from there"
                    )
