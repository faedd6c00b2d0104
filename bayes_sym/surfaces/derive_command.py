"""`bayes-sym derive`: the posterior, the Bayes estimator and its risks, from statements such as x ~ Binomial(n, p)."""

from __future__ import annotations

import argparse
import json
import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import sympy as sp

import bayes_sym as bs
from bayes_sym.data.columns import is_sequence
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.restrictions import of_item, restricted_prior
from bayes_sym.notation import text
from bayes_sym.notation.prose import Paragraph
from bayes_sym.results.result import Result
from bayes_sym.results.solution import worked
from bayes_sym.samples.observed import sized_by
from bayes_sym.summaries.support import is_continuous
from bayes_sym.surfaces import documents
from bayes_sym.surfaces.answers import answer, decimals, solution, stated
from bayes_sym.surfaces.recall import Solved
from bayes_sym.surfaces.statements import Observed, Reader

_BAYESIAN_OPTIONS = ("loss", "decision", "test", "minimax", "credible")


class Finding(NamedTuple):
    """One answer, or the error that says why there is none."""

    key: str
    title: str
    result: Result | Exception


class Problem(NamedTuple):
    """What the questions share, by the names that they have in Python."""

    model: Law
    prior: Law
    data: Any
    assume: list[Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "statements",
        nargs="+",
        metavar="STATEMENT",
        help='the model and the prior: "x ~ Binomial(n, p)" "p ~ Beta(a, b)"',
    )
    add(
        "--loss",
        help='a formula such as "(p - d)^2"; or quadratic (the default), absolute, entropy, stein, zero_one, linex',
    )
    add("--decision", metavar="NAMES", help="the decision symbols of the loss, if they are not d")
    add("--size", "--sample", metavar="N", help="observe an iid sample of this size, which may be a symbol: n")
    add("--data", action="append", default=[], metavar="VALUES", help="3, a sample 3,1,4, x=3,1,4, or a CSV file")
    add("--column", action="append", default=[], metavar="NAME", help="of the file, by heading or number: x=height")
    add("--decimal", choices=[".", ","], default=".", metavar="MARK", help="the file's decimal mark, . or ,")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="values of other symbols: n=10,a=1")
    add("--assume", action="append", default=[], metavar="FACT", help='a fact such as "a > 1"')
    add("--minimax", metavar="NAMES", help="solve for these hyperparameters so that the risk is constant: a,b")
    add("--jeffreys", action="store_true", help="derive Jeffreys' prior; it is the prior if none is stated")
    add("--reference", action="store_true", help="likewise the reference prior, for the first parameter")
    add("--mle", action="store_true", help="also the maximum likelihood estimator, which needs no prior")
    add("--parameters", metavar="NAMES", help="of those three, in order, if they are not all of the model's")
    add("--test", metavar="NULL", help='also the Bayes test and the Bayes factor of a null such as "p <= 1/2"')
    add("--credible", type=float, metavar="LEVEL", help="also the highest-density credible set of this level")
    add("--steps", action="store_true", help="show the derivations")
    add("--detail", choices=["full", "brief"], help="show the derivations, in this detail")
    add("--format", choices=["text", "latex", "markdown", "json"], default="text")


def run(args: argparse.Namespace) -> int:
    found = list(findings(args))
    detail = args.detail or ("full" if args.steps else None)
    if args.format == "json":
        print(json.dumps({each.key: _record(each.result, detail) for each in found}, indent=2, ensure_ascii=False))
    else:
        solved, write = Solved(), getattr(documents, args.format)
        for index, each in enumerate(found):  # one at a time, since a later one's digits may take seconds
            print("\n" * bool(index) + write(list(_blocks(each, solved, detail, args.format))), end="", flush=True)
    return 0


def _sources(symbols: Any) -> list[sp.Symbol]:
    return [symbol.source for symbol in symbols]


