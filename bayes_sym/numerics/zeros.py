"""Where the parts of an integrand vanish: its kinks, jumps and poles, and the likely centres of its peaks."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, lru_cache, partial
from itertools import combinations, pairwise

import sympy as sp
from flint import arb, ctx, fmpq, fmpq_poly

from bayes_sym import special
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import ONE, TWO, Ball, Number, ball
from bayes_sym.numerics.brackets import Sample, hull, narrow_maximum, narrow_sign_change
from bayes_sym.numerics.curves import Curve, Place, spare_precision
from bayes_sym.numerics.nodes import Add, Mul, Node, Scope
from bayes_sym.numerics.precision import working

COMPARISONS = (sp.Max, sp.Min, sp.Eq, sp.Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.KroneckerDelta)
BREAK_AT_ZERO = (
    *(sp.Abs, sp.sign, sp.Heaviside, sp.log, sp.loggamma, sp.gamma, sp.polygamma, sp.coth, sp.csch, sp.Ei, sp.acot),
    *(sp.besselk, sp.bessely, sp.besseli, sp.expint, sp.lowergamma, sp.uppergamma, special.hyperu),
)
STAIRCASES = (sp.floor, sp.ceiling, sp.frac)
WAVES = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
MAX_LEVELS = 200  # steps of a staircase, or quarter waves, that are marked


def _constant(value: Number) -> Node:
    return Node(sp.Rational, lambda: value)


def _difference(a: Node, b: Node) -> Node:
    return Add([a, Mul([_constant(-ONE), b])])


def _factors(node: Node) -> Iterator[Node]:
    """Nodes whose zeros include those of this one."""
    if node.head is sp.Mul:
        for factor in node.args:
            yield from _factors(factor)
    elif node.head in (sp.Pow, sp.Abs):
        yield from _factors(node.args[0])
    elif node.head not in (sp.exp, sp.cosh):
        yield node


def _breaking(node: Node) -> list[Node]:
    """Nodes at whose zeros this one may fail to be analytic."""
    if node.head in COMPARISONS:
        return [_difference(a, b) for a, b in combinations(node.args, 2)]
    if node.head is sp.Pow:
        index = node.args[1]
        whole = None if index.free or index.depth else balls.as_integer(index.value({}))
        return [] if whole is not None and whole >= 0 else [node.args[0]]
    if node.head in BREAK_AT_ZERO:
        return [node.args[0 if node.head is sp.Heaviside else -1]]
    if node.head is sp.atan2:
        return [node.args[0]]
    return [hint for hint, breaks in node.hints().items() if breaks] if isinstance(node, Scope) else []


def _bends(divisor: Node, variable: sp.Symbol) -> Iterator[Node]:
    """Where one of two terms overtakes the other exponentially: a logistic curve turns there, however far out."""
    for factor in _factors(divisor):
        if factor.head is sp.Add and len(factor.args) == 2 and not factor.depth:
            if any(node.head is sp.exp for node in factor.walk(variable)):
                yield _difference(*factor.args)


@lru_cache(maxsize=64)
def critical_nodes(root: Node, variable: sp.Symbol) -> dict[Node, bool]:
    """The nodes whose zeros matter, and for each whether the integrand may break there."""
    found: dict[Node, bool] = {}
    for node in root.walk(variable):
        if node.head is sp.Add:
            if not any(isinstance(part, Scope) or part.head is special.DataSum for part in node.walk(variable)):
                found.setdefault(node, False)
        elif len(node.args) == 1:
            for factor in _factors(node.args[0]):
                if factor.head in (sp.Symbol, sp.log):
                    found.setdefault(factor, False)
        elif node.head is sp.Pow and node.args[0].head in (sp.Symbol, sp.log):
            found.setdefault(node.args[0], False)
        for hint in node.hints() if isinstance(node, Scope) else ():
            found.setdefault(hint, False)
        for breaking in _breaking(node):
            found.update(dict.fromkeys(_factors(breaking), True))
            found.update(dict.fromkeys(_bends(breaking, variable), False))
    return {node: breaks for node, breaks in found.items() if variable in node.free}


@lru_cache(maxsize=64)
def _distorted(root: Node, variable: sp.Symbol) -> set[Node]:
    """The nodes under anything but sums and products, where a gentle wave can become a row of spikes or kinks."""
    outer = (node for node in root.walk(variable) if node.head not in (sp.Add, sp.Mul))
    return {inner for node in outer for arg in node.args for inner in arg.walk(variable)}


def has_smooth_waves(curve: Curve) -> bool:
    """Whether sines can make a row of spikes, but no kinks, poles or steps."""
    inner = _distorted(curve.node, curve.variable)
    rough = {
        node for part, breaks in critical_nodes(curve.node, curve.variable).items() if breaks for node in part.walk()
    }
    waves = [node for node in curve.node.walk(curve.variable) if node.head in WAVES]
    is_smooth = not curve.node.jumps and all(node.head in (sp.sin, sp.cos) and node not in rough for node in waves)
    return is_smooth and not inner.isdisjoint(waves)


def level_nodes(curve: Curve, lo: Number, hi: Number) -> Iterator[Node]:
    """Nodes that vanish at the steps of each staircase and the quarters of each wave, up to a limit."""
    for node in curve.node.walk(curve.variable):
        if node.head not in (*STAIRCASES, *WAVES, sp.Mod):
            continue
        argument = node.args[0]
        unit = node.args[1] if node.head is sp.Mod else _constant(ONE)
        if node.head in WAVES:
            unit = Node(sp.pi, lambda: arb.pi() / 2)
        if curve.variable in unit.free:
            continue
        ends = [float(curve.glance(ball(end), argument) / unit.value(curve.env)) for end in (lo, hi)]
        known = [int(end) for end in ends if abs(end) < 1e15]
        if len(known) == 2 and abs(known[0] - known[1]) <= MAX_LEVELS:
            levels = range(min(known) - 1, max(known) + 2)
        elif node.head in WAVES and node not in _distorted(curve.node, curve.variable):
            continue
        else:
            centre = min(known, key=abs, default=0)
            levels = range(centre - MAX_LEVELS, centre + MAX_LEVELS)
        for level in levels:
            yield _difference(argument, Mul([_constant(fmpq(level)), unit]))


def _roots(curve: Curve, node: Node) -> list[tuple[Number, bool]]:
    """The real parts of a polynomial's roots in increasing order, and whether each root is real."""
    p = curve.polynomial(node) or []
    with spare_precision() if len(p) <= 3 else nullcontext():
        return _roots_of(p)


