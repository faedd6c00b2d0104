"""From SymPy expressions to nodes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any, TypeAlias

import sympy as sp
from flint import acb, ctx, fmpq

from bayes_sym import special
from bayes_sym.errors import NumericalError
from bayes_sym.numerics import complements, definitions, functions, hypergeometric, rewriting
from bayes_sym.numerics.balls import INFINITY, NAN, Number, accuracy, is_finite, is_pole
from bayes_sym.numerics.minima import minimise
from bayes_sym.numerics.nodes import Add, Mul, Node, Piecewise, Pow, Scope, Variable
from bayes_sym.numerics.precision import GUARD_BITS, Divergent, working
from bayes_sym.numerics.quadrature import integrate
from bayes_sym.numerics.roots import find_root
from bayes_sym.numerics.summation import add_up, require_vanishing
from bayes_sym.sealing import head_of

Operation: TypeAlias = Callable[..., Number]

MAX_DIMENSIONS = 3
MAX_HINTS = 40
LARGEST = 2**128  # argument at which a function's definition is tried


@lru_cache(maxsize=256)
def lower(expr: sp.Basic) -> Node:
    return _Lowering()(expr)


def _rational(number: Any) -> fmpq:
    exact = number if number.is_Rational else sp.Rational(number)
    return fmpq(exact.p, exact.q)


@cache
def _backed(direct: Operation | None, definition: Callable[..., sp.Expr], arity: int) -> Operation:
    """Arb's function, and where that gives few digits or none, the definition."""
    symbols = sp.symbols(f"p:{arity}", real=True, cls=sp.Dummy)
    defined = cache(lambda: lower(definition(*symbols)))

    def operation(*args: Number) -> Number:
        value, wanted = NAN, ctx.prec // 3
        if direct is not None:
            for bits in (ctx.prec, 2 * ctx.prec + 200, 2 * ctx.prec + 2000):
                with working(bits):
                    value = direct(*args)
                if accuracy(value) > wanted or min(map(accuracy, args)) < 2 * wanted:
                    return value
        if acb in map(type, args) or any(LARGEST < abs(arg) < INFINITY for arg in args):
            return value
        with suppress(Divergent), working(ctx.prec, ctx.prec - GUARD_BITS + 8):
            if is_finite(other := defined().value(dict(zip(symbols, args, strict=True)))):
                return other
        return value

    return operation


@cache
def _hypergeometric(upper_count: int, arity: int) -> Operation:
    direct, definition = (partial(module.hypergeometric, upper_count) for module in (hypergeometric, definitions))
    backed = _backed(direct, definition, arity)
    if 2 * upper_count <= arity:
        return backed
    return lambda *args: (backed if any(map(is_pole, args[:upper_count])) else direct)(*args)  # it ends, or diverges