def _model_and_prior(laws: Sequence[Law]) -> tuple[Law, Law | None]:
    """What no other statement depends on is observed."""
    causes = {symbol for law in laws for symbol in law.free}
    observed = [law for law in laws if causes.isdisjoint(law.variables)]
    hidden = [law for law in laws if not causes.isdisjoint(law.variables)]
    if not observed:
        raise ModelError("the statements depend on each other in a circle, so that nothing is observed")
    for law in observed if len(observed) > 1 else ():
        others = {symbol for other in laws if other is not law for symbol in (*other.free, *other.variables)}
        if law.free.isdisjoint(others):
            raise ModelError(f"{law} has nothing in common with the other statements: check the names of the symbols")
    return reduce(operator.mul, observed), reduce(operator.mul, hidden) if hidden else None


def _row_by_row(item: Law, design: Mapping[sp.Symbol, Sequence[Any]], size: sp.Expr | None) -> Law:
    """The model of all the rows, where some constants, such as a number of trials, have a value in each."""
    rows, index = len(next(iter(design.values()))), sp.Dummy("i", integer=True)
    if size not in (None, rows):
        raise ModelError(f"--size is {size}, and the data have {rows} rows: leave it out")
    bases = {constant: sp.IndexedBase(constant.name) for constant in design}
    plate = bs.plate(item.subs({constant: base[index] for constant, base in bases.items()}), (index, 1, rows))
    return law_of(plate.subs({bases[constant]: column for constant, column in design.items()}), "the model")


def _columns(data: Any, variables: Sequence[sp.Symbol]) -> dict[sp.Symbol, Sequence[Any]]:
    """For several variables, a flat list is one observation."""
    if data is None or isinstance(data, dict):
        return data or {}
    values = data if isinstance(data, list) else [data]
    return (
        {variables[0]: values} if len(variables) == 1 else {v: [at] for v, at in zip(variables, values, strict=False)}
    )


def _in_each_row(fact: Any, columns: Mapping[sp.Symbol, Sequence[Any]]) -> list[Any]:
    """What a fact says of the other symbols, once each row's values are put in."""
    own = {symbol: column for symbol, column in columns.items() if fact.has(symbol)}
    rows = [dict(zip(own, map(sp.S, row), strict=True)) for row in zip(*own.values(), strict=False)] or [{}]
    found = [fact.xreplace(row) for row in rows]
    if sp.false in found:
        raise ModelError(f"row {found.index(sp.false) + 1} of the data does not meet the fact {text(fact)}")
    return [each for each in dict.fromkeys(found) if each is not sp.true]


def _parameters(reader: Reader, item: Law, prior: Law | None, design: Collection[sp.Symbol]) -> list[sp.Symbol]:
    """The prior's variables in the model, or else its continuous symbols, in the order of the statements."""
    if prior is not None:
        return _sources(variable for variable in prior.variables if variable in item.free)
    if not (found := _sources(s for s in item.free if s.source not in design and not item.given.is_integer(s.expr))):
        raise ModelError(
            "the model has no continuous parameter: leave one out of --set and the data, or name it in --parameters"
        )
    return sorted(found, key=reader.mentioned.index)


def _refuse_idle_options(args: argparse.Namespace, has_prior: bool) -> None:
    if args.parameters and not (args.jeffreys or args.reference or args.mle):
        raise ModelError("--parameters is for --jeffreys, --reference and --mle: to estimate only some, write a --loss")
    needs_prior = not args.mle or any(getattr(args, option) is not None for option in _BAYESIAN_OPTIONS)
    if needs_prior and not (has_prior or args.jeffreys or args.reference):
        raise ModelError('no parameter has a prior: add a statement such as "p ~ Beta(a, b)", or --jeffreys')


def _attempted(key: str, title: str, question: Callable[[], Result]) -> Finding:
    try:
        return Finding(key, title, question())
    except (UndefinedError, NumericalError) as error:
        return Finding(key, title, error)


