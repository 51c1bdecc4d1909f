import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from pcoh.algebra.components import components


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=25))
def test_components_come_after_those_that_they_lead_to(edges):
    graph = nx.DiGraph(edges)
    found = list(components(graph, graph.successors))
    assert sorted(map(sorted, found)) == sorted(map(sorted, nx.strongly_connected_components(graph)))
    places = {node: place for place, component in enumerate(found) for node in component}
    assert all(places[source] >= places[target] for source, target in edges)


def test_a_long_cycle_needs_no_deep_stack():
    assert list(map(len, components([0], lambda n: [(n + 1) % 50_000]))) == [50_000]
