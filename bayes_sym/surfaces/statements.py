"""The laws, loss, data and facts of a command line. Nothing is evaluated as Python."""

from __future__ import annotations

import difflib
import inspect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import sympy as sp

import bayes_sym as bs
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.notation import read_formula, read_statement, text
from bayes_sym.notation.spelling import spell
from bayes_sym.surfaces.data_files import is_file_name, read_columns

_NAMED_LOSSES = ("quadratic", "absolute", "entropy", "stein", "zero_one", "linex")
_SAMPLE = re.compile(r"^[^~]*(\w\[\w+\]|\.\.\.|…)[^~]*~|~\s*i\.?i\.?d\b")


def _flat(variable: Any, lo: Any = -sp.oo, hi: Any = sp.oo) -> Law:
    return bs.density(1, (variable, lo, hi))


def _density(variable: Any, density: Any, lo: Any, hi: Any) -> Law:
    return bs.density(density, (variable, lo, hi))


def _mass(variable: Any, mass: Any, lo: Any, hi: Any) -> Law:
    return bs.mass(mass, (variable, lo, hi))


def _families() -> dict[str, Callable[..., Law]]:
    public = {name: value for name, value in vars(bs).items() if name in bs.__all__}
    named = {name: each for name, each in public.items() if name[0].isupper() and inspect.isfunction(each)}
    return named | {"Flat": _flat, "Density": _density, "Mass": _mass}


def _family(name: str) -> tuple[str, Callable[..., Law]]:
    families = {known.lower(): (known, family) for known, family in _families().items()}
    if name.lower() in families:
        return families[name.lower()]
    near = [families[each][0] for each in difflib.get_close_matches(name.lower(), families, n=1)]
    listed = ", ".join(sorted(known for known, _ in families.values()))
    raise ModelError(f"there is no family {name}; " + (f"did you mean {near[0]}?" if near else f"there are {listed}"))


def items(source: str) -> list[str]:
    """The parts between the commas that no bracket encloses."""
    parts, depth = [""], 0
    for character in source:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


class Observed(NamedTuple):
    """What data may be given for: the model's `variables`, and the `constants` that may change from row to row."""

    variables: list[sp.Symbol]
    constants: list[sp.Symbol]


