"""The result of comparing two programs."""

from typing import Any

from pcoh.algebra.numbers import to_json, to_sympy
from pcoh.api.report import Formula, Report, Row, Shown
from pcoh.errors import PcohError
from pcoh.markup import latex_words
from pcoh.model.points import Point, show_point
from pcoh.proofs.equivalence import Verdict


class Equivalence(Shown):
    """`verdict` is "equivalent", "distinguished" or "unknown". Only the first two are truth values.

    The rest is None unless they are distinguished. Then the two matrices have the `coefficients` at `point`; and with
    the parameters as in `set`, the `context` applied to each program returns `observe` with the `probabilities`.
    """

    verdict: str
    reason: str
    point: Point | None = None
    context: str | None = None
    observe: Point | None = None
    _found: Verdict

    def __init__(self, found: Verdict) -> None:
        self.__dict__.update(verdict=found.verdict, reason=found.reason, _found=found)
        if witness := found.witness:
            self.__dict__.update(point=witness.point, context=witness.context, observe=witness.observe)

    @property
    def coefficients(self) -> tuple[Any, ...] | None:
        return tuple(map(to_sympy, witness.coefficients)) if (witness := self._found.witness) else None

    @property
    def probabilities(self) -> tuple[Any, ...] | None:
        return tuple(map(to_sympy, witness.probabilities)) if (witness := self._found.witness) else None

    @property
    def set(self) -> dict[str, Any] | None:
        return {name: to_sympy(value) for name, value in witness.set} if (witness := self._found.witness) else None

    def __bool__(self) -> bool:
        if self.verdict == "unknown":
            raise PcohError(f"it is unknown whether the two are equivalent: {self.reason}")
        return self.verdict == "equivalent"

    def report(self) -> Report:
        heading = f"{self.verdict}: {self.reason}"
        if not (witness := self._found.witness):
            return Report(
                self.verdict, latex_words(self.verdict), notes=[f"{self.reason[0].upper()}{self.reason[1:]}."]
            )
        context = "C = " + " ".join(witness.context.split())
        rows = [
            Row("coefficient", witness.coefficients[0], other=witness.coefficients[1]),
            Row(f"C returns {show_point(witness.observe)}", witness.probabilities[0], other=witness.probabilities[1]),
        ]
        values = " and ".join(f"{name} = {value}" for name, value in witness.set)
        note = f"The context C was run on both by the reduction rules{f', with {values}' * bool(values)}."
        formulas = [Formula(context, latex_words(context))]
        return Report(heading, latex_words(heading), (), rows, [note], ("left", "right"), formulas)

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"verdict": self.verdict, "reason": self.reason}
        if witness := self._found.witness:
            found |= {
                "point": show_point(witness.point),
                "coefficients": list(map(to_json, witness.coefficients)),
                "context": witness.context,
                "observe": show_point(witness.observe),
                "probabilities": list(map(to_json, witness.probabilities)),
                "set": {name: str(value) for name, value in witness.set},
            }
        return found
