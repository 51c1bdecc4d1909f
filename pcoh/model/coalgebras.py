"""Commutative comonoids, and the Eilenberg–Moore category Pcoh^!, whose objects are the types of values.

A coalgebra is a space P with h : P → !P such that h ; der = id and h ; dig = h ; !h. It can copy and drop.

>>> from pcoh.model import Bool, Nat, Vector
>>> bit = Coalgebra.of(Bool)
>>> coin = Vector(Bool, ["1/2", "1/2"])
>>> bit.comonoid.copy(coin)
{(true, true): 1/2, (false, false): 1/2}

Its morphisms are the maps with f ; h = h ; !f. Values are such maps, and a coin is not.

>>> is_coalgebra_morphism(Vector(Nat, {3: 1}).morphism).holds
True
>>> is_coalgebra_morphism(coin.morphism)
no: at () -> [true, true] the left side is 1/2 and the right side is 1/4

!X is the free commutative comonoid on X: a map f from a comonoid to X lifts to one map of comonoids into !X.

>>> noise = Morphism(Bool, Bool, [["2/3", "1/3"], [0, 1]])
>>> bit.comonoid.lift(noise)["true -> [true, true, false]"]
4/27
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pcoh.algebra.numbers import Number
from pcoh.errors import PcohError
from pcoh.model.arguments import checked
from pcoh.model.cells import Cells, Line, Ones
from pcoh.model.composition import first_terms, through
from pcoh.model.copying import Copies
from pcoh.model.entries import ONE, at_least, collect, pairing, times
from pcoh.model.equations import Comparison, compare_up_to
from pcoh.model.exponential import bang, contraction, lax_monoidal, weakening
from pcoh.model.matrices import Morphism
from pcoh.model.monoidal import copair, injection
from pcoh.model.points import Multiset
from pcoh.model.spaces import Bang, Flat, Naturals, One, Reals, Space, is_ground, leaves, recursive, require_same


@dataclass(frozen=True, eq=False)
class Comonoid:
    """`copy` : C → C ⊗ C and `discard` : C → 1. `pcoh.proofs.laws.comonoid_laws` checks the laws."""

    copy: Morphism
    discard: Morphism
    lawful: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        require_same(self.copy.cod, self.space @ self.space, "make a comonoid")
        require_same(self.discard.dom >> self.discard.cod, self.space >> One, "make a comonoid")

    @staticmethod
    @checked
    def free(x: Space) -> Comonoid:
        """!X, with contraction and weakening."""
        return Comonoid(contraction(x), weakening(x), lawful=True)

    @property
    def space(self) -> Space:
        return self.copy.dom

    @checked
    def lift(self, f: Morphism) -> Morphism:
        """The one morphism of comonoids g : C → !X with g ; der = f."""
        require_same(f.dom, self.space, "lift")
        lifted = Lifted(f.dom, f.cod.bang, self.copy.cells, self.discard.cells, f.cells)
        return Morphism(f.dom, f.cod.bang, lifted, proved=self.lawful and f.proved)


@dataclass(frozen=True, eq=False)
class Lifted(Cells):
    """The entry at [a₁, …, aₖ] is that of k copies, each sent through f, at (a₁, …, aₖ): any one order will do."""

    copy: Cells
    discard: Cells
    inner: Cells

    def entry(self, a: Any, b: Any) -> Number:
        left: Mapping[Any, Number] = {a: ONE}
        reason = None
        for x in b:
            if (halves := through(left, self.copy.row)) is None:
                halves, reason = first_terms(left, self.copy), f"an infinite sum over the web of {self.copy.cod}"
            left = collect((rest, times(n, self.inner.entry(used, x))) for (used, rest), n in halves.items())
        total = pairing(left, {c: self.discard.entry(c, ()) for c in left})
        return at_least(total, reason) if reason else total

    def _column(self, b: Any) -> Line:
        if not b:
            return self.discard.column(())
        first, *others = b
        line = self.inner.column(first)
        for x in others:
            if line is None or (column := self.inner.column(x)) is None:
                return None
            line = through({(c, d): times(u, v) for c, u in column.items() for d, v in line.items()}, self.copy.column)
        return line


@dataclass(frozen=True, eq=False)
class Coalgebra:
    """A space with its `structure` h : P → !P. `pcoh.proofs.laws.coalgebra_laws` checks the laws."""

    structure: Morphism

    def __post_init__(self) -> None:
        require_same(self.structure.cod, self.space.bang, "make a coalgebra")

    @staticmethod
    @checked
    def of(space: Space) -> Coalgebra:
        """The coalgebra of a space that ⊗, ⊕ and Fix build from flat spaces, Nat and exponentials."""
        for leaf in leaves(space):
            if not isinstance(leaf, Flat | Naturals | Reals | Bang):
                raise PcohError(f"{space} is not a type of values: {leaf} has no coalgebra, but {leaf.bang} has")
        return Coalgebra(Morphism(space, space.bang, Copies(space, space.bang), name="h", proved=True))

    @staticmethod
    def recursive(name: str, body: Callable[[Space], Space]) -> Coalgebra:
        """Fix α. A."""
        return Coalgebra.of(recursive(name, body))

    @property
    def space(self) -> Space:
        return self.structure.dom

    @property
    def _canonical(self) -> bool:
        return isinstance(self.structure.cells, Copies)

    @property
    def comonoid(self) -> Comonoid:
        """copy = h ; contraction ; der ⊗ der, and discard = h ; weakening."""
        p, h = self.space, self.structure
        copy = Morphism(p, p @ p, TwoCopies(p, p @ p, h.cells), name="copy", proved=h.proved)
        discard = Ones(p, One) if self._canonical and is_ground(p) else (h >> weakening(p)).cells
        return Comonoid(copy, Morphism(p, One, discard, name="discard", proved=h.proved), lawful=self._canonical)

    def __matmul__(self, other: Coalgebra) -> Coalgebra:
        if self._canonical and other._canonical:
            return Coalgebra.of(self.space @ other.space)
        return Coalgebra(self.structure @ other.structure >> lax_monoidal(self.space, other.space))

    def __add__(self, other: Coalgebra) -> Coalgebra:
        if self._canonical and other._canonical:
            return Coalgebra.of(self.space + other.space)
        left, right = (bang(injection(self.space, other.space, side)) for side in (0, 1))
        return Coalgebra(copair(self.structure >> left, other.structure >> right))

    def __repr__(self) -> str:
        return f"the coalgebra {self.space}"

    def _repr_latex_(self) -> str:
        return self.structure._repr_latex_()


@dataclass(frozen=True, eq=False)
class TwoCopies(Cells):
    structure: Cells

    def entry(self, a: Any, b: Any) -> Number:
        return self.structure.entry(a, Multiset(b))

    def _row(self, a: Any) -> Line:
        if (row := self.structure.row_of_length(a, 2)) is None:
            return None
        return {halves: value for (x, y), value in row.items() for halves in ((x, y), (y, x))}

    def _column(self, b: Any) -> Line:
        return self.structure.column(Multiset(b))


@checked
def is_coalgebra_morphism(
    f: Morphism, dom: Coalgebra | None = None, cod: Coalgebra | None = None, size: int = 4
) -> Comparison:
    """Whether f ; h = h ; !f at the points up to a size. The coalgebras are by default those of the spaces."""
    dom, cod = dom or Coalgebra.of(f.dom), cod or Coalgebra.of(f.cod)
    return compare_up_to(f >> cod.structure, dom.structure >> bang(f), size)
