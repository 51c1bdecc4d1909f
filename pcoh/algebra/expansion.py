"""The power series at 0 of a rational function in its indeterminates. Coefficients may hold parameters.

>>> z = Symbol("z", "indeterminate")
>>> geometric = 1 / (2 - RationalFunction.of(z))
>>> series(geometric, 2)
{(0,): 1/2, (1,): 1/4, (2,): 1/8}
>>> coefficient(geometric, {z: 9})
1/1024
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from flint import fmpq, fmpq_poly, fmpz, fmpz_mpoly

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import (
    RationalFunction,
    Symbol,
    Weight,
    polynomials,
    product_terms,
    quotient,
    ring,
    symbols_of,
)
from pcoh.algebra.signs import coefficients_in, univariate

# The most bits that the polynomials of one expansion may take.
BITS = 1 << 29


def indeterminates_of(weight: Weight) -> list[Symbol]:
    return [symbol for symbol in symbols_of([weight]) if symbol.kind == "indeterminate"]


def series(weight: Weight, order: int, variables: Sequence[Symbol] | None = None) -> dict[tuple[int, ...], Weight]:
    """The non-zero coefficients of total degree at most `order`, lowest first, by the exponents of `variables`.

    The variables are by default the weight's indeterminates, sorted. Raises ZeroDivisionError if 0 is a pole.
    """
    variables = indeterminates_of(weight) if variables is None else variables
    symbols = tuple(sorted({*symbols_of([weight]), *variables}))
    places = [symbols.index(variable) for variable in variables]
    top, bottom = polynomials(weight, symbols)
    if len(symbols) == len(places) == 1:
        dense = _divide(fmpq_poly(univariate(top)), fmpq_poly(univariate(bottom)), order + 1)
        return {(n,): c for n, c in enumerate(dense.coeffs()) if c}
    tops, bottoms = _graded(top, places), _graded(bottom, places)
    if 0 not in bottoms:
        raise ZeroDivisionError("a power series at a pole")
    if len(bottoms) == 1:
        order = min(order, max(tops, default=0))
    # The part of degree n is parts[n] / powers[n + 1], so the recurrence needs no division.
    parts: list[fmpz_mpoly] = []
    powers = [bottoms[0] ** 0, bottoms.pop(0)]
    found, bits = {}, 0
    for n in range(order + 1):
        part = tops.get(n, 0) * powers[n]
        for k, factor in bottoms.items():
            if k <= n:
                part -= factor * powers[k - 1] * parts[n - k]
        bits += 512 + _bits(part)
        _check(bits)
        for monomial, c in coefficients_in(part, places).items():
            found[monomial] = quotient(symbols, c, powers[n + 1])
        parts.append(part)
        powers.append(powers[-1] * powers[1])
    return found


def coefficient(weight: Weight, exponents: Mapping[Symbol, int]) -> Weight:
    """The coefficient of one monomial; an indeterminate that is not named has exponent 0.

    Bostan and Mori's method: multiplied by Q(−z), the denominator Q(z) is even, which halves the exponent.
    """
    symbols = symbols_of([weight])
    if any(n and symbol not in symbols for symbol, n in exponents.items()):
        return fmpq()
    if not isinstance(weight, RationalFunction):
        return weight
    left = {i: exponents.get(s, 0) for i, s in enumerate(symbols) if s.kind == "indeterminate" or s in exponents}
    variables = ring(len(symbols)).gens()

    def truncated(polynomial: fmpz_mpoly) -> fmpz_mpoly:
        for i, n in left.items():
            polynomial %= variables[i] ** (n + 1)
        return polynomial

    top, bottom = truncated(weight.numerator), truncated(weight.denominator)
    for i in sorted(left, key=left.__getitem__):
        mirror = [-x if k == i else x for k, x in enumerate(variables)]
        strides = [2 if k == i else 1 for k in range(len(symbols))]
        while left[i]:
            left[i], odd = divmod(left[i], 2)
            _check(_product_bits(top, bottom) + _product_bits(bottom, bottom))
            conjugate = bottom.compose(*mirror)
            top *= conjugate
            top = (top - top.compose(*mirror)) / variables[i] if odd else top + top.compose(*mirror)
            top, bottom = truncated((top / 2).deflate(strides)), truncated((bottom * conjugate).deflate(strides))
    return quotient(symbols, top, bottom)


def _divide(top: fmpq_poly, bottom: fmpq_poly, length: int) -> fmpq_poly:
    """Newton's iteration for 1/bottom. FLINT's own series are cut at a global precision."""
    inverse, known = fmpq_poly([1 / bottom[0]]), 1
    while known < length and bottom.degree() > 0:
        known = min(2 * known, length)
        _check(2 * known * (64 + inverse.numer().height_bits() + inverse.denom().bit_length()))
        inverse = inverse.mul_low(2 - bottom.mul_low(inverse, known), known)
    return top.mul_low(inverse, min(length, top.length() + inverse.length()))


def _graded(polynomial: fmpz_mpoly, places: list[int]) -> dict[int, fmpz_mpoly]:
    degrees: dict[int, dict[tuple[int, ...], fmpz]] = defaultdict(dict)
    for monomial, c in polynomial.terms():
        degrees[int(sum(monomial[i] for i in places))][monomial] = c
    return {degree: polynomial.context().from_dict(terms) for degree, terms in degrees.items()}


def _bits(polynomial: fmpz_mpoly) -> int:
    return sum(256 + c.bit_length() for c in polynomial.coeffs())


def _product_bits(a: fmpz_mpoly, b: fmpz_mpoly) -> int:
    """About the size of a·b, with room for reducing the last quotient, which costs more than a product."""
    longest = sum(max((c.bit_length() for c in part.coeffs()), default=0) for part in (a, b))
    return product_terms(a, b) * (256 + longest) + 16 * longest


def _check(bits: int) -> None:
    if bits > BITS:
        raise Exhausted(f"the coefficients of a power series would take more than {BITS:,} bits")
