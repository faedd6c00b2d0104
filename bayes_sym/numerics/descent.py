"""Local minimisation: a simplex search to find the bottom of a valley, then methods that give every digit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from flint import arb, arb_mat, ctx, fmpq

from bayes_sym.errors import EscapeError, NotAttainedError, NumericalError, TieError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import INFINITY, NAN, TWO, Ball, Number, ball, is_infinite, shown
from bayes_sym.numerics.nodes import JUMPING, Env, Node, Piecewise, Scope
from bayes_sym.numerics.precision import OutOfTime, aiming_at, check_time, state, working
from bayes_sym.numerics.roots import Crossing
from bayes_sym.special import DataSum

if TYPE_CHECKING:
    from bayes_sym.numerics.row_sums import RowSum

Point: TypeAlias = list[Number]

SHRINKAGE = 2**-10  # of the simplex, at which its search stops
MAX_MOVES = 400
ESCAPE = 2**80  # in first steps, the distance at which a search is running off to infinity
HALVINGS = 32  # of the step towards a jump, at least
FIRST_TOLERANCE = 36  # bits, at which a sum over rows is taken in doubles
SLIGHT = 2**-20  # of the rise over the first step, below which what is left of it is no jump


def _jumping(root: Node) -> frozenset[Any]:
    """The symbols along which a node may jump, in the terms of its sums over rows too."""
    found = frozenset[Any]()
    for node in root.walk():
        if node.head is DataSum:
            found |= _jumping(cast("RowSum", node).body)
        elif node.head in JUMPING:
            found = (
                found.union(*(test.free for test in node.args[1::2])) if type(node) is Piecewise else found | node.free
            )
    return found


class Objective:
    def __init__(self, scope: Scope, env: Env) -> None:
        self.node, self.variables, self.env = scope.body, scope.variables, env
        ends = [balls.real(end.value(env)) for end in scope.args]
        self.box = list(zip(ends[::2], ends[1::2], strict=True))
        self.costly = any(map(self.node.costs_quadrature, self.variables))
        self.jumps = frozenset() if self.costly else _jumping(self.node).intersection(self.variables)

    def environment(self, point: Point) -> Env:
        return {**self.env, **dict(zip(self.variables, point, strict=True))}

    def __call__(self, point: Point) -> Ball:
        check_time()
        return ball(balls.real(self.node.value(self.environment(point))))

    def attempt(self, point: Point) -> Ball:
        """The value, or not a number where there is none."""
        try:
            return self([balls.midpoint(x) for x in point])
        except OutOfTime:
            raise
        except NumericalError:
            return NAN

    def beside(self, point: Point) -> Ball:
        """The value at a minimiser. Its ball may straddle a jump, with the midpoint on the lower side."""
        return self([balls.midpoint(x) for x in point] if self.jumps else point)

    def clip(self, axis: int, x: Number) -> Number:
        lo, hi = self.box[axis]
        return lo if x <= lo else hi if x >= hi else x


@dataclass(frozen=True)
class Valley:
    point: Point
    height: Ball
    steps: list[Ball]  # how well each coordinate is known
    depth: Ball  # how much the objective rises over such a step
    escapes: bool  # whether it runs to an infinite end

    def adjoins(self, other: Valley) -> bool:
        gaps = zip(self.point, other.point, self.steps, other.steps, strict=True)
        return self.escapes == other.escapes and all(abs(a - b) <= min(s, t) for a, b, s, t in gaps)

    def covers(self, other: Valley) -> bool:
        """Whether another is a view of the same place that is no lower."""
        gaps = zip(self.point, other.point, self.steps, other.steps, strict=True)
        return not (other.escapes or other.height < self.height) and all(abs(a - b) <= s + t for a, b, s, t in gaps)


def simplex_search(objective: Objective, valley: Valley) -> Valley:
    """Nelder and Mead's search. A point outside the box is scored at its projection, plus a penalty."""
    if valley.escapes:
        return valley
    size = len(valley.point)

    def projected(z: list[Ball]) -> Point:
        return [objective.clip(k, (valley.point[k] + z[k] * valley.steps[k]).mid()) for k in range(size)]

    def scored(z: list[Ball]) -> tuple[Ball, list[Ball], Ball]:
        point = projected(z)
        height = objective.attempt(point)
        outside = sum(abs(z[k] - (point[k] - valley.point[k]) / s) for k, s in enumerate(valley.steps) if s > 0)
        return (height + outside * valley.depth).mid() if height.is_finite() else INFINITY, z, height

    def towards(origin: list[Ball], z: list[Ball], factor: float) -> tuple[Ball, list[Ball], Ball]:
        return scored([(a + (b - a) * factor).mid() for a, b in zip(origin, z, strict=True)])

    simplex = [scored([arb(0.25 * (k == corner)) for k in range(size)]) for corner in range(-1, size)]
    for _ in range(MAX_MOVES * size):
        simplex.sort(key=lambda vertex: vertex[0])
        best, worst = simplex[0], simplex[-1]
        width = max(abs(a - b).mid() for vertex in simplex for a, b in zip(vertex[1], best[1], strict=True))
        if width < SHRINKAGE or width > ESCAPE or (best[2].overlaps(worst[2]) and width < 2**-4):
            break
        centre = [sum(vertex[1][k] for vertex in simplex[:-1]) / size for k in range(size)]
        new = towards(centre, worst[1], -1)
        if new[0] < best[0]:
            new = min(new, towards(centre, worst[1], -2), key=lambda vertex: vertex[0])
        elif not new[0] < simplex[-2][0]:
            new = towards(centre, worst[1], -0.5 if new[0] < worst[0] else 0.5)
        if new[0] < worst[0]:
            simplex[-1] = new
        else:
            simplex[1:] = [towards(best[1], vertex[1], 0.5) for vertex in simplex[1:]]
    steps = [(step * width * 16).mid() for step in valley.steps]
    depth = (16 * (worst[0] - best[0]) + best[2].rad()).mid() if worst[0].is_finite() else valley.depth
    return replace(valley, point=projected(best[1]), height=best[2], steps=steps, depth=depth, escapes=width > ESCAPE)


