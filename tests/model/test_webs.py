import pickle
from functools import reduce
from itertools import islice
from operator import matmul

import pytest

from pcoh.errors import PcohError
from pcoh.model import Bool, Constructed, Flat, Nat, One, Top, Zero, recursive
from pcoh.model.points import size
from pcoh.model.spaces import Real, same

LISTS = recursive("α", lambda α: One + Bool @ α)
STREAMS = recursive("α", lambda α: Bool @ α.bang)
TREES = recursive("α", lambda α: One + α @ α)
ROSES = recursive("α", lambda α: recursive("β", lambda β: One + α @ β))
SPACES = [Nat @ Nat, Nat.bang >> Bool, Bool.bang.bang, Nat & Bool.why_not, Bool.par(Nat), LISTS, STREAMS, TREES, ROSES]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_a_web_is_listed_by_size_without_repeats(space):
    listed = list(space.web.up_to(4))
    assert len(set(listed)) == len(listed)
    assert list(map(size, listed)) == sorted(map(size, listed))
    assert all(point in space.web for point in listed)
    assert list(islice(space.web, len(listed))) == listed
    assert pickle.loads(pickle.dumps(space)) == space


def test_webs_have_the_known_counts():
    assert [len(Nat.bang.web.of_size(n)) for n in range(8)] == [1, 1, 2, 3, 5, 7, 11, 15]  # partitions
    assert [len(TREES.web.of_size(2 * n + 1)) for n in range(6)] == [1, 1, 2, 5, 14, 42]  # Catalan
    assert len(recursive("α", lambda α: One + α).web.of_size(3000)) == 1


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (Zero, 0),
        (Top.bang, 1),
        (Flat([0, 10**12]) @ Flat([7, 10**9]), 4),
        (Nat @ Zero + Bool, 2),
        (Bool >> Bool & One, 5),
        (recursive("α", lambda α: α), 0),
        (recursive("α", lambda α: Bool @ α), 0),
        (recursive("α", lambda α: Bool + Zero @ α), 2),
    ],
    ids=str,
)
def test_a_finite_web_ends(space, count):
    assert space.web.is_finite
    assert len(list(space.web)) == space.web.count == count


def test_a_web_that_is_too_wide_is_counted_and_not_listed():
    bits = reduce(matmul, [Bool @ Bool @ Bool @ Bool @ Bool] * 8)
    assert bits.web.count == 2**40
    with pytest.raises(PcohError, match="too many to list"):
        next(iter(bits.web))


def test_membership_is_strict():
    assert True not in Nat.web and 1 not in Bool.web and -1 not in Nat.web
    assert (1, True) in (Nat @ Bool).web and (True, 1) not in (Nat @ Bool).web
    assert "0..1/2" in Real.web and True not in Real.web
    assert Flat([True, False]) == Bool != Flat([1, 0])
    with pytest.raises(PcohError, match="must differ"):
        Flat([True, 1])


def test_a_deep_point_is_checked():
    point = Constructed("inl", [()])
    for _ in range(5_000):
        point = Constructed("inr", [(True, point)])
    assert point in LISTS.web and point not in TREES.web


def test_recursive_spaces_are_compared_by_unfolding():
    assert same(LISTS, recursive("β", lambda β: One + Bool @ (One + Bool @ β)))
    assert not same(LISTS, recursive("α", lambda α: One + Nat @ α))


def test_spaces_show_themselves():
    assert str(Bool.par(Nat.why_not) >> (One >> Top)) == "Bool ⅋ ?Nat ⊸ 1 ⊸ ⊤"
    assert Flat(["a"], "$x_1").bang._repr_latex_() == r"${!}\mathsf{\$x\_1}$"
