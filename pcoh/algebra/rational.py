"""Rational functions over Q, in parameters and indeterminates.

>>> p = RationalFunction.of(Symbol("p", "parameter"))
>>> print(p * p / (1 - p * (1 - p)))
p^2/(p^2 - p + 1)
>>> p + (1 - p)
1
>>> sign(1 - p * p), sign(1 - 4 * p * (1 - p))
(1, None)
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import prod
from typing import Any, Literal

from flint import fmpq, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.signs import polynomial_sign

# What the exponents of a term count for, and the most terms that a product may have.
TERM_BITS = 32
TERMS = 1 << 22


@dataclass(frozen=True, order=True, slots=True)
class Symbol:
    """A parameter ranges over the open interval (0, 1). An indeterminate is non-negative and small."""

    name: str
    kind: Literal["parameter", "indeterminate"]


type Symbols = tuple[Symbol, ...]


@cache
def ring(variables: int) -> fmpz_mpoly_ctx:
    """Integer polynomials in x0, x1, …. Variables go by position, as FLINT takes only ASCII names."""
    return fmpz_mpoly_ctx.get(("x", variables), "lex")


class RationalFunction:
    """A quotient of integer polynomials that is not a constant; variable i of both is `symbols[i]`.

    The form is canonical: the symbols are sorted and all occur, the polynomials are coprime, and the denominator's
    leading coefficient is positive. Build one with `of`, arithmetic or `quotient`.
    """

    __slots__ = ("_hash", "denominator", "numerator", "symbols")

    def __init__(self, symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        self.symbols = symbols
        self.numerator = numerator
        self.denominator = denominator
        self._hash: int | None = None

    @staticmethod
    def of(symbol: Symbol) -> RationalFunction:
        return RationalFunction((symbol,), ring(1).gen(0), ring(1).constant(1))

    def __add__(self, other: Scalar) -> Weight:
        if not isinstance(other, _SCALARS):
            return NotImplemented
        symbols, (a, b), (c, d) = self._beside(other)
        if b == d:
            return quotient(symbols, a + c, b)
        common = b.gcd(d)
        b, d = b / common, d / common
        total = _times(a, d) + _times(c, b)
        cancelled = total.gcd(common)
        return _coprime(symbols, total / cancelled, _times(b, d) * (common / cancelled))

    def __mul__(self, other: Scalar) -> Weight:
        if not isinstance(other, _SCALARS):
            return NotImplemented
        symbols, (a, b), (c, d) = self._beside(other)
        if not d.is_one():
            common = a.gcd(d)
            a, d = a / common, d / common
        if not b.is_one():
            common = c.gcd(b)
            c, b = c / common, b / common
        return _coprime(symbols, _times(a, c), _times(b, d))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.symbols, -self.numerator, self.denominator)

    def __sub__(self, other: Scalar) -> Weight:
        return self + -other if isinstance(other, _SCALARS) else NotImplemented

    def __rsub__(self, other: Scalar) -> Weight:
        return -self + other if isinstance(other, _SCALARS) else NotImplemented

    def __truediv__(self, other: Scalar) -> Weight:
        return self * (fmpq(1) / other) if isinstance(other, _SCALARS) else NotImplemented

    def __rtruediv__(self, other: Scalar) -> Weight:
        return self**-1 * other if isinstance(other, _SCALARS) else NotImplemented

    def __pow__(self, exponent: int) -> Weight:
        if exponent < 0:
            return _coprime(self.symbols, self.denominator**-exponent, self.numerator**-exponent)
        return _coprime(self.symbols, self.numerator**exponent, self.denominator**exponent)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction):
            return NotImplemented
        return (self.symbols, self.numerator, self.denominator) == (other.symbols, other.numerator, other.denominator)

    def __hash__(self) -> int:
        if self._hash is None:
            point = range(3, 3 + len(self.symbols))
            self._hash = hash((self.symbols, *(p(*point) for p in (self.numerator, self.denominator))))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_terms, (self.symbols, self.numerator.to_dict(), self.denominator.to_dict())

    def __repr__(self) -> str:
        return self.written([symbol.name for symbol in self.symbols], "^")

    def written(self, names: Sequence[str], power: str) -> str:
        """Expanded, with this text for each symbol and for the sign of a power."""
        top, bottom = str(self.numerator), str(self.denominator)
        if len(self.numerator) > 1 and bottom != "1":
            top = f"({top})"
        if len(self.denominator) > 1 or "*" in bottom:
            bottom = f"({bottom})"
        text = top if bottom == "1" else f"{top}/{bottom}"
        return re.sub(r"x(\d+)", lambda variable: names[int(variable[1])], text.replace("^", power))

    def height_bits(self) -> int:
        """About the bits that it takes to write all the terms down; at least the degree."""
        return sum(
            int(part.total_degree()) + TERM_BITS * len(part) + sum(map(fmpz.bit_length, part.coeffs()))
            for part in (self.numerator, self.denominator)
        )

    def derivative(self, symbol: Symbol) -> Weight:
        if symbol not in self.symbols:
            return fmpq()
        i, a, b = self.symbols.index(symbol), self.numerator, self.denominator
        return quotient(self.symbols, a.derivative(i) * b - a * b.derivative(i), b * b)

    def substitute(self, values: Mapping[Symbol, Scalar]) -> Weight:
        """Replace symbols, all at once. Raises ZeroDivisionError where the denominator vanishes."""
        if not any(symbol in values for symbol in self.symbols):
            return self
        images = [values[s] if s in values else RationalFunction.of(s) for s in self.symbols]
        symbols = symbols_of(images)
        tops, bottoms = zip(*(polynomials(image, symbols) for image in images), strict=True)
        # With a second variable for each denominator, the substitution is one of polynomials.
        degrees = list(map(max, self.numerator.degrees(), self.denominator.degrees(), strict=True))

        def image(part: fmpz_mpoly) -> fmpz_mpoly:
            terms = {(*m, *(d - e for d, e in zip(degrees, m, strict=True))): c for m, c in part.terms()}
            return ring(2 * len(images)).from_dict(terms).compose(*tops, *bottoms, ctx=ring(len(symbols)))

        return quotient(symbols, image(self.numerator), image(self.denominator))

    def _beside(self, other: Scalar) -> tuple[Symbols, tuple[fmpz_mpoly, fmpz_mpoly], tuple[fmpz_mpoly, fmpz_mpoly]]:
        symbols = self.symbols
        if isinstance(other, RationalFunction) and other.symbols != symbols:
            symbols = symbols_of((self, other))
        return symbols, polynomials(self, symbols), polynomials(other, symbols)


Weight = fmpq | RationalFunction
type Scalar = Weight | int | fmpz
_SCALARS = (RationalFunction, fmpq, int, fmpz)


def symbols_of(weights: Iterable[Scalar]) -> Symbols:
    """The symbols that occur in any of the weights, sorted."""
    return tuple(sorted({s for weight in weights if isinstance(weight, RationalFunction) for s in weight.symbols}))


def polynomials(weight: Scalar, symbols: Symbols) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    """The numerator and denominator of a weight, as polynomials in `symbols`, which include its own."""
    target = ring(len(symbols))
    if not isinstance(weight, RationalFunction):
        return target.constant(weight.numerator), target.constant(weight.denominator)
    if weight.symbols == symbols:
        return weight.numerator, weight.denominator
    index = {symbol: place for place, symbol in enumerate(symbols)}
    places: dict[str | int, str | int] = {i: index[symbol] for i, symbol in enumerate(weight.symbols)}
    return weight.numerator.project_to_context(target, places), weight.denominator.project_to_context(target, places)


def quotient(symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> Weight:
    """The quotient of two polynomials of `ring(len(symbols))`, for sorted symbols."""
    if denominator.is_zero():
        raise ZeroDivisionError("the denominator of a rational function is zero")
    if not denominator.is_one():
        common = numerator.gcd(denominator)
        numerator, denominator = numerator / common, denominator / common
    return _coprime(symbols, numerator, denominator)


def product_terms(a: fmpz_mpoly, b: fmpz_mpoly) -> int:
    """An upper bound on the number of terms of a·b."""
    return min(len(a) * len(b), prod(int(m + n + 1) for m, n in zip(a.degrees(), b.degrees(), strict=True)))


def _times(a: fmpz_mpoly, b: fmpz_mpoly) -> fmpz_mpoly:
    # With many symbols one product can square the size, which no check of its result would live to see.
    if len(a) * len(b) > TERMS and product_terms(a, b) > TERMS:
        raise Exhausted(f"a polynomial could have more than {TERMS:,} terms")
    return a * b


def _coprime(symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> Weight:
    if numerator.is_zero():
        return fmpq()
    if numerator.is_constant() and denominator.is_constant():
        return fmpq(numerator.coefficient(0), denominator.coefficient(0))
    if denominator.leading_coefficient() < 0:
        numerator, denominator = -numerator, -denominator
    if len(symbols) > 1:
        used = [
            i for i, degree in enumerate(map(max, numerator.degrees(), denominator.degrees(), strict=True)) if degree
        ]
        if len(used) < len(symbols):
            places: dict[str | int, str | int] = {old: new for new, old in enumerate(used)}
            symbols = tuple(symbols[i] for i in used)
            numerator, denominator = (p.project_to_context(ring(len(used)), places) for p in (numerator, denominator))
    return RationalFunction(symbols, numerator, denominator)


def _from_terms(symbols: Symbols, *parts: dict[tuple[int, ...], fmpz]) -> RationalFunction:
    return RationalFunction(symbols, *map(ring(len(symbols)).from_dict, parts))


def sign(weight: Scalar) -> int | None:
    """-1, 0 or 1, proved for all parameters in (0, 1) and all small positive indeterminates; else None.

    With one parameter and a degree up to 10,000, None means that the weight has a zero or a pole in (0, 1).
    """
    if isinstance(weight, RationalFunction):
        return _sign(weight)
    return 1 if weight > 0 else -1 if weight else 0


@lru_cache(maxsize=1024)
def _sign(function: RationalFunction) -> int | None:
    small = [i for i, symbol in enumerate(function.symbols) if symbol.kind == "indeterminate"]
    top = polynomial_sign(function.numerator, small)
    bottom = top and polynomial_sign(function.denominator, small)
    return top * bottom if top and bottom else None
