"""Pictures of results and laws. Each function returns the matplotlib `Axes`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Symbol
from bayes_sym.algebra.polynomial import expand_in
from bayes_sym.algebra.powers import absolute, log
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.laws.law import Law
from bayes_sym.notation import text
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.summaries.credible import credible_set
from bayes_sym.summaries.support import is_continuous, is_countable
from bayes_sym.surfaces.columns import by_statistics, columns, settled, symbol_in, symbols_of, unset, with_data
from bayes_sym.surfaces.tracing import heights_of, traced
from bayes_sym.surfaces.windows import Window, natural_window, window_of

MOST_STEMS = 60
_LEGEND = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": 2, "frameon": False}


class _Curve(NamedTuple):
    name: str
    heights: Any
    artist: Any
    top: float = -np.inf  # the height that the axis should show


def plot(results: Any, *over: Any, subs: Mapping[Any, Any] | None = None, ax: Any = None, title: str = "") -> Any:
    """The named results against one symbol. Its range (t, lo, hi) may be left out where the results imply one."""
    ranges = [limits for limits in over if isinstance(limits, tuple | list | sp.Tuple) and limits]
    named, axes = by_statistics(columns(results), (limits[0] for limits in ranges))
    if len(ranges) == len(over):
        over = tuple((axis, *limits[1:]) for axis, limits in zip(axes, ranges, strict=True))
    named, subs = with_data(named, subs)
    symbols = symbols_of(named.values())
    values = settled(inputs.substitutions(subs, symbols))
    named = {name: _at(result, values) for name, result in named.items()}
    if not over and any(isinstance(each, Law) and (each.vectors or each.variables[2:]) for each in named.values()):
        raise ModelError("a picture shows a law of one or two variables: take its .marginal first")
    if len(over) == 2 or (not over and any(len(getattr(each, "variables", ())) == 2 for each in named.values())):
        if len(named) > 1:
            raise ModelError("a picture against two symbols shows one result")
        [(name, result)] = named.items()
        return _contours(name, result, _pair(result, over, symbols), _axes(ax), title)
    window = _window(list(named.values()), over, symbols)
    ax = _axes(ax)
    curves = [_draw(ax, name, result, window, f"C{index}") for index, (name, result) in enumerate(named.items())]
    return _finish(ax, window, curves, title, _quantity(named))


def _quantity(named: Mapping[str, Result]) -> str:
    """A lone result's name, or the letter that all of them have, as risks have R."""
    letters = {str(result.label or "").partition("(")[0] for result in named.values()}
    return next(iter(named)) if len(named) == 1 else letters.pop() if len(letters) == 1 else ""


def plot_result(
    result: Result,
    *over: Any,
    subs: Mapping[Any, Any] | None = None,
    level: Any = 0.95,
    kind: str = "hpd",
    ax: Any = None,
    title: str = "",
) -> Any:
    """A result's curve. A posterior comes with its prior, its likelihood and a credible set, unless `level` is None."""
    if not isinstance(result, Law) or result.update is None or len(result.variables) > 1 or len(over) > 1:
        return plot(result, *over, subs=subs, ax=ax, title=title)
    result, subs = result.with_data(subs)
    if not isinstance(result, Law) or result.update is None:
        return plot(result, *over, subs=subs, ax=ax, title=title)
    values = settled(inputs.substitutions(subs, result.symbols))
    posterior = _at(result, values)
    if not isinstance(posterior, Law) or (over and window_of(over[0], result.symbols).symbol not in result.variables):
        return plot(result, *over, subs=subs, ax=ax, title=title)
    prior = _at(result.update[0], values)
    window = _window([posterior], over, result.symbols)
    if not over:
        window = window.widened(prior)
    ax = _axes(ax)
    last = _draw(ax, "posterior", posterior, window, "C0")
    peak = last.top
    if isinstance(prior, Law) and prior.properness is True:
        curves = [_draw(ax, "prior", prior, window, "C1", "--")]
    else:
        curves = [_draw(ax, "improper prior (scaled)", prior, window, "C1", "--", peak / 5)._replace(top=0)]
    curves += [_likelihood(ax, result, values, window, peak), last]
    if level is not None and (is_continuous(posterior) or is_countable(posterior)):
        curves.append(_credible(ax, posterior, window, level, kind))
    return _finish(ax, window, curves, title, "probability" if is_countable(posterior) else "density")


