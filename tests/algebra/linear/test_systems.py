from random import Random

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from pcoh.algebra.linear import Diverges, Unproved, lifting, solve_linear, systems
from pcoh.algebra.linear.integers import Unsuited
from pcoh.algebra.rational import RationalFunction, Symbol
from tests.algebra.linear.chains import outcome, plain_inverse

p = RationalFunction.of(Symbol("p", "parameter"))
ONE, TINY = fmpq(1), fmpq(1, 10**30)


def random_system(seed, totals):
    random = Random(seed)
    size, total, longest = random.randint(1, 16), random.choice(totals), random.choice([1, 9, 10**6, 10**30])

    def row():
        parts = {random.randrange(size): random.randint(1, longest) for _ in range(random.randint(1, 6))}
        return {j: total * part / sum(parts.values()) for j, part in parts.items()}

    def constant():
        values = [ONE, TINY, fmpq(7, 3) ** 90, p, 1 - p]
        return {random.randrange(size): random.choice(values) for _ in range(random.randint(0, 5))}

    wanted = random.sample(range(size), random.randint(0, size))
    return [row() for _ in range(size)], [constant() for _ in range(random.randint(0, 3))], wanted


def plain_solve(matrix, constants, wanted):
    inverse = plain_inverse(matrix)
    return [[sum(inverse[i, j] * b for j, b in constant.items()) for i in wanted] for constant in constants]


def solve_by(few, dense, *system, lifting_only=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(systems, "FEW", few)
        patch.setattr(systems, "DENSE", dense)
        if lifting_only:
            patch.setattr(systems, "solve_densely", lambda *_: pytest.fail("lifting gave up"))
        return solve_linear(*system)


@pytest.mark.parametrize(("few", "dense"), [(100, 100), (0, 100), (0, 0)], ids=["elimination", "dense", "lifting"])
@settings(max_examples=150)
@given(st.integers(0, 10**9))
def test_every_method_is_right_however_near_the_radius_is_to_one(few, dense, seed):
    gaps = [fmpq(side, 10**digits) for digits in (1, 6, 10, 11, 12, 13, 15, 16, 30) for side in (1, 1, -1)]
    system = random_system(seed, [ONE, *(1 - gap for gap in gaps)])
    assert outcome(solve_by, few, dense, *system) == outcome(plain_solve, *system)


@settings(max_examples=150)
@given(st.integers(0, 10**9))
def test_lifting_alone_solves_well_conditioned_systems(seed):
    system = random_system(seed, [TINY, fmpq(1, 2), fmpq(99, 100), 1 - fmpq(1, 10**6)])
    assert solve_by(0, 0, *system, lifting_only=True) == plain_solve(*system)


def circulant(size, total):
    return [{(i + k) % size: total / 4 for k in (1, 2, 5, 11)} for i in range(size)]


def test_lifting_alone_proves_divergence():
    with pytest.raises(Diverges):
        solve_by(0, 0, circulant(200, fmpq(101, 100)), [{0: ONE}], lifting_only=True)


def test_wrong_guesses_of_the_denominator_do_not_change_the_answer(monkeypatch):
    wrong, guess = [1, 1009], lifting._Lifter._denominator
    monkeypatch.setattr(lifting._Lifter, "_denominator", lambda *args: wrong.pop() if wrong else guess(*args))
    system = circulant(40, fmpq(2, 3)), [{0: ONE}], range(40)
    assert solve_by(0, 0, *system, lifting_only=True) == plain_solve(*system)
    assert not wrong


def test_elimination_takes_over_when_both_matrix_methods_decline(monkeypatch):
    def decline(*_):
        raise Unsuited

    monkeypatch.setattr(systems, "solve_densely", decline)
    system = circulant(20, 1 - TINY), [{0: ONE}], range(20)
    assert solve_by(0, 0, *system) == plain_solve(*system)


def test_the_conditions_say_where_the_solution_is_finite():
    with pytest.raises(Unproved) as raised:
        solve_linear([{1: 2 * p}, {0: 2 * p}], [{0: ONE}])
    assert raised.value.conditions == [1 - 4 * p * p]
    assert raised.value.solution == [[1 / (1 - 4 * p * p), 2 * p / (1 - 4 * p * p)]]


def test_a_radius_above_one_for_all_parameters_diverges():
    with pytest.raises(Diverges):
        solve_linear([{0: 1 + p}], [{0: ONE}])
