"""SymPy classes for what a derivation can return and SymPy lacks: special functions, searches, sums over data."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import Any, ClassVar

import sympy as sp
from mpmath.libmp import prec_to_dps
from sympy.core.function import ArgumentIndexError
from sympy.printing.precedence import PRECEDENCE

from bayes_sym.sealing import Sealed, binder


def _evalf(expr: sp.Expr, bits: int) -> sp.Expr | None:
    """Serve SymPy's `evalf` from the numerics layer, which imports this module."""
    from bayes_sym.numerics import evaluate

    return None if expr.free_symbols else evaluate(expr, prec_to_dps(bits) + 2)


class _Special(sp.Function):
    """A function that is real for real arguments in its usual domain."""

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return _evalf(self, prec)


class hyperu(_Special):
    """Tricomi's confluent hypergeometric function U(a, b, z)."""

    nargs = 3

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr, z: sp.Expr) -> sp.Expr | None:
        if a is sp.S.Zero:
            return sp.S.One
        return z**-a if b - a == 1 else None

    def fdiff(self, argindex: int = 3) -> sp.Expr:
        if argindex != 3:
            raise ArgumentIndexError(self, argindex)
        a, b, z = self.args
        return -a * hyperu(a + 1, b + 1, z)

    def _eval_is_positive(self) -> bool | None:
        a, b, z = self.args
        return True if a.is_positive and b.is_real and z.is_positive else None


class pcfd(_Special):
    """Whittaker's parabolic cylinder function D_v(z)."""

    nargs = 2

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        if argindex != 2:
            raise ArgumentIndexError(self, argindex)
        v, z = self.args
        return v * pcfd(v - 1, z) - z * self / 2

    def _eval_is_positive(self) -> bool | None:
        v, z = self.args
        return True if v.is_nonpositive and z.is_real else None


class owens_t(_Special):
    """Owen's T(h, a): the integral of exp(-h^2 (1 + x^2)/2) / (2 pi (1 + x^2)) over 0 < x < a."""

    nargs = 2

    @classmethod
    def eval(cls, h: sp.Expr, a: sp.Expr) -> sp.Expr | None:
        if a is sp.S.Zero or h in (sp.oo, -sp.oo):
            return sp.S.Zero
        if h is sp.S.Zero:
            return sp.atan(a) / (2 * sp.pi)
        return sp.sign(a) * sp.erfc(abs(h) / sp.sqrt(2)) / 4 if a in (sp.oo, -sp.oo) else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        h, a = self.args
        if argindex == 1:
            return -sp.exp(-(h**2) / 2) * sp.erf(a * h / sp.sqrt(2)) / (2 * sp.sqrt(2 * sp.pi))
        return sp.exp(-(h**2) * (1 + a**2) / 2) / (2 * sp.pi * (1 + a**2))

    def _eval_is_real(self) -> bool | None:
        return True if all(arg.is_real for arg in self.args) else None


class zeta_derivative(_Special):
    """`zeta_derivative(k, s, a)` is the k-th derivative in s of Hurwitz's zeta(s, a)."""

    nargs = 3

    @classmethod
    def eval(cls, k: sp.Expr, s: sp.Expr, a: sp.Expr) -> sp.Expr | None:
        if k is not sp.S.Zero:
            return None
        return sp.zeta(s) if a is sp.S.One else sp.zeta(s, a)

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        k, s, a = self.args
        if argindex == 2:
            return zeta_derivative(k + 1, s, a)
        if argindex == 3:
            return -s * zeta_derivative(k, s + 1, a) - k * zeta_derivative(k - 1, s + 1, a)
        raise ArgumentIndexError(self, argindex)


