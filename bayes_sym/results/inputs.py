"""What users pass in: expressions, symbols, facts, ranges and substitutions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Says, for_every, items_in, tags
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import condition_from_sympy, from_sympy
from bayes_sym.algebra.tidy import statement
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import read_limit
from bayes_sym.errors import ModelError
from bayes_sym.limits import within_limits


def sympy_of(value: Any, what: str) -> Any:
    """A SymPy object. Text is refused, because SymPy would run it as Python."""
    if isinstance(value, sp.Basic):
        return value if value.is_Symbol else within_limits(value, what)
    try:
        read = sp.sympify(value, strict=True)
        return within_limits(read, what) if isinstance(read, sp.Basic) else read
    except sp.SympifyError:
        raise _no_expression(value, what) from None


def scalar_of(value: Any, what: str) -> sp.Expr:
    """A SymPy expression to compute with: no matrix, statement, collection or NaN. A 1×1 matrix is its entry."""
    read = sympy_of(value, what)
    if getattr(read, "is_Matrix", False) and read.shape == (1, 1):
        return read[0, 0] if isinstance(read, sp.MatrixBase) else MatrixElement(read, 0, 0)
    if not isinstance(read, sp.Expr) or read.is_Matrix or read is sp.nan:
        raise _no_expression(value, what, "a scalar")
    if read.has(sp.I, sp.zoo):
        raise _no_expression(value, what, "a real")
    return read


def _no_expression(value: Any, what: str, kind: str = "a") -> ModelError:
    found = "None" if value is None else f"{type(value).__name__} {value!r}"
    remedy = ": text is never evaluated, so build it from sympy.symbols" if isinstance(value, str) else ""
    return ModelError(f"{what} must be {kind} SymPy expression or a number, not {found}{remedy}")


@contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except (PoleError, NotRealError) as error:
        raise ModelError(f"{what} has no real value: {error}") from None


def expression(value: Any, what: str) -> Expr:
    """An expression in normal form, under the current facts. A result brings its conditions along."""
    if isinstance(value, Expr):
        return value
    if hasattr(value, "as_definition"):
        return value.as_definition()
    with reading(what):
        return from_sympy(sympy_of(value, what))


def variable(value: Any, what: str = "a variable") -> Symbol:
    if isinstance(value, Symbol):
        return value
    if isinstance(value, sp.MatrixSymbol):
        from bayes_sym.vectors.letters import marker

        return marker(value)
    if not isinstance(value, sp.Symbol | sp.Indexed | sp.Idx):
        raise ModelError(f"{what} must be a SymPy symbol, not {value!r}")
    return symbol(value)


def scalar_variable(value: Any, what: str = "a variable") -> Symbol:
    if isinstance(value, sp.MatrixSymbol):
        raise ModelError(f"{what} must be a scalar: the law of a vector is a bs.MultivariateNormal or a bs.density")
    return variable(value, what)


def unpacked(items: Iterable[Any]) -> tuple[Any, ...]:
    """The items, with each explicit matrix replaced by its entries."""
    return tuple(entry for item in items for entry in (item if isinstance(item, sp.MatrixBase) else [item]))


def event(value: Any, what: str = "an event") -> Condition:
    if isinstance(value, Condition):
        return value
    if isinstance(value, bool):
        raise ModelError(
            f"{what} is {value}: Python decides `a == b` and `a != b` at once, so write Eq(a, b) or Ne(a, b)"
        )
    with reading(what):
        return condition_from_sympy(sympy_of(value, what))


def listed_facts(assume: Any) -> list[Any]:
    return list(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else [assume]


def with_assumptions(known: Facts, assume: Any) -> Facts:
    """The facts with what the user states, which must not contradict them."""
    for fact in listed_facts(assume):
        with facts.under(known):
            condition = event(sp.true if fact is True else fact, "a fact")
            if facts.decide(condition) is False:
                raise ModelError(f"the fact {fact} contradicts what is known")
            known = known.given(*conjuncts(condition))
            for index in {symbol(call.head.payload) for call in tags(known.conditions, Says.EXTENT)}:
                if items_in(condition.expr, index):  # a fact about x[i] is about every item
                    known = known.given(*conjuncts(Condition(for_every(condition.expr, index), condition.signs)))
    return known


def merged(first: Facts, second: Facts) -> Facts:
    """The facts of two inputs, which must not contradict each other."""
    with facts.under(first):
        if first.conditions and (clash := next((c for c in second.conditions if facts.decide(c) is False), None)):
            raise ModelError(f"one input needs {shown(clash)}, and another rules that out")
    return first.merged(second)


def facts_of(*sources: Any, assume: Any = ()) -> Facts:
    """The facts of some laws and results together, and of the user."""
    known = facts.NO_FACTS
    for source in sources:
        if isinstance(given := getattr(source, "given", None), Facts):
            known = merged(known, given)
    return with_assumptions(known, assume)


def read_range(limits: Any, discrete: bool) -> tuple[Axis, tuple[Condition, ...]]:
    """An axis and its constraints, from (variable, lo, hi)."""
    if not isinstance(limits, tuple | list | sp.Tuple) or len(limits) != 3:
        raise ModelError(f"a range is (variable, lowest, highest), not {limits!r}")
    axis = Axis(variable(limits[0]), discrete)
    with reading("a limit"):
        lo, hi = (read_limit(sympy_of(end, "a limit"), side) for end, side in zip(limits[1:], (-1, 1), strict=True))
    if any(end is not None and axis.variable in end.free for end in (lo, hi)):
        raise ModelError(f"the limits of {limits[0]} mention {limits[0]} itself")
    if lo is not None and hi is not None and facts.decide(axis.beyond(hi - lo)) is False:
        raise ModelError(f"the range of {limits[0]}, from {limits[1]} to {limits[2]}, is empty")
    if axis.variable.source.is_Matrix and (discrete or lo or hi or axis.variable.source.shape[1] != 1):
        raise ModelError(
            f"a matrix symbol must be one column with a density on the whole space: ({limits[0]}, -oo, oo)"
        )
    if axis.variable.integer and not discrete:
        raise ModelError(f"{limits[0]} is an integer symbol, so it cannot have a density: use bs.mass")
    return axis, axis.within(lo, hi)


def check_names(symbols: Iterable[Symbol]) -> None:
    seen: dict[str, Symbol] = {}
    for each in symbols:
        if seen.setdefault(each.key, each) is not each:
            raise ModelError(
                f"two different symbols are both named {each.key}: SymPy tells them apart by their assumptions, "
                "so create the symbol once and use it everywhere"
            )


def substitutions(values: Mapping[Any, Any] | None, symbols: Iterable[Symbol]) -> dict[Symbol, Expr]:
    """Values by symbol. A key may be a symbol's name."""
    if values is not None and not isinstance(values, Mapping):
        raise ModelError(f"substitutions are a dict from symbols to values, not {values!r}")
    named = {each.key: each for each in symbols}
    matrices = [variable(key) for key in values or () if isinstance(key, sp.MatrixSymbol)]
    for kind in {type(each) for each in (*named.values(), *matrices) if isinstance(each, Compound)} if values else ():
        values = kind.completed(values or {}, frozenset(named.values()))
    found = {}
    for key, value in (values or {}).items():
        if isinstance(key, str) and key not in named:
            raise ModelError(f"there is no symbol named {key}; there are {', '.join(sorted(named)) or 'none'}")
        found[named[key] if isinstance(key, str) else variable(key, "a key of subs")] = expression(
            value, f"the value of {key}"
        )
    check_names([*named.values(), *found, *(each for value in found.values() for each in value.free)])
    return found


def shown(condition: Condition) -> str:
    from bayes_sym.notation import text

    with facts.under(facts.NO_FACTS):
        return text(statement([condition]))


def conditions_of(*values: Any) -> list[Any]:
    """The conditions of the results among some inputs, which their formulas lose on becoming SymPy's."""
    found = (value.conditions for value in values if hasattr(value, "as_definition"))
    return [conditions for conditions in found if conditions is not sp.true]
