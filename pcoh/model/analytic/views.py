"""An action seen as a matrix !X → Y, and its value on a vector seen as a vector."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from pcoh.algebra.budget import Budget
from pcoh.algebra.numbers import Bounds, Number, add, enclosure, is_symbolic, subtract
from pcoh.model.analytic.actions import Action, solved
from pcoh.model.analytic.given import Given
from pcoh.model.analytic.jets import Jet, done
from pcoh.model.analytic.series import Ring, constant
from pcoh.model.cells import Cells, Line, Ones
from pcoh.model.composition import TERMS, compose
from pcoh.model.entries import ONE, ZERO
from pcoh.model.exponential import Promotion
from pcoh.model.spaces import One
from pcoh.trampoline import run


@dataclass(frozen=True, eq=False)
class Matrix(Cells):
    action: Action

    def entry(self, a: Any, b: Any) -> Number:
        return self.action.entry(a, b)

    def _row(self, a: Any) -> Line:
        return self.action.row(a)

    def _column(self, b: Any) -> Line:
        return self.action.column(b)

    def table(self) -> Line:
        return self.action.matrix.table() if isinstance(self.action, Given) else super().table()

    def after(self, first: Cells) -> Cells | None:
        return Value(One, self.cod, self.action, first.vector.cells) if isinstance(first, Promotion) else None


@dataclass(frozen=True, eq=False)
class Value(Cells):
    action: Action
    argument: Cells
    # Known to be a subprobability, so that the other entries bound one from above.
    substochastic: bool = False

    def entry(self, a: Any, b: Any) -> Number:
        (value,) = self._at([b])
        if not (self.substochastic and isinstance(value, Bounds) and value.upper > 1):
            return value
        others = self._at([point for point in islice(self.cod.web, TERMS) if point != b])
        left = subtract(ONE, add(*(enclosure(n, Budget.digits).lower for n in others if not is_symbolic(n))))
        return Bounds(value.lower, enclosure(left, Budget.digits).rounded(Budget.digits).upper, value.reason)

    def _at(self, points: list[Any]) -> list[Number]:
        jet = jet_of(Ring(), self)
        return jet.ring.solve([run(jet.at(b)).get(0, ZERO) for b in points])

    def _row(self, a: Any) -> Line:
        return solved(jet_of(Ring(), self))


def jet_of(ring: Ring, vector: Cells) -> Jet:
    """A vector that is the value of a morphism is computed again, since a jet knows more than its entries."""
    actions = []
    while isinstance(vector, Value):
        actions.append(vector.action)
        vector = vector.argument
    jet = Jet(
        ring,
        vector.cod,
        frozenset(),
        lambda a: done(constant(vector.entry((), a))),
        lambda: done(None if (row := vector.row(())) is None else list(row)),
        mass=lambda: compose(vector, Ones(vector.cod, One)).entry((), ()),
    )
    for action in reversed(actions):
        jet = action.on(jet)
    return jet
