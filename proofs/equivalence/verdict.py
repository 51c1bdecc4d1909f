"""What is known of two terms."""

from dataclasses import dataclass
from typing import Literal

from flint import fmpq

from pcoh.algebra.numbers import Number
from pcoh.model.points import Point


@dataclass(frozen=True)
class Witness:
    """An entry at which two matrices differ, and a context in which the terms return `observe` unequally often.

    The `probabilities` come from the reduction rules, with the parameters at the values in `set`.
    """

    point: Point
    coefficients: tuple[Number, Number]
    context: str
    observe: Point
    probabilities: tuple[Number, Number]
    set: tuple[tuple[str, fmpq], ...]


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["equivalent", "distinguished", "unknown"]
    reason: str
    witness: Witness | None = None
