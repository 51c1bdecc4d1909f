"""Positivity of a polynomial on a product of simplices, by Bernstein coefficients and subdivision.

In the barycentric coordinates of each simplex a polynomial is a homogeneous form, whose coefficients are its Bernstein
coefficients times positive numbers. If none is negative, neither is the polynomial. Otherwise the cell is halved.

>>> from flint import fmpq_mpoly_ctx
>>> x, y = fmpq_mpoly_ctx.get(("x", "y")).gens()
>>> print(counterexample(1 - 4 * x * y, [[0, 1]]))
None
>>> counterexample(1 - 5 * x * y, [[0, 1]])
[13/24, 3/8]
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, prod

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mpoly

from pcoh.algebra.budget import Exhausted

COEFFICIENTS = 200_000

type Vertex = tuple[fmpq, ...]


@dataclass(frozen=True)
class _Cell:
    """The form has one variable for each vertex, and each simplex maps its variables to their vertices."""

    form: fmpq_mpoly
    simplices: tuple[dict[int, Vertex], ...]

    def centre(self) -> tuple[fmpq, list[fmpq]]:
        """The value at the barycentre, and its coordinates, simplex by simplex."""
        weights = [fmpq()] * self.form.context().nvars()
        point = []
        for simplex in self.simplices:
            for variable in simplex:
                weights[variable] = fmpq(1, len(simplex))
            point += [sum(axis, fmpq()) / len(simplex) for axis in zip(*simplex.values(), strict=True)]
        return self.form(*weights), point

    def split(self, wall: bool) -> Iterator[_Cell]:
        """The two sides of the longest edge's midpoint and, if asked, the wall between them."""
        _, k, i, j = max(
            (sum((a - b) ** 2 for a, b in zip(simplex[i], simplex[j], strict=True)), k, i, j)
            for k, simplex in enumerate(self.simplices)
            for i, j in combinations(simplex, 2)
        )
        simplex, before, after = self.simplices[k], self.simplices[:k], self.simplices[k + 1 :]
        middle = tuple((a + b) / 2 for a, b in zip(simplex[i], simplex[j], strict=True))
        for kept, moved in (i, j), (j, i):
            images = list(self.form.context().gens())
            images[moved] = images[moved] / 2
            images[kept] = images[kept] + images[moved]
            form, half = self.form.compose(*images), simplex | {moved: middle}
            yield _Cell(form, (*before, half, *after))
            if wall and kept == i:
                face = {variable: vertex for variable, vertex in half.items() if variable != kept}
                yield _Cell(form.subs({kept: 0}), (*before, face, *after))


def counterexample(
    polynomial: fmpq_mpoly | fmpz_mpoly,
    simplices: Sequence[Sequence[int]],
    strict: bool = False,
    budget: int = COEFFICIENTS,
) -> list[fmpq] | None:
    """A point where the polynomial is negative, or None if it is proved that there is none.

    `simplices` is a partition of the variables into groups, each non-negative with sum at most 1. If `strict`, the
    domain is the interior, and a zero counts too. Raises `Exhausted` after `budget` coefficients.
    """
    terms = list(polynomial.terms())
    degrees = [max((int(sum(m[i] for i in group)) for m, _ in terms), default=0) for group in simplices]
    cost = 20 + prod(comb(degree + len(group), degree) for degree, group in zip(degrees, simplices, strict=True))
    exhausted = Exhausted(f"the sign of a polynomial was not settled by {budget:,} Bernstein coefficients")
    if cost > budget:
        raise exhausted
    cells = deque([_whole(polynomial, simplices, degrees)])
    while cells:
        cell = cells.popleft()
        if all(c > 0 for c in cell.form.coeffs()) and not (strict and cell.form.is_zero()):
            continue
        value, point = cell.centre()
        if value < 0 or (strict and value == 0):
            return [x for _, x in sorted(zip((i for group in simplices for i in group), point, strict=True))]
        budget -= 2 * cost
        if budget < 0:
            raise exhausted
        cells.extend(cell.split(wall=strict))
    return None


def _whole(polynomial: fmpq_mpoly | fmpz_mpoly, simplices: Sequence[Sequence[int]], degrees: list[int]) -> _Cell:
    """The first cell. Variable n + k is what the variables of simplex k leave of 1."""
    n = polynomial.context().nvars()
    context = fmpq_mpoly_ctx.get(("x", n + len(simplices)))
    terms = {
        (*m, *(degree - sum(m[i] for i in group) for degree, group in zip(degrees, simplices, strict=True))): fmpq(c)
        for m, c in polynomial.terms()
    }
    variables = context.gens()
    ones = [sum((variables[i] for i in group), variables[n + k]) for k, group in enumerate(simplices)]
    vertices = tuple(
        {i: tuple(fmpq(int(i == j)) for j in group) for i in (*group, n + k)} for k, group in enumerate(simplices)
    )
    return _Cell(context.from_dict(terms).compose(*variables[:n], *ones), vertices)