class _Search(Sealed, sp.Expr):
    """A real number found by a search over bound variables, each with its range."""

    is_commutative = True
    is_extended_real = True

    @property
    def function(self) -> sp.Expr:
        return self.args[0]

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        raise NotImplementedError

    def _with(self, function: sp.Expr, limits: list[sp.Tuple]) -> sp.Expr:
        raise NotImplementedError

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return [limit[0] for limit in self.limits]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        in_limits = (end.free_symbols for limit in self.limits for end in limit[1:])
        return set(self.function.free_symbols - set(self.bound_symbols)).union(*in_limits)

    @property
    def is_number(self) -> bool:
        """False, so that SymPy does not start a search to learn a sign."""
        return False

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr:
        function, variables = self.function, self.bound_symbols
        if not old.free_symbols & set(variables) and function.has(*old.free_symbols or [old]):
            renamed = {v: sp.Dummy(v.name, **v.assumptions0) for v in variables if v in new.free_symbols}
            function = function.xreplace(renamed)._subs(old, new)
            variables = [renamed.get(v, v) for v in variables]
        ranges = (sp.Tuple(*limit[1:])._subs(old, new) for limit in self.limits)
        return self._with(function, [sp.Tuple(v, *ends) for v, ends in zip(variables, ranges, strict=True)])

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return _evalf(self, prec)


class _Extreme(_Search):
    """The greatest or least of `function` over an integer index."""

    is_real = True
    _of_values: ClassVar[type[sp.Max | sp.Min]]

    def __new__(cls, body: Any, limit: Iterable[Any]) -> _Extreme:
        index, lo, hi = limit
        extreme: _Extreme = sp.Expr.__new__(cls, sp.sympify(body), sp.Tuple(index, lo, hi))
        return extreme

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return (self.args[1],)

    def _with(self, function: sp.Expr, limits: list[sp.Tuple]) -> sp.Expr:
        return type(self)(function, limits[0])

    def _eval_is_positive(self) -> bool | None:
        return self.function.is_positive or None

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        explicit = self.doit()
        return None if isinstance(explicit, _Extreme) else explicit._eval_evalf(prec)

    def doit(self, **hints: Any) -> sp.Expr:
        body, (index, lo, hi) = self.function.doit(**hints), self.limits[0].doit(**hints)
        if not (hi - lo).is_Integer or hi - lo < 0:
            return type(self)(body, (index, lo, hi))
        return self._of_values(*(body.subs(index, lo + step) for step in range(hi - lo + 1)))

    def _latex(self, printer: Any) -> str:
        index, lo, hi = map(printer._print, self.limits[0])
        body = printer.parenthesize(self.function, PRECEDENCE["Mul"], strict=True)
        return rf"\{self._of_values.__name__.lower()}_{{{lo} \le {index} \le {hi}}} {body}"

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({printer._print(self.function)}, {printer._print(self.limits[0])})"


class Greatest(_Extreme):
    """`Greatest(body, (i, lo, hi))` is the maximum of the body over the integers i from lo to hi."""

    _of_values = sp.Max


class Least(_Extreme):
    """`Least(body, (i, lo, hi))` is the minimum of the body over the integers i from lo to hi."""

    _of_values = sp.Min


class OrderStatistic(_Extreme):
    """`OrderStatistic(body, (i, lo, hi), r)` is the r-th least value of the body over the integers i from lo to hi."""

    def __new__(cls, body: Any, limit: Iterable[Any], rank: Any) -> OrderStatistic:
        body, (index, lo, hi), rank = sp.sympify(body), limit, sp.sympify(rank)
        if index in rank.free_symbols:  # the rank stands outside the reach of the index
            taken = {str(each) for each in sp.Tuple(body, lo, hi, rank).atoms(sp.Symbol)}
            other = sp.Symbol(
                next(name for name in ("j", "k", max(taken, key=len) + "_") if name not in taken), integer=True
            )
            body, index = body.xreplace({index: other}), other
        made: OrderStatistic = sp.Expr.__new__(cls, body, sp.Tuple(index, lo, hi), rank)
        return made

    @property
    def rank(self) -> sp.Expr:
        return self.args[2]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return super().free_symbols | set(self.rank.free_symbols)

    def _with(self, function: sp.Expr, limits: list[sp.Tuple]) -> sp.Expr:
        return OrderStatistic(function, limits[0], self.rank)

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr:
        body, limit, rank = super()._eval_subs(old, new).args
        return OrderStatistic(body, limit, rank._subs(old, new))

    def doit(self, **hints: Any) -> sp.Expr:
        body, (index, lo, hi), rank = (each.doit(**hints) for each in self.args)
        if not (hi - lo).is_Integer or not rank.is_Integer or not 1 <= rank <= hi - lo + 1:
            return OrderStatistic(body, (index, lo, hi), rank)
        values = [body.subs(index, lo + step) for step in range(hi - lo + 1)]
        if all(value.is_comparable for value in values):
            return sorted(values)[rank - 1]
        return sp.Min(*(sp.Max(*subset) for subset in combinations(values, int(rank))))

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.function)}\right)_{{({printer._print(self.rank)})}}"

    def _sympystr(self, printer: Any) -> str:
        return f"OrderStatistic({', '.join(map(printer._print, self.args))})"


