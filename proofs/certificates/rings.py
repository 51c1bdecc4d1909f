"""The exact numbers of a certificate: rationals, polynomials in one real root, or rational functions of parameters.

`is_positive` may fail to see a truth, and never says a falsehood. Work is paid for before it is done.
"""

from math import prod
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_mpoly, fmpz_mpoly_ctx

from pcoh.proofs.certificates.reading import Unreadable, fields, pair, rational, typed

# In bits: the longest result of one operation, and all results together.
LONGEST, WORK = 1 << 26, 1 << 32
MOST_PARAMETERS, MOST_DEGREE, MOST_ELEVATIONS = 8, 2000, 64


class Refuted(Exception):
    """The certificate does not prove what it claims; the message says why."""


class Rationals:
    def __init__(self) -> None:
        self.work = 0

    def pay(self, bits: int) -> None:
        # The cost of a greatest common divisor grows faster than the length.
        self.work += 256 + bits * (1 + bits.bit_length() // 16 * bits.bit_length())
        if bits > LONGEST or self.work > WORK:
            raise Unreadable("its numbers are too long to check")

    def read(self, value: Any) -> Any:
        return rational(value)

    def add(self, a: Any, b: Any, sign: int = 1) -> Any:
        self.pay(a.height_bits() + b.height_bits())
        return a + sign * b

    def multiply(self, a: Any, b: Any) -> Any:
        self.pay(a.height_bits() + b.height_bits())
        return a * b

    def is_zero(self, a: Any) -> bool:
        return bool(a == 0)

    def is_positive(self, a: Any) -> bool:
        return bool(a > 0)


class Root(Rationals):
    """Polynomials in θ, the one root of `polynomial` between two rationals."""

    def __init__(self, numbers: Any) -> None:
        super().__init__()
        _, polynomial, lower, upper = fields(numbers, "kind polynomial lower upper", "`numbers`")
        self.modulus, self.lower, self.upper = self._polynomial(polynomial), rational(lower), rational(upper)
        slope = self.modulus.derivative()
        monotone = self.lower < self.upper and (self.is_positive(slope) or self.is_positive(-slope))
        if not monotone or self.modulus(self.lower) * self.modulus(self.upper) >= 0:
            raise Refuted("the interval is not shown to hold exactly one root of the polynomial")

    def _polynomial(self, value: Any) -> fmpq_poly:
        coefficients = [rational(c) for c in typed(value, list, "a polynomial")]
        if len(coefficients) > MOST_DEGREE:
            raise Unreadable(f"a polynomial has more than {MOST_DEGREE} coefficients")
        self.pay(len(coefficients) * (sum(q.bit_length() for q in {c.q for c in coefficients}) + len(coefficients)))
        return fmpq_poly(coefficients)

    def read(self, value: Any) -> fmpq_poly:
        return self._polynomial(value if isinstance(value, list) else [value])

    def _pay(self, *parts: fmpq_poly, each: int = 0) -> None:
        length = sum(len(part) for part in parts)
        height = sum(part.numer().height_bits() + part.denom().bit_length() for part in parts)
        self.pay(length * (height + each))

    def add(self, a: fmpq_poly, b: fmpq_poly, sign: int = 1) -> fmpq_poly:
        self._pay(a, b)
        return a + sign * b

    def multiply(self, a: fmpq_poly, b: fmpq_poly) -> fmpq_poly:
        steps = max(0, len(a) + len(b) - len(self.modulus))
        self._pay(a, b, each=steps * self.modulus.numer().height_bits())
        return a * b % self.modulus

    def is_positive(self, a: fmpq_poly) -> bool:
        """On the whole interval, by the mean value theorem."""
        self._pay(a, each=self.lower.height_bits() + self.upper.height_bits())
        steepest = fmpq_poly([abs(c) for c in a.derivative().coeffs()])(max(abs(self.lower), abs(self.upper)))
        return bool(a(self.lower) > (self.upper - self.lower) * steepest)


type Quotient = tuple[fmpz_mpoly, fmpz_mpoly]


class Functions(Rationals):
    """Quotients of polynomials in parameters that range over (0, 1). A denominator is positive for all of them."""

    def __init__(self, numbers: Any) -> None:
        super().__init__()
        names = [
            typed(name, str, "a name") for name in typed(fields(numbers, "kind names", "`numbers`")[1], list, "`names`")
        ]
        if not 0 < len(set(names)) == len(names) <= MOST_PARAMETERS:
            raise Unreadable(f"it must name from 1 to {MOST_PARAMETERS} different parameters")
        self.ring = fmpz_mpoly_ctx.get(("x", len(names)), "lex")

    def read(self, value: Any) -> Quotient:
        if not isinstance(value, dict):
            return self.ring.constant(rational(value).p), self.ring.constant(rational(value).q)
        top, bottom = map(self._polynomial, fields(value, "numerator denominator", "a rational function"))
        if not self._is_positive(bottom):
            raise Refuted("a denominator is not shown to be positive for all values of the parameters")
        return top, bottom

    def _polynomial(self, value: Any) -> fmpz_mpoly:
        terms = {}
        for coefficient, powers in (pair(term, "a term") for term in typed(value, list, "a polynomial")):
            fits = len(powers) == self.ring.nvars() and max(powers) <= MOST_DEGREE and tuple(powers) not in terms
            if not fits or rational(coefficient).q != 1:
                raise Unreadable(f"a term is an integer and its own power, up to {MOST_DEGREE}, of each parameter")
            terms[tuple(powers)] = rational(coefficient).p
        return self.ring.from_dict(terms)

    def _pay(self, *parts: fmpz_mpoly, more: int = 0) -> None:
        """For a dense polynomial as large as their product, of `more` degrees more."""
        degrees = [more + sum(max(0, int(part.degrees()[i])) for part in parts) for i in range(self.ring.nvars())]
        height = sum(max((c.bit_length() for c in part.coeffs()), default=0) for part in parts)
        self.pay(prod(degree + 1 for degree in degrees) * (64 + height + sum(degrees)))

    def _lowest(self, top: fmpz_mpoly, bottom: fmpz_mpoly) -> Quotient:
        # A factor of the denominator has no zero on the box, so it has everywhere the sign that it has at the centre.
        common = top.gcd(bottom)
        centre = sum(c * fmpq(1, 2) ** sum(powers) for powers, c in common.terms())
        return (top / common, bottom / common) if centre > 0 else (-top / common, -bottom / common)

    def add(self, a: Quotient, b: Quotient, sign: int = 1) -> Quotient:
        for parts in (a[0], b[1]), (b[0], a[1]), (a[1], b[1]):
            self._pay(*parts)
        return self._lowest(a[0] * b[1] + sign * b[0] * a[1], a[1] * b[1])

    def multiply(self, a: Quotient, b: Quotient) -> Quotient:
        for parts in zip(a, b, strict=True):
            self._pay(*parts)
        return self._lowest(a[0] * b[0], a[1] * b[1])

    def is_zero(self, a: Quotient) -> bool:
        return bool(a[0].is_zero())

    def is_positive(self, a: Quotient) -> bool:
        return self._is_positive(a[0])

    def _is_positive(self, polynomial: fmpz_mpoly) -> bool:
        """With p = 1/(1 + s), is it a polynomial with positive coefficients in s > 0, over a power of 1 + s?"""
        self._pay(polynomial)
        degrees, shifts = polynomial.degrees(), [1 + s for s in self.ring.gens()]
        reverse = {tuple(d - k for d, k in zip(degrees, powers, strict=True)): c for powers, c in polynomial.terms()}
        form = self.ring.from_dict(reverse).compose(*shifts)
        for _ in range(MOST_ELEVATIONS):
            if all(c > 0 for c in form.coeffs()):
                return not form.is_zero()
            self._pay(form, more=1)
            form *= prod(shift for shift, degree in zip(shifts, degrees, strict=True) if degree)
        return False


def ring_of(numbers: Any) -> Rationals:
    kind = typed(typed(numbers, dict, "`numbers`").get("kind"), str, "the kind of numbers")
    if numbers == {"kind": "rational"}:
        return Rationals()
    if kind not in ("algebraic", "parameters"):
        raise Unreadable('`numbers` must be {"kind": "rational"}, or of kind "algebraic" or "parameters"')
    return Root(numbers) if kind == "algebraic" else Functions(numbers)
