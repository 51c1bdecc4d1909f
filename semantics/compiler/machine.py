"""A compiled program as a recursive Markov chain: its heads, and the values that its states hold.

A value is an int, a bool, `()`, a rational, a rational function of the parameters, or a `Cell`.
"""

from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, Self

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.runs import Run
from pcoh.algebra.chains.shares import LARGEST, Overdrawn, Shares, widen
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.algebra.chains.table import Memo, Table
from pcoh.algebra.rational import Weight, sign
from pcoh.errors import PcohError
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.emit import moves_source
from pcoh.semantics.compiler.routines import routine_source
from pcoh.semantics.compiler.sites import Site, Sites
from pcoh.semantics.primitives import OPERATORS, bias

_WIDEST_DRAW = 1024
# To prove that a formula in the parameters is a probability costs about as much as this many states.
_SYMBOLIC_BIAS = 100
# How hard, and how many levels deep, to try for the meaning of a ground thunk.
_SPECULATION_STATES = 2000
_SPECULATION_DEPTH = 3
_LONGEST_KEY = 4096


class Cell:
    """A pair or a constructor, `(tag, field …)`; or a thunk, whose parts followed by its arguments are a state.

    Equal cells are one object, so a state hashes in constant time however deep its data.
    """

    __slots__ = ("parts",)

    def __init__(self, parts: tuple[Any, ...]) -> None:
        self.parts = parts


class Vector:
    """The head of a ground thunk that is known by its meaning."""

    draws = True

    def __init__(self, weights: dict[Any, Weight]) -> None:
        self.moves = [((RETURN, value), weight) for value, weight in weights.items()]
        self.results: dict[State, Any] = {}
        self.routine = lambda state, run: Shares.of(weights)

    def __call__(self, state: State) -> Moves:
        return self.moves


