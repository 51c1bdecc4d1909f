from random import Random

import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.linear import Diverges, Unproved, absorb, absorption, rounds, sweep, systems, work
from pcoh.algebra.rational import RationalFunction, Symbol
from tests.algebra.linear.chains import explore, grid, layers, outcome, plain_absorb, ruin

P, Q, Z = Symbol("p", "parameter"), Symbol("q", "parameter"), Symbol("z", "indeterminate")
p, q, z = map(RationalFunction.of, (P, Q, Z))
ONE, HALF, TINY = fmpq(1), fmpq(1, 2), fmpq(1, 10**30)

# Thresholds that send small graphs down each of the paths meant for large ones.
METHODS = {
    "default": [],
    "rounds": [(absorption, "LARGE", 1)],
    "integer sweep": [(sweep, "SCALED", 0), (sweep, "SHORT", 1)],
    "elimination": [(systems, "FEW", 10**6)],
    "dense": [(systems, "FEW", 0)],
    "lifting": [(systems, "FEW", 0), (systems, "DENSE", 0)],
}


def absorb_by(method, *graph):
    with pytest.MonkeyPatch.context() as patch:
        for change in METHODS[method]:
            patch.setattr(*change)
        return absorb(*graph)


def random_graph(seed, shares=None):
    """Acyclic or not, narrow or dense, with traps, and with rows that sum to 1, to less or to more."""
    random = Random(seed)
    size, degree, reach = random.randint(1, 10 if shares else 30), random.randint(1, 6), random.choice([1, 2, 5, 30])
    back, finals = random.choice([-1, 0, 1, reach, reach]), random.choice(["a", "ab", "abcde"])
    totals = random.choice([[ONE], [ONE], [ONE, HALF, 1 - TINY], [ONE, ONE, fmpq(5, 4)], [ONE, 1 + TINY]])
    sizes = random.choice([[ONE], [ONE, fmpq(2), fmpq(7)], [ONE, ONE, TINY]])

    def moves(state):
        targets = [max(0, state + random.randint(-back, reach)) for _ in range(random.randint(1, degree))]
        parts = [random.choice(shares or sizes) for _ in targets]
        unit = (ONE if shares else random.choice(totals)) / sum(parts)
        return [(t if t < size else random.choice(finals), part * unit) for t, part in zip(targets, parts, strict=True)]

    return explore(0, moves)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=150)
@given(st.integers(0, 10**9))
def test_every_method_agrees_with_the_plain_solver(method, seed):
    graph = random_graph(seed)
    assert outcome(absorb_by, method, *graph) == outcome(plain_absorb, *graph)


@pytest.mark.parametrize("method", METHODS)
@given(st.integers(0, 10**9))
def test_solving_commutes_with_substitution(method, seed):
    size, sources, targets, weights, finals = random_graph(seed, shares=[ONE, ONE, ONE, p, 1 - q])

    def at_a_point(values):
        return [v if isinstance(v, fmpq) else v.substitute({P: fmpq(1, 3), Q: fmpq(2, 7)}) for v in values]

    solved = absorb_by(method, size, sources, targets, weights, finals)
    assert at_a_point(solved) == plain_absorb(size, sources, targets, at_a_point(weights), finals)


@pytest.mark.parametrize(("size", "win"), [(10_000, fmpq(2, 5)), (3000, TINY), (200, p)])
def test_the_gamblers_ruin_has_its_closed_form(size, win):
    rich = 1 / (1 + ((1 - win) / win) ** (size // 2))
    assert absorb(*ruin(size, win)) == [1 - rich, rich]


@pytest.mark.parametrize("width", [2, 5])
def test_a_long_layered_chain_is_a_matrix_power(width):
    matrix = [[fmpq(1 + i * j % 3, 10 + j) for j in range(width)] for i in range(width)]
    assert absorb(*layers(2000, [matrix])) == (fmpq_mat(matrix) ** 2000).tolist()[0]


def test_the_sweep_cancels_what_the_layers_have_in_common():
    assert absorb(*layers(3000, [[[fmpq(1, 5)] * 5] * 5])) == [fmpq(1, 5)] * 5


@pytest.mark.parametrize("steps", [[fmpq(1, 4)] * 4, [fmpq(1, 4) + TINY, fmpq(1, 4) - TINY, fmpq(1, 3), fmpq(1, 6)]])
def test_lifting_agrees_with_elimination_on_a_grid(steps):
    graph = grid(13, steps)
    assert absorb(*graph) == absorb_by("elimination", *graph)


def test_a_component_that_floats_take_for_closed_is_solved_exactly():
    def moves(n):
        leak = [("even" if n % 2 == 0 else "odd", TINY)]
        return [((n + k) % 130, (1 - TINY) / 4) for k in (1, 3, 17, 41)] + leak

    assert absorb(*explore(0, moves)) == [1 / (2 - TINY), (1 - TINY) / (2 - TINY)]


def test_a_sure_single_outcome_needs_no_arithmetic(monkeypatch):
    monkeypatch.setattr(work, "ARITHMETIC", 0)
    assert absorb(*grid(20, left="other")) == [1]


def test_the_start_may_be_final():
    assert absorb(1, [], [], [], [0]) == [1]


@pytest.mark.parametrize("method", METHODS)
def test_only_a_loop_that_leads_to_a_final_diverges(method):
    assert absorb_by(method, 3, [0, 0, 1], [1, 2, 1], [HALF, HALF, fmpq(2)], [2]) == [HALF]
    with pytest.raises(Diverges):
        absorb_by(method, 3, [0, 1, 1], [1, 1, 2], [HALF, ONE, TINY], [2])


@pytest.mark.parametrize("method", METHODS)
def test_finiteness_that_depends_on_a_parameter_is_reported(method):
    with pytest.raises(Unproved) as raised:
        absorb_by(method, 3, [0, 1, 1], [1, 1, 2], [ONE, 2 * p, ONE], [2])
    assert (raised.value.conditions, raised.value.solution) == ([1 - 2 * p], [[1 / (1 - 2 * p)]])


def test_a_loop_with_an_indeterminate_is_a_power_series():
    assert absorb(2, [0, 0], [0, 1], [3 * z, p], [1]) == [p / (1 - 3 * z)]


def test_numbers_that_double_in_length_are_refused():
    weight = fmpq(1, 3)
    with pytest.raises(Exhausted, match="longer than"):
        for _ in range(30):
            [weight] = absorb(3, [0, 1], [1, 2], [weight, weight], [2])


@pytest.mark.parametrize("limit", ["ARITHMETIC", "UNKNOWNS"])
def test_a_component_out_of_reach_is_refused(monkeypatch, limit):
    monkeypatch.setattr(work, limit, 500)
    with pytest.raises(Exhausted):
        absorb(*grid(30))


def test_a_component_that_is_too_large_is_refused_before_it_is_swept(monkeypatch):
    for module in work, rounds:
        monkeypatch.setattr(module, "UNKNOWNS", 500)
    monkeypatch.setattr(absorption, "sweep", lambda *_: pytest.fail("not refused early"))
    with pytest.raises(Exhausted, match="too many"):
        absorb(*grid(40))
