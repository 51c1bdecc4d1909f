"""Real algebraic numbers, as elements of number fields. Arithmetic and comparison are exact.

>>> root = least_positive_root([fmpq(-2), fmpq(0), fmpq(1)])
>>> root * root, root > fmpq(7, 5), (1 / (1 + root)).minimal_polynomial()
(2, True, x^2 + 2*x + (-1))
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial, total_ordering
from itertools import count
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mat, fmpq_poly, fmpz, fmpz_poly

from pcoh.algebra.budget import Exhausted

DEGREE_LIMIT = 64
# The most bits in the matrix from which one field extension is found.
EXTENSION_LIMIT = 12_000_000


def precisions(start: int = 64) -> Iterator[int]:
    return (start << doublings for doublings in count())


@lru_cache(maxsize=256)
def _real_roots(coefficients: tuple[fmpz, ...], bits: int) -> list[arb]:
    with ctx.workprec(bits):
        found: Any = fmpz_poly(list(coefficients)).complex_roots()
        return [root.real for root, _ in found if root.imag.is_zero()]


def real_roots(polynomial: fmpz_poly, bits: int = 64) -> list[arb]:
    """Disjoint balls around the real roots of a square-free polynomial, in increasing order."""
    return _real_roots(tuple(polynomial.coeffs()), 1 << (bits - 1).bit_length())


@dataclass(frozen=True)
class Field:
    """Q(θ), where θ is real root number `index`, from 0 upwards, of the irreducible polynomial with `coefficients`.

    `subfields` has the generators of some subfields, as polynomials in θ.
    """

    coefficients: tuple[fmpz, ...]
    index: int
    subfields: dict[Field, fmpq_poly] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def modulus(self) -> fmpq_poly:
        return fmpq_poly(list(self.coefficients))

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def generator(self, bits: int) -> arb:
        return _real_roots(self.coefficients, 1 << (bits - 1).bit_length())[self.index]

    def element(self, polynomial: fmpq_poly) -> Real:
        polynomial %= self.modulus
        return Algebraic(self, polynomial) if polynomial.degree() > 0 else polynomial[0]

    def compose(self, outer: fmpq_poly, inner: fmpq_poly) -> fmpq_poly:
        result = fmpq_poly()
        for coefficient in reversed(outer.coeffs()):
            result = (result * inner + coefficient) % self.modulus
        return result

    def coordinates(self, number: Real | int | fmpz) -> fmpq_poly:
        """A number of this field, or of a field that was joined to make it, as a polynomial in θ."""
        if not isinstance(number, Algebraic):
            return fmpq_poly([number])
        if number.field == self:
            return number.polynomial
        return self.compose(number.polynomial, self.subfields[number.field])

    def powers(self, polynomial: fmpq_poly, many: int) -> fmpq_mat:
        """The matrix whose columns are the coordinates of the first powers of an element."""
        rows, power = [], fmpq_poly([1])
        for _ in range(many):
            rows.append([power[i] for i in range(self.degree)])
            power = power * polynomial % self.modulus
        return fmpq_mat(rows).transpose()

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (self.coefficients, self.index)


@total_ordering
class Algebraic:
    """An irrational number: a polynomial in the generator of a field. A rational result is always an fmpq."""

    __slots__ = ("field", "polynomial")

    def __init__(self, field: Field, polynomial: fmpq_poly) -> None:
        self.field = field
        self.polynomial = polynomial

    def _combine(self, other: Any, operation: Callable[[fmpq_poly, fmpq_poly], fmpq_poly]) -> Any:
        if not isinstance(other, _SCALARS):
            return NotImplemented
        both = join(self.field, other.field) if isinstance(other, Algebraic) else self.field
        return both.element(operation(both.coordinates(self), both.coordinates(other)))

    def __add__(self, other: Real | int) -> Real:
        return self._combine(other, fmpq_poly.__add__)  # type: ignore[no-any-return]

    def __mul__(self, other: Real | int) -> Real:
        return self._combine(other, fmpq_poly.__mul__)  # type: ignore[no-any-return]

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Algebraic:
        return Algebraic(self.field, -self.polynomial)

    def __sub__(self, other: Real | int) -> Real:
        return self + -other

    def __rsub__(self, other: Real | int) -> Real:
        return -self + other

    def __truediv__(self, other: Real | int) -> Real:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Real | int) -> Real:
        return self.field.element(self.polynomial.xgcd(self.field.modulus)[1]) * other

    def __pow__(self, exponent: int) -> Real:
        result: Real = fmpq(1)
        for bit in bin(abs(exponent))[2:]:
            result = result * result * self if bit == "1" else result * result
        return result if exponent >= 0 else 1 / result

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Algebraic):
            return False
        if self.field == other.field:
            return self.polynomial == other.polynomial
        return ball(self, 64).overlaps(ball(other, 64)) and self.own_field() == other.own_field()

    def __lt__(self, other: Real | int) -> bool:
        if not isinstance(other, _SCALARS):
            return NotImplemented
        if self == other:
            return False
        pairs = ((ball(self, bits), ball(other, bits)) for bits in precisions())
        return next(bool(a < b) for a, b in pairs if not a.overlaps(b))

    def __hash__(self) -> int:
        return hash(self.own_field())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_coordinates, (self.field, self.polynomial.coeffs())

    def __repr__(self) -> str:
        return f"Algebraic({self.minimal_polynomial()}, near {ball(self, 64).str(10, radius=False)})"

    def height_bits(self) -> int:
        return self.field.degree * (self.polynomial.numer().height_bits() + self.polynomial.denom().bit_length())

    def minimal_polynomial(self) -> fmpz_poly:
        return _minimal_polynomial(self.field, tuple(self.polynomial.coeffs()))

    def own_field(self) -> Field:
        """The field that has this number as its generator: a name that does not depend on how it was computed."""
        minimal = self.minimal_polynomial()
        return Field(tuple(minimal.coeffs()), root_index(minimal, lambda bits: ball(self, bits)))


type Real = fmpq | Algebraic
_SCALARS = (Algebraic, fmpq, int, fmpz)


def _from_coordinates(field: Field, coordinates: list[fmpq]) -> Algebraic:
    return Algebraic(field, fmpq_poly(coordinates))


@lru_cache(maxsize=256)
def _minimal_polynomial(field: Field, coordinates: tuple[fmpq, ...]) -> fmpz_poly:
    if coordinates == (fmpq(0), fmpq(1)):
        return field.modulus.numer()
    # The first power that depends on the earlier ones gives the polynomial.
    echelon, rank = field.powers(fmpq_poly(list(coordinates)), field.degree + 1).rref()
    return fmpq_poly([-echelon[i, rank] for i in range(rank)] + [1]).numer()


def ball(number: Real | int | fmpz, bits: int) -> arb:
    """A ball around the number, with at least that many correct bits."""
    if not isinstance(number, Algebraic):
        with ctx.workprec(bits + 2):
            return arb(number)
    return next(
        value
        for value in (_evaluate(number.polynomial, number.field, working) for working in precisions(bits + 32))
        if value.rel_accuracy_bits() >= bits
    )


def _evaluate(polynomial: fmpq_poly, field: Field, bits: int) -> arb:
    with ctx.workprec(bits):
        return polynomial.numer()(field.generator(bits)) / polynomial.denom()


def root_index(polynomial: fmpz_poly, root: Callable[[int], arb]) -> int:
    """Which real root of a square-free polynomial the balls `root(bits)` close in on."""
    candidates = (
        [i for i, other in enumerate(real_roots(polynomial, bits)) if other.overlaps(near)]
        for bits in precisions()
        for near in [root(bits)]
    )
    (index,) = next(indices for indices in candidates if len(indices) <= 1)
    return index


def roots(polynomial: fmpz_poly) -> list[Real]:
    """The distinct real roots of a polynomial over Z, in no particular order."""
    found: list[Real] = []
    for factor, _ in polynomial.factor()[1]:
        coefficients = tuple(factor.coeffs())
        if factor.degree() == 1:
            found.append(fmpq(-coefficients[0], coefficients[1]))
        else:
            found += [Algebraic(Field(coefficients, i), fmpq_poly([0, 1])) for i in range(len(real_roots(factor)))]
    return found


def least_positive_root(coefficients: Sequence[Real]) -> Real | None:
    """Of the polynomial with these coefficients, the constant first; None if it has no positive root."""
    base = common_field(coefficients)
    if base is None:
        polynomial = fmpq_poly([c for c in coefficients if not isinstance(c, Algebraic)]).numer()
        if polynomial.degree() * polynomial.height_bits() > EXTENSION_LIMIT or polynomial.degree() > 8 * DEGREE_LIMIT:
            raise Exhausted(f"an equation has degree {polynomial.degree()} and is too long to factor")
        least = min((root for root in roots(polynomial) if root > 0), default=None)
    else:
        lifted = [base.element(base.coordinates(c)) for c in coefficients]
        least = min((root for root in _extensions(base, _square_free(lifted)) if root > 0), default=None)
    if isinstance(least, Algebraic):
        _afford(least.field.degree)
    return least


def common_field(numbers: Sequence[Real]) -> Field | None:
    """A field that can give the `coordinates` of all the numbers; None if they are rational."""
    both = None
    for other in dict.fromkeys(number.field for number in numbers if isinstance(number, Algebraic)):
        both = other if both is None else join(both, other)
    return both


def join(one: Field, other: Field) -> Field:
    """A field that contains both. Raises Exhausted if its degree is out of reach."""
    if one is other:
        return one
    if one.degree < other.degree:
        one, other = other, one
    if one != other and other not in one.subfields:
        if other.subfields.keys() >= {one}:
            return join(other, one)
        larger, generator = _adjoin(one, other)
        if larger != one:
            _include(larger, one, larger.subfields[one])
            one = larger
        one.subfields[other] = generator
    _include(one, other, one.subfields.get(other, fmpq_poly([0, 1])))
    return one


def _include(field: Field, subfield: Field, generator: fmpq_poly) -> None:
    """Record the subfields of a subfield."""
    for smaller, image in list(subfield.subfields.items()):
        if smaller not in field.subfields and smaller != field:
            field.subfields[smaller] = field.compose(image, generator)


@lru_cache(maxsize=256)
def _adjoin(base: Field, other: Field) -> tuple[Field, fmpq_poly]:
    for root in _extensions(base, [fmpq(c) for c in other.coefficients]):
        assert isinstance(root, Algebraic)
        if root_index(other.modulus.numer(), partial(ball, root)) == other.index:
            _afford(root.field.degree)
            return root.field, root.polynomial
    raise AssertionError("every real root lies in one of the extensions")


def _afford(degree: int, limit: int = DEGREE_LIMIT) -> None:
    if degree > limit:
        raise Exhausted(f"the exact value needs algebraic numbers of degree over {DEGREE_LIMIT}")


def _extensions(base: Field, coefficients: Sequence[Real]) -> Iterator[Real]:
    """The real roots of a square-free polynomial g over Q(α), each in a field that contains α.

    In the algebra Q(α)[x]/g, some θ = x + kα generates everything. Its polynomial factors into the fields.
    """
    degree, size = len(coefficients) - 1, (len(coefficients) - 1) * base.degree
    _afford(size, 2 * DEGREE_LIMIT)
    if degree == 1:
        yield -coefficients[0] / coefficients[1]
        return
    alpha, zero, inverse = fmpq_poly([0, 1]), fmpq_poly(), 1 / coefficients[-1]
    monic = [base.coordinates(c * inverse) for c in coefficients[:-1]]

    def columns(elements: list[list[fmpq_poly]]) -> fmpq_mat:
        return fmpq_mat([[part[i] for part in element for i in range(base.degree)] for element in elements]).transpose()

    for k in count():
        powers = [[zero + 1] + [zero] * (degree - 1)]
        for _ in range(size):
            last = powers[-1]
            shifted = zip([zero, *last[:-1]], last, monic, strict=True)
            powers.append([(below + k * alpha * here - last[-1] * m) % base.modulus for below, here, m in shifted])
            if size * size * max(p.numer().height_bits() for p in powers[-1]) > EXTENSION_LIMIT:
                raise Exhausted(f"the exact value needs algebraic numbers of degree {size} that are too long")
        try:
            solved = columns(powers[:-1]).solve(columns([powers[-1], [alpha] + [zero] * (degree - 1)]))
        except ZeroDivisionError:
            continue
        break
    top, image = (fmpq_poly(row) for row in solved.transpose().tolist())
    for theta in roots((alpha**size - top).numer()):
        assert isinstance(theta, Algebraic)
        larger = theta.field
        inner = Algebraic(larger, image % larger.modulus)
        if root_index(base.modulus.numer(), partial(ball, inner)) != base.index:
            continue
        root = alpha - k * inner.polynomial
        if larger.degree == base.degree:
            column = fmpq_mat(base.degree, 1, [root[i] for i in range(base.degree)])
            yield base.element(fmpq_poly(larger.powers(inner.polynomial, base.degree).solve(column).entries()))
        else:
            larger.subfields[base] = inner.polynomial
            yield larger.element(root)


def _square_free(polynomial: list[Real]) -> list[Real]:
    common, rest = polynomial, [i * c for i, c in enumerate(polynomial)][1:]
    while rest:
        common, rest = rest, _divide(common, rest)[1]
    return _divide(polynomial, common)[0] if len(common) > 1 else polynomial


def _divide(dividend: list[Real], divisor: list[Real]) -> tuple[list[Real], list[Real]]:
    quotient, rest, inverse = [], list(dividend), 1 / divisor[-1]
    while len(rest) >= len(divisor):
        quotient.append(rest.pop() * inverse)
        for i, coefficient in enumerate(divisor[:-1], len(rest) + 1 - len(divisor)):
            rest[i] -= quotient[-1] * coefficient
    while rest and not rest[-1]:
        rest.pop()
    return quotient[::-1], rest
