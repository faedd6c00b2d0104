"""Sums of products of columns, without any rounding."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from bayes_sym.data.arrays import WHOLE_DOUBLES
from bayes_sym.numerics.rows import Array, Numbers

BLOCK_BITS = {1: 15, 2: 13}  # by the degree: a block stays in the processor's cache, and its dot product in one thread
SPREAD = 30  # octaves between the sizes of doubles, within which two parts hold them all
WIDEST = 480  # bits on either side of the point, within which a product of two digits is a double


def moment(factors: Sequence[Numbers]) -> Fraction:
    """The sum over the rows of the product of these columns."""
    found = _of_small_integers(factors)
    if found is None and len(factors) == 1:
        found = _in_two_parts(factors[0])
    if found is None and len(factors) <= 2:
        found = _by_digits(factors)
    if found is None:
        found = _by_long_integers(factors)
    return Fraction(found) / math.prod(column.denominator for column in factors)


def _of_small_integers(factors: Sequence[Numbers]) -> Fraction | int | None:
    if any(column.kind != "i" for column in factors):
        return None
    if len(factors[0]) * math.prod(max(column.height, 1) for column in factors) > np.iinfo(np.int64).max:
        return None
    arrays = [column.numerators.astype(np.int64, copy=False) for column in factors]
    return int(math.prod(arrays[1:], start=arrays[0]).sum())


def _in_two_parts(column: Numbers) -> Fraction | None:
    """The sum of doubles of one sign and of like size, without new arrays.

    Adding a large constant rounds each to a coarse grid, and leaves its place on that grid in the bits. What rounding
    took away is so short that doubles add it up exactly.
    """
    lo, hi = map(column.numerators.item, column.ends)
    top, least = math.frexp(column.height)[1], max(lo, -hi)
    if column.kind != "f" or not least > 2.0**-WIDEST or top > WIDEST or top - math.frexp(least)[1] > SPREAD:
        return None
    place, size = top - (62 - BLOCK_BITS[1]), 1 << BLOCK_BITS[1]
    rounder, spare = np.float64(math.ldexp(1.5, place + 52)), np.empty(size)
    origin, coarse, fine = int(rounder.view(np.int64)), 0, Fraction(0)
    for start in range(0, len(column), size):
        block = column.numerators[start : start + size]
        work = np.add(block, rounder, out=spare[: len(block)])
        coarse += (int(work.view(np.uint64).sum()) - origin * len(block) + 2**63) % 2**64 - 2**63
        work -= rounder
        work -= block
        fine -= Fraction(np.einsum("i->", work))
    return coarse * Fraction(2) ** place + fine


def _digits(column: Numbers, block: slice, width: int) -> Iterator[tuple[int, Array]]:
    """Arrays that add up to a block of rows, each a multiple of 2**place by an integer of `width` bits."""
    rest, top = column.numerators[block].astype(np.float64, copy=False), math.frexp(column.height)[1]
    lo, hi = map(column.numerators.item, column.ends)
    if column.kind == "i":
        last = 0
    else:
        least = max(lo, -hi)
        least = least if least > column.height * 2**-22 else np.abs(rest).min()
        last = math.frexp(least or np.abs(rest).min(where=rest != 0, initial=column.height))[1] - 53
    if last < width - WIDEST:
        raise OverflowError
    place = top - width
    while place > last:
        rounder = math.ldexp(1.5, place + 52)
        digit = rest + rounder
        digit -= rounder
        yield place, digit
        rest, place = rest - digit, place - width
    yield place, rest


def _by_digits(factors: Sequence[Numbers]) -> Fraction | None:
    """Digits so short that doubles add up their products exactly, in any order."""
    if any(c.kind == "O" or c.height >= (WHOLE_DOUBLES if c.kind == "i" else 2.0**WIDEST) for c in factors):
        return None
    size, width = 1 << BLOCK_BITS[len(factors)], (53 - BLOCK_BITS[len(factors)]) // len(factors)
    sums = Counter[int]()
    try:
        for start in range(0, len(factors[0]), size):
            block = slice(start, start + size)
            digits = [list(_digits(column, block, width)) for column in dict.fromkeys(factors)]
            for k, (place, digit) in enumerate(digits[0]):
                if len(factors) == 1:
                    sums[place] += int(math.ldexp(digit.sum(), -place))
                    continue
                for other, partner in digits[1] if len(digits) > 1 else digits[0][k:]:
                    both_ways = len(digits) == 1 and other != place
                    sums[place + other] += int(math.ldexp(digit.dot(partner), both_ways - place - other))
    except OverflowError:
        return None
    return sum((total * Fraction(2) ** place for place, total in sums.items()), Fraction(0))


def _by_long_integers(factors: Sequence[Numbers]) -> Fraction:
    terms, unit = 1, Fraction(1)
    for column, power in Counter(factors).items():
        if column.kind == "f":
            mantissas, places = np.frexp(column.numerators)
            lowest = int(places.min())
            whole = np.ldexp(mantissas, 53).astype(np.int64).astype(object) << (places - lowest).astype(object)
            unit *= Fraction(2) ** ((lowest - 53) * power)
        else:
            whole = column.numerators.astype(object)
        terms = terms * whole**power
    return np.sum(terms) * unit
