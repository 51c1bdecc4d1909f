"""A real root of a polynomial, in radicals. The coefficients may be rational functions.

A sample point picks the branch. The formula stays on that branch while none of its `guards` vanishes.
"""

from collections.abc import Callable, Mapping, Sequence
from math import comb, prod
from typing import Any

import sympy
from flint import fmpq, fmpq_poly, fmpz

from pcoh.algebra.algebraic import Algebraic, Real, least_positive_root
from pcoh.algebra.expressions import expression
from pcoh.algebra.factoring import factorise
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, quotient


def constant_in_radicals(number: Algebraic) -> Any:
    coefficients = [fmpq(c) for c in number.minimal_polynomial().coeffs()]
    return Radicals({}).root(coefficients, number)


def least_trinomial_root(k: int, a: Any, b: Any, c: Any) -> Any:
    """The least solution of x = c + bx + axᵏ, where it is finite. Past k = 2, the series that counts k-ary trees."""
    if k == 2:
        return (1 - b - sympy.sqrt((1 - b) ** 2 - 4 * a * c)) / (2 * a)
    upper = [sympy.Rational(i, k) for i in range(1, k)]
    lower = [sympy.Rational(i, k - 1) for i in range(2, k + 1) if i != k - 1]
    argument = sympy.Rational(k**k, (k - 1) ** (k - 1)) * a * c ** (k - 1) / (1 - b) ** k
    return c / (1 - b) * sympy.hyper(upper, lower, argument)


class Radicals:
    def __init__(self, point: Mapping[Symbol, fmpq]) -> None:
        self.point = point
        self.guards: list[Weight] = []

    def at(self, weight: Weight) -> Any:
        return weight.substitute(self.point) if isinstance(weight, RationalFunction) else weight

    def root(self, coefficients: Sequence[Weight], value: Real) -> Any:
        """The root that is `value` at the point, of an irreducible polynomial; None if no formula is known."""
        degree = len(coefficients) - 1
        shift = -coefficients[-2] / (degree * coefficients[-1])
        if degree == 1:
            return expression(shift)
        monic = [c / coefficients[-1] for c in coefficients]
        depressed = [
            sum((monic[j] * comb(j, i) * shift ** (j - i) for j in range(i, degree + 1)), fmpq())
            for i in range(degree + 1)
        ]
        centred = value - self.at(shift)
        side = 1 if centred > 0 else -1
        if degree == 2:
            scale, radicand = self.square_root(-depressed[0])
            return self.combined(shift, side * scale, sympy.sqrt(_polynomial(radicand)))
        if not any(depressed[1:-1]):
            self.guards.append(depressed[0])
            power = depressed[0] if self.at(depressed[0]) > 0 else -depressed[0]
            return expression(shift) + side * sympy.root(expression(power), degree)
        if not any(depressed[1::2]):
            self.guards.append(depressed[0])
            square = self.root(depressed[::2], centred * centred)
            return None if square is None else expression(shift) + side * sympy.sqrt(square)
        solve: Callable[..., Any] | None = self.cubic if degree == 3 and self.point else None
        if degree == 4 and not self.point:
            solve = _quartic
        found = solve(*depressed[:-2], centred) if solve else None
        return None if found is None else expression(shift) + found

    def combined(self, shift: Weight, scale: Weight, radical: Any) -> Any:
        """shift + scale·radical, over one positive denominator if that has symbols."""
        if not isinstance(scale, RationalFunction) or not shift:
            return expression(shift) + expression(scale) * radical
        common = quotient(scale.symbols, scale.denominator, scale.denominator**0)
        common = common if self.at(common) > 0 else -common
        return (expression(shift * common) + expression(scale * common) * radical) * expression(1 / common)

    def square_root(self, weight: Weight) -> tuple[Weight, Weight]:
        """s and r with weight = s²·r, r a square-free polynomial, and s positive at the point."""
        if isinstance(weight, fmpq):
            outside = _square_part(weight.p * weight.q)
            return fmpq(outside, weight.q), fmpq(weight.p * weight.q // outside**2)
        content, factors = factorise(weight.numerator * weight.denominator, squarefree=True)
        square = prod((f ** (e // 2) for f, e in factors), start=weight.denominator**0) * _square_part(abs(content))
        scale = quotient(weight.symbols, square, weight.denominator)
        return scale if self.at(scale) > 0 else -scale, weight / scale**2

    def cubic(self, q: Weight, p: Weight, value: Real) -> Any:
        """Viète's real forms for y³ + py + q. Each goes on analytically where the other two roots meet."""
        self.guards.append(p)
        positive = self.at(p) > 0
        size = p / 3 if positive else -p / 3
        radius, ratio = sympy.sqrt(expression(size)), expression(-q / (2 * size))
        if positive:
            return 2 * radius * sympy.sinh(sympy.asinh(ratio / radius) / 3)
        discriminant = 4 * size**3 - q * q
        self.guards.append(discriminant)
        if value * value < self.at(size):
            return -2 * radius * sympy.sin(sympy.asin(ratio / radius) / 3)
        side = 1 if value > 0 else -1
        outer, inner = (sympy.cos, sympy.acos) if self.at(discriminant) > 0 else (sympy.cosh, sympy.acosh)
        return 2 * side * radius * outer(inner(side * ratio / radius) / 3)


def _polynomial(weight: Weight) -> Any:
    """Factored, or as a constant and a factored rest, whichever is shorter: 1 − 4q(1 − q)z²."""
    constant = weight.substitute(dict.fromkeys(weight.symbols, 0)) if isinstance(weight, RationalFunction) else weight
    return min(expression(weight), expression(constant) + expression(weight - constant), key=sympy.count_ops)


def _square_part(number: fmpz) -> fmpz:
    if number.bit_length() > 4000:
        return fmpz(1)
    parts = (p ** (e // 2) * (p.isqrt() if e % 2 and p.is_square() else 1) for p, e in number.factor_smooth(12, 0))
    return prod(parts, start=fmpz(1))


def _quartic(r: fmpq, q: fmpq, p: fmpq, value: Real) -> Any:
    """y⁴ + py² + qy + r is (y² + sy + a)(y² − sy + b), in square roots if its resolvent has a rational root s²."""
    for square, _ in fmpq_poly([-q * q, p * p - 4 * r, 2 * p, 1]).roots():
        if square > 0 and (root := least_positive_root([-square, fmpq(), fmpq(1)])):
            for s in root, -root:
                if not value * value + s * value + (p + square - q / s) / 2:
                    side = 1 if 2 * value + s > 0 else -1
                    return expression(-s / 2) + side * sympy.sqrt(expression(2 * q / s - 2 * p - square)) / 2
    return None
