"""Factors of integer polynomials in several variables.

python-flint 0.9 overflows when it sorts those with long coefficients, though not when they are rational.

>>> from flint import fmpz_mpoly_ctx
>>> x, y = fmpz_mpoly_ctx.get(("x", "y"), "lex").gens()
>>> factorise(-6 * (2**70 * x + y) * (2**71 * x + y) ** 2)
(-6, [(1180591620717411303424*x + y, 1), (2361183241434822606848*x + y, 2)])
"""

from flint import fmpq_mpoly_ctx, fmpz, fmpz_mpoly


def factorise(polynomial: fmpz_mpoly, squarefree: bool = False) -> tuple[fmpz, list[tuple[fmpz_mpoly, int]]]:
    """The content, and irreducible or only `squarefree` factors with their powers."""
    ring = polynomial.context()
    rational = fmpq_mpoly_ctx.get(ring.names(), ring.ordering()).from_dict(polynomial.to_dict())
    content, found = rational.factor_squarefree() if squarefree else rational.factor()
    # FLINT gives primitive factors, so nothing here has a denominator.
    assert content.q == 1 and all(c.q == 1 for part, _ in found for c in part.coeffs())
    return content.p, [(ring.from_dict({m: c.p for m, c in part.terms()}), power) for part, power in found]
