"""The coalgebra h : P → !P of a space built by ⊗, ⊕ and Fix from flat spaces and exponentials.

Its matrix is a relation: h(a, [a₁, …, aₖ]) is 1 when the aᵢ merge into a. Points merge when they are the same but for
their multisets, which add up. So a number is copied as it is, and the uses of a thunk are shared among its copies.
On !X this is dig.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

from pcoh.algebra.numbers import Number
from pcoh.model.cells import Cells, Line
from pcoh.model.entries import ONE, ZERO
from pcoh.model.points import Constructed, Multiset, Point
from pcoh.model.spaces import Bang, Space, Sum, Tensor, fields_of, is_ground, unfold
from pcoh.trampoline import Recursion, each, run


@dataclass(frozen=True, eq=False)
class Copies(Cells):
    def entry(self, a: Any, b: Any) -> Number:
        line = self.column(b) if b else self.row_of_length(a, 0)
        return ONE if (a if b else b) in (line or {}) else ZERO

    def row_of_length(self, a: Any, length: int) -> Line:
        return {Multiset(parts): ONE for parts in run(_splits(self.dom, a, length))}

    def _column(self, b: Any) -> Line:
        if not b:
            unused = _unused(self.dom, frozenset())
            return None if unused is None else dict.fromkeys(unused, ONE)
        merged = run(_merge(self.dom, list(b)))
        return {} if merged is None else {merged: ONE}


def _components(space: Space, a: Any) -> list[tuple[Space, Point]] | None:
    """The parts of a pair or of a constructed point, with their spaces."""
    if isinstance(space, Tensor):
        return [(space.left, a[0]), (space.right, a[1])]
    if isinstance(space, Sum):
        return list(zip(fields_of(space, a.name) or (), a.arguments, strict=True))
    return None


def _like(a: Any, parts: Sequence[Point]) -> Point:
    return tuple(parts) if isinstance(a, tuple) else Constructed(a.name, parts)


def _merge(space: Space, points: Sequence[Any]) -> Recursion[Point | None]:
    first: Point = points[0]
    if isinstance(space := unfold(space), Bang):
        return Multiset(counts=[pair for m in points for pair in m.counts])
    if (components := _components(space, first)) is None:
        return first if len(set(points)) == 1 else None
    if isinstance(first, Constructed):
        if any(a.name != first.name for a in points):
            return None
        points = [a.arguments for a in points]
    parts = yield each(_merge(part, [a[i] for a in points]) for i, (part, _) in enumerate(components))
    return None if any(part is None for part in parts) else _like(first, parts)


def _splits(space: Space, a: Any, k: int) -> Recursion[list[tuple[Point, ...]]]:
    """The lists of k points that merge into a."""
    if isinstance(space := unfold(space), Bang):
        shares = product(*(combinations_with_replacement(range(k), n) for _, n in a.counts))
        return [
            tuple(Multiset(counts=[(x, to.count(i)) for x, to in zip(a.support, share, strict=True)]) for i in range(k))
            for share in shares
        ]
    if (components := _components(space, a)) is None:
        return [(a,) * k]
    choices = yield each(_splits(part, x, k) for part, x in components)
    return [tuple(_like(a, [split[i] for split in choice]) for i in range(k)) for choice in product(*choices)]


def _unused(space: Space, inside: frozenset[Space]) -> list[Point] | None:
    """The points whose multisets are all empty, if they are finitely many."""
    if space in inside:
        return None
    inside |= {space}
    match space := unfold(space):
        case Bang():
            return [Multiset()]
        case Tensor(left, right):
            shapes: list[tuple[Point, Sequence[Space]]] = [((), (left, right))]
        case Sum(cases) if not is_ground(space):
            shapes = [(Constructed(name), parts) for name, parts in cases]
        case _:
            return list(space.web) if space.web.is_small else None
    found = []
    for shape, parts in shapes:
        choices = [_unused(part, inside) for part in parts]
        if None in choices:
            return None
        found += [_like(shape, choice) for choice in product(*(choice or () for choice in choices))]
    return found
