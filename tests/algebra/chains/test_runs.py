"""Calls that are simply run, and continuations that are applied at once, against the plain table."""

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, fibonacci

import pcoh
from pcoh.algebra.chains import runs, table
from pcoh.algebra.numbers import overlap
from pcoh.semantics.compiler import flatten, routines
from pcoh.semantics.compiler.sites import Sites
from tests.semantics.compiler.test_compiler import table_of
from tests.strategies import LANGUAGES, programs


def without_running(solve):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "can_run", lambda _: False)
        patch.setattr(Sites, "is_straight", lambda *_: False)
        return solve()


def suspending_often(solve, fused=12):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "_DEEPEST", 2)
        patch.setattr(runs, "_KEPT_EVERY", 2)
        patch.setattr(table, "_CHECK_EVERY", 16)
        patch.setattr(routines, "_LONGEST_FUSED", fused)
        patch.setattr(flatten, "LARGEST_INLINED", 0)
        return solve()


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_running_changes_no_weight(language, data):
    text = data.draw(programs(language))

    def solve():
        return pcoh.denote(text, language=language, budget=5000)

    one, other = without_running(solve), suspending_often(solve)
    assert all(overlap(one._at(point), other._at(point)) for point in {*one.outcomes, *other.outcomes})
    assert overlap(one._mass, other._mass)


def expressions(leaves):
    def compound(parts):
        forms = st.sampled_from(
            [
                "(({0} + 2 * {1}) % 5)",
                "(if {0} < {1} then {2} else {0})",
                "(ifz {0} then {1} else {2})",
                "(let x = {0} in (x * {1} + {2}) % 4)",
                "(let x = {0} in let y = {1} in max (x + y) {2} % 6)",
                "(assume ({0} != 1); {1})",
                "(case (ifz {0} then None else Some({1})) of None -> {2} | Some(x) -> x)",
                "(twice (\\x. {0}) {1})",
            ]
        )
        return st.builds(str.format, forms, parts, parts, parts)

    return st.recursive(st.sampled_from(leaves), compound, max_leaves=7)


SURE = ["0", "1", "n", "x", "(d (n - 1) x)", "(d (n - 1) (x + 1))", "(ifz x then omega else 2)", "(d (n - n % 2) x)"]
DRAWS = ["coin(1/3)", "(rand 3)", "(rand x)", "coin(1 / (1 + x))", "(f (n - 1) x)", "(f (n // 2) (rand 2))", "(d n x)"]


@settings(max_examples=60)
@given(expressions(SURE), expressions(SURE[:4] + DRAWS), st.sampled_from([0, 12]))
def test_recursive_routines_agree_with_the_table(sure, drawing, fused):
    text = f"""type option = None | Some(nat)
    def twice g x = g (g x)
    def d n x = ifz n then x % 3 else {sure}
    def f n x = ifz n then x else {drawing}
    def main = f 4 1 + 100 * d 5 coin"""

    def solve():
        return table_of(text, "cbv", 200_000).solve(20).outcomes

    assert without_running(solve) == suspending_often(solve, fused) == solve()


def test_a_run_remembers_its_calls():
    text = "def fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)\ndef main = fib 300 + coin"
    assert pcoh.denote(text, language="cbv", budget=1000)[int(fibonacci(300))] == Rational(1, 2)


def test_calls_that_draw_are_run():
    text = "def bits n = ifz n then 0 else coin + 2 * bits (n - 1)\ndef main = bits 12 % 2"
    assert table_of(text, states=5000).rational() == {0: fmpq(1, 2), 1: fmpq(1, 2)}
    assert without_running(lambda: table_of(text, states=5000)) is None


@pytest.mark.parametrize("again", ["f ((n + 1) % 200)", "1 + f ((n + 1) % 200)", "f n", "omega"])
def test_a_run_that_never_returns_has_no_weight(again):
    text = f"def f n = if n = 500 then 0 else {again}\ndef main = 1 + f (500 * coin)"
    assert table_of(text, "cbv").rational() == {1: fmpq(1, 2)}


def test_a_choice_deep_in_a_thunk_is_left_to_the_table():
    text = "def f g n = ifz n then g () else 1 + f g (n - 1)\ndef main = 1 + f (\\u. coin) 300"
    assert table_of(text, "cbv").rational() == {301: fmpq(1, 2), 302: fmpq(1, 2)}


@pytest.mark.parametrize("length", [1, 100])
def test_a_cycle_with_a_choice_is_left_to_the_table(length):
    text = f"def f n = if n = 0 && flip(1/3) then true else not (f ((n + 1) % {length}))\ndef main = not (f 0)"
    assert pcoh.denote(text, language="cbv")[False] == (Rational(3, 5) if length % 2 else 1)


@pytest.mark.parametrize("bias", ["1e-30", "p"])
def test_long_and_symbolic_weights_are_left_to_the_table(bias):
    text = f"param p\ndef f n = ifz n then false else flip({bias}) != f (n - 1)\ndef main = not (f 60)"
    found = pcoh.denote(text, language="cbv")[False]
    p = next(iter(found.free_symbols), Rational(1, 10**30))
    assert (found - (1 - (1 - 2 * p) ** 60) / 2).expand() == 0


def test_a_call_that_waits_for_many_deep_ones_is_not_begun_again_for_each():
    text = """def deep k n = ifz n then k % 2 else 1 - deep k (n - 1)
    def f u = 3 * deep (rand 1000) 40
    def main = f () = 0"""
    assert table_of(text, "cbv", 100_000).rational() == {True: fmpq(1, 2), False: fmpq(1, 2)}


@pytest.mark.parametrize(
    "text",
    [
        "def f n = if n = 0 then 0 else f (n + 1)\ndef main = 1 + f 1",
        "def f n = ifz n then 1 else 1000000000000 * f (n - 1)\ndef main = 1 + f 15000",
        "def id n = ifz n then 0 else id 0\ndef f n = id (rand 9); ifz n then 0 else f (n + 1)\ndef main = f 1",
        "def f n = ifz n then 0 else coin + 2 * f (n - 1)\ndef main = f 60 % 2",
    ],
    ids=["steps", "digits", "calls that merge", "outcomes"],
)
def test_the_budget_stops_a_run(text):
    assert table_of(text, "cbv", states=20_000) is None


def test_a_wide_sum_waits_for_a_turn_that_can_pay_for_it():
    table = table_of("(rand 700 * rand 700) % 2", states=100_000)
    assert table.rational() == {0: fmpq(3, 4), 1: fmpq(1, 4)}
    assert table_of("(rand 700 * rand 700) % 2", states=10_000) is None
    assert pcoh.denote("(rand 700 * rand 700) % 2")[1] == Rational(1, 4)


def test_a_wide_argument_that_is_not_used_costs_little():
    text = "def f x n = ifz n then 0 else if n > 9 then x + x else f x (n - 1)\ndef main = f (rand 2000000) coin"
    assert table_of(text, states=5000).rational() == {0: 1}
