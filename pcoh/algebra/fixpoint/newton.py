"""Newton's method from 0 on one component, and the bounds that it leads to.

The iteration only guesses. Balls then prove: if l ≤ f(l) and J(l)·v < v for some v > 0, then l is below the least
solution, by convexity; and if f(u) ≤ u, then u is above it. Everything works at FLINT's current precision.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx
lazy import numpy
lazy from scipy.sparse import csc_array, identity
lazy from scipy.sparse.linalg import gmres, splu

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.fixpoint.factor import Factors
from pcoh.algebra.fixpoint.structure import Block, evaluate, is_linear, jacobian

type Vector = dict[int, arb]
type Solver = Callable[[Vector], Vector]

# The most operations on balls that one run of the method may take.
WORK = 1_500_000
ZERO, ONE = arb(0), arb(1)


@dataclass
class Iterate:
    """`solve` inverts I − J near `point`. `beyond` is the next iterate, if the spectral radius reached 1 there."""

    point: Vector
    solve: Solver | None = None
    beyond: Vector | None = None


def apply(block: Block, x: Vector) -> Vector:
    return {i: evaluate(terms, x, ZERO) for i, terms in block.items()}


def newton(block: Block, start: Vector | None = None) -> Iterate:
    """From 0, or from a `start` below the least solution."""
    size, linear = sum(map(len, block.values())), is_linear(block)
    x = start or dict.fromkeys(block, ZERO)
    last, work, tolerance = Iterate(x), 0, arb(2) ** (8 - ctx.prec)
    sparse = True
    solve: Solver | None = None
    for _ in range(ctx.prec // 2 + 60):
        if solve is None or not linear:
            matrix = {i: {j: entry.mid() for j, entry in row.items()} for i, row in jacobian(block, x).items()}
            if sparse:
                try:
                    factors = Factors(matrix, ONE, 30_000 + 8 * size)
                    solve, work = factors.solve if factors.failed is None else None, work + factors.work
                except Exhausted:
                    sparse = False
            if not sparse:
                solve = _in_floats(matrix)
        if solve is None:
            return Iterate(last.point, last.solve, x)
        last = Iterate(x, solve)
        residual = {i: (value - x[i]).mid() for i, value in apply(block, x).items()}
        work += size * (1 if linear else 2)
        if all(abs(residual[i]) <= tolerance * x[i] for i in x) or work > max(WORK, 12 * size):
            break
        step = solve(residual)
        x = {i: (x[i] + step[i]).mid().max(ZERO) for i in x}
    return last


def _in_floats(matrix: dict[int, Vector]) -> Solver | None:
    places = {i: place for place, i in enumerate(matrix)}
    entries = [(float(entry), places[i], places[j]) for i, row in matrix.items() for j, entry in row.items()]
    data, rows, columns = zip(*entries, strict=True)
    operator = identity(len(places), format="csc") - csc_array((data, (rows, columns)), shape=(len(places),) * 2)
    if not numpy.isfinite(data).all():
        return None

    def iteratively(b: Any) -> tuple[Any, int]:
        return gmres(operator, b, rtol=1e-12, restart=30, maxiter=5)  # type: ignore[no-any-return]

    # A graph that mixes quickly fills its factors, and needs none.
    ones = numpy.ones(len(places))
    try:
        invert = splu(operator).solve if iteratively(ones)[1] else lambda b: iteratively(b)[0]
    except RuntimeError:
        return None

    def solve(constants: Vector) -> Vector:
        scale = max(abs(value.mid()) for value in constants.values()).max(arb(2) ** -(1 << 40))
        solution = invert(numpy.array([float(constants[i] / scale) for i in places]))
        return {i: arb(value) * scale for i, value in zip(places, solution.tolist(), strict=True)}

    return solve if (invert(ones) > 0).all() else None


def _candidates(block: Block, iterate: Iterate, side: int) -> Iterator[tuple[Vector, Vector]]:
    """Points x ± εv, where (I − J)v is a little more than the residual at x, each with its v."""
    if iterate.solve is None:
        return
    x = iterate.point
    wrong = {i: (side * (y - x[i])).upper().max(ZERO) for i, y in apply(block, x).items()}
    slack = {i: (2 * wrong[i] + x[i] * arb(2) ** (8 - ctx.prec)).mid() for i in x}
    # A solver in floats is only accurate beside the largest entry.
    for floor, scale in (ZERO, 1), (max(slack.values()), 1), (max(slack.values()), 1 << 16):
        v = {i: value.mid() for i, value in iterate.solve({i: slack[i] + floor for i in x}).items()}
        yield {i: (x[i] + side * scale * v[i]).mid().max(ZERO) for i in x}, v


def below(block: Block, iterate: Iterate) -> Vector | None:
    """A point that is proved to be below the least solution."""
    for point, v in _candidates(block, iterate, -1):
        if all(value >= point[i] or point[i].is_zero() for i, value in apply(block, point).items()) and all(
            v[i] > 0 and _dot(row, v) < v[i] for i, row in jacobian(block, point).items()
        ):
            return point
    return None


def above(block: Block, iterate: Iterate) -> Vector | None:
    """A point u with f(u) ≤ u."""
    points = (point for point, _ in _candidates(block, iterate, 1))
    return next((u for u in points if all(value <= u[i] for i, value in apply(block, u).items())), None)


def diverges(block: Block, iterate: Iterate) -> bool:
    """Whether the spectral radius is proved to pass 1 below the least solution, which then is infinite."""
    if iterate.beyond is None:
        return False
    x = below(block, iterate) or dict.fromkeys(block, ZERO)
    with suppress(Exhausted):
        # An exact Newton step from below stays below.
        factors = Factors(jacobian(block, x), ONE, WORK)
        if factors.failed is None:
            step = factors.solve({i: value - x[i] for i, value in apply(block, x).items()})
            x = {i: (x[i] + step[i]).lower().max(ZERO) for i in x}
            factors = Factors(jacobian(block, x), ONE, WORK)
        return factors.failed is not None and bool(factors.failed < 0)
    return False


def _dot(row: Vector, v: Vector) -> arb:
    return sum((entry * v[j] for j, entry in row.items()), ZERO)