def findings(args: argparse.Namespace) -> Iterator[Finding]:
    reader = Reader(args.set)
    item, prior = _model_and_prior(reader.laws(args.statements))
    _refuse_idle_options(args, prior is not None)
    parameters = reader.names(args.parameters) if args.parameters else []
    unknown = [*parameters, *_sources(prior.variables if prior else ())]
    constants = sorted((each for each in _sources(item.free) if each not in unknown), key=str)
    data = reader.data(args.data, Observed(_sources(item.variables), constants), args.column, args.decimal)
    size = None if args.size is None else reader.expression(args.size, "--size")
    design = {each: data.pop(each) for each in constants if isinstance(data, dict) and each in data}
    if shared := [each for each in _sources(prior.free if prior else ()) if each in design]:
        raise ModelError(f"{text(shared[0])} is in the prior, so it has one value and no column: give that in --set")
    if not parameters and (args.jeffreys or args.reference or args.mle):
        parameters = _parameters(reader, item, prior, design)
    stated = _sources([*item.free, *(prior.free if prior else ())])
    if design and isinstance(size, sp.Symbol) and size not in stated:  # it only names the number of rows
        reader.values[size] = sp.Integer(len(next(iter(design.values()))))
        size = None
    assume = reader.facts(args.assume)
    seen = design | _columns(data, _sources(item.variables))
    by_rows = [each for fact in assume for each in _in_each_row(fact, seen)]  # which also holds the data to the facts
    if design:
        model = item = _row_by_row(item, design, size)
        assume = by_rows
        data = {sp.IndexedBase(variable.name): column for variable, column in data.items()} or None
    else:
        model = item if size is None else bs.iid(item, size)
    of_one, assume = assume, [of_item(fact, getattr(model, "entries", {})) for fact in assume]
    is_derived = prior is None
    if args.jeffreys:
        information = bs.fisher_information(model, *parameters, assume=assume)
        yield Finding("fisher_information", "Fisher information", information)
        jeffreys = bs.jeffreys_prior(item, *parameters, assume=of_one)
        yield Finding("jeffreys_prior", "Jeffreys' prior", jeffreys)
        prior = jeffreys if is_derived else prior
    if args.reference:
        reference = bs.reference_prior(item, *parameters, assume=of_one)
        yield Finding("reference_prior", "Reference prior", reference)
        prior = reference if is_derived else prior
    if args.mle:
        mle = partial(bs.mle, model, *parameters, data=data, assume=assume)
        yield _attempted("mle", "Maximum likelihood estimator", mle)
    if prior is not None:
        yield from _bayesian(args, reader, Problem(model, prior, data, assume))
    reader.refuse_strangers()


def _experiment(model: Law, data: Any) -> Law:
    """The model of as many observations as the data have: a minimax rule depends on that number."""
    column = next(iter(data.values())) if isinstance(data, dict) else data
    rows = len(column) if is_sequence(column) else 1
    if not model.vectors:
        return bs.iid(model, rows) if rows > 1 else model
    return sized_by(data, model)[0]


def _bayesian(args: argparse.Namespace, reader: Reader, problem: Problem) -> Iterator[Finding]:
    model, prior, data, assume = problem
    known = {symbol for law in (model, prior) for symbol in _sources([*law.free, *law.variables])}
    loss = reader.loss(args.loss or "quadratic", args.decision, _sources(prior.variables), known, assume)
    null = reader.null(args.test, _sources(prior.variables)) if args.test else None
    unknowns = reader.names(args.minimax) if args.minimax else []
    best = bs.minimax(_experiment(model, data), prior, loss, unknowns, assume) if unknowns else None
    try:
        posterior = bs.posterior(model, prior, data, assume)
    except UndefinedError as error:
        if not (args.jeffreys or args.reference):
            raise
        yield Finding("posterior", "Posterior", error)
        return
    yield Finding("posterior", "Posterior", posterior)
    yield from _marginals(posterior)
    if args.credible is not None:
        yield from _credible_sets(posterior, args.credible)
    several = len(loss.decisions) > 1 and args.loss in (None, "quadratic")
    title = "Bayes estimator" + f" of {', '.join(map(text, _sources(prior.variables)))}" * several
    estimator = _attempted("estimator", title, lambda: bs.bayes_estimator(model, prior, loss, data, assume))
    yield estimator
    if isinstance(rule := estimator.result, Result):
        yield _attempted(
            "posterior_loss",
            "Posterior expected loss",
            lambda: bs.posterior_loss(model, prior, loss, rule, data, assume),
        )
        if data is None:
            yield _attempted("risk", "Risk", lambda: bs.risk(model, rule, loss, assume))
            yield _attempted("bayes_risk", "Bayes risk", lambda: bs.bayes_risk(model, prior, loss, rule, assume))
    if best is not None:
        yield Finding("minimax", "Minimax estimator", best)
    if null is not None:
        yield from _tested(problem, null)