class Machine:
    """Runs on concrete values.

    A subclass with symbolic values turns `concrete` off and overrides `operate`, `inspect` and `perform`. Every
    operator and `case` then goes through those, and a state is deterministic up to its one effect or call, so a head
    that is interrupted by an exception can simply be run again.
    """

    concrete = True
    # Once `trace` is called: the last effect that was performed, with its arguments.
    performed: list[tuple[f.Effect, tuple[Any, ...]]] | None = None

    def __init__(self, main: f.Procedure) -> None:
        self.main = main
        self.sites = Sites(main)
        self.site_of: dict[object, Site] = {}
        # The work that no table sees, in states: on the meaning of thunks, and on symbolic biases.
        self.work = 0
        self._biases: set[Weight] = set()
        self._heads: dict[Site, FunctionType] = {}
        self._cells: dict[tuple[Any, ...], Cell] = {}
        self._delayed: dict[Cell, Cell] = {}
        self._memos: list[Memo] = [{} for _ in range(_SPECULATION_DEPTH)]
        self._failures: dict[object, int] = {}
        self._skips: dict[object, int] = {}
        # The results of the calls that have been run as routines.
        self._results: dict[State, Any] = {}
        self._namespace: dict[str, Any] = {
            **{"RETURN": RETURN, "CALL": CALL, "known": self._results.get, "_compile": self._compile},
            **{"Shares": Shares, "Overdrawn": Overdrawn, "LARGEST": LARGEST, "widen": widen, "draw": self.draw},
            **{name: getattr(self, name) for name in ("operate", "inspect", "perform", "build", "close", "delay")},
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A machine is full of cycles, so what it remembers would otherwise wait for the collector."""
        for remembered in self._results, *self._memos:
            remembered.clear()

    def start(self, *arguments: Any) -> State:
        """The state that runs the program on its variables and arguments."""
        return (self.head(self.sites.closure(self.main)), *arguments)

    def first(self) -> State:
        """The start of a closed program; or if that is only a call, the state that it calls."""
        body = self.main.body
        if body.statements or not isinstance(body.tail, f.Jump):
            return self.start()
        constants: list[Any] = self.sites.liveness.needed(body.tail.procedure, body.tail.arguments)
        return (self.head(self.sites.entry(body.tail.procedure)), *(constant.value for constant in constants))

    def trace(self) -> None:
        """Makes each state perform at most one effect, and note it. To be called before anything has run."""
        performed = self.performed = []
        self.concrete = False

        def perform(effect: f.Effect, continuation: State, *values: Any) -> Moves:
            performed[:] = [(effect, values)]
            return self.perform(effect, continuation, *values)

        self._namespace["perform"] = perform

    def table(self, start: State) -> Table:
        return Table(start, overhead=lambda: self.work)

    def head(self, site: Site) -> Callable[[State], Moves]:
        if site not in self._heads:
            # A site is compiled when a run first gets there: the same function object then takes on the new code.
            head = self._heads[site] = FunctionType(_uncompiled.__code__, self._namespace)
            head.__dict__["additive"] = self.sites.is_additive(site)
            if self.concrete:
                head.__dict__["straight"] = self.sites.is_straight(site)
            if self.concrete and not site.start and not site.then:
                draws = not self.sites.is_deterministic(site.procedure)
                head.__dict__.update(routine=self._compile_routine, draws=draws, results=self._results)
            self.site_of[head] = site
        return self._heads[site]

    def _compile(self, state: State) -> Moves:
        head = state[0]
        text, constants = moves_source(self.site_of[head], self)
        head.__code__, head.__defaults__ = compiled(text), constants
        moves: Moves = head(state)
        return moves

    def _compile_routine(self, state: State, run: Run) -> Any:
        head = state[0]
        text, constants = routine_source(self.site_of[head], self)
        head.routine = FunctionType(compiled(text), self._namespace, None, constants)
        return head.routine(state, run)

    def operate(self, operation: f.Operation, *values: Any) -> Any:
        try:
            return OPERATORS[operation.name](*values)
        except PcohError as error:
            raise PcohError(error.message, operation.span) from None

    def inspect(self, value: Cell) -> tuple[Any, ...]:
        return value.parts

    def perform(self, effect: f.Effect, continuation: State, *values: Any) -> Moves:
        match effect.name:
            case "flip":
                heads = bias(values[0], effect.span)
                if heads.__class__ is not fmpq and heads not in self._biases:
                    self._biases.add(heads)
                    self.work += _SYMBOLIC_BIAS + heads.height_bits() // 16
                sides = ((*continuation, True), heads), ((*continuation, False), 1 - heads)
                return [side for side in sides if side[1] != 0]
            case "weigh":
                return [((*continuation, index), weight) for index, weight in enumerate(values[0])]
            case "rand":
                return uniform((uniform, continuation, 0, values[0]))
            case "score" if (positive := sign(values[0])) in (0, 1):
                return [((*continuation, ()), values[0])] if positive else []
            case "score":
                raise PcohError(f"a score must not be negative, and this one is {values[0]}", effect.span)
        raise PcohError(f"a function that uses `{effect.name}` can only be applied to arguments", effect.span)

    def draw(self, effect: f.Effect, argument: Any, most: int) -> Shares:
        """What `flip` or `rand` gives a routine, if that is no more than the `most` values."""
        if effect.name == "flip":
            return Shares.of({state[1]: weight for state, weight in self.perform(effect, (RETURN,), argument)})
        if argument > most:
            raise Overdrawn
        return Shares(dict.fromkeys(range(argument), 1), argument or 1)

    def build(self, parts: tuple[Any, ...]) -> Cell:
        # Python calls 1, True and the rational 1 equal, so the key has the classes too.
        key = (*parts, *map(type, parts))
        cell = self._cells.get(key)
        if cell is None:
            cell = self._cells[key] = Cell(parts)
        return cell

    def close(self, state: State) -> Cell:
        return self.build(state)

    def delay(self, state: State) -> Cell:
        """A thunk with no arguments. It is keyed by its meaning when that is cheap to find, so that loops close."""
        cell = self.build(state)
        if cell not in self._delayed:
            self._delayed[cell] = cell
            if (weights := self._speculate(state)) is not None:
                self._delayed[cell] = self.vector(weights)
        return self._delayed[cell]

    def vector(self, weights: dict[Any, Weight]) -> Cell:
        """The thunk that returns each value with its weight."""
        if len(weights) == 1 and ONE in weights.values():
            return self.close((RETURN, *weights))
        key = (frozenset(weights.items()), *{type(value) for value in weights})
        if key not in self._cells:
            self._cells[key] = Cell((Vector(weights),))
        return self._cells[key]

    def _speculate(self, state: State) -> dict[Any, Weight] | None:
        """Each failure at a site makes its tries longer and far rarer, so an unused argument costs next to nothing."""
        head = state[0]
        failures = self._failures.get(head, 0)
        if not self._memos or self._skips.get(head):
            self._skips[head] = max(0, self._skips.get(head, 0) - 1)
            return None
        memo = self._memos.pop()
        table, weights = Table(state, memo=memo), None
        try:
            if table.explore(_SPECULATION_STATES << failures):
                weights = table.rational()
        except Exhausted, PcohError:
            pass  # If the thunk is ever forced, the same thing happens there, where it counts.
        table.release()
        self._memos.append(memo)
        self.work += table.work + 4
        if weights is not None and all(weight.height_bits() <= _LONGEST_KEY for weight in weights.values()):
            return weights
        self._failures[head], self._skips[head] = failures + 1, 8**failures - 1
        return None


@lru_cache(maxsize=4096)
def compiled(text: str) -> CodeType:
    """The code of a function. Like sites have one text, whatever their program and its constants."""
    return next(code for code in compile(text, "<site>", "exec").co_consts if isinstance(code, CodeType))


def uniform(state: State) -> Moves:
    """The head of a draw from `low` to `high` − 1. A wide one is halved, so that a budget can stop it."""
    _, continuation, low, high = state
    if high - low > _WIDEST_DRAW:
        middle = (low + high) // 2
        return [((uniform, continuation, a, b), fmpq(b - a, high - low)) for a, b in ((low, middle), (middle, high))]
    weight = fmpq(1, high - low) if high > low else ONE
    return [((*continuation, value), weight) for value in range(low, high)]


def _uncompiled(state: State) -> Moves:
    # This code only ever runs in a machine's namespace.
    return _compile(state)  # type: ignore[name-defined,no-any-return]  # noqa: F821