def polish(objective: Objective, valley: Valley) -> Point:
    """The valley's minimiser to the tolerance in force."""
    point = _newton(objective, valley) if len(valley.point) > 1 else None
    if point is not None and not (objective.jumps and objective.attempt(point) > valley.height):
        return point
    try:
        point = _profile(objective, valley, [])
        if objective.beside(point) > valley.height + valley.depth / 256:  # a jump has misled the slopes
            raise NumericalError(f"no minimum was found near {objective.variables[0]} = {shown(valley.point[0])}")
    except OutOfTime:
        raise
    except NumericalError:
        if len(valley.point) > 1 or objective.costly or (edge := _at_a_jump(objective, valley, [])) is None:
            raise
        return edge
    _require_strict(objective, valley, point)
    return point


def _at_a_jump(objective: Objective, valley: Valley, known: Point) -> Point | None:
    """The least of the profile along the next coordinate by comparing values alone, if it falls to a jump there."""
    axis, bits = len(known), state.tolerance
    x, step = valley.point[axis], valley.steps[axis] * 16**axis
    tolerance, full = FIRST_TOLERANCE, 2 * bits + 64

    def height(x: Number) -> Ball:
        with working(ctx.prec, tolerance):
            found = objective.attempt([*known, x, *valley.point[axis + 1 :]])
        return found if found.is_finite() else INFINITY

    with aiming_at(full):
        least, lows, rise, slight, strides = height(x), list[Ball](), valley.depth, None, 0
        while len(lows) < HALVINGS + 2 * bits * (not step < abs(x) * TWO ** -(bits + 8)):
            places = (objective.clip(axis, balls.midpoint(x + side * step)) for side in (-1, 1))
            beside = sorted(((height(at), at) for at in places if abs(at - x) > 0), key=lambda pair: pair[0].mid())
            if not beside:
                return None
            (low, place), (high, _) = beside[0], beside[-1]
            if tolerance < full and low.overlaps(least) and not rise < 256 * least.rad():  # a jump may be out of sight
                tolerance = min(2 * tolerance, full)
                least = height(x)
                continue
            if not lows and low < least and strides < HALVINGS:  # it has yet to be bracketed
                least, x, step, strides = low, place, step * 2, strides + 1
                continue
            if slight is None and high.is_finite():
                slight = (high - least) * SLIGHT
            if low < least:
                least, x = low, place
            elif slight is not None and not high - least > slight:
                return None
            else:
                rise = high - least
            lows.append(low.mid())
            step /= 2
        if not least.is_finite():
            return None
        early, late = (max(half) - min(half) for half in (lows[: len(lows) // 2], lows[len(lows) // 2 :]))
        if late > early / 64 + 4 * least.rad():  # beside a jump the values settle, and beside a pole they do not
            raise NotAttainedError(f"there is no minimum: the objective falls without bound near {shown(x)}")
        error = arb(0, (4 * step).max(abs(ball(x)) * TWO ** -(bits + 8)))
        edge = x if any(x is wall for wall in objective.box[axis]) else ball(x) + error
    if axis + 1 == len(valley.point):
        return [*known, edge]
    # The later coordinates were held still. The jump must stay when they follow, as one that lies aslant does not.
    nearby = (x, *(objective.clip(axis, balls.midpoint(x + side * valley.steps[axis] * SLIGHT)) for side in (-1, 1)))
    point, *others = (_profile(objective, valley, [*known, balls.midpoint(at)]) for at in nearby)
    rises = [objective.attempt(other) - objective.attempt(point) for other in others]
    if any(rise < 0 for rise in rises) or all(rise < (high - least) / 2 for rise in rises):
        return None
    return [*known, edge, *(y if type(y) is fmpq else y + 16 * error for y in point[axis + 1 :])]


def is_level(objective: Objective, valley: Valley) -> bool:
    """Whether a valley in one variable is a step of a staircase."""
    if not objective.jumps or len(valley.point) > 1:
        return False
    [x], [step] = valley.point, valley.steps
    with aiming_at(2 * state.tolerance + 64):
        here = objective.attempt([x])
        sides = ([objective.clip(0, x + side * step / k) for k in (16, 256)] for side in (-1, 1))
        rises = ([objective.attempt([at]) - here for at in side] for side in sides if abs(side[1] - x) > 0)
        return any(all(rise.is_finite() and rise.contains(0) for rise in side) for side in rises)


def _profile(objective: Objective, valley: Valley, known: Point) -> Point:
    """Minimise over the next coordinate what is least over the later ones. Kinks do no harm."""
    axis = len(known)
    if axis == len(valley.point):
        return known
    if objective.variables[axis] in objective.jumps and (edge := _at_a_jump(objective, valley, known)) is not None:
        return edge
    bits, centre, radius = state.tolerance, valley.point[axis], valley.steps[axis] * 16**axis

    def completed(x: Number) -> Point:
        return _profile(objective, valley, [*known, objective.clip(axis, balls.midpoint(x))])

    def slope(x: Number) -> Ball:  # changes sign within `step` of the minimiser
        step = (abs(ball(x)) if x != 0 else radius) / TWO ** (bits + 1)
        return (objective.beside(completed(x + step)) - objective.beside(completed(x - step))) / step

    for _ in range(12):
        ends = [objective.clip(axis, balls.midpoint(centre + side * radius)) for side in (-1, 1)]
        name = str(objective.variables[axis])  # a difference quotient has no scale that bounds its error
        found = Crossing(slope, objective.costly, name, lost=bits + 8, scale=INFINITY).solve(*ends)
        walls = [end for end in ends if any(end is wall for wall in objective.box[axis])]
        if found == 0 or any(found is wall for wall in walls):
            return _profile(objective, valley, [*known, found])
        if not any(ball(found).overlaps(ball(end)) for end in ends if not any(end is wall for wall in walls)):
            found += arb(0, abs(ball(found)) / TWO**bits)
            if objective.jumps:  # the midpoint must stay on the lower side
                middle = zip(*map(completed, (found, found.lower(), found.upper())), strict=True)
                return [x if a is b or a == b else x + arb(0, abs(ball(a - b))) for x, a, b in middle]
            pairs = zip(completed(found.lower()), completed(found.upper()), strict=True)
            return [a if a is b or a == b else ball(a).union(ball(b)) for a, b in pairs]
        radius *= 8
    if is_infinite(objective.box[axis][bool(found > centre)]):
        raise EscapeError("there is no minimum: the objective keeps falling towards an infinite end")
    raise NumericalError(f"no minimum was found near {objective.variables[axis]} = {shown(centre)}")


def _is_removable(objective: Objective, x: Number, step: Ball) -> bool:
    """Whether the objective rises on both sides of a finite limit, as -sin(x)/x does at 0."""
    bits = state.tolerance
    with aiming_at(8 * bits + 4 * abs(balls.exponent(step))):
        rays = [[objective.attempt([x + side * step / TWO**gap]) for gap in (0, bits, 2 * bits)] for side in (-1, 1)]
        (_, _, limit), unit = rays[0], TWO ** -(bits // 2)
        return all(far > near and abs(near - limit) + abs(nearer - limit) < unit for far, near, nearer in rays)


def _require_strict(objective: Objective, valley: Valley, point: Point) -> None:
    """Raise if the objective is level, or undefined, at the point found."""
    bits = state.tolerance
    with aiming_at(2 * bits + 64):
        exact = [balls.midpoint(x) for x in point]
        least = objective.attempt(exact)
        if not least.is_finite():
            if len(exact) == 1 and _is_removable(objective, exact[0], valley.steps[0]):
                return
            raise NotAttainedError(
                f"there is no minimum: the objective has no value at {shown(point[0])}, where it is least"
            )
        for axis, step in enumerate(valley.steps):
            is_on_jump = objective.jumps and axis + 1 < len(point)  # the depth may be the jump's, and not the step's
            step = step.max(abs(ball(exact[axis])).max(1) * TWO ** (8 - bits // 2)) if is_on_jump else step
            moved = objective.clip(axis, balls.midpoint(exact[axis] + step / 256))
            if not moved > exact[axis]:  # at the upper end, which may be irrational
                continue
            with aiming_at(bits):
                other = _profile(objective, valley, [*exact[:axis], moved])
            if objective.attempt(other).overlaps(
                least + arb(0, valley.depth / TWO ** (bits + 16) * (axis + 1 < len(point)))
            ):
                raise TieError(f"the minimum is not unique: points near {shown(point[axis])} are tied", float(point[0]))


def _newton(objective: Objective, valley: Valley) -> Point | None:
    """Newton's method on finite differences, or None if the minimum is not a smooth and strict one."""
    bits, point = state.tolerance, list(valley.point)
    with aiming_at(2 * bits + 40):
        steps = [(step / TWO ** (bits // 2 + 8)).mid() for step in valley.steps]

        def at(*moves: tuple[int, int]) -> Ball:
            moved = list(point)
            for axis, count in moves:
                moved[axis] += count * steps[axis]
            return objective.attempt(moved)

        pinned = {}
        for axis, ends in enumerate(objective.box):
            for end, inwards in zip(ends, (1, -1), strict=True):
                if not is_infinite(end) and abs(point[axis] - end) <= valley.steps[axis]:
                    inner, point[axis] = point[axis], end
                    rise = at((axis, inwards)) - at()
                    if 0 < at((axis, 2 * inwards)) - at() < 3 * rise or not steps[axis] > 0:  # a slope, not a bowl
                        pinned[axis] = inwards
                    else:
                        point[axis] = inner
        free = [axis for axis in range(len(point)) if axis not in pinned]
        for _ in range(10 + bits.bit_length()):
            middle, hessian, gradient = at(), arb_mat(len(free), len(free)), arb_mat(len(free), 1)
            for i, axis in enumerate(free):
                after, before = at((axis, 1)), at((axis, -1))
                gradient[i, 0], hessian[i, i] = (after - before) / 2, after + before - 2 * middle
            for (i, a), (j, b) in combinations(enumerate(free), 2):
                diagonal = at((a, 1), (b, 1)) + at((a, -1), (b, -1)) - 2 * middle
                hessian[i, j] = hessian[j, i] = (diagonal - hessian[i, i] - hessian[j, j]) / 2
            if not _is_smooth_bowl(hessian, valley.depth * TWO ** -(bits * 3 // 4)):
                return None
            moves = [
                move * steps[a] for a, move in zip(free, hessian.solve(gradient, nonstop=True).entries(), strict=True)
            ]
            for axis, move in zip(free, moves, strict=True):
                point[axis] = (point[axis] - move).mid()
                if objective.clip(axis, point[axis]) is not point[axis]:
                    return None
            errors = [valley.steps[axis] / TWO ** (bits + 8) for axis in free]
            if all(abs(move) < error for move, error in zip(moves, errors, strict=True)):
                if not all(at((axis, inwards)) >= at() or not steps[axis] > 0 for axis, inwards in pinned.items()):
                    return None
                for axis, error in zip(free, errors, strict=True):
                    point[axis] += arb(0, error)
                return point
    return None


def _is_smooth_bowl(hessian: arb_mat, most: Ball) -> bool:
    """Whether second differences are positive definite, and as small as they are away from a kink."""
    rows, product = hessian.tolist(), arb(1)
    for size, row in enumerate(rows, 1):
        product *= row[size - 1]
        if not (row[size - 1] < most and arb_mat([r[:size] for r in rows[:size]]).det() > abs(product) / 2**40):
            return False
    return True
