"""An integral over vectors and scalars as an expression, and the order in which it is worked out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import islice, permutations

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import Call, E, Expr, Symbol, call_base, dummy
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import indicator, kinks
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import Total, is_open, total
from bayes_sym.engine.trace import NoRuleError, Role
from bayes_sym.errors import NumericalError
from bayes_sym.vectors import explicit
from bayes_sym.vectors.forms import Vector
from bayes_sym.vectors.integrals import Integrator
from bayes_sym.vectors.invariants import names_in, refreshed
from bayes_sym.vectors.letters import Marker, markers_in

MOST_ORDERS = 4
MOST_ENTRIES = 6  # that are integrated one by one, when no rule takes the vector whole

_by_entries = ContextVar("by_entries", default=False)


@contextmanager
def entry_by_entry() -> Iterator[None]:
    """A block in which the scalar engine does every integral, as a check on the rules for vectors."""
    token = _by_entries.set(True)
    try:
        yield
    finally:
        _by_entries.reset(token)


@dataclass(frozen=True)
class VectorTotal:
    """The head of (body, *constraints): what `plain` is, with some of its axes vectors."""

    plain: Total

    @property
    def bound(self) -> tuple[Symbol, ...]:
        return self.plain.bound

    @property
    def masks(self) -> tuple[int, ...]:
        return self.plain.masks

    def rebound(self, variables: tuple[Symbol, ...]) -> VectorTotal:
        return VectorTotal(self.plain.rebound(variables))

    def inner_facts(self, outer: Facts) -> Facts:
        return self.plain.inner_facts(outer)

    def sign(self, call: Call) -> int:
        return self.plain.sign(call)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        if writer.exact:  # as it is for numerics, which have no vectors
            raise NumericalError(
                f"no rule takes this integral over a vector whole, and at most {MOST_ENTRIES} entries are integrated "
                "one by one"
            )
        return self.plain.write(call, writer)

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        if any(variable in arg.free for arg in call.args[1:]) or kinks(call.args[0], variable):
            raise NoDerivativeError(self)
        return total(derivative(call.args[0], variable), self.plain.axes, self.plain.constraints(call), signed=True)

    def close(self, call: Call) -> Expr:
        constraints, vectors = self.plain.constraints(call), markers_in(self.bound)
        scalar = [condition for condition in constraints if condition.expr.free.isdisjoint(vectors)]
        with facts.under(self.inner_facts(facts.current().without(*self.bound))):
            body = call.args[0] * indicator(condition for condition in constraints if condition not in scalar)
        return _Closing(self.plain.axes, scalar, self.plain.signed).value(body)


def vector_total(body: Expr, axes: Sequence[Axis], constraints: Sequence[Condition], signed: bool) -> Expr:
    head = VectorTotal(Total(tuple(axes), tuple(condition.signs for condition in constraints), signed))
    return call_base(head, (body, *(condition.expr for condition in constraints))).expr


@dataclass(frozen=True)
class _Closing:
    axes: Sequence[Axis]
    constraints: Sequence[Condition]
    signed: bool

    @contextmanager
    def _inside(self, axes: Sequence[Axis], body: Expr) -> Iterator[None]:
        """A block within the integrals over these axes."""
        known = facts.current().without(*(axis.variable for axis in self.axes)).with_axes(self.axes)
        sizes = (facts.positive(size) for name in names_in(body) for size in (name.rows, name.cols) if size.free)
        roles = {axis.variable: Role.DISCRETE if axis.discrete else Role.CONTINUOUS for axis in axes}
        with facts.under(known.given(*self.constraints, *sizes)), trace.playing(roles):
            yield
        trace.relearn()

    def value(self, body: Expr) -> Expr:
        with self._inside(self.axes, body):
            if is_open(body):
                body = by_cases(lambda values, inner=body: evaluate(substitute(inner, values)))  # type: ignore[misc]
            body = refreshed(body)
        if not _by_entries.get() and trace.current().effort >= 0:
            for order in islice(self._orders(body), MOST_ORDERS):
                with suppress(NoRuleError), trace.attempt():
                    return self._in_order(body, order)
        return self._entry_by_entry(body)

    def _orders(self, body: Expr) -> Iterator[list[Symbol]]:
        """An intercept goes first, which centres the other regressors."""
        bounded = {symbol for condition in self.constraints for symbol in condition.expr.free}
        vectors = [axis.variable for axis in reversed(self.axes) if isinstance(axis.variable, Marker)]
        lines = [a.variable for a in self.axes if not a.discrete and a.variable not in (*vectors, *bounded)]
        lines = [symbol for symbol in lines if symbol in body.factors.get(E, body).free]
        yield from [[*lines, *vectors]] * bool(lines)
        yield from map(list, permutations(vectors))

    def _in_order(self, body: Expr, order: Sequence[Symbol]) -> Expr:
        integrator, rest = Integrator(self.signed), list(self.axes)
        for symbol in order:
            rest = [axis for axis in rest if axis.variable is not symbol]
            with self._inside(rest, body):
                z, earlier = Vector.within(body, symbol), integrator.bounds
                integrator.bounds = []
                body = by_cases(partial(_over, integrator, body, z))
                integrator.bounds += self._carried(earlier, z)
        if rest and integrator.bounds:
            log = trace.current()
            lines = len(log.lines)
            with self._inside(rest, body):
                sizes = add(
                    dict.fromkeys(absolute(bound.split(*(a.variable for a in rest))[1]) for bound in integrator.bounds)
                )
            try:
                evaluate(total(sizes, rest, self.constraints))
            except DivergentError as error:
                error.signs = ANY
                raise
            del log.lines[lines:]
        return evaluate(total(body, rest, self.constraints, self.signed))

    @staticmethod
    def _carried(bounds: Sequence[Expr], z: Vector) -> list[Expr]:
        """The bounds from the earlier vectors, integrated over this one."""
        lines = len(trace.current().lines)
        integrator = Integrator(signed=True)
        found = [integrator.over(bound, z) for bound in bounds]
        del trace.current().lines[lines:]
        return [*found, *integrator.bounds]

    def _entry_by_entry(self, body: Expr) -> Expr:
        vectors = [Vector.within(body, symbol) for symbol in markers_in(axis.variable for axis in self.axes)]
        if (add(z.size for z in vectors).integer or MOST_ENTRIES + 1) > MOST_ENTRIES:
            return total(body, self.axes, self.constraints, self.signed)
        entries = {
            z: [dummy(f"{z.symbol.source.name}_{i}", real=True) for i in range(z.size.integer or 0)] for z in vectors
        }
        values = {
            s: v for z, own in entries.items() for s, v in z.at(explicit.of_entries([[e.expr] for e in own])).items()
        }
        axes = [axis for axis in self.axes if axis.variable not in values] + [
            Axis(e) for own in entries.values() for e in own
        ]
        with self._inside(axes, body):
            body = substitute(body, values)
        return evaluate(total(body, axes, self.constraints, self.signed))


def _over(integrator: Integrator, body: Expr, z: Vector, values: Mapping[Symbol, Expr]) -> Expr:
    return integrator.over(substitute(body, values), z)
