"""How results look. Each describes itself once, as a `Report`, which is shown as text, LaTeX or HTML."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from pcoh.algebra.numbers import Bounds, Number, decimal, to_latex, to_text
from pcoh.algebra.typeset import shortened, to_html
from pcoh.errors import harmless
from pcoh.markup import (
    html_code,
    html_formula,
    html_math,
    html_output,
    html_remark,
    html_table,
    html_text,
    latex_point,
    latex_words,
)

# An abridged report shows this many rows.
FEW_ROWS = 20
_WIDEST_COLUMN = 64
# TeX refuses a box that is much over five metres tall or wide.
_TEX_ROWS, _TEX_NUMBER = 400, 1000


@dataclass(frozen=True)
class Row:
    label: str
    number: Number
    # Whether the number is a probability, to be drawn as a bar.
    bar: bool = False
    # A second number, for a report that compares two sides.
    other: Number | None = None


@dataclass(frozen=True)
class Formula:
    """A line of mathematics that is not a row of numbers. Without `html`, a notebook shows its text as code."""

    text: str
    latex: str
    html: str = ""


@dataclass(frozen=True)
class Report:
    """`rows` are labelled by web points, and `totals` by words."""

    heading: str
    heading_latex: str
    rows: Sequence[Row] = ()
    totals: Sequence[Row] = ()
    notes: Sequence[str] = ()
    sides: tuple[str, str] | None = None
    formulas: Sequence[Formula] = ()

    def abridged(self, most: int = FEW_ROWS) -> Report:
        count = max(len(self.rows), len(self.formulas))
        notes = [f"Abridged: the first {most} of {count:,} rows."] * (count > most) + [*self.notes]
        return replace(self, rows=self.rows[:most], formulas=self.formulas[:most], notes=notes)

    def text(self, whole: bool = True) -> str:
        cells = [(row.label, _text(row.number, whole), _beside(row, whole)) for row in (*self.rows, *self.totals)]
        cells = [("", *self.sides), *cells] if self.sides else cells
        widths = [max((len(cell[i]) for cell in cells if len(cell[i]) <= _WIDEST_COLUMN), default=0) for i in (0, 1)]
        lines = [f"  {label:<{widths[0]}}  {exact:<{widths[1]}}  {beside}".rstrip() for label, exact, beside in cells]
        return "\n".join(
            [
                harmless(self.heading),
                *(f"  {harmless(f.text)}" for f in self.formulas),
                *lines,
                *map(harmless, self.notes),
            ]
        )

    def latex(self, whole: bool = True) -> str:
        """An array for math mode, which needs amsmath and amssymb."""
        shown = self.abridged(_TEX_ROWS)
        lines = [" & ".join(["", *map(latex_words, self.sides)])] if self.sides else []
        lines += [" & ".join([latex_point(row.label), *_latex(row, whole)]) for row in shown.rows]
        lines += [" & ".join([latex_words(row.label), *_latex(row, whole)]) for row in self.totals]
        table = " \\\\[2pt]\n".join(lines)
        parts = [self.heading_latex, *(formula.latex for formula in shown.formulas)]
        parts += [f"\\begin{{array}}{{l|ll}}\n{table}\n\\end{{array}}"] * bool(table)
        parts += [latex_words(line) for note in shown.notes for line in textwrap.wrap(note, 72, break_on_hyphens=False)]
        # The braces keep a line that starts with a bracket from being read as an option.
        return "\\begin{array}{l}\n{}" + " \\\\[4pt]\n".join(parts) + "\n\\end{array}"

    def html(self) -> str:
        lines = [["", *(f"<b>{html_formula(side)}</b>" for side in self.sides)]] if self.sides else []
        lines += [[html_formula(row.label), *_html(row, "#4c78a8")] for row in self.rows]
        lines += [[f"<em>{html_text(row.label)}</em>", *_html(row, "#9a9a9a")] for row in self.totals]
        used = [index for index, column in enumerate(zip(*lines, strict=False)) if any(column)]
        heading, _, aside = self.heading.partition("  ")
        return html_output(
            f"{html_formula(heading)} &nbsp; {html_remark(aside)}" if aside else html_formula(heading),
            *(html_math(f.html) if f.html else html_code(f.text) for f in self.formulas),
            html_table([[line[index] for index in used] for line in lines]),
            *(re.sub("`([^`]+)`", r"<code>\1</code>", html_remark(note)) for note in self.notes),
        )


def _beside(row: Row, whole: bool) -> str:
    """The other side; or the decimal, where it says something that the exact value does not."""
    if row.other is not None:
        return _text(row.other, whole)
    number = row.number
    rounded = None if isinstance(number, Bounds) else decimal(number)
    if rounded is None or (len(rounded) < 8 and rounded.isdigit() and rounded == to_text(number)) or "oo" in rounded:
        return ""
    return rounded


def _text(number: Number, whole: bool) -> str:
    return (None if whole else shortened(number)) or to_text(number)


def _latex(row: Row, whole: bool) -> list[str]:
    numbers = [number for number in (row.number, row.other) if number is not None]
    shorts = [shortened(number, _TEX_NUMBER) if whole else shortened(number) for number in numbers]
    return [latex_words(short) if short else to_latex(number) for number, short in zip(numbers, shorts, strict=True)]


def _html(row: Row, colour: str) -> list[str]:
    value = html_math(to_html(row.number))
    if row.other is not None:
        return [value, html_math(to_html(row.other))]
    share = decimal(row.number.lower if isinstance(row.number, Bounds) else row.number) if row.bar else None
    width = 160 * min(1.0, float(share.replace("oo", "inf"))) if share else 0
    bar = f'<div style="width:{width:.1f}px;height:12px;background-color:{colour}"></div>'
    beside = _beside(row, False)
    return [value, html_remark(beside.replace("-", "−")) if beside else "", bar if width > 0 else ""]


class Shown(ABC):
    """An immutable result that displays itself. `str` is whole; `repr` and notebooks abridge, and say so."""

    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a result cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a result cannot be changed")

    def __str__(self) -> str:
        return self.report().text()

    def __repr__(self) -> str:
        return self.report().abridged().text(whole=False)

    def latex(self) -> str:
        return self.report().latex()

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.report().abridged().latex(whole=False)}$"

    def _repr_html_(self) -> str:
        return self.report().abridged().html()
