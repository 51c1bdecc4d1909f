"""Gaussian elimination on sparse rows, over any weights.

The order limits both fill and the length of the numbers: the cost of an unknown is the number of products that its
elimination takes, times its share of the unknowns eliminated around it. A path is thus halved again and again.
"""

from heapq import heapify, heappop, heappush

from pcoh.algebra.linear.work import Row, Work, height


def eliminate(rows: dict[int, Row], outputs: list[Row], work: Work, limit: int | None = None) -> dict[int, Row]:
    """Substitute equations x_i = `rows[i]` into the others and into `outputs`, and remove them.

    A column that is no key of `rows` is a constant. An unknown stays if it would add more than `limit` entries.
    Gives the equations as they were removed: each is in terms of later ones, and of what stays.
    """
    everything = rows | dict(enumerate(outputs, max(rows, default=0) + 1))
    users: dict[int, set[int]] = {i: set() for i in rows}
    for i, row in everything.items():
        for j in row:
            if j != i and j in users:
                users[j].add(i)
    share = dict.fromkeys(rows, 1.0)

    def cost(i: int) -> float:
        return len(users[i]) * (len(rows[i]) - (i in rows[i])) * share[i]

    heap = [(cost(i), i) for i in rows]
    heapify(heap)
    pace, removed = 0, {}
    while heap:
        known, i = heappop(heap)
        if i not in rows or known != cost(i):
            continue
        if limit is not None and (len(users[i]) - 1) * (len(rows[i]) - (i in rows[i]) - 1) > limit + 1:
            continue
        left = work.left
        row, callers = rows.pop(i), users.pop(i)
        if i in row:
            star = work.star(row.pop(i))
            row = {j: weight * star for j, weight in row.items()}
        if row:
            work.charge(max(row.values(), key=height), len(callers) * len(row))
        for caller in callers:
            into = everything[caller]
            factor = into.pop(i)
            work.charge(factor, len(row))
            for j, weight in row.items():
                into[j] = into[j] + factor * weight if j in into else factor * weight
        del everything[i]
        removed[i] = row
        # Steps get dearer until the last few, so the cost of the recent ones tells early what cannot be finished.
        pace += (left - work.left - pace) // 8
        if limit is None:
            work.expect(pace * len(rows) // 2)
        neighbours = {caller for caller in callers if caller in rows}
        for j in row:
            if j in rows:
                users[j] |= callers
                users[j] -= {i, j}
                neighbours.add(j)
        for j in neighbours:
            share[j] += share[i] / len(neighbours)
            heappush(heap, (cost(j), j))
    return removed
