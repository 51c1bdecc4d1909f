"""Proofs for loops that do not close: the normal forms are equal when fixpoints are left as an unknown operator.

Each side is tried with several unfoldings, by the laws fix F = F (fix F) = fix (F ∘ F).
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import Weight
from pcoh.semantics.compiler import core as c
from pcoh.semantics.normal.fixpoints import Loop, Unfolding, abstract_loops, loops
from pcoh.semantics.normal.forms import Normaliser

_MOST_VARIANTS = 24
# The part of the budget for one variant.
_VARIANT = 4
_UNFOLDINGS = [Unfolding(0), Unfolding(1), Unfolding(0, 2), Unfolding(2), Unfolding(0, 3), Unfolding(3)]


def equal_by_laws(left: c.Core, right: c.Core, states: int) -> bool:
    normaliser = Normaliser()
    # The variants of each side that have a normal form.
    sides: tuple[list[c.Core], list[c.Core]] = [], []
    for choices in islice(zip_longest(_variants(left), _variants(right)), _MOST_VARIANTS):
        for program, unfoldings, side in zip((left, right), choices, sides, strict=True):
            if unfoldings is None or normaliser.algebra.work > states:
                continue
            with suppress(Exhausted):
                variant = abstract_loops(program, unfoldings)
                forms: list[Weight] = normaliser.forms([variant, *sides[0], *sides[1]], states // _VARIANT)
                if forms[0] in (forms[1 + len(sides[0]) :] if side is sides[0] else forms[1 : 1 + len(sides[0])]):
                    return True
                side.append(variant)
    return False


def _variants(program: c.Core) -> Iterator[dict[Loop, Unfolding]]:
    """All loops alike; then one loop solved or unfolded, and the others not; then the other way round."""
    found = loops(program)
    plain = dict.fromkeys(found, Unfolding())
    for unfolding in _UNFOLDINGS if found else ():
        yield dict.fromkeys(found, unfolding)
    for loop in found if len(found) > 1 else ():
        yield {other: unfolding for other, unfolding in plain.items() if other is not loop}
        yield plain | {loop: Unfolding(1)}
        yield {loop: Unfolding(1)}
        yield {loop: Unfolding()}
    yield {}
