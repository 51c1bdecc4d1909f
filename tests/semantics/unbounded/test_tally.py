"""The equations of a sum, straight from the plain machine, against the symbolic search."""

from math import comb

import pytest
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pcoh.algebra.numbers import INFINITY, overlap
from pcoh.errors import PcohError
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.compiler.sites import Sites
from pcoh.semantics.unbounded.counted import Counted
from tests.semantics.unbounded.programs import meaning, symbolic, typed

CALLS = st.sampled_from(["f i", "f ((i + 1) % 3)", "f (rand 3)", "f (next i)", "f 0"])
COSTS = st.sampled_from(["1", "2", "i", "coin", "next i", "omega", "(assume flip(3/4); 1)", "stuck"])
SUMS = st.builds(
    str.format,
    st.sampled_from(["{0} + {1}", "{1} + {0}", "succ ({1})", "{1}", "{0} + {1} + {2}", "{0} + {3}", "{1} + {2}"]),
    *(COSTS, CALLS, CALLS, COSTS),
)


@settings(max_examples=40)
@given(SUMS, SUMS, st.sampled_from(["i = 0", "flip(2/3)", "next i = 0"]), st.sampled_from(["ppcf", "cbv"]))
def test_a_tally_agrees_with_the_search(one, other, stops, language):
    text = f"""def stuck = 1 + stuck
    def next j = let i = j in (i + coin(1/3)) % 3
    def f j = let i = j in if {stops} then i else if flip then 1 + f (rand 3) else ({one}) <+> ({other})
    def main = f 1"""
    found, expected = meaning(text, language), symbolic(typed(text, language), 50_000)
    assume(expected)
    assert overlap(found.mass, expected.mass) and overlap(found.moment(1), expected.moment(1))
    assert all(overlap(found.at(n), expected.at(n)) for n in range(5))


def test_the_duration_of_a_long_game():
    text = "def play m = let n = m in if n = 0 || n = 3000 then 0 else 1 + (play (n + 1) <+> play (n - 1))\n"
    found = meaning(text + "def main = play 1000", states=100_000)
    assert isinstance(found, Counted)
    assert (found.mean(), found.at(1000)) == (1000 * 2000, fmpq(1, 2**1000))


def test_a_critical_tree_has_an_infinite_mean():
    found = meaning("def t = if flip then 0 else 1 + t + t\ndef main = t")
    assert isinstance(found, Counted)
    assert (found.mass, found.moment(1), found.at(3)) == (1, INFINITY, fmpq(5, 128))


@pytest.mark.parametrize("rest", ["coin(2)", "up 0"], ids=["an error", "infinitely many states"])
def test_what_follows_a_call_that_never_returns_does_not_count(rest):
    text = f"""def stuck = 1 + stuck
    def up n = ifz n then up 1 else up (n + 1)
    def main = if flip then 3 else stuck + {rest}"""
    assert meaning(text, states=20_000).distribution.outcomes == {3: fmpq(1, 2)}


def test_an_error_in_a_counted_loop_is_reported():
    with pytest.raises(PcohError, match="between 0 and 1"):
        meaning("def f m = let n = m in if flip then 1 + f n else 1 + f (n + 1 - coin((n + 1) / 300))\ndef main = f 0")


STEPS = ["t + 1", "t + coin", "(if flip then t + 2 else t)", "succ t", "t", "t + i", "i + (1 + t)"]
NOT_SUMS = ["t + t", "1", "t - 1", "(if t = 3 then 0 else t + 1)", "(ifz i then 0 else t + 1)", "(t + 1) % 4"]


def accumulating(one, other, result):
    return f"""def f i t = if i = 0 then {result} else if flip then f (rand 3) ({one}) else f ((i + 1) % 3) ({other})
    def main = f 1 2"""


@settings(max_examples=25)
@given(st.sampled_from(STEPS[:3]), st.sampled_from(STEPS), st.sampled_from(["t", "t + coin", "(assume flip; t)"]))
def test_an_accumulator_is_tallied(one, other, result):
    text = accumulating(one, other, result)
    found, expected = meaning(text, "cbv"), symbolic(typed(text, "cbv"), 50_000)
    assert isinstance(found, Counted)
    assert (found.mass, found.moment(2)) == (expected.mass, expected.moment(2))
    assert all(found.at(n) == expected.at(n) for n in range(6))


@pytest.mark.parametrize(
    ("step", "result"), [*((step, "t") for step in NOT_SUMS), ("t + 1", "0"), ("t + 1", "t + t"), ("t + 1", "t * i")]
)
def test_what_is_not_only_added_is_no_accumulator(step, result):
    main = flatten(lower(typed(accumulating(step, "t + 1", result), "cbv")))
    assert not Sites(main).accumulators


def test_a_bounded_accumulator():
    found = meaning("def t n a = ifz n then a else t (n - 1) (a + coin)\ndef main = t 200 0", "cbv", states=5000)
    assert found.distribution.outcomes == {k: fmpq(comb(200, k), 2**200) for k in range(201)}


def test_a_generating_function_of_high_degree_is_not_looked_for():
    text = """def g i = if flip(1/3) then i else if flip then i + 1 + g ((i + 1) % 4) + g 0 else 3 + g (rand 4)
    def main = g 1 + g 2"""
    found = meaning(text, "cbv")
    assert found.generating_function() is None and found.mass == 1
