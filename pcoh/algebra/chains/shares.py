"""Rational weights as integers over one denominator, so that adding them up takes no gcd.

>>> total, third = Shares({}, 1, most=10), Shares.of({"a": fmpq(1, 3), "b": fmpq(2, 3)})
>>> factor = total.admit(1, 2, third)
>>> total.numerators |= {value: factor * n for value, n in third.numerators.items()}
>>> total.weights()
{'a': 1/6, 'b': 1/3}
"""

from collections.abc import Mapping
from math import gcd, lcm
from typing import Any

from flint import fmpq

from pcoh.algebra.chains.states import BITS, ONE, STATE
from pcoh.algebra.rational import Weight

# Past this a table does better.
_LARGEST = 1 << 4096
_SHORT = 1 << 29


class Declined(Exception):
    """A call has to be left to the table."""


class Overdrawn(Exception):
    """A sum would take more moves than it may."""


class Shares:
    """The weights sum to at most 1, so no numerator is longer than the denominator.

    `work` counts the moves that are added, up to `most`.
    """

    __slots__ = ("denominator", "most", "numerators", "work")

    def __init__(self, numerators: dict[Any, int], denominator: int, most: int = 0) -> None:
        self.most = most
        self.numerators = numerators
        self.denominator = denominator
        self.work = 0

    @staticmethod
    def of(weights: Mapping[Any, Any]) -> "Shares":
        if any(weight.__class__ is not fmpq for weight in weights.values()):
            raise Declined
        common = lcm(*(int(weight.q) for weight in weights.values()))
        numerators = {value: int(weight.p) * (common // int(weight.q)) for value, weight in weights.items()}
        if sum(numerators.values()) > common:
            raise Declined
        shares = Shares(numerators, common)
        shares.work = STATE * len(weights)
        return shares

    def admit(self, numerator: int, denominator: int, other: "Shares") -> int:
        """Prepares for `other` times a fraction to be added. Gives what to multiply its numerators by."""
        denominator *= other.denominator
        self.work += len(other.numerators)
        if self.work > self.most:
            raise Overdrawn
        if denominator > _LARGEST:
            raise Declined
        if denominator == self.denominator or not (numerators := self.numerators):
            self.denominator = denominator
            return numerator
        if self.denominator % denominator:
            growth = denominator // gcd(denominator, self.denominator)
            self.denominator *= growth
            self.work += len(numerators)
            if self.denominator > _LARGEST:
                raise Declined
            for value in numerators:
                numerators[value] *= growth
        return numerator * (self.denominator // denominator)

    def finished(self, work: int) -> "Shares":
        """In lowest terms if it is long. `work` is that of the shares which it was made from."""
        self.work += work
        if self.denominator > _SHORT:
            self.work *= 1 + self.denominator.bit_length() // BITS
            if (common := gcd(self.denominator, *self.numerators.values())) > 1:
                self.denominator //= common
                self.numerators = {value: n // common for value, n in self.numerators.items()}
        return self

    def weights(self) -> dict[Any, Weight]:
        """Equal weights are one object."""
        denominator, numerators = self.denominator, self.numerators.values()
        fractions: dict[int, Weight] = {n: ONE if n == denominator else fmpq(n, denominator) for n in set(numerators)}
        if len(fractions) == 1:
            return dict.fromkeys(self.numerators, fractions.popitem()[1])
        return dict(zip(self.numerators, map(fractions.__getitem__, numerators), strict=True))


def certain(value: Any) -> Shares:
    return Shares({value: 1}, 1)
