import operator
import pickle
from functools import reduce

import pytest
from flint import fmpq
from hypothesis import assume, given
from hypothesis import strategies as st

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Symbol, sign

P, Q, Z = Symbol("p", "parameter"), Symbol("θ", "parameter"), Symbol("x0", "indeterminate")
p, q, z = map(RationalFunction.of, (P, Q, Z))
POINT = {P: fmpq(101, 997), Q: fmpq(503, 1009), Z: fmpq(1, 10**9 + 7)}
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]


def combined(operation, a, b):
    return operation(a, b) if b else a


weights = st.recursive(
    st.sampled_from([p, q, z, fmpq(0), fmpq(1), fmpq(-2), fmpq(2, 3)]),
    lambda inner: st.builds(combined, st.sampled_from(OPERATIONS), inner, inner),
    max_leaves=8,
)
inside = st.builds(fmpq, st.integers(1, 23), st.just(24))


def at(weight, point):
    return weight if isinstance(weight, fmpq) else weight.substitute(point)


@pytest.mark.parametrize("operation", OPERATIONS)
@given(weights, weights)
def test_evaluation_respects_arithmetic(operation, a, b):
    assume(b)
    assert at(operation(a, b), POINT) == operation(at(a, POINT), at(b, POINT))


@given(weights, weights)
def test_equal_functions_have_one_form(a, b):
    assume(b)
    for same in (a + b) - b, a * b / b, a * b**2 * b**-2, pickle.loads(pickle.dumps(a)):
        assert (same, type(same), hash(same), str(same)) == (a, type(a), hash(a), str(a))


def test_symbols_may_be_swapped_and_replaced_by_functions():
    assert (p / (1 + q)).substitute({P: q, Q: p}) == q / (1 + p)
    assert (p / (1 + q)).substitute({Q: 1 / z}) == p * z / (1 + z)
    with pytest.raises(ZeroDivisionError):
        (1 / (1 - p)).substitute({P: 1})


def test_derivatives():
    assert (p / (1 - q * z)).derivative(Z) == p * q / (1 - q * z) ** 2
    assert (p.derivative(P), p.derivative(Q)) == (1, 0)


def test_names_are_printed_as_they_are():
    assert str((z + q) / (2 * p)) == "(x0 + θ)/(2*p)"


def parameters(name, count):
    return [RationalFunction.of(Symbol(f"{name}{i}", "parameter")) for i in range(count)]


def test_a_product_with_too_many_terms_is_refused():
    a, b = (reduce(operator.mul, [1 - x for x in parameters(name, 12)]) for name in "ab")
    with pytest.raises(Exhausted):
        a * b


@pytest.mark.parametrize(
    "weight",
    [
        *(p, 1 - p, p * q, p + q - p * q, p / (p + q), 1 - p * p, 1 - 3 * p * (1 - p), (p - q) ** 2 + fmpq(1, 100)),
        *(z, 1 - 5 * z, p - z, (1 - p) * z - z * z, 1 - p**1_000_000, (3 * p - 1) ** 2 + fmpq(1, 10**40)),
        1 - reduce(operator.mul, parameters("p", 40)),
    ],
    ids=lambda weight: str(weight)[:20],
)
def test_positive_functions(weight):
    assert (sign(weight), sign(-weight), sign(1 / weight)) == (1, -1, 1)


@pytest.mark.parametrize(
    "weight",
    [
        *(1 - 4 * p * (1 - p), p - q, (p - q) ** 2, (2 * p * p - 1) ** 2, 1 / (1 - 2 * p), z + 1 - 2 * p),
        *((2 * p - 1) ** 2 + (2 * q - 1) ** 2, (3 * p - 1) ** 2 + (3 * q - 1) ** 2),
        (3 * p - 1) ** 2 - fmpq(1, 10**40),
        z - RationalFunction.of(Symbol("y", "indeterminate")),
    ],
    ids=lambda weight: str(weight)[:20],
)
def test_functions_with_a_zero_or_a_pole_have_no_sign(weight):
    assert sign(weight) is None


@given(weights, weights, inside, inside)
def test_a_proved_sign_holds_at_every_point(a, b, x, y):
    weight = a * a - b
    if (proved := sign(weight)) is not None:
        assert sign(at(weight, POINT | {P: x, Q: y})) == proved


@given(st.lists(st.builds(fmpq, st.integers(-6, 12), st.just(6)), max_size=5), inside)
def test_with_one_parameter_the_sign_is_decided(roots, centre):
    weight = reduce(operator.mul, [p - root for root in roots], (p - centre) ** 2 + fmpq(1, 10**6))
    assert sign(weight) == (None if any(0 < root < 1 for root in roots) else sign(at(weight, POINT)))
