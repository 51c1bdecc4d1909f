"""How each form is written. In a form, `$0`, `$1`, … stand for its parts."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from flint import fmpq, fmpz

from pcoh.semantics.syntax.operators import INFIX
from pcoh.semantics.syntax.type_printer import show_type
from pcoh.semantics.syntax.types import Type


class Notation(NamedTuple):
    forms: Mapping[str, str]
    name: Callable[[str], str]
    type: Callable[[Type], str]


TEXT = Notation(
    {
        **{symbol: f"$0 {symbol} $1" for symbol in INFIX},
        ";": "$0; $1",
        "⊕": "$0 <+> $1",
        "negate": "-$0",
        "fraction": "$0/$1",
        "brackets": "($0)",
        "comma": "$0, $1",
        "apply": "$0 $1",
        "call": "$0($1)",
        "lambda": "\\$0. $1",
        "typed lambda": "\\$0: $1. $2",
        "annotated": "($0 : $1)",
        "let": "let $0 = $1 in $2",
        "let rec": "let rec $0 = $1 in $2",
        "if": "if $0 then $1 else $2",
        "ifz": "ifz $0 then $1 else $2",
        "predecessor": "ifz($0, $1, $2. $3)",
        "case": "case $0 of $1",
        "branch": "$0 -> $1",
        "bar": "$0 | $1",
        **{word: f"{word} $0" for word in ("fix", "thunk", "force", "return", "param")},
        "omega": "omega",
        "var": "var $0 : $1",
        "type": "type $0 = $1",
        "def": "def $0 = $1",
        "typed def": "def $0 : $1 = $2",
    },
    str,
    show_type,
)


def decimal(number: fmpq) -> str | None:
    """A number that is not negative, with a decimal point, if its decimals end."""
    places = max(1, number.q.bit_length())
    scaled = number * fmpz(10) ** places
    if scaled.q != 1:
        return None
    digits = str(scaled.p).zfill(places + 1)
    return f"{digits[:-places]}.{digits[-places:].rstrip('0') or '0'}"
