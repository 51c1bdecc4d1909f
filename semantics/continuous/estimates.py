"""What the sampler's runs say about boxes. These are floats: they estimate, and prove nothing."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, pairwise
from typing import Any

import numpy as np
from flint import fmpq

from pcoh.model.points import Interval, Point, order
from pcoh.semantics.continuous.floats import Floats
from pcoh.semantics.continuous.sampler import Draws, Group, Lanes
from pcoh.semantics.meaning.boxes import conditions, leaves, with_leaves

LINE = Interval(None, None)
# Values that are closer than this, for their size, may be one real that was rounded in two ways.
_APART = 1e-9


def shapes(*samples: Draws) -> dict[Point, list[Group]]:
    """The results by the box that has the whole line for each real, the commonest first."""
    found: defaultdict[Point, list[Group]] = defaultdict(list)
    for group in (group for draws in samples for group in draws.groups):
        blank = (LINE if isinstance(leaf, Lanes) else leaf for leaf in leaves(group.point))
        found[with_leaves(group.point, blank)].append(group)
    ranked = sorted(found, key=order)
    ranked.sort(key=lambda shape: -sum(len(group.runs) for group in found[shape]))
    return {shape: found[shape] for shape in ranked}


def columns(groups: list[Group]) -> list[Floats]:
    """The values of each real of one shape."""
    reals = ([leaf.values for leaf in leaves(group.point) if isinstance(leaf, Lanes)] for group in groups)
    return [np.concatenate(column) for column in zip(*reals, strict=True)]


def cuts(values: Floats, parts: int) -> list[fmpq]:
    """Short decimals near the quantiles. None is close to a value, so none is an atom."""
    ranked = np.sort(values[np.isfinite(values)])
    gaps = np.flatnonzero(np.diff(ranked) > _APART * np.maximum(abs(ranked[1:]), abs(ranked[:-1])))
    if not len(gaps):
        return []
    chosen = np.minimum(np.searchsorted(gaps, np.arange(1, parts) * len(ranked) // parts), len(gaps) - 1)
    found = set()
    for gap in gaps[chosen].tolist():
        reach = len(ranked) // (4 * parts)
        low, high = ranked[max(gap - reach, 0)], ranked[min(gap + 1 + reach, len(ranked) - 1)]
        for digits in range(17):
            short = f"{(ranked[gap] + ranked[gap + 1]) / 2:.{digits}e}"
            if low < float(short) < high and np.min(abs(ranked - float(short))) > _APART / 4 * abs(float(short)):
                found.add(fmpq(*Fraction(short).as_integer_ratio()))
                break
    return sorted(found)


def box(shape: Point, intervals: dict[int, Interval]) -> Point:
    """The shape with some of its reals, by position, narrowed."""
    positions = count()
    narrowed = (intervals.get(next(positions), LINE) if leaf is LINE else leaf for leaf in leaves(shape))
    found: Point = with_leaves(shape, narrowed)
    return found


def cells(shape: Point, groups: list[Group], parts: int) -> Iterator[Point]:
    """Boxes that cut the first real of a shape at about its quantiles."""
    found = columns(groups)
    ends = [None, *(cuts(found[0], parts) if found else []), None]
    for lower, upper in pairwise(ends):
        yield box(shape, {0: Interval(lower, upper)})


def inside(draws: Draws, wanted: Point) -> Any:
    """Whether each run returned a result in a box."""
    found = np.zeros(len(draws.log_weights), bool)
    for point, runs in draws.groups:
        if (pairs := conditions(point, wanted)) is not None:
            found[runs] = True
            for lanes, interval in pairs:
                lower = -np.inf if interval.lower is None else float(interval.lower)
                upper = np.inf if interval.upper is None else float(interval.upper)
                found[runs] &= (lower <= lanes.values) & (lanes.values <= upper)
    return found


def returned(draws: Draws) -> Any:
    found = np.zeros(len(draws.log_weights), bool)
    for group in draws.groups:
        found[group.runs] = True
    return found
