"""The strict sign of an integer polynomial on the open unit box. A sign is proved, or not given."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from operator import le

from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from pcoh.algebra.bernstein import COEFFICIENTS, counterexample
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.factoring import factorise

# Past this degree, only a sign that the coefficients show is given.
DEGREE = 10_000


def polynomial_sign(polynomial: fmpz_mpoly, small: Sequence[int] = ()) -> int | None:
    """The sign where the variables `small` are positive and near enough to 0, and the others are in (0, 1)."""
    signs = {_box_sign(part) for part in _lowest_parts(polynomial, small)}
    return signs.pop() if len(signs) == 1 else None if signs else 0


def univariate(polynomial: fmpz_mpoly, variable: int = 0) -> fmpz_poly:
    """The dense form of a polynomial in which no other variable occurs."""
    coefficients = [fmpz()] * (polynomial.degrees()[variable] + 1)
    for monomial, coefficient in polynomial.terms():
        coefficients[monomial[variable]] = coefficient
    return fmpz_poly(coefficients)


def coefficients_in(polynomial: fmpz_mpoly, variables: Sequence[int]) -> dict[tuple[int, ...], fmpz_mpoly]:
    """The coefficient, a polynomial in the other variables, of each monomial in `variables`."""
    parts: dict[tuple[int, ...], dict[tuple[int, ...], fmpz]] = defaultdict(dict)
    for monomial, coefficient in polynomial.terms():
        rest = list(monomial)
        for i in variables:
            rest[i] = 0
        parts[tuple(int(monomial[i]) for i in variables)][tuple(rest)] = coefficient
    return {monomial: polynomial.context().from_dict(terms) for monomial, terms in parts.items()}


def _lowest_parts(polynomial: fmpz_mpoly, small: Sequence[int]) -> list[fmpz_mpoly]:
    """The coefficients of the monomials in `small` that no other divides: near 0 they outweigh the rest."""
    parts = coefficients_in(polynomial, small)
    lowest: list[tuple[int, ...]] = []
    for monomial in sorted(parts, key=sum):
        if not any(all(map(le, other, monomial, strict=True)) for other in lowest):
            lowest.append(monomial)
    return [parts[monomial] for monomial in lowest]


def _box_sign(polynomial: fmpz_mpoly) -> int | None:
    signs = {1 if c > 0 else -1 for c in polynomial.coeffs()}
    if len(signs) == 1:
        return signs.pop()
    several = sum(degree > 0 for degree in polynomial.degrees()) > 1
    if not several:
        # Divided by 1 − p, the polynomial is the series of its coefficients' partial sums.
        signs = {1 if total > 0 else -1 for total in accumulate(reversed(polynomial.coeffs())) if total}
        if len(signs) == 1:
            return signs.pop()
    if polynomial.total_degree() > DEGREE or len(polynomial) > COEFFICIENTS // 10:
        return None
    content, factors = factorise(polynomial, squarefree=not several)
    result = 1 if content > 0 else -1
    for factor, multiplicity in factors:
        factor_sign = _squarefree_sign(factor)
        if factor_sign is None:
            return None
        result *= factor_sign ** int(multiplicity)
    return result


def _squarefree_sign(polynomial: fmpz_mpoly) -> int | None:
    used = [i for i, degree in enumerate(polynomial.degrees()) if degree]
    if len(used) == 1:
        dense = univariate(polynomial, used[0])
        # Just right of 0, the sign is that of the lowest term.
        return None if _has_root(dense) else 1 if next(c for c in dense.coeffs() if c) > 0 else -1
    if common := _bernstein_sign(polynomial, used):
        return common
    places: dict[str | int, str | int] = {old: new for new, old in enumerate(used)}
    polynomial = polynomial.project_to_context(fmpz_mpoly_ctx.get(("x", len(used))), places)
    for candidate in 1, -1:
        with suppress(Exhausted):
            if counterexample(candidate * polynomial, [[i] for i in range(len(used))], strict=True) is None:
                return candidate
    return None


def _bernstein_sign(polynomial: fmpz_mpoly, variables: list[int]) -> int | None:
    """The sign that all non-zero Bernstein coefficients have, if any.

    They are expanded one variable at a time and equal ones are merged, since there are 2ⁿ of them in 1 − p₁⋯pₙ.
    """
    pending, signs, budget = [polynomial], set[bool](), COEFFICIENTS
    for i in variables:
        x, expanded = polynomial.context().gen(i), {}
        for part in pending:
            budget -= len(part) * (part.degrees()[i] + 1)
            if budget < 0:
                return None
            powers, form = coefficients_in(part, [i]), 0 * x
            for k in range(part.degrees()[i] + 1):
                form = form * (1 + x) + powers.get((k,), 0) * x**k
            for coefficient in coefficients_in(form, [i]).values():
                own = {c > 0 for c in coefficient.coeffs()}
                if len(own) == 1:
                    signs |= own
                else:
                    expanded[str(coefficient)] = coefficient
        if len(signs) > 1:
            return None
        pending = list(expanded.values())
    return 1 if True in signs else -1


def _has_root(squarefree: fmpz_poly) -> bool:
    """Whether there is a root in (0, 1), by Descartes' rule of signs and bisection."""
    shift, pending = fmpz_poly([1, 1]), [squarefree]
    while pending:
        coefficients = pending.pop().coeffs()
        signs = [c > 0 for c in fmpz_poly(coefficients[::-1])(shift).coeffs() if c]
        changes = sum(a != b for a, b in pairwise(signs))
        if changes % 2:
            return True
        if changes:
            left = fmpz_poly([c << k for k, c in enumerate(reversed(coefficients))][::-1])
            if left(1) == 0:
                return True
            pending += left, left(shift)
    return False
