import pickle
from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpz_poly
from hypothesis import given
from hypothesis import strategies as st

from pcoh.algebra.algebraic import roots
from pcoh.algebra.bounds import end_text, significant
from pcoh.algebra.numbers import (
    INFINITY,
    Bounds,
    add,
    decimal,
    divide,
    enclosure,
    equal,
    multiply,
    subtract,
    to_json,
    to_latex,
    to_sympy,
    to_text,
)
from pcoh.algebra.rational import RationalFunction, Symbol

rationals = st.builds(fmpq, st.integers(-(10**6), 10**6), st.integers(1, 10**9))
POLYNOMIALS = [-2, 0, 1], [-1, 1, 1], [-3, 0, 2], [1, -3, 0, 1], [-2, 0, 0, 1], [1, 0, -10, 0, 1], [-1, 2, 0, -2, 1]
algebraics = st.sampled_from([root for coefficients in POLYNOMIALS for root in roots(fmpz_poly(coefficients))])


@given(algebraics, algebraics, algebraics)
def test_algebraic_numbers_are_a_field(a, b, c):
    assert (a + b) * a == a * a + b * a
    assert a / c * c == a
    assert (a < b) == (a - b < 0)


@given(algebraics, algebraics)
def test_the_expression_of_an_algebraic_number_has_its_value(a, b):
    number = a + b
    assert sympy.sympify(to_json(number)["exact"]) in enclosure(number, 12)


@given(rationals, rationals, st.integers(1, 6))
def test_arithmetic_on_bounds_contains_the_exact_result(a, b, digits):
    for operation in (add, subtract, multiply, divide) if b else (add, subtract, multiply):
        result = operation(Bounds(a, a).rounded(digits), Bounds(b, b).rounded(digits))
        assert operation(a, b) in enclosure(result, digits)


@given(rationals, st.integers(1, 25), st.integers(-40, 40))
def test_the_text_of_an_end_is_exact(value, digits, exponent):
    end = Bounds(value * fmpq(10) ** exponent, INFINITY).rounded(digits).lower
    assert Fraction(end_text(end)) == Fraction(int(end.p), int(end.q))


def test_infinity():
    assert multiply(INFINITY, fmpq()) == divide(fmpq(3), INFINITY) == 0
    assert subtract(INFINITY, INFINITY) == add(fmpq(1), INFINITY) == INFINITY
    assert divide(fmpq(1), Bounds(fmpq(), fmpq(2))) == Bounds(fmpq(1, 2), INFINITY)


def test_decimals_are_correctly_rounded():
    assert [decimal(x) for x in (fmpq(2, 3), fmpq(1, 2**100), sympy.exp(-1))] == ["0.666667", "7.88861e-31", "0.367879"]
    assert [decimal(fmpq(n)) for n in (2**41 - 2, 123456, 10**6)] == ["2.19902e12", "123456", "1000000"]
    assert decimal(Bounds(fmpq(1, 3), fmpq(1, 2))) is None


def test_transcendental_values_are_told_apart_by_balls():
    assert equal(sympy.pi, fmpq(355, 113)) is False
    assert equal(add(sympy.exp(-1), fmpq(1)), 1 + 1 / sympy.E) is True


@pytest.mark.parametrize("name", ["beta", "E", "lambda", "x'_true", "é", "λ_0", "max", "p"])
def test_any_name_is_read_back(name):
    weight = 1 - RationalFunction.of(Symbol(name, "parameter"))
    assert sympy.sympify(to_json(weight)["exact"]) == 1 - sympy.Symbol(name)
    assert to_text(weight) == f"1 - {name}"


def test_a_long_rational_prints():
    number = fmpq(2, 3) ** 210_000
    assert str(pickle.loads(pickle.dumps(to_sympy(number)))) == to_text(number) == str(number)
    assert sympy.latex(to_sympy(number)) == to_latex(number)
    assert to_sympy(number) == sympy.Rational(2, 3) ** 210_000


def test_a_long_formula_is_printed_without_sympy_and_reads_back():
    names = Symbol("beta", "parameter"), Symbol("x1", "parameter")
    a, b = map(RationalFunction.of, names)
    text = to_json((1 + a - 2 * b) ** 45 / (3 + a * b))["exact"]
    assert sympy.sympify(text).xreplace({sympy.Symbol("beta"): 3, sympy.Symbol("x1"): 1}) == sympy.Rational(2**45, 6)


@pytest.mark.parametrize("tenths", range(-45, 46, 5))
def test_rounding_breaks_ties_as_python_does(tenths):
    value = fmpq(tenths, 10) + (100 if tenths > 0 else -100)
    assert significant(value, 3, "round") == round(value)
