"""Lazy matrices. Rows are indexed by the web of the domain, and columns by that of the codomain.

Beside its entries, a matrix may know that a row or a column is finite, and list it. That is what lets a product of
infinite matrices be a finite sum.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import product
from typing import Any

from pcoh.algebra.numbers import Number, add, to_sympy
from pcoh.model.entries import ONE, ZERO, as_entry, collect, times
from pcoh.model.points import Point
from pcoh.model.spaces import Naturals, Space, point_of, unfold

# All the non-zero entries of a row or a column; None if they are not known to be finitely many.
type Line = Mapping[Any, Number] | None
type Images = Callable[[Any], Iterable[Point] | None]


@dataclass(frozen=True, eq=False)
class Cells:
    dom: Space
    cod: Space

    def entry(self, a: Any, b: Any) -> Number:
        raise NotImplementedError

    def _row(self, a: Any) -> Line:
        return None

    def _column(self, b: Any) -> Line:
        return None

    def row_of_length(self, a: Any, length: int) -> Line:
        """The part of a row at the multisets of one length."""
        return None

    def length_of_column(self, b: Any) -> int | None:
        """The length, if there is only one, of the multisets at which a column is not zero."""
        return None

    def term(self, a: Any, b: Any) -> Any:
        """A SymPy formula for the entry, where a point of Nat may be a symbol; None if there is none."""
        return None

    def after(self, first: Cells) -> Cells | None:
        """The composite, if there is a better way to find it than to multiply the matrices."""
        return None

    def row(self, a: Any) -> Line:
        if (0, a) not in self._lines:
            if (found := self._row(a)) is None and self.cod.web.is_small:
                found = collect((b, self.entry(a, b)) for b in self.cod.web)
            self._lines[0, a] = found
        return self._lines[0, a]

    def column(self, b: Any) -> Line:
        if (1, b) not in self._lines:
            if (found := self._column(b)) is None and self.dom.web.is_small:
                found = collect((a, self.entry(a, b)) for a in self.dom.web)
            self._lines[1, b] = found
        return self._lines[1, b]

    def table(self) -> Line:
        """All the non-zero entries, by row and column."""
        if self.dom.web.is_small:
            rows = {a: self.row(a) for a in self.dom.web}
            if None not in rows.values():
                return {(a, b): value for a, row in rows.items() for b, value in (row or {}).items()}
        elif self.cod.web.is_small:
            return _swapped(Transposed(self.cod, self.dom, self).table())
        return None

    @cached_property
    def _lines(self) -> dict[tuple[int, Point], Line]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}


def _swapped(table: Line) -> Line:
    return None if table is None else {(b, a): value for (a, b), value in table.items()}


@dataclass(frozen=True, eq=False)
class Table(Cells):
    values: Mapping[tuple[Any, Any], Number] = field(default_factory=dict)

    def entry(self, a: Any, b: Any) -> Number:
        return self.values.get((a, b), ZERO)

    @cached_property
    def _index(self) -> dict[tuple[int, Point], dict[Point, Number]]:
        index: dict[tuple[int, Point], dict[Point, Number]] = {}
        for (a, b), value in self.values.items():
            index.setdefault((0, a), {})[b] = index.setdefault((1, b), {})[a] = value
        return index

    def _row(self, a: Any) -> Line:
        return self._index.get((0, a), {})

    def _column(self, b: Any) -> Line:
        return self._index.get((1, b), {})

    def table(self) -> Line:
        return self.values


def read_line(space: Space, line: Any) -> Line:
    """A row or a column that a user gave, as a mapping or as pairs."""
    if line is None:
        return None
    pairs = line.items() if isinstance(line, Mapping) else line
    return collect((point_of(space, point), as_entry(value)) for point, value in pairs)


@dataclass(frozen=True, eq=False)
class Callbacks(Cells):
    entries: Callable[[Any, Any], Any]
    rows: Callable[[Any], Any] | None = None
    columns: Callable[[Any], Any] | None = None

    def entry(self, a: Any, b: Any) -> Number:
        return as_entry(self.entries(a, b))

    def _row(self, a: Any) -> Line:
        return None if self.rows is None else read_line(self.cod, self.rows(a))

    def _column(self, b: Any) -> Line:
        return None if self.columns is None else read_line(self.dom, self.columns(b))


@dataclass(frozen=True, eq=False)
class Formula(Cells):
    """A SymPy `Lambda`, with a variable for each side that is Nat. The other sides are 1."""

    formula: Any

    def entry(self, a: Any, b: Any) -> Number:
        return as_entry(self.term(a, b))

    def term(self, a: Any, b: Any) -> Any:
        return self.formula(*(n for n, side in ((a, self.dom), (b, self.cod)) if isinstance(unfold(side), Naturals)))


@dataclass(frozen=True, eq=False)
class Ones(Cells):
    def entry(self, a: Any, b: Any) -> Number:
        return ONE

    def term(self, a: Any, b: Any) -> Any:
        return to_sympy(ONE)


@dataclass(frozen=True, eq=False)
class Relation(Cells):
    """Zeros and ones. `forward` lists a row and `backward` a column; `backward` never answers None."""

    forward: Images
    backward: Images

    def entry(self, a: Any, b: Any) -> Number:
        return (self.column(b) or {}).get(a, ZERO)

    def _row(self, a: Any) -> Line:
        return None if (images := self.forward(a)) is None else dict.fromkeys(images, ONE)

    def _column(self, b: Any) -> Line:
        return dict.fromkeys(self.backward(b) or (), ONE)


@dataclass(frozen=True, eq=False)
class Transposed(Cells):
    inner: Cells

    def entry(self, a: Any, b: Any) -> Number:
        return self.inner.entry(b, a)

    def _row(self, a: Any) -> Line:
        return self.inner.column(a)

    def _column(self, b: Any) -> Line:
        return self.inner.row(b)

    def term(self, a: Any, b: Any) -> Any:
        return self.inner.term(b, a)

    def table(self) -> Line:
        return _swapped(self.inner.values) if isinstance(self.inner, Table) else super().table()


@dataclass(frozen=True, eq=False)
class Kronecker(Cells):
    left: Cells
    right: Cells

    def entry(self, a: Any, b: Any) -> Number:
        first = self.left.entry(a[0], b[0])
        return ZERO if first == ZERO else times(first, self.right.entry(a[1], b[1]))

    def _row(self, a: Any) -> Line:
        return _outer(self.left.row(a[0]), self.right.row(a[1]))

    def _column(self, b: Any) -> Line:
        return _outer(self.left.column(b[0]), self.right.column(b[1]))


def _outer(left: Line, right: Line) -> Line:
    if left == {} or right == {}:
        return {}
    if left is None or right is None:
        return None
    return {(a, b): times(u, v) for (a, u), (b, v) in product(left.items(), right.items())}


@dataclass(frozen=True, eq=False)
class Combination(Cells):
    """A linear combination."""

    terms: tuple[tuple[Number, Cells], ...]

    def entry(self, a: Any, b: Any) -> Number:
        return add(*(times(weight, part.entry(a, b)) for weight, part in self.terms))

    def _row(self, a: Any) -> Line:
        return self._combined([part.row(a) for _, part in self.terms])

    def _column(self, b: Any) -> Line:
        return self._combined([part.column(b) for _, part in self.terms])

    def table(self) -> Line:
        return self._combined([part.table() for _, part in self.terms])

    def term(self, a: Any, b: Any) -> Any:
        parts = [(to_sympy(weight), part.term(a, b)) for weight, part in self.terms]
        if all(hasattr(weight, "free_symbols") and term is not None for weight, term in parts):
            return sum((weight * term for weight, term in parts), to_sympy(ZERO))
        return None

    def _combined(self, lines: list[Line]) -> Line:
        if None in lines:
            return None
        return collect(
            (point, times(weight, value))
            for (weight, _), line in zip(self.terms, lines, strict=True)
            for point, value in (line or {}).items()
        )


def combination(dom: Space, cod: Space, terms: Iterable[tuple[Number, Cells]]) -> Cells:
    """Flat, so that a long sum is not a deep one."""
    flat = collect(
        (part, times(weight, factor))
        for weight, term in terms
        for factor, part in (term.terms if isinstance(term, Combination) else [(ONE, term)])
    )
    return Combination(dom, cod, tuple((weight, part) for part, weight in flat.items()))
