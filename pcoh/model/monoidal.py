"""The structure of Pcoh: symmetric monoidal closed, with products & and coproducts ⊕.

>>> from pcoh.model import Bool
>>> symmetry(Bool, One) >> symmetry(One, Bool) == identity(Bool @ One)
True
>>> both = Morphism(Bool @ Bool, Bool, {((a, b), a and b): 1 for a, b in (Bool @ Bool).web})
>>> curry(both) @ identity(Bool) >> evaluation(Bool, Bool) == both == uncurry(curry(both))
True
>>> pair(both, both) >> projection(Bool, Bool, 1) == both == injection(both.dom, both.dom, 0) >> copair(both, both)
True
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pcoh.algebra.numbers import Number
from pcoh.errors import PcohError
from pcoh.model.arguments import checked
from pcoh.model.cells import Cells, Images, Line, Relation, Transposed
from pcoh.model.matrices import Morphism
from pcoh.model.points import Arrow, Constructed, Point
from pcoh.model.spaces import Hom, One, Space, Tensor, require_same, unfold

SIDES = ("inl", "inr")


def structural(name: str, dom: Space, cod: Space, forward: Images, backward: Images) -> Morphism:
    """A morphism whose matrix is a relation."""
    return Morphism(dom, cod, Relation(dom, cod, forward, backward), name=name, proved=True)


@checked
def inverse(isomorphism: Morphism) -> Morphism:
    """The inverse of a structural isomorphism: a symmetry, an associator, a unitor or a Seely map."""
    if not isinstance(cells := isomorphism.cells, Bijection):
        raise PcohError(f"{isomorphism} is not a structural isomorphism")
    return bijection(f"{isomorphism.name}⁻¹", isomorphism.cod, isomorphism.dom, cells.backward, cells.forward)


@dataclass(frozen=True, eq=False)
class Bijection(Relation):
    pass


def bijection(name: str, dom: Space, cod: Space, forward: Images, backward: Images) -> Morphism:
    return Morphism(dom, cod, Bijection(dom, cod, forward, backward), name=name, proved=True)


@checked
def identity(x: Space) -> Morphism:
    return bijection("id", x, x, _itself, _itself)


@checked
def symmetry(x: Space, y: Space) -> Morphism:
    """X ⊗ Y → Y ⊗ X."""
    return bijection("σ", x @ y, y @ x, _swap, _swap)


@checked
def associator(x: Space, y: Space, z: Space) -> Morphism:
    """(X ⊗ Y) ⊗ Z → X ⊗ (Y ⊗ Z)."""
    return bijection("α", (x @ y) @ z, x @ (y @ z), _to_right, _to_left)


@checked
def left_unitor(x: Space) -> Morphism:
    """1 ⊗ X → X."""
    return bijection("λ", One @ x, x, partial(_component, 1), partial(_with_unit, 1))


@checked
def right_unitor(x: Space) -> Morphism:
    """X ⊗ 1 → X."""
    return bijection("ρ", x @ One, x, partial(_component, 0), partial(_with_unit, 0))


@checked
def evaluation(x: Space, y: Space) -> Morphism:
    """(X ⊸ Y) ⊗ X → Y."""
    dom = (x >> y) @ x
    return Morphism(dom, y, Uncurried(dom, y, identity(x >> y).cells), name="ev", proved=True)


@checked
def curry(f: Morphism) -> Morphism:
    """From Z ⊗ X → Y to Z → X ⊸ Y."""
    if not isinstance(dom := unfold(f.dom), Tensor):
        raise PcohError(f"cannot curry: {f.dom} is not a tensor product")
    cod = dom.right >> f.cod
    return Morphism(dom.left, cod, Curried(dom.left, cod, f.cells, dom.right), proved=f.proved)


@checked
def uncurry(f: Morphism) -> Morphism:
    """From Z → X ⊸ Y to Z ⊗ X → Y."""
    if not isinstance(cod := unfold(f.cod), Hom):
        raise PcohError(f"cannot uncurry: {f.cod} is not a space of functions")
    dom = f.dom @ cod.domain
    return Morphism(dom, cod.codomain, Uncurried(dom, cod.codomain, f.cells), proved=f.proved)


@checked
def injection(x: Space, y: Space, side: int) -> Morphism:
    """X → X ⊕ Y for side 0, and Y → X ⊕ Y for side 1."""
    tag = side_name(side)
    return structural(tag, (x, y)[side], x + y, partial(_tag, tag), partial(_untag, tag))


@checked
def projection(x: Space, y: Space, side: int) -> Morphism:
    """X & Y → X for side 0, and X & Y → Y for side 1."""
    tag = side_name(side)
    return structural(f"π{side}", x & y, (x, y)[side], partial(_untag, tag), partial(_tag, tag))


@checked
def pair(f: Morphism, g: Morphism) -> Morphism:
    """⟨f, g⟩ : Z → X & Y."""
    require_same(f.dom, g.dom, "pair")
    cod = f.cod & g.cod
    return Morphism(f.dom, cod, Paired(f.dom, cod, (f.cells, g.cells)), proved=f.proved and g.proved)


@checked
def copair(f: Morphism, g: Morphism) -> Morphism:
    """[f, g] : X ⊕ Y → Z."""
    require_same(f.cod, g.cod, "copair")
    dom = f.dom + g.dom
    paired = pair(f.transpose(), g.transpose())
    return Morphism(dom, f.cod, Transposed(dom, f.cod, paired.cells), proved=paired.proved)


def side_name(side: int) -> str:
    if side not in (0, 1):
        raise PcohError(f"a side is 0 or 1, not {side!r}")
    return SIDES[side]


def _itself(a: Point) -> list[Point]:
    return [a]


def _swap(a: Any) -> list[Point]:
    return [(a[1], a[0])]


def _to_right(a: Any) -> list[Point]:
    return [(a[0][0], (a[0][1], a[1]))]


def _to_left(a: Any) -> list[Point]:
    return [((a[0], a[1][0]), a[1][1])]


def _component(side: int, a: Any) -> list[Point]:
    return [a[side]]


def _with_unit(side: int, a: Point) -> list[Point]:
    return [((), a) if side else (a, ())]


def _tag(name: str, a: Point) -> list[Point]:
    return [Constructed(name, [a])]


def _untag(name: str, a: Constructed) -> tuple[Point, ...]:
    return a.arguments if a.name == name else ()


@dataclass(frozen=True, eq=False)
class Curried(Cells):
    inner: Cells
    argument: Space

    def entry(self, a: Any, b: Any) -> Number:
        return self.inner.entry((a, b.argument), b.result)

    def _row(self, a: Any) -> Line:
        if not self.argument.web.is_small:
            table = self.inner.table()
            return None if table is None else {Arrow(x, y): n for ((z, x), y), n in table.items() if z == a}
        rows = {x: self.inner.row((a, x)) for x in self.argument.web}
        if None in rows.values():
            return None
        return {Arrow(x, y): value for x, row in rows.items() for y, value in (row or {}).items()}

    def _column(self, b: Any) -> Line:
        column = self.inner.column(b.result)
        return None if column is None else {z: value for (z, x), value in column.items() if x == b.argument}


@dataclass(frozen=True, eq=False)
class Uncurried(Cells):
    inner: Cells

    def entry(self, a: Any, b: Any) -> Number:
        return self.inner.entry(a[0], Arrow(a[1], b))

    def _row(self, a: Any) -> Line:
        row = self.inner.row(a[0])
        return None if row is None else {f.result: value for f, value in row.items() if f.argument == a[1]}

    def _column(self, b: Any) -> Line:
        assert isinstance(self.dom, Tensor)
        if not self.dom.right.web.is_small:
            return None
        columns = {x: self.inner.column(Arrow(x, b)) for x in self.dom.right.web}
        if None in columns.values():
            return None
        return {(z, x): value for x, column in columns.items() for z, value in (column or {}).items()}


@dataclass(frozen=True, eq=False)
class Paired(Cells):
    sides: tuple[Cells, Cells]

    def entry(self, a: Any, b: Any) -> Number:
        return self.sides[SIDES.index(b.name)].entry(a, b.arguments[0])

    def _row(self, a: Any) -> Line:
        rows = [side.row(a) for side in self.sides]
        if None in rows:
            return None
        return {Constructed(tag, [b]): n for tag, row in zip(SIDES, rows, strict=True) for b, n in (row or {}).items()}

    def _column(self, b: Any) -> Line:
        return self.sides[SIDES.index(b.name)].column(b.arguments[0])
