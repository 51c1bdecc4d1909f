"""Values with variables in them, and arithmetic that says so when it has to know more.

A variable is one of these:

- a *hole*, the hidden rest of a counter or a stack, which only the caller knows;
- a part of a *draw*, a result that has been asked for but not yet looked at, whose origin is its nonterminal;
- a part of a *guess* at the result of a call that is waiting for a hole.

>>> n = number(Var(HOLE, 0))
>>> operate("less", operate("add", n, 5), 3), operate("remainder", operate("multiply", n, 6), 3)
(False, 0)
"""

import math
from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple, NoReturn

from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.primitives import OPERATORS


class Mark(Enum):
    HOLE = "hole"
    GUESS = "guess"
    # In a shape, the parts that are left to the nonterminal.
    PART = "part"
    # The tag of (PLUG, context, data): the context is a draw, and the data goes where it has the variable HERE.
    PLUG = "plug"
    CONTEXT = "context"
    # Like RETURN, from a procedure that may have infinitely many results.
    YIELD = "yield"
    # The frame (EXPECT, pattern, body) runs the body if the result fits the pattern, whose variables are guesses.
    EXPECT = "expect"
    # (SPLIT, modulus, part, *variables) opens a draw, to find the residue of one part.
    SPLIT = "split"

    __hash__ = object.__hash__


HOLE, GUESS, PART, PLUG = Mark.HOLE, Mark.GUESS, Mark.PART, Mark.PLUG
YIELD, EXPECT, SPLIT = Mark.YIELD, Mark.EXPECT, Mark.SPLIT


class Var(NamedTuple):
    """The variables of one draw differ only in `part`. That of a guess is its type."""

    origin: Any
    serial: int
    part: Any = 0

    @property
    def is_drawn(self) -> bool:
        return self.origin.__class__ is not Mark

    @property
    def parts(self) -> NoReturn:
        raise Need(self)


HERE = Var(Mark.CONTEXT, 0)


class Affine(NamedTuple):
    """A natural `constant` + Σ k·x, with at least one term and every k > 0."""

    constant: int
    terms: tuple[tuple[Var, int], ...]


type Nat = int | Affine
# A draw, or a guess: the origin and the serial number of its variables.
type Draw = tuple[Any, int]


class Open(Cell):
    """A cell with variables in it. `size` counts those of its cells that have any."""

    __slots__ = ("size",)
    size: int


SYMBOLIC = (Affine, Var, Open)


class Need(Exception):
    """A step cannot be taken until `value` shows `deficit` more units or a constructor, or else its residue."""

    def __init__(self, value: Affine | Var, deficit: float = 1, modulus: int = 1) -> None:
        self.terms = value.terms if isinstance(value, Affine) else ((value, 1),)
        if modulus > 1:
            self.terms = tuple(term for term in self.terms if term[1] % modulus)
        self.deficit = deficit
        self.modulus = modulus

    def own(self) -> tuple[Var, int] | None:
        """A term that can be refined with no help from the caller."""
        return next((term for term in self.terms if term[0].origin is not HOLE), None)


def number(variable: Var, factor: int = 1, constant: int = 0) -> Affine:
    return Affine(constant, ((variable, factor),))


def split(n: Nat) -> tuple[int, tuple[tuple[Var, int], ...]]:
    return n if isinstance(n, Affine) else (n, ())


def affine(constant: int, terms: Iterable[tuple[Var, int]]) -> Nat:
    merged: dict[Var, int] = {}
    for variable, factor in terms:
        merged[variable] = merged.get(variable, 0) + factor
    kept = tuple(term for term in merged.items() if term[1])
    return Affine(constant, kept) if kept else constant


def combination(constant: int, terms: Iterable[tuple[Nat, int]]) -> Nat:
    """constant + Σ k·n."""
    found: list[tuple[Var, int]] = []
    for n, factor in terms:
        own, others = split(n)
        constant += factor * own
        found += ((variable, factor * k) for variable, k in others)
    return affine(constant, found)


def cancel(a: Nat, b: Nat) -> tuple[Nat, Nat]:
    """Two naturals with the same difference and nothing in common."""
    constant, terms = split(combination(0, ((a, 1), (b, -1))))
    return (
        affine(max(constant, 0), ((x, k) for x, k in terms if k > 0)),
        affine(max(-constant, 0), ((x, -k) for x, k in terms if k < 0)),
    )


# What each comparison gives when its first operand is less, equal and greater.
TESTS = {
    "equal": (False, True, False),
    "unequal": (True, False, True),
    "less": (True, False, False),
    "at_most": (True, True, False),
    "greater": (False, False, True),
    "at_least": (False, True, True),
}


def _reach(n: Affine, bound: int) -> None:
    if n.constant < bound:
        raise Need(n, bound - n.constant)


def operate(name: str, *operands: Any) -> Any:
    """An operator on values that may be symbolic."""
    a: Any = operands[0]
    b: Any = operands[1] if len(operands) > 1 else 1
    if a.__class__ is not Affine and b.__class__ is not Affine:
        return OPERATORS[name](*operands)
    match name, a, b:
        case "succ" | "add", _, _:
            return combination(0, ((a, 1), (b, 1)))
        case ("multiply", n, int(factor)) | ("multiply", int(factor), n):
            return combination(0, ((n, factor),))
        case "pred" | "monus", _, int():
            _reach(a, b)
            return Affine(a.constant - b, a.terms)
        case "monus", int(), _:
            _reach(b, a)
            return 0
        case "quotient" | "remainder", _, int():
            if any(factor % b for _, factor in a.terms):
                raise Need(a, 0, b)
            whole = Affine(a.constant // b, tuple((x, k // b) for x, k in a.terms))
            return whole if name == "quotient" else OPERATORS[name](a.constant, b)
        case "quotient" | "remainder", int(), _:
            _reach(b, a + 1)
            return 0 if name == "quotient" else a
        case ("min" | "max", n, int(bound)) | ("min" | "max", int(bound), n):
            _reach(n, bound)
            return bound if name == "min" else n
        case _, _, int() if name in TESTS:
            _, equal, greater = TESTS[name]
            _reach(a, b + (equal != greater))
            return greater
        case _, int(), _ if name in TESTS:
            less, equal, _ = TESTS[name]
            _reach(b, a + (equal != less))
            return less
    raise Need(b if isinstance(b, Affine) else a, math.inf)
