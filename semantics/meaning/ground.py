"""The meaning of a closed computation that returns a ground value."""

from collections.abc import Iterator
from contextlib import contextmanager

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import (
    INFINITY,
    Bounds,
    NoClosedForm,
    Number,
    add,
    divide,
    dot,
    enclosure,
    multiply,
    not_negative,
    subtract,
)
from pcoh.errors import PcohError
from pcoh.model.points import Point
from pcoh.semantics.meaning.boxes import conditions


@contextmanager
def explained(wanted: bool = True) -> Iterator[None]:
    """Where nothing sound can be given, the user is told why."""
    try:
        yield
    except Exhausted as stop:
        if not wanted:
            raise
        raise PcohError(str(stop) if isinstance(stop, NoClosedForm) else f"there is no exact answer: {stop}") from None


class Ground:
    """A measure that its list of outcomes describes. A method that knows more overrides what it can do better."""

    # How it was solved, in a sentence or two, where a derivation cannot show the equations.
    method: str | None = None

    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution

    @property
    def distribution(self) -> Distribution:
        """The outcomes by web point; when there are infinitely many, the first few."""
        return self._distribution

    @property
    def mass(self) -> Number:
        return self.distribution.mass

    def at(self, point: Point) -> Number:
        return self.distribution[point]

    def within(self, box: Point) -> Number:
        """The weight of the points in a box, which has intervals in place of reals."""
        found = self.distribution
        inside = add(*(weight for point, weight in found.outcomes.items() if conditions(point, box) is not None))
        if found.complete:
            return inside
        with explained():
            rest = enclosure(subtract(self.mass, add(*found.outcomes.values())), Budget.digits)
            return add(Bounds(fmpq(), rest.upper, found.reason or "not every outcome is listed"), inside)

    def moment(self, order: int) -> Number:
        """Σ nᵒʳᵈᵉʳ·⟦M⟧ₙ, for a result that is a number."""
        found = self.distribution
        listed = dot([n**order for n in found.outcomes], found.outcomes.values())
        if found.complete:
            return listed
        # However little weight is not listed, it may lie anywhere.
        natural = bool(found.outcomes) and all(isinstance(n, int) for n in found.outcomes)
        reason = found.reason or "the outcomes that are not listed may be of any size"
        with explained():
            return add(Bounds(fmpq() if natural or order % 2 == 0 else -INFINITY, INFINITY, reason), listed)

    def mean(self) -> Number:
        """The expected result, given that the program returns. The mass must not be 0."""
        return divide(self.moment(1), self.mass)

    def variance(self) -> Number:
        mean = self.mean()
        return not_negative(subtract(divide(self.moment(2), self.mass), multiply(mean, mean)))

    def generating_function(self) -> Number | None:
        """Σ ⟦M⟧ₙ·zⁿ in closed form, for a nat result with infinitely many outcomes."""
        return None
