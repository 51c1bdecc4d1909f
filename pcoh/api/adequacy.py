"""The result of comparing ⟦M⟧ with Prob∞."""

from dataclasses import replace
from typing import Any

from pcoh.algebra.numbers import to_json
from pcoh.api.ground import GroundDenotation, Probabilities
from pcoh.api.report import Report, Row
from pcoh.api.result import Result
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.model.points import show_point
from pcoh.proofs.adequacy import Comparison, Verdict, adequacy

_MEANINGS = {
    "equal": "both sides are exact, and the same at every result",
    "consistent": "the two sides agree as far as they are known, but one is not whole and exact",
    "violated": "the two sides differ, which is a fault in pcoh: please report this program",
}


class Adequacy(Result):
    """`verdict` is "equal", "consistent" or "violated". Only the first and the last are truth values."""

    verdict: Verdict
    denotation: GroundDenotation
    probabilities: Probabilities
    _comparisons: list[Comparison]

    def __init__(self, subject: Subject) -> None:
        probabilities, denotation = Probabilities(subject, steps=None), GroundDenotation(subject)
        reduced = probabilities._meaning
        verdict, rows = adequacy(denotation._meaning, reduced, subject.typed)
        super().__init__(
            subject, verdict=verdict, denotation=denotation, probabilities=probabilities, _comparisons=rows
        )

    def __bool__(self) -> bool:
        if self.verdict == "consistent":
            raise PcohError('adequacy is neither proved nor refuted here; test `.verdict != "violated"`')
        return self.verdict == "equal"

    def _name(self) -> tuple[str, str]:
        return "⟦M⟧ and Prob∞(M, ·)", r"[\![M]\!] \text{ and } \mathrm{Prob}^\infty(M, \cdot)"

    def report(self) -> Report:
        *points, mass = self._comparisons
        rows = [Row(show_point(row.point), row.left, other=row.right) for row in points]
        report = self._report(rows, [Row("mass", mass.left, other=mass.right)], [])
        verdict = f"{self.verdict}: {_MEANINGS[self.verdict]}"
        return replace(report, notes=[*report.notes, verdict], sides=("⟦M⟧", "Prob∞"))

    def to_json(self) -> dict[str, Any]:
        *points, mass = ({"denote": to_json(row.left), "prob": to_json(row.right)} for row in self._comparisons)
        outcomes = {show_point(row.point): sides for row, sides in zip(self._comparisons, points, strict=False)}
        return {"type": self.type, "verdict": self.verdict, "outcomes": outcomes, "mass": mass}
