"""The spaces on finite webs that finitely many rational vectors generate.

For vectors G of length n, the polar is G^⊥ = {y ≥ 0 : ⟨g, y⟩ ≤ 1 for all g in G}, a polytope as soon as no coordinate
is zero on all of G. The norm of v in G^⊥⊥ is the largest ⟨v, y⟩ on that polytope.

>>> square = [(fmpq(1), fmpq(1))]
>>> polar_vertices(square, 2)
[(0, 0), (0, 1), (1, 0)]
>>> maximise((fmpq(1, 2), fmpq(3)), square)
(3, (0, 1))
"""

from collections.abc import Sequence
from itertools import islice, product

from flint import fmpq
lazy from sympy import Matrix, Rational
lazy from sympy.solvers.simplex import _simplex

from pcoh.algebra.budget import Exhausted

type Row = tuple[fmpq, ...]

STEPS = 50_000_000


def dot(u: Sequence[fmpq], v: Sequence[fmpq]) -> fmpq:
    return sum((a * b for a, b in zip(u, v, strict=True)), fmpq())


def maximise(vector: Row, generators: Sequence[Row]) -> tuple[fmpq, Row]:
    """The largest ⟨vector, y⟩ on the polar, and a y that reaches it, confirmed by a solution of the dual program."""
    if not any(vector):
        return fmpq(), vector

    def matrix(rows: Sequence[Sequence[fmpq]]) -> Matrix:
        return Matrix([[Rational(int(x.numerator), int(x.denominator)) for x in row] for row in rows])

    # `linprog` drops the dual solution. The origin is feasible, so the first phase, which can be wrong, is not run.
    _, *solutions = _simplex(matrix(generators), Matrix([1] * len(generators)), -matrix([vector]))
    best, weights = (tuple(fmpq(int(x.numerator), int(x.denominator)) for x in xs) for xs in solutions)
    if not (
        min(*best, *weights) >= 0
        and all(dot(g, best) <= 1 for g in generators)
        and all(dot(column, weights) >= v for column, v in zip(zip(*generators, strict=True), vector, strict=True))
        and sum(weights, fmpq()) == dot(vector, best)
    ):
        raise Exhausted("the simplex method gave an answer that could not be confirmed")
    return dot(vector, best), best


def polar_vertices(generators: Sequence[Row], n: int) -> list[Row]:
    """The extreme points of the polar, by double description: a simplex that holds it is cut by each generator."""
    units = [tuple(fmpq(int(i == j)) for j in range(n)) for i in range(n)]
    reach = 1 + sum((1 / max(g[i] for g in generators) for i in range(n)), fmpq())
    # Each vertex, with the set of the constraints that are tight there as a bit mask.
    vertices = [((fmpq(),) * n, (1 << n) - 1)]
    vertices += [(tuple(reach * x for x in unit), (2 << n) - 1 - (1 << i)) for i, unit in enumerate(units)]
    budget = STEPS

    def spend(steps: int) -> None:
        nonlocal budget
        if (budget := budget - steps) < 0:
            raise Exhausted(f"the vertices of a polytope were not found in {STEPS:,} steps")

    for i, g in enumerate(generators):
        cut = 2 << (n + i)
        measured = [(dot(g, v) - 1, v, tight) for v, tight in vertices]
        inside, outside = [v for v in measured if v[0] < 0], [v for v in measured if v[0] > 0]
        spend(len(inside) * len(outside) + 4 * n * len(vertices))
        masks = [tight for _, tight in vertices]
        vertices = [(v, tight | (0 if excess else cut)) for excess, v, tight in measured if excess <= 0]
        for (below, u, one), (above, v, other) in product(inside, outside):
            # Two vertices are adjacent when no third is on all the constraints that they share.
            if (shared := one & other).bit_count() >= n - 1:
                spend(len(masks) // 2)
                if next(islice((mask for mask in masks if mask & shared == shared), 2, None), None) is None:
                    t = below / (below - above)
                    vertices.append((tuple(a + t * (b - a) for a, b in zip(u, v, strict=True)), shared | cut))
    return sorted(v for v, _ in vertices)


def maximal(vectors: Sequence[Row]) -> list[Row]:
    """Those that are below no other, which generate the same space."""
    kept: list[Row] = []
    for v in sorted(vectors, reverse=True):
        if not any(all(a <= b for a, b in zip(v, u, strict=True)) for u in kept):
            kept.append(v)
    return kept