class Root(_Search):
    """`Root(g, (v, lo, hi))` is the least v in [lo, hi] with g(v) >= 0, for a nondecreasing g that may jump.

    It is `hi` if g is negative throughout.
    """

    def __new__(cls, g: Any, limit: Iterable[Any]) -> Root:
        variable, lo, hi = limit
        root: Root = sp.Expr.__new__(cls, sp.sympify(g), sp.Tuple(variable, lo, hi))
        return root

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return (self.args[1],)

    def _with(self, function: sp.Expr, limits: list[sp.Tuple]) -> sp.Expr:
        return Root(function, limits[0])


class ArgMin(_Search):
    """`ArgMin(f, ((v, lo, hi), ...), index)` is one coordinate of the global minimiser of f over a box."""

    def __new__(cls, objective: Any, limits: Iterable[Iterable[Any]], index: Any = 0) -> ArgMin:
        box = sp.Tuple(*(sp.Tuple(*limit) for limit in limits))
        argmin: ArgMin = sp.Expr.__new__(cls, sp.sympify(objective), box, sp.Integer(index))
        return argmin

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return tuple(self.args[1])

    @property
    def index(self) -> int:
        return int(self.args[2])

    def _with(self, function: sp.Expr, limits: list[sp.Tuple]) -> sp.Expr:
        return ArgMin(function, limits, self.index)


class DataSum(Sealed, sp.Expr):
    """`DataSum(term, symbols, rows)` is the sum of a term over rows of values for the symbols. `doit` writes it out."""

    is_commutative = True
    is_real = True

    def __new__(cls, term: Any, symbols: Iterable[sp.Symbol], rows: sp.Atom) -> DataSum:
        total: DataSum = sp.Expr.__new__(cls, sp.sympify(term), sp.Tuple(*symbols), rows)
        return total

    @property
    def function(self) -> sp.Expr:
        return self.args[0]

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return list(self.args[1])

    @property
    def rows(self) -> Any:
        return self.args[2]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.args[0].free_symbols - set(self.bound_symbols))

    @property
    def is_number(self) -> bool:
        """False, so that SymPy does not go through the data to learn a sign."""
        return False

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return _evalf(self, prec)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return DataSum(self.function.diff(symbol), *self.args[1:])

    def doit(self, **hints: Any) -> sp.Expr:
        term = self.function.doit(**hints)
        return sp.Add(*(term.xreplace(dict(zip(self.args[1], row, strict=True))) for row in self.rows.values()))

    def as_shown(self) -> sp.Sum:
        """The sum as it is printed, over an index."""
        taken = {str(symbol) for symbol in self.free_symbols} | {symbol.name for symbol in self.bound_symbols}
        index = sp.Symbol(next((name for name in "ijkl" if name not in taken), "row"), integer=True)
        term = self.function.xreplace({symbol: sp.Indexed(symbol.name, index) for symbol in self.bound_symbols})
        return binder(sp.Sum, term, sp.Tuple(index, 1, self.rows.size))

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.as_shown())}\right)"

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.as_shown()))
