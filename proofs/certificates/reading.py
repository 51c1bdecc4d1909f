"""The file format. Everything is checked for its shape here, and no text is ever evaluated."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpz

from pcoh.errors import PcohError, abridged

FORMAT, VERSION = "pcoh-certificate", 1
MOST_BYTES = 64_000_000
MOST_DIGITS = 1_000_000
_RATIONAL = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")


class Unreadable(PcohError):
    def __init__(self, why: str) -> None:
        super().__init__(f"the certificate cannot be read: {why}")
        self.why = why


@dataclass(frozen=True)
class Unknown:
    """Numbers are still as in the file. An exact unknown has its value at both ends."""

    name: str
    equation: list[tuple[Any, list[int]]]
    lower: Any
    upper: Any
    direction: Any


def document(data: bytes) -> dict[str, Any]:
    if len(data) > MOST_BYTES:
        raise Unreadable(f"it is over {MOST_BYTES:,} bytes long")
    try:
        found = json.loads(data.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is cut short or is not JSON (line {error.lineno}: {error.msg})") from None
    except ValueError, RecursionError:
        raise Unreadable("it is not UTF-8 JSON of a reasonable depth and length of numbers") from None
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise Unreadable(f'its "format" is not "{FORMAT}"')
    if typed(found.get("version"), int, "the version") != VERSION:
        raise Unreadable(f"it has version {abridged(str(found['version']))}, and this pcoh reads version {VERSION}")
    fields(found, "format version program numbers blocks results mass sha256", "the certificate")
    language, text, settings = fields(found["program"], "language text set", "the program")
    for string in language, text, found["sha256"], *typed(settings, dict, "`set`").values():
        typed(string, str, "each part of the program, and the checksum,")
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise Unreadable("an object has a key twice")
    return found


def checksum(found: dict[str, Any]) -> str:
    content = {key: value for key, value in found.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def typed(value: Any, kind: type, what: str) -> Any:
    if type(value) is not kind:
        names = {int: "a whole number", str: "a string", list: "a list", dict: "an object"}
        raise Unreadable(f"{what} must be {names[kind]}")
    return value


def fields(value: Any, keys: str, what: str) -> list[Any]:
    if typed(value, dict, what).keys() != set(keys.split()):
        raise Unreadable(f"{what} must have exactly the keys {', '.join(keys.split())}")
    return [value[key] for key in keys.split()]


def pair(value: Any, what: str) -> tuple[Any, list[int]]:
    """A coefficient and a list of naturals."""
    if len(typed(value, list, what)) != 2 or any(typed(n, int, "an index") < 0 for n in typed(value[1], list, what)):
        raise Unreadable(f"{what} must be a coefficient and a list of naturals")
    return value[0], value[1]


def rational(value: Any) -> fmpq:
    if len(typed(value, str, "a rational")) > MOST_DIGITS:
        raise Unreadable(f"a number has more than {MOST_DIGITS:,} digits")
    if not (parts := _RATIONAL.fullmatch(value)):
        raise Unreadable(f"`{abridged(value)}` is not an integer or a fraction")
    return fmpq(fmpz(parts[1]), fmpz(parts[2] or 1))


def ends(value: dict[str, Any], others: str, what: str) -> list[Any]:
    """The lower and upper end of a claim, and then its other fields."""
    if "value" in typed(value, dict, what):
        return [value["value"], *fields(value, f"value {others}", what)]
    return fields(value, f"lower upper {others}", what)


def unknown(value: Any) -> Unknown:
    directed = "direction" in typed(value, dict, "an unknown")
    lower, upper, name, equation, *direction = ends(value, "name equation" + " direction" * directed, "an unknown")
    monomials = [pair(monomial, "a monomial") for monomial in typed(equation, list, "an equation")]
    return Unknown(abridged(typed(name, str, "a name"), 200), monomials, lower, upper, [*direction, lower][0])
