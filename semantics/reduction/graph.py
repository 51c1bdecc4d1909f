"""The reduction graph: the terms that a program reaches, and Prob between them."""

from dataclasses import replace
from typing import Any

import networkx

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE
from pcoh.semantics.reduction.nodes import Node, Store
from pcoh.semantics.reduction.source import Writer, start
from pcoh.semantics.reduction.steps import successors
from pcoh.semantics.syntax import show
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.trampoline import Recursion, each, run

# Substitution can double a term at each step, so the budget also counts the terms' nodes: this many for each term.
NODES_PER_TERM = 500


def reduction_graph(program: TypedProgram, terms: int = 1000) -> Any:
    """A `networkx.DiGraph` of at most `terms` terms, up to renaming, found breadth first from the program, node 0.

    A node has its `term` as text, the same as a typed `program`, whether it is `normal`, and whether it is `expanded`,
    that is, has its edges. An edge has its `probability`, and a normal form loops on itself. The graph's `reason` says
    why some node is not expanded, or is None.
    """
    rules, main = start(program, Store())
    writer = Writer(program, rules.store)
    graph = networkx.DiGraph(reason=None)
    numbers: dict[Node, int] = {}
    order: list[Node] = []
    sizes: dict[Node, int] = {}

    def size(node: Node) -> Recursion[int]:
        if node not in sizes:
            length = node.constant.bit_length() >> 4 if isinstance(node.constant, int) else 0
            sizes[node] = 1 + length + sum((yield each(map(size, node.parts))))
        return sizes[node]

    def add(node: Node) -> None:
        numbers[node] = len(order)
        order.append(node)
        term = writer.term(node)
        graph.add_node(
            numbers[node], term=show(term), program=replace(program, main=term), normal=False, expanded=False
        )

    add(main)
    room = terms * NODES_PER_TERM
    for number, node in enumerate(order):
        try:
            row = successors(rules, node, terms)
            new = [successor for successor in row or () if successor not in numbers]
            needed = sum(run(size(successor)) for successor in new)
            if new and len(order) + len(new) > terms:
                raise Exhausted(f"there are more than {terms:,} terms")
            if needed > room:
                raise Exhausted(f"the terms have more than {terms * NODES_PER_TERM:,} nodes in all")
        except Exhausted as stop:
            graph.graph["reason"] = graph.graph["reason"] or str(stop)
            continue
        room -= needed
        for successor in new:
            add(successor)
        graph.nodes[number].update(expanded=True, normal=row is None)
        for successor, probability in (row or {node: ONE}).items():
            graph.add_edge(number, numbers[successor], probability=probability)
    return graph
