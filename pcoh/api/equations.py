"""The equations of a program, for people."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq
lazy from sympy import Add, Eq, Mul, Symbol

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import to_json, to_latex, to_sympy, to_text
from pcoh.algebra.system import Monomial, System
from pcoh.algebra.typeset import to_html
from pcoh.api.report import FEW_ROWS, Formula, Report
from pcoh.api.result import Result
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.markup import html_text, latex_point
from pcoh.model.points import Point, show_point
from pcoh.semantics.meaning.equations import Calls, Unknown

A_PART = (
    "This is only a part: the equations are too many for the budget, or infinitely many."
    " A final … stands for any further terms."
)


class Equations(Result):
    """x = f(x), with an unknown ⟦call⟧[value] for each call of a definition or fixpoint, and each of its values."""

    # Whether these are all the equations, and not only the first.
    complete: bool
    _system: System
    _whole: list[bool]
    _names: list[Formula]
    _results: dict[Point, int]

    def __init__(self, subject: Subject) -> None:
        try:
            found = Calls(subject.core, subject.budget).first_equations()
        except Exhausted as stop:
            message = f"the equations cannot be shown: {stop}; `pcoh explain` says how it is solved"
            raise PcohError(message, subject.program.span) from None
        names = [_name(x) for x in found.unknowns]
        whole = [x.is_whole for x in found.unknowns]
        super().__init__(
            subject, complete=found.is_whole, _system=found.system, _names=names, _whole=whole, _results=found.results
        )

    def __len__(self) -> int:
        return len(self._names)

    def to_sympy(self) -> list[Any]:
        """The equations as `sympy.Eq`, in symbols that have the names of the unknowns."""
        if not self.complete:
            raise PcohError("these are only a part of the equations, which are too many or infinitely many")
        symbols = [Symbol(name.text) for name in self._names]
        return [
            Eq(
                symbol,
                Add(*(Mul(to_sympy(w), *(symbols[x] for x in factors)) for w, factors in monomials)),
                evaluate=False,
            )
            for symbol, monomials in zip(symbols, self._system.equations, strict=True)
        ]

    def formulas(self) -> list[Formula]:
        count = len(self) if self.complete else min(len(self), FEW_ROWS)
        return [equation(x, self._system.equations[x], self._names, self._whole[x]) for x in range(count)]

    def report(self) -> Report:
        note = "⟦M⟧ is the least non-negative solution; an entry with no equation is 0." if self.complete else A_PART
        return replace(self._report([], [], [note]), formulas=self.formulas())

    def to_json(self) -> dict[str, Any]:
        names = [name.text for name in self._names]
        written = {
            name: [{"coefficient": to_json(w), "unknowns": [names[x] for x in factors]} for w, factors in monomials]
            for name, monomials in zip(names, self._system.equations, strict=True)
        }
        results = {show_point(point): names[unknown] for point, unknown in self._results.items()}
        return {"type": self.type, "equations": written, "results": results, "complete": self.complete}


def _name(x: Unknown) -> Formula:
    latex = rf"[\![{latex_point(x.call)}]\!]_{{{latex_point(x.value)}}}"
    return Formula(str(x), latex, f"⟦{html_text(x.call)}⟧<sub>{html_text(x.value)}</sub>")


def equation(x: int, monomials: Sequence[Monomial], names: Sequence[Formula], is_whole: bool = True) -> Formula:
    left, right = names[x], polynomial(monomials, names)
    more, more_latex = ("", "") if is_whole else (" + …", r" + \cdots")
    return Formula(
        f"{left.text} = {right.text}{more}",
        f"{left.latex} = {right.latex}{more_latex}",
        f"{left.html} = {right.html}{more}",
    )


def polynomial(monomials: Sequence[Monomial], names: Sequence[Formula]) -> Formula:
    return Formula(
        _polynomial(monomials, lambda x: names[x].text, to_text, "·", "{}^{}"),
        _polynomial(monomials, lambda x: names[x].latex, to_latex, r"\,", "{}^{{{}}}"),
        _polynomial(monomials, lambda x: names[x].html, to_html, " · ", "{}<sup>{}</sup>"),
    )


def _polynomial(
    monomials: Sequence[Monomial], name: Callable[[int], str], write: Callable[[Any], str], times: str, power: str
) -> str:
    terms = []
    for weight, factors in monomials:
        coefficient = write(weight)
        if factors and not isinstance(weight, fmpq) and any(sign in to_text(weight) for sign in "+-"):
            coefficient = f"({coefficient})"
        powers = [name(x) if n == 1 else power.format(name(x), n) for x, n in Counter(factors).items()]
        terms.append(times.join([coefficient] * (weight != 1 or not factors) + powers))
    return " + ".join(terms)