def _axes(ax: Any) -> Any:
    if ax is not None:
        if not hasattr(ax, "set_xlabel"):
            raise ModelError(f"`ax` must be one matplotlib Axes, not {type(ax).__name__}")
        return ax
    try:
        from matplotlib import pyplot
    except ImportError:
        raise BayesSymError("a plot needs matplotlib: pip install matplotlib") from None
    return pyplot.subplots(figsize=(6.4, 4.4), layout="constrained")[1]


def _at(result: Result, values: Values) -> Result:
    own = {symbol: value for symbol, value in values.items() if symbol in result.symbols}
    return result.with_values(own) if own else result


def _needed(result: Result) -> set[Symbol]:
    return {*unset(result), *(result.variables + tuple(result.free) if isinstance(result, Law) else ())}


def _require_only(results: Sequence[Result], plotted: Sequence[Symbol]) -> None:
    if missing := sorted(text(s.source) for s in set().union(*map(_needed, results)).difference(plotted)):
        raise ModelError(f"a plot needs values for {', '.join(missing)}: pass them in subs")


def _window(results: Sequence[Result], over: Sequence[Any], symbols: frozenset[Symbol]) -> Window:
    if len(over) > 1:
        raise ModelError("a plot takes one range (t, lo, hi), or two for contours")
    if over and isinstance(over[0], tuple | list | sp.Tuple):
        window = window_of(over[0], symbols)
        _require_only(results, [window.symbol])
        return window
    own = [variable for result in results for variable in getattr(result, "variables", ())]
    left = sorted(set().union(*map(_needed, results)), key=lambda symbol: symbol.key)
    if not over and not own and len(left) != 1:
        names = ", ".join(text(symbol.source) for symbol in left) or "no symbol"
        raise ModelError(f"the result has {names}: give the range of one as (t, lo, hi), and values for others in subs")
    symbol = symbol_in(over[0], symbols) if over else (own or left)[0]
    _require_only(results, [symbol])
    windows = [natural_window(result, symbol) for result in results if symbol in result.symbols]
    if not (found := [window for window in windows if window is not None]):
        raise ModelError(f"the range of {text(symbol.source)} has no end: give one, as ({symbol.source}, lo, hi)")
    return Window(symbol, min(window.lo for window in found), max(window.hi for window in found))


def _draw(
    ax: Any, name: str, result: Result, window: Window, colour: str, style: str = "-", typical: float = 0
) -> _Curve:
    """A line, or dots over the integers. A law's atoms are stems as high as their probabilities.

    An improper law is scaled to a `typical` height.
    """
    is_law = isinstance(result, Law) and result.variables == (window.symbol,)
    atoms = {float(v): float(w) for v, w in result.weights.items()} if isinstance(result, Law) and is_law else {}
    heights, artist, top = np.array([]), None, -np.inf
    if not (isinstance(result, Law) and is_law and not any(part.axes for part in result.parts)):
        grid, heights, top = traced(result, window, without=list(atoms))
        heights *= typical / np.median(heights[heights > 0]) if typical else 1
        if result.given.is_integer(window.symbol.expr) and len(grid) <= MOST_STEMS:
            [artist] = ax.plot(grid, heights, "o", color=colour, markersize=4, linestyle=":", linewidth=0.8)
        else:
            [artist] = ax.plot(grid, heights, style, color=colour)
    if atoms:
        ax.vlines(list(atoms), 0, list(atoms.values()), color=colour, linestyle=style)
        [dots] = ax.plot(list(atoms), list(atoms.values()), "o", color=colour)
        heights, artist = np.append(heights, list(atoms.values())), artist or dots
    name += " (nowhere finite)" * bool(np.isnan(heights).all())
    return _Curve(name, heights, artist, max([top, *atoms.values()]))


