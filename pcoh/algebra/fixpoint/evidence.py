"""Why a solution is the least one, component by component, in a form that can be checked without the solver.

>>> half = fmpq(1, 2)
>>> evidence(System([[(half, ()), (half, (0, 0))]]), [0], 20)
[Exact(values={0: 1}, vector={0: 1}, field=None)]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import ctx, fmpq

from pcoh.algebra.algebraic import Field, Real, common_field, precisions, real_roots
from pcoh.algebra.bounds import Bounds, Infinity
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.fixpoint.enclosure import enclosed_components
from pcoh.algebra.fixpoint.exact import contraction, exact_values
from pcoh.algebra.fixpoint.structure import blocks, localise
from pcoh.algebra.system import System


@dataclass(frozen=True)
class Exact:
    """The values of a component, which are a fixpoint given those of the earlier ones.

    If it is a cycle, it is strongly connected, none of it is 0, and `vector` is a v > 0 with J·v ≤ v. If it is not,
    `vector` is None; an unknown that no finite derivation makes positive is such a component, with the value 0.
    All numbers of all components lie in `field`, or are rational if it is None: see `Field.coordinates` and `interval`.
    """

    values: dict[int, Real]
    vector: dict[int, Real] | None
    field: Field | None


@dataclass(frozen=True)
class Enclosed:
    """Rational bounds l and u on a component, for which f(u) ≤ u and l ≤ f(l), each given the earlier bounds.

    If it is a cycle, `vector` is a v > 0 with J(l)·v < v, or None if l is only an iterate from 0. An upper bound may be
    ∞, and those of the unknowns in `capped` are 1 minus the other lower bounds of a group of subprobabilities.
    """

    bounds: dict[int, Bounds]
    vector: dict[int, fmpq] | None
    capped: frozenset[int]


def evidence(system: System, wanted: Sequence[int], digits: int) -> list[Exact] | list[Enclosed]:
    """For a system without symbols, the components that `wanted` needs, each after those that it depends on.

    They are exact if all their values are finite and lie in one number field that is within reach.
    """
    try:
        return _exact(system, wanted)
    except Exhausted:
        with ctx.workprec(8 * digits + 64):
            return [
                Enclosed(*parts) for parts in enclosed_components(system.equations, system.subprobabilities, wanted)
            ]


def _exact(system: System, wanted: Sequence[int]) -> list[Exact]:
    values = exact_values(system.equations, wanted)
    if any(isinstance(value, Exhausted | Infinity) for value in values.values()):
        raise Exhausted("a value is infinite or out of reach")
    found: list[tuple[dict[int, Real], Any]] = []
    for block, cyclic in blocks(system.equations, wanted):
        own = {i: values[i] for i in block}
        found.append((own, contraction(localise(block, values), own) if cyclic else None))
    field = common_field([x for own, vector in found for x in (*own.values(), *(vector or {}).values())])
    return [Exact(own, vector, field) for own, vector in found]


def interval(field: Field) -> tuple[fmpq, fmpq]:
    """Rational ends between which the generator is the only root of its polynomial."""
    for bits in precisions():
        with ctx.workprec(2 * bits):
            ends = [(r.lower().fmpq(), r.upper().fmpq()) for r in real_roots(field.modulus.numer(), bits)]
        lower, upper = ends.pop(field.index)
        if all(b < lower or upper < a for a, b in ends):
            break
    return lower, upper
