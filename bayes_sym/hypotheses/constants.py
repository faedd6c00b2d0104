"""What to divide each prior by, so that no arbitrary constant is left in a ratio of marginals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.powers import absolute
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.hypotheses.hypothesis import Hypothesis
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.parts import common_constraints
from bayes_sym.results import inputs
from bayes_sym.results.labels import formula

REMEDIES = (
    "Use a proper prior; or name the parameters that have the same improper prior on both sides, in shared=[...]; "
    'or choose method="fractional", "arithmetic", "geometric" or "median"'
)
_NO_CONSTANT = "so its constant is arbitrary, and would pass into the Bayes factor"
_IMPROPER_PART = "is a mixture with an improper component, whose constant is arbitrary and sets its weight"
_NOT_PROPER = f"a prior is improper there, {_NO_CONSTANT}"


class Constants(NamedTuple):
    """The divisor of each prior's parts, and the step that says why, if it is not the prior's mass."""

    divisors: list[Expr]
    lines: tuple[Line, ...] = ()


class _Margin(NamedTuple):
    """A prior with all but some variables integrated out."""

    law: Law
    outcome: Outcome


def constants(hypotheses: Sequence[Hypothesis], shared: Any) -> Constants:
    """The masses of proper priors, or else the ratios of the priors' marginals in the shared parameters."""
    names, priors = shared_variables(hypotheses, shared), [each.prior for each in hypotheses]
    improper = [each.name for each in hypotheses if each.prior.proper is False]
    unequal = [name for name in names if len({each.lengths[name] for each in hypotheses if name in each.lengths}) > 1]
    names = [name for name in names if name not in unequal]
    if names and any(prior.proper is not True for prior in priors):
        for each in hypotheses:
            require_one_constant(each.prior, f"the prior of {each.name}")
        if found := _by_sharing(priors, names):
            return found
    if not improper:
        return Constants([_mass(each) for each in hypotheses])
    if unequal:
        raise UndefinedError(
            f"{unequal[0].source} cannot be shared, because the models give it different lengths. The prior of "
            f"{improper[0]} is improper, {_NO_CONSTANT}. {REMEDIES}"
        )
    if not names:
        raise UndefinedError(f"the prior of {improper[0]} is improper, {_NO_CONSTANT}. {REMEDIES}")
    listed = ", ".join(str(name.source) for name in names)
    unbounded = [each.name for each in hypotheses if _margin(each.prior, names) is None]
    cause = (
        f"the prior of {unbounded[0]} is improper in a parameter other than {listed}"
        if unbounded
        else f"the prior of {improper[0]} is improper, and the hypotheses do not have the same prior for {listed}"
    )
    raise UndefinedError(f"{cause}, {_NO_CONSTANT}. {REMEDIES}")


def shared_variables(hypotheses: Sequence[Hypothesis], shared: Any) -> list[Symbol]:
    listed = shared if isinstance(shared, list | tuple | set | frozenset) else [] if shared is None else [shared]
    names = list(dict.fromkeys(inputs.variable(name, "a shared parameter") for name in listed))
    for each in hypotheses:
        inputs.check_names([*each.prior.symbols, *names])
        if missing := [name for name in names if name not in each.prior.variables]:
            raise ModelError(f"{missing[0].source} cannot be shared: the prior of {each.name} is not a law of it")
    return names


def _mass(hypothesis: Hypothesis) -> Expr:
    prior, name = hypothesis.prior, hypothesis.name
    if prior.mass is Mass.ONE:
        return 1 / prior.scale
    meaning = Meaning(
        Kind.MASS, f"the prior of {name} is improper, {_NO_CONSTANT}. {REMEDIES}", f"the prior of {name} has no mass"
    )
    with facts.under(prior.stated):
        mass = prior.integral()
        return mass if mass.number else meaning.of(mass)


def _subsets(variables: Sequence[Symbol]) -> Iterator[tuple[Symbol, ...]]:
    """All but the empty one, the largest first."""
    for size in range(len(variables), 0, -1):
        yield from combinations(variables, size)