def _roots_of(p: list[Number]) -> list[tuple[Number, bool]]:
    if len(p) == 2:
        return [(-p[0] / p[1], True)]
    if len(p) == 3:
        vertex = -p[1] / (2 * p[2])
        spread = vertex * vertex - p[0] / p[2]
        if not spread > 0:
            return [(vertex, not spread < 0)]
        far = vertex + balls.power(spread, balls.HALF) * (1 if vertex > 0 else -1)
        pair = [p[0] / p[2] / far, far]
        return [(root, True) for root in (pair if vertex > 0 else pair[::-1])]
    exact = [balls.midpoint(c) for c in p]
    if len(p) < 2 or any(type(c) is not fmpq for c in exact):
        return []
    polynomial = fmpq_poly(exact)
    rational = [root for root, _ in polynomial.roots()]
    roots = [z for z, _ in polynomial.complex_roots() if z.imag >= 0 and z.imag <= abs(z.real)]
    roots.sort(key=lambda z: z.real.mid())
    return [(next((r for r in rational if z.overlaps(arb(r))), z.real), z.imag == 0) for z in roots]


def polynomial_zeros(curve: Curve, node: Node) -> Iterator[tuple[Place, bool]]:
    """The real parts of the roots, and whether each root is real."""

    at_precision = cache(lambda _: [root for root, _ in _roots(curve, node)])

    def refined(rough: Number) -> Number:
        return min(at_precision(ctx.prec), key=lambda root: abs(ball(root - rough)).mid(), default=rough)

    for root, is_real in _roots(curve, node):
        if balls.is_finite(root):
            yield partial(operator.pos if type(root) is fmpq else refined, root), is_real


def scanned_zeros(curve: Curve, node: Node, grid: list[Ball], known: list[Number], thorough: bool) -> Iterator[Place]:
    """The changes of sign along a grid, except at `known` points; if `thorough`, also pairs that hide in one dip."""
    for wave in node.walk(curve.variable):
        if wave.head in WAVES:
            grid = [x for x in grid if abs(curve.glance(x, wave.args[0])) < MAX_LEVELS]
    samples = [Sample(x, y) for x in grid if (y := curve.glance(x, node)) > 0 or y < 0]
    if thorough:
        for left, middle, right in zip(samples, samples[1:], samples[2:], strict=False):
            if left.y / middle.y > 1 and right.y / middle.y > 1:
                samples.append(_bottom(curve, node, [left, middle, right]))
        samples.sort(key=operator.itemgetter(0))
    for left, right in pairwise(samples):
        if left.y * right.y < 0 and not any(left.x < x < right.x and curve.glance(x, node).contains(0) for x in known):
            yield _sign_change(curve, node, *((left, right) if left.y < 0 else (right, left)))


def _bottom(curve: Curve, node: Node, dip: list[Sample]) -> Sample:
    flip = -dip[1].y.sgn()

    def enough(left: Sample, top: Sample, right: Sample) -> bool:
        return bool(top.y > 0 or left.y.min(right.y) > top.y * 1.01)

    flipped = [Sample(x, y * flip) for x, y in dip]
    top = narrow_maximum(lambda x: curve.glance(x, node) * flip, flipped, enough)[1]
    return Sample(top.x, top.y * flip)


def _sign_change(curve: Curve, node: Node, low: Sample, high: Sample) -> Place:
    @lru_cache
    def located(bits: int) -> Number:
        with working(bits + 16):
            function = curve.function(node) if node.depth else partial(curve.glance, node=node)
            if low.x * high.x < 0 and not (y := curve.glance(arb(0), node)) > 0 and not y < 0:
                return balls.ZERO
            root = hull(*narrow_sign_change(lambda x: ball(balls.real(function(x))), low, high, bits))
            return root + arb(0, abs(root) * TWO**-bits)

    return lambda: located(ctx.prec)
