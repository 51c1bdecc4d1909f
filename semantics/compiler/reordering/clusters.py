"""Eliminating a variable merges the clusters of statements that mention it.

A cluster runs as one piece, so a merge must be convex: no path of dependencies may leave it and come back. One that
is not, or that has a larger bag than the order foresaw, is put off until its surroundings have changed.
"""

from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import count

from pcoh.algebra.components import components
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Variable
from pcoh.semantics.compiler.reordering.orders import LARGEST_BAG, Neighbours, Order
from pcoh.semantics.syntax.terms import node

# The links and clusters that may be looked at, for each statement.
_WORK = 400

# What leads from one cluster to another: a variable, or a number that only keeps them in order.
type Link = Hashable
type Links = dict[Link, None]


@node
class Cluster:
    """A statement, or `members` in an order that they can run in. No link leads to a lower `level`."""

    inputs: Links
    outputs: Links
    level: int
    statement: f.Statement | None = None
    members: Sequence[Cluster] = ()
    bag: frozenset[Variable] = frozenset()
    choices: int = 0


def variables(links: Iterable[Link]) -> list[Variable]:
    return [link for link in links if isinstance(link, Variable)]


def eliminate(leaves: Sequence[Cluster], kept: Iterable[Variable], order: Order) -> Cluster:
    """One tree of all the leaves, which are in a possible order. The variables `kept` are its outputs."""
    graph = _Graph(leaves, dict.fromkeys(kept))
    graph.eliminate(order(graph.neighbours()))
    return graph.merge(list(graph.clusters), 0)


class _Graph:
    def __init__(self, leaves: Sequence[Cluster], kept: Links) -> None:
        self.kept = kept
        self.work = _WORK * len(leaves)
        self.clusters: dict[Cluster, None] = {}
        self.makers: dict[Link, dict[Cluster, None]] = defaultdict(dict)
        self.users: dict[Link, dict[Cluster, None]] = defaultdict(dict)
        needed = {link for leaf in leaves for link in leaf.inputs}.union(kept)
        for leaf in leaves:
            leaf.outputs = {link: None for link in leaf.outputs if link in needed}
            self._add(leaf)

    def _add(self, cluster: Cluster) -> None:
        self.clusters[cluster] = None
        for link in cluster.inputs:
            self.users[link][cluster] = None
        for link in cluster.outputs:
            self.makers[link][cluster] = None

    def neighbours(self) -> Neighbours:
        """Variables are neighbours if a statement mentions both."""
        graph: Neighbours = {}
        for cluster in self.clusters:
            clique = [x for x in variables((*cluster.inputs, *cluster.outputs)) if x not in self.kept]
            if len(clique) > LARGEST_BAG:
                return {}
            for x in clique:
                graph.setdefault(x, {}).update((y, None) for y in clique if y is not x)
        return graph

    def eliminate(self, bags: dict[Hashable, int]) -> None:
        order, tickets = list(bags), count()
        ranks = {variable: rank for rank, variable in enumerate(order)}
        # A variable's turn comes by how much its bag was too large when it was last tried, and then by its rank.
        heap = [(0, rank, next(tickets)) for rank in range(len(order))]
        latest = list(range(len(order)))
        put_off: set[Link] = set()
        slack = max(bags.values(), default=0) + bool(self.kept)
        while heap and self.work > 0:
            allowed, rank, ticket = heappop(heap)
            variable = order[rank]
            if ticket != latest[rank] or not self.users[variable]:
                continue
            members = [*self.makers[variable], *self.users[variable]]
            bag = _bag(members)
            self.work -= len(members)
            excess, retried = len(bag) - slack, []
            if excess <= allowed and (level := self._level(members)) is not None:
                merged = self.merge(members, level)
                retried = [(0, ranks[link]) for link in (*merged.inputs, *merged.outputs) if link in put_off]
                put_off.difference_update(merged.inputs, merged.outputs)
            else:
                put_off.add(variable)
                if excess > allowed and len(bag) <= LARGEST_BAG:
                    retried = [(excess, rank)]
            for allowed, rank in retried:
                latest[rank] = next(tickets)
                heappush(heap, (allowed, rank, latest[rank]))

    def _level(self, members: list[Cluster]) -> int | None:
        """The level of the merged cluster, or None if it would not be convex.

        What follows from the members and what they follow from are searched in turns, and the first search to end
        decides, so that the cost is that of the smaller side.
        """
        searches = self._search(members, 1), self._search(members, -1)
        while True:
            for search in searches:
                self.work -= 1
                try:
                    next(search)
                except StopIteration as stop:
                    level: int | None = stop.value
                    return level

    def _search(self, members: list[Cluster], sign: int) -> Generator[None, None, int | None]:
        """Moves all that lies between the members' levels to one side of them, unless a path comes back."""
        ahead, behind, ends = ("outputs", "inputs", self.users) if sign > 0 else ("inputs", "outputs", self.makers)
        bound = max(sign * member.level for member in members)
        returning = {link for member in members for link in getattr(member, behind)}
        reached, seen, followed = list(members), set(members), set()
        for cluster in reached:
            for link in getattr(cluster, ahead):
                if link not in followed:
                    followed.add(link)
                    for other in ends[link]:
                        yield
                        if other not in seen and sign * other.level <= bound:
                            if not returning.isdisjoint(getattr(other, ahead)):
                                return None
                            seen.add(other)
                            reached.append(other)
        for cluster in reached:
            cluster.level = sign * bound
        return sign * bound

    def merge(self, members: list[Cluster], level: int) -> Cluster:
        inside: dict[Link, list[Cluster]] = defaultdict(list)
        for member in members:
            del self.clusters[member]
            for link in member.inputs:
                del self.users[link][member]
            for link in member.outputs:
                del self.makers[link][member]
                inside[link].append(member)

        def earlier(item: Hashable) -> Iterable[Hashable]:
            return item.inputs if isinstance(item, Cluster) else inside.get(item, ())

        # Members without outputs only discard runs, so they go as early as they can.
        roots: Sequence[Hashable] = sorted(members, key=lambda member: bool(variables(member.outputs)))
        ordered = [item for part in components(roots, earlier) for item in part if isinstance(item, Cluster)]
        inputs = {link: None for member in ordered for link in member.inputs if self.makers[link]}
        outputs = {link: None for link in inside if self.users[link] or link in self.kept}
        choices = sum(member.choices for member in members)
        merged = Cluster(inputs, outputs, level, None, ordered, _bag(members), choices)
        self._add(merged)
        return merged


def _bag(members: list[Cluster]) -> frozenset[Variable]:
    return frozenset(variables(link for member in members for link in (*member.inputs, *member.outputs)))
