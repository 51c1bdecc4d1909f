"""Closed forms, coefficients and application, each against the others."""

from fractions import Fraction
from itertools import islice

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, Symbol, catalan, simplify, sqrt, symbols

import pcoh
from pcoh.model import Bool, Kleisli, Vector
from pcoh.model.points import Arrow, Multiset
from tests.strategies import programs, terms

X_TRUE, X_FALSE = symbols("x_true x_false")
TWO_DRAWS = "def f x = if x then (if x then f x else ()) else (if x then () else f x)\ndef main = \\x: bool. f x"
TREES = r"\x: unit. fix (\t. if flip then x else (t; t))"


def renamed(expression):
    return expression.xreplace({s: Symbol("x_" + s.name.rpartition("_")[2]) for s in expression.free_symbols})


@given(programs(type="bool -> bool", recursion=False))
def test_coefficients_are_those_of_the_closed_form(text):
    function = pcoh.denote(text)
    for result in True, False:
        polynomial = sympy.Poly(renamed(function.closed_form.get(result, sympy.S.Zero)), X_TRUE, X_FALSE)
        for t, f in {*islice(polynomial.monoms(), 4), (0, 0), (1, 0), (1, 1)}:
            assert function[Arrow(Multiset([True] * t + [False] * f), result)] == polynomial.coeff_monomial((t, f))


@given(terms(type="nat -> bool", recursion=False), st.lists(st.integers(0, 7), min_size=1, max_size=3))
def test_a_tail_stands_for_every_number_past_the_cut_off(text, values):
    function = pcoh.denote(text)
    vector = {n: Rational(values.count(n), 4) for n in values}
    applied = function(vector)
    for result, formula in (function.closed_form or {}).items():
        entries = {}
        for symbol in formula.free_symbols:
            entry = symbol.name.rpartition("_")[2]
            n = int(entry.removeprefix("ge"))
            entries[symbol] = sum(w for k, w in vector.items() if k == n or (k > n and entry.startswith("ge")))
        assert formula.xreplace(entries) == applied[result]


@given(terms(type="(bool -> bool) -> bool", recursion=False), terms(type="bool -> bool", recursion=False, depth=2))
def test_application_to_a_term_is_the_denotation_of_the_application(function, argument):
    assert pcoh.denote(function)(argument).outcomes == pcoh.denote(f"{function} {argument}").outcomes


def test_second_order_coefficients_sum_to_the_application():
    twice = pcoh.denote(r"\f: bool -> bool. f (f true)")
    weights = {"[true] -> false": Rational(1, 2), "[false] -> true": Rational(1, 3), "[] -> true": Rational(1, 5)}
    total = sum(
        twice[f"[{', '.join(chosen)}] -> true"] * sympy.prod(weights[point] for point in chosen)
        for size in range(4)
        for chosen in sympy.utilities.iterables.combinations_with_replacement(weights, size)
    )
    assert twice(weights)[True] == total == Rational(1, 5) + Rational(1, 6)


def test_the_value_on_the_boundary_is_that_of_the_series():
    function = pcoh.denote(TWO_DRAWS)
    assert function({True: 1}).outcomes == {}
    assert function({True: Fraction(1, 3), False: Fraction(2, 3)}).mass == 1
    assert function(True).mass == 0


def test_vectors_of_symbols():
    function, (a, b) = pcoh.denote(TWO_DRAWS), symbols("a b")
    assert function({True: a, False: 1 - a}).mass == 1
    assert simplify(function({True: a, False: b}).mass - 2 * a * b / (1 - a**2 - b**2)) == 0


def test_an_irrational_vector_goes_through_the_model():
    assert pcoh.denote(r"\x: bool. x && x")({True: 1 / sqrt(2)})[True] == Rational(1, 2)


def test_morphisms_and_denotations_as_arguments():
    twice = pcoh.denote(r"\f: bool -> bool. f (f true)")
    negation = Kleisli.from_entries(Bool, Bool, {"[true] -> false": 1, "[false] -> true": 1})
    for argument in negation, pcoh.denote("not"), pcoh.denote("not").morphism:
        assert twice(argument).outcomes == {True: 1}
    assert pcoh.denote("not")(Vector(Bool, {True: "1/4"})).outcomes == {False: Rational(1, 4)}


def test_partial_application_and_open_terms():
    conjunction = pcoh.denote("var a : bool\n\\b: bool. a && b")
    assert conjunction("flip").closed_form == {True: Symbol("b_true") / 2, False: (Symbol("b_false") + 1) / 2}
    assert conjunction("flip")("flip")[True] == conjunction("flip", "flip")[True] == Rational(1, 4)
    assert conjunction.morphism["[true] -> [false] -> false"] == 1


def test_by_value_an_argument_is_drawn_once():
    assert pcoh.denote(r"\x. x + x", language="cbv")("coin").outcomes == {0: Rational(1, 2), 2: Rational(1, 2)}
    assert pcoh.denote(r"\f. f (f 0)", language="cbv")(r"succ <+> pred")[1] == 0


def test_a_returned_function_is_used_as_often_as_its_multiset_says():
    chosen = pcoh.denote(r"\f: unit -> bool -> bool. let g = f () in g (g true)", language="cbv")
    assert chosen["[[() -> [true -> false, false -> true]] -> true]"] == 1
    assert chosen["[[() -> [true -> false]] -> false]"] == 0


def test_series():
    x = Symbol("x_unit")
    assert pcoh.denote(TREES).series(6)[()].expand() == sum(
        catalan(n) * x ** (n + 1) / 2 ** (2 * n + 1) for n in range(6)
    )
    sixth = pcoh.denote(r"\x: unit. fix (\t. if flip then x else (t; t; t; t; t; t))")
    assert sixth.series(11)[()].expand() == x / 2 + x**6 / 2**7 + 6 * x**11 / 2**13


def test_an_entry_whose_row_is_infinite():
    assert pcoh.denote("def g = ifz coin then 0 else succ g\ndef main = \\x: nat. x + g")["[2] -> 5"] == Rational(1, 16)


def test_a_function_that_samples_is_shown_and_applied():
    function = pcoh.denote(r"\x: bool. let y = sample in if x then y < 1/3 else y * y < 1/4")
    assert function.closed_form is None
    assert function("flip")[True] == Rational(5, 12)


def test_the_listing_has_the_smallest_entries():
    assert [str(point) for point in pcoh.denote(r"\x: nat. x + x").coefficients(2)] == ["[0, 0] -> 0", "[0, 1] -> 1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(({True: 1, False: 1},), "mass at most 1"), ((3,), "not a point"), (("0",), "bool"), ((True, True), "1 argument")],
)
def test_a_wrong_argument_is_refused(arguments, message):
    with pytest.raises(pcoh.PcohError, match=message):
        pcoh.denote("not")(*arguments)
