"""Bayes factors, and the posterior probabilities of models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, require_option
from bayes_sym.hypotheses.constants import constants, one_constant, require_one_constant, shared_variables
from bayes_sym.hypotheses.factor import IMPOSSIBLE, BayesFactor, Variant, nonzero
from bayes_sym.hypotheses.hypothesis import Hypothesis, Integrals, hypotheses_of, integrals, spent
from bayes_sym.hypotheses.items import item_data, itemwise, size_of, sizes_in
from bayes_sym.hypotheses.observed import data_for_each
from bayes_sym.hypotheses.sums import summed
from bayes_sym.inference.likelihood import observations
from bayes_sym.laws.constructors import with_positive
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.results.steps import Label
from bayes_sym.samples.sample import Sample

INTRINSIC = {"arithmetic": "arithmetic mean", "geometric": "geometric mean", "median": "median"}
METHODS = ("fractional", "pseudo", *INTRINSIC)


class _Evidences(NamedTuple):
    """A weight for each hypothesis, whose ratios are the Bayes factors."""

    values: list[Expr]
    known: Facts
    observed: frozenset[Symbol]
    lines: list[Line]
    error: float = 0.0


def bayes_factor(
    null: Any,
    alternative: Any,
    method: str | None = None,
    shared: Any = (),
    *,
    data: Any = None,
    fraction: Any = None,
    training: Any = None,
    samples: int | None = None,
    seed: int = 0,
    assume: Any = (),
) -> BayesFactor:
    """B01: the marginal density of the data under `null` over that under `alternative`, each a pair (model, prior).

    Improper priors need `shared`, the parameters that have the same prior on both sides, or a `method`: "fractional"
    with a `fraction` of the likelihood, "pseudo" with a `training` sample, or "arithmetic", "geometric" or "median",
    which average B10 over the minimal training samples, or over a seeded draw of so many `samples`.
    """
    _check_options(method, fraction, training, samples)
    if not isinstance(seed, Integral) or seed < 0:
        raise ModelError(f"the seed must be an integer of 0 or more, not {seed!r}")
    hypotheses, sizes = _read([null, alternative], data, assume)
    shared_variables(hypotheses, shared)
    if method in INTRINSIC:
        found = _intrinsic(hypotheses, data, method, samples, seed)
    else:
        found = _evidences(hypotheses, data, method, shared, fraction, training)
    with facts.under(found.known):
        below = nonzero(found.values[1], "H1")
        definition = Meaning.provided(ZERO, [below]) if found.values[0] is ZERO else found.values[0] / below
    result = Result([definition], found.known, None, found.lines, observed=found.observed)
    return BayesFactor.of(_sized(result, sizes), Variant(0, method, found.error))


def model_probabilities(
    hypotheses: Sequence[Any],
    weights: Sequence[Any] | None = None,
    method: str | None = None,
    shared: Any = (),
    *,
    data: Any = None,
    fraction: Any = None,
    training: Any = None,
    assume: Any = (),
) -> Result:
    """The posterior probability of each pair (model, prior), as a column. Their prior odds are `weights`, or even."""
    _check_options(method, fraction, training, None)
    if method in INTRINSIC:
        raise ModelError(
            f"{method} intrinsic factors compare two models: use bs.bayes_factor(...).probability(), "
            'or method="fractional"'
        )
    read, sizes = _read(hypotheses, data, assume)
    found = _evidences(read, data, method, shared, fraction, training)
    weights, known, terms = [1] * len(read) if weights is None else weights, found.known, []
    if not hasattr(weights, "__len__") or len(weights) != len(read):
        raise ModelError(f"there are {len(read)} hypotheses, so the weights must be a list of {len(read)} numbers")
    has_symbols = False
    for each, weight, value in zip(read, weights, found.values, strict=True):
        with facts.under(known):
            odds = inputs.expression(weight, "a weight")
            terms.append(odds * value)
        has_symbols |= bool(odds.free)
        known = with_positive(known, odds, f"the weight of {each.name}")
    with facts.under(known):
        whole = IMPOSSIBLE.of(summed(terms))
        shares = [term / whole for term in terms]
        if ZERO in terms or has_symbols:  # a share of 0 would lose the guard
            shares = [Meaning.provided(share, [whole]) for share in shares]
    words = Line("Bayes", "Each probability is proportional to its weight times its marginal", None, None, known)
    label = Label("P(H | data)", r"P(H \mid \text{data})")
    return _sized(Result(shares, known, label, [*found.lines, words], (len(read), 1), found.observed), sizes)


def _read(pairs: Sequence[Any], data: Any, assume: Any) -> tuple[list[Hypothesis], Values]:
    """The hypotheses, with the size of the data in the place of a symbolic one; and that size."""
    hypotheses = hypotheses_of(pairs, data, assume)
    own = zip(hypotheses, data_for_each([each.model for each in hypotheses], data), strict=True)
    sizes = {size: value for each, its_data in own for size, value in sizes_in([each], its_data).items()}
    return [each.at(sizes) if sizes else each for each in hypotheses], sizes


def _sized(result: Result, sizes: Values) -> Result:
    """A fraction may mention the size too."""
    return (result if result.symbols.isdisjoint(sizes) else result.afresh(result.completed(sizes))).derived()


def _check_options(method: Any, fraction: Any, training: Any, samples: Any) -> None:
    require_option(method, "the method", *METHODS, None)
    for name, value, needed in (("fraction", fraction, "fractional"), ("training", training, "pseudo")):
        if value is not None and method != needed:
            raise ModelError(f'{name}= goes with method="{needed}"')
    if method == "pseudo" and training is None:
        raise ModelError('method="pseudo" needs the training sample, as training=[...]')
    if samples is not None and (method not in INTRINSIC or not isinstance(samples, Integral) or samples < 10):
        raise ModelError("samples= is how many training samples an intrinsic factor may use, an integer of 10 or more")


def _named(letter: str, index: int, observed: frozenset[Symbol]) -> Label:
    if not observed:
        return Label(f"{letter}{index}(data)", rf"{letter}_{{{index}}}(\text{{data}})")
    shown = [symbol.expr for symbol in sorted(observed, key=lambda symbol: symbol.key)]
    return Label(f"{letter}{index}(%s)", f"{letter}_{{{index}}}(%s)", (shown,))


def _marginals(
    hypotheses: Sequence[Hypothesis], data: Any, divisors: Sequence[Expr], reason: str, letter: str = "m"
) -> _Evidences:
    found, values = integrals(hypotheses, data), []
    with facts.under(found.known):
        for each, value, divisor in zip(hypotheses, found.values, divisors, strict=True):
            finite = Meaning(Kind.FINITE, f"the marginal density under {each.name} is infinite")
            premises = one_constant(each.prior, f"the prior of {each.name}")
            values.append(ZERO if value is ZERO else finite.of(value, premises) / divisor)
    lines = [
        Line("definition", reason, _named(letter, index, found.observed), value, found.known)
        for index, value in enumerate(values)
    ]
    return _Evidences(values, found.known, found.observed, lines)


def _evidences(
    hypotheses: Sequence[Hypothesis], data: Any, method: str | None, shared: Any, fraction: Any, training: Any
) -> _Evidences:
    if method is None:
        divisors, lines = constants(hypotheses, shared)
        found = _marginals(hypotheses, data, divisors, "Each hypothesis is weighed by its marginal density")
        return found._replace(lines=[*lines, *found.lines])
    for each in hypotheses:
        require_one_constant(each.prior, f"the prior of {each.name}")
    if method == "pseudo":
        part, reason = _training(hypotheses, data, training), "that of the training sample"
    else:
        hypotheses, power = _with_fraction(hypotheses, data, fraction)
        part, reason = spent(hypotheses, data, power), "that of a power of the likelihood"
    found = _marginals(
        hypotheses, data, part.values, f"The prior's constant cancels between a marginal and {reason}", "q"
    )
    return found._replace(known=inputs.merged(found.known, part.known), observed=found.observed | part.observed)


def _with_fraction(hypotheses: Sequence[Hypothesis], data: Any, fraction: Any) -> tuple[list[Hypothesis], Expr]:
    """The fraction, by default the share of a minimal training sample; and the hypotheses, which know its range."""
    if fraction is None:
        from bayes_sym.hypotheses.training import least_formula, need_training

        if (data is None and not isinstance(hypotheses[0].model, Sample)) or not need_training(hypotheses):
            raise ModelError('method="fractional" needs the fraction of the likelihood to train on, as fraction=b')
        first, *others = itemwise(hypotheses)
        fraction = max(len(least_formula([first, other]).slots) for other in others) / size_of(hypotheses, data)
    with facts.under(hypotheses[0].known):
        power = inputs.expression(fraction, "the fraction")
        needs = facts.positive(power), facts.nonnegative(1 - power)
        if False in map(facts.decide, needs):
            raise ModelError(f"the fraction must lie between 0 and 1, not {inputs.sympy_of(fraction, 'it')}")
        doubtful = [need for need in needs if not facts.decide(need)]
    return [each.given(*doubtful) for each in hypotheses], power


def _training(hypotheses: Sequence[Hypothesis], data: Any, training: Any) -> Integrals:
    """The integrals for a training sample, which must be part of the data."""
    size_of(hypotheses, data)
    items, training = itemwise(hypotheses), item_data(hypotheses, training)
    if data is not None:
        tables = (observations(items[0].model, each) for each in (item_data(hypotheses, data), training))
        whole, part = (Counter(frozenset(row.items()) for row in rows) for rows in tables)
        if not part <= whole:
            raise ModelError("the training sample must be some of the data's values, and not their positions")
    return spent(items, training)


def _intrinsic(hypotheses: Sequence[Hypothesis], data: Any, method: str, samples: int | None, seed: int) -> _Evidences:
    from bayes_sym.hypotheses.intrinsic import average
    from bayes_sym.hypotheses.symbolic import symbolic_average
    from bayes_sym.hypotheses.training import need_training

    if not need_training(hypotheses):
        found = _evidences(hypotheses, data, None, (), None, None)
        note = Line("training", "Both priors are proper, so they need no training", None, None, found.known)
        return found._replace(lines=[note, *found.lines])
    size_of(hypotheses, data)
    found = _marginals(hypotheses, data, [ONE, ONE], "Each hypothesis has a marginal density, up to a constant")
    Result(found.values, found.known).derived()  # if all the data are not enough, no part of them is
    with facts.under(found.known):
        if data is None:
            mean = symbolic_average(hypotheses, method)
        else:
            mean = average(itemwise(hypotheses), item_data(hypotheses, data), method, samples, seed)
        values = [found.values[0], found.values[1] * mean.value]
    words = f"The constants cancel when B10 is multiplied by the {INTRINSIC[method]} of those factors; then invert"
    lines = [*found.lines, *mean.lines, Line("training", words, None, None, found.known)]
    return _Evidences(values, found.known, found.observed, lines, mean.error)
