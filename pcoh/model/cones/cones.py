"""Cones: elements that add and scale, with a norm, ordered by x ≤ y when y = x + z for some z.

>>> from pcoh.model import Bool
>>> cone = SpaceCone(Bool & Bool)
>>> x = cone.element({"inl(true)": 3, "inr(true)": 1, "inr(false)": 1})
>>> cone.norm(x), cone.norm(x + x), cone.leq(x, x + x).holds
(3, 6, True)
>>> MeasureCone().leq(Measure.dirac(0), Measure.uniform(0, 1))
no: 0 has measure 1 in one and 0 in the other
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pcoh.algebra import numbers
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.rational import RationalFunction
from pcoh.errors import PcohError
from pcoh.model.composition import TERMS
from pcoh.model.cones.kernels import Measure
from pcoh.model.entries import ZERO
from pcoh.model.inequalities import negative_at
from pcoh.model.matrices import Vector
from pcoh.model.points import show_point
from pcoh.model.spaces import Space
from pcoh.model.verdicts import Verdict


class Cone[T](ABC):
    """Its elements have `+` and multiplication by a scalar."""

    @property
    @abstractmethod
    def zero(self) -> T: ...

    @abstractmethod
    def element(self, value: Any) -> T: ...

    @abstractmethod
    def norm(self, x: T) -> Any: ...

    @abstractmethod
    def leq(self, x: T, y: T) -> Verdict: ...

    @abstractmethod
    def directions(self) -> list[T]:
        """A few elements of norm 1, along which to look for witnesses."""


@dataclass(frozen=True)
class SpaceCone(Cone[Vector]):
    """The multiples of the vectors of P(X), which is its unit ball. The order is that of the entries."""

    space: Space

    @property
    def zero(self) -> Vector:
        return Vector(self.space)

    def element(self, value: Any) -> Vector:
        return Vector(self.space, value)

    def norm(self, x: Vector) -> Any:
        return self.element(x).norm

    def leq(self, x: Vector, y: Vector) -> Verdict:
        x, y = self.element(x), self.element(y)
        unknown = None if x.line is not None else f"only {TERMS} of infinitely many entries were compared"
        for a in islice(self.space.web, TERMS) if x.line is None else x.line:
            left, right = x.cells.entry((), a), y.cells.entry((), a)
            found = f"at {show_point(a)} the entries are {numbers.to_text(left)} and {numbers.to_text(right)}"
            if (holds := at_most(left, right)) is False:
                return Verdict(False, found, a)
            unknown = unknown or (None if holds else found)
        return Verdict(None, unknown) if unknown else Verdict(True, "no entry is larger")

    def directions(self) -> list[Vector]:
        units = (Vector(self.space, {a: 1}) for a in islice(self.space.web, 4))
        return [unit * (1 / unit.norm) for unit in units]


@dataclass(frozen=True)
class MeasureCone(Cone[Measure]):
    """The bounded measures on ℝ. The norm is the mass."""

    @property
    def zero(self) -> Measure:
        return Measure()

    def element(self, value: Any) -> Measure:
        if not isinstance(value, Measure):
            raise PcohError(f"{value!r} is not a Measure")
        return value

    def norm(self, x: Measure) -> Any:
        return self.element(x).mass

    def leq(self, x: Measure, y: Measure) -> Verdict:
        return self.element(x).below(self.element(y))

    def directions(self) -> list[Measure]:
        return [Measure.dirac(0), Measure.dirac(1), Measure.uniform(0, 1)]


def at_most(a: numbers.Number, b: numbers.Number) -> bool | None:
    """For all values of the parameters; None if that is neither proved nor refuted."""
    if numbers.equal(a, b) or b == numbers.INFINITY:
        return True
    try:
        if isinstance(gap := numbers.subtract(b, a), RationalFunction):
            return negative_at(gap) is None
        bounds = numbers.enclosure(gap, Budget.digits)
    except Exhausted:
        return None
    return True if bounds.lower >= ZERO else False if bounds.upper < ZERO else None
