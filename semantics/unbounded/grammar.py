"""The states of a search, as a weighted grammar.

A node is a state. It is *final* if it returns or is blocked on a hole, and a final node has a shape. A nonterminal is a
node with a shape that it can reach: it generates the parts of each such final node, with the weight of getting there.

A draw costs nothing when it is made. Its weight is paid once: by the factor of a final node when it is opened, or by
its mass on the edge where its last variable disappears.
"""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcoh.algebra.chains.states import CALL, State
from pcoh.algebra.rational import Weight
from pcoh.semantics.unbounded.symbolic import Draw


@dataclass(eq=False, slots=True)
class Shape:
    """`draws` are those that the caller takes over as they are."""

    state: State
    parts: int
    draws: list[Draw]


@dataclass(eq=False, slots=True)
class Nonterminal:
    """`lineage` counts how deep the calls of each head are nested in it."""

    node: Node
    shape: Shape
    lineage: Counter[Any]


class Path(NamedTuple):
    """The total weight of getting from a node to a final one."""

    node: Node
    final: Node


type Factor = Nonterminal | Path


@dataclass(eq=False, slots=True)
class Node:
    state: State
    draws: list[Draw]
    edges: list[tuple[Weight, tuple[Factor, ...], Node]] = field(default_factory=list)
    parents: list[Node] = field(default_factory=list)
    shape: Shape | None = None
    parts: tuple[Any, ...] = ()
    shapes: dict[Shape, Nonterminal | None] = field(default_factory=dict)
    callers: list[Callable[[Nonterminal], None]] = field(default_factory=list)
    # The final nodes are only kept for a node whose draws are opened, and for those that it leads to.
    finals: dict[Node, None] | None = None
    openers: list[tuple[Shape, Callable[[Node], None]]] = field(default_factory=list)

    def nonterminal(self, shape: Shape) -> Nonterminal:
        if (found := self.shapes[shape]) is None:
            found = self.shapes[shape] = Nonterminal(self, shape, lineage(self.state, self.draws))
        return found


def innermost(state: State) -> State:
    """The state that takes the next step."""
    while state[0] is CALL:
        state = state[1]
    return state


def lineage(state: State, draws: list[Draw]) -> Counter[Any]:
    found = Counter[Any]()
    for origin, _ in draws:
        found |= origin.lineage
    found[innermost(state)[0]] += 1
    return found


class Grammar:
    """Shapes and final nodes spread backwards along edges, through a queue of tasks."""

    def __init__(self) -> None:
        self.nodes: dict[object, Node] = {}
        # For the rest of a state around a call, where each value of the call leads.
        self.resumed: dict[object, dict[object, tuple[tuple[Factor, ...], Node]]] = {}
        self.tasks: deque[tuple[Any, ...]] = deque()
        self.work = 0
        # Comparisons with large constants, and the equations that each was decided from.
        self.waiting: list[Node] = []
        self.decided: dict[Node, object] = {}

    def edge(self, node: Node, weight: Weight, factors: tuple[Factor, ...], target: Node) -> None:
        node.edges.append((weight, factors, target))
        target.parents.append(node)
        for shape in target.shapes:
            if shape not in node.shapes:
                self._spread(node, shape)
        if node.finals is not None:
            self._watch(target)
            for final in [*(target.finals or ())]:
                self._reach(node, final)

    def finish(self, node: Node, shape: Shape, parts: tuple[Any, ...]) -> None:
        node.shape, node.parts = shape, parts
        self._spread(node, shape)
        if node.finals is not None:
            self._reach(node, node)

    def call(self, node: Node, caller: Callable[[Nonterminal], None]) -> None:
        """Tells `caller` of each nonterminal of the node, now and later."""
        node.callers.append(caller)
        self.tasks += ((caller, node.nonterminal(shape)) for shape in list(node.shapes))

    def open(self, nonterminal: Nonterminal, opener: Callable[[Node], None]) -> None:
        """Tells `opener` of each final node of the nonterminal, now and later."""
        node, shape = nonterminal.node, nonterminal.shape
        self.tasks += ((opener, final) for final in self.finals(nonterminal))
        node.openers.append((shape, opener))

    def finals(self, nonterminal: Nonterminal) -> list[Node]:
        self._watch(nonterminal.node)
        return [final for final in nonterminal.node.finals or () if final.shape is nonterminal.shape]

    def _spread(self, start: Node, shape: Shape) -> None:
        pending = [start]
        while pending:
            node = pending.pop()
            if shape not in node.shapes:
                node.shapes[shape] = None
                self.tasks += ((caller, node.nonterminal(shape)) for caller in node.callers)
                self.work += 1 + len(node.parents) // 4
                pending += node.parents

    def _watch(self, start: Node) -> None:
        pending, watched = [start], []
        while pending:
            node = pending.pop()
            if node.finals is None:
                node.finals = {}
                watched.append(node)
                pending += (target for _, _, target in node.edges)
        for node in watched:
            if node.shape:
                self._reach(node, node)
            for _, _, target in node.edges:
                for final in [*(target.finals or ())]:
                    self._reach(node, final)

    def _reach(self, start: Node, final: Node) -> None:
        pending = [start]
        while pending:
            node = pending.pop()
            if node.finals is not None and final not in node.finals:
                node.finals[final] = None
                self.tasks += ((opener, final) for shape, opener in node.openers if shape is final.shape)
                self.work += 1 + len(node.parents) // 4
                pending += node.parents
