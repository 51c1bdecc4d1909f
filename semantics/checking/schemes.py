"""The types of definitions, which each use takes a fresh copy of."""

from dataclasses import dataclass

from pcoh.errors import Span
from pcoh.semantics.checking.shapes import NAT, REAL, Number, Shape, Unknown, leaves, replaced
from pcoh.semantics.checking.solver import Solver, order


@dataclass(eq=False, slots=True)
class Scheme:
    """A shape whose unknowns and numbers above `level` may differ from use to use, once it is `complete`."""

    name: str
    shape: Shape
    level: int
    local: bool
    complete: bool = False
    _orders: list[tuple[Number, Number]] | None = None

    def instantiate(self, solver: Solver, span: Span | None) -> Shape:
        if not self.complete:
            return self.shape
        copies: dict[Shape, Shape] = {}
        numbers: dict[Number, Number] = {}
        for leaf in dict.fromkeys(leaves(self.shape, span)):
            if isinstance(leaf, Unknown) and leaf.level > self.level:
                copies[leaf] = solver.unknown(leaf.computation)
            elif isinstance(leaf, Number) and (leaf.real or leaf.natural):
                copies[leaf] = REAL if leaf.real else NAT
            elif isinstance(leaf, Number) and leaf.level > self.level:
                copies[leaf] = numbers[leaf] = solver.number()
        if self._orders is None:
            self._orders = self._project(list(numbers)) if self.local or len(numbers) > 1 else []
        for low, high in self._orders:
            # A number that has since been settled has passed that on to the others already.
            if not any(number.real or number.natural for number in (low, high)):
                order(numbers.get(low, low), numbers.get(high, high))
        return replaced(self.shape, lambda leaf: copies.get(leaf, leaf))

    def _project(self, own: list[Number]) -> list[tuple[Number, Number]]:
        """What the body implies about the numbers of the type, among themselves and with those outside it."""
        orders = []
        for number in own:
            above = self._reached(number, upward=True)
            orders += [(number, other) for other in own if other in above and other is not number]
            if self.local:
                # One number stands for all those outside, so that a use costs the same however many they are.
                floor, ceiling = Number(self.level), Number(self.level)
                orders += [(floor, number), (number, ceiling)]
                for other in above:
                    if other.level <= self.level:
                        order(ceiling, other)
                for other in self._reached(number, upward=False):
                    if other.level <= self.level:
                        order(other, floor)
        return orders

    def _reached(self, start: Number, upward: bool) -> dict[Number, None]:
        pending, seen = [start], {start: None}
        while pending:
            number = pending.pop()
            for other in number.above if upward else number.below:
                if other not in seen:
                    seen[other] = None
                    pending += [other] * (other.level > self.level)
        return seen
