"""Rational weights as integers over one denominator, so that adding them up takes no gcd.

>>> numerators = {"a": 1}
>>> widen(numerators, 2, 3)
6
>>> Shares(numerators | {"b": 2}, 6).weights()
{'a': 1/2, 'b': 1/3}
"""

from collections.abc import Mapping
from math import gcd, lcm
from typing import Any

from flint import fmpq

from pcoh.algebra.chains.states import BITS, ONE, STATE
from pcoh.algebra.rational import Weight

# Past this a table does better.
LARGEST = 1 << 4096
_SHORT = 1 << 29


class Declined(Exception):
    """A call has to be left to the table."""


class Overdrawn(Exception):
    """A sum would take more moves than it may."""


class Shares:
    """The weights sum to at most 1, so no numerator is longer than the denominator. `work` is what they took."""

    __slots__ = ("denominator", "numerators", "work")

    def __init__(self, numerators: dict[Any, int], denominator: int, work: int = 0) -> None:
        if denominator > _SHORT:
            work *= 1 + denominator.bit_length() // BITS
            if (common := gcd(denominator, *numerators.values())) > 1:
                numerators, denominator = {value: n // common for value, n in numerators.items()}, denominator // common
        self.numerators = numerators
        self.denominator = denominator
        self.work = work

    @staticmethod
    def of(weights: Mapping[Any, Any]) -> Shares:
        if any(weight.__class__ is not fmpq for weight in weights.values()):
            raise Declined
        common = lcm(*(int(weight.q) for weight in weights.values()))
        numerators = {value: int(weight.p) * (common // int(weight.q)) for value, weight in weights.items()}
        if sum(numerators.values()) > common:
            raise Declined
        return Shares(numerators, common, STATE * len(weights))

    def weights(self) -> dict[Any, Weight]:
        """Equal weights are one object."""
        denominator, numerators = self.denominator, self.numerators.values()
        fractions: dict[int, Weight] = {n: ONE if n == denominator else fmpq(n, denominator) for n in set(numerators)}
        if len(fractions) == 1:
            return dict.fromkeys(self.numerators, fractions.popitem()[1])
        return dict(zip(self.numerators, map(fractions.__getitem__, numerators), strict=True))


def widen(numerators: dict[Any, int], denominator: int, other: int) -> int:
    """Puts the numerators over a denominator that the `other` divides, and gives that."""
    common = lcm(denominator, other) if numerators else other
    if common > LARGEST:
        raise Declined
    if numerators and (growth := common // denominator) > 1:
        for value in numerators:
            numerators[value] *= growth
    return common


def certain(value: Any) -> Shares:
    return Shares({value: 1}, 1)
