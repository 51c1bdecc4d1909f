"""The sampler's runs held against a measure. The verdict is statistical: it is no proof, either way."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc, ndtr

from pcoh.algebra.bounds import End, Infinity
from pcoh.algebra.numbers import Number, enclosure
from pcoh.model.points import Point
from pcoh.semantics.continuous.estimates import cells, inside, returned, shapes
from pcoh.semantics.continuous.sampler import Draws, WeightedSampler
from pcoh.semantics.syntax.terms import TypedProgram

RUNS, SEED, SIGNIFICANCE = 20_000, 0, 1e-4
_PILOT_SEED = -1
_PILOT, _STEPS, _MOST_SHAPES, _PARTS = 500, 2000, 8, 4
# With fewer effective runs than this in a cell, a weighted mean is too far from normal to test.
_FEWEST_EFFECTIVE = 200


@dataclass(frozen=True)
class Cell:
    """A box, or with none all results. `p_value` is None where the weights are too uneven to test."""

    box: Point | None
    measure: Number
    estimate: float
    p_value: float | None


@dataclass(frozen=True)
class Trial:
    """Without scores each cell has an exact binomial test; with them, a normal approximation to the mean weight."""

    runs: int
    seed: int
    significance: float
    weighted: bool
    cells: tuple[Cell, ...]

    @property
    def p_value(self) -> float | None:
        """Of all cells together, by Bonferroni's inequality."""
        found = [cell.p_value for cell in self.cells if cell.p_value is not None]
        return min(1.0, min(found) * len(found)) if found else None

    @property
    def rejects(self) -> bool:
        return self.p_value is not None and self.p_value < self.significance


def boxes(program: TypedProgram) -> list[Point]:
    """Boxes that the program often returns in, from runs of their own."""
    found = shapes(WeightedSampler(program, _PILOT_SEED, _STEPS).draws(_PILOT))
    parts = _PARTS if len(found) < 3 else 2
    return [cell for shape, groups in islice(found.items(), _MOST_SHAPES) for cell in cells(shape, groups, parts)]


def trial(program: TypedProgram, measures: dict[Point | None, Number]) -> Trial:
    """Tests that fresh runs give each box its measure. A run that was cut may have ended anywhere."""
    sampler = WeightedSampler(program, SEED, _STEPS)
    draws, weighted = sampler.draws(RUNS), sampler.rules.scores
    test: Callable[[Draws, Any, float, float], tuple[float, float | None]] = _normal if weighted else _binomial
    found = []
    for box, measure in measures.items():
        bounds, hits = enclosure(measure, 17), returned(draws) if box is None else inside(draws, box)
        found.append(Cell(box, measure, *test(draws, hits, _float(bounds.lower), _float(bounds.upper))))
    return Trial(RUNS, SEED, SIGNIFICANCE, weighted, tuple(found))


def _float(end: End) -> float:
    if isinstance(end, Infinity) or abs(end) > (1e300).as_integer_ratio()[0]:
        return np.inf if end > 0 else -np.inf
    return float(end)


def _binomial(draws: Draws, hits: Any, lower: float, upper: float) -> tuple[float, float | None]:
    runs, count = len(hits), int(hits.sum())
    few, many = bdtr(count + draws.cut, runs, np.clip(lower, 0, 1)), bdtrc(count - 1, runs, np.clip(upper, 0, 1))
    return count / runs, float(min(1, 2 * few, 2 * many))


def _normal(draws: Draws, hits: Any, lower: float, upper: float) -> tuple[float, float | None]:
    with np.errstate(all="ignore"):
        weights = np.where(hits, np.exp(draws.log_weights), 0)
        mean, error = float(weights.mean()), float(weights.std()) / len(weights) ** 0.5
        if not weights.sum() ** 2 > _FEWEST_EFFECTIVE * (weights**2).sum() or lower == np.inf:
            return mean, None
    gap = max(mean - upper, 0 if draws.cut else lower - mean, 0)
    return mean, float(2 * ndtr(-gap / (error + 1e-9 * mean)))
