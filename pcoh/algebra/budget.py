"""Budgets count work, not seconds, so that answers repeat."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """How many states a search may visit, and to how many digits a value that is not exact should be enclosed."""

    states: int = 1_500_000
    digits: int = 20


class Exhausted(Exception):
    """A search stopped before it had an answer; the message says why."""


# Long searches call this now and then, with what they are doing and how many steps of it they have done.
progress: ContextVar[Callable[[str, int], None]] = ContextVar("progress", default=lambda activity, steps: None)
