"""What one solve keeps track of: the arithmetic that it has spent, and why its answer is finite."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import isqrt

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Weight, sign

# A sparse vector, without its zeros.
type Row = dict[int, Weight]

ZERO, ONE = fmpq(0), fmpq(1)

# The longest number, in bits, and the most arithmetic, in about the time that a gcd spends on one machine word.
LONGEST = 1 << 23
ARITHMETIC = 10**9
# The largest component that is tried, once its narrow parts are eliminated.
UNKNOWNS = 250_000


class Diverges(Exception):
    """The spectral radius is at least 1, so the least solution is infinite."""


class Unproved(Exhausted):
    """Whether the solution is finite may depend on the parameters.

    The spectral radius is below 1, and `solution` is right, exactly where all `conditions` are positive.
    Each condition is defined wherever those before it are positive.
    """

    def __init__(self, conditions: list[Weight], solution: list[list[Weight]]) -> None:
        super().__init__("a sum over loops was not proved finite for all values of the parameters")
        self.conditions = conditions
        self.solution = solution


class Work:
    """If `stochastic`, no row of A sums to more than 1, so a pivot that is not 0 is positive without further proof."""

    def __init__(self, stochastic: bool = False) -> None:
        self.stochastic = stochastic
        self.left = ARITHMETIC
        self.conditions: list[Weight] = []

    def spend(self, amount: int) -> None:
        self.expect(amount)
        self.left -= amount

    def expect(self, amount: int) -> None:
        """Give up now if this much more cannot be paid for."""
        if amount > self.left:
            raise Exhausted("the exact solution of a linear system takes too much arithmetic")

    @contextmanager
    def limited(self, amount: int) -> Iterator[None]:
        """Let a block spend only this much of what is left."""
        reserve, self.left = self.left - amount, amount
        try:
            yield
        finally:
            self.left += reserve

    def charge(self, weight: Weight, operations: int = 1) -> None:
        """Pay for operations on weights like this one."""
        bits = weight.height_bits()
        if isinstance(weight, fmpq):
            self.charge_fractions(bits, operations)
        else:
            check_length(bits)
            # Polynomials need no gcd. That of rational functions grows with the number of symbols.
            per_word = 5 if weight.denominator.is_constant() else 50 * len(weight.symbols)
            self.spend(operations * (300 + per_word * (bits >> 6)))

    def charge_fractions(self, bits: int, operations: int = 1) -> None:
        check_length(bits)
        words = bits >> 6
        self.spend(operations * (20 + words * isqrt(words)))

    def charge_integers(self, bits: int, factor_bits: int, operations: int) -> None:
        """Pay for sums and products of integers of this length, by factors of that one."""
        check_length(bits)
        self.spend(operations * (5 + (bits >> 10) * (1 + isqrt(factor_bits >> 3) // 2)))

    def sign(self, pivot: Weight) -> int | None:
        return 1 if self.stochastic and pivot else sign(pivot)

    def star(self, loop: Weight) -> Weight:
        """1 + loop + loop² + …"""
        pivot = 1 - loop
        proved = self.sign(pivot)
        if proved is None:
            self.conditions.append(pivot)
        elif proved <= 0:
            raise Diverges
        return 1 / pivot

    def conclude(self, solution: list[list[Weight]]) -> list[list[Weight]]:
        if self.conditions:
            raise Unproved(self.conditions, solution)
        return solution


def check_length(bits: int) -> None:
    if bits > LONGEST:
        raise Exhausted(f"an exact number would be longer than {LONGEST:,} bits")


def check_size(unknowns: int) -> None:
    if unknowns > UNKNOWNS:
        raise Exhausted(f"{unknowns:,} states that all lead to one another are too many to solve exactly")


def height(weight: Weight) -> int:
    return weight.height_bits()


def is_symbolic(weights: Iterable[Weight]) -> bool:
    return RationalFunction in map(type, weights)


def losses(rows: Iterable[Iterable[Weight]]) -> set[int | None]:
    """The signs of 1 minus the sum of each row. None stands for any weight, too, that is not proved positive."""
    signs: set[int | None] = set()
    seen = {tuple(map(id, row)): row for row in map(tuple, rows)}
    for row in seen.values():
        signs.add(sign(1 - sum(row, ZERO)) if all(sign(weight) == 1 for weight in row) else None)
    return signs
