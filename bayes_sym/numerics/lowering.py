"""From SymPy expressions to nodes."""

from __future__ import annotations

from functools import lru_cache, partial
from itertools import combinations
from typing import Any

import sympy as sp
from flint import fmpq

from bayes_sym import special
from bayes_sym.errors import NumericalError
from bayes_sym.numerics import functions, zeros
from bayes_sym.numerics.nodes import Add, Mul, Node, Piecewise, Pow, Scope, Variable
from bayes_sym.numerics.quadrature import integrate
from bayes_sym.numerics.summation import add_up

MAX_DIMENSIONS = 3
MAX_HINTS = 40


@lru_cache(maxsize=256)
def lower(expr: sp.Basic) -> Node:
    return _Lowering()(expr)


class _Lowering:
    """Equal subexpressions become one node."""

    def __init__(self) -> None:
        self.nodes: dict[sp.Basic, Node] = {}

    def __call__(self, expr: sp.Basic) -> Node:
        node = self.nodes.get(expr)
        if node is None:
            node = self.nodes[expr] = self._build(expr)
        else:
            node.shared = True
        return node

    def _all(self, exprs: Any) -> list[Node]:
        return [self(expr) for expr in exprs]

    def _build(self, expr: Any) -> Node:
        head = type(expr)
        if expr.is_Symbol or isinstance(expr, sp.Indexed):
            return Variable(expr)
        if expr.is_Rational or expr.is_Float:
            exact = sp.Rational(expr)
            value = fmpq(exact.p, exact.q)
            return Node(sp.Rational, lambda: value, positive=exact.p > 0)
        if head is sp.Add:
            return Add(self._all(expr.args))
        if head is sp.Mul:
            return Mul(self._all(expr.args))
        if head is sp.Pow:
            return self._power(*expr.args)
        if head in functions.FUNCTIONS:
            return Node(head, functions.FUNCTIONS[head], self._all(expr.args), positive=head in (sp.exp, sp.cosh))
        if expr in functions.CONSTANTS:
            return Node(expr, functions.CONSTANTS[expr])
        if head is sp.Piecewise:
            return Piecewise(self._all(part for branch in expr.args for part in branch.args))
        if head is sp.hyper:
            operation = partial(functions.hypergeometric, len(expr.ap))
            return Node(head, operation, self._all([*expr.ap, *expr.bq, expr.argument]))
        if head is sp.betainc_regularized:
            return Mul([self(sp.betainc(*expr.args)), self._power(sp.beta(*expr.args[:2], evaluate=False), -sp.S.One)])
        if head in (sp.Integral, sp.Sum):
            return self._iterated(head, expr.function, expr.limits)
        if head in (sp.UnevaluatedExpr, sp.exp_polar, sp.polar_lift):
            return self(sp.exp(expr.args[0]) if head is sp.exp_polar else expr.args[0])
        if head in (sp.ITE, sp.Xor, sp.Implies, sp.Equivalent):
            return self(expr.to_nnf(simplify=False))
        raise NumericalError(f"{head.__name__} has no numerical value here: {expr}")

    def _power(self, base: Any, index: Any) -> Node:
        if type(base) in (sp.gamma, sp.factorial) and index.is_Rational and index.p < 0:
            argument = self(base.args[0]) if type(base) is sp.gamma else Add(self._all([base.args[0], sp.S.One]))
            reciprocal = Node(sp.gamma, functions.reciprocal_gamma, [argument])
            return reciprocal if index == -1 else Pow([reciprocal, self(-index)])
        return Pow(self._all([base, index]))

    def _iterated(self, head: Any, body: Any, limits: Any) -> Node:
        """Nested scopes, each factor outside as many of them as it can be."""
        factors = [(factor, self(factor)) for factor in sp.Mul.make_args(body)]
        for limit in limits:
            if len(limit) != 3:
                raise NumericalError(f"the {head.__name__} over {limit[0]} has no limits")
            variable, lo, hi = limit
            inside = [pair for pair in factors if variable in pair[1].free]
            factors = [pair for pair in factors if variable not in pair[1].free]
            integrand = self._product([node for _, node in inside])
            exprs = sp.Tuple(*(expr for expr, _ in inside))
            hints = partial(self._hints, exprs, variable, lo, hi)
            solve = integrate if head is sp.Integral else add_up
            scope = Scope(head, solve, integrand, [variable], self._all([lo, hi]), hints)
            if _dimensions(scope) > MAX_DIMENSIONS:
                raise NumericalError(
                    f"quadrature stops at {MAX_DIMENSIONS} dimensions; "
                    "use monte_carlo, importance_sampling or metropolis"
                )
            factors.append((sp.Tuple(exprs, lo, hi), scope))
        return self._product([node for _, node in factors])

    def _product(self, factors: list[Node]) -> Node:
        return Mul(factors) if len(factors) > 1 else factors[0] if factors else self(sp.S.One)

    def _hints(self, integrand: Any, variable: sp.Symbol, lo: Any, hi: Any) -> list[Node]:
        """Expressions that vanish where a kink or a peak of the integrand meets a limit, or another one."""
        marks: set[Any] = set()
        for part in sp.preorder_traversal(integrand):
            if type(part) in zeros.COMPARISONS:
                marks.update(a - b for a, b in combinations(part.args, 2))
            elif type(part) in zeros.BREAK_AT_ZERO or part.is_Pow:
                marks.add(part.args[0])
        outer = [mark for mark in marks if not mark.has(sp.Integral, sp.Sum, special.Root, special.ArgMin)]
        outer = sorted(outer, key=sp.default_sort_key)[:MAX_HINTS]
        places = [end for end in (lo, hi) if not end.has(sp.oo, -sp.oo)]
        hints = [hi - lo] if len(places) == 2 else []
        for mark in outer:
            slope = mark.diff(variable) if mark.is_polynomial(variable) else None
            if slope is not None and slope.is_Number and slope != 0:
                places.append(-mark.xreplace({variable: sp.S.Zero}) / slope)
        hints += [mark.xreplace({variable: at}) for mark in outer for at in places or [variable]]
        usable = (hint for hint in dict.fromkeys(hints) if hint.free_symbols and not hint.has(variable, sp.zoo, sp.nan))
        return self._all(usable)[:MAX_HINTS]


def _dimensions(scope: Scope) -> int:
    """How many integrals and sums run inside one another, from this one inwards."""
    inner = (node for node in scope.body.walk(scope.variables[0]) if isinstance(node, Scope))
    return (scope.head in (sp.Integral, sp.Sum)) + max(map(_dimensions, inner), default=0)
