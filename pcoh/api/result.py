"""What all results about one program share: its type, its web, and their heading."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from flint import fmpq

from pcoh.algebra.numbers import Bounds, Number
from pcoh.api.report import Report, Row, Shown
from pcoh.api.subject import ORDERS, Subject
from pcoh.markup import latex_name
from pcoh.model.points import Point, order, show_point
from pcoh.model.spaces import Space, point_of
from pcoh.semantics.meaning.application import space, whole_type
from pcoh.semantics.syntax import show_type
from pcoh.semantics.syntax.program import Program
lazy from pcoh.api.equations import Equations
lazy from pcoh.semantics.checking.notes import notes as remarks
lazy from pcoh.semantics.syntax.latex import latex_type


class Result(Shown):
    # The caches that cannot be pickled. They are found again when they are needed.
    _transient: ClassVar[tuple[str, ...]] = ()
    _subject: Subject

    def __init__(self, subject: Subject, **fields: Any) -> None:
        self.__dict__.update(_subject=subject, **fields)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in (*self._transient, "space")}

    @property
    def program(self) -> Program:
        return self._subject.program

    @cached_property
    def type(self) -> str:
        return show_type(self._subject.type)

    @cached_property
    def space(self) -> Space:
        """The coherence space of the type, with any variables as leading arguments."""
        return space(whole_type(self._subject.core), self._subject.core)

    @property
    def equations(self) -> Equations:
        """The polynomial equations whose least solution is ⟦M⟧."""
        return Equations(self._subject)

    def _point(self, index: object) -> Point:
        return point_of(self.space, index)

    def _name(self) -> tuple[str, str]:
        """What this result is called, as text and as LaTeX."""
        return "⟦M⟧", r"[\![M]\!]"

    def _report(self, rows: Sequence[Row], totals: Sequence[Row], notes: Sequence[str]) -> Report:
        subject, (name, name_latex) = self._subject, self._name()
        language = self.program.language
        context = ", ".join(f"{x} : {show_type(type)}" for x, type in subject.variables)
        context_latex = ",\\ ".join(f"{latex_name(x)} : {latex_type(type, language)}" for x, type in subject.variables)
        order = ORDERS[language]
        ranges = [f"For {' and '.join(f'0 < {p} < 1' for p in subject.parameters)}."] if subject.parameters else []
        reasons = {row.number.reason: None for row in (*rows, *totals) if isinstance(row.number, Bounds)}
        return Report(
            f"{context}{' ⊢ ' * bool(context)}{name} : {self.type}  ({order})",
            context_latex
            + r" \vdash " * bool(context)
            + rf"{name_latex} : {latex_type(subject.type, language)} \quad \text{{({order})}}",
            rows,
            totals,
            [*notes, *ranges, *(_not_exact(reason) for reason in reasons if reason), *remarks(subject.typed)],
        )


def _not_exact(reason: str) -> str:
    advice = "" if "--" in reason else " A larger --budget or more --digits may narrow them."
    return f"[a, b] are proved bounds, because {reason.rstrip('.')}.{advice}"


def in_order(points: Iterable[Point]) -> list[Point]:
    listed: list[Any] = list(points)
    return sorted(listed, key=None if all(point.__class__ in (int, fmpq) for point in listed) else order)


def rows_of(numbers: Mapping[Point, Number], bar: bool) -> list[Row]:
    return [Row(show_point(point), number, bar) for point, number in numbers.items()]
