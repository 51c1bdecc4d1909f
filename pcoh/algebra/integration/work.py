"""The work of symbolic arithmetic, counted in terms built, and the limits on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from pcoh.algebra.budget import Exhausted


class NotClosed(Exhausted):
    """No exact rule applies."""


@dataclass(slots=True)
class Meter:
    limit: int
    spent: int = 0


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


def spend(work: int) -> None:
    meter = _meter.get()
    if meter is not None:
        meter.spent += work
        if meter.spent > meter.limit:
            raise Exhausted("the formulas grew too large for the budget")


@contextmanager
def allowance(work: int) -> Iterator[Meter]:
    """Work inside raises `Exhausted` past its own limit, and counts afterwards towards the enclosing one."""
    outer, meter = _meter.get(), Meter(work)
    token = _meter.set(meter)
    try:
        yield meter
    finally:
        _meter.reset(token)
        if outer is not None:
            outer.spent += min(meter.spent, work)
