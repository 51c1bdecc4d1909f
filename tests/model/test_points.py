import pickle
import subprocess
import sys
from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.errors import PcohError
from pcoh.model.points import Arrow, Constructed, Interval, Multiset, as_point, compare, parse_point, show_point, size

atoms = st.one_of(
    st.integers(0, 3), st.booleans(), st.sampled_from([(), Constructed("Nil"), fmpq(-1, 2), Interval(None, fmpq(1))])
)
points = st.recursive(
    atoms,
    lambda inner: st.one_of(
        st.tuples(inner, inner),
        st.builds(Arrow, inner, inner),
        st.builds(Multiset, st.lists(inner, max_size=3)),
        st.builds(Constructed, st.just("Node"), st.lists(inner, max_size=2)),
        st.builds(Constructed, st.just("inl"), st.tuples(inner)),
    ),
    max_leaves=8,
)


@given(points)
def test_points_print_parse_and_pickle(point):
    assert compare(parse_point(show_point(point)), point) == 0
    assert compare(pickle.loads(pickle.dumps(point)), point) == 0


@given(points, points)
def test_the_order_is_total_and_agrees_with_the_text(a, b):
    assert compare(a, b) == -compare(b, a)
    assert (compare(a, b) == 0) == (show_point(a) == show_point(b))


@given(st.lists(points, max_size=4), st.randoms())
def test_a_multiset_forgets_the_order(elements, random):
    shuffled = random.sample(elements, len(elements))
    assert Multiset(shuffled) == Multiset(elements)
    assert hash(Multiset(shuffled)) == hash(Multiset(elements))


def test_true_is_not_one():
    assert Constructed("Some", [(True, 0)]) != Constructed("Some", [(1, False)])
    assert Multiset([True, 1, 1]).counts == ((True, 1), (1, 2))
    assert Multiset([fmpq(1)]) == Multiset([1])


def test_a_long_list_does_not_use_the_stack():
    def cells(last):
        point = Constructed(last)
        for i in range(100_000):
            point = Constructed("Cons", (i % 2, point))
        return point

    long = cells("Nil")
    assert pickle.loads(pickle.dumps(long)) in {long}
    assert compare(long, cells("End")) == 1
    assert repr(long).endswith("Nil" + ")" * 100_000)
    assert size(long) == 150_000
    assert size(parse_point("[" * 10_000 + "]" * 10_000)) == 9_999


def test_a_long_number_prints_and_parses():
    assert parse_point(show_point(10**5000)) == 10**5000


def test_python_values_are_read_as_points():
    assert as_point(([1, 0], Fraction(1, 2), "Nil")) == (Multiset([0, 1]), (fmpq(1, 2), Constructed("Nil")))
    with pytest.raises(PcohError, match="not a web point"):
        as_point(0.5)


@pytest.mark.parametrize("text", ["", "[1, 2", "1 ->", "[1,]", "1 2", "1/0", "2..1", "oo..1", "Cons(1 Nil)", "$"])
def test_bad_text_is_refused(text):
    with pytest.raises(PcohError, match="not a web point"):
        parse_point(text)


def test_points_and_spaces_are_light_to_import():
    code = "import sys, pcoh.semantics.spaces; print({'sympy', 'numpy', 'pcoh.model.library'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
