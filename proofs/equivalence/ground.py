"""Closed programs of ground type are equivalent when they denote the same measure."""

from collections.abc import Iterator

from pcoh.algebra.numbers import equal, overlap
from pcoh.model.points import Point, order, size
from pcoh.semantics.meaning.ground import Ground


def proof(left: Ground, right: Ground) -> str | None:
    """Why the two are equal, if that is proved."""
    if left.distribution.complete and right.distribution.complete:
        same = all(equal(left.at(point), right.at(point)) for point in _listed(left, right))
        return "they return each result with the same probability" if same else None
    a, b = left.generating_function(), right.generating_function()
    return "they have the same generating function" if a is not None and b is not None and equal(a, b) else None


def differences(left: Ground, right: Ground) -> Iterator[Point]:
    """Points at which the two are proved to differ."""
    yield from (point for point in _listed(left, right) if not overlap(left.at(point), right.at(point)))


def _listed(left: Ground, right: Ground) -> list[Point]:
    return sorted(sorted({*left.distribution.outcomes, *right.distribution.outcomes}, key=order), key=size)
