"""Systems x = f(x) of polynomial equations with non-negative coefficients."""

from dataclasses import dataclass, field
from typing import TypeAlias

from pcoh.algebra.rational import Weight

# A positive coefficient and the unknowns that it multiplies, with repeats.
Monomial: TypeAlias = tuple[Weight, tuple[int, ...]]


@dataclass
class System:
    """Unknown i is the sum of the monomials `equations[i]`. Its meaning is the least solution in [0, ∞].

    Each of `subprobabilities` is a group of unknowns that is known to sum to at most 1 in the least solution.
    """

    equations: list[list[Monomial]] = field(default_factory=list)
    subprobabilities: list[list[int]] = field(default_factory=list)

    def unknown(self, *monomials: Monomial) -> int:
        """A new unknown, equal to the sum of `monomials`."""
        self.equations.append(list(monomials))
        return len(self.equations) - 1
