import pickle
from itertools import product

import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

import pcoh
from pcoh.algebra.closed.compare import differing_parameters, first_difference
from pcoh.algebra.closed.series import coefficient, series, truncated
from pcoh.algebra.numbers import INFINITY, NoClosedForm, add, divide, equal, multiply, substitute, to_json, to_sympy
from pcoh.algebra.rational import RationalFunction, Symbol, symbols_of
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System

P, Q, Z = Symbol("p", "parameter"), Symbol("q", "parameter"), Symbol("z", "indeterminate")
p, q, z = map(RationalFunction.of, (P, Q, Z))
HALF, ONE = fmpq(1, 2), fmpq(1)
BINARY = [(p, ()), (1 - p, (0, 0))]
MEAN = [BINARY, [(ONE, (0,)), (2 - 2 * p, (0, 1))]]
CATALAN = [[(HALF, ()), (z / 2, (0, 0))]]
PARITY = [[(p / 2, ()), (ONE, (0, 1))], [((1 - p) / 2, ()), (HALF, (0, 0)), (HALF, (1, 1))]]
RANGES = {
    P: [fmpq(k, 12) for k in (1, 3, 4, 6, 8, 11)],
    Q: [fmpq(k, 4) for k in (1, 2, 3)],
    Z: [fmpq(1, 9), fmpq(3, 5)],
}


def last(equations):
    return least_solution(System(equations), [len(equations) - 1], 20)[0]


def check_against_solving_at_points(equations):
    formula = sympy.sympify(to_json(last(equations))["exact"])
    symbols = symbols_of(w for terms in equations for w, _ in terms)
    for values in product(*(RANGES[symbol] for symbol in symbols)):
        point = dict(zip(symbols, values, strict=True))
        expected = last([[(substitute(w, point), js) for w, js in terms] for terms in equations])
        found = formula.subs({sympy.Symbol(s.name): to_sympy(x) for s, x in point.items()})
        if expected == INFINITY:
            assert found == sympy.oo
        else:
            assert abs(sympy.N(found, 20) - sympy.N(to_sympy(expected), 20)) < 1e-12


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        ([BINARY], "Min(1, p/(1 - p))"),
        ([[(ONE, ()), (1 - p, (0, 1))], [(p, (0,))]], "Min(1, p/(1 - p))"),
        ([[(2 * z / 3, ()), (z / 3, (0, 0))]], "(3 - sqrt(9 - 8*z**2))/(2*z)"),
        ([[((1 - q) * z * z, ()), (q, (0, 0))]], "(1 - sqrt(1 - 4*q*z**2*(1 - q)))/(2*q)"),
        (CATALAN, "(1 - sqrt(1 - z))/z"),
        ([[(ONE, ()), (p + q, (0,))]], "Piecewise((1/(1 - p - q), p + q < 1), (oo, True))"),
        ([*PARITY, [(ONE, (0,)), (ONE, (1,))]], "1"),
    ],
)
def test_formulas(equations, expected):
    assert to_sympy(last(equations)) == sympy.sympify(expected)


@pytest.mark.parametrize(
    "equations",
    [
        MEAN,
        [[(p, ()), (1 - p, (0, 0, 0))], [(ONE, (0,)), (3 - 3 * p, (0, 0, 1))]],
        [[(p * q, ()), (1 - p * q, (0, 0))], [(ONE, (0,)), (2 - 2 * p * q, (0, 1))]],
        [[(z / 4, ()), (HALF, (1,)), (HALF, (0, 1))], [(z / 4, ()), (HALF, (0, 0))]],
        PARITY,
        [[(p, ()), (1 - p, (0, 0, 0))]],
        [[(z / 2, ()), (z / 2, (0,) * 5)]],
        [[(z / 2, ()), (fmpq(1, 4), (0, 0)), (fmpq(1, 4), (0, 0, 0))]],
        [[(p, ()), ((1 - p) / 2, (0, 0)), ((1 - p) / 2, (0, 0, 0, 0))]],
        [[((1 - q) * z * z, ()), (q, (0, 0))]],
        [[(p, ()), (ONE, (0, 0))]],
        [[(p * q, ()), (1 - p * q, (0, 0))]],
        [BINARY, [(q, (0,)), (1 - q, (1, 1))]],
        [BINARY, [(z / 2, (0,)), (HALF, (1, 1))]],
        [[(HALF, ()), (HALF, (0, 0, 0))], [(p, (0,)), (1 - p, (1, 1))]],
        [[(p / 3, ()), (2 - 2 * p, (0, 1))], [(2 * p / 3, ()), (1 - p, (0, 0)), (1 - p, (1, 1))]],
    ],
)
def test_a_formula_agrees_with_solving_on_both_sides_of_thresholds_and_on_them(equations):
    check_against_solving_at_points(equations)


@st.composite
def layered_systems(draw):
    weights = st.sampled_from([p, 1 - p, p / 2, (1 - p) / 2, HALF, fmpq(1, 4)])
    first = [(draw(weights), ()), (draw(weights), (0, 0))]
    return [first, [(draw(weights), (0,)), (draw(weights), draw(st.sampled_from([(1,), (0, 1), (1, 1)])))]]


@given(layered_systems())
def test_random_formulas_agree_with_solving(equations):
    check_against_solving_at_points(equations)


def test_a_mean_is_infinite_at_the_threshold_alone():
    mass, moment = least_solution(System(MEAN), [0, 1], 20)
    mean = divide(moment, mass)
    assert [substitute(mean, {P: fmpq(k, 4)}) for k in (1, 2, 3)] == [2, INFINITY, 2]


def test_substitution_is_right_where_the_formula_is_0_over_0():
    assert substitute(last(CATALAN), {Z: 0}) == HALF


def test_equality_is_decided_for_all_parameters():
    form = last([BINARY])
    assert equal(pickle.loads(pickle.dumps(form)), add(p, multiply(1 - p, form, form))) is True
    assert equal(form, ONE) is False
    assert differing_parameters(form, ONE)[P] < HALF < differing_parameters(form, p / (1 - p))[P]


def test_series():
    form = last(CATALAN)
    assert series(form, 3) == {(0,): HALF, (1,): fmpq(1, 8), (2,): fmpq(1, 16), (3,): fmpq(5, 128)}
    assert coefficient(form, {Z: 10}) == fmpq(16796, 2**21)
    assert coefficient(divide(ONE, form), {Z: 1}) == -HALF
    assert coefficient(last([[((1 - q) * z * z, ()), (q, (0, 0))]]), {Z: 4}) == q * (1 - q) ** 2
    assert first_difference(form, truncated(form, 59))[0] == {Z: 60}


def test_a_function_without_a_formula_is_refused_with_advice():
    with pytest.raises(NoClosedForm, match=r"degree 5.*--set"):
        last([[(p, ()), ((1 - p) / 2, (0, 0)), ((1 - p) / 2, (0,) * 6)]])


def test_a_series_with_infinite_coefficients_is_not_called_infinity():
    with pytest.raises(NoClosedForm, match="infinite coefficients"):
        last([[(z, ()), (ONE, (0,))]])


def test_factors_with_long_coefficients():
    a, b = 10**15 - 1, 10**15 - 3
    found = pcoh.denote(f"param p\nflip(1 - p * {a}e-15) && flip(1 - p * {b}e-15)")[True]
    [p] = found.free_symbols
    assert (found - (1 - a * p / 10**15) * (1 - b * p / 10**15)).expand() == 0
