from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcoh.algebra.budget import Budget
from pcoh.algebra.numbers import enclosure
from pcoh.semantics.checking import check
from pcoh.semantics.reduction.limit import prob
from pcoh.semantics.reduction.steps import prob_after, step
from pcoh.semantics.syntax import parse, show
from tests.semantics.reduction.programs import typed
from tests.strategies import LANGUAGES, programs

SMALL = Budget(states=20_000, digits=6)
FUNCTIONS = {"ppcf": "bool -> nat", "cbv": "(unit -> bool) -> nat", "cbpv": "U F bool -> F nat"}

pytestmark = pytest.mark.parametrize("language", LANGUAGES)


@settings(max_examples=20)
@given(data=st.data())
def test_steps_are_stochastic_and_keep_the_type(language, data):
    type = data.draw(st.sampled_from([None, FUNCTIONS[language]]))
    program = typed(data.draw(programs(language, type, depth=3, parameter=True)), language)
    for _ in range(4):
        row = step(program)
        assert sum(weight for _, weight in row) == 1
        after = data.draw(st.sampled_from([after for after, _ in row]))
        assert after.main.type == program.main.type
        assert check(parse(show(after), language=language), expected=program.main.type).main.type == after.main.type
        program = after


@settings(max_examples=20)
@given(data=st.data())
def test_n_steps_are_one_step_and_then_the_rest(language, data):
    program, n = typed(data.draw(programs(language, depth=3)), language), data.draw(st.integers(0, 12))
    expected = Counter()
    for after, weight in step(program):
        for point, rest in prob_after(after, n).outcomes.items():
            expected[point] += weight * rest
    assert prob_after(program, n + 1).outcomes == dict(expected)


@settings(max_examples=20)
@given(data=st.data())
def test_n_steps_stay_below_the_limit(language, data):
    program = typed(data.draw(programs(language, bounded=False)), language)
    limit = prob(program, SMALL)
    for point, weight in prob_after(program, 60, SMALL).outcomes.items():
        assert enclosure(weight, 20).lower <= enclosure(limit[point], 20).upper


@settings(max_examples=20)
@given(data=st.data())
def test_without_recursion_the_limit_is_reached(language, data):
    program = typed(data.draw(programs(language, recursion=False, bounded=False)), language)
    assert prob_after(program, 10**9) == prob(program)
