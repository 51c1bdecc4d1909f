import networkx
from flint import fmpq

from pcoh.semantics.reduction.graph import reduction_graph
from tests.semantics.reduction.programs import GEOMETRIC, typed


def test_a_loop_closes():
    graph = reduction_graph(typed(r"fix (\x. ifz coin then x else 5)"))
    assert graph.graph["reason"] is None and len(graph) == 6
    assert sorted(map(len, networkx.simple_cycles(graph))) == [1, 4]
    assert [data["term"] for data in graph.nodes.values() if data["normal"]] == ["5"]
    assert all(sum(edge["probability"] for edge in graph[node].values()) == fmpq(1) for node in graph)


def test_the_budget_counts_terms():
    graph = reduction_graph(typed(GEOMETRIC), terms=30)
    assert 25 < len(graph) <= 30 and "30" in graph.graph["reason"]
    assert all(data["expanded"] == bool(graph.out_degree(node)) for node, data in graph.nodes.items())


def test_the_budget_counts_their_size():
    graph = reduction_graph(typed("def f x = f (x + x)\ndef main = f 1"), terms=40)
    assert len(graph) < 20 and "nodes" in graph.graph["reason"]
