from itertools import product
from math import comb, factorial

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.expansion import coefficient, series
from pcoh.algebra.rational import RationalFunction, Symbol

P, X, Z = Symbol("p", "parameter"), Symbol("x", "indeterminate"), Symbol("z", "indeterminate")
p, x, z = map(RationalFunction.of, (P, X, Z))
sums = st.lists(st.sampled_from([x, z, -z * z, p * z, x * z / 3, z**3]), max_size=3).map(sum)


def taylor(weight, i, j):
    for symbol in [X] * i + [Z] * j:
        weight = fmpq() if isinstance(weight, fmpq) else weight.derivative(symbol)
    return (weight if isinstance(weight, fmpq) else weight.substitute({X: 0, Z: 0})) / (factorial(i) * factorial(j))


@given(sums, sums, st.sampled_from([fmpq(2), 1 - p]))
def test_coefficients_are_taylors(top, bottom, constant):
    weight = (1 + top) / (constant - bottom)
    expected = {(i, j): taylor(weight, i, j) for i, j in product(range(5), repeat=2) if i + j <= 4}
    assert series(weight, 4, [X, Z]) == {monomial: c for monomial, c in expected.items() if c}
    assert {(i, j): coefficient(weight, {X: i, Z: j}) for i, j in expected} == expected


def test_high_degrees():
    assert series(z / (3 - z) ** 2, 1000)[(1000,)] == 1000 / fmpq(3) ** 1001
    assert coefficient(p / (1 - (1 - p) * z), {Z: 1000}) == p * (1 - p) ** 1000
    assert coefficient(1 / (1 - x - z), {X: 100, Z: 150}) == comb(250, 100)
    assert coefficient(1 / (1 - z) ** 2, {Z: 10**12}) == 10**12 + 1


def test_a_polynomial_ends_at_its_degree():
    assert series(z**3 / 2, 10**12) == {(3,): fmpq(1, 2)}
    assert series(p * z, 10**12) == {(1,): p}
    assert series(p, 5) == {(): p}


@pytest.mark.parametrize("weight", [1 / z, p / (x + z)])
def test_there_is_no_series_at_a_pole(weight):
    with pytest.raises(ZeroDivisionError):
        series(weight, 2)
    with pytest.raises(ZeroDivisionError):
        coefficient(weight, {Z: 2})


def test_coefficients_that_are_too_long_are_refused():
    with pytest.raises(Exhausted):
        coefficient(1 / (2 - z), {Z: 10**12})
    with pytest.raises(Exhausted):
        series(1 / (2 - z), 10**12)