def _marginals(posterior: Law) -> Iterator[Finding]:
    """Those that have names, where the joint law has none."""
    if len(posterior.variables) > 1 and posterior.closed_form and " ~ " not in repr(posterior):
        for each in _sources(posterior.variables):
            if (marginal := posterior.marginal(each)).family:
                yield Finding(f"marginal_{each}", f"Marginal posterior of {text(each)}", marginal)


def _credible_sets(posterior: Law, level: float) -> Iterator[Finding]:
    """One for each parameter."""
    if len(posterior.variables) == 1:
        yield _attempted("credible_set", "Credible set", lambda: bs.credible_set(posterior, level))
        return
    for each in _sources(posterior.variables):
        question = partial(bs.credible_set, posterior.marginal(each), level)
        yield _attempted(f"credible_set_{each}", f"Credible set of {text(each)}", question)


def _point(null: Any, parameters: Sequence[sp.Symbol]) -> sp.Expr | None:
    """The one value of the only parameter that a null states or denies."""
    if len(parameters) > 1 or not isinstance(null, sp.Eq | sp.Ne):
        return None
    line = (null.lhs - null.rhs).as_poly(*parameters)
    return -line.nth(0) / line.nth(1) if line is not None and line.degree() == 1 else None


def _tested(problem: Problem, null: Any) -> Iterator[Finding]:
    """A point null that the prior gives no mass gets one half, and the prior is then the alternative's."""
    model, prior, data, assume = problem
    title, parameters = "Posterior probability of the null", _sources(prior.variables)
    if (point := _point(null, parameters)) is not None and is_continuous(prior):
        prior = restricted_prior(prior, assume, model)[0]  # first, or the facts would take from its half
        if prior.properness is False:
            raise ModelError("a point null needs a proper prior for the alternative, or its constant would decide")
        prior = bs.mixture((sp.S.Half, bs.atoms(parameters[0], {point: 1})), (sp.S.Half, prior))
        title += ", from a prior probability of 1/2"
    test = bs.bayes_test(model, prior, null, data=data, assume=assume)
    yield Finding("null_probability", title, test.probability)
    yield Finding("test", "Bayes test", test)
    yield _attempted("bayes_factor", "Bayes factor", lambda: test.bayes_factor)


def _blocks(finding: Finding, solved: Solved, detail: str | None, form: str) -> Iterator[documents.Block]:
    yield documents.Heading(2 if form == "latex" else 0, finding.title)
    if isinstance(finding.result, Exception):
        yield Paragraph((f"None: {finding.result}.",))
    elif detail:
        yield from solution(finding.result, solved, detail)
    else:
        yield answer(finding.result)


def _record(result: Result | Exception, detail: str | None) -> dict[str, Any]:
    if isinstance(result, Exception):
        return {"error": str(result)}
    record = stated(result)._asdict() | {
        "expr": str(result.expr),
        "conditions": str(result.conditions),
        "closed_form": result.closed_form,
    }
    if isinstance(result, Law):
        parameters = {name: str(value) for name, value in result.parameters.items()}
        record |= {"family": result.family, "parameters": parameters, "support": str(result.support)}
    if values := getattr(result, "solution", None):
        record["solution"] = {str(name): str(value) for name, value in values.items()}
    number = decimals(result)
    if isinstance(result.expr, sp.Rational) and not isinstance(result, Law):
        record["value"] = float(result.expr)
    elif isinstance(number, sp.Number):
        record["value"] = float(result)
    elif number is not None:
        record["value"] = str(number)
    if detail:
        record["steps"] = [
            {
                "reason": each.sentence(str, lambda maths: maths.text),
                "formulas": [m._asdict() for m in (*each.displays, *each.definitions)],
            }
            for each in worked(result.steps, detail)
        ]
    return record
