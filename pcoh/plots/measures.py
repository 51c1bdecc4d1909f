"""A measure on the reals: its atoms, and its density or else a histogram."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy
import sympy
from flint import fmpq

from pcoh.algebra.budget import Budget
from pcoh.api.measures import MeasureResult
from pcoh.api.weighted import WeightedRuns
from pcoh.errors import PcohError
from pcoh.model.points import Interval
from pcoh.plots.canvas import BLUE, ORANGE, Picture, caption, ends, legible
from pcoh.semantics.meaning.methods import is_stochastic

_RUNS, _POINTS, _BINS, _DIGITS, _LABELLED = 2000, 200, 16, 3, 8
# A picture leaves out this much of each tail.
_TAIL = 0.002


def measure(result: MeasureResult) -> Picture:
    if result._subject.parameters:
        raise PcohError("a measure on the reals can be drawn once its parameters have values; give them with --set")
    atoms = {float(x): weight for x, weight in result.atoms.items()}
    left, right = _window(result)
    picture = Picture(6.4, 3.2, "a measure on the reals")
    axes = picture.panel(xlabel="x", ylabel="density")
    if (density := result.density) is None:
        _histogram(axes, result, left, right, atoms)
    else:
        _density(axes, density, left, right)
    axes.set_ylim(bottom=0)
    if atoms:
        stems = axes.twinx()
        stems.spines["top"].set_visible(False)
        heights = [ends(weight)[0] for weight in atoms.values()]
        stems.vlines(list(atoms), 0, heights, color=ORANGE, linewidth=2)
        stems.plot(list(atoms), heights, "o", color=ORANGE)
        stems.set_ylim(0, max(1, *filter(numpy.isfinite, heights)) * 1.1)
        stems.set_ylabel("weight of an atom", color=ORANGE)
        for (x, weight), height in zip(atoms.items(), heights, strict=True) if len(atoms) <= _LABELLED else ():
            stems.annotate(caption(weight), (x, height), (5, 5), textcoords="offset points", fontsize=9)
    scale = "divided by the mass" if result._normalize else "mass"
    axes.set_title(legible(f"{result._name()[0]}; {scale} {caption(result._mass)}", 90), loc="left", fontsize=11)
    return picture


def _window(result: MeasureResult) -> tuple[float, float]:
    """Where the measure seems to be. Runs choose the window, and nothing that is drawn in it."""
    runs = WeightedRuns(result._subject, _RUNS, 0, None)
    values, weights = _finite(runs)
    places = []
    if weights.sum() > 0:
        levels = [_TAIL, 0.25, 0.75, 1 - _TAIL]
        first, low, high, last = numpy.quantile(values, levels, weights=weights, method="inverted_cdf").tolist()
        # A heavy tail would squeeze all the rest into a line.
        reach = 5 * (high - low) or numpy.inf
        places = [max(first, low - reach), min(last, high + reach)]
    # Scores can move a measure to where no run goes.
    if not is_stochastic(result._subject.core) and result.density is not None:
        with suppress(PcohError):
            mean, spread = ends(result.mean)[0], 3.5 * ends(result.variance)[1] ** 0.5
            places = [mean - spread, mean + spread] if numpy.isfinite(mean + spread) else places
    left, right = min(places, default=0), max(places, default=0)
    margin = 0.08 * (right - left) or max(1, abs(left) / 10)
    return left - margin, right + margin


def _finite(runs: WeightedRuns) -> tuple[Any, Any]:
    values, weights = runs.values.astype(float), runs.weights
    kept = numpy.isfinite(values) & numpy.isfinite(weights)
    return values[kept], weights[kept]


def _density(axes: Any, density: Any, left: float, right: float) -> None:
    xs = numpy.linspace(left, right, _POINTS)
    # At exact points: in floats, a long polynomial cancels to noise.
    values = [density.subs(sympy.Symbol("x"), sympy.Rational(x)).evalf(8) for x in xs]
    ys = [float(y) if y.is_real else numpy.nan for y in values]
    axes.plot(xs, ys, color=BLUE)
    axes.fill_between(xs, ys, color=BLUE, alpha=0.25, linewidth=0)


def _histogram(axes: Any, result: MeasureResult, left: float, right: float, atoms: dict[float, Any]) -> None:
    """The measure of each bin, less its atoms, over its width. The bins share one budget."""
    subject = result._subject
    coarse = replace(subject, budget=Budget(subject.budget.states // _BINS + 1, _DIGITS))
    rough = type(result)(coarse, result._normalize, steps=None)
    # A power of 2 keeps the edges short, and the same as floats.
    width = fmpq(2) ** round(numpy.log2((right - left) / _BINS))
    edges = [width * i for i in range(int(left // float(width)), int(right // float(width)) + 2)]
    for a, b in pairwise(edges):
        inside = [ends(weight) for x, weight in atoms.items() if float(a) <= x <= float(b)]
        lower, upper = ends(rough._at(Interval(a, b)))
        lower, upper = max(0, lower - sum(end for _, end in inside)), upper - sum(end for end, _ in inside)
        place = {"x": float(a), "width": float(width), "align": "edge"}
        axes.bar(height=lower / float(width), color=BLUE, edgecolor="white", **place)
        if lower < upper < numpy.inf:
            hatch = {"fill": False, "hatch": "////", "edgecolor": BLUE, "linewidth": 0}
            axes.bar(height=(upper - lower) / float(width), bottom=lower / float(width), **hatch, **place)
    axes.set_ylabel("mean density on each interval")
    axes.set_xlabel("x   (solid: a lower bound; hatched: up to an upper bound, if it is finite)", fontsize=9)


def estimate(runs: WeightedRuns) -> Picture:
    """A histogram of weighted runs that return numbers."""
    if not runs._is_number:
        raise PcohError(f"weighted runs are drawn when they return numbers, and these return a {runs.type}")
    values, weights = _finite(runs)
    heights, edges = numpy.histogram(values, 2 * _BINS, weights=weights / runs.runs)
    picture = Picture(6.4, 3.2, "a histogram of runs")
    axes = picture.panel(xlabel="x", ylabel="estimated density")
    axes.stairs(heights / numpy.diff(edges), edges, fill=True, color=BLUE)
    axes.set_title(f"An estimate from {runs._name()[0]}", loc="left", fontsize=11)
    return picture