class Reader:
    """Reads the arguments of one command, so that a name is the same symbol in all of them."""

    def __init__(self, settings: Sequence[str] = ()) -> None:
        self.symbols: set[sp.Symbol] = set()
        self.values: dict[sp.Symbol, Any] = {}
        self.assumed: set[sp.Symbol] = set()  # those of the facts, which do not count as mentioned
        self.mentioned: list[sp.Symbol] = []  # in order, before and after the settings are put in
        for setting in (part for source in settings for part in items(source)):
            name, equals, value = setting.partition("=")
            if not equals:
                raise ModelError(f"--set takes name=value, as in --set n=10, and not {setting!r}")
            new = {self.symbol(name): self.expression(value, "--set")}
            self.values = {symbol: earlier.xreplace(new) for symbol, earlier in self.values.items()} | new
        self.mentioned = [symbol for symbol in self.mentioned if symbol in self.values]  # n is used in a=n,n=4

    def _noted(self, value: Any) -> Any:
        """The value with the settings put in."""
        if isinstance(value, list | tuple):
            return [self._noted(each) for each in value]
        self.symbols |= value.free_symbols
        settled = value.xreplace(self.values)
        self.mentioned += [*sorted(value.free_symbols, key=str), *sorted(settled.free_symbols, key=str)]
        return settled

    def formula(self, source: str) -> Any:
        return self._noted(read_formula(source, self.symbols))

    def expression(self, source: str, option: str) -> sp.Expr:
        if not isinstance(found := self.formula(source), sp.Expr):
            raise ModelError(f"{option} takes a number or a formula, and not the condition {source!r}")
        return found

    def facts(self, sources: Sequence[str]) -> list[Any]:
        count = len(self.mentioned)
        found = {part: self.formula(part) for source in sources for part in items(source)}
        self.assumed |= set(self.mentioned[count:])
        del self.mentioned[count:]
        for part, fact in found.items():
            if isinstance(fact, sp.Expr):
                raise ModelError(f'--assume takes a condition, such as "a > 1", and not {part!r}')
            if fact is sp.false:
                raise ModelError(f"the fact {part} is false" + " at the values of --set" * bool(self.values))
        return [fact for fact in found.values() if fact is not sp.true]

    def refuse_strangers(self) -> None:
        """A value or a fact about a symbol that nothing else has would do nothing."""
        for option, symbols in (
            ("--set", self.values.keys() - self.assumed),
            ("--assume", self.assumed - self.values.keys()),
        ):
            if unused := symbols - set(self.mentioned):
                names = ", ".join(sorted(map(text, unused)))
                raise ModelError(f"{option} names {names}, which is in no statement, loss or null")

    def null(self, source: str, parameters: Sequence[sp.Symbol]) -> Any:
        if isinstance(found := self.formula(source), sp.Expr) or found.free_symbols.isdisjoint(parameters):
            name = text(parameters[0])
            raise ModelError(f'--test takes a condition on the parameter, such as "{name} <= 1", and not {source!r}')
        return found

    def symbol(self, source: str) -> sp.Symbol:
        if not isinstance(found := read_formula(source, self.symbols), sp.Symbol):
            raise ModelError(f"{source!r} must be the name of a symbol")
        self.symbols.add(found)
        return found

    def names(self, source: str) -> list[sp.Symbol]:
        return [self.symbol(name) for name in re.split(r"[,\s]+", source.strip())]

    def laws(self, sources: Sequence[str]) -> list[Law]:
        # The variables come first, since they may take the names e and pi from the constants.
        for source in sources:
            if _SAMPLE.search(source):
                raise ModelError('for a sample, state one observation and add its size: "x ~ Poisson(t)" --size n')
            variable = read_statement(source, self.symbols).variable
            for each in variable if isinstance(variable, list) else [variable]:
                if each in self.values:
                    raise ModelError(f"{text(each)} has a law, so --set cannot fix it: an observation goes in --data")
                self.symbols.add(each)
                self.mentioned.append(each)
        return [self._law(source) for source in sources]

    def _law(self, source: str) -> Law:
        statement = read_statement(source, self.symbols)
        name, family = _family(statement.family)
        args, kwargs = self._noted(statement.args), {key: self._noted(v) for key, v in statement.kwargs.items()}
        parameters = [p for p in inspect.signature(family).parameters.values() if p.name != "assume"]
        try:
            bound = inspect.Signature(parameters).bind(statement.variable, *args, **kwargs)
        except TypeError:
            listed = ", ".join(p.name + "=" * (p.kind is p.KEYWORD_ONLY) for p in parameters[1:] if p.name != "unnamed")
            raise ModelError(f"in {source!r}: the parameters of {name} are {listed}") from None
        return family(*bound.args, **bound.kwargs)

    def loss(
        self, source: str, decisions: str | None, parameters: Sequence[sp.Symbol], known: set[Any], facts: Sequence[Any]
    ) -> bs.Loss:
        """A named loss in the parameter, or a formula, whose decision is d or else its one symbol not `known`."""
        if (name := source.strip().lower().replace("-", "_").replace("squared", "quadratic")) in _NAMED_LOSSES:
            if len(parameters) > 1 and name != "quadratic":
                raise ModelError(f"the {source} loss needs one parameter: write the loss as a formula")
            if name == "linex" and sp.Symbol("c") in known:
                raise ModelError("the constant of the linex loss is c, which is taken: write the loss as a formula")
            constants = [self.formula("c")] if name == "linex" else []
            loss = getattr(bs.losses, name)(parameters[0] if len(parameters) == 1 else list(parameters), *constants)
            if not decisions:
                loss = loss.named_by(facts, known)
            elif len(names := self.names(decisions)) == len(loss.decisions):
                loss = loss.with_decisions(names)
            else:
                raise ModelError(f"--decision needs one name for each of {', '.join(map(text, parameters))}")
            self.mentioned += loss.decisions
            return cast(bs.Loss, loss)
        if re.fullmatch(r"[A-Za-z_]{4,}", source) and sp.Symbol(source) not in known:
            raise ModelError(f"there is no loss {source}: give a formula, or one of {', '.join(_NAMED_LOSSES)}")
        if not isinstance(expr := self.formula(source), sp.Expr):
            raise ModelError(f"the loss must be an expression, such as (p - d)^2, and not the condition {text(expr)}")
        if expr.free_symbols.isdisjoint(parameters):
            raise ModelError(
                f"the loss {text(expr)} does not mention the parameter {', '.join(map(text, parameters))}; "
                f"it is a formula such as (p - d)^2, or one of {', '.join(_NAMED_LOSSES)}"
            )
        if decisions:
            return bs.Loss(expr, *self.names(decisions))
        new = sorted(expr.free_symbols - known, key=str)
        unstated = [symbol for symbol in new if not any(fact.has(symbol) for fact in facts)]
        chosen = [symbol for symbol in new if re.fullmatch(r"d_?\d*", symbol.name)] or unstated or new
        if not chosen or (len(chosen) > 1 and not chosen[0].name.startswith("d")):
            raise ModelError(f"which symbol of the loss {text(expr)} is the decision? Call it d, or use --decision")
        return bs.Loss(expr, *chosen)

    def _from_file(self, path: str, observed: Observed, columns: Sequence[str], decimal: str) -> Any:
        variables, allowed = observed.variables, [*observed.variables, *observed.constants]
        wanted: dict[sp.Symbol, str | None] = dict.fromkeys(variables)
        for choice in columns:
            name, equals, column = choice.partition("=")
            variable = self.symbol(name) if equals else variables[0]
            if variable not in allowed or (len(variables) > 1 and not equals):
                names = " or ".join(each.name for each in allowed)
                raise ModelError(f"--column takes variable=column, where the variable is {names}")
            wanted[variable] = (column if equals else name).strip()
        optional = [each.name for each in observed.constants if each not in wanted]
        found = read_columns(Path(path), {each.name: column for each, column in wanted.items()}, decimal, optional)
        return {each: found[each.name] for each in allowed if each.name in found}

    def data(self, sources: Sequence[str], observed: Observed, columns: Sequence[str], decimal: str) -> Any:
        """`3`, `3,1,4`, for each of several variables `x=3,1,4`, or a file."""
        if any(map(is_file_name, sources)):
            if len(sources) > 1 or re.match(r"\w+=", sources[0]):
                raise ModelError("one file holds a column for each variable: give --data its name alone")
            return self._from_file(sources[0], observed, columns, decimal)
        if columns or decimal != ".":
            raise ModelError("--column and --decimal describe a file, as in --data heights.csv")
        named, stated = {}, set(self.symbols)
        for source in sources:
            name, _, values = source.rpartition("=")
            values = re.sub(r"(?<=[\d.])\s+(?=-?[\d.])", ",", values.strip().removeprefix("[").removesuffix("]"))
            if not all(items(values)):
                raise ModelError(f"the data {source!r} have a missing value")
            column = [self.expression(item, "--data") for item in items(values)]
            for stranger in {s for value in column for s in value.free_symbols} - stated:
                if (parts := spell(stranger.name)) is None or len(parts.base) > 1:
                    raise ModelError(f"{stranger} in the data is no number or file: leave out a missing value")
            if not name and len(sources) == 1:
                return column[0] if len(column) == 1 else column
            if not name or self.symbol(name) in named:
                raise ModelError("each further --data is for another variable, as in --data x=3,1 --data y=4,1")
            named[self.symbol(name)] = column
        return named or None
