"""A mapping and a list that show themselves as tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from pcoh.algebra.numbers import Number, to_sympy
from pcoh.algebra.typeset import to_html
from pcoh.api.report import FEW_ROWS, Report, Row
from pcoh.markup import html_math, html_output, html_remark, html_table
from pcoh.model.points import Point, show_point
from pcoh.semantics.syntax.program import Program
lazy from pcoh.semantics.syntax.typeset import html


class Entries(Mapping[Point, Any]):
    """From web points to SymPy expressions or bounds. It cannot be changed."""

    def __init__(self, numbers: Mapping[Point, Number]) -> None:
        self._values = {point: to_sympy(number) for point, number in numbers.items()}

    def __getitem__(self, point: Point) -> Any:
        return self._values[point]

    def __iter__(self) -> Iterator[Point]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def _repr_html_(self) -> str:
        rows = [Row(show_point(point), value) for point, value in self.items()]
        return Report("", "", rows, notes=["No entries."] * (not rows)).abridged().html()


class Steps(list[tuple[Program, Any]]):
    """Each term that one step can lead to, with its probability."""

    def _repr_html_(self) -> str:
        rows = [[html_math(f"→<sup>{to_html(p)}</sup>"), html(term, main=True)] for term, p in self[:FEW_ROWS]]
        note = html_remark(f"Abridged: the first {FEW_ROWS} of {len(self):,} terms.") * (len(self) > FEW_ROWS)
        return html_output(html_table(rows), note)
