"""Exact numbers that may be what some approximations stand for. Nothing here is proved."""

from flint import arb, fmpq, fmpq_poly, fmpz, fmpz_mat, fmpz_poly

from pcoh.algebra.algebraic import Algebraic, Field, Real, ball, join, roots


def guess(point: dict[int, arb], field: Field | None, bits: int, degree: int) -> dict[int, Real] | None:
    """For values right to about `bits` bits, numbers of `field` or of degree at most `degree`."""
    found: dict[int, Real] = {}
    for i, value in point.items():
        number = _rational(value, bits)
        if number is None and field is not None:
            number = _in_field(value, field, bits)
        if number is None and degree > 1:
            number = _algebraic(value, degree, bits)
            if isinstance(number, Algebraic):
                field = number.field if field is None else join(field, number.field)
        if number is None:
            return None
        found[i] = number
    return found


def _relation(values: list[arb], bits: int) -> list[fmpz] | None:
    """Integers, too small to be chance, that combine the values to about 0."""
    scale = arb(2) ** bits / max(abs(value.mid()) for value in values)
    rows = [[int(i == j) for j in range(len(values))] for i in range(len(values))]
    lattice: list[list[int | fmpz]] = [
        [*row, (value * scale).mid().fmpq().floor()] for row, value in zip(rows, values, strict=True)
    ]
    *relation, error = fmpz_mat(lattice).lll().tolist()[0]
    height = max(c.bit_length() for c in (*relation, error))
    return relation if height * len(values) < 0.9 * bits - 12 else None


def _rational(value: arb, bits: int) -> Real | None:
    relation = _relation([value, arb(1)], bits)
    return fmpq(-relation[1], relation[0]) if relation and all(relation) else None


def _in_field(value: arb, field: Field, bits: int) -> Real | None:
    theta, slope = field.generator(2 * bits), field.modulus.derivative()
    # Times the derivative of the modulus, the integers of a field have integer coordinates.
    relation = _relation([value * slope.numer()(theta), *(theta**k for k in range(field.degree))], bits)
    if not relation or not relation[0] or not any(relation[1:]):
        return None
    return field.element(fmpq_poly(relation[1:]) / -relation[0]) / field.element(slope)


def _algebraic(value: arb, degree: int, bits: int) -> Real | None:
    relation = _relation([value**k for k in range(degree + 1)], bits)
    near = value * arb(1, arb(2) ** (-bits // 2))
    return (
        next((root for root in roots(fmpz_poly(relation)) if near.overlaps(ball(root, bits))), None)
        if relation
        else None
    )
