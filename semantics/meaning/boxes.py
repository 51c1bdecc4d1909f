"""A box is a ground point that may have intervals in place of reals."""

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from pcoh.model.points import Constructed, Interval, Point
from pcoh.trampoline import Recursion, each, run


def leaves(point: Any) -> Iterator[Any]:
    pending = [point]
    while pending:
        part = pending.pop()
        if isinstance(part, tuple | Constructed):
            pending += reversed(part if isinstance(part, tuple) else part.arguments)
        else:
            yield part


def with_leaves(point: Any, new: Iterator[Any]) -> Any:
    """The same shape with other leaves."""

    def visit(part: Any) -> Recursion[Any]:
        if isinstance(part, Constructed):
            return Constructed(part.name, (yield each(map(visit, part.arguments))))
        return (yield each(map(visit, part))) if isinstance(part, tuple) else next(new)

    return run(visit(point))


def has_interval(box: Point) -> bool:
    return any(isinstance(leaf, Interval) for leaf in leaves(box))


def conditions(value: Any, box: Point) -> list[tuple[Any, Interval]] | None:
    """The reals of a value that are not rationals, each with the interval that the box asks of it; None if the rest of
    the value is outside the box."""
    found, pending = [], list[tuple[Any, Any]]([(value, box)])
    while pending:
        part, wanted = pending.pop()
        if isinstance(wanted, Constructed):
            if part.name != wanted.name:
                return None
            pending += zip(part.arguments, wanted.arguments, strict=True)
        elif isinstance(wanted, tuple):
            pending += zip(part, wanted, strict=True)
        elif not isinstance(part, int | fmpq):
            found.append((part, wanted if isinstance(wanted, Interval) else Interval(fmpq(wanted), fmpq(wanted))))
        elif not (part in wanted if isinstance(wanted, Interval) else part == wanted):
            return None
    return found
