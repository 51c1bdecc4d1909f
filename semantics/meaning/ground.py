"""The meaning of a closed computation that returns a ground value."""

from flint import fmpq

from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import Number, add, divide, multiply, subtract
from pcoh.model.points import Point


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

    def moment(self, order: int) -> Number:
        """Σ nᵒʳᵈᵉʳ·⟦M⟧ₙ, for a result that is a number."""
        listed = add(*(multiply(fmpq(n) ** order, weight) for n, weight in self.distribution.outcomes.items()))
        return listed

    def mean(self) -> Number:
        """The expected result, given that the program returns. The mass must not be 0."""
        return divide(self.moment(1), self.mass)

    def variance(self) -> Number:
        mean = self.mean()
        return subtract(divide(self.moment(2), self.mass), multiply(mean, mean))

    def generating_function(self) -> Number | None:
        """Σ ⟦M⟧ₙ·zⁿ in closed form, for a nat result with infinitely many outcomes."""
        return None