class _Lowering:
    """Equal subexpressions become one node."""

    def __init__(self) -> None:
        self.nodes: dict[sp.Basic, Node] = {}

    def __call__(self, expr: sp.Basic) -> Node:
        node = self.nodes.get(expr)
        if node is None:
            node = self.nodes[expr] = self._build(expr)
            node.source = expr if node.source is None else node.source
        else:
            node.shared = True
        return node

    def _all(self, exprs: Any) -> list[Node]:
        return [self(expr) for expr in exprs]

    def _build(self, expr: Any) -> Node:
        head = head_of(expr)
        if expr.is_Symbol or isinstance(expr, sp.Indexed):
            return Variable(expr)
        if expr.is_Rational or expr.is_Float:
            value = _rational(expr)
            return Node(sp.Rational, lambda: value, positive=value > 0)
        if head is sp.Add:
            return complements.guarded(self._sum(complements.complemented(expr.args)), expr, self, self.nodes)
        if head is sp.Mul:
            return self._product(self._all(sp.Mul.make_args(rewriting.distributed(expr))))
        if head is sp.Pow:
            return self._power(*expr.args)
        if head is sp.log and expr.args[0].is_Add and expr.args[0].args[0] is sp.S.One:
            return Node(sp.log, functions.log_of_one_plus, self._all([sp.Add(*expr.args[0].args[1:]), expr.args[0]]))
        if head in definitions.DEFINITIONS:
            operation = _backed(functions.FUNCTIONS.get(head), definitions.DEFINITIONS[head], len(expr.args))
            return Node(head, operation, self._all(expr.args))
        if head in functions.FUNCTIONS:
            return Node(head, functions.FUNCTIONS[head], self._all(expr.args), positive=head in (sp.exp, sp.cosh))
        if expr.is_NumberSymbol and hasattr(expr, "enclosure"):
            return Node(expr, expr.enclosure)
        if expr in functions.CONSTANTS:
            return Node(expr, functions.CONSTANTS[expr])
        if head is sp.Piecewise:
            return Piecewise(self._all(part for branch in expr.args for part in branch.args))
        if head is sp.hyper:
            args = self._all([*expr.ap, *expr.bq, expr.argument])
            return Node(head, _hypergeometric(len(expr.ap), len(args)), args)
        if head is sp.betainc_regularized:
            return Mul([self(sp.betainc(*expr.args)), self._power(sp.beta(*expr.args[:2], evaluate=False), -sp.S.One)])
        if head is sp.Sum and len(expr.limits) == 1 and expr.limits[0][-1] is sp.oo:
            return self._series(expr.function, expr.limits)
        if head in (sp.Integral, sp.Sum):
            return self._iterated(head, expr.function, expr.limits)
        if head in (special.Root, special.ArgMin):
            return self._search(expr)
        if head is special.DataSum:
            from bayes_sym.numerics.row_sums import row_sum

            return row_sum(expr)
        if head in (special.Greatest, special.Least) and not isinstance(explicit := expr.doit(), head):
            return self(explicit)
        if head in (sp.UnevaluatedExpr, sp.exp_polar, sp.polar_lift):
            return self(sp.exp(expr.args[0]) if head is sp.exp_polar else expr.args[0])
        if head in (sp.ITE, sp.Xor, sp.Implies, sp.Equivalent):
            return self(expr.to_nnf(simplify=False))
        raise NumericalError(f"{head.__name__} has no numerical value here: {expr}")

    def _sum(self, terms: Any) -> Node:
        """Like terms in 1, erf and erfc become one node, in which the ones cancel exactly."""
        if not any(type(factor) in (sp.erf, sp.erfc) for term in terms for factor in sp.Mul.make_args(term)):
            return Add(self._all(terms)) if len(terms) > 1 else self(terms[0])
        groups: dict[Any, list[tuple[Any, Any]]] = {}
        for term in terms:
            weight, factors = term.as_coeff_mul()
            tail = next((factor for factor in factors if type(factor) in (sp.erf, sp.erfc)), None)
            groups.setdefault(tuple(f for f in factors if f is not tail), []).append((_rational(weight), tail))
        nodes = []
        for factors, group in groups.items():
            constant = sum((weight for weight, tail in group if tail is None), fmpq(0))
            weights = [(weight, type(tail) is sp.erfc) for weight, tail in group if tail is not None]
            args = self._all(tail.args[0] for _, tail in group if tail is not None)
            combined = Node(sp.erf if args else sp.Rational, partial(functions.erf_sum, constant, weights), args)
            nodes.append(self._product([combined, *self._all(factors)]))
        return Add(nodes) if len(nodes) > 1 else nodes[0]

    def _power(self, base: Any, index: Any) -> Node:
        if type(base) in (sp.gamma, sp.factorial) and index.is_Rational and index.p < 0:
            argument = self(base.args[0]) if type(base) is sp.gamma else Add(self._all([base.args[0], sp.S.One]))
            reciprocal = Node(sp.gamma, functions.reciprocal_gamma, [argument])
            return reciprocal if index == -1 else Pow([reciprocal, self(-index)])
        return Pow(self._all([base, index]))

    def _search(self, expr: Any) -> Node:
        body, ends = self(expr.function), self._all(end for limit in expr.limits for end in limit[1:])
        if isinstance(expr, special.Root):
            return Scope(special.Root, find_root, body, expr.bound_symbols, ends)
        if expr.index:  # the coordinates share one search
            search = self(special.ArgMin(expr.function, expr.limits)).args[0]
        else:
            search = Scope(special.ArgMin, minimise, body, expr.bound_symbols, ends)
        return Node(sp.Indexed, lambda point: point[expr.index] if isinstance(point, list) else point, [search])

    def _series(self, term: Any, limits: Any) -> Node:
        plain = self._iterated(sp.Sum, term, limits)
        smooth, offsets = rewriting.reflected(term, limits[0][0])
        if not offsets or smooth.has(sp.zoo):
            return plain
        apart = sp.And(*(sp.Ne(offset, sp.floor(offset)) for offset in offsets))
        return Piecewise([self._iterated(sp.Sum, smooth, limits), self(apart), plain, self(sp.true)])

    def _iterated(self, head: Any, body: Any, limits: Any, regroup: bool = True) -> Node:
        """Nested scopes, each factor outside as many of them as it can be."""
        if regroup and head is sp.Sum and len(limits) == 1 and (period := rewriting.period(body, *limits[0])) > 1:
            return self._periodic(body, period, *limits[0][:2])
        factors = [(factor, self(factor)) for factor in sp.Mul.make_args(rewriting.distributed(body))]
        for limit in limits:
            if len(limit) != 3:
                raise NumericalError(f"the {head.__name__} over {limit[0]} has no limits")
            variable, lo, hi = limit
            inside = [pair for pair in factors if variable in pair[1].free]
            factors = [pair for pair in factors if variable not in pair[1].free]
            integrand = self._product([node for _, node in inside])
            exprs = sp.Tuple(*(expr for expr, _ in inside))
            ends = self._all([lo, hi])
            visible = (integrand.free - {variable}) | ends[0].free | ends[1].free
            hints = partial(self._hints, exprs, limit, visible)
            solve = integrate if head is sp.Integral else add_up
            scope = Scope(head, solve, integrand, [variable], ends, hints)
            scope.positive = integrand.positive and lo.is_Number and hi.is_Number and bool(lo < hi)
            if _dimensions(scope) > MAX_DIMENSIONS:
                raise NumericalError(
                    f"quadrature stops at {MAX_DIMENSIONS} dimensions; "
                    "use monte_carlo, importance_sampling or metropolis"
                )
            factors.append((sp.Tuple(exprs, lo, hi), scope))
        return self._product([node for _, node in factors])

    def _periodic(self, term: Any, period: int, k: sp.Symbol, first: Any) -> Node:
        """A series summed a period at a time, which makes it smooth. That is sound if its terms tend to zero."""
        j = sp.Dummy(k.name, integer=True, nonnegative=True)
        block = rewriting.block(term, k, [first + period * j + step for step in range(period)])
        vanishing = Scope(sp.Limit, require_vanishing, self(term), [k], [])
        return Mul([vanishing, self._iterated(sp.Sum, block, [(j, sp.S.Zero, sp.oo)], regroup=False)])

    def _hints(self, integrand: Any, limit: Any, visible: frozenset[Any]) -> dict[Node, bool]:
        nodes = ((self(hint), breaks) for hint, breaks in rewriting.meeting_points(integrand, *limit).items())
        return dict([pair for pair in nodes if pair[0].free <= visible][:MAX_HINTS])

    def _product(self, factors: list[Node]) -> Node:
        return Mul(factors) if len(factors) > 1 else factors[0] if factors else self(sp.S.One)


def _dimensions(scope: Scope) -> int:
    """How many integrals and sums run inside one another, from this one inwards."""
    inner = (node for node in scope.body.walk(scope.variables[0]) if isinstance(node, Scope))
    return (scope.head in (sp.Integral, sp.Sum)) + max(map(_dimensions, inner), default=0)
