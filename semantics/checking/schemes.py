"""The types of definitions, which each use takes a fresh copy of."""

from dataclasses import dataclass

from pcoh.errors import Span
from pcoh.semantics.checking.shapes import NAT, REAL, Blame, Number, Shape, Unknown, leaves, replaced
from pcoh.semantics.checking.solver import Solver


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
        found = dict.fromkeys(leaves(self.shape, span))
        own = [leaf for leaf in found if isinstance(leaf, Unknown | Number) and leaf.level > self.level]
        if self._orders is None:
            self._orders = self._project([leaf for leaf in own if isinstance(leaf, Number) and not leaf.real])
        capped = {low for low, high in self._orders if high is NAT}
        numbers = {
            leaf: REAL if leaf.real else NAT if leaf in capped else solver.number()
            for leaf in own
            if isinstance(leaf, Number)
        }
        copies: dict[Shape, Shape] = {
            leaf: solver.unknown(leaf.computation) for leaf in own if isinstance(leaf, Unknown)
        }
        copies.update(numbers.items())
        for low, high in self._orders:
            low, high = numbers.get(low, low), numbers.get(high, high)
            solver.order(low, high, Blame(span, low, high))
        return replaced(self.shape, lambda leaf: copies.get(leaf, leaf))

    def _project(self, own: list[Number]) -> list[tuple[Number, Number]]:
        """What the body implies about the numbers of the type, among themselves and with those outside it."""
        orders, visible = [], set(own)
        for start in own:
            for upward in (True, False):
                pending, seen = [start], {start}
                while pending:
                    number = pending.pop()
                    for other in [high for high, _ in number.above] if upward else number.below:
                        if other in seen:
                            continue
                        seen.add(other)
                        if other.level <= self.level or (upward and other in visible):
                            orders.append((start, other) if upward else (other, start))
                        if other.level > self.level:
                            pending.append(other)
        return orders
