"""What a step may do besides returning a value, on any path that leads to it."""

import math
from collections import defaultdict
from enum import Flag, auto
from itertools import product
from typing import Any

from flint import fmpq

from pcoh.algebra.components import components
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable, fold
from pcoh.semantics.compiler.usage import is_safe
from pcoh.semantics.primitives import DIVISIONS
from pcoh.semantics.syntax.types import REAL
from pcoh.trampoline import Recursion, each, run

_MOST_VALUES = 64
# Other operators on reals compare, which is an error where the answer depends on a parameter.
_ARITHMETIC = frozenset({"add", "subtract", "multiply", "negate", "real", *DIVISIONS})

# Where values come from: a procedure stands for its results, and None for anything.
type Source = f.Atom | f.Step | f.Procedure | None


class Hazard(Flag):
    NONE = 0
    # Its weights need not add up to 1, so it may be the guard of what follows.
    LOSES = auto()
    FAILS = auto()
    # It may have infinitely many states.
    ENDLESS = auto()


class Hazards:
    def __init__(self, main: f.Procedure) -> None:
        procedures = f.procedures(main)
        self._sources: dict[Source, list[Source]] = defaultdict(list, {x: [None] for x in main.parameters})
        self._values: dict[Source, frozenset[Any] | None] = {}
        calls: dict[f.Procedure, list[f.Procedure]] = {}
        for procedure in procedures:
            self._sources[procedure].append(procedure.body.tail)
            calls[procedure] = [step.procedure for step in f.walk(procedure.body) if isinstance(step, f.Jump)]
            for variable, step in f.bindings(procedure.body):
                self._note(variable, step)
        steps = {procedure: list(f.walk(procedure.body)) for procedure in procedures}
        self._known: dict[f.Step | f.Procedure, Hazard] = {s: self._own(s) for body in steps.values() for s in body}
        self.fallible = any(Hazard.FAILS in hazard for hazard in self._known.values())
        for component in components(procedures, calls.__getitem__):
            cyclic = len(component) > 1 or component[0] in calls[component[0]]
            hazard = Hazard.ENDLESS if cyclic else Hazard.NONE
            for step in (step for procedure in component for step in steps[procedure]):
                hazard |= self._single(step)
            self._known.update(dict.fromkeys(component, hazard))
        for body in steps.values():
            for step in reversed(body):
                self._known[step] = self._single(step)
                for block in f.blocks(step):
                    self._known[step] |= self.within(block)

    def of(self, step: f.Step) -> Hazard:
        return self._known[step]

    def within(self, block: f.Block) -> Hazard:
        hazard = Hazard.NONE
        for step in block.steps():
            hazard |= self._known[step]
        return hazard

    def _single(self, step: f.Step) -> Hazard:
        if isinstance(step, f.Jump):
            return self._known.get(step.procedure, Hazard.NONE)
        return self._known[step] | Hazard.FAILS if isinstance(step, f.Enter) and self.fallible else self._known[step]

    def _own(self, step: f.Step) -> Hazard:
        match step:
            case f.Omega() | f.Effect("weigh"):
                return Hazard.LOSES
            case f.Enter():
                return Hazard.LOSES | Hazard.ENDLESS
            case f.Effect("rand", (Constant(n),)):
                return Hazard.NONE if n else Hazard.LOSES
            case f.Effect("rand"):
                return Hazard.LOSES | Hazard.ENDLESS
            case f.Effect(name, (argument,)) if (values := run(self._range(argument))) is not None:
                if name == "flip" and all(is_safe(name, (Constant(value),)) for value in values):
                    return Hazard.NONE
                if name == "score" and all(isinstance(value, fmpq) and value >= 0 for value in values):
                    return Hazard.LOSES
            case f.Operation(name, arguments, type):
                divides = name in DIVISIONS and not (isinstance(arguments[1], Constant) and arguments[1].value != 0)
                doubtful = divides or (type == REAL and name not in _ARITHMETIC)
                return Hazard.FAILS if doubtful and run(self._range(step)) is None else Hazard.NONE
        if isinstance(step, f.Effect):
            return Hazard.FAILS if step.name == "flip" else Hazard.FAILS | Hazard.LOSES
        return Hazard.NONE

    def _note(self, variable: Variable | None, step: f.Step) -> None:
        if variable:
            self._sources[variable].append(step)
        match step:
            case f.Jump(procedure, arguments):
                for parameter, argument in zip(procedure.parameters, arguments, strict=True):
                    self._sources[parameter].append(argument)
            case f.Close(procedure):
                for parameter in procedure.parameters:
                    self._sources[parameter].append(None)

    def _range(self, source: Source) -> Recursion[frozenset[Any] | None]:
        """A set that holds every value that can come from a source, if there is a small one."""
        if source not in self._values:
            self._values[source] = None  # Nothing is known of a value that depends on itself.
            values = yield self._find(source)
            self._values[source] = None if values is None or len(values) > _MOST_VALUES else frozenset(values)
        return self._values[source]

    def _find(self, source: Source) -> Recursion[Any]:
        sources: list[Source] = self._sources.get(source, [None])
        match source:
            case Constant(value):
                return [value]
            case f.Omega():
                return []
            case f.Effect("flip"):
                return [False, True]
            case f.Effect("rand", (Constant(n),)) if n <= _MOST_VALUES:
                return range(n)
            case f.Operation(name, arguments):
                ranges = yield each(map(self._range, arguments))
                if None in ranges or math.prod(map(len, ranges)) > _MOST_VALUES:
                    return None
                results = [fold(name, [*map(Constant, values)]) for values in product(*ranges)]
                return [result.value for result in results if result] if all(results) else None
            case f.Return(value):
                sources = [value]
            case f.Jump(procedure):
                sources = [procedure]
            case f.If() | f.Case():
                sources = [block.tail for block in f.blocks(source)]
        ranges = yield each(map(self._range, sources))
        return None if None in ranges else frozenset().union(*ranges)
