"""Infinity, and intervals that are proved to hold a value.

>>> INFINITY * fmpq(0), INFINITY + 1
(0, oo)
>>> print(Bounds(fmpq(1, 3), fmpq(2, 3)).rounded(3))
[0.333, 0.667]
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import total_ordering
from typing import Any, Literal

from flint import arb, fmpq, fmpz

lazy from pcoh.algebra.numbers import enclosure, to_latex

# Past 2 to this power, or below its inverse, the end of a ball is too long to write as a rational.
EXPONENT_LIMIT = 1 << 20


@total_ordering
@dataclass(frozen=True, slots=True)
class Infinity:
    """∞ or -∞. As in measure theory, 0·∞ = 0."""

    positive: bool = True

    def __add__(self, other: object) -> Infinity:
        if other == -self:
            raise ArithmeticError("∞ - ∞ has no value")
        return self

    def __mul__(self, other: Any) -> Infinity | fmpq:
        return fmpq() if not other else self if other > 0 else -self

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Infinity:
        return Infinity(not self.positive)

    def __lt__(self, other: object) -> bool:
        return not self.positive and other != self

    def __repr__(self) -> str:
        return "oo" if self.positive else "-oo"


INFINITY = Infinity()
type End = fmpq | Infinity
type Rounding = Literal["floor", "ceil", "round"]


@dataclass(frozen=True)
class Bounds:
    """A value that is proved to lie between `lower` and `upper`, and the reason that it is not known exactly."""

    lower: End
    upper: End
    reason: str = field(default="", compare=False)

    @staticmethod
    def of_ball(ball: arb) -> Bounds:
        if not ball.is_finite():
            return Bounds(-INFINITY, INFINITY)
        return Bounds(end_below(ball.lower()), -end_below((-ball).lower()))

    @property
    def width(self) -> End:
        return fmpq() if self.lower == self.upper else self.upper + -self.lower

    def rounded(self, digits: int) -> Bounds:
        """The ends moved outwards to decimals of that many significant digits. More digits never give wider bounds."""
        return Bounds(significant(self.lower, digits, "floor"), significant(self.upper, digits, "ceil"), self.reason)

    def __contains__(self, value: Any) -> bool:
        """Whether a number is proved to lie within the bounds."""
        if isinstance(value, int | float | Fraction):
            value = fmpq(*value.as_integer_ratio())
        digits = max((end.height_bits() for end in (self.lower, self.upper) if isinstance(end, fmpq)), default=0)
        inner = enclosure(value, digits + 20)
        return bool(self.lower <= inner.lower and inner.upper <= self.upper)

    def __str__(self) -> str:
        return f"[{end_text(self.lower)}, {end_text(self.upper)}]"

    def __repr__(self) -> str:
        return f"Bounds({end_text(self.lower)}, {end_text(self.upper)})"

    def _repr_latex_(self) -> str:
        return f"${to_latex(self)}$"


def end_below(point: arb) -> End:
    """An exact ball as a rational, or something smaller if that would be too long."""
    mantissa, exponent = point.man_exp()
    size = exponent + mantissa.bit_length()
    if size > EXPONENT_LIMIT:
        return fmpq(2) ** EXPONENT_LIMIT if mantissa > 0 else -INFINITY
    if size < -EXPONENT_LIMIT:
        return fmpq() if mantissa > 0 else -(fmpq(2) ** -EXPONENT_LIMIT)
    return point.fmpq()


def significant(value: End, digits: int, rounding: Rounding) -> End:
    """`value` rounded to a decimal of that many significant digits."""
    if isinstance(value, Infinity) or not value:
        return value
    unit = fmpq(10) ** (_decade(abs(value)) + 1 - digits)
    scaled = value / unit
    if rounding != "round":
        return unit * (scaled.floor() if rounding == "floor" else scaled.ceil())
    # Ties go to the even side, as in `round`, which would take a slow gcd of the long numbers first.
    nearest, rest = divmod(2 * scaled.p + scaled.q, 2 * scaled.q)
    return unit * fmpq(nearest if rest else nearest - nearest % 2)


def _decade(value: fmpq) -> int:
    """The floor of the logarithm to base 10."""
    decade = (value.p.bit_length() - value.q.bit_length()) * 30103 // 100000
    while fmpq(10) ** decade > value:
        decade -= 1
    while fmpq(10) ** (decade + 1) <= value:
        decade += 1
    return decade


def end_text(value: End, widest: int = 15) -> str:
    """The exact value: as a decimal if it is one, else as a fraction. Zeros pad it to the `widest` at most."""
    if isinstance(value, Infinity) or not value:
        return str(value)
    places = value.q.bit_length()
    scaled = abs(value) * fmpz(10) ** places
    if scaled.q != 1:
        return str(value)
    written = str(scaled.p)
    point, figures, minus = len(written) - places, written.rstrip("0"), "-" * (value < 0)
    if not -5 < point <= max(len(figures), widest):
        return f"{minus}{figures[0]}.{figures[1:]}".rstrip(".") + f"e{point - 1}"
    if point <= 0:
        return f"{minus}0.{'0' * -point}{figures}"
    return f"{minus}{figures[:point].ljust(point, '0')}.{figures[point:]}".rstrip(".")
