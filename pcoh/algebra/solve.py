"""The least solution in [0, ∞] of a system x = f(x) of polynomials with positive coefficients.

>>> from flint import fmpq
>>> from pcoh.algebra.numbers import to_text
>>> half = fmpq(1, 2)
>>> critical, ternary = [(half, ()), (half, (0, 0))], [(half, ()), (half, (1, 1, 1))]
>>> [to_text(x) for x in least_solution(System([critical, ternary]), [0, 1], 20)]
['1', '-1/2 + sqrt(5)/2']
"""

from collections.abc import Container, Sequence

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.collector import no_collection
from pcoh.algebra.fixpoint.enclosure import enclose
from pcoh.algebra.fixpoint.exact import NeedsCells, exact_values
from pcoh.algebra.fixpoint.structure import Block, Equations, blocks
from pcoh.algebra.linear import Unproved
from pcoh.algebra.numbers import Bounds, Infinity, NoClosedForm, Number
from pcoh.algebra.rational import symbols_of
from pcoh.algebra.system import System
lazy from pcoh.algebra.closed.arithmetic import closed_forms


@no_collection()
def least_solution(system: System, wanted: Sequence[int], digits: int) -> list[Number]:
    """The `wanted` unknowns: exact where that is within reach, else enclosed to `digits`.

    A value that depends on symbols cannot be enclosed, so for that `NoClosedForm` is raised.
    """
    values = _solve(system, wanted, digits)
    infinite = [i for i, value in zip(wanted, values, strict=True) if isinstance(value, Infinity)]
    # A bare ∞ would say nothing of which coefficients are infinite.
    if not _symbolic(system.equations, infinite, ("indeterminate",)).isdisjoint(infinite):
        raise NoClosedForm("its power series has infinite coefficients")
    return values


def _solve(system: System, wanted: Sequence[int], digits: int) -> list[Number]:
    values = exact_values(system.equations, wanted)
    missing = [i for i in wanted if isinstance(values[i], Exhausted)]
    if not missing:
        return [values[i] for i in wanted]
    # What is known exactly is a constant from here on.
    rest: Block = dict(enumerate(system.equations))
    rest |= {i: [(x, ())] if x else [] for i, x in values.items() if not isinstance(x, Exhausted)}
    symbolic = _symbolic(rest, missing)
    if forms := [i for i in missing if i in symbolic]:
        for i in forms:
            if not isinstance(values[i], NeedsCells | Unproved):
                raise NoClosedForm(str(values[i]))
        values.update(zip(forms, closed_forms(rest, forms), strict=True))
    if inexact := [i for i in missing if i not in symbolic]:
        symbolic = _symbolic(rest, [i for group in system.subprobabilities for i in group])
        groups = [[i for i in group if i not in symbolic] for group in system.subprobabilities]
        for i, bounds in zip(inexact, enclose(rest, groups, inexact, digits, ""), strict=True):
            if isinstance(values[i], Exhausted):
                values[i] = bounds.lower if not bounds.width else Bounds(bounds.lower, bounds.upper, str(values[i]))
    return [values[i] for i in wanted]


def enclosing_solution(system: System, wanted: Sequence[int], digits: int) -> list[Bounds]:
    """Bounds on the `wanted` unknowns of a system without symbols, in balls alone."""
    return enclose(system.equations, system.subprobabilities, wanted, digits, "the system was solved in balls")


def _symbolic(
    equations: Equations, wanted: Sequence[int], kinds: Container[str] = ("parameter", "indeterminate")
) -> set[int]:
    """Those of the unknowns that `wanted` needs which depend on a symbol of one of the kinds."""
    found: set[int] = set()
    for block, _ in blocks(equations, wanted):
        terms = [term for terms in block.values() for term in terms]
        symbols = symbols_of(weight for weight, _ in terms)
        if any(symbol.kind in kinds for symbol in symbols) or any(not found.isdisjoint(js) for _, js in terms):
            found.update(block)
    return found
