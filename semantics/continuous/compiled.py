"""The compiled program, run on expressions."""

from collections.abc import Sequence
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE, Moves, State
from pcoh.algebra.integration.reals import Real
from pcoh.algebra.integration.work import spend
from pcoh.model.points import Point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Cell, Machine
from pcoh.semantics.continuous.outlook import Forecast, Vague
from pcoh.semantics.continuous.paths import Path
from pcoh.semantics.continuous.process import Config, Head, Outlook, Process
from pcoh.semantics.meaning.methods import is_stochastic
from pcoh.semantics.meaning.values import Points


class _Points(Points):
    def _base(self, value: Any) -> Point:
        return value if isinstance(value, Real) else super()._base(value)  # type: ignore[return-value]


class _Machine(Machine):
    """With no path it is the discrete machine, which is how it finds the meaning of a thunk with no real in it."""

    concrete = False

    def __init__(self, program: c.Core, process: Process) -> None:
        super().__init__(flatten(program))
        self.process = process
        self.path: Path | Vague | None = None

    def operate(self, operation: f.Operation, *values: Any) -> Any:
        if self.path is not None and (isinstance(self.path, Vague) or Real in map(type, values)):
            return self.path.operate(operation.name, values, operation.span)
        if Real in map(type, values):
            raise Exhausted("a thunk is not discrete")
        if operation.name == "multiply":
            spend(sum(v.bit_length() if isinstance(v, int) else v.height_bits() for v in values) >> 8)
        return super().operate(operation, *values)

    def perform(self, effect: f.Effect, continuation: State, *values: Any) -> Moves:
        name, vague = effect.name, isinstance(self.path, Vague)
        if name == "weigh" or (name in ("flip", "rand") and not vague and values[0].__class__ is not Real):
            return super().perform(effect, continuation, *values)
        if self.path is None:
            raise Exhausted("a thunk is not discrete")
        if name == "norm":
            return [((Head.NORM, values[0].parts, continuation, effect.span), ONE)]
        results: list[tuple[Any, Any]] = self.path.perform(name, values, effect.span)
        return [((*continuation, value), weight) for value, weight in results]

    def delay(self, state: State) -> Cell:
        if isinstance(self.path, Vague) or self.process.reals(state):
            return self.close(state)
        path, self.path, before = self.path, None, self.work
        try:
            return super().delay(state)
        finally:
            self.path = path
            if path is not None:
                spend(self.work - before)


class Compiled(Process):
    def __init__(self, program: c.Core) -> None:
        super().__init__()
        self.machine = _Machine(program, self)
        self.start = self.machine.start()
        self.scores = not is_stochastic(program)
        self._points, self._forecast = _Points(), Forecast(self)

    def moves(self, state: State, path: Path | Vague) -> Sequence[tuple[State, Any]]:
        self.machine.path = path
        moves: Moves = state[0](state)
        return moves

    def parts(self, value: Any) -> Sequence[Any] | None:
        return value.parts if value.__class__ is Cell else None

    def rebuilt(self, value: Any, parts: tuple[Any, ...]) -> Any:
        return self.machine.build(parts)

    def point(self, value: Any) -> Any:
        return self._points.of(value)

    def outlook(self, config: Config) -> Outlook:
        return self._forecast.of(config) or super().outlook(config)
