"""Strongly connected components, by Tarjan's algorithm with an explicit stack.

>>> list(components([0], [[1], [2], [1, 3], []].__getitem__))
[[3], [1, 2], [0]]
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from sys import maxsize


def components[Node: Hashable](
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """The components that the roots lead to, each after all those that it leads to."""
    # The lowest place on the stack that a node is known to lead to.
    low: dict[Node, int] = {}
    stack: list[Node] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, place, rest = path[-1]
            for successor in rest:
                if successor not in low:
                    low[successor] = len(stack)
                    path.append((successor, len(stack), iter(successors(successor))))
                    stack.append(successor)
                    break
                if low[successor] < low[node]:
                    low[node] = low[successor]
            else:
                path.pop()
                if low[node] == place:
                    component = stack[place:]
                    del stack[place:]
                    for member in component:
                        low[member] = maxsize
                    yield component
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]
