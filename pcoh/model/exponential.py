"""The exponential. The web of !X is the finite multisets on |X|, and x^! has the entry Π xₐ^m(a) at m.

Each map is fixed by what it does to promotions.

>>> from pcoh.model import Bool
>>> x = Vector(Bool, ["1/2", "1/3"])
>>> promote(x)["[true, true, false]"]
1/12
>>> der(Bool)(promote(x)) == x
True
>>> dig(Bool)(promote(x))["[[true], [true, false], []]"] == promote(promote(x))["[[true], [true, false], []]"]
True
>>> contraction(Bool)(promote(x))["([true], [true])"], weakening(Bool)(promote(x))
(1/4, {(): 1})
>>> forget = Morphism(Bool, One, [[1], [1]])
>>> bang(forget)["[true, false] -> [(), ()]"], bang(forget)(promote(x))["[(), ()]"], promote(forget(x))["[(), ()]"]
(2, 25/36, 25/36)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from pcoh.algebra.numbers import Number, multiply
from pcoh.model.arguments import checked
from pcoh.model.cells import Cells, Line
from pcoh.model.copying import Copies
from pcoh.model.entries import ONE, ZERO, collect, times
from pcoh.model.matrices import Morphism, Vector
from pcoh.model.monoidal import SIDES, bijection, structural
from pcoh.model.points import Constructed, Multiset, Point
from pcoh.model.spaces import One, Space, Top

EMPTY = Multiset()


@checked
def promote(x: Vector) -> Vector:
    """x^!."""
    return Vector(x.space.bang, Promotion(One, x.space.bang, x), proved=x.proved)


@checked
def bang(f: Morphism) -> Morphism:
    """!f : !X → !Y, with (!f)·x^! = (f·x)^!."""
    dom, cod = f.dom.bang, f.cod.bang
    return Morphism(dom, cod, Banged(dom, cod, f.cells), name=f.name and f"!{f.name}", proved=f.proved)


@checked
def der(x: Space) -> Morphism:
    """!X → X, with der·x^! = x."""
    return structural("der", x.bang, x, _element, _singleton)


@checked
def dig(x: Space) -> Morphism:
    """!X → !!X, with dig·x^! = x^!!."""
    return Morphism(x.bang, x.bang.bang, Copies(x.bang, x.bang.bang), name="dig", proved=True)


@checked
def contraction(x: Space) -> Morphism:
    """!X → !X ⊗ !X, which sends x^! to x^! ⊗ x^!."""
    return structural("contraction", x.bang, x.bang @ x.bang, _halves, _union)


@checked
def weakening(x: Space) -> Morphism:
    """!X → 1, which sends x^! to 1."""
    return structural("weakening", x.bang, One, _unit_if_empty, _empty)


@checked
def seely(x: Space, y: Space) -> Morphism:
    """!X ⊗ !Y ≅ !(X & Y), which sends x^! ⊗ y^! to ⟨x, y⟩^!."""
    return bijection("seely", x.bang @ y.bang, (x & y).bang, _tagged, _untagged)


def seely_unit() -> Morphism:
    """1 ≅ !⊤."""
    return bijection("seely", One, Top.bang, _empty, _unit_if_empty)


@checked
def lax_monoidal(x: Space, y: Space) -> Morphism:
    """!X ⊗ !Y → !(X ⊗ Y), which sends x^! ⊗ y^! to (x ⊗ y)^!."""
    return structural("μ", x.bang @ y.bang, (x @ y).bang, _zipped, _unzipped)


@dataclass(frozen=True, eq=False)
class Promotion(Cells):
    vector: Vector

    def entry(self, a: Any, b: Any) -> Number:
        values = {x: self.vector.cells.entry((), x) for x in b.support}
        return multiply(*(values[x] for x in b))

    def _row(self, a: Any) -> Line:
        return {EMPTY: ONE} if self.vector.line == {} else None

    def row_of_length(self, a: Any, length: int) -> Line:
        found = _expanded(Multiset([()] * length), self.vector.cells.row)
        return None if found is None else {m: times(value, fmpq(1, m.orderings())) for m, value in found.items()}


@dataclass(frozen=True, eq=False)
class Banged(Cells):
    """The entry at (m, p) is the coefficient of x^m in (f·x)^p."""

    inner: Cells

    def entry(self, a: Any, b: Any) -> Number:
        if len(a) != len(b):
            return ZERO
        # What is left of m, as multiplicities, once some elements of p have each taken one element of it.
        left: dict[tuple[int, ...], Number] = {tuple(n for _, n in a.counts): ONE}
        for y, copies in b.counts:
            weights = [self.inner.entry(x, y) for x in a.support]
            for _ in range(copies):
                left = collect(
                    ((*rest[:i], n - 1, *rest[i + 1 :]), times(value, weights[i]))
                    for rest, value in left.items()
                    for i, n in enumerate(rest)
                    if n
                )
        return next(iter(left.values()), ZERO)

    def _row(self, a: Any) -> Line:
        found = _expanded(a, self.inner.row)
        return None if found is None else {p: times(n, fmpq(a.orderings(), p.orderings())) for p, n in found.items()}

    def _column(self, b: Any) -> Line:
        return _expanded(b, self.inner.column)

    def length_of_column(self, b: Any) -> int:
        return len(b)


def _expanded(m: Multiset, line: Callable[[Any], Line]) -> Line:
    """The polynomial Π_{a ∈ m} Σ_b line(a)_b·y_b."""
    polynomial: dict[Multiset, Number] = {EMPTY: ONE}
    for a in m:
        if (factor := line(a)) is None:
            return None
        polynomial = collect((p + Multiset([b]), times(u, v)) for p, u in polynomial.items() for b, v in factor.items())
    return polynomial


def _element(m: Multiset) -> tuple[Point, ...]:
    return m.support if len(m) == 1 else ()


def _singleton(a: Point) -> list[Point]:
    return [Multiset([a])]


def _halves(m: Multiset) -> list[Point]:
    return [(part, m - part) for part in m.parts()]


def _union(halves: Any) -> list[Point]:
    return [halves[0] + halves[1]]


def _unit_if_empty(m: Multiset) -> list[Point]:
    return [] if m else [()]


def _empty(unit: Point) -> list[Point]:
    return [EMPTY]


def _tagged(both: Any) -> list[Point]:
    return [Multiset(Constructed(tag, [a]) for tag, m in zip(SIDES, both, strict=True) for a in m)]


def _untagged(m: Any) -> list[Point]:
    return [tuple(Multiset(a.arguments[0] for a in m if a.name == tag) for tag in SIDES)]


def _zipped(both: Any) -> list[Point]:
    left, right = both
    if len(left) != len(right):
        return []
    found = {(EMPTY, right)}
    for a in left:
        found = {(m + Multiset([(a, b)]), rest - Multiset([b])) for m, rest in found for b in rest.support}
    return [m for m, _ in found]


def _unzipped(m: Any) -> list[Point]:
    return [(Multiset(a for a, _ in m), Multiset(b for _, b in m))]
