"""A function over its arguments: the triangle P(Bool), or the segment P(1)."""

from itertools import islice
from typing import Any

import numpy
from flint import fmpq

from pcoh.algebra.numbers import Bounds, Number
from pcoh.errors import PcohError
from pcoh.model.entries import as_number
from pcoh.model.kleisli import Kleisli
from pcoh.model.points import Point, order, show_point
from pcoh.model.spaces import Bool, One, is_ground, same
from pcoh.plots.canvas import COLOURS, INK, Picture, curve, ends, legible

_GRID, _SAMPLES, _RESULTS = 20, 40, 3


def is_drawn(f: Kleisli) -> bool:
    return is_ground(f.cod) and (same(f.dom, Bool) or same(f.dom, One))


def function(f: Kleisli) -> Picture:
    """Each value is that of the series, found exactly, so it is right where a closed form is 0/0."""
    if not is_drawn(f):
        raise PcohError(f"only a function from bool or unit to a ground type can be drawn, and this is {f}")
    middle = f({a: fmpq(1, 3) for a in f.dom.web})
    line = middle.line or {b: as_number(middle[b]) for b in islice(f.cod.web, _RESULTS + 1)}
    results = sorted(sorted(line, key=lambda b: -ends(line[b])[0])[:_RESULTS], key=order)
    picture = (_triangles if same(f.dom, Bool) else _curves)(f, results)
    if len(line) > _RESULTS:
        picture.supxlabel("Abridged: there are other results.", fontsize=9)
    return picture


def _values(f: Kleisli, arguments: list[dict[Any, fmpq]], results: list[Point]) -> list[list[Number]]:
    vectors = [f(x) for x in arguments]
    return [[as_number(vector[b]) for vector in vectors] for b in results]


def _triangles(f: Kleisli, results: list[Point]) -> Picture:
    grid = [(fmpq(i, _GRID), fmpq(j, _GRID)) for i in range(_GRID + 1) for j in range(_GRID + 1 - i)]
    xs, ys = numpy.array([[float(x) for x in point] for point in grid]).T
    values = _values(f, [{True: x, False: y} for x, y in grid], results)
    heights = numpy.array([[ends(number)[0] for number in row] for row in values])
    if not numpy.isfinite(heights).all():
        raise PcohError("this function is infinite on part of the triangle")
    levels = numpy.linspace(0, max(1, heights.max()), 11)
    picture = Picture(1.4 + 3 * len(results), 3.5, "a function over the triangle of its arguments")
    name = legible(f.argument, 12)
    for index, (result, row) in enumerate(zip(results, values, strict=True)):
        axes = picture.panel(1, len(results), index + 1, aspect="equal", xlim=(0, 1), ylim=(0, 1))
        bands = axes.tricontourf(xs, ys, heights[index], levels, cmap="Blues")
        axes.tricontour(xs, ys, heights[index], levels[1:-1], colors="white", linewidths=0.5)
        axes.plot([1, 0], [0, 1], color=INK, linewidth=0.8)
        axes.set(xlabel=f"{name}_true", ylabel=f"{name}_false")
        enclosed = " (lower bounds)" * any(isinstance(number, Bounds) for number in row)
        axes.set_title(f"the weight of {legible(show_point(result), 16)}{enclosed}", fontsize=11)
    picture.colorbar(bands, ax=picture.axes, shrink=0.8)
    return picture


def _curves(f: Kleisli, results: list[Point]) -> Picture:
    # Closer together near 1, where a series is steepest.
    grid = [1 - fmpq(_SAMPLES - i, _SAMPLES) ** 2 for i in range(_SAMPLES + 1)]
    picture = Picture(5.5, description="a function over the segment of its arguments")
    axes = picture.panel(xlabel=f"{legible(f.argument, 12)}_unit", ylabel="weight", xlim=(0, 1))
    for result, row, colour in zip(results, _values(f, [{(): x} for x in grid], results), COLOURS, strict=False):
        curve(axes, list(map(float, grid)), row, f"result {legible(show_point(result), 16)}", colour)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="upper left")
    return picture
