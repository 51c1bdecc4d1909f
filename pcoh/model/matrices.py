"""Vectors, and the category Pcoh: a morphism X → Y is a matrix on |X| × |Y| that sends P(X) into P(Y).

Rows are inputs and columns are outputs, so `f >> g` is the product of the matrices in that order.

>>> from pcoh.model import Bool, identity
>>> noise = Morphism(Bool, Bool, [["2/3", "1/3"], [0, 1]])
>>> (noise >> noise).block()
       true  false
 true   4/9    5/9
false     0      1
>>> noise(Vector(Bool, {True: "1/2"}))
{true: 1/3, false: 1/6}
>>> identity(Bool) >> noise == noise == noise.transpose().transpose()
True
>>> (noise @ noise) >> (noise @ noise) == (noise >> noise) @ (noise >> noise)
True

Any non-negative matrix can be built, and `is_morphism` says whether it belongs.

>>> (2 * noise).is_morphism()
no: on the argument {true: 1} the mass is 2
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from pcoh.algebra import numbers
from pcoh.algebra.numbers import Number
from pcoh.algebra.typeset import to_html
from pcoh.errors import PcohError
from pcoh.markup import html_formula, html_math, html_output, html_remark, html_table, latex_name
from pcoh.model import cells as lazy
from pcoh.model.blocks import Block
from pcoh.model.cells import Cells, Line
from pcoh.model.composition import compose
from pcoh.model.display import space_latex
from pcoh.model.entries import ONE, ZERO, as_entry, collect
from pcoh.model.points import Arrow, Point, as_point, order, show_point, size
from pcoh.model.spaces import Nat, One, Space, point_of, require_same, same
lazy from pcoh.model.membership import is_member, is_morphism, norm
lazy from pcoh.model.verdicts import Verdict

SHOWN = 6


def by_size(point: Point) -> tuple[int, Any]:
    return size(point), order(point)


def vector_text(entries: Mapping[Any, Number], more: bool = False) -> str:
    shown = [f"{show_point(a)}: {numbers.to_text(entries[a])}" for a in sorted(entries, key=by_size)]
    return "{" + ", ".join([*shown, *["…"] * more]) + "}"


def position(dom: Space, cod: Space, index: Any) -> tuple[Point, Point]:
    """The row and the column in `"a -> b"`, `Arrow(a, b)` or `(a, b)`."""
    match as_point(index) if isinstance(index, str) else index:
        case Arrow(a, b) | (a, b):
            return point_of(dom, a), point_of(cod, b)
    raise PcohError(f"an entry is named by a point of {dom} and one of {cod}, as in f['a -> b'], and not by {index!r}")


def _read(dom: Space, cod: Space, entries: Any, rows: Any = None, columns: Any = None) -> Cells:
    for space in dom, cod:
        if not isinstance(space, Space):
            raise PcohError(f"{space!r} is not a space")
    if isinstance(entries, Cells):
        return entries
    if isinstance(entries, Mapping):
        return lazy.Table(dom, cod, collect((position(dom, cod, key), as_entry(n)) for key, n in entries.items()))
    if getattr(entries, "is_Function", False) and hasattr(entries, "signature"):
        if not {dom, cod} <= {Nat, One} or len(entries.variables) != [dom, cod].count(Nat):
            raise PcohError("a Lambda gives the entries between Nat and 1, with one variable for each Nat")
        return lazy.Formula(dom, cod, entries)
    if callable(entries):
        return lazy.Callbacks(dom, cod, entries, rows, columns)
    listed = entries.tolist() if hasattr(entries, "tolist") else entries
    table = {(a, b): n for a, row in _beside(dom, listed) for b, n in _beside(cod, row)}
    return _read(dom, cod, table)


def _beside(space: Space, values: Any) -> Iterable[tuple[Point, Any]]:
    if not isinstance(values, Sequence) or isinstance(values, str) or not space.web.is_finite:
        raise PcohError("give the entries as a dictionary or a function, or on a finite web as a list")
    if len(points := list(space.web)) != len(values):
        raise PcohError(f"the web of {space} has {len(points)} points, and the list has {len(values)}")
    return zip(points, values, strict=True)


def _equal(left: Cells, right: Cells) -> bool:
    if left is right or not (same(left.dom, right.dom) and same(left.cod, right.cod)):
        return left is right
    one, other = left.table(), right.table()
    if one is not None and other is not None:
        verdicts = [numbers.equal(one.get(key, ZERO), other.get(key, ZERO)) for key in {*one, *other}]
        if False in verdicts or None not in verdicts:
            return all(verdicts)
    raise PcohError("== needs finitely many exact entries; compare up to a size with pcoh.proofs.laws.check_equation")


@dataclass(frozen=True, eq=False, init=False)
class Vector:
    """A non-negative vector on a web: a dictionary, a list on a finite web, a function, or on Nat a SymPy `Lambda`.

    `proved` records that it is in P(X) by construction.
    """

    space: Space
    cells: Cells
    proved: bool

    def __init__(self, space: Space, entries: Any = None, *, proved: bool = False) -> None:
        if isinstance(entries, Vector):
            require_same(entries.space, space, "take this vector")
            entries, proved = entries.cells, entries.proved
        elif entries is None or isinstance(entries, Mapping):
            entries = {((), a): value for a, value in (entries or {}).items()}
        elif not callable(entries) and not isinstance(entries, Cells):
            entries = [entries.tolist() if hasattr(entries, "tolist") else entries]
        elif not hasattr(entries, "signature") and callable(entries):
            entries = partial(_second, entries)
        vars(self).update(space=space, cells=_read(One, space, entries), proved=proved)

    def __getitem__(self, point: Any) -> Any:
        return numbers.to_sympy(self.cells.entry((), point_of(self.space, point)))

    __iter__ = None

    @property
    def line(self) -> Line:
        return self.cells.row(())

    @property
    def entries(self) -> dict[Point, Any]:
        """The non-zero entries, when they are finitely many."""
        if (line := self.line) is None:
            raise PcohError("this vector is not known to have finite support: ask for one entry at a time")
        return {a: numbers.to_sympy(line[a]) for a in sorted(line, key=by_size)}

    @property
    def morphism(self) -> Morphism:
        """The same thing as a morphism 1 → X."""
        return Morphism(One, self.space, self.cells, proved=self.proved)

    @property
    def mass(self) -> Any:
        """The sum of the entries."""
        return numbers.to_sympy(compose(self.cells, lazy.Ones(self.space, One)).entry((), ()))

    def pairing(self, other: Vector) -> Any:
        """⟨x, y⟩ = Σ xₐyₐ, for y on the web of X^⊥."""
        if not same(other.space, self.space):
            require_same(other.space, self.space.dual, "pair these vectors")
        return numbers.to_sympy(compose(self.cells, lazy.Transposed(self.space, One, other.cells)).entry((), ()))

    @property
    def norm(self) -> Any:
        """The least r such that the vector is in r·P(X)."""
        return numbers.to_sympy(norm(self))

    def is_member(self) -> Verdict:
        """Whether it is in P(X). The witness that it is not is a vector of P(X)^⊥."""
        return is_member(self)

    def __add__(self, other: Vector) -> Vector:
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.space, (self.morphism + other.morphism).cells)

    def __mul__(self, scalar: Any) -> Vector:
        return Vector(self.space, (self.morphism * scalar).cells)

    __rmul__ = __mul__

    def __matmul__(self, other: Vector) -> Vector:
        if not isinstance(other, Vector):
            return NotImplemented
        copy = Morphism(One, One @ One, [[1]], proved=True)
        both = copy >> self.morphism @ other.morphism
        return Vector(both.cod, both.cells, proved=both.proved)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mapping):
            other = Vector(self.space, other)
        return _equal(self.cells, other.cells) if isinstance(other, Vector) else NotImplemented

    def _shown(self) -> tuple[Mapping[Point, Number], bool]:
        if (line := self.line) is None:
            return collect((a, self.cells.entry((), a)) for a in islice(self.space.web, SHOWN)), True
        return {a: line[a] for a in sorted(line, key=by_size)[: 4 * SHOWN]}, len(line) > 4 * SHOWN

    def __repr__(self) -> str:
        return vector_text(*self._shown())

    def _block(self) -> Block:
        shown, more = self._shown()
        return Block(((),), tuple(shown), (tuple(shown.values()),), (False, more))

    def _repr_latex_(self) -> str:
        return self._block()._repr_latex_()

    def _repr_html_(self) -> str:
        shown, more = self._shown()
        rows = [[html_formula(show_point(a)), html_math(to_html(number))] for a, number in shown.items()]
        heading = f"{'a' if rows or more else 'the zero'} vector on the web of {html_formula(str(self.space))}"
        return html_output(heading, html_table(rows), html_remark("Abridged: the entries at small points.") * more)


def _second(entry: Callable[[Any], Any], unit: Point, a: Point) -> Any:
    return entry(a)


@dataclass(frozen=True, eq=False, init=False)
class Morphism:
    """A non-negative matrix: a dictionary, a list of rows on finite webs, a function, or on Nat a SymPy `Lambda`.

    Beside a function, `row(a)` and `column(b)` may list the non-zero entries, or answer None; finite ones keep
    composites exact. `proved` records that the matrix is a morphism by construction.
    """

    dom: Space
    cod: Space
    cells: Cells
    name: str | None
    proved: bool

    def __init__(
        self,
        dom: Space,
        cod: Space,
        entries: Any,
        *,
        row: Callable[[Any], Any] | None = None,
        column: Callable[[Any], Any] | None = None,
        name: str | None = None,
        proved: bool = False,
    ) -> None:
        vars(self).update(dom=dom, cod=cod, cells=_read(dom, cod, entries, row, column), name=name, proved=proved)

    def __getitem__(self, index: Any) -> Any:
        return numbers.to_sympy(self.cells.entry(*position(self.dom, self.cod, index)))

    __iter__ = None

    def __call__(self, argument: Any) -> Vector:
        vector = Vector(self.dom, argument)
        return Vector(self.cod, compose(vector.cells, self.cells), proved=self.proved and vector.proved)

    def __rshift__(self, other: Morphism) -> Morphism:
        if not isinstance(other, Morphism):
            return NotImplemented
        require_same(self.cod, other.dom, "compose")
        return Morphism(self.dom, other.cod, compose(self.cells, other.cells), proved=self.proved and other.proved)

    def __matmul__(self, other: Morphism) -> Morphism:
        if not isinstance(other, Morphism):
            return NotImplemented
        dom, cod = self.dom @ other.dom, self.cod @ other.cod
        both = lazy.Kronecker(dom, cod, self.cells, other.cells)
        return Morphism(dom, cod, both, proved=self.proved and other.proved)

    def __add__(self, other: Morphism) -> Morphism:
        if not isinstance(other, Morphism):
            return NotImplemented
        require_same(self.dom >> self.cod, other.dom >> other.cod, "add")
        return Morphism(
            self.dom, self.cod, lazy.combination(self.dom, self.cod, [(ONE, self.cells), (ONE, other.cells)])
        )

    def __mul__(self, scalar: Any) -> Morphism:
        return Morphism(self.dom, self.cod, lazy.combination(self.dom, self.cod, [(as_entry(scalar), self.cells)]))

    __rmul__ = __mul__

    def transpose(self) -> Morphism:
        """f^⊥ : Y^⊥ → X^⊥."""
        dom, cod = self.cod.dual, self.dom.dual
        return Morphism(dom, cod, lazy.Transposed(dom, cod, self.cells), proved=self.proved)

    def is_morphism(self) -> Verdict:
        """Whether it sends P(X) into P(Y). The witness that it does not is an argument."""
        return is_morphism(self)

    def block(self, rows: int | Iterable[Any] | None = None, columns: int | Iterable[Any] | None = None) -> Block:
        """The entries at some points, or up to a size; by default all of a finite web, and the start of another."""
        (above, more_rows), (beside, more_columns) = _points(self.dom, rows), _points(self.cod, columns)
        values = tuple(tuple(self.cells.entry(a, b) for b in beside) for a in above)
        return Block(above, beside, values, (more_rows, more_columns))

    def abridged(self) -> Block:
        """The first rows and columns; none if a web cannot be listed."""
        try:
            rows, columns = (list(islice(space.web, SHOWN + 1)) for space in (self.dom, self.cod))
        except PcohError:
            return Block((), (), (), (True, True))
        block = self.block(rows[:SHOWN], columns[:SHOWN])
        return replace(block, more=(len(rows) > SHOWN, len(columns) > SHOWN))

    def __eq__(self, other: object) -> bool:
        return _equal(self.cells, other.cells) if isinstance(other, Morphism) else NotImplemented

    def __repr__(self) -> str:
        return f"{self.name or 'matrix'} : {self.dom} → {self.cod}"

    def _repr_latex_(self) -> str:
        return rf"${latex_name(self.name or 'matrix')} : {space_latex(self.dom)} \to {space_latex(self.cod)}$"

    def _repr_html_(self) -> str:
        return self.abridged().html(html_formula(repr(self)))


def _points(space: Space, wanted: int | Iterable[Any] | None) -> tuple[tuple[Point, ...], bool]:
    if isinstance(wanted, int):
        points = tuple(space.web.up_to(wanted))
    elif wanted is None:
        points = tuple(islice(space.web, None if space.web.is_finite else SHOWN))
    else:
        return tuple(point_of(space, a) for a in wanted), False
    return points, len(points) != space.web.count
