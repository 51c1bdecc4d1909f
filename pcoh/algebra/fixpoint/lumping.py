"""Unknowns that no iterate tells apart are equal in the least solution, so one can stand for them all.

>>> lump({0: [(2, (1, 1)), (3, ())], 1: [(3, ()), (2, (0, 1))]})
({0: [(2, (0, 0)), (3, ())]}, {1: [(1, (0,))]})
"""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from flint import fmpq

from pcoh.algebra.fixpoint.structure import Block

# A sum of weights, each times a sum of products, which are given by their numbers.
type Row = Sequence[tuple[Any, Sequence[int]]]
# A constant factor, which is only compared, and unknowns.
type Product = tuple[Hashable, tuple[int, ...]]

# How many times the classes are refined before giving up.
REFINEMENTS = 8


def lump(block: Block) -> tuple[Block, Block]:
    """Gives the smaller block, and the other unknowns in its terms."""
    numbers: dict[tuple[int, ...], int] = {}
    rows = {i: [(w, [numbers.setdefault(js, len(numbers))]) for w, js in terms] for i, terms in block.items()}
    leader = leaders(rows, [(None, js) for js in numbers])
    copies: Block = {i: [(1, (j,))] for i, j in leader.items() if i != j}
    if not copies:
        return block, {}
    names = {js: tuple(sorted([leader.get(j, j) for j in js])) for js in numbers}
    return {i: [(w, names[js]) for w, js in terms] for i, terms in block.items() if i not in copies}, copies


def leaders(rows: Mapping[int, Row], products: Sequence[Product], apart: Container[int] = ()) -> dict[int, int]:
    """The first unknown of the class of each. Those that are `apart` have a class of their own."""
    groups, leader = _by_weights(rows, apart)
    used = [(p, products[p]) for p in set(chain.from_iterable(chain.from_iterable(groups.values())))]
    # A group of one is taken twice, so that its getter gives a tuple too.
    getters = {i: [itemgetter(*group, *group * (len(group) == 1)) for group in row] for i, row in groups.items()}
    count = len(set(leader.values()))
    for _ in range(REFINEMENTS):
        sizes = Counter(leader.values())
        if not (shared := [i for i, first in leader.items() if sizes[first] > 1]):
            break
        names: dict[Hashable, int] = {}
        name = {
            p: names.setdefault((c, *sorted(map(leader.get, js, js, strict=True))), len(names)) for p, (c, js) in used
        }
        firsts: dict[Hashable, int] = {}
        for i in shared:
            # The members of a class have groups of the same lengths.
            signature = [leader[i]]
            for group in getters[i]:
                signature += sorted(group(name))
            leader[i] = firsts.setdefault(tuple(signature), i)
        before, count = count, len(rows) - len(shared) + len(firsts)
        if count == before:
            return leader
    return {i: i for i in rows}


def _by_weights(rows: Mapping[int, Row], apart: Container[int]) -> tuple[dict[int, list[list[int]]], dict[int, int]]:
    """The products of each row in one group for each weight, and the classes of the rows that have the same weights."""
    labels: dict[Hashable, int] = {}
    firsts: dict[Hashable, int] = {}
    groups, leader = {}, {}
    last, label = None, 0
    for i, row in rows.items():
        merged: dict[int, list[int]] = defaultdict(list)
        for weight, numbers in row:
            if weight is not last:
                # The hash of a rational is slow.
                key = (weight.p, weight.q) if weight.__class__ is fmpq else weight
                last, label = weight, labels.setdefault(key, len(labels))
            merged[label] += numbers
        order = sorted(merged)
        groups[i] = list(map(merged.__getitem__, order))
        leader[i] = i if i in apart else firsts.setdefault((*order, *map(len, groups[i])), i)
    return groups, leader
