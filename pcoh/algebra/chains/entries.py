"""The entries of a table while they are explored, and the equations of those that stay open."""

from typing import Any

from pcoh.algebra.chains.counts import Counts
from pcoh.algebra.chains.states import ONE, State
from pcoh.algebra.collector import no_collection
from pcoh.algebra.system import System


class Entry:
    """`edges` is flat: source, target, weight, source, …. `finals` are the states that return."""

    __slots__ = ("calls", "done", "edges", "finals", "index", "listeners", "queued", "states", "sums")

    def __init__(self, start: State) -> None:
        self.states = [start]
        self.index = {start: 0}
        self.edges: list[Any] = []
        self.finals: tuple[int, ...] | list[int] = ()
        self.done = 0
        self.queued = True
        # For an open entry, its edges through open calls: source, target, the callee, and the callee's final state.
        self.calls: list[tuple[int, int, Entry, int]] | None = None
        # The calls that wait for this entry's values: the caller, its state, and the continuation.
        self.listeners: list[tuple[Entry, int, State]] | None = None
        # The states that return the sum of two independent draws.
        self.sums: list[tuple[int, Counts, Counts]] | None = None

    def number(self, state: State) -> int:
        number = self.index.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number


def write_equations(entries: list[Entry], system: System, stochastic: bool) -> dict[Entry, int]:
    """Adds an unknown for each state: the weight of the runs to it from its entry's start. Gives each entry's first."""
    equations, first = system.equations, {}
    with no_collection():
        for entry in entries:
            first[entry] = len(equations)
            equations += ([] for _ in entry.states)
        for entry, base in first.items():
            equations[base].append((ONE, ()))
            for source, target, weight in zip(*[iter(entry.edges)] * 3, strict=True):
                equations[base + target].append((weight, (base + source,)))
            for source, target, callee, final in entry.calls or ():
                equations[base + target].append((ONE, (base + source, first[callee] + final)))
            if stochastic:
                system.subprobabilities.append([base + final for final in entry.finals])
    return first
