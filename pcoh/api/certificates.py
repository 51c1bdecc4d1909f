"""The result of checking a certificate."""

import os
from typing import Any

from flint import fmpq

from pcoh.algebra.numbers import Bounds
from pcoh.api.report import Formula, Report, Row, Shown
from pcoh.errors import PcohError, abridged, harmless
from pcoh.markup import latex_words
from pcoh.proofs.certificates import reading
from pcoh.proofs.certificates.checker import check
from pcoh.proofs.certificates.rings import Refuted

_LONGEST_SHOWN = 200


class Verification(Shown):
    """True if the certificate is `valid`. Otherwise `reason` says where it fails. `program` is its source text."""

    valid: bool
    reason: str | None
    program: str
    _claims: dict[str, Any]

    def __init__(self, data: bytes) -> None:
        found, reason = reading.document(data), None
        try:
            check(found)
        except Refuted as refuted:
            reason = harmless(str(refuted))
        claims = {} if reason else {key: found[key] for key in ("program", "numbers", "results", "mass")}
        self.__dict__.update(valid=not reason, reason=reason, program=found["program"]["text"], _claims=claims)

    @staticmethod
    def of_file(path: str | os.PathLike[str]) -> Verification:
        try:
            with open(os.fspath(path), "rb") as file:
                return Verification(file.read(reading.MOST_BYTES + 1))
        except OSError as error:
            raise PcohError(f"cannot read {path}: {error.strerror}") from None
        except reading.Unreadable as error:
            raise PcohError(f"{path} is not a certificate that can be read: {error.why}") from None

    def __bool__(self) -> bool:
        return self.valid

    def to_json(self) -> dict[str, Any]:
        return {"valid": self.valid, "reason": self.reason, **self._claims}

    def report(self) -> Report:
        if not self.valid:
            return Report(f"rejected: {self.reason}", latex_words(f"rejected: {self.reason}"))
        numbers, settings = self._claims["numbers"], self._claims["program"]["set"]
        claims = [*self._claims["results"].items(), ("mass", self._claims["mass"])]
        claims = [(harmless(abridged(point, _LONGEST_SHOWN)), claim) for point, claim in claims]
        heading = "valid: the least solution of its equations has these results"
        notes = [f"With {abridged(name)} = {abridged(value)}." for name, value in settings.items()]
        notes += ["The solving is proved. That the equations are those of the program is trusted."]
        if numbers["kind"] == "rational":
            *rows, mass = (Row(point, _rational(claim)) for point, claim in claims)
            return Report(heading, latex_words(heading), rows, [mass], notes)
        lines = [f"{point}: {_symbolic(claim, numbers)}" for point, claim in claims]
        formulas = [Formula(line, latex_words(line)) for line in lines]
        return Report(heading, latex_words(heading), notes=[_domain(numbers), *notes], formulas=formulas)


def _rational(claim: dict[str, Any]) -> fmpq | Bounds:
    if "value" in claim:
        return reading.rational(claim["value"])
    return Bounds(reading.rational(claim["lower"]), reading.rational(claim["upper"]))


def _symbolic(claim: dict[str, Any], numbers: dict[str, Any]) -> str:
    """As it stands in the file, so that what is shown is what was checked."""
    ends = [claim[key] for key in ("value", "lower", "upper") if key in claim]
    if all(isinstance(end, str) for end in ends):
        return str(_rational(claim))
    texts = [_written(end, numbers.get("names", ["θ"])) for end in ends]
    return texts[0] if len(texts) == 1 else f"[{texts[0]}, {texts[1]}]"


def _written(number: Any, names: list[str]) -> str:
    if isinstance(number, dict):
        top, bottom = (_polynomial(number[part], names) for part in ("numerator", "denominator"))
        return top if bottom == "1" else f"({top})/({bottom})"
    return (
        _polynomial([(c, [k]) for k, c in enumerate(number)][::-1], names) if isinstance(number, list) else str(number)
    )


def _polynomial(terms: list[Any], names: list[str]) -> str:
    written = []
    for coefficient, powers in terms:
        factors = [abridged(x) + f"^{k}" * (k > 1) for x, k in zip(names, powers, strict=True) if k]
        if coefficient in ("1", "-1") and factors:
            written.append(coefficient[:-1] + "·".join(factors))
        elif coefficient != "0":
            written.append("·".join([coefficient, *factors]))
    return " + ".join(written).replace("+ -", "- ") or "0"


def _domain(numbers: dict[str, Any]) -> str:
    if numbers["kind"] == "parameters":
        return f"For {' and '.join(f'0 < {abridged(name)} < 1' for name in numbers['names'])}."
    root = Bounds(reading.rational(numbers["lower"]), reading.rational(numbers["upper"]))
    return f"θ is the root of {_written(numbers['polynomial'], ['θ'])} in {root}."
