"""The results of closed ground programs over the reals: ⟦M⟧ and Prob∞(M, ·) as measures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from pcoh.algebra.integration.constants import number
from pcoh.algebra.numbers import Number, to_json, to_latex, to_sympy, to_text
from pcoh.algebra.typeset import to_html
from pcoh.api.ground import GroundDenotation, GroundResult, Probabilities
from pcoh.api.report import Formula, Report, Row
from pcoh.errors import PcohError
from pcoh.model.spaces import Space
from pcoh.semantics.continuous.compiled import Compiled
from pcoh.semantics.continuous.measure import Measure, quotient
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.spaces import space_of
from pcoh.semantics.syntax import show_type
from pcoh.semantics.syntax.types import REAL, F, Product
lazy from pcoh.semantics.continuous.reduced import Reduced


class MeasureResult(GroundResult):
    """`outcomes` are the atoms at rational points. An index may have intervals, as in `d["0..1/2"]`."""

    _transient: ClassVar[tuple[str, ...]] = (*GroundResult._transient, "_stretches")

    def _scaled(self, value: Number) -> Number:
        return quotient(value, self._divisor("normalised result"), self._subject.budget) if self._normalize else value

    @cached_property
    def _stretches(self) -> Any:
        meaning = self._meaning
        if self._subject.type not in (REAL, F(REAL)):
            return None
        return meaning.density if isinstance(meaning, Measure) else None

    @property
    def density(self) -> Any:
        """The density of what is not an atom, as a SymPy expression in x; None if no closed form is found."""
        if self.complete:
            return to_sympy(0)
        if self._stretches is None or (self._normalize and not hasattr(self.mass, "subs")):
            return None
        return self._stretches.to_sympy(self._scaled)

    @property
    def atoms(self) -> Mapping[Any, Any]:
        """The `outcomes`, and the atoms at irrational points."""
        return {**self.outcomes, **{to_sympy(x): to_sympy(w) for x, w in self._irrational()}}

    def _irrational(self) -> list[tuple[Number, Number]]:
        meaning, budget = self._meaning, self._subject.budget
        found = meaning.irrational_atoms.items() if isinstance(meaning, Measure) else ()
        return [(number(x, budget), self._scaled(number(weight, budget))) for x, weight in found]

    def report(self, at: Sequence[str] = (), statistics: Sequence[str] = ()) -> Report:
        report = super().report(at, statistics)
        if at or statistics or self.complete:
            return report
        totals = [*(Row(f"at {to_text(x)}", weight, bar=True) for x, weight in self._irrational()), *report.totals]
        if len(totals) > len(report.totals) or not self._outcomes:
            totals = [row for row in totals if row.label != "all other results"]
        if (density := self.density) is None:
            advice = "Ask for the measure of an interval with --at, as in --at 0..1/2."
            return replace(report, totals=totals, notes=[advice] * ("real" in self.type) + [*report.notes])
        formula = Formula(
            f"density  {to_text(density)}",
            rf"\text{{density}}\quad {to_latex(density)}",
            f"density &nbsp; {to_html(density)}",
        )
        return replace(report, totals=totals, formulas=[formula] * (density != 0))

    def to_json(self, at: Sequence[str] = (), statistics: Sequence[str] = ()) -> dict[str, Any]:
        found = super().to_json(at, statistics)
        if not at and not statistics and not self.complete:
            if (density := self.density) is not None:
                found["density"] = to_json(density)
            if atoms := self._irrational():
                found["irrational_atoms"] = [{"at": to_json(x), "weight": to_json(weight)} for x, weight in atoms]
        return found


class MeasureDenotation(MeasureResult, GroundDenotation):
    """⟦M⟧ in the eager reading: scores are part of the measure."""


class MeasureProbabilities(MeasureResult, Probabilities):
    """Prob∞(M, ·), as integrals over the paths of the reduction."""

    def _solve(self) -> Ground:
        if self.steps is not None:
            raise PcohError("--steps is for discrete programs; `pcoh run --steps` samples this one", self.program.span)
        return Measure(Reduced(self._subject.typed), self._subject.budget)


class LazyDenotation(MeasureResult, GroundDenotation):
    """⟦M⟧ in the lazy reading: a distribution on pairs of a run's weight and its result."""

    def _solve(self) -> Ground:
        return Measure(Compiled(self._subject.core), self._subject.budget, lazy=True)

    @cached_property
    def _pairs(self) -> Product:
        type = self._subject.type
        return Product(REAL, type.value if isinstance(type, F) else type)

    @cached_property
    def type(self) -> str:
        return show_type(self._pairs)

    @cached_property
    def space(self) -> Space:
        return space_of(self._pairs, self.program.language, self._subject.typed.datatypes)

    def _name(self) -> tuple[str, str]:
        return "⟦M⟧, as (weight, result)", r"[\![M]\!] \text{, as (weight, result)}"

    def _totals(self) -> list[Row]:
        return [Row("divided by the mass" if self._normalize else "mass", self._mass)]

    def _statistic(self, name: str) -> Number:
        raise PcohError(f"the lazy reading is a distribution on pairs, which has no {name}", self.program.span)
