"""Upper bounds on Prob∞ that owe nothing to the solver.

Both sides of adequacy use the one solver, so they would agree even if it took a fixpoint that is not the least. But any
u with f(u) ≤ u lies above the least one, and plain iteration finds such a u unless the system is close to critical.
"""

from contextlib import suppress
from math import prod
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.table import Table
from pcoh.algebra.components import components
from pcoh.algebra.system import System
from pcoh.model.points import Point
from pcoh.semantics.reduction.chain import Chain, Folding
from pcoh.semantics.reduction.results import on_points
from pcoh.semantics.syntax.terms import TypedProgram

_STATES = 3000
_PRODUCTS = 200_000
# Iterating f + this much settles on a point that f lowers, with room for the rounding of floats.
_SLACK = 1e-6


def ceilings(program: TypedProgram) -> dict[Point, Any]:
    """For a small program without parameters whose calls form a cycle; for any other, nothing."""
    if program.parameters:
        return {}
    chain = Chain(program, Folding())
    table = Table(chain.start, overhead=lambda: chain.store.work)
    with suppress(Exhausted):
        if table.explore(_STATES) and table.rational() is None:
            system, unknowns = table.equations()
            if above := _above(system, list(unknowns.values())):
                return on_points(Distribution({value: above[x] for value, x in unknowns.items()}, fmpq())).outcomes
    return {}


def _above(system: System, wanted: list[int]) -> dict[int, fmpq] | None:
    equations: list[Any] = system.equations
    needed = [x for part in components(wanted, lambda x: [y for _, ys in equations[x] for y in ys]) for x in part]
    rounded = {x: [(float(min(weight, fmpq(1 << 64))), ys) for weight, ys in equations[x]] for x in needed}
    guess = dict.fromkeys(needed, 0.0)
    for _ in range(min(2000, _PRODUCTS // max(1, sum(map(len, rounded.values()))))):
        for x, monomials in rounded.items():
            guess[x] = min(1e30, _SLACK + sum(weight * prod(guess[y] for y in ys) for weight, ys in monomials))
    u = {x: fmpq(*value.as_integer_ratio()) for x, value in guess.items()}
    is_above = all(
        u[x] >= sum((weight * prod(u[y] for y in ys) for weight, ys in equations[x]), fmpq()) for x in needed
    )
    return u if is_above else None
