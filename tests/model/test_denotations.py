"""Programs denote morphisms of the same categories, and the interpretation is compositional."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, Symbol, oo

import pcoh
from pcoh.model import Bool, Kleisli, Morphism, is_coalgebra_morphism
from pcoh.proofs.laws import check_equation
from tests.strategies import terms

few = settings(max_examples=20)
grounds = st.sampled_from(["bool", "nat", "unit"])


def morphism(text, **options):
    return pcoh.denote(text, **options).morphism


def functions(argument, result):
    """With the argument in scope, so that it is likely to be used."""
    return terms("ppcf", result, variables={"x": argument}, depth=3).map(lambda body: f"(\\x: {argument}. {body})")


@few
@given(st.data(), grounds, grounds, grounds)
def test_composition_of_terms_is_composition_of_morphisms(data, a, b, c):
    first, second = data.draw(functions(a, b)), data.draw(functions(b, c))
    assert check_equation(morphism(f"\\x: {a}. {second} ({first} x)"), morphism(first) >> morphism(second), 3)


@few
@given(st.data(), grounds, grounds)
def test_application_of_terms_is_application_of_morphisms(data, a, b):
    function, argument = data.draw(functions(a, b)), data.draw(terms("ppcf", a, depth=3))
    assert check_equation(morphism(f"{function} {argument}")({}), morphism(function)(morphism(argument)({})))


def test_programs_compose_on_an_infinite_web():
    double, maybe = morphism("\\x: nat. x + x"), morphism("\\x: nat. if flip then 0 else x")
    assert pickle.loads(pickle.dumps(double >> double))["[1, 1, 1, 1] -> 4"] == 1
    assert (maybe >> double)["[1] -> 1"] == Rational(1, 2)


def test_programs_compose_with_matrices():
    noise = Kleisli.linear(Morphism(Bool, Bool, [["2/3", "1/3"], ["1/3", "2/3"]]))
    fair = morphism(
        "def fair x = if x then (if x then fair x else true) else (if x then false else fair x)\ndef main = fair"
    )
    assert (noise >> fair)({True: 1}) == {True: "1/2", False: "1/2"}


def test_fix_denotes_the_least_fixpoint():
    body = "\\t: unit. if flip then () else (t; t; t)"
    assert Kleisli.fixpoint(morphism(body))[()] == pcoh.denote(f"fix ({body})").mass


def test_a_fixpoint_that_does_not_close_is_enclosed():
    entry = Kleisli.fixpoint(morphism("\\x: nat. if flip then 0 else succ x"))[3]
    assert Rational(1, 16) in entry and entry.width * 10**15 < 1


def test_expected_uses_of_a_program():
    q = Symbol("q")
    uses = morphism(
        """param q
        def m x = ifz coin(q) then ifz(m x, ifz(m x, 0, omega), omega) else ifz(x, ifz(x, 0, omega), omega)
        def main = \\x: nat. m x"""
    ).expected_uses({0: 1})
    assert uses.subs(q, Rational(1, 5)) == Rational(8, 3) and uses.subs(q, Rational(1, 2)) == oo
    assert morphism("\\x: nat. x + x").expected_uses({1: "1/2", 2: "1/2"}) == 2


@pytest.mark.parametrize(
    ("language", "text", "is_value"),
    [
        ("cbpv", "return 3", True),
        ("cbpv", "return (true, thunk coin)", True),
        ("cbpv", "coin", False),
        ("cbpv", "return (thunk flip) <+> return (thunk (return true))", False),
        ("cbv", "\\x: bool. if x then flip else false", True),
        ("cbv", "let b = flip in \\x: bool. b", False),
        ("ppcf", "type list = Nil | Cons(bool, list)\ndef main = Cons(true, Nil)", True),
        ("ppcf", "coin", False),
    ],
)
def test_values_denote_coalgebra_morphisms_and_choices_do_not(language, text, is_value):
    vector = morphism(text, language=language)({})
    assert bool(is_coalgebra_morphism(vector.morphism, size=4)) == is_value


def test_programs_compose_exactly_through_a_function_type():
    both = pcoh.denote(r"\(x: bool) (y: bool). x && y").morphism
    twice = pcoh.denote(r"\f: bool -> bool. f (f flip)").morphism
    assert 2 * (both >> twice)["[true, true] -> true"] == (both >> twice)["[false] -> false"] == 1


def test_the_fixpoint_of_a_program_at_a_function_type():
    step = pcoh.denote(r"\(f: nat -> nat) (n: nat). let k = n in ifz k then 1 else k * f (k - 1)")
    assert step.morphism.fixpoint()["[4] -> 24"] == 1
