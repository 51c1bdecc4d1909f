"""What solving a chain gives: the weight of each value that it can return."""

from dataclasses import dataclass, field
from typing import Any

from flint import fmpq

from pcoh.algebra.numbers import Number


@dataclass(frozen=True)
class Distribution:
    """`elsewhere` is the weight of any one value that is not listed: 0, or bounds when the search was cut short."""

    outcomes: dict[Any, Number]
    mass: Number
    reason: str | None = None
    elsewhere: Number = field(default_factory=fmpq)

    @property
    def complete(self) -> bool:
        return isinstance(self.elsewhere, fmpq) and not self.elsewhere

    def __getitem__(self, value: Any) -> Number:
        return self.outcomes.get(value, self.elsewhere)
