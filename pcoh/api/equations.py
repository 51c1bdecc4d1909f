"""The equations of a program, for people."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import to_json, to_latex, to_sympy, to_text
from pcoh.algebra.system import Monomial, System
from pcoh.api.report import Formula, Report, point_latex
from pcoh.api.result import Result
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.model.points import Point, show_point
from pcoh.semantics.meaning.equations import equations

_THIN = r"\,"


class Equations(Result):
    """x = f(x), with an unknown ⟦call⟧[value] for each call of a definition or fixpoint, and each of its values."""

    _system: System
    _names: list[Formula]
    _results: dict[Point, int]

    def __init__(self, subject: Subject) -> None:
        try:
            found = equations(subject.core, subject.budget)
        except Exhausted as stop:
            raise PcohError(f"the equations cannot be shown: {stop}", subject.program.span) from None
        names = [Formula(str(x), rf"[\![{point_latex(x.call)}]\!]_{{{point_latex(x.value)}}}") for x in found.unknowns]
        super().__init__(subject, _system=found.system, _names=names, _results=found.results)

    def __len__(self) -> int:
        return len(self._names)

    def to_sympy(self) -> list[Any]:
        """The equations as `sympy.Eq`, in symbols that have the names of the unknowns."""
        from sympy import Add, Eq, Mul, Symbol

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
        texts, latex = [name.text for name in self._names], [name.latex for name in self._names]
        return [
            Formula(
                f"{name.text} = {_polynomial(monomials, texts, to_text, '·', '{}^{}')}",
                f"{name.latex} = {_polynomial(monomials, latex, to_latex, _THIN, '{}^{{{}}}')}",
            )
            for name, monomials in zip(self._names, self._system.equations, strict=True)
        ]

    def report(self) -> Report:
        note = "⟦M⟧ is the least non-negative solution; an entry with no equation is 0."
        return replace(self._report([], [], [note]), formulas=self.formulas())

    def to_json(self) -> dict[str, Any]:
        names = [name.text for name in self._names]
        written = {
            name: [{"coefficient": to_json(w), "unknowns": [names[x] for x in factors]} for w, factors in monomials]
            for name, monomials in zip(names, self._system.equations, strict=True)
        }
        results = {show_point(point): names[unknown] for point, unknown in self._results.items()}
        return {"type": self.type, "equations": written, "results": results}


def _polynomial(
    monomials: Sequence[Monomial], names: list[str], write: Callable[[Any], str], times: str, power: str
) -> str:
    terms = []
    for weight, factors in monomials:
        coefficient = write(weight)
        if factors and not isinstance(weight, fmpq) and any(sign in coefficient for sign in "+-"):
            coefficient = f"({coefficient})"
        powers = [names[x] if n == 1 else power.format(names[x], n) for x, n in Counter(factors).items()]
        terms.append(times.join([coefficient] * (weight != 1 or not factors) + powers))
    return " + ".join(terms)
