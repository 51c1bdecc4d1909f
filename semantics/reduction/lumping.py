"""A finite chain for some programs that have infinitely many results: large values are lumped together.

A nat that arithmetic takes well past `top` is only known to be at least so much, and data that nobody asked about is
only known to be something else. A step is made only if it is the same for every value in the lump; any other raises
`Exhausted`. So if the chain closes, the weights of the values outside the lumps, and the mass, are exact.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from pcoh.algebra.budget import Exhausted
from pcoh.model.points import Constructed
from pcoh.semantics.reduction.chain import Chain, Folding
from pcoh.semantics.reduction.nodes import Label, Node
from pcoh.semantics.reduction.results import Points
from pcoh.semantics.reduction.rules import Effect
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import NAT, REAL, Type

LOWEST_TOP = 10
MARGIN = 4  # how much can be taken from a lump before it meets the numbers that are kept apart


def _undecided() -> NoReturn:
    raise Exhausted("the program tells apart values that were lumped together")


@dataclass(frozen=True)
class AtLeast:
    least: int

    def __sub__(self, other: int) -> AtLeast:
        """For the predecessor that `ifz` binds."""
        return AtLeast(self.least - other)


class Other:
    """Data that is no part of any point that was asked for."""


def parts(points: Iterable[Any]) -> Iterator[Any]:
    """The points and all that they are made of."""
    pending, seen = list(points), set()
    while pending:
        point = pending.pop()
        if id(point) not in seen:
            seen.add(id(point))
            yield point
            pending += point.arguments if isinstance(point, Constructed) else point if isinstance(point, tuple) else ()


def is_lumped(points: Iterable[Any]) -> bool:
    return any(isinstance(part, (AtLeast, Other)) for part in parts(points))


class _Lumps(Folding):
    def __init__(self, top: int, kept: set[Constructed]) -> None:
        super().__init__()
        self.top, self.kept = top, kept
        self.largest = 0
        self.reading = True  # what the source says is never lumped
        self._lumps: dict[object, Node] = {}
        self._points = Points()

    def constant(self, value: Any, type: Type = REAL) -> Node:
        if value.__class__ is int and self.reading:
            self.largest = max(self.largest, value)
        elif value.__class__ is int and value >= self.top + MARGIN:
            value = AtLeast(value)
        if not isinstance(value, AtLeast):
            return super().constant(value, type)
        if value.least <= self.top:
            _undecided()
        value = AtLeast(min(value.least, self.top + MARGIN))
        return self._lumps.setdefault(value, super().constant(value, NAT))

    def fold(self, label: Label, parts: tuple[Node, ...]) -> Node | None:
        if label.form != "construct" or self.reading or not all(part.is_value and not part.reach for part in parts):
            return super().fold(label, parts)
        if any(part.label.form in ("thunk", "lambda") for part in parts):
            return None
        if Constructed(label.datum, map(self._points.of, parts)) in self.kept:
            return None
        return self._lumps.setdefault(Other, super().constant(Other(), label.type))


class LumpedChain(Chain):
    """Keeps apart the points `asked` and the nats up to `top`. `largest` is the largest nat that the source names."""

    def __init__(self, program: TypedProgram, asked: Iterable[Any], top: int = LOWEST_TOP) -> None:
        wanted = list(parts(asked))
        self.top = max([top, *(part for part in wanted if part.__class__ is int)])
        self.kept = {part for part in wanted if isinstance(part, Constructed)}
        store = _Lumps(self.top, self.kept)
        super().__init__(program, store)
        store.reading, self.largest = False, store.largest

    def is_apart(self, point: Any) -> bool:
        """Whether no lump can hold any of this outcome's weight."""
        return not is_lumped([point]) and all(
            part in self.kept if isinstance(part, Constructed) else part.__class__ is not int or part <= self.top
            for part in parts([point])
        )

    def answer(self, effect: Effect) -> Any:
        if effect.redex.label.form in ("effect", "choice") and not any(
            isinstance(a, AtLeast) for a in effect.arguments
        ):
            return None
        match effect.name, *effect.arguments:
            case "succ", AtLeast(a):
                return AtLeast(a + 1)
            case "pred", AtLeast(a):
                return AtLeast(a - 1)
            case "monus", AtLeast(a), int(b):
                return AtLeast(a - b)
            case "monus", int(a), AtLeast(b) if a <= b:
                return 0
            case "add", a, b:
                return AtLeast(_least(a) + _least(b))
            case "multiply", a, b:
                return 0 if 0 in (a, b) else AtLeast(_least(a) * _least(b))
            case name, int(a), AtLeast(b) if a < b and name in _WHEN_LESS:
                return _WHEN_LESS[name]
            case name, AtLeast(a), int(b) if b < a and name in _WHEN_LESS:
                return _WHEN_LESS[name] == (name in ("equal", "unequal"))
        _undecided()


_WHEN_LESS = {"equal": False, "unequal": True, "less": True, "at_most": True, "greater": False, "at_least": False}


def _least(nat: Any) -> int:
    return nat.least if isinstance(nat, AtLeast) else int(nat)
