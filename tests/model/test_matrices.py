import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Lambda, Matrix, Rational, exp, factorial, oo, sqrt, symbols

from pcoh.algebra.numbers import Bounds
from pcoh.errors import PcohError
from pcoh.model import (
    Bool,
    Coalgebra,
    Flat,
    Morphism,
    Nat,
    One,
    Vector,
    associator,
    bang,
    copair,
    curry,
    dig,
    evaluation,
    identity,
    injection,
    inverse,
    left_unitor,
    pair,
    projection,
    right_unitor,
    seely,
    symmetry,
    uncurry,
)
from tests.model.strategies import matrices, spaces

n, m, p = symbols("n m p")


@given(st.data(), spaces, spaces, spaces, spaces)
def test_composition_is_the_matrix_product_and_a_category(data, w, x, y, z):
    f, g, h = (data.draw(matrices(*ends)) for ends in ((w, x), (x, y), (y, z)))
    assert (f >> g).block().sympy() == f.block().sympy() * g.block().sympy()
    assert Morphism(w, y, (f >> g).block().sympy()) >> h == f >> Morphism(x, z, (g >> h).block().sympy())
    assert identity(w) >> f == f == f >> identity(x)
    assert (f >> g).transpose() == g.transpose() >> f.transpose()
    assert (f + 2 * f) >> g == 3 * (f >> g)


@given(st.data(), spaces, spaces, spaces)
def test_the_monoidal_laws(data, x, y, z):
    f, g, h = (data.draw(matrices(*ends)) for ends in ((x, y), (y, z), (z, x)))
    assert f @ g >> g @ h == (f >> g) @ (g >> h)
    assert f @ g >> symmetry(y, z) == symmetry(x, y) >> g @ f
    assert (f @ g) @ h >> associator(y, z, x) == associator(x, y, z) >> f @ (g @ h)
    assert identity(One) @ f >> left_unitor(y) == left_unitor(x) >> f
    assert associator(x, One, y) >> identity(x) @ left_unitor(y) == right_unitor(x) @ identity(y)
    hexagon = symmetry(x, y) @ identity(z) >> associator(y, x, z) >> identity(y) @ symmetry(x, z)
    assert associator(x, y, z) >> symmetry(x, y @ z) >> associator(y, z, x) == hexagon
    pentagon = associator(x, y, z) @ identity(x) >> associator(x, y @ z, x) >> identity(x) @ associator(y, z, x)
    assert associator(x @ y, z, x) >> associator(x, y, z @ x) == pentagon
    assert inverse(associator(x, y, z)) >> associator(x, y, z) == identity(x @ (y @ z))


@given(st.data(), spaces, spaces, spaces)
def test_the_closed_and_additive_laws(data, x, y, z):
    f, g, h = (data.draw(matrices(*ends)) for ends in ((z @ x, y), (z, x >> y), (z, z)))
    assert curry(f) @ identity(x) >> evaluation(x, y) == f
    assert curry(uncurry(g)) == g
    assert curry(h @ identity(x) >> f) == h >> curry(f)
    assert pair(g, h) >> projection(g.cod, z, 0) == g and pair(g, h) >> projection(g.cod, z, 1) == h
    k = data.draw(matrices(x + y, z))
    assert copair(injection(x, y, 0) >> k, injection(x, y, 1) >> k) == k


def test_a_mismatch_names_both_spaces():
    with pytest.raises(PcohError, match="cannot compose: Bool is not !Nat"):
        identity(Bool) >> dig(Nat)
    with pytest.raises(PcohError, match="1 is not a point of Bool"):
        identity(Bool)[1, True]


@pytest.mark.parametrize("entry", [-1, "-1/2", 1 - sqrt(2), p - 1, 1 - 2 * p, -oo])
def test_a_negative_entry_is_refused(entry):
    with pytest.raises(PcohError, match="negative"):
        Morphism(One, One, [[entry]])
    with pytest.raises(PcohError, match="negative"):
        Morphism(Nat, Nat, lambda a, b: entry)[0, 0]


@pytest.mark.parametrize("entries", [[[0.5]], [[1, 1]], [1], "1", {(): 1}, [[None]], Lambda(n, n)])
def test_bad_entries_are_refused(entries):
    with pytest.raises(PcohError):
        Morphism(One, One, entries)


def test_an_argument_of_the_wrong_kind_is_refused():
    for call in lambda: bang(Bool), lambda: identity(3), lambda: curry(Vector(Bool)), lambda: Flat(3):
        with pytest.raises(PcohError):
            call()


def test_symbolic_entries():
    noise = Morphism(Bool, Bool, [[p, 1 - p], [1 - p, p]])
    assert (noise >> noise)["true -> false"] == 2 * p * (1 - p)


def test_an_infinite_sum_is_summed_or_says_that_it_is_a_bound():
    discard = Coalgebra.of(Nat).comonoid.discard
    assert discard(Vector(Nat, Lambda(n, p**n * (1 - p))))[()] == 1
    assert Vector(Nat, Lambda(n, 1 / factorial(n))).pairing(Vector(Nat.dual, lambda k: k == 0)) != 1
    assert Vector(Nat, Lambda(n, exp(-1) / factorial(n))).mass == 1
    assert Vector(Nat, Lambda(n, 1 / (n + 1))).mass == oo
    halves = Morphism(Nat, Nat, Lambda((m, n), Rational(1, 2) ** (m + n + 1)))
    assert (halves >> halves)[0, 0] == Rational(1, 3)
    cut = discard(Vector(Nat, lambda k: Rational(1, 2) ** (k + 1)))[()]
    assert isinstance(cut, Bounds) and 1 in cut and cut.lower > 0 and "infinite sum" in cut.reason


def test_a_finite_row_or_column_keeps_an_entry_exact():
    succ = Morphism(Nat, Nat, lambda a, b: int(b == a + 1), column=lambda b: {b - 1: 1} if b else {})
    assert (Morphism(Nat, Nat, lambda a, b: a * b) >> succ >> succ)[3, 10**9] == 3 * (10**9 - 2)


def test_long_composites_and_sums_are_not_deep():
    step = Morphism(Bool, Bool, [["1/2", "1/2"], [0, 1]])
    chain = total = step
    for _ in range(1100):
        chain, total = chain >> step, total + step
    assert chain[True, True] == Rational(1, 2**1101) and total[False, False] == 1101


def test_blocks_are_labelled():
    block = bang(Morphism(Bool, One, [[1], [2]])).block(["[true, false]", []], 2)
    assert block.sympy() == Matrix([[0, 0, 4], [1, 0, 0]])
    assert block.numpy(float).tolist() == [[0, 0, 4], [1, 0, 0]]
    assert list(map(str, block.columns)) == ["[]", "[()]", "[(), ()]"]


def test_morphisms_are_immutable_pickle_and_escape_their_text():
    f = seely(Bool, Nat) >> bang(projection(Bool, Nat, 1))
    assert pickle.loads(pickle.dumps(f))["([], [4, 4]) -> [4, 4]"] == 1
    with pytest.raises(AttributeError):
        f.dom = Nat
    html = Morphism(Flat([0], "<i>"), Nat >> Nat, {}, name="<b>")._repr_html_()
    assert "&lt;b&gt; : &lt;i&gt;" in html and "0 → 1" in html and "…" in html


def test_equality_of_infinite_matrices_is_refused_with_advice():
    with pytest.raises(PcohError, match="check_equation"):
        assert identity(Nat) == identity(Nat)
