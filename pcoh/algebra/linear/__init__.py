"""Least solutions of x = Ax + b with A, b ≥ 0: the total weight of the paths of a graph.

>>> from flint import fmpq
>>> absorb(4, [0, 0, 1, 1], [1, 2, 0, 3], [fmpq(1, 2)] * 4, [2, 3])
[2/3, 1/3]
>>> solve_linear([{1: fmpq(1, 2)}, {0: fmpq(1, 2)}], [{0: fmpq(1)}])
[[4/3, 2/3]]
"""

from pcoh.algebra.linear.absorption import absorb
from pcoh.algebra.linear.systems import solve_linear
from pcoh.algebra.linear.work import Diverges, Unproved

__all__ = ["Diverges", "Unproved", "absorb", "solve_linear"]
