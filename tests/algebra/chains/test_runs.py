"""Calls that are simply run, and continuations that are applied at once, against the plain table."""

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, fibonacci

import pcoh
from pcoh.algebra.chains import table
from pcoh.algebra.numbers import overlap
from pcoh.semantics.compiler.sites import Sites
from tests.semantics.compiler.test_compiler import table_of
from tests.strategies import LANGUAGES, programs


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_running_changes_no_weight(language, data):
    text, results = data.draw(programs(language)), []
    for expected in True, False:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(table, "_RUN_STEPS", 2)
            patch.setattr(Sites, "is_deterministic", lambda *_, expected=expected: expected)
            if not expected:
                patch.setattr(Sites, "is_straight", lambda *_: False)
            results.append(pcoh.denote(text, language=language, budget=5000))
    one, other = results
    assert all(overlap(one._at(point), other._at(point)) for point in {*one.outcomes, *other.outcomes})
    assert overlap(one._mass, other._mass)


def test_a_run_remembers_its_calls():
    text = "def fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)\ndef main = fib 300 + coin"
    assert pcoh.denote(text, language="cbv", budget=1000)[int(fibonacci(300))] == Rational(1, 2)


@pytest.mark.parametrize("again", ["f ((n + 1) % 200)", "1 + f ((n + 1) % 200)", "omega"])
def test_a_run_that_never_returns_has_no_weight(again):
    text = f"def f n = if n = 500 then 0 else {again}\ndef main = 1 + f (500 * coin)"
    assert table_of(text, "cbv").rational() == {1: fmpq(1, 2)}


def test_a_choice_deep_in_a_thunk_is_left_to_the_table():
    text = "def f g n = ifz n then g () else 1 + f g (n - 1)\ndef main = 1 + f (\\u. coin) 300"
    assert table_of(text, "cbv").rational() == {301: fmpq(1, 2), 302: fmpq(1, 2)}


@pytest.mark.parametrize(
    "text",
    [
        "def f n = if n = 0 then 0 else f (n + 1)\ndef main = 1 + f 1",
        "def f n = ifz n then 1 else 1000000000000 * f (n - 1)\ndef main = 1 + f 15000",
        "def id n = ifz n then 0 else id 0\ndef f n = id (rand 9); ifz n then 0 else f (n + 1)\ndef main = f 1",
    ],
    ids=["steps", "digits", "calls that merge"],
)
def test_the_budget_stops_a_run(text):
    assert table_of(text, "cbv", states=20_000) is None
