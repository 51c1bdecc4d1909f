"""Finite blocks of matrices, with labelled rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

lazy import numpy
lazy from sympy import ImmutableMatrix

from pcoh.algebra import numbers
from pcoh.algebra.numbers import Bounds, Number
from pcoh.algebra.typeset import to_html
from pcoh.errors import PcohError
from pcoh.markup import html_formula, html_math, html_output, html_remark, html_table, latex_point
from pcoh.model.points import Point, show_point

# How many rows and columns a notebook shows.
TALLEST, WIDEST = 30, 16


@dataclass(frozen=True)
class Block:
    """`values[i][j]` is the entry at `rows[i]` and `columns[j]`. `more` says whether rows and columns were left out."""

    rows: tuple[Point, ...]
    columns: tuple[Point, ...]
    values: tuple[tuple[Number, ...], ...]
    more: tuple[bool, bool] = (False, False)

    def sympy(self) -> Any:
        """A SymPy matrix, in the order of `rows` and `columns`."""
        return ImmutableMatrix(len(self.rows), len(self.columns), [numbers.to_sympy(n) for n in self._exact()])

    def numpy(self, dtype: Any = object) -> Any:
        """A NumPy array of SymPy values and bounds; with `dtype=float`, of rounded ones."""
        if numpy.dtype(dtype) == object:
            flat = [numbers.to_sympy(n) for row in self.values for n in row]
        elif any(numbers.is_symbolic(n) for n in self._exact()):
            raise PcohError("a block with symbols has no floats: use dtype=object")
        else:
            flat = [float(numbers.to_sympy(n)) for n in self._exact()]
        return numpy.array(flat, dtype=dtype).reshape(len(self.rows), len(self.columns))

    def _exact(self) -> list[Number]:
        for a, row in zip(self.rows, self.values, strict=True):
            for b, value in zip(self.columns, row, strict=True):
                if isinstance(value, Bounds):
                    where = f"{show_point(a)} -> {show_point(b)}"
                    raise PcohError(f"the entry at {where} is only known to be in {value}: use .numpy()")
        return [value for row in self.values for value in row]

    def _grid(self, label: Any, number: Any, dots: Sequence[str]) -> list[list[str]]:
        grid = [["", *(label(show_point(b)) for b in self.columns)]]
        grid += [[label(show_point(a)), *map(number, row)] for a, row in zip(self.rows, self.values, strict=True)]
        if self.more[0]:
            grid.append([dots[0], *[""] * len(self.columns)])
        if self.more[1]:
            grid = [[*row, "" if i else dots[1]] for i, row in enumerate(grid)]
        return grid

    def __repr__(self) -> str:
        grid = self._grid(str, numbers.to_text, "⋮…")
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths, strict=True)).rstrip() for row in grid)

    def html(self, heading: str = "") -> str:
        def entry(number: Number) -> str:
            return html_remark("0") if numbers.is_zero(number) else html_math(to_html(number))

        few = tuple(row[:WIDEST] for row in self.values[:TALLEST])
        more = self.more[0] or len(self.rows) > TALLEST, self.more[1] or len(self.columns) > WIDEST
        block = Block(self.rows[:TALLEST], self.columns[:WIDEST], few, more)
        grid = block._grid(lambda text: f"<b>{html_formula(text)}</b>", entry, "⋮…")
        note = html_remark("Abridged: the web goes on past the dots.") * any(more)
        return html_output(heading, html_table(grid, "right"), note)

    def _repr_html_(self) -> str:
        return self.html()

    def _repr_latex_(self) -> str:
        head, *body = self._grid(latex_point, numbers.to_latex, (r"\vdots", r"\cdots"))
        lines = r" \\ ".join(" & ".join(row) for row in body)
        return rf"$\begin{{array}}{{r|{'c' * (len(head) - 1)}}} {' & '.join(head)} \\ \hline {lines} \end{{array}}$"
