"""Kleene's iteration 0, f(0), f(f(0)), … and the least fixpoint that it climbs to."""

from math import inf, isfinite, prod
from typing import Any

import numpy
from flint import fmpq_poly
from matplotlib.ticker import MaxNLocator

from pcoh.algebra.algebraic import roots
from pcoh.algebra.numbers import Number
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System
from pcoh.api.equations import Equations
from pcoh.api.subject import require_count
from pcoh.errors import PcohError
from pcoh.plots.canvas import BLUE, COLOURS, GREY, INK, ORANGE, RED, Picture, caption, ends, legible, nested_widths

_ROUNDS, _MOST_ROUNDS, _FARTHEST = 30, 1000, 4


def iteration(equations: Equations, steps: int | None = None) -> Picture:
    """A staircase for one equation; for several, the iterates of the first unknowns against their number."""
    system, steps = equations._system, _ROUNDS if steps is None else steps
    require_count("steps", steps, 1, _MOST_ROUNDS)
    if not system.equations:
        raise PcohError("there is no equation to iterate: the program never returns")
    rounded = [[(ends(weight)[0], factors) for weight, factors in monomials] for monomials in system.equations]
    iterates = [[0.0] * len(rounded)]
    for _ in range(steps):
        last = iterates[-1]
        iterates.append([sum(w * prod(last[x] for x in factors) for w, factors in monomials) for monomials in rounded])
    shown = range(min(len(rounded), len(COLOURS)))
    limits = least_solution(system, shown, equations._subject.budget.digits)
    picture = Picture(6.4, 3.9, "Kleene's iteration")
    axes = picture.panel()
    if len(rounded) == 1:
        _staircase(axes, system, [x for [x] in iterates], limits[0])
        axes.set_title(legible(equations.formulas()[0].text.replace(equations._names[0].text, "x")), fontsize=11)
    else:
        for x, limit, colour, width in zip(shown, limits, COLOURS, nested_widths(len(shown)), strict=False):
            label = f"{legible(equations._names[x].text, 24)}: limit {caption(limit)}"
            axes.plot(
                [row[x] for row in iterates], ".-", color=colour, linewidth=width, markersize=4 * width, label=label
            )
            for end in set(filter(isfinite, ends(limit))):
                axes.axhline(end, color=colour, linestyle=":", linewidth=1)
        axes.set(xlabel="rounds n", ylabel="fⁿ(0)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        some = f"The first {len(shown)} of {len(rounded):,} unknowns" if len(shown) < len(rounded) else "The unknowns"
        axes.set_title(f"{some} climb from 0", loc="left", fontsize=11)
    picture.legend(loc="outside right center", frameon=False, fontsize=9)
    return picture


def _staircase(axes: Any, system: System, iterates: list[float], least: Number) -> None:
    x = fmpq_poly([0, 1])
    monomials: list[Any] = [*system.equations[0]]
    f = sum((weight * x ** len(factors) for weight, factors in monomials), fmpq_poly())
    start = ends(least)[1]
    others = [root for root in sorted(roots((f - x).numer())) if root > 0][1:] if start < inf else []
    far = max([1, *(ends(root)[0] for root in [least, *others] if ends(root)[0] <= max(_FARTHEST, start) < inf)])
    reach = 1.12 * (far if start < inf else _FARTHEST)
    xs = numpy.linspace(0, reach, 200)
    axes.plot(xs, xs, color=GREY, linewidth=1, label="y = x")
    axes.plot(xs, numpy.polyval([float(c) for c in reversed(f.coeffs())], xs), color=BLUE, label="y = f(x)")
    corners = numpy.repeat([value for value in iterates if value < 100 * reach], 2)
    axes.plot(corners[:-1], corners[1:], color=ORANGE, linewidth=1, label="0, f(0), f(f(0)), …")
    axes.plot(start, start, "o", color=INK, label=f"least fixpoint: {caption(least)}")
    for root in others:
        axes.plot(*ends(root), "o", color=RED, markerfacecolor="white", label=f"the other root: {caption(root)}")
    axes.set(xlim=(-0.02 * reach, reach), ylim=(-0.02 * reach, reach), xlabel="x", ylabel="y", aspect="equal")
