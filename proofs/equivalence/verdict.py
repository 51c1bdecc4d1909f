"""What is known of two terms."""

from dataclasses import dataclass
from typing import Any, Literal

from flint import fmpq

from pcoh.algebra.numbers import Number, to_json, to_text
from pcoh.errors import PcohError, harmless
from pcoh.model.points import Point, show_point


@dataclass(frozen=True)
class Witness:
    """An entry at which two matrices differ, and a context in which the terms return `observe` unequally often.

    The `probabilities` come from the reduction rules, with the parameters at the values in `set`.
    """

    point: Point
    coefficients: tuple[Number, Number]
    context: str
    observe: Point
    probabilities: tuple[Number, Number]
    set: tuple[tuple[str, fmpq], ...]


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["equivalent", "distinguished", "unknown"]
    reason: str
    witness: Witness | None = None

    def __bool__(self) -> bool:
        if self.verdict == "unknown":
            raise PcohError(f"it is unknown whether the two are equivalent: {self.reason}")
        return self.verdict == "equivalent"

    def __str__(self) -> str:
        lines = [f"{self.verdict}: {self.reason}"]
        if witness := self.witness:
            settings = ", ".join(f"{name} = {value}" for name, value in witness.set)
            rows = [
                ("coefficients", " and ".join(map(to_text, witness.coefficients))),
                ("context", witness.context.replace("\n", "\n" + " " * 17)),
                *([("with", settings)] if settings else []),
                ("observe", show_point(witness.observe)),
                ("probabilities", " and ".join(map(to_text, witness.probabilities))),
            ]
            lines += (f"  {label:<13}  {text}" for label, text in rows)
        return "\n".join(map(harmless, "\n".join(lines).split("\n")))

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"verdict": self.verdict, "reason": self.reason}
        if witness := self.witness:
            found |= {
                "point": show_point(witness.point),
                "coefficients": list(map(to_json, witness.coefficients)),
                "context": witness.context,
                "observe": show_point(witness.observe),
                "probabilities": list(map(to_json, witness.probabilities)),
                "set": {name: str(value) for name, value in witness.set},
            }
        return found
