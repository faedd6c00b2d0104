"""Build SymPy expressions from what was read, refusing whatever would take long to evaluate."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import reduce
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from .signs import FUNCTIONS
from .syntax import Node, NotationError

MAX_DIGITS = 3000
MAX_EXPONENT = 10**6
MAX_FACTORIAL = 1000  # also the greatest order of a root of a number
IDENTITY = sp.Dummy("I")  # the identity matrix, until a sum or a product tells its size
RELATIONS = {"=": sp.Eq, "≠": sp.Ne, "<": sp.Lt, "≤": sp.Le, ">": sp.Gt, "≥": sp.Ge}
ELEMENTARY = {"exp", "log", "sqrt", "Abs", "Max", "Min", "sign", "floor", "ceiling"}
_FACTORIALS = {"gamma", "factorial", "factorial2", "binomial"}
_QUICK = ELEMENTARY | _FACTORIALS | {"sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "erfc"}
_SORTED_UP_TO = 8  # arguments of max and min, which SymPy compares in pairs
_EXPANDED_UP_TO = 30  # SymPy writes Γ(500, x) out as 500 terms
_TOO_LARGE = f"a number here would have more than {MAX_DIGITS} digits"


@contextmanager
def at(node: Node) -> Iterator[None]:
    """Report what SymPy refuses to build as a fault of `node`."""
    try:
        yield
    except (TypeError, ValueError, ArithmeticError, AttributeError, LookupError, NotImplementedError) as refusal:
        reason = str(refusal).strip().partition("\n")[0] or type(refusal).__name__
        raise NotationError(f"this cannot be evaluated: {reason}", node.position) from None


def number(token: Node) -> sp.Rational:
    """A decimal is the exact fraction that it spells."""
    mantissa, _, exponent = token.text.lower().partition("e")
    if len(exponent) > 6 or len(mantissa) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise ValueError(_TOO_LARGE)
    return sp.Rational(*Decimal(token.text).as_integer_ratio())


def operand(value: Any) -> Any:
    """`value`, if arithmetic can go on with it."""
    if not isinstance(value, sp.Expr):
        raise TypeError("a condition or a list stands where a quantity is needed")
    if value.has(sp.zoo, sp.nan):
        raise ValueError("it is undefined, like a division by zero")
    if any(_digits(n) > MAX_DIGITS for n in value.atoms(sp.Rational)):
        raise ValueError(_TOO_LARGE)
    return value


def _digits(value: sp.Rational) -> float:
    return math.log10(max(abs(value.p), value.q))


def add(terms: Sequence[Any]) -> Any:
    terms = [operand(term) for term in terms]
    if size := next((term.shape[0] for term in terms if term.is_Matrix), None):
        terms = [t.subs(IDENTITY, 1) * sp.Identity(size) if not t.is_Matrix and t.has(IDENTITY) else t for t in terms]
    _limit_digits(term.as_coeff_Mul()[0].as_numer_denom()[1] for term in terms if not term.is_Matrix)
    return operand(reduce(operator.add, terms) if any(term.is_Matrix for term in terms) else sp.Add(*terms))


def multiply(factors: Sequence[Any]) -> Any:
    factors = [operand(factor) for factor in factors]
    _limit_digits(factor.as_coeff_Mul()[0] for factor in factors if not factor.is_Matrix)
    return operand(_matrix_product(factors) if any(factor.is_Matrix for factor in factors) else sp.Mul(*factors))


def _matrix_product(factors: Sequence[Any]) -> Any:
    """A run of matrix symbols from a row to a column is a scalar, which may stand anywhere."""
    scalars, runs = [factor.subs(IDENTITY, 1) for factor in factors if not factor.is_Matrix], []
    for factor in (factor for factor in factors if factor.is_Matrix):
        runs.append(factor)
        if len(runs) > 1 and runs[-2].shape[1] == factor.shape[0]:
            runs[-2:] = [runs[-2] * factor]
        if runs[-1].shape == (1, 1) and runs[-1].has(sp.MatrixSymbol):
            scalars.append(MatrixElement(runs.pop(), 0, 0))
    if len(runs) > 1:
        raise ValueError(f"a matrix with {runs[0].shape[1]} columns is multiplied by one with {runs[1].shape[0]} rows")
    scale = sp.Mul(*scalars)
    if not runs or not scale.has(MatrixElement):
        return scale * runs[0] if runs else scale
    return sp.MatMul(scale, *runs)  # multiplying would write the scalar out as a sum


def _limit_digits(numbers: Iterator[sp.Expr]) -> None:
    if sum(_digits(n) for n in numbers if n.is_Rational) > 4 * MAX_DIGITS:
        raise ValueError(_TOO_LARGE)


def power(base: Any, exponent: Any) -> Any:
    base, exponent = operand(base), operand(exponent)
    if base.is_Matrix and not (exponent.is_Integer and abs(exponent) <= 10):
        raise ValueError("the power of a matrix must be a whole number from -10 to 10")
    rationals = exponent.atoms(sp.Rational)
    height = max((abs(r) for r in rationals), default=1)
    if is_plain_number(exponent) and exponent.is_finite:
        height = abs(exponent.evalf(5))
    if height > MAX_EXPONENT and (base is not sp.E or exponent.is_number or exponent.has(sp.log)):
        raise ValueError(f"an exponent may be at most {MAX_EXPONENT}")
    if not base.is_Matrix:
        scale = sum(map(_scale, sp.Mul.make_args(base)))
        if base is sp.E and not exponent.is_number:
            scale = sum(_scale(f) for log in exponent.atoms(sp.log) for f in sp.Mul.make_args(log.args[0]))
        if scale * height > MAX_DIGITS:
            raise ValueError(_TOO_LARGE)
        order = exponent.as_coeff_Add()[0].as_numer_denom()[1]
        if base is not sp.E and scale and order > 1 and (order > MAX_FACTORIAL or scale > 100):
            raise ValueError(f"a root of a number may have order {MAX_FACTORIAL} and 100 digits at most")
    return operand(base**exponent)


def _scale(factor: sp.Expr) -> float:
    """About how many digits a factor gains each time it is multiplied by itself."""
    base, exponent = factor.as_base_exp()
    if factor.is_Rational or (base.is_Rational and not exponent.is_number):
        return _digits(factor if factor.is_Rational else base)
    if is_plain_number(factor) and factor.is_finite and (magnitude := abs(factor.evalf(5))):
        return abs(float(sp.log(magnitude))) / math.log(10)
    return 0


def is_plain_number(value: sp.Expr) -> bool:
    """Whether `value` is a number that is quick to evaluate."""
    return bool(value.is_number) and not _is_costly(value)


def _is_costly(value: sp.Basic) -> bool:
    special = (f for f in value.atoms(sp.Function) if type(f).__name__ not in _QUICK)
    return any(node.is_number for node in (*special, *value.atoms(sp.Sum, sp.Product, sp.Integral)))


def normal_cdf(z: sp.Expr) -> sp.Expr:
    return (1 + sp.erf(z / sp.sqrt(2))) / 2


def normal_quantile(level: sp.Expr) -> sp.Expr:
    return sp.sqrt(2) * sp.erfinv(2 * level - 1)


def indicator(event: Any) -> sp.Expr:
    return sp.Piecewise((1, condition(event)), (0, True))


def call(name: str, arguments: Sequence[Any]) -> Any:
    """The function whose SymPy class has this name."""
    if name == "indicator" and len(arguments) == 1:
        return indicator(arguments[0])
    arguments = [operand(argument) for argument in arguments]
    if any(argument.is_Matrix for argument in arguments) != (name in ("Determinant", "Trace")):
        raise TypeError(f"{name} is not defined for this kind of argument")
    if name in _SHORTHANDS:
        if len(arguments) != 1:
            raise TypeError(f"{name} takes one argument")
        return operand(_SHORTHANDS[name](arguments[0]))
    if not arguments or (name == "beta" and len(arguments) != 2):
        raise TypeError(f"{name} takes more arguments; for a product, write a multiplication sign")
    largest = max((abs(a.evalf(5)) for a in arguments if is_plain_number(a) and a.is_finite), default=0)
    if name not in ELEMENTARY and largest > (limit := MAX_FACTORIAL if name in _FACTORIALS else MAX_EXPONENT):
        raise ValueError(f"a number given to {name} may be at most {limit}")
    quick = (name in _QUICK or largest <= _EXPANDED_UP_TO) and len(arguments) <= _SORTED_UP_TO
    if name == "binomial" and not arguments[0].is_Integer:
        quick = largest <= _EXPANDED_UP_TO
    options = {} if quick and not any(map(_is_costly, arguments)) else {"evaluate": False}
    return operand(_function(name)(*arguments, **options))


def _function(name: str) -> Callable[..., Any]:
    if hasattr(sp, name):
        return getattr(sp, name)
    from .. import special

    return getattr(special, name)


_SHORTHANDS: dict[str, Callable[[Any], Any]] = {
    "exp": lambda z: power(sp.E, z),
    "sqrt": lambda z: power(z, sp.S.Half),
    "NormalCdf": normal_cdf,
    "NormalPdf": lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi),
    "normal_quantile": normal_quantile,
    "logit": lambda p: sp.log(p / (1 - p)),
    "Determinant": lambda m: sp.det(m) if isinstance(m, sp.MatrixBase) else sp.Determinant(m),
    "Trace": lambda m: sp.trace(m) if isinstance(m, sp.MatrixBase) else sp.Trace(m),
}

# The words that name a function in both notations.
WORDS = {sign.text: name for name, sign in FUNCTIONS.items() if len(sign.text) > 1 and sign.text.isalnum()}
del WORDS["Li"]
WORDS |= {"exp": "exp", "ln": "log", "sgn": "sign", "logit": "logit"}


def condition(value: Any) -> sp.Basic:
    if not isinstance(value, sp.logic.boolalg.Boolean) or value.is_Symbol:
        raise TypeError("a condition is needed here, such as a > 1")
    return value


def compare(sides: Sequence[Any], relations: Sequence[Node]) -> sp.Basic:
    """`0 < p < 1` is a conjunction."""
    links = []
    for left, relation, right in zip(sides, relations, sides[1:], strict=False):
        if relation.text not in RELATIONS:
            raise NotationError(f"{relation.text} cannot stand in a condition", relation.position)
        is_endless = any(side in (sp.oo, -sp.oo) for side in (left, right))  # x < ∞ says where a density lives
        evaluate = not (is_endless or _is_costly(operand(left)) or _is_costly(operand(right)))
        link = RELATIONS[relation.text](left, right, evaluate=evaluate)
        links.append(link.reversed if link.is_Relational and left.is_number else link)
    return sp.And(*links)


def between(member: sp.Expr, lo: sp.Expr, hi: sp.Expr, brackets: str) -> sp.Basic:
    """That something lies in an interval. An infinite end is kept, as in `compare`."""
    above, below = sp.Gt if brackets[0] == "(" else sp.Ge, sp.Lt if brackets[1] == ")" else sp.Le
    return sp.And(above(member, lo, evaluate=lo != -sp.oo), below(member, hi, evaluate=hi != sp.oo))


def ambiguous_quotient(node: Node) -> NotationError:
    return NotationError("a/b c is ambiguous: write a/(b c) or (a/b) c", node.position)


def ambiguous_call(name: str, node: Node) -> NotationError:
    return NotationError(f"{name} is not a known function; for a product, write a multiplication sign", node.position)
