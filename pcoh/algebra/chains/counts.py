"""Weights on the naturals as a polynomial, so that a sum of independent draws is a product."""

from collections.abc import ItemsView
from typing import Any

from flint import fmpq, fmpq_poly

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import Weight

_MOST_BITS = 1 << 32


class Counts:
    """`factor` times `rest`. The product is put off until it is read, and then taken in a balanced tree."""

    __slots__ = ("bits", "degree", "factor", "rest", "weights")

    def __init__(self, factor: fmpq_poly, rest: Counts | None = None) -> None:
        self.factor = factor
        self.rest = rest
        self.weights: dict[int, Weight] | None = None
        self.degree: int = max(0, factor.degree()) + (rest.degree if rest else 0)
        self.bits: int = factor.denom().bit_length() + (rest.bits if rest else 0)

    @staticmethod
    def of(weights: dict[Any, Weight], slack: int) -> Counts | None:
        """These weights on naturals as a polynomial, if they are rational and leave few gaps, up to `slack`."""
        degree = max(weights, default=0)
        if degree > 8 * len(weights) + slack or any(weight.__class__ is not fmpq for weight in weights.values()):
            return None
        coefficients: list[Any] = [0] * (degree + 1)
        for value, weight in weights.items():
            coefficients[value] = weight
        counts = Counts(fmpq_poly(coefficients))
        counts.weights = weights
        return counts

    def polynomial(self) -> fmpq_poly:
        if self.degree * self.bits > _MOST_BITS:
            raise Exhausted(f"a sum has {self.degree:,} values, whose probabilities are too long to hold")
        if self.rest is not None:
            factors, link = [self.factor], self
            while link.rest is not None:
                link = link.rest
                factors.append(link.factor)
            while len(factors) > 1:
                odd = factors[-1:] if len(factors) % 2 else []
                factors = [a * b for a, b in zip(factors[::2], factors[1::2], strict=False)] + odd
            self.factor, self.rest = factors[0], None
        return self.factor

    def items(self) -> ItemsView[int, Weight]:
        if self.weights is None:
            self.weights = {value: weight for value, weight in enumerate(self.polynomial().coeffs()) if weight}
        return self.weights.items()
