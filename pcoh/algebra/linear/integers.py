"""A numerical system x = Ax + b with its denominators cleared, and its solution as a dense matrix."""

from collections.abc import Mapping
from math import isqrt, lcm, log2
from typing import cast

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from pcoh.algebra.linear.work import ZERO, Diverges, Row, Work

# The numerators of the unknowns that were asked for, and their common denominator.
type Solution = tuple[dict[int, fmpz], fmpz]


class Unsuited(Exception):
    """This method cannot solve the system, though another may."""


class IntegerSystem:
    """The matrix M = diag(scales)·(I − A), in compressed rows. Each row begins with its diagonal."""

    def __init__(self, rows: Mapping[int, Row], places: Mapping[int, int]) -> None:
        self.size = len(rows)
        self.scales: list[int] = []
        self.starts = [0]
        self.columns: list[int] = []
        self.entries: list[int] = []
        # Rows mostly repeat a few shared weights, so they are cleared once for each sequence of identities.
        cleared: dict[tuple[int, ...], tuple[int, list[int]]] = {}
        for i, row in rows.items():
            others = [j for j in row if j >= 0 and j != i]
            weights = cast("list[fmpq]", [row.get(i, ZERO), *map(row.__getitem__, others)])
            key = tuple(map(id, weights))
            if key not in cleared:
                scale = lcm(*(int(weight.denominator) for weight in weights))
                entries = [-int(weight.numerator) * (scale // int(weight.denominator)) for weight in weights]
                cleared[key] = scale, [scale + entries[0], *entries[1:]]
            scale, entries = cleared[key]
            if entries[0] <= 0:
                raise Diverges
            self.scales.append(scale)
            self.columns.append(places[i])
            self.columns += map(places.__getitem__, others)
            self.entries += entries
            self.starts.append(len(self.entries))
        self.width = max(max(self.entries), -min(self.entries)).bit_length()
        # If the solution is finite, the product of the diagonal bounds the determinant.
        self.bits = int(sum(log2(self.entries[start]) for start in self.starts[:-1])) + 1

    def side(self, constants: Mapping[int, fmpq]) -> tuple[dict[int, int], fmpz]:
        """The right-hand side that goes with M, as integers over a common denominator."""
        scaled = {i: constant * self.scales[i] for i, constant in constants.items()}
        common = fmpz(1)
        for constant in scaled.values():
            common = common.lcm(constant.q)
        return {i: int(constant.p * (common // constant.q)) for i, constant in scaled.items()}, common


def solve_densely(system: IntegerSystem, sides: list[dict[int, fmpq]], needed: list[int], work: Work) -> list[Solution]:
    """One more right-hand side is positive: its solution is positive exactly when the spectral radius is below 1."""
    n, cleared = system.size, [system.side(side) for side in sides]
    longest = max((abs(b).bit_length() for side, _ in cleared for b in side.values()), default=0)
    words = (system.bits + longest) // 32 + 1
    cost = n**3 // 50 + (len(sides) + 1) * n * words * (n * (1 + system.width // 64) // 8 + isqrt(words))
    if cost > work.left:
        raise Unsuited
    work.spend(cost)
    matrix, right = fmpz_mat(n, n), fmpz_mat(n, len(sides) + 1)
    for i in range(n):
        for k in range(system.starts[i], system.starts[i + 1]):
            matrix[i, system.columns[k]] = system.entries[k]
        right[i, len(sides)] = system.scales[i]
    for k, (side, _) in enumerate(cleared):
        for i, b in side.items():
            right[i, k] = b
    try:
        solution = fmpq_mat(matrix).solve(fmpq_mat(right), algorithm="dixon")  # type: ignore[call-arg]
    except ZeroDivisionError:
        raise Diverges from None
    numerators, denominator = solution.numer_denom()
    if any(numerators[i, len(sides)] <= 0 for i in range(n)):
        raise Diverges
    return [({i: numerators[i, k] for i in needed}, denominator * common) for k, (_, common) in enumerate(cleared)]
