"""The denotation of a function, an open term or a thunk."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import Number, is_zero, to_json, to_latex, to_sympy, to_text
from pcoh.api.listings import Entries
from pcoh.api.report import Formula, Report, Row
from pcoh.api.result import Result, in_order, rows_of
from pcoh.api.subject import require_count
from pcoh.errors import PcohError
from pcoh.markup import latex_point, latex_words
from pcoh.model.points import Point, show_point
from pcoh.semantics.meaning.closed_form import Analytic
from pcoh.semantics.meaning.function import Function
lazy from pcoh.api.arguments import applied
lazy from pcoh.api.morphisms import morphism_of
lazy from pcoh.model.kleisli import Kleisli
lazy from pcoh.semantics.normal.display import NormalForm, normal_form

LISTED = 12


class FunctionDenotation(Result):
    """⟦M⟧ as a matrix, indexed by web points, and as an analytic function, which can be called."""

    _transient: ClassVar[tuple[str, ...]] = ("_function",)

    @cached_property
    def _function(self) -> Function:
        return Function(self._subject.core, self._subject.budget)

    def _at(self, index: object) -> Number:
        return self._function.entry(self._point(index))

    def __getitem__(self, index: object) -> Any:
        """One entry of the matrix, as in `f["[1, 2] -> 3"]`."""
        return to_sympy(self._at(index))

    __iter__ = None

    def __call__(self, *arguments: object) -> Any:
        """The denotation on arguments, variables first.

        An argument is a vector (a dict from points to numbers or SymPy expressions), a value, a term (text or parsed),
        another denotation, or a morphism.
        """
        return applied(self, arguments)

    def coefficients(self, count: int = LISTED) -> Mapping[Point, Any]:
        """The `count` smallest non-zero entries, or as many as the budget finds."""
        require_count("count", count, 1)
        return Entries(self._function.smallest(count)[0])

    def _analytic(self) -> Analytic:
        if isinstance(analytic := self._function.analytic, str):
            raise PcohError(f"there is no closed form: {analytic}; index it or use `coefficients`", self.program.span)
        return analytic

    def _formulas(self) -> dict[Point, Number]:
        outcomes = self._analytic().result.distribution.outcomes
        return {point: outcomes[point] for point in in_order(outcomes) if not is_zero(outcomes[point])}

    @property
    def closed_form(self) -> Mapping[Point, Any] | None:
        """For each result, its weight as a formula in the entries of the arguments; None if there is none."""
        return None if isinstance(self._function.analytic, str) else self.outcomes

    @cached_property
    def _normal_form(self) -> NormalForm | None:
        return normal_form(self._subject.core, self._subject.budget)

    @property
    def normal_form(self) -> Mapping[str, Any] | None:
        """For the text of each result, its weight as a formula in the values of unknown functions; or None."""
        return dict(self._normal_form.outcomes) if self._normal_form else None

    def _with_normal_form(self, report: Report) -> Report:
        if not (form := self._normal_form):
            return report
        formulas = [
            Formula(f"{result} ↦ {to_text(weight)}", rf"{latex_point(result)} \mapsto {to_latex(weight)}")
            for result, weight in form.outcomes.items()
        ]
        formulas += (Formula(line := f"{name} = {text}", latex_words(line)) for name, text in form.where.items())
        note = "The normal form: each result ↦ its weight. f(v)_r is the weight of r when f is given v."
        return replace(report, formulas=formulas, notes=[note] * bool(formulas) + [*report.notes])

    @property
    def outcomes(self) -> Mapping[Point, Any]:
        """The closed form. It is an error if there is none."""
        return Entries(self._formulas())

    @property
    def complete(self) -> bool:
        """Whether there is a closed form that lists every result."""
        return not isinstance(self._function.analytic, str) and self._analytic().result.distribution.complete

    @property
    def mass(self) -> Any:
        return to_sympy(self._analytic().result.mass)

    def series(self, order: int) -> Mapping[Point, Any]:
        """For each result, its power series in the entries of the arguments, up to total degree `order`."""
        require_count("the order", order, 0)
        try:
            return Entries({point: to_sympy(n).expand() for point, n in self._function.series(order).items()})
        except Exhausted as stop:
            raise PcohError(f"there is no power series to show: {stop}", self.program.span) from None

    @property
    def morphism(self) -> Kleisli:
        """The same thing as a morphism of Pcoh_!: from its variables, or if it has none from its first argument."""
        return morphism_of(self)

    @cached_property
    def _listing(self) -> tuple[dict[Point, Number], list[str]]:
        try:
            found, size = self._function.smallest(LISTED)
        except PcohError as error:
            return {}, [f"Its entries cannot be listed: {error.message}."]
        scope = f"; none is left out up to size {size}" if size >= 0 else ""
        return found, [
            f"The smallest non-zero entries of the matrix{scope}." if found else f"No non-zero entry was found{scope}."
        ]

    def _extras(self, result: Any) -> dict[str, Number]:
        function = None if result.distribution.complete else result.generating_function()
        return {"mass": result.mass} | ({} if function is None else {"generating_function": function})

    def report(self, at: Sequence[str] = (), order: int | None = None) -> Report:
        """The closed form or the smallest entries; or the entries `at`; or the series to `order`."""
        if at:
            return self._report([Row(show_point(self._point(text)), self._at(text)) for text in at], [], [])
        if order is not None:
            return self._report(rows_of(self.series(order), False), [], [f"The power series up to degree {order}."])
        analytic = self._function.analytic
        if isinstance(analytic, str):
            return self._with_normal_form(self._report(rows_of(self._listing[0], False), [], self._listing[1]))
        notes = [] if self.complete else ["These are the first of infinitely many results."]
        totals = [Row(name.replace("_", " "), number) for name, number in self._extras(analytic.result).items()]
        return self._report(rows_of(self._formulas(), False), [] if self.complete else totals, notes)

    def to_json(self, at: Sequence[str] = (), order: int | None = None) -> dict[str, Any]:
        def entries(numbers: Mapping[Point, Number]) -> dict[str, Any]:
            return {show_point(point): to_json(number) for point, number in numbers.items()}

        if at:
            return {"type": self.type, "at": {text: to_json(self._at(text)) for text in at}}
        if order is not None:
            return {"type": self.type, "series": entries(self.series(order))}
        analytic = self._function.analytic
        if isinstance(analytic, str):
            listed = {"type": self.type, "outcomes": entries(self._listing[0]), "complete": False, "closed_form": False}
            if not (form := self._normal_form):
                return listed
            outcomes = {result: to_json(weight) for result, weight in form.outcomes.items()}
            return listed | {"normal_form": {"outcomes": outcomes, "where": form.where}}
        found = {
            "type": self.type,
            "outcomes": entries(self._formulas()),
            "complete": self.complete,
            "closed_form": True,
        }
        return found | {name: to_json(number) for name, number in self._extras(analytic.result).items()}
