"""Global minima over a box: a scan guided by the objective's landmarks, then a local search from each valley."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

import sympy as sp
from flint import arb

from bayes_sym.errors import EscapeError, NotAttainedError, NumericalError, TieError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balancing import log_of
from bayes_sym.numerics.balls import INFINITY, TWO, Ball, Number, ball, is_infinite, shown
from bayes_sym.numerics.curves import ROUGH, Curve, fixed
from bayes_sym.numerics.descent import Objective, Point, Valley, is_level, polish, simplex_search
from bayes_sym.numerics.flattening import factors_of, limits_of, with_marginal_peaks
from bayes_sym.numerics.landmarks import Survey
from bayes_sym.numerics.nodes import Env, Mul, Scope
from bayes_sym.numerics.precision import aiming_at, state
from bayes_sym.special import DataSum

SCAN_TOLERANCES = (32, 128, 512)
GRID_POINTS = {False: (1500, 70, 20), True: (100, 15, 7)}  # along an axis, by cost and dimension
FARTHEST = 64  # octaves beyond the last landmark at which the scan stops
MAX_VALLEYS = 8
SIFTED_DEPTH = 2  # above the lowest value, within which a valley is worth a closer look
LEAST_STEP = 2.0**-32  # relative, beside a jump that was located in doubles


def minimise(scope: Scope, env: Env) -> list[Number]:
    """The coordinates of the global minimiser."""
    if len(scope.variables) > 3:
        raise NumericalError("a minimum is sought over at most three variables")
    objective, bits = Objective(scope, env), state.tolerance
    if objective.costly and len(scope.variables) == 1:
        [limit] = limits_of(scope.variables, [scope.args], env)
        objective.env = with_marginal_peaks(_as_height(scope.body.source), limit, env)
    for tolerance in SCAN_TOLERANCES:
        with aiming_at(tolerance):
            axes = [_axis(objective, axis) for axis in range(len(scope.variables))]
            valleys = _valleys(objective, axes)
            valleys += _sifted(objective, scope)
            cliffs, are_all = _at_cliffs(objective, scope)
            if valleys or cliffs:
                starts, valleys = valleys, [simplex_search(objective, valley) for valley in valleys]
                escaping = [valley for valley in valleys if valley.escapes]
                valleys = _contenders(cliffs + [v for v in valleys if not any(cliff.covers(v) for cliff in cliffs)])
                break
    else:
        raise NotAttainedError("there is no single minimum: the objective diverges everywhere, or is constant")
    levels = [valley for valley in valleys if not valley.escapes and is_level(objective, valley)]
    points = [polish(objective, v) for v in valleys if not v.escapes and not any(v is level for level in levels)]
    with aiming_at(bits + 32):
        found = [(objective([balls.midpoint(x) for x in point]), point) for point in points]
        found.sort(key=lambda pair: pair[0].mid())
        for level in levels:
            if not any(height < level.height for height in [*(h for h, _ in found), *(v.height for v in valleys)]):
                raise TieError(
                    f"the minimum is not unique: points near {_shown(level.point)} are tied", float(level.point[0])
                )
        outward = [_heights_beyond(objective, valley) for valley in escaping]
        outward = [heights for heights in outward if not found or not all(found[0][0] < each for each in heights)]
        if any(near < far for heights in outward for near, far in pairwise(heights)):
            raise NumericalError("the best value lies beyond the range that is searched: change the variable's scale")
        if not found or outward:
            raise EscapeError("there is no minimum: the objective keeps falling towards an infinite end")
        least, best = found[0]
        for start in () if objective.jumps else starts:  # a search may lose its way at a pole, as exp(1/d) has
            if least - start.height > (start.depth + abs(start.height)) * TWO ** (-bits // 2):
                raise NumericalError(f"the objective is lower near {_shown(start.point)} than at any minimum found")
        for height, point in found[1:]:
            pairs = zip(map(ball, point), map(ball, best), strict=True)
            distinct = any(abs(a - b) > abs(b) * TWO ** (4 - bits) for a, b in pairs)  # one valley may be found twice
            if distinct and not height - least > max(valley.depth for valley in valleys) * TWO ** (8 - bits):
                if not height - least > _doubt(objective, point, bits):
                    raise TieError(
                        f"the minimum is not unique: {_shown(best)} and {_shown(point)} are tied", float(best[0])
                    )
    if not are_all:
        raise NumericalError("too many steps of the function are nearly as good as the best one found to compare them")
    return [balls.ZERO if (objective.jumps or len(best) == 1) and ball(x).contains(0) else x for x in best]


def _doubt(objective: Objective, point: Point, bits: int) -> Ball:
    """How far the objective may fall within the error of a minimiser."""
    steps = [16 * ball(x).rad().max(abs(ball(x)).mid() / TWO**bits) for x in point]
    here = objective.attempt(point)
    return sum((abs(height - here) for height, _ in _around(objective, point, steps)), arb(0))


def _heights_beyond(objective: Objective, valley: Valley) -> list[Ball]:
    """The height of a valley that leaves the scan, and in one variable the heights ever farther out."""
    heights = [valley.height]
    if len(valley.point) == 1 and not objective.costly and abs(start := ball(valley.point[0])) > TWO ** (FARTHEST / 2):
        for octaves in (FARTHEST * 2**k for k in range(5)):
            with aiming_at(state.tolerance + 2 * (FARTHEST + octaves)):
                heights += filter(lambda height: height.is_finite(), [objective.attempt([start * TWO**octaves])])
    return heights


def _as_height(depth: sp.Expr) -> sp.Expr:
    """What is greatest where the objective is least: the logarithm, if that is minus a product."""
    is_product = depth.is_Mul and depth.args[0].is_negative and not isinstance(depth.args[1], sp.log)
    return log_of(depth) if is_product else -depth


def _sifted(objective: Objective, scope: Scope) -> Iterator[Valley]:
    """The lowest valleys by branch and bound. A survey sees enough of one variable, unless data hide its parts."""
    has_data = any(node.head is DataSum for node in scope.body.walk())
    if objective.costly or not (has_data or len(scope.variables) > 1) or not all(lo < hi for lo, hi in objective.box):
        return
    from bayes_sym.numerics.sieve import summits

    for top in summits(-scope.body.source, _limits(objective, scope), objective.env, SIFTED_DEPTH).found[:MAX_VALLEYS]:
        point, steps = list(map(arb, top.point)), [arb(width) / 4 for width in top.widths]
        height = objective.attempt(point)
        if (rise := max(abs(other - height).mid() for other, _ in _around(objective, point, steps))) > 0:
            yield Valley(point, height, steps, rise, escapes=False)


def _limits(objective: Objective, scope: Scope) -> list[Any]:
    return limits_of(scope.variables, list(zip(scope.args[::2], scope.args[1::2], strict=True)), objective.env)


def _around(objective: Objective, point: Point, steps: list[Ball]) -> Iterator[tuple[Ball, Point]]:
    """The points one step away along an axis, each after its height."""
    for axis, side in product(range(len(point)), (-1, 1)):
        other = [objective.clip(k, (x + side * steps[k] * (k == axis)).mid()) for k, x in enumerate(point)]
        yield objective.attempt(other), other


def _at_cliffs(objective: Objective, scope: Scope) -> tuple[list[Valley], bool]:
    """The lowest valleys of an objective that jumps, which a scan and a sieve can both pass over; and if it is all."""
    if not objective.jumps or not all(lo < hi for lo, hi in objective.box):
        return [], True
    from bayes_sym.numerics.cliffs import highest_places

    depth, valleys, are_all = scope.body.source, [], False
    for form in dict.fromkeys([_as_height(depth), *[-depth] * (not depth.has(DataSum))]):  # a product may change sign
        places = highest_places(form, _limits(objective, scope), objective.env)
        are_all |= places.are_all
        for place, widths in places.found:
            point: Point = list(map(arb, place))
            steps = [arb(max(width, max(abs(x), 1) * LEAST_STEP)) for x, width in zip(place, widths, strict=True)]
            with aiming_at(state.tolerance + 64):
                near = [(objective.attempt(point), point), *_around(objective, point, steps)]
            if near := sorted((pair for pair in near if pair[0].is_finite()), key=lambda pair: pair[0].mid()):
                (height, point), (highest, _) = near[0], near[-1]
                valleys += [Valley(point, height, steps, (highest - height).mid(), False)] * (highest > height)
    kept: list[Valley] = []
    for valley in sorted(valleys, key=lambda valley: valley.height.mid()):
        if not kept or (valley.height < kept[0].height + kept[0].depth / 1024 and not kept[0].covers(valley)):
            kept.append(valley)
    return kept, are_all


def _shown(point: Point) -> str:
    return ", ".join(map(shown, point)).join("()" if len(point) > 1 else ("", ""))


def _inside(lo: Number, hi: Number) -> Number:
    """An unremarkable point of a range."""
    offset = balls.HALF + balls.HALF**5 / 3
    if is_infinite(lo) or is_infinite(hi):
        return offset if is_infinite(lo) and is_infinite(hi) else hi - offset if is_infinite(lo) else lo + offset
    return balls.midpoint(lo + (hi - lo) * offset)


def _mass_points(curve: Curve, lo: Number, hi: Number) -> Iterator[Ball]:
    """Points across the mass of each inner integrand, since a decision is most often on the scale of its estimand;
    and the decisions that stand out if the variable of integration is known to lie at one of those."""
    for node in curve.node.walk(curve.variable):
        if isinstance(node, Scope) and node.head in (sp.Integral, sp.Sum):
            ends = (fixed(balls.real(end.value(curve.env))) for end in node.args)
            with suppress(NumericalError):
                for mark in Survey(Curve(node.body, node.variables[0], curve.env), *ends).landmarks:
                    for (side, scale), k in product(mark.scales.items(), (0, 0.5, 1, 2, 4)):
                        yield (x := (mark.x + side * scale * k).mid())
                        yield from (d for d in _aims(node, curve, x, lo, hi) if not abs(d - x) < scale / 8)


def _aims(inner: Scope, curve: Curve, x: Ball, lo: Number, hi: Number) -> list[Ball]:
    """The landmarks of an inner integrand along the decision, with its own variable at x."""
    factors = [f for f in factors_of(inner.body) if curve.variable in f.free and not f.depth]
    if not factors:
        return []
    along = Curve(Mul(factors), curve.variable, {**curve.env, inner.variables[0]: balls.midpoint(x)})
    return [ball(mark.x).mid() for mark in Survey(along, fixed(lo), fixed(hi)).landmarks[1:-1]]


def _axis(objective: Objective, axis: int) -> list[Ball]:
    """The values of one variable at which to scan."""
    lo, hi = objective.box[axis]
    if not lo < hi:
        return [ball(lo).mid()]
    env = objective.environment([_inside(*ends) for ends in objective.box])
    curve = Curve(objective.node, objective.variables[axis], env)
    with aiming_at(ROUGH + 12):
        survey = Survey(curve, fixed(lo), fixed(hi), costly_peaks=False)
        marks = [ball(mark.x).mid() for mark in survey.landmarks if not is_infinite(mark.x)]
        marks += [x for x in _mass_points(curve, lo, hi) if lo < x < hi]
        span = max(abs(x) for x in [*marks, arb(1)]).mid()
        near = [x for x in survey.grid() if lo < x < hi and abs(x) < span * TWO**FARTHEST]
        near = [x for x in near if not objective.costly or abs(x) > span / TWO**FARTHEST]
    points = sorted(marks + [x for x in near if all(abs(x - mark) > abs(mark) / 2**24 for mark in marks[:20])])
    points = [x for x, following in pairwise([*points, INFINITY]) if x < following]
    most = GRID_POINTS[objective.costly][len(objective.box) - 1]
    while 2 * len(points) <= most:
        points = sorted(points + [((a + b) / 2).mid() for a, b in pairwise(points)])
    if len(points) > most and len(objective.box) > 1:
        core = [x for x in points if span / 2**12 < abs(x) < 16 * span] or points
        points = [points[0], *core[1 : -1 : 1 + len(core) // most], points[-1]]
    return points


def _height(objective: Objective, point: Point) -> Ball:
    """The objective on the grid. Far out its terms may cancel, and a wide ball there would hide every valley."""
    height = objective.attempt(point)
    if objective.costly or not height.is_finite() or balls.accuracy(height) >= state.tolerance // 2:
        return height
    with aiming_at(state.tolerance + 2 * FARTHEST):
        return objective.attempt(point)


def _valleys(objective: Objective, axes: list[list[Ball]]) -> list[Valley]:
    """The lowest points of the grid that no neighbour is below, one for each level stretch."""
    heights = {}
    for cell in product(*(range(len(axis)) for axis in axes)):
        heights[cell] = _height(objective, [axis[k] for axis, k in zip(axes, cell, strict=True)])
    top = max((height.abs_lower() for height in heights.values() if height.is_finite()), default=0)
    heights = {cell: balls.NAN if height.rad() > top > 0 else height for cell, height in heights.items()}
    order = sorted((cell for cell in heights if heights[cell].is_finite()), key=lambda cell: heights[cell].mid())
    valleys: list[Valley] = []
    seen: set[tuple[int, ...]] = set()
    for cell in order:
        if cell in seen or len(valleys) == MAX_VALLEYS:
            continue
        level, rim = [cell], []
        seen.add(cell)
        for member in level:
            for other in product(*((k - 1, k, k + 1) for k in member)):
                if other in heights and heights[other].is_finite():
                    if not heights[other].overlaps(heights[cell]):
                        rim.append(heights[other] - heights[cell])
                    elif other not in seen:
                        seen.add(other)
                        level.append(other)
                    elif other not in level:  # part of a lower stretch
                        rim.append(arb(-1))
        if rim and all(rise > 0 for rise in rim):
            point = [axis[k] for axis, k in zip(axes, cell, strict=True)]
            steps, escapes = [], False
            for place, (axis, (lo, hi)) in enumerate(zip(axes, objective.box, strict=True)):
                first, last = min(member[place] for member in level), max(member[place] for member in level)
                gaps = [abs(axis[k] - point[place]).mid() for k in (first - 1, last + 1) if 0 <= k < len(axis)]
                steps.append(min(gaps, default=(axis[-1] - axis[0]).mid()))
                escapes |= (first == 0 and is_infinite(lo)) or (last == len(axis) - 1 and is_infinite(hi))
            valleys.append(Valley(point, heights[cell], steps, min(rise.mid() for rise in rim), escapes))
    return valleys


def _contenders(valleys: list[Valley]) -> list[Valley]:
    """The distinct valleys that may hold the least value."""
    kept: list[Valley] = []
    for valley in sorted(valleys, key=lambda valley: (valley.height.mid(), valley.escapes)):
        if kept and valley.height - valley.depth / 16 > kept[0].height:
            continue
        if not any(valley.adjoins(other) for other in kept):
            kept.append(valley)
    return kept
