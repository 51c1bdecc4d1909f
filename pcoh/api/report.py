"""How results look. Each describes itself once, as a `Report`, which is shown as text, LaTeX or HTML."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from pcoh.algebra.numbers import Bounds, Number, decimal, to_latex, to_text
from pcoh.errors import harmless
from pcoh.model.display import latex_name

# An abridged report shows this many rows, and numbers up to this many characters.
FEW_ROWS = 20
_SHORT_NUMBER = 200
_WIDEST_COLUMN = 64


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
    """A line of mathematics that is not a row of numbers."""

    text: str
    latex: str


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

    def abridged(self) -> "Report":
        count = max(len(self.rows), len(self.formulas))
        notes = [f"Abridged: the first {FEW_ROWS} of {count:,} rows."] * (count > FEW_ROWS) + [*self.notes]
        return replace(self, rows=self.rows[:FEW_ROWS], formulas=self.formulas[:FEW_ROWS], notes=notes)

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
        """An array for math mode, which needs amsmath."""
        lines = [" & ".join([point_latex(row.label), *_latex(row, whole)]) for row in self.rows]
        totals = [" & ".join([words_latex(row.label), *_latex(row, whole)]) for row in self.totals]
        table = " \\\\[2pt]\n".join(lines + totals)
        parts = [self.heading_latex, *(formula.latex for formula in self.formulas)]
        parts += [f"\\begin{{array}}{{l|ll}}\n{table}\n\\end{{array}}"] * bool(table)
        return "\\begin{array}{l}\n" + " \\\\[4pt]\n".join([*parts, *map(words_latex, self.notes)]) + "\n\\end{array}"

    def html(self) -> str:
        lines = [_html_row(f"<code>{html.escape(row.label)}</code>", row) for row in self.rows]
        lines += [_html_row(f"<em>{html.escape(row.label)}</em>", row) for row in self.totals]
        if self.sides:
            lines.insert(0, "<tr><th></th>" + "".join(f"<th>{html.escape(side)}</th>" for side in self.sides) + "</tr>")
        formulas = "".join(rf"<div>\({html.escape(formula.latex)}\)</div>" for formula in self.formulas)
        remarks = "".join(f'<div style="opacity: 0.75">{html.escape(note)}</div>' for note in self.notes)
        return f"<div><code>{html.escape(self.heading)}</code>{formulas}<table>{''.join(lines)}</table>{remarks}</div>"


def point_latex(label: str) -> str:
    return r" \to ".join(map(latex_name, label.split(" -> ")))


def words_latex(words: str) -> str:
    return latex_name(words).replace(r"\mathsf", r"\mathrm", 1)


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
    text = to_text(number)
    if whole or len(text) <= _SHORT_NUMBER:
        return text
    return f"{text[:12]}…{text[-12:]} ({len(text):,} characters)"


def _latex(row: Row, whole: bool) -> list[str]:
    return [
        to_latex(number) if whole or len(to_text(number)) <= _SHORT_NUMBER else words_latex(_text(number, False))
        for number in (row.number, row.other)
        if number is not None
    ]


def _html_row(label: str, row: Row) -> str:
    left = '<td style="text-align: left">'
    share = decimal(row.number.lower if isinstance(row.number, Bounds) else row.number) if row.bar else None
    width = f"{120 * min(1.0, float(share.replace('oo', 'inf'))):.1f}px" if share else "0"
    bar = f'<div style="width: {width}; height: 0.9em; background: #4c78a8"></div>'
    cells = [rf"\({html.escape(number)}\)" for number in _latex(row, whole=False)]
    cells += [_beside(row, False), bar] if row.other is None else []
    return "<tr>" + "".join(f"{left}{cell}</td>" for cell in (label, *cells)) + "</tr>"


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
