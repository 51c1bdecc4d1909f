"""Elimination in rounds, for large graphs: each round bypasses many states at once, no two of them neighbours.

A long, narrow graph is halved by every round, so its numbers meet in a balanced tree. The edges are NumPy arrays,
and a weight is an index into a table, so that a repetitive graph does each different operation only once.
"""

from collections.abc import Callable, Sequence
from operator import add, mul
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from pcoh.algebra.linear.work import ONE, UNKNOWNS, Work, check_size, height
from pcoh.algebra.rational import Weight

type Array = NDArray[np.int64]
type Mask = NDArray[np.bool_]

# A round must remove this share of the edges to be worth its arithmetic.
GAIN = 0.15
# Past so many different weights, a graph is not repetitive and equal ones are no longer looked for.
SHARED = 4096


class _Table:
    """Weights by index. Index 0 is the weight 1."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.weights: list[Weight] = []
        self.indices: dict[object, int] = {}
        self.index(ONE)

    def index(self, weight: Weight) -> int:
        index = len(self.weights)
        if index < SHARED:
            index = self.indices.setdefault((weight.p, weight.q) if isinstance(weight, fmpq) else weight, index)
        if index == len(self.weights):
            self.weights.append(weight)
        return index

    def combine(self, operation: Callable[[Any, Any], Weight], left: Array, right: Array) -> Array:
        weights, count = self.weights, len(self.weights)
        pairs, inverse = _distinct(np.minimum(left, right) * count + np.maximum(left, right), count * count)
        results = []
        for pair in pairs.tolist():
            if pair < count and operation is mul:
                results.append(pair)
            else:
                a, b = weights[pair // count], weights[pair % count]
                self.work.charge(max(a, b, key=height))
                results.append(self.index(operation(a, b)))
        return np.array(results, np.int64)[inverse]

    def stars(self, loops: Array) -> Array:
        """The index of 1/(1 − loop), or -1 where that is not proved finite."""
        distinct, inverse = _distinct(loops, len(self.weights))
        pivots = (1 - self.weights[loop] for loop in distinct.tolist())
        stars = [self.index(1 / pivot) if self.work.sign(pivot) == 1 else -1 for pivot in pivots]
        return np.array(stars, np.int64)[inverse]

    def keep(self, used: Array) -> Array:
        """Forget all other weights, and give the new indices of these."""
        weights, self.weights, self.indices = self.weights, [], {}
        self.index(ONE)
        distinct, inverse = _distinct(used, len(weights))
        return np.array([self.index(weights[i]) for i in distinct.tolist()], np.int64)[inverse]


class _Graph:
    """Edges sorted by source and target, without repeats."""

    def __init__(
        self, size: int, sources: Sequence[int], targets: Sequence[int], weights: Sequence[Weight], work: Work
    ) -> None:
        self.size, self.table = size, _Table(work)
        identities, inverse = np.unique(np.fromiter(map(id, weights), np.int64, len(weights)), return_inverse=True)
        examples = np.empty(len(identities), np.int64)
        examples[inverse] = np.arange(len(weights))
        indices = np.array([self.table.index(weights[i]) for i in examples.tolist()], np.int64)
        keys = np.array(sources, np.int64) * size + np.array(targets, np.int64)
        order = np.argsort(keys, kind="stable")
        self._merge(keys[order], indices[inverse[order]])

    def _merge(self, keys: Array, weights: Array) -> None:
        """Set the edges from sorted keys, adding up the repeats in pairs."""
        while (repeats := np.flatnonzero(keys[1:] == keys[:-1]) + 1).size:
            starts = np.where(np.diff(repeats, prepend=-1) > 1, repeats, 0)
            seconds = repeats[(repeats - np.maximum.accumulate(starts)) & 1 == 0]
            weights[seconds - 1] = self.table.combine(add, weights[seconds - 1], weights[seconds])
            keys, weights = np.delete(keys, seconds), np.delete(weights, seconds)
        self.sources, self.targets = np.divmod(keys, self.size)
        self.weights = weights

    def bypass(self, kept: Array, fill: int) -> Array | None:
        """One round, among states that add at most `fill` edges each. Gives the new numbers of the states `kept`."""
        loops = self.sources == self.targets
        sources, targets, weights = self.sources[~loops], self.targets[~loops], self.weights[~loops]
        outs, ins = np.bincount(sources, minlength=self.size), np.bincount(targets, minlength=self.size)
        growth = ins * outs - ins - outs
        candidates = growth <= fill
        candidates[kept] = False
        if (ins + outs)[candidates].sum() <= GAIN * len(sources):
            return None
        chosen = _independent(candidates, np.maximum(growth, -1), sources, targets)
        stars, looping = np.zeros(self.size, np.int64), loops & chosen[self.sources]
        stars[self.sources[looping]] = self.table.stars(self.weights[looping])
        chosen &= stars >= 0

        entering = np.flatnonzero(chosen[targets])
        middles = targets[entering]
        counts = outs[middles]
        firsts = np.repeat(np.arange(len(entering)), counts)
        seconds = np.arange(len(firsts)) + (np.cumsum(outs)[middles] - np.cumsum(counts))[firsts]
        staying = ~(chosen[self.sources] | chosen[self.targets])
        numbers, size = np.cumsum(~chosen) - 1, self.size - int(chosen.sum())
        keys = np.concatenate(
            (
                numbers[self.sources[staying]] * size + numbers[self.targets[staying]],
                numbers[sources[entering]][firsts] * size + numbers[targets[seconds]],
            )
        )
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        if np.count_nonzero(np.diff(keys, prepend=-1)[keys % (size + 1) != 0]) >= (1 - GAIN) * len(sources):
            return None

        through = self.table.combine(mul, weights[entering], stars[middles])
        products = self.table.combine(mul, through[firsts], weights[seconds])
        self.size = size
        self._merge(keys, np.concatenate((self.weights[staying], products))[order])
        self.weights = self.table.keep(self.weights)
        return numbers[kept]

    def check_components(self) -> None:
        """Refuse a component that is too large and has a choice of exits, before lists of its edges are built."""
        edges = coo_array((np.ones(len(self.sources)), (self.sources, self.targets)), shape=(self.size, self.size))
        _, labels = connected_components(edges, connection="strong")
        inside = labels == np.bincount(labels).argmax()
        if len(np.unique(self.targets[inside[self.sources] & ~inside[self.targets]])) > 1:
            check_size(int(inside.sum()))


def contract(
    size: int,
    sources: Sequence[int],
    targets: Sequence[int],
    weights: Sequence[Weight],
    finals: Sequence[int],
    work: Work,
) -> tuple[int, list[int], list[int], list[Weight], list[int]]:
    """A graph with fewer states and the same total weights from state 0 to the finals."""
    graph, kept = _Graph(size, sources, targets, weights, work), np.array([0, *finals], np.int64)
    while (renumbered := graph.bypass(kept, 3)) is not None or (renumbered := graph.bypass(kept, -1)) is not None:
        kept = renumbered
    if graph.size > UNKNOWNS and len(finals) > 1:
        graph.check_components()
    values = list(map(graph.table.weights.__getitem__, graph.weights.tolist()))
    states = np.arange(graph.size).astype(object)
    return graph.size, states[graph.sources].tolist(), states[graph.targets].tolist(), values, kept[1:].tolist()


def _independent(candidates: Mask, costs: Array, sources: Array, targets: Array) -> Mask:
    """Candidates of which no two are neighbours, by Luby's method; the cheaper of two neighbours wins.

    Ties go by the states' numbers read from the lowest bit, which picks every other state of a regular path.
    """
    reversed_bits = np.zeros(1, np.int64)
    while len(reversed_bits) < len(candidates):
        reversed_bits = np.concatenate((2 * reversed_bits, 2 * reversed_bits + 1))
    ranks = costs * len(reversed_bits) + reversed_bits[: len(candidates)]
    chosen = np.zeros_like(candidates)
    for _ in range(4):
        contested = candidates[sources] & candidates[targets]
        sources, targets = sources[contested], targets[contested]
        winners = candidates.copy()
        winners[np.where(ranks[sources] > ranks[targets], sources, targets)] = False
        chosen |= winners
        candidates = candidates & ~winners
        candidates[targets[winners[sources]]] = False
        candidates[sources[winners[targets]]] = False
    return chosen


def _distinct(values: Array, bound: int) -> tuple[Array, Array]:
    """`np.unique` with the inverse, without sorting when the values lie in a short range 0 ≤ value < bound."""
    if bound > 8 * len(values) + 1024:
        return np.unique(values, return_inverse=True)
    present = np.zeros(bound, np.bool_)
    present[values] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[values]
