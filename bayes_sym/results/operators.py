"""Python's operators on a result."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.powers import absolute
from bayes_sym.errors import ModelError
from bayes_sym.results import inputs

if TYPE_CHECKING:
    from bayes_sym.results.result import Result


class Operators(ABC):
    """Arithmetic gives a result again. Comparisons and conversions go through its number."""

    _op_priority = 100.0  # so that SymPy and NumPy leave arithmetic with a result to us
    __array_ufunc__ = None
    shape: tuple[int, int] | None

    @abstractmethod
    def evalf(self, digits: int = 15) -> Any: ...

    @abstractmethod
    def _combined(self, other: Any, operation: Callable[[Expr, Expr], Expr]) -> Result: ...

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

    def __round__(self, digits: int = 0) -> float:
        return round(float(self), digits)

    def __abs__(self) -> Result:
        return self._combined(0, lambda value, _: absolute(value))

    def __float__(self) -> float:
        if (value := self.evalf(17)).is_Matrix and value.shape != (1, 1):
            raise TypeError("a matrix result is no float: index it, or use numpy.array(result.evalf(), float)")
        return float(value[0] if value.is_Matrix else value)

    def _compared(self, other: Any, relation: Callable[[Any, Any], Any]) -> Any:
        """True or False for numbers, and otherwise SymPy's inequality."""
        sides = [inputs.scalar_of(side, "a side of an inequality") for side in (self, other)]
        if any(side.free_symbols for side in sides):
            return relation(*sides)
        if any(side.is_infinite for side in sides):
            return bool(relation(*(side if side.is_infinite else 0 for side in sides)))
        return bool(relation((self - other).evalf(), 0))

    def __lt__(self, other: Any) -> Any:
        return self._compared(other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return self._compared(other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return self._compared(other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return self._compared(other, operator.ge)

    def __add__(self, other: Any) -> Result:
        return self._combined(other, operator.add)

    def __sub__(self, other: Any) -> Result:
        return self._combined(other, operator.sub)

    def __rsub__(self, other: Any) -> Result:
        return -self + other

    def __mul__(self, other: Any) -> Result:
        return self._combined(other, operator.mul)

    def __truediv__(self, other: Any) -> Result:
        return self._combined(other, operator.truediv)

    def __rtruediv__(self, other: Any) -> Result:
        return self**-1 * other

    def __pow__(self, other: Any) -> Result:
        if self.shape is not None:
            raise ModelError("a matrix result has no powers: use .expr")
        return self._combined(other, operator.pow)

    def __rpow__(self, other: Any) -> Result:
        return self._combined(other, lambda exponent, base: base**exponent)

    def __neg__(self) -> Result:
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__
