"""Long columns as arrays of exact numbers, with the convention for floats applied to a whole column."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra.expr import INEXACT, ONE, Rational
from bayes_sym.algebra.reading import FLOAT_SLACK, SHORT_DIGITS, meant_by
from bayes_sym.data.columns import items_of, read_entry
from bayes_sym.numerics.rows import Array, Numbers

WHOLE_DOUBLES = 2**53  # below this, every integer is a double
LARGEST_NUMERATOR = 2 * 10**SHORT_DIGITS  # beyond this, any double lies near a multiple of the unit
FIRST_LOOK = 64  # entries that are tried before the whole column
DECADES = 280  # of the decimals that doubles can be tested for


def numbers_of(values: Any, what: str) -> Numbers | None:
    """The values, or None if some are not rational."""
    array = _array_of(values)
    if array is None:
        return numbers_from_objects(items_of(values), what)
    if array.dtype.kind != "f":
        return Numbers(np.ascontiguousarray(array, np.int64))
    found = Numbers(np.ascontiguousarray(array, np.float64), inexact=True)
    if not all(math.isfinite(array[end]) for end in found.ends):
        first = int(np.isfinite(array).argmin())
        read_entry(array[first], what, f" at position {first}")
    return _over_one_denominator(found) or _as_decimals(found.numerators) or found


def widened(singles: Array) -> Array:
    """Single floats as doubles: the decimals that they print as, where those are too short to be chance."""
    doubles, surely_held = singles.astype(np.float64), np.finfo(singles.dtype).precision
    with np.errstate(all="ignore"):
        for digits in (surely_held, surely_held - 2):
            places = digits - 1 - np.floor(np.log10(np.abs(np.where(doubles == 0, 1, doubles))))
            up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
            decimals = np.rint(doubles * up / down) * down / up
            if (fits := decimals.astype(singles.dtype) == singles).all():
                break
    return doubles + np.where(fits, decimals - doubles, 0)  # a sum keeps any mask


def _array_of(values: Any) -> Array | None:
    """The values as machine integers or doubles, if that loses nothing."""
    if getattr(values, "dtype", None) == np.dtype(object):
        values = values.tolist()
    if isinstance(values, sp.MatrixBase | sp.Basic) or np.any(getattr(values, "mask", False)):
        return None
    try:
        array = np.asarray(values)
    except ValueError:
        return None
    kind = array.dtype.kind
    if array.ndim != 1 or kind not in "biuf" or array.dtype.itemsize > 8:
        return None
    if kind == "u" and array.max() > np.iinfo(np.int64).max:
        return None
    may_be_rounded = kind == "f" and not hasattr(values, "dtype") and np.abs(array).max() >= WHOLE_DOUBLES
    return None if may_be_rounded and not all(isinstance(value, float) for value in values) else array


def numbers_from_objects(items: list[Any], what: str) -> Numbers | None:
    values: list[Rational] = []
    inexact = False
    for position, item in enumerate(items):
        if type(item) not in (int, Fraction):
            entry = read_entry(item, what, f" at position {position}")
            if entry.factors and entry.factors != {INEXACT: ONE}:
                return None
            item, inexact = entry.coefficient, inexact or bool(entry.factors)
        values.append(item)
    denominator = 1
    for each in {value.denominator for value in values}:
        if (denominator := math.lcm(denominator, each)) >= WHOLE_DOUBLES:
            return Numbers(np.array(values, object), 1, inexact)
    return _whole(np.array([int(value * denominator) for value in values], object), denominator, inexact)


def _whole(numerators: Array, denominator: int, inexact: bool = False) -> Numbers:
    found = Numbers(numerators, denominator, inexact)
    fits = found.height <= np.iinfo(np.int64).max
    return Numbers(numerators.astype(np.int64), denominator, inexact) if fits else found


def _rounded(scaled: Array) -> tuple[Array, Array]:
    """The nearest integers, and where they are too far off to be what was meant."""
    whole = np.rint(scaled)
    return whole, np.abs(scaled - whole) > np.abs(scaled) * float(FLOAT_SLACK)


def _over_one_denominator(doubles: Numbers) -> Numbers | None:
    """The short decimals or small fractions that the doubles all stand for, if they share a modest denominator."""
    denominator = 1
    for part in (doubles.numerators[:FIRST_LOOK], doubles.numerators):
        while True:
            if denominator >= WHOLE_DOUBLES or doubles.height * denominator > LARGEST_NUMERATOR:
                return None
            whole, off = _rounded(part * denominator if denominator > 1 else part)
            if not off.any():
                break
            meant, is_short = meant_by(sp.Float(part.item(off.argmax())))
            if not is_short or denominator % meant.denominator == 0:
                return None
            denominator = math.lcm(denominator, meant.denominator)
    return Numbers(whole.astype(np.int64), denominator)


def _as_decimals(doubles: Array) -> Numbers | None:
    """The short decimals that the doubles all stand for, however far apart their sizes are."""
    for part in (doubles[:FIRST_LOOK], doubles):
        places = SHORT_DIGITS - 1 - np.floor(np.log10(np.abs(np.where(part == 0, 1, part)))).astype(np.int64)
        if np.abs(places).max() > DECADES:
            return None
        digits, off = _rounded(part * 10.0**places)
        if off.any():
            return None
    most = max(int(places.max()), 0)
    tens = np.array([10**k for k in range(most - int(places.min()) + 1)], object)
    numerators = digits.astype(np.int64).astype(object) * tens[most - places]
    common = math.gcd(10**most, *numerators.tolist())
    return _whole(numerators // common, 10**most // common)
