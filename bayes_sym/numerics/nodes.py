"""Expression trees that evaluate to balls, or specialise to a fast function of one variable."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

import sympy as sp
from flint import acb, arb, ctx, fmpq

from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, ONE, ZERO, Number, ball
from bayes_sym.numerics.precision import state

Env: TypeAlias = dict[sp.Symbol, Number]
Function: TypeAlias = Callable[[Number], Any]

MOST_REMEMBERED = 2000  # values of an inner integral
JUMPING = frozenset([sp.Piecewise, sp.sign, sp.Heaviside, sp.floor, sp.ceiling, sp.frac, sp.Mod, sp.KroneckerDelta])

PEAKS: Any = "peaks"  # the key under which an `Env` holds places and widths for each variable of the integrals around


def upper_end_of(variable: sp.Symbol) -> Any:
    """The key under which an `Env` holds the node of the greatest value that a search may give its variable."""
    return variable, "upper end"


@dataclass
class Binding:
    """A variable that stays free while the others are fixed. Nodes in `special` are already specialised."""

    variable: sp.Symbol
    env: Env
    special: dict[Node, Function] = field(default_factory=dict)

    def function(self, node: Node) -> Function:
        if node not in self.special:
            if self.variable in node.free:
                function = node.specialise(self)
                self.special[node] = _remembering(function) if node.shared and node.args else function
            else:
                constant = node.value(self.env)
                self.special[node] = lambda _: constant
        return self.special[node]

    def split(self, nodes: Sequence[Node]) -> tuple[list[Number], list[Function]]:
        """The values of the constant nodes, and the functions of the others."""
        constants = [node.value(self.env) for node in nodes if self.variable not in node.free]
        return constants, [self.function(node) for node in nodes if self.variable in node.free]


def _remembering(function: Function) -> Function:
    last_point = last_value = None

    def remembered(x: Number) -> Any:
        nonlocal last_point, last_value
        if x is not last_point:
            last_value, last_point = function(x), x
        return last_value

    return remembered


class Node:
    """An operation on the values of its arguments. `head` is the SymPy class that it came from."""

    def __init__(
        self, head: Any, operation: Callable[..., Any], args: Sequence[Node] = (), positive: bool = False
    ) -> None:
        self.head, self.operation, self.args = head, operation, tuple(args)
        self.free: frozenset[sp.Symbol] = frozenset().union(*[arg.free for arg in args])
        self.depth: int = max([arg.depth for arg in args], default=0)  # of nested integrals, sums and searches
        self.size: int = 1 + sum([arg.size for arg in args])
        self.jumps: bool = head in JUMPING or any(arg.jumps for arg in args)
        self.positive = positive  # known from its form alone
        self.shared = False
        self.source: Any = None  # the expression that it stands for, if it was made from one

    def value(self, env: Env) -> Any:
        return self.operation(*[arg.value(env) for arg in self.args])

    def specialise(self, binding: Binding) -> Function:
        operation, parts = self.operation, [binding.function(arg) for arg in self.args]
        if len(parts) > 1:
            return lambda x: operation(*[part(x) for part in parts])
        (inner,) = parts
        return lambda x: operation(inner(x))

    def walk(self, variable: sp.Symbol | None = None) -> Iterator[Node]:
        """Each node once, outside integrals and sums; only those that depend on `variable`, if it is given."""
        seen: set[Node] = set()
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            if node not in seen and (variable is None or variable in node.free):
                seen.add(node)
                pending.extend(node.args)
                yield node

    def costs_quadrature(self, variable: sp.Symbol) -> bool:
        """Whether each new value of the variable takes an integral, a sum or a search."""
        return self.depth > 0 and any(isinstance(node, Scope) for node in self.walk(variable))


class Variable(Node):
    def __init__(self, symbol: sp.Symbol) -> None:
        super().__init__(sp.Symbol, lambda: NAN)
        self.symbol, self.free = symbol, frozenset([symbol])

    def value(self, env: Env) -> Number:
        return env[self.symbol]

    def specialise(self, binding: Binding) -> Function:
        return lambda x: x


class Add(Node):
    def __init__(self, args: Sequence[Node]) -> None:
        super().__init__(sp.Add, lambda *terms: sum(terms[1:], terms[0]), args, all(a.positive for a in args))

    def specialise(self, binding: Binding) -> Function:
        constants, parts = binding.split(self.args)
        offset = sum(constants, ZERO)
        if len(parts) > 2:
            return lambda x: sum([part(x) for part in parts]) + offset
        first, last = parts[0], parts[-1]
        rounded = ball(offset)
        if len(parts) == 1:
            return lambda x: y + rounded if type(y := first(x)) is arb else y + offset
        return lambda x: first(x) + last(x) + offset


class Mul(Node):
    def __init__(self, args: Sequence[Node]) -> None:
        super().__init__(
            sp.Mul, lambda *factors: math.prod(factors[1:], start=factors[0]), args, all(a.positive for a in args)
        )

    def specialise(self, binding: Binding) -> Function:
        constants, parts = binding.split(self.args)
        scale = math.prod(constants, start=ONE)
        if len(parts) > 3:
            return lambda x: math.prod([part(x) for part in parts]) * scale
        first, middle, last = parts[0], parts[len(parts) // 2], parts[-1]
        if len(parts) == 3:
            return lambda x: first(x) * middle(x) * last(x) * scale
        rounded = ball(scale)  # spares a conversion at each product with a ball
        if len(parts) == 1:
            return lambda x: y * rounded if type(y := first(x)) is arb else y * scale
        return lambda x: first(x) * last(x) * scale


class Pow(Node):
    def __init__(self, args: Sequence[Node]) -> None:
        super().__init__(sp.Pow, balls.power, args, args[0].positive)

    def specialise(self, binding: Binding) -> Function:
        if binding.variable in self.args[1].free:
            return super().specialise(binding)
        base, index = binding.function(self.args[0]), self.args[1].value(binding.env)
        whole = balls.as_integer(index)
        if whole == 2:
            return lambda x: (y := base(x)) * y
        if whole is None and type(index) is fmpq and index.q <= 4:
            rounded = arb(index)
            return lambda x: y**rounded if type(y := base(x)) is arb and y > 0 else balls.power(y, index)
        if whole is not None and whole < 0:
            return lambda x: y**whole if type(y := base(x)) is arb else balls.integer_power(y, whole)
        return lambda x: balls.power(base(x), index)


class Piecewise(Node):
    """Its arguments are values and conditions in turn. Only the branches that may apply are evaluated."""

    def __init__(self, args: Sequence[Node]) -> None:
        super().__init__(sp.Piecewise, lambda *_: NAN, args)

    def _choose(self, value_of: Callable[[int], Any]) -> Number:
        possible = []
        for place in range(0, len(self.args), 2):
            holds = value_of(place + 1)
            if holds is None:
                possible.append(place)
            elif holds:
                hull = value_of(place)
                for other in map(value_of, possible):
                    hull = NAN if acb in (type(hull), type(other)) else ball(hull).union(ball(other))
                return hull
        return NAN

    def value(self, env: Env) -> Number:
        return self._choose(lambda place: self.args[place].value(env))

    def specialise(self, binding: Binding) -> Function:
        part = cache(lambda place: binding.function(self.args[place]))
        return lambda x: self._choose(lambda place: part(place)(x))


class Scope(Node):
    """An integral, a sum or a search: `solve` of a body over the ranges of its bound variables.

    Its arguments are the ends of the ranges. `hints` are nodes without the bound variables whose zeros are kinks
    (True) or peaks (False) of the result.
    """

    def __init__(
        self,
        head: Any,
        solve: Callable[..., Any],
        body: Node,
        variables: Sequence[sp.Symbol],
        ends: Sequence[Node],
        hints: Callable[[], dict[Node, bool]] = dict,
    ) -> None:
        super().__init__(head, solve, ends)
        self.body, self.variables, self.hints = body, tuple(variables), cache(hints)
        self.free |= body.free - set(variables)
        self.depth = max(self.depth, body.depth + 1)
        self.anchor: Any = None  # what `solve` keeps from one call to the next
        self._last: tuple[Any, list[Number], Any] = (None, [], None)

    def value(self, env: Env) -> Any:
        setting, inputs = (ctx.prec, state.tolerance, state.ties), [env[symbol] for symbol in self.free]
        last_setting, last_inputs, result = self._last
        serves = setting == last_setting or (not self.free and self._is_finer(last_setting, result))
        if not serves or not all(map(_same, inputs, last_inputs)):
            ends = [balls.real(end.value(env)) for end in self.args]
            known = all(balls.is_finite(end) or balls.is_infinite(end) for end in ends)
            result = self.operation(self, env) if known else NAN
            self._last = (setting, inputs, result)
        return result

    def _is_finer(self, setting: Any, result: Any) -> bool:
        """Whether an integral that was taken under another setting has all the digits that this one asks for."""
        is_alike = self.head is sp.Integral and setting is not None and setting[2] == state.ties
        return is_alike and setting[1] >= state.tolerance and balls.accuracy(result) >= state.tolerance

    def specialise(self, binding: Binding) -> Function:
        known: dict[Any, Any] = {}  # a survey visits the same points for each term that holds this scope

        def value(x: Number) -> Any:
            point = balls.midpoint(x)
            if type(point) is not fmpq or len(known) > MOST_REMEMBERED:
                return self.value({**binding.env, binding.variable: point})
            if (key := (point.p, point.q, ctx.prec, state.tolerance, state.ties)) not in known:
                known[key] = self.value({**binding.env, binding.variable: point})
            return known[key]

        return value


def _same(x: Number, y: Number) -> bool:
    return x is y or (type(x) is type(y) is fmpq and bool(x == y))