def _likelihood(ax: Any, posterior: Law, values: Values, window: Window, peak: float) -> _Curve:
    """Scaled to the posterior's height, by way of its logarithm, since much data make it tiny."""
    assert posterior.update is not None
    prior, likelihood, region = posterior.update
    known = posterior.stated.merged(prior.given if len(prior.parts) == 1 and prior.parts[0].axes else prior.stated)
    with facts.under(known := known.given(*region)):
        moving = log(absolute(likelihood.split(window.symbol)[1]))
        if statistics_in(moving.free):
            moving -= expand_in(moving, window.symbol).get(ONE, ZERO)
        logarithm = _at(Result([moving], known), values)
    grid, heights, top = traced(logarithm, window.within(_at(prior, values)), is_log=True)
    heights *= peak / top if top > 0 else 0
    return _Curve("likelihood (scaled)", heights, ax.plot(grid, heights, ":", color="C2", linewidth=1.8)[0], peak)


def _credible(ax: Any, law: Law, window: Window, level: Any, kind: str) -> _Curve:
    region = credible_set(law, level, kind).evalf(6)
    name = f"{100 * float(level):g}% {'HPD' if kind == 'hpd' else 'equal-tailed'} set"
    if isinstance(region, sp.FiniteSet):
        members = np.array(sorted(map(float, region)))
        heights = heights_of(law, law.variables)(members)
        return _Curve(name, heights, ax.vlines(members, 0, heights, color="C0", alpha=0.3, linewidth=4))
    for piece in region.args if isinstance(region, sp.Union) else [region]:
        part = Window(window.symbol, max(float(piece.inf), window.lo), min(float(piece.sup), window.hi))
        grid, heights, _ = traced(law, part) if part.lo < part.hi else ([], [], 0)
        artist = ax.fill_between(grid, heights, color="C0", alpha=0.2, linewidth=0)
    return _Curve(f"{name} {text(region.evalf(3))}", np.array([]), artist)


def _label(ax: Any, across: Symbol, up: Symbol | str, title: str) -> None:
    """Only a symbol's subscript is typeset. Names stay text: matplotlib would read two $ in one as a formula."""
    if not isinstance(title, str | None):
        raise ModelError(f"the title must be a string, not {title!r}")
    for setter, words in ((ax.set_xlabel, across), (ax.set_ylabel, up), (ax.set_title, title)):
        name = text(words.source) if isinstance(words, Symbol) else words
        if isinstance(words, Symbol) and (parts := re.fullmatch(r"(\w)_([A-Za-z0-9]+)", name)):
            setter(f"{parts[1]}$_{{{parts[2]}}}$")
        elif name:
            setter(name, parse_math=False)


def _finish(ax: Any, window: Window, curves: Sequence[_Curve], title: str, quantity: str) -> Any:
    _label(ax, window.symbol, quantity, title)
    top = max(curve.top for curve in curves)
    if top > 0 and not any((curve.heights < 0).any() for curve in curves):
        ax.set_ylim(0, top * 1.08)
    margin = (window.hi - window.lo) / 50
    ax.set_xlim(window.lo - margin, window.hi + margin)
    ax.spines[["top", "right"]].set_visible(False)
    if len(curves) > 1 or "nowhere" in curves[0].name:
        legend = ax.legend([curve.artist for curve in curves], [" "] * len(curves), **_LEGEND)
        for label, curve in zip(legend.get_texts(), curves, strict=True):
            label.set(text=curve.name, parse_math=False)
    return ax


def _pair(result: Result, over: Sequence[Any], symbols: frozenset[Symbol]) -> list[Window]:
    if over or not isinstance(result, Law):
        windows = [window_of(limits, symbols) for limits in over]
    else:
        _require_only([result], result.variables)
        windows = [_window([result.marginal(variable.source)], (), symbols) for variable in result.variables]
    _require_only([result], [window.symbol for window in windows])
    return windows


def _contours(name: str, result: Result, windows: Sequence[Window], ax: Any, title: str) -> Any:
    grids = [w.grid(result.given.is_integer(w.symbol.expr), fine=False) for w in windows]
    heights = heights_of(result, [window.symbol for window in windows])(*np.meshgrid(*grids))
    filled = ax.contourf(*grids, heights, levels=12, cmap="Blues")
    ax.figure.colorbar(filled, ax=ax).set_label(name, parse_math=False)
    _label(ax, windows[0].symbol, windows[1].symbol, title)
    return ax
