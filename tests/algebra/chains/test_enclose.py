from functools import partial
from itertools import pairwise

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.algebra.bounds import INFINITY, Bounds
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.enclose import enclose
from pcoh.algebra.chains.states import CALL, ONE, RETURN
from pcoh.algebra.chains.table import tabulate
from pcoh.algebra.numbers import enclosure
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.errors import PcohError

HALF = fmpq(1, 2)
SMALL = Budget(states=60_000)


def count(state):
    _, n, stop, go = state
    return [((RETURN, n), stop), ((count, n + 1, stop, go), go)]


def climb(state):
    return [((climb, state[1] + 1), ONE)]


def square(state):
    return [((square, state[1] ** 2 + 1), ONE)]


def loop(state):
    return [(state, ONE)]


def refuse(state):
    raise Exhausted("too wide")


def among(state):
    return state[1]


def ends(number):
    bounds = enclosure(number, 60)
    return bounds.lower, bounds.upper


def within(inner, outer):
    return ends(outer)[0] <= ends(inner)[0] and ends(inner)[1] <= ends(outer)[1]


GEOMETRIC = (count, 0, HALF, HALF)


@pytest.mark.parametrize("digits", [3, 20, 200])
def test_it_stops_at_the_digits_asked_for(digits):
    found = enclose(GEOMETRIC, Budget(digits=digits), "infinite")
    assert fmpq(1, 16) in enclosure(found[3], 5) or found[3] == fmpq(1, 16)
    assert 1 in found.mass and found.mass.reason == found.reason == "infinite"
    assert 0 < found.elsewhere.upper < fmpq(1, 10**digits) and found.mass.width < fmpq(1, 10**digits)
    assert len(found.outcomes) < 12 * digits + 20


def test_a_small_mass_keeps_its_digits():
    tiny = fmpq(1, 10**500)
    found = enclose((among, ((GEOMETRIC, tiny),)), Budget(), "")
    assert tiny in found.mass and found.mass.width < tiny / 10**20


def test_weight_that_is_lost_is_not_unknown():
    found = enclose((among, ((GEOMETRIC, fmpq(1, 4)), ((loop,), fmpq(1, 4)))), Budget(), "")
    assert fmpq(1, 4) in found.mass and found.mass.width < fmpq(1, 10**20)


@pytest.mark.parametrize("endless", [(climb, 0), (square, 0)])
def test_an_endless_heavy_path_starves_no_other(endless):
    found = enclose((among, ((endless, fmpq(3, 4)), (GEOMETRIC, fmpq(1, 4)))), SMALL, "")
    assert fmpq(1, 4) - fmpq(1, 10**15) < found.mass.lower <= fmpq(1, 4) and found.mass.upper == 1


def test_a_head_that_gives_up_is_cut():
    found = enclose((among, (((refuse,), fmpq(1, 4)), ((RETURN, 0), HALF))), Budget(), "")
    assert (found[0], found[1]) == (Bounds(HALF, fmpq(3, 4)), Bounds(fmpq(), fmpq(1, 4)))
    assert found.reason == "too wide"


def test_with_nothing_cut_it_is_exact():
    def tree(state):
        return [((RETURN, ()), fmpq(1, 3)), ((CALL, (tree,), (again,)), fmpq(2, 3))]

    def again(state):
        return [((tree,), ONE)]

    found = enclose((tree,), Budget(), "")
    assert (found.outcomes, found.mass, found.complete) == ({(): HALF}, HALF, True)


def test_weights_that_double_in_length():
    def power(state):
        n = state[1]
        return [((CALL, (power, n - 1), (second, n - 1)), ONE)] if n else [((RETURN, ()), fmpq(2, 3))]

    def second(state):
        return [((CALL, (power, state[1]), (RETURN,)), ONE)]

    def deeper(state):
        return [((CALL, (power, state[1]), (RETURN,)), HALF), ((deeper, state[1] + 1), HALF)]

    found = enclose((deeper, 0), Budget(), "")
    assert sum(fmpq(2, 3) ** 2**n / 2 ** (n + 1) for n in range(10)) in found[()]
    assert found[()].width < fmpq(1, 10**20)


def test_many_moves_are_taken_a_few_at_a_time():
    def wide(state):
        return [((RETURN, k), fmpq(1, 5000)) for k in range(5000)]

    found = enclose((wide,), SMALL, "")
    assert 100 < len(found.outcomes) < 5000
    assert all(fmpq(1, 5000) in found[k] for k in (0, 600, 4999))
    assert enclose((wide,), Budget(), "").outcomes == dict.fromkeys(range(5000), fmpq(1, 5000))


def test_a_cut_leaves_no_upper_bound_on_weights_that_can_grow():
    found = enclose((count, 0, fmpq(3), HALF), SMALL, "", stochastic=False)
    assert found[0] == Bounds(fmpq(3), INFINITY) and found.elsewhere == Bounds(fmpq(), INFINITY)
    assert fmpq(5999, 1000) < found.mass.lower <= 6 and found.mass.upper == INFINITY


def test_parameters_are_refused_with_advice():
    p = RationalFunction.of(Symbol("p", "parameter"))
    with pytest.raises(PcohError, match="--set"):
        enclose((count, 0, p, 1 - p), SMALL, "")


def random_chain(rows, ceiling):
    """States have a counter, which is lost at `ceiling`. A row's moves return, jump or call; one share is lost."""

    def head(state):
        _, row, n, *value = state
        moves = []
        for kind, first, second, share in rows[(row + sum(value)) % len(rows)]:
            target = {
                "return": (RETURN, (first + n) % 3),
                "jump": (head, first, n + second % 2),
                "call": (CALL, (head, first, n + 1), (head, second, n)),
            }[kind]
            moves.append((target, share))
        total = sum(share for _, share in moves) + row % 2
        return [(target, fmpq(share, total)) for target, share in moves] if n < ceiling else []

    return head, 0, 0


small = partial(st.integers, 0)
ROWS = st.lists(
    st.lists(
        st.tuples(st.sampled_from(["return", "jump", "call"]), small(3), small(3), st.integers(1, 3)),
        min_size=2,
        max_size=3,
    ),
    min_size=1,
    max_size=4,
)


@given(ROWS)
def test_bounds_never_widen(rows):
    start = random_chain(rows, 10**9)
    budgets = [Budget(1, 2), Budget(2500, 2), Budget(2500, 9), Budget(6000, 9), Budget(6000, 40)]
    for wide, narrow in pairwise(enclose(start, budget, "") for budget in budgets):
        assert within(narrow.mass, wide.mass)
        assert all(within(narrow[value], wide[value]) for value in range(4))


@given(ROWS, st.sampled_from([1, 1100, 2500]))
def test_bounds_hold_the_exact_value(rows, states):
    start = random_chain(rows, 5)
    exact, found = tabulate(start, 10**5).solve(60), enclose(start, Budget(states), "")
    assert within(exact.mass, found.mass)
    assert all(within(exact[value], found[value]) for value in range(4))


def test_outcomes_far_lighter_than_the_cut_are_left_in_it():
    go = fmpq(1, 2**2000)
    start = (among, (((refuse,), HALF), ((count, 0, 1 - go, go), HALF)))
    found, more = (enclose(start, Budget(states=states), "") for states in (100_000, 1_000_000))
    assert 20 < len(found.outcomes) < len(more.outcomes) < 100
    assert all(within(more[n], found[n]) for n in range(100))
    assert all(ends(more[n])[0] <= HALF * (1 - go) * go**n <= ends(more[n])[1] for n in range(100))
    assert ends(more.mass)[0] < HALF < ends(more.mass)[1] == 1
