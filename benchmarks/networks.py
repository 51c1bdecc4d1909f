"""Programs whose dependency graphs are narrow, written with all their draws first."""

import random


def _noisy(*parents):
    return f"(if {' || '.join(parents)} then flip(4/5) else flip(1/10))" if parents else "flip(1/3)"


def written(parents, observed, result, seed=None):
    """A Bayesian network, by the parents of each node. With a seed, its `let`s are in a random possible order."""
    order = list(parents)
    if seed is not None:
        choose, waiting = random.Random(seed), {node: len(parents[node]) for node in parents}
        children = {node: [] for node in parents}
        for node in parents:
            for parent in parents[node]:
                children[parent].append(node)
        order, ready = [], [node for node in parents if not waiting[node]]
        while ready:
            order.append(ready.pop(choose.randrange(len(ready))))
            for child in children[order[-1]]:
                waiting[child] -= 1
                ready += [] if waiting[child] else [child]
    lets = "".join(f"let {node} = {_noisy(*parents[node])} in\n" for node in order)
    return lets + "".join(f"assume {node};\n" for node in observed) + result


def chain(n):
    hidden = {f"h{i}": [f"h{i - 1}"] if i else [] for i in range(n)}
    seen = {f"o{i}": [f"h{i}"] for i in range(n)}
    return hidden | seen, list(seen), "h0"


def tree(n):
    nodes = {f"t{i}": [f"t{i // 2}"] if i > 1 else [] for i in range(1, 2 * n)}
    return nodes, [f"t{i}" for i in range(n, 2 * n)], "t1"


def funnel(n):
    nodes = {f"t{i}": [f"t{2 * i}", f"t{2 * i + 1}"] if i < n else [] for i in range(2 * n - 1, 0, -1)}
    return nodes, ["t1"], f"t{n}"


def polytree(n):
    choose, parents = random.Random(n), {i: [] for i in range(2 * n)}
    heights = [choose.random() for _ in parents]
    for i in range(1, 2 * n):
        low, high = sorted((i, choose.randrange(max(0, i - 9), i)), key=heights.__getitem__)
        parents[high].append(low)
    nodes = {f"n{i}": [f"n{j}" for j in parents[i]] for i in sorted(parents, key=heights.__getitem__)}
    return nodes, list(nodes)[1::3], "n0"


def strip(n, rows=2):
    nodes = {
        f"g{r}_{i}": [f"g{r}_{i - 1}"] * (i > 0) + [f"g{r - 1}_{i}"] * (r > 0) for r in range(rows) for i in range(n)
    }
    return nodes, [f"g{rows - 1}_{i}" for i in range(n)], "g0_0"


def wide_strip(n):
    return strip(n // 2, 4)


def hairpin(n):
    out = {f"a{i}": [f"a{i - 1}"] if i else [] for i in range(n)}
    back = {f"b{i}": [f"a{i}"] + [f"b{i + 1}"] * (i < n - 1) for i in reversed(range(n))}
    return out | back, ["b0"], "a0"


def star(n):
    effects = {f"e{i}": ["cause"] for i in range(2 * n)}
    return {"cause": []} | effects, list(effects), "cause"


def ring(n):
    causes = {f"c{i}": [] for i in range(n)}
    effects = {f"e{i}": [f"c{i}", f"c{(i + 1) % n}"] for i in range(n)}
    return causes | effects, list(effects), f"c{n // 2}"


def conjunction(n):
    causes = {f"c{i}": [] for i in range(2 * n)}
    return causes, [], " && ".join(f"(c{i} || c{i + 1})" for i in range(2 * n - 1))


def first_true(n):
    return {f"c{i}": [] for i in range(2 * n)}, [], "".join(f"if c{i} then {i % 3} else " for i in range(2 * n)) + "3"


def parity(n):
    causes = {f"c{i}": [] for i in range(2 * n)}
    return causes, [], " != (".join(reversed(causes)) + ")" * (2 * n - 1)


SHAPES = [chain, tree, funnel, polytree, strip, wide_strip, hairpin, star, ring, conjunction, first_true, parity]
