"""Systems x = f(x) of polynomial equations with non-negative coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from pcoh.algebra.rational import Weight

# A positive coefficient and the unknowns that it multiplies, with repeats.
type Monomial = tuple[Weight, tuple[int, ...]]


@dataclass(slots=True)
class Dot(Sequence[Monomial]):
    """The monomials weight·left·right of a long sum, in little time and memory. `factors` is left, right, left, …."""

    weight: Weight
    factors: list[int]

    def __len__(self) -> int:
        return len(self.factors) // 2

    def __iter__(self) -> Iterator[Monomial]:
        return zip(repeat(self.weight), zip(self.factors[::2], self.factors[1::2], strict=True))

    def __getitem__(self, place: Any) -> Any:
        return list(self)[place]


@dataclass
class System:
    """Unknown i is the sum of the monomials `equations[i]`. Its meaning is the least solution in [0, ∞].

    Each of `subprobabilities` is a group of unknowns that is known to sum to at most 1 in the least solution.
    """

    equations: list[Sequence[Monomial]] = field(default_factory=list)
    subprobabilities: list[list[int]] = field(default_factory=list)

    def unknown(self, *monomials: Monomial) -> int:
        """A new unknown, equal to the sum of `monomials`."""
        self.equations.append(list(monomials))
        return len(self.equations) - 1

    def add(self, unknown: int, monomials: Sequence[Monomial]) -> None:
        if isinstance(terms := self.equations[unknown], list) and (terms or not isinstance(monomials, Dot)):
            terms += monomials
        else:
            self.equations[unknown] = [*terms, *monomials] if terms else monomials
