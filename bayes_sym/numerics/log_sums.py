"""Sums of logarithms or of their squares to about 63 bits, at a few times the cost of NumPy's 50.

Each argument is c (1 + r) for a short c. The few distinct log(c) are summed with care, and log(1 + r) is so small that
doubles serve for it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from bayes_sym.numerics.balls import NAN, Ball
from bayes_sym.numerics.pairs import DOUBLE, SINGLE, on_grid
from bayes_sym.numerics.precision import working
from bayes_sym.numerics.row_values import Program
from bayes_sym.numerics.rows import Numbers, Rows

BITS = 64  # the most that it can give
DROPPED = 40  # bits of a double that c lacks
OCTAVES = 32  # on either side of the first argument


def is_log_power(term: Any) -> bool:
    base, power = term.as_base_exp()
    return isinstance(base, sp.log) and power in (1, 2)


def _by_long_product(column: Numbers, bits: int) -> tuple[Ball, Ball] | None:
    """The logarithm of a product in extended doubles, where the processor has them and their roundings are slight."""
    lo, hi = map(column.numerators.item, column.ends)
    if np.finfo(np.longdouble).nmant != 63 or column.kind != "f" or not lo > 0 or np.longdouble(1) + 2.0**-63 == 1:
        return None
    values = column.numerators
    scale = float(np.abs(np.log(values[:: 1 + len(values) // 1000])).mean())
    if scale < 1.01 * 2.0 ** (bits - 64):
        return None
    run, octaves = min(16_000 // (1 + max(abs(math.frexp(end)[1]) for end in (lo, hi))), 4096), 0
    while len(values) > 1:
        whole = len(values) // run * run
        runs = values[:whole].reshape(-1, run).prod(axis=1, dtype=np.longdouble)
        values, places = np.frexp(np.append(runs, values[whole:].prod(dtype=np.longdouble)))
        octaves += int(places.sum(dtype=np.int64))
    with working(128):
        top, bottom = values[0].as_integer_ratio()
        total = (arb(top) / bottom).log() + octaves * arb.const_log2()
        return total + arb(0, len(column) * 1.001 * 2.0**-64), arb(scale * len(column))


def log_sum(term: Any, symbols: Sequence[sp.Symbol], rows: Rows, bits: int) -> tuple[Ball, Ball]:
    """The sum, and roughly that of the absolute values."""
    found = _by_long_product(rows.columns[0], bits) if term == sp.log(symbols[0]) else None
    if found is not None:
        return found
    (logarithm, power), reach = term.as_base_exp(), OCTAVES << (52 - DROPPED)
    counts, lowest, small = np.zeros(2 * reach, np.intp), None, arb(0)
    with np.errstate(all="ignore"), working(128):
        for _, (hi, lo, error, shift) in Program(logarithm.args[0], symbols, rows).blocks(DOUBLE, {}):
            if shift is not None or np.ndim(hi) == 0:
                return NAN, NAN
            keys = (hi.view(np.int64) + (1 << DROPPED - 1)) >> DROPPED
            centres = (keys << DROPPED).view(np.float64)
            lowest = int(keys[0]) - reach if lowest is None else lowest
            keys -= lowest
            if keys.view(np.uint64).max() >= len(counts) or not 600 < lowest >> 52 - DROPPED < 1300:
                return NAN, NAN
            np.add.at(counts, keys, 1)
            rest = np.log1p((hi - centres if lo is None else hi - centres + lo) / centres)
            doubt = 0.0 if error is None else 2 * float((error / hi).sum())
            if power == 2:
                rest *= np.log(hi * centres)  # the difference of the two squares
                doubt *= 2000
            size = math.sqrt(np.einsum("i,i->", rest, rest) * len(rest))
            if not size + doubt < math.inf:
                return NAN, NAN
            upper = on_grid(rest, math.frexp(size)[1] - 50)
            doubt += SINGLE.unit * (3 * size if power == 1 else 5 * size + len(rest) * 2.0 ** (DROPPED - 53))
            small += arb(float(upper.sum()), doubt) + float((rest - upper).sum())
    seen = (counts != 0).nonzero()[0]
    short = Rows([Numbers(((seen + lowest) << DROPPED).view(np.float64))])
    large, scale = Program(sp.log(symbols[0]) ** power, symbols[:1], short, counts[seen]).total(DOUBLE, {})
    with working(128):
        return large + small, scale
