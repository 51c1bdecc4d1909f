import pickle
import subprocess
import sys

import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.algebra.fixpoint.exact import contraction, is_least
from pcoh.algebra.fixpoint.structure import evaluate, jacobian
from pcoh.algebra.numbers import INFINITY, Bounds, enclosure, equal, overlap, to_json
from pcoh.algebra.solve import enclosing_solution, least_solution
from pcoh.algebra.system import Dot, System

HALF, THIRD, ONE = fmpq(1, 2), fmpq(1, 3), fmpq(1)
GOLDEN = [(HALF, ()), (HALF, (0, 0, 0))]
PARITY = [[(fmpq(1, 6), ()), (ONE, (0, 1))], [(THIRD, ()), (HALF, (0, 0)), (HALF, (1, 1))]]
BARELY = HALF - fmpq(1, 10**30)


def last(equations, groups=(), digits=20):
    return least_solution(System(equations, list(groups)), [len(equations) - 1], digits)[0]


def tower(base, height):
    return [[(base, ())]] + [[(HALF, (i,)), (HALF, (i + 1, i + 1))] for i in range(height)]


def tangle(size):
    return [
        [(fmpq(1, 3 + i), ()), (HALF, (i, (i + 1) % size)), (fmpq(1, 7), ((i + 2) % size,) * 2)] for i in range(size)
    ]


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        ([[(ONE, (0,))]], "0"),
        ([[(ONE, ()), (ONE, (0,))]], "oo"),
        ([[(ONE, ()), (ONE, (0,))], [(ONE, (1, 1))], [(HALF, ()), (ONE, (0, 1))]], "1/2"),
        ([[(ONE, ()), (ONE, (0, 0))]], "oo"),
        ([[(ONE, ()), (ONE, (0, 1))], PARITY[1]], "oo"),
        ([[(fmpq(2), ()), (fmpq(1, 8), (0, 0))]], "4"),
        ([[(ONE, ()), (HALF, (0, 1))], [(HALF, (0,))]], "1"),
        ([[(BARELY, ()), (1 - BARELY, (0, 0))]], "(5*10**29 - 1)/(5*10**29 + 1)"),
        (tower(ONE, 12), "1"),
        ([GOLDEN], "(sqrt(5) - 1)/2"),
        ([[(HALF, ()), (HALF, (0,) * 6)]], "CRootOf(x**5 + x**4 + x**3 + x**2 + x - 1, 0)"),
        ([GOLDEN, [(HALF, (0,)), (HALF, (1, 1))]], "(3 - sqrt(5))/2"),
        (tower(HALF, 2), "1 - 2**(3/4)/2"),
        (PARITY, "1 - sqrt(6)/6"),
        ([GOLDEN, [(HALF, ()), (ONE, (0, 1)), (ONE, (0, 0, 1))]], "oo"),
        ([GOLDEN, [(ONE, ()), (ONE, (0, 1))]], "(3 + sqrt(5))/2"),
    ],
)
def test_exact_values(equations, expected):
    assert sympy.sympify(to_json(last(equations))["exact"]) == sympy.sympify(expected)


def test_a_barely_supercritical_pair_takes_the_smaller_root():
    pair = [
        [(BARELY, ()), (1 - BARELY, (0, 1))],
        [(BARELY, ()), ((1 - BARELY) / 2, (0, 0)), ((1 - BARELY) / 2, (1, 1))],
    ]
    assert last(pair) == BARELY / (1 - BARELY)
    assert not is_least(dict(enumerate(pair)), {0: ONE, 1: ONE})


def test_a_ring_without_symmetry():
    shares = [fmpq(1, 2 + i % 17) for i in range(100)]
    assert last([[(THIRD - a / 9, ()), (a, ((i + 1) % 100, (i + 2) % 100))] for i, a in enumerate(shares)]) == THIRD


def test_a_long_chain_needs_no_stack():
    assert last([[(THIRD, ())]] + [[(HALF, (i,)), (fmpq(1, 6), ())] for i in range(30_000)]) == THIRD