def _margin(prior: Law, kept: Sequence[Symbol]) -> _Margin | None:
    """None if the prior is improper in the other variables."""
    law = marginal_of(replace(prior, mass=Mass.AS_WRITTEN, scale=prior.scale**0), kept)
    try:
        outcome = derive(law.definitions, law.given)
    except UndefinedError:
        return None
    return _Margin(law, outcome) if all(c.expr.free.isdisjoint(kept) for c in outcome.conditions) else None


def _ratios(margins: Sequence[_Margin]) -> list[Expr] | None:
    """Each density over the first, if that is constant. It exists only where they are finite."""
    first = margins[0]
    with facts.under(first.law.stated):
        ratios = [each.outcome.values[0] / first.outcome.values[0] for each in margins]
        if any(not ratio.free.isdisjoint(first.law.variables) for ratio in ratios):
            return None
        finite = indicator(condition for each in margins for condition in each.outcome.conditions)
        guard = finite if finite.number else Meaning(Kind.MASS, "", _NOT_PROPER).of(finite)
        return [absolute(ratio) * guard for ratio in ratios[:1]] + [absolute(ratio) for ratio in ratios[1:]]


def _overlap(first: _Margin, second: _Margin) -> bool | None:
    """True if they have the same support, False if their supports do not meet, and otherwise None."""
    answers = []
    for one, other in ((first, second), (second, first)):
        with facts.under(one.law.given):
            answers += [facts.decide(condition) for condition in common_constraints(other.law.parts)]
    return False if False in answers else all(answers) or None


def _by_sharing(priors: Sequence[Law], names: Sequence[Symbol]) -> Constants | None:
    """Constants from a common improper factor, or else from one improper prior that is cut into pieces."""
    alike, pieces = all(prior.proper is False for prior in priors), None
    for kept in _subsets(names):
        margins = [margin for prior in priors if (margin := _margin(prior, kept))]
        alike &= len(margins) in (0, len(priors))
        if len(margins) == len(priors) and (ratios := _ratios(margins)):
            overlaps = {_overlap(*pair) for pair in combinations(margins, 2)}
            listed = ", ".join(formula(name.source, as_latex=False) for name in kept)
            if overlaps == {True}:
                return _noted(ratios, f"The hypotheses have one prior for {listed}, so its constant cancels")
            if overlaps == {False}:
                pieces = _noted(
                    ratios,
                    f"The priors of {listed} are pieces of one improper prior. Giving them the same constant counts "
                    "the hypotheses as equally probable",
                )
    return pieces if alike else None


def _noted(divisors: list[Expr], reason: str) -> Constants:
    return Constants(divisors, (Line("shared", reason, None, None, facts.NO_FACTS),))


def _common_factor(prior: Law) -> tuple[tuple[Symbol, ...], Expr] | None:
    """The variables of a factor that a mixture's parts have in common, and what exists where the rest is proper."""
    parts = [Law(prior.variables, (part,), prior.stated) for part in prior.parts]
    spread = [v for v in prior.variables if all(any(v is a.variable for a in part.axes) for part in prior.parts)]
    for kept in reversed(list(_subsets(spread))):
        margins = [margin for part in parts if (margin := _margin(part, kept))]
        ratios = _ratios(margins) if len(margins) == len(parts) else None
        if ratios and all(_overlap(margins[0], each) for each in margins):
            return kept, ratios[0]
    return None


def require_one_constant(prior: Law, what: str) -> tuple[Symbol, ...]:
    """Refuse an improper mixture, unless its parts have a common improper factor; and give that factor's variables."""
    if len(prior.parts) < 2 or prior.proper is not False:
        return ()
    if common := _common_factor(prior):
        return common[0]
    raise UndefinedError(
        f"{what} {_IMPROPER_PART}. Make each component proper, or compare the components by bs.bayes_factor with "
        'method="fractional" or "arithmetic"'
    )


def one_constant(prior: Law, what: str) -> list[Expr]:
    """Premises that fail at those values of a mixture's constants where `require_one_constant` would refuse it."""
    if len(prior.parts) < 2 or prior.proper is True:
        return []
    if common := _common_factor(prior):
        return [] if common[1].number else [common[1]]
    with facts.under(prior.stated):
        return [] if prior.proper is False else [Meaning(Kind.FINITE, f"{what} {_IMPROPER_PART}").of(prior.integral())]
