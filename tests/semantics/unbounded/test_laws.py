"""The symbolic search against bounds from the plain machine, and against the reduction rules."""

from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.enclose import enclose
from pcoh.algebra.closed.series import coefficient
from pcoh.algebra.numbers import Bounds, add, enclosure, equal, multiply, overlap
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.meaning.methods import by_point, ground_meaning
from pcoh.semantics.reduction.steps import prob_after
from pcoh.semantics.unbounded.counting import Z
from tests.semantics.unbounded.programs import counters, counts, lists, symbolic, typed
from tests.strategies import programs


def closed(program):
    try:
        found = symbolic(program, 12_000)
    except Exhausted:
        found = None
    assume(found)
    return found


def cut(program, states):
    return by_point(enclose(Machine(flatten(lower(program))).start(), Budget(states, 8), "cut"))


def inside(inner, outer):
    inner, outer = enclosure(inner, 40), enclosure(outer, 40)
    return outer.lower <= inner.lower and inner.upper <= outer.upper


def check_against_bounds(program):
    exact, bounds = closed(program), cut(program, 10_000)
    assert overlap(exact.mass, bounds.mass)
    for point in list(bounds.outcomes)[:4]:
        assert overlap(exact.at(point), bounds[point])
    listed = exact.distribution
    for point in [*listed.outcomes, *bounds.outcomes]:
        assert overlap(listed[point], bounds[point])


@settings(max_examples=15)
@given(counters(), st.sampled_from(["ppcf", "cbv"]))
def test_counters_lie_within_the_bounds(text, language):
    check_against_bounds(typed(text, language))


@settings(max_examples=15)
@given(lists(), st.sampled_from(["ppcf", "cbv"]))
def test_lists_lie_within_the_bounds(text, language):
    check_against_bounds(typed(text, language))


@settings(max_examples=20)
@given(
    st.sampled_from(["ppcf", "cbv", "cbpv"]).flatmap(
        lambda name: st.tuples(programs(name, bounded=False), st.just(name))
    )
)
def test_any_program_lies_within_the_bounds(source):
    check_against_bounds(typed(*source))


@settings(max_examples=8)
@given(counters())
def test_a_larger_budget_never_widens_an_answer(text):
    core = lower(typed(text))
    small, large = (ground_meaning(core, Budget(states, 8)).distribution for states in (600, 12_000))
    for point in [*small.outcomes, *large.outcomes]:
        if isinstance(small[point], Bounds) and (point in large.outcomes or large.reason):
            assert inside(large[point], small[point]) or not small.reason
        assert overlap(large[point], small[point])
    assert inside(large.mass, small.mass) or equal(large.mass, small.mass)


@settings(max_examples=12)
@given(counts())
def test_the_generating_function_has_the_probabilities_as_its_series(text):
    program = typed(text)
    exact = closed(program)
    function = exact.generating_function()
    assert function is not None and not exact.distribution.complete
    after = prob_after(program, 40)
    for n in range(5):
        assert overlap(coefficient(function, {Z: n}), exact.at(n))
        assert enclosure(after[n], 30).lower <= enclosure(exact.at(n), 30).upper
    below = add(*(multiply(fmpq(n), weight) for n, weight in exact.distribution.outcomes.items()))
    assert enclosure(below, 30).lower < enclosure(exact.moment(1), 30).upper
