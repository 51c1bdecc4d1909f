"""The entries of a table while they are explored, and the equations of those that stay open."""

from collections import Counter, defaultdict, deque
from itertools import repeat
from typing import Any

from pcoh.algebra.chains.counts import Counts
from pcoh.algebra.chains.states import ONE, State
from pcoh.algebra.collector import no_collection
from pcoh.algebra.rational import Weight
from pcoh.algebra.system import Dot, System

_SHORTEST_DOT = 8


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
        self.calls: list[tuple[int, State, int, list[Any]]] | None = None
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
def write_equations(entries: list[Entry], system: System) -> dict[State, list[int]]:
    """Adds unknowns for the weight of the runs from each entry's start to its states. Gives those of its finals."""
    chains = [_chain(entry, system) for entry in entries]
    finals = {e.states[0]: [own[final] for final in e.finals] for e, (own, _) in zip(entries, chains, strict=True)}
    for entry, (own, scales) in zip(entries, chains, strict=True):
        # For each weight and each state, the two unknowns of each product that leads there.
        products: dict[int, tuple[Weight, dict[int, list[int]]]] = {}
        for source, callee, place, targets in entry.calls or ():
            scale, caller = scales[source], own[source]
            factors = products.setdefault(id(scale), (scale, defaultdict(list)))[1]
            pairs = zip(repeat(caller), finals[callee][place : place + len(targets)])
            # A grammar makes cubically many, so this loop is left to C.
            deque(map(list.extend, map(factors.__getitem__, targets), pairs, strict=True), 0)
        for scale, factors in products.values():
            for target, flat in factors.items():
                dot = Dot(scale, flat)
                system.add(own[target], dot if len(dot) >= _SHORTEST_DOT else [*dot])
    return finals


def _chain(entry: Entry, system: System) -> tuple[list[int], list[Weight]]:
    """Each state's weight as a multiple of an unknown, and the terms of the plain edges.

    A state that only one edge leads to has no unknown of its own, unless it is final.
    """
    edges = list(zip(*[iter(entry.edges)] * 3, strict=True))
    arrivals = Counter(entry.edges[1::3])
    apart = set(entry.finals).union(*(targets for *_, targets in entry.calls or ()))
    follows = {
        target: (source, weight)
        for source, target, weight in edges
        if source < target and arrivals[target] == 1 and target not in apart
    }
    own = [system.unknown((ONE, ()))]
    scales: list[Weight] = [ONE] * len(entry.states)
    for state in range(1, len(entry.states)):
        source, weight = follows.get(state, (None, ONE))
        # Weights are not multiplied up here, where nothing would count their length.
        if source is None or (weight is not ONE and scales[source] is not ONE):
            follows.pop(state, None)
            own.append(system.unknown())
        else:
            own.append(own[source])
            scales[state] = scales[source] if weight is ONE else weight
    for source, target, weight in edges:
        if target not in follows:
            scaled = weight if scales[source] is ONE else weight * scales[source]
            system.add(own[target], [(scaled, (own[source],))])
    return own, scales
