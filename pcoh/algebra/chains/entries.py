"""The entries of a table while they are explored, and the equations of those that stay open."""

from collections import Counter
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
        # For an open entry, its edges through open calls: the source, the callee, and from a place in the callee's
        # finals on, the target of each.
        self.calls: list[tuple[int, Entry, int, list[Any]]] | None = None
        # The calls that wait for this entry's values: the caller, its state, and the continuation.
        self.listeners: list[tuple[Entry, int, State]] | None = None
        # The states that return the sum of two independent draws.
        self.sums: list[tuple[int, Counts, Counts]] | None = None

    def number(self, state: State) -> int:
        number = self.index.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number


@no_collection()
def write_equations(entries: list[Entry], system: System) -> dict[Entry, list[int]]:
    """Adds an unknown for each state, the weight of the runs to it from its entry's start. Gives the finals' ones."""
    unknowns = {entry: _chain(entry, system) for entry in entries}
    finals = {entry: [own[final] for final in entry.finals] for entry, own in unknowns.items()}
    for entry, own in unknowns.items():
        sums = [system.equations[unknown] for unknown in own]
        for source, callee, place, targets in entry.calls or ():
            caller = own[source]
            for target, final in zip(targets, finals[callee][place : place + len(targets)], strict=True):
                sums[target].append((ONE, (caller, final)))
    return finals


def _chain(entry: Entry, system: System) -> list[int]:
    """The unknown of each state, with the terms of plain edges. A state that merely follows another shares its own."""
    edges = list(zip(*[iter(entry.edges)] * 3, strict=True))
    arrivals = Counter(entry.edges[1::3])
    called = set().union(*(targets for *_, targets in entry.calls or ()))
    follows = {
        target: source
        for source, target, weight in edges
        if weight is ONE and source < target and arrivals[target] == 1 and target not in called
    }
    own = [system.unknown((ONE, ()))]
    for state in range(1, len(entry.states)):
        own.append(own[follows[state]] if state in follows else system.unknown())
    for source, target, weight in edges:
        if target not in follows:
            system.equations[own[target]].append((weight, (own[source],)))
    return own
