"""I − J factored without pivoting, for J ≥ 0 over any ordered field or over balls.

The spectral radius of J is below 1 exactly when every pivot is positive.
"""

from heapq import heapify, heappop, heappush
from typing import Any

from pcoh.algebra.budget import Exhausted


class Factors:
    """Elimination stops at the first pivot that is not proved positive, which is then `failed`."""

    def __init__(self, matrix: dict[int, dict[int, Any]], one: Any, work: int) -> None:
        rows = {i: dict(row) for i, row in matrix.items()}
        users: dict[int, set[int]] = {i: set() for i in rows}
        for i, row in rows.items():
            for j in row:
                users[j].add(i)
        self.steps: list[tuple[int, Any, dict[int, Any], list[tuple[int, Any]]]] = []
        self.failed: Any = None
        self.work = len(rows)
        heap = [(len(row) * len(users[i]), i) for i, row in rows.items()]
        heapify(heap)
        while heap:
            cost, i = heappop(heap)
            if cost < len(rows[i]) * len(users[i]):
                heappush(heap, (len(rows[i]) * len(users[i]), i))
                continue
            self.work += cost
            if self.work + cost * len(heap) // 3 > work:
                raise Exhausted(f"{len(matrix):,} unknowns depend on one another too densely to be eliminated")
            row = rows.pop(i)
            pivot = one - row.pop(i, 0)
            if not pivot > 0:
                self.failed, self.remaining = pivot, (i, *rows)
                return
            users[i].discard(i)
            column = [(k, rows[k].pop(i) / pivot) for k in users[i]]
            for j, entry in row.items():
                users[j].discard(i)
                users[j] |= users[i]
                for k, multiplier in column:
                    rows[k][j] = rows[k].get(j, 0) + multiplier * entry
            self.steps.append((i, pivot, row, column))

    def solve(self, constants: dict[int, Any]) -> dict[int, Any]:
        """The x with x = Jx + constants. Unknowns that were not eliminated keep their constant."""
        x = dict(constants)
        for i, _, _, column in self.steps:
            for k, multiplier in column:
                x[k] = x[k] + multiplier * x[i]
        for i, pivot, row, _ in reversed(self.steps):
            total = x[i]
            for j, entry in row.items():
                total = total + entry * x[j]
            x[i] = total / pivot
        return x
