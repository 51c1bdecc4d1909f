"""Where values can grow without bound: the cycles of the program's data flow that pass through `+` or a constructor.

This only guides the search. Whatever it says, every state of the search means what the program means.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from pcoh.algebra.chains.states import RETURN
from pcoh.algebra.components import components
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.syntax import types as t

_GROWING = ("succ", "add", "multiply")
# The operands that bound the result of each other operator.
_BOUNDS = {"pred": (0,), "monus": (0,), "quotient": (0,), "remainder": (1,), "min": (0, 1), "max": (0, 1)}


@dataclass(eq=False)
class Slot:
    """The places on one cycle of the flow, or one place that is on none.

    A slot is `unbounded` if it is on or after a cycle that makes values larger, and `growing` if it is on one that
    passes through an argument or a field. The search learns the rest: steps look at the first `width` units or
    constructors, and at the residue modulo `stride`.
    """

    growing: bool = False
    unbounded: bool = False
    width: float = 0
    stride: int = 1
    # Whether anything has been cut here, so that a wider window makes the search so far useless.
    used: bool = False


class Flow:
    """A place is a variable, a procedure (for its results), or `(tag, index)` for the naturals in a field."""

    def __init__(self, main: f.Procedure, liveness: Liveness, datatypes: t.Datatypes) -> None:
        self._liveness = liveness
        self._edges: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._growth: list[tuple[Hashable, Hashable]] = []
        self._tested: set[Hashable] = set()
        self._types: set[t.Type] = set()
        procedures = f.procedures(main)
        for procedure in procedures:
            self._procedure(procedure)
        self.recursive = _recursive_tags(datatypes, self._types)
        self.slots: dict[Hashable, Slot] = defaultdict(Slot)
        order = list(components(list(self._edges), lambda place: self._edges.get(place, ())))
        for component in order:
            self.slots.update(dict.fromkeys(component, Slot()))
        cycles = {self.slots[source] for source, target in self._growth if self.slots[source] is self.slots[target]}
        passed = {self.slots[parameter] for procedure in procedures for parameter in procedure.parameters}
        passed.update(slot for place, slot in self.slots.items() if isinstance(place, tuple))
        for slot in cycles:
            slot.growing, slot.unbounded = slot in passed, True
        for component in reversed(order):
            if self.slots[component[0]].unbounded:
                for place in component:
                    for target in self._edges.get(place, ()):
                        self.slots[target].unbounded = True
        self.grows = bool(cycles)
        # A count that nothing tests as it grows is where a plain table does worst.
        self.counts = bool(cycles.difference(self.slots[place] for place in self._tested))

    def _edge(self, source: Hashable, target: Hashable, grows: bool = False) -> None:
        if not isinstance(source, Constant):
            self._edges[source].append(target)
            if grows:
                self._growth.append((source, target))

    def _procedure(self, procedure: f.Procedure) -> None:
        pending: list[tuple[f.Block, Hashable, t.Type]] = [(procedure.body, procedure, procedure.result)]
        while pending:
            block, result, returned = pending.pop()
            steps = [(s.step, s.variable, s.variable.type) for s in block.statements]
            for step, target, type in (*steps, (block.tail, result, returned)):
                self._types.add(type)
                self._step(step, target, type)
                pending += ((branch, target, type) for branch in f.blocks(step))

    def _step(self, step: f.Step, target: Hashable, type: t.Type) -> None:
        match step:
            case f.Return(value) | f.Effect("rand", (value,)):
                self._edge(value, target)
            case f.Operation(name, arguments, t.NAT) if name in _GROWING:
                for argument in arguments:
                    self._edge(argument, target, grows=True)
            case f.Operation(name, arguments, t.NAT):
                self._tested.update(arguments)
                for position in _BOUNDS.get(name, ()):
                    self._edge(arguments[position], target)
            case f.Build(tag, arguments):
                for position, argument in enumerate(arguments):
                    self._edge(argument, target, grows=True)
                    if _kind(argument) == t.NAT:
                        self._edge(argument, (tag, position))
            case f.Case(subject, branches):
                self._tested.add(subject)
                for branch in branches:
                    for position, variable in enumerate(branch.variables):
                        if _kind(variable) in (t.NAT, None):
                            self._edge((branch.tag, position) if _kind(variable) else subject, variable)
            case f.Jump(procedure, arguments):
                self._edge(procedure, target)
                for argument, parameter in zip(arguments, procedure.parameters, strict=True):
                    self._edge(argument, parameter)
            case f.Ready(value):
                self._edge(value, _forced(_kind(value)))
            case f.Close(procedure):
                self._edge(procedure, _forced(_kind(procedure.result)))
                for position, parameter in enumerate(procedure.parameters):
                    self._edge((position, _kind(parameter)), parameter)
                for variable in self._liveness.captured(procedure):
                    if _kind(variable) is None:
                        self._edge(variable, target, grows=True)
            case f.Enter(thunk, arguments):
                self._tested.add(thunk)
                self._edge(_forced(_kind(type)), target)
                for position, argument in enumerate(arguments):
                    self._edge(argument, (position, _kind(argument)))


def _kind(thing: f.Atom | t.Type) -> t.Type | None:
    """A base type, or None for any cell. The compiler gives the type unit to the cells that it names itself."""
    type = thing.type if isinstance(thing, Variable) else thing
    return type if isinstance(type, t.Base) and type != t.UNIT else None


def _forced(kind: t.Type | None) -> Hashable:
    """The results of unknown thunks. A thunk that is ready holds its natural in this field."""
    return (RETURN, 0 if kind == t.NAT else kind)


def _recursive_tags(datatypes: t.Datatypes, types: set[t.Type]) -> set[str]:
    """The constructors of recursive types."""

    def mentioned(type: t.Type) -> list[t.Type]:
        if isinstance(type, t.Data):
            return [field for fields in datatypes[type.name].values() for field in fields]
        return list(t.parts(type))

    tags: set[str] = set()
    for component in components([*types, *map(t.Data, datatypes)], mentioned):
        for type in component:
            if isinstance(type, t.Recursive):
                tags.update(("inl", "inr"))
            elif isinstance(type, t.Data) and (len(component) > 1 or type in mentioned(type)):
                tags.update(datatypes[type.name])
    return tags
