"""A program as a recursive Markov chain whose states hold expressions, whichever semantics it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Bounds, End
from pcoh.algebra.chains.states import RETURN, State
from pcoh.algebra.integration.functions import substitute
from pcoh.algebra.integration.integrals import Factors
from pcoh.algebra.integration.reals import ONE, Atom, Real
from pcoh.algebra.integration.work import spend
from pcoh.semantics.continuous.paths import Path, plain
from pcoh.trampoline import Recursion, each, run

_NONE: frozenset[Real] = frozenset()
ANY_NUMBER = Bounds(-INFINITY, INFINITY)


class Head(Enum):
    """`(NORM, callee, continuation, span)` is a call that is normalised; `(FAILED, message, span)` is an error."""

    NORM = "norm"
    FAILED = "failed"


@dataclass(eq=False, slots=True)
class Frame:
    """A continuation, and those that wait for its result. Equal stacks are one object."""

    continuation: State
    below: Frame | None


class Config(NamedTuple):
    """A state of the whole program. Its weight on the variables is the product of `factors`.

    In the lazy reading, `tally` is the product of the scores.
    """

    state: State
    stack: Frame | None = None
    factors: Factors = frozenset()
    tally: Real = ONE

    @property
    def has_returned(self) -> bool:
        return self.state[0] is RETURN and self.stack is None


class Outlook(NamedTuple):
    """Of the runs from a state that was cut: the most that they weigh together, and bounds on a numeric result."""

    ceiling: End
    results: Bounds = ANY_NUMBER


class Process(ABC):
    start: State
    scores: bool  # whether the program has a `score`

    def __init__(self) -> None:
        self._reals: dict[Any, frozenset[Real]] = {}
        self._frames: dict[tuple[State, Frame | None], Frame] = {}

    @abstractmethod
    def moves(self, state: State, path: Path) -> Sequence[tuple[State, Any]]:
        """Runs the head of a state. It may be run many times, on paths that decide differently."""

    @abstractmethod
    def parts(self, value: Any) -> Sequence[Any] | None:
        """What a compound value holds; None for any other value."""

    @abstractmethod
    def rebuilt(self, value: Any, parts: tuple[Any, ...]) -> Any: ...

    @abstractmethod
    def point(self, value: Any) -> Any:
        """A result as a web point, with expressions for its reals."""

    def outlook(self, config: Config) -> Outlook:
        return Outlook(INFINITY if self.scores else fmpq(1))

    def push(self, continuation: State, below: Frame | None) -> Frame:
        if (continuation, below) not in self._frames:
            self._frames[continuation, below] = Frame(continuation, below)
        return self._frames[continuation, below]

    def _parts(self, value: Any) -> Sequence[Any] | None:
        if value.__class__ is tuple:
            return value
        return (value.continuation, value.below) if value.__class__ is Frame else self.parts(value)

    def reals(self, value: Any) -> frozenset[Real]:
        """The expressions with variables that a value, a state or a stack holds."""
        return run(self._gather(value))

    def _gather(self, value: Any) -> Recursion[frozenset[Real]]:
        found = _NONE
        for part in self._parts(value) or ():
            if part.__class__ is Real:
                inner = frozenset([part]) if part.variables else _NONE
            elif not self._parts(part):
                continue
            elif part.__class__ is tuple:
                inner = yield self._gather(part)
            elif (inner := self._reals.get(part)) is None:  # type: ignore[assignment]
                inner = self._reals[part] = yield self._gather(part)
                spend(1 + len(inner) // 16)
            found = found | inner if found else inner
        return found

    def variables(self, *values: Any) -> frozenset[Atom]:
        return frozenset().union(*(x.variables for x in self.reals(values)))

    def substitute(self, value: Any, values: Mapping[Atom, Real]) -> Any:
        done: dict[Any, Any] = {}

        def visit(part: Any) -> Recursion[Any]:
            if part.__class__ is Real:
                return plain(substitute(part, values))
            if not (parts := self._parts(part)) or self.variables(part).isdisjoint(values):
                return part
            if part.__class__ is tuple:
                return (yield each(map(visit, parts)))
            if part not in done:
                spend(3)
                new = yield each(map(visit, parts))
                done[part] = self.push(*new) if part.__class__ is Frame else self.rebuilt(part, new)
            return done[part]

        return run(visit(value))
