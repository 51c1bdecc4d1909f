from itertools import product

import pytest
from flint import fmpq, fmpq_mpoly_ctx
from hypothesis import assume, given
from hypothesis import strategies as st

from pcoh.algebra.bernstein import counterexample
from pcoh.algebra.budget import Exhausted

RING = fmpq_mpoly_ctx.get(("x", "y", "z"))
x, y, z = RING.gens()
SIMPLICES = [[2, 0], [1]]
MESH = [point for point in product([fmpq(k, 6) for k in range(7)], repeat=3) if point[0] + point[2] <= 1]


@given(st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.integers(-4, 4), max_size=5), st.integers(0, 3))
def test_a_counterexample_is_one_and_a_proof_has_none(terms, constant):
    polynomial = RING.from_dict(terms) + constant
    try:
        point = counterexample(polynomial, SIMPLICES, budget=20_000)
    except Exhausted:
        assume(False)
    if point is None:
        assert all(polynomial(*point) >= 0 for point in MESH)
    else:
        assert polynomial(*point) < 0 <= min(*point, 1 - point[0] - point[2], 1 - point[1])


def test_only_a_zero_in_the_interior_refutes_strict_positivity():
    assert counterexample(x * (1 - y), SIMPLICES, strict=True) is None
    assert counterexample((x - z) ** 2, SIMPLICES) is None
    point = counterexample((4 * y - 1) ** 2, SIMPLICES, strict=True)
    assert point[1] == fmpq(1, 4)


def test_a_zero_that_no_cell_meets_exhausts_the_budget():
    with pytest.raises(Exhausted):
        counterexample((3 * y - 1) ** 2, SIMPLICES, budget=2000)