def test_a_rational_answer_imports_no_heavy_library():
    program = (
        "import sys; from flint import fmpq as Q; from pcoh.algebra.solve import System, least_solution\n"
        "e = [[(Q(1, 2), ()), (Q(1, 2), (0, 1))], [(Q(1, 2), ()), (Q(1, 4), (0, 0)), (Q(1, 4), (1, 1))]]\n"
        "print(least_solution(System(e), [0], 20), {'sympy', 'scipy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[1] set()\n"


def test_a_degree_out_of_reach_is_enclosed():
    loose, tight = last(tangle(8), digits=10), last(tangle(8), digits=60)
    assert isinstance(loose, Bounds) and "degree" in loose.reason
    assert loose.lower <= tight.lower < tight.upper <= loose.upper
    assert tight.width < fmpq(1, 10**60)


def test_subprobabilities_bound_a_critical_component():
    (free,) = enclosing_solution(System(PARITY), [0], 30)
    (capped,) = enclosing_solution(System(PARITY, [[0, 1]]), [0], 30)
    assert free.upper == INFINITY
    assert sympy.sqrt(6) / 6 in capped and capped.width < fmpq(1, 10**30)


def test_a_dense_component_is_enclosed_through_floats():
    size = 400
    equations = [[(THIRD, ())] + [(fmpq(1, 9), ((k * i + k // 2) % size,)) for k in (3, 7, 11)] for i in range(size)]
    (bounds,) = enclosing_solution(System(equations), [0], 20)
    assert HALF in bounds and bounds.width < fmpq(1, 10**20)


@st.composite
def systems(draw):
    size = draw(st.integers(1, 3))
    weights = st.builds(fmpq, st.integers(1, 2), st.integers(2, 8))
    monomials = st.tuples(weights, st.lists(st.integers(0, size - 1), max_size=2).map(tuple))
    return System(
        [[(draw(weights), ())] * draw(st.booleans()) + draw(st.lists(monomials, max_size=3)) for _ in range(size)]
    )


@given(systems())
def test_the_solution_is_a_fixpoint_above_the_iterates_and_inside_the_enclosure(system):
    everything = range(len(system.equations))
    values, iterate = least_solution(system, everything, 20), [fmpq()] * len(everything)
    for _ in range(8):
        iterate = [evaluate(terms, iterate, fmpq()) for terms in system.equations]
    loose, tight = (enclosing_solution(system, everything, digits) for digits in (5, 40))
    for i, value in enumerate(values):
        assert equal(evaluate(system.equations[i], values, fmpq()), value)
        assert iterate[i] <= enclosure(value, 100).upper
        assert overlap(value, tight[i])
        assert loose[i].lower <= tight[i].lower <= tight[i].upper <= loose[i].upper
        assert pickle.loads(pickle.dumps(value)) == value


def test_the_vector_that_proves_a_critical_solution_least():
    block, values = dict(enumerate(PARITY)), dict(enumerate(least_solution(System(PARITY), [0, 1], 20)))
    v = contraction(block, values)
    for i, row in jacobian(block, values).items():
        assert 0 < sum(entry * v[j] for j, entry in row.items()) <= v[i]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9), st.lists(st.integers(0, 2), max_size=3)), min_size=6))
def test_a_long_sum_in_integers_is_the_plain_sum(monomials):
    values, terms = [THIRD, fmpq(5, 6), fmpq(7, 4)], [(fmpq(a, b), tuple(js)) for a, b, js in monomials]
    assert last([*([(x, ())] for x in values), terms]) == evaluate(terms, values, fmpq())


@given(st.lists(st.sampled_from([THIRD, fmpq(5, 6), fmpq(7, 4), fmpq(1, 10**30)]), min_size=1, max_size=3))
def test_sums_that_repeat_are_the_plain_sums(letters):
    """The weight of each span of a periodic word, where a span is a letter or two spans."""
    size, system, spans = 14, System(), {}
    for width in range(1, size + 1):
        for i in range(size + 1 - width):
            spans[i, i + width] = system.unknown(*[(letters[i % len(letters)], ())] * (width == 1))
            middles = range(i + 1, i + width)
            if middles:
                factors = [j for k in middles for j in (spans[i, k], spans[k, i + width])]
                system.add(spans[i, i + width], Dot(letters[width % len(letters)], factors))
    values = []
    for terms in system.equations:
        values.append(evaluate(terms, values, fmpq()))
    assert least_solution(system, range(len(values)), 20) == values


@given(st.data(), st.sampled_from([fmpq(1, 3), fmpq(1, 2), fmpq(2, 3), fmpq(1, 10**30)]))
def test_one_unknown_of_a_chain_is_that_of_the_whole_solution(data, weight):
    size = data.draw(st.integers(2, 9))
    others = data.draw(st.lists(st.integers(0, size - 1), min_size=size, max_size=size))
    system = System(
        [[(weight, ((i + 1) % size,)), (HALF, (j,)), *[(THIRD, ())] * (i % 2)] for i, j in enumerate(others)]
    )
    wanted, whole = data.draw(st.integers(0, size - 1)), least_solution(system, range(size), 20)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pcoh.algebra.fixpoint.exact.LARGE_CHAIN", 0)
        assert least_solution(system, [wanted], 20) == [whole[wanted]]
