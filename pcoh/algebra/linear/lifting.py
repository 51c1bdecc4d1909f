"""Exact solutions of sparse systems Mx = b from one factorisation in floats (Wan's numerical lifting).

Each step shifts the integer residual left, solves for it in floats, and subtracts the rounded solution exactly, which
gives some thirty more bits of x. Once a combination of the unknowns is long enough, its denominator D is guessed. The
same steps then solve Mx = D·b, fed with its digits from the top, and a residual of exactly 0 proves the answer.
"""

from math import lcm, log2
from typing import Any

import numpy as np
from flint import fmpq, fmpz, fmpz_mat
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from pcoh.algebra.linear.integers import IntegerSystem, Solution, Unsuited
from pcoh.algebra.linear.work import Diverges, Work

type Array = NDArray[Any]

# A combination of fractions is apt to lose a small factor of their denominator, so guesses are multiples of this.
SMOOTH = lcm(*range(1, 64))
GUESSES = 8
# Symmetry can make an answer shorter than its bound. Being this many times shorter is not counted on.
LUCK = 4
# Floating-point operations in one unit of work.
FLOATS = 40


def solve_by_lifting(
    system: IntegerSystem, sides: list[dict[int, fmpq]], needed: list[int], work: Work
) -> list[Solution]:
    """Raises `Unsuited` if the system is too ill-conditioned for floats."""
    with np.errstate(all="ignore"):
        lifter = _Lifter(system, work)
        expected = len(sides) * lifter.cost * (3 * system.bits // lifter.shift) // LUCK
        solutions = []
        with work.limited(work.left // 50 if expected > work.left else work.left):
            for side in sides:
                integers, common = system.side(side)
                numerators, denominator = lifter.solve(integers, needed)
                solutions.append((dict(zip(needed, numerators, strict=True)), denominator * common))
        return solutions


class _Lifter:
    def __init__(self, system: IntegerSystem, work: Work) -> None:
        self.size, self.work = system.size, work
        self.starts, self.columns = np.array(system.starts), np.array(system.columns)
        self.entries, self.scales = np.array(system.entries, object), np.array(system.scales, object)
        try:
            floats = (self.entries / np.repeat(self.scales, np.diff(self.starts))).astype(float)
            matrix = self._sparse(floats)
            work.spend(_factorisation_cost(matrix))
            self.lu = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except OverflowError, RuntimeError:
            raise Unsuited from None
        condition = self._certify(1 + float(abs(matrix).sum(axis=1).max()))
        self.shift = int(51 - log2(condition))
        self.norm = int(np.add.reduceat(abs(self.entries), self.starts[:-1]).max()) + max(system.scales)
        narrow_shift = int(59 - log2(condition)) - self.norm.bit_length()
        self.machine = None
        if 2 * narrow_shift >= self.shift:
            self.shift = min(self.shift, narrow_shift)
            self.entries, self.scales = self.entries.astype(np.int64), self.scales.astype(float)
            self.machine = self._sparse(self.entries)
        per_entry = 1 if self.machine is not None else 100 + system.width // 8
        self.cost = 1000 + (self.lu.nnz + 20 * self.size + per_entry * len(self.entries)) // FLOATS
        self.residual: Array = np.zeros(self.size, self.entries.dtype)

    def _sparse(self, entries: Array) -> Any:
        # SciPy sorts each row in place, so it gets a copy.
        return csr_array((entries, self.columns, self.starts), shape=(self.size, self.size), copy=True)

    def _times(self, x: Array) -> Array:
        sums: Array = np.add.reduceat(self.entries * x.astype(object)[self.columns], self.starts[:-1])
        return sums

    def _certify(self, norm: float) -> float:
        """Prove that the spectral radius is below 1, and estimate the condition number.

        Take any v with Mv > 0. If v > 0 then Av < v. If not, its negative part u is not 0, and Au ≥ u.
        """
        steps = self.lu.solve(np.ones(self.size))
        condition = norm * max(1.0, float(abs(steps).max()))
        if not (np.isfinite(steps).all() and condition < 2**43):
            raise Unsuited
        v = np.rint(steps * 16 * norm).astype(np.int64)
        if not (self._times(v) > 0).all():
            raise Unsuited
        if not (v > 0).all():
            raise Diverges
        return condition

    def _step(self) -> Array:
        """Take the nearest integer solution out of the residual."""
        self.work.spend(self.cost)
        guess = np.rint(self.lu.solve((self.residual / self.scales).astype(float, copy=False)))
        largest = abs(guess).max()
        if not largest < 2**54:
            raise Unsuited
        x: Array = guess.astype(np.int64)
        if self.machine is None:
            self.residual -= self._times(x)
            return x
        self.residual -= self.machine @ x
        # The proof needs the residual to be exact: neither this step nor the next shift may overflow.
        if int(largest) * self.norm >> 62 or int(abs(self.residual).max()) >> (61 - self.shift):
            raise Unsuited
        return x

    def solve(self, side: dict[int, int], needed: list[int]) -> tuple[list[fmpz], fmpz]:
        support, constants = np.array(list(side), np.int64), np.array(list(side.values()), object)
        wanted, random, denominator = np.array(needed, np.int64), np.random.default_rng(0), 1
        for _ in range(GUESSES):
            probe = random.integers(1 << 12, size=self.size)
            digits, combination = [], 0
            self.residual[:] = 0
            scaled = constants * denominator
            top = int(abs(scaled).max()).bit_length() // self.shift
            for place in range(top, -1, -1):
                self.work.spend(len(support) * (2 + top // 64))
                digit = scaled >> place * self.shift
                self.residual <<= self.shift
                if place < top:
                    digit &= (1 << self.shift) - 1
                self.residual[support] += digit.astype(self.entries.dtype)
                # The last digit must be exact, so it is refined.
                x = self._step() if place else self._step() + self._step() + self._step()
                digits.append(x[wanted])
                combination = (combination << self.shift) + _dot(probe, x)
            if not self.residual.any():
                return _assemble(digits, self.shift), fmpz(denominator)
            denominator *= self._denominator(probe, combination) * SMOOTH
        raise Unsuited

    def _denominator(self, probe: Array, combination: int) -> int:
        """Go on past the binary point, until the fraction probe·x can be guessed."""
        bits, attempt = 0, 128
        while True:
            self.residual <<= self.shift
            combination = (combination << self.shift) + _dot(probe, self._step())
            bits += self.shift
            if bits >= attempt:
                attempt = bits + bits // 6 + 128
                self.work.charge_fractions(bits, 8)
                # A lattice vector far shorter than chance allows is (q, q·error), for the denominator q.
                error = self.size << 12
                shortest = fmpz_mat([[error, combination % (1 << bits)], [0, 1 << bits]]).lll()
                length = max(abs(shortest[0, 0]), abs(shortest[0, 1])).bit_length()
                if 2 * length + 32 < bits + error.bit_length():
                    return abs(int(shortest[0, 0])) // error


def _dot(small: Array, x: Array) -> int:
    return (int(small @ (x >> 27)) << 27) + int(small @ (x & (1 << 27) - 1))


def _assemble(digits: list[Array], shift: int) -> list[fmpz]:
    """The numbers with these digits, highest first, joined in pairs."""
    parts = [digit.astype(object) for digit in reversed(digits)]
    while len(parts) > 1:
        joined = [low + (high << shift) for low, high in zip(parts[::2], parts[1::2], strict=False)]
        parts, shift = joined + parts[2 * len(joined) :], 2 * shift
    return list(map(fmpz, parts[0]))


def _factorisation_cost(matrix: Any) -> int:
    """The work of a factorisation within the envelope of a good order, with the few crowded unknowns put last."""
    size: int = matrix.shape[0]
    if size < 3000:
        return 0
    pattern = csr_array(abs(matrix) + abs(matrix).T)
    sparse = np.flatnonzero(np.diff(pattern.indptr) <= 10 * np.sqrt(size))
    pattern = pattern[sparse][:, sparse]
    order = reverse_cuthill_mckee(pattern, symmetric_mode=True)
    rows, columns = pattern[order][:, order].nonzero()
    widths = np.zeros(len(sparse))
    np.maximum.at(widths, rows, (rows - columns).astype(float))
    crowded = size - len(sparse)
    return int((((widths + crowded) ** 2).sum() + crowded**3) / (4 * FLOATS))
