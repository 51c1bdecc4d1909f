"""The result of comparing ⟦M⟧ with Σ Prob(M, N)·⟦N⟧."""

from dataclasses import replace
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import to_json, to_latex, to_text
from pcoh.algebra.rational import Weight
from pcoh.api.report import FEW_ROWS, Formula, Report, Row
from pcoh.api.result import Result
from pcoh.api.subject import Subject
from pcoh.errors import PcohError, abridged
from pcoh.markup import latex_words
from pcoh.model.points import show_point
from pcoh.proofs.adequacy import Comparison, Verdict
from pcoh.proofs.invariance import check_invariance
from pcoh.semantics.syntax import show


class Invariance(Result):
    """`verdict` is "equal", "consistent" or "violated". Only the first and the last are truth values.

    `method` is "distributions", "closed forms" or "entries". The last is a bounded check, of every entry up to `size`.
    """

    verdict: Verdict
    method: str
    size: int | None
    _reducts: list[tuple[str, Weight]]
    _is_normal: bool
    _comparisons: list[Comparison]

    def __init__(self, subject: Subject, entries: int) -> None:
        try:
            check = check_invariance(subject.typed, subject.budget, entries)
        except Exhausted as stop:
            raise PcohError(f"invariance cannot be checked: {stop}", subject.program.span) from None
        super().__init__(
            subject,
            verdict=check.verdict,
            method=check.method,
            size=check.size,
            _reducts=[(" ".join(show(term.main, term.language).split()), weight) for term, weight in check.reducts],
            _is_normal=check.reducts[0][0] is subject.typed,
            _comparisons=check.rows,
        )

    def __bool__(self) -> bool:
        if self.verdict == "consistent":
            raise PcohError('invariance is neither proved nor refuted here; test `.verdict != "violated"`')
        return self.verdict == "equal"

    def _name(self) -> tuple[str, str]:
        return "⟦M⟧ and Σ Prob(M, N)·⟦N⟧", r"[\![M]\!] \text{ and } \sum_N \mathrm{Prob}(M, N)\,[\![N]\!]"

    def _meaning(self) -> str:
        if self.verdict == "violated":
            return "the two sides differ, which is a fault in pcoh: please report this program"
        if self.verdict == "equal":
            return f"the two sides have the same {'distribution' if self.method == 'distributions' else 'closed form'}"
        if self.size is None:
            return "the two sides agree as far as they are known, but one is not whole and exact"
        if self.size < 0 and not self._comparisons:
            return "a bounded check, and no entry was found within the budget, so nothing was compared"
        rest = f", and at every other entry up to size {self.size} both are 0" if self.size >= 0 else ""
        return f"a bounded check; the two sides agree at the {len(self._comparisons)} entries listed{rest}"

    def report(self) -> Report:
        rows = [Row(show_point(c.point), c.left, other=c.right) for c in self._comparisons if c.point is not None]
        totals = [Row("mass", c.left, other=c.right) for c in self._comparisons if c.point is None]
        steps = [
            Formula(
                f"M →{to_text(p)}  {abridged(term, 100)}", rf"M \to_{{{to_latex(p)}}} {latex_words(abridged(term))}"
            )
            for term, p in self._reducts[:FEW_ROWS]
        ]
        notes = ["M is a normal form, so its one step leads to itself."] * self._is_normal
        notes += [f"The first {FEW_ROWS} of {len(self._reducts):,} reducts are shown."] * (
            len(self._reducts) > FEW_ROWS
        )
        report = self._report(rows, totals, notes)
        verdict = f"{self.verdict}: {self._meaning()}"
        return replace(report, formulas=steps, notes=[*report.notes, verdict], sides=("⟦M⟧", "Σ Prob(M, N)·⟦N⟧"))

    def to_json(self) -> dict[str, Any]:
        sides = [(c.point, {"term": to_json(c.left), "reducts": to_json(c.right)}) for c in self._comparisons]
        return {
            "type": self.type,
            "verdict": self.verdict,
            "method": self.method,
            "reducts": [{"term": term, "probability": to_json(p)} for term, p in self._reducts],
            "outcomes": {show_point(point): both for point, both in sides if point is not None},
            **({"mass": sides[-1][1]} if self.size is None else {"size": self.size}),
        }
