"""The total weight of the paths of a finite graph, when the weights of its edges are expressions."""

from collections.abc import Callable

from pcoh.algebra.integration.functions import simplified
from pcoh.algebra.integration.reals import ONE, Real
from pcoh.algebra.linear import Diverges, absorb

type Graph = list[dict[int, Real] | None]
_LARGE = 200


def flows(graph: Graph, star: Callable[[Real], Real]) -> dict[int, Real]:
    """From node 0 to each node whose edges are None. `star(w)` is 1 + w + w² + …, the weight of going round a loop."""
    finals = [node for node, edges in enumerate(graph) if edges is None]
    if graph[0] is None:
        return {0: ONE}
    order = _reverse_postorder(graph)
    rank = {node: position for position, node in enumerate(order)}
    triples = [(s, t, w.rational) for s in order for t, w in (graph[s] or {}).items()]
    if (
        len(order) == len(graph)
        and sum(rank[t] <= rank[s] for s, t, _ in triples) > _LARGE
        and all(w is not None for _, _, w in triples)
    ):
        try:
            sources, targets, weights = map(list, zip(*triples, strict=True))
            totals = absorb(len(graph), sources, targets, weights, finals)
            star(ONE)  # Mass may have been lost in a loop with no exit.
            return {final: ONE * total for final, total in zip(finals, totals, strict=True)}  # type: ignore[operator]
        except Diverges:
            pass
    source = len(graph)
    out = [*(dict(edges or {}) if node in rank else {} for node, edges in enumerate(graph)), {0: ONE}]
    into: list[dict[int, None]] = [{} for _ in graph]
    for node, edges in enumerate(out):
        for target in edges:
            into[target][node] = None
    for node in order:
        if graph[node] is None:
            continue
        into[node].pop(node, None)
        loops = star(out[node].pop(node)) if node in out[node] else ONE
        for before in into[node]:
            through = out[before].pop(node) if loops is ONE else out[before].pop(node) * loops
            for after, weight in out[node].items():
                path = through if weight is ONE else through * weight
                out[before][after] = simplified(out[before][after] + path if after in out[before] else path)
                into[after][before] = None
        for after in out[node]:
            del into[after][node]
    return {final: weight for final, weight in out[source].items() if weight}


def _reverse_postorder(graph: Graph) -> list[int]:
    """In this order a node that is on no cycle has only the source before it, when its turn comes."""
    order, seen, stack = [], {0}, [(0, iter(graph[0] or ()))]
    while stack:
        _, successors = stack[-1]
        if (after := next((s for s in successors if s not in seen), None)) is None:
            order.append(stack.pop()[0])
        else:
            seen.add(after)
            stack.append((after, iter(graph[after] or ())))
    return order[::-1]
